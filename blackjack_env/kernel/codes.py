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

# Besides an Action, a table in a batch can be given SKIP to leave it alone, RESET to start an
# episode, or OBSERVE to observe it without acting.
SKIP, RESET, OBSERVE = -1, -2, -3
DEAL = cast(int, np.int64(-4))
"""The dealer's action, which starts a round.

It is a NumPy integer because numba would compile a function a second time for a Python literal.
"""

# A set of actions is an integer with one bit for each.
STAND, HIT, DOUBLE, SPLIT, SURRENDER, INSURE, DECLINE = (1 << action for action in Action)
ACTION_BITS = 1 << np.arange(FIRST_BET)
"""A mask of plays times these is the set of legal actions."""
SURRENDER_EARLY = 1 << FIRST_BET
"""In a chart's cell: give the hand up before the dealer checks for blackjack."""
CELL_BITS = FIRST_BET + 1


class Phase(IntEnum):
    """What a table is waiting for."""

    SIDE_BET = -1
    """It comes after BET. No cards are out in either."""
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


SURRENDERS = Status.SURRENDERED, Status.SURRENDERED_EARLY


class Ending(IntEnum):
    """How a hand ends, for the paytable. One that stands with no bonus ends as its total."""

    BUST = 22
    BLACKJACK = 23
    SURRENDERED = 24
    """After a double this is a rescue, which gives up half of the two stakes."""
    SURRENDERED_EARLY = 25
    CHARLIE = 26
    TWO_CARD_21 = 27
    """An ace and a ten, as dealt, that the rules do not take for a blackjack."""


STATUS_TO_ENDING = Ending.BUST - Status.BUST
"""Add this to any Status from BUST on."""
FIRST_BONUS = max(Ending) + 1
ENDINGS = 64
DEALER_STANDS = 17
"""The lowest total on which the dealer stands."""


class Dealer(IntEnum):
    """How the dealer's hand ends."""

    SEVENTEEN = 0
    EIGHTEEN = 1
    NINETEEN = 2
    TWENTY = 3
    TWENTY_ONE = 4
    BLACKJACK = 5
    TWENTY_TWO = 6
    BUST = 7


class Shape(IntEnum):
    """The first two cards as a 21. Any other 21's shape is its number of cards."""

    BLACKJACK = 0
    TWO_CARD_21 = 1


MOST_CARDS_PAID_APART = 7
"""A 21 of more cards is paid as one of this many."""
MIXED_SUITS = 4
"""Stands for the suit of a hand whose cards do not all have one."""


class SideBetStatus(IntEnum):
    """How a seat's side bet stands."""

    NOT_MADE = 0
    OFFERED = 1
    OPEN = 2
    LOST = 3
    PUSHED = 4
    WON = 5


class Job(IntEnum):
    """Which of the agent's choices come from outside the kernel."""

    BET_AND_PLAY = 0
    PLAY = 1
    BET = 2


class Episode(IntEnum):
    """How long an episode lasts."""

    ROUND = 0
    SHOE = 1
    TRIP = 2


class Rounding(IntEnum):
    """How the true count is rounded."""

    EXACT = 0
    FLOOR = 1
    TRUNCATE = 2
    ROUND = 3


# A card is `4 * (rank - 1) + suit`, with suits in the order clubs, diamonds, hearts, spades.
# Its value is 1 for an ace and 10 for a face.
DECK = 52
"""The kinds of card. A standard deck has one of each."""
ACE = 1
TEN = 10
CARD_VALUES = np.minimum(np.arange(DECK) // 4 + 1, TEN)
FULL_SHARES = np.array([1] * 9 + [4]) / 13
"""The share of each value in a standard deck, ace to ten."""
# Under `natural="black-jack"`, these are the only tens that make a player's blackjack.
JACK_OF_CLUBS = 40
JACK_OF_SPADES = 43

MONEY_TOLERANCE = 1e-9
"""A bet may exceed the bankroll by this much, so that rounding error cannot stop it."""

MAX_DECKS = 8
MAX_SEATS = 7
MAX_HANDS = 4
MAX_BETS = 128
MAX_SIDE_BET_STATES = 2048

# A chart has a row for each hard total, soft total and pair, and a column for each upcard.
# A hard total is its own row.
SOFT_ROW_OFFSET = 10
"""A soft total's row is this plus the total. Those start at 12, so they have rows 22 to 31."""
PAIR_ROW_OFFSET = 31
"""A pair's row is PAIR_ROW_OFFSET + the value of one of its cards, so these are rows 32 to 41."""
FIRST_CHARLIE_ROW = 42
"""The first of the rows that hold extra hits for hands that are near a Charlie.

A hand n cards short of one has the row FIRST_CHARLIE_ROW + (n - 1) * TOTALS + its total's row.
"""
TOTALS = 32
"""The number of rows for hard and soft totals together."""
MOST_CARDS_TO_CHARLIE = 2
"""A chart has rows for hands that are up to this many cards short of a Charlie."""
FIRST_SPECIAL_ROW = FIRST_CHARLIE_ROW + MOST_CARDS_TO_CHARLIE * TOTALS


class Kind(IntEnum):
    """What sets a hand apart from others with its total, in a game where that matters."""

    PLAIN = 0
    FREE = 1
    """Its first stake is free."""
    DOUBLED = 2
    """It may stand, or be rescued."""
    FOR_A_BONUS = 3
    """Two cards that a third could make into one."""
    THREE_CARDS = 4
    FOUR_CARDS = 5
    FIVE_CARDS = 6
    SIX_CARDS = 7
    """Or more."""

    @property
    def cards(self) -> int:
        """How many a hand has, for a kind from THREE_CARDS on."""
        return self - Kind.THREE_CARDS + 3


_SOFT, _PAIR = SOFT_ROW_OFFSET, PAIR_ROW_OFFSET
SPECIAL_ROWS = tuple(
    (kind, row)
    for kind, rows in {
        Kind.FREE: (
            *range(4, 21),
            *range(_SOFT + 12, _SOFT + 21),
            *range(_PAIR + 2, _PAIR + TEN),
            _PAIR + ACE,
        ),
        Kind.FOR_A_BONUS: range(11, 21),
        # The least hard total is of deuces, or is 12 with an ace. The least soft one is of aces.
        **{
            Kind(Kind.THREE_CARDS + cards - 3): (
                *range(max(2 * cards, 8), 18),
                *range(_SOFT + 10 + cards, _SOFT + 21),
            )
            for cards in range(3, 7)
        },
        Kind.DOUBLED: range(12, 21),
    }.items()
    for row in rows
)
"""From FIRST_SPECIAL_ROW on: each row's kind of hand, and the plain row of its total or pair."""
ROWS = FIRST_SPECIAL_ROW + len(SPECIAL_ROWS)

NO_CHARLIE = 99
"""The cards needed for a Charlie at a table without that rule: more than any hand can hold."""

# A strategy has a chart and a bet for each of COUNTS whole counts, from LOWEST_COUNT up.
LOWEST_COUNT = -64
COUNTS = 128


BUST_TOTAL = 22
"""An observation shows any bust as this total."""
SURRENDER_RESULT = -0.5
"""What a surrendered hand wins, in bets."""
INSURANCE = 0.5
"""The cost of insurance, in bets. It pays 2 to 1."""
BLACK_JACKS = 2
"""A deck has the jack of clubs and the jack of spades."""
