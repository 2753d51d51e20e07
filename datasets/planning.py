"""What importing a file would do: its new rows, its duplicates and its errors. Nothing here writes."""

import hashlib
import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from datasets import visibility
from datasets.catalogue import Catalogue
from datasets.checks import Doubt, doubts_about, read_doubts
from datasets.chemistry import InputError
from datasets.entries import Entry, read_entry
from datasets.models import Import, Measurement, State
from datasets.rows import Cells
from datasets.tables.table import IDENTITY, Choices, Row, Table, read_table
from datasets.tables.writing import FORMATS, batches

LAYOUTS = ("auto", "rows", "columns")
PREVIEW_ROWS = 100
_NAMESPACE = uuid.UUID("6f0b0c5e-3d0a-4c58-9a53-0c6d1f4b7e21")
_RESULTS = ("efficiency", "inhibition_power_db", "symmetrised_efficiency", "inhibited_reading")
_KEPT_STATES = {State.REJECTED.value, State.WITHDRAWN.value}
_PREVIEWED = (
    "concentration_mol_l concentration_mg_l electrolyte ph ph_category temperature_c exposure_h efficiency".split()
)
_BLANK = re.compile(r"blank|control|uninhibited|no inhibitor|without inhibitor", re.IGNORECASE)


@dataclass
class Options(Choices):
    dataset: str = ""
    approve: bool = False
    skip_invalid: bool = False
    # For a table of mixtures: one of LAYOUTS, targets by header, and what marks mean.
    compositions: str = ""
    activities: dict[str, str] = field(default_factory=dict)
    marks: dict[str, str] = field(default_factory=dict)
    # The rest come only from registry entries.
    only_measured: bool = False
    about: dict[str, Any] = field(default_factory=dict)
    derive: dict[str, dict[str, Any]] = field(default_factory=dict)
    errata: list[dict[str, Any]] = field(default_factory=list)


class Problem(NamedTuple):
    row: int
    column: str
    message: str
    cell: str = ""  # As a spreadsheet names it: D17.


class NewRow(NamedTuple):
    number: int
    entry: Entry
    doubts: list[Doubt]


def check_slug(slug: str) -> None:
    if not re.fullmatch(r"[-a-zA-Z0-9_]{1,50}", slug):
        raise InputError(f"“{slug}” cannot name a dataset. Use up to 50 letters, digits, - and _.")


def _read_id(text: str) -> uuid.UUID | None:
    """Other people's tables have ids of their own, which mean nothing here."""
    return uuid.UUID(text) if re.fullmatch(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", text) else None


class Plan:
    def __init__(self, data: bytes, options: Options, user: visibility.Viewer, table: Table | None = None) -> None:
        check_slug(options.dataset)
        self.options = options
        self.sha256 = hashlib.sha256(data).hexdigest()
        self.table = read_table(data, options) if table is None else table
        self.catalogue = Catalogue(user)
        self.new: list[NewRow] = []
        self.duplicates: list[int] = []
        self.blanks: list[int] = []
        self.flagged: int | None = None  # Known in full once the rows have been set beside the stored ones.
        self.first: dict[int, NewRow] = {}
        self.problems: list[Problem] = []
        if not len(self.table):
            raise InputError("The table has a header but no rows.")
        if not self.table.has(*_RESULTS) and not options.derive.keys() & _RESULTS:
            raise InputError(
                f"No column holds the result. The headers are: {', '.join(filter(None, self.table.headers))[:300]}. "
                "Call one efficiency, or map it (--map 'HEADER=efficiency')."
            )
        self.table.refuse_fractions()

    def read(self, progress: Callable[[float], None] = lambda _: None) -> "Plan":
        if "name" in self.table.columns and "smiles" in self.table.columns:
            self._learn_names()
        self._sort_out(list(self._valid_rows(progress)))
        self.problems.sort(key=lambda problem: problem.row)
        return self

    def _learn_names(self) -> None:
        place = self.table.columns["smiles"]
        if any(len(raw) <= place or len(raw[place]) < 4 for _, raw in self.table.body):
            for row in self.table:
                cells = self._cells(row)
                self.catalogue.learn(cells, self.catalogue.source(cells))

    def _cells(self, row: Row) -> Cells:
        """With the columns that a registry entry builds from others, by a template and a list of rewrites."""
        cells = row.cells.copy() if self.options.derive else row.cells
        for column, rule in self.options.derive.items():
            text = rule["template"].format_map(dict(zip(self.table.headers, row.raw, strict=True)))
            text = text.casefold() if rule.get("fold") else text
            for pattern, replacement in rule.get("rewrite", []):
                text = re.sub(pattern, replacement, text)
            cells[column] = text
        return Cells(cells, row.errors)

    def _errata(self, number: int, cells: Cells) -> Iterator[Doubt]:
        for erratum in self.options.errata:
            matches = (re.search(pattern, cells[column]) for column, pattern in erratum.get("where", {}).items())
            if number in erratum.get("rows", [number]) and all(matches):
                yield Doubt("erratum", erratum["message"], erratum.get("grave", False))

    def _valid_rows(self, progress: Callable[[float], None]) -> Iterator[NewRow]:
        for count, row in enumerate(self.table):
            if count % 5000 == 0:
                progress(count / len(self.table))
            cells = self._cells(row)
            blank = _BLANK.fullmatch(cells["name"]) and not cells["smiles"] and not cells["efficiency"].strip("0., %")
            if blank or (self.options.only_measured and not cells["efficiency"]):
                self.blanks.append(row.number)
                continue
            state = cells["state"].lower()
            if not (entry := read_entry(cells, self.catalogue, self.options.dataset)):
                self.problems += [
                    Problem(row.number, self.table.header_of(c), text, self.table.cell_name(row.number, c))
                    for c, text in cells.errors.items()
                ]
                continue
            entry["uuid"] = cells.read("id", _read_id)
            entry["state"] = state if state in _KEPT_STATES else None
            doubts = [*doubts_about(entry), *self._errata(row.number, cells), *read_doubts(cells["flags"])]
            yield (valid := NewRow(row.number, entry, doubts))
            if count < PREVIEW_ROWS:
                self.first[row.number] = valid

    def _rows_imported_before(self) -> set[int]:
        same_file = Import.objects.filter(sha256=self.sha256, dataset__slug=self.options.dataset, state="published")
        choices = ("sheet", "mapping", "shared")
        earlier = [i.pk for i in same_file if all(i.options[key] == getattr(self.options, key) for key in choices)]
        return set(Measurement.objects.filter(imported__in=earlier).values_list("import_row", flat=True))  # type: ignore[arg-type]

    def _sort_out(self, rows: list[NewRow]) -> None:
        """A row's id follows from what it says, so a table that has grown since its last import adds only the rest.

        Repeats stay: the third of three equal rows is a duplicate only where three are stored.
        """
        stored = Measurement.objects.filter(dataset__slug=self.options.dataset)
        undone = stored.filter(imported__state=Import.State.WITHDRAWN)
        spent = set(undone.values_list("uuid", flat=True))
        copies = Counter(stored.exclude(pk__in=undone).values_list("fingerprint", flat=True))
        done_before = self._rows_imported_before()
        seen: Counter[int] = Counter()
        given: dict[uuid.UUID, int] = {}
        fresh = []
        for row in rows:
            fingerprint, own_id = row.entry["fingerprint"], row.entry["uuid"]
            seen[fingerprint] += 1
            if own_id and given.setdefault(own_id, row.number) != row.number:
                self.problems.append(Problem(row.number, "id", f"Row {given[own_id]} has the same id. Clear one."))
            elif row.number in done_before or (not own_id and seen[fingerprint] <= copies[fingerprint]):
                self.duplicates.append(row.number)
            else:
                new_id = own_id or uuid.uuid5(_NAMESPACE, f"{self.options.dataset} {fingerprint} {seen[fingerprint]}")
                while spent and new_id in spent:
                    new_id = uuid.uuid5(new_id, "again")
                row.entry["uuid"] = new_id
                fresh.append(row)
        for batch in batches(fresh):
            self._sort_out_by_id(batch, given)

    def _sort_out_by_id(self, rows: list[NewRow], given: dict[uuid.UUID, int]) -> None:
        same_id = Measurement.objects.filter(uuid__in=[row.entry["uuid"] for row in rows])
        taken = dict(same_id.values_list("uuid", "fingerprint"))
        for row in rows:
            row_id = row.entry["uuid"]
            if row_id not in taken:
                self.new.append(row)
            elif row_id in given and taken[row_id] != row.entry["fingerprint"]:
                message = "A measurement with this id is stored with other values. Edit it there, or clear the id."
                self.problems.append(Problem(row.number, "id", message))
            else:
                self.duplicates.append(row.number)

    def report(self) -> dict[str, Any]:
        return {
            "rows": len(self.table),
            "new": len(self.new),
            "duplicates": len(self.duplicates),
            "blanks": len(self.blanks),
            "invalid": len({problem.row for problem in self.problems}),
            "flagged": sum(bool(row.doubts) for row in self.new) if self.flagged is None else self.flagged,
            "columns": {self.table.headers[place]: str(target) for place, target in self.table.targets.items()},
            "unused_columns": self.table.unused,
            "errors": [problem._asdict() for problem in self.problems[:1000]],
        }

    def preview(self) -> list[dict[str, Any]]:
        """The first rows as they would be stored, each new, a duplicate, a blank or in error."""
        states = dict.fromkeys(self.duplicates, "duplicate") | dict.fromkeys(self.blanks, "blank")
        shown = []
        for row in islice(self.table, PREVIEW_ROWS):
            errors = [problem._asdict() for problem in self.problems if problem.row == row.number]
            line = {"row": row.number, "status": "error" if errors else states.get(row.number, "new"), "errors": errors}
            line["name"] = row.cells.get("name", "")
            if valid := self.first.get(row.number):
                entry = valid.entry
                line |= {name: entry[name] for name in _PREVIEWED} | {
                    name: str(entry[name] or "") for name in ("alloy", "technique")
                }
                line |= {"smiles": entry["substance"].smiles, "flags": [doubt.message for doubt in valid.doubts]}
            shown.append(line)
        return shown

    def bad_rows(self) -> bytes:
        """As CSV under the file's own headers, with the name that a row took from the one above written out."""
        messages = defaultdict(list)
        for problem in self.problems:
            messages[problem.row].append(f"{problem.column}: {problem.message}".lstrip(": "))
        identity = {place: column for column, place in self.table.columns.items() if column in IDENTITY}
        rows = (
            [
                *(row.cells.get(identity.get(place, ""), cell) for place, cell in enumerate(row.raw)),
                row.number,
                " ".join(messages[row.number]),
            ]
            for row in self.table
            if row.number in messages
        )
        return b"".join(
            FORMATS["csv"].write([(name, str) for name in [*self.table.headers, "original row", "problem"]], rows)
        )

    def summary(self, verb: str = "Added") -> str:
        report = self.report()
        state = "approved" if self.options.approve else "pending"
        added = f"{verb} {report['new']:,} {state} measurements to {self.options.dataset}."
        notes = {
            "duplicates": "Already stored: {:,} rows.",
            "invalid": "Left out for errors: {:,} rows.",
            "blanks": "Passed over as blanks: {:,} rows.",
            "flagged": "Flagged for a curator: {:,} rows.",
        }
        parts = [added if report["new"] else "Nothing added."]
        parts += [note.format(report[key]) for key, note in notes.items() if report[key]]
        if self.table.unused and not self.options.about:
            parts.append(f"Columns not read: {', '.join(self.table.unused)}.")
        return " ".join(parts)
