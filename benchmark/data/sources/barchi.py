"""Barchi et al.'s released CyMorph metrics, joined to Galaxy Zoo's labels. There are no images."""

from pathlib import Path

import pandas as pd

from benchmark.data.catalogue import METRICS
from benchmark.data.sources import gz1, gz2
from benchmark.data.sources.columns import read_columns
from benchmark.data.sources.files import OfficialFile, unwrap
from benchmark.data.sources.job import Job
from benchmark.data.sources.selection import select

_NAME = "Barchi19_Morph-catalog_670k-galaxies"
CATALOGUE = OfficialFile("mendeley", "zip/tg7c985c2n/download/1", (f"{_NAME}.zip", f"{_NAME}.csv"))
_COLUMNS = {
    "dr7objid": "id",
    "K": "K",
    **{name: name for name in METRICS},
    "TType": "t_type",
    "Error": "error",
}


def build(job: Job) -> pd.DataFrame:
    metrics = read_metrics(job.files.get(CATALOGUE))
    metrics = job.keep(metrics, metrics[list(METRICS)].notna().all(axis=1), "with all five metrics")
    if job.settings.labels in gz2.TABLES:
        labels, zoo_table = gz2.read_labels(job.files.get(gz2.TABLES[job.settings.labels])), gz2.ZOO_TABLE
    else:
        labels, zoo_table = gz1.read_labels(job.files.get(gz1.TABLE)), gz1.ZOO_TABLE
    table = metrics.merge(labels, on="id", how="left")
    return job.sample(select(job, job.keep(table, table["label"].notna(), "with a label"), zoo_table))


def read_metrics(path: Path) -> pd.DataFrame:
    """The authors' table, from its CSV file, their zip, or Mendeley's zip around that."""
    inner = unwrap(path, CATALOGUE.names[:1]) if path.suffix == ".zip" else None
    table = read_columns(inner or path, _COLUMNS, optional=("t_type", "error"))
    return table[[name for name in _COLUMNS.values() if name in table]]
