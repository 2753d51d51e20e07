"""Models and their cards."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from datasets.pages.charts import Axis, Series, chart
from datasets.snapshots import Damaged
from modeling import held_out
from modeling.learning import PROMISING_ABOVE
from modeling.models import Model, Promotion, Version
from modeling.serving import stamp_of

_SCORED = {
    "by_family": "Unseen compound families",
    "conditions_only": "· from conditions alone",
    "without_augmentation": "· without virtual samples",
    "with_augmentation": "· with virtual samples",
    "by_paper": "Unseen papers",
    "conditions_only_by_paper": "· from conditions alone",
}
_CLASSIFIED = {
    "nested": "Nested validation",
    "with_augmentation": "· with augmentation",
    "without_augmentation": "· without",
    "majority": "Always the larger class",
}
_SHARE = (0.0, 1.0)


def _charts(version: Version) -> list[Any]:
    import numpy as np

    try:
        table = held_out.read(version)
    except Damaged:
        return []
    truth, guess, probability = (
        table[name].to_numpy() for name in ("efficiency", "predicted_efficiency", "probability")
    )
    good, limits = truth > PROMISING_ABOVE, np.linspace(1.01, 0, 102)
    roc: list[Any] = (
        [tuple(float(np.mean(probability[side] >= limit)) for side in (~good, good)) for limit in limits]
        if 0 < good.mean() < 1
        else []
    )
    charts = [
        chart(
            "ROC",
            [Series("", roc, True, False)],
            Axis("False positive rate", limits=_SHARE),
            Axis("True positive rate", limits=_SHARE),
            True,
        )
    ]
    if version.card["task"] == "efficiency":
        step, span = 1 + len(truth) // 1200, (-100.0 if truth.min() < -10 else 0.0, 100.0)
        pairs = list(zip(truth[::step].tolist(), guess[::step].tolist(), strict=True))
        promised = [(part["predicted"], part["observed"]) for part in version.card["calibration"]]
        charts[:0] = [
            chart(
                "Parity" + f" (one row in {step})" * (step > 1),
                [Series("", pairs)],
                Axis("Measured (%)", limits=span),
                Axis("Predicted, unseen (%)", limits=span),
                True,
            ),
            chart(
                "Calibration",
                [Series("", promised, line=True)],
                Axis("Probability above 70 %", limits=_SHARE),
                Axis("Share that was", limits=_SHARE),
                True,
            ),
        ]
    if profile := [(step["features"], step["accuracy"]) for step in version.card.get("elimination", ())]:
        charts.append(
            chart("Feature elimination", [Series("", profile, line=True)], Axis("Features", log=True), Axis("Accuracy"))
        )
    return list(filter(None, charts))


def models(request: HttpRequest) -> HttpResponse:
    return render(
        request, "modeling/models.html", {"models": Model.objects.visible_to(request.user).select_related("served")}
    )


def model(request: HttpRequest, name: str, number: int | None = None) -> HttpResponse:
    record = get_object_or_404(Model.objects.visible_to(request.user), name=name)
    versions = Version.objects.visible_to(request.user).filter(model=record).select_related("model")
    version = get_object_or_404(versions, number=number) if number else record.served
    context: dict[str, Any] = {"model": record, "version": version, "versions": list(versions[:30])}
    if version:
        card, names = version.card, _SCORED if version.card["task"] == "efficiency" else _CLASSIFIED
        scores = [(label, card[name]) for name, label in names.items() if name in card]
        parts = [(label, part) for name in ("by_metal", "by_ph_category") for label, part in card.get(name, {}).items()]
        scores += [("Rows that came later", version.forward_test)] * bool(version.forward_test)
        context |= {
            "notice": stamp_of(version)["notice"],
            "card": card,
            "scores": scores,
            "parts": parts,
            "charts": _charts(version),
        }
        context["classified"] = (
            [("Hold-out of a fifth", card["hold_out"]), ("Unseen families", card["by_family"])]
            if "hold_out" in card
            else []
        )
        if "correlations" in card:
            context["correlations"] = list(
                zip(card["correlations"]["names"], card["correlations"]["matrix"], strict=True)
            )
        trend = [
            (one.number, r2)
            for one in reversed(context["versions"])
            if (r2 := one.card.get("by_family", {}).get("r2")) is not None
        ]
        context["trend"] = len(trend) > 1 and chart(
            "Across versions",
            [Series("", trend, line=True)],
            Axis("Version", whole=True),
            Axis("R² on unseen families"),
        )
        context["log"] = Promotion.objects.filter(version__in=versions).select_related("version__model")[:30]
    return render(request, "modeling/model.html", context)
