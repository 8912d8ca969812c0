"""Tell whether a file has changed, and note which files some work relied on."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

Versions = dict[str, tuple[int, ...] | None]  # by path; None where there is no file

_watched: list[Versions] = []


def file_version(path: Path) -> tuple[int, ...]:
    """Numbers that change when the file does, even if a copy keeps its modification time."""
    if _watched:
        watch(path)
        watch(path.parent)  # it changes if a file appears beside this one
    return _version(path)


def watch(path: Path) -> None:
    """Say that the work relies on this file or folder, or on its absence."""
    for versions in _watched:
        if str(path) not in versions:
            versions |= versions_of([path])


def versions_of(paths: Iterable[Path | str]) -> Versions:
    versions: Versions = {}
    for path in paths:
        try:
            versions[str(path)] = _version(Path(path))
        except OSError:
            versions[str(path)] = None
    return versions


@contextmanager
def watching_files() -> Iterator[Versions]:
    """The first version of each path that `watch` or `file_version` is given meanwhile."""
    versions: Versions = {}
    _watched.append(versions)
    try:
        yield versions
    finally:
        _watched.pop()


def _version(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size
