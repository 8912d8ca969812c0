"""Write and find runs. One MLflow run holds one cell of a sweep."""

import re
import time
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from benchmark.errors import DeclinedError, UnknownExperimentError, UserError, describe, some_of
from benchmark.runtime.places import home, replacing
from benchmark.tracking.location import is_server, own_database, own_uri, tracking_uri
from benchmark.tracking.stored_run import FORMAT_VERSION, StoredRun, current_runs
from benchmark.tracking.upgrade import upgrade_database

_EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}  # opens the UI on the runs
_DIED = "its process died"
_MAX_NAME = 256
_MAX_TEXT = 4000  # MLflow refuses longer parameters and tags


class OpenRun:
    """A run that is being written."""

    def __init__(self, client: MlflowClient, run_id: str) -> None:
        self._client, self.run_id = client, run_id

    def log(
        self, metrics: Mapping[str, float | Sequence[float]], tags: Mapping[str, str], files: Path
    ) -> None:
        """A sequence is a curve, with a step for each value."""
        now, names = int(time.time() * 1000), _metric_names(list(metrics))
        points = [
            Metric(name, float(value), now, step)
            for name, values in zip(names, metrics.values(), strict=True)
            for step, value in enumerate(values if isinstance(values, Sequence) else [values])
        ]
        fitting = [RunTag(key, value[:_MAX_TEXT]) for key, value in tags.items()]
        self._client.log_batch(self.run_id, metrics=points, tags=fitting)
        self._client.log_artifacts(self.run_id, str(files))


class Store:
    """The store that `MLFLOW_TRACKING_URI` names, or else SQLite under the home."""

    def __init__(self) -> None:
        self.uri = tracking_uri()
        self._client = _connect(self.uri)

    def reuse(self, experiment: str, cell_key: str) -> StoredRun | None:
        """The finished run of a cell that we hold, if any, which counts from now on as its latest."""
        runs = self._search(self._experiment_id(experiment), f"tags.cell_key = '{cell_key}'")
        for run in runs:
            if run.outcome == "running" and run.tags["lock_domain"] == _lock_domain():
                self._end(run.run_id, "KILLED", _DIED)
        if finished := next((run for run in runs if run.outcome == "finished"), None):
            self._client.set_tag(finished.run_id, "asked_at", time.time())
        return finished

    @contextmanager
    def holding(self, experiment: str, cell_key: str) -> Iterator[None]:
        """Keep other processes off a cell. The lock also shows that its run is alive."""
        with _lock(f"{self._experiment_id(experiment)}-{cell_key}"):
            yield

    @contextmanager
    def recording(
        self, experiment: str, name: str, params: Mapping[str, str], tags: Mapping[str, str]
    ) -> Iterator[OpenRun]:
        """Open a run. It is finished only if the block ends well; otherwise it keeps the reason."""
        tags = {
            **tags,
            "format_version": str(FORMAT_VERSION),
            "lock_domain": _lock_domain(),
            "asked_at": str(time.time()),
        }
        run_id = self._client.create_run(
            self._experiment_id(experiment), tags=tags, run_name=name
        ).info.run_id
        try:
            self._client.log_batch(
                run_id, params=[Param(key, value[:_MAX_TEXT]) for key, value in params.items()]
            )
            yield OpenRun(self._client, run_id)
        except DeclinedError as reason:
            self._end(run_id, "FINISHED", str(reason))
            raise
        except KeyboardInterrupt:
            self._end(run_id, "KILLED", "interrupted")
            raise
        except Exception as error:
            self._end(run_id, "FAILED", describe(error))
            raise
        self._client.set_terminated(run_id)

    def experiments(self) -> list[str]:
        return sorted(found.name for found in self._client.search_experiments())

    def latest_experiment_id(self) -> str | None:
        """Of the experiment in which a run started last."""
        ids = [found.experiment_id for found in self._client.search_experiments()]
        return next((run.info.experiment_id for run in self._client.search_runs(ids, max_results=1)), None)

    def registered_run_ids(self) -> set[str]:
        """The runs whose model someone put in MLflow's registry."""
        return {version.run_id for version in self._client.search_model_versions() if version.run_id}

    def delete(self, run: StoredRun) -> None:
        """Move a run to MLflow's deleted ones. Its files stay."""
        self._client.delete_run(run.run_id)

    def runs(self, experiment: str) -> list[StoredRun]:
        """An experiment's runs, newest first."""
        found = self._client.get_experiment_by_name(experiment)
        if found is None or found.lifecycle_stage != "active":
            known = some_of([name for name in self.experiments() if name != "Default"], 20)
            raise UnknownExperimentError(
                f"There is no experiment '{experiment}' in {self.uri}. It holds: {known or 'nothing yet'}."
            )
        self.close_abandoned(experiment)
        return self._search(found.experiment_id, "")

    def current_among(self, run_ids: Collection[str]) -> list[StoredRun]:
        """Those of these runs that are still their cells' results."""
        experiments = {self._client.get_run(run_id).info.experiment_id for run_id in run_ids}
        current = (run for each in experiments for run in current_runs(self._search(each, "")))
        return [run for run in current if run.run_id in run_ids]

    def run(self, run_id: str) -> StoredRun | None:
        try:
            return StoredRun.of(self._client, self._client.get_run(run_id))
        except MlflowException as error:
            if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                raise
            return None

    def close_abandoned(self, experiment: str | None = None) -> None:
        """Mark the runs whose process died, by default in every experiment. A dead process holds no lock."""
        if experiment is None:
            for name in self.experiments():
                self.close_abandoned(name)
            return
        experiment_id = self._experiment_id(experiment)
        for run in self._search(
            experiment_id, f"status = 'RUNNING' and tags.lock_domain = '{_lock_domain()}'"
        ):
            lock = _lock(f"{experiment_id}-{run.tags['cell_key']}")
            with suppress(Timeout), lock.acquire(blocking=False):
                if self._client.get_run(run.run_id).info.status == "RUNNING":
                    self._end(run.run_id, "KILLED", _DIED)

    def _end(self, run_id: str, status: str, reason: str) -> None:
        self._client.set_tag(run_id, "reason", reason[:_MAX_TEXT])
        self._client.set_terminated(run_id, status)

    def _search(self, experiment_id: str, condition: str) -> list[StoredRun]:
        runs, token = [], None
        while True:
            page = self._client.search_runs([experiment_id], condition, page_token=token)
            runs += [StoredRun.of(self._client, run) for run in page if "cell_key" in run.data.tags]
            if not (token := page.token):
                return runs

    def _experiment_id(self, name: str) -> str:
        if not 0 < len(name) <= _MAX_NAME:
            raise UserError(f"An experiment's name has 1 to {_MAX_NAME} characters. Change experiment_name.")
        if (found := self._client.get_experiment_by_name(name)) is None:
            with _lock("experiments"):
                if (found := self._client.get_experiment_by_name(name)) is None:
                    location = None if is_server(self.uri) else (home() / "artifacts").as_uri()
                    return str(self._client.create_experiment(name, location, _EXPERIMENT_TAGS))
        if found.lifecycle_stage != "active":
            raise UserError(
                f"The experiment '{name}' was deleted. Restore it in MLflow, or set experiment_name."
            )
        return str(found.experiment_id)


@cache
def _connect(uri: str) -> MlflowClient:
    # Creating the tables is neither safe in parallel nor atomic, so one process does it, in a draft.
    with _lock("store"):
        try:
            if uri == own_uri() and not (database := own_database()).exists():
                with replacing(database) as draft:
                    MlflowClient(f"sqlite:///{draft}").search_experiments()
            try:
                client = MlflowClient(uri)
            except MlflowException as error:
                if uri != own_uri() or "out-of-date database schema" not in error.message:
                    raise
                upgrade_database(database)
                client = MlflowClient(uri)
            client.search_experiments(max_results=1)
        except MlflowException as error:
            raise UserError(
                f"Cannot open the MLflow store {uri}: {' '.join(error.message.split())}"
            ) from None
    return client


def _lock(name: str) -> FileLock:
    (home() / "locks").mkdir(parents=True, exist_ok=True)
    return FileLock(home() / "locks" / f"{name}.lock")


def _lock_domain() -> str:
    """Processes with the same value share a home, on whichever machine, and see each other's locks."""
    path = home() / "locks" / "domain"
    with _lock("domain"):
        if not path.exists():
            with replacing(path) as draft:
                draft.write_text(uuid.uuid4().hex)
    return path.read_text()


def _metric_names(names: list[str]) -> list[str]:
    """MLflow takes few characters, and class names are the user's; two of them must not become one."""
    cleaned: list[str] = []
    for name in names:
        base = re.sub(r"[^\w\- ]", "_", name)[:200]
        cleaned.append(f"{base}_{len(cleaned)}" if base in cleaned else base)
    return cleaned
