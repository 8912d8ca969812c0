import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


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
