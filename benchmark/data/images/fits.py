"""Open a file of flux with its companions, and read a galaxy's stamp from it."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from benchmark.data.images import DEFAULT_STAMP_SIZE, Image, ImageSource, is_fits, split_hdu
from benchmark.data.images.arrays import check_size
from benchmark.data.images.astropy_objects import array_hdu
from benchmark.data.images.companions import noise_files
from benchmark.data.images.decoding import decoding
from benchmark.data.images.hdus import Hdu, read_hdus
from benchmark.data.images.layer import Layer, Window
from benchmark.data.images.layout import Chips, Layout
from benchmark.data.images.numpy_files import load_array
from benchmark.data.images.roles import Role
from benchmark.errors import UnreadableImageError
from benchmark.runtime.watching import file_version

_LARGEST_STAMP = 512
_CENTRED_PIXELS = 3  # a position this near the middle is that of the galaxy in the middle
_MISCENTRED_SHARE = 0.1  # up to this share of its side, a file is a stamp that was cut a little off


def read_layout(file: Path, pixels: bool = True) -> Layout:
    """A FITS or NumPy file with its weights. Without `pixels`, only its own headers are kept."""
    return _layout(file, noise_files(file) if pixels else (), pixels)


def open_frame(file: Path, bands: Sequence[Path] = ()) -> Layout:
    """A file, kept open for the many galaxies in it: one of a frame's `bands` with its weights, or a map."""
    beside = tuple(noise_files(file)) if bands else ()
    with decoding(file):
        versions = tuple(file_version(each) for each in (file, *(path for _, path in beside)))
    opened = _frame(tuple(split_hdu(band)[0] for band in bands)) if bands else _map
    if isinstance(layout := opened(file.absolute(), beside, versions), str):
        raise UnreadableImageError(layout)
    return layout


def holds_image(path: Path) -> bool:
    """False only for a FITS table: what is damaged is reported when it is read as an image."""
    file, selector = split_hdu(path)
    has_table = False
    try:
        with decoding(file), closing(read_hdus(file, pixels=False)) as hdus:
            for number, hdu in enumerate(hdus):
                if selector is None or selector.upper() in (str(number), hdu.header.text("EXTNAME").upper()):
                    if hdu.shape:
                        return True
                    has_table |= hdu.is_table
    except UnreadableImageError:
        return True
    return not has_table


def read_flux(path: Path, source: ImageSource) -> list[Image]:
    """The galaxy in each of the file's layers: a plane, a cube, or an HDU for each band."""
    file, selector = split_hdu(path)
    is_whole = not source.is_cutout and selector is None
    layout = read_layout(file) if is_whole else open_frame(file, source.paths)
    with decoding(path):
        return [read_stamp(chips, source, path) for chips in layout.chosen(selector)]


def read_stamp(chips: Chips, source: ImageSource, name: object) -> Image:
    """The stamp about the source's position from the chip that holds it, or else the first image whole."""
    if source.pixel is not None:
        (x, y), (planes, height, width) = source.pixel, chips[0].hdu.shape
        if not (-0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5):
            raise UnreadableImageError(f"x={x}, y={y} lies outside {name}")
        size = source.stamp_size or DEFAULT_STAMP_SIZE
        check_size((planes, size, size))
        return chips[0].read(Window.about(x, y, size))
    if source.position is None:
        return chips[0].read()
    placed = False
    for layer in chips:
        if layer.grid:
            placed, (x, y) = True, layer.grid.to_pixel(*source.position).tolist()
            _, height, width = layer.hdu.shape
            if -0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5:
                size = source.stamp_size or _stamp_size(layer, x, y)
                check_size((layer.hdu.shape[0], size, size))
                return layer.read(Window.about(x, y, size) if size else None)
    if placed:
        raise UnreadableImageError("ra={}, dec={} lies outside {}".format(*source.position, name))
    if source.stamp_size or max(chips[0].hdu.shape) > _LARGEST_STAMP:
        raise UnreadableImageError(f"{name} has no WCS to find a position by")
    return chips[0].read()


def _stamp_size(layer: Layer, x: float, y: float) -> int:
    """0 if the whole image is the stamp of the galaxy at this pixel."""
    _, height, width = layer.hdu.shape
    offset = math.hypot(x - (width - 1) / 2, y - (height - 1) / 2)
    if max(height, width) > _LARGEST_STAMP:
        return DEFAULT_STAMP_SIZE
    if offset <= _CENTRED_PIXELS:
        return 0
    return min(height, width) if offset <= _MISCENTRED_SHARE * min(height, width) else DEFAULT_STAMP_SIZE


def _layout_or_fault(file: Path, beside: Sequence[tuple[Role, Path]], _versions: object) -> Layout | str:
    """A damaged frame is remembered too, or each of its galaxies would unpack it again."""
    try:
        return _layout(file, beside, pixels=True)
    except UnreadableImageError as error:
        return str(error)


_map = lru_cache(maxsize=4)(_layout_or_fault)


@lru_cache(maxsize=3)
def _frame(bands: tuple[Path, ...]) -> Callable[..., Layout | str]:
    return lru_cache(maxsize=len(bands))(_layout_or_fault)


def _layout(file: Path, beside: Sequence[tuple[Role, Path]], pixels: bool) -> Layout:
    others = []
    for role, path in beside:
        with decoding(path):
            others.append((role, _hdus(path, pixels)))
    with decoding(file):
        return Layout(_hdus(file, pixels), others)


def _hdus(file: Path, pixels: bool) -> list[Hdu]:
    return list(read_hdus(file, pixels)) if is_fits(file) else [array_hdu(load_array(file))]
