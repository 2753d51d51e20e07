"""The one reading of a row's cells, shared by import, the admin, the API and prediction."""

import math
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from datasets.chemistry import InputError, efficiency
from datasets.chemistry.electrolytes import NEAR_NEUTRAL, PH_CATEGORIES, ph_category, read_electrolyte
from datasets.chemistry.numbers import Quantity, last_place, read_number, read_quantity, show, within
from datasets.chemistry.units import Dose, read_dose, read_exposure_h, read_temperature_c
from datasets.columns import COLUMNS

T = TypeVar("T")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f\ufffe\uffff]")
_MULTILINE = ("notes", "flags")
_LENGTHS = {name: column.length for name, column in COLUMNS.items() if column.entered}
DOSE = ("concentration", "concentration_mol_l", "concentration_mg_l")
SETTING = """metal alloy alloy_group temper technique synergist synergist_smiles synergist_concentration electrolyte
    salt_mol_l ph ph_category ph_origin temperature temperature_c exposure exposure_h""".split()
RESULT = """efficiency efficiency_origin efficiency_qualifier efficiency_spread replicates inhibition_power_db
    symmetrised_efficiency blank_reading inhibited_reading reading_kind reading_unit""".split()


@lru_cache(maxsize=65536)
def _clean(text: str, multiline: bool) -> str:
    text = _CONTROL.sub(" ", text)
    lines = (" ".join(line.split()) for line in (text.split("\n") if multiline else [text]))
    return "\n".join(filter(None, lines))


class Cells:
    """A row's text by column, and what is wrong with it. Reading goes on after an error, to report them all."""

    def __init__(self, cells: Mapping[str, str], errors: Mapping[str, str] | None = None) -> None:
        self.errors = dict(errors or {})
        self.cells = {}
        for name, text in cells.items():
            if text and (limit := _LENGTHS.get(name)):
                if len(text) > limit:
                    self.refuse(name, f"This is longer than the limit of {limit} characters.")
                elif text := _clean(text, name in _MULTILINE):
                    self.cells[name] = text

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def refuse(self, column: str, message: str) -> None:
        self.errors.setdefault(column, message)

    def read(self, column: str, reader: Callable[..., T], *args: Any) -> T | None:
        if column in self.cells:
            try:
                return reader(self.cells[column], *args)
            except InputError as error:
                self.refuse(column, str(error))
        return None

    def choice(self, column: str, options: tuple[str, ...]) -> str:
        text = self[column].lower()
        if text and text not in options:
            self.refuse(column, f"“{self[column]}” is not one of: {', '.join(options)}.")
            return ""
        return text

    def whole(self, column: str, low: int, high: int) -> int | None:
        number = self.read(column, read_number, low, high)
        if number is not None and not number.is_integer():
            self.refuse(column, f"“{self[column]}” is not a whole number.")
        return None if number is None else int(number)

    def in_unit(self, column: str, unit: str) -> None:
        """Spell out the unit that a column's name implies."""
        if (quantity := self.read(column, read_quantity)) and not quantity.unit:
            self.cells[column] += f" {unit}"

    def agree(self, column: str, known: float | None, given: float | None, slack: float = 0) -> float | None:
        """One quantity that a row may state twice."""
        if known is None or given is None:
            return given if known is None else known
        if abs(known - given) > max(last_place(given) / 2, slack, abs(known) * 1e-9):
            self.refuse(column, f"{show(given)} contradicts the rest of the row, which gives {known:.6g}. Keep one.")
        return known


class Memory:
    """Most rows repeat the substance, medium or dose of an earlier one, so each such part of a row is read once."""

    def __init__(self) -> None:
        self._parts: dict[tuple[Any, ...], tuple[Any, dict[str, str]]] = {}

    def read(self, row: Cells, columns: Sequence[str], reader: Callable[..., T], *args: Hashable) -> T:
        """The reader is shown these columns alone, so that what it gives can depend on no other."""
        key = (reader, args, *map(row.cells.get, columns))
        if (known := self._parts.get(key)) is None:
            if len(self._parts) > 100_000:
                self._parts.clear()
            part = Cells({column: row[column] for column in columns})
            known = self._parts[key] = reader(part, *args), part.errors
        for column, message in known[1].items():
            row.refuse(column, message)
        return known[0]


def _measured(row: Cells, name: str, column: str, unit: str, reader: Callable[[str], float | None]) -> dict[str, Any]:
    row.in_unit(column, unit)
    return {
        name: row[name] or row[column],
        column: row.agree(column, row.read(name, reader), row.read(column, reader)),
    }


def _salt_mol_l(text: str) -> float | None:
    quantity = read_quantity(text)
    return read_dose(text, None).mol_l if quantity.unit else within(quantity.value, 0, 30, " mol/L")


def _acidity(row: Cells) -> dict[str, Any]:
    solution = read_electrolyte(row["electrolyte"])
    if row["ph_category"].lower() in ("neutral", "near-neutral", "near_neutral"):
        row.cells["ph_category"] = NEAR_NEUTRAL
    elif row["ph_category"].lower() == "alkaline":
        row.cells["ph_category"] = "basic"
    ph, category = row.read("ph", read_number, -2, 16), row.choice("ph_category", PH_CATEGORIES)
    # An export spells out what was derived, and it stays derived unless someone changed it.
    if row["ph_origin"] in ("derived", "presumed") and (ph, category) == (solution.ph, solution.ph_category):
        ph, category = None, ""
    if ph is not None:
        if category and category != ph_category(ph):
            row.refuse(
                "ph_category", f"pH {ph:g} is {ph_category(ph)}, not {category}. Correct one, or keep only the pH."
            )
        return {"ph": ph, "ph_category": ph_category(ph), "ph_origin": "reported"}
    if category and (solution.ph is None or category != solution.ph_category):
        return {"ph": None, "ph_category": category, "ph_origin": "reported"}
    origin = "derived" if solution.ph is not None else "presumed" if solution.ph_category else ""
    return {"ph": solution.ph, "ph_category": solution.ph_category, "ph_origin": origin}


def read_conditions(row: Cells) -> dict[str, Any]:
    solution = read_electrolyte(row["electrolyte"])
    salt_mol_l = row.read("salt_mol_l", _salt_mol_l)
    return {
        "electrolyte": row["electrolyte"],
        "solutes": solution.solutes,
        "salt_mol_l": solution.salt_mol_l if salt_mol_l is None else salt_mol_l,
        **_acidity(row),
        **_measured(row, "temperature", "temperature_c", "°C", read_temperature_c),
        **_measured(row, "exposure", "exposure_h", "h", read_exposure_h),
    }


def read_concentration(row: Cells, molar_mass: float | None) -> dict[str, Any]:
    row.in_unit("concentration_mol_l", "mol/L")
    row.in_unit("concentration_mg_l", "mg/L")
    text, mol_l, mg_l = "", None, None
    for column in DOSE:
        if row[column]:
            given: Dose = row.read(column, read_dose, molar_mass) or Dose()
            # Compare in the unit that was written, whose digits show how it was rounded.
            written: Dose = row.read(column, read_dose, None) or Dose()
            row.agree(column, mol_l, written.mol_l, (mol_l or 0) * 0.03)
            row.agree(column, mg_l, written.mg_l, (mg_l or 0) * 0.03)
            text, mol_l, mg_l = text or row[column], mol_l or given.mol_l, mg_l or given.mg_l
    return {"concentration": text, "concentration_mol_l": mol_l, "concentration_mg_l": mg_l}


def _percentage(text: str) -> Quantity:
    quantity = read_quantity(text)
    if quantity.unit not in ("", "%") or quantity.upto is not None:
        raise InputError(f"“{text}” is not an efficiency. Give one percentage, such as 85, >99 or 61.5 ± 2.1.")
    return quantity


def _from_other_measures(row: Cells, readings: dict[str, Any]) -> dict[str, float]:
    """The efficiency that each other measure in the row implies."""
    implied: dict[str, float | None] = {
        "inhibition power": row.read("inhibition_power_db", lambda t: efficiency.from_power(read_number(t, -40, 200))),
        "symmetrised": row.read("symmetrised_efficiency", lambda t: efficiency.from_symmetrised(read_number(t))),
    }
    blank, inhibited, kind = readings["blank_reading"], readings["inhibited_reading"], readings["reading_kind"]
    if blank is not None and inhibited is not None:
        if kind:
            implied = {
                "readings": row.read("blank_reading", lambda _: efficiency.from_readings(blank, inhibited, kind))
            } | implied
        else:
            row.refuse("reading_kind", "Say whether the readings are a rate, a current or a resistance.")
    return {origin: value for origin, value in implied.items() if value is not None}


def read_result(row: Cells) -> dict[str, Any]:
    readings = {
        "blank_reading": row.read("blank_reading", read_number, 0),
        "inhibited_reading": row.read("inhibited_reading", read_number, 0),
        "reading_kind": row.choice("reading_kind", efficiency.READING_KINDS),
        "reading_unit": row["reading_unit"],
    }
    stated, implied = row.read("efficiency", _percentage), _from_other_measures(row, readings)
    origin, value = ("reported", stated.value) if stated else next(iter(implied.items()), ("", math.nan))
    if stated and abs(implied.get(row["efficiency_origin"], math.inf) - value) < 1e-3:
        origin = row["efficiency_origin"]
    if not origin:
        if not row.errors.keys() & {"inhibition_power_db", "symmetrised_efficiency", "blank_reading", "reading_kind"}:
            row.refuse("efficiency", "There is no result. Give an efficiency, an inhibition power, or both readings.")
    elif not -1e6 <= value <= 1e3:
        row.refuse("efficiency", f"{value:g} % is not a possible efficiency. Check its decimal mark.")
    spread = row.read("efficiency_spread", lambda text: within(_percentage(text).value, 0, 1e6))
    return readings | {
        "efficiency": value,
        "efficiency_origin": origin,
        "efficiency_qualifier": (stated and stated.qualifier) or row.choice("efficiency_qualifier", tuple("<>≤≥~")),
        "efficiency_spread": row.agree("efficiency_spread", stated.spread if stated else None, spread),
        "replicates": row.whole("replicates", 1, 100_000),
    }


@lru_cache(maxsize=4096)
def read_descriptors(text: str) -> tuple[tuple[str, float], ...]:
    found = {}
    for name, _, value in (part.rpartition(":") for part in text.split(";") if part.strip()):
        if not name.strip():
            raise InputError("Give descriptors as “HOMO: -5.8; LUMO: -1.9”.")
        try:
            found[name.strip()] = read_number(value.strip())
        except InputError as error:
            raise InputError(f"{name.strip()}: {error}") from None
    return tuple(sorted(found.items()))
