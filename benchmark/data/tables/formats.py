"""Tell a table's format by its first bytes, whatever its extension, and let astropy or pandas read it."""

import csv
import fnmatch
import io
import math
import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from benchmark.data.tables.astropy_tables import frame_of
from benchmark.data.tables.delimited import Cells, read_delimited
from benchmark.data.tables.limits import check_expansion, check_shape, size_of
from benchmark.data.tables.names import B1950, Wanted
from benchmark.errors import some_of
from benchmark.runtime.watching import watch

_HEAD_BYTES = 1 << 18
_TEXT_FORMATS = {
    "ecsv": re.compile(rb"\A\s*# %ECSV"),
    "cds": re.compile(rb"(?im)^Byte-by-byte Description"),
    # SExtractor numbers its columns in the comments, and no line of names follows them.
    "sextractor": re.compile(
        rb"\A(?>(#.*\n)*?(?=#[ \t]*1[ \t]+\w))((#.*\n)*?#[ \t]*\d+[ \t]+\w.*\n(?!#))\s*"
        rb"((?=[-+\d]|.*[ \t]-?\d+\.\d)[^,;\n]*(\n|\Z)|\Z)"
    ),
    # Every line of IPAC's header starts with a bar, and its rows, if it has any, do not.
    "ipac": re.compile(
        rb"\A(\\.*\n|[ \t]*\n)*+\|.*\n(\| *(char|double|float|real|int|long) *\||(\|.*\n){0,3}\s*[^|\s])"
    ),
}


def read_cells(stream: IO[bytes], path: Path, hdu: str | None, wanted: Wanted) -> Cells:
    """The table in an unpacked file. `hdu` is the number or name of one in a FITS file."""
    stream.seek(0)
    head = stream.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")
    stream.seek(0)
    if head.startswith(b"PAR1") and b"\0" in head:
        return _parquet(stream, wanted)
    if head.startswith(b"PK\x03\x04"):
        return read_delimited(_sheet_as_text(stream, wanted), wanted)
    if head.startswith(b"SIMPLE  ="):
        table = _fits(stream, hdu, wanted)
    elif head.startswith(b"\x89HDF"):
        table = _hdf5(stream, wanted)
    elif re.match(rb"\s*<", head) and re.search(rb"<(\w+:)?VOTABLE", head):
        table = _votable(stream.read(), wanted)
    elif head.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("it is an old or locked workbook. Save it as .xlsx, without a password")
    elif b"\0" in head:
        raise ValueError("it is not UTF-8 text or a known kind of table. Save it as 'CSV UTF-8'")
    elif (table := _described_text(stream, head, path)) is None:
        return read_delimited(stream.read(), wanted)
    return Cells(*frame_of(table, wanted.spellings))


def with_index(table: pd.DataFrame) -> pd.DataFrame:
    """The table with a named index among its columns."""
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    return (table.reset_index(named) if named else table).reset_index(drop=True)


def _only(tables: Mapping[str, Sequence[object]], wanted: Wanted, kind: str) -> str:
    """Of tables with these column names, the only one, or the only one that has a wanted column."""
    useful = [name for name, columns in tables.items() if wanted.found_in(columns)[0]] or list(tables)
    if not useful:
        raise ValueError(f"it holds no {kind} with named columns. Save the table as CSV or FITS")
    if len(useful) > 1:
        raise ValueError(f"it holds several {kind}s ({some_of(useful)}). Save one in a file of its own")
    return useful[0]


def _parquet(stream: IO[bytes], wanted: Wanted) -> Cells:
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    layout, size = pq.read_metadata(stream), size_of(stream)
    check_shape(layout.num_rows, layout.num_columns, size)
    check_expansion(sum(layout.row_group(n).total_byte_size for n in range(layout.num_row_groups)), size)
    # One long text may be stored once and stand in every row.
    texts = [column.path for column in layout.schema if column.physical_type == "BYTE_ARRAY"]
    coded = pq.ParquetFile(stream, read_dictionary=texts).read(texts)
    chunks = [chunk for column in coded for chunk in column.chunks if pa.types.is_dictionary(chunk.type)]
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in chunks)
    check_expansion(sum(pc.sum(length, min_count=0).as_py() for length in lengths), size)
    if b"table_meta_yaml" in (layout.metadata or {}):  # where astropy keeps units and coordinates
        from astropy.table import Table

        return Cells(*frame_of(Table.read(stream, format="parquet"), wanted.spellings))
    return Cells(with_index(pd.read_parquet(stream, dtype_backend="numpy_nullable")), {})


def _fits(stream: IO[bytes], chosen: str | None, wanted: Wanted) -> Any:
    """The first table with a wanted column. SExtractor writes one for each chip, and those are joined."""
    from astropy.io import fits
    from astropy.table import Table, vstack

    size = size_of(stream)
    with fits.open(stream, memmap=False, character_as_bytes=True) as hdus:
        tables = []
        for number, hdu in enumerate(hdus):
            counts = (hdu.header.get(name, 0) for name in ("TFIELDS", "NAXIS2"))
            # With a negative size, astropy would step back and never reach the end.
            if hdu.size < 0 or not all(isinstance(count, int) for count in counts):
                raise ValueError("a header is damaged. Download or save it again")
            is_chosen = chosen is None or chosen.upper() in (str(number), hdu.name.upper())
            if is_chosen and isinstance(hdu, fits.BinTableHDU | fits.TableHDU):
                check_shape(0, hdu.header["TFIELDS"], size)
                if hdu.fileinfo()["datLoc"] + max(hdu.size, hdu.header["NAXIS2"]) > size:
                    raise ValueError("it is cut short. Download or save it again")
                tables.append(hdu)
        if not tables:
            raise ValueError("it holds no table. Check the name, and any HDU in brackets")
        chips = [hdu for hdu in tables if hdu.name in ("LDAC_OBJECTS", "OBJECTS")]
        useful = (hdu for hdu in tables if wanted.found_in(hdu.columns.names)[0])
        parts = [Table.read(hdu, unit_parse_strict="silent") for hdu in chips or [next(useful, tables[0])]]
        return vstack(parts, metadata_conflicts="silent") if len(parts) > 1 else parts[0]


def _votable(content: bytes, wanted: Wanted) -> Any:
    from astropy.io import votable

    if re.search(rb"<(\w+:)?STREAM\s[^<]*?href\s*=|<!ENTITY|<!ATTLIST", content):
        raise ValueError("it refers to content outside itself. Save it with its rows included")
    if not re.search(rb"<(\w+:)?STREAM", content):  # text that is longer than declared would be cut short
        content = re.sub(rb"<FIELD\s[^>]*datatype=.(char|unicodeChar)[^>]*>", _of_any_length, content)
    rows = max([content.count(b"<TR"), 1, *map(int, re.findall(rb"nrows\s*=\s*[\"']\s*(\d+)", content))])
    shapes = re.findall(rb"arraysize\s*=\s*[\"'](\d+(?:x\d+)*)", content)
    check_shape(rows, content.count(b"<FIELD "), len(content))
    check_expansion(rows * sum(math.prod(map(int, shape.split(b"x"))) for shape in shapes), len(content))
    document = votable.parse(io.BytesIO(content), verify="ignore")
    old_systems = {system.ID for system in document.iter_coosys() if system.system in ("eq_FK4", "FK4")}
    for field in document.iter_fields_and_params():
        if field.ref and field.ref in old_systems:
            field.description = B1950
    tables = {f"{number}: {table.name}": table for number, table in enumerate(document.iter_tables(), 1)}
    names = {name: [field.name for field in table.fields] for name, table in tables.items()}
    return tables[_only(names, wanted, "table")].to_table(use_names_over_ids=True)


def _of_any_length(field: re.Match[bytes]) -> bytes:
    return b'<FIELD arraysize="*"' + re.sub(rb"\sarraysize=(\"[^\"]*\"|'[^']*')", b"", field[0][6:])


def _hdf5(stream: IO[bytes], wanted: Wanted) -> Any:
    """A data set of records, as astropy writes it, or a group with a data set for each column."""
    import h5py
    from astropy.table import Column, Table

    tables: dict[str, dict[str, Any]] = {}

    def collect(name: str, item: Any) -> None:
        is_rows = isinstance(item, h5py.Dataset) and item.ndim == 1 and not (item.external or item.is_virtual)
        if is_rows and item.dtype.names:
            tables[item.name] = dict.fromkeys(item.dtype.names, item)
        elif is_rows and not name.endswith("__table_column_meta__"):
            tables.setdefault(item.parent.name, {})[name.rpartition("/")[2]] = item

    size = size_of(stream)
    with h5py.File(stream, "r") as file:
        file.visititems(collect)
        name = _only({name: list(columns) for name, columns in tables.items()}, wanted, "table")
        if any(re.fullmatch(r"values_block_\d+|block\d+_items", column) for column in tables[name]):
            raise ValueError("it is in pandas's own layout. Save it with to_parquet or to_csv")
        check_shape(max(map(len, tables[name].values())), len(tables[name]), size)
        check_expansion(sum(item.nbytes for item in set(tables[name].values())), size)
        if isinstance(file[name], h5py.Dataset):
            return Table.read(file, path=name, format="hdf5")
        if len({len(item) for item in tables[name].values()}) > 1:
            raise ValueError(f"the data sets in {name} differ in length. Keep the columns in their own group")
        table = Table()
        for column, item in tables[name].items():
            unit = item.attrs.get("unit", item.attrs.get("units"))
            table[column] = Column(item[()], unit=unit if isinstance(unit, str | bytes) else None)
        return table


def _sheet_as_text(stream: IO[bytes], wanted: Wanted) -> bytes:
    """A workbook's table between tabs, so that titles and cells are read as in any text table."""
    import openpyxl

    size = size_of(stream)
    try:
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    except (KeyError, OSError):
        raise ValueError("it is not an Excel workbook. Save it as .xlsx or CSV") from None
    sheets: dict[str, list[list[str]]] = {}
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs declare a wrong size
        rows, width = [], 0
        for number, cells in enumerate(sheet.iter_rows() if sheet.sheet_state == "visible" else ()):
            check_shape(number, max(width := max(width, len(cells)), 1), size)
            if any(row := [_shown(cell) for cell in cells]):
                rows.append(row)
        if rows:
            sheets[sheet.title] = [row + [""] * (width - len(row)) for row in rows]
    names = {title: max(rows[:20], key=wanted.found_in) for title, rows in sheets.items()}
    text = io.StringIO()
    csv.writer(text, delimiter="\t", quoting=csv.QUOTE_ALL).writerows(sheets[_only(names, wanted, "sheet")])
    return text.getvalue().encode()


def _shown(cell: Any) -> str:
    """A cell's value, with the leading zeros of a format such as 000."""
    if cell.value is None:
        return ""
    if isinstance(cell.value, timedelta):  # a declination that the spreadsheet took for a duration
        minutes, seconds = divmod(abs(cell.value.total_seconds()), 60)
        return f"{'-' * (cell.value.days < 0)}{minutes // 60:.0f}:{minutes % 60:.0f}:{seconds:.6f}"
    is_padded = isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format)
    return str(cell.value).zfill(len(cell.number_format) if is_padded else 0)


def _described_text(stream: IO[bytes], head: bytes, path: Path) -> Any:
    """A text table whose header, or the ReadMe beside it, describes its columns. None for any other."""
    head = head.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    kind = next((kind for kind, signature in _TEXT_FORMATS.items() if signature.search(head)), None)
    description = [] if kind else _description_in_readme(path)
    if not kind and not description:
        return None
    from astropy.io import ascii

    content = stream.read().removeprefix(b"\xef\xbb\xbf")
    lines = [line.decode() for line in content.splitlines()]
    if kind == "sextractor":
        lines = [line.expandtabs() for line in lines]
        # The gaps between column numbers are filled in.
        check_shape(0, max(map(int, re.findall(rb"(?m)^#[ \t]*(\d+)[ \t]+\w", head))), len(content))
    untyped = {"converters": {"*": str}} if kind == "sextractor" else {}  # so that ids keep their digits
    return ascii.read(description + lines, format=kind or "cds", guess=False, **untyped)


def _description_in_readme(path: Path) -> list[str]:
    """The lines that describe a table of the CDS in its catalogue's ReadMe."""
    name, readme = re.sub(r"\.(gz|bz2|xz|zip)$", "", path.name), path.with_name("ReadMe")
    watch(readme)
    if not readme.is_file():
        return []
    section = r"(?im)^Byte-by-byte Description of file:(.*)\n(?:(?:(?!-{6}).*\n)*-{6,}.*\n){3}"
    for found in re.finditer(section, readme.read_text("utf-8", "replace") + "\n"):
        if any(fnmatch.fnmatch(name, pattern) for pattern in found[1].replace(",", " ").split()):
            return found[0].splitlines()
    return []
