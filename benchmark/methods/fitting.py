"""Build a method from its config, and fit it or load the same fit from the cache."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmark.data.digests import code_digest, digest
from benchmark.data.places import cache_folder
from benchmark.errors import UserError
from benchmark.methods.method import Predictor
from benchmark.methods.storage import load_or_make
from benchmark.methods.training import Training

# A method's resolved YAML: `name`, `_target_` and the target's arguments.
MethodSpec = Mapping[str, Any]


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


def fit_or_load(spec: MethodSpec, training: Training) -> tuple[Predictor, Path]:
    """The fitted method and its file. The same settings, code and training data are fitted only once."""
    path = cache_folder("fits") / f"{digest(spec, code_version(spec), training.fingerprint())}.skops"
    scratch = path.with_suffix(".scratch")

    def fit() -> Predictor:
        method = build(spec)
        scratch.mkdir(exist_ok=True)
        method.fit(training, scratch)
        return method

    fitted = load_or_make(path, fit, packages_of(spec))
    shutil.rmtree(scratch, ignore_errors=True)
    return fitted, path


def code_version(spec: MethodSpec) -> str:
    """A hash of the code that the method names, of ours that it imports, and of the learners' releases."""
    modules = sorted(set(_target_modules(spec)))
    for module in modules:
        with suppress(ImportError, ValueError):  # `build` explains a wrong target
            import_module(module)
    return code_digest(*modules)


def packages_of(spec: MethodSpec) -> set[str]:
    """The outside packages that the config names: the user has chosen to run them."""
    return {module.partition(".")[0] for module in _target_modules(spec)} - {"benchmark"}


def _target_modules(node: object) -> Iterator[str]:
    if isinstance(node, Mapping):
        if "_target_" in node:
            yield str(node["_target_"]).rpartition(".")[0]
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _target_modules(child)
