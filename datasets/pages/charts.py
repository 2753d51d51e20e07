"""Small charts, laid out here and drawn as SVG by the template `datasets/chart.html`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

LEFT, RIGHT, TOP, BOTTOM = 48, 428, 12, 232
FLOOR = -100.0
# Each series has a shape of its own, so that colour is never the only sign.
_SHAPES = [
    "m-3 0a3 3 0 106 0a3 3 0 10-6 0",
    "m-3-3h6v6h-6z",
    "m0-4l4 7h-8z",
    "m0-4l4 4-4 4-4-4z",
    "m-4-1h3v-3h2v3h3v2h-3v3h-2v-3h-3z",
    "m0 4l4-7h-8z",
]
MAX_SERIES = len(_SHAPES)
Point = tuple[float, float]


@dataclass
class Series:
    label: str
    points: Sequence[Point]
    line: bool = False
    marks: bool = True
    band: Sequence[tuple[float, float, float]] = ()


@dataclass
class Axis:
    label: str
    log: bool = False
    limits: tuple[float, float] | None = None
    whole: bool = False
    ticks: list[float] = field(default_factory=list)

    def fit(self, values: Iterable[float]) -> None:
        scaled = [math.log10(value) for value in values] if self.log else list(values)
        low, high = self.limits or (min(scaled), max(scaled))
        if low == high:
            low, high = low - 1, high + 1
        rough = (high - low) / 5
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 2.5, 5, 10) if unit * factor >= rough)
        step = math.ceil(rough) if self.log or self.whole else step
        first = math.floor(low / step + 1e-9)
        self.ticks = [number * step for number in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]

    def share(self, value: float) -> float:
        scaled = math.log10(value) if self.log else value
        return min(max((scaled - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 0), 1)

    def labels(self, start: float, end: float) -> list[tuple[str, str]]:
        texts = [f"{10**tick:g}".replace("e-0", "e-") if self.log else f"{tick:.4g}" for tick in self.ticks]
        return [
            (f"{start + (end - start) * n / (len(texts) - 1):.1f}", text.replace("-", "−"))
            for n, text in enumerate(texts)
        ]


def efficiency_axis(values: Iterable[float], label: str = "Efficiency (%)") -> Axis:
    """It stops at −100, so that one violent accelerator does not flatten the rest."""
    return Axis(label, limits=(max(min([0, *values]), FLOOR), 100))


def chart(
    title: str, series: Sequence[Series], x: Axis, y: Axis | None = None, diagonal: bool = False
) -> dict[str, Any] | None:
    if not (points := [point for one in series for point in one.points]):
        return None
    heights = [value for _, value in points] + [low for one in series for _, low, _ in one.band]
    vertical = y or efficiency_axis(heights)
    x.fit(value for value, _ in points)
    vertical.fit(heights)

    def at(across: float, up: float) -> str:
        return f"{LEFT + (RIGHT - LEFT) * x.share(across):.1f} {BOTTOM + (TOP - BOTTOM) * vertical.share(up):.1f}"

    drawn = [
        {
            "label": one.label,
            "shape": shape if one.marks else "",
            "marks": "".join(f"M{at(*point)}{shape}" for point in one.points) if one.marks else "",
            "line": "L".join(at(*point) for point in one.points) if one.line else "",
            "band": "L".join(
                [*(at(a, low) for a, low, _ in one.band), *(at(a, high) for a, _, high in reversed(one.band))]
            ),
        }
        for one, shape in zip(series, _SHAPES, strict=False)
    ]
    below = sum(value < FLOOR for _, value in points)
    return {
        "title": title,
        "series": drawn,
        "x": {"label": x.label, "ticks": x.labels(LEFT, RIGHT)},
        "y": {"label": vertical.label, "ticks": vertical.labels(BOTTOM, TOP)},
        "diagonal": diagonal,
        "dense": len(points) > 200,
        "note": f"Results below −100 % are drawn at the lower edge: {below} here." if below else "",
    }
