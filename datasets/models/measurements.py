import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from simple_history.models import HistoricalRecords

from datasets.chemistry.electrolytes import ACIDIC, BASIC, NEAR_NEUTRAL, PH_CATEGORIES
from datasets.models.provenance import Dataset, Import, Source
from datasets.models.substances import Substance
from datasets.models.vocabulary import Alloy, Technique

_PUBLISHED = Q(state__isnull=False)
_FILTERED = "state alloy ph_category technique dataset ph concentration_mol_l temperature_c exposure_h".split()


class State(models.TextChoices):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"


class Conditions(models.Model):
    """The solution and the exposure. Text holds what was reported; a number is null where it is unknown."""

    electrolyte = models.CharField(max_length=300, blank=True)
    solutes = models.CharField(max_length=300, blank=True)
    salt_mol_l = models.FloatField("salt (mol/L)", null=True)
    ph = models.FloatField("pH", null=True)
    ph_category = models.CharField("pH category", max_length=12, blank=True, choices=[(c, c) for c in PH_CATEGORIES])
    ph_origin = models.CharField("pH origin", max_length=8, blank=True)
    temperature = models.CharField(max_length=100, blank=True)
    temperature_c = models.FloatField("temperature (°C)", null=True)
    exposure = models.CharField(max_length=100, blank=True)
    exposure_h = models.FloatField("exposure (h)", null=True)

    class Meta:
        abstract = True


class PublishedManager(models.Manager["Measurement"]):
    """Rows of an unfinished import have no state yet, and exist for no one."""

    def get_queryset(self) -> models.QuerySet["Measurement"]:
        return super().get_queryset().filter(_PUBLISHED)


class Measurement(Conditions):
    """One result. Written only by `datasets.editing` and `datasets.importing`, which check it and keep its history."""

    uuid = models.UUIDField("id", default=uuid.uuid4, unique=True)
    substance = models.ForeignKey(Substance, models.PROTECT, related_name="measurements")
    name = models.CharField(max_length=1000, blank=True)
    name_key = models.CharField(max_length=200, blank=True, db_index=True)
    cas = models.CharField(max_length=12, blank=True)
    concentration = models.CharField(max_length=100, blank=True)
    concentration_mol_l = models.FloatField("dose (mol/L)", null=True)
    concentration_mg_l = models.FloatField("dose (mg/L)", null=True)
    synergist = models.TextField(blank=True)
    synergist_smiles = models.TextField(blank=True)
    synergist_concentration = models.TextField(blank=True)
    alloy = models.ForeignKey(Alloy, models.PROTECT, related_name="measurements")
    temper = models.CharField(max_length=100, blank=True)
    technique = models.ForeignKey(Technique, models.PROTECT, null=True, related_name="measurements")

    efficiency = models.FloatField("efficiency (%)")
    efficiency_qualifier = models.CharField(max_length=1, blank=True)
    efficiency_spread = models.FloatField(null=True)
    efficiency_origin = models.CharField(max_length=20)
    replicates = models.PositiveIntegerField(null=True)
    blank_reading = models.FloatField(null=True)
    inhibited_reading = models.FloatField(null=True)
    reading_kind = models.CharField(max_length=10, blank=True)
    reading_unit = models.CharField(max_length=100, blank=True)
    descriptors = models.TextField(blank=True)
    notes = models.TextField(blank=True)

    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="measurements")
    first_dataset = models.CharField(max_length=100, blank=True)
    source = models.ForeignKey(Source, models.PROTECT, null=True, related_name="measurements")
    locator = models.CharField(max_length=200, blank=True)
    imported = models.ForeignKey(Import, models.PROTECT, null=True, related_name="measurements")
    import_row = models.PositiveIntegerField(null=True)
    fingerprint = models.BigIntegerField()
    entered_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    entered_at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=10, choices=State, null=True)  # noqa: DJ001
    reviewed_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    reviewed_at = models.DateTimeField(null=True)
    review_note = models.TextField(blank=True)
    revision = models.PositiveIntegerField(default=1)

    history = HistoricalRecords(
        excluded_fields=["uuid", "name_key", "fingerprint", "imported", "import_row", "entered_by", "entered_at"],
        no_db_index=["dataset", "substance", "alloy", "technique", "source", "reviewed_by"],
    )

    objects = PublishedManager()
    with_staged = models.Manager()  # noqa: DJ012

    class Meta:
        ordering = ["id"]
        permissions = [("review_measurement", "Can approve, reject and withdraw measurements")]
        indexes = [
            # Each holds all that the usual filters, facets and rankings read, so that they never touch the wide rows.
            models.Index(
                name="measurement_filters",
                fields=[*_FILTERED, "efficiency", "substance", "source"],
                condition=_PUBLISHED,
            ),
            models.Index(name="measurement_efficiency", fields=["efficiency", *_FILTERED], condition=_PUBLISHED),
        ]
        constraints = [
            models.CheckConstraint(
                name="ph_matches_its_category",
                condition=Q(ph=None)
                | Q(ph__gte=-2, ph__lt=4, ph_category=ACIDIC)
                | Q(ph__gte=4, ph__lte=10, ph_category=NEAR_NEUTRAL)
                | Q(ph__gt=10, ph__lte=16, ph_category=BASIC),
            ),
            models.CheckConstraint(name="efficiency_is_finite", condition=Q(efficiency__range=(-1e6, 1e3))),
            models.CheckConstraint(
                name="amounts_are_not_negative",
                condition=Q(concentration_mol_l__gt=0, concentration_mg_l__gt=0, salt_mol_l__gte=0, exposure_h__gte=0),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name or self.substance} on {self.alloy}: {self.efficiency_qualifier}{self.efficiency:g} %"


class Queued(Measurement):
    """A measurement as the review queue shows it."""

    class Meta:
        proxy = True
        verbose_name = "row to review"
        verbose_name_plural = "review queue"
        default_permissions = ()


class Flag(models.Model):
    """A doubt about a measurement, open until a curator settles it."""

    measurement = models.ForeignKey(Measurement, models.CASCADE, related_name="flags")
    kind = models.SlugField(db_index=False)
    message = models.TextField()
    grave = models.BooleanField(default=False, help_text="Keeps the row out of training while it is open.")
    priority = models.PositiveSmallIntegerField(default=0, help_text="The review queue shows the highest first.")
    raised_at = models.DateTimeField(default=timezone.now)
    settled_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    settled_at = models.DateTimeField(null=True)
    settlement = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.message
