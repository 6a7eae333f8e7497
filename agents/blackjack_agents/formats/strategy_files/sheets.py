"""Rows of cells from CSV, TSV and xlsx files, each cell knowing where it came from."""

import csv
import io
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from blackjack_env._support.files import MEGABYTE, read_archive, read_bytes, read_text

UNPACKED_LIMIT = 20 * MEGABYTE
MOST_ROWS, MOST_COLUMNS = 5000, 100
ENDINGS = (".csv", ".tsv", ".txt", ".xlsx")


class Cell(NamedTuple):
    raw: str
    text: str
    """In lower case, with spaces and dashes made plain."""
    source: str
    row: int
    column: int

    @property
    def place(self) -> str:
        return f"row {self.row}, cell {self.column}"

    def error(self, problem: str) -> ValueError:
        return ValueError(f"{self.source}, {self.place}: {self.raw.strip()[:40]!r} {problem}")


Row = list[Cell]


class Sheet(NamedTuple):
    name: str
    rows: list[Row]
    """All equally long, with no row or column that is wholly empty."""


def read_sheets(path: Path) -> list[Sheet]:
    """A file's sheets, or those of a folder's files named for hard, soft and pairs."""
    if path.is_dir():
        kinds = ("hard", "soft", "pair", "split")
        files = [one for one in sorted(path.iterdir()) if one.suffix.lower() in ENDINGS]
        files = [one for one in files if any(kind in one.stem.lower() for kind in kinds)]
        if not files:
            raise ValueError(
                f"{path} holds neither a run nor charts named for hard, soft and pairs"
            )
        return [sheet for one in files for sheet in read_sheets(one)]
    start = read_bytes(path)[:4]
    if start == b"\xd0\xcf\x11\xe0":
        raise ValueError(f"{path} is an old-style .xls workbook; save it as .xlsx or CSV")
    sheets = (
        _workbook(path) if start == b"PK\3\4" else [_sheet(path.stem, str(path), _delimited(path))]
    )
    if not any(sheet.rows for sheet in sheets):
        raise ValueError(f"{path} is empty")
    return [sheet for sheet in sheets if sheet.rows]


def _delimited(path: Path) -> list[list[str]]:
    """Split on the separator that gives the most cells. Spaces are the last resort."""
    text = read_text(path)
    try:
        splits = [
            list(csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True))
            for mark in ",;\t|"
        ]
    except csv.Error as error:
        raise ValueError(f"{path} is not a table that can be read: {error}") from None
    rows = max(splits, key=lambda split: sum(map(len, split)))
    by_spaces = [line.split() for line in text.split("\n")]
    return rows if 2 * sum(len(row) > 1 for row in rows) > sum(map(bool, rows)) else by_spaces


def _workbook(path: Path) -> list[Sheet]:
    import openpyxl

    read_archive(path, "a workbook", MEGABYTE, UNPACKED_LIMIT)
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(
                io.BytesIO(read_bytes(path)), read_only=True, data_only=True
            )
            pages = {
                page.title: list(page.iter_rows(1, MOST_ROWS, 1, MOST_COLUMNS, values_only=True))
                for page in book.worksheets
                if page.sheet_state == "visible"
            }
    except (KeyError, OSError, SyntaxError, TypeError, ValueError, zipfile.BadZipFile):
        raise ValueError(f"{path} is damaged, or is not an .xlsx workbook") from None
    return [
        _sheet(f"{path.stem} {title}", f"{path}, sheet {title!r}", rows)
        for title, rows in pages.items()
    ]


def _sheet(name: str, source: str, table: Iterable[Iterable[Any]]) -> Sheet:
    texts = [["" if value is None else str(value) for value in row] for row in table]
    filled = [(number, row) for number, row in enumerate(texts, start=1) if "".join(row).strip()]
    columns = sorted({at for _, row in filled for at, raw in enumerate(row) if raw.strip()})
    if len(filled) > MOST_ROWS or len(columns) > MOST_COLUMNS:
        raise ValueError(
            f"{source} is over the limit of {MOST_ROWS} rows and {MOST_COLUMNS} columns"
        )
    rows = [
        [_cell(row[at] if at < len(row) else "", source, number, at + 1) for at in columns]
        for number, row in filled
    ]
    return Sheet(name.lower(), [row for row in rows if not row[0].text.startswith("# ")])


def _cell(raw: str, source: str, row: int, column: int) -> Cell:
    plain = unicodedata.normalize("NFKC", raw).lower().translate(_PLAIN)
    text = " ".join(plain.split()).removeprefix("'")
    whole, _, decimals = text.replace(",", ".").partition(".")
    if whole.lstrip("+-").isdigit() and decimals and not decimals.strip("0"):
        text = whole  # a spreadsheet's 16.0
    return Cell(raw, text, source, row, column)


_PLAIN = {
    **dict.fromkeys((0x2010, 0x2011, 0x2012, 0x2013, 0x2014, 0x2212), "-"),
    **dict.fromkeys((0x200B, 0xFEFF), ""),
    ord("_"): " ",
    0x2019: "'",
    0x2264: "<=",
    0x2265: ">=",
}


def headed_table(
    sheet: Sheet, names: dict[str, tuple[str, ...]], required: set[str]
) -> list[dict[str, Cell]] | None:
    """The rows under a header that has the required columns, by column, or None if there is none.

    `names` lists each column's spellings. Any other column is keyed by its own header's text.
    """
    meaning = {
        spelling: name for name, spellings in names.items() for spelling in (name, *spellings)
    }
    for at, header in enumerate(sheet.rows):
        keys = [meaning.get(cell.text, cell.text) for cell in header]
        if required <= set(keys):
            for cell, key in zip(header, keys, strict=True):
                if key in names and keys.count(key) > 1:
                    raise cell.error("repeats another column")
            body = [row for row in sheet.rows[at + 1 :] if _texts(row) != _texts(header)]
            if len(header) > 2 and body and not any(_texts(body[-1])[1:]):
                body.pop()  # a note under the table
            return [dict(zip(keys, row, strict=True)) for row in body]
    return None


def _texts(row: Row) -> list[str]:
    return [cell.text for cell in row]
