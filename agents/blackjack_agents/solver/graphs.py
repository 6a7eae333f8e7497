"""Every set of cards that a player or the dealer can draw. Order does not change the odds."""

import functools
from collections import Counter
from typing import NamedTuple

import numpy as np

from blackjack_env.kernel.codes import ACE
from blackjack_env.support.arrays import Floats, Integers

BLACKJACK, PUSH, BUST = 5, 6, 7
"""The dealer's outcomes are 17 to 21, then these. PUSH is a 22 that ties."""
MOST_ALIKE = 16
"""More than the dealer can draw of one value."""

Drawn = tuple[int, ...]


class Draws(NamedTuple):
    """The sets of cards with 21 pips or fewer, by rising pips. The first is empty."""

    counts: Floats
    pips: Integers
    sizes: Integers
    after: Integers
    """The set with one more card of each value, or -1 if that is over 21."""


class DealerTree(NamedTuple):
    """The dealer's hands, each with one parent that has a card less.

    Hands that must draw come first, then those that end on 17 to 21, blackjack and a push.
    """

    parents: Integers
    last_cards: Integers
    """`MOST_ALIKE * (value - 1)`, plus how many of that value the parent has."""
    sizes: Integers
    ways: Floats
    """The orders in which the dealer can reach the hand."""
    starts: Integers
    """Where each outcome's hands begin, and the last ends."""


@functools.cache
def draws() -> Draws:
    sets: list[Drawn] = [()]
    for drawn in sets:
        lowest = drawn[-1] if drawn else 1
        sets.extend((*drawn, value) for value in range(lowest, min(10, 21 - sum(drawn)) + 1))
    sets.sort(key=sum)
    index = {drawn: place for place, drawn in enumerate(sets)}
    values = range(1, 11)
    return Draws(
        counts=np.array([[drawn.count(value) for value in values] for drawn in sets], float),
        pips=np.array([sum(drawn) for drawn in sets]),
        sizes=np.array([len(drawn) for drawn in sets]),
        after=np.array(
            [[index.get(_plus(drawn, value), -1) for value in values] for drawn in sets]
        ),
    )


@functools.cache
def dealer_tree(upcard: int, hit_soft_17: bool, pushes_22: bool) -> DealerTree:
    def outcome(drawn: Drawn) -> int:
        """-1 if the dealer must draw."""
        hard = upcard + sum(drawn)
        soft = ACE in (upcard, *drawn) and hard <= 11
        total = hard + 10 * soft
        if total < 17 + (soft and hit_soft_17):
            return -1
        if total > 21:
            return PUSH if total == 22 and pushes_22 else BUST
        return BLACKJACK if (total, len(drawn)) == (21, 1) else total - 17

    ways: Counter[Drawn] = Counter({(): 1})
    origins: dict[Drawn, tuple[Drawn, int]] = {(): ((), 1)}
    queue: list[Drawn] = [()]
    for drawn in queue:  # breadth first, so a hand's ways are complete before it is extended
        for value in range(1, 11) if outcome(drawn) < 0 else ():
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
        starts=np.searchsorted([outcome(drawn) for drawn in hands], np.arange(BUST + 1)),
    )


def _plus(drawn: Drawn, value: int) -> Drawn:
    return tuple(sorted((*drawn, value)))
