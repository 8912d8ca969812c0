"""A hash of the code that computes a value, so that no cache answers for code that has changed.

It follows the live objects: a function's globals, annotations and imports, and a class's bases and members.
So it sees what runs, even in a notebook or after the file was edited, and nothing else of a module.
"""

import dataclasses
import pickle
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from enum import Enum
from functools import cache, cached_property, partial
from importlib import import_module
from types import FunctionType, MethodType, ModuleType
from typing import Any, TypeVar, get_args, get_origin

import xxhash

from benchmark.runtime.bytecode import read_code
from benchmark.runtime.libraries import build_of, is_library

# These move values about, and never change one.
_PLUMBING = (
    "benchmark.errors", "benchmark.runtime", "benchmark.tracking", "filelock", "hydra", "joblib", "mlflow",
    "omegaconf", "platformdirs", "skops", "threadpoolctl", "tqdm", "xxhash",
)  # fmt: skip
_COMPILER_TYPES = ("numba.core.types", "llvmlite.ir")  # their attributes change as they are used
_PLAIN = (type(None), bool, int, float, complex, str)
_UNCOUNTED = "_uncounted"
_Function = TypeVar("_Function", bound=Callable[..., Any])
_Summary = tuple[str, frozenset[str]]  # the hash, and the libraries
_remembered: ContextVar[dict[bytes | None, _Summary]] = ContextVar("digests")


def code_digest(*roots: object) -> str:
    """A hash of these functions, classes or objects, of all that they use, and of their libraries."""
    return _summary(roots)[0]


def libraries_used(*roots: object) -> frozenset[str]:
    return _summary(roots)[1]


@contextmanager
def remembering_digests() -> Iterator[None]:
    """For a block in which no code changes: equal roots are then followed only once."""
    token = _remembered.set(_remembered.get({}))
    try:
        yield
    finally:
        _remembered.reset(token)


def _summary(roots: tuple[object, ...]) -> _Summary:
    remembered, key = _remembered.get(None), None
    if remembered is not None:
        with suppress(Exception):  # what cannot be pickled is followed each time
            key = xxhash.xxh3_128_digest(pickle.dumps(roots))
        if key in remembered:
            return remembered[key]
    walk = _Walk(roots)
    builds = {name: build_of(name) for name in sorted(walk.libraries)}
    summary = xxhash.xxh3_128_hexdigest(repr([walk.text, builds]).encode()), frozenset(walk.libraries)
    if remembered is not None and key:
        remembered[key] = summary
    return summary


def uncounted(function: _Function) -> _Function:
    """Keep a function out of the hash of its class or its callers, as no cached value depends on it."""
    setattr(function, _UNCOUNTED, True)
    return function


@cache
def is_plumbing(module: str) -> bool:
    return any(module == name or module.startswith(f"{name}.") for name in _PLUMBING)


class _Walk:
    def __init__(self, roots: tuple[object, ...]) -> None:
        self.text: list[object] = []
        self.libraries: set[str] = set()
        self.pending: list[object] = []
        self._met: dict[int, tuple[int, object]] = {}  # holds each object, so that no id is used twice
        self.add(roots)
        while self.pending:
            self.describe(self.pending.pop())

    def add(self, value: object) -> None:
        if type(value) in _PLAIN:
            self.text.append(value)
        elif type(value) is tuple:
            self.text.append(len(value))
            for item in value:
                self.add(item)
        else:
            if id(value) not in self._met:
                self._met[id(value)] = len(self._met), value
                self.pending.append(value)
            self.text.append([self._met[id(value)][0]])

    def describe(self, value: Any) -> None:
        if isinstance(value, ModuleType):
            self._is_read(value.__name__)
        elif get_origin(value) is not None:
            self.add((get_origin(value), *get_args(value)))
        elif isinstance(value, type):
            self._class(value)
        elif isinstance(value, FunctionType):
            self._function(value)
        else:
            self.add(type(value))
            self.add(self._contents(value))

    def _is_read(self, module: str) -> bool:
        """Whether to follow a module's code. If it is a library, its release is noted instead."""
        package = module.partition(".")[0]
        if is_plumbing(module):
            return False
        if is_library(package) and package not in sys.stdlib_module_names:
            self.libraries.add(package)
        return not is_library(package)

    def _class(self, cls: type) -> None:
        self.add(cls.__name__)
        if self._is_read(cls.__module__):
            self.add(cls.__bases__)
            for name, member in vars(cls).items():
                bookkeeping = name.startswith(("__", "_abc_", "_value2member")) and not isinstance(
                    member, FunctionType
                )
                if name == "__annotations__" or not bookkeeping:
                    self.add((name, member))

    def _function(self, function: FunctionType) -> None:
        if hasattr(function, _UNCOUNTED):
            return
        if not self._is_read(function.__globals__.get("__name__", "builtins")):
            # A library's wrapper does not count: torch adds one to an optimiser's step at its first use.
            if (wrapped := getattr(function, "__wrapped__", None)) is None:
                self.add(function.__name__)
            else:
                self.describe(wrapped)
            return
        reading = read_code(function.__code__)
        self.add((reading.steps, function.__defaults__, function.__kwdefaults__, function.__annotations__))
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not yet set
                self._use(cell.cell_contents, reading.attributes)
        for name in sorted(reading.globals & function.__globals__.keys()):
            self._use(function.__globals__[name], reading.attributes)
        for module, dots, names in sorted(reading.imports):
            if dots or self._is_read(module):
                with suppress(ImportError):
                    import_module("." * dots + module, function.__globals__.get("__package__"))
                    self._use(__import__(module, function.__globals__, None, names, dots), reading.attributes)

    def _use(self, value: object, attributes: Collection[str]) -> None:
        """Of a module, only the attributes that the function names count."""
        self.add(value)
        if isinstance(value, ModuleType) and self._is_read(value.__name__):
            for name in sorted(vars(value).keys() & set(attributes)):
                self._use(vars(value)[name], set(attributes) - {name})

    def _contents(self, value: Any) -> object:
        match value:
            case bytes():
                return xxhash.xxh3_128_hexdigest(value)
            case dict():
                return tuple(value.items())
            case list() | tuple():
                return tuple(value)
            case set() | frozenset():
                return tuple(sorted(map(code_digest, value)))
            case Enum():
                return value.name, value.value
            case partial():
                return value.func, value.args, value.keywords
            case MethodType():
                return value.__func__, value.__self__
            case property():
                return value.fget
            case cached_property():
                return value.func
        if hasattr(value, "__wrapped__"):  # a kernel, a static method or a memoised function
            return value.__wrapped__
        if is_plumbing(type(value).__module__):
            return None
        if any(base.__module__.startswith(_COMPILER_TYPES) for base in type(value).__mro__):
            return str(value)
        if dataclasses.is_dataclass(value):
            return tuple(getattr(value, field.name, None) for field in dataclasses.fields(value))
        if self._is_read(type(value).__module__):
            return getattr(value, "__dict__", None)
        import joblib

        try:
            return joblib.hash(value)
        except Exception:  # what cannot be pickled is machinery, such as a lock, and not data
            return None
