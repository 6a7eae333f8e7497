"""A hand of cards for use from Python. The kernel adds it up, so it agrees with the game."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from blackjack_env.game.cards import Card, Cards, Suit, parse_cards
from blackjack_env.kernel import single_moves, state
from blackjack_env.kernel.record_types import allocate
from blackjack_env.support import checks

MOST_CARDS = 22
"""No hand can be longer: 21 aces, and the card that busts them."""


class _Summary(NamedTuple):
    """What the kernel makes of a hand's cards."""

    total: int
    is_soft: bool
    is_pair: bool
    is_natural: bool
    is_bust: bool


class Hand:
    """Up to 22 cards, and what they add up to.

    Args:
        cards: text such as "As 6d" or "A7", or a list. A card with no suit is a heart.
        natural: which two-card 21s are blackjacks, as in `Rules`.
        from_split: whether the hand came from a split, and so cannot be a blackjack.

    >>> hand = Hand("As 6d")
    >>> hand.total, hand.is_soft
    (17, True)
    >>> hand.add("T")
    >>> print(hand)
    A♠ 6♦ 10♥ (17)
    """

    def __init__(
        self, cards: Cards = (), *, natural: str = "any", from_split: bool = False
    ) -> None:
        self.natural = checks.one_of("natural", natural, ("any", "black-jack"))
        self.from_split = from_split
        self.cards: tuple[Card, ...] = ()
        self._take(cards)

    def add(self, card: Card | str) -> None:
        """Take one more card."""
        self._take([card])

    @property
    def total(self) -> int:
        """The points, with one ace as eleven when that fits."""
        return self._summary().total

    @property
    def is_soft(self) -> bool:
        """Whether an ace counts eleven."""
        return self._summary().is_soft

    @property
    def is_hard(self) -> bool:
        """Whether no ace counts eleven."""
        return not self.is_soft

    @property
    def is_pair(self) -> bool:
        """Whether it is two cards of one value, such as a king and a ten."""
        return self._summary().is_pair

    @property
    def is_blackjack(self) -> bool:
        """Whether it is a two-card 21 that `natural` accepts, and is not from a split."""
        return self._summary().is_natural and not self.from_split

    @property
    def is_bust(self) -> bool:
        """Whether the total is over 21."""
        return self._summary().is_bust

    @property
    def label(self) -> str:
        """The hand in a word or two, such as "17", "soft 17", "blackjack" or "bust 24"."""
        if self.is_blackjack:
            return "blackjack"
        if self.is_bust:
            return f"bust {self.total}"
        return f"soft {self.total}" if self.is_soft and self.total < 21 else str(self.total)

    def __len__(self) -> int:
        return len(self.cards)

    def __iter__(self) -> Iterator[Card]:
        return iter(self.cards)

    def __str__(self) -> str:
        return f"{' '.join(card.symbol for card in self)} ({self.label})"

    def __repr__(self) -> str:
        return f"Hand({' '.join(card.symbol for card in self)!r})"

    def _take(self, cards: Cards) -> None:
        parsed = parse_cards(cards)
        if len(self.cards) + len(parsed) > MOST_CARDS:
            raise ValueError(f"a hand holds at most {MOST_CARDS} cards")
        self.cards += tuple(
            Card(rank, Suit.HEARTS if suit is None else suit) for rank, suit in parsed
        )

    def _summary(self) -> _Summary:
        codes = np.array([card.code for card in self], np.int64)
        needs_black_jack = self.natural == "black-jack"
        return _Summary(*single_moves.summarize_hand(allocate(state.Hand), codes, needs_black_jack))
