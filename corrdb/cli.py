"""The `corrdb` command. It answers --help without loading Django."""

import gc
import os
import sys

USAGE = """\
corrdb: corrosion-inhibitor data, with models that retrain as it grows

  corrdb start      run the web server, workers and scheduler
  corrdb fetch      download and import public collections
  corrdb import     import a table of measurements
  corrdb export     write measurements as CSV, XLSX, Parquet, SDF or JSON
  corrdb train      train a model
  corrdb compare    rank recipes on a model's data
  corrdb predict    predict for a SMILES, a name or a file
  corrdb suggest    choose the candidates to test next
  corrdb serve      promote, pin or roll back a version
  corrdb backup     write the whole installation to one archive
  corrdb restore    load such an archive into a new installation
  corrdb password   give a user a new password and a one-time sign-in link
  corrdb token      make an API token

“corrdb COMMAND --help” gives a command's options, and “corrdb help” lists Django's own commands too.
Data is kept in CORRDB_HOME, by default in your user data folder."""


def main() -> None:
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        print(USAGE)
        return
    if sys.argv[1:] == ["--version"]:
        from importlib.metadata import version

        print(version("corrdb"))
        return
    gc.set_threshold(50_000)  # With the default, much of any work on many rows goes on looking for cycles.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, on the cores that our own workers need.
    os.environ["DJANGO_SETTINGS_MODULE"] = "corrdb.settings"
    from django.core.management import execute_from_command_line

    try:
        execute_from_command_line(["corrdb", *sys.argv[1:]])
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # Whoever read our output has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
