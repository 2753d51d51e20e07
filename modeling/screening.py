"""Answering for a whole table of candidates, and ranking the answers."""

import uuid
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import QuerySet

from datasets import visibility
from datasets.chemistry import InputError
from datasets.importing import printable_name
from datasets.mixtures import samples_in
from datasets.planning import Options
from datasets.snapshots import Damaged, read_parquet
from datasets.tables.table import IDENTITY, Choices, Table, read_table
from datasets.tables.writing import FORMATS
from jobs.models import Job
from jobs.running import JobFailed, Run
from modeling import mixtures, serving
from modeling.answers import ANSWERS
from modeling.models import Screening, Version
from modeling.questions import questions_of
from modeling.recipes import MIXTURE
from modeling.suggesting import Suggestions, suggest

if TYPE_CHECKING:
    import pyarrow


def read_questions(version: Version, data: bytes, choices: Choices) -> Table:
    """A model of mixtures takes a column of compositions, or a table of them as import does."""
    if version.recipe == MIXTURE and b"composition" not in data[:1000].lower().partition(b"\n")[0]:
        return Table(mixtures.as_grid(samples_in(data, Options(sheet=choices.sheet))))
    return read_table(data, choices)


def answer_table(
    version: Version, table: Table, user: visibility.Viewer
) -> tuple[list[tuple[str, type]], Iterator[list[Any]]]:
    """Every row in order: its own cells, what all rows share, and its answer."""
    own = {
        place: header or f"column_{place + 1}" for place, header in enumerate(table.headers) if header not in ANSWERS
    }
    own = {place: f"{name}_{place + 1}" if name in table.headers[:place] else name for place, name in own.items()}
    shared = [name for name in table.shared if name not in table.columns]
    columns = [(name, str) for name in [*own.values(), *shared]] + [(name, kind) for name, (kind, _) in ANSWERS.items()]
    answers = serving.answer(version, questions_of(table), user, len(table))
    rows = (
        [*(str(row.raw[place]) for place in own), *(row.cells.get(name, "") for name in shared), *answer.values()]
        for row, answer in zip(table, answers, strict=True)
    )
    return columns, rows


def start_screening(version: Version, data: bytes, file_name: str, choices: Choices, user: User) -> Screening:
    screening = Screening(id=uuid.uuid4(), version=version, file_name=printable_name(file_name), choices=vars(choices))
    screening.file.save(str(screening.pk), ContentFile(data), save=False)
    with transaction.atomic():
        screening.job = Job.objects.create(kind="screen", params={"screening_id": str(screening.pk)}, created_by=user)
        screening.save()
    return screening


def table_of(screening: Screening) -> Table:
    with screening.file.open("rb") as file:
        return read_questions(screening.version, file.read(), Choices(**screening.choices))


def run_screening(run: Run, screening_id: str) -> None:
    screening = Screening.objects.get(pk=screening_id)
    tally = {"rows": 0, "promising": 0, "errors_in_rows": 0}

    def counted(rows: Iterator[list[Any]]) -> Iterator[list[Any]]:
        for row in rows:
            answer = dict(zip(ANSWERS, row[-len(ANSWERS) :], strict=True))
            tally["rows"] += 1
            tally["promising"] += bool(answer["promising"])
            tally["errors_in_rows"] += bool(answer["error"])
            if tally["rows"] % 1000 == 0:
                run.progress(tally["rows"] / len(table), f"Screened {tally['rows']:,} of {len(table):,}")
            yield row

    try:
        table = table_of(screening)
        columns, rows = answer_table(screening.version, table, run.job.created_by)
        results = b"".join(FORMATS["parquet"].write(columns, counted(rows)))
    except (InputError, Damaged) as error:
        raise JobFailed(str(error)) from None
    screening.results.save(f"{screening.pk}.parquet", ContentFile(results), save=False)
    headers = {column: table.header_of(column) for column in IDENTITY if column in table.columns}
    with run.writing():
        screening.save()
        run.finish(
            "Screened {rows:,} rows: {promising:,} promising, {errors_in_rows:,} with errors.".format(**tally),
            headers=headers,
            **tally,
        )


def results_of(screening: Screening) -> "pyarrow.Table":
    if not screening.results:
        raise Damaged(f"This screening has no results: its job is {screening.job.state}.")
    with screening.results.open("rb") as file:
        return read_parquet(file.read())


def ranking(results: "pyarrow.Table") -> Any:
    """Row numbers, best first: by probability, with what lies outside the domain after all else, and errors last."""
    import numpy as np

    probability, efficiency = (results[name].to_numpy() for name in ("probability", "predicted_efficiency"))
    return np.lexsort((-efficiency, -probability, results["domain"].to_numpy() == "outside", np.isnan(probability)))


def ranked(results: "pyarrow.Table") -> "pyarrow.Table":
    return results.take(ranking(results)).add_column(0, "rank_in_screening", [range(1, len(results) + 1)])


def screenings_of(user: Any) -> QuerySet[Screening]:
    """A library may be its owner's secret, so not even curators see it."""
    return Screening.objects.filter(job__created_by=user.pk or 0).select_related("job", "version__model")


def suggest_from(screening: Screening, user: User, count: int, exclude: Sequence[str]) -> Suggestions:
    answers = results_of(screening).select(list(ANSWERS)).to_pylist()
    return suggest([row.cells for row in table_of(screening)], answers, user, count, exclude)
