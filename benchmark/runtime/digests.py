"""Hashes of settings, tables and files: with `code_hashes`, the keys of every cache."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import xxhash

from benchmark.arrays import Array
from benchmark.runtime.watching import file_version

_file_digests: dict[str, tuple[int, str]] = {}


def digest(*parts: object) -> str:
    """A hash of JSON-like values; anything else counts by its `repr`."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True, default=repr).encode())


def array_digest(array: Array) -> str:
    return digest(array.shape, array.dtype.str, xxhash.xxh3_128_hexdigest(array.tobytes()))


def table_digest(table: pd.DataFrame) -> str:
    rows = pd.util.hash_pandas_object(table, index=False, categorize=False)
    return digest(list(table.columns), xxhash.xxh3_128_hexdigest(rows.to_numpy().tobytes()))


def files_digest(paths: Iterable[Path]) -> str:
    """A hash of these files' names and contents."""
    return digest({path.name: file_digest(path) for path in paths})


def file_digest(path: Path) -> str:
    # A sweep's cells share their files, and many galaxies may lie on one frame.
    current = hash(file_version(path))
    known_version, known = _file_digests.get(str(path), (None, ""))
    if known_version != current:
        with path.open("rb") as file:
            known = hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
        _file_digests[str(path)] = current, known
    return known
