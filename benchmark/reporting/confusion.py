"""Confusion matrices."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from benchmark.evaluation.predictions import Predictions
from benchmark.reporting.style import panels, plain

_MAX_NAMED_CLASSES = 15


def confusion_figure(entries: Mapping[str, Sequence[Predictions]]) -> Figure:
    """A panel for each entry, with counts averaged over its seeds and shaded by their share of the row."""
    classes = next(iter(entries.values()))[0].classes
    side = 2.9 + 0.17 * min(len(classes), _MAX_NAMED_CLASSES)
    figure, axes = panels(len(entries), size=(side, side))
    for panel, (name, seeds) in zip(axes, entries.items(), strict=True):
        counts = np.mean([run.confusion for run in seeds], axis=0)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        panel.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        panel.set(xlabel="predicted", ylabel="true")
        panel.set_title(plain(name), fontsize="medium")
        if len(classes) > _MAX_NAMED_CLASSES:
            continue
        names = [plain(name, 16) for name in classes]
        panel.set_xticks(range(len(classes)), names, rotation=45, ha="right", rotation_mode="anchor")
        panel.set_yticks(range(len(classes)), names)
        for row, column in zip(*np.nonzero(counts), strict=True):
            colour = "white" if shares[row, column] > 0.55 else "black"
            panel.text(
                column, row, f"{counts[row, column]:.0f}", ha="center", va="center", color=colour, size=8
            )
    return figure
