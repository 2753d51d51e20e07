"""Summaries of a selection of measurements, for pages and the API."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import QuerySet

from datasets import scanning
from datasets.chemistry.efficiency import symmetrised
from datasets.models import Alloy, Dataset, Flag, Measurement, Technique

FACETS = ("metal", "alloy", "ph_category", "technique", "dataset")
_COLUMN = {"metal": "alloy"}
_PRIOR_WEIGHT = 2


def facet_counts(
    rows: QuerySet[Measurement], names: Sequence[str], chosen: Mapping[str, set[str]]
) -> dict[str, dict[str, int]]:
    """How many rows have each value, given what is `chosen` of the other facets. Unknown is the empty value."""
    columns = list(dict.fromkeys(_COLUMN.get(name, name) for name in names))
    labels: dict[str, Any] = {
        "metal": Alloy.objects.values_list("pk", "metal"),
        "alloy": Alloy.objects.values_list("pk", "designation"),
        "technique": Technique.objects.values_list("pk", "name"),
        "dataset": Dataset.objects.values_list("pk", "slug"),
    }
    labels = {name: dict(labels.get(name, ())) for name in names}
    counts: dict[str, Counter[str]] = {name: Counter() for name in names}
    for *keys, count in scanning.tally(rows, columns):
        stored = dict(zip(columns, keys, strict=True))
        values = {name: labels[name].get(key := stored[_COLUMN.get(name, name)], key) or "" for name in names}
        missed = {name for name in names if chosen.get(name) and values[name] not in chosen[name]}
        for name in names:
            if missed <= {name}:
                counts[name][values[name]] += count
    return {name: dict(sorted(found.items(), key=lambda pair: (-pair[1], pair[0]))) for name, found in counts.items()}


class Standing(NamedTuple):
    substance: int
    score: float
    median: float
    lowest: float
    highest: float
    tests: int
    sources: int


class Standings:
    """As much of a list as a paginator needs."""

    def __init__(self, table: Any) -> None:
        self.table = table

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, page: slice) -> list[Standing]:
        return list(map(Standing._make, self.table.iloc[page].itertuples(name=None)))


def ranking(rows: QuerySet[Measurement]) -> Standings:
    """By median efficiency, drawn towards that of all the rows where few tests and sources stand behind it.

    Rows under a grave flag are left out, and a result that several datasets hold counts once.
    """
    doubted = Flag.objects.filter(grave=True, settled_at=None).values_list("measurement", flat=True)
    table = scanning.values(rows, ["id", "substance", "efficiency", "dataset", "source"])
    table = table[~table["id"].isin(list(doubted))]
    # One number for a substance and its rounded result, since grouping by several columns is slow.
    results = table["substance"] * 2**21 + table["efficiency"].round().astype("int64")
    repeats = results.groupby([results, table["dataset"]], sort=False).cumcount()
    once = table[~(results.factorize()[0] * len(table) + repeats).duplicated()]
    of = once.groupby("substance")["efficiency"].agg(["median", "min", "max", "size"])
    of["sources"] = table.groupby("substance")["source"].nunique()
    weight, medians = of["size"] ** 0.5 + (of["sources"] - 1).clip(lower=0), of["median"].map(symmetrised)
    prior = symmetrised(of["median"].median())
    of.insert(0, "score", (weight * medians + _PRIOR_WEIGHT * prior) / (weight + _PRIOR_WEIGHT))
    return Standings(of.sort_values("score", ascending=False, kind="stable"))
