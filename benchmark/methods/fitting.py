"""Build a method from its config, and fit it or load the same fit from the cache."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from benchmark.data.features import as_patterns
from benchmark.errors import UserError
from benchmark.methods.fit_cache import load_or_make
from benchmark.methods.method import Predictor
from benchmark.methods.training import Training
from benchmark.runtime.code_hashes import code_digest, libraries_used, uncounted
from benchmark.runtime.digests import digest, files_digest
from benchmark.runtime.places import cache_folder

# A method's resolved YAML: `name`, `_target_` and the target's arguments.
MethodSpec = Mapping[str, Any]


@uncounted
def build(spec: MethodSpec) -> Predictor:
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    try:
        method = instantiate({key: value for key, value in spec.items() if key != "name"}, _convert_="all")
    except InstantiationException as error:
        cause = error.__cause__ or error
        raise UserError(f"Cannot build method '{spec['name']}': {' '.join(str(cause).split())}") from error
    if not isinstance(method, Predictor):
        raise UserError(f"Method '{spec['name']}' needs '_target_: benchmark.methods.method.Method'.")
    return method


def fit_or_load(spec: MethodSpec, training: Training) -> Predictor:
    """The fitted method. The same settings, code and training data are fitted only once."""
    key = digest(spec, code_version(spec), training.fingerprint())
    scratch = cache_folder("fits") / f"{key}.scratch"

    def fit() -> Predictor:
        method = build(spec).for_numbers() if training.targets else build(spec)
        scratch.mkdir(exist_ok=True)
        method.fit(training, scratch)
        return method

    fitted = load_or_make(key, fit)
    shutil.rmtree(scratch, ignore_errors=True)
    return fitted


def code_version(spec: MethodSpec) -> str:
    """A hash of the code that the method names, and of the files that its parts say they read."""
    targets, files = [], []
    for node in _targets(spec):
        with suppress(ImportError, AttributeError, ValueError):  # `build` explains a wrong target
            targets.append(target := resolve_name(str(node["_target_"])))
            if files_read := getattr(target, "files_read", None):
                files.append(files_digest(files_read(node)))
    return digest(code_digest(*targets), files)


def libraries_of(spec: MethodSpec) -> frozenset[str]:
    """The installed packages that the method computes with."""
    return libraries_used(*(resolve_name(str(node["_target_"])) for node in _targets(spec)))


def builds_on_ready_model(spec: MethodSpec) -> bool:
    with suppress(ImportError, AttributeError, ValueError):  # `build` explains a wrong target
        targets = [resolve_name(str(node["_target_"])) for node in _targets(spec)]
        return any(getattr(target, "builds_on_ready_model", False) for target in targets)
    return False


def feature_patterns(spec: MethodSpec) -> list[str]:
    """The `columns` settings of the method's representations."""
    parts = [node["representation"] for node in _targets(spec) if "representation" in node]
    return [name for part in parts if "columns" in part for name in as_patterns(part["columns"])]


def _targets(node: object) -> Iterator[MethodSpec]:
    if isinstance(node, Mapping):
        if "_target_" in node:
            yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _targets(child)
