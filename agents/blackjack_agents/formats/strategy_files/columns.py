"""Tells what each column is, by what it holds.

A heading only settles a doubt, as between two columns of small numbers.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from blackjack_agents.formats.strategy_files import vocabulary as words
from blackjack_agents.formats.strategy_files.directions import COUNT_ROLES, direction_in
from blackjack_agents.formats.strategy_files.sheets import Cell, Row, texts
from blackjack_env.support import parsing

NOTES = r"notes?|comments?|remarks?|id|#|no|row|rule|unnamed.*"
"""The headings of columns that are for people to read, and are left out with no word."""

_KIND_HEADING = r"\W*(hard|soft|pair|split)s?( (?!and |or )[a-z]+){0,2}\W*"
_OTHER_KINDS = {"h": "hard", "s": "soft", "p": "pair", "surrender": "hard", "insurance": "hard"}

_JOINED = {
    r"(.+?) ?(?:vs?\.?|versus|against) ?((?:dealer )?(?:[\datjqk-]+|ace|ten))": ("hand", "upcard"),
    r"[(\[](\d+), ?(\d+), ?(\w+)[)\]]": ("hand", "upcard", "soft"),
    r"\[ ?([-+\d.e]+),? ([-+\d.e]+) ?\]": ("q stand", "q hit"),
}
"""Cells that hold several things, as "16 v 10" and "(16, 10, False)" do, with their headings."""

_ONLY_A_DIRECTION = r"[<>=+]+|(at or |or |and |at |strictly )?[a-z]+( than)?"


def kind_heading(text: str) -> str | None:
    """The kind of hand that a heading such as "soft totals" names, if it says nothing else."""
    return words.section_of(text) if re.fullmatch(_KIND_HEADING, text) else None


def kind_of(text: str) -> str | None:
    return kind_heading(text) or _OTHER_KINDS.get(text)


def is_a_hand(cell: Cell) -> bool:
    return words.is_a_hand(cell) or "insur" in cell.text


def _is_an_action(cell: Cell) -> bool:
    return cell.text in words.ACTION_NAMES or words.is_play(cell.text)


def _is_a_count(cell: Cell) -> bool:
    return bool(re.fullmatch(r"([tr]c)? ?[<>]?=? ?[-+]?\d[\d.,]*( ?[-+a-z&].{0,9})?", cell.text))


def _is_a_direction(cell: Cell) -> bool:
    return bool(direction_in(cell.text) and re.fullmatch(_ONLY_A_DIRECTION, cell.text))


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
    "pair": _Role(_is_a_flag, "pair|can split"),
    "kind": _Role(lambda cell: kind_of(cell.text), "kind|type", "hard.*|soft.*|pair.*"),
    "pair of": _Role(lambda cell: words.card_value(cell.text), "pair"),
    "cards": _Role(lambda cell: words.number_range(cell.text), "^cards$|num cards|card count"),
    "running count": _Role(_is_a_count, "running( count)?|rc"),
    "true count": _Role(_is_a_count, "true( count)?|tc"),
    "direction": _Role(_is_a_direction, "direction", ".+"),
    "below": _Role(_is_an_action, "below|otherwise|else|<(?!=)"),
    "basic": _Role(_is_an_action, "basic|bs|default|normal|usual|standard"),
    "at or above": _Role(_is_an_action, "above|>="),
    "action": _Role(_is_an_action, "action|play|move|decision|deviation|policy|hit", "[^ynt01].*"),
    "hand": _Role(is_a_hand, "hand|player.*|total|sum", r".*(1[2-9]|2[01])\+?|[a-z].+"),
    "index": _Role(_is_a_count, "index|count|threshold", r"([-+<>]|tc).*|0|\d+\+"),
    "value": _Role(
        lambda cell: parsing.decimal(cell.text) is not None, r"^(q|q ?\(.*\)|ev|(q )?value)$"
    ),
}
"""A column takes the first role that its heading names and its cells fit."""

CHART_ROLES = {"hand", "upcard", "action", "kind", "soft", "pair", "pair of", "value"}
"""A listing with any other role is no chart."""


def as_flags_of_softness(column: Row) -> Row:
    """A column of flags may be headed "no usable ace", and so say the opposite."""
    if not re.search(r"\b(no|not|non|hard)\b", column[0].text):
        return column
    opposite = dict.fromkeys(words.YES, "no") | dict.fromkeys(words.NO, "yes")
    return [cell._replace(text=opposite.get(cell.text, cell.text)) for cell in column]


def apart(column: Row) -> list[Row]:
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


def known_headings(row: Row) -> int:
    short = (text for text in texts(row) if len(text.split()) <= 4)
    return sum(any(_names(role, text) for role in _ROLES.values()) for text in short)


def holds_data(row: Row) -> bool:
    return any(is_a_hand(cell) or _is_an_action(cell) or _is_a_count(cell) for cell in row)


def is_a_header(row: Row, is_apart: bool) -> bool:
    """A row `is_apart` if it comes after a blank line or a title."""
    return len(texts(row)) > 1 and not holds_data(row) and known_headings(row) > 1 - is_apart


def holds_plays(column: Row) -> bool:
    return _fits(column, _is_an_action) and not _fits(column, _is_a_flag)


def _fits(column: Row, may_hold: Callable[[Cell], object]) -> bool:
    """Most of its different cells must, so that one slip does not hide what a column is."""
    cells = {cell.text: cell for cell in column[1:] if cell.text not in words.ANY}.values()
    return not cells or 2 * sum(bool(may_hold(cell)) for cell in cells) > len(cells)


def assign_roles(columns: list[Row]) -> tuple[dict[str, Row], list[Row]]:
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
    values = _values_of_plays(left)
    set_aside = [column for column in left if column in values.values() or _counts_visits(column)]
    left = [column for column in left if column not in set_aside]
    known, doubts = {}, []
    if values and not any(agree(column, _ROLES["action"]) for column in left):
        known["action"] = _best_plays(values)
        set_aside = [column for column in set_aside if column not in values.values()]
    for test in (agree, by_cells, by_heading):
        for name, role in _ROLES.items():
            rivals = [column for column in left if name not in known and test(column, role)]
            if test is by_cells and name == "upcard":  # totals run past 11, and counts below 1
                rivals = [one for one in rivals if all(map(words.card_value, texts(one[1:])))]
            is_named = sum(by_heading(column, role) for column in rivals) == 1
            if len(rivals) > 1 and (test is by_cells or (name in COUNT_ROLES and not is_named)):
                doubts.append((name, rivals[0][1], rivals[1][1]))
            if rivals and not (name == "index" and known.keys() & {"true count", "running count"}):
                known[name] = min(rivals, key=lambda column: len(column[0].text))
                left.remove(known[name])
    if doubts and {"hand", "action"} <= known.keys():
        name, first, second = doubts[0]
        raise second.error(f"could be the {name}, as could {first.place}; head each column")
    return known, left + set_aside


def _counts_visits(column: Row) -> bool:
    """Whether it is headed "count", but has numbers that no count of cards reaches."""
    return column[0].text == "count" and any(re.fullmatch(r"\d{3,}", one) for one in texts(column))


def _is_for_people(column: Row) -> bool:
    """Whether it holds notes, or only numbers the rows, as a saved data frame's first does."""
    heading, *cells = (cell.text for cell in column)
    in_turn = cells in ([str(at + first) for at in range(len(cells))] for first in (0, 1))
    is_an_index = heading in ("", "index") and len(cells) > 3
    numbers_the_rows = in_turn and (is_an_index or heading in ("priority", "order"))
    return numbers_the_rows or bool(
        re.fullmatch(NOTES, heading) and not _fits(column, _is_a_direction)
    )


def _values_of_plays(columns: list[Row]) -> dict[str, Row]:
    """By play, columns such as q_stand and q_hit, if there are two or more."""
    plays: dict[str, Row] = {}
    for column in columns:
        parts = re.findall(r"\w+", re.sub(r"\bq(?=\d)", "", column[0].text))
        names = [part for part in parts if part in words.ACTION_NAMES or part in words.DIGITS]
        is_a_tally = re.search(r"visit|count|\bn\b", column[0].text)
        if not names or is_a_tally or not _fits(column, _ROLES["value"].may_hold):
            continue
        name = max(reversed(names), key=len)  # in Q(s, a), the s is a state and not a stand
        name = "no" if parts[0] in ("no", "not") else name  # as in "no split"
        if plays.setdefault(name, column) is not column:
            raise column[0].error(f"is a second column of values for {name}; keep one")
    return plays if len(plays) > 1 else {}


def _best_plays(plays: dict[str, Row]) -> Row:
    """A column of the play with the most value in each row."""
    heading, *best = next(iter(plays.values()))
    for at, cell in enumerate(best):
        best[at] = cell._replace(text=max(plays, key=lambda name: value_in(plays[name][at + 1])))
    return [heading, *best]


def value_in(cell: Cell) -> float:
    number = parsing.decimal(cell.text.replace(",", "."))
    if number is None and cell.text not in words.ANY:
        raise cell.error("is not a number, as the other values are")
    return float("-inf") if number is None else number
