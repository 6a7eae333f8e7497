"""Adding cards to a hand, and telling its total and kind: soft, bust, pair or blackjack."""

import numpy as np

from blackjack_env.kernel.codes import (
    ACE,
    CARD_VALUES,
    JACK_OF_CLUBS,
    JACK_OF_SPADES,
    MIXED_SUITS,
    TEN,
    Status,
)
from blackjack_env.kernel.compiler import inline
from blackjack_env.kernel.state import Hand

_VALUES = CARD_VALUES.astype(np.uint32)


@inline
def value_of(card: int) -> int:
    value: int = _VALUES[card]
    return value


@inline
def clear(hand: Hand) -> None:
    hand.length = hand.hard = hand.total = hand.aces = hand.free = hand.ending = 0
    hand.stake = 1
    hand.status = Status.OPEN


@inline
def add_card(hand: Hand, card: int) -> None:
    value = value_of(card)
    hand.cards[hand.length] = card
    hand.length += 1
    hand.hard += value
    hand.aces |= value == ACE
    # One ace counts eleven, which is 10 more, if that does not take the hand over 21.
    hand.total = hand.hard + 10 * (hand.aces & (hand.hard <= 11))


@inline
def is_soft(hand: Hand) -> bool:
    return hand.total != hand.hard


@inline
def is_bust(hand: Hand) -> bool:
    return hand.total > 21


@inline
def is_pair(hand: Hand) -> bool:
    return (hand.length == 2) & (hand.hard == 2 * value_of(hand.cards[0]))


@inline
def is_two_card_21(hand: Hand) -> bool:
    return (hand.length == 2) & (hand.total == 21)


@inline
def is_natural(hand: Hand, needs_black_jack: bool) -> bool:
    """Whether the hand is a player's blackjack, if it did not come from a split."""
    if not is_two_card_21(hand):
        return False
    ten = max(hand.cards[0], hand.cards[1])  # aces have the lowest card codes
    return not needs_black_jack or ten in (JACK_OF_CLUBS, JACK_OF_SPADES)


@inline
def extremes(hand: Hand) -> tuple[int, int, int]:
    """Its lowest value, its highest, and the one suit of its cards or else MIXED_SUITS."""
    low = high = int(value_of(hand.cards[0]))
    suit = hand.cards[0] % 4
    for index in range(1, hand.length):
        value = value_of(hand.cards[index])
        low, high = min(low, value), max(high, value)
        suit = suit if hand.cards[index] % 4 == suit else MIXED_SUITS
    return low, high, suit


@inline
def free_share(hand: Hand) -> int:
    """The share of its stakes that are free, in halves."""
    return hand.free * (3 - hand.stake)


@inline
def completes_blackjack(upcard: int) -> int:
    """The value of the hole card that makes a blackjack with this upcard, or 0 if none does."""
    return TEN * (upcard == ACE) + ACE * (upcard == TEN)
