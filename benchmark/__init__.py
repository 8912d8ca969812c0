"""morphbench: compare galaxy morphology classifiers on equal terms, then apply the best.

Each command is a function here. They load on first use, so importing the package is instant.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_MODULE_OF = {
    "UserError": "errors",
    "Shards": "data.shards",
    "run": "workflows.run",
    "report": "workflows.report",
    "ui": "tracking.server",
    "classify": "workflows.classify",
    "export": "workflows.export",
    "measure": "workflows.measure",
    "tune": "workflows.tune",
    "cluster": "workflows.cluster",
    "label_clusters": "workflows.label_clusters",
    "similar": "workflows.similar",
    "fetch": "workflows.fetch",
    "validate": "workflows.validate",
    "time_beside_peers": "speed.suites",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
