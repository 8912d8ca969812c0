"""The figures of CyMorph's parameter search: Figures 2, 3 and 4 of Barchi et al. (2020)."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from benchmark.arrays import Array
from benchmark.reporting.style import line_style, panels, plain, shared_legend


def search_figure(search: pd.DataFrame, varied: Mapping[str, Sequence[str]]) -> Figure:
    """GHS against each panel's first setting, with a line for each value of its second. The best is red."""
    figure, axes = panels(len(varied), size=(4.6, 3.4))
    for panel, (title, (across, *other)) in zip(axes, varied.items(), strict=True):
        trials = search[search["panel"] == title]
        lines = list(trials.groupby(other[0])) if other else [(0, trials)]
        for shade, (value, line) in zip(np.linspace(0.4, 1, len(lines)), lines, strict=True):
            best = line["best"].any()
            colour = "red" if best else colormaps["Blues"](shade)
            panel.plot(line[across], line["ghs"], "-" if best else "--", color=colour, label=f"{value:g}")
        chosen = trials[trials["best"]]
        panel.plot(chosen[across], chosen["ghs"], "o", color="red")
        panel.set(title=title, xlabel=across, ylabel="GHS")
        if other:
            panel.legend(title=other[0], fontsize="x-small", title_fontsize="x-small", ncols=2)
    return figure


def histogram_figure(values: pd.DataFrame, labels: Array, separation: pd.DataFrame, trim: float) -> Figure:
    """Each class's histogram of each column: the classic statistics above, and CyMorph's below."""
    figure, axes = panels(values.shape[1], columns=values.shape[1] // 2, size=(2.9, 2.7))
    for panel, (name, column) in zip(axes, values.items(), strict=True):
        scores = separation.loc[name]
        panel.set(xlabel=name, yticks=[])
        panel.set_title(
            f"GHS {scores.ghs:.2f}, AUC {scores.auc:.2f}, n {scores.measured:,.0f}", size="medium"
        )
        if column.nunique() < 2:
            continue
        low, high = np.nanpercentile(column, [trim, 100 - trim])
        for number, (label, own) in enumerate(column.clip(low, high).groupby(labels)):
            own, colour = own.dropna(), line_style(1 - number)["color"]
            shares = np.full(len(own), 1 / max(len(own), 1))
            panel.hist(
                own, 22, range=(low, high), weights=shares, color=colour, alpha=0.6, label=plain(label)
            )
    axes[0].set_ylabel("Classic: share of class")
    axes[len(axes) // 2].set_ylabel("CyMorph: share of class")
    figure.suptitle("The training galaxies that chose CyMorph's settings")
    shared_legend(figure)
    return figure
