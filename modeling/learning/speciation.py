"""What a compound is at the pH and dose of a test: its charge, its dislike of water, and its anchors."""

import numpy as np

from modeling.learning import molecules

# Round textbook pKa values of each kind of group, or of its conjugate acid.
_ACIDS = {
    "sulfonic_acid": -1,
    "phosphoryl": 2,
    "carboxylic_acid": 4,
    "thiol": 8,
    "thione": 9,
    "phenol": 9.5,
    "pyrrole_nitrogen": 11,
}
_BASES = {
    "aniline": 4,
    "pyridine_nitrogen": 4,
    "imine": 5,
    "tertiary_amine": 9.5,
    "primary_amine": 10,
    "secondary_amine": 10,
}
_PLACE = {name: place for place, name in enumerate(molecules.NAMES)}
NAMES = """
    negative_charge positive_charge net_charge grease_at_ph dose_by_grease dose_by_grease_at_ph
    dose_by_size dose_of_N_and_S dose_of_S dose_of_anions
""".split()


def _ionised(values: np.ndarray, groups: dict[str, float], past_pka: np.ndarray) -> np.ndarray:
    return np.asarray((values[:, [_PLACE[name] for name in groups]] / (1 + 10**-past_pka)).sum(1))


def speciate(values: np.ndarray, ph: np.ndarray, log_dose: np.ndarray) -> np.ndarray:
    """`NAMES` for each test, from its molecule's descriptors."""
    onium, grease, size, nitrogen, sulfur = (
        values[:, _PLACE[name]] for name in ("onium", "grease", "heavy_atoms", "atoms_N", "atoms_S")
    )
    negative = _ionised(values, _ACIDS, ph[:, None] - list(_ACIDS.values()))
    # A molecule that holds two protons seldom takes a third.
    positive = onium + np.minimum(_ionised(values, _BASES, list(_BASES.values()) - ph[:, None]), 2)
    at_ph = grease - 2.5 * np.minimum(negative + positive, 2)
    # Coverage follows the dose times an adsorption constant, whose logarithm grows with greasiness and with size.
    affinities = [grease.clip(-4, 8) / 2, at_ph.clip(-4, 8) / 2, np.sqrt(size)]
    anchors = np.log10([nitrogen + sulfur + 0.1, sulfur + 0.03, negative + 0.1])
    columns = [negative, positive, positive - negative, at_ph, *(log_dose + np.vstack([affinities, anchors]))]
    return np.array(columns, np.float32).T
