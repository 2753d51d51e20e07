import uuid

import django.db.models.deletion
import django.utils.timezone
import simple_history.models
from django.conf import settings
from django.db import migrations, models

import datasets.models.provenance


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Dataset",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.SlugField(help_text="Its name in commands and addresses.", unique=True)),
                ("name", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True)),
                ("citation", models.TextField(blank=True)),
                (
                    "licence",
                    models.TextField(blank=True, help_text="The terms on which it may be used. Exports carry them."),
                ),
                (
                    "public",
                    models.BooleanField(
                        default=False, help_text="Anyone may read its approved rows without signing in."
                    ),
                ),
                ("pooled", models.BooleanField(default=True, help_text="Models that name no datasets learn from it.")),
                ("revision", models.PositiveBigIntegerField(default=0, editable=False)),
            ],
            options={
                "ordering": ["slug"],
            },
        ),
        migrations.CreateModel(
            name="Alloy",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("aliases", models.TextField(blank=True, help_text="Other spellings, one a line.")),
                (
                    "needs_review",
                    models.BooleanField(default=False, help_text="Came with a measurement; no curator has checked it."),
                ),
                (
                    "metal",
                    models.CharField(
                        choices=[
                            ("Ag", "Ag (silver)"),
                            ("Al", "Al (aluminium)"),
                            ("Au", "Au (gold)"),
                            ("Cd", "Cd (cadmium)"),
                            ("Co", "Co (cobalt)"),
                            ("Cr", "Cr (chromium)"),
                            ("Cu", "Cu (copper)"),
                            ("Fe", "Fe (iron)"),
                            ("Li", "Li (lithium)"),
                            ("Mg", "Mg (magnesium)"),
                            ("Mn", "Mn (manganese)"),
                            ("Mo", "Mo (molybdenum)"),
                            ("Nb", "Nb (niobium)"),
                            ("Ni", "Ni (nickel)"),
                            ("Pb", "Pb (lead)"),
                            ("Sn", "Sn (tin)"),
                            ("Ta", "Ta (tantalum)"),
                            ("Ti", "Ti (titanium)"),
                            ("W", "W (tungsten)"),
                            ("Zn", "Zn (zinc)"),
                            ("Zr", "Zr (zirconium)"),
                        ],
                        max_length=2,
                    ),
                ),
                (
                    "designation",
                    models.CharField(help_text="Without the temper, which belongs to a measurement.", max_length=200),
                ),
                (
                    "group",
                    models.CharField(
                        blank=True, help_text="Shared by alloys of a kind: carbon steel, 2xxx.", max_length=100
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="datasets.alloy",
                    ),
                ),
            ],
            options={
                "ordering": ["metal", "designation"],
            },
        ),
        migrations.CreateModel(
            name="HistoricalAlloy",
            fields=[
                ("id", models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID")),
                ("aliases", models.TextField(blank=True, help_text="Other spellings, one a line.")),
                (
                    "needs_review",
                    models.BooleanField(default=False, help_text="Came with a measurement; no curator has checked it."),
                ),
                (
                    "metal",
                    models.CharField(
                        choices=[
                            ("Ag", "Ag (silver)"),
                            ("Al", "Al (aluminium)"),
                            ("Au", "Au (gold)"),
                            ("Cd", "Cd (cadmium)"),
                            ("Co", "Co (cobalt)"),
                            ("Cr", "Cr (chromium)"),
                            ("Cu", "Cu (copper)"),
                            ("Fe", "Fe (iron)"),
                            ("Li", "Li (lithium)"),
                            ("Mg", "Mg (magnesium)"),
                            ("Mn", "Mn (manganese)"),
                            ("Mo", "Mo (molybdenum)"),
                            ("Nb", "Nb (niobium)"),
                            ("Ni", "Ni (nickel)"),
                            ("Pb", "Pb (lead)"),
                            ("Sn", "Sn (tin)"),
                            ("Ta", "Ta (tantalum)"),
                            ("Ti", "Ti (titanium)"),
                            ("W", "W (tungsten)"),
                            ("Zn", "Zn (zinc)"),
                            ("Zr", "Zr (zirconium)"),
                        ],
                        max_length=2,
                    ),
                ),
                (
                    "designation",
                    models.CharField(help_text="Without the temper, which belongs to a measurement.", max_length=200),
                ),
                (
                    "group",
                    models.CharField(
                        blank=True, help_text="Shared by alloys of a kind: carbon steel, 2xxx.", max_length=100
                    ),
                ),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField()),
                ("history_change_reason", models.TextField(null=True)),
                (
                    "history_type",
                    models.CharField(choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="datasets.alloy",
                    ),
                ),
            ],
            options={
                "verbose_name": "historical alloy",
                "verbose_name_plural": "historical alloys",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="HistoricalDataset",
            fields=[
                ("id", models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID")),
                ("slug", models.SlugField(help_text="Its name in commands and addresses.")),
                ("name", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True)),
                ("citation", models.TextField(blank=True)),
                (
                    "licence",
                    models.TextField(blank=True, help_text="The terms on which it may be used. Exports carry them."),
                ),
                (
                    "public",
                    models.BooleanField(
                        default=False, help_text="Anyone may read its approved rows without signing in."
                    ),
                ),
                ("pooled", models.BooleanField(default=True, help_text="Models that name no datasets learn from it.")),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField()),
                ("history_change_reason", models.TextField(null=True)),
                (
                    "history_type",
                    models.CharField(choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "historical dataset",
                "verbose_name_plural": "historical datasets",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("file", models.FileField(upload_to=datasets.models.provenance._upload_path)),
                ("bad_rows", models.FileField(blank=True, upload_to="imports/bad-rows")),
                ("file_name", models.CharField(max_length=255)),
                ("sha256", models.CharField(max_length=64, verbose_name="SHA-256")),
                ("options", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[("draft", "Draft"), ("published", "Published"), ("withdrawn", "Withdrawn")],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="imports",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="HistoricalMixture",
            fields=[
                ("id", models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID")),
                ("uuid", models.UUIDField(db_index=True, default=uuid.uuid4, verbose_name="id")),
                ("name", models.CharField(max_length=300)),
                ("components", models.JSONField(help_text="Fractions by name.")),
                (
                    "activities",
                    models.JSONField(default=dict, help_text="By target: the cell as reported, and its number."),
                ),
                ("year", models.PositiveSmallIntegerField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        max_length=10,
                    ),
                ),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField()),
                ("history_change_reason", models.TextField(null=True)),
                (
                    "history_type",
                    models.CharField(choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "entered_by",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "imported",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="datasets.import",
                    ),
                ),
            ],
            options={
                "verbose_name": "historical mixture",
                "verbose_name_plural": "historical mixtures",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.AddField(
            model_name="alloy",
            name="added_by_import",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="datasets.import",
            ),
        ),
        migrations.CreateModel(
            name="Measurement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("electrolyte", models.CharField(blank=True, max_length=300)),
                ("solutes", models.CharField(blank=True, max_length=300)),
                ("salt_mol_l", models.FloatField(null=True, verbose_name="salt (mol/L)")),
                ("ph", models.FloatField(null=True, verbose_name="pH")),
                (
                    "ph_category",
                    models.CharField(
                        blank=True,
                        choices=[("acidic", "acidic"), ("near neutral", "near neutral"), ("basic", "basic")],
                        max_length=12,
                        verbose_name="pH category",
                    ),
                ),
                ("ph_origin", models.CharField(blank=True, max_length=8, verbose_name="pH origin")),
                ("temperature", models.CharField(blank=True, max_length=100)),
                ("temperature_c", models.FloatField(null=True, verbose_name="temperature (°C)")),
                ("exposure", models.CharField(blank=True, max_length=100)),
                ("exposure_h", models.FloatField(null=True, verbose_name="exposure (h)")),
                ("uuid", models.UUIDField(default=uuid.uuid4, unique=True, verbose_name="id")),
                ("name", models.CharField(blank=True, max_length=1000)),
                ("name_key", models.CharField(blank=True, db_index=True, max_length=200)),
                ("cas", models.CharField(blank=True, max_length=12)),
                ("concentration", models.CharField(blank=True, max_length=100)),
                ("concentration_mol_l", models.FloatField(null=True, verbose_name="dose (mol/L)")),
                ("concentration_mg_l", models.FloatField(null=True, verbose_name="dose (mg/L)")),
                ("synergist", models.TextField(blank=True)),
                ("synergist_smiles", models.TextField(blank=True)),
                ("synergist_concentration", models.TextField(blank=True)),
                ("temper", models.CharField(blank=True, max_length=100)),
                ("efficiency", models.FloatField(verbose_name="efficiency (%)")),
                ("efficiency_qualifier", models.CharField(blank=True, max_length=1)),
                ("efficiency_spread", models.FloatField(null=True)),
                ("efficiency_origin", models.CharField(max_length=20)),
                ("replicates", models.PositiveIntegerField(null=True)),
                ("blank_reading", models.FloatField(null=True)),
                ("inhibited_reading", models.FloatField(null=True)),
                ("reading_kind", models.CharField(blank=True, max_length=10)),
                ("reading_unit", models.CharField(blank=True, max_length=100)),
                ("descriptors", models.TextField(blank=True)),
                ("notes", models.TextField(blank=True)),
                ("first_dataset", models.CharField(blank=True, max_length=100)),
                ("locator", models.CharField(blank=True, max_length=200)),
                ("import_row", models.PositiveIntegerField(null=True)),
                ("fingerprint", models.BigIntegerField()),
                ("entered_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        max_length=10,
                        null=True,
                    ),
                ),
                ("reviewed_at", models.DateTimeField(null=True)),
                ("review_note", models.TextField(blank=True)),
                ("revision", models.PositiveIntegerField(default=1)),
                (
                    "alloy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="measurements", to="datasets.alloy"
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="measurements", to="datasets.dataset"
                    ),
                ),
                (
                    "entered_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "imported",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="measurements",
                        to="datasets.import",
                    ),
                ),
                (
                    "reviewed_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "permissions": [("review_measurement", "Can approve, reject and withdraw measurements")],
            },
        ),
        migrations.CreateModel(
            name="Flag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.SlugField(db_index=False)),
                ("message", models.TextField()),
                (
                    "grave",
                    models.BooleanField(default=False, help_text="Keeps the row out of training while it is open."),
                ),
                (
                    "priority",
                    models.PositiveSmallIntegerField(default=0, help_text="The review queue shows the highest first."),
                ),
                ("raised_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("settled_at", models.DateTimeField(null=True)),
                ("settlement", models.TextField(blank=True)),
                (
                    "settled_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "measurement",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="flags", to="datasets.measurement"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Queued",
            fields=[],
            options={
                "verbose_name": "row to review",
                "verbose_name_plural": "review queue",
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("datasets.measurement",),
        ),
        migrations.CreateModel(
            name="Mixture",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, unique=True, verbose_name="id")),
                ("name", models.CharField(max_length=300)),
                ("components", models.JSONField(help_text="Fractions by name.")),
                (
                    "activities",
                    models.JSONField(default=dict, help_text="By target: the cell as reported, and its number."),
                ),
                ("year", models.PositiveSmallIntegerField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="mixtures", to="datasets.dataset"
                    ),
                ),
                (
                    "entered_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "imported",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="mixtures", to="datasets.import"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("citation", models.TextField()),
                ("notes", models.TextField(blank=True)),
                ("rows", models.PositiveIntegerField()),
                ("file", models.FileField(upload_to="releases")),
                ("checksum", models.CharField(help_text="SHA-256 of the archive.", max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="releases", to="datasets.dataset"
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "id",
                    models.CharField(
                        help_text="SHA-256 of the sorted values.",
                        max_length=64,
                        primary_key=True,
                        serialize=False,
                        verbose_name="hash",
                    ),
                ),
                ("file", models.FileField(upload_to="snapshots")),
                ("checksum", models.CharField(help_text="SHA-256 of the Parquet file.", max_length=64)),
                ("rows", models.PositiveIntegerField()),
                (
                    "twins",
                    models.PositiveIntegerField(help_text="Copies of an experiment that were folded into another row."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("datasets", models.ManyToManyField(related_name="snapshots", to="datasets.dataset")),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("doi", models.CharField(blank=True, max_length=300, verbose_name="DOI")),
                ("reference", models.CharField(blank=True, max_length=2000)),
                ("year", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("journal", models.CharField(blank=True, max_length=300)),
                (
                    "paper",
                    models.CharField(
                        blank=True,
                        help_text="A label shared by sources that are spellings of one paper.",
                        max_length=300,
                    ),
                ),
                ("key", models.CharField(editable=False, max_length=32, unique=True)),
                (
                    "added_by_import",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="datasets.import",
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="datasets.source",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="measurement",
            name="source",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="measurements",
                to="datasets.source",
            ),
        ),
        migrations.CreateModel(
            name="HistoricalSource",
            fields=[
                ("id", models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID")),
                ("doi", models.CharField(blank=True, max_length=300, verbose_name="DOI")),
                ("reference", models.CharField(blank=True, max_length=2000)),
                ("year", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("journal", models.CharField(blank=True, max_length=300)),
                (
                    "paper",
                    models.CharField(
                        blank=True,
                        help_text="A label shared by sources that are spellings of one paper.",
                        max_length=300,
                    ),
                ),
                ("key", models.CharField(db_index=True, editable=False, max_length=32)),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField()),
                ("history_change_reason", models.TextField(null=True)),
                (
                    "history_type",
                    models.CharField(choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="datasets.source",
                    ),
                ),
            ],
            options={
                "verbose_name": "historical source",
                "verbose_name_plural": "historical sources",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="Substance",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, max_length=1000)),
                ("name_key", models.CharField(blank=True, db_index=True, editable=False, max_length=200)),
                (
                    "smiles",
                    models.TextField(
                        blank=True, help_text="Empty for an extract, a polymer or a blend.", verbose_name="SMILES"
                    ),
                ),
                ("cas", models.CharField(blank=True, db_index=True, max_length=12, verbose_name="CAS number")),
                (
                    "kind",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("molecule", "Molecule"),
                            ("salt", "Salt"),
                            ("polymer", "Polymer"),
                            ("mixture", "Mixture"),
                            ("extract", "Extract"),
                            ("unknown", "Unknown"),
                        ],
                        help_text="Left empty, it is worked out.",
                        max_length=10,
                    ),
                ),
                ("key", models.CharField(editable=False, max_length=40, unique=True)),
                ("inchikey", models.CharField(blank=True, editable=False, max_length=27, verbose_name="InChIKey")),
                ("family", models.CharField(db_index=True, editable=False, max_length=40)),
                ("molar_mass", models.FloatField(editable=False, null=True, verbose_name="molar mass (g/mol)")),
                ("search_record", models.BinaryField(default=b"")),
                ("indexed_with", models.CharField(db_index=True, editable=False, max_length=20)),
                (
                    "added_by_import",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="datasets.import",
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="datasets.substance",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="measurement",
            name="substance",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="measurements", to="datasets.substance"
            ),
        ),
        migrations.CreateModel(
            name="HistoricalSynonym",
            fields=[
                ("id", models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID")),
                ("name", models.CharField(max_length=300)),
                ("key", models.CharField(db_index=True, editable=False, max_length=200)),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField()),
                ("history_change_reason", models.TextField(null=True)),
                (
                    "history_type",
                    models.CharField(choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "substance",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="datasets.substance",
                    ),
                ),
            ],
            options={
                "verbose_name": "historical synonym",
                "verbose_name_plural": "historical synonyms",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="HistoricalSubstance",
            fields=[
                ("id", models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID")),
                ("name", models.CharField(blank=True, max_length=1000)),
                ("name_key", models.CharField(blank=True, db_index=True, editable=False, max_length=200)),
                (
                    "smiles",
                    models.TextField(
                        blank=True, help_text="Empty for an extract, a polymer or a blend.", verbose_name="SMILES"
                    ),
                ),
                ("cas", models.CharField(blank=True, db_index=True, max_length=12, verbose_name="CAS number")),
                (
                    "kind",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("molecule", "Molecule"),
                            ("salt", "Salt"),
                            ("polymer", "Polymer"),
                            ("mixture", "Mixture"),
                            ("extract", "Extract"),
                            ("unknown", "Unknown"),
                        ],
                        help_text="Left empty, it is worked out.",
                        max_length=10,
                    ),
                ),
                ("key", models.CharField(db_index=True, editable=False, max_length=40)),
                ("inchikey", models.CharField(blank=True, editable=False, max_length=27, verbose_name="InChIKey")),
                ("family", models.CharField(db_index=True, editable=False, max_length=40)),
                ("molar_mass", models.FloatField(editable=False, null=True, verbose_name="molar mass (g/mol)")),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField()),
                ("history_change_reason", models.TextField(null=True)),
                (
                    "history_type",
                    models.CharField(choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="datasets.substance",
                    ),
                ),
            ],
            options={
                "verbose_name": "historical substance",
                "verbose_name_plural": "historical substances",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="Synonym",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300)),
                ("key", models.CharField(editable=False, max_length=200, unique=True)),
                (
                    "substance",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="synonyms", to="datasets.substance"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Technique",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("aliases", models.TextField(blank=True, help_text="Other spellings, one a line.")),
                (
                    "needs_review",
                    models.BooleanField(default=False, help_text="Came with a measurement; no curator has checked it."),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                (
                    "added_by_import",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="datasets.import",
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="datasets.technique",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="measurement",
            name="technique",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="measurements",
                to="datasets.technique",
            ),
        ),
        migrations.CreateModel(
            name="HistoricalTechnique",
            fields=[
                ("id", models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID")),
                ("aliases", models.TextField(blank=True, help_text="Other spellings, one a line.")),
                (
                    "needs_review",
                    models.BooleanField(default=False, help_text="Came with a measurement; no curator has checked it."),
                ),
                ("name", models.CharField(db_index=True, max_length=200)),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField()),
                ("history_change_reason", models.TextField(null=True)),
                (
                    "history_type",
                    models.CharField(choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="datasets.technique",
                    ),
                ),
            ],
            options={
                "verbose_name": "historical technique",
                "verbose_name_plural": "historical techniques",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="HistoricalMeasurement",
            fields=[
                ("id", models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID")),
                ("electrolyte", models.CharField(blank=True, max_length=300)),
                ("solutes", models.CharField(blank=True, max_length=300)),
                ("salt_mol_l", models.FloatField(null=True, verbose_name="salt (mol/L)")),
                ("ph", models.FloatField(null=True, verbose_name="pH")),
                (
                    "ph_category",
                    models.CharField(
                        blank=True,
                        choices=[("acidic", "acidic"), ("near neutral", "near neutral"), ("basic", "basic")],
                        max_length=12,
                        verbose_name="pH category",
                    ),
                ),
                ("ph_origin", models.CharField(blank=True, max_length=8, verbose_name="pH origin")),
                ("temperature", models.CharField(blank=True, max_length=100)),
                ("temperature_c", models.FloatField(null=True, verbose_name="temperature (°C)")),
                ("exposure", models.CharField(blank=True, max_length=100)),
                ("exposure_h", models.FloatField(null=True, verbose_name="exposure (h)")),
                ("name", models.CharField(blank=True, max_length=1000)),
                ("cas", models.CharField(blank=True, max_length=12)),
                ("concentration", models.CharField(blank=True, max_length=100)),
                ("concentration_mol_l", models.FloatField(null=True, verbose_name="dose (mol/L)")),
                ("concentration_mg_l", models.FloatField(null=True, verbose_name="dose (mg/L)")),
                ("synergist", models.TextField(blank=True)),
                ("synergist_smiles", models.TextField(blank=True)),
                ("synergist_concentration", models.TextField(blank=True)),
                ("temper", models.CharField(blank=True, max_length=100)),
                ("efficiency", models.FloatField(verbose_name="efficiency (%)")),
                ("efficiency_qualifier", models.CharField(blank=True, max_length=1)),
                ("efficiency_spread", models.FloatField(null=True)),
                ("efficiency_origin", models.CharField(max_length=20)),
                ("replicates", models.PositiveIntegerField(null=True)),
                ("blank_reading", models.FloatField(null=True)),
                ("inhibited_reading", models.FloatField(null=True)),
                ("reading_kind", models.CharField(blank=True, max_length=10)),
                ("reading_unit", models.CharField(blank=True, max_length=100)),
                ("descriptors", models.TextField(blank=True)),
                ("notes", models.TextField(blank=True)),
                ("first_dataset", models.CharField(blank=True, max_length=100)),
                ("locator", models.CharField(blank=True, max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        max_length=10,
                        null=True,
                    ),
                ),
                ("reviewed_at", models.DateTimeField(null=True)),
                ("review_note", models.TextField(blank=True)),
                ("revision", models.PositiveIntegerField(default=1)),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField()),
                ("history_change_reason", models.TextField(null=True)),
                (
                    "history_type",
                    models.CharField(choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1),
                ),
                (
                    "alloy",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="datasets.alloy",
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "reviewed_by",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="datasets.source",
                    ),
                ),
                (
                    "substance",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="datasets.substance",
                    ),
                ),
                (
                    "technique",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="datasets.technique",
                    ),
                ),
            ],
            options={
                "verbose_name": "historical measurement",
                "verbose_name_plural": "historical measurements",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.AddConstraint(
            model_name="alloy",
            constraint=models.UniqueConstraint(fields=("metal", "designation"), name="one_alloy_a_designation"),
        ),
        migrations.AddConstraint(
            model_name="release",
            constraint=models.UniqueConstraint(fields=("dataset", "number"), name="one_release_a_number"),
        ),
        migrations.AddIndex(
            model_name="measurement",
            index=models.Index(
                fields=[
                    "state",
                    "alloy",
                    "ph_category",
                    "technique",
                    "dataset",
                    "ph",
                    "concentration_mol_l",
                    "temperature_c",
                    "exposure_h",
                    "efficiency",
                    "substance",
                    "source",
                ],
                name="measurement_filters",
                condition=models.Q(("state__isnull", False)),
            ),
        ),
        migrations.AddIndex(
            model_name="measurement",
            index=models.Index(
                fields=[
                    "efficiency",
                    "state",
                    "alloy",
                    "ph_category",
                    "technique",
                    "dataset",
                    "ph",
                    "concentration_mol_l",
                    "temperature_c",
                    "exposure_h",
                ],
                name="measurement_efficiency",
                condition=models.Q(("state__isnull", False)),
            ),
        ),
        migrations.AddConstraint(
            model_name="measurement",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("ph", None),
                    models.Q(("ph__gte", -2), ("ph__lt", 4), ("ph_category", "acidic")),
                    models.Q(("ph__gte", 4), ("ph__lte", 10), ("ph_category", "near neutral")),
                    models.Q(("ph__gt", 10), ("ph__lte", 16), ("ph_category", "basic")),
                    _connector="OR",
                ),
                name="ph_matches_its_category",
            ),
        ),
        migrations.AddConstraint(
            model_name="measurement",
            constraint=models.CheckConstraint(
                condition=models.Q(("efficiency__range", (-1000000.0, 1000.0))), name="efficiency_is_finite"
            ),
        ),
        migrations.AddConstraint(
            model_name="measurement",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("concentration_mg_l__gt", 0),
                    ("concentration_mol_l__gt", 0),
                    ("exposure_h__gte", 0),
                    ("salt_mol_l__gte", 0),
                ),
                name="amounts_are_not_negative",
            ),
        ),
    ]
