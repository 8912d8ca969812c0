"""The figures of `validate`. A class has the same colour in all of them: that of its place in `classes`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from benchmark.arrays import Array, Floats
from benchmark.reporting.style import line_style, panels, plain, shared_legend
from benchmark.science.distributions import FEWEST_TO_TEST, central_edges
from benchmark.science.planes import LOCUS_SHARE, PlaneCells, dominant_map, weighted_median

_MOST_DOTS = 400
_PICTURE_INCHES = 1.25
_AXIS_NAMES = {
    "log_mass": r"log$_{10}$ stellar mass",
    "log_sfr": r"log$_{10}$ star-formation rate",
    "absolute_magnitude": "absolute magnitude",
    "t_type": "T-type",
    "colour2": "second colour",
}


def histograms(
    samples: Mapping[float, pd.DataFrame], quantities: Sequence[str], classes: list[str], tests: pd.DataFrame
) -> Figure:
    """A row for each quantity and a column for each cut on K, with the first two classes' GHS."""
    figure, axes = panels(len(quantities) * len(samples), len(samples) if len(samples) > 1 else 3, (3.0, 2.5))
    pair = tests[tests["class_a"].isin(classes[:2]) & tests["class_b"].isin(classes[:2])]
    scores = pair.set_index(["quantity", "k_min"])["ghs"].to_dict()
    for panel, (name, cut) in zip(axes, [(q, k) for q in quantities for k in sorted(samples)], strict=True):
        edges = central_edges(samples[0][name], 30)
        for part, style in _by_class(samples[cut].dropna(subset=name), classes):
            panel.stairs(np.histogram(part[name], edges)[0] / len(part), edges, linewidth=1.4, **style)
        score = f", GHS {scores[name, cut]:.2f}" if (name, cut) in scores else ""
        panel.set_title((f"K \u2265 {cut:g}" if cut else "all") + score, fontsize="medium")
        panel.set(xlabel=_axis(name), ylabel="share of the class")
    return _with_legend(figure)


def colour_trends(summary: pd.DataFrame, tests: pd.DataFrame, classes: list[str]) -> Figure:
    figure, axes = panels(summary["quantity"].nunique(), size=(4.2, 3.2))
    pair = tests[tests["class_a"].isin(classes[:2]) & tests["class_b"].isin(classes[:2])]
    for panel, (name, rows) in zip(axes, summary.groupby("quantity", sort=False), strict=True):
        for number, (part, style) in enumerate(_by_class(rows[rows["n"] >= FEWEST_TO_TEST], classes)):
            place = 0.5 + 0.07 * (number - len(classes) / 2)  # side by side, so that the bars can be seen
            x = part["colour_from"] + place * (part["colour_to"] - part["colour_from"])
            panel.errorbar(x, part["mean"], part["std"], marker="o", markersize=4, elinewidth=0.7, **style)
        for row in pair[(pair["quantity"] == name) & (pair["ks_p_holm"] < 0.05)].itertuples():
            panel.axvspan(row.colour_from, row.colour_to, color="0.92", linewidth=0, zorder=0)
        panel.set(xlabel="colour", ylabel=_axis(name))
    return _with_legend(figure)


def completeness_curves(table: pd.DataFrame) -> Figure:
    figure, axes = panels(table["quantity"].nunique())
    for panel, (name, rows) in zip(axes, table.groupby("quantity", sort=False), strict=True):
        x = (rows["from"] + rows["to"]) / 2
        panel.fill_between(x, rows["low"], rows["high"], color="0.85")
        panel.plot(x, rows["completeness"], "o-", color="0.2", markersize=3)
        panel.axhline(0.5, color="0.6", linestyle=":")
        panel.set(xlabel=_axis(name), ylabel="share classified", ylim=(0, 1.03))
    return figure


def fraction_curves(table: pd.DataFrame, classes: list[str]) -> Figure:
    figure, axes = panels(table["quantity"].nunique())
    for panel, (name, rows) in zip(axes, table.groupby("quantity", sort=False), strict=True):
        for part, style in _by_class(rows, classes):
            panel.fill_between(
                part["median"], part["low"], part["high"], color=style["color"], alpha=0.2, lw=0
            )
            panel.plot(part["median"], part["labelled_share"], ":", color=style["color"], linewidth=1)
            panel.plot(part["median"], part["fraction"], marker="o", markersize=3, **style)
        panel.set(xlabel=_axis(name), ylabel="fraction", ylim=(0, 1))
    shared_legend(figure)
    return figure


def mass_function_panels(table: pd.DataFrame, classes: list[str], unit: str) -> Figure:
    bins = table.groupby(["z_from", "z_to"])
    figure, axes = panels(2 * bins.ngroups, bins.ngroups)
    for number, (edges, rows) in enumerate(bins):
        upper, lower = axes[number], axes[number + bins.ngroups]
        for part, style in _by_class(rows, classes):
            filled = part[part["n"] >= 0.5]
            upper.plot(filled["log_mass"], filled["phi"], ":", color=style["color"], linewidth=1)
            _band(upper, filled[filled["complete"]], "phi", style)
            _band(lower, part, "fraction", style)
        if rows["fraction"].isna().all():
            lower.text(
                0.5, 0.5, "no mass is complete\nfor every class", ha="center", transform=lower.transAxes
            )
        upper.set(yscale="log", ylabel=unit, title=redshift_title(*edges))
        upper.sharey(axes[0])
        upper.sharex(axes[0])
        lower.sharex(axes[0])
        lower.set(xlabel=_axis("log_mass"), ylabel="fraction", ylim=(0, 1))
    return _with_legend(figure)


def sequence_panels(galaxies: pd.DataFrame, grid: PlaneCells, classes: list[str]) -> Figure:
    """Dots, weighted contours and medians for each redshift bin."""
    bins = galaxies.groupby(["z_from", "z_to"], dropna=False)
    figure, axes = panels(bins.ngroups, size=(3.8, 3.6))
    for panel, (edges, rows) in zip(axes, bins, strict=True):
        for part, style in _by_class(rows, classes):
            _dots(panel, part, grid, style)
            if (density := grid.density(part)).any() and len(part) >= 20:
                _contour(panel, grid, density, density.max() * np.array([0.1, 0.32]), style["color"])
            medians = [weighted_median(part[name], part["weight"]) for name in (grid.x, grid.y)]
            panel.plot(*medians, "^", color=style["color"], markeredgecolor="white", markersize=10, zorder=4)
        panel.set_title(f"{redshift_title(*edges)}, n = {len(rows):,}", fontsize="medium")
        _frame(panel, grid)
    return _with_legend(figure)


def mass_against_redshift(galaxies: pd.DataFrame, bins: pd.DataFrame, classes: list[str]) -> Figure:
    """The sample, the mass above which each redshift bin is complete, and the counts by redshift."""
    figure, (plane, counts) = panels(2, size=(4.2, 3.6))
    grid = PlaneCells.over(galaxies, "redshift", "log_mass")
    for part, style in _by_class(galaxies, classes):
        _dots(plane, part, grid, style)
    for part, style in _by_class(bins, classes):
        plane.hlines(part["log_mass_limit"], part["z_from"], part["z_to"], style["color"], linewidth=2)
    if len(bins):
        plane.plot([], [], color="0.3", linewidth=2, label="complete above")
    for edge in {*bins["z_from"], *bins["z_to"]}:
        for panel in (plane, counts):
            panel.axvline(edge, color="0.6", linestyle=":")
    _frame(plane, grid)
    counts.stairs(*np.histogram(galaxies["redshift"], grid.x_edges), color="0.2")
    counts.set(xlabel="redshift", ylabel="galaxies")
    return _with_legend(figure)


def matches_by_size(table: pd.DataFrame) -> Figure:
    figure, (panel,) = panels(1, size=(4.6, 3.4))
    sizes, blue = table["n_pix_max"], line_style(0)["color"]
    panel.fill_between(sizes, table["matched"], table["detected"], color="0.9")
    panel.plot(sizes, table["detected"], ":", color="0.3", label="detected")
    panel.plot(sizes, table["matched"], color=blue, label="matched")
    panel.set(xscale="log", xlabel="size in pixels", ylabel="objects up to this size", ylim=(0, None))
    return _with_legend(figure)


def colour_colour(
    objects: pd.DataFrame, grid: PlaneCells, classes: list[str], density: Floats, level: float
) -> Figure:
    figure, (panel,) = panels(1, size=(4.8, 4.2))
    for part, style in _by_class(objects, classes):
        _dots(panel, part, grid, style)
    _contour(panel, grid, density, np.array([level]), "black")
    panel.plot([], [], color="black", label=f"{LOCUS_SHARE:.0%} of the stars")
    _frame(panel, grid)
    return _with_legend(figure)


def dominant_maps(planes: Sequence[tuple[pd.DataFrame, PlaneCells]], classes: list[str]) -> Figure:
    figure, axes = panels(len(planes), 2, (4.0, 3.6))
    colours = ListedColormap([line_style(number)["color"] for number in range(len(classes))])
    for panel, (galaxies, grid) in zip(axes, planes, strict=True):
        cells = np.ma.masked_less(dominant_map(galaxies, grid, classes).T, 0)
        panel.pcolormesh(
            grid.x_edges, grid.y_edges, cells, cmap=colours, vmin=-0.5, vmax=len(classes) - 0.5, alpha=0.3
        )
        for part, style in _by_class(galaxies, classes):
            _dots(panel, part, grid, style, most=200)
        _frame(panel, grid)
    return _with_legend(figure)


def contact_sheet(rows: Sequence[tuple[str, Sequence[tuple[Array, str]]]]) -> Figure:
    """A line of captioned pictures for each named row."""
    columns = max(len(pictures) for _, pictures in rows)
    figure = Figure(
        figsize=(_PICTURE_INCHES * (columns + 1), 1.2 * _PICTURE_INCHES * len(rows)), layout="constrained"
    )
    grid = figure.add_gridspec(len(rows), columns + 1)
    for line, (name, pictures) in enumerate(rows):
        heading = figure.add_subplot(grid[line, 0])
        heading.text(1, 0.5, "\n".join(plain(part, 16) for part in name.split("\n")), ha="right", va="center")
        heading.set_axis_off()
        for column, (picture, caption) in enumerate(pictures, 1):
            panel = figure.add_subplot(grid[line, column])
            panel.imshow(picture)
            panel.set_title(plain(caption, 22), fontsize=6.5, pad=2)
            panel.set_axis_off()
    return figure


def _by_class(table: pd.DataFrame, classes: list[str]) -> list[tuple[pd.DataFrame, dict[str, Any]]]:
    return [
        (part, {"color": line_style(number)["color"], "label": plain(name)})
        for number, name in enumerate(classes)
        if len(part := table[table["label"] == name])
    ]


def _band(panel: Axes, rows: pd.DataFrame, name: str, style: dict[str, Any]) -> None:
    panel.plot(rows["log_mass"], rows[name], marker=".", **style)
    for level in (68, 95):
        low, high = rows[f"{name}_low{level}"], rows[f"{name}_high{level}"]
        panel.fill_between(rows["log_mass"], low, high, color=style["color"], alpha=0.18, linewidth=0)


def _dots(
    panel: Axes, part: pd.DataFrame, grid: PlaneCells, style: dict[str, Any], most: int = _MOST_DOTS
) -> None:
    shown = part.sample(min(most, len(part)), random_state=0)
    size = np.interp(len(shown), (100, 1000), (7, 3.5))
    panel.plot(shown[grid.x], shown[grid.y], ".", markersize=size, markeredgewidth=0, alpha=0.7, **style)


def _contour(panel: Axes, grid: PlaneCells, density: Floats, levels: Floats, colour: str) -> None:
    centres = [(edges[:-1] + edges[1:]) / 2 for edges in (grid.x_edges, grid.y_edges)]
    panel.contour(*centres, density.T, levels=levels, colors=colour, linewidths=1.1, zorder=3)


def _frame(panel: Axes, grid: PlaneCells) -> None:
    panel.set(
        xlabel=_axis(grid.x), ylabel=_axis(grid.y), xlim=grid.x_edges[[0, -1]], ylim=grid.y_edges[[0, -1]]
    )


def _with_legend(figure: Figure) -> Figure:
    shared_legend(figure)
    for handle in figure.legends[0].get_lines():
        handle.set(markersize=9, alpha=1)
    return figure


def _axis(name: str) -> str:
    return _AXIS_NAMES.get(name) or plain(name)


def redshift_title(low: float, high: float) -> str:
    return "all redshifts" if np.isnan(low) else f"{low:.3g} \u2264 z < {high:.3g}"
