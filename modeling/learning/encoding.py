"""Cases as arrays, with each molecule and each set of conditions held once."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from modeling.learning import Case, Conditions, molecules
from modeling.learning.speciation import speciate

T = TypeVar("T", bound=Hashable)
LABELS = ("metal", "alloy", "alloy_group", "solutes", "technique", "ph_category", "synergist")
NUMBERS = ("ph", "salt_mol_l", "exposure_h", "temperature_c")
_WHEN_NEVER_RECORDED = {"salt_mol_l": 0.0, "exposure_h": 24.0, "temperature_c": 25.0, "concentration_mol_l": 1e-3}
_MIDDLE_PH = {"acidic": 1.0, "near neutral": 7.0, "basic": 12.0, "": 7.0}
_MAX_INDICATORS = 80


def factorise(values: Iterable[T]) -> tuple[list[T], np.ndarray]:
    """The distinct values in order of appearance, and the place of each value among them."""
    places: dict[T, int] = {}
    index = np.array([places.setdefault(value, len(places)) for value in values], dtype=np.intp)
    return list(places), index


def symmetrise(efficiency: np.ndarray) -> np.ndarray:
    """Efficiency on the scale −100 to 100, where one accelerator at −4,834 % cannot outweigh all other rows."""
    return np.asarray(np.minimum(efficiency, 100) * 100 / (100 - np.minimum(efficiency, 0)))


def unsymmetrise(value: np.ndarray) -> np.ndarray:
    value = np.clip(value, -99, 100)
    return np.asarray(value * 100 / (100 + np.minimum(value, 0)))


def merge_repeats(cases: Sequence[Case], efficiency: np.ndarray) -> tuple[list[Case], np.ndarray, np.ndarray]:
    """Rows that nothing recorded tells apart count as one: their case, mean targets and number.

    The targets are protection (efficiency within 0 to 100) and acceleration (symmetrised efficiency below zero).
    """
    distinct, index = factorise(cases)
    counts, value = np.bincount(index), symmetrise(efficiency)
    targets = [np.bincount(index, part) / counts for part in (np.maximum(value, 0), np.minimum(value, 0))]
    return distinct, np.column_stack(targets), counts


@dataclass
class Points:
    molecule: np.ndarray  # For each point, its row in the next three.
    ranks: np.ndarray
    bits: np.ndarray
    parents: np.ndarray
    setting: np.ndarray  # For each point, its row in the next two.
    labels: np.ndarray
    numbers: np.ndarray
    doses: np.ndarray  # For each point, the logarithms of mol/L and of g/L.
    species: np.ndarray  # For each point, what its compound is there.

    def __len__(self) -> int:
        return len(self.doses)

    def __getitem__(self, rows: np.ndarray | slice) -> "Points":
        kept, molecule = np.unique(self.molecule[rows], return_inverse=True)
        used, setting = np.unique(self.setting[rows], return_inverse=True)
        per_molecule = self.ranks[kept], self.bits[kept], self.parents[kept]
        per_setting = self.labels[used], self.numbers[used]
        return Points(molecule, *per_molecule, setting, *per_setting, self.doses[rows], self.species[rows])

    @property
    def metals(self) -> np.ndarray:
        return np.asarray(self.labels[self.setting, 0])

    @property
    def families(self) -> np.ndarray:
        return np.asarray(self.parents[self.molecule])


class Typical:
    """The median of each quantity among rows of the same metal and pH category, for where it is not stated."""

    def fit(self, cases: Sequence[Case]) -> Self:
        seen = defaultdict(list)
        for conditions, dose, _ in {(case.conditions, case.concentration_mol_l, case.family) for case in cases}:
            for name, value in [
                ("concentration_mol_l", dose),
                *((name, getattr(conditions, name)) for name in NUMBERS),
            ]:
                if value is not None:
                    for key in self._keys(name, conditions):
                        seen[key].append(value)
        self.medians_ = {key: float(np.quantile(values, 0.5, method="lower")) for key, values in seen.items()}
        return self

    @staticmethod
    def _keys(name: str, conditions: Conditions) -> list[str]:
        return [f"{name} {conditions.ph_category} {conditions.metal}", f"{name} {conditions.ph_category}"]

    def value(self, name: str, conditions: Conditions) -> float:
        known = (self.medians_[key] for key in self._keys(name, conditions) if key in self.medians_)
        return next(known, _MIDDLE_PH[conditions.ph_category] if name == "ph" else _WHEN_NEVER_RECORDED[name])


class Encoder:
    def fit(self, cases: Sequence[Case]) -> Self:
        values = np.array([molecules.describe(smiles).values for smiles in {case.smiles for case in cases}])
        self.landmarks_ = np.quantile(values, np.linspace(0, 1, 65)[1::2], axis=0, method="nearest")
        self.lowest_ = values.min(0)
        self.typical_ = Typical().fit(cases)
        counts = Counter((name, getattr(case.conditions, name)) for case in cases for name in LABELS)
        common = sorted(counts, key=lambda key: (-counts[key], key))
        common = [key for key in common if counts[key] < len(cases)][:_MAX_INDICATORS]
        self.indicator_columns_ = np.array([LABELS.index(name) for name, _ in common], dtype=np.intp)
        self.indicator_values_ = np.array([molecules.stable_hash(value) for _, value in common], dtype=np.int64)
        self.condition_names_ = ["dose_mol_l", "dose_g_l", *NUMBERS, *(f"{name}={value}" for name, value in common)]
        return self

    def _numbers(self, conditions: Conditions) -> list[float]:
        """In steps of like weight: four units of pH, a factor of ten in salt or time, thirty degrees."""
        ph, salt, hours, celsius = (
            self.typical_.value(name, conditions) if (value := getattr(conditions, name)) is None else value
            for name in NUMBERS
        )
        return [ph / 4, np.log10(salt + 0.01), np.log10(hours + 0.1), celsius / 30]

    def _ranks(self, values: np.ndarray) -> np.ndarray:
        """Each value's place among the training molecules, from 0 to 1. Having a rare group at all counts too."""
        place = sum((values > mark).view(np.uint8) + (values >= mark).view(np.uint8) for mark in self.landmarks_)
        return np.asarray((place + (values > self.lowest_)) / np.float32(65), np.float32)

    def transform(self, cases: Sequence[Case]) -> Points:
        smiles, molecule = factorise(case.smiles for case in cases)
        settings, setting = factorise(case.conditions for case in cases)
        values, bits, parents, _, masses = zip(*map(molecules.describe, smiles), strict=True)
        mol_l = [c.concentration_mol_l or self.typical_.value("concentration_mol_l", c.conditions) for c in cases]
        doses = np.log10(np.column_stack([mol_l, np.array(masses)[molecule] * mol_l])).astype(np.float32)
        labels = np.array([[molecules.stable_hash(getattr(one, name)) for name in LABELS] for one in settings])
        numbers = np.array([self._numbers(one) for one in settings], np.float32)
        per_molecule = self._ranks(table := np.array(values)), np.array(bits), np.array(parents)
        species = speciate(table[molecule], 4 * numbers[setting, 0], doses[:, 0])
        return Points(molecule, *per_molecule, setting, labels, numbers, doses, species)

    def condition_table(self, points: Points) -> np.ndarray:
        indicators = points.labels[:, self.indicator_columns_] == self.indicator_values_
        return np.hstack([points.doses, np.hstack([points.numbers, indicators])[points.setting]])
