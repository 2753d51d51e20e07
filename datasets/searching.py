"""Finding substances by structure: exact, by substructure or by similarity."""

import json
import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import Max, Q
from django.db.models.expressions import RawSQL
from rdkit import rdBase
from rdkit.Chem import rdSubstructLibrary

from datasets.chemistry import InputError, fingerprints
from datasets.chemistry.patterns import read_pattern
from datasets.chemistry.structures import read_smiles, read_structure
from datasets.models import Substance
from datasets.tables.writing import batches

MODES = ("exact", "substructure", "similar")
DEFAULT_SIMILARITY = 0.5
_WORDS = fingerprints.SCREEN_WORDS + fingerprints.SIMILARITY_WORDS


class Index:
    """Every stored structure, in this process's memory."""

    def __init__(self) -> None:
        rows = list(Substance.objects.exclude(smiles="").order_by().values_list("pk", "search_record"))
        self.ids = np.array([pk for pk, _ in rows], np.int64)
        records = [bytes(record) for _, record in rows]
        words = (
            np.frombuffer(b"".join(record[: 8 * _WORDS] for record in records), np.uint64).reshape(-1, _WORDS).T.copy()
        )
        self.screens, self.bits = words[: fingerprints.SCREEN_WORDS], words[fingerprints.SCREEN_WORDS :]
        self.sizes = np.bitwise_count(self.bits).sum(0)
        self.packed = [record[8 * _WORDS :] for record in records]

    def holding(self, text: str) -> np.ndarray:
        pattern, places = read_pattern(text), np.arange(len(self.ids))
        for screen, word in zip(self.screens, fingerprints.screen_of(pattern), strict=True):
            places = places[screen[places] & word == word]
        if not len(places):
            return places
        candidates = rdSubstructLibrary.CachedMolHolder()  # It unpacks and matches on every core.
        for place in places.tolist():
            candidates.AddBinary(self.packed[place])
        matches = rdSubstructLibrary.SubstructLibrary(candidates).GetMatches(
            pattern.query or pattern.mol, useChirality=False, numThreads=os.cpu_count() or 1, maxResults=-1
        )
        return np.asarray(self.ids[places[sorted(matches)]])

    def similarities(self, smiles: str) -> np.ndarray:
        query = fingerprints.similarity_bits(read_smiles(smiles))
        shared = np.bitwise_count(self.bits & query[:, None]).sum(0, dtype=np.uint16)
        return np.asarray(shared / np.maximum(self.sizes + np.bitwise_count(query).sum() - shared, 1))


@lru_cache(maxsize=1)
def _index(edition: Any) -> Index:
    return Index()


@lru_cache(maxsize=32)
def _holding(edition: Any, text: str) -> list[int]:
    """Kept, since each page of a result asks again."""
    return list(_index(edition).holding(text).tolist())


def _edition() -> Any:
    """Every write to a substance leaves a line of history."""
    latest = Substance.history.order_by("-history_id").values_list("history_id", "history_date").first()
    return latest, Substance.objects.aggregate(last=Max("pk"))["last"]


def most_similar(smiles: str, threshold: float) -> dict[int, float]:
    """Similarity by substance id, the most alike first."""
    index = _index(_edition())
    similarity = index.similarities(smiles)
    places = (similarity >= threshold).nonzero()[0]
    places = places[np.argsort(-similarity[places], kind="stable")]
    return dict(zip(index.ids[places].tolist(), similarity[places].round(3).tolist(), strict=True))


def among(field: str, ids: Sequence[int]) -> Q:
    """As `field__in`, for more ids than a database takes parameters."""
    if connection.vendor == "postgresql":
        return Q(**{f"{field}__in": RawSQL("SELECT unnest(%s::bigint[])", ["{" + ",".join(map(str, ids)) + "}"])})
    return Q(**{f"{field}__in": RawSQL("SELECT value FROM json_each(%s)", [json.dumps(list(ids))])})


def matching(field: str, mode: str, text: str, threshold: float | None = None) -> Q:
    """A filter on `field`, which holds a substance's id."""
    if mode == "exact":
        same = Substance.objects.filter(key=read_structure(text).inchikey).values_list("pk", "merged_into")
        return among(field, [survivor or pk for pk, survivor in same])
    if mode == "substructure":
        return among(field, _holding(_edition(), text))
    if mode == "similar":
        return among(field, list(most_similar(text, DEFAULT_SIMILARITY if threshold is None else threshold)))
    raise InputError(f"There is no search “{mode}”. Choose from: {', '.join(MODES)}.")


def reindex() -> None:
    """Fingerprints of different RDKit versions cannot be compared."""
    stale = (
        Substance.objects.exclude(smiles="")
        .filter(Q(indexed_with__lt=rdBase.rdkitVersion) | Q(indexed_with__gt=rdBase.rdkitVersion))
        .order_by()
    )
    for pks in batches(list(stale.values_list("pk", flat=True)), 500):
        substances = list(Substance.objects.filter(pk__in=pks))
        for substance in substances:
            substance.index()
        Substance.objects.bulk_update(substances, ["search_record", "indexed_with"])
