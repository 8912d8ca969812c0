"""Run one cell of a sweep: one method on one cut of one data set, recorded as one MLflow run."""

import json
import logging
import platform
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from omegaconf import OmegaConf

from benchmark import __version__
from benchmark.arrays import Mask
from benchmark.data.digests import code_digest, digest
from benchmark.data.measurements import measure_galaxies
from benchmark.data.parallel import core_count
from benchmark.errors import UserError, some_of
from benchmark.evaluation.predictions import Predictions, prediction_table
from benchmark.evaluation.scores import overall_accuracy, summary
from benchmark.methods.fitting import build, code_version, fit_or_load
from benchmark.methods.method import Predictor
from benchmark.methods.novelty import Appearance, Familiar
from benchmark.methods.training import blinded
from benchmark.reporting.confusion import confusion_figure
from benchmark.tracking.flavor import write_mlmodel
from benchmark.tracking.store import OpenRun, Store
from benchmark.tracking.stored_run import StoredRun
from benchmark.workflows.config import Config, flattened
from benchmark.workflows.dataset import Dataset, prepare
from benchmark.workflows.model import ModelCard

log = logging.getLogger(__name__)

_SETTINGS = ("dataset", "task", "method", "balance", "split", "budget", "k_min", "max_train", "seed")
_PYFUNC_LOADER = "benchmark.workflows.pyfunc"


def cell_name(config: Config) -> str:
    """Such as `gz2 three_class googlenet K>=5 smote`; defaults are left out."""
    parts = [config[group]["name"] for group in ("dataset", "task", "method")]
    parts += [f"K>={config['k_min']}"] * bool(config["k_min"]) + [config["balance"]["name"]]
    parts += [f"{key}={config[key]}" for key in ("max_train", "seed") if config[key]]
    return " ".join(str(part) for part in parts if part not in ("as_labelled", "none"))


def run_cell(config: Config) -> tuple[StoredRun, bool]:
    """The cell's finished run, and whether it was there already. A failure is recorded, then raised."""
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
            store.recording(experiment, cell_name(config), params, tags),
        ):
            raise
    tags |= {
        "data_fingerprint": dataset.fingerprint(),
        "code_version": digest(code_version(config["method"]), code_digest("benchmark.workflows.dataset")),
    }
    tags["cell_key"] = digest(tags)

    store.close_abandoned(experiment)
    with store.holding(experiment, tags["cell_key"]):
        if finished := store.finished_run(experiment, tags["cell_key"]):
            return finished, True
        with store.recording(experiment, cell_name(config), params, tags) as run:
            _check_unseen(config, dataset)
            log.info("%s: %s", cell_name(config), dataset.summary())
            _record(run, config, dataset, _fit_and_predict(config, dataset))
    stored = store.run(run.run_id)
    assert stored is not None
    return stored, False


@dataclass(frozen=True)
class _Result:
    fits: list[Predictor]
    files: list[Path]
    test: pd.DataFrame
    validation: pd.DataFrame
    predict_seconds: float


def _check_unseen(config: Config, dataset: Dataset) -> None:
    tested = dataset.galaxies.table["id"][dataset.tested]
    if seen := sorted(build(config["method"]).seen_ids() & set(tested)):
        raise UserError(
            f"These settings were tuned on {len(seen):,} of the test galaxies ({some_of(seen, 3)}). "
            "Use the holdout split and split.seed that 'tune' used, or tune on other galaxies."
        )


def _fit_and_predict(config: Config, dataset: Dataset) -> _Result:
    galaxies, classes = blinded(dataset.galaxies), dataset.classes

    def predict(fit: Predictor, rows: Mask, fold: int) -> tuple[pd.DataFrame, float]:
        part = galaxies.take(rows)
        probabilities, flags, seconds = fit.predict_among(classes, part)
        table = prediction_table(part.table["id"], classes, probabilities, flags)
        return table.assign(truth=pd.Series(dataset.labels[rows], dtype="str"), fold=fold), seconds

    fits, files = zip(
        *(fit_or_load(config["method"], training) for training in dataset.trainings(config)), strict=True
    )
    folds = list(enumerate(zip(fits, dataset.folds, strict=True)))
    tests, seconds = zip(*(predict(fit, fold.test, number) for number, (fit, fold) in folds), strict=True)
    validations = [predict(fit, fold.validation, number)[0] for number, (fit, fold) in folds]
    test, validation = (
        pd.concat(tables).sort_values("id", ignore_index=True) for tables in (tests, validations)
    )
    return _Result(list(fits), list(files), test, validation, sum(seconds))


def _record(run: OpenRun, config: Config, dataset: Dataset, result: _Result) -> None:
    predictions = Predictions.from_table(result.test, dataset.classes)
    by_fold = [fit.diagnostics() for fit in result.fits]
    diagnostics = {
        name: pd.concat(
            [tables[name].assign(fold=fold) for fold, tables in enumerate(by_fold) if name in tables]
        )
        for name in dict.fromkeys(name for tables in by_fold for name in tables)
    }
    curves = {
        f"{column} fold {fold}" if len(by_fold) > 1 else str(column): table[column].tolist()
        for fold, tables in enumerate(by_fold)
        for table in tables.values()
        if table.columns[0] == "epoch"
        for column in table.select_dtypes("number").columns.drop("epoch")
    }
    metrics = summary(predictions) | {
        "validation_oa": overall_accuracy([Predictions.from_table(result.validation, dataset.classes)]).value,
        "n_train": float(
            np.mean([min(fold.train.sum(), config["max_train"] or np.inf) for fold in dataset.folds])
        ),
        "n_flagged": int((result.test["flags"] != "").sum()),
        "fit_seconds": float(np.mean([fit.fit_seconds_ for fit in result.fits])),
        "predict_seconds": result.predict_seconds,
    }
    tags = {
        "classes": json.dumps(dataset.classes),
        "bands": ",".join(result.fits[0].bands_),
        "diagnostics": json.dumps(list(diagnostics)),
        "sample": dataset.summary()[:4000],
        "catalogue_fingerprint": dataset.catalogue_fingerprint,
        "test_fingerprint": digest(result.test["id"].tolist(), result.test["truth"].tolist()),
        "validation_fingerprint": digest(
            dataset.labels.tolist(), [fold.validation.tolist() for fold in dataset.folds]
        ),
        "hardware": f"{platform.system()} {platform.machine()}, CPU threads: {core_count()}",
    }
    with tempfile.TemporaryDirectory(prefix="morphbench-") as scratch:
        files = Path(scratch)
        result.test.to_parquet(files / "predictions.parquet")
        result.validation.to_parquet(files / "validation.parquet")
        _test_galaxies(dataset).to_parquet(files / "galaxies.parquet")
        (files / "diagnostics").mkdir()
        for number, table in enumerate(diagnostics.values()):
            table.to_parquet(files / "diagnostics" / f"{number}.parquet", index=False)
        confusion_figure({cell_name(config): [predictions]}).savefig(files / "confusion_matrix.png")
        OmegaConf.save(config, files / "config.yaml")
        _card(run.run_id, config, dataset, result.fits).write(files / "model", result.files)
        write_mlmodel(files / "model", _PYFUNC_LOADER)
        run.log({**curves, **metrics}, tags, files)


def _test_galaxies(dataset: Dataset) -> pd.DataFrame:
    """The test rows of the catalogue, for the report's plots and its gallery."""
    tested = dataset.galaxies.take(dataset.tested)
    table = tested.table.drop(columns=["digest", "pixel_hash"], errors="ignore")
    return table if tested.images is None else table.assign(image_source=[s.to_json() for s in tested.images])


def _card(run_id: str, config: Config, dataset: Dataset, fits: list[Predictor]) -> ModelCard:
    galaxies, settings = dataset.galaxies, config["dataset"]
    familiar = None
    if reads_images := bool(fits[0].bands_):
        familiar = Familiar.of(measure_galaxies(Appearance(), galaxies.take(dataset.folds[0].train)))
    lowest_k = float(galaxies.table["K"].min()) if "K" in galaxies.table else np.nan
    # Names for one file's planes carry over to new input. A file for each band is named by its column.
    first = galaxies.images[0] if galaxies.images else None
    named = first.bands if first and len(first.paths) == 1 else None
    return ModelCard(
        run_id=run_id,
        dataset=settings["name"],
        classes=dataset.classes,
        method=config["method"],
        folds=len(fits),
        k_min=config["k_min"],
        lowest_k=None if np.isnan(lowest_k) else lowest_k,
        kind=galaxies.kind if reads_images else None,
        band_names=list(named) if named else None,
        stamp_size=settings["stamp_size"],
        familiar=familiar,
    )
