"""The copy in memory must answer exactly as the database does."""

import random
import threading

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from datasets import scanning
from datasets.merging import merge
from datasets.models import Alloy, Dataset
from tests.made_up import measurements

LIST = "/api/v1/measurements/"
FILTERS = {
    "metal": ["Al", "Fe", "Zn", ["Al", "Mg"]],
    "alloy": ["AA2024", "AZ31", "AA2024-T3", ["mild steel", "AZ31"]],
    "technique": ["EIS", "none such"],
    "ph_category": ["acidic", ["basic", "near neutral"]],
    "dataset": ["open", "lab"],
    "ph": [0, 7],
    "ph_max": [3, 7],
    "temperature_c_min": [25, 40],
    "efficiency_min": [-50, 30.5, 70],
    "concentration_mol_l_max": [0.001],
    "ordering": ["-efficiency", "ph", "-temperature_c", "ph,efficiency", "entered_at"],
    "state": ["pending", "approved"],
    "substructure": ["S"],
}


@pytest.fixture
def rows(load, corrdb, file, monkeypatch):
    monkeypatch.setattr(scanning, "_copy", None)
    draw = random.Random(0)
    for seed, dataset in enumerate(["open", "lab"]):
        made_up = measurements(range(2, 4), seed, ("mild steel", "AA2024", "AZ31"))
        for row in made_up:
            row |= {"technique": draw.choice(["EIS", "weight loss", ""]), "temperature_c": draw.choice([25, 40, ""])}
        load(made_up, dataset=dataset)
    corrdb("import", file(measurements([5])), "--dataset", "open")
    Dataset.objects.filter(slug="open").update(public=True)


def test_pages_facets_and_rankings_are_those_of_the_database(rows, api, client):
    draw, callers = random.Random(1), [api(), api("Reader"), api("Curator")]
    questions = [
        (
            draw.choice(callers),
            {name: draw.choice(FILTERS[name]) for name in draw.sample(list(FILTERS), draw.randint(0, 3))},
        )
        for _ in range(40)
    ]

    def answers():
        for caller, query in questions:
            for page in (1, 2, 5, "last"):
                yield caller.get(LIST, query | {"page": page, "page_size": 31}).json()
            yield caller.get(f"{LIST}facets/", query).content
            shown = client.get("/explore/", query).context
            yield shown["count"], shown["left_out"], shown["facets"], sorted(shown["page"].paginator.object_list[:99])

    expected = list(answers())
    assert sum(isinstance(one, dict) and bool(one.get("results")) for one in expected) > 40
    scanning.take_copy()
    assert list(answers()) == expected
    for caller in callers:
        with CaptureQueriesContext(connection) as queries:
            assert caller.get(LIST, {"metal": "Al", "efficiency_min": 30, "ordering": "-ph"}).json()["count"]
        assert not any("COUNT(" in query["sql"] for query in queries)


def test_no_change_is_answered_from_an_older_copy(rows, api, load, user):
    curator = api("Curator")
    first = curator.get(LIST).json()["results"][0]["id"]
    alloys = [Alloy.objects.get(designation=name) for name in ("AA7075", "AA2024")]
    changes = [
        ({"efficiency_max": -500}, lambda: curator.patch(f"{LIST}{first}/", {"efficiency": -900, "reason": "Misread"})),
        ({}, lambda: curator.post(f"{LIST}review/", {"ids": [first], "state": "withdrawn", "reason": "Retracted"})),
        ({}, lambda: load(measurements([9]), dataset="new")),
        ({"metal": "Al", "alloy": "AA7075"}, lambda: merge(alloys[0], alloys[1:], user("Curator"), "The same")),
    ]
    for query, change in changes:
        scanning.take_copy()
        before = curator.get(LIST, query).json()["count"]
        change()
        assert curator.get(LIST, query).json()["count"] != before
    scanning.take_copy()
    Dataset.objects.update(public=False)
    assert api().get(LIST).json()["count"] == 0


def test_many_rows_are_copied_once_and_outside_the_request(rows, api, monkeypatch):
    threads, done = [], threading.Event()
    monkeypatch.setattr(scanning, "WORTH_A_COPY", 10)
    monkeypatch.setattr(scanning, "take_copy", lambda: (threads.append(threading.current_thread()), done.wait(60)))
    assert api().get(LIST).json()["count"] == api().get(LIST).json()["count"] == 144
    done.set()
    (thread,) = threads
    assert thread is not threading.current_thread()
