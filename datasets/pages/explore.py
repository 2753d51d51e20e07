"""Exploring and comparing, on the API's own filters."""

from collections import defaultdict
from typing import Any

from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.text import Truncator

from datasets import exploring, scanning, visibility
from datasets.api.filters import MeasurementFilter
from datasets.chemistry.metals import alloy_key, find_metal, read_alloy
from datasets.models import Alloy, Measurement
from datasets.pages.charts import MAX_SERIES, Axis, Series, chart
from datasets.pages.common import substances_by_id, table_page
from datasets.tables.writing import FORMATS

VIEWS = {"ranking": "Ranking", "table": "Measurements", "plots": "Plots"}
RANGES = {
    "efficiency": "Efficiency (%)",
    "concentration_mol_l": "Dose (mol/L)",
    "ph": "pH",
    "exposure_h": "Exposure (h)",
    "temperature_c": "Temperature (°C)",
}
ORDERS = {
    "-efficiency": "Highest efficiency",
    "efficiency": "Lowest efficiency",
    "concentration_mol_l": "Lowest dose",
    "-entered_at": "Newest",
}
_TITLES = {
    "metal": "Metal",
    "alloy": "Alloy",
    "ph_category": "pH category",
    "technique": "Technique",
    "dataset": "Dataset",
}
_PLOTS = [("concentration_mol_l", "dose", True), ("ph", "pH", False), ("exposure_h", "exposure", True)]
_PLOTTED_ROWS = 1500


def _query(request: HttpRequest) -> QueryDict:
    """The page's address as filters of the API."""
    query = QueryDict(mutable=True)
    for name, values in request.GET.lists():
        if name in MeasurementFilter.base_filters and name != "state" and any(values):
            query.setlist(name, [value.strip() for value in values if value])
    if structure := request.GET.get("structure", "").strip():
        query[{"exact": "smiles", "similar": "similar"}.get(request.GET.get("match", ""), "substructure")] = structure
    return query


def _filtered(request: HttpRequest, query: QueryDict, *without: str) -> QuerySet[Measurement]:
    query = query.copy()
    for name in without:
        query.pop(name, None)
    filters = MeasurementFilter(query, visibility.measurements(request.user), request=request)
    if not filters.is_valid():
        raise ValidationError({name: list(errors) for name, errors in filters.errors.items()})
    return filters.qs


def _left_out(request: HttpRequest, query: QueryDict) -> list[tuple[str, int]]:
    """For each filter, the rows that pass all others but do not record what it asks about."""
    lacking: dict[str, tuple[str, dict[str, Any]]] = {name: (label, {name: None}) for name, label in RANGES.items()}
    lacking |= {"ph_category": ("pH category", {"ph_category": ""}), "technique": ("Technique", {"technique": None})}
    counts = []
    for name, (label, unknown) in lacking.items():
        if keys := query.keys() & {name, f"{name}_min", f"{name}_max"}:
            rows = _filtered(request, query, *keys).filter(**unknown)
            counts.append((label.partition(" (")[0], scanning.count(rows)))
    return [(label, count) for label, count in counts if count]


def _facets(request: HttpRequest, query: QueryDict) -> list[dict[str, Any]]:
    chosen = {name: set(query.getlist(name)) for name in exploring.FACETS}
    chosen["metal"] = set(map(find_metal, chosen["metal"]))
    # A typed alloy may be any spelling; one with a temper stays as it is, since a tick would lose the temper.
    known = (
        {key: alloy.designation for alloy in visibility.referenced(Alloy, request.user) for key in alloy.keys}
        if chosen["alloy"]
        else {}
    )
    plain = {text: read_alloy(text) for text in chosen["alloy"]}
    chosen["alloy"] = {
        text if name.temper else known.get(alloy_key(text)) or known.get(alloy_key(name.designation), text)
        for text, name in plain.items()
    }
    typed = {"alloy"} if any(name.temper for name in plain.values()) else set()
    rows = _filtered(request, query, "ordering", *set(exploring.FACETS) - typed)
    counts = exploring.facet_counts(
        rows, exploring.FACETS, {name: values for name, values in chosen.items() if name not in typed}
    )
    facets = []
    for name, found in counts.items():
        options = [
            (value, count, value in chosen[name])
            for value, count in (dict.fromkeys(chosen[name], 0) | found).items()
            if value
        ]
        options.sort(key=lambda option: (not option[2], -option[1]))
        facets.append({"name": name, "title": _TITLES[name], "first": options[:6], "rest": options[6:]})
    return facets


def plots(rows: QuerySet[Measurement], group: str, labels: dict[Any, str] | None = None) -> list[Any]:
    """Efficiency against dose, pH and time, of an even sample where the rows are many."""
    step = 1 + scanning.count(rows) // _PLOTTED_ROWS
    sample = list(
        rows.order_by()
        .annotate(turn=F("pk") % step)
        .filter(turn=0)
        .values(group, "efficiency", *(name for name, _, _ in _PLOTS))
    )
    charts = []
    for name, word, log in _PLOTS:
        groups: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for row in sample:
            points = groups[(labels or {}).get(row[group], row[group])]  # Even if empty, to keep its mark in each plot.
            if row[name] is not None and (row[name] > 0 or not log):
                points.append((row[name], row["efficiency"]))
        names = sorted(groups, key=str)
        series = [Series(label, groups[label]) for label in names[: MAX_SERIES - 1]]
        if rest := names[MAX_SERIES - 1 :]:
            series.append(Series(", ".join(rest), [point for label in rest for point in groups[label]]))
        charts.append(
            chart(f"Efficiency against {word}" + f" (one row in {step})" * (step > 1), series, Axis(RANGES[name], log))
        )
    return list(filter(None, charts))


def _ranking(request: HttpRequest, rows: QuerySet[Measurement]) -> dict[str, Any]:
    page = Paginator(exploring.ranking(rows), 20).get_page(request.GET.get("page"))
    named = substances_by_id(request, (one.substance for one in page))
    return {"page": page, "standings": [(named[one.substance], one) for one in page]}


def explore(request: HttpRequest) -> HttpResponse:
    query, view = _query(request), request.GET.get("view", "")
    view = view if view in VIEWS else "ranking"
    context: dict[str, Any] = {
        "view": view,
        "views": VIEWS,
        "formats": FORMATS,
        "orders": ORDERS,
        "query": query.urlencode(),
    }
    context["ranges"] = [
        (name, label, query.get(f"{name}_min", ""), query.get(f"{name}_max", "")) for name, label in RANGES.items()
    ]
    shown = {*exploring.FACETS, "ordering", *(f"{name}_{end}" for name in RANGES for end in ("min", "max"))}
    context["kept"] = [
        (name, value) for name in query.keys() & request.GET.keys() - shown for value in query.getlist(name)
    ]
    context["filters"] = [(name, value) for name, values in query.lists() for value in values if name != "substance"]
    try:
        context["facets"] = _facets(request, query)
        rows = _filtered(request, query)
        context |= {"count": scanning.count(rows), "left_out": _left_out(request, query)}
        if view == "plots":
            context["charts"] = plots(rows, "alloy__metal")
        else:
            context |= table_page(request, rows) if view == "table" else _ranking(request, rows)
    except ValidationError as error:
        context["errors"] = error.message_dict
        context["facets"] = _facets(request, QueryDict())
    return render(request, "datasets/explore.html", context)


def compare(request: HttpRequest) -> HttpResponse:
    query = _query(request)
    try:
        rows = _filtered(request, query) if "substance" in query else Measurement.objects.none()
    except ValidationError:
        rows = Measurement.objects.none()
    standings = exploring.ranking(rows)[: MAX_SERIES - 1]
    named = substances_by_id(request, (one.substance for one in standings))
    labels = {pk: Truncator(one.shown_name or one.smiles).chars(40) for pk, one in named.items()}  # type: ignore[attr-defined]
    query.pop("substance", None)
    context = {
        "standings": [(named[one.substance], one) for one in standings],
        "query": query.urlencode(),
        "most": MAX_SERIES - 1,
    }
    context["charts"] = plots(rows.filter(substance__in=named), "substance", labels)
    return render(request, "datasets/compare.html", context | {"filters": list(query.lists())})
