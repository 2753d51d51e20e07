import threading
from contextlib import suppress
from typing import Any

from django.core.management import CommandParser
from django.core.wsgi import get_wsgi_application
from django.db import DatabaseError, connections
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication

from corrdb.management.base import CorrdbCommand
from corrdb.processes import follow_parent
from datasets import scanning
from datasets.snapshots import Damaged
from modeling import artefacts, serving


def _warm(worker: object) -> None:
    """Load the default model, and a copy of many rows, while the first visitor is still on their way."""

    def load() -> None:
        with suppress(serving.NoModel, Damaged, DatabaseError):
            scanning.current_copy()
            artefacts.load(serving.find_version(None))
        connections.close_all()

    threading.Thread(target=load, daemon=True).start()


class Server(BaseApplication):
    def __init__(self, **settings: Any) -> None:
        self.settings = settings
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.settings.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        get_resolver().url_patterns  # noqa: B018  Imported once here, the views are shared by every worker.
        connections.close_all()
        return get_wsgi_application()


class Command(CorrdbCommand):
    help = "Run the web server alone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--bind", default="127.0.0.1:8000")
        parser.add_argument("--workers", type=int, default=2)

    def handle(self, bind: str, workers: int, **options: Any) -> None:
        follow_parent()
        Server(
            bind=bind,
            workers=workers,
            threads=4,
            preload_app=True,
            timeout=120,
            graceful_timeout=4,
            loglevel="warning",
            control_socket_disable=True,
            post_worker_init=_warm,
        ).run()
