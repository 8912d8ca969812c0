"""How good are the probabilities? ROC, precision-recall, truth-probability and reliability plots."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from benchmark.arrays import Floats, Ints
from benchmark.evaluation.calibration import reliability
from benchmark.reporting.studies import Entry
from benchmark.reporting.style import line_style, panels, plain, shared_legend

MOST_CLASS_PANELS = 6
_MIN_BIN_COUNT = 10


def class_curves(entries: Sequence[Entry]) -> Figure:
    """ROC above precision-recall, for the commonest classes against the rest; of two classes, the rarer."""
    first = entries[0].seeds[0]
    counts = np.bincount(first.truth)
    commonest = [label for label in np.argsort(-counts, kind="stable") if counts[label]]
    shown = commonest[1:] if len(commonest) == 2 else sorted(commonest[:MOST_CLASS_PANELS])
    figure, axes = panels(
        2 * len(shown), columns=max(len(shown), 2), size=(3.4 if len(shown) < 3 else 2.5, 2.9)
    )
    for label, roc, precision_recall in zip(shown, axes, axes[len(shown) :], strict=False):
        for number, entry in enumerate(entries):
            truth, probabilities = _pooled(entry)
            false_rate, true_rate, _ = roc_curve(truth == label, probabilities[:, label])
            precision, recall, _ = precision_recall_curve(
                truth == label, probabilities[:, label], drop_intermediate=True
            )
            roc.plot(false_rate, true_rate, label=plain(entry.name), **line_style(number))
            precision_recall.plot(recall, precision, drawstyle="steps-post", **line_style(number))
        name = plain(first.classes[label])
        roc.set(title=name, xlabel="false-positive rate", ylabel="true-positive rate")
        precision_recall.set(title=name, xlabel="recall", ylabel="precision", ylim=(0, 1.02))
    shared_legend(figure)
    return figure


def probability_quality(entries: Sequence[Entry]) -> Figure:
    """The probability given to the true class, and how often a confident answer is right."""
    figure, (histogram, diagram) = panels(2)
    edges = np.linspace(0, 1, 11)
    for number, entry in enumerate(entries):
        truth, probabilities = _pooled(entry)
        counts, _ = np.histogram(probabilities[np.arange(len(truth)), truth].clip(0, 1), edges)
        histogram.stairs(
            counts / len(truth), edges, label=plain(entry.name), linewidth=1.5, **line_style(number)
        )
        answers, confidence, accuracy = reliability(entry.seeds)
        filled = answers >= _MIN_BIN_COUNT
        diagram.plot(confidence[filled], accuracy[filled], marker="o", markersize=3, **line_style(number))
    diagram.axline((1, 1), slope=1, color="0.7", linewidth=0.8, zorder=0)
    histogram.set(xlabel="probability of the true class", ylabel="share of galaxies", yscale="log")
    diagram.set(xlabel="stated confidence", ylabel="share correct")
    shared_legend(figure)
    return figure


def _pooled(entry: Entry) -> tuple[Ints, Floats]:
    return np.concatenate([run.truth for run in entry.seeds]), np.vstack(
        [run.probabilities for run in entry.seeds]
    )
