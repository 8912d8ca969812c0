"""Run a cell or a sweep through Hydra. A failing cell never stops the others."""

import logging
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import hydra.version
import pandas as pd
from hydra._internal.utils import _run_hydra, get_args_parser
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from benchmark.errors import DeclinedError, UserError, describe, is_explained
from benchmark.runtime.code_hashes import remembering_digests
from benchmark.runtime.places import cache_folder
from benchmark.tracking.location import tracking_uri
from benchmark.workflows.sweep.config import CONFIG_MODULE, plain_errors, resolved
from benchmark.workflows.sweep.fit_ahead import Helpers
from benchmark.workflows.sweep.outcomes import Outcomes
from benchmark.workflows.sweep.typed_names import as_typed, experiment_as_typed

log = logging.getLogger(__name__)

_SCORES = ("oa", "oa_low", "oa_high", "balanced_accuracy", "auc", "majority_oa", "n_test", "fit_seconds")
_NUMERIC_SCORES = ("rmse", "rmse_low", "rmse_high", "mae", "r2", "coverage", "mean_rmse")


class SweepError(UserError):
    """Some cells failed. `cells` holds the outcome of all."""

    def __init__(self, message: str, cells: pd.DataFrame) -> None:
        super().__init__(message)
        self.cells = cells


def run(*arguments: str) -> pd.DataFrame:
    """Run what Hydra's `arguments` describe, such as `run("-m", "dataset=gz1", "k_min=5,10")`.

    Returns a row for each cell: `cell`, `outcome` (finished, reused or declined), `run_id`, `reason` and the
    main scores. If any cell fails, the rest still run, and then `SweepError` is raised.
    """
    _refuse_shared_sqlite("hydra/launcher=submitit_slurm" in arguments)  # before any job is queued
    stop = None
    with tempfile.TemporaryDirectory(dir=cache_folder("sweeps")) as folder:
        outcomes = Outcomes(Path(folder))
        try:
            with plain_errors():  # first, since Hydra's error for a missing config is an OSError
                _launch(arguments, outcomes)
        except OSError as error:  # such as a full disk; the cells so far still get their summary
            stop = f"{describe(error)}. Mend that, and run the same command to do what is left."
        cells = pd.DataFrame(
            outcomes.gathered(), columns=["cell", "outcome", "run_id", "reason", *_SCORES, *_NUMERIC_SCORES]
        )
    if stop:
        raise SweepError(stop, cells)
    failed = cells[cells["outcome"] == "failed"]
    if len(cells) == 1 and cells["outcome"][0] in ("failed", "declined"):
        raise SweepError(cells["reason"][0], cells)
    if len(failed):
        raise SweepError(
            f"{len(failed)} of {len(cells)} cells failed. Run the same command to redo only those.", cells
        )
    return cells


def _task_for(outcomes: Outcomes, helpers: Helpers) -> Callable[[DictConfig], float]:
    def morphbench(config: DictConfig) -> float:  # Hydra names jobs after the function
        with remembering_digests():
            return _run_job(config, outcomes, helpers)

    return morphbench


def _run_job(job_config: DictConfig, outcomes: Outcomes, helpers: Helpers) -> float:
    from benchmark.workflows.sweep.cell import cell_name, run_cell
    from benchmark.workflows.sweep.objective import check_comparable, objective

    launch = HydraConfig.get()
    in_sweep, name = launch.mode == RunMode.MULTIRUN, " ".join(launch.overrides.task)
    outcome: dict[str, object]
    scored = None
    try:
        _refuse_shared_sqlite(in_sweep and "SlurmLauncher" in launch.launcher._target_)
        config = resolved(job_config)
        config["experiment_name"] = experiment_as_typed(config["experiment_name"], launch)
        name = cell_name(config)
        stored, reused = run_cell(config, partial(helpers.fitting, launch))
        check_comparable(stored, launch, outcomes.gathered)
        outcome = {"outcome": "reused" if reused else "finished", "run_id": stored.run_id}
        outcome |= {
            name: value for name, value in stored.metrics.items() if name in _SCORES + _NUMERIC_SCORES
        }
        scored, outcome["galaxies"] = stored, stored.tags["data_fingerprint"]
    except DeclinedError as reason:
        outcome = {"outcome": "declined", "reason": f"{job_config.method.name} declines: {reason}."}
    except Exception as error:
        outcome = {"outcome": "failed", "reason": describe(error)}
        if not is_explained(error):
            log.exception("%s:", name)
    if "reason" in outcome and in_sweep:
        log.warning("%s %s: %s", name, outcome["outcome"], outcome["reason"])
    outcomes.add(launch.job.num if in_sweep else 0, {"cell": name, **outcome})
    return objective(scored, launch)


def _refuse_shared_sqlite(on_slurm: bool) -> None:
    if on_slurm and tracking_uri().startswith("sqlite"):
        raise UserError(
            "Slurm jobs cannot safely share an SQLite store. "
            "Start 'morphbench ui --host ADDRESS' and set MLFLOW_TRACKING_URI to it."
        )


def _launch(arguments: tuple[str, ...], outcomes: Outcomes) -> None:
    """What `hydra.main` does, which would read only `sys.argv`."""
    parser = get_args_parser()
    parser.prog = "morphbench run"
    parsed = parser.parse_args(arguments)
    parsed.overrides = [as_typed(override) for override in parsed.overrides]
    setting = os.environ.get("HYDRA_FULL_ERROR", "")
    os.environ["HYDRA_FULL_ERROR"] = "1"  # otherwise Hydra prints an error and exits
    helpers = Helpers(parsed.overrides)
    try:
        hydra.version.setbase("1.3")
        with remembering_digests():
            _run_hydra(parsed, parser, _task_for(outcomes, helpers), f"pkg://{CONFIG_MODULE}", "config")
    finally:
        helpers.stop()
        os.environ["HYDRA_FULL_ERROR"] = setting
