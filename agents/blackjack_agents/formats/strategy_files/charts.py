"""Puts a chart together from its cells, whether they are in grids or one to a row."""

import itertools
from pathlib import Path

from blackjack_agents.formats.strategy_files import vocabulary as words
from blackjack_agents.formats.strategy_files.columns import CHART_ROLES
from blackjack_agents.formats.strategy_files.grids import (
    Entry,
    grid_entries,
    refuse_a_missing_header,
    refuse_stray_plays,
    surrender_in,
)
from blackjack_agents.formats.strategy_files.listings import Line, Listing, hands_of, listings_of
from blackjack_agents.formats.strategy_files.sheets import Cell, Sheet
from blackjack_agents.formats.strategy_files.vocabulary import AS_ITS_TOTAL, Play
from blackjack_env.game import chart as charts
from blackjack_env.game.chart import HAND_NAMES, UPCARDS, Chart, pair, unsplit_row, value_name
from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import ACE, HIT, SPLIT, STAND, TEN, Action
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


def entries_in(sheet: Sheet) -> list[Entry]:
    """Every cell of a chart that the sheet holds."""
    listings = listings_of(sheet)
    return [*itertools.chain(*map(_listed_entries, listings))] if listings else grid_entries(sheet)


def _listed_entries(listing: Listing) -> list[Entry]:
    if not {"hand", "upcard", "action"} <= listing.roles <= CHART_ROLES:
        return []
    plays = (words.plays_in(line["action"].text) or () for line, _ in listing.lines)
    on_top = surrender_in(listing.sheet.name) * all(Action.SURRENDER in one for one in plays)
    listing.name_what_is_unused()
    entries = [
        Entry(hands_of(line, kind), upcard, line["action"], on_top)
        for line, kind in listing.lines
        if not _cannot_be_dealt(line)
        for upcard in words.upcards_in(line["upcard"])
    ]
    if entries and listing.roles & {"soft", "kind", "pair", "pair of"} == {"soft"}:
        # It knows a hand only by its total and its softness, and so never splits.
        no = entries[0].code._replace(text="no")
        has_pairs = any(entry.rows[0] >= pair(ACE) for entry in entries)
        entries += [Entry(list(map(pair, UPCARDS)), up, no) for up in UPCARDS if not has_pairs]
    return entries


def _cannot_be_dealt(line: Line) -> bool:
    """A table that was saved from an array has a row for every index, such as a total of 0."""
    if "soft" not in line or not line["hand"].text.isdecimal():
        return False
    lowest = 12 if line["soft"].text in words.YES else 4
    return not lowest <= int(line["hand"].text) <= 21 or line["upcard"].text == "0"


def read_chart(path: Path, sheets: list[Sheet], rules: Rules) -> Chart:
    """The one chart that the sheets make up between them. Gaps and clashes are refused."""
    entries = _all_entries(path, sheets)
    plays = _plays([entry for entry in entries if not entry.on_top], rules)
    chart = charts.empty_chart()
    for row, upcard in itertools.product(HAND_NAMES, UPCARDS):  # totals come before pairs
        if (row, upcard) not in plays:
            hint = "; or, for a list of indices, a column `index`" * (len(entries) < 100)
            raise ValueError(
                f"{path} has a gap: add a row or cell for {_cell_name(row, upcard)}{hint}"
            )
        bits, open_ended = plays[row, upcard]
        total = unsplit_row(row)
        if plays[row, upcard] == AS_ITS_TOTAL:
            bits = int(chart[total, upcard])
        elif open_ended and bits & SPLIT:
            bits |= int(chart[total, upcard]) & HIT
        elif open_ended:
            points, is_soft = charts.total_of_row(total)
            bits |= HIT * (points < 17 + is_soft)  # a bare D or R stands on hard 17 and soft 18 up
        chart[row, upcard] = bits
    for rows, upcard, code, surrender in (entry for entry in entries if entry.on_top):
        chart[rows, upcard] |= surrender
        *_, fallback = words.plays_in(code.text) or [Action.SURRENDER]
        if fallback <= Action.HIT and any((chart[rows, upcard] & HIT > 0) != fallback):
            place = _cell_name(rows[0], upcard)
            raise code.error(f"falls back otherwise than the chart, at {place}")
    for row, upcard in itertools.product(charts.NEAR_CHARLIE_HANDS.values(), UPCARDS):
        chart[row, upcard] = plays.get((row, upcard), _STANDS).bits & (STAND | HIT)
    for row, upcard in plays.keys() & itertools.product(charts.SPECIAL, UPCARDS):
        chart[row, upcard] = plays[row, upcard].bits
    return chart


def _all_entries(path: Path, sheets: list[Sheet]) -> list[Entry]:
    by_sheet = [entries_in(sheet) for sheet in sheets]
    for sheet, found in zip(sheets, by_sheet, strict=True):
        if not found:
            refuse_a_missing_header(sheet)
        if not found and any(by_sheet):
            refuse_stray_plays(sheet.rows)
            notice(f"{sheet.source} holds no chart, and is not used")
    if any(by_sheet):
        return list(itertools.chain(*by_sheet))
    rows = [row for sheet in sheets for row in sheet.rows]
    if formulas := [cell for cell in itertools.chain(*rows) if cell.text.startswith("=")]:
        raise formulas[0].error("is not a play")
    raise ValueError(
        f"{path} has {'only one row' if len(rows) == 1 else 'no labels, or no plays'}: a chart "
        f"needs a header row of upcards, and rows of a hand such as 16, A7 or 88 and its plays; "
        "a list needs columns of hands, upcards and plays, and of any indices"
    )


def _plays(entries: list[Entry], rules: Rules) -> dict[tuple[int, int], Play]:
    """The play in each cell, by row and upcard, with implied rows filled in."""
    plays: dict[tuple[int, int], Play] = {}
    cells: dict[tuple[int, int], Cell] = {}
    for rows, upcard, code, _ in entries:
        for row in rows:
            if not code.text:
                raise code.error(f"is empty: give a play for {_cell_name(row, upcard)}")
            play, first = words.play_of(code, row, rules), cells.setdefault((row, upcard), code)
            if plays.setdefault((row, upcard), play) != play:
                elsewhere = "" if first.source == code.source else f"{first.source}, "
                raise code.error(
                    f"clashes with {first.quoted} in {elsewhere}{first.place}: both are for "
                    f"{_cell_name(row, upcard)}, and there may be only one chart"
                )
    on_20 = [cells[at] for at in itertools.product([charts.hard(20)], UPCARDS) if at in cells]
    if len(ones := [cell for cell in on_20 if cell.text == "1"]) > len(UPCARDS) / 2:
        raise ones[0].error("hits hard 20, so 1 may not mean a hit here; write H and S")
    given = {row for row, _ in plays}
    implied = list(_IMPLIED_ROWS)
    only_hits_and_stands = set(plays.values()) <= {_HITS, _STANDS, AS_ITS_TOTAL}
    if rules.max_hands == 1 or (only_hits_and_stands and max(given, default=0) < pair(ACE)):
        implied += [(AS_ITS_TOTAL, [pair(value)]) for value in UPCARDS]
    if only_hits_and_stands:
        implied.append((_HITS, [charts.hard(total) for total in range(4, 12)]))
    for play, rows in implied:
        left_out = itertools.takewhile(lambda row: row not in given, rows)
        plays |= dict.fromkeys(itertools.product(left_out, UPCARDS), play)
    return plays


def _cell_name(row: int, upcard: int) -> str:
    return f"{charts.ALL_HAND_NAMES[row]} against {value_name(upcard)}"
