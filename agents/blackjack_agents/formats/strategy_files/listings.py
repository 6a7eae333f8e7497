"""Reads a sheet that has one item to a row: a chart's cells, index plays or decisions."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from blackjack_agents.formats.strategy_files import columns, directions
from blackjack_agents.formats.strategy_files import vocabulary as words
from blackjack_agents.formats.strategy_files.columns import known_headings
from blackjack_agents.formats.strategy_files.grids import has_a_header
from blackjack_agents.formats.strategy_files.sheets import Cell, Row, Sheet, pass_over, texts
from blackjack_env.support.files import notice

Line = dict[str, Cell]
"""One row's cells, by the roles of their columns."""


_MOST_PLAY_COLUMNS = 3
"""A sheet with more columns of plays than this, or more that are headed by a card, is a grid."""


class Listing(NamedTuple):
    """A sheet whose columns have been told apart."""

    sheet: Sheet
    roles: set[str]
    headings: Line
    lines: list[tuple[Line, str | None]]
    """Each with the kind of hand that a bare number means in it: "hard", "soft", "pair" or None."""
    unknown: list[Row]
    """The other columns, each from its heading down."""
    titles: list[Row]
    other_rows: list[Row]

    def name_what_is_unused(self) -> None:
        notes = (row for row in self.other_rows if not columns.kind_of(texts(row)[0]))
        for row in (*(row for row in self.titles if len(texts(row)) > 1), *notes):
            pass_over(row)
        for heading, *_ in self.unknown:
            name = heading.quoted if heading.text else heading.column
            notice(f"{heading.source}: the column {name} is not used")


def listings_of(sheet: Sheet) -> list[Listing]:
    """One for each table in the sheet that has a header of its own. A grid gives none."""
    if has_a_header(sheet.rows):
        return []
    found = [(rows, _listing(sheet, rows)) for rows in _tables(sheet.rows)]
    listings = [listing for _, listing in found if listing]
    for first in listings[:1]:
        first.other_rows.extend(row for rows, listing in found if not listing for row in rows)
    return listings


def _tables(rows: list[Row]) -> Iterator[list[Row]]:
    """Cut at each new header. The titles above it go with it, as does a note on an index's side."""
    table, titles = list[Row](), list[Row]()
    for above, row in itertools.pairwise([rows[0], *rows]):
        is_apart = bool(titles) or row[0].row > above[0].row + 1
        is_new = columns.is_a_header(row, is_apart) and texts(row) not in map(texts, table[:50])
        if is_new and any(map(columns.holds_data, table)):
            yield table
            table = list(filter(directions.is_a_note, table))
        titles.append(row)
        if _is_a_line(row):
            table += titles
            titles.clear()
    yield table + titles


def _listing(sheet: Sheet, rows: list[Row]) -> Listing | None:
    """None if it has no column of plays or of indices, or so many plays that it is a grid."""
    header, titles, body = _parts(rows)
    filled = [row for row in body if _is_a_line(row)]
    whole = map(list, zip(header, *filled, strict=True))
    found = [part for column in whole for part in columns.apart(column)]
    if not filled or sum(map(columns.holds_plays, found)) > _MOST_PLAY_COLUMNS:
        return None
    known, unknown = columns.assign_roles(found)
    if len(known) < 2 or not known.keys() & {"action", "at or above", "below", "index"}:
        return None
    if "pair of" in known:
        known.setdefault("hand", known["pair of"])
    if "soft" in known:
        known["soft"] = columns.as_flags_of_softness(known["soft"])
    by_row = {
        row[0].row: {role: column[at] for role, column in known.items()}
        for at, row in enumerate(filled, start=1)
    }
    headings = {role: column[0] for role, column in known.items()}
    directions.add_signs(by_row, headings, titles + body)
    others = [row for row in body if row[0].row not in by_row]
    names = [*sheet.name.split("/"), *(" ".join(texts(row)) for row in titles)]
    names += [headings["hand"].text] if "hand" in known else []
    lines = list(_with_kinds(body, by_row, names))
    _halve_totals_of_pairs([line for line, kind in lines if kind == "pair" and "hand" in line])
    return Listing(sheet, set(known), headings, _best_of_each(lines), unknown, titles, others)


def _is_a_line(row: Row) -> bool:
    """A row of one cell is a heading or a note, unless it is a play for any hand."""
    is_a_play = not row[0].text and texts(row)[0] in ("hit", "stand", "h", "s")
    return len(texts(row)) > 1 or len(row) == 1 or is_a_play


def _halve_totals_of_pairs(lines: list[Line]) -> None:
    """A number is a pair's card, unless some of these can only be totals. Then all are."""
    numbers = [line for line in lines if line["hand"].text.isdecimal()]
    if {"14", "16", "18", "20"} & {line["hand"].text for line in numbers}:
        for line in numbers:
            card, is_odd = divmod(int(line["hand"].text), 2)
            line["hand"] = line["hand"] if is_odd else line["hand"]._replace(text=str(card))


def _parts(rows: list[Row]) -> tuple[Row, list[Row], list[Row]]:
    """The header, which is blank if there is none, and the rows above it and under it."""
    wide = [row for row in rows if len(texts(row)) > 1] or rows
    header = max(wide[:50], key=lambda row: known_headings(row) - any(map(columns.is_a_hand, row)))
    if known_headings(header) < 2 and any(map(columns.is_a_hand, header)):
        return [cell._replace(raw="", text="") for cell in header], [], rows
    at = rows.index(header)
    return header, rows[:at], [row for row in rows[at:] if texts(row) != texts(header)]


def _best_of_each(lines: list[tuple[Line, str | None]]) -> list[tuple[Line, str | None]]:
    """Where each action has a row and a value, only the best for each hand is its play."""
    if "value" not in lines[0][0]:
        return lines
    best: dict[object, tuple[Line, str | None]] = {}
    for line, kind in lines:
        hand = kind, *(cell.text for role, cell in line.items() if role not in ("action", "value"))
        rivals = best.get(hand, (line, kind)), (line, kind)
        best[hand] = max(rivals, key=lambda rival: columns.value_in(rival[0]["value"]))
    return list(best.values())


def _with_kinds(
    body: list[Row], by_row: dict[int, Line], titles: list[str]
) -> Iterator[tuple[Line, str | None]]:
    """A line's kind is in its own cell, or else in the nearest cell, heading or title above."""
    kind = next(filter(None, map(columns.kind_heading, reversed(titles))), None)
    kinds = {columns.kind_of(line["kind"].text) for line in by_row.values() if "kind" in line}
    # A title that only mentions a kind leaves it in doubt, as does another heading after a kind's.
    doubt = None if kind or kinds else words.section_of(" ".join(titles))
    for row in body:
        if (line := by_row.get(row[0].row)) is None:
            named = columns.kind_of(texts(row)[0].strip("#: "))
            kind, doubt = named, None if named else kind or doubt
            continue
        totals = words.number_range(line["hand"].text) if "hand" in line else None
        if "kind" in line and _is_of_any_kind(line):
            yield line, None
            continue
        if "kind" in line and line["kind"].text:
            if not (kind := columns.kind_of(line["kind"].text)):
                raise line["kind"].error("is no kind of hand; use hard, soft or pair")
        elif totals and kinds and kind not in (None, "hard") and "hard" not in kinds:
            raise line["hand"].error(f"could be hard or {kind}; give every row its kind")
        elif totals and totals[1] >= 12 and doubt == "soft" and "soft" not in line:
            raise line["hand"].error("could be hard or soft; write it as in 'hard 16' or 'soft 18'")
        elif totals and totals[0] <= 10 and doubt == "pair":
            notice(f"{row[0].source}: in spite of its title, bare totals are hard")
            doubt = None
        yield line, kind


def _is_of_any_kind(line: Line) -> bool:
    """A blank kind is that of the row above, unless the hand is left open too."""
    return (line["kind"].text or line.get("hand", line["kind"]).text) in ("any", "*", "")


def hands_of(line: Line, kind: str | None) -> list[int]:
    """The chart's rows that a line is for."""
    if "pair of" in line and line["pair of"].text not in words.ANY:
        return words.hands_in(line["pair of"], "pair")
    hand = line["hand"]
    is_soft, is_pair = (flag in line and line[flag].text in words.YES for flag in ("soft", "pair"))
    if is_pair and hand.text.isdecimal():  # then it is the total, and not one card
        hand = hand._replace(text="a" if is_soft else f"{int(hand.text) / 2:g}")
    if is_pair or is_soft:
        kind = "pair" if is_pair else "soft"
    return words.hands_in(hand, kind)
