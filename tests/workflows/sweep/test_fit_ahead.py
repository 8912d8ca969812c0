import psutil
import pytest

import benchmark
from benchmark.methods import fitting
from benchmark.workflows.sweep import fit_ahead
from benchmark.workflows.sweep.config import compose_config

SWEEP = ["-m", "budget=tiny", "method=cymorph_dt", "seed=71", "balance=none,smote,oversample"]


def test_helpers_make_the_fits_that_the_sweep_would(monkeypatch, tmp_path):
    made_here, build, start = [], fitting.build, fit_ahead.Helpers._start_if_worth

    def start_and_wait(helpers, launch):
        start(helpers, launch)
        assert [job.result() for job in helpers._jobs] == [None, None]
        started.extend(map(psutil.Process, helpers._pool._processes))

    started = []
    with monkeypatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "2")
        patch.setattr(fit_ahead, "_WORTH_HELPERS_SECONDS", 0)
        patch.setattr(fit_ahead.Helpers, "_start_if_worth", start_and_wait)
        patch.setattr(fitting, "build", lambda spec: made_here.append(spec) or build(spec))
        helped = benchmark.run(*SWEEP, "experiment_name=helped")
    assert len(made_here) == 1 and set(helped["outcome"]) == {"finished"}
    assert started and not any(each.is_running() for each in started)

    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(fitting, "load_or_make", lambda key, make: make())
    alone = benchmark.run(*SWEEP, "experiment_name=not_helped")
    assert helped[["oa", "auc"]].equals(alone[["oa", "auc"]])


@pytest.mark.parametrize(
    ("method", "galaxies", "is_light"),
    [("graph_clustering", 1000, True), ("cymorph_svm", 100_000, False), ("ensemble", 100, False)],
)
def test_networks_and_large_cells_keep_every_core(method, galaxies, is_light):
    assert fit_ahead._is_light(compose_config([f"method={method}"]), galaxies) == is_light
