"""Tell installed libraries, which count by their release, from code that is read."""

import re
import site
import sys
import sysconfig
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import xxhash

INSTALLED = [
    Path(folder).resolve()
    for folder in (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
]
_DISTRIBUTIONS = {
    "sklearn": "scikit-learn",
    "imblearn": "imbalanced-learn",
    "PIL": "pillow",
    "yaml": "pyyaml",
}


@cache
def is_library(package: str) -> bool:
    """Is this top-level package Python's own or installed? morphbench itself never is."""
    if package in ("benchmark", "__main__"):
        return False
    if package in sys.stdlib_module_names:
        return True
    spec = getattr(sys.modules[package], "__spec__", None) if package in sys.modules else find_spec(package)
    places = [*(spec.submodule_search_locations or [spec.origin])] if spec else []
    return any(is_installed(place) for place in places if place)


def is_installed(path: str) -> bool:
    return any(map(Path(path).resolve().is_relative_to, INSTALLED))


@cache
def release_of(package: str) -> tuple[str, str]:
    """The name under which a top-level package is installed, and its version."""
    return _DISTRIBUTIONS.get(package, package), ",".join(found.version for found in _distributions(package))


@cache
def build_of(package: str) -> str:
    """Its version and the hashes of its files: one's own package is often installed again as 0.1."""
    listed = re.compile(rf"^{re.escape(package)}[/.].*sha256=.*", re.MULTILINE)
    files = [
        line for found in _distributions(package) for line in listed.findall(found.read_text("RECORD") or "")
    ]
    return f"{release_of(package)} {xxhash.xxh3_64_hexdigest(str(sorted(files)).encode())}"


@cache
def _distributions(package: str) -> list[metadata.Distribution]:
    named = list(metadata.distributions(name=_DISTRIBUTIONS.get(package, package)))[:1]
    # The full search reads the file list of everything installed, which takes a second.
    return named or list(map(metadata.distribution, metadata.packages_distributions().get(package, ())))
