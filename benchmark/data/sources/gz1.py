"""Galaxy Zoo 1: ellipticals and spirals, by the clean-sample flags of its table 2."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmark.data.sources.columns import read_columns
from benchmark.data.sources.files import OfficialFile
from benchmark.data.sources.job import Job
from benchmark.data.sources.sdss_images import add_cutouts, add_stamps
from benchmark.data.sources.selection import select
from benchmark.errors import UserError

ZOO_TABLE = "zooSpec"
_NAME = "GalaxyZoo1_DR_table2.csv"
TABLE = OfficialFile("gz1", f"{_NAME}.gz", (f"{_NAME}.gz", f"{_NAME}.zip", _NAME))
_COLUMNS = {"OBJID": "id", "RA": "ra", "DEC": "dec", "SPIRAL": "spiral", "ELLIPTICAL": "elliptical"}


def build(job: Job) -> pd.DataFrame:
    table = read_labels(job.files.get(TABLE))
    if not job.settings.undefined:
        table = job.keep(table, table["label"].notna(), "with a label")
    table = select(job, table, ZOO_TABLE)
    return add_stamps(job, table) if job.settings.images == "fits" else add_cutouts(job, table)


def read_labels(path: Path) -> pd.DataFrame:
    """`id, label, ra, dec`, with no label where the volunteers were uncertain."""
    table = read_columns(path, _COLUMNS, text=("ra", "dec"))
    label = pd.Series(None, table.index, dtype="str")
    label = label.mask(table["spiral"] == 1, "spiral").mask(table["elliptical"] == 1, "elliptical")
    ra, dec = 15 * _from_sexagesimal(table["ra"], path), _from_sexagesimal(table["dec"], path)
    return pd.DataFrame({"id": table["id"], "label": label, "ra": ra.round(6), "dec": dec.round(6)})


def _from_sexagesimal(text: pd.Series, path: Path) -> pd.Series:
    parts = text.str.extract(r"^[+-]?(\d+):(\d+):(\d+\.?\d*)$").astype(float)
    if (wrong := parts[0].isna()).any():
        raise UserError(f"{path} holds the coordinate '{text[wrong].iloc[0]}'. Use the official file.")
    # The sign comes from the text, because -00 is 0 as a number.
    return (parts[0] + parts[1] / 60 + parts[2] / 3600) * np.where(text.str.startswith("-"), -1, 1)
