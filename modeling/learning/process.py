"""A Gaussian process whose cost grows in step with the data.

It is exact up to a few thousand distinct tests. Beyond that they are shared among experts, by metal and then by
structure, and each question goes to one. Variances come from a low-rank summary of the expert's data.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from modeling.learning.encoding import Points
from modeling.learning.kernel import Kernel

EXPERT_ROWS = 3500
_RANK = 96


class Opinion(NamedTuple):
    means: np.ndarray  # Of each target.
    medium: np.ndarray  # What the conditions and the dose alone add to them.
    variance: np.ndarray  # Of the first target.
    ignorance: np.ndarray  # From 0 where this very test has been made to 1 where the data says nothing of it.


class Expert:
    def __init__(self, points: Points) -> None:
        self.points = points

    def fit(self, kernel: Kernel, targets: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Returns the medium's part in each row's targets."""
        covariance, medium = kernel.covariance(self.points, self.points)
        covariance[np.diag_indices_from(covariance)] += kernel.noise(counts)
        self.solved = linalg.cho_solve(linalg.cho_factor(covariance, check_finite=False), targets, check_finite=False)

        basis = np.random.default_rng(0).standard_normal((len(targets), min(_RANK, len(targets))), np.float32)
        for _ in range(2):
            basis = linalg.qr(covariance @ basis, mode="economic", check_finite=False)[0]
        root = linalg.cholesky(basis.T @ covariance @ basis, lower=True)
        self.directions = np.ascontiguousarray(linalg.solve_triangular(root, basis.T, lower=True).T)
        self.loadings = covariance @ self.directions
        self.unexplained = np.maximum(np.diag(covariance) - (self.loadings**2).sum(1), 0) + kernel.noise_ / 10
        return np.asarray(medium @ self.solved)

    def predict(self, kernel: Kernel, points: Points) -> np.ndarray:
        """Means, the medium's part in them, and the variance left by the main directions and the most telling row."""
        cross, medium = kernel.covariance(points, self.points)
        summary = cross @ self.directions
        best_row = ((cross - summary @ self.loadings.T) ** 2 / self.unexplained).max(1)
        variance = np.maximum(kernel.weights_.sum() - (summary**2).sum(1) - best_row, 0)
        return np.column_stack([cross @ self.solved, medium @ self.solved, variance])


class Fork:
    """Parts points in two halves: by metal while there are several, then along the main axis of their structures."""

    def __init__(self, points: Points) -> None:
        metals, sizes = np.unique(points.metals, return_counts=True)
        sides: list[list[int]] = [[], []]
        for place in np.argsort(-sizes, kind="stable"):
            min(sides, key=lambda side: sizes[side].sum()).append(place)
        self.metals = metals[sides[1]]
        centred = points.ranks - points.ranks.mean(0)
        self.axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
        places = np.sort(self._places(points))
        steps = np.diff(places) > 1e-3
        cuts = (places[1:] + places[:-1])[steps] / 2
        self.cut = float(cuts[np.abs(steps.nonzero()[0] - len(places) / 2).argmin()]) if len(cuts) else np.inf
        self.branches: list[Fork | Expert] = []

    def _places(self, points: Points) -> np.ndarray:
        return np.asarray((points.ranks @ self.axis)[points.molecule])

    def side(self, points: Points) -> np.ndarray:
        return np.isin(points.metals, self.metals) if len(self.metals) else self._places(points) > self.cut


class Process:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def fit(self, points: Points, targets: np.ndarray, counts: np.ndarray) -> Self:
        self.centre_, self.spread_ = targets.mean(0), float(targets[:, 0].std()) + 1.0
        scaled = ((targets - self.centre_) / self.spread_).astype(np.float32)
        self.kernel.fit(points, scaled[:, 0], counts)
        medium = np.zeros_like(scaled)

        def grow(rows: np.ndarray) -> Fork | Expert:
            if len(rows) > EXPERT_ROWS:
                fork = Fork(points[rows])
                if (side := fork.side(points[rows])).any():
                    fork.branches = [grow(rows[~side]), grow(rows[side])]
                    return fork
                rows = rows[np.linspace(0, len(rows) - 1, EXPERT_ROWS).astype(int)]  # All are of one compound.
            expert = Expert(points[rows])
            medium[rows] = expert.fit(self.kernel, scaled[rows], counts[rows])
            return expert

        self.root_ = grow(np.arange(len(points)))
        self.medium_ = self.spread_ * medium
        return self

    def _route(self, node: Fork | Expert, points: Points, rows: np.ndarray) -> Iterator[tuple[Expert, np.ndarray]]:
        if isinstance(node, Expert):
            yield node, rows
            return
        side = node.side(points)[rows]
        for branch, chosen in zip(node.branches, (rows[~side], rows[side]), strict=True):
            if len(chosen):
                yield from self._route(branch, points, chosen)

    def predict(self, points: Points) -> Opinion:
        answers = np.empty((len(points), 2 * len(self.centre_) + 1))
        for expert, rows in self._route(self.root_, points, np.arange(len(points))):
            answers[rows] = expert.predict(self.kernel, points if len(rows) == len(points) else points[rows])
        (means, medium), left = np.hsplit(self.spread_ * answers[:, :-1], 2), answers[:, -1]
        variance = self.spread_**2 * (left + self.kernel.noise_)
        return Opinion(self.centre_ + means, medium, variance, left / self.kernel.weights_.sum())
