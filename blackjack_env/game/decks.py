"""What one deck holds. A shoe is several alike."""

import functools
from dataclasses import dataclass

import numpy as np

from blackjack_env.game.cards import Card, Rank
from blackjack_env.kernel.codes import CARD_VALUES, DECK
from blackjack_env.support.array_types import Floats, Integers


@dataclass(frozen=True)
class Deck:
    name: str
    lacks: tuple[Rank, ...] = ()

    @functools.cached_property
    def cards(self) -> Integers:
        """How many it has of each of the 52, by their codes."""
        return np.array([Card.from_code(code).rank not in self.lacks for code in range(DECK)], int)

    def __str__(self) -> str:
        return f"{self.name.title() if self.lacks else self.name} deck"

    @property
    def number(self) -> int:
        """Its place in DECKS, by which compiled code looks it up."""
        return list(DECKS).index(self.name)

    @functools.cached_property
    def size(self) -> int:
        return int(self.cards.sum())

    @functools.cached_property
    def by_value(self) -> Floats:
        """How many it has of each value, ace to ten."""
        return np.bincount(CARD_VALUES, self.cards)[1:].astype(float)

    @property
    def tens_per_other(self) -> int:
        """How many ten-value cards it has, for each card of another value."""
        return int(self.by_value[-1] // self.by_value[0])

    @functools.cached_property
    def shares(self) -> Floats:
        return self.by_value / self.size


STANDARD = Deck("standard")
DECKS = {deck.name: deck for deck in (STANDARD, Deck("spanish", lacks=(Rank.TEN,)))}
