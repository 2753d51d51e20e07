"""How alike two tests are: a sum of terms, each the product of a molecule kernel and a condition kernel.

A term is weight × exp(−Σ rate × distance), over every distance below. Weights and rates are learnt from the
training rows, starting from, and loosely held to, round figures that say what each term is for.
"""

from itertools import pairwise
from typing import Self

import numpy as np
from scipy import linalg

from modeling.learning import molecules
from modeling.learning.encoding import LABELS, NUMBERS, Points

_SETTING = [*LABELS, *NUMBERS, "anything"]
_MOLECULE = [*molecules.BLOCKS, "telling", "morgan", "atom_pairs"]
DISTANCES = [*_SETTING, "dose_mol", "dose_mass", *_MOLECULE, "family"]
_OF_SETTING, _OF_DOSE, _OF_MOLECULE = (
    slice(*ends) for ends in [(len(_SETTING),), (len(_SETTING), len(_SETTING) + 2), (len(_SETTING) + 2, None)]
)
_EDGES = np.cumsum([0, *map(len, molecules.BLOCKS.values())])
_BROAD = dict.fromkeys(DISTANCES, 0.1) | {"metal": 1, "ph_category": 0.2, "ph": 0.2, "anything": 0.02, "family": 0}
_NARROW = {
    "alloy": 1,
    "solutes": 1,
    "technique": 0.5,
    "ph": 1,
    "salt_mol_l": 0.5,
    "exposure_h": 0.3,
    "temperature_c": 0.3,
}
_TERMS = [  # Weight, the total rate over molecular distances, and other rates.
    (0.2, 0, {}),  # The medium's own effect.
    (0.1, 0, _NARROW | {"anything": 0.3, "synergist": 1}),  # That of one set of conditions, which is often one study.
    (0.3, 1, {}),  # Broad trends in structure.
    (0.15, 3, {"family": 0.3}),  # Close analogues.
    (0.1, 0.3, {name: rate / 2 for name, rate in _NARROW.items()} | {"family": 3, "dose_mol": 0.3}),  # One series.
]
_OF_MEDIUM = 2  # So many terms, the first, are blind to the molecule.
_BLOCK_ROWS, _STEPS, _STEP_SIZE, _PRIOR_SPREAD = 400, 60, 0.2, 1.3
_HELD_OUT_WEIGHT = 10.0


def _squared_distances(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.asarray(np.maximum((some**2).sum(1)[:, None] + (others**2).sum(1) - 2 * some @ others.T, 0))


def _inverse(matrix: np.ndarray) -> np.ndarray:
    lower = linalg.lapack.spotri(linalg.cholesky(matrix, lower=True, check_finite=False), lower=1)[0]
    return np.asarray(lower + np.tril(lower, -1).T)


def setting_distances(a: Points, b: Points) -> np.ndarray:
    differ = a.labels.T[:, :, None] != b.labels.T[:, None]
    apart = np.abs(a.numbers.T[:, :, None] - b.numbers.T[:, None]) / 1.5
    return np.concatenate([differ, apart, [differ.any(0) | apart.any(0)]], dtype=np.float32)


def _dose_distances(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.asarray((some.T[:, :, None] - np.ascontiguousarray(others.T)[:, None]) ** 2 / 2)


def _held_out_pull(precision: np.ndarray, solved: np.ndarray, families: np.ndarray) -> np.ndarray:
    """The gradient, by the covariance matrix, of the squared error on each family when it is left out."""
    kin = families[:, None] == families
    blocks = linalg.cho_factor(precision * kin, check_finite=False)
    errors = linalg.cho_solve(blocks, solved, check_finite=False)
    weighted = linalg.cho_solve(blocks, errors * kin.sum(1, dtype=np.float32) ** -0.25, check_finite=False)
    member = families[:, None] == np.unique(families)
    pull = (precision @ (member * errors[:, None])) @ (precision @ (member * weighted[:, None])).T
    pull -= np.outer(solved, precision @ weighted)
    return np.asarray((pull + pull.T) / 2)


class Kernel:
    def __init__(self, importances: np.ndarray, random_state: int) -> None:
        self.importances = importances
        self.random_state = random_state

    def _molecule_distances(self, a: Points, b: Points) -> np.ndarray:
        ours, theirs = a.ranks * self.scales_, b.ranks * self.scales_
        telling = self.telling_.nonzero()[0]
        distances = [
            *(_squared_distances(ours[:, start:end], theirs[:, start:end]) for start, end in pairwise(_EDGES)),
            _squared_distances(
                a.ranks[:, telling] * self.telling_[telling], b.ranks[:, telling] * self.telling_[telling]
            ),
            *(1 - molecules.tanimoto(a.bits[:, kind], b.bits[:, kind]) for kind in range(a.bits.shape[1])),
            a.parents[:, None] != b.parents,
        ]
        return np.array(distances, np.float32)

    def _scale(self, points: Points) -> None:
        """Make the mean distance within each block of descriptors one."""
        variances = points.ranks.var(0)
        by_block = 1 / np.sqrt(2 * np.add.reduceat(variances, _EDGES[:-1]) + 0.01)
        self.scales_ = np.repeat(by_block, np.diff(_EDGES)).astype(np.float32)
        telling = self.importances * (self.importances >= np.sort(self.importances)[-40]) / (np.sqrt(variances) + 0.1)
        self.telling_ = (telling * np.sqrt(1.5 / (telling**2 @ variances + 1e-12))).astype(np.float32)

    def _set(self, logarithms: np.ndarray) -> None:
        values = np.exp(logarithms).astype(np.float32)
        self.weights_, self.noise_ = values[: len(_TERMS)], float(values[-1]) + 2e-3
        self.rates_ = values[len(_TERMS) : -1].reshape(len(_TERMS), -1)

    def noise(self, counts: np.ndarray) -> np.ndarray:
        """Repeats average out only half of it: rows that look alike may differ in a condition that went unrecorded."""
        return np.asarray(self.noise_ * (0.5 + 0.5 / counts), np.float32)

    def _gradient(self, points: Points, target: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Of the log marginal likelihood less the error on left-out families, which is what users will meet."""
        distances = np.concatenate(
            [
                setting_distances(points, points).take(points.setting, 1).take(points.setting, 2),
                _dose_distances(points.doses, points.doses),
                self._molecule_distances(points, points).take(points.molecule, 1).take(points.molecule, 2),
            ]
        ).reshape(len(DISTANCES), -1)
        terms = self.weights_[:, None] * np.exp(-np.minimum(self.rates_ @ distances, 30))
        noise = self.noise(counts)
        precision = _inverse(terms.sum(0).reshape(len(points), -1) + np.diag(noise))
        solved = precision @ target
        pull = (np.outer(solved, solved) - precision) / 2 - _HELD_OUT_WEIGHT * _held_out_pull(
            precision, solved, points.families
        )
        terms *= pull.ravel()
        return np.concatenate([terms.sum(1), (-self.rates_ * (terms @ distances.T)).ravel(), [np.diag(pull) @ noise]])

    def _blocks(self, points: Points, random: np.random.Generator) -> list[np.ndarray]:
        """Whole families, of one metal and, half of the time, one pH category."""
        keys = [random.random(len(points.parents))[np.unique(points.families, return_inverse=True)[1]]]
        if random.random() < 0.5:
            keys.append(points.labels[points.setting, LABELS.index("ph_category")])
        blocks = np.array_split(np.lexsort([*keys, points.metals]), max(1, round(len(points) / _BLOCK_ROWS)))
        return [blocks[place] for place in random.permutation(len(blocks))]

    def fit(self, points: Points, target: np.ndarray, counts: np.ndarray) -> Self:
        """By Adam on one block of rows at a time, so that the cost does not grow with the data."""
        self._scale(points)
        rates = [
            [(_BROAD | dict.fromkeys(_MOLECULE, total / len(_MOLECULE)) | own)[name] for name in DISTANCES]
            for _, total, own in _TERMS
        ]
        start = np.log(np.concatenate([[term[0] for term in _TERMS], np.ravel(rates), [0.1]]) + 1e-9)
        now, momentum, energy, visited = start.copy(), np.zeros_like(start), np.zeros_like(start), []
        random = np.random.default_rng(self.random_state)
        blocks: list[np.ndarray] = []
        for step in range(1, _STEPS + 1):
            blocks = blocks or self._blocks(points, random)
            rows = blocks.pop()
            self._set(now)
            slope = self._gradient(points[rows], target[rows], counts[rows]) * len(points) / len(rows) * 0.7
            slope -= (now - start) / _PRIOR_SPREAD**2
            momentum, energy = 0.8 * momentum + 0.2 * slope, 0.95 * energy + 0.05 * slope**2
            now = now + _STEP_SIZE * momentum / (1 - 0.8**step) / (np.sqrt(energy / (1 - 0.95**step)) + 1e-6)
            visited.append(now)
        self._set(np.mean(visited[-_STEPS // 3 :], 0))
        return self

    def covariance(self, a: Points, b: Points) -> tuple[np.ndarray, np.ndarray]:
        """The whole, and the part that the medium and the dose alone account for."""
        settings = np.log(self.weights_)[:, None, None] - np.tensordot(
            self.rates_[:, _OF_SETTING], setting_distances(a, b), 1
        )
        structures = np.tensordot(self.rates_[_OF_MEDIUM:, _OF_MOLECULE], self._molecule_distances(a, b), 1)
        whole, medium = np.empty((2, len(a), len(b)), np.float32)
        for start in range(0, len(a), 16):  # So few rows at a time stay in the processor's cache.
            rows = slice(start, start + 16)
            terms = settings[:, a.setting[rows]].take(b.setting, 2)
            terms -= np.tensordot(self.rates_[:, _OF_DOSE], _dose_distances(a.doses[rows], b.doses), 1)
            terms[_OF_MEDIUM:] -= structures[:, a.molecule[rows]].take(b.molecule, 2)
            np.exp(np.maximum(terms, -30, out=terms), out=terms)  # Smaller results would be denormal, and slow.
            terms.sum(0, out=whole[rows])
            terms[:_OF_MEDIUM].sum(0, out=medium[rows])
        return whole, medium
