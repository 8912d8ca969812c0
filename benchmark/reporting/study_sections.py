"""A study's part of the report page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from benchmark.reporting import calibration, curves, mistakes, score_tables, trends
from benchmark.reporting.confusion import confusion_figure
from benchmark.reporting.page import Picture, Section, Table, draw, save_figure
from benchmark.reporting.studies import Comparison, Entry, Study
from benchmark.reporting.style import line_style, panels, plain
from benchmark.reporting.verdict import Verdict

_MAX_PLOTTED = 8
_MAX_DEGRADED = 16  # the leader on good images may be the first to fail
_MAX_CLASSES_IN_TRENDS = 8
_MAX_DIAGNOSTIC_ROWS = 20


@dataclass(frozen=True)
class StudyReport:
    """`columns` are the catalogue columns to plot accuracy against; figure files start with `prefix`."""

    study: Study
    folder: Path
    prefix: str
    columns: Sequence[str]
    with_gallery: bool

    def section(self, verdicts: Sequence[Verdict]) -> Section:
        study = self.study
        tables = [
            score_tables.accuracy_table(study),
            score_tables.balanced_accuracy_table(study),
            score_tables.auc_table(study),
            score_tables.by_class_table(study, "precision"),
            score_tables.by_class_table(study, "recall"),
        ]
        published = [table] if (table := score_tables.published_table(study)) else []
        by_cut = [
            Section(
                f"{verdict.comparison.name}: the sample, paired tests, scores by class and calibration",
                [
                    verdict.comparison.entries[0].runs[0].tags["sample"],
                    verdict.table(),
                    score_tables.class_table(study, verdict.comparison),
                    calibration.calibration_table(study, verdict.comparison),
                ],
                folded=len(verdicts) > 1 and verdict is not verdicts[0],
            )
            for verdict in verdicts
        ]
        largest = study.largest
        details = Section(f"Figures ({largest.name})", list(self._comparison_figures(largest)))
        galleries = [
            Section(
                f"Mistakes of {entry.name}", [mistakes.gallery(largest, entry, self.with_gallery)], number > 0
            )
            for number, entry in enumerate(leaders(largest)[:2])
        ]
        diagnostics = [section for entry in leaders(largest) if (section := diagnostics_of(entry))]
        return Section(
            study.title,
            [*tables, *published, *self._study_figures(largest), *by_cut, details, *galleries, *diagnostics],
        )

    def _study_figures(self, largest: Comparison) -> Iterator[Picture]:
        study = self.study
        yield from self._degradation_figure(largest)
        if len(study.comparisons) > 1 and not study.is_evaluation:
            figure = trends.accuracy_against_cut(study, [entry.name for entry in leaders(largest)])
            yield self._save(
                figure, "k_cut", "Accuracy, with 95% intervals, and class sizes against the K cut."
            )
        balances = Counter(
            entry.name_without("balance") for entry in largest.ranked if entry.method != "majority"
        )
        if len(largest.first.classes) <= _MAX_CLASSES_IN_TRENDS:
            for name in [name for name, count in balances.items() if count > 1][:_MAX_PLOTTED]:
                caption = f"{name} under each balance. Precision is at equal class weights."
                yield self._save(trends.imbalance_study(study, name), f"imbalance_{name}", caption)
        if any("max_train" in entry.settings for entry in largest.entries):
            yield self._save(
                trends.accuracy_against_labels(largest), "labels", "Accuracy against the number of labels."
            )

    def _degradation_figure(self, largest: Comparison) -> Iterator[Picture]:
        if any(comparison.degradation for comparison in self.study.comparisons):
            names = [entry.name for entry in largest.ranked][:_MAX_DEGRADED]
            figure = trends.accuracy_against_degradation(self.study, names)
            yield self._save(figure, "degradation", "Scores, with 95% intervals, as the images get worse.")

    def _cost_figure(self, comparison: Comparison, score: str) -> Iterator[Picture]:
        if not comparison.is_evaluation:
            caption = f"{score} against cost, which includes reading and measuring the images."
            yield self._save(trends.accuracy_against_cost(comparison, leaders(comparison)), "cost", caption)

    def _comparison_figures(self, comparison: Comparison) -> Iterator[Picture]:
        entries = leaders(comparison)
        yield from self._cost_figure(comparison, "Accuracy")
        yield self._save(
            confusion_figure({entry.name: entry.seeds for entry in entries}),
            "confusion",
            "Confusion matrices.",
        )
        if (count := len(set(comparison.first.truth))) > 1:
            most = curves.MOST_CLASS_PANELS
            yield self._save(
                curves.class_curves(entries),
                "roc",
                "ROC and precision-recall curves, one class against the rest."
                + (f" These are the {most} commonest of the {count} classes." if count > most else ""),
            )
        caption = "The true class's probability, and reliability: a calibrated method follows the diagonal."
        yield self._save(curves.probability_quality(entries), "probabilities", caption)
        caption = "Accuracy when only the most confident answers are kept."
        yield self._save(calibration.accuracy_against_share_kept(entries), "share_kept", caption)
        for name in self.columns:
            if name in comparison.galaxies and comparison.galaxies[name].nunique() > 1:
                figure = trends.accuracy_against_column(entries, comparison.galaxies[name])
                yield self._save(
                    figure, f"by_{name}", f"Accuracy against each galaxy's {name}, with 95% intervals."
                )
        if len(entries) > 1:
            caption = "Galaxies that both methods get wrong. The diagonal counts each method's own mistakes."
            yield self._save(mistakes.shared_mistakes(entries), "shared_mistakes", caption)

    def _save(self, figure: Figure, name: str, caption: str) -> Picture:
        figure.suptitle(plain(self.study.title, 70), fontsize="small", color="0.35")
        return save_figure(
            figure, self.folder, re.sub(r"\W+", "_", self.prefix + name).strip("_")[:100], caption
        )


def leaders(comparison: Comparison) -> list[Entry]:
    """The best entries, with each method's best ahead of any second variant."""
    ranked = [entry for entry in comparison.ranked if entry.method != "majority"] or comparison.ranked
    best_of_method = {entry.method: entry for entry in reversed(ranked)}
    return sorted(ranked, key=lambda entry: best_of_method[entry.method] is not entry)[:_MAX_PLOTTED]


def diagnostics_of(entry: Entry) -> Section | None:
    blocks: list[Table | Picture] = []
    for name, table in entry.runs[0].diagnostics().items():
        first = table[table["fold"] == table["fold"].min()].drop(columns="fold")
        caption = f"{name} (first seed and fold)"
        if table.columns[0] == "epoch":
            blocks.append(draw(_training_curves(first), caption))
        else:
            cut = (
                f", first {_MAX_DIAGNOSTIC_ROWS} of {len(first)} rows"
                if len(first) > _MAX_DIAGNOSTIC_ROWS
                else ""
            )
            blocks.append(Table(caption + cut, first.head(_MAX_DIAGNOSTIC_ROWS)))
    return Section(f"Diagnostics of {entry.name}", blocks, folded=True) if blocks else None


def _training_curves(table: pd.DataFrame) -> Figure:
    names = table.select_dtypes("number").columns.drop("epoch")
    figure, axes = panels(len(names), columns=4, size=(2.5, 2.1))
    for panel, name in zip(axes, names, strict=True):
        panel.plot(table["epoch"], table[name], marker=".", color=line_style(0)["color"])
        panel.set(xlabel="epoch", ylabel=plain(name))
    return figure
