"""Servers to time, and clocks."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import requests

from tests.services import free_port, wait_for

ALTERNATIVES = Path(__file__).parents[1] / "alternatives"


@contextmanager
def server(command, ready, **environment):
    def answers():
        with suppress(requests.ConnectionError):
            return requests.get(address + ready, timeout=60).ok

    port = str(free_port())
    address, words = f"http://127.0.0.1:{port}", [str(word).replace("PORT", port) for word in command]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, env=os.environ | environment, process_group=0, **quiet) as process:
        try:
            wait_for(answers)
            time.sleep(10)  # Each server may finish loading whatever it loads.
            yield address
        finally:
            os.killpg(process.pid, 15)


def corrdb_web():
    return server([sys.executable, "-m", "corrdb", "web", "--bind", "127.0.0.1:PORT"], "/healthz")


def new_session():
    session = requests.Session()
    session.trust_env = False
    return session


def signed_in():
    from django.contrib.auth.models import User

    from corrdb.accounts import new_token

    session = new_session()
    session.headers["Authorization"] = f"Token {new_token(User.objects.get_or_create(username='reader')[0])}"
    return session


def milliseconds(call, inputs, quantile=0.5, warm=5):
    """The first few inputs only warm the server."""
    times = []
    for one in inputs:
        start = time.perf_counter()
        response = call(one)
        times.append(1000 * (time.perf_counter() - start))
        assert getattr(response, "ok", True), response.text
    return float(np.quantile(times[warm:], quantile))


def seconds_of(command, **environment):
    return float(
        subprocess.run(command, env=os.environ | environment, check=True, stdout=subprocess.PIPE).stdout.split()[0]
    )
