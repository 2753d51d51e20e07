"""Substructures as people name them: an element, a common group, a SMILES or a SMARTS."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from rdkit import Chem
from rdkit.Chem import rdTautomerQuery

from datasets.chemistry import InputError
from datasets.chemistry.structures import read_smiles

MAX_PATTERN_LENGTH = 500
GROUPS = {
    "chromate": "[Cr]~[O]",
    "molybdate": "[Mo]~[O]",
    "nitrite": "[OX1]=[NX2][OX1-,OH]",
    "nitrate": "[OX1]=[N+]([OX1-])[OX1-,OH]",
    "nitro": "[#6][N+](=O)[O-]",
    "phosphate": "O=P([O])([O])[O]",
    "halogen": "[F,Cl,Br,I]",
}
_SHIFTS = str(Path(__file__).with_name("sought_tautomers.txt"))
_ELEMENTS = {Chem.GetPeriodicTable().GetElementSymbol(number): number for number in range(2, 104)}


class Pattern:
    """A SMILES matches in any of its tautomers; a SMARTS, as written."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_PATTERN_LENGTH:
            raise InputError(f"A substructure may have at most {MAX_PATTERN_LENGTH} characters.")
        smarts = f"[#{_ELEMENTS[text]}]" if text in _ELEMENTS else GROUPS.get(text.lower())
        self.query: Any = None
        if not smarts and not re.search(r"\[[^\]]*#", text):
            try:
                self.mol = read_smiles(text)
            except InputError:
                pass
            else:
                if not any(atom.GetNumRadicalElectrons() for atom in self.mol.GetAtoms()):  # [OH] is meant as SMARTS.
                    self.query = rdTautomerQuery.TautomerQuery(self.mol, _SHIFTS)
        if self.query is None:
            self.mol = Chem.MolFromSmarts(smarts or text) if re.fullmatch(r"[!-~]+", text) else None
            if self.mol is None:
                raise InputError(f"“{text}” is not an element, a SMILES, a SMARTS or one of: {', '.join(GROUPS)}.")

    def occurs_in(self, mol: Chem.Mol) -> bool:
        return bool(self.query.IsSubstructOf(mol) if self.query else mol.HasSubstructMatch(self.mol))


@lru_cache(maxsize=64)
def read_pattern(text: str) -> Pattern:
    return Pattern(text.strip())
