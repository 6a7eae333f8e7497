"""Parses the many ways in which people write a hand, an upcard and a play."""

import math
import re
from typing import NamedTuple

from blackjack_agents.formats.strategy_files.sheets import Cell, Row, as_a_key
from blackjack_env.game import chart
from blackjack_env.game.cards import RANKS
from blackjack_env.game.rules import Rules
from blackjack_env.kernel import codes
from blackjack_env.kernel.codes import ACE, SPLIT, STAND, TEN, Action

_VALUES = {name.lower(): min(int(rank), TEN) for name, rank in RANKS.items()}
_CARD = r"(10|11|[1-9atjqk]|ace|ten)"
_SOFT_SPAN = rf"a[,| -]?{_CARD} ?(?:(\+|or more|and up)|(?:-|to) ?(?:a[,| -]?)?{_CARD})"
_KEY = r"(?:^|[,;:.] ?)([a-z/]{1,4}|[01]) ?(?:=|:| - ) ?([a-z]+)"
_KEY += r"(?:[^;.=:]*?\b(?:else|otherwise|then) (hit|stand|hold))?"
_ABOUT_RULES = (
    r"soft ?-?17|after[ -]split\w*|re-?split\w*|split\w* (aces|to|up|once)|hard ?rock"
    r"|\b(no|not|non|excluding|except|without)[ -]\w+"
)
"""Phrases in a title that hold "hard", "soft" or "split", but name no kind of hand."""

YES_WORDS, NO_WORDS = ("yes", "y"), ("no", "n", "no split", "don't split")
"""How a chart's cell says yes or no. The conditions in a decision table take all of YES and NO."""
YES, NO = (*YES_WORDS, "true", "1"), (*NO_WORDS, "false", "0")
ANY = ("any", "*", "-", "", "na", "n/a", "nan")
"""A cell that sets no condition."""

DIGITS = {"0": Action.STAND, "1": Action.HIT}
"""Gymnasium's numbers for the two plays."""

_ACTIONS = {
    Action.STAND: ("s", "st", "stand", "stay", "stick"),
    Action.HIT: ("h", "hit", "draw"),
    Action.DOUBLE: ("d", "dd", "db", "dbl", "double", "double down"),
    Action.SPLIT: ("p", "sp", "spl", "split"),
    Action.SURRENDER: ("r", "u", "su", "sr", "sur", "surr", "surrender"),
    Action.INSURE: ("insure", "insurance"),
    Action.DECLINE: ("decline", "no insurance"),
}
ACTION_NAMES = {name: action for action, names in _ACTIONS.items() for name in names}


AN_INDEX_IN_WORDS = (
    r"(?=.*\b(insur|stand|hit|double|split|surrender)).*((?<!\w)[-+]|\b(tc|count|index|at|from)\W+)\d"
    r"|.*[\da] ?(vs?\.?|versus|against) ?(an? |dealer )?[\dat]\d?\b|(\d+ ){2}.*(stand|hit|double)"
    r"|(surrender|insurance) \d"
)


def actions_in(cell: Cell) -> list[Action]:
    """An action, and then any fallbacks."""
    if actions := [ACTION_NAMES[cell.text]] if cell.text in ACTION_NAMES else plays_in(cell.text):
        return actions
    raise cell.error(f"is not an action; use {', '.join(one.name.lower() for one in Action)}")


def card_value(text: str) -> int | None:
    """The value of an upcard written as "A", "vs 6" or "10/J/Q/K", or None for other text."""
    text = re.sub(r"^(dealer|upcard|vs\.?|v|x(?=[2-9]|10))\s*", "", text)
    return TEN if re.fullmatch(r"(10|t)( ?[-/,] ?[jqk])+", text) else _VALUES.get(text)


def number_range(text: str) -> tuple[float, float] | None:
    """The inclusive ends of a range such as "12", "13-16", "17+", "8 or less" and "<9".

    Printed charts write "0-" for any minus count.

    >>> number_range("17 and up"), number_range("-2 to 3")
    ((17, inf), (-2, 3))
    """
    number, text = r"([-+]?\d{1,9})", "<0" if text == "0-" else text
    if found := re.fullmatch(rf"{number}(?: ?(?:-|to|\.\.) ?{number})?", text):
        return int(found[1]), int(found[2] or found[1])
    if found := re.fullmatch(rf"{number} ?(\+|up|(or|and|&) (more|up|above|higher|over))", text):
        return int(found[1]), math.inf
    if found := re.fullmatch(rf"{number} ?(-|(?:or|and|&) (?:less|under|below|lower|fewer))", text):
        return -math.inf, int(found[1])
    if found := re.fullmatch(rf"([<>])(=?) ?{number}", text):
        edge, strict = int(found[3]), not found[2]
        return (-math.inf, edge - strict) if found[1] == "<" else (edge + strict, math.inf)
    return None


def upcard_range(text: str) -> tuple[float, float] | None:
    """The inclusive ends of such as "6", "2-6", "7 to A" and "9+", where an ace is 11."""
    values = [card_value(end) for end in re.split(" ?(?:-|to) ?", text)]
    if value := card_value(text):  # which may have dashes of its own, as "10-J-Q-K" has
        values = [value]
    if all(values):
        text = "-".join(str(11 if value == ACE else value) for value in values)
    return (2, 11) if text == "any" else number_range(text)


def upcards_in(cell: Cell) -> list[int]:
    low, high = upcard_range(cell.text) or (0, 0)
    if not (upcards := [value for at, value in enumerate(chart.UPCARDS, 2) if low <= at <= high]):
        raise cell.error("is not an upcard; use 2 to 10 or A")
    return upcards


def section_of(text: str) -> str | None:
    """Which of "hard", "soft" and "pair" a heading or file name is for, if it names just one."""
    text = re.sub("usable ace", "soft", re.sub("(no|non|not|without)[ -]usable ace", "hard", text))
    found = re.findall("(?<!micro)(hard|soft(?!ware)|pair|split)", re.sub(_ABOUT_RULES, "", text))
    named = {kind.replace("split", "pair") for kind in found}
    return named.pop() if len(named) == 1 else None


def hands_in(cell: Cell, section: str | None) -> list[int]:
    """The chart rows that a label stands for. `section` is the kind that a bare number has."""
    if (rows := hand_rows(cell, section)) is None:
        raise cell.error("is not a hand; write it as in 16, 'hard 16', 'soft 18', A7 or '8,8'")
    return rows


def is_a_hand(cell: Cell, or_like_one: bool = True) -> bool:
    """Whether a cell is a hand; or perhaps is only written like one, as "hard 30" is."""
    try:
        return bool(hand_rows(cell, None))
    except ValueError:
        return or_like_one


_OUR_ROWS = {
    name.lower(): row for name, row in (chart.NEAR_CHARLIE_HANDS | chart.SPECIAL_HANDS).items()
}


def hand_rows(cell: Cell, section: str | None) -> list[int] | None:
    """The chart rows that a label stands for, or None if it is not a hand or a group of them."""
    if cell.text in _OUR_ROWS:
        return [_OUR_ROWS[cell.text]]
    both = re.fullmatch(r"(\d\d?) ?(?:/|or) ?(\d\d)", cell.text)
    if both and int(both[2]) == int(both[1]) + 10:
        return _one_label(cell, both[2], "soft")  # a soft hand, by both of its totals
    if rows := _one_label(cell, cell.text, section):
        return rows
    for separator in (" to ", " - ", ", ", "; ", " and ", " or ", "&", "/", ",", "-"):
        parts = [part.strip() for part in cell.text.split(separator)]
        if not 1 < len(parts) <= len(chart.HANDS):
            continue
        # A bare number takes the first part's prefix, as in "A,8-10" and "soft 13/14".
        lead = re.match(r"(a[,|-]?|(hard|soft|pairs?( of)?) )(?=\d)", parts[0])
        parts = [re.sub(r"^(?=\d\d?$|t$)", lead[0] if lead else "", part) for part in parts]
        groups = [_one_label(cell, part, section) for part in parts]
        if all(groups):
            rows = sorted(row for group in groups for row in group or ())
            if separator.strip() not in ("to", "-"):
                return rows
            if len({chart.HAND_NAMES[row].split()[0] for row in rows}) == 1 and len(parts) == 2:
                return list(range(rows[0], rows[-1] + 1)) if chart.pair(ACE) not in rows else None
    return None


def _one_label(cell: Cell, text: str, kind: str | None) -> list[int] | None:
    """The rows for a single label such as "soft 18", "8s" or "13-16", or None if it is not one."""
    text = re.sub(r"^(hard|soft|pairs?)[-:] ?", r"\1 ", text)
    text = re.sub(r"\bsoft (?=a)| \(\d+\)$", "", text)
    if found := re.fullmatch(r"(hard|soft|pairs? of|pairs?|[hsp](?=[ \d])|p(?=[at])) ?(.+)", text):
        kind, text = {"h": "hard", "s": "soft", "p": "pair"}[found[1][0]], found[2]
    if found := re.fullmatch(r"(\d\d?) ?(?:h|hard)|(1[2-9]|2[01]) ?(?:s|soft)", text):
        kind, text = "hard" if found[1] else "soft", found[1] or found[2]  # "18s" is soft 18
    if text in ("blackjack", "bj"):
        return [chart.soft(21)]
    single = re.sub("'?s$|(?<=six)es$", "", text)
    if single in _VALUES and (single != text or kind == "pair"):
        return [chart.pair(_VALUES[single])]
    if rows := _two_cards(cell, text, kind):
        return rows
    if (ends := number_range(text)) is None:
        return None
    if kind == "pair":
        if not 2 <= ends[0] <= ends[1] <= TEN:
            raise cell.error("is not a pair; write it as '8,8', or label it hard or soft")
        return [chart.pair(value) for value in range(int(ends[0]), int(ends[1]) + 1)]
    row, lowest = (chart.soft, 12) if kind == "soft" else (chart.hard, 4)
    if ends[0] > min(ends[1], 21) or (kind == "soft" and ends[1] < lowest):
        raise cell.error(f"is not a {kind or 'hard'} total from {lowest} to 21")
    return [row(total) for total in range(lowest, 22) if ends[0] <= total <= ends[1]]


def _two_cards(cell: Cell, text: str, kind: str | None) -> list[int] | None:
    """The rows for a label in cards, such as "A7", "8,8" or "A2-A5", or None if it is not one."""
    if span := re.fullmatch(_SOFT_SPAN, text):
        lowest, highest = _VALUES[span[1]], TEN if span[2] else _VALUES[span[3]]
        return [chart.soft(11 + value) for value in range(lowest, highest + 1)]
    found = re.fullmatch(rf"{_CARD} ?([-,/+&:;| ]?) ?{_CARD}", text)
    if not found or (text.isdigit() and int(text) <= 21):
        return None
    first, second = sorted((_VALUES[found[1]], _VALUES[found[3]]))
    if first == second:
        if kind == "hard" and text == "22":
            raise cell.error("among hard totals could be a bust or a pair; write '2,2'")
        return [chart.pair(first)]
    if found[2] == "-" and found[1].isdigit() and found[3].isdigit():
        return None  # a range of totals
    if first != ACE:
        raise cell.error("is one particular hard hand, but a chart's rows are totals")
    if {found[1], found[3]} == {"10", "11"} and kind != "soft":
        raise cell.error("could be two totals or two cards; give each total a row, or write A")
    return [chart.soft(11 + second)]


def plays_in(text: str) -> list[Action] | None:
    """A play and then its fallbacks, from text such as "Dh", "Usp" or "double, else stand"."""
    text = re.sub(r" if (allowed|possible)| instead of \w+|^actions?\.|[*†‡\\]+$|[()]", "", text)
    if text in DIGITS:
        return [DIGITS[text]]
    if text in ACTION_NAMES:
        readings = [[text]]
    elif len(names := re.split(r" ?(?:/|[,;]? (?:else|or|otherwise) ) ?", text)) > 1:
        readings = [names]
    else:
        readings = [[text[:at], text[at:]] for at in range(1, min(len(text), 4))]
    for names in readings:
        actions = [ACTION_NAMES.get(name, Action.DECLINE) for name in names]
        if max(actions) <= Action.SURRENDER and actions == sorted(set(actions), reverse=True):
            return actions
    return None


class Play(NamedTuple):
    """A chart's cell as it was written."""

    bits: int
    open_ended: bool
    """Whether it names no final hit or stand, so that its fallback must be worked out."""


AS_ITS_TOTAL = Play(0, True)
"""The play of a pair that is not split: whatever the chart says for its total."""
_SPLIT_IF_DAS = ("y/n", "yes/no", "yn")
"""Codes that mean to split only if doubling after a split is allowed."""
_WHETHER_TO_SPLIT = (*YES_WORDS, *NO_WORDS, *_SPLIT_IF_DAS)


def is_play(text: str) -> bool:
    return text in _WHETHER_TO_SPLIT or bool(plays_in(text.removeprefix("e/")))


def play_of(cell: Cell, row: int, rules: Rules) -> Play:
    """The play that a cell gives for this row of the chart. "E/" before it surrenders early."""
    early, text = cell.text.startswith("e/"), cell.text.removeprefix("e/")
    _, row = chart.SPECIAL.get(row, (None, row))
    may_double = rules.may_double_split(TEN)
    only_hits_or_stands = plays_in(text) in ([Action.HIT], [Action.STAND])
    if row in chart.NEAR_CHARLIE_HANDS.values() and not only_hits_or_stands:
        raise cell.error("is for a hand short of a Charlie, which takes only H or S")
    if row >= chart.pair(ACE) and text in _WHETHER_TO_SPLIT:
        splits = text in YES or (text in _SPLIT_IF_DAS and may_double)
        return Play(STAND | SPLIT, True) if splits else AS_ITS_TOTAL
    if not (actions := plays_in(text)):
        hint = ". Indices need a sheet or file of their own" * bool(re.search(r"\d", text))
        raise cell.error(f"is not a play; use H, S, Dh, Ds, P, Ph, Rh, Rs or Rp{hint}")
    if text in DIGITS and row >= chart.pair(ACE):
        raise cell.error("could say whether to hit a pair or to split it; write H, S or P")
    if Action.SPLIT in actions and row < chart.pair(ACE):
        raise cell.error(f"splits {chart.HAND_NAMES[row]}, which is not a pair")
    bits = STAND | (codes.SURRENDER_EARLY * early) | sum(1 << action for action in actions)
    if actions[0] == Action.SPLIT and len(actions) > 1 and not may_double:
        bits ^= SPLIT  # "Ph": split only if doubling afterwards is allowed
    return Play(bits, actions[-1] > Action.HIT)


def fallbacks_in_key(row: Row) -> dict[str, str]:
    """From a chart's own key, such as "D = double, otherwise hit", each bare code's full form.

    A key must not give a code another meaning, as "S = Split" does.
    """
    full_forms = {}
    for code, word, otherwise in re.findall(_KEY, as_a_key(row)):
        read, meant = plays_in(code), ACTION_NAMES.get(word)
        if not read or meant is None:
            continue
        fallback = Action.HIT if otherwise == "hit" else Action.STAND
        if otherwise and read in ([Action.DOUBLE], [Action.SURRENDER]):
            full_forms[code] = f"{code}/{fallback.name.lower()}"
        if meant not in read or (otherwise and read[-1] <= Action.HIT and read[-1] != fallback):
            raise next(cell for cell in row if cell.text).error(
                f"is not this program's key, where {code.capitalize()} is to "
                f"{', or else '.join(one.name.lower() for one in read)}; write the chart in H, S, "
                "Dh, Ds, P, Ph and Rh"
            )
    return full_forms
