import hydra
import pytest
from hydra.core.global_hydra import GlobalHydra

import benchmark
from benchmark.methods import fitting
from benchmark.workflows.sweep import fit_ahead
from benchmark.workflows.sweep.config import compose_config

SWEEP = ["-m", "budget=tiny", "method=cymorph_dt", "seed=71", "balance=none,smote,oversample"]


def test_helpers_make_the_fits_that_the_sweep_would(monkeypatch, tmp_path):
    made_here, build, start = [], fitting.build, fit_ahead.Helpers._start_if_worth

    def start_and_wait(helpers, launch):
        start(helpers, launch)
        assert [process.wait(120) for process in helpers._processes] == [0]

    with monkeypatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "2")
        patch.setattr(fit_ahead, "_WORTH_HELPERS_SECONDS", 0)
        patch.setattr(fit_ahead.Helpers, "_start_if_worth", start_and_wait)
        patch.setattr(fitting, "build", lambda spec: made_here.append(spec) or build(spec))
        helped = benchmark.run(*SWEEP, "experiment_name=helped")
    assert len(made_here) == 1 and set(helped["outcome"]) == {"finished"}

    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(fitting, "load_or_make", lambda key, make: make())
    alone = benchmark.run(*SWEEP, "experiment_name=not_helped")
    assert helped[["oa", "auc"]].equals(alone[["oa", "auc"]])


def test_a_helper_ends_quietly_when_its_sweep_is_gone(capfd):
    with hydra.initialize_config_module("benchmark.conf", version_base="1.3"):
        folders = GlobalHydra.instance().config_loader().get_search_path()
    endless = [["budget=tiny", f"seed={seed}"] for seed in range(1000, 2000)]
    (helpers := fit_ahead.Helpers([]))._start(
        fit_ahead._Share(folders, "config", endless, slice(0, None, 1), 30)
    )
    (process,) = helpers._processes
    process.stdin.close()
    assert process.wait(60) == 0 and capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("method", "galaxies", "is_light"),
    [("graph_clustering", 1000, True), ("cymorph_svm", 100_000, False), ("ensemble", 100, False)],
)
def test_networks_and_large_cells_keep_every_core(method, galaxies, is_light):
    assert fit_ahead._is_light(compose_config([f"method={method}"]), galaxies) == is_light
