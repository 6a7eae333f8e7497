"""Finding the cells of a chart in a sheet: in grids either way round, or one to a row."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from blackjack_agents.formats.strategy_files import vocabulary as words
from blackjack_agents.formats.strategy_files.sheets import (
    NOTES,
    Cell,
    Row,
    Sheet,
    headed,
    pass_over,
    texts,
)
from blackjack_agents.formats.strategy_files.vocabulary import card_value, section_of
from blackjack_env._support.files import notice
from blackjack_env.game.chart import pair
from blackjack_env.kernel.codes import ACE, TEN, Action

COLUMNS = {"hand": words.HAND, "upcard": words.UPCARD, "action": words.ACTION}
_UNMARKED = ("", "-", *words.NO[:2])


class Entry(NamedTuple):
    rows: list[int]
    upcard: int
    code: Cell
    on_top: bool = False
    """It is from a list of surrenders, which adds to the plays that are given elsewhere."""


def entries_in(sheet: Sheet) -> list[Entry]:
    long_form = _long_form(sheet)
    if long_form is not None:
        return long_form
    rows = sheet.rows
    if not any(map(_header, rows)):  # so perhaps the upcards run down the side
        rows = [
            list(column)
            for column in zip(*(row for row in rows if len(texts(row)) > 2), strict=True)
        ]
    if any(map(_ends_in_a_corner, rows)):
        rows = [row[::-1] for row in rows]
    blocks = [block for grid in _side_by_side(rows) for block in _blocks(grid, sheet.name)]
    return [entry for block in blocks for entry in block.entries()]


def lacks_only_a_header(sheet: Sheet) -> bool:
    rows = (texts(row) for row in sheet.rows)
    return (
        sum(
            len(row) > 10 and not words.is_play(row[0]) and all(map(words.is_play, row[1:]))
            for row in rows
        )
        > 5
    )


def _long_form(sheet: Sheet) -> list[Entry] | None:
    if not (table := headed(sheet, COLUMNS, set(COLUMNS))):
        return None
    if any(re.search("count|index|^tc$", cell.text) for cell in table.unknown):
        return []  # a list of indices
    for cell in table.unknown:
        notice(f"{cell.source}: the column {cell.raw.strip()[:40]!r} is not used")
    entries = []
    for line in table.lines():
        kind = section_of(line["kind"].text if "kind" in line else sheet.name)
        entries.append(
            Entry(
                words.hands_in(line["hand"], kind), words.upcard_in(line["upcard"]), line["action"]
            )
        )
    return entries


@dataclass
class _Block:
    """The rows of hands from one heading or header to the next."""

    upcards: dict[int, int]
    """By column."""
    section: str | None
    of_surrenders: bool
    rows: list[tuple[Cell, Row]] = field(default_factory=list)
    """Each after its label."""

    def entries(self) -> Iterator[Entry]:
        labels = {label.text for label, _ in self.rows}
        spans = [span for label in labels if (span := words.number_range(label))]
        # Only hard totals run through 11 and 12, whatever a title or a file's name suggests.
        hard = all(any(low <= total <= high for low, high in spans) for total in (11, 12))
        section = None if hard and self.section != "hard" else self.section
        for label, _ in self.rows:
            if section == "pair" and label.text == "11" and not {"2", "10"} <= labels:
                raise label.error("among pairs could be aces or hard 11; write 'A,A' or 'hard 11'")
        hands = [words.hands_in(label, section) for label, _ in self.rows]
        listed = self.of_surrenders and any(rows[0] < pair(ACE) for rows in hands)
        listed = listed and all(self._marks(row, words.YES[:2]) is not None for _, row in self.rows)
        for rows, (_, row) in zip(hands, self.rows, strict=True):
            marks = self._marks(row, words.YES[:2] * listed)
            if marks is not None and (listed or 0 < len(marks) < len(self.upcards)):
                yield from (Entry(rows, self.upcards[at], row[at], on_top=True) for at in marks)
            else:
                yield from (Entry(rows, upcard, row[at]) for at, upcard in self.upcards.items())

    def _marks(self, row: Row, yes: tuple[str, ...]) -> list[int] | None:
        """The columns that say to surrender, if the rest say nothing."""
        marks = [at for at in self.upcards if row[at].text not in _UNMARKED]
        only = all(
            row[at].text in yes or words.ACTION_NAMES.get(row[at].text) == Action.SURRENDER
            for at in marks
        )
        return marks if only else None


def _blocks(rows: list[Row], name: str) -> list[_Block]:
    file, _, page = name.rpartition("/")
    blocks = [_Block({}, section_of(page) or section_of(file), "surrender" in page)]
    unused_columns: dict[int, Cell] = {}
    header: Row = []
    unused_rows = []

    def begin(heading: str, upcards: dict[int, int]) -> bool:
        """Says whether the heading named a part of a chart."""
        last, section = blocks[-1], section_of(heading)
        surrenders = bool(re.fullmatch(r"\W*(late )?surrenders?( \w+)?\W*", heading))
        named = bool(section or surrenders)
        kinds = (section, surrenders) if named else (last.section, last.of_surrenders)
        if upcards is not last.upcards or kinds != (last.section, last.of_surrenders):
            blocks.append(_Block(upcards, *kinds))
        return named

    for row, below in itertools.zip_longest(rows, rows[1:], fillvalue=Row()):
        if upcards := _header(row):
            header = row
            begin(" ".join(texts(row[: min(upcards)])), upcards)
            continue
        upcards = blocks[-1].upcards
        *headings, label = [cell for cell in row[: min(upcards, default=1)] if cell.text] or row[:1]
        cells = texts(row[at] for at in upcards)
        plays = sum(words.is_play(text) or (text.isalpha() and len(text) <= 2) for text in cells)
        numbers = sum(bool(re.fullmatch(r"[-+]?[\d.,]+(e-?\d+)? ?%?", text)) for text in cells)
        if plays < 3 and (numbers > 5 or not (upcards and words.hand_rows(label, None))):
            is_title = begin(" ".join(texts(row)), upcards) or not header or _header(below)
            if texts(row) and (numbers > 5 or not is_title):
                unused_rows.append(row)
            continue
        begin(" ".join(texts(headings)), upcards)
        blocks[-1].rows.append((label, row))
        for at in (at for at in range(min(upcards), len(row)) if at not in upcards):
            if row[at].text in words.ACTION_NAMES and not header[at].text and at - 1 in upcards:
                raise row[at].error("has no upcard above it")
            if row[at].text not in ("", label.text) and header[at].text not in NOTES:
                unused_columns.setdefault(at, row[at])

    if not any(block.rows for block in blocks):
        return []
    for row in unused_rows:
        pass_over(row)
    for cell in unused_columns.values():
        notice(f"{cell.source}: what lies beside the chart from {cell.place} on is not used")
    return blocks


def _header(row: Row) -> dict[int, int]:
    """The upcard in each column, if this row lists them."""
    upcards = {at: value for at, cell in enumerate(row) if (value := card_value(cell.text))}
    if len(set(upcards.values())) < 8 or 2 * len(upcards) < len(texts(row)):
        return {}
    shift = int(0 in upcards)  # with no corner above the labels, it sits one cell to the left
    return {at + shift: value for at, value in upcards.items() if at + shift < len(row)}


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """The grids of a sheet, which part where a header's upcards begin again."""
    for upcards in map(_header, rows):
        columns, values = list(upcards), list(upcards.values())
        for place, value in enumerate(values):
            if value != TEN and value in values[:place] and columns[place] > columns[place - 1] + 1:
                cut = columns[place - 1] + 1
                return [[row[:cut] for row in rows], *_side_by_side([row[cut:] for row in rows])]
    return [rows]


def _ends_in_a_corner(row: Row) -> bool:
    """Whether this is the header of a chart whose hands are on the right."""
    first, last = row[0].text, row[-1].text
    return bool(card_value(first) and last and not card_value(last) and _header(row))
