"""What a user waits for: commands, pages and the admin, as an installation grows. Every figure is in milliseconds."""

import os
import time

import numpy as np
import requests

from benchmarks import made_up
from benchmarks.common import install, print_table, scratch, timed
from benchmarks.speed.timing import corrdb_web
from tests.installation import Installation

PAGES = """/ /explore/?efficiency_min={n} /explore/?view=table&metal=Fe&efficiency_min={n}
    /explore/?view=plots&efficiency_min={n} /search/?q={name} /substances/{substance}/ /sources/{source}/ /datasets/
    /predict/?q={smiles}&alloy=Fe /models/all/ /admin/ /admin/datasets/measurement/?p={n}
    /admin/datasets/measurement/{row}/change/ /admin/datasets/substance/?p={n} /admin/datasets/substance/?q={name}
    /admin/datasets/substance/{substance}/change/ /admin/datasets/source/ /admin/modeling/version/""".split()


def pages():
    from django.contrib.auth.models import User
    from django.test import Client

    from datasets.models import Measurement

    client, session, times = Client(), requests.Session(), {page: [] for page in PAGES}
    client.force_login(User.objects.get(username="admin"))
    session.cookies.update({name: cookie.value for name, cookie in client.cookies.items()})
    rows = Measurement.objects.exclude(source=None).exclude(substance=None).order_by("uuid")[:9]
    with corrdb_web() as address:
        for n, (row, name) in enumerate(
            zip(rows, "acid azole thio amine sodium benz pyri phos quin".split(), strict=True)
        ):
            values = {
                "n": n % 3 + 1,
                "row": row.pk,
                "substance": row.substance_id,
                "source": row.source_id,
                "name": name,
            }
            for page in PAGES:
                start = time.perf_counter()
                response = session.get(address + page.format(**values, smiles="C" * (n + 3) + "S"))
                times[page].append(1000 * (time.perf_counter() - start))
                assert (response.status_code, response.history) == (200, []), page
    return {f"`{page.split('&')[0].removesuffix('={n}')}`": np.median(taken[2:]) for page, taken in times.items()}


def snapshot():
    from datasets.models import Dataset
    from datasets.models.base import touch_datasets
    from datasets.snapshots import take_snapshot

    touch_datasets()
    start = time.perf_counter()
    take_snapshot(Dataset.objects.all())
    return time.perf_counter() - start


def commands():
    folder, start = scratch(), time.perf_counter()
    with Installation(folder, CORRDB_HOME=os.environ["CORRDB_HOME"]).started("--offline"):
        seconds = {"A later `start`": time.perf_counter() - start}
    seconds["`--help`"] = timed("--help")[0]
    seconds["`predict`"] = timed("predict", "all", "CCCCS", "--set", "metal=Fe")[0]
    seconds["`export`"] = timed("export")[0]
    seconds["A snapshot"] = snapshot()
    seconds["`backup`"] = timed("backup", folder / "backup.zip")[0]
    seconds["`restore`"] = timed("restore", folder / "backup.zip", CORRDB_HOME=str(folder / "restored"))[0]
    return {name: 1000 * value for name, value in seconds.items()}


def main():
    install()
    from modeling.models import Model

    timed("setup", "--offline")
    Model.objects.update(retrain_on_change=False)
    columns = [pages() | commands()]
    timed("fetch", "datacortech", "cordata", "excorr")
    timed("train", "all")
    columns.append(pages() | commands())
    made_up.measurements(110_000, seed=9).to_csv(file := scratch() / "rows.csv", index=False)
    timed("import", file, "--dataset", "made-up", "--approve")
    columns.append(pages() | commands())
    print_table(
        ["", "Starter set", "Collections", "Ten times those"],
        [[name, *(round(column[name]) for column in columns)] for name in columns[0]],
    )


if __name__ == "__main__":
    main()
