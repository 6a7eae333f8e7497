"""Reading and writing strategy charts."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

from blackjack_agents.formats.strategy_files.sheets import Cell, Row, Sheet, headed_table
from blackjack_agents.formats.strategy_files.vocabulary import (
    ACTION_NAMES,
    card_value,
    hand_rows,
    play_of,
    section_of,
    usual_fallback,
)
from blackjack_env.game import chart as charts
from blackjack_env.game.chart import HAND_NAMES, UPCARDS, Chart, code_of, pair, unsplit, value_name
from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import ACE, HIT, SPLIT, STAND

COLUMNS = {
    "hand": ("player", "player hand", "your hand", "player total", "total"),
    "upcard": ("dealer", "dealer upcard", "dealer card", "up card", "up"),
    "action": ("play", "move", "decision"),
}

# Rows that published charts leave out, as nobody doubts them.
_OBVIOUS = {charts.HANDS[hand]: STAND | HIT for hand in ("hard 4", "soft 12")}
_OBVIOUS |= {charts.HANDS[hand]: STAND for hand in ("hard 21", "soft 21")}


class _Entry(NamedTuple):
    rows: list[int]
    upcard: int
    code: Cell


def read_chart(path: Path, sheets: list[Sheet], rules: Rules) -> Chart:
    """From grids with upcards along the top or down the side, or from one row per cell."""
    given: dict[tuple[int, int], tuple[int, bool, Cell]] = {}
    for sheet in sheets:
        for rows, upcard, code in _long_form(sheet) or _grid(sheet.rows, sheet) or _turned(sheet):
            for row in rows:
                if not code.text:
                    raise code.error(f"is empty: give a play for {_cell_name(row, upcard)}")
                play = play_of(code, row, rules)
                *earlier, first = given.setdefault((row, upcard), (*play, code))
                if tuple(earlier) != play:
                    raise code.error(
                        f"clashes with {first.raw.strip()!r} in {first.place}: "
                        f"both are for {_cell_name(row, upcard)}"
                    )
    if not given:
        raise ValueError(
            f"{path} has no labels: a chart needs a header row of upcards (2 to 10 and A), and a "
            "hand such as 16, A7 or 88 at the start of each row"
        )

    chart = charts.empty_chart()
    for row in HAND_NAMES:
        for upcard in UPCARDS:
            if (row, upcard) in given:
                bits, left_open, _ = given[row, upcard]
                chart[row, upcard] = _with_fallback(chart, bits, row, upcard) if left_open else bits
            elif row in _OBVIOUS:
                chart[row, upcard] = _OBVIOUS[row]
            elif row >= pair(ACE) and rules.max_hands == 1:
                chart[row, upcard] = chart[unsplit(row - pair(0)), upcard]
            else:
                raise ValueError(
                    f"{path} has a gap: add a row or cell for {_cell_name(row, upcard)}"
                )
    return chart


def chart_csv(chart: Chart) -> str:
    text = io.StringIO()
    rows = [
        [name, *(code_of(chart[row, up]) for up in UPCARDS)] for row, name in HAND_NAMES.items()
    ]
    csv.writer(text, lineterminator="\n").writerows([["hand", *map(value_name, UPCARDS)], *rows])
    return text.getvalue()


def _cell_name(row: int, upcard: int) -> str:
    return f"{HAND_NAMES[row]} against {value_name(upcard)}"


def _with_fallback(chart: Chart, bits: int, row: int, upcard: int) -> int:
    total = unsplit(row - pair(0)) if row >= pair(ACE) else row
    return bits | int(chart[total, upcard]) & HIT if bits & SPLIT else usual_fallback(bits, total)


def _long_form(sheet: Sheet) -> list[_Entry]:
    entries = []
    for line in headed_table(sheet, COLUMNS, set(COLUMNS)) or ():
        if line["upcard"].text or line["action"].text:  # otherwise a note
            section = section_of(" ".join(line[key].text for key in line if key not in COLUMNS))
            rows = hand_rows(line["hand"], section or section_of(sheet.name))
            entries.append(
                _Entry(_known(rows, line["hand"]), upcard_in(line["upcard"]), line["action"])
            )
    return entries


def upcard_in(cell: Cell) -> int:
    if (upcard := card_value(cell.text)) is None:
        raise cell.error("is not an upcard; use 2 to 10 or A")
    return upcard


def _known(rows: list[int] | None, label: Cell) -> list[int]:
    if rows is None:
        raise label.error("is not a hand; write it as in 16, 'hard 16', 'soft 18', A7 or '8,8'")
    return rows


def _turned(sheet: Sheet) -> list[_Entry]:
    """With upcards down the side. Titles and notes have no second cell, and are dropped first."""
    rows = [row for row in sheet.rows if sum(bool(cell.text) for cell in row) > 2]
    return _grid([list(column) for column in zip(*rows, strict=True)], sheet)


def _grid(rows: list[Row], sheet: Sheet) -> list[_Entry]:
    entries, section = [], section_of(sheet.name)
    upcards: dict[int, int] = {}  # by column
    if any(map(_ends_in_a_corner, rows)):
        rows = [row[::-1] for row in rows]
    for row in rows:
        if header := _header(row):
            upcards, section = header, section_of(row[0].text) or section
            continue
        *headings, label = [cell for cell in row[: min(upcards, default=1)] if cell.text] or row[:1]
        plays = sum(_looks_like_a_play(row[at].text) for at in upcards)
        if plays < 3 and not (upcards and hand_rows(label, None)):  # a title, heading or note
            section = section_of(" ".join(cell.text for cell in row)) or section
            continue
        section = section_of(" ".join(cell.text for cell in headings)) or section
        hands = _known(hand_rows(label, section), label)
        for extra in row[max(upcards) + 1 :]:
            if extra.text in ACTION_NAMES:
                raise extra.error("has no upcard above it")
        entries += [_Entry(hands, upcard, row[at]) for at, upcard in upcards.items()]
    return entries


def _header(row: Row) -> dict[int, int]:
    """The upcard in each column, if this row lists them."""
    upcards = {at: value for at, cell in enumerate(row) if (value := card_value(cell.text))}
    if len(set(upcards.values())) < 8 or 2 * len(upcards) < sum(bool(cell.text) for cell in row):
        return {}
    shift = int(0 in upcards)  # with no corner above the labels, it sits one cell to the left
    return {at + shift: value for at, value in upcards.items() if at + shift < len(row)}


def _ends_in_a_corner(row: Row) -> bool:
    """Whether this is the header of a chart whose hands are on the right."""
    first, last = row[0].text, row[-1].text
    return bool(card_value(first) and last and not card_value(last) and _header(row))


def _looks_like_a_play(text: str) -> bool:
    return text in ACTION_NAMES or (text.isalpha() and len(text) <= 2)
