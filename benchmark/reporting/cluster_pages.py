"""Self-contained pages of objects: label clusters or stamps, audit objects blind, and see look-alikes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmark.arrays import Floats
from benchmark.imaging.stretch import asinh_stretch, to_rgb
from benchmark.reporting.page import TEMPLATES
from benchmark.reporting.pictures import jpeg_url
from benchmark.runtime.places import replacing

_LABEL_KEYS = {"e": "E", "a": "S0/Sa", "s": "spiral", "t": "star"}
_ACTION_KEYS = "jkuonxzyw"
_LABEL = "morphbench label FOLDER labels.csv"
_EXAMPLES = 10
_SMALLEST_VIEW, _LARGEST_PICTURE = 32, 128  # pixels

Pictures = Mapping[str, str]  # an object's id to its data URL


class _Stamp(NamedTuple):
    url: str
    caption: str = ""
    tooltip: str = ""


class _Card(NamedTuple):
    """One thing to label, with rows of pictures under their headings."""

    key: str
    title: str
    rows: Mapping[str, Sequence[_Stamp]]


def thumbnail(pixels: Floats, noise: Floats, x: float, y: float, extent: float) -> str:
    """An object in sky-subtracted bands as a data URL: the three bluest in colour, with y upwards."""
    from astropy.nddata import extract_array

    size = max(int(1.6 * extent), _SMALLEST_VIEW)
    cutout = np.nan_to_num([extract_array(plane, (size, size), (y, x), fill_value=0) for plane in pixels[:3]])
    # Redder bands are brighter and noisier alike. Each band's own noise would tint all by the deepest.
    cutout /= np.geomspace(noise[0], noise[:3][-1], len(cutout))[:, None, None]
    white = max(cutout[:, size // 4 : -size // 4, size // 4 : -size // 4].mean(axis=0).max(), 10)
    picture = to_rgb(asinh_stretch(cutout, max(4, white / 300), 1.3 * white))[::-1]
    return jpeg_url(picture, _LARGEST_PICTURE)


def choose_examples(objects: pd.DataFrame, audit_size: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each cluster's best and random members (told apart by `best`), and a random sample of all objects."""
    random = np.random.default_rng(seed)
    best = (
        objects.sort_values("silhouette", ascending=False, kind="stable").groupby("cluster").head(_EXAMPLES)
    )
    others = objects.drop(best.index).sample(frac=1, random_state=random).groupby("cluster").head(_EXAMPLES)
    audited = objects.sample(min(audit_size, len(objects)), random_state=random)
    return pd.concat([best.assign(best=True), others.assign(best=False)]), audited


def write_cluster_page(
    path: Path, objects: pd.DataFrame, examples: pd.DataFrame, pictures: Pictures, model: str
) -> None:
    scores = objects.groupby("cluster")["silhouette"].agg(["size", "mean"])
    cards = [
        _Card(
            str(number),
            f"Cluster {number}: {scores['size'][number]:,} of {len(objects):,} objects, "
            f"silhouette {scores['mean'][number]:.2f}",
            {
                heading: _stamps(rows, pictures, "{silhouette:.2f}")
                for heading, rows in (
                    ("Best silhouettes", shown[shown["best"]]),
                    ("Others, at random", shown[~shown["best"]]),
                )
                if len(rows)
            },
        )
        for number, shown in examples.groupby("cluster")
    ]
    _write(
        path, "Label the clusters", cards, column="cluster", file="labels.csv", model=model, command=_LABEL
    )


def write_audit_page(path: Path, audited: pd.DataFrame, pictures: Pictures, model: str) -> None:
    """Nothing on this page tells an object's cluster."""
    cards = [
        _Card(name, f"Object {number}", {"": [_Stamp(pictures[name])]})
        for number, name in enumerate(audited["id"], 1)
    ]
    _write(
        path,
        "Blind audit",
        cards,
        column="id",
        file="audit.csv",
        model=model,
        command=f"{_LABEL} --audit audit.csv",
    )


def write_annotation_page(
    path: Path, pictures: Mapping[str, str | None], classes: Sequence[str], store: str
) -> None:
    """A class's key is the first free letter of its name. The browser keeps the work under `store`."""
    keys: dict[str, str] = {}
    for name in classes:
        free = set(ascii_lowercase) - {*keys, *_ACTION_KEYS}
        if key := next((letter for letter in name.lower() + ascii_lowercase if letter in free), None):
            keys[key] = name
    cards = [_Card(name, name, {"": [_Stamp(url or "")]}) for name, url in pictures.items()]
    command = "morphbench annotate INPUT -o FOLDER --labels labels.csv"
    _write(
        path,
        "Label these galaxies",
        cards,
        keys,
        column="id",
        file="labels.csv",
        model=store,
        command=command,
    )


def write_similar_page(path: Path, found: pd.DataFrame, pictures: Pictures) -> None:
    target, *others = _stamps(found, pictures, "{similarity:.2f}, cluster {cluster}")
    card = _Card("", found["id"][0], {"This object": [target], "Most alike first": others})
    _write(path, "Look-alikes", [card])


def _stamps(objects: pd.DataFrame, pictures: Pictures, caption: str) -> list[_Stamp]:
    return [
        _Stamp(pictures[row["id"]], caption.format_map(row), f"{row['id']}, {row['n_pix']} px {row['flags']}")
        for row in objects.fillna({"flags": ""}).to_dict("records")
    ]


def _write(
    path: Path, title: str, cards: Sequence[_Card], keys: Mapping[str, str] = _LABEL_KEYS, **form: str
) -> None:
    html = TEMPLATES.get_template("objects.html").render(title=title, cards=cards, form=form, keys=keys)
    with replacing(path) as draft:
        draft.write_text(html, encoding="utf-8")
