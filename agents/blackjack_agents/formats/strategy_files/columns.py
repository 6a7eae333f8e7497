"""Reads a sheet that has one item to a row: a chart's cells, index plays or a table of decisions.

A column is told by what it holds. Its heading only settles a doubt, as between two columns of small
numbers. Any column that is still unknown is named and left out.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from blackjack_agents.formats.strategy_files import vocabulary as words
from blackjack_agents.formats.strategy_files.sheets import Cell, Row, Sheet, pass_over, texts
from blackjack_env.support import parsing
from blackjack_env.support.files import notice

Line = dict[str, Cell]
"""One row's cells, by the roles of their columns."""

NOTES = r"notes?|comments?|remarks?|id|#|no|row|rule|unnamed.*"
"""The headings of columns that are for people to read, and are left out with no word."""

_KIND_HEADING = r"\W*(hard|soft|pair|split)s?( (?!and )[a-z]+){0,2}\W*"
_OTHER_KINDS = {"h": "hard", "s": "soft", "p": "pair", "surrender": "hard", "insurance": "hard"}

_JOINED = {
    r"(.+?) ?(?:vs?\.?|versus|against) ?((?:dealer )?(?:[\datjqk-]+|ace|ten))": ("hand", "upcard"),
    r"[(\[](\d+), ?(\d+), ?(\w+)[)\]]": ("hand", "upcard", "soft"),
    r"\[ ?([-+\d.e]+),? ([-+\d.e]+) ?\]": ("q stand", "q hit"),
}
"""Cells that hold several things, as "16 v 10" and "(16, 10, False)" do, with their headings."""

_ONLY_A_DIRECTION = r"[<>=+]+|(at or |or |and |at |strictly )?[a-z]+( than)?"
COUNT_ROLES = ("index", "true count", "running count")


def _kind_heading(text: str) -> str | None:
    """The kind of hand that a heading such as "soft totals" names, if it says nothing else."""
    return words.section_of(text) if re.fullmatch(_KIND_HEADING, text) else None


def _kind_of(text: str) -> str | None:
    return _kind_heading(text) or _OTHER_KINDS.get(text)


def _is_a_hand(cell: Cell) -> bool:
    return words.is_a_hand(cell) or "insur" in cell.text


def _is_an_action(cell: Cell) -> bool:
    return cell.text in words.ACTION_NAMES or words.is_play(cell.text)


def _is_a_count(cell: Cell) -> bool:
    return bool(re.fullmatch(r"([tr]c)? ?[<>]?=? ?[-+]?\d[\d.,]*( ?[-+a-z&].{0,9})?", cell.text))


def _is_a_direction(cell: Cell) -> bool:
    return bool(words.direction_in(cell.text) and re.fullmatch(_ONLY_A_DIRECTION, cell.text))


def _is_a_flag(cell: Cell) -> bool:
    return cell.text in (*words.YES, *words.NO)


class _Role(NamedTuple):
    may_hold: Callable[[Cell], object]
    heading: str
    """The words of a heading that gives a column this role."""
    sure_sign: str = "(?!)"
    """A cell that hardly any other column would hold, and so makes up for an unknown heading."""


_UPCARD_HEADING = "dealer.*|up.*|vs|showing"
_ROLES = {
    "side": _Role(_is_a_count, "side"),
    "upcard": _Role(lambda cell: words.upcard_range(cell.text), _UPCARD_HEADING, "[2at]"),
    "blackjack": _Role(_is_a_flag, "blackjack|natural"),
    "soft": _Role(_is_a_flag, "soft|hard|ace|usable|useable"),
    "pair": _Role(_is_a_flag, "pair"),
    "kind": _Role(lambda cell: _kind_of(cell.text), "kind|type", "hard.*|soft.*|pair.*"),
    "pair of": _Role(lambda cell: words.card_value(cell.text), "pair"),
    "cards": _Role(lambda cell: words.number_range(cell.text), "^cards$|num cards|card count"),
    "running count": _Role(_is_a_count, "running|rc"),
    "true count": _Role(_is_a_count, "true|tc"),
    "direction": _Role(_is_a_direction, "direction", ".+"),
    "below": _Role(_is_an_action, "below|otherwise|else|<(?!=)"),
    "basic": _Role(_is_an_action, "basic|default|normal|usual|standard"),
    "at or above": _Role(_is_an_action, "above|>="),
    "action": _Role(_is_an_action, "action|play|move|decision|deviation|policy|hit", "[^ynt01].*"),
    "hand": _Role(_is_a_hand, "hand|player.*|total|sum", r".*(1[2-9]|2[01])\+?|[a-z].+"),
    "index": _Role(_is_a_count, "index|count|threshold", r"([-+<>]|tc).*|0|\d+\+"),
    "value": _Role(lambda cell: parsing.decimal(cell.text) is not None, "^(q|ev|(q )?value)$"),
}
"""A column takes the first role that its heading names and its cells fit."""

CHART_ROLES = {"hand", "upcard", "action", "kind", "soft", "pair", "pair of", "value"}
"""A listing with any other role is no chart."""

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
    unused_rows: list[Row]

    def name_what_is_unused(self) -> None:
        for row in self.unused_rows:
            pass_over(row)
        for heading, *_ in self.unknown:
            name = heading.quoted if heading.text else heading.column
            notice(f"{heading.source}: the column {name} is not used")


def listing_of(sheet: Sheet) -> Listing | None:
    """None if the sheet has no column of actions, or so many that it is a grid."""
    header, titles, body = _parts(sheet.rows)
    filled = [row for row in body if len(texts(row)) > 1 or len(row) == 1]
    columns = [part for column in zip(header, *filled, strict=True) for part in _apart([*column])]
    of_plays = [one for one in columns if _fits(one, _is_an_action) and not _fits(one, _is_a_flag)]
    upcards = max(len({words.card_value(cell.text) for cell in row}) for row in sheet.rows) - 1
    if not filled or len(of_plays) > _MOST_PLAY_COLUMNS or upcards >= 8:
        return None
    known, unknown = _assign_roles(columns)
    if len(known) < 2 or not known.keys() & {"action", "at or above", "below"}:
        return None
    _add_what_headings_say(known, titles)
    by_row = {
        row[0].row: {role: column[at] for role, column in known.items()}
        for at, row in enumerate(filled, start=1)
    }
    headings = {role: column[0] for role, column in known.items()}
    unused = [row for row in titles if len(texts(row)) > 1]
    unused += [row for row in body if row[0].row not in by_row and not _kind_of(texts(row)[0])]
    names = [*sheet.name.split("/"), *(" ".join(texts(row)) for row in titles)]
    names += [headings["hand"].text] if "hand" in known else []
    lines = list(_with_kinds(body, by_row, names))
    return Listing(sheet, set(known), headings, _best_of_each(lines), unknown, unused)


def _parts(rows: list[Row]) -> tuple[Row, list[Row], list[Row]]:
    """The header, which is blank if there is none, and the rows above it and under it."""

    def known_headings(row: Row) -> int:
        short = (text for text in texts(row) if len(text.split()) <= 4)
        return sum(any(_names(role, text) for role in _ROLES.values()) for text in short)

    wide = [row for row in rows if len(texts(row)) > 1] or rows
    header = max(wide[:50], key=lambda row: known_headings(row) - any(map(_is_a_hand, row)))
    if known_headings(header) < 2 and any(map(_is_a_hand, header)):
        return [cell._replace(raw="", text="") for cell in header], [], rows
    at = rows.index(header)
    body = (_less_the_header(row, header) for row in rows[at + 1 :])
    return header, rows[:at], [row for row in body if texts(row)]


def _less_the_header(row: Row, header: Row) -> Row:
    """Of a header that is repeated, only what has changed is left, such as "soft" for "hard"."""
    pairs = list(zip(row, header, strict=True))
    if sum(cell.text != above.text for cell, above in pairs) > 1 or len(texts(row)) < 3:
        return [] if texts(row) == texts(header) else row
    return [cell._replace(text="") if cell.text == above.text else cell for cell, above in pairs]


def _add_what_headings_say(known: dict[str, Row], titles: list[Row]) -> None:
    """A flag may be headed "no usable ace", and a count "TC <=". A title may give that sign too."""
    if "soft" in known and re.search(r"\b(no|not|non|hard)\b", known["soft"][0].text):
        opposite = dict.fromkeys(words.YES, "no") | dict.fromkeys(words.NO, "yes")
        known["soft"] = [
            one._replace(text=opposite.get(one.text, one.text)) for one in known["soft"]
        ]
    if not (counts := next((known[role] for role in COUNT_ROLES if role in known), None)):
        return
    sources = [counts[0]]
    if "below" in known and words.direction_in(known["below"][0].text) == "<=":
        sources.append(counts[0]._replace(text=">"))
    if "action" in known:
        sources += [one for row in titles for one in row if re.search("index|count|tc", one.text)]
    if source := next((cell for cell in sources if words.direction_in(cell.text)), None):
        known.setdefault("direction", [source] * len(counts))


def _apart(column: Row) -> list[Row]:
    """A column whose cells each hold several things, as one column for each of them."""
    for pattern, headings in _JOINED.items():
        found = [re.fullmatch(pattern, cell.text) for cell in column[1:]]
        if 2 * sum(map(bool, found)) >= len(found) and any(found):
            parts: list[Sequence[str]] = [headings]
            for cell, joined in zip(column[1:], found, strict=True):
                parts.append(joined.groups() if joined else (cell.text, "", ""))
            return [
                [cell._replace(text=own[at]) for cell, own in zip(column, parts, strict=True)]
                for at in range(len(headings))
            ]
    return [column]


def _names(role: _Role, heading: str) -> bool:
    return bool(re.search(rf"(?<!\w)(?:{role.heading})(?!\w)", heading))


def _fits(column: Row, may_hold: Callable[[Cell], object]) -> bool:
    """Most of its different cells must, so that one slip does not hide what a column is."""
    cells = {cell.text: cell for cell in column[1:] if cell.text not in words.ANY}.values()
    return not cells or 2 * sum(bool(may_hold(cell)) for cell in cells) > len(cells)


def _assign_roles(columns: list[Row]) -> tuple[dict[str, Row], list[Row]]:
    """First where cells and heading agree, then by the cells alone, and last by the heading."""

    def agree(column: Row, role: _Role) -> bool:
        return _names(role, column[0].text) and _fits(column, role.may_hold)

    def by_cells(column: Row, role: _Role) -> bool:
        held = {cell.text for cell in column[1:]} - {*words.ANY}
        is_sure = any(re.fullmatch(role.sure_sign, text) for text in held)
        return is_sure and _fits(column, role.may_hold)

    def by_heading(column: Row, role: _Role) -> bool:  # so that an error can name its bad cell
        return bool(re.fullmatch(role.heading, column[0].text))

    left = [column for column in columns if texts(column[1:]) and not _is_for_people(column)]
    known, doubts = _plays_from_values(left), []
    for test in (agree, by_cells, by_heading):
        for name, role in _ROLES.items():
            rivals = [column for column in left if name not in known and test(column, role)]
            if test is by_cells and name == "upcard":  # totals run past 11, and counts below 1
                rivals = [one for one in rivals if all(map(words.card_value, texts(one[1:])))]
            if test is by_cells and len(rivals) > 1:
                doubts.append((name, rivals[0][1], rivals[1][1]))
            if rivals and not (name == "index" and known.keys() & {"true count", "running count"}):
                known[name] = min(rivals, key=lambda column: len(column[0].text))
                left.remove(known[name])
    if doubts and {"hand", "action"} <= known.keys():
        name, first, second = doubts[0]
        raise second.error(f"could be the {name}, as could {first.place}; name the right column so")
    return known, left


def _is_for_people(column: Row) -> bool:
    """Whether it holds notes, or only numbers the rows, as a saved data frame's first does."""
    heading, *cells = (cell.text for cell in column)
    in_turn = cells in ([str(at + first) for at in range(len(cells))] for first in (0, 1))
    numbers_the_rows = in_turn and heading in ("", "index") and len(cells) > 3
    return numbers_the_rows or bool(
        re.fullmatch(NOTES, heading) and not _fits(column, _is_a_direction)
    )


def _plays_from_values(columns: list[Row]) -> dict[str, Row]:
    """Take out any columns such as q_stand and q_hit, and give the play with the most value."""
    plays = {}
    for column in columns:
        names = list(filter(words.plays_in, re.findall(r"\w+", column[0].text)))
        is_a_tally = re.search(r"visit|count|\bn\b", column[0].text)
        if not names or is_a_tally or not _fits(column, _ROLES["value"].may_hold):
            continue
        if plays.setdefault(names[-1], column) is not column:
            raise column[0].error(f"is a second column of values for {names[-1]}; keep one")
    if len(plays) < 2:
        return {}
    for column in plays.values():
        columns.remove(column)
    heading, *best = next(iter(plays.values()))
    for at, cell in enumerate(best):
        best[at] = cell._replace(text=max(plays, key=lambda name: _value_in(plays[name][at + 1])))
    return {"action": [heading, *best]}


def _value_in(cell: Cell) -> float:
    number = parsing.decimal(cell.text.replace(",", "."))
    if number is None and cell.text not in words.ANY:
        raise cell.error("is not a number, as the other values are")
    return float("-inf") if number is None else number


def _best_of_each(lines: list[tuple[Line, str | None]]) -> list[tuple[Line, str | None]]:
    """Where each action has a row and a value, only the best for each hand is its play."""
    if "value" not in lines[0][0]:
        return lines
    best: dict[object, tuple[Line, str | None]] = {}
    for line, kind in lines:
        hand = kind, *(cell.text for role, cell in line.items() if role not in ("action", "value"))
        if hand not in best or _value_in(line["value"]) > _value_in(best[hand][0]["value"]):
            best[hand] = line, kind
    return list(best.values())


def _with_kinds(
    body: list[Row], by_row: dict[int, Line], titles: list[str]
) -> Iterator[tuple[Line, str | None]]:
    """A line's kind is in its own cell, or else in the nearest cell, heading or title above."""
    kind = next(filter(None, map(_kind_heading, reversed(titles))), None)
    kinds = {_kind_of(line["kind"].text) for line in by_row.values() if "kind" in line}
    # A title that only mentions a kind leaves it in doubt, as does another heading after a kind's.
    doubt = None if kind or kinds else words.section_of(" ".join(titles))
    for row in body:
        if (line := by_row.get(row[0].row)) is None:
            named = _kind_of(texts(row)[0].strip("#: "))
            kind, doubt = named, None if named else kind or doubt
            continue
        totals = words.number_range(line["hand"].text) if "hand" in line else None
        if "kind" in line and line["kind"].text:
            if not (kind := _kind_of(line["kind"].text)):
                raise line["kind"].error("is no kind of hand; use hard, soft or pair")
        elif totals and kinds and kind not in (None, "hard") and "hard" not in kinds:
            raise line["hand"].error(f"could be hard or {kind}; give every row its kind")
        elif totals and totals[1] >= 12 and doubt == "soft" and "soft" not in line:
            raise line["hand"].error("could be hard or soft; write it as in 'hard 16' or 'soft 18'")
        elif totals and totals[0] <= 10 and doubt == "pair":
            notice(f"{row[0].source}: in spite of its title, bare totals are hard")
            doubt = None
        yield line, kind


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
