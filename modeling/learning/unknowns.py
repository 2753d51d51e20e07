"""Questions that leave conditions open are answered over the conditions that the data holds."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from modeling.learning import Case, Conditions
from modeling.learning.encoding import Typical

_SCENARIOS = 5
_COMMONLY_UNRECORDED = 0.05
# What can be left open, and the conditions that are filled in with it.
_OPEN = {
    "metal": ("metal",),
    "alloy": ("alloy", "alloy_group"),
    "ph_category": ("ph_category", "ph", "solutes", "salt_mol_l"),
}
_WORDS = {"metal": "metal", "alloy": "alloy", "ph_category": "medium"}
_TYPICAL = {
    "ph": "pH {:g}",
    "salt_mol_l": "{:g} mol/L of salt",
    "temperature_c": "{:.0f} °C",
    "exposure_h": "{:.3g} h of exposure",
}


class Scenarios(NamedTuple):
    tests: list[tuple[Conditions, float | None]]
    assumed: str


def _where(tests: list[Any], test: Callable[[Conditions], bool]) -> list[Any]:
    """Narrowed, unless that would leave nothing."""
    return [one for one in tests if test(one[0])] or tests


class Unknowns:
    def fit(self, cases: Sequence[Case]) -> Self:
        counts = Counter(
            (conditions, dose)
            for conditions, dose, _ in {(c.conditions, c.concentration_mol_l, c.family) for c in cases}
        )
        tests = sorted(counts, key=lambda test: (test[0].metal, test[0].ph_category, test[1] or 0, repr(test)))
        self.tests_: list[list[Any]] = [[*conditions, dose, counts[conditions, dose]] for conditions, dose in tests]
        self.typical_ = Typical().fit(cases)
        return self

    def _tests(self) -> list[Any]:
        """Conditions, dose, and how many families were tested so."""
        return [(Conditions(*test[:-2]), *test[-2:]) for test in self.tests_]

    def usual_doses(self, given: Conditions) -> list[float]:
        """The range that holds nine tenths of the doses measured on this metal in this medium."""
        tests = [test for test in self._tests() if test[1]]
        tests = _where(tests, lambda one: one.metal == given.metal)
        tests = _where(tests, lambda one: one.ph_category == given.ph_category)
        doses = [dose for _, dose, count in tests for _ in range(count)]
        return list(np.quantile(doses, [0.05, 0.95], method="nearest")) if doses else []

    def _typical(self, conditions: Conditions) -> list[str]:
        unstated = [name for name in _TYPICAL if getattr(conditions, name) is None]
        return [_TYPICAL[name].format(self.typical_.value(name, conditions)) for name in unstated]

    def scenarios(self, given: Conditions, dose_given: bool) -> Scenarios:
        """A dose of None in a scenario stands for the one that was given."""
        tests = self._tests() if not (dose_given and all(getattr(given, n) for n in _OPEN)) else []
        for name in ("metal", "ph_category", "alloy"):
            if value := getattr(given, name):
                tests = _where(tests, lambda conditions: getattr(conditions, name) == value)  # noqa: B023
        total = sum(count for *_, count in tests)
        # Where many measured rows leave a condition open too, those rows speak for it.
        open_ = [
            name
            for name in _OPEN
            if not getattr(given, name)
            and sum(count for conditions, _, count in tests if not getattr(conditions, name))
            < total * _COMMONLY_UNRECORDED
        ]
        chosen = []
        if open_ or not dose_given:
            steps = np.cumsum([count for *_, count in tests])
            chosen = [
                tests[place] for place in np.searchsorted(steps, (np.arange(_SCENARIOS) + 0.5) / _SCENARIOS * total)
            ]
        blank = [field for name in open_ for field in _OPEN[name] if getattr(given, field) in ("", None)]
        filled = [
            (given._replace(**{field: getattr(conditions, field) for field in blank}), None if dose_given else dose)
            for conditions, dose, _ in chosen
        ]
        return Scenarios(filled or [(given, None)], self._explain(given, open_, filled, dose_given))

    def _explain(
        self, given: Conditions, open_: list[str], filled: list[tuple[Conditions, Any]], dose_given: bool
    ) -> str:
        averaged = [
            f"{_WORDS[name]} ({', '.join(sorted({getattr(one, name) or 'unrecorded' for one, _ in filled}))})"
            for name in open_
        ]
        if doses := [dose for _, dose in filled if dose]:
            low, high = (f"{dose:.2g}" for dose in (min(doses), max(doses)))
            averaged.append(f"dose ({low if low == high else f'{low} to {high}'} mol/L)")
        unrecorded = [word for name, word in _WORDS.items() if not getattr(given, name) and name not in open_]
        unrecorded += ["dose"] * (not dose_given and not doses) + ["technique"] * (not given.technique)
        sentences = {
            "Averaged over the measured": averaged,
            "Taken as typical:": [] if "ph_category" in open_ else self._typical(given),
            "Left unknown:": unrecorded,
            "Not taken into account:": ["the synergist's dose"] if given.synergist else [],
        }
        return " ".join(f"{opening} {', '.join(parts)}." for opening, parts in sentences.items() if parts)
