"""From a row's cells to the values of a measurement: the one validation behind every write."""

import hashlib
from typing import Any

from datasets.catalogue import Catalogue
from datasets.chemistry.electrolytes import NEAR_NEUTRAL, read_electrolyte
from datasets.chemistry.names import name_key, read_cas
from datasets.chemistry.numbers import show
from datasets.models import Substance
from datasets.rows import (
    DOSE,
    RESULT,
    SETTING,
    Cells,
    read_concentration,
    read_conditions,
    read_descriptors,
    read_result,
)

Entry = dict[str, Any]
_IDENTITY = "name smiles cas kind doi reference year journal paper".split()
_DISTINGUISHING = [
    "synergist",
    "synergist_smiles",
    "synergist_concentration",
    "temper",
    "salt_mol_l",
    "ph",
    "ph_category",
    "temperature_c",
    "exposure_h",
    "efficiency",
    "efficiency_spread",
    "blank_reading",
    "inhibited_reading",
    "locator",
    "notes",
    "descriptors",
]


def fingerprint(entry: Entry) -> int:
    """Equal for entries that say the same, however each was spelled."""
    solution = read_electrolyte(entry["electrolyte"])
    understood = solution.salt_mol_l is not None and (solution.ph is not None or solution.ph_category == NEAR_NEUTRAL)
    values = [
        entry["substance"].key,
        entry["concentration_mol_l"] or entry["concentration_mg_l"] or name_key(entry["concentration"]),
        tuple(solution) if understood else name_key(entry["electrolyte"]),
        entry["alloy"].metal,
        entry["alloy"].designation,
        entry["technique"] and entry["technique"].name,
        entry["source"] and entry["source"].key,
        *map(entry.__getitem__, _DISTINGUISHING),
    ]
    return int.from_bytes(hashlib.blake2b(repr(values).encode(), digest_size=8).digest(), signed=True)


def _identity(row: Cells, catalogue: Catalogue, dataset: str, substance: Substance | None) -> Entry:
    source = catalogue.source(row)
    return {
        "substance": substance or catalogue.substance(row, source, dataset),
        "source": source,
        "name": row["name"],
        "name_key": name_key(row["name"]),
        "cas": row.read("cas", read_cas) or "",
    }


def read_setting(row: Cells, catalogue: Catalogue) -> Entry:
    """Everything about a test but the inhibitor and its dose."""
    alloy, temper = catalogue.alloy(row)
    terms = {"alloy": alloy, "temper": temper, "technique": catalogue.technique(row)}
    return terms | catalogue.synergists(row) | read_conditions(row)


def read_entry(row: Cells, catalogue: Catalogue, dataset: str, substance: Substance | None = None) -> Entry | None:
    """A measurement's fields, or None with the reasons in `row.errors`."""
    read = catalogue.memory.read
    identity = read(row, _IDENTITY, _identity, catalogue, dataset, substance)
    if not row["alloy"] and not row["metal"]:
        row.refuse("alloy", "The alloy is missing. Give an alloy, such as mild steel, or at least its metal.")
    origin, descriptors = row["first_dataset"] or row["dataset"], row.read("descriptors", read_descriptors)
    entry = {
        **read(row, SETTING, read_setting, catalogue),
        **identity,
        **read(row, DOSE, read_concentration, identity["substance"] and identity["substance"].molar_mass),
        **read(row, RESULT, read_result),
        "locator": row["locator"],
        "notes": row["notes"],
        "descriptors": "; ".join(f"{name}: {show(value)}" for name, value in descriptors) if descriptors else "",
        "first_dataset": origin if origin != dataset else "",
    }
    if row.errors:
        return None
    entry["fingerprint"] = fingerprint(entry)
    return entry
