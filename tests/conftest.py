import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


QUIET = [
    "--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
    "--no-first-run",
]  # fmt: skip


def pytest_collection_modifyitems(items):
    """The workflows' tests are the longest, so they start first and no core waits for them at the end."""
    items.sort(key=lambda item: "workflows" not in item.path.parts)


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """One store for all tests: creating an MLflow database takes seconds."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MORPHBENCH_HOME", str(folder))
        patch.delenv("MORPHBENCH_DATA", raising=False)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield folder


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("MORPHBENCH_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set MORPHBENCH_TEST_DATA to the folder of real galaxies")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def simulated(home):
    """The catalogue of `budget=tiny`."""
    from benchmark.data.simulator import simulated_catalogue

    return simulated_catalogue(150, 64, 0)


@pytest.fixture
def galaxies(simulated):
    """That catalogue as a table to change, with absolute image paths."""
    import pandas as pd

    table = pd.read_csv(simulated)
    return table.assign(image=[str(simulated.parent / name) for name in table["image"]])


@pytest.fixture
def as_dataset(tmp_path):
    """Save a table, and give the overrides that run on it."""

    def save(table, name="catalog.csv"):
        table.to_csv(tmp_path / name, index=False)
        return ["dataset=catalog", f"dataset.path='{tmp_path / name}'", "budget=tiny"]

    return save


@pytest.fixture
def fails(capsys):
    """Run a command that must end in one line of error, and give that line."""
    from benchmark.cli import main

    def run(*arguments):
        capsys.readouterr()
        assert main([str(argument) for argument in arguments]) == 1
        lines = capsys.readouterr().err.splitlines()
        assert len(lines) == 1, lines
        return lines[0]

    return run


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("install chromium to test the pages")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)
