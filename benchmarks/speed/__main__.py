"""corrdb beside each alternative on the same work, over loopback. No timed request is a repeat of another."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from benchmarks.common import install, print_table
from benchmarks.speed.data import data
from benchmarks.speed.models import models
from benchmarks.speed.search import search
from tests.services import Postgres


def main():
    parts = {"models": models, "data": data, "search": search}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path, help="a virtual environment with alternatives/requirements.txt")
    parser.add_argument("part", choices=parts)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        database = stack.enter_context(Postgres()).url if options.postgres else ""
        install("datacortech", "cordata", "excorr", database=database)
        rows = []
        for job, name, theirs, ours in parts[options.part](options.environment.resolve() / "bin", database):
            print(job, name, theirs, ours, file=sys.stderr, flush=True)
            rows.append([job, name, theirs, ours, theirs and theirs / ours])
    print_table(["Job", "Beside", "Theirs", "corrdb", "Ratio"], rows)


if __name__ == "__main__":
    main()
