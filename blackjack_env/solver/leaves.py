"""The paytable, as the solver's loops need it for one hand and every set of draws to it."""

import functools
from typing import Any, NamedTuple

import numpy as np

from blackjack_env.game.paytable import ANY_SUIT, MOST_CARDS_SPELLED_OUT, paytable
from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import MIXED_SUITS, MOST_CARDS_PAID_APART, Dealer
from blackjack_env.solver import graphs
from blackjack_env.support.array_types import Floats, Integers

AS_IT_IS, PAID_DOUBLE, FREE_DOUBLE = range(3)
"""The stakes that a hand can end with."""


class Held(NamedTuple):
    """What bears on a hand's pay, besides its total and its number of cards."""

    free: int = 0
    """How many of its stakes are free."""
    doubled: bool = False
    values: tuple[int, ...] = ()
    """Of its cards. They matter only to a bonus, and only if there are three or fewer."""
    suit: int = ANY_SUIT
    """Their one suit, or MIXED_SUITS."""


class Leaves(NamedTuple):
    results: Floats
    """By stakes and ending: the result against each of the dealer's outcomes, and its square.

    A dealer's blackjack counts as nothing, unless it takes every stake. After the paytable's own
    endings come mixtures of them, for 21s whose suits are not known.
    """
    twenty_ones: Integers
    """By node, the ending of a 21 with no double. It is empty in a game with no bonuses."""
    doubles: Integers
    """By softness and total: the stakes after a double."""
    may_double_later: Integers
    """By softness and total: 1 where a hand of three or more cards may double."""
    rescue: bool


def leaves_for(rules: Rules, cards: int, held: Held) -> Leaves:
    if rules.bonuses == "none" or held.doubled:
        return _leaves(rules, None, Held(held.free, held.doubled))
    is_spelled_out = cards <= MOST_CARDS_SPELLED_OUT and len(held.values) == cards
    return _leaves(rules, cards, held if is_spelled_out else Held(held.free))


@functools.lru_cache(maxsize=512)
def _leaves(rules: Rules, cards: int | None, held: Held) -> Leaves:
    table, free = paytable(rules), held.free
    paid = 1 + held.doubled - free
    means = np.array(
        [table.results(*one) for one in ((paid, free), (paid + 1, free), (paid, free + 1))]
    )
    means[..., Dealer.BLACKJACK] *= rules.hole_card == "none"
    results = np.stack([means, means**2], axis=2)

    twenty_ones = np.zeros(0, np.int64)
    if cards is not None:
        graph = graphs.draws()
        sizes = np.minimum(cards + graph.sizes, MOST_CARDS_PAID_APART)
        twenty_ones = np.where(sizes > 2, table.twenty_ones[sizes, 0, 0, MIXED_SUITS], 21)
        mixtures: list[Any] = []
        is_spelled_out = (sizes == MOST_CARDS_SPELLED_OUT) & (len(held.values) == cards)
        for node in np.flatnonzero(
            is_spelled_out & np.isin(graph.pips + sum(held.values), (11, 21))
        ):
            drawn = tuple(np.repeat(np.arange(1, 11), graph.counts[node].astype(int)).tolist())
            chances = table.chances(MOST_CARDS_SPELLED_OUT, held.values, held.suit, drawn)
            twenty_ones[node] = results.shape[1] + len(mixtures)
            mixtures.append(sum(chance * results[:, [one]] for one, chance in chances.items()))
        results = np.hstack([results, *mixtures])

    hands = [[(total, soft) for total in range(22)] for soft in (False, True)]
    doubles = [[PAID_DOUBLE + rules.doubles_free(*hand) for hand in row] for row in hands]
    later = [[rules.double_any_cards * rules.may_double(*hand) for hand in row] for row in hands]
    return Leaves(results, twenty_ones, np.array(doubles), np.array(later), rules.rescue)
