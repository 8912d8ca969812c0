"""Let `mlflow.pyfunc.load_model` open a model folder."""

from pathlib import Path

from mlflow.models import Model


def write_mlmodel(folder: Path, loader_module: str) -> None:
    """`loader_module` must define `_load_pyfunc(path)`. `mlflow.pyfunc.save_model` would take seconds."""
    Model().add_flavor("python_function", loader_module=loader_module).save(str(folder / "MLmodel"))
