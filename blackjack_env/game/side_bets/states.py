"""A side bet as the kernel follows it: a state, which each of the bet's cards leads on from.

The cards come in this order: the player's two, unless the bet is on the dealer's hand; the upcard;
the hole card; and the dealer's draws. Hands that can only end alike share a state.
"""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from blackjack_env.game.decks import Deck
from blackjack_env.game.side_bets.hands import PLAYER, SPELLED_OUT, WITH_UPCARD, all_hands
from blackjack_env.game.side_bets.side_bet import LOSES, SideBet
from blackjack_env.kernel.codes import ACE, CARD_VALUES, DECK, MAX_SIDE_BET_STATES, TEN
from blackjack_env.support.array_types import Floats, Integers

_VALUES = CARD_VALUES.tolist()
_FOR_ITS_VALUE = [4 * (value - 1) for value in _VALUES]
"""The card that stands for each one in a long hand of the dealer's."""


class States(NamedTuple):
    """The first are settled, and lead only to themselves: a loss, and then each pattern."""

    after: Integers
    """By state and card, the next state."""
    worths: Floats
    """What one unit wins: exactly if it is settled, and otherwise as if from a full shoe."""
    settled: int
    """The number of settled states."""
    first: int


@functools.lru_cache(maxsize=16)
def states_of(bet: SideBet, hit_soft_17: bool, deck: Deck) -> States:
    hands = all_hands(bet.cards, hit_soft_17)
    endings, settled = bet.paid_for(hands) - LOSES, 1 + len(bet.patterns)
    numbers = {(state,) * DECK: state for state in range(settled)}

    def leading_to(states: Iterable[int]) -> int:
        return numbers.setdefault(tuple(states), len(numbers))

    @functools.cache
    def awaiting_a_blackjack(without: int, with_one: int) -> int:
        return leading_to(
            leading_to(with_one if {upcard, hole} == {ACE, TEN} else without for hole in _VALUES)
            for upcard in _VALUES
        )

    @functools.cache
    def dealer_holding(cards: tuple[int, ...]) -> int:
        if cards in finished:
            return finished[cards]
        if len(cards) < SPELLED_OUT:
            return leading_to([dealer_holding((*cards, card)) for card in range(DECK)])
        listed = [_FOR_ITS_VALUE[card] for card in cards]
        after = {card: dealer_holding((*listed, card)) for card in set(_FOR_ITS_VALUE)}
        return leading_to(map(after.__getitem__, _FOR_ITS_VALUE))

    if bet.cards == PLAYER:
        pairs = endings.reshape(2, DECK, DECK).transpose(1, 0, 2).tolist()
        first = leading_to(leading_to(map(awaiting_a_blackjack, *row)) for row in pairs)
    elif bet.cards == WITH_UPCARD:
        triples = endings.reshape(DECK, DECK, DECK).tolist()
        first = leading_to(leading_to(map(leading_to, row)) for row in triples)
    else:
        rows = zip(hands.cards.tolist(), hands.length.tolist(), strict=True)
        held = [tuple(cards[:length]) for cards, length in rows]
        finished: dict[tuple[int, ...], int] = dict(zip(held, endings.tolist(), strict=True))
        first = dealer_holding(())
    if len(numbers) > MAX_SIDE_BET_STATES:
        raise ValueError(
            f"{bet.name} tells too many of the dealer's hands apart to be dealt; leave out some "
            "of its patterns"
        )

    after, worths = np.array(list(numbers)), np.zeros(len(numbers))
    worths[:settled] = -1, *(pattern.pays for pattern in bet.patterns)
    for state in range(settled, len(numbers)):  # each was numbered after those that it leads to
        worths[state] = worths[after[state]] @ deck.cards / deck.size
    return States(after, worths, settled, first)
