"""Reads a text file, a workbook or a folder of them into sheets."""

import csv
import functools
import io
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

from blackjack_agents.formats.strategy_files.sheets import (
    MOST_COLUMNS,
    MOST_ROWS,
    TOO_LARGE,
    Sheet,
    Values,
    new_sheet,
)
from blackjack_agents.formats.strategy_files.vocabulary import ACTION_NAMES, YES, section_of
from blackjack_env.support import files
from blackjack_env.support.files import MEGABYTE, errors_replaced, notice

UNPACKED_LIMIT = 20 * MEGABYTE
"""The most bytes that a workbook may hold once it is unzipped."""
MOST_SHEETS = 50
ENDINGS = (".csv", ".tsv", ".txt", ".md", ".xlsx")

_OTHER_FORMATS = {
    "an old-style .xls workbook": "\xd0\xcf\x11\xe0",
    "a PDF or a picture": "%PDF|\x89PNG|\xff\xd8\xff",
    "JSON": r'(\xef\xbb\xbf)?\s*(\[\s*[\[{]|\{\s*")',
    "HTML or XML": r"(\xef\xbb\xbf)?\s*<([!?]|html|table)",
}
"""Formats that are refused by name, each with a pattern for its first bytes."""
_OTHER_ENDINGS = (".json", ".html", ".htm", ".xml", ".yaml", ".yml", ".ods", ".numbers", ".docx")
_SYSTEM_FILES = (".", "~$", "Thumbs.db", "desktop.ini", "__MACOSX")
"""How the names begin of the files that systems and spreadsheets leave in a folder."""


def read_sheets(path: Path) -> list[Sheet]:
    if path.is_dir():
        return _folder(path)
    start = files.read_bytes(path)[:100].decode("latin-1")
    others = [kind for kind, pattern in _OTHER_FORMATS.items() if re.match(pattern, start)]
    if others or path.suffix.lower() in _OTHER_ENDINGS:
        kind = others[0] if others else f"a {path.suffix} file"
        raise ValueError(f"{path} is {kind}; save it as CSV, TSV, Markdown or .xlsx")
    is_a_workbook = start.startswith("PK\3\4")  # as any zip archive does
    found = _workbook(path) if is_a_workbook else [new_sheet(path.stem, path, _delimited(path))]
    if not (sheets := [sheet for sheet in found if sheet.rows]):
        raise ValueError(f"{path} is empty")
    return sheets


def _folder(path: Path) -> list[Sheet]:
    """The sheets of every file in a folder.

    A file that cannot be read only gets a notice, unless its name and ending mark it as a chart of
    hard totals, soft totals or pairs.
    """
    paths = sorted(one for one in path.iterdir() if not one.name.startswith(_SYSTEM_FILES))
    if not any(one.suffix.lower() in ENDINGS for one in paths):
        raise ValueError(f"{path} holds neither a run nor charts ({', '.join(ENDINGS)})")
    if len(paths) > MOST_SHEETS:
        raise ValueError(f"{path} holds over {MOST_SHEETS} files; give the chart its own folder")
    sheets = []
    for one in paths:
        try:
            if one.is_dir() or one.suffix.lower() not in ENDINGS:
                raise ValueError(f"{one} is not one of {', '.join(ENDINGS)}")
            sheets += read_sheets(one)
        except ValueError as error:
            if section_of(one.stem.lower()) and one.suffix.lower() in ENDINGS:
                raise
            notice(f"not used: {error}")
    return sheets


def _delimited(path: Path) -> Values:
    """A text file's cells, split on the separator that leaves the most plays and cards alone."""
    text = files.read_text(path)
    try:
        splits = [
            list(csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True))
            for mark in ",;\t|"
        ]
    except csv.Error as error:
        raise ValueError(f"{path} is not a table that can be read: {error}") from None
    by_marks, lines = max(splits, key=_short_cells), text.split("\n")
    by_spaces = [line.split() for line in lines]
    by_gaps = [re.split(" {2,}", line.rstrip()) for line in lines]  # which keeps "hard 16" whole
    if _short_cells(by_gaps) > 0.8 * _short_cells(by_spaces):
        by_spaces = by_gaps
    # Spaces also cut any prose into words, so they are used only where no mark makes a table.
    is_marked = 2 * sum(len(row) > 2 for row in by_marks) > sum(map(bool, lines))
    is_spaced = _short_cells(by_spaces) > 3 * _short_cells(by_marks) and path.suffix != ".md"
    table = by_spaces if is_spaced and not is_marked else by_marks
    return {(y, x): cell for y, row in enumerate(table, 1) for x, cell in enumerate(row, 1)}


def _short_cells(table: list[list[str]]) -> int:
    cells = (cell.strip(" *").lower() for row in table if len(row) > 1 for cell in row)
    return sum(cell in ACTION_NAMES or (len(cell) <= 2 and cell.isalnum()) for cell in cells)


def _workbook(path: Path) -> list[Sheet]:
    import openpyxl

    members = files.read_archive(path, "a workbook", MEGABYTE, UNPACKED_LIMIT)
    if b"purl.oclc.org/ooxml" in members.get("xl/workbook.xml", b""):
        raise ValueError(f"{path} is Strict Open XML; save it as an ordinary Excel workbook")
    damaged, sheets = f"{path} is damaged, or is not an .xlsx workbook", []
    with errors_replaced(damaged), warnings.catch_warnings(action="ignore"):  # about styles
        pages = openpyxl.load_workbook(files.as_archive(members), read_only=True).worksheets
    if len(pages) > MOST_SHEETS:
        raise ValueError(f"{path} has over {MOST_SHEETS} sheets; save the chart's by themselves")
    for page in pages:
        source = f"{path}, sheet {page.title!r}"
        if page.sheet_state != "visible":
            notice(f"{source} is hidden, and is not used")
            continue
        with errors_replaced(damaged), warnings.catch_warnings(action="ignore"):
            stored, parser = _stored_cells(page)
            shown = _less_the_hidden(stored, parser)
        if len(shown) < len(stored):
            if hasattr(parser, "auto_filter") or parser.tables.tablePart:
                raise ValueError(f"{source} has a filter on; clear it, or delete the rows it hides")
            notice(f"{source} has hidden rows or columns, which are not used")
        _fill_merged(shown, parser.merged_cells.mergeCell if parser.merged_cells else (), source)
        sheets.append(new_sheet(f"{path.stem}/{page.title}", source, shown))
    return sheets


def _stored_cells(page: Any) -> tuple[Values, Any]:
    """Those that hold anything; and openpyxl's parser, which then knows the sheet's layout."""
    from openpyxl.worksheet._reader import WorkSheetParser

    book, cells = page.parent, Values()
    parser = functools.partial(WorkSheetParser, epoch=book.epoch, date_formats=book._date_formats)
    results = parser(page._get_source(), page._shared_strings, data_only=True)
    formulas = parser(page._get_source(), page._shared_strings, data_only=False)
    for (_, row), (_, as_written) in zip(results.parse(), formulas.parse(), strict=True):
        for cell, written in zip(row, as_written, strict=True):
            value = cell["value"].date() if isinstance(cell["value"], datetime) else cell["value"]
            if value is None and (cell["data_type"], written["data_type"]) == ("n", "f"):
                value = f"={str(written['value']).removeprefix('=')}"  # it was never calculated
            if value is not None:
                cells[cell["row"], cell["column"]] = value
    return cells, results


def _less_the_hidden(cells: Values, parser: Any) -> Values:
    rows = {int(at) for at, one in parser.row_dimensions.items() if one.get("hidden") in YES}
    spans = [one for one in parser.column_dimensions.values() if one.get("hidden") in YES]
    ends = [(int(one["min"]), int(one["max"])) for one in spans]
    columns = {at for at in {at for _, at in cells} if any(a <= at <= b for a, b in ends)}
    return {at: one for at, one in cells.items() if at[0] not in rows and at[1] not in columns}


def _fill_merged(cells: Values, spans: Iterable[Any], source: str) -> None:
    """Copy each merged cell's value over the rest of its span. A title stays in one cell."""
    rows, columns = Counter(row for row, _ in cells), {column for _, column in cells}
    room = MOST_ROWS * MOST_COLUMNS
    for span in spans:
        if (value := cells.get((span.min_row, span.min_col))) is not None:
            down = [at for at in rows if span.min_row <= at <= span.max_row]
            right = span.max_col if rows[span.min_row] > 1 else span.min_col
            across = [at for at in columns if span.min_col <= at <= right]
            if (room := room - len(down) * len(across) - len(rows) // 10) < 0:
                raise ValueError(f"{source} {TOO_LARGE}")
            cells.update(dict.fromkeys(itertools.product(down, across), value))
