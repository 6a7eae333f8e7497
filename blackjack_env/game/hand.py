"""A hand of cards."""

from collections.abc import Iterator

import numpy as np

from blackjack_env.game.cards import Card, Cards, Suit, parse_cards
from blackjack_env.kernel import single_moves, state
from blackjack_env.kernel.records import allocate
from blackjack_env.support import checks

MOST_CARDS = 22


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
        return self._weigh()[0]

    @property
    def is_soft(self) -> bool:
        """Whether an ace counts eleven."""
        return self._weigh()[1]

    @property
    def is_hard(self) -> bool:
        """Whether no ace counts eleven."""
        return not self.is_soft

    @property
    def is_pair(self) -> bool:
        """Whether it is two cards of one value, such as a king and a ten."""
        return self._weigh()[2]

    @property
    def is_blackjack(self) -> bool:
        """Whether it is a two-card 21 that `natural` accepts, and is not from a split."""
        return self._weigh()[3] and not self.from_split

    @property
    def is_bust(self) -> bool:
        """Whether the total is over 21."""
        return self._weigh()[4]

    @property
    def label(self) -> str:
        """Such as "17", "soft 17", "blackjack" or "bust 24"."""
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

    def _weigh(self) -> tuple[int, bool, bool, bool, bool]:
        codes = np.array([card.code for card in self], np.int64)
        return single_moves.weigh(allocate(state.Hand), codes, self.natural == "black-jack")
