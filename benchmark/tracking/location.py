"""Where the store is, without importing MLflow."""

import os
from pathlib import Path

from benchmark.runtime.places import home


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or own_uri()


def own_uri() -> str:
    return f"sqlite:///{own_database()}"


def own_database() -> Path:
    return home() / "mlflow.db"


def is_server(uri: str) -> bool:
    return uri.startswith(("http://", "https://"))
