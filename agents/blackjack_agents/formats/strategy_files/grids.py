"""Finds a chart's cells in a sheet's grids, with the upcards along the top or down the side."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from blackjack_agents.formats.strategy_files import vocabulary as words
from blackjack_agents.formats.strategy_files.columns import NOTES, holds_data
from blackjack_agents.formats.strategy_files.sheets import Cell, Row, Sheet, pass_over, texts
from blackjack_agents.formats.strategy_files.vocabulary import card_value, section_of
from blackjack_env.game.chart import UPCARDS, pair
from blackjack_env.kernel.codes import ACE, SURRENDER, SURRENDER_EARLY, TEN, Action
from blackjack_env.support.files import notice

_ENOUGH_PLAYS = 3
"""A row with this many plays is a hand's row, whatever its label. A key repeats none."""
_ENOUGH_HANDS = 6
"""A sheet with this many rows of plays, but no upcards, is a chart that lacks its header."""
_ENOUGH_UPCARDS = 8
"""A header with this many different upcards may have them in any order."""
_UPCARDS_IN_ORDER = bytes(UPCARDS)
_UNMARKED = ("", "-", *words.NO_WORDS)
"""What a list of surrenders holds where the hand does not surrender."""


class Entry(NamedTuple):
    """One written cell, with the rows of the chart and the upcard that it applies to."""

    rows: list[int]
    upcard: int
    code: Cell
    on_top: int = 0
    """For a cell in a list of surrenders, the bit that it adds to the play given elsewhere."""


def grid_entries(sheet: Sheet) -> list[Entry]:
    rows = sheet.rows
    if not has_a_header(rows):  # so perhaps the upcards run down the side
        wide = (row for row in rows if len(texts(row)) > 2)
        rows = [list(column) for column in zip(*wide, strict=True)]
    if any(map(_ends_in_a_corner, rows)):
        rows = [row[::-1] for row in rows]
    blocks = [block for grid in _side_by_side(rows) for block in _Grid(sheet.name).read(grid)]
    entries = [entry for block in blocks for entry in block.entries()]
    if not entries:
        return []
    used = {entry.code.row for entry in entries}
    refuse_stray_plays(unused := [row for row in sheet.rows if row[0].row not in used])
    # Reading the grid has named the other rows, but not its titles or what was too narrow to turn.
    for row in (row for row in unused if row[0].row < min(used) or rows is not sheet.rows):
        if re.match(words.AN_INDEX_IN_WORDS, " ".join(texts(row))) and not _header(row):
            pass_over(row)
    key = {code: full for row in sheet.rows for code, full in words.fallbacks_in_key(row).items()}
    return [
        entry._replace(code=entry.code._replace(text=key.get(entry.code.text, entry.code.text)))
        for entry in entries
    ]


def refuse_stray_plays(rows: Iterable[Row]) -> None:
    """For rows that the chart has left out: none may give a hand a play."""
    for first, *others in ([cell for cell in row if cell.text] for row in rows):
        hand = first._replace(text=re.split(" v| against", first.text)[0])
        named = {*texts(others)} - {*words.DIGITS}
        if words.is_a_hand(hand, or_like_one=False) and any(map(words.plays_in, named)):
            raise first.error("has a play outside the chart; put it under a header of upcards")


def refuse_a_missing_header(sheet: Sheet) -> None:
    """For a sheet with no grid: it may still have enough rows of a label and plays to be one."""
    rows = [row for row in sheet.rows if len(texts(row)) >= len(UPCARDS)]
    of_plays = [row for row in rows if all(map(words.is_play, texts(row)[1:]))]
    if sum(not words.is_play(texts(row)[0]) for row in of_plays) >= _ENOUGH_HANDS:
        for cell in (cell for row in rows[:1] if row not in of_plays for cell in row[1:]):
            if cell.text and not card_value(cell.text):
                raise cell.error("is not an upcard; head the columns with 2 to 10 and A")
        raise ValueError(
            f"{sheet.source} lacks only a header row: add one of upcards, in the order of its "
            "columns. The ace may be first or last"
        )


def surrender_in(title: str) -> int:
    """The bit that a list of surrenders adds."""
    return SURRENDER_EARLY if "early" in title else SURRENDER


@dataclass
class _Block:
    """The rows of hands from one heading or header to the next."""

    upcards: dict[int, int]
    """The upcard in each column, by the column's position."""
    section: str | None
    """The kind of hand that the heading names: "hard", "soft", "pair" or None."""
    surrender: int
    """SURRENDER or SURRENDER_EARLY if the heading says that these are surrenders, and else 0."""
    rows: list[tuple[Cell, Row]] = field(default_factory=list)
    """Each hand's label, with its whole row."""

    @property
    def holds_plays(self) -> bool:
        cells = [row[at].text for _, row in self.rows for at in self.upcards]
        return 2 * sum(map(_is_like_a_play, cells)) > sum(text not in ("", "-") for text in cells)

    def entries(self) -> Iterator[Entry]:
        labels = {label.text for label, _ in self.rows}
        spans = [span for label in labels if (span := words.number_range(label))]
        cells = {row[at].text for _, row in self.rows for at in self.upcards}
        # Whatever a title suggests, only hard totals run through 11 and 12, or list surrenders.
        hard = all(any(low <= total <= high for low, high in spans) for total in (11, 12))
        hard |= _only_surrenders(cells) and any(low >= 12 for low, _ in spans)
        section = None if hard and self.section != "hard" else self.section
        for label, _ in self.rows:
            if section == "pair" and label.text == "11" and not {"2", "10"} <= labels:
                raise label.error("among pairs could be aces or hard 11; write 'A,A' or 'hard 11'")
        hands = [words.hands_in(label, section) for label, _ in self.rows]
        # A list of surrenders is narrower than a chart, or marks only the cells that surrender.
        is_partial = len(self.upcards) < len(UPCARDS) or _only_surrenders(
            cells - {*words.YES_WORDS}
        )
        listed = self.surrender and is_partial and any(rows[0] < pair(ACE) for rows in hands)
        for rows, (_, row) in zip(hands, self.rows, strict=True):
            marks = [text for at in self.upcards if (text := row[at].text) not in _UNMARKED]
            adds = listed or (0 < len(marks) < len(UPCARDS) and _only_surrenders(marks))
            for at, upcard in self.upcards.items():
                if not (adds and _only_surrenders({row[at].text} - {*words.YES_WORDS})):
                    yield Entry(rows, upcard, row[at])
                elif row[at].text not in _UNMARKED:
                    yield Entry(rows, upcard, row[at], self.surrender or SURRENDER)


def _only_surrenders(cells: Iterable[str]) -> bool:
    marks = (text for text in cells if text not in _UNMARKED)
    return all(Action.SURRENDER in (words.plays_in(text) or ()) for text in marks)


class _Grid:
    """Reads down a grid. Each row is a header of upcards, a hand's plays, or words."""

    def __init__(self, name: str) -> None:
        file, _, page = name.rpartition("/")
        section = section_of(page) or section_of(file)
        self.blocks = [_Block({}, section, surrender_in(page) * ("surrender" in page))]
        self.header: Row = []
        self.unused_rows: list[Row] = []
        self.unused_columns: dict[int, Cell] = {}
        self.headings: list[Row] = []
        """The headings read since the last hand. If no hand follows, they were footnotes."""

    def read(self, rows: list[Row]) -> list[_Block]:
        for row, below in itertools.zip_longest(rows, rows[1:], fillvalue=Row()):
            if upcards := _header(row):
                self.header = row
                self._begin(row[: min(upcards)], upcards)
                continue
            upcards = self.blocks[-1].upcards
            margin = self._margin(row[: min(upcards, default=1)]) or row[:1]
            cells = texts(row[at] for at in upcards)
            is_labelled = upcards and words.is_a_hand(margin[-1], or_like_one=bool(cells))
            plays = [text for text in cells if _is_like_a_play(text) and not text.isdigit()]
            if is_labelled or len(plays) >= max(_ENOUGH_PLAYS, len({*plays}) + 1):
                self._begin(margin[:-1], upcards)
                self._add_hand(margin[-1], row, upcards)
            elif cells and re.fullmatch(r"[\dat]+", "".join(cells)) and _has_plays(below):
                raise row[min(upcards)].error("could start a header; give it two upcards, in order")
            elif texts(row):
                is_title = self._begin(row, upcards) or not self.header or _header(below)
                (self.headings if is_title else self.unused_rows).append(row)
        if not (blocks := [block for block in self.blocks if block.holds_plays]):
            return []
        for row in self.unused_rows + self.headings:
            pass_over(row)
        for first, _ in (one.rows[0] for one in self.blocks if one.rows and not one.holds_plays):
            notice(f"{first.source}: the table at row {first.row} has no plays, and is not used")
        for cell in self.unused_columns.values():
            notice(f"{cell.source}: what lies beside the chart from {cell.place} on is not used")
        return blocks

    def _margin(self, cells: Row) -> Row:
        """The cells before the plays, with any that gives the kind of hand before the label."""
        margin = []
        for cell, above in itertools.zip_longest(cells, self.header[: len(cells)]):
            is_a_flag = above and len(cells) > 1 and cell.text in (*words.YES, *words.NO)
            if is_a_flag and section_of(above.text) == "soft":
                cell = cell._replace(text="soft" if cell.text in words.YES else "hard")
            margin += [cell] if cell.text else []
        return sorted(margin, key=lambda cell: cell.text not in ("hard", "soft", "pair", "pairs"))

    def _begin(self, heading: Row, upcards: dict[int, int]) -> bool:
        """Start a new block if the upcards or the section have changed.

        Returns whether the heading names a kind of hand or a list of surrenders.
        """
        text, last = " ".join(texts(heading)), self.blocks[-1]
        listing = re.fullmatch(r"\W*(late |early |when to )?surrenders?\b[^=]*", text)
        named = section_of(text), surrender_in(text) if listing else 0
        before = last.section, last.surrender
        now = named if any(named) else before
        if upcards is not last.upcards or now != before:
            self.blocks.append(_Block(upcards, *now))
        return any(named)

    def _add_hand(self, label: Cell, row: Row, upcards: dict[int, int]) -> None:
        self.blocks[-1].rows.append((label, row))
        self.headings.clear()
        for at in (at for at in range(min(upcards), len(row)) if at not in upcards):
            above = self.header[at].text
            if row[at].text in words.ACTION_NAMES and not above and at - 1 in upcards:
                raise row[at].error("has no upcard above it")
            if row[at].text not in ("", label.text) and not re.fullmatch(NOTES, above):
                self.unused_columns.setdefault(at, row[at])


def _is_like_a_play(text: str) -> bool:
    return words.is_play(text) or (text.isalpha() and len(text) < 3)


def _has_plays(row: Row) -> bool:
    return any(words.is_play(text) and not text.isdigit() for text in texts(row))


def has_a_header(rows: list[Row]) -> bool:
    """A short run of upcards counts only over plays, since a bet ramp's counts look the same."""
    headers = zip(map(_header, rows), [*rows[1:], Row()], strict=False)
    return any(len(one) >= _ENOUGH_UPCARDS or (one and _has_plays(below)) for one, below in headers)


def _header(row: Row) -> dict[int, int]:
    """The upcard in each column if this row is a header, and otherwise an empty dict."""
    upcards = {at: value for at, cell in enumerate(row) if (value := card_value(cell.text))}
    is_full = len(set(upcards.values())) >= _ENOUGH_UPCARDS and 2 * len(upcards) >= len(texts(row))
    if not is_full and not (len(upcards) > 1 and _is_a_short_header(row, min(upcards))):
        return {}
    # A header with no corner cell above the labels sits one cell to the left of its columns.
    shift = int(0 in upcards)
    return {at + shift: value for at, value in upcards.items() if at + shift < len(row)}


def _is_a_short_header(row: Row, first: int) -> bool:
    """Whether it ends in a run of upcards, such as 9, 10 and A. A 1 could be a hit."""
    run = bytes(0 if text == "1" else card_value(text) or 0 for text in texts(row[first:]))
    corner = [cell for cell in row[:first] if cell.text != "surrender"]
    return run in _UPCARDS_IN_ORDER and not holds_data(corner)


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """Cut a sheet into separate grids, wherever a header's upcards begin again after a gap."""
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
