"""Every hand that a side bet can be settled on, in the order of dealing."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from blackjack_env.kernel.codes import ACE, CARD_VALUES, DECK, TEN
from blackjack_env.support.array_types import Flags, Integers

PLAYER, WITH_UPCARD, DEALER = KINDS = "player", "player and upcard", "dealer"
"""Whose cards a bet sees: the player's first two, those and the upcard, or all the dealer's."""
SPELLED_OUT = 3
"""A dealer's hand of more cards than this is listed by its values alone."""
NO_CARD = -1


@dataclass(frozen=True, eq=False)
class Hands:
    """A row for each hand. In one that is listed by its values, any card stands for its value."""

    cards: Integers
    """Codes, and then NO_CARD to the end of the row."""
    upcard: Integers
    """Its code, or NO_CARD if the bet does not see it."""
    dealer_blackjack: Flags

    @functools.cached_property
    def held(self) -> Flags:
        return np.asarray(self.cards != NO_CARD)

    @functools.cached_property
    def length(self) -> Integers:
        return np.asarray(self.held.sum(axis=1))

    @functools.cached_property
    def values(self) -> Integers:
        """These and the `ranks` are 0 where there is no card."""
        return np.asarray(CARD_VALUES[self.cards] * self.held)

    @functools.cached_property
    def ranks(self) -> Integers:
        return self.cards // 4 + 1

    @functools.cached_property
    def suits(self) -> Integers:
        """Where there is no card, the first card's."""
        return np.where(self.held, self.cards, self.cards[:, :1]) % 4

    @functools.cached_property
    def hard_total(self) -> Integers:
        return np.asarray(self.values.sum(axis=1))

    @functools.cached_property
    def total(self) -> Integers:
        is_soft = (self.values == ACE).any(axis=1) & (self.hard_total <= 11)
        return np.asarray(self.hard_total + 10 * is_soft)


@functools.cache
def all_hands(kind: str, hit_soft_17: bool) -> Hands:
    """Each two cards of the player's are listed twice: with a dealer's blackjack, and without."""
    if kind == PLAYER:
        cards = np.tile(_any_cards(2), (2, 1))
        return Hands(cards, np.full(len(cards), NO_CARD), np.arange(len(cards)) >= DECK**2)
    if kind == WITH_UPCARD:
        cards = _any_cards(3)
        return Hands(cards, cards[:, -1], np.zeros(len(cards), bool))

    finished = list(_dealer_s_values((), hit_soft_17))
    width = max(map(len, finished))
    values = np.array([hand + (0,) * (width - len(hand)) for hand in finished])
    lengths = (values > 0).sum(axis=1)
    parts = [np.where(values > 0, 4 * (values - 1), NO_CARD)[lengths > SPELLED_OUT]]
    for length in range(2, SPELLED_OUT + 1):
        is_finished = np.zeros((TEN + 1,) * length, bool)
        is_finished[*values[lengths == length, :length].T] = True
        cards = _any_cards(length)
        cards = cards[is_finished[*CARD_VALUES[cards].T]]
        parts.append(np.pad(cards, [(0, 0), (0, width - length)], constant_values=NO_CARD))
    cards = np.vstack(parts)
    first_two = np.sort(CARD_VALUES[cards[:, :2]], axis=1)
    return Hands(cards, cards[:, 0], (first_two == (ACE, TEN)).all(axis=1))


def _any_cards(length: int) -> Integers:
    return np.indices((DECK,) * length).reshape(length, -1).T


def _dealer_s_values(held: tuple[int, ...], hit_soft_17: bool) -> Iterator[tuple[int, ...]]:
    """Each way for the dealer to finish a hand that begins with these."""
    hard = sum(held)
    is_soft = ACE in held and hard <= 11
    if hard + 10 * is_soft >= 17 + (hit_soft_17 and is_soft):
        yield held
        return
    for value in range(ACE, TEN + 1):
        yield from _dealer_s_values((*held, value), hit_soft_17)
