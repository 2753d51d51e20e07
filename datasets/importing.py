"""Bringing a file in: written in short transactions that no one sees, then published in one."""

import gc
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from datasets import bulk, mixtures, review, visibility
from datasets.catalogue import IDENTITIES
from datasets.chemistry import InputError
from datasets.cross_checks import cross_check
from datasets.editing import Conflict
from datasets.history import record_history, signed
from datasets.models import Dataset, Flag, Import, Measurement, State, Substance
from datasets.models.base import touch_datasets
from datasets.planning import NewRow, Options, Plan
from datasets.tables.formats import check_size
from datasets.tables.writing import batches
from jobs.models import Job
from jobs.running import JobFailed, LeaseLost, Run

_MANY_ROWS = 1000
_ROWS_A_WRITE = 10_000  # A third of a second of SQLite's one write lock.


def printable_name(file_name: str) -> str:
    return "".join(filter(str.isprintable, file_name))[:255]


def keep_file(data: bytes, file_name: str, options: Options, user: User | None) -> Import:
    check_size(len(data))
    name = printable_name(file_name)
    record = Import(file_name=name, sha256=hashlib.sha256(data).hexdigest(), options=asdict(options), created_by=user)
    record.file.save(name, ContentFile(data))
    return record


@transaction.atomic
def import_job(record: Import, user: User | None, dry_run: bool = False) -> Job:
    """One import runs at a time, so that each sees the rows of the last when it looks for duplicates."""
    stored = Import.objects.select_for_update().get(pk=record.pk)
    if stored.state != Import.State.DRAFT or (stored.job and not stored.job.finished):
        raise Conflict("This file has been imported, or is being read now.")
    if record.options["approve"] and not visibility.is_curator(user):
        raise PermissionDenied("Only a curator may import rows as approved.")
    params = {"import_id": str(record.pk), "dry_run": dry_run}
    record.job = Job.objects.create(kind="import", params=params, lock="" if dry_run else "import", created_by=user)
    record.save()
    return record.job


@transaction.atomic
def withdraw(record: Import, user: User | None, reason: str) -> int:
    """Withdraw all rows of an import. The same file can then be imported again."""
    count = review.decide(record.measurements.all(), State.WITHDRAWN, user, reason)
    count += mixtures.decide(record.mixtures.all(), State.WITHDRAWN, user, reason)
    Import.objects.filter(pk=record.pk, state=Import.State.PUBLISHED).update(state=Import.State.WITHDRAWN)
    return count


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows hold no cycles, and looking for some among them takes a seventh of an import's time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_collector_paused()
def run_import(run: Run, import_id: str, dry_run: bool) -> None:
    record = Import.objects.get(pk=import_id)
    if not dry_run:
        _discard_unpublished(run)
    try:
        if record.options["compositions"]:
            mixtures.import_mixtures(run, record, dry_run)
            return
        plan = Plan(record.read(), Options(**record.options), record.created_by)
        plan.read(lambda done: run.progress(done / 2, "Checking rows"))
    except InputError as error:
        raise JobFailed(str(error)) from None
    report = plan.report() | ({"preview": plan.preview()} if dry_run else {})
    record.bad_rows.delete(save=False)
    if plan.problems:
        record.bad_rows.save(f"{record.pk}.csv", ContentFile(plan.bad_rows()), save=False)
    record.save(update_fields=["bad_rows"])
    if plan.problems and not (plan.options.skip_invalid and plan.new + plan.duplicates):
        message = f"Nothing was imported: {report['invalid']:,} of {report['rows']:,} rows have errors."
        raise JobFailed(f"{message} Mend them, or skip them (--skip-invalid).", **report)
    if dry_run:
        run.finish(plan.summary("Would add"), **report)
        return
    try:
        _stage(run, record, plan)
        _publish(run, record, plan)
    except LeaseLost:
        raise
    except BaseException:
        _discard_unpublished(run)
        raise
    if len(plan.new) >= _MANY_ROWS:
        bulk.refresh_statistics()


def _discard_unpublished(run: Run) -> None:
    """What an import that failed or was killed left behind."""
    with run.writing():
        drafts = Import.objects.filter(state=Import.State.DRAFT)
        staged = Measurement.with_staged.filter(state=None, imported__in=drafts)
        Flag.objects.filter(measurement__in=staged).delete()
        staged._raw_delete(staged.db)
        for model in IDENTITIES:
            used = Measurement.with_staged.filter(**{model.__name__.lower(): OuterRef("pk")})
            orphans = model.objects.filter(~Exists(used), added_by_import__state=Import.State.DRAFT)
            if model is Substance:
                orphans = orphans.filter(synonyms=None)
            model.objects.filter(pk__in=orphans.values("pk"))._raw_delete(staged.db)


def _store_references(run: Run, record: Import, rows: list[NewRow]) -> None:
    unsaved: dict[Any, dict[int, Any]] = defaultdict(dict)
    for row in rows:
        for field in ("substance", "source", "alloy", "technique"):
            if (reference := row.entry[field]) and reference.pk is None:
                reference.added_by_import = record
                unsaved[type(reference)][id(reference)] = reference
    for model, references in unsaved.items():
        fields = IDENTITIES[model]
        for batch in batches(references.values()):
            for substance in batch if model is Substance else ():
                substance.index()
            with run.writing():
                model.objects.bulk_create(batch, ignore_conflicts=True)  # A curator may have added one meanwhile.
            stored = model.objects.filter(**{f"{fields[0]}__in": [getattr(one, fields[0]) for one in batch]})
            pks = {tuple(identity): pk for pk, *identity in stored.values_list("pk", *fields)}
            for reference in batch:
                reference.pk = pks[tuple(getattr(reference, field) for field in fields)]


def _stage(run: Run, record: Import, plan: Plan) -> None:
    slug, user = plan.options.dataset, record.created_by
    record.dataset = Dataset.objects.filter(slug=slug).first()
    if plan.new and not record.dataset:
        record.dataset, _ = Dataset.objects.get_or_create(slug=slug, defaults={"name": slug} | plan.options.about)
    _store_references(run, record, plan.new)
    shared = {"dataset": record.dataset, "imported": record, "entered_by": user, "state": None}
    if plan.options.approve:
        shared |= {"reviewed_by": run.job.created_by, "reviewed_at": timezone.now()}  # type: ignore[dict-item]
    for number, batch in enumerate(batches(plan.new, _ROWS_A_WRITE)):
        run.progress(0.5 + 0.45 * number * _ROWS_A_WRITE / len(plan.new), "Writing rows")
        for row in batch:
            row.entry["import_row"] = row.number
        doubted = {row.entry["uuid"]: row.doubts for row in batch if row.doubts}
        with run.writing():
            bulk.insert(Measurement, [row.entry for row in batch], shared)
            Flag.objects.bulk_create(
                doubt.flag(pk)
                for pk, row_id in Measurement.with_staged.filter(uuid__in=doubted).values_list("pk", "uuid")
                for doubt in doubted[row_id]
            )


def _publish(run: Run, record: Import, plan: Plan) -> None:
    user, reason = record.created_by, f"Imported from {record.file_name}"
    rows = Measurement.with_staged.filter(imported=record)
    run.progress(0.95, "Comparing with the other rows")
    flags = cross_check(rows)
    with run.writing():
        Flag.objects.bulk_create(flags, batch_size=500)
        plan.flagged = Flag.objects.filter(measurement__imported=record).values("measurement").distinct().count()
        for source in plan.catalogue.completed.values():
            if source.pk and source.added_by_import != record:
                signed(source, user, reason).save()
        for state in (State.REJECTED, State.WITHDRAWN):
            for batch in batches(row.entry["uuid"] for row in plan.new if row.entry["state"] == state):
                rows.filter(uuid__in=batch).update(state=state)
        rows.filter(state=None).update(state=State.APPROVED if plan.options.approve else State.PENDING)
        record_history(rows, user, reason, "+")
        for model in IDENTITIES:
            record_history(model.objects.filter(added_by_import=record), user, reason, "+")
        if plan.options.approve and plan.new:
            review.adopt_names(rows, user)
            touch_datasets(pk=record.dataset_id)
        record.state = Import.State.PUBLISHED
        record.save()
        run.finish(plan.summary(), **plan.report())
