"""What the MLflow run of a finished cell holds."""

import json
import platform
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from omegaconf import OmegaConf
from threadpoolctl import threadpool_info

from benchmark.data.catalogue import Catalogue
from benchmark.evaluation import numeric_scores
from benchmark.evaluation.estimates import Estimates
from benchmark.evaluation.predictions import Predictions
from benchmark.evaluation.scores import overall_accuracy, summary
from benchmark.methods.method import IMPUTED, Predictor
from benchmark.reporting.confusion import confusion_figure
from benchmark.reporting.numeric_figures import truth_figure
from benchmark.runtime.parallel import core_count
from benchmark.tracking.store import OpenRun
from benchmark.workflows.sweep.cell_model import store_model
from benchmark.workflows.sweep.config import Config
from benchmark.workflows.sweep.dataset import Dataset

_Scored = tuple[dict[str, float], dict[str, Figure]]  # metrics, and figures by their files' names


@dataclass(frozen=True)
class CellResult:
    fits: list[Predictor]
    test: pd.DataFrame
    validation: pd.DataFrame
    predict_seconds: float


def record(run: OpenRun, name: str, config: Config, dataset: Dataset, result: CellResult) -> None:
    """Log the scores, curves, predictions, diagnostics and the model."""
    scores, figures = (_numeric_scores if dataset.targets else _class_scores)(name, config, dataset, result)
    by_fold = [fit.diagnostics() for fit in result.fits]
    diagnostics = {
        title: pd.concat(
            [tables[title].assign(fold=fold) for fold, tables in enumerate(by_fold) if title in tables]
        )
        for title in dict.fromkeys(title for tables in by_fold for title in tables)
    }
    curves = {
        f"{column} fold {fold}" if len(by_fold) > 1 else str(column): table[column].tolist()
        for fold, tables in enumerate(by_fold)
        for table in tables.values()
        if table.columns[0] == "epoch"
        for column in table.select_dtypes("number").columns.drop("epoch")
    }
    metrics = scores | {
        "n_train": float(
            np.mean([min(fold.train.sum(), config["max_train"] or np.inf) for fold in dataset.folds])
        ),
        "n_flagged": int((result.test["flags"] != "").sum()),
        "n_imputed": int(result.test["flags"].str.contains(IMPUTED).sum()),
        "fit_seconds": float(np.mean([fit.fit_seconds_ for fit in result.fits])),
        "predict_seconds": result.predict_seconds,
    }
    tags = {
        "classes": json.dumps(dataset.classes),
        **({"targets": ", ".join(dataset.targets)} if dataset.targets else {}),
        "bands": ",".join(result.fits[0].bands_),
        "diagnostics": json.dumps(list(diagnostics)),
        "sample": dataset.summary()[:4000],
        "catalogue_fingerprint": dataset.catalogue_fingerprint,
        "hardware": _hardware(result.fits[0]),
    }
    with tempfile.TemporaryDirectory(prefix="morphbench-") as scratch:
        files = Path(scratch)
        result.test.to_parquet(files / "predictions.parquet")
        result.validation.to_parquet(files / "validation.parquet")
        stored_galaxies(dataset.galaxies.take(dataset.tested)).to_parquet(files / "galaxies.parquet")
        (files / "diagnostics").mkdir()
        for number, table in enumerate(diagnostics.values()):
            table.to_parquet(files / "diagnostics" / f"{number}.parquet", index=False)
        for title, figure in figures.items():
            figure.savefig(files / title)
        OmegaConf.save(config, files / "config.yaml")
        store_model(files / "model", run.run_id, config, dataset, result.fits, result.test)
        run.log({**curves, **metrics}, tags, files)


def _hardware(fit: Predictor) -> str:
    used = {getattr(method.classifier, "accelerator_", None) for method in fit.methods()} - {None}
    threads = min(core_count(), max((pool["num_threads"] for pool in threadpool_info()), default=1))
    machine = f"{platform.system()} {platform.machine()}, CPU threads: {threads}"
    return ", ".join([machine, *(f"GPU: {name}" for name in used)])


def _class_scores(name: str, config: Config, dataset: Dataset, result: CellResult) -> _Scored:
    tested, classes = dataset.galaxies.table[dataset.tested], dataset.classes
    predictions = Predictions.of_run(result.test, result.validation, tested, classes, config["max_train"])
    validation = overall_accuracy([Predictions.from_table(result.validation, classes)]).value
    figure = confusion_figure({name: [predictions]})
    return summary(predictions) | {"validation_oa": validation}, {"confusion_matrix.png": figure}


def _numeric_scores(name: str, config: Config, dataset: Dataset, result: CellResult) -> _Scored:
    tested = dataset.galaxies.table[dataset.tested]
    estimates = Estimates.of_run(result.test, result.validation, tested, config["max_train"])
    validation = numeric_scores.rmse([Estimates.from_table(result.validation)]).value
    figure = truth_figure({name: estimates.only(estimates.targets[0])})  # the report draws the others
    return numeric_scores.summary(estimates) | {"validation_rmse": validation}, {"truth.png": figure}


def stored_galaxies(tested: Catalogue) -> pd.DataFrame:
    """The test rows of the catalogue, for the report's plots and its gallery."""
    table = tested.table.drop(columns=["digest", "pixel_hash"], errors="ignore")
    return table if tested.images is None else table.assign(image_source=[s.to_json() for s in tested.images])
