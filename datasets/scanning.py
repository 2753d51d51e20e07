"""Counting, paging and summarising very many approved rows from a copy of their numbers in this process's memory.

A database visits each matching row to count it, which takes ten times as long. Filters stay written once, as
querysets: what the copy cannot answer, or while it is behind the database, goes to the database.
"""

import operator
import threading
import time
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from django.db import connections
from django.db.models import Count, Max, OrderBy, QuerySet
from django.db.models.expressions import Col
from django.db.models.sql.where import WhereNode

from datasets.models import Dataset, Measurement, State
from datasets.tables.writing import batches

if TYPE_CHECKING:
    import pandas as pd

WORTH_A_COPY = 50_000
_NUMBERS = "ph salt_mol_l concentration_mol_l concentration_mg_l temperature_c exposure_h efficiency".split()
_TYPES = {
    **dict.fromkeys(["id", "substance", "alloy", "dataset"], "int64"),
    **dict.fromkeys(["source", "technique", "entered_by", *_NUMBERS], "float64"),
    **dict.fromkeys(["state", "ph_category"], "str"),
}
_LOOKUPS = {
    "exact": operator.eq,
    "gte": operator.ge,
    "lte": operator.le,
    "in": lambda column, values: column.isin([value for value in values if value is not None]),
    "isnull": lambda column, wanted: column.isna() == wanted,
}


class _Copy(NamedTuple):
    revisions: list[tuple[int, int]]
    table: "pd.DataFrame"


class _Unanswerable(Exception):
    pass


_copy: _Copy | None = None
_copying = threading.Lock()


def _revisions() -> list[tuple[int, int]]:
    """Every change to an approved row raises its dataset's, in the same transaction."""
    return list(Dataset.objects.values_list("pk", "revision"))


def _fetch(rows: QuerySet[Measurement], fields: Sequence[str]) -> "pd.DataFrame":
    import pandas as pd

    parts = batches(rows.values_list(*fields).iterator(20_000), 20_000)
    types = {name: _TYPES[name] for name in fields}
    tables = [pd.DataFrame(part, columns=fields).astype(types) for part in parts]
    return pd.concat(tables or [pd.DataFrame(columns=fields).astype(types)], ignore_index=True)


def take_copy() -> None:
    global _copy
    revisions = _revisions()  # First, so that a write during the copying leaves the copy marked as behind.
    table = _fetch(Measurement.objects.filter(state=State.APPROVED).order_by("pk"), list(_TYPES))
    _copy = _Copy(revisions, table.astype(dict.fromkeys(["state", "ph_category"], "category")))


def _copy_and_rest() -> None:
    """However often rows change, copying takes at most a tenth of the process's time."""
    start = time.monotonic()
    try:
        take_copy()
    finally:
        connections.close_all()
        time.sleep(9 * (time.monotonic() - start))
        _copying.release()


def current_copy() -> "pd.DataFrame | None":
    """Where there is none and the rows are many, one is begun for later requests."""
    if (copy := _copy) and copy.revisions == _revisions():
        return copy.table
    many = (Measurement.with_staged.aggregate(last=Max("pk"))["last"] or 0) >= WORTH_A_COPY
    if many and _copying.acquire(blocking=False):
        threading.Thread(target=_copy_and_rest, daemon=True).start()
    return None


def _field(lookup: Any) -> str:
    """The measurement's own field that a lookup compares with plain values."""
    column = getattr(lookup, "lhs", None)
    own = isinstance(column, Col) and column.alias == Measurement._meta.db_table and lookup.rhs_is_direct_value()
    return lookup.lhs.target.name if own else ""


def _matches(node: Any, table: "pd.DataFrame") -> np.ndarray:
    if isinstance(node, WhereNode) and node.children and not node.negated and node.connector in ("AND", "OR"):
        combine = operator.and_ if node.connector == "AND" else operator.or_
        return np.asarray(reduce(combine, (_matches(child, table) for child in node.children)))
    if _field(node) not in _TYPES or node.lookup_name not in _LOOKUPS:
        raise _Unanswerable
    return np.asarray(_LOOKUPS[node.lookup_name](table[_field(node)], node.rhs))


def _scan(rows: QuerySet[Measurement]) -> "tuple[pd.DataFrame, np.ndarray] | None":
    """The copy, and the places of these rows in it."""
    where: Any = rows.query.where
    approved = where.connector == "AND" and any(
        _field(one) == "state" and (one.lookup_name, one.rhs) == ("exact", State.APPROVED) for one in where.children
    )
    if not approved or (table := current_copy()) is None:
        return None
    try:
        return table, _matches(where, table).nonzero()[0]
    except _Unanswerable:
        return None


class _Ids:
    """As much of a list as a paginator needs. Only the rows up to the page asked for are sorted."""

    def __init__(self, table: "pd.DataFrame", places: np.ndarray, order: Any) -> None:
        self.table, self.places, self.order = table, places, order

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, page: slice) -> list[int]:
        places = self.places
        if self.order and page.stop:
            keys = self.table[self.order.expression.name].to_numpy()[places] * (-1 if self.order.descending else 1)
            keys[np.isnan(keys)] = np.inf
            early = keys <= np.partition(keys, page.stop - 1)[page.stop - 1]
            places = places[early][np.argsort(keys[early], kind="stable")]
        return list(self.table["id"].to_numpy()[places[page]].tolist())


def ids(rows: QuerySet[Measurement]) -> Any:
    """For a paginator. The rows' order must end with their id."""
    order: list[Any] = list(takewhile(lambda key: key not in ("id", "pk"), rows.query.order_by))
    by_number = len(order) == 1 and isinstance(order[0], OrderBy) and order[0].nulls_last
    if (not order or (by_number and order[0].expression.name in _NUMBERS)) and (found := _scan(rows)):
        return _Ids(*found, order[0] if order else None)
    return rows.values_list("pk", flat=True)


def count(rows: QuerySet[Measurement]) -> int:
    return len(found[1]) if (found := _scan(rows)) else rows.count()


def values(rows: QuerySet[Measurement], fields: list[str]) -> "pd.DataFrame":
    return found[0][fields].take(found[1]) if (found := _scan(rows)) else _fetch(rows.order_by(), fields)


def tally(rows: QuerySet[Measurement], fields: list[str]) -> Iterable[tuple[Any, ...]]:
    """Each combination of the fields' values, followed by how many rows have it."""
    if not (found := _scan(rows)):
        return rows.order_by().values_list(*fields).annotate(rows=Count("*"))
    sizes = found[0][fields].take(found[1]).groupby(fields, dropna=False, observed=True, sort=False).size()
    table = sizes.reset_index().astype(object)
    return table.where(table.notna(), None).itertuples(index=False, name=None)
