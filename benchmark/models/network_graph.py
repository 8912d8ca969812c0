"""A stored network: an ONNX graph and its temperature."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from benchmark.arrays import Floats, Ints, softmax, values_and_spreads
from benchmark.data.measurements import Measurements
from benchmark.runtime.parallel import core_count

_BATCH = 8  # larger batches fall out of the processor's cache
_CARD_BATCH = 128
_PROVIDERS = {"CUDAExecutionProvider": {"use_tf32": 0}, "CPUExecutionProvider": {}}


@dataclass(frozen=True)
class NetworkGraph:
    graph: bytes
    temperature: float

    def predict_proba(self, views: Measurements) -> Floats:
        return softmax(self.outputs(views) / self.temperature)

    def predict(self, views: Measurements) -> tuple[Floats, Floats]:
        return values_and_spreads(self.outputs(views))

    def embed(self, views: Measurements) -> Floats:
        return self._run(views)[1]

    def outputs(self, views: Measurements) -> Floats:
        return self._run(views)[0]

    def _run(self, views: Measurements) -> list[Floats]:
        """The logits and the embedding, from one pass however often they are asked for."""
        if self not in views.derived:
            views.derived[self] = self._both(views)
        return list(views.derived[self])

    def _both(self, views: Measurements) -> list[Floats]:
        session = _session(self.graph)
        if not len(views):
            return [np.empty((0, each.shape[1])) for each in session.get_outputs()]

        def run(rows: Ints) -> Any:
            return session.run(["logits", "embedding"], {"views": views.stack(rows).astype(np.float32)})

        on_card = "CUDAExecutionProvider" in session.get_providers()
        batch, workers = (_CARD_BATCH, 2) if on_card else (_BATCH, core_count())
        batches = np.array_split(np.arange(len(views)), -(-len(views) // batch))
        # Cores are busier with a batch each than with a share of every layer.
        with ThreadPoolExecutor(workers if len(batches) > 2 else 1) as pool:
            return [np.concatenate(each, dtype=float) for each in zip(*pool.map(run, batches), strict=True)]


@lru_cache(maxsize=32)
def _session(graph: bytes) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # by default it reports to its makers
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    on_cpu = os.environ.get("MORPHBENCH_DEVICE") == "cpu"
    offered = ["CPUExecutionProvider"] if on_cpu else onnxruntime.get_available_providers()
    providers = [item for item in _PROVIDERS.items() if item[0] in offered]
    return onnxruntime.InferenceSession(graph, options, providers)
