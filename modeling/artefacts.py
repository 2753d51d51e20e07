"""Fitted predictors as files: checksummed, and read without ever unpickling."""

import hashlib
import threading
import zipfile
from functools import lru_cache
from typing import TYPE_CHECKING

from django.core.files.base import ContentFile

from datasets.snapshots import Damaged, read_verified
from modeling.answers import unpack
from modeling.models import Version
from modeling.recipes import libraries

if TYPE_CHECKING:
    from modeling.learning.predictor import Predictor
_LOADING = threading.Lock()


def store(version: Version, predictor: "Predictor") -> None:
    from skops import io

    data = io.dumps(predictor, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    version.checksum, version.libraries = hashlib.sha256(data).hexdigest(), libraries()
    version.artefact.save(f"{version.checksum}.skops", ContentFile(data), save=False)


def read(version: Version) -> bytes:
    if not version.artefact:
        raise Damaged(f"The file of {version} is no longer kept.")
    decisive = ["format", "rdkit", "scikit-learn"]
    if any(name.startswith("xtb:") for name in version.feature_names):
        decisive.append("tblite")
    if changed := [name for name in decisive if version.libraries[name] != libraries().get(name)]:
        raise Damaged(f"{version} was built with another version of {' and '.join(changed)}.")
    return read_verified(version.artefact, version.checksum)


def is_usable(version: Version) -> bool:
    try:
        read(version)
    except Damaged:
        return False
    return True


@lru_cache(maxsize=4)
def _load(version: Version, checksum: str) -> "Predictor":
    return unpack(read(version))


def load(version: Version) -> "Predictor":
    with _LOADING:  # Requests that meet a new version together wait for one loading.
        return _load(version, version.checksum)
