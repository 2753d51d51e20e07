"""Which compounds to test next."""

from collections.abc import Sequence

import numpy as np

from modeling.learning.encoding import factorise, symmetrise
from modeling.learning.molecules import describe, tanimoto


def _doubt(efficiency: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """Half a standard deviation of what may lie above the prediction: much of that spread is noise, not ignorance."""
    return np.asarray((symmetrise(upper) - symmetrise(efficiency)) / 1.645 / 2)


def upper_bound(efficiency: np.ndarray, upper: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Promise plus doubt. What lies outside the domain comes after all else."""
    return np.asarray(symmetrise(efficiency) + _doubt(efficiency, upper) - 1000 * outside)


def choose(
    smiles: Sequence[str], efficiency: np.ndarray, upper: np.ndarray, outside: np.ndarray, count: int
) -> list[int]:
    """One at a time, by upper bound. A pick will settle some of the doubt about its relatives, so they fall back."""
    molecules = [describe(one) for one in smiles]
    bits, kinds = np.array([one.bits[0] for one in molecules]), factorise(one.active_part for one in molecules)[1]
    bound, doubt = upper_bound(efficiency, upper, outside), _doubt(efficiency, upper)
    overlap, free = np.zeros(len(smiles)), np.ones(len(smiles), bool)
    chosen: list[int] = []
    while len(chosen) < count and free.any():
        chosen.append(best := int(np.where(free, bound - doubt * overlap * (1 + overlap), -np.inf).argmax()))
        free &= kinds != kinds[best]
        overlap = np.maximum(overlap, tanimoto(bits[best : best + 1], bits)[0])
    return chosen
