"""Run one cell of a sweep: one method on one cut of one data set, recorded as one MLflow run."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager

import pandas as pd

from benchmark import __version__
from benchmark.arrays import Mask
from benchmark.data.copies import seen_among
from benchmark.data.fingerprints import from_hex
from benchmark.data.targets import TRUTH_PREFIX
from benchmark.errors import UserError, some_of
from benchmark.evaluation.estimates import estimate_table
from benchmark.evaluation.predictions import prediction_table
from benchmark.methods.fitting import build, code_version, fit_or_load
from benchmark.methods.method import Predictor
from benchmark.methods.training import blinded
from benchmark.runtime.code_hashes import code_digest
from benchmark.runtime.digests import digest, table_digest
from benchmark.tracking.store import Store
from benchmark.tracking.stored_run import StoredRun
from benchmark.workflows.sweep.cell_record import CellResult, record
from benchmark.workflows.sweep.config import Config, flattened
from benchmark.workflows.sweep.dataset import Dataset, prepare

log = logging.getLogger(__name__)

_SETTINGS = ("dataset", "task", "method", "balance", "split", "budget", "k_min", "max_train", "seed")
_Fitting = Callable[[Config, int], AbstractContextManager[None]]


def cell_name(config: Config) -> str:
    """Such as `gz2 three_class googlenet K>=5 smote`; defaults are left out."""
    return " ".join(_name_parts(config, "dataset", "task") + _varying_parts(config))


def _run_name(config: Config) -> str:
    """MLflow's table cuts a name short, so what a sweep varies comes first."""
    return " ".join(_varying_parts(config) + _name_parts(config, "dataset", "task"))


def _varying_parts(config: Config) -> list[str]:
    cut = [f"K>={config['k_min']}"] * bool(config["k_min"])
    numbers = [f"{key}={config[key]}" for key in ("max_train", "seed") if config[key]]
    return [*_name_parts(config, "method"), *cut, *_name_parts(config, "balance"), *numbers]


def _name_parts(config: Config, *groups: str) -> list[str]:
    names = (str(config[group]["name"]) for group in groups)
    return [name for name in names if name not in ("as_labelled", "none")]


def run_cell(config: Config, fitting: _Fitting) -> tuple[StoredRun, bool]:
    """The cell's finished run, and whether it was there already. A failure is recorded, then raised.

    The work is done within `fitting`, which gets the config and the number of galaxies.
    """
    store, experiment = Store(), str(config["experiment_name"])
    settings = {key: config[key] for key in _SETTINGS}
    params = {
        key.removesuffix(".name"): value for key, value in flattened(settings).items() if value != "null"
    }
    tags = {"settings_key": digest(settings), "morphbench_version": __version__}
    try:
        dataset = prepare(config)
    except UserError:
        tags["cell_key"] = tags["settings_key"]
        with (
            store.holding(experiment, tags["cell_key"]),
            store.recording(experiment, _run_name(config), params, tags),
        ):
            raise
    tags |= {
        "data_fingerprint": dataset.fingerprint(),
        "code_version": digest(code_version(config["method"]), code_digest(Dataset)),
    }
    # The run also stores the catalogue's other columns, for the report, and scores that this code computes.
    tags["cell_key"] = digest(
        tags, table_digest(dataset.galaxies.table), code_digest(_fit_and_predict, record)
    )

    store.close_abandoned(experiment)
    with store.holding(experiment, tags["cell_key"]):
        if finished := store.reuse(experiment, tags["cell_key"]):
            return finished, True
        with store.recording(experiment, _run_name(config), params, tags) as run:
            _check_unseen(config, dataset)
            log.info("%s: %s", cell_name(config), dataset.summary())
            with fitting(config, len(dataset.labels)):
                record(run, cell_name(config), config, dataset, _fit_and_predict(config, dataset))
    stored = store.run(run.run_id)
    assert stored is not None
    return stored, False


def _check_unseen(config: Config, dataset: Dataset) -> None:
    tested, method = dataset.galaxies.table[dataset.tested], build(config["method"])
    known = tested["id"].isin(method.seen_ids()).to_numpy()
    if dataset.galaxies.kind and (images := sorted(method.seen_images())):
        known = known | seen_among(from_hex(tested["pixel_hash"]), from_hex(images))
    if seen := tested["id"][known].tolist():
        raise UserError(
            f"These settings were tuned on {len(seen):,} of the test galaxies or their copies "
            f"({some_of(seen, 3)}). Use the holdout split and split.seed that 'tune' used, "
            "or tune on other galaxies."
        )


def _fit_and_predict(config: Config, dataset: Dataset) -> CellResult:
    galaxies, classes = blinded(dataset.galaxies), dataset.classes

    def predict(fit: Predictor, rows: Mask, fold: int) -> tuple[pd.DataFrame, float]:
        part = galaxies.take(rows)
        if targets := list(dataset.targets):
            answers, flags, seconds = fit.predict_among(targets, part)
            truth = pd.DataFrame(dataset.labels[rows], columns=targets).add_prefix(TRUTH_PREFIX)
            return estimate_table(part.table["id"], targets, answers, flags).join(
                truth.assign(fold=fold)
            ), seconds
        probabilities, flags, seconds = fit.predict_among(classes, part)
        table = prediction_table(part.table["id"], classes, probabilities, flags)
        return table.assign(truth=pd.Series(dataset.labels[rows], dtype="str"), fold=fold), seconds

    fits = [fit_or_load(config["method"], training) for training in dataset.trainings(config)]
    folds = list(enumerate(zip(fits, dataset.folds, strict=True)))
    tests, seconds = zip(*(predict(fit, fold.test, number) for number, (fit, fold) in folds), strict=True)
    validations = [predict(fit, fold.validation, number)[0] for number, (fit, fold) in folds]
    test, validation = (
        pd.concat(tables).sort_values("id", ignore_index=True) for tables in (tests, validations)
    )
    return CellResult(fits, test, validation, sum(seconds))
