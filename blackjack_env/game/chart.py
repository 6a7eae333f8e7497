"""Strategy charts: a code such as `Dh` (double, else hit) for each hand against each upcard."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from blackjack_env.game.paytable import BONUSES, MOST_CARDS_SPELLED_OUT, paytable
from blackjack_env.game.rules import PRESETS, Rules
from blackjack_env.kernel.codes import (
    ACE,
    DOUBLE,
    FIRST_CHARLIE_ROW,
    FIRST_SPECIAL_ROW,
    HIT,
    MOST_CARDS_TO_CHARLIE,
    PAIR_ROW_OFFSET,
    ROWS,
    SOFT_ROW_OFFSET,
    SPECIAL_ROWS,
    SPLIT,
    STAND,
    SURRENDER,
    SURRENDER_EARLY,
    TEN,
    TOTALS,
    Kind,
)

Chart = NDArray[np.uint8]
"""By row and upcard, a bit for each action that the player would take if allowed."""

UPCARDS = (2, 3, 4, 5, 6, 7, 8, 9, 10, ACE)
"""The dealer's upcards, in the order of a printed chart's columns."""

CODES = {
    "S": STAND,
    "H": STAND | HIT,
    "Dh": STAND | HIT | DOUBLE,
    "Ds": STAND | DOUBLE,
    "P": STAND | SPLIT,
    "Rh": STAND | HIT | SURRENDER,
    "Rs": STAND | SURRENDER,
    "Rp": STAND | SPLIT | SURRENDER,
}
"""The cell that each printed code stands for.

S is stand, H hit, D double, P split and R surrender. A small letter is the play to fall back on
where the first is not allowed.
"""


def value_name(value: int) -> str:
    return "A" if value == ACE else str(value)


def hard(total: int) -> int:
    """The chart's row for a hard total."""
    return total


def soft(total: int) -> int:
    """The chart's row for a soft total."""
    return SOFT_ROW_OFFSET + total


def pair(value: int) -> int:
    """The chart's row for a pair of cards of this value."""
    return PAIR_ROW_OFFSET + value


def total_row(total: int, is_soft: bool) -> int:
    return soft(total) if is_soft else hard(total)


HANDS = {
    **{f"hard {total}": hard(total) for total in range(4, 22)},
    **{f"soft {total}": soft(total) for total in range(12, 22)},
    **{f"pair {value_name(value)}": pair(value) for value in UPCARDS},
}
"""Each row's index by its name, in printed order."""
HAND_NAMES = {row: name for name, row in HANDS.items()}


def short_of_charlie(row: int, cards: int) -> int:
    """The row of extra hits for a hand that is `cards` cards short of a Charlie.

    `row` is the ordinary row of the hand's total.
    """
    return FIRST_CHARLIE_ROW + (cards - 1) * TOTALS + row


NEAR_CHARLIE_HANDS = {
    f"{HAND_NAMES[row]}, {cards} short": short_of_charlie(row, cards)
    for cards in range(MOST_CARDS_TO_CHARLIE, 0, -1)
    for row in (*range(hard(12), hard(19)), *range(soft(17), soft(21)))
}
"""The rows for hands near a Charlie, by names such as "hard 16, 1 short".

They cover only the totals at which being near a Charlie could turn a stand into a hit.
"""


_KIND_NAMES = {
    Kind.FREE: "free",
    Kind.DOUBLED: "doubled",
    Kind.FOR_A_BONUS: "for a bonus",
    **{Kind(Kind.THREE_CARDS + more): f"{3 + more} cards" for more in range(3)},
    Kind.SIX_CARDS: "6+ cards",
}
SPECIAL = dict(enumerate(SPECIAL_ROWS, start=FIRST_SPECIAL_ROW))
"""The kind of hand that each special row is for, and the plain row of its total or pair."""
SPECIAL_HANDS = {
    f"{HAND_NAMES[plain]}, {_KIND_NAMES[kind]}": row for row, (kind, plain) in SPECIAL.items()
}
"""Those rows by names such as "hard 16, free", "soft 18, 4 cards" and "hard 12, doubled"."""
ALL_HANDS = HANDS | NEAR_CHARLIE_HANDS | SPECIAL_HANDS
ALL_HAND_NAMES = {row: name for name, row in ALL_HANDS.items()}


def special_hands(rules: Rules) -> dict[str, int]:
    """The special rows that these rules call for."""
    counts_cards = any(bonus.cards > MOST_CARDS_SPELLED_OUT for bonus in BONUSES[rules.bonuses])
    draws = np.argwhere(paytable(rules).bonus_draws).sum(axis=1)

    def is_needed(kind: Kind, plain: int) -> bool:
        if kind == Kind.FOR_A_BONUS:
            return plain in draws
        return {Kind.FREE: rules.free_splits, Kind.DOUBLED: rules.rescue}.get(kind, counts_cards)

    return {name: row for name, row in SPECIAL_HANDS.items() if is_needed(*SPECIAL[row])}


def completed(chart: Chart) -> Chart:
    """A copy with each special cell filled in. By default it is the plain row's, with no rescue."""
    whole = np.pad(chart, [(0, ROWS - len(chart)), (0, 0)])
    usual = np.where(_IS_DOUBLED[:, None], STAND, whole[_PLAIN_ROWS])
    whole[FIRST_SPECIAL_ROW:] = np.where(
        whole[FIRST_SPECIAL_ROW:], whole[FIRST_SPECIAL_ROW:], usual
    )
    return whole


_IS_DOUBLED = np.array([kind == Kind.DOUBLED for kind, _ in SPECIAL_ROWS])
_PLAIN_ROWS = [plain for _, plain in SPECIAL_ROWS]


def parse_near_charlie_hand(name: str) -> tuple[int, bool, int]:
    """Read a name in NEAR_CHARLIE_HANDS as (total, whether it is soft, cards short)."""
    kind, total, cards, _ = name.replace(",", "").split()
    return int(total), kind == "soft", int(cards)


def hands_of(chart: Chart, rules: Rules) -> dict[str, int]:
    """A chart's rows by name. NEAR_CHARLIE_HANDS are among them only if it hits in any."""
    hits_near_a_charlie = (chart[list(NEAR_CHARLIE_HANDS.values())] & HIT).any()
    return HANDS | (NEAR_CHARLIE_HANDS if hits_near_a_charlie else {}) | special_hands(rules)


def by_kind(hands: Mapping[str, int]) -> dict[str, dict[str, int]]:
    """Hard totals, soft totals and pairs; and then hands such as "free" or "2 short"."""
    kinds: dict[str, dict[str, int]] = {}
    for hand, row in hands.items():
        kinds.setdefault(hand.partition(", ")[2] or hand.split()[0], {})[hand] = row
    return kinds


def unsplit(value: int) -> int:
    """The row of a pair's total."""
    return soft(12) if value == ACE else hard(2 * value)


def unsplit_row(row: int) -> int:
    """For a pair's row, that of its total. A total's row is its own."""
    return unsplit(row - pair(0)) if row >= pair(ACE) else row


def total_of_row(row: int) -> tuple[int, bool]:
    """The total of a plain row's hand, and whether it is soft."""
    row = unsplit_row(row)
    return (row - soft(0), True) if row >= soft(12) else (row, False)


def empty_chart() -> Chart:
    """A chart with no actions. An upcard's value is its column, so column 0 is unused."""
    return np.zeros((ROWS, TEN + 1), np.uint8)


def code_of(cell: int) -> str:
    """A cell as it is printed. `E/` before a code surrenders early, where that is offered.

    >>> code_of(STAND | HIT | DOUBLE)
    'Dh'
    """
    if cell & SPLIT:
        fallback = "p"
    elif cell & HIT:
        fallback = "h"
    else:
        fallback = "s"
    doubles = cell & DOUBLE and not cell & SPLIT
    code = "D" + fallback if doubles else fallback.upper()
    if cell & SURRENDER:
        code = f"R/D/{fallback.upper()}" if doubles else "R" + fallback
    return "E/" + code if cell & SURRENDER_EARLY else code


def cell_of(code: str) -> int:
    """The inverse of `code_of`, for a cell with no early surrender."""
    letters = {"r": SURRENDER, "p": SPLIT, "d": DOUBLE, "h": HIT}
    return STAND | sum(bit for letter, bit in letters.items() if letter in code.lower())


def as_codes(chart: Chart, rules: Rules = PRESETS["default"]) -> dict[str, dict[str, str]]:
    """A chart's printed codes, by the hand's name and then the upcard's."""
    whole = completed(chart)
    return {
        hand: {value_name(upcard): code_of(whole[row, upcard]) for upcard in UPCARDS}
        for hand, row in hands_of(chart, rules).items()
    }


def cells(text: str) -> Iterator[tuple[int, int, int]]:
    """(row, upcard, cell) from lines such as `hard 13-16  S S S S S H H H H H`, skipping dots."""
    for line in text.strip().splitlines():
        kind, span, *codes = line.split()
        first, _, last = span.partition("-")
        for row in range(HANDS[f"{kind} {first}"], HANDS[f"{kind} {last or first}"] + 1):
            for upcard, code in zip(UPCARDS, codes, strict=True):
                if code != ".":
                    yield row, upcard, CODES[code]
