"""Read a table as people really save it."""

import re
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from benchmark.data.images import split_hdu
from benchmark.data.tables.astropy_tables import frame_of
from benchmark.data.tables.cells import as_numbers, as_text, decimal_mark_of, forced_numbers
from benchmark.data.tables.delimited import Cells
from benchmark.data.tables.formats import read_cells, with_index
from benchmark.data.tables.limits import unpacked
from benchmark.data.tables.names import DECLINATION_SIGN, Wanted, full_unit
from benchmark.data.tables.placeholders import without_placeholders
from benchmark.errors import UserError, some_of

IN_MEMORY = Path("the table")  # what messages call a table that has no file
_SUMMARY = re.compile(
    r"((grand |sub-?)?totals?( [a-z]+){0,3}|sum|\u03a3|count|average|avg|mean|median|overall|all)( \(.*\))?:?"
    r"|(source|note)s?[:.] .*|\[EOD\]",
    re.IGNORECASE,
)
# These could be a galaxy's name, unless they stand below a summary.
_STATISTIC = re.compile(r"(n|min(imum)?|max(imum)?|sd|st(an)?d.*|range|%|percent.*):?", re.IGNORECASE)
_EMPTY = ("", "nan", "None", "<NA>")
_FILE_NAME = re.compile(r".\.(fits?|fz|gz|jpe?g|png|npy)\b", re.IGNORECASE)


def table_format(path: Path) -> str | None:
    """`csv`, `tsv`, `parquet`, `fits` or `ecsv` by the extension, which may be followed by `.gz`."""
    extension = re.sub(r"\.(gz|bz2|xz|zip)$", "", path.name.lower()).rpartition(".")[2]
    extension = {"txt": "csv", "tab": "tsv", "pq": "parquet", "fit": "fits"}.get(extension, extension)
    return extension if extension in {"csv", "tsv", "parquet", "fits", "ecsv"} else None


def read_table(path: Path, *, text: Collection[str] = ("id",), expect: Collection[str] = ()) -> pd.DataFrame:
    """Read a table of any format that docs/tables.md lists, with NaN for missing values such as -9999.

    Columns named in `text` stay text; others become numbers where every value is one. Columns named in
    `text` or `expect` get that spelling, whatever their letter case, and mark the header row.
    """
    file, hdu = split_hdu(path)
    if not file.is_file():
        raise UserError(f"{path} does not exist. Check the path.")
    wanted = Wanted(text, expect)
    try:
        # Archives break their standards in harmless ways, such as unknown units.
        with unpacked(file) as stream, warnings.catch_warnings(action="ignore"):
            return _tidy(read_cells(stream, file, hdu, wanted), wanted, path)
    except UserError:
        raise
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except MemoryError:
        raise UserError(f"{path} does not fit in memory. Save fewer rows or columns.") from None
    except Exception as error:  # the libraries raise all sorts on damaged files
        reason = " ".join(str(error).split())[:300].rstrip(".") or "it is damaged"
        raise UserError(f"{path} cannot be read as a table: {reason}.") from error


def table_of(table: Any, *, text: Collection[str] = ("id",), expect: Collection[str] = ()) -> pd.DataFrame:
    """A DataFrame or an astropy Table as `read_table` would give it from a file. It is left unchanged."""
    wanted = Wanted(text, expect)
    if isinstance(table, pd.DataFrame):
        return _tidy(Cells(with_index(table), units_of(table)), wanted, IN_MEMORY)
    return _tidy(Cells(*frame_of(table, wanted.spellings)), wanted, IN_MEMORY)


def is_table(value: object) -> bool:
    """Is it a DataFrame or an astropy Table? Asking does not import astropy."""
    return isinstance(value, pd.DataFrame) or hasattr(value, "colnames")


def units_of(table: pd.DataFrame) -> dict[str, str]:
    """The units that a table from `read_table` or `table_of` declared for its columns."""
    return dict(table.attrs.get("units", {}))


def with_names(table: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    """The table with a copy of each of `columns`' values under its key, in the same unit."""
    if not columns:
        return table
    units = units_of(table)
    copied = {ours: units[theirs] for ours, theirs in columns.items() if theirs in units}
    table = table.copy().assign(**{ours: table[theirs] for ours, theirs in columns.items()})
    units = {name: unit for name, unit in units.items() if name not in columns} | copied
    table.attrs = {"units": units} if units else {}
    return table


def numeric_column(table: pd.DataFrame, name: str, path: Path | str) -> pd.Series:
    """The column as floats, or an error that names the first value that is not a number."""
    if name not in table:
        raise UserError(f"{path} has no column '{name}'. Its columns are: {some_of(table.columns, 40)}.")
    column = table[name]
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    numbers, wrong = forced_numbers(column)
    if len(wrong):
        raise UserError(
            f"{path}: column '{name}' holds '{wrong.iloc[0]}' in data row {wrong.index[0] + 1}. Write plain "
            "numbers, with one kind of decimal mark and no mark between thousands, or leave the cell empty."
        )
    return pd.Series(without_placeholders(numbers.to_numpy(), name), column.index, name=name)


def _tidy(cells: Cells, wanted: Wanted, origin: Path) -> pd.DataFrame:
    names = wanted.spelled(cells.table.columns, origin)
    declared = (cells.units.get(theirs) for theirs in cells.table.columns)
    units = {
        name: found for name, unit in zip(names, declared, strict=True) if (found := full_unit(name, unit))
    }
    table = cells.table.set_axis(names, axis=1)
    table.attrs = {}
    columns = dict(table.iloc[: _rows_above_totals(table, wanted)].items())
    others = (column for name, column in columns.items() if name not in wanted.text)
    mark = decimal_mark_of(others, cells.usual_decimal_mark)
    table = pd.DataFrame(
        {
            name: as_text(column)
            if name in wanted.text or name.casefold() == DECLINATION_SIGN
            else as_numbers(column, name, mark)
            for name, column in columns.items()
        }
    )
    filled = table.notna()
    unused = [name for name in names if name.startswith("unnamed_") and not filled[name].any()]
    table = table[filled.any(axis=1)].drop(columns=unused).reset_index(drop=True)
    table.attrs = {"units": units} if units else {}
    return table


def _rows_above_totals(table: pd.DataFrame, wanted: Wanted) -> int:
    """A spreadsheet may close with rows such as Total, Average and "Note: ...", which are no galaxies."""
    end = len(table)
    last = table.iloc[-20:].to_numpy(object)
    for number, row in zip(range(len(table) - 1, 0, -1), last[::-1], strict=False):
        filled = [(at, text) for at, cell in enumerate(row) if (text := str(cell).strip()) not in _EMPTY]
        if not filled:
            continue
        totals = (cell for cell in filled if "total" in cell[1].lower())
        at, word = next(
            (cell for cell in totals if _names_rows(table.iloc[:number, cell[0]], wanted)), filled[0]
        )
        # A class may be called "average", and a galaxy with an image is one whatever its name.
        if any(_FILE_NAME.search(text) for _, text in filled):
            break
        if _SUMMARY.fullmatch(word) and not (table.iloc[:number, at] == row[at]).any():
            end = number
        elif not (_STATISTIC.fullmatch(word) or (len(filled) == 1 < len(row) and " " in word)):
            break
    return end


def _names_rows(column: pd.Series, wanted: Wanted) -> bool:
    return column.name in wanted.text or (len(column) > 2 and column.is_unique)
