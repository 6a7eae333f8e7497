"""Strategy charts: a code such as `Dh` (double, else hit) for each hand against each upcard."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from blackjack_env.kernel.codes import (
    ACE,
    DOUBLE,
    HIT,
    MOST_SHORT,
    PAIR_ROWS,
    ROWS,
    SHORT_ROWS,
    SOFT_ROWS,
    SPLIT,
    STAND,
    SURRENDER,
    SURRENDER_EARLY,
    TOTALS,
)

Chart = NDArray[np.uint8]
"""By row and upcard, a bit for each action that the player would take if allowed."""

UPCARDS = (2, 3, 4, 5, 6, 7, 8, 9, 10, ACE)
"""In the order of a printed chart's columns."""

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


def value_name(value: int) -> str:
    return "A" if value == ACE else str(value)


def hard(total: int) -> int:
    return total


def soft(total: int) -> int:
    return SOFT_ROWS + total


def pair(value: int) -> int:
    return PAIR_ROWS + value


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
    """The row that adds hits to a total's, for a hand that is so many cards short."""
    return SHORT_ROWS + (cards - 1) * TOTALS + row


SHORT_HANDS = {
    f"{HAND_NAMES[row]}, {cards} short": short_of_charlie(row, cards)
    for cards in range(MOST_SHORT, 0, -1)
    for row in (*range(hard(12), hard(19)), *range(soft(17), soft(21)))
}
"""Those rows by name, for the totals that could go either way."""


def short_hand(name: str) -> tuple[int, bool, int]:
    """One of those as its total, whether it is soft, and the cards that it is short."""
    kind, total, cards, _ = name.replace(",", "").split()
    return int(total), kind == "soft", int(cards)


def hands_of(chart: Chart) -> dict[str, int]:
    """Its rows by name. Only a chart for a Charlie has the short ones."""
    return HANDS | (SHORT_HANDS if (chart[[*SHORT_HANDS.values()]] & HIT).any() else {})


def unsplit(value: int) -> int:
    """The row of a pair's total."""
    return soft(12) if value == ACE else hard(2 * value)


def empty_chart() -> Chart:
    return np.zeros((ROWS, 11), np.uint8)


def code_of(cell: int) -> str:
    """A cell as it is printed. `E/` before a code surrenders early, where that is offered.

    >>> code_of(STAND | HIT | DOUBLE)
    'Dh'
    """
    otherwise = "p" if cell & SPLIT else "h" if cell & HIT else "s"
    doubles = cell & DOUBLE and not cell & SPLIT
    code = "D" + otherwise if doubles else otherwise.upper()
    if cell & SURRENDER:
        code = f"R/D/{otherwise.upper()}" if doubles else "R" + otherwise
    return "E/" + code if cell & SURRENDER_EARLY else code


def as_codes(chart: Chart) -> dict[str, dict[str, str]]:
    """By hand and upcard."""
    return {
        hand: {value_name(upcard): code_of(chart[row, upcard]) for upcard in UPCARDS}
        for hand, row in hands_of(chart).items()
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
