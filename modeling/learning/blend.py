"""The default recipe: a Gaussian process and three forests of extra trees, averaged."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from modeling.learning import Case, molecules, speciation
from modeling.learning.encoding import LABELS, Encoder, Points, merge_repeats
from modeling.learning.kernel import Kernel, setting_distances
from modeling.learning.process import Process
from modeling.learning.recipe import Forecast, Recipe
from modeling.learning.trees import Trees

_TREES = 48
_LEAVES_A_TREE = 5000
_SHARES = np.array([0.35, 0.25, 0.4])  # The process, the plain forest, the forest that learns what the medium leaves.
_ACCELERATION_WEIGHT = np.array([1, 0.3])


class Blend(Recipe):
    def _tables(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """All features, and the lean few. Those stand twice, or hundreds of descriptors would crowd them out."""
        lean = np.hstack([self.encoder_.condition_table(points), points.species], dtype=np.float32)
        return np.hstack([points.ranks[points.molecule], lean, lean, points.doses, points.doses]), lean

    def fit(self, cases: Sequence[Case], efficiency: np.ndarray) -> Self:
        cases, targets, counts = merge_repeats(cases, efficiency)
        self.encoder_ = Encoder().fit(cases)
        self.feature_names_ = [*molecules.NAMES, *self.encoder_.condition_names_, *speciation.NAMES]
        points = self.encoder_.transform(cases)
        table, lean = self._tables(points)
        # A compound measured a hundred times tells more than one measured once, but not a hundred times more.
        _, series, sizes = np.unique(points.families ^ points.metals, return_inverse=True, return_counts=True)

        def forest(table: np.ndarray, targets: np.ndarray, leaf: int = 2, share: float = 0.15) -> ExtraTreesRegressor:
            leaf = max(leaf, len(table) // _LEAVES_A_TREE)
            trees = ExtraTreesRegressor(
                _TREES, max_features=share, min_samples_leaf=leaf, random_state=self.random_state
            )
            return trees.fit(table, targets * _ACCELERATION_WEIGHT, sizes[series] ** -0.5)

        plain = forest(table, targets)
        self.importances_ = plain.feature_importances_[: len(self.feature_names_)]
        kernel = Kernel(self.importances_[: len(molecules.NAMES)], self.random_state)
        self.process_ = Process(kernel).fit(points, targets, counts)
        # Left to itself, a forest credits a compound with what the laboratory that tested it adds to every result.
        beyond_medium = forest(table, targets - self.process_.medium_)
        self.forests_ = [Trees(plain), Trees(beyond_medium), Trees(forest(lean, targets, leaf=5, share=0.4))]
        self.settings_ = points[np.unique(points.setting, return_index=True)[1]]
        self.families_tested_ = np.bincount(np.unique([points.setting, points.families], axis=1)[0])
        return self

    def _strangeness(self, points: Points) -> np.ndarray:
        """From 0 for conditions under which many families were tested, to 1 for those like no others."""
        apart = setting_distances(points, self.settings_)
        families = np.exp(-3 * apart[: len(LABELS)].sum(0) - apart[len(LABELS) : -1].sum(0)) @ self.families_tested_
        return np.asarray(3 / (3 + families))[points.setting]

    def forecast(self, cases: Sequence[Case]) -> Forecast:
        points = self.encoder_.transform(cases)
        opinion, (table, lean) = self.process_.predict(points), self._tables(points)
        plain, beyond_medium, coarse = (
            forest.leaves(features) / _ACCELERATION_WEIGHT
            for forest, features in zip(self.forests_, (table, table, lean), strict=True)
        )
        beyond_medium += opinion.medium[:, None]
        detailed = np.tensordot(_SHARES, [opinion.means, plain.mean(1), beyond_medium.mean(1)], 1)
        # Fine detail of structure carries over badly to new conditions; charge, greasiness and dose carry over better.
        doubt = self._strangeness(points) * np.minimum(2 * opinion.ignorance, 0.7)
        protection, acceleration = (detailed + doubt[:, None] * (coarse.mean(1) - detailed)).T
        disagreement = np.hstack([plain, beyond_medium]).sum(2).var(1) + coarse.sum(2).var(1)
        return Forecast(np.clip(protection, 0, 100), np.clip(acceleration, -100, 0), opinion.variance, disagreement)
