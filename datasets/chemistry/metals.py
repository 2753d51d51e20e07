"""Base metals, and what an alloy's name says about its metal, designation and temper."""

import re
from functools import lru_cache
from typing import NamedTuple

from datasets.chemistry import InputError
from datasets.chemistry.numbers import plain

METALS = {
    "Ag": "silver",
    "Al": "aluminium",
    "Au": "gold",
    "Cd": "cadmium",
    "Co": "cobalt",
    "Cr": "chromium",
    "Cu": "copper",
    "Fe": "iron",
    "Li": "lithium",
    "Mg": "magnesium",
    "Mn": "manganese",
    "Mo": "molybdenum",
    "Nb": "niobium",
    "Ni": "nickel",
    "Pb": "lead",
    "Sn": "tin",
    "Ta": "tantalum",
    "Ti": "titanium",
    "W": "tungsten",
    "Zn": "zinc",
    "Zr": "zirconium",
}
UNSPECIFIED = "unspecified"
_SYMBOLS = {name.lower(): symbol for symbol, word in METALS.items() for name in (symbol, word)} | {"aluminum": "Al"}
_TEMPER = re.compile(r"(?<=\d)[ -]?(T\d{1,4}|H\d{2,3})$|(?<=\d)[ -](O|F)$", re.IGNORECASE)
_WROUGHT_AL = re.compile(r"(aa|al|alumini?um|en ?aw)?(?: alloy)?[ -]?(?:aa ?)?([1-8]\d{3}[a-z]?)( al| alumini?um)?")
_HINTS = {"Fe": r"steel|\biron\b", "Cu": r"brass|bronze", "Mg": r"^(?:az|am|ze|zk|we)[ -]?\d\d[a-z]?$"}


class AlloyName(NamedTuple):
    metal: str  # Empty where the name does not say.
    designation: str
    temper: str = ""
    group: str = ""


@lru_cache(maxsize=4096)
def alloy_key(designation: str) -> str:
    return re.sub(r"[\s_-]", "", plain(designation).casefold()).replace(",", ".")


def find_metal(text: str) -> str:
    return _SYMBOLS.get(plain(text).lower(), "")


def read_metal(text: str) -> str:
    if not (symbol := find_metal(text)):
        raise InputError(f"“{text}” is not a base metal. Give a symbol such as Fe or Al; a grade goes in “alloy”.")
    return symbol


@lru_cache(maxsize=4096)
def read_alloy(text: str, metal: str = "") -> AlloyName:
    name = re.sub(r"(?<=\w) alloy$", "", plain(text), flags=re.IGNORECASE)
    temper = ""
    if match := _TEMPER.search(name):
        name, temper = name[: match.start()], (match[1] or match[2]).upper()
    lower = name.lower()
    if symbol := find_metal(name):
        return AlloyName(symbol, UNSPECIFIED)
    if symbol := find_metal(lower.removeprefix("pure ")):
        return AlloyName(symbol, "pure")
    # Four bare digits may as well be a steel (1020), so something else must say aluminium.
    if (match := _WROUGHT_AL.fullmatch(lower)) and (match[1] or match[3] or temper or metal == "Al"):
        return AlloyName("Al", f"AA{match[2].upper()}", temper, f"{match[2][0]}xxx")
    hinted = next((symbol for symbol, pattern in _HINTS.items() if re.search(pattern, lower)), "")
    return AlloyName("" if metal else hinted, name, temper)
