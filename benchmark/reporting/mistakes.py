"""Which methods fail on the same galaxies, and what those galaxies look like."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmark.data.images import ImageSource
from benchmark.reporting.page import Card, Gallery
from benchmark.reporting.pictures import thumbnail_url
from benchmark.reporting.studies import Comparison, Entry, Study
from benchmark.reporting.style import panels, plain

_MOST_PICTURES = 240  # about a megabyte
_MOST_CARDS = 2000


def shared_mistakes(entries: Sequence[Entry]) -> Figure:
    """How many galaxies each pair both get wrong, shaded by their share of the row's mistakes."""
    wrong = np.array([entry.hits.rates < 0.5 for entry in entries], float)
    both = wrong @ wrong.T
    shares = both / np.maximum(both.diagonal(), 1)[:, None]
    figure, (axes,) = panels(1, size=(3.2 + 0.4 * len(entries), 2.4 + 0.4 * len(entries)))
    axes.imshow(shares, cmap="Oranges", vmin=0, vmax=1.3)
    names = [plain(entry.name) for entry in entries]
    axes.set_xticks(
        range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor", fontsize="small"
    )
    axes.set_yticks(range(len(names)), names, fontsize="small")
    for (row, column), count in np.ndenumerate(both):
        axes.text(column, row, f"{count:.0f}", ha="center", va="center", fontsize="small")
    return figure


def mistakes_of(entry: Entry, galaxies: pd.DataFrame) -> pd.DataFrame:
    """Every mistake, under its galaxy's row number. The most confident of each seed come first."""
    tables = []
    for stored, run in zip(entry.runs, entry.seeds, strict=True):
        classes = np.array(run.classes)
        table = pd.DataFrame(
            {
                "run_id": stored.run_id,
                "seed": stored.params["seed"],
                "id": galaxies["id"],
                "truth": classes[run.truth],
                "label": classes[run.predicted],
                "probability": run.probabilities.max(axis=1).round(4),
            }
        )
        tables.append(table[~run.correct].sort_values("probability", ascending=False, kind="stable"))
    return pd.concat(tables)


def mistakes_table(studies: Sequence[Study]) -> pd.DataFrame:
    """The mistakes of every run."""
    return pd.concat(
        (
            mistakes_of(entry, comparison.galaxies).assign(
                study=study.title,
                k_min=comparison.k_min,
                entry=entry.name,
                **({"degradation": str(comparison.degradation or "")} if study.is_evaluation else {}),
            )
            for study in studies
            for comparison in study.comparisons
            for entry in comparison.entries
        ),
        ignore_index=True,
    )


def gallery(comparison: Comparison, entry: Entry, with_pictures: bool) -> Gallery:
    """The mistakes of the entry's first seed."""
    galaxies = comparison.galaxies
    wrong = mistakes_of(entry, galaxies)
    wrong = wrong[wrong["run_id"] == entry.runs[0].run_id]
    sources = galaxies["image_source"] if with_pictures and "image_source" in galaxies else None
    cards = [
        Card(
            row.id,
            f"true {row.truth}, predicted {row.label} ({row.probability:.0%})",
            None
            if sources is None or number >= _MOST_PICTURES
            else thumbnail_url(ImageSource.from_json(sources[row.Index])),
        )
        for number, row in enumerate(wrong[:_MOST_CARDS].itertuples())
    ]
    shown = f"the first {len(cards):,} of them" if len(cards) < len(wrong) else "all of them"
    caption = (
        f"{entry.name} makes {len(wrong):,} mistakes. Here are {shown}, the most confident first. "
        "mistakes.csv lists those of every run."
    )
    return Gallery(caption, cards)
