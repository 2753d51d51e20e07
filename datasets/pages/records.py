"""The pages of substances, sources and datasets, and the search box."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import Truncator

from datasets import exploring, searching, visibility
from datasets.catalogue import Catalogue
from datasets.chemistry import InputError
from datasets.chemistry.metals import UNSPECIFIED
from datasets.chemistry.names import is_cas
from datasets.chemistry.structures import read_structure
from datasets.models import Measurement, Source
from datasets.pages.charts import MAX_SERIES, Axis, Series, chart
from datasets.pages.common import substances_by_id, table_page
from datasets.rows import Cells

_SERIES = [
    "substance",
    "alloy__designation",
    "alloy__metal",
    "electrolyte",
    "ph",
    "temperature_c",
    "exposure_h",
    "technique__name",
    "source",
    "dataset",
]


def _dose_curves(rows: QuerySet[Measurement], by_name: bool = False) -> Any:
    """The longest series of doses under otherwise equal conditions."""
    groups = defaultdict(list)
    for *key, name, dose, efficiency in rows.exclude(concentration_mol_l=None).values_list(
        *_SERIES, "name", "concentration_mol_l", "efficiency"
    )[:5000]:
        groups[*key, name].append((dose, efficiency))
    series, drawn = [], set()
    for key, points in sorted(groups.items(), key=lambda item: -len({dose for dose, _ in item[1]})):
        _, alloy, metal, electrolyte, ph, celsius, hours, technique, _, _, name = key
        results = frozenset(round(efficiency) for _, efficiency in points)
        if len({dose for dose, _ in points}) > 1 and results not in drawn:  # Two datasets may hold one series.
            drawn.add(results)
            words: list[Any] = [
                Truncator(name).chars(30) * by_name,
                metal if alloy == UNSPECIFIED else f"{alloy} ({metal})",
                electrolyte or (ph is not None and f"pH {ph:.3g}"),
            ]
            words += [celsius is not None and f"{celsius:.0f} °C", hours and f"{hours:.3g} h", technique]
            series.append(Series(", ".join(filter(None, words)), sorted(points), line=True))
    title = "Dose series" + f" (the {MAX_SERIES} longest of {len(series)})" * (len(series) > MAX_SERIES)
    return chart(title, series[:MAX_SERIES], Axis("Dose (mol/L)", log=True))


def _similar(request: HttpRequest, smiles: str, but: int = 0) -> list[tuple[Any, float]]:
    alike = searching.most_similar(smiles, 0.25) if smiles else {}
    measured = visibility.approved(request.user).filter(searching.among("substance", list(alike)[:2000]))
    seen = set(measured.order_by().values_list("substance", flat=True).distinct()) - {but}
    best = [pk for pk in alike if pk in seen][:6]
    named = substances_by_id(request, best)
    return [(named[pk], alike[pk]) for pk in best]


def substance(request: HttpRequest, pk: int) -> HttpResponse:
    record = get_object_or_404(visibility.substances(request.user), pk=pk)
    rows = visibility.approved(request.user).filter(substance=record)
    context = {
        "substance": record,
        "curves": _dose_curves(rows),
        "similar": _similar(request, record.smiles, record.pk),
    }
    return render(request, "datasets/substance.html", context | table_page(request, rows))


def source(request: HttpRequest, pk: int) -> HttpResponse:
    record = get_object_or_404(visibility.referenced(Source, request.user), pk=pk)
    rows = visibility.approved(request.user).filter(source=record)
    context = {"source": record, "curves": _dose_curves(rows, by_name=True)}
    context["datasets"] = visibility.datasets(request.user).filter(pk__in=rows.values("dataset"))
    return render(request, "datasets/source.html", context | table_page(request, rows))


def counted_datasets(request: HttpRequest) -> list[tuple[Any, int]]:
    counts = dict(visibility.approved(request.user).order_by().values_list("dataset").annotate(rows=Count("*")))
    return [(one, counts.get(one.pk, 0)) for one in visibility.datasets(request.user)]


def datasets(request: HttpRequest) -> HttpResponse:
    return render(request, "datasets/datasets.html", {"datasets": counted_datasets(request)})


def dataset(request: HttpRequest, slug: str) -> HttpResponse:
    record = get_object_or_404(visibility.datasets(request.user), slug=slug)
    rows = visibility.approved(request.user).filter(dataset=record)
    context = {"dataset": record, "metals": exploring.facet_counts(rows, ["metal"], {})["metal"]}
    context["mixtures"] = visibility.mixtures(request.user).filter(dataset=record, state="approved").count()
    return render(request, "datasets/dataset.html", context | table_page(request, rows))


def search(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "").replace("\0", "").strip()[:1000]
    row, structure = Cells({"cas" if is_cas(text) else "name": text}), None
    with suppress(InputError):
        structure = read_structure(Catalogue(request.user).smiles(row) or text)
    substances = visibility.substances(request.user)
    if structure and (same := substances.filter(key=structure.inchikey).first()):
        return redirect("substance", same.pk)
    called = visibility.approved(request.user).filter(name__icontains=text).values("substance")
    named = Q(pk__in=called) | Q(name__icontains=text) if request.user.is_authenticated else Q(pk__in=called)
    context: dict[str, Any] = {"text": text, "structure": structure, "error": next(iter(row.errors.values()), "")}
    context["named"] = list(substances.filter(named)[:24]) if len(text) > 1 and not structure else []
    context["similar"] = _similar(request, structure.smiles) if structure else []
    return render(request, "datasets/search.html", context)
