"""Names for the integers that the kernel stores."""

from enum import IntEnum
from typing import cast

import numpy as np


class Action(IntEnum):
    """A player's choice. After these, action `7 + i` bets `bets[i]`."""

    STAND = 0
    HIT = 1
    DOUBLE = 2
    SPLIT = 3
    SURRENDER = 4
    INSURE = 5
    DECLINE = 6


FIRST_BET = len(Action)

# In a batch of actions, a table can also be left alone, start an episode, or only be observed.
SKIP, RESET, LOOK = -1, -2, -3
DEAL = cast(int, np.int64(-4))  # or numba would compile a second time for this one literal
"""The dealer's action, which starts a round."""

# A set of actions is an integer with one bit for each.
STAND, HIT, DOUBLE, SPLIT, SURRENDER, INSURE, DECLINE = (1 << action for action in Action)
SURRENDER_EARLY = 1 << FIRST_BET
"""In a chart's cell: give the hand up before the dealer checks for blackjack."""


class Phase(IntEnum):
    """What a table is waiting for."""

    BET = 0
    EARLY_SURRENDER = 1
    INSURANCE = 2
    PLAY = 3
    NOTHING_TO_DECIDE = 4
    """The deal settled the round, and the play environment still owes the agent a step."""
    OVER = 5


class Status(IntEnum):
    """How far a hand has been played."""

    OPEN = 0
    STOOD = 1
    BUST = 2
    BLACKJACK = 3
    SURRENDERED = 4
    SURRENDERED_EARLY = 5
    CHARLIE = 6


class Job(IntEnum):
    """Which of the agent's choices come from outside the kernel."""

    BET_AND_PLAY = 0
    PLAY = 1
    BET = 2


class Episode(IntEnum):
    ROUND = 0
    SHOE = 1
    TRIP = 2


class Rounding(IntEnum):
    EXACT = 0
    FLOOR = 1
    TRUNCATE = 2
    ROUND = 3


class ObservationKind(IntEnum):
    """What an observation holds besides the hand."""

    BASIC = 0
    COUNT = 1
    COMPOSITION = 2
    CARDS = 3


# A card is `4 * (rank - 1) + suit`, with suits in the order clubs, diamonds, hearts, spades.
# Its value is 1 for an ace and 10 for a face.
DECK = 52
ACE = 1
TEN = 10
CARD_VALUES = np.minimum(np.arange(DECK) // 4 + 1, TEN)
FULL_SHARES = np.array([1] * 9 + [4]) / 13
"""The share of each value in a full shoe, ace to ten."""
JACK_OF_CLUBS = 40
JACK_OF_SPADES = 43

MONEY_TOLERANCE = 1e-9
"""Rounding error in a bankroll, which must not stop a bet."""

MAX_DECKS = 8
MAX_SEATS = 7
MAX_HANDS = 4
MAX_BETS = 128

# A chart has a row for each hard total, soft total and pair, and a column for each upcard.
SOFT_ROWS = 10
"""Plus the total, which is 12 or more."""
PAIR_ROWS = 31
"""Plus the value of one card."""
SHORT_ROWS = 42
"""Then the totals again, for hands that are one card short of a Charlie, and again for two."""
TOTALS, MOST_SHORT = 32, 2
ROWS = SHORT_ROWS + MOST_SHORT * TOTALS
NO_CHARLIE = 99

# A strategy has a chart and a bet for each whole count in this range.
LOWEST_COUNT = -64
COUNTS = 128
