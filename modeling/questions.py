"""Rows of a request or a file, read as cases."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache

from datasets.catalogue import Catalogue
from datasets.chemistry import InputError
from datasets.chemistry.names import is_cas
from datasets.chemistry.structures import molar_mass, read_smiles
from datasets.columns import COLUMNS
from datasets.entries import read_setting
from datasets.rows import DOSE, SETTING, Cells, read_concentration, read_descriptors
from datasets.tables.headers import recognise
from datasets.tables.table import Table, descriptor_name
from modeling.cases import conditions_of
from modeling.learning import Case, Conditions

INPUTS = """
    name smiles cas metal alloy temper electrolyte salt_mol_l ph ph_category concentration concentration_mol_l
    concentration_mg_l temperature temperature_c exposure exposure_h technique
    synergist synergist_smiles synergist_concentration descriptors
""".split()


@lru_cache(maxsize=256)
def near_miss(name: str) -> str:
    """The column that a key was probably meant to be. Passed over, it would silently change the question."""
    if name in COLUMNS:
        return ""
    target = recognise(name)
    if target and target.column in INPUTS:
        return target.column
    return next(iter(get_close_matches(name.lower(), INPUTS, 1, 0.85)), "")


def column_for(text: str) -> str:
    """Whether one piece of text is a composition, a CAS number, a SMILES or a name."""
    if ": " in text:
        return "composition"
    if is_cas(text):
        return "cas"
    try:
        read_smiles(text)
    except InputError:
        return "smiles" if re.search(r"[=#@\\]|c\d|\[\w+[-+\]]|^[CNOSP()]{5}", text) else "name"
    return "smiles"


class Question(Cells):
    """Of a row's other columns, a model may want its descriptors or its composition. The rest are passed over."""

    def __init__(
        self, cells: Mapping[str, str], errors: Mapping[str, str] | None = None, others: Mapping[str, str] | None = None
    ) -> None:
        faults = {name: text for name, text in (errors or {}).items() if name in INPUTS or not name}
        super().__init__({name: cells[name] for name in INPUTS if name in cells}, faults)
        self.others = {**cells, **(others or {})}

    @property
    def composition(self) -> str:
        return next((text for name, text in self.others.items() if name.lower() == "composition"), "")

    def take_descriptors(self, names: Sequence[str]) -> "Question":
        given = {descriptor_name(header): text for header, text in self.others.items()}
        if own := [f"{name}: {given[name]}" for name in names if given.get(name)]:
            self.cells["descriptors"] = "; ".join(own)
        return self


def questions_of(table: Table) -> Iterator[Question]:
    unused = [(place, header) for place, header in enumerate(table.headers) if place not in table.targets]
    return (Question(row.cells, row.errors, {header: row.raw[place] for place, header in unused}) for row in table)


def _dose_mol_l(row: Cells, smiles: str, catalogue: Catalogue) -> float | None:
    dose = catalogue.memory.read(row, DOSE, read_concentration, None)
    if dose["concentration_mg_l"] and smiles:  # Only a dose by mass is worth reading the structure for.
        try:
            dose = read_concentration(row, molar_mass(read_smiles(smiles)))
        except InputError as error:
            row.refuse("smiles", str(error))
    mol_l: float | None = dose["concentration_mol_l"]
    return mol_l


def _conditions(row: Cells, catalogue: Catalogue) -> Conditions:
    values = read_setting(row, catalogue)
    alloy, technique = values["alloy"], values["technique"]
    values |= {"metal": "", "alloy": "", "alloy_group": "", "technique": technique.name if technique else ""}
    if alloy:
        values |= {"metal": alloy.metal, "alloy": alloy.designation, "alloy_group": alloy.group}
    return conditions_of(values)


def read_question(row: Cells, catalogue: Catalogue) -> Case | str:
    """The case, or what is wrong with the row."""
    smiles = catalogue.smiles(row)
    if not smiles and (given := row["name"] or row["cas"]):
        row.refuse("name" if row["name"] else "cas", f"No structure is known for “{given}”. Give its SMILES.")
    elif not smiles:
        row.refuse("smiles", "The SMILES is empty. Give a structure, a known name or a CAS number.")
    conditions = catalogue.memory.read(row, SETTING, _conditions, catalogue)
    dose = _dose_mol_l(row, smiles, catalogue)
    descriptors = row.read("descriptors", read_descriptors) or ()
    if row.errors:
        return " ".join(f"{column}: {text}" if column else text for column, text in row.errors.items())
    return Case(smiles, dose, conditions, descriptors=descriptors)
