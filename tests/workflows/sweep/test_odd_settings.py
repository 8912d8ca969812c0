"""Names, labels and splits that once gave a wrong answer or a traceback."""

import errno
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchmark
from benchmark.cli import main
from benchmark.tracking.store import Store
from benchmark.workflows.sweep.config import compose_config


def features(labels):
    """A table of metrics, in which each class has a place of its own."""
    random, numbers = np.random.default_rng(0), pd.factorize(pd.Series(labels))[0]
    values = random.normal(size=(numbers.max() + 1, 5))[numbers] + random.normal(0, 0.05, (len(labels), 5))
    return pd.DataFrame(values, columns=["C", "A", "S", "G2", "H"]).assign(
        id=range(len(labels)), label=labels
    )


@pytest.mark.parametrize("other", ["split=cv", "split.seed=1"])
def test_an_experiment_whose_splits_differ_asks_for_a_run(as_dataset, fails, tmp_path, other):
    data = [*as_dataset(features(["E", "S", "S"] * 30)), f"experiment_name='{other}'"]
    tree = benchmark.run(*data, "method=cymorph_dt")["run_id"][0]
    benchmark.run(*data, "method=majority", other)
    assert tree in fails("classify", tmp_path / "catalog.csv", "--model", other, "-o", tmp_path / "c.csv")


@pytest.mark.parametrize("name", ["1.10", "1e3", "1_000", "true", "null", "+5", "007", "a b"])
def test_names_stay_as_typed(name):
    config = compose_config([f"experiment_name={name}", "dataset=catalog", "dataset.path=2.50", "k_min=1.10"])
    assert (config["experiment_name"], config["dataset"]["path"], config["k_min"]) == (name, "2.50", 1.1)


def test_experiments_that_are_equal_as_numbers_stay_apart(as_dataset, fails, tmp_path):
    data = [*as_dataset(features(["E", "S"] * 20)), "method=majority"]
    benchmark.run("-m", *data, "experiment_name=1.1,1.10")
    assert len(Store().runs("1.1")) == len(Store().runs("1.10")) == 1
    (tmp_path / "mine.yaml").write_text("defaults: [config, _self_]\nexperiment_name: 1.20\n")
    benchmark.run("--config-dir", str(tmp_path), "-cn", "mine", *data)
    assert len(Store().runs("1.20")) == 1
    assert "1 to 256 characters" in fails("run", *data, f"experiment_name={'x' * 600}")


def test_long_class_names_are_reported(as_dataset, tmp_path):
    names = [f"{number:02d}".ljust(700, "x") for number in range(16)]
    benchmark.run(*as_dataset(features(names * 10)), "method=majority", "experiment_name=long")
    assert Store().runs("long")[0].classes == names
    assert names[-1] in benchmark.report("long", tmp_path / "report").page.read_text()


def test_numbers_are_not_taken_for_classes(as_dataset, fails):
    data = as_dataset(features(np.linspace(-3, 8, 200)))
    assert "are not classes" in fails("run", *data, "method=cymorph_svm", "experiment_name=numbers")


def test_the_svm_learns_two_hundred_classes_in_little_memory():
    from benchmark.methods.calibrator import fit_calibrator
    from benchmark.methods.svm import RbfSvm

    table = features(np.arange(2000) % 200)
    values, labels = table.iloc[:, :5].to_numpy(), table["label"].to_numpy()
    tracemalloc.start()
    scores = (
        RbfSvm(C=10, landmarks=100, random_state=0)
        .fit(values[:1200], labels[:1200])
        .decision_function(values)
    )
    calibrator = fit_calibrator(scores[1200:1600], labels[1200:1600], np.ones(400))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    probabilities = calibrator.predict_proba(scores[1600:])
    accuracy = np.mean(probabilities.argmax(axis=1) == labels[1600:])
    assert peak < 100e6 and accuracy > 0.8
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.1)


@pytest.mark.parametrize("failing", [["write_text"], ["write_text", "mkdir"]])
def test_a_disk_that_fills_up_leaves_the_sweeps_summary(as_dataset, monkeypatch, capsys, failing):
    from benchmark.workflows.sweep import cell

    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill_the_disk_in_the_second(config, fitting, run_cell=cell.run_cell):
        if config["seed"] == 0:
            return run_cell(config, fitting)
        for name in failing:
            monkeypatch.setattr(Path, name, full)
        return full()

    data = [*as_dataset(features(["E", "S"] * 20)), "method=majority", f"experiment_name=full{len(failing)}"]
    monkeypatch.setattr(cell, "run_cell", fill_the_disk_in_the_second)
    status = main(["run", "-m", *data, "seed=0,1,2"])
    monkeypatch.undo()
    first, second, *_ = capsys.readouterr().out.splitlines()
    assert status == 1 and "finished" in first and "failed: [Errno 28] No space left" in second
