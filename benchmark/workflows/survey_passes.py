"""The passes over a survey's tiles: sample patches, describe objects, cut pictures. Each holds one tile."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from tqdm import tqdm

from benchmark.arrays import Floats
from benchmark.clustering.grouping import Counts, count_types
from benchmark.clustering.objects import DetectionSettings, Objects, find_objects, subtract_sky
from benchmark.clustering.spectra import Patches
from benchmark.clustering.vocabulary import TypeFinder, Vocabulary
from benchmark.data.fields import Tile
from benchmark.data.images import ImageKind
from benchmark.errors import UserError
from benchmark.reporting.cluster_pages import thumbnail
from benchmark.workflows.tile_overlaps import Overlaps

_CHUNK = 4096  # patches whose features stay in the processor's cache


@dataclass(frozen=True)
class Survey:
    """Tiles, read in the bands of `kind`."""

    tiles: Sequence[Tile]
    kind: ImageKind
    detection: DetectionSettings

    def sample_patches(self, count: int, seed: int) -> tuple[Floats, int]:
        """The features of the `count` patches that draw the lowest lots, and the number of objects seen."""
        random = np.random.default_rng(seed)
        features = np.empty((0, len(self.kind.bands) * (self.detection.side // 2)), np.float32)
        lots, n_objects = np.empty(0), 0
        for objects, patches in self._scan("Sampling patches"):
            y, x = objects.y[objects.has_patch], objects.x[objects.has_patch]
            lots = np.append(lots, random.random(len(y)))
            kept = lots < (np.partition(lots, count)[count] if len(lots) > count else 1)
            old, new = np.split(kept, [len(features)])
            features, lots = np.vstack([features[old], patches.features(y[new], x[new])]), lots[kept]
            n_objects += len(objects.table)
        return features, n_objects

    def describe_objects(self, vocabulary: Vocabulary) -> tuple[pd.DataFrame, Counts]:
        """Every object once, in the order of their ids, and its histogram of patch types."""
        finder, overlaps = TypeFinder(vocabulary), Overlaps(self.tiles)
        tables, histograms = [], []
        for number, (objects, patches) in enumerate(self._scan("Describing objects")):
            overlaps.add(number, objects)
            if len(objects.table):
                y, x, owner = (values[objects.has_patch] for values in (objects.y, objects.x, objects.owner))
                chunks = (slice(start, start + _CHUNK) for start in range(0, len(y), _CHUNK))
                types = np.concatenate([finder.types(patches.features(y[rows], x[rows])) for rows in chunks])
                histograms.append(count_types(owner, types, len(objects.table), vocabulary.n_types))
                tables.append(_placed(objects.table, self.tiles[number]))
        table = pd.concat(tables, ignore_index=True)
        table = table[overlaps.best_views(table)].sort_values("id", kind="stable")
        repeat = table.groupby("id").cumcount()
        table["id"] = table["id"].where(repeat == 0, table["id"] + "_" + (repeat + 1).astype("str"))
        return table.reset_index(drop=True), sparse.vstack(histograms, "csr")[table.index.to_numpy()]

    def thumbnails(self, objects: pd.DataFrame) -> dict[str, str]:
        """A picture of each object, by id."""
        pictures = {}
        wanted = dict(list(objects.drop_duplicates("id").groupby("tile")))
        for tile in _progress([tile for tile in self.tiles if tile.name in wanted], "Cutting pictures"):
            pixels = tile.read(self.kind).pixels
            noise = subtract_sky(pixels)
            for row in wanted[tile.name].itertuples():
                pictures[row.id] = thumbnail(pixels, noise, row.x, row.y, row.extent)
        return pictures

    def _scan(self, description: str) -> Iterator[tuple[Objects, Patches]]:
        found = 0
        for tile in _progress(self.tiles, description):
            field = tile.read(self.kind)
            noise = subtract_sky(field.pixels)
            objects = find_objects(field, noise, self.detection)
            found += len(objects.table)
            yield objects, Patches(field.pixels, noise, self.detection.side)
        if not found:
            settings = self.detection
            raise UserError(
                f"No object has {settings.min_pixels} pixels above {settings.threshold:g} sigma and "
                f"{settings.side // 2} from the edge. Check the images, or lower --threshold or --min-pixels."
            )


def _progress(tiles: Sequence[Tile], description: str) -> Iterator[Tile]:
    yield from tqdm(tiles, desc=description, unit="tile", disable=None, leave=False, delay=1)


def _placed(table: pd.DataFrame, tile: Tile) -> pd.DataFrame:
    """Add positions and ids. An id is where the brightest pixel is, which no threshold or tiling moves."""
    ra, dec = tile.grid.to_sky(table["x"], table["y"])
    peaks = table["peak_x"], table["peak_y"]
    if tile.grid.wcs is None:
        ids = [f"{tile.name}_x{x}_y{y}" for x, y in zip(*peaks, strict=True)]
    else:
        ids = [f"J{east:09.5f}{north:+09.5f}" for east, north in tile.grid.to_sky(*peaks).T]
    return table.drop(columns=["peak_x", "peak_y"]).assign(id=ids, ra=ra, dec=dec, tile=tile.name)
