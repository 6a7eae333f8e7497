"""Reading and writing strategy charts."""

import csv
import io
import itertools
from pathlib import Path

from blackjack_agents.formats.strategy_files.grids import Entry, entries_in, lacks_only_a_header
from blackjack_agents.formats.strategy_files.sheets import QUOTED_CELL_LENGTH, Cell, Sheet
from blackjack_agents.formats.strategy_files.vocabulary import (
    AS_ITS_TOTAL,
    Play,
    play_of,
    usual_fallback,
)
from blackjack_env.game import chart as charts
from blackjack_env.game.chart import HAND_NAMES, UPCARDS, Chart, code_of, pair, unsplit, value_name
from blackjack_env.game.rules import Rules
from blackjack_env.internals.codes import ACE, HIT, SPLIT, STAND, TEN
from blackjack_env.support.files import notice

_HITS, _STANDS = Play(STAND | HIT, False), Play(STAND, False)
_IMPLIED_ROWS = (
    (_HITS, [charts.hard(total) for total in range(4, 9)]),
    (_STANDS, [charts.hard(total) for total in range(21, 16, -1)]),
    (_STANDS, [charts.soft(total) for total in range(21, 18, -1)]),
    (_HITS, [charts.soft(12)]),
    (AS_ITS_TOTAL, [pair(5)]),
    (AS_ITS_TOTAL, [pair(TEN)]),
)
"""Rows that printed charts often leave out as obvious, each list with the play to assume.

A list runs from the chart's edge inwards, and is filled in only up to the first row that is given.
"""


def read_chart(path: Path, sheets: list[Sheet], rules: Rules) -> Chart:
    """The one chart that the sheets make up between them. Gaps and clashes are refused."""
    by_sheet = [(sheet, entries_in(sheet)) for sheet in sheets]
    entries = [entry for _, found in by_sheet for entry in found]
    for sheet in (sheet for sheet, found in by_sheet if not found):
        if lacks_only_a_header(sheet):
            raise ValueError(
                f"{sheet.source} lacks only a header row: add one of upcards, 2 to 10 and A"
            )
        if entries:
            notice(f"{sheet.source} holds no chart, and is not used")
    if not entries and sum(len(sheet.rows) for sheet in sheets) == 1:
        raise ValueError(f"{path} has only one row; a strategy needs a header, and rows under it")
    if not entries:
        raise ValueError(
            f"{path} has no labels: a chart needs a header row of upcards (2 to 10 and A), and a "
            "hand such as 16, A7 or 88 at the start of each row"
        )

    plays = _plays([entry for entry in entries if not entry.on_top], rules)
    chart, surrenders = charts.empty_chart(), charts.empty_chart()
    for entry in entries:
        surrenders[entry.rows, entry.upcard] |= entry.on_top
    for row, upcard in itertools.product(HAND_NAMES, UPCARDS):  # totals come before pairs
        if (row, upcard) not in plays:
            raise ValueError(f"{path} has a gap: add a row or cell for {_cell_name(row, upcard)}")
        bits, open_ended = plays[row, upcard]
        total = unsplit(row - pair(0)) if row >= pair(ACE) else row
        if plays[row, upcard] == AS_ITS_TOTAL:
            bits = int(chart[total, upcard])
        elif open_ended and bits & SPLIT:
            bits |= int(chart[total, upcard]) & HIT
        elif open_ended:
            bits = usual_fallback(bits, total)
        chart[row, upcard] = bits | surrenders[row, upcard]
    for row, upcard in itertools.product(charts.NEAR_CHARLIE_HANDS.values(), UPCARDS):
        chart[row, upcard] = plays.get((row, upcard), _STANDS).bits & (STAND | HIT)
    return chart


def _plays(entries: list[Entry], rules: Rules) -> dict[tuple[int, int], Play]:
    """The play in each cell, by row and upcard, with implied rows filled in."""
    plays: dict[tuple[int, int], Play] = {}
    cells: dict[tuple[int, int], Cell] = {}
    for rows, upcard, code, _ in entries:
        for row in rows:
            if not code.text:
                raise code.error(f"is empty: give a play for {_cell_name(row, upcard)}")
            play, first = play_of(code, row, rules), cells.setdefault((row, upcard), code)
            if plays.setdefault((row, upcard), play) != play:
                elsewhere = "" if first.source == code.source else f"{first.source}, "
                quoted = first.raw.strip()[:QUOTED_CELL_LENGTH]
                raise code.error(
                    f"clashes with {quoted!r} in {elsewhere}{first.place}: both "
                    f"are for {_cell_name(row, upcard)}, and there may be only one chart"
                )
    given = {row for row, _ in plays}
    never_split = [(AS_ITS_TOTAL, [pair(value)]) for value in UPCARDS if rules.max_hands == 1]
    for play, rows in (*_IMPLIED_ROWS, *never_split):
        left_out = itertools.takewhile(lambda row: row not in given, rows)
        plays |= dict.fromkeys(itertools.product(left_out, UPCARDS), play)
    return plays


def chart_csv(chart: Chart) -> str:
    """The chart as CSV text, with a row for each hand and a column for each upcard."""
    text = io.StringIO()
    rows = [
        [name, *(code_of(chart[row, up]) for up in UPCARDS)]
        for name, row in charts.hands_of(chart).items()
    ]
    csv.writer(text, lineterminator="\n").writerows([["hand", *map(value_name, UPCARDS)], *rows])
    return text.getvalue()


def _cell_name(row: int, upcard: int) -> str:
    return f"{HAND_NAMES.get(row, 'a hand short of a Charlie')} against {value_name(upcard)}"
