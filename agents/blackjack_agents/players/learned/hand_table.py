"""Which rows of a table of hands an observation picks. `rows.py` says what a row holds."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import (
    BUST_TOTAL,
    DECLINE,
    FIRST_BET,
    MAX_HANDS,
    MOST_CARDS_TO_CHARLIE,
    SURRENDER,
    Kind,
)
from blackjack_env.kernel.compiler import inline_fastmath
from blackjack_env.kernel.keys import kind_of
from blackjack_env.kernel.vectors import LENGTH, load, total
from blackjack_env.observation.layout import Layout, Slot
from blackjack_env.support.array_types import Floats, Observations

Keys = NDArray[np.uint32]
real = np.float32

LOWEST_TOTAL = 4
HARD_HANDS, SOFT_HANDS, UPCARD_VALUES = 18, 10, 10
HANDS = HARD_HANDS + SOFT_HANDS
"""Hard 4 to 21, then soft 12 to 21. Pairs, longer hands and split hands go by their totals."""
TOTAL_COLUMNS = BUST_TOTAL - LOWEST_TOTAL + 1

# A cell has weights for each action. The first cells are for each hand against each upcard.
PLAY_CELLS = HANDS * UPCARD_VALUES
FIRST_EARLY_SURRENDER_CELL = PLAY_CELLS
"""Early surrender has two cells for each hand: against an ace, then against a ten."""
INSURANCE_CELL = FIRST_EARLY_SURRENDER_CELL + HANDS * 2
"""Insurance has one cell, since the side bet is the same whatever the hand."""
FIRST_CHARLIE_CELL = INSURANCE_CELL + 1
"""With a Charlie, the play cells come again for hands one card short of it, and again for two."""

# An extra row adds to every action alike. It changes no choice, but accounts for a part of the
# payout that the cell knows nothing of, and which would otherwise be noise.
INSURED_ROW = 1
"""The row for an insurance bet that has been made."""
FIRST_OFFERED_ROW = INSURED_ROW + 1
"""While insurance is offered, a row for the hand that the player holds."""
FIRST_OTHER_HAND_ROW = FIRST_OFFERED_ROW + HANDS
"""A row for each other hand in the round, by its state, its total and the upcard."""
OTHER_HAND_STATES = 3
"""Another hand is waiting to be played (0), or is finished with a stake of 1 or of 2."""
EXTRAS = FIRST_OTHER_HAND_ROW + OTHER_HAND_STATES * (BUST_TOTAL + 1) * UPCARD_VALUES

ROUND_ROW = EXTRAS
"""The round, at a bet of 1."""
FIRST_PEEK_ROW = ROUND_ROW + 1
"""For each upcard, the `slopes` hold the mean score that is still to come while play goes on."""
FIRST_PLAY_ROW = FIRST_PEEK_ROW + UPCARD_VALUES
"""Then each cell has a row for each action."""

# A row of keys has the legal actions as bits (0 before a bet), the cell, and then the extra rows,
# which end at the first 0.
LEGAL, CELL, EXTRA = range(3)
KEYS = EXTRA + MAX_HANDS + 1


FEATURES_TO_CHOOSE = frozenset(
    (
        "legal",
        "betting",
        "total",
        "upcard",
        "soft",
        "cards",
        "bet",
        "splits",
        "depth",
        "true_count",
        "shares",
        "shown",
        "running_count",
        "free",
        "bonus_draw",
        "side_bet",
        "card_shares",
        "cards_shown",
    )
)
"""A choice needs nothing of the rest of the round, so the kernel need not write that."""


def first_special_cell(rules: Rules) -> int:
    """From here on, the play cells come again for each `Kind` of hand, in a game that has those."""
    return FIRST_CHARLIE_CELL + (MOST_CARDS_TO_CHARLIE * PLAY_CELLS if rules.charlie else 0)


def last_kind(rules: Rules) -> Kind:
    if rules.bonuses != "none":
        return max(Kind)
    return Kind.DOUBLED if rules.rescue else Kind.FREE if rules.free_splits else Kind.PLAIN


def cells_for(rules: Rules) -> int:
    return first_special_cell(rules) + last_kind(rules) * PLAY_CELLS


FREE_OTHER_HANDS = 3 * (BUST_TOTAL + 1) * UPCARD_VALUES
"""With free stakes, these extra rows come after all the cells'. They are for other hands that are
finished with 1 free stake of 1, 1 of 2, and 2 of 2."""


ROUND_SQUARES = 0
FIRST_INSURANCE_SQUARES = ROUND_SQUARES + 1
FIRST_CELL_SQUARES = FIRST_INSURANCE_SQUARES + HANDS
KINDS_OF_SQUARES = (
    slice(FIRST_INSURANCE_SQUARES, FIRST_CELL_SQUARES),
    slice(FIRST_CELL_SQUARES, None, 2),
    slice(FIRST_CELL_SQUARES + 1, None, 2),
)
"""Insurance, the cells before a split, and the cells after one."""


def new_squares(rules: Rules) -> Floats:
    """Zeros, by situation and action, for the mean square of the round's result.

    The situations are the bet, each hand that insurance is offered to, and each cell before and
    after a split. Insurance is worth the same with any hand, but it hedges only a good one. After a
    split, a second stake adds its swings to those of the other hands.
    """
    return np.zeros((FIRST_CELL_SQUARES + 2 * cells_for(rules), FIRST_BET))


class ColumnOffsets(NamedTuple):
    """The first column of each feature that the keys come from, in one layout."""

    legal: np.uint32
    betting: np.uint32
    total: np.uint32
    upcard: np.uint32
    soft: np.uint32
    cards: np.uint32
    bet: np.uint32
    splits: np.uint32
    other_totals: np.uint32
    other_stakes: np.uint32
    other_waiting: np.uint32
    other_free: np.uint32
    free: np.uint32
    bonus_draw: np.uint32
    cards_scale: np.float32
    bet_scale: np.float32
    splits_scale: np.float32
    other_totals_scale: np.float32
    other_stakes_scale: np.float32
    charlie: int
    """The rule of that name."""
    first_special_cell: int
    last_kind: int
    first_free_row: int
    """That of the FREE_OTHER_HANDS."""

    @classmethod
    def of(cls, layout: Layout, rules: Rules) -> "ColumnOffsets":
        absent = Slot("absent", size=0, scale=1, low=0, high=0)
        slots = defaultdict(lambda: absent, layout.slots)
        scaled = ("cards", "bet", "splits", "other_totals", "other_stakes")
        fields: dict[str, Any] = {
            name: np.uint32(slots[name].at)
            for name in cls._fields[: cls._fields.index("cards_scale")]
        }
        fields |= {f"{name}_scale": real(slots[name].scale) for name in scaled}
        return cls(
            **fields,
            charlie=rules.charlie,
            first_special_cell=first_special_cell(rules),
            last_kind=int(last_kind(rules)),
            first_free_row=FIRST_PLAY_ROW + cells_for(rules) * FIRST_BET,
        )


_PLACES = np.arange(2.0 * LENGTH)
_BEYOND = (_PLACES >= LENGTH).astype(float)


@inline_fastmath
def _hot_column(row: Observations, first: np.uint32, size: int) -> int:
    """Which of a one-hot feature's 10 to 20 columns is 1. Clamping keeps a false row in bounds."""
    places = load(row, first) * load(_PLACES, 0)
    if size > LENGTH:
        rest = size - LENGTH  # the last ten overlap the first, which must not count twice
        places = places + load(row, first + rest) * load(_PLACES, rest) * load(_BEYOND, rest)
    return min(max(int(total(places)), 0), size - 1)


@inline_fastmath
def write_keys(row: Observations, offsets: ColumnOffsets, key: Keys) -> int:
    """Returns the situation's place among the mean squares."""
    key[LEGAL] = key[EXTRA] = 0
    if row[offsets.betting]:
        return ROUND_SQUARES
    legal = 0
    for action in range(FIRST_BET):
        legal |= (row[offsets.legal + np.uint32(action)] > 0) << action
    hand = min(_hot_column(row, offsets.total, TOTAL_COLUMNS), HARD_HANDS - 1)
    its_total, soft = hand + LOWEST_TOTAL, row[offsets.soft] > 0
    hand += SOFT_HANDS * soft  # soft 12 comes just after hard 21
    upcard = _hot_column(row, offsets.upcard, UPCARD_VALUES)  # 0 for an ace
    key[LEGAL] = legal

    if legal & DECLINE and legal & SURRENDER:
        key[CELL] = FIRST_EARLY_SURRENDER_CELL + hand * 2 + (upcard > 0)
    elif legal & DECLINE:
        key[CELL], key[EXTRA], key[EXTRA + 1] = INSURANCE_CELL, FIRST_OFFERED_ROW + hand, 0
        return FIRST_INSURANCE_SQUARES + int(hand)
    else:
        key[CELL] = hand * UPCARD_VALUES + upcard
        if offsets.charlie:
            short = offsets.charlie - int(row[offsets.cards] / offsets.cards_scale)
            if 1 <= short <= MOST_CARDS_TO_CHARLIE:
                key[CELL] += FIRST_CHARLIE_CELL + (short - 1) * PLAY_CELLS
        if offsets.last_kind:
            free = offsets.free > 0 and row[offsets.free] > 0
            draws = offsets.bonus_draw > 0 and row[offsets.bonus_draw] > 0
            cards = int(row[offsets.cards] / offsets.cards_scale) * (offsets.bonus_draw > 0)
            kind = kind_of(its_total, soft, legal, bool(free), bool(draws), int(cards))
            if 0 < kind <= offsets.last_kind:
                first_cell = offsets.first_special_cell + (kind - 1) * PLAY_CELLS
                key[CELL] = first_cell + hand * UPCARD_VALUES + upcard
    return FIRST_CELL_SQUARES + 2 * int(key[CELL]) + int(row[offsets.splits] > 0)


@inline_fastmath
def write_extra_rows(
    row: Observations, offsets: ColumnOffsets, upcard: int, insured: bool, others: int, key: Keys
) -> None:
    """Those for insurance, and for up to so many of the other hands."""
    column = EXTRA
    if insured:
        key[column] = INSURED_ROW
        column += 1
    for other in range(others):
        stake = int(row[offsets.other_stakes + other] / offsets.other_stakes_scale)
        if not 1 <= stake <= 2:  # there are no more
            break
        state = 0 if row[offsets.other_waiting + other] else stake
        total = int(row[offsets.other_totals + other] / offsets.other_totals_scale)
        hand = state * (BUST_TOTAL + 1) + min(max(total, 0), BUST_TOTAL)
        key[column] = FIRST_OTHER_HAND_ROW + hand * UPCARD_VALUES + upcard
        if offsets.other_free and state and row[offsets.other_free + other]:
            free = int(row[offsets.other_free + other] / offsets.other_stakes_scale)
            hand += (min(free, stake) - 2) * (BUST_TOTAL + 1)
            key[column] = offsets.first_free_row + hand * UPCARD_VALUES + upcard
        column += 1
    key[column] = 0
