"""The common ground of the speed suites: a stopwatch, a result row, and the peers' own interpreter."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmark.errors import UserError

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Timing:
    """Our time for one job beside a peer's, in seconds. Without a peer, its time is NaN."""

    job: str
    seconds: float
    peer: str = ""
    peer_seconds: float = float("nan")


@dataclass(frozen=True)
class Options:
    """`peers` is the Python of the environment that holds the peers. `quick` shrinks every job."""

    peers: Path | None = None
    quick: bool = False


def best_time(job: Callable[[], object], repeats: int = 5) -> float:
    """The shortest of several runs, after one that compiles and warms up."""
    job()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return min(times)


def run_peer_script(python: Path, script: Path, *arguments: object) -> Any:
    """Run a standalone script on one thread in the peers' environment; its last line of output is JSON."""
    command = [str(python), "-P", str(script), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | _ONE_THREAD, check=False)
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2]
        raise UserError(f"The peers failed in {python}: {reason}. See docs/performance.md for their install.")
    return json.loads(done.stdout.strip().rpartition("\n")[2])
