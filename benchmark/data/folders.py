"""Galaxies that come as image files or folders, without a table."""

import os
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from benchmark.data.images import ImageSource, image_stem, is_fits
from benchmark.errors import UserError

BAND_ORDER = "ugrizyjhk"
_BAND_FILE = re.compile(rf"(.+[_.-])([{BAND_ORDER}])")
_SPLIT_FOLDER = re.compile(r"(train(ing)?|test(ing)?|val(id(ation)?)?)", re.IGNORECASE)

Listing = tuple[pd.DataFrame, list[ImageSource]]


def bluest_first(bands: Collection[str]) -> tuple[str, ...]:
    """Known filters by wavelength; any others as they come."""
    return tuple(sorted(bands, key=BAND_ORDER.index) if set(bands) <= set(BAND_ORDER) else bands)


def list_files(paths: list[Path], folder: Path, bands: tuple[str, ...] | None) -> Listing:
    """A galaxy for each file. Its id is the file's name, or its path from `folder` where names repeat."""
    ids = _ids([image_stem(path) or "" for path in paths], paths, folder)
    return pd.DataFrame({"id": ids}), [ImageSource((path.absolute(),), bands) for path in paths]


def list_folder(folder: Path, bands: tuple[str, ...] | None) -> Listing:
    """Every image below `folder`, labelled by its subfolder. NAME_g.fits and NAME_r.fits are one galaxy."""
    paths = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        paths += [Path(parent, name) for name in names if name[0] != "." and image_stem(Path(name))]
    if not paths:
        raise UserError(f"{folder} holds no catalog.csv and no JPEG, PNG or FITS files. Check the path.")
    paths.sort()
    table, sources = _by_band(paths, folder) or list_files(paths, folder, bands)

    # A split made for another tool is not a class: train/E and test/E are both E.
    parents = [source.paths[0].relative_to(folder.absolute()).parts[:-1] for source in sources]
    labels = [next((name for name in names if not _SPLIT_FOLDER.fullmatch(name)), None) for names in parents]
    return (table.assign(label=pd.Series(labels, dtype="str")) if any(labels) else table), sources


def _by_band(paths: list[Path], folder: Path) -> Listing | None:
    """The listing, if most galaxies have a FITS file for each of several bands."""
    galaxies: dict[Path, dict[str, Path]] = {}
    for path in paths:
        if not (is_fits(path) and (match := _BAND_FILE.fullmatch(image_stem(path) or ""))):
            return None
        galaxies.setdefault(path.with_name(match[1]), {})[match[2]] = path.absolute()
    bands = Counter(bluest_first(files) for files in galaxies.values()).most_common(1)[0][0]
    if len(bands) < 2:
        return None
    sources = [
        ImageSource(tuple(files.get(band, Path(f"{stem.absolute()}{band}.fits")) for band in bands), bands)
        for stem, files in galaxies.items()
    ]
    return pd.DataFrame({"id": _ids([stem.name[:-1] for stem in galaxies], list(galaxies), folder)}), sources


def _ids(names: list[str], paths: list[Path], folder: Path) -> pd.Series:
    counts = Counter(names)
    ids = [
        name if counts[name] == 1 else Path(os.path.relpath(path, folder)).as_posix()
        for name, path in zip(names, paths, strict=True)
    ]
    return pd.Series(ids, dtype="str")
