"""Doubts that show only when a row is set beside the others."""

from collections import defaultdict
from collections.abc import Container, Iterator
from typing import Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from datasets.checks import Doubt
from datasets.chemistry.names import is_code
from datasets.chemistry.numbers import last_place
from datasets.models import Flag, Measurement, State
from datasets.tables.writing import batches

_DISAGREEMENT_POINTS = 40
_STANDING = {State.APPROVED.value, State.PENDING.value}
_FIELDS = """efficiency concentration_mol_l concentration_mg_l concentration substance__family alloy ph_category
    synergist_smiles synergist ph temperature_c exposure_h solutes technique source dataset import_id""".split()


def _same_test(row: Any) -> tuple[Any, ...]:
    dose = row.concentration_mol_l or row.concentration_mg_l
    return (
        row.substance__family,
        row.alloy,
        row.ph_category,
        f"{dose:.2g}" if dose else row.concentration,
        row.synergist_smiles or row.synergist,
    )


def _compatible(one: Any, other: Any) -> bool:
    def near(a: float | None, b: float | None, slack: float) -> bool:
        return a is None or b is None or abs(a - b) <= slack

    return (
        near(one.ph, other.ph, 0.5)
        and near(one.temperature_c, other.temperature_c, 3)
        and near(one.exposure_h, other.exposure_h, (one.exposure_h or 0) / 2)
        and (one.solutes == other.solutes or not (one.solutes and other.solutes))
    )


def _same_result(one: Any, other: Any) -> bool:
    return (
        abs(one.efficiency - other.efficiency) <= max(last_place(one.efficiency), last_place(other.efficiency)) / 2
        and (one.technique == other.technique or not (one.technique and other.technique))
        and _compatible(one, other)
    )


def _beside(row: Any, others: list[Any]) -> Iterator[Doubt]:
    # Equal rows of one file are repeats, and those of two datasets are counted once anyway.
    for other in others:
        if (
            (other.import_id != row.import_id or not row.import_id)
            and other.dataset == row.dataset
            and other.pk != row.pk
            and _same_result(row, other)
        ):
            yield Doubt("duplicate", f"Measurement {other.pk} of this dataset has the same test and result.")
            break
    gaps = []
    for other in others if row.source else ():
        if other.source not in (None, row.source) and _compatible(row, other):
            if (gap := abs(max(other.efficiency, -50) - max(row.efficiency, -50))) <= _DISAGREEMENT_POINTS:
                return
            gaps.append((gap, other.pk, other.efficiency))
    if gaps:
        _, pk, efficiency = min(gaps)
        yield Doubt("disagreement", f"Another source found {efficiency:g} % under like conditions (measurement {pk}).")


def _standing(own: Container[int], fields: list[str], **among: list[str]) -> Iterator[Any]:
    """Lists stand in for subqueries, which PostgreSQL runs once for each row of an import that it has not yet sized."""
    rows = Measurement.with_staged.filter(**among).order_by().annotate(import_id=Cast("imported", TextField()))
    return (
        row for row in rows.values_list("pk", "state", *fields, named=True) if row.state in _STANDING or row.pk in own
    )


def _repeated_tests(families: list[str], own: Container[int]) -> Iterator[tuple[int, Doubt]]:
    tests = defaultdict(list)
    for row in _standing(own, _FIELDS, substance__family__in=families):
        tests[_same_test(row)].append(row)
    for group in tests.values():
        if len(group) > 1:
            # A few dozen rows of one test say all there is to say, and spare a comparison of each with each.
            others = sorted(group, key=lambda row: (row.pk in own, row.pk))[:30]
            yield from ((row.pk, doubt) for row in group if row.pk in own for doubt in _beside(row, others))


def _reused_names(keys: list[str], own: Container[int]) -> Iterator[tuple[int, Doubt]]:
    fields = ["name", "name_key", "substance__family", "substance__smiles"]
    rows, families = list(_standing(own, fields, name_key__in=keys)), defaultdict(set)
    for row in rows:
        if row.substance__smiles:
            families[row.name_key].add(row.substance__family)
    for row in rows:
        if (count := len(families[row.name_key])) > 1 and row.pk in own and not is_code(row.name):
            yield row.pk, Doubt("two-structures", f"This name has been given {count} different structures.")


def cross_check(rows: QuerySet[Measurement]) -> list[Flag]:
    """Unsaved flags for these rows."""
    found: list[Any] = list(rows.order_by().values_list("pk", "substance__family", "name_key"))
    own, families, keys = ({row[place] for row in found} for place in range(3))
    return [
        doubt.flag(pk)
        for check, values in ((_repeated_tests, families), (_reused_names, keys - {""}))
        for batch in batches(sorted(values), 200)
        for pk, doubt in check(batch, own)
    ]
