"""The many ways to write a hand, an upcard and a play."""

import math
import re

from blackjack_agents.formats.strategy_files.sheets import Cell
from blackjack_env.game import chart
from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import (
    ACE,
    DOUBLE,
    HIT,
    SPLIT,
    STAND,
    SURRENDER,
    SURRENDER_EARLY,
    TEN,
    Action,
)

_WORDS = ("ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_VALUES = {
    **{word: value for value, word in enumerate(_WORDS, start=1)},
    **{str(value): value for value in range(1, 11)},
    **dict.fromkeys(("a", "11"), ACE),
    **dict.fromkeys(("t", "j", "q", "k", "jack", "queen", "king"), TEN),
}
_CARD = r"(10|11|[1-9atjqk]|ace|ten)"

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
_TWO_LETTERS = {f"{first}{second}": f"{first}/{second}" for first in "drup" for second in "hsdp"}


def action_in(cell: Cell) -> Action:
    if cell.text not in ACTION_NAMES:
        raise cell.error(f"is not an action; use {', '.join(one.name.lower() for one in Action)}")
    return ACTION_NAMES[cell.text]


def card_value(text: str) -> int | None:
    return _VALUES.get(re.sub(r"^(dealer|upcard|vs\.?|v)\s*", "", text))


def number_range(text: str) -> tuple[float, float] | None:
    """Inclusive ends, from such as "12", "13-16", "17+", "8 or less" and "<9".

    >>> number_range("17 and up"), number_range("-2 to 3")
    ((17, inf), (-2, 3))
    """
    number = r"([-+]?\d{1,9})"
    if found := re.fullmatch(rf"{number}(?: ?(?:-|to|\.\.) ?{number})?", text):
        return int(found[1]), int(found[2] or found[1])
    if found := re.fullmatch(rf"{number} ?(\+|(?:or|and|&) (?:more|up|above|higher|over))", text):
        return int(found[1]), math.inf
    if found := re.fullmatch(rf"{number} ?(-|(?:or|and|&) (?:less|under|below|lower|fewer))", text):
        return -math.inf, int(found[1])
    if found := re.fullmatch(rf"([<>])(=?) ?{number}", text):
        edge, strict = int(found[3]), not found[2]
        return (-math.inf, edge - strict) if found[1] == "<" else (edge + strict, math.inf)
    return None


def section_of(text: str) -> str | None:
    """Which of "hard", "soft" and "pair" a heading or file name is for, if it names just one."""
    named = {
        kind.replace("split", "pair") for kind in re.findall("hard|soft(?! 17)|pair|split", text)
    }
    return named.pop() if len(named) == 1 else None


def hand_rows(cell: Cell, section: str | None) -> list[int] | None:
    """The chart rows that a label stands for, or None if it is not a hand."""
    text = re.sub(r"\bsoft (?=a)|(?<=\d)'?s$", "", cell.text)
    kind = section
    if found := re.fullmatch(r"(hard|soft|pairs? of|pairs?|[hsp](?=[ \d])|p(?=[at])) ?(.+)", text):
        kind, text = {"h": "hard", "s": "soft", "p": "pair"}[found[1][0]], found[2]
    if text in ("blackjack", "bj"):
        return [chart.soft(21)]
    if text in ("aces", "tens"):
        return [chart.pair(_VALUES[text[:-1]])]
    if kind == "pair" and text in _VALUES:
        if text == "11" and not found:
            raise cell.error("among pairs could be aces or hard 11; write 'A,A' or 'hard 11'")
        return [chart.pair(_VALUES[text])]
    if rows := _two_cards(cell, text, kind):
        return rows
    if (ends := number_range(text)) is None:
        return None
    if kind == "pair":
        raise cell.error("is not a pair; write it as '8,8', or label it hard or soft")
    row, lowest = (chart.soft, 12) if kind == "soft" else (chart.hard, 4)
    if ends[0] > min(ends[1], 21) or (kind == "soft" and ends[1] < lowest):
        raise cell.error(f"is not a {kind or 'hard'} total from {lowest} to 21")
    return [row(total) for total in range(lowest, 22) if ends[0] <= total <= ends[1]]


def _two_cards(cell: Cell, text: str, kind: str | None) -> list[int] | None:
    if span := re.fullmatch(rf"a[, ]?{_CARD} ?(?:(\+)|(?:-|to) ?a[, ]?{_CARD})", text):
        lowest, highest = _VALUES[span[1]], TEN if span[2] else _VALUES[span[3]]
        return [chart.soft(11 + value) for value in range(lowest, highest + 1)]
    found = re.fullmatch(rf"{_CARD} ?([-,/+&:; ]?) ?{_CARD}", text)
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
        raise cell.error("is one particular hard hand, but a chart goes by totals")
    return [chart.soft(11 + second)]


def play_of(cell: Cell, row: int, rules: Rules) -> tuple[int, bool]:
    """A chart's cell from a code, and whether the code names no fallback."""
    early, text = cell.text.startswith("e/"), cell.text.removeprefix("e/")
    text = re.sub(r" if (allowed|possible)", "", text)
    text = text if text in ACTION_NAMES else _TWO_LETTERS.get(text, text)
    names = re.split(r" ?(?:/|,? (?:else|or|otherwise) ) ?", text)
    actions = [ACTION_NAMES.get(name, Action.DECLINE) for name in names]
    if max(actions) > Action.SURRENDER or actions != sorted(set(actions), reverse=True):
        raise cell.error("is not a play; use H, S, Dh, Ds, P, Ph, Rh, Rs or Rp")
    if Action.SPLIT in actions and row < chart.pair(ACE):
        raise cell.error(f"splits {chart.HAND_NAMES[row]}, which is not a pair")
    bits = STAND | SURRENDER_EARLY * early | sum(1 << action for action in actions)
    if actions[0] == Action.SPLIT and len(actions) > 1 and not rules.double_after_split:
        bits ^= SPLIT  # "Ph": split only if doubling afterwards is allowed
    return bits, actions[-1] > Action.HIT


def usual_fallback(bits: int, row: int) -> int:
    """A bare double stands on soft 18 and up; a bare surrender on hard 17 and up. Others hit."""
    stands = chart.hard(17) <= row <= chart.hard(21) or chart.soft(18) <= row <= chart.soft(21)
    return bits | HIT * bool(bits & (DOUBLE | SURRENDER) and not stands)
