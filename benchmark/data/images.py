"""Read JPEG, PNG and FITS images of galaxies, as stamps or from large frames."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from benchmark.arrays import Floats
from benchmark.data.plain_fits import read_plain_fits
from benchmark.errors import UnreadableImageError, UserError, WrongImageKindError

MAX_PIXELS = 400_000_000
DEFAULT_STAMP_SIZE = 129
PICTURE_BANDS = ("g", "r", "i")  # the blue, green and red of a survey composite
MONOCHROME = ("mono",)

_LARGEST_STAMP = 512
_SCALE_TOLERANCE = 0.1
_FITS_NAME = re.compile(r"\.(fits?|fts)(\.(gz|bz2|fz))?$|\.fz$", re.IGNORECASE)
_PICTURE_NAME = re.compile(r"\.(jpe?g|png)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ImageSource:
    """Where one galaxy's pixels are: one file, or a file for each band."""

    paths: tuple[Path, ...]
    bands: tuple[str, ...] | None = None
    position: tuple[float, float] | None = None  # ra, dec in degrees
    stamp_size: int | None = None  # with a position: cut a square of this side about it

    def __str__(self) -> str:
        return ", ".join(map(str, self.paths)) or "(no file named)"

    def to_json(self) -> str:
        return json.dumps([[str(path) for path in self.paths], self.bands, self.position, self.stamp_size])

    @classmethod
    def from_json(cls, text: str) -> "ImageSource":
        paths, bands, position, stamp_size = json.loads(text)
        return cls(tuple(map(Path, paths)), bands and tuple(bands), position and tuple(position), stamp_size)


@dataclass(frozen=True, slots=True)
class ImageKind:
    """What a set of images has in common, and so what a model trained on them accepts."""

    bands: tuple[str, ...]
    display: bool
    pixel_scale: float | None = None  # arcsec

    def __str__(self) -> str:
        scale = f' at {self.pixel_scale:.3g}"/px' if self.pixel_scale else ""
        return f"{'JPEG/PNG' if self.display else 'FITS'} in bands {','.join(self.bands)}{scale}"

    def offers(self, wanted: "ImageKind") -> bool:
        """Can such an image serve as `wanted`? A grey picture stands for every band."""
        grey = self.display and self.bands == MONOCHROME
        scale = self.pixel_scale / wanted.pixel_scale if self.pixel_scale and wanted.pixel_scale else 1
        has_bands = grey or set(wanted.bands) <= set(self.bands)
        return self.display == wanted.display and has_bands and abs(scale - 1) <= _SCALE_TOLERANCE

    @property
    def main_band(self) -> int:
        """The plane for single-band work: r, or else the middle band."""
        return self.bands.index("r") if "r" in self.bands else len(self.bands) // 2


@dataclass(frozen=True, slots=True)
class Image:
    """Float32 pixels (band, y, x), bluest band first, NaN where there are no data.

    Display pictures (JPEG, PNG) are stretched values from 0 to 1; FITS pixels are linear flux.
    """

    pixels: Floats
    kind: ImageKind
    reduction: int = 1  # the file's pixels across one of these, if a JPEG was decoded smaller

    @property
    def plane(self) -> Floats:
        plane: Floats = self.pixels[self.kind.main_band]
        return plane

    def conformed(self, kind: ImageKind) -> "Image":
        """This image in the bands of `kind`."""
        own = self.kind
        if not own.offers(kind):
            raise WrongImageKindError(f"is {own}, not {kind}")
        if own.bands == kind.bands:
            return self
        planes = [0 if own.bands == MONOCHROME else own.bands.index(band) for band in kind.bands]
        return replace(self, pixels=self.pixels[planes], kind=replace(own, bands=kind.bands))


def is_fits(path: Path) -> bool:
    return bool(_FITS_NAME.search(path.name))


def image_stem(path: Path) -> str | None:
    """The file's name without its image extension, or None if it has none."""
    extension = _FITS_NAME.search(path.name) or _PICTURE_NAME.search(path.name)
    return path.name[: extension.start()] if extension else None


def read_image(source: ImageSource, min_side: int | None = None) -> Image:
    """Read one galaxy. With `min_side`, a JPEG may be decoded 2, 4 or 8 times smaller, which is faster."""
    if not source.paths:
        raise UnreadableImageError("a row names no image file")
    files = [
        _read_fits(path, source) if is_fits(path) else _read_picture(path, min_side) for path in source.paths
    ]
    first = files[0]
    if any(
        file.pixels.shape != first.pixels.shape or file.kind.display != first.kind.display for file in files
    ):
        raise UnreadableImageError(f"the bands {source} differ in size or format")
    if source.bands is None:
        return first
    if len(files) * len(first.pixels) != len(source.bands):
        raise UnreadableImageError(f"{source} does not hold one plane for each of {','.join(source.bands)}")
    pixels = np.concatenate([file.pixels for file in files])
    return replace(first, pixels=pixels, kind=replace(first.kind, bands=source.bands))


def read_overlay(path: Path, source: ImageSource, image: Image) -> Floats:
    """A mask or a segmentation map drawn on the file of `source`, cut and reduced as `image` was."""
    if is_fits(path):
        with _decoding(path):
            overlay = _cached_frame(path, path.stat().st_mtime_ns).image.pixels[0]
    else:
        planes = _read_picture(path, None).pixels
        overlay = sum(plane * 256**place for place, plane in enumerate(planes))  # a number for each colour
    if source.position and is_fits(source.paths[0]):
        frame = _cached_frame(source.paths[0], source.paths[0].stat().st_mtime_ns)
        if overlay.shape == frame.image.plane.shape and (size := frame.stamp_size(source)):
            overlay = frame.cut(overlay, source.position, size)
    overlay = np.nan_to_num(overlay)
    for axis in (0, 1) if image.reduction > 1 else ():
        overlay = np.maximum.reduceat(overlay, np.arange(0, overlay.shape[axis], image.reduction), axis)
    if overlay.shape != image.plane.shape:
        raise UnreadableImageError(f"{path} is not the size of {source}")
    return np.asarray(overlay)


@contextmanager
def open_fits(path: Path) -> Iterator[Any]:
    """Open a FITS file. Whatever goes wrong while reading it becomes an `UnreadableImageError`."""
    from astropy.io import fits

    with _decoding(path), fits.open(path, memmap=False) as hdus:
        yield hdus


def image_hdu(hdus: Any) -> Any:
    """The first HDU that holds an image or a cube."""
    for hdu in hdus:
        if hdu.is_image and len(hdu.shape) >= 2 and all(hdu.shape):
            if np.prod(hdu.shape, dtype=float) > MAX_PIXELS:
                raise ValueError(f"it declares more than {MAX_PIXELS:,} pixels; cut it into tiles")
            return hdu
    raise ValueError("it holds no pixels")


def celestial_wcs(header: Any) -> Any:
    """The header's sky coordinates, or None."""
    from astropy.wcs import WCS

    with warnings.catch_warnings(action="ignore"):
        wcs = WCS(header, naxis=2)
    return wcs if wcs.has_celestial else None


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        # Survey headers break the standard in harmless ways; real damage raises when the pixels are read.
        with warnings.catch_warnings(action="ignore"):
            yield
    except FileNotFoundError:
        raise UnreadableImageError(f"{path} does not exist") from None
    except UserError:
        raise
    except Exception as error:  # decoders raise all sorts on damaged files
        reason = "it is cut short" if "reshape" in str(error) or "too small" in str(error) else str(error)
        raise UnreadableImageError(f"{path} cannot be decoded ({' '.join(reason.split())})") from None


def _read_picture(path: Path, min_side: int | None) -> Image:
    with _decoding(path), PIL.Image.open(path, formats=("JPEG", "PNG")) as picture:
        full_width = picture.width
        if min_side:
            picture.draft(None, (min_side, min_side))
        if picture.mode.startswith("I"):
            return Image(np.asarray(picture, np.float32)[None] / 65535, ImageKind(MONOCHROME, display=True))
        mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
        channels = [
            np.asarray(c) for c in (picture if picture.mode == mode else picture.convert(mode)).split()
        ]
        if all(np.array_equal(channels[0], other) for other in channels[1:]) and np.ptp(channels[0]):
            channels = channels[:1]  # grey, however it was saved
        pixels = np.empty((len(channels), picture.height, picture.width), np.float32)
        for plane, channel in zip(pixels, reversed(channels), strict=True):
            np.multiply(channel, np.float32(1 / 255), out=plane)
        if picture.has_transparency_data:
            pixels[:, np.asarray(picture.convert("RGBA"))[..., 3] == 0] = np.nan
    kind = ImageKind(MONOCHROME if len(pixels) == 1 else PICTURE_BANDS, display=True)
    return Image(pixels, kind, round(full_width / picture.width))


def _read_fits(path: Path, source: ImageSource) -> Image:
    with _decoding(path):
        if source.position is None or source.stamp_size is None:
            plain = read_plain_fits(path)
            if plain and (source.position is None or max(plain[0].shape) <= _LARGEST_STAMP):
                return _fits_image(*plain)
        if source.position is None:
            return _read_frame(path)[0]
        frame = _cached_frame(path, path.stat().st_mtime_ns)
        pixels, size = frame.image.pixels, frame.stamp_size(source)
        return replace(
            frame.image, pixels=frame.cut(pixels, source.position, size) if size else pixels.copy()
        )


def _read_frame(path: Path) -> tuple[Image, Any]:
    with open_fits(path) as hdus:
        hdu = image_hdu(hdus)
        return _fits_image(hdu.data.astype(np.float32), hdu.header), hdu.header


def _fits_image(pixels: Floats, header: Any) -> Image:
    pixels = pixels.reshape(-1, *pixels.shape[-2:])
    if pixels.shape[2] <= 5 < len(pixels):  # a cube saved with the bands last
        pixels = np.ascontiguousarray(pixels.transpose(2, 0, 1))
    pixels[np.isinf(pixels)] = np.nan
    bands = MONOCHROME if len(pixels) == 1 else tuple(str(plane + 1) for plane in range(len(pixels)))
    return Image(pixels, ImageKind(bands, display=False, pixel_scale=_pixel_scale(header)))


def _pixel_scale(header: Any) -> float | None:
    """Arcseconds per pixel, straight from the cards: building a WCS takes longer than measuring a galaxy."""
    if not str(header.get("CTYPE1", "")).startswith(("RA", "DEC", "GLON", "GLAT")):
        return None
    if "CD1_1" in header or "CD2_1" in header:
        degrees = np.hypot(header.get("CD1_1", 0.0), header.get("CD2_1", 0.0))
    else:
        degrees = np.hypot(
            header.get("CDELT1", 1.0) * header.get("PC1_1", 1.0),
            header.get("CDELT2", 1.0) * header.get("PC2_1", 0.0),
        )
    return round(float(degrees) * 3600, 4) if 0 < degrees < 1 else None


class _Frame:
    """A FITS image kept open for the many galaxies that lie on it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.image, self._header = _read_frame(path)
        self._wcs: Any = None

    def stamp_size(self, source: ImageSource) -> int:
        """0 if the whole image is the galaxy's stamp."""
        return source.stamp_size or (
            DEFAULT_STAMP_SIZE if max(self.image.pixels.shape) > _LARGEST_STAMP else 0
        )

    def cut(self, pixels: Floats, position: tuple[float, float], size: int) -> Floats:
        """A square about a sky position, from planes that lie on this frame."""
        from astropy.nddata import extract_array

        self._wcs = wcs = self._wcs or celestial_wcs(self._header)
        if wcs is None:
            raise UnreadableImageError(f"{self.path} has no WCS to find a position by")
        world = position if wcs.wcs.lng == 0 else position[::-1]  # SDSS frames may put Dec first
        x, y = wcs.all_world2pix(*world, 0, quiet=True)
        height, width = self.image.pixels.shape[1:]
        if not (-0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5):
            raise UnreadableImageError(f"ra={position[0]}, dec={position[1]} lies outside {self.path}")
        planes = pixels.reshape(-1, height, width)
        stamps = [extract_array(plane, (size, size), (y, x), fill_value=np.nan) for plane in planes]
        return np.reshape(stamps, (*pixels.shape[:-2], size, size))


@lru_cache(maxsize=8)  # a frame in every band, with its mask and segmentation map
def _cached_frame(path: Path, _modified: int) -> _Frame:
    return _Frame(path)
