"""Choosing the version that answers a request, and answering with it."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.db.models import F

from datasets import visibility
from datasets.catalogue import Catalogue
from datasets.chemistry import InputError
from datasets.snapshots import Damaged
from datasets.tables.writing import batches
from jobs.tasks import enqueue
from modeling import artefacts, mixtures
from modeling.answers import Answer, answer_batch, answer_on_all_cores
from modeling.learning import Case
from modeling.models import Model, Version
from modeling.questions import Question, read_question
from modeling.recipes import MIXTURE
from modeling.training import rebuilding_job

WORTH_HELPERS = 4000
_LITTLE_SKILL = 0.1


class NoModel(LookupError):
    """No such model, or none that this caller may see, or it has not been trained."""


@lru_cache(maxsize=64)
def _query(signed_in: bool, name: str, number: int | None) -> tuple[str, Any]:
    """The SQL is kept, never its answer: the ORM takes a sixth of a prediction's time to write it."""
    versions = Version.objects.visible_to(None if signed_in else AnonymousUser()).defer("card", "feature_names")
    versions = versions.filter(model__served=F("pk")) if number is None else versions.filter(number=number)
    versions = versions.filter(model__name__in=[name] if name else ["all", "public"])
    return versions.annotate(model_name=F("model__name")).order_by("model__name").query.sql_with_params()


def find_version(user: visibility.Viewer, name: str = "") -> Version:
    """`name` is a model, or model:number. With none, the fuller of the two standard models that the caller may see."""
    name, _, number = name.partition(":")
    version = None
    if re.fullmatch("[0-9]{0,9}", number):
        query = _query(visibility.is_signed_in(user), name, int(number) if number else None)
        version = next(iter(Version.objects.raw(*query)), None)
    if version:
        version.model = Model.from_db("default", ["id", "name"], [version.model_id, version.model_name])  # type: ignore[attr-defined]
        return version
    if not number and Model.objects.visible_to(user).filter(name=name or "public").exists():
        raise NoModel(f"The model has not been trained yet. Run: corrdb train {name or 'public'}")
    raise NoModel(f"There is no model “{name}{_}{number}” that you may use.")


def ready(version: Version, user: visibility.Viewer) -> Version:
    """The version, loaded. One whose file is gone, damaged or outdated is refused, and rebuilt from its snapshot."""
    try:
        artefacts.load(version)
    except Damaged as error:
        if not visibility.is_signed_in(user) and version.model.served_id != version.pk:
            raise
        if not (job := rebuilding_job(version)).sent_at:
            enqueue(job)
        raise Damaged(f"{error} It is being rebuilt from its snapshot; ask again in a few minutes.") from None
    return version


def lacks_skill(version: Version) -> bool:
    return (version.skill or 0) < _LITTLE_SKILL


def stamp_of(version: Version) -> Answer:
    notices = [
        version.withdrawn_rows
        and f"This version learnt from {version.withdrawn_rows:,} rows that have since been withdrawn.",
        lacks_skill(version) and "This version has shown little or no skill on compounds that it had not seen.",
    ]
    return {"model_version": str(version), "notice": " ".join(str(notice) for notice in notices if notice)}


def cases_of(version: Version, rows: Iterable[Question], user: visibility.Viewer) -> Iterator[Case | str]:
    if version.recipe == MIXTURE:
        raise InputError("A model of mixtures gives no evidence, dose curve or suggestions.")
    catalogue, features = Catalogue(user), version.feature_names if version.recipe.startswith("knn") else []
    wanted = [name.removeprefix("imported:") for name in features]
    return (read_question(row.take_descriptors(wanted) if wanted else row, catalogue) for row in rows)


def answer(version: Version, rows: Iterable[Question], user: visibility.Viewer, count: int = 0) -> Iterator[Answer]:
    """One answer for each row, in order. A bad row has its own error and spoils no other.

    Outside a web request, give the `count` of rows: a long list is then shared among all cores.
    """
    stamp = stamp_of(version)
    if version.recipe == MIXTURE:
        return (mixtures.answer(artefacts.load(version), row) | stamp for row in rows)
    questions = batches(cases_of(version, rows, user), 250)
    if count >= WORTH_HELPERS:
        answered = answer_on_all_cores(artefacts.read(version), questions)
    else:
        predictor = artefacts.load(version)
        answered = (answer_batch(predictor, batch) for batch in questions)
    return (one | stamp for one in chain.from_iterable(answered))
