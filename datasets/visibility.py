"""Who sees what. Every view, export and look-up starts from here."""

from typing import TypeVar

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from datasets.models import (
    Alloy,
    Dataset,
    Flag,
    Import,
    Measurement,
    Mixture,
    Snapshot,
    Source,
    State,
    Substance,
    Technique,
)

# None is whoever runs a command on the server, who holds the database anyway.
Viewer = User | AnonymousUser | None
Referenced = TypeVar("Referenced", Alloy, Source, Substance, Technique)


def is_curator(user: Viewer) -> bool:
    return user is None or user.has_perm("datasets.review_measurement")


def is_signed_in(user: Viewer) -> bool:
    return user is None or user.is_authenticated


def datasets(user: Viewer) -> QuerySet[Dataset]:
    return Dataset.objects.all() if is_signed_in(user) else Dataset.objects.filter(public=True)


def approved(user: Viewer) -> QuerySet[Measurement]:
    rows = Measurement.objects.filter(state=State.APPROVED)
    return rows if is_signed_in(user) else rows.filter(_readable(user))


def _readable(user: Viewer) -> Q:
    """Approved rows, and rows in any other state for their author and for curators."""
    if is_curator(user):
        return Q()
    if is_signed_in(user):
        return Q(state=State.APPROVED) | Q(entered_by=user)
    return Q(state=State.APPROVED, dataset__in=list(datasets(user).values_list("pk", flat=True)))


def measurements(user: Viewer) -> QuerySet[Measurement]:
    return Measurement.objects.filter(_readable(user))


def mixtures(user: Viewer) -> QuerySet[Mixture]:
    return Mixture.objects.filter(_readable(user))


def referenced(model: type[Referenced], user: Viewer) -> QuerySet[Referenced]:
    """Substances, sources, alloys and techniques are seen through the rows that point to them."""
    if is_curator(user):
        return model.objects.filter(merged_into=None)
    seen = Q(Exists(measurements(user).filter(**{model.__name__.lower(): OuterRef("pk")})))
    if model in (Alloy, Technique) and is_signed_in(user):
        seen |= Q(needs_review=False)
    return model.objects.filter(seen, merged_into=None)


def with_approved_rows(model: type[Referenced], user: Viewer) -> QuerySet[Referenced]:
    return model.objects.filter(Exists(approved(user).filter(**{model.__name__.lower(): OuterRef("pk")})))


def substances(user: Viewer) -> QuerySet[Substance]:
    """With `shown_name` and `shown_cas`: the record's own may have come from a private row."""
    rows = measurements(user).filter(substance=OuterRef("pk"))
    return (
        referenced(Substance, user)
        .defer("search_record")
        .annotate(
            **{
                f"shown_{field}": F(field)
                if is_signed_in(user)
                else Coalesce(Subquery(rows.exclude(**{field: ""}).values(field)[:1]), Value(""))
                for field in ("name", "cas")
            }
        )
    )


def flags(user: Viewer) -> QuerySet[Flag]:
    """A flag may speak of other rows, whoever may see them."""
    return Flag.objects.filter(measurement__state__isnull=False) if is_curator(user) else Flag.objects.none()


def imports(user: Viewer) -> QuerySet[Import]:
    if is_curator(user):
        return Import.objects.all()
    return Import.objects.filter(created_by=user) if isinstance(user, User) else Import.objects.none()


def snapshots(user: Viewer) -> QuerySet[Snapshot]:
    return Snapshot.objects.all() if is_signed_in(user) else Snapshot.objects.exclude(datasets__public=False)
