import warnings

from celery import Celery
from django.conf import settings

warnings.filterwarnings("ignore", "The ``noload`` loader strategy")  # Kombu's, and of no use to whoever starts corrdb.

app = Celery("corrdb")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["jobs", "modeling"])
app.set_default()


def tune_embedded_queue() -> None:
    if settings.EMBEDDED_QUEUE:
        from kombu.transport.sqlalchemy import Transport

        Transport.polling_interval = 0.1
