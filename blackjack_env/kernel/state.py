"""The records that the kernel works on: what changes at a table, and what is fixed for a game.

Arrays by card value have room for 0 to 11, so that a value is its own index.
"""

from collections.abc import Sequence
from typing import Annotated, Protocol

import numpy as np
from numpy.typing import NDArray

from blackjack_env.kernel.codes import (
    CELL_BITS,
    COUNTS,
    DECK,
    ENDINGS,
    MAX_BETS,
    MAX_DECKS,
    MAX_HANDS,
    MAX_SEATS,
    MAX_SIDE_BET_STATES,
    MIXED_SUITS,
    MOST_CARDS_PAID_APART,
    ROWS,
    Dealer,
)
from blackjack_env.kernel.record_types import Index, Small
from blackjack_env.support.array_types import Bytes, Floats, Shorts, Singles

VALUES = 12
"""The length of an array by card value."""
MAX_WIDTH = 192
"""The most columns that an observation can have."""
CHARLIE_HORIZON = 3
"""A hand's estimated worth ignores a Charlie that needs this many more cards, or more."""
FREE_SHARES = 3
MAX_CARDS = DECK * MAX_DECKS


class Hand(Protocol):
    length: Small
    hard: Small  # aces count one
    total: Small  # one ace counts eleven when that fits
    aces: Small  # 1 if it holds any
    stake: Small  # in bets: 2 once doubled
    status: Small
    free: Small  # how many of its stakes are free
    ending: Small  # for the paytable, once settled
    worth: float  # estimated result for each bet staked; kept only while luck is measured
    result: float  # in bets, once settled
    cards: Annotated[Bytes, 24]


class Seat(Protocol):
    bet: float  # 0 while a stand-in plays
    money: float  # before this round's stakes
    staked: float  # in bets
    result: float  # in bets, insurance included
    luck: float  # in bets
    measures_luck: bool
    insured: bool
    hands_held: Index
    current: Index  # the hand being played
    hands: Annotated[Sequence[Hand], MAX_HANDS]


class Shoe(Protocol):
    seed: np.uint64
    number: int  # shuffles so far
    random: np.uint64
    length: Index
    dealt: Index
    shuffled: Index  # cards before this position are in the order in which they will be dealt
    round_start: int  # cards before this position are discards
    ran_dry: bool
    finished: bool  # shuffle before the next bet
    running_count: float
    pool_size: float
    buried_size: float
    pool: Annotated[Floats, VALUES]  # unseen cards, less the buried
    buried: Annotated[Shorts, VALUES]  # earlier rounds' unshown hole cards
    cards: Annotated[Bytes, MAX_CARDS]
    face_down: Annotated[Bytes, DECK]  # how many of each card are buried or burnt
    reported: Annotated[Shorts, MAX_SEATS, VALUES]  # cards gone when each viewer last looked


class Wager(Protocol):
    """One seat's side bet."""

    is_made: bool
    state: Index  # among the SideBet's
    luck: float  # for each unit staked


class SideBets(Protocol):
    """What a table keeps only if it offers a side bet."""

    counted: Index  # `undealt` allows for so many of the shoe's cards; 0 if it must start again
    undealt: Annotated[Bytes, DECK]
    wagers: Annotated[Sequence[Wager], MAX_SEATS]
    reported: Annotated[Bytes, MAX_SEATS, DECK]  # cards gone when each viewer last looked


class Table(Protocol):
    """All that changes at one table.

    The fields that most steps touch come first, here and in Shoe and Seat, so that they can be
    fetched into the processor's cache together. Checkpoints hold its bytes, so new fields go last.
    """

    phase: int
    turn: Index  # the seat that must decide
    legal: Index  # its choices, a bit for each Action
    upcard: Index
    hole: Small
    hole_down: bool
    live: bool  # a hand has stood, so the dealer must play
    spots_out: Small  # how many of the agent's spots are left empty in this round
    ruled_out: Index  # the value that the peek showed the hole card not to have, or 0
    rounds: int  # finished in this episode
    count_at_bet: Index
    credited: float  # reward given so far for this round
    dealer: Hand
    shoe: Shoe
    seats: Annotated[Sequence[Seat], MAX_SEATS]
    side: SideBets


class Paytable(Protocol):
    """As game/paytable.py has it."""

    has_bonuses: bool
    needs_the_dealer: Annotated[Bytes, ENDINGS]
    pays: Annotated[Floats, ENDINGS, len(Dealer)]
    bonus_draws: Annotated[Bytes, 11, 11]
    twenty_ones: Annotated[Bytes, MOST_CARDS_PAID_APART + 1, 11, 11, MIXED_SUITS + 1]


class LuckTables(Protocol):
    """Estimated results for each stake, to measure luck by.

    A last axis of VALUES is the next card. A first of FREE_SHARES is the share of the hand's stakes
    that are free, in halves.
    """

    first_card: Annotated[Floats, VALUES]
    upcard: Annotated[Floats, 11, VALUES]  # by first card
    second_card: Annotated[Floats, 11, 11, VALUES]  # by upcard, first card; before the peek
    opening: Annotated[Floats, 11, 11, VALUES]  # by upcard and both cards; after the peek
    split: Annotated[Floats, FREE_SHARES, 11, 11]  # one card waiting for its second, by upcard
    # By room to resplit, upcard and first card.
    split_card: Annotated[Floats, FREE_SHARES, 2, 11, 11, VALUES]
    # By doubling, the cards then short of a Charlie, upcard, aces and hard total.
    drawn_card: Annotated[Floats, FREE_SHARES, 2, CHARLIE_HORIZON + 1, 11, 2, 21, VALUES]
    stand: Annotated[Floats, FREE_SHARES, 11, 22]  # by upcard, total
    # As `stand`, but knowing that the dealer has no blackjack.
    stand_without_blackjack: Annotated[Floats, FREE_SHARES, 11, 22]
    # By total, and the dealer's aces and hard total.
    dealer_card: Annotated[Floats, FREE_SHARES, 22, 2, 17, VALUES]
    insurance: float  # what an insurance bet is worth once play has begun


class Counting(Protocol):
    """How a player works out a true count, with a side count mixed into it."""

    rounding: int
    deck_resolution: float
    deck_size: int
    side_tags: Annotated[Floats, VALUES]  # 1 for each value that is counted on the side
    side_per_deck: float  # how many such cards a deck has


class SideBet(Protocol):
    """The one that a game offers, as game/side_bets/states.py gives it."""

    stake: float
    sees_the_player: bool
    first: Index
    settled: Index  # the states below this are
    worths: Annotated[Floats, MAX_SIDE_BET_STATES]
    after: Annotated[NDArray[np.uint16], MAX_SIDE_BET_STATES, DECK]


class SideBetCount(Protocol):
    """A count that makes the side bet at its trigger and above."""

    is_kept: bool
    balanced: bool
    pivot: float
    trigger: float
    tags: Annotated[Floats, VALUES]


class Strategy(Protocol):
    """A chart and a bet for each count. A cell holds a bit for each action that it would take.

    A weight is what each surplus card of the side count adds to the running count.
    """

    has_side_count: bool
    bet_weight: float
    counting: Counting
    for_side_bet: SideBetCount
    charts: Annotated[Bytes, COUNTS, ROWS, 11]
    bets: Annotated[Floats, COUNTS]
    spots_out: Annotated[Bytes, COUNTS]
    side_bits: Annotated[Bytes, ROWS, 11]  # those of each cell that have a weight
    side_weights: Annotated[NDArray[np.int8], ROWS, 11, CELL_BITS]


class FeatureSlot(Protocol):
    """Where the kernel writes one feature."""

    columns: Index  # how many it has; 0 if this observation lacks it
    origin: int  # the column that stands for the number n is `origin + n`
    scale: np.float32


class FeatureSlots(Protocol):
    """A slot for each feature in observation/features.py, under the same name."""

    legal: FeatureSlot
    betting: FeatureSlot
    can_sit_out: FeatureSlot
    total: FeatureSlot
    upcard: FeatureSlot
    soft: FeatureSlot
    pair: FeatureSlot
    blackjack: FeatureSlot
    cards: FeatureSlot
    splits: FeatureSlot
    bet: FeatureSlot
    depth: FeatureSlot
    running_count: FeatureSlot
    true_count: FeatureSlot
    shares: FeatureSlot
    shown: FeatureSlot
    insured: FeatureSlot
    staked: FeatureSlot
    result: FeatureSlot
    other_totals: FeatureSlot
    other_stakes: FeatureSlot
    other_bust: FeatureSlot
    other_waiting: FeatureSlot
    rules: FeatureSlot
    bankroll: FeatureSlot
    free: FeatureSlot
    next_is_free: FeatureSlot
    other_free: FeatureSlot
    doubled: FeatureSlot
    bonus_draw: FeatureSlot
    low_card: FeatureSlot
    suit: FeatureSlot
    side_bet: FeatureSlot
    card_shares: FeatureSlot
    cards_shown: FeatureSlot


class Game(Protocol):
    """What never changes in play. All the tables of an environment share one."""

    decks: int
    deck_size: int
    in_a_deck: Annotated[Floats, VALUES]
    deck: Annotated[Bytes, DECK]  # how many it has of each card
    new_cards: Annotated[Bytes, MAX_CARDS]  # one deck after another
    cut: int  # the shoe is shuffled after a round that ends with so many cards dealt
    burn_cards: int
    hit_soft_17: bool
    needs_black_jack: bool
    doubles: Annotated[Bytes, 2, 32]  # by softness and total
    doubles_split: Annotated[Bytes, VALUES]  # by the value of the pair
    double_any_cards: bool
    max_hands: int
    resplit_aces: bool
    hit_split_aces: bool
    surrender: bool
    early_surrender: Annotated[Bytes, VALUES]  # by upcard
    peek: bool
    original_bets: bool
    charlie: int
    is_a_variant: bool  # whether it may have free stakes, bonuses or rescue
    free_doubles: Annotated[Bytes, 2, 32]  # by softness and total
    free_splits: Annotated[Bytes, VALUES]
    rescue: bool
    show_hole_card: bool
    has_side_bet: bool
    dealer_plays_out: bool  # even if no hand has stood, as a bet on the dealer's hand needs
    insurance: bool
    seats: Index
    agent: Index  # choices come from outside for this seat, and for any after it
    spots: Index  # how many seats, from `agent` on, share one bet and one bankroll

    tags: Annotated[Floats, DECK]
    initial_count: float
    balanced: bool
    rounding: int
    deck_resolution: float

    job: int
    viewer: Index  # whose row of `Shoe.reported` this game's observations use
    slots: FeatureSlots
    lowest: Annotated[Singles, MAX_WIDTH]  # the bounds of each column
    highest: Annotated[Singles, MAX_WIDTH]
    most_shown: float  # cards of one value that an observation has room for
    rule_values: Annotated[Singles, MAX_WIDTH]
    episode: int
    bankroll: float
    max_rounds: int
    goal: float  # a trip ends once the money reaches this
    rewards_goal: bool  # the only reward is 1 for reaching the goal
    measures_luck: bool
    luck_removed: float  # the share of it that is taken out of the rewards
    pays_prospects: bool  # each change in a round's estimated worth is rewarded as it happens
    risk_aversion: float
    smallest_bet: float  # the smallest of the bets that is above zero
    bets: Annotated[Floats, MAX_BETS]

    paytable: Paytable
    basic: Annotated[Bytes, ROWS, 11]  # for other players and stand-ins
    strategy: Strategy  # for the agent's choices that do not come from outside
    values: LuckTables
    side_bet: SideBet


class RoundLog(Protocol):
    """One line of a simulation's log."""

    shoe: int
    count: Index  # the count when the bet was made, as an index into a Strategy
    hands: Small  # the agent's spots that were dealt to, whether it or its stand-in played them
    leaves: bool  # after this round it went to a new shoe, before this one was over
    side_bets: Small  # how many of its spots made one
    bet: float  # on all the agent's spots
    result: float  # as a multiple of `bet`
    luck: float
    side_result: np.float32  # of its side bets together, as a multiple of the stake on one
    side_luck: np.float32


class StepResult(Protocol):
    """What one step did at one table."""

    reward: float
    terminated: bool
    truncated: bool
    illegal: bool
    round_over: bool
    payout: float
    side_payout: float  # the part of `payout` that is from side bets
    running_count: float
    true_count: float
