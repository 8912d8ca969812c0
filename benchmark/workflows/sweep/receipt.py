"""Answer a repeated command from a receipt, if no file that decided its cells has changed since.

Finding the cells in the store takes seconds, most of them to import MLflow and the methods. A receipt is kept
only where files tell the whole story: our own configs and code, a catalogue file, and our own store.
"""

import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pandas as pd

from benchmark.runtime.digests import digest
from benchmark.runtime.libraries import INSTALLED, is_installed
from benchmark.runtime.places import cache_folder, data_root, home
from benchmark.runtime.sealed import read_sealed, write_sealed
from benchmark.runtime.watching import Versions, versions_of, watching_files
from benchmark.tracking.location import own_database, own_uri, tracking_uri

# No folder of configs, no setting of Hydra's own, and no interpolation, which may read the clock.
_PLAIN_ARGUMENT = re.compile(r"-m|--multirun|-cn|--config-name|\w+|(?![+~]*hydra)[\w+~][\w.+/]*=[^$]*")
_PACKAGES = ("benchmark", "benchmark.conf", "benchmark.experiments")


def with_receipt(arguments: Sequence[str], run: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """The cells that `run` gives for a command with these arguments."""
    if not (all(map(_PLAIN_ARGUMENT.fullmatch, arguments)) and tracking_uri() == own_uri()):
        return run()
    key = digest(arguments, Path.cwd(), Path.home(), data_root(), sys.executable, sys.path)
    path = home() / "cache" / "receipts" / key
    if (cells := _redeemed(path)) is not None:
        return cells
    code = versions_of([*INSTALLED, *_own_files()])
    with watching_files() as inputs:
        cells = run()
    store = versions_of([own_database(), Path(f"{own_database()}-wal")])
    if _runs_no_other_code() and _files_decide(cells, inputs):
        with suppress(OSError):  # the cells are safe in the store
            _write(cache_folder("receipts") / key, code | inputs | store, cells)
    return cells


def _write(path: Path, versions: Versions, cells: pd.DataFrame) -> None:
    reused = cells.replace({"outcome": {"finished": "reused"}}).to_dict("list")
    receipt = {"files": list(versions), "versions": digest(versions), "cells": reused}
    write_sealed(path, json.dumps(receipt).encode())


def _redeemed(path: Path) -> pd.DataFrame | None:
    if (content := read_sealed(path)) is None:
        return None
    receipt = json.loads(bytes(content))
    holds = digest(versions_of(receipt["files"])) == receipt["versions"] and _runs_no_other_code()
    return pd.DataFrame(receipt["cells"]) if holds else None


def _files_decide(cells: pd.DataFrame, inputs: Versions) -> bool:
    from benchmark.tracking.store import Store

    runs = Store().current_among(run_ids := set(cells["run_id"].dropna()))
    named = [run.params["dataset.path"] for run in runs if "dataset.path" in run.params]
    paths = [Path(name).expanduser().absolute() for name in named]
    return (
        0 < len(runs) == len(run_ids)
        # A folder may gain an image anywhere, and an unreadable image may have been the disk's fault.
        and all(str(path) in inputs and path.is_file() for path in paths)
        and all(run.params["dataset.skip_unreadable"] == "False" for run in runs)
    )


def _runs_no_other_code() -> bool:
    """Is each loaded module ours, or an installed library's?"""
    specs = (getattr(module, "__spec__", None) for module in list(sys.modules.values()))
    return all(
        spec.name.partition(".")[0] == "benchmark" or is_installed(spec.origin)
        for spec in specs
        if spec and spec.has_location
    )


def _own_files() -> Iterable[Path]:
    folders = [Path(folder) for name in _PACKAGES for folder in import_module(name).__path__]
    return (path for folder in folders for kind in ("*.py", "*.yaml") for path in folder.rglob(kind))
