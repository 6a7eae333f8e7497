"""Reads a text file, a workbook or a folder of them into sheets."""

import csv
import datetime
import functools
import io
import re
import warnings
from pathlib import Path
from typing import Any

from blackjack_agents.formats.strategy_files.sheets import TOO_LARGE, Sheet, new_sheet
from blackjack_agents.formats.strategy_files.vocabulary import ACTION_NAMES, section_of
from blackjack_env.support import files
from blackjack_env.support.files import MEGABYTE, errors_replaced, notice

UNPACKED_LIMIT = 20 * MEGABYTE
"""The most bytes that a workbook may hold once it is unzipped."""
MOST_SHEETS = 50
MOST_STORED_CELLS = 2_000_000
"""The most cells that are read from a workbook, empty ones included."""
ENDINGS = (".csv", ".tsv", ".txt", ".md", ".xlsx")

_OTHER_FORMATS = {
    "an old-style .xls workbook": "\xd0\xcf\x11\xe0",
    "a PDF or a picture": "%PDF|\x89PNG|\xff\xd8\xff",
    "JSON": r'(\xef\xbb\xbf)?\s*(\[\s*[\[{]|\{\s*")',
    "HTML or XML": r"(\xef\xbb\xbf)?\s*<([!?]|html|table)",
}
"""Formats that are refused by name, each with a pattern for its first bytes."""
_OTHER_ENDINGS = (".json", ".html", ".htm", ".xml", ".yaml", ".yml", ".ods", ".numbers", ".docx")
_ZIP_START = "PK\3\4"
"""The first bytes of a zip archive, which is what an .xlsx workbook is."""
_SYSTEM_FILES = (".", "~$", "Thumbs.db", "desktop.ini", "__MACOSX")
"""How the names begin of the files that systems and spreadsheets leave in a folder."""

Table = list[list[Any]]


def read_sheets(path: Path) -> list[Sheet]:
    if path.is_dir():
        return _folder(path)
    start = files.read_bytes(path)[:100].decode("latin-1")
    others = [kind for kind, pattern in _OTHER_FORMATS.items() if re.match(pattern, start)]
    if others or path.suffix.lower() in _OTHER_ENDINGS:
        kind = others[0] if others else f"a {path.suffix} file"
        raise ValueError(f"{path} is {kind}; save it as CSV, TSV, Markdown or .xlsx")
    is_a_workbook = start.startswith(_ZIP_START)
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


def _delimited(path: Path) -> Table:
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
    # Spaces also cut any prose into words, so they must do far better.
    is_spaced = _short_cells(by_spaces) > 3 * _short_cells(by_marks) and path.suffix != ".md"
    return by_spaces if is_spaced else by_marks


def _short_cells(table: Table) -> int:
    cells = (cell.strip(" *").lower() for row in table if len(row) > 1 for cell in row)
    return sum(cell in ACTION_NAMES or (len(cell) <= 2 and cell.isalnum()) for cell in cells)


def _workbook(path: Path) -> list[Sheet]:
    import openpyxl

    members = files.read_archive(path, "a workbook", MEGABYTE, UNPACKED_LIMIT)
    damaged, sheets = f"{path} is damaged, or is not an .xlsx workbook", []
    # openpyxl gives either the results or the formulas, so the workbook is loaded once for each.
    # Its warnings are about styles, which are not used.
    with errors_replaced(damaged), warnings.catch_warnings(action="ignore"):
        load = functools.partial(openpyxl.load_workbook, files.as_archive(members), read_only=True)
        values: list[Any] = load(data_only=True).worksheets
        formulas = load(data_only=False).worksheets
    if len(values) > MOST_SHEETS:
        raise ValueError(f"{path} has over {MOST_SHEETS} sheets; save the chart's by themselves")
    room = MOST_STORED_CELLS
    for page, formula_page in zip(values, formulas, strict=True):
        source = f"{path}, sheet {page.title!r}"
        if page.sheet_state != "visible":
            notice(f"{source} is hidden, and is not used")
            continue
        with errors_replaced(damaged), warnings.catch_warnings(action="ignore"):
            xml = members[page._worksheet_path]
            table, room = _cells(page, formula_page, xml, room)
            hides_some = _blank_what_is_hidden(table, xml)
        if hides_some:
            notice(f"{source} has hidden rows or columns, which are not used")
        if room < 0:
            raise ValueError(f"{source} {TOO_LARGE}")
        sheets.append(new_sheet(f"{path.stem}/{page.title}", source, table))
    return sheets


def _cells(page: Any, formula_page: Any, xml: bytes, room: int) -> tuple[Table, int]:
    """A page's cells as a person sees them, and how many more cells may still be read.

    `formula_page` is the same page with formulas in place of results. `room` is how many cells may
    be read, and comes back as -1 if the page has more.
    """
    from openpyxl.utils import range_boundaries

    def shown(cell: Any, written: Any) -> Any:
        if cell.value is None and cell.data_type == "n" and written.data_type == "f":
            return f"={str(written.value).removeprefix('=')}"  # it was never calculated
        return cell.value.date() if isinstance(cell.value, datetime.datetime) else cell.value

    page.reset_dimensions()  # files often state their dimensions wrongly
    formula_page.reset_dimensions()
    table = Table()
    for row, written in zip(page.rows, formula_page.rows, strict=True):
        if (room := room - max(len(row), 1)) < 0:
            return table, -1
        table.append(list(map(shown, row, written)))

    # Copy each merged cell's value over its span. A read-only page lists none, so search its XML.
    for span in re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', xml):
        left, top, right, bottom = (int(end or 1) for end in range_boundaries(span.decode()))
        first = table[top - 1] if top <= len(table) else []
        value = first[left - 1] if left <= len(first) else None
        if sum(cell is not None for cell in first) == 1:  # a title stays in one cell
            right = left
        for row in table[top - 1 : bottom] if value is not None else ():
            if (room := room - (right - left + 1)) < 0:
                return table, -1
            row.extend([None] * (right - len(row)))
            row[left - 1 : right] = [value] * (right - left + 1)
    return table, room


def _blank_what_is_hidden(table: Table, xml: bytes) -> bool:
    """Empty the hidden rows and columns, and say whether any of them held anything."""
    filled = sum(cell is not None for row in table for cell in row)
    for tag in re.findall(rb'<(?:row|col) [^<>]*hidden="(?:1|true)"[^<>]*>', xml):
        at = {name: int(number) for name, number in re.findall(rb'\b(r|min|max)="(\d+)"', tag)}
        for row in table[at[b"r"] - 1 : at[b"r"]] if b"r" in at else table:
            span = slice(at.get(b"min", 1) - 1, at.get(b"max"))
            row[span] = [None] * len(row[span])
    return filled > sum(cell is not None for row in table for cell in row)
