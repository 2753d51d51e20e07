"""Numbers as papers and spreadsheets write them: `5 × 10⁻³`, `−75,6`, `>99`, `61.5 ± 2.1 %`."""

import math
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from datasets.chemistry import InputError

_SUPERSCRIPTS = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_SIGNS = str.maketrans(
    dict.fromkeys("−–—‐‑", "-") | dict.fromkeys("\u200b\u200c\u200d\ufeff\u00ad", "") | {"º": "°", "˚": "°", "’": "'"}
)
DIGITS = r"(?:\d{1,3}(?:[ ']\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*\.?|[.,]\d+)"
_POWER = r"10\s*\^\s*\(?(?P<power>[-+]?\d+)\)?"
_TIMES = r"\s*[x×*·]\s*10\s*(?:\^\s*\(?|(?=-))(?P<times>[-+]?\d+)\)?"
_QUANTITY = re.compile(
    r"(?P<qualifier>[<>]=?|[≤≥~≈]|ca\.?|about|approx\.?)?\s*(?P<sign>[-+])?\s*"
    rf"(?:{_POWER}|(?P<digits>{DIGITS})(?:e(?P<exponent>[-+]?\d+)|{_TIMES})?)"
    rf"(?:\s*(?:-|to)\s*(?P<upto>{DIGITS}))?"
    rf"(?:\s*(?P<first_unit>%)?\s*\(?(?:±|\+/?-)\s*(?P<spread>{DIGITS})\)?)?"
    r"\s*(?P<unit>[^\d\s.,].*)?",
    re.IGNORECASE,
)
_QUALIFIERS = {"<": "<", ">": ">", "<=": "≤", ">=": "≥", "≤": "≤", "≥": "≥"}
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{3})(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class Quantity(NamedTuple):
    value: float
    unit: str = ""
    qualifier: str = ""
    spread: float | None = None
    upto: float | None = None

    @property
    def is_point(self) -> bool:
        """Whether this is one value rather than a bound or a range."""
        return self.upto is None and self.qualifier in ("", "~")


def plain(text: str) -> str:
    """Text with typographic signs, spaces and superscripts in their keyboard form."""
    if not text.isascii():
        text = _SUPERSCRIPTS.sub(lambda match: "^" + match[0], text).translate(_SIGNS)
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    return " ".join(text.split())


def tidy(value: float) -> float:
    """Twelve significant digits: drops the noise of unit conversion, and survives every file format."""
    return float(f"{value:.12g}") + 0.0


def show(value: float) -> str:
    return f"{value:.12g}"


@lru_cache(maxsize=65536)
def last_place(value: float) -> float:
    """The size of the last digit that is not a trailing zero: 0.001 for 0.002, and 1 for both 21 and 20."""
    return 10.0 ** min(0, int(Decimal(show(value)).normalize().as_tuple().exponent))


def read_digits(digits: str) -> float:
    digits = digits.replace(" ", "").replace("'", "")
    if "," in digits and AMBIGUOUS.fullmatch(digits):
        whole, decimal = digits.replace(",", ""), digits.replace(",", ".")
        raise InputError(
            f"{digits} is ambiguous: the comma may mark thousands or decimals. Write {whole} or {decimal}."
        )
    if digits.count(",") + digits.count(".") > 1:
        if not (grouped := _GROUPED.fullmatch(digits)):
            raise InputError(f"{digits} is not a number: check its commas and points.")
        digits = digits.replace(grouped[1], "")
    return float(digits.replace(",", "."))


@lru_cache(maxsize=65536)
def read_quantity(text: str) -> Quantity:
    """A number with whatever qualifier, range, spread and unit were written with it."""
    # Copying from a PDF flattens 10⁻³ to 10-3, which no one would write for a range.
    match = _QUANTITY.fullmatch(re.sub(r"^10-([1-9])(?![\d.,])", r"10^-\1", plain(text)))
    if not match:
        raise InputError(f"“{text}” is not a number. Correct it, or leave it empty if it is unknown.")
    digits = read_digits(match["digits"]) if match["digits"] else 1.0
    exponent = match["power"] or match["exponent"] or match["times"] or "0"
    value = digits * float(f"{match['sign'] or ''}1e{exponent}")
    if not abs(value) < 1e100:
        raise InputError(f"“{text}” is too large to be a measurement.")
    return Quantity(
        tidy(value),
        match["unit"] or match["first_unit"] or "",
        _QUALIFIERS.get(match["qualifier"], "~") if match["qualifier"] else "",
        read_digits(match["spread"]) if match["spread"] else None,
        read_digits(match["upto"]) if match["upto"] else None,
    )


def read_number(text: str, low: float = -math.inf, high: float = math.inf) -> float:
    """One plain number between `low` and `high`."""
    quantity = read_quantity(text)
    if quantity.unit or not quantity.is_point:
        raise InputError(f"“{text}” is not a plain number. Give one value, without a unit.")
    return within(quantity.value, low, high)


def within(value: float, low: float, high: float, unit: str = "") -> float:
    if not low <= value <= high:
        limits = f"at least {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        raise InputError(f"{value:g}{unit} is not possible: it must be {limits}{unit}.")
    return value
