"""Files that belong to another: a_err.fits to a.fits, and b-invvar-g.fits to b-image-g.fits."""

import logging
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

from benchmark.data.images import image_stem, is_flux_file, name_stem, split_hdu
from benchmark.data.images.bands import band_in
from benchmark.data.images.roles import LIGHT_WORDS, NOISE_ROLES, PLAIN_WORDS, Role, role_of_word, words_of
from benchmark.errors import some_of
from benchmark.runtime.watching import watch

log = logging.getLogger(__name__)

_IGNORED_WORDS = LIGHT_WORDS | {"drz", "drc", "map", "fits"}
_NOISE_FOLDERS = {"weight", "weights", "wht", "ivar", "invvar", "variance", "rms", "sigma", "err", "errors"}
_CLOCK_TICK_NS = 20_000_000

_Key = tuple[str, ...]  # the words that an image's name shares with its companions'
_Maps = dict[_Key, list[tuple[Role, Path]]]


def noise_files(path: Path) -> list[tuple[Role, Path]]:
    """The weight, variance and error maps of the image in this file."""
    folder, _, name = str(path.absolute()).rpartition(os.sep)
    index = _index_of(folder + os.sep).current()
    if not index:
        return []
    return next((index[key] for key in _keys(name_stem(name) or name) if key in index), [])


def without_companions(paths: Sequence[Path], derived: bool = True) -> list[Path]:
    """Leave out the weights, masks, PSFs and, if `derived`, models and residuals of the other files.

    A file stays, whatever its name, if nothing like it has its image among them.
    """
    stems = {path: image_stem(path) or path.name for path in paths}
    claims = [(path, *claim) for path, stem in stems.items() for claim in _claims(stem)]
    left_out = set()
    if claims := [(path, role, key) for path, role, key in claims if derived or role is not Role.DERIVED]:
        images = {(path.parent, key) for path, stem in stems.items() for key in _keys(stem)}
        left_out = {path for path, _, key in claims if (path.parent, key) in images}
        roles = {role for path, role, _ in claims if path in left_out}.intersection(NOISE_ROLES)
        left_out |= {path for path, role, _ in claims if role in roles}
    if apart := [path for path in paths if _NOISE_FOLDERS.intersection(path.parts[-2:-1])]:
        others = set(paths).difference(apart)
        maps = {file for path in others for _, file in noise_files(split_hdu(path)[0])}
        left_out |= {path for path in apart if path.absolute() in maps}
    if left_out:
        log.info(
            f"Not taken for images, but for their weights, masks or models: {some_of(sorted(left_out), 3)}."
        )
    return [path for path in paths if path not in left_out]


class _NoiseIndex:
    """The noise maps of a folder's images. It is made again when a folder that it has listed changes."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._listed: dict[str, int | None] = {folder: None}  # each with the time of its last change
        self._maps: _Maps = {}

    def current(self) -> _Maps:
        for folder, changed in self._listed.items():
            if changed != _last_change(folder):
                listed: dict[str, int | None] = {}
                self._maps, self._listed = _noise_maps(self._folder, partial(_names, listed)), listed
                break
        return self._maps


_index_of = lru_cache(maxsize=256)(_NoiseIndex)


def _noise_maps(here: Path, names_in: Callable[[Path], list[str]]) -> _Maps:
    index: _Maps = defaultdict(list)
    for name in (names := names_in(here)):
        if (stem := name_stem(name)) and (claims := _claims(stem)) and is_flux_file(here / name):
            for role, key in claims:
                if role in NOISE_ROLES:
                    index[key].append((role, here / name))
    # weights/a.fits belongs to a.fits above it, or to images/a.fits beside it.
    above = here.parent if here.name.lower() in LIGHT_WORDS | {"stamps", "cutouts", "tiles"} else None
    for parent in filter(None, (here, above)):
        for word in sorted(_NOISE_FOLDERS.intersection(names if parent is here else names_in(parent))):
            for name in names_in(parent / word):
                if is_flux_file(path := parent / word / name) and (held := role_of_word(word)):
                    stem = name_stem(name) or name
                    for key in (_keys(stem)[0], *(key for _, key in _claims(stem))):
                        index[key].append((held, path))
    return dict(index)


def _names(listed: dict[str, int | None], folder: Path) -> list[str]:
    watch(folder)
    changed = _last_change(str(folder))
    # Until the clock ticks, a folder can change again and keep its time.
    listed[str(folder)] = None if 0 <= time.time_ns() - changed < _CLOCK_TICK_NS else changed
    try:
        return sorted(name for name in os.listdir(folder) if name[0] != ".")  # noqa: PTH208
    except OSError:
        return []


def _last_change(folder: str) -> int:
    try:
        return os.stat(folder).st_mtime_ns  # noqa: PTH116  (this runs for each galaxy)
    except OSError:
        return 0


def _keys(stem: str) -> list[_Key]:
    """An image's own key, then those that all its bands share, and that without its plain words."""
    words = tuple([word for word in words_of(stem) if word not in _IGNORED_WORDS])
    keys = [words, *(rest for word, rest in _each_left_out(words) if rest and band_in(word))]
    return [*keys, tuple([word for word in words if word not in PLAIN_WORDS])]


def _claims(stem: str) -> list[tuple[Role, _Key]]:
    """What the file may be, and of which image."""
    words = words_of(stem)
    if not any(map(role_of_word, words)):
        return []
    kept = tuple([word for word in words if word not in _IGNORED_WORDS])
    # In exp_1, sky_2 or std_3 the word is part of the galaxy's name, and no suffix.
    return [
        (role, rest)
        for word, rest in _each_left_out(kept)
        if (role := role_of_word(word))
        and (word != words[0] or (role in NOISE_ROLES and word != "std") or word in ("psf", "mask"))
    ]


def _each_left_out(words: _Key) -> Iterator[tuple[str, _Key]]:
    return ((word, words[:place] + words[place + 1 :]) for place, word in enumerate(words))
