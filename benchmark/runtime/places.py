"""Where morphbench keeps things, and how it writes them."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from platformdirs import user_data_dir

LastingCache = Literal["classify", "copies", "downloads", "fits", "models", "receipts", "simulated", "steps"]
CacheName = LastingCache | Literal["shards", "sweeps"]  # each job clears its own part of these
READY_MODEL = Path(__file__).parents[1] / "models" / "ready"


def home() -> Path:
    """The folder of the MLflow store, its artifacts and the cache."""
    return Path(os.environ.get("MORPHBENCH_HOME") or user_data_dir("morphbench")).expanduser().resolve()


def data_root() -> Path:
    """The folder of the named data sets."""
    return Path(os.environ.get("MORPHBENCH_DATA") or home() / "data").expanduser().resolve()


def cache_folder(name: CacheName, *parts: str) -> Path:
    """A folder of things that can be computed again; deleting it loses no result."""
    folder = home().joinpath("cache", name, *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def as_paths(given: Iterable[Path | str] | Path | str) -> list[Path]:
    return [Path(given)] if isinstance(given, Path | str) else [Path(path) for path in given]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path that becomes `path` only if the block succeeds, so no reader sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
