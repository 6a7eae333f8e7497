"""A side bet's exact chances and value, for any shoe.

The chance that given cards come, in a given order, is a product of falling counts:

    n_a * (n_a - 1) * n_b / (N * (N - 1) * (N - 2))        for a, a and b, from N cards

That holds wherever in the round they fall, since nobody's play depends on cards yet to be seen. So
each pattern's chance is a sum of such terms. Where ranks and suits do not matter, a term counts
values in place of cards, which leaves far fewer.
"""

import functools

import numpy as np

from blackjack_env.game.rules import Rules
from blackjack_env.game.side_bets.hands import NO_CARD, PLAYER, Hands, all_hands
from blackjack_env.game.side_bets.side_bet import LOSES, SideBet
from blackjack_env.kernel.codes import ACE, CARD_VALUES, DECK, TEN
from blackjack_env.kernel.compiler import fastmath_entry
from blackjack_env.support.array_types import Bytes, Floats, Integers

LEAST_EDGE = 1e-12
"""A value under this could be a rounding error, so perfect counting does not bet on it."""

OF_VALUE = np.equal.outer(CARD_VALUES, np.arange(ACE, TEN + 1)).astype(float)
"""Counts of the 52 cards times this are counts of the ten values."""
_VALUE_CLASS = DECK - 1
"""A term draws from classes: each card by its code, and each value by itself plus this."""
_SHOES_AT_A_TIME = 256
"""So few that their counts stay in the processor's cache."""


class Odds:
    """A shoe is a row of 52 counts, by the cards' codes."""

    def __init__(self, bet: SideBet, hit_soft_17: bool) -> None:
        hands = all_hands(bet.cards, hit_soft_17)
        paid = bet.paid_for(hands)
        self.bet, self.pays = bet, np.array([pattern.pays for pattern in bet.patterns])
        if bet.cards == PLAYER:
            classes, gone, patterns, weights = _terms_of_two_cards(hands, paid)
        else:
            classes, gone, patterns, weights = _terms(hands, paid)
        terms, places = np.unique(np.hstack([classes, gone]), axis=0, return_inverse=True)
        self._weights = np.zeros((len(self.pays) + 1, len(terms)))  # the last row is for LOSES
        np.add.at(self._weights, (patterns, places), weights)
        is_used = self._weights[:LOSES].any(axis=0)
        self._weights = np.ascontiguousarray(self._weights[:LOSES, is_used])
        self._classes, self._gone = map(np.ascontiguousarray, np.hsplit(terms[is_used], 2))

    @property
    def fewest_cards(self) -> int:
        """The most cards that any winning hand needs."""
        return int((self._classes != NO_CARD).sum(axis=1).max())

    def chances(self, shoe: Floats) -> Floats:
        """Of each pattern."""
        return np.array([self._sums(shoe[None], weights)[0] for weights in self._weights])

    def values(self, shoes: Floats | Bytes) -> Floats:
        """The mean win on one unit: the sum of chance * (pays + 1), less 1."""
        return self._sums(shoes, (self.pays + 1) @ self._weights) - 1

    def _sums(self, shoes: Floats | Bytes, weights: Floats) -> Floats:
        sums, depths = np.zeros(len(shoes)), np.arange(self._classes.shape[1])[:, None]
        for start in range(0, len(shoes), _SHOES_AT_A_TIME):
            some = shoes[start : start + _SHOES_AT_A_TIME].astype(float)
            counts = np.ascontiguousarray(np.hstack([some, some @ OF_VALUE]).T)
            by_length = np.zeros((len(depths), len(some)))
            _add_terms(self._classes, self._gone, weights, counts, np.empty(len(some)), by_length)
            orders = np.cumprod((some.sum(axis=1) - depths).clip(1), axis=0)
            sums[start : start + len(some)] = (by_length / orders).sum(axis=0)
        return sums


odds_of = functools.lru_cache(maxsize=8)(Odds)

Terms = tuple[Integers, Integers, Integers, Floats]
"""For each: the classes drawn, how many of each are gone by then, its pattern, and its weight."""


def _terms(hands: Hands, paid: Integers) -> Terms:
    """Hands with the same values in the same order become one term, if they are paid alike."""
    keys = hands.values @ (TEN + 1) ** np.arange(hands.values.shape[1])
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    differs = np.bincount(groups, paid != paid[firsts[groups]]) > 0
    by_value = firsts[~differs]
    values = np.where(hands.held, hands.values + _VALUE_CLASS, NO_CARD)
    classes = np.vstack([values[by_value], hands.cards[differs[groups]]])
    patterns = np.concatenate([paid[by_value], paid[differs[groups]]])
    classes, patterns = -np.sort(-classes[patterns != LOSES], axis=1), patterns[patterns != LOSES]
    gone = np.zeros_like(classes)
    for place in range(1, classes.shape[1]):
        gone[:, place] = (gone[:, place - 1] + 1) * (classes[:, place] == classes[:, place - 1])
    return classes, gone, patterns, np.ones(len(patterns))


def _terms_of_two_cards(hands: Hands, paid: Integers) -> Terms:
    """Where a dealer's blackjack changes the pattern, its chance moves from one to the other."""
    half = ~hands.dealer_blackjack
    usual, with_blackjack, cards = paid[half], paid[~half], hands.cards[half]
    two = Hands(cards, hands.upcard[half], hands.dealer_blackjack[half])
    classes, gone, patterns, weights = _terms(two, usual)
    room = [(0, 0), (0, 2)]
    parts = [
        (np.pad(classes, room, constant_values=NO_CARD), np.pad(gone, room), patterns, weights)
    ]
    moves = usual != with_blackjack
    cards, values = cards[moves], two.values[moves]
    classes = np.hstack([cards, np.tile([_VALUE_CLASS + ACE, _VALUE_CLASS + TEN], (len(cards), 1))])
    gone = np.column_stack(
        [
            np.zeros(len(cards), int),
            cards[:, 0] == cards[:, 1],
            (values == ACE).sum(axis=1),
            (values == TEN).sum(axis=1),
        ]
    )
    either_order = np.full(len(cards), 2.0)
    parts += [(classes, gone, with_blackjack[moves], either_order)]
    parts += [(classes, gone, usual[moves], -either_order)]
    classes, gone, patterns, weights = map(np.concatenate, zip(*parts, strict=True))
    return classes, gone, patterns, weights


@fastmath_entry
def _add_terms(
    classes: Integers,
    gone: Integers,
    weights: Floats,
    counts: Floats,
    products: Floats,
    by_length: Floats,
) -> None:
    """Add each term's product to the row for its number of cards. A column is a shoe."""
    for term in range(len(classes)):
        for shoe in range(len(products)):
            products[shoe] = weights[term]
        length = 0
        while length < classes.shape[1] and classes[term, length] != NO_CARD:
            held, taken = counts[classes[term, length]], float(gone[term, length])
            for shoe in range(len(products)):
                products[shoe] *= held[shoe] - taken
            length += 1
        sums = by_length[length - 1]
        for shoe in range(len(products)):
            sums[shoe] += products[shoe]


def odds_at(rules: Rules) -> Odds:
    if rules.offered is None:
        raise ValueError("these rules have no side bet; name one with side_bet")
    return odds_of(rules.offered, rules.hit_soft_17)
