"""A table from any file, as rows of cells that know where they came from, for error messages."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from blackjack_env.support import parsing
from blackjack_env.support.files import notice

MOST_ROWS, MOST_COLUMNS = 5000, 100
TOO_LARGE = f"is over the limit of {MOST_ROWS} rows and {MOST_COLUMNS} columns"
QUOTED_CELL_LENGTH, QUOTED_ROW_LENGTH = 40, 60
"""The most characters of a cell, and of a row, that a message quotes."""
_LONGEST_TEXT = 500
"""Only this many characters of a cell are read."""

_BETWEEN_JOINED_WORDS = re.compile(r"(?<=[A-Za-z][a-z])(?=[A-Z][a-z]{2})")
"""As in "UsableAce" and "isSoft"."""

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z.]*"
_DATE = rf"\d+[- .]+{_MONTH}.*|{_MONTH}[- ]\d.*|\d{{4}}[-/]\d+[-/]\d+.*|\d+[-/.]\d+[-/.]\d{{4}}"
_DAMAGE = {
    _DATE: "is a date, as a spreadsheet makes of 10-11; write '10 to 11', which is safe",
    "=.*[a-z].*": "is a formula with no result; open the file in a spreadsheet, and save it",
    r"[\xb2\xb3?] ?[-+]?\d+|.*\d ?[\xe2\xf0\xf1].*": (
        "has lost a sign to the file's encoding; save it as CSV UTF-8, or write >=, <= and -"
    ),
}


class Cell(NamedTuple):
    raw: str
    """The cell as it was written."""
    text: str
    """The cell in lower case, with spaces and dashes made plain, and no Markdown emphasis."""
    source: str
    row: int
    column: int

    @property
    def place(self) -> str:
        return f"row {self.row}, cell {self.column}"

    @property
    def quoted(self) -> str:
        return repr(self.raw.strip()[:QUOTED_CELL_LENGTH])

    def error(self, problem: str) -> ValueError:
        """An error that names this cell. If saving has damaged it, that is the problem."""
        damage = (cause for form, cause in _DAMAGE.items() if re.fullmatch(form, self.text))
        return ValueError(f"{self.source}, {self.place}: {self.quoted} {next(damage, problem)}")


Row = list[Cell]
Values = dict[tuple[int, int], Any]
"""What a file holds, by row and column from 1."""


class Sheet(NamedTuple):
    name: str
    """The file's stem, or "stem/sheet" in a workbook, in lower case. It may say hard or soft."""
    source: str
    """How messages refer to the sheet."""
    rows: list[Row]
    """The rows are equally long. Rows and columns that were wholly empty are left out."""


def new_sheet(name: str, source: object, values: Values) -> Sheet:
    raws = {at: str(value) for at, value in values.items() if str(value).strip()}
    numbers, columns = (sorted({at[axis] for at in raws}) for axis in (0, 1))
    if len(numbers) > MOST_ROWS or len(columns) > MOST_COLUMNS:
        raise ValueError(f"{source} {TOO_LARGE}")
    rows = (
        [Cell(raw := raws.get((y, x), ""), _text(raw), str(source), y, x) for x in columns]
        for y in numbers
    )
    kept = [row for row in rows if not _is_markup(row)]
    return Sheet(name.lower().replace("_", " "), str(source), kept)


def _text(raw: str) -> str:
    """A cell's raw contents in the plain form of `Cell.text`."""
    if not raw:
        return raw
    parted = _BETWEEN_JOINED_WORDS.sub(" ", raw[:_LONGEST_TEXT])
    text = re.sub(r"^(\*+|`|_+)([^*`]+)\1$", r"\2", parsing.plain(parted))
    text = " ".join(text.replace("_", " ").split()).removeprefix("'")
    text = re.sub(r"(?<=[a-z])\.$", "", text)
    # A spreadsheet may write 16 as 16.0 or 1.6e1.
    if re.fullmatch(r"[-+]?\d{1,9}([.,]0+|(\.\d+)?e[-+]?0?\d)", text):
        return f"{float(text.replace(',', '.')):.10g}"
    return text


def _is_markup(row: Row) -> bool:
    """Whether the row is a ruled line, has nothing to read, or is commented out."""
    filled = texts(row)
    ruled = all(re.fullmatch("[-=:+| ]+", text) for text in filled) and "--" in "".join(filled)
    has_data = len(filled) > 2 and any(len(text) <= 2 for text in filled)  # a header has none
    return ruled or not filled or (row[0].text.startswith("# ") and has_data)


def texts(row: Iterable[Cell]) -> list[str]:
    """The text of each cell that is not empty."""
    return [cell.text for cell in row if cell.text]


def as_a_key(row: Row) -> str:
    """A row's words as "code = meaning; ...", whether they are in two cells or in a list."""
    cells = [re.sub(r"^- |[*`]", "", text) for text in texts(row)]
    is_two_cells = len(cells) == 2 and len(cells[0]) <= 3
    return (" = " if is_two_cells else "; ").join(cells)


def pass_over(row: Row) -> None:
    """Give notice that a row is not used, unless it is a comment or a key to the codes."""
    words = " ".join(texts(row))
    if not re.match(r"#|(key|legend)\b|[a-z/]{1,4} ?(=|:| - )", as_a_key(row)):
        notice(f"{row[0].source}, row {row[0].row} is not used: {words[:QUOTED_ROW_LENGTH]!r}")
