"""The papers' tables: scores by method and K, by class, and beside the published figures."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from benchmark.evaluation import numeric_scores, scores
from benchmark.evaluation.predictions import Predictions
from benchmark.evaluation.scores import Score
from benchmark.reporting.page import Table
from benchmark.reporting.published import published_result
from benchmark.reporting.studies import Comparison, Entry, Study
from benchmark.tracking.stored_run import StoredRun

_RESULT_PARAMS = ("dataset", "task", "method", "k_min", "balance", "seed")
_RESULT_METRICS = ("n_test", "oa", "balanced_accuracy", "auc", "fit_seconds", "predict_seconds")
_NUMERIC_SCORES = ("rmse", "mae", "r2", "rmse_low", "rmse_high", "coverage", "mean_rmse")
_UNDEFINED = "n/a"


def per_cent(score: Score | float, places: int = 1) -> str:
    """Such as `93.3 [91.8, 94.6]`."""
    if not isinstance(score, Score):
        return "" if np.isnan(score) else f"{100 * score:.{places}f}"
    value, low, high = (per_cent(number, places) for number in score)
    return value and f"{value} [{low}, {high}]"


def accuracy_table(study: Study) -> Table:
    return _by_method_and_cut(
        study, "overall accuracy", scores.overall_accuracy, lambda run: scores.majority_share(run.truth)
    )


def balanced_accuracy_table(study: Study) -> Table:
    title = "balanced accuracy, which for two classes is Barchi et al.'s hard-label AUC"
    return _by_method_and_cut(study, title, scores.balanced_accuracy, lambda run: 1 / len(set(run.truth)))


def auc_table(study: Study) -> Table:
    return _by_method_and_cut(
        study, "AUC from probabilities, one class against the rest", scores.auc, lambda run: 0.5
    )


def by_class_table(study: Study, score: Literal["precision", "recall"]) -> Table:
    """A row for each method and class, and a column for each K cut."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for comparison in study.comparisons:
        for entry in comparison.entries:
            for found in entry.class_scores.to_dict("records"):
                names = {"method": entry.name, "class": found["class"]}
                rows.setdefault((entry.name, found["class"]), names)[comparison.name] = (
                    per_cent(found[score]) or _UNDEFINED
                )
    table = pd.DataFrame(rows.values())
    cause = {"precision": "was never predicted", "recall": "has no test galaxy"}[score]
    note = f" '{_UNDEFINED}' marks a class that {cause}." * bool(table.eq(_UNDEFINED).any(axis=None))
    return Table(f"{study.title}: {score} (%, with 95% intervals).{note}", table)


def class_table(study: Study, comparison: Comparison) -> Table:
    rows = [
        {
            "method": entry.name,
            "class": row["class"],
            "galaxies": row["count"],
            "precision": per_cent(row["precision"]),
            "recall": per_cent(row["recall"]),
            "F1": per_cent(row["f1"]),
            "precision at equal weights": per_cent(row["balanced_precision"]),
        }
        for entry in comparison.entries
        for row in entry.class_scores.to_dict("records")
    ]
    return Table(
        f"{study.title}, {comparison.name}: scores by class (%, with 95% intervals).", pd.DataFrame(rows)
    )


def published_table(study: Study) -> Table | None:
    rows = [
        {
            "method": entry.name,
            "cut": comparison.name,
            "our OA": per_cent(entry.oa),
            "our test size": f"{comparison.n_test:,}",
            "published OA": f"{per_cent(paper.oa)} ({paper.method})",
            "their sample": f"{paper.galaxies:,}",
            "source": paper.source,
        }
        for comparison in study.comparisons
        for entry in comparison.entries
        if "max_train" not in entry.settings and not study.is_evaluation
        if (
            paper := published_result(
                study.dataset, study.task, comparison.first.classes, comparison.k_min, entry.method
            )
        )
    ]
    caption = f"{study.title}: beside the published figures (%), which are for a different sample."
    return Table(caption, pd.DataFrame(rows)) if rows else None


def unfinished_table(runs: Sequence[StoredRun]) -> Table | None:
    rows = [
        {"cell": run.name, "outcome": run.outcome, "reason": run.tags.get("reason", "")}
        for run in runs
        if run.outcome != "finished"
    ]
    return Table("Cells without a result.", pd.DataFrame(rows)) if rows else None


def results(runs: Sequence[StoredRun], studies: Sequence[Study]) -> pd.DataFrame:
    """A row for each cell; scores run from 0 to 1."""
    names = {run.run_id: entry.name for study in studies for entry in study.entries for run in entry.runs}
    # From the predictions, since a run's own metrics are those of the version that logged it.
    derived = {
        run.run_id: summary
        for study in studies
        for entry in study.entries
        for run, summary in zip(entry.runs, _summaries(entry), strict=True)
    }
    return pd.DataFrame(
        {
            "run_id": run.run_id,
            **{name: run.params.get(name) for name in _RESULT_PARAMS},
            **{name: run.metrics.get(name) for name in _RESULT_METRICS},
            **{name: derived.get(run.run_id, {}).get(name) for name in ("oa_low", "oa_high")},
            **{
                name: run.metrics.get(name)
                for name in ("majority_oa", "validation_oa", "n_train", "n_imputed")
            },
            "split": run.params.get("split"),
            "bands": run.tags.get("bands"),
            "entry": names.get(run.run_id),
            "outcome": run.outcome,
            "reason": run.tags.get("reason"),
            **{name: derived.get(run.run_id, {}).get(name) for name in ("log_loss", "brier", "ece")},
            **{name: derived.get(run.run_id, {}).get(name) for name in _NUMERIC_SCORES},
            "validation_rmse": run.metrics.get("validation_rmse"),
            **({"degradation": run.params.get("degradation")} if run.is_evaluation else {}),
            **{
                name: value
                for name, value in derived.get(run.run_id, {}).items()
                if name.startswith(("precision_", "recall_", "rmse_of_"))
            },
        }
        for run in runs
    ).astype({"n_test": "Int64", "n_imputed": "Int64"})


def _summaries(entry: Entry) -> list[dict[str, float]]:
    if entry.is_numeric:
        return list(map(numeric_scores.summary, entry.estimates))
    return list(map(scores.summary, entry.seeds))


def _by_method_and_cut(
    study: Study,
    title: str,
    score: Callable[[Sequence[Predictions]], Score],
    baseline: Callable[[Predictions], float],
) -> Table:
    bands = {entry.name: entry.bands for entry in study.entries}
    columns = {
        "method": [*bands, "majority-class baseline", "test galaxies"],
        "bands": [*bands.values(), "", ""],
    }
    bold = set()
    for comparison in study.comparisons:
        found = {entry.name: score(entry.seeds) for entry in comparison.entries}
        rivals = {entry.name: found[entry.name].value for entry in comparison.chosen}
        best = max(rivals.values())
        bold |= {(list(bands).index(name), len(columns)) for name, value in rivals.items() if value == best}
        cells = [per_cent(found[name]) if name in found else "" for name in bands]
        columns[comparison.name] = [*cells, per_cent(baseline(comparison.first)), f"{comparison.n_test:,}"]
    return Table(f"{study.title}: {title} (%, with 95% intervals).", pd.DataFrame(columns), frozenset(bold))
