"""Numbers that describe a substance: its parent in one tautomer, and the ions that come with it.

Each was chosen for being cheap as well as telling: all together take well under a millisecond.
"""

import hashlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator
from rdkit.Chem import rdMolDescriptors as descriptors

from datasets.chemistry.structures import molar_mass, read_smiles, split

_GROUPS = {
    "carboxylic_acid": "[CX3](=O)[OX2H1,OX1-]",
    "ester": "[CX3](=O)[OX2][#6]",
    "amide": "[CX3](=O)[NX3]",
    "carbonyl": "O=[CX3;!$(C-[O,N])]",
    "alcohol": "[OH][CX4]",
    "phenol": "[OH]c",
    "ether": "[OX2]([#6])[#6]",
    "nitro": "[N+](=O)[O-]",
    "nitrile": "N#C",
    "primary_amine": "[NX3H2][CX4]",
    "secondary_amine": "[NX3H1]([CX4])[CX4]",
    "tertiary_amine": "[NX3H0]([CX4])([CX4])[CX4]",
    "aniline": "[NX3;+0]c",
    "onium": "[#7,P,As,S;+;H0;!$(*[O-])]",
    "pyridine_nitrogen": "[nX2]",
    "pyrrole_nitrogen": "[nH]",
    "imine": "[NX2]=[CX3]",
    "nitrogen_nitrogen": "[#7]~[#7]",
    "hydroxylamine": "[OH][#7]",
    "thiol": "[SX2H]",
    "thione": "[SX1]=[#6]",
    "sulfide": "[SX2H0]",
    "aromatic_sulfur": "s",
    "sulfonic_acid": "[SX4](=O)(=O)[OH,O-]",
    "sulfur_oxide": "[#16]=O",
    "phosphoryl": "P=O",
    "alkyne": "C#C",
    "alkene": "C=C",
    "methylene": "[CH2;!R]",
    "long_chain": "[CH2;!R][CH2;!R][CH2;!R][CH2;!R]",
    "halogen": "[F,Cl,Br,I]",
}
# Two donor atoms two, three or four bonds apart close a ring of four, five or six around a metal ion.
_DONORS = {
    "acid_O": "[OX2H1,OX1-;$(*[C,S,P]=O)]",
    "hydroxyl_O": "[OX2H1;!$(*[C,S,P]=O)]",
    "oxo_O": "[OX1;+0;!$(O=[C,S,P][OH]);!$(O=[N+])]",
    "planar_N": "[#7X2,nH]",
    "amine_N": "[NX3;+0;!$(NC=[O,S])]",
    "soft_S": "[SX2H,SX1]",
    "bridging_S": "[#16X2H0]",
}
_GROUP_PATTERNS = {name: Chem.MolFromSmarts(pattern) for name, pattern in _GROUPS.items()}
_DONOR_PATTERNS = [Chem.MolFromSmarts(pattern) for pattern in _DONORS.values()]
_PAIRS = np.triu_indices(len(_DONORS))
_OF_KIND = np.eye(len(_DONORS))
_OCCURRENCES = np.arange(8)
_BONDS_APART = np.arange(2, 7)[:, None, None]
_ANY_ATOM = {number: Chem.MolFromSmarts(f"[#{number}]") for number in (6, 7, 8, 16, 15)}
_RARE_ATOM = Chem.MolFromSmarts("[!#6;!#7;!#8;!#16;!#15]")
_FINGERPRINTS = (
    rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048),
    rdFingerprintGenerator.GetAtomPairGenerator(maxDistance=8, fpSize=2048),
)

BLOCKS = {
    "size": "heavy_atoms parent_mass surface_area rings aromatic_rings".split(),
    "polarity": "grease grease_per_atom area_per_atom polar_area polar_area_per_atom donors acceptors sp3".split(),
    "elements": [*(f"atoms_{symbol}" for symbol in "CNOSP"), *(f"share_{symbol}" for symbol in "CNOS")],
    "ions": "charge organic alkali chloride bromide iodide heavy_metal rare_earth heaviest heaviest_partner".split(),
    "groups": list(_GROUPS),
    "chelation": [
        *(
            f"{list(_DONORS)[a]}_{n}_bonds_from_{list(_DONORS)[b]}"
            for n in (2, 3, 4)
            for a, b in zip(*_PAIRS, strict=True)
        ),
        *(f"donors_{n}_bonds_apart" for n in range(2, 7)),
    ],
    "counts": [f"mqn_{number}" for number in range(1, 43)],
}
NAMES = [name for names in BLOCKS.values() for name in names]


class Molecule(NamedTuple):
    values: np.ndarray
    bits: np.ndarray  # One row of 64-bit words for each fingerprint.
    parent: int  # The same for the salts, hydrates and tautomers of one parent.
    elements: frozenset[int]
    molar_mass: float

    @property
    def active_part(self) -> tuple[int, frozenset[int]]:
        """The same for an acid and its sodium salt, but not for its cerium salt."""
        return self.parent, frozenset(number for number in self.elements if number > 19 and number != 35)


def stable_hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _chelation(mol: Chem.Mol) -> np.ndarray:
    found = [
        (kind, atom) for kind, pattern in enumerate(_DONOR_PATTERNS) for (atom,) in mol.GetSubstructMatches(pattern)
    ]
    if len(found) < 2:
        return np.zeros(len(BLOCKS["chelation"]))
    kinds, atoms = np.array(found).T
    of_kind = _OF_KIND[kinds]
    pairs = of_kind.T @ (Chem.GetDistanceMatrix(mol)[atoms][:, atoms] == _BONDS_APART) @ of_kind
    return np.concatenate([pairs[:3, _PAIRS[0], _PAIRS[1]].ravel(), pairs.sum((1, 2))])


def _bits(mol: Chem.Mol) -> np.ndarray:
    """Each of the first eight occurrences of a fragment sets a bit of its own, so that Tanimoto sees counts."""
    counts = np.array([generator.GetCountFingerprintAsNumPy(mol) for generator in _FINGERPRINTS]).ravel()
    present = (counts > 0).nonzero()[0]
    fragment, occurrence = (counts[present, None] > _OCCURRENCES).nonzero()
    kind, place = np.divmod(present[fragment], 2048)
    bits = np.zeros((len(_FINGERPRINTS), 2048), bool)
    bits[kind, (place + occurrence * 1237) % 2048] = True
    bits[:, 0] = True  # A lone ion has no pairs.
    return np.packbits(bits, axis=1).view(np.uint64)


@lru_cache(maxsize=30_000)
def describe(smiles: str) -> Molecule:
    whole = read_smiles(smiles)
    mol, partners, organic = split(whole)
    size = max(1, mol.GetNumHeavyAtoms())
    common = {number: len(mol.GetSubstructMatches(pattern)) for number, pattern in _ANY_ATOM.items()}
    beside = {atom.GetAtomicNum() for partner in partners for atom in partner.GetAtoms()}
    rare = {mol.GetAtomWithIdx(atom).GetAtomicNum() for (atom,) in mol.GetSubstructMatches(_RARE_ATOM)}
    elements = {number for number, count in common.items() if count} | rare | beside
    groups = {name: len(mol.GetSubstructMatches(pattern)) for name, pattern in _GROUP_PATTERNS.items()}
    area, polar_area = descriptors.CalcLabuteASA(mol), descriptors.CalcTPSA(mol)
    donors = descriptors.CalcNumLipinskiHBD(mol)
    # A rough log P. Crippen's costs a fifth of a prediction's time, and predicts efficiency no better.
    grease = 0.3 * (common[6] + common[16]) + 0.5 * groups["halogen"] - polar_area / 50 - donors / 10
    values = [
        *(
            size,
            descriptors._CalcMolWt(mol),
            area,
            descriptors.CalcNumRings(mol),
            descriptors.CalcNumAromaticRings(mol),
        ),
        *(grease, grease / size, area / size, polar_area, polar_area / size),
        *(donors, descriptors.CalcNumLipinskiHBA(mol), descriptors.CalcFractionCSP3(mol)),
        *common.values(),
        *(common[number] / size for number in (6, 7, 8, 16)),
        *(Chem.GetFormalCharge(mol), organic, bool(elements & {3, 11, 19}), 17 in beside, 35 in beside, 53 in beside),
        any(21 <= number <= 30 or 39 <= number <= 48 or number >= 57 for number in elements),
        *(any(57 <= number <= 71 for number in elements), max(elements), max(beside, default=0)),
        *groups.values(),
    ]
    # Rounded, since sums over atoms differ in their last digits with the order of the atoms.
    numbers = np.concatenate([values, _chelation(mol), descriptors.MQNs_(mol)]).round(5).astype(np.float32)
    return Molecule(numbers, _bits(mol), stable_hash(Chem.MolToSmiles(mol)), frozenset(elements), molar_mass(whole))


def tanimoto(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The similarity of each of some fingerprints to each of the others."""
    shared = np.empty((len(some), len(others)), np.float32)
    by_word = np.ascontiguousarray(others.T)
    for row, bits in zip(shared, some, strict=True):
        row[:] = np.bitwise_count(by_word & bits[:, None]).sum(0, dtype=np.uint16)
    sizes = [np.bitwise_count(bits).sum(1, dtype=np.float32) for bits in (some, others)]
    return np.asarray(shared / (sizes[0][:, None] + sizes[1] - shared))
