"""Screening a library, and choosing from its results."""

from collections.abc import Mapping
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from datasets.api.cells import download
from datasets.catalogue import Catalogue
from datasets.chemistry import InputError
from datasets.pages.common import measured_terms
from datasets.rows import Cells
from datasets.tables.formats import check_size
from datasets.tables.table import IDENTITY, Choices, is_unknown
from datasets.tables.writing import FORMATS
from jobs.tasks import enqueue
from modeling import screening, serving
from modeling.models import Screening
from modeling.pages.forms import REFUSALS, BatchForm, LibraryForm
from modeling.questions import INPUTS, Question, read_question

_SORTS = {
    "": "Most promising",
    "predicted_efficiency": "Highest efficiency",
    "lower": "Highest lower bound",
    "upper": "Highest upper bound",
}


@login_required
def screen(request: Any) -> HttpResponse:
    form = LibraryForm(request, request.POST or None, request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            check_size(file.size)
            if isinstance(
                fault := read_question(Question(form.conditions() | {"smiles": "C"}), Catalogue(request.user)), str
            ):
                raise InputError(fault)
            version = serving.ready(serving.find_version(request.user, form.cleaned_data["model"]), request.user)
            started = screening.start_screening(
                version, file.read(), file.name, Choices(shared=form.conditions()), request.user
            )
            enqueue(started.job)
            return redirect("screening", started.pk)
        except REFUSALS as error:
            form.add_error(None, str(error))
    context = {"form": form, "earlier": screening.screenings_of(request.user)[:10], **measured_terms(request)}
    return render(request, "modeling/screen.html", context)


def _line(row: dict[str, Any], headers: Mapping[str, str], catalogue: Catalogue, address: str) -> dict[str, Any]:
    """`headers` says under which of its own the row gives a name, a SMILES and a CAS number."""
    given = {column: row[header] for column, header in headers.items() if not is_unknown(column, row.get(header, ""))}
    label = given.get("name") or given.get("cas") or given.get("smiles", "")
    return row | {"drawn": catalogue.smiles(Cells(given)), "label": label, "address": address}


def _prediction_address(record: Screening, cells: Mapping[str, Any]) -> str:
    compound = next(filter(None, map(cells.get, ("smiles", "cas", "name"))), "")
    conditions = {name: cells[name] for name in INPUTS if name not in IDENTITY and cells.get(name)}
    return f"{reverse('predict')}?{urlencode({'q': compound, 'model': record.version.model.name} | conditions)}"


@login_required
def candidate(request: Any, pk: str, place: int) -> HttpResponse:
    """On to the Predict page, with all that this row of the library states."""
    record = get_object_or_404(screening.screenings_of(request.user).exclude(results=""), pk=pk)
    if place >= len(table := screening.table_of(record)):
        raise Http404
    return redirect(_prediction_address(record, next(islice(table, place, None)).cells))


@login_required
def screening_page(request: Any, pk: str) -> Any:
    record = get_object_or_404(screening.screenings_of(request.user), pk=pk)
    batch, catalogue = BatchForm(request.GET if "count" in request.GET else None), Catalogue(request.user)
    context: dict[str, Any] = {
        "screening": record,
        "job": record.job,
        "batch": batch,
        "sorts": _SORTS,
        "formats": FORMATS,
    }
    if record.results and batch.is_valid():
        try:
            found = screening.suggest_from(
                record, request.user, batch.cleaned_data["count"], batch.cleaned_data["exclude"].split()
            )
            if "sheet" in request.GET:
                return download(FORMATS["xlsx"].write(found.columns, found.rows), "to-test", "xlsx")
            headers = {column: column for column in IDENTITY}
            lines = [_line(row, headers, catalogue, _prediction_address(record, row)) for row in found.records()]
            context |= {"lines": lines, "skipped": found.skipped}
        except InputError as error:
            batch.add_error(None, str(error))
    if record.results and "lines" not in context:
        results = screening.results_of(record)
        places = screening.ranking(results)
        if (sort := request.GET.get("sort")) and sort in _SORTS:
            places = places[(-results[sort].to_numpy()[places]).argsort(kind="stable")]
        page, headers = Paginator(places, 25).get_page(request.GET.get("page")), record.job.result["headers"]
        lines = [
            _line(row, headers, catalogue, reverse("candidate", args=[pk, place]))
            for place, row in zip(page, results.take(page.object_list).to_pylist(), strict=True)
        ]
        context |= {"page": page, "lines": lines}
    return render(request, "modeling/screening.html", context)
