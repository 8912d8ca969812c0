"""Spare cores fit a sweep's last cells into the cache, while its own process works from the first.

A helper records nothing. So one that fails or is killed costs only time: its cell then makes the fit itself.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import hydra.version
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.hydra import Hydra
from hydra.conf import HydraConf
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from joblib.externals.loky import ProcessPoolExecutor, wait
from threadpoolctl import threadpool_limits

from benchmark.runtime.code_hashes import remembering_digests
from benchmark.runtime.parallel import core_count
from benchmark.workflows.sweep.config import Config, resolved

_MOST_HELPERS = 4  # recording takes a fifth of a sweep, and only its own process records
_WORTH_HELPERS_SECONDS = 15.0
_IDLE_SECONDS = 10  # then a helper ends, as it must if its sweep was killed
_MOST_LIGHT_GALAXIES = 5000
# Any other library may want a GPU, or all the cores.
_LIGHT_LIBRARIES = {"PIL", "astropy", "imblearn", "llvmlite", "numba", "numpy", "pandas", "scipy", "sklearn"}


@dataclass
class Helpers:
    """`arguments` are the sweep's overrides, as they were given."""

    arguments: Sequence[str]
    _pool: Any = None
    _jobs: Sequence[Any] = ()
    _pace: float = 1.0  # the seconds of the latest light cell; few take less

    @contextmanager
    def fitting(self, launch: HydraConf, config: Config, n_galaxies: int) -> Iterator[None]:
        """Around a cell's work. A light cell has one thread in any process, so that all fit it alike."""
        if not _is_light(config, n_galaxies):
            wait(self._jobs)  # it needs every core
            yield
            return
        if self._pool is None and _runs_in_turn(launch) and core_count() > 1:
            self._start_if_worth(launch)
        began = time.perf_counter()
        with threadpool_limits(1):
            yield
        self._pace = time.perf_counter() - began

    def stop(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)

    def _start_if_worth(self, launch: HydraConf) -> None:
        listed = [f"{key}={values}" for key, values in (launch.sweeper.params or {}).items()]
        parser = OverridesParser.create(loader := GlobalHydra.instance().config_loader())
        overrides = parser.parse_overrides([*listed, *self.arguments])
        later = BasicSweeper.split_arguments(overrides, None)[0][int(launch.job.num) + 1 :]
        if self._pace * len(later) < _WORTH_HELPERS_SECONDS:
            return
        count = min(core_count() - 1, _MOST_HELPERS)
        self._pool = ProcessPoolExecutor(count, timeout=_IDLE_SECONDS, env={"OMP_NUM_THREADS": "1"})
        self._jobs = [
            self._pool.submit(
                _fit_folds, loader.get_search_path(), launch.job.config_name, cell, helper, count
            )
            for cell in reversed(later)
            for helper in range(count)
        ]


def _runs_in_turn(launch: HydraConf) -> bool:
    """Is this a listed sweep whose cells all run in this process?"""
    plugins = launch.launcher._target_, launch.sweeper._target_
    return "num" in launch.job and all(name.startswith("hydra._internal.core_plugins.") for name in plugins)


def _is_light(config: Config, n_galaxies: int) -> bool:
    from benchmark.methods.fitting import libraries_of

    return n_galaxies <= _MOST_LIGHT_GALAXIES and libraries_of(config["method"]) <= _LIGHT_LIBRARIES


def _fit_folds(configs: ConfigSearchPath, name: str | None, cell: list[str], first: int, step: int) -> None:
    from benchmark.methods.fitting import fit_or_load
    from benchmark.workflows.sweep.dataset import prepare

    if not GlobalHydra.instance().is_initialized():
        hydra.version.setbase("1.3")
        Hydra.create_main_hydra2("morphbench", configs)
    config = resolved(hydra.compose(name, cell))
    with remembering_digests():
        dataset = prepare(config)
        if _is_light(config, len(dataset.labels)):
            with threadpool_limits(1):
                for training in islice(dataset.trainings(config), first, None, step):
                    fit_or_load(config["method"], training)
