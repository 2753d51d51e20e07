"""Finding the substance, alloy, technique and source that a row names. Nothing here writes."""

from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import zip_longest
from typing import Any

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet

from datasets import visibility
from datasets.chemistry import InputError
from datasets.chemistry.metals import UNSPECIFIED, alloy_key, find_metal, read_alloy, read_metal
from datasets.chemistry.names import is_cas, is_code, is_doi, name_key, read_cas, read_doi
from datasets.chemistry.structures import read_inchikey, read_structure
from datasets.chemistry.units import read_dose
from datasets.inhibitors import find_inhibitor, inhibitor_drawn_as
from datasets.models import Alloy, Flag, Source, Substance, Technique
from datasets.rows import Cells, Memory

DOUBTS_OF_NAME = ("erratum", "wrong-structure")  # A row with such a flag teaches no name.
IDENTITIES: dict[Any, tuple[str, ...]] = {
    Substance: ("key",),
    Source: ("key",),
    Alloy: ("designation", "metal"),
    Technique: ("name",),
}
_KINDS = tuple(Substance.Kind.values)
_WITHOUT_STRUCTURE = ("extract", "polymer", "mixture", "unknown")


def _smiles(records: QuerySet, field: str = "smiles") -> set[str]:
    return set(records.values_list(field, flat=True).distinct()) - {""}


def _stored(model: Any, key: str) -> Any:
    """In SQL, since a file may ask for thousands, and building a query costs the ORM more than running it."""
    record = next(iter(model.objects.raw(f'SELECT * FROM {model._meta.db_table} WHERE "key" = %s', [key])), None)
    return record and (record.merged_into or record)


@lru_cache(maxsize=4)
def _indexed(model: Any, rows: tuple[Any, ...]) -> dict[str, tuple[Any, ...]]:
    index: dict[str, tuple[Any, ...]] = {}
    for term in model.objects.filter(merged_into=None):
        index |= {key: (*index.get(key, ()), term) for key in term.keys}
    return index


def terms_by_spelling(model: Any) -> dict[str, tuple[Any, ...]]:
    """Alloys or techniques. Every prediction needs them, so the index is built anew only when their rows differ."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {model._meta.db_table}")
        return dict(_indexed(model, tuple(cursor.fetchall())))


class Catalogue:
    """Looks each thing up once. What is not stored yet comes back unsaved, and as the same object each time."""

    def __init__(self, user: visibility.Viewer) -> None:
        self.user = user
        self.memory = Memory()
        self.substances: dict[str, Substance] = {}
        self.sources: dict[str, Source] = {}
        self.completed: dict[str, Source] = {}  # Sources whose gaps the rows have filled, to be saved with them.
        self._drawn: dict[tuple[str, str], Substance] = {}
        self._structures: dict[tuple[str, str], set[str]] = {}
        self._in_file: dict[tuple[str, str], set[str]] = defaultdict(set)

    @cached_property
    def _alloys(self) -> dict[str, tuple[Alloy, ...]]:
        return terms_by_spelling(Alloy)

    @cached_property
    def _techniques(self) -> dict[str, tuple[Technique, ...]]:
        return terms_by_spelling(Technique)

    def technique(self, row: Cells) -> Technique | None:
        if not (key := alloy_key(row["technique"])):
            return None
        if key not in self._techniques:
            self._techniques[key] = (Technique(name=row["technique"], needs_review=True),)
        return self._techniques[key][0]

    def alloy(self, row: Cells) -> tuple[Alloy | None, str]:
        """The alloy and its temper. None if the row names neither alloy nor metal, or in a way that is refused."""
        text, metal = row["alloy"], find_metal(row["metal"])
        if row["metal"] and not metal:
            if text or not (self._alloys.get(alloy_key(row["metal"])) or read_alloy(row["metal"]).metal):
                row.read("metal", read_metal)
                return None, ""
            text = row["metal"]  # People head a column of alloys “Metal”.
        if not text and not metal:
            return None, ""
        try:
            alloy, temper = self._alloy(text or UNSPECIFIED, metal, row["alloy_group"])
        except InputError as error:
            row.refuse("alloy", str(error))
            return None, ""
        return alloy, row["temper"] or temper

    def _alloy(self, text: str, metal: str, group: str) -> tuple[Alloy, str]:
        name = read_alloy(text, metal)
        if metal and name.metal and metal != name.metal:
            raise InputError(f"“{text}” is an alloy of {name.metal}, but the metal is given as {metal}. Correct one.")
        metal = metal or name.metal
        for spelling in (text, name.designation):
            known = self._alloys.get(alloy_key(spelling), ())
            if len(fitting := [alloy for alloy in known if metal in ("", alloy.metal)]) == 1:
                return fitting[0], name.temper
        if len(known) == 1 and known[0].group and known[0].group != "pure" and not known[0].needs_review:
            raise InputError(
                f"“{text}” is an alloy of {known[0].metal}, but the metal is given as {metal}. Correct one."
            )
        if not metal:
            raise InputError(f"The base metal of “{text}” is not known. Give it in “metal”, such as Fe or Al.")
        alloy = Alloy(metal=metal, designation=name.designation, group=group or name.group, needs_review=True)
        self._alloys[alloy_key(name.designation)] = (*known, alloy)
        return alloy, name.temper

    def source(self, row: Cells) -> Source | None:
        doi, reference = row.read("doi", read_doi) or "", row["reference"]
        if is_doi(reference) and doi in ("", read_doi(reference)):
            doi, reference = read_doi(reference), ""
        year = row.whole("year", 1800, 2200)
        if not doi and not reference:
            return None
        key = Source.key_for(doi, reference, year, row["journal"])
        if key not in self.sources:
            self.sources[key] = _stored(Source, key) or Source(
                key=key, doi=doi, reference=reference, year=year, journal=row["journal"], paper=row["paper"]
            )
        source = self.sources[key]
        if doi and source.doi == doi and (not source.pk or visibility.is_curator(self.user)):
            for field, value in {"reference": reference, "year": year, "journal": row["journal"]}.items():
                if value and not getattr(source, field):
                    setattr(source, field, value)
                    self.completed[key] = source
        return source

    def learn(self, row: Cells, source: Source | None) -> None:
        """Let a name that one row of a file gives with its structure serve the rows that give it alone."""
        if row["name"] and row["smiles"]:
            self._in_file[self._name_in_scope(row["name"], source)].add(row["smiles"])

    @staticmethod
    def _name_in_scope(name: str, source: Source | None) -> tuple[str, str]:
        return name_key(name), source.key if source and is_code(name) else ""

    def _stored_structures(self, name: str, source: Source | None) -> set[str]:
        """From the first that knows the name: its own paper, curators, the vocabulary, approved rows."""
        field, value = ("cas", read_cas(name)) if is_cas(name) else ("name_key", name_key(name))
        doubted = Flag.objects.filter(measurement=OuterRef("pk"), settled_at=None, kind__in=DOUBTS_OF_NAME)
        rows = visibility.approved(self.user).filter(~Exists(doubted), **{field: value}).order_by()
        substances = (
            Substance.objects.filter(merged_into=None)
            if visibility.is_signed_in(self.user)
            else Substance.objects.none()
        )
        code = field == "name_key" and is_code(name)
        if code and source and source.pk and (own := _smiles(rows.filter(source=source), "substance__smiles")):
            return own
        if curated := _smiles(substances.filter(synonyms__key=name_key(name))):
            return curated
        if shipped := find_inhibitor(value):
            return {shipped.smiles}
        return set() if code else _smiles(substances.filter(**{field: value})) | _smiles(rows, "substance__smiles")

    def _find(self, name: str, source: Source | None) -> str:
        """The SMILES that a name or CAS number stands for, or nothing. It is never a guess."""
        scoped = self._name_in_scope(name, source)
        if scoped not in self._structures:
            found = self._in_file.get(scoped) or self._stored_structures(name, source)
            self._structures[scoped] = found
        candidates = self._structures[scoped]
        if len(candidates) > 1 and len({read_structure(smiles).inchikey for smiles in candidates}) > 1:
            raise InputError(f"“{name}” has been used for {len(candidates)} different structures. Give its SMILES.")
        return min(candidates, default="")

    def smiles(self, row: Cells, source: Source | None = None) -> str:
        cas = row.read("cas", read_cas)
        if row["smiles"] or row["kind"].lower() in _WITHOUT_STRUCTURE:
            return row["smiles"]
        by_cas = row.read("cas", self._find, source) if cas else ""
        by_name = row.read("name", self._find, source)
        if by_cas and by_name and read_structure(by_cas).family != read_structure(by_name).family:
            row.refuse("cas", f"CAS number {cas} is not that of “{row['name']}”. Correct one of them.")
        return by_cas or by_name or ""

    def substance(self, row: Cells, source: Source | None, dataset: str) -> Substance | None:
        kind, name = row.choice("kind", _KINDS), row["name"] or row["cas"]
        if (smiles := self.smiles(row, source)) and (smiles, kind) in self._drawn:
            return self._drawn[smiles, kind]
        draft = Substance(kind=kind)
        if smiles:
            try:
                if stored := _stored(Substance, read_inchikey(smiles)):  # Its family, slow to find, is known.
                    self._drawn[smiles, kind] = self.substances.setdefault(stored.key, stored)
                    return self._drawn[smiles, kind]
                draft.set_structure(read_structure(smiles))
            except InputError as error:
                row.refuse("smiles", str(error))
                return None
            draft.kind = kind or draft.kind
            if known := inhibitor_drawn_as(draft.smiles):
                draft.name, draft.name_key, draft.cas = known.name, name_key(known.name), known.cas
        elif name:
            draft.name, draft.name_key = name, name_key(name)
            draft.set_no_structure(name, (source.key if source else dataset) if is_code(name) else "")
        else:
            row.refuse("name", "The inhibitor is missing. Give its name, SMILES or CAS number.")
            return None
        if draft.key not in self.substances:
            self.substances[draft.key] = draft if smiles else _stored(Substance, draft.key) or draft
        self._drawn[smiles, kind] = self.substances[draft.key]
        return self.substances[draft.key]

    def synergists(self, row: Cells) -> dict[str, str]:
        columns = ("synergist", "synergist_smiles", "synergist_concentration")
        if not any(row[column] for column in columns):
            return dict.fromkeys(columns, "")
        lists = [[part.strip() for part in row[column].split(";")] if row[column] else [] for column in columns]
        if len({len(parts) for parts in lists if parts}) > 1 or not (lists[0] or lists[1]):
            row.refuse(
                "synergist", "Give each synergist a name or SMILES and a dose, in the same order, between semicolons."
            )
        found = []
        for name, smiles, dose in zip_longest(*lists, fillvalue=""):
            if name.lower() == "none" and not smiles:
                continue
            try:
                column = "synergist_smiles"
                smiles = smiles or (name and self._find(name, None))
                smiles = smiles and read_structure(smiles).smiles
                column = "synergist_concentration"
                if dose:
                    read_dose(dose, None)
            except InputError as error:
                row.refuse(column, str(error))
            found.append((name, smiles, dose))
        parts = zip(*found, strict=True) if found else [()] * 3
        return {
            column: "; ".join(texts).strip() if any(texts) else "" for column, texts in zip(columns, parts, strict=True)
        }
