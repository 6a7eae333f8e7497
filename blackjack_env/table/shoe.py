"""Cards to shuffle and deal by hand."""

from collections.abc import Iterator
from typing import Any

from blackjack_env.engine.tables import Pit, fresh_seed
from blackjack_env.game.cards import Card
from blackjack_env.game.settings import Settings
from blackjack_env.kernel import single_moves
from blackjack_env.kernel.codes import Job


class Shoe:
    """Several decks, shuffled. With a seed, it deals the cards that the environment would.

    >>> shoe = Shoe(decks=2, seed=1)
    >>> card = shoe.deal()
    >>> len(shoe)
    103
    """

    def __init__(self, decks: int = 6, *, seed: int | None = None, count: Any = "hi-lo") -> None:
        settings = Settings().changed(decks=decks, count=count)
        self.decks = settings.rules.decks
        self._pit = Pit(settings, 1, Job.BET_AND_PLAY)
        self._pit.games["cut"] = settings.rules.cards
        self.shuffle(fresh_seed() if seed is None else seed)

    def shuffle(self, seed: int | None = None) -> None:
        """Take back every card and shuffle."""
        if seed is not None:
            self._pit.seed(seed)
        single_moves.shuffle(self._pit.tables, self._pit.games)
        single_moves.shuffle_ahead(self._pit.tables, self._pit.games)

    def deal(self) -> Card:
        if not len(self):
            raise IndexError("every card has been dealt; shuffle first")
        return Card.from_code(single_moves.deal_face_up(self._pit.tables, self._pit.games))

    @property
    def running_count(self) -> float:
        return single_moves.counts(self._pit.tables, self._pit.games)[0]

    @property
    def true_count(self) -> float:
        return single_moves.counts(self._pit.tables, self._pit.games)[1]

    def __len__(self) -> int:
        shoe = self._pit.tables[0].shoe
        return int(shoe.length) - int(shoe.dealt)

    def __iter__(self) -> Iterator[Card]:
        """The cards still to come, from the top."""
        shoe = self._pit.tables[0].shoe
        return map(Card.from_code, shoe.cards[shoe.dealt : shoe.length].tolist())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} cards>"


class Deck(Shoe):
    """The 52 cards, in order until shuffled.

    >>> print(Deck().deal())
    Ace of Clubs
    """

    def __init__(self, *, seed: int | None = None) -> None:
        super().__init__(1, seed=seed)
        self._pit.tables[0].shoe.cards[: len(self)].sort()
