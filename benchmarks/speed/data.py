"""Import, pages, facets and export, beside stock Django and Datasette."""

import random
import time

from benchmarks import made_up
from benchmarks.common import scratch, timed
from benchmarks.speed.timing import ALTERNATIVES, corrdb_web, milliseconds, seconds_of, server, signed_in


def page_filters(seed):
    """Twenty filters, a quarter of them ordered and a quarter for a deep page, as each of the three spells them."""
    from datasets.models import Alloy, Measurement

    draw = random.Random(seed)
    for number in range(25):
        metal, alloy, category = draw.choice(
            [
                ("Al", "AA2024", "near neutral"),
                ("Fe", "carbon steel", "acidic"),
                ("Al", "AA1060", "acidic"),
                ("Mg", "AZ31", "near neutral"),
            ]
        )
        pks = ",".join(map(str, Alloy.objects.filter(metal=metal).values_list("pk", flat=True)))
        floor, dose = draw.randint(-20, 30), round(draw.uniform(0.05, 0.2), 3)
        parts = [
            ({"metal": metal}, {"alloy__metal": metal}, {"alloy_id__in": pks}),
            ({"alloy": alloy}, {"alloy__designation": alloy}, {"alloy_id": Alloy.objects.get(designation=alloy).pk}),
            ({"ph_category": category},) * 3,
            ({"concentration_mol_l_max": dose}, *({"concentration_mol_l__lte": dose},) * 2),
        ]
        chosen = [
            ({"efficiency_min": floor}, *({"efficiency__gte": floor},) * 2),
            *draw.sample(parts, draw.randint(0, 2)),
        ]
        if number % 4 == 1:
            chosen.append(({"ordering": "-efficiency"}, {"ordering": "-efficiency"}, {"_sort_desc": "efficiency"}))
        if number % 4 == 2:  # Datasette pages by key, so it is given one that lies as deep.
            count = Measurement.objects.filter(
                **{name: value for part in chosen for name, value in part[1].items()}
            ).count()
            depth = draw.uniform(0.3, 1)
            chosen.append((*({"page": int(depth * count / 100) or 1},) * 2, {"_next": int(depth * 500_000)}))
        yield [{name: value for part in chosen for name, value in part[place].items()} for place in range(3)]


def data(programs, database):
    from django.db import connection

    from datasets.models.base import touch_datasets

    folder, session, rows = scratch(), signed_in(), made_up.measurements(500_000, seed=7, new_compounds=False)
    rows[:100_000].to_csv(folder / "first.csv", index=False)
    rows[100_000:].to_csv(folder / "rest.csv", index=False)
    sqlite = str(connection.settings_dict["NAME"])
    theirs = seconds_of(
        [programs / "python", ALTERNATIVES / "stock.py", folder / "first.csv"],
        STOCK_DATABASE=database or str(folder / "stock.sqlite3"),
    )
    yield (
        "Importing 100,000 rows, s",
        "django-import-export",
        theirs,
        timed("import", folder / "first.csv", "--dataset", "made-up", "--approve")[0],
    )
    timed("import", folder / "rest.csv", "--dataset", "made-up", "--approve")
    if database:
        connection.cursor().execute("VACUUM ANALYZE")  # As autovacuum would have by the time anyone asks.
    filters, faceted = list(page_filters(1)), list(page_filters(2))

    def streamed(address):
        start = time.perf_counter()
        with session.get(address, stream=True) as response:
            assert sum(piece.count(b"\n") for piece in response.iter_content(2**20)) > 500_000
        return time.perf_counter() - start

    def with_facets(query):
        unordered = {name: value for name, value in query.items() if name not in ("page", "ordering")}
        assert session.get(f"{api}facets/", params=unordered | {"facet": ["alloy", "ph_category", "technique"]}).ok
        return session.get(api, params=query)

    with corrdb_web() as address:
        api = f"{address}/api/v1/measurements/"
        page = milliseconds(lambda query: session.get(api, params=query[0]), filters, 0.95)
        facets, export = milliseconds(lambda query: with_facets(query[0]), faceted, 0.95), streamed(f"{api}export/")
        changed = milliseconds(
            lambda query: touch_datasets() or session.get(api, params=query[0]), list(page_filters(3)), 0.95
        )
    yield "A filtered page just after a write, p95 ms", "none", None, changed
    stock = [
        programs / "gunicorn",
        "--chdir",
        ALTERNATIVES,
        "--bind",
        "127.0.0.1:PORT",
        "--workers",
        "2",
        "--threads",
        "4",
        "stock",
    ]
    with server(stock, "/rows/", STOCK_DATABASE=database or sqlite) as address:
        yield (
            "A filtered page, p95 ms",
            "stock DRF",
            milliseconds(lambda query: session.get(f"{address}/rows/", params=query[1]), filters, 0.95),
            page,
        )
    if database:
        yield from [
            ("The same with three facets, p95 ms", "none", None, facets),
            ("Exporting 500,000 rows, s", "none", None, export),
        ]
        return
    limits = {
        "sql_time_limit_ms": 60000,
        "facet_time_limit_ms": 60000,
        "max_csv_mb": 0,
        "suggest_facets": "off",
        "cache_size_kb": 65536,
    }
    datasette = [
        programs / "datasette",
        sqlite,
        "-p",
        "PORT",
        *(word for pair in limits.items() for word in ("--setting", *pair)),
    ]
    with server(datasette, "/-/versions.json") as address:
        table, base = f"{address}/corrdb/datasets_measurement", {"state": "approved", "_size": 100, "_shape": "objects"}
        yield (
            "A filtered page, p95 ms",
            "Datasette",
            milliseconds(lambda query: session.get(f"{table}.json", params=base | query[2]), filters, 0.95),
            page,
        )
        base["_facet"] = ["alloy_id", "ph_category", "technique_id"]
        yield (
            "The same with three facets, p95 ms",
            "Datasette",
            milliseconds(lambda query: session.get(f"{table}.json", params=base | query[2]), faceted, 0.95),
            facets,
        )
        yield "Exporting 500,000 rows, s", "Datasette", streamed(f"{table}.csv?_stream=on&_size=max&_labels=on"), export
