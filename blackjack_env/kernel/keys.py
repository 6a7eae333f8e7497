"""A hand's key: all that a chart or a table of hands goes by, and the row of a chart for it.

It is the hand's total, whether that is soft, whether it is a pair, and its `Kind`.
"""

import numpy as np

from blackjack_env.kernel.codes import (
    ACE,
    DECLINE,
    FIRST_SPECIAL_ROW,
    HIT,
    PAIR_ROW_OFFSET,
    SOFT_ROW_OFFSET,
    SPECIAL_ROWS,
    SPLIT,
    SURRENDER,
    Kind,
)
from blackjack_env.kernel.compiler import entry, inline
from blackjack_env.support.array_types import Bytes, Integers


def _rows_by_key() -> Bytes:
    totals = np.arange(22)
    two_aces = np.full_like(totals, PAIR_ROW_OFFSET + ACE)  # the only soft pair
    plain = np.array(
        [[totals, SOFT_ROW_OFFSET + totals], [PAIR_ROW_OFFSET + totals // 2, two_aces]]
    )
    rows = np.repeat(plain[None], len(Kind), axis=0)
    for row, (kind, its_plain_row) in enumerate(SPECIAL_ROWS, start=FIRST_SPECIAL_ROW):
        rows[kind][plain == its_plain_row] = row
    # A doubled hand draws no more, so it goes by its total alone, and any under 12 is as 12.
    rows[Kind.DOUBLED] = rows[Kind.DOUBLED, 0, 0, totals.clip(12)]
    return rows.astype(np.uint8)


ROWS_BY_KEY = _rows_by_key()
"""By a hand's kind, whether it is a pair, whether it is soft, and its total."""


@inline
def kind_of(total: int, soft: bool, legal: int, free: bool, for_a_bonus: bool, cards: int) -> int:
    """It is PLAIN if no row is for its total and kind. `cards` is 0 in a game with no bonuses."""
    kind = Kind.PLAIN.value
    if legal & DECLINE:
        return kind
    if legal & (SURRENDER | HIT) == SURRENDER:
        return Kind.DOUBLED.value
    if free:
        kind = Kind.FREE.value
    elif for_a_bonus:
        kind = Kind.FOR_A_BONUS.value
    elif cards >= 3:
        kind = min(Kind.THREE_CARDS.value + cards - 3, Kind.SIX_CARDS.value)
    return kind * int(ROWS_BY_KEY[kind, 0, int(soft), total] >= FIRST_SPECIAL_ROW)


@inline
def chart_row(kind: int, total: int, soft: bool, pair: bool, legal: int) -> int:
    """A pair that cannot be split is played by its total.

    During an offer of insurance or early surrender, when DECLINE is legal, a pair keeps its row.
    """
    as_pair = pair & (legal & (SPLIT | DECLINE) > 0)
    row: int = ROWS_BY_KEY[kind, int(as_pair), int(soft), total]
    return row


@entry
def write_kinds(hands: Integers, kinds: Integers) -> None:
    """For rows of the arguments of `kind_of`."""
    for at in range(len(kinds)):
        total, soft, legal, free, for_a_bonus, cards = hands[at]
        kinds[at] = kind_of(total, soft > 0, legal, free > 0, for_a_bonus > 0, cards)
