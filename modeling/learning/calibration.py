"""Intervals and probabilities from the errors that a recipe made on rows it had not seen."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import expit

from modeling.learning import PROMISING_ABOVE
from modeling.learning.encoding import symmetrise, unsymmetrise
from modeling.learning.recipe import Forecast

COVERAGE = 0.9
_LEVELS = np.linspace(0.0025, 0.9975, 200)
_CENTRES = np.linspace(-100, 100, 41)


class Estimates(NamedTuple):
    efficiency: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    probability: np.ndarray
    accelerator: np.ndarray

    def at(self, rows: np.ndarray) -> "Estimates":
        return Estimates(*(values[rows] for values in self))


def _quantiles(values: np.ndarray, weights: np.ndarray, levels: np.ndarray | float) -> np.ndarray:
    order = np.argsort(values, kind="stable")
    return np.asarray(
        np.interp(levels, (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum(), values[order])
    )


def _logistic(margins: np.ndarray, happened: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Slope and offset, drawn towards 1 and 0 so that a few rows, even all alike, give no certainty."""

    def loss(line: np.ndarray) -> float:
        odds = np.polyval(line, margins)
        return float(weights @ (np.logaddexp(0, odds) - happened * odds) + np.sum((line - [1, 0]) ** 2))

    return np.asarray(minimize(loss, np.array([1.0, 0])).x)


class Calibration:
    """An error is a scale, which follows the recipe's doubts, times a draw from the errors made on like predictions.

    Errors are lopsided: a prediction of 90 can be far too high but hardly too low. So their shape is tabulated along
    the range of predictions, and an interval is the shortest that holds nine tenths of it.
    """

    @staticmethod
    def _doubts(forecast: Forecast) -> np.ndarray:
        return np.sqrt(np.column_stack([np.ones_like(forecast.variance), forecast.variance, forecast.disagreement]))

    def _place(self, forecast: Forecast) -> tuple[np.ndarray, np.ndarray]:
        return forecast.protection + forecast.acceleration, self._doubts(forecast) @ self.coefficients_ + 0.5

    def fit(self, forecast: Forecast, efficiency: np.ndarray, weights: np.ndarray, families: int) -> Self:
        errors = symmetrise(efficiency) - forecast.protection - forecast.acceleration
        root = np.sqrt(weights)
        fitted = nnls(self._doubts(forecast) * root[:, None], np.abs(errors) * root)[0]
        # A fifth of the scale always follows the variance, which alone knows how far a question lies from the data.
        self.coefficients_ = 0.8 * fitted + [0, 0.2 * np.abs(errors).mean() / np.sqrt(forecast.variance).mean(), 0]
        centres, scales = self._place(forecast)
        ranks = centres.argsort(kind="stable").argsort(kind="stable") / len(centres)
        reach = max(0.06, 15 / families)
        shapes = []
        for rank in np.searchsorted(np.sort(centres), _CENTRES) / len(centres):
            near = weights * np.exp(-(((ranks - rank) / reach) ** 2) / 2) + 1e-12
            shapes.append(_quantiles(errors / scales, near, _LEVELS))
        self.shapes_ = np.array(shapes)
        # A few families show too little of the tails, and choosing the shortest interval flatters a little more.
        self.span_ = min(round(len(_LEVELS) * COVERAGE * (1 + 1 / families)), len(_LEVELS) - 1)
        self.line_ = _logistic((forecast.protection - PROMISING_ABOVE) / scales, efficiency > PROMISING_ABOVE, weights)
        self.known_factor_ = 1.0
        return self

    def fit_known(self, forecast: Forecast, efficiency: np.ndarray) -> Self:
        """Learn how much smaller the errors are for compounds that the model has met under other conditions."""
        if len(efficiency) >= 20:
            factors = np.linspace(0.4, 1, 25)
            truth = np.minimum(efficiency, 100)
            for factor in factors:
                self.known_factor_ = float(factor)
                estimates = self.estimate(forecast, np.ones(len(truth), bool))
                if np.mean((estimates.lower <= truth) & (truth <= estimates.upper)) >= COVERAGE * (1 + 1 / len(truth)):
                    break
        return self

    def estimate(self, forecast: Forecast, known: np.ndarray, between: np.ndarray | float = 0) -> Estimates:
        """`between` is the variance of the forecast over the conditions that were left open."""
        centres, scales = self._place(forecast)
        position = np.interp(centres, _CENTRES, np.arange(len(_CENTRES)))
        below = np.minimum(position.astype(int), len(_CENTRES) - 2)
        share = (position - below)[:, None]
        shapes = self.shapes_[below] * (1 - share) + self.shapes_[below + 1] * share
        scales *= np.where(known, self.known_factor_, 1)
        scales = np.sqrt(scales**2 + between / (shapes.var(1) + 1e-9))
        outcomes = np.minimum(centres[:, None] + shapes * scales[:, None], 100)
        widths = np.maximum(outcomes[:, self.span_ :], 0) - np.maximum(outcomes[:, : -self.span_], 0)
        widths += 0.3 * (outcomes[:, self.span_ :] - outcomes[:, : -self.span_])
        # A soft choice among the nearly shortest keeps an interval from jumping as the dose changes.
        choice = np.exp((widths.min(1, keepdims=True) - widths) / 2)
        start = (choice @ np.arange(widths.shape[1]) / choice.sum(1)).round().astype(int)
        rows = np.arange(len(centres))
        lower, upper = outcomes[rows, start], outcomes[rows, start + self.span_]
        accelerator = (outcomes < 0).mean(1)
        # The figure is the expected protection until acceleration becomes the likely outcome, and then goes below zero.
        point = np.clip(forecast.protection + accelerator**8 * forecast.acceleration, lower, upper)
        # The table of errors is faithful but rough, a logistic curve smooth but stiff.
        smooth = expit(np.polyval(self.line_, (forecast.protection - PROMISING_ABOVE) / scales))
        promising = ((outcomes > PROMISING_ABOVE).mean(1) + smooth) / 2
        probabilities = np.clip([promising, accelerator], _LEVELS[0], _LEVELS[-1])
        return Estimates(unsymmetrise(point), unsymmetrise(lower), unsymmetrise(upper), *probabilities)
