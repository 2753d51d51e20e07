"""Reading a SMILES, and the identity, family and parent of the substance that it draws."""

import re
import unicodedata
from collections import Counter
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from rdkit import Chem, rdBase
from rdkit.Chem import rdinchi, rdMolDescriptors
from rdkit.Chem.MolStandardize import rdMolStandardize

from datasets.chemistry import InputError

MAX_SMILES_LENGTH = 4000
MAX_ATOMS = 500
_NONMETALS = (1, 2, 5, 6, 7, 8, 9, 10, 14, 15, 16, 17, 18, 32, 33, 34, 35, 36, 51, 52, 53, 54)
METAL = "[" + ";".join(f"!#{number}" for number in _NONMETALS) + "]"
# The metal of an oxo-anion (molybdate, chromate) keeps its bonds.
_SALT_BOND = Chem.MolFromSmarts(f"[$({METAL});!$(*=O);!$(*[#6]);+0]-[#7,#8,#9,#16,#17,#35,#53;+0]")
# Canonicalising a tautomer is slow, so it is spared where every hydrogen already sits where it would end up.
_SETTLED = (
    "[OH][C,S,P]=O",  # acids
    "[#7]-[CX3;!R,$(C(=O)[CX4])]=[O,S]",  # amides, thioamides, ureas
    "[#7]-[S,P]=O",
    "[#7,#8]-N=C",  # hydrazones, oximes
    "[#7,#8,#16;!$(*-[#6]:[#7]);!$(*-C=*)]-c1ccccc1",  # phenols, anilines
)
_MOBILE_HYDROGEN = Chem.MolFromSmarts(
    "[#7,#8,#16;!H0;a,$(*-*=,:*),$(N=C);" + ";".join(f"!$({pattern})" for pattern in _SETTLED) + "]"
)
_METAL = Chem.MolFromSmarts(METAL)
_CARBON = Chem.MolFromSmarts("[#6]")
_CARBON_HYDROGEN = Chem.MolFromSmarts("[#6;!H0]")
_CHARGED = Chem.MolFromSmarts("[!+0]")
_UNCHARGER = rdMolStandardize.Uncharger(canonicalOrder=True, force=True)

rdBase.DisableLog("rdApp.*")


class Structure(NamedTuple):
    smiles: str
    inchikey: str
    family: str
    kind: str
    molar_mass: float


class Parts(NamedTuple):
    """A substance without its water: the neutral parent in one tautomer, and what comes with it."""

    parent: Chem.Mol
    partners: tuple[Chem.Mol, ...] = ()
    organic: bool = True

    @property
    def family(self) -> str:
        return _inchikey(self.parent)[:14]


def _inchikey(mol: Chem.Mol) -> str:
    if not (key := rdinchi.MolToInchiKey(mol)):
        raise InputError("This structure has no InChIKey. Draw it with ordinary atoms and bonds.")
    return key


def read_smiles(text: str) -> Chem.Mol:
    smiles = text.strip()
    if not smiles:
        raise InputError("The SMILES is empty.")
    if len(smiles) > MAX_SMILES_LENGTH:
        raise InputError(f"The SMILES is longer than the limit of {MAX_SMILES_LENGTH} characters.")
    if stray := re.search(r"[^!-~]", smiles):
        # RDKit would stop at this character and return the molecule before it.
        name = unicodedata.name(stray[0], "control character").lower()
        raise InputError(f"The SMILES has a {name} (U+{ord(stray[0]):04X}) at position {stray.end()}. Remove it.")
    if "*" in smiles:
        raise InputError("The SMILES has a wildcard atom (*). For a polymer, give a name without a structure.")
    if (mol := Chem.MolFromSmiles(smiles, sanitize=False)) is None:
        raise InputError(f"“{smiles[:80]}” is not a SMILES: check its symbols, brackets and ring numbers.")
    if mol.GetNumHeavyAtoms() > MAX_ATOMS:
        raise InputError(f"The structure is larger than the limit of {MAX_ATOMS} atoms other than hydrogen.")
    try:
        mol = Chem.RemoveHs(mol)
    except Chem.MolSanitizeException as error:
        raise InputError(f"The SMILES is not a possible structure: {str(error).rstrip('. ')}.") from None
    Chem.AssignStereochemistry(mol, cleanIt=True)
    return mol


def _ionised(mol: Chem.Mol) -> Chem.Mol:
    """A salt drawn with bonds to its metal, redrawn as ions."""
    if not (bonds := mol.HasSubstructMatch(_METAL) and mol.GetSubstructMatches(_SALT_BOND)):
        return mol
    salt = Chem.RWMol(mol)
    for metal, ligand in bonds:
        salt.RemoveBond(metal, ligand)
        for index, change in ((metal, 1), (ligand, -1)):
            atom = salt.GetAtomWithIdx(index)
            atom.SetFormalCharge(atom.GetFormalCharge() + change)
    return mol if Chem.SanitizeMol(salt, catchErrors=True) else salt.GetMol()


@cache
def _tautomers() -> rdMolStandardize.TautomerEnumerator:
    parameters = rdMolStandardize.CleanupParameters()
    parameters.tautomerTransformsFile = str(Path(__file__).with_name("tautomers.txt"))
    enumerator = rdMolStandardize.TautomerEnumerator(parameters)
    enumerator.SetMaxTautomers(64)
    enumerator.SetMaxTransforms(200)
    enumerator.SetReassignStereo(False)
    return enumerator


def _neutral(fragment: Chem.Mol) -> Chem.Mol:
    if fragment.HasSubstructMatch(_CHARGED):
        neutral = _UNCHARGER.uncharge(fragment)
        if not Chem.SanitizeMol(neutral, catchErrors=True):
            return neutral
    return fragment


def _one_tautomer(mol: Chem.Mol) -> Chem.Mol:
    if not mol.HasSubstructMatch(_MOBILE_HYDROGEN):
        return mol
    try:
        return _tautomers().Canonicalize(mol)
    except (Chem.MolSanitizeException, RuntimeError):
        return mol


def _rank(fragment: Chem.Mol) -> tuple[bool, int, int]:
    """Carbon without hydrogen marks a counter-ion such as triflimide, however large."""
    carbons = len(fragment.GetSubstructMatches(_CARBON))
    size = fragment.GetNumHeavyAtoms()
    return fragment.HasSubstructMatch(_CARBON_HYDROGEN), carbons, size


def split(mol: Chem.Mol) -> Parts:
    mol = Chem.Mol(_ionised(mol))
    Chem.RemoveStereochemistry(mol)
    fragments = Chem.GetMolFrags(mol, asMols=True) if len(Chem.GetMolFrags(mol)) > 1 else (mol,)
    if len(fragments) > 1:
        distinct = {Chem.MolToSmiles(fragment): fragment for fragment in fragments}
        fragments = tuple(distinct[smiles] for smiles in sorted(distinct) if smiles != "O") or fragments[:1]
    if not mol.HasSubstructMatch(_CARBON):
        salt = fragments[0]
        for fragment in fragments[1:]:
            salt = Chem.CombineMols(salt, fragment)
        Chem.SanitizeMol(salt)
        return Parts(salt, organic=False)
    parent = max(fragments, key=_rank) if len(fragments) > 1 else fragments[0]
    return Parts(_one_tautomer(_neutral(parent)), tuple(other for other in fragments if other is not parent))


def _is_isomer_mixture(mol: Chem.Mol) -> bool:
    fragments = Chem.GetMolFrags(mol, asMols=True)
    formulas = Counter(rdMolDescriptors.CalcMolFormula(fragment) for fragment in fragments)
    return len(fragments) > 1 and len(formulas) == 1


def molar_mass(mol: Chem.Mol) -> float:
    """Of the substance as weighed, with its counter-ions and water; of one isomer, for a mixture of isomers."""
    fragments = len(Chem.GetMolFrags(mol))
    shares = fragments if fragments > 1 and _is_isomer_mixture(mol) else 1
    return round(rdMolDescriptors._CalcMolWt(mol) / shares, 3)


def _kind(parts: Parts) -> str:
    if not parts.partners and len(Chem.GetMolFrags(parts.parent)) == 1:
        return "molecule"
    ionic = Chem.GetFormalCharge(parts.parent) or any(Chem.GetFormalCharge(other) for other in parts.partners)
    organic = parts.organic and all(other.HasSubstructMatch(_CARBON) for other in parts.partners)
    return "mixture" if organic and not ionic else "salt"


@lru_cache(maxsize=64)
def read_inchikey(text: str) -> str:
    return _inchikey(read_smiles(text))


@lru_cache(maxsize=65536)
def read_structure(text: str) -> Structure:
    mol = read_smiles(text)
    parts = split(mol)
    return Structure(Chem.MolToSmiles(mol), read_inchikey(text), parts.family, _kind(parts), molar_mass(mol))
