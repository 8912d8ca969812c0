"""Store fitted objects with skops, so that loading one never runs code from the file."""

import os
import sys
import time
import zipfile
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

from benchmark.data.places import cache_folder, replacing
from benchmark.errors import UserError, some_of

_Fitted = TypeVar("_Fitted")

TRUST_VARIABLE = "MORPHBENCH_TRUSTED_PACKAGES"
_TRUSTED_PACKAGES = (
    "benchmark.methods", "benchmark.clustering", "benchmark.morphometry", "benchmark.networks",
    "benchmark.data.images", "sklearn",
)  # fmt: skip
_TRUSTED_NAMES = ("numpy.dtype",)
_TORCH_ADAPTER = "sklearn.externals.array_api_compat.torch"


class DamagedModelError(UserError):
    """A stored model is cut short or corrupt."""


def save(fitted: object, path: Path) -> None:
    with replacing(path) as draft:
        _skops().dump(fitted, draft)


def load(path: Path, trusted_packages: Iterable[str] = ()) -> Any:
    """Load an object made of data and of classes from our packages, scikit-learn and `trusted_packages`."""
    packages = (*_TRUSTED_PACKAGES, *trusted_packages, *os.environ.get(TRUST_VARIABLE, "").split(","))
    try:
        names = _skops().get_untrusted_types(file=path)
        if refused := [
            name for name in names if name not in _TRUSTED_NAMES and not _is_class_of(name, packages)
        ]:
            raise UserError(
                f"{path} needs {some_of(refused)}, which morphbench does not load unasked. "
                f"If you trust that package, install it and name it in {TRUST_VARIABLE}."
            )
        return _skops().load(path, trusted=names)
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, OSError, NotImplementedError) as error:
        raise DamagedModelError(f"{path} is damaged ({error}). Copy it again, or repeat the run.") from None


def load_or_make(path: Path, make: Callable[[], _Fitted], trusted_packages: Iterable[str] = ()) -> _Fitted:
    """The object cached at `path`. If several processes want it, one makes it while the others wait."""
    from filelock import FileLock

    with FileLock(path.with_suffix(".lock")):
        if path.exists():
            try:
                return cast(_Fitted, load(path, trusted_packages))
            except UserError:
                path.unlink()
        made = make()
        save(made, path)
        return made


def timed_once(
    key: str, make: Callable[[], _Fitted], trusted_packages: Iterable[str] = ()
) -> tuple[_Fitted, float]:
    """A step of a fit that other fits may share, and the seconds that it took when it was made."""

    def timed() -> tuple[_Fitted, float]:
        began = time.perf_counter()
        return make(), time.perf_counter() - began

    return load_or_make(cache_folder("fits") / f"{key}.skops", timed, trusted_packages)


@cache
def _skops() -> ModuleType:
    # Its import walks all of scikit-learn, whose adapter for torch takes seconds to load.
    adapter = sys.modules.setdefault(_TORCH_ADAPTER, None)  # type: ignore[arg-type]
    try:
        return import_module("skops.io")
    finally:
        if adapter is None:
            del sys.modules[_TORCH_ADAPTER]


def _is_class_of(name: str, packages: Iterable[str]) -> bool:
    """Only classes defined there count: not functions, nor whatever those modules import."""
    module, _, attribute = name.rpartition(".")
    if not any(package and f"{module}.".startswith(f"{package.strip()}.") for package in packages):
        return False
    try:
        found = getattr(import_module(module), attribute, None)
    except ImportError:
        return False
    return isinstance(found, type) and found.__module__ == module
