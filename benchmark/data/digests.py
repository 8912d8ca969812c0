"""Hashes of settings, files and code: the keys of every cache."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import xxhash

from benchmark.arrays import Array
from benchmark.code_hashes import source_hash
from benchmark.data.images import ImageSource
from benchmark.data.places import file_version

# Too large to read, so they count by their release.
_LEARNERS = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn", "torch": "torch", "timm": "timm"}
_file_digests: dict[str, tuple[int, str]] = {}


def digest(*parts: object) -> str:
    """A hash of JSON-like values; anything else counts by its `repr`."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True, default=repr).encode())


def array_digest(array: Array) -> str:
    return digest(array.shape, array.dtype.str, xxhash.xxh3_128_hexdigest(array.tobytes()))


def table_digest(table: pd.DataFrame) -> str:
    rows = pd.util.hash_pandas_object(table, index=False, categorize=False)
    return digest(list(table.columns), xxhash.xxh3_128_hexdigest(rows.to_numpy().tobytes()))


def source_digest(source: ImageSource) -> str:
    """A hash of a galaxy's file contents and of how they are read. Moving the files does not change it."""
    try:
        contents = [_file_digest(path) for path in source.paths]
    except (OSError, ValueError):
        contents = [f"unreadable {source}"]
    return digest(contents, source.bands, source.position, source.stamp_size)


def files_digest(paths: Iterable[Path]) -> str:
    """A hash of these files' names and contents."""
    return digest({path.name: _file_digest(path) for path in paths})


def code_digest(*modules: str) -> str:
    """A hash of these imported modules, of the code that they import, and of the learners' releases."""
    others = [name for name in modules if name.partition(".")[0] not in _LEARNERS]
    return digest(source_hash(*others), _learner_releases())


def modules_of(part: object) -> set[str]:
    """The modules that define a dataclass and the dataclasses among its settings."""
    if isinstance(part, dict | list | tuple):
        return {
            name for item in (part.values() if isinstance(part, dict) else part) for name in modules_of(item)
        }
    if is_dataclass(part):
        return {type(part).__module__} | modules_of(
            [getattr(part, field.name, None) for field in fields(part)]
        )
    return set()


@cache
def _learner_releases() -> list[str]:
    return [version(name) for name in _LEARNERS.values()]


def _file_digest(path: Path) -> str:
    # A sweep's cells share their files, and many galaxies may lie on one frame.
    version = hash(file_version(path))
    known_version, known = _file_digests.get(str(path), (None, ""))
    if known_version != version:
        with path.open("rb") as file:
            known = hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
        _file_digests[str(path)] = version, known
    return known
