"""Hashes of settings, files and code: the keys of every cache."""

import ast
import json
import sys
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import xxhash

from benchmark.arrays import Array
from benchmark.data.images import ImageSource
from benchmark.data.places import file_version

_PACKAGE = Path(__file__).parents[1]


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
        contents = [_file_digest(path, file_version(path)) for path in source.paths]
    except (OSError, ValueError):
        contents = [f"unreadable {source}"]
    return digest(contents, source.bands, source.position, source.stamp_size)


def code_digest(*modules: str) -> str:
    """A hash of these imported modules, of all of ours that they import, and of the learners' releases."""
    files: set[Path] = set()
    pending = [Path(file) for name in modules if (file := getattr(sys.modules.get(name), "__file__", None))]
    while pending:
        if (file := pending.pop()) not in files and file.suffix == ".py":
            files.add(file)
            pending += _parse(file)[1]
    return digest(sorted(_parse(file)[0] for file in files), _learner_releases())


@cache
def _learner_releases() -> list[str]:
    return [version(name) for name in ("scikit-learn", "imbalanced-learn", "torch", "timm")]


@lru_cache(maxsize=2**17)  # a sweep's cells share their files, and many galaxies may lie on one frame
def _file_digest(path: Path, _version: object) -> str:
    hasher = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            hasher.update(block)
    return hasher.hexdigest()


@cache
def _parse(file: Path) -> tuple[str, list[Path]]:
    """A module's hash, which ignores comments and layout, and the files of ours that it imports."""
    tree = ast.parse(file.read_bytes())
    names = [
        name
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("benchmark.")
        for name in [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    ]
    imported = [_PACKAGE.joinpath(*name.split(".")[1:]).with_suffix(".py") for name in names]
    return digest(ast.dump(tree)), [path for path in imported if path.is_file()]
