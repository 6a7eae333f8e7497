"""Playing cards: suits, ranks, and reading cards from the text that users write."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from blackjack_env.kernel.codes import CARD_VALUES
from blackjack_env.support import checks


class Suit(IntEnum):
    """A card's suit. It prints as its name."""

    CLUBS = 0
    DIAMONDS = 1
    HEARTS = 2
    SPADES = 3

    def __str__(self) -> str:
        return self.name.title()

    @property
    def symbol(self) -> str:
        """One of ♣, ♦, ♥ and ♠."""
        return "♣♦♥♠"[self]

    @property
    def is_red(self) -> bool:
        """Whether it is diamonds or hearts."""
        return self in (Suit.DIAMONDS, Suit.HEARTS)


class Rank(IntEnum):
    """A card's rank, from 1 for an ace to 13 for a king. For its points, see `Card.value`."""

    ACE = 1
    TWO = 2
    THREE = 3
    FOUR = 4
    FIVE = 5
    SIX = 6
    SEVEN = 7
    EIGHT = 8
    NINE = 9
    TEN = 10
    JACK = 11
    QUEEN = 12
    KING = 13

    def __str__(self) -> str:
        return self.symbol if self.symbol.isdigit() else self.name.title()

    @property
    def symbol(self) -> str:
        """The rank as printed in a card's corner: A, 2 to 10, J, Q or K."""
        return str(self.value) if Rank.TWO <= self <= Rank.TEN else self.name[0]


RANKS = {name: rank for rank in Rank for name in (rank.symbol, rank.name)}
RANKS |= {"T": Rank.TEN, "1": Rank.ACE, "11": Rank.ACE}
"""Each rank by every way to write it, in capitals."""
_ONE_CARD = "(?:10|[2-9ATJQK])[CDHS♣♦♥♠]?"
"""The pattern of a rank and perhaps a suit, for finding the cards in a word such as "AsKd"."""
_SUITS = {mark: suit for suit in Suit for mark in (suit.name[0], suit.symbol)}


@dataclass(frozen=True, order=True)
class Card:
    """One of a deck's 52 cards. Cards sort by rank, ace first, and then by suit.

    >>> print(Card.parse("Qc"))
    Queen of Clubs
    """

    rank: Rank
    suit: Suit

    def __post_init__(self) -> None:
        object.__setattr__(self, "rank", Rank(checks.whole_number("rank", self.rank, 1, 13)))
        object.__setattr__(self, "suit", Suit(checks.whole_number("suit", self.suit, 0, 3)))

    @classmethod
    def parse(cls, text: str) -> "Card":
        """The card written as a rank and a suit's letter or symbol: "Qc", "10h", "T♥"."""
        rank, suit = parse_rank_and_suit(text)
        if suit is None:
            raise ValueError(
                f"the card {checks.shown(text)} needs a suit: c, d, h or s, as in 'Qc'"
            )
        return cls(rank, suit)

    @classmethod
    def from_code(cls, code: int) -> "Card":
        """The card with this `code`."""
        return cls(Rank(int(code) // 4 + 1), Suit(int(code) % 4))

    @property
    def code(self) -> int:
        """The card's number in the kernel, 0 to 51."""
        return 4 * (self.rank - 1) + self.suit

    @property
    def value(self) -> int:
        """The card's points: 1 for an ace, 10 for a face card, and otherwise its number."""
        return int(CARD_VALUES[self.code])

    @property
    def symbol(self) -> str:
        """The card's rank and suit in symbols, such as "Q♣"."""
        return self.rank.symbol + self.suit.symbol

    def __str__(self) -> str:
        return f"{self.rank!s} of {self.suit!s}"

    def __repr__(self) -> str:
        return f"Card.parse('{self.rank.symbol}{self.suit.name[0].lower()}')"


Cards = str | Iterable[Card | str | int]
"""Cards as users write them: "T 9 6 Js", "T,6", "A7", or a list."""


def parse_rank_and_suit(card: Card | str | int) -> tuple[Rank, Suit | None]:
    if isinstance(card, Card):
        return card.rank, card.suit
    text = str(card.symbol if isinstance(card, Rank) else card).strip().upper()
    suit = _SUITS.get(text[-1:])
    rank = RANKS.get(text if suit is None else text[:-1])
    if rank is None:
        raise ValueError(
            f"{checks.shown(card)} is not a card; write a rank (A, 2 to 10, T, J, Q, K) "
            "and perhaps a suit (c, d, h, s), as in 'Qc'"
        )
    return rank, suit


def parse_cards(cards: Cards) -> list[tuple[Rank, Suit | None]]:
    if not isinstance(cards, Iterable):
        raise ValueError(
            f"cards must be text such as 'T 9 6 Js', or a list; got {checks.shown(cards)}"
        )
    if isinstance(cards, str):
        words = re.split(r"[\s,+/|-]+", cards)
        cards = [card for word in words if word for card in _split_into_cards(word)]
    return [parse_rank_and_suit(card) for card in cards]


def _split_into_cards(word: str) -> list[str]:
    """The cards in a word: "A7" and "88" are two each. Any other word is returned whole."""
    is_total = word.isdecimal() and len(word) == 2 and 12 <= int(word) <= 21
    if is_total or word.upper() in ("HARD", "SOFT"):
        raise ValueError("a total could be many hands; give the cards, as in T,6 or A7")
    cards = re.findall(_ONE_CARD, word, re.IGNORECASE)
    is_only_cards = "".join(cards) == word
    return cards if is_only_cards and word.upper() not in RANKS else [word]
