"""Training, one prediction and screening, beside scikit-learn and MLflow."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks import made_up
from benchmarks.common import scratch, timed
from benchmarks.speed.timing import ALTERNATIVES, corrdb_web, milliseconds, new_session, seconds_of, server, signed_in

STEEL = {"alloy": "mild steel", "electrolyte": "1 M HCl", "concentration_mol_l": 0.001}


def models(programs, database):
    folder, session = scratch(), signed_in()
    timed("export", "--dataset", "excorr", "-o", folder / "excorr.csv")
    theirs = seconds_of([programs / "python", ALTERNATIVES / "forest.py", folder / "excorr.csv", folder / "model"])
    yield (
        "Training with validation on excorr, s",
        "scikit-learn",
        theirs,
        timed("train", "excorr", "--dataset", "excorr")[0],
    )
    timed("train", "all")
    compounds = made_up.compounds(100_300, seed=7)
    singles, library = [STEEL | {"smiles": smiles} for smiles in compounds[:300]], compounds[300:]
    serve = [
        programs / "mlflow",
        "models",
        "serve",
        "-m",
        folder / "model",
        "-p",
        "PORT",
        "--env-manager",
        "local",
        "--workers",
        "2",
    ]
    with server(serve, "/ping", PATH=f"{programs}:{os.environ['PATH']}", MLFLOW_DISABLE_TELEMETRY="true") as address:

        def ask(rows, caller=session):
            return caller.post(f"{address}/invocations", json={"dataframe_records": rows})

        one = milliseconds(lambda row: ask([row]), singles, warm=50)
        parts, start = (
            [[STEEL | {"smiles": s} for s in library[n : n + 500]] for n in range(0, 10_000, 500)],
            time.perf_counter(),
        )
        with ThreadPoolExecutor(4) as pool:  # On new connections: two that are kept may both lead to one worker.
            assert all(response.ok for response in pool.map(lambda rows: ask(rows, new_session()), parts))
        many = 10 * (time.perf_counter() - start)
    with corrdb_web() as address:
        yield (
            "One new molecule, median ms",
            "MLflow",
            one,
            milliseconds(lambda row: session.post(f"{address}/api/v1/predictions/", json=row), singles, warm=50),
        )
    (folder / "library.smi").write_text("\n".join(library))
    seconds, peak = timed(
        "predict", "all", folder / "library.smi", "--set", *(f"{name}={value}" for name, value in STEEL.items())
    )
    yield f"Screening 100,000, s ({peak:.0f} MB)", "MLflow, from 10,000", many, seconds
