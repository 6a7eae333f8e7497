"""Every set of cards that a player or the dealer can draw, as arrays for compiled code.

The order of the cards does not change their odds, so each set is listed only once.
"""

import functools
from collections import Counter
from typing import NamedTuple

import numpy as np

from blackjack_env.kernel.codes import ACE, DEALER_STANDS, TEN, Dealer
from blackjack_env.support.array_types import Floats, Integers

BLACKJACK, PUSH, BUST = Dealer.BLACKJACK.value, Dealer.TWENTY_TWO.value, Dealer.BUST.value
"""The dealer's outcomes 0 to 4 are totals of 17 to 21. A 22 is a BUST, unless the rules tie it."""
OUTCOMES = len(Dealer)
MUST_DRAW = -1
"""Stands for the outcome of a dealer's hand that is not finished."""
MOST_ALIKE = 16
"""An upper bound on the number of cards of one value that the dealer can draw."""
OVER_21 = -1
"""In `Draws.after`: the card would take the set past 21 pips."""

Drawn = tuple[int, ...]
"""The values of the cards drawn, in rising order."""


class Draws(NamedTuple):
    """The sets of cards with 21 pips or fewer, in order of rising pips.

    A set's index in these arrays is called its node. Node 0 is the empty set.
    """

    counts: Floats
    """By node and value: how many cards of that value the set holds."""
    pips: Integers
    """The sum of each set's values, with an ace as one."""
    sizes: Integers
    """The number of cards in each set."""
    after: Integers
    """By node and value: the node with one more card of that value, or OVER_21."""


class DealerTree(NamedTuple):
    """The sets of cards that the dealer can draw to an upcard, each linked to one with a card less.

    Hands that must draw come first, then the finished ones in order of outcome. Busts are left
    out, since their chance is what remains.
    """

    parents: Integers
    """The index of a hand from which one more card makes this one."""
    last_cards: Integers
    """That card, coded as `MOST_ALIKE * (value - 1) + (cards of that value in the parent)`."""
    sizes: Integers
    """The number of cards drawn, which leaves out the upcard."""
    ways: Floats
    """The number of orders in which the dealer can draw the hand."""
    starts: Integers
    """The hands of outcome `i` are those from `starts[i]` up to `starts[i + 1]`."""


@functools.cache
def draws() -> Draws:
    sets: list[Drawn] = [()]
    for drawn in sets:  # the list grows as it is read
        lowest = drawn[-1] if drawn else 1
        highest = min(TEN, 21 - sum(drawn))
        sets.extend((*drawn, value) for value in range(lowest, highest + 1))
    sets.sort(key=sum)
    index = {drawn: place for place, drawn in enumerate(sets)}
    values = range(1, 11)
    return Draws(
        counts=np.array([[drawn.count(value) for value in values] for drawn in sets], float),
        pips=np.array([sum(drawn) for drawn in sets]),
        sizes=np.array([len(drawn) for drawn in sets]),
        after=np.array(
            [[index.get(_plus(drawn, value), OVER_21) for value in values] for drawn in sets]
        ),
    )


@functools.cache
def dealer_tree(upcard: int, hit_soft_17: bool, pushes_22: bool) -> DealerTree:
    def outcome(drawn: Drawn) -> int:
        """The outcome of the upcard with these cards, or MUST_DRAW."""
        hard = upcard + sum(drawn)
        soft = ACE in (upcard, *drawn) and hard <= 11
        total = hard + 10 * soft
        if total < DEALER_STANDS or (total == DEALER_STANDS and soft and hit_soft_17):
            return MUST_DRAW
        if total > 21:
            return PUSH if total == 22 and pushes_22 else BUST
        if total == 21 and len(drawn) == 1:
            return BLACKJACK
        return total - DEALER_STANDS

    ways: Counter[Drawn] = Counter({(): 1})
    # Each hand's parent and last card. The empty hand has neither, so its entry is a placeholder.
    origins: dict[Drawn, tuple[Drawn, int]] = {(): ((), 1)}
    queue: list[Drawn] = [()]
    for drawn in queue:  # breadth first, so a hand's ways are complete before it is extended
        if outcome(drawn) != MUST_DRAW:
            continue
        for value in range(1, 11):
            child = _plus(drawn, value)
            ways[child] += ways[drawn]
            if child not in origins and outcome(child) != BUST:
                origins[child] = drawn, value
                queue.append(child)

    hands = sorted(queue, key=outcome)
    index = {drawn: place for place, drawn in enumerate(hands)}
    steps = [origins[drawn] for drawn in hands]
    last_cards = [MOST_ALIKE * (value - 1) + parent.count(value) for parent, value in steps]
    return DealerTree(
        parents=np.array([index[parent] for parent, _ in steps], np.uint32),
        last_cards=np.array(last_cards, np.uint32),
        sizes=np.array([len(drawn) for drawn in hands], np.uint32),
        ways=np.array([ways[drawn] for drawn in hands], float),
        starts=np.searchsorted([outcome(drawn) for drawn in hands], np.arange(OUTCOMES)),
    )


def _plus(drawn: Drawn, value: int) -> Drawn:
    return tuple(sorted((*drawn, value)))
