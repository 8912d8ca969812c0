"""morphbench: compare galaxy morphology classifiers on equal terms, then apply the best.

Each command is a function here. They load on first use, so importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0.dev0"

_MODULE_OF = {
    "UserError": "errors",
    "Shards": "runtime.shards",
    "run": "workflows.sweep.run",
    "report": "workflows.sweep.report",
    "ui": "tracking.server",
    "prune": "workflows.prune",
    "classify": "workflows.apply.classify",
    "annotate": "workflows.apply.annotate",
    "evaluate": "workflows.evaluate.evaluate",
    "load_model": "workflows.apply.loaded_model",
    "LoadedModel": "workflows.apply.loaded_model",
    "ModelCard": "models.card",
    "export": "workflows.apply.export",
    "measure": "workflows.apply.measure",
    "pretrain": "workflows.pretrain.pretrain",
    "tune": "workflows.sweep.tune",
    "cluster": "workflows.survey.cluster",
    "label_clusters": "workflows.survey.label_clusters",
    "similar": "workflows.survey.similar",
    "fetch": "workflows.fetch",
    "validate": "workflows.validation.validate",
    "time_beside_peers": "speed.suites",
}

if TYPE_CHECKING:  # what an editor sees
    from benchmark.errors import UserError as UserError
    from benchmark.models.card import ModelCard as ModelCard
    from benchmark.runtime.shards import Shards as Shards
    from benchmark.speed.suites import time_beside_peers as time_beside_peers
    from benchmark.tracking.server import ui as ui
    from benchmark.workflows.apply.annotate import annotate as annotate
    from benchmark.workflows.apply.classify import classify as classify
    from benchmark.workflows.apply.export import export as export
    from benchmark.workflows.apply.loaded_model import LoadedModel as LoadedModel
    from benchmark.workflows.apply.loaded_model import load_model as load_model
    from benchmark.workflows.apply.measure import measure as measure
    from benchmark.workflows.evaluate.evaluate import evaluate as evaluate
    from benchmark.workflows.fetch import fetch as fetch
    from benchmark.workflows.pretrain.pretrain import pretrain as pretrain
    from benchmark.workflows.prune import prune as prune
    from benchmark.workflows.survey.cluster import cluster as cluster
    from benchmark.workflows.survey.label_clusters import label_clusters as label_clusters
    from benchmark.workflows.survey.similar import similar as similar
    from benchmark.workflows.sweep.report import report as report
    from benchmark.workflows.sweep.run import run as run
    from benchmark.workflows.sweep.tune import tune as tune
    from benchmark.workflows.validation.validate import validate as validate
else:
    __all__ = list(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
