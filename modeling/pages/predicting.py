"""Predicting for one molecule."""

import base64
from typing import Any

from django.contrib.staticfiles import finders
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from rest_framework.throttling import AnonRateThrottle

from datasets.chemistry import InputError
from datasets.chemistry.drawing import draw
from datasets.pages.charts import Axis, Series, chart
from datasets.pages.common import label_rows, measured_terms
from modeling import evidence, serving
from modeling.learning import Case
from modeling.models import Version
from modeling.pages.forms import REFUSALS, PredictForm
from modeling.questions import Question, column_for
from modeling.recipes import MIXTURE

_HELPS, _HINDERS, _WORTH_MARKING = (0.62, 0.85, 0.8), (0.98, 0.75, 0.55), 1.0


def verdict(answer: dict[str, Any], version: Version) -> tuple[str, str]:
    if answer["domain"] == "outside":
        return "outside", "Too unlike the data to trust"
    if serving.lacks_skill(version):
        return "unsure", "Little better than a guess"
    if answer["promising"]:
        return "good", "Likely to protect well" if answer["probability"] >= 0.75 else "Promising: worth a test"
    if (answer["probability_accelerator"] or 0) > 0.5:
        return "bad", "Likely to speed corrosion up"
    return ("unsure", "Could go either way") if answer["probability"] > 0.25 else ("poor", "Unlikely to protect well")


def _marked(drivers: dict[str, Any]) -> str:
    """The structure with the fragments that matter coloured and labelled, as an image's address."""
    marked = [one for one in drivers["fragments"] if one["atoms"] and abs(one["effect"]) >= _WORTH_MARKING]
    colours = {atom: _HELPS if one["effect"] > 0 else _HINDERS for one in marked for atom in one["atoms"]}
    svg = draw(drivers["structure"], colours, {one["atoms"][0]: f"{one['effect']:+.0f}" for one in marked})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _dose_chart(version: Version, case: Case, answer: dict[str, Any]) -> Any:
    try:
        curve = evidence.dose_curve(version, case)
    except InputError:
        return None
    line = [(point["concentration_mol_l"], point["predicted_efficiency"]) for point in curve]
    band = [(point["concentration_mol_l"], point["lower"], point["upper"]) for point in curve]
    series = [Series("Prediction, in its 90 % interval", line, line=True, marks=False, band=band)]
    if case.concentration_mol_l:
        series.append(Series("Your dose", [(case.concentration_mol_l, answer["predicted_efficiency"])]))
    return chart("Dose curve", series, Axis("Dose (mol/L)", log=True))


def _prediction(request: HttpRequest, form: PredictForm) -> dict[str, Any]:
    if not AnonRateThrottle().allow_request(request, None):  # type: ignore[arg-type]
        return {"error": "That is too many predictions for one minute. Wait a little, or sign in."}
    version = serving.ready(serving.find_version(request.user, form.cleaned_data["model"]), request.user)
    cells = form.conditions() | {column_for(form.cleaned_data["q"]): form.cleaned_data["q"]}
    if (answer := next(serving.answer(version, [Question(cells)], request.user)))["error"]:
        return {"error": answer["error"]}
    context: dict[str, Any] = {"answer": answer, "verdict": verdict(answer, version), "version": version}
    if version.recipe != MIXTURE and isinstance(
        case := next(serving.cases_of(version, [Question(cells)], request.user)), Case
    ):
        context |= evidence.evidence(version, case, request.user) | {"curve": _dose_chart(version, case, answer)}
        label_rows(request, context["neighbours"])
        context["marked"] = _marked(context["drivers"])
    return context


def predict(request: HttpRequest) -> HttpResponse:
    form = PredictForm(request, request.GET or None)
    context = {"form": form, "sketcher": finders.find("corrdb/vendor/openchemlib.js"), **measured_terms(request)}
    if form.is_valid() and form.cleaned_data["q"]:
        try:
            context |= _prediction(request, form)
        except REFUSALS as error:
            context["error"] = str(error)
    elif form.errors:
        context["error"] = " ".join(str(message) for messages in form.errors.values() for message in messages)
    return render(request, "modeling/predict.html", context)
