"""Spare cores fit a sweep's last cells into the cache, while its own process works from the first.

A helper records nothing. So one that fails or is killed costs only time: its cell then makes the fit itself.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice

import hydra.version
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.hydra import Hydra
from hydra.conf import HydraConf
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from threadpoolctl import threadpool_limits

from benchmark.runtime.code_hashes import remembering_digests
from benchmark.runtime.parallel import core_count
from benchmark.workflows.sweep.config import Config, resolved

_MOST_HELPERS = 4  # recording takes a fifth of a sweep, and only its own process records
_WORTH_HELPERS_SECONDS = 15.0
_MOST_LIGHT_GALAXIES = 5000
# Any other library may want a GPU, or all the cores.
_LIGHT_LIBRARIES = {"PIL", "astropy", "imblearn", "llvmlite", "numba", "numpy", "pandas", "scipy", "sklearn"}


@dataclass
class Helpers:
    """`arguments` are the sweep's overrides, as they were given."""

    arguments: Sequence[str]
    _processes: list[subprocess.Popen[bytes]] = field(default_factory=list)
    _pace: float = 1.0  # the seconds of the latest light cell; few take less

    @contextmanager
    def fitting(self, launch: HydraConf, config: Config, n_galaxies: int) -> Iterator[None]:
        """Around a cell's work. A light cell has one thread in any process, so that all fit it alike."""
        if not _is_light(config, n_galaxies):
            self.stop()  # it needs every core
            yield
            return
        if not self._processes and _runs_in_turn(launch) and core_count() > 1:
            self._start_if_worth(launch)
        began = time.perf_counter()
        with threadpool_limits(1):
            yield
        self._pace = time.perf_counter() - began

    def stop(self) -> None:
        while self._processes:
            (process := self._processes.pop()).kill()
            process.communicate()

    def _start_if_worth(self, launch: HydraConf) -> None:
        listed = [f"{key}={values}" for key, values in (launch.sweeper.params or {}).items()]
        loader = GlobalHydra.instance().config_loader()
        overrides = OverridesParser.create(loader).parse_overrides([*listed, *self.arguments])
        later = BasicSweeper.split_arguments(overrides, None)[0][int(launch.job.num) + 1 :]
        if self._pace * len(later) < _WORTH_HELPERS_SECONDS:
            return
        count, level = (
            min(core_count() - 1, _MOST_HELPERS),
            logging.getLogger("benchmark").getEffectiveLevel(),
        )
        for number in range(count):
            folds = slice(number, None, count)
            self._start(_Share(loader.get_search_path(), launch.job.config_name, later[::-1], folds, level))

    def _start(self, share: "_Share") -> None:
        command = [sys.executable, "-P", "-c", f"import {__name__} as module; module.serve()"]
        settings = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
        with suppress(OSError):  # the sweep can do without
            # Its own process group keeps Ctrl-C from it; the sweep stops it.
            process = subprocess.Popen(command, stdin=subprocess.PIPE, env=settings, process_group=0)
            self._processes.append(process)
            assert process.stdin is not None
            process.stdin.write(pickle.dumps(share))
            process.stdin.flush()


@dataclass(frozen=True)
class _Share:
    """One helper's work: these folds of each of these cells."""

    config_folders: ConfigSearchPath
    config_name: str | None
    cells: list[list[str]]
    folds: slice
    log_level: int

    def fit(self, cell: list[str]) -> None:
        from benchmark.methods.fitting import fit_or_load
        from benchmark.workflows.sweep.dataset import prepare

        log = logging.getLogger("benchmark")
        log.setLevel(logging.ERROR)  # the cell itself will speak of its galaxies, but not of a cached fit
        dataset = prepare(config := resolved(hydra.compose(self.config_name, cell)))
        if _is_light(config, len(dataset.labels)):
            log.setLevel(self.log_level)
            with threadpool_limits(1):
                for training in islice(dataset.trainings(config), self.folds.start, None, self.folds.step):
                    fit_or_load(config["method"], training)


def serve() -> None:
    """The life of a helper. Its input closes when the sweep ends, in whatever way."""

    def end_with_the_sweep() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    share: _Share = pickle.load(sys.stdin.buffer)
    threading.Thread(target=end_with_the_sweep, daemon=True).start()
    logging.getLogger("benchmark").addHandler(logging.StreamHandler())
    hydra.version.setbase("1.3")
    Hydra.create_main_hydra2("morphbench", share.config_folders)
    with remembering_digests():
        for cell in share.cells:
            with suppress(Exception):  # the cell will report it
                share.fit(cell)


def _runs_in_turn(launch: HydraConf) -> bool:
    """Is this a listed sweep whose cells all run in this process?"""
    plugins = launch.launcher._target_, launch.sweeper._target_
    are_basic = all(name.startswith("hydra._internal.core_plugins.") for name in plugins)
    return are_basic and launch.mode == RunMode.MULTIRUN


def _is_light(config: Config, n_galaxies: int) -> bool:
    from benchmark.methods.fitting import libraries_of

    return n_galaxies <= _MOST_LIGHT_GALAXIES and libraries_of(config["method"]) <= _LIGHT_LIBRARIES
