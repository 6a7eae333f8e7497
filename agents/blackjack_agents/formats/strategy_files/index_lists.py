"""Reads lists of index plays.

A row gives the plays on both sides of its index, or only the play that the count brings on. In
that case the other play comes from the chart.

Throughout, `rising` says where the play that is named applies: True for the index and above, as in
"3+"; False for below it, as in "<0"; and None for a bare number, which is taken as rising.
"""

import itertools
import math
import re
from pathlib import Path

from blackjack_agents.formats.strategy_files import vocabulary as words
from blackjack_agents.formats.strategy_files.directions import COUNT_ROLES
from blackjack_agents.formats.strategy_files.listings import Line, Listing, hands_of, listings_of
from blackjack_agents.formats.strategy_files.sheets import Cell, Sheet, texts
from blackjack_agents.indices import ALL_COUNTS, Choice, IndexPlay, choice_of
from blackjack_agents.side_count import HEAVIEST_WEIGHT
from blackjack_env.game.chart import HAND_NAMES, Chart, pair
from blackjack_env.game.counts import COUNT_SYSTEMS
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import ACE, SURRENDER, Action
from blackjack_env.support import parsing
from blackjack_env.support.files import notice

MOST_INDICES = 500
"""A longer list with one play to a row says what to do at every count, as a decision table does."""

_WHICH_SIDE = "could be for high counts or low; write '<-1' for below -1, or '>=3' for 3 and up"
_NEEDED = {
    "hands": {"hand"},
    "indices": {*COUNT_ROLES},
    "plays, such as stand": {"action", "at or above"},
}
_BOTH_PLAYS = r"([\w ]+?)[,;]? \(?(?:(?:else|otherwise) (\w+)|(\w+) below)\)?"
_SYSTEMS = {name: name.replace("-", r"\W?").replace("ii", "(ii|2)") for name in COUNT_SYSTEMS}
_SYSTEMS |= {"hi-opt-i": r"hi\W?opt\W?(i|1)", "wong-halves": "halves", "ko": r"ko|knock\W?out"}


def is_index_list(listing: Listing) -> bool:
    """It has indices, and unlike a decision table it says nothing of most hands."""
    roles, lines = listing.roles, [line for line, _ in listing.lines if not _is_for_insurance(line)]
    if roles & {"at or above", "below", "basic"}:
        return True
    if not roles & {*COUNT_ROLES} or roles & {"cards", "blackjack"} or len(lines) > MOST_INDICES:
        return False
    cells = [cell for line in lines for cell in (line.get("hand"), _count_in(line)) if cell]
    is_headed = "index" in roles and "count" not in listing.headings["index"].text
    is_open = any(cell.text in words.ANY for cell in cells)
    return not is_open and (is_headed or {"hand", "upcard"} <= roles)


def _is_for_insurance(line: Line) -> bool:
    roles = line.keys() & {"hand", "kind", "action", "at or above"}
    return any("insur" in line[role].text for role in roles)


def _count_in(line: Line) -> Cell:
    return next(line[role] for role in COUNT_ROLES if role in line)


def read_indices(
    path: Path, sheets: list[Sheet], chart: Chart, settings: Settings
) -> dict[IndexPlay, int]:
    """Each index, and the weight that it gives a side count."""
    plays: dict[Choice, tuple[IndexPlay, int]] = {}
    by_sheet = [(sheet, listings_of(sheet)) for sheet in sheets]
    for sheet, listings in by_sheet:
        if len(by_sheet) > 1 and not any(one.roles & {*COUNT_ROLES} for one in listings):
            notice(f"{sheet.source} holds no indices, and is not used")
            continue
        for listing in listings:
            _check(listing, settings)
            for line, kind in listing.lines:
                for play in _index_plays(line, kind, chart, settings):
                    weighted = play, _weight(line.get("side"))
                    if plays.setdefault(choice_of(play), weighted) != weighted:
                        raise _count_in(line).error("clashes with an earlier index for that play")
    if not plays:
        raise ValueError(f"{path} needs columns of hands, upcards, indices and plays")
    return dict(plays.values())


def _check(listing: Listing, settings: Settings) -> None:
    """Refuse whatever could make these the indices of another strategy."""
    source = listing.sheet.source
    for name in (name for name, roles in _NEEDED.items() if not listing.roles & roles):
        raise ValueError(f"{source} lacks a column of {name}, which a list of indices needs")
    if {"action", "at or above"} <= listing.roles:
        raise listing.headings["action"].error("is a second column of plays; keep one")
    for row in listing.titles + listing.other_rows:
        if row[0].text[:1] != "#" and re.match(words.AN_INDEX_IN_WORDS, " ".join(texts(row))):
            raise next(cell for cell in row if cell.text).error(
                "is an index outside the columns; put it in them, or start it with # as a note"
            )
    for heading, *cells in listing.unknown:
        if {*texts(cells)} <= {*words.YES, *words.NO, "x"} and texts(cells) != ["1"]:
            raise heading.error("could say which rows apply; delete it, and any rows that do not")
    titles = " ".join([listing.sheet.name, *texts(itertools.chain(*listing.titles))])
    named = [name for name, form in _SYSTEMS.items() if re.search(rf"\b({form})\b", titles)]
    if named and settings.count in COUNT_SYSTEMS and settings.count not in named:
        raise ValueError(
            f"{source} is titled for {named[0]}, but the count is {settings.count}; use it from "
            f'a counter\'s file with count = "{named[0]}", or change its title or name'
        )
    _check_unit(_count_in(listing.headings), settings)
    listing.name_what_is_unused()


def _weight(cell: Cell | None) -> int:
    if cell is None or cell.text in ("", "-"):
        return 0
    number = parsing.decimal(cell.text)
    if number is None or not abs(number) <= HEAVIEST_WEIGHT or number != int(number):
        raise cell.error(f"is not a whole weight from -{HEAVIEST_WEIGHT} to {HEAVIEST_WEIGHT}")
    return int(number)


def _index_plays(line: Line, kind: str | None, chart: Chart, settings: Settings) -> list[IndexPlay]:
    """The index plays in one row of the list: one for each hand and upcard that it covers."""
    hand, named = line["hand"], line.get("action") or line["at or above"]
    unnamed = line.get("below") or line.get("basic")
    count, rising = _threshold(_count_in(line), settings)
    if (in_words := re.fullmatch(_BOTH_PLAYS, named.text)) and not unnamed:
        named, unnamed = (named._replace(text=text) for text in filter(None, in_words.groups()))
        plays_named = (words.actions_in(cell)[0] for cell in (named, unnamed))
        if rising is None and in_words[2] and _is_milder(*plays_named):
            raise named.error(_WHICH_SIDE)
    if _is_for_insurance(line):
        return [_insurance(named, unnamed, count, rising)]
    if "upcard" not in line:
        raise hand.error("needs an upcard; write '16 v 10', or add a column")
    if rising is False and "at or above" in line:
        raise _count_in(line).error("points down, but its column is at_or_above; give the count")
    rising = True if "at or above" in line else rising
    plays = []
    for row, upcard in itertools.product(hands_of(line, kind), words.upcards_in(line["upcard"])):
        if row not in HAND_NAMES:
            raise hand.error("cannot have an index of its own")
        action, other = _sides(named, unnamed, int(chart[row, upcard]), rising, settings)
        both = {action, other}
        offer = max(both) > Action.SURRENDER  # one of the two is to insure or to decline
        if action == other or (offer and both != {Action.SURRENDER, Action.DECLINE}):
            raise (unnamed or named).error("cannot be the other side of this index")
        if Action.SPLIT in both and row < pair(ACE):
            raise hand.error("is not a pair, so it cannot split")
        # Basic strategy is for a count of 0, so a departure from it lies on the index's far side.
        if rising is None and "basic" in line and settings.count_system.balanced:
            rising = count > 0 or (count == 0 and not _is_milder(action, other))
        elif rising is None and "basic" in line and action == Action.HIT:
            raise named.error(_WHICH_SIDE)
        sides = (other, action) if rising is False else (action, other)
        plays.append(IndexPlay(HAND_NAMES[row], upcard, count, *sides))
    return plays


def _is_milder(action: Action, other: Action) -> bool:
    """Whether it is the play for low counts, as a rule."""
    return action == Action.HIT or other > max(action, Action.HIT)


def _insurance(named: Cell, below: Cell | None, count: int, rising: bool | None) -> IndexPlay:
    def action(cell: Cell) -> Action:
        if re.match(r"(n|no|never|don't|do not|decline)\b", cell.text):
            return Action.DECLINE
        insures = cell.text in words.YES_WORDS or re.search("take|insur", cell.text)
        return Action.INSURE if insures else words.actions_in(cell)[0]

    first = action(named)
    opposite = Action.DECLINE if first == Action.INSURE else Action.INSURE
    other = action(below) if below else opposite
    if {first, other} != {Action.INSURE, Action.DECLINE}:
        raise named.error("is for insurance, which needs the actions insure and decline")
    sides = (other, first) if rising is False else (first, other)
    return IndexPlay("insurance", ACE, count, *sides)


def _sides(
    named: Cell, unnamed: Cell | None, usual: int, rising: bool | None, settings: Settings
) -> tuple[Action, Action]:
    """The play that a row names, and the other. `usual` is the chart's cell.

    Surrender is decided first, so between such codes as Rh and S the index is for the fallback.
    """
    own = words.actions_in(named)
    others = words.actions_in(unnamed) if unnamed else [_other_play(named, own[0], usual, rising)]
    surrenders = [side for side in (own, others) if side[0] == Action.SURRENDER]
    fallbacks = [side[1:] if side in surrenders else side for side in (own, others)]
    if not (surrenders and all(fallbacks)) or fallbacks[0][0] in fallbacks[1]:
        return own[0], others[0]
    if len(surrenders) == 1 and settings.rules.surrender != "none" and not usual & SURRENDER:
        raise named.error("changes both the surrender and the play; give each a row")
    return fallbacks[0][0], fallbacks[1][0]


def _other_play(cell: Cell, action: Action, usual: int, rising: bool | None) -> Action:
    """The play on the other side of an index that names only `action`.

    It is the chart's boldest other play short of surrender, taken from `usual`, the chart's cell.
    If there is none, it is to stand, or to hit if `action` is to stand.
    """
    listed = [play for play in Action if play <= Action.SPLIT and usual & 1 << play]
    bolder = [one for one in listed if one > action]
    milder = [one for one in listed if one < action]
    if rising is None and (action == Action.HIT or max(bolder, default=0) > Action.HIT):
        raise cell.error(_WHICH_SIDE)
    return max(bolder or milder, default=Action.HIT if action == Action.STAND else Action.STAND)


def _check_unit(cell: Cell, settings: Settings) -> None:
    """Refuse a cell that names the wrong kind of count.

    A balanced system goes by the true count, and an unbalanced one by the running count.
    """
    own, other = ("true", "running") if settings.count_system.balanced else ("running", "true")
    if cell.text.startswith((other, f"{other[0]}c")):
        raise cell.error(f"is a {other} count, but {settings.count} uses the {own} count")


def _threshold(cell: Cell, settings: Settings) -> tuple[int, bool | None]:
    """The index in a cell, as the lowest whole count on its upper side, and `rising`.

    So "3+" gives (3, True), "<=2" gives (3, False), and "3" gives (3, None).
    """
    _check_unit(cell, settings)
    found = re.fullmatch(r"(?:tc|rc)? ?([<>]?=?) ?([-+]?[\d.,]+)(.*)", cell.text)
    number = parsing.decimal(found[2]) if found else None
    span, lowest, highest = None, ALL_COUNTS[0], ALL_COUNTS[-1]
    if found and number is not None and lowest <= number <= highest:
        span = words.number_range(f"{found[1]}{int(number)}{found[3]}")
    if number is None or span is None or 0 < span[1] - span[0] < math.inf:
        raise cell.error(f"is not a count from {lowest} to {highest}, as in 3, 3+ or <0")
    rising = None if span[0] == span[1] else span[1] == math.inf
    if number == int(number):
        return int(span[1] + 1 if rising is False else span[0]), rising
    count = math.floor(number + 0.5) if settings.true_count == "exact" else math.ceil(number)
    notice(f"{cell.source}, {cell.place}: an index is whole, so {number:g} is taken as {count}")
    return count, rising
