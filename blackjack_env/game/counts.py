"""Card-counting systems. The tags are the published ones, as collected by QFIT."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from blackjack_env.game.decks import STANDARD, Deck
from blackjack_env.kernel.codes import CARD_VALUES
from blackjack_env.support import checks

_SEVENS = slice(24, 28)
"""The card codes of the sevens of clubs, diamonds, hearts and spades."""


@dataclass(frozen=True)
class CountSystem:
    """A way to count: each card seen adds its tag to the running count."""

    tags: tuple[float, ...]
    """What a card of each value adds to the running count, from ace to ten."""
    pivot: float = 0
    """The running count after the last card of a shoe."""
    red_sevens_only: bool = False
    """The sevens' tag is an average: red ones count double, and black ones nothing."""
    deck: Deck = field(default=STANDARD, repr=False)
    """The one that is counted.

    :meta private:
    """

    @property
    def imbalance(self) -> float:
        """The sum of one deck's tags."""
        return round(float(self.deck.by_value @ self.tags), 9) + 0.0

    @property
    def balanced(self) -> bool:
        """Whether it is used as a true count: its tags add up to zero, in this or a standard deck.

        So Hi-Lo starts a Spanish shoe at a true count of -4, as if the ten-spots had been dealt.
        """
        return not (self.imbalance and round(float(STANDARD.by_value @ self.tags), 9))

    def for_deck(self, deck: Deck) -> "CountSystem":
        """The same tags, to count another deck with.

        :meta private:
        """
        return self if deck == self.deck else replace(self, deck=deck)

    @property
    def level(self) -> float:
        """How widely the system's counts swing, with Hi-Lo as 1.

        level = sqrt(variance of a card's tag / variance of a card's Hi-Lo tag). Ten of the 13
        ranks have a Hi-Lo tag of 1 or -1, so that variance is 10 / 13. Tags that are all alike
        get a level of 1, which is safe to divide by.
        """
        deviations = self.tags - self.deck.shares @ self.tags
        variance = self.deck.shares @ deviations**2
        return float(np.sqrt(variance * 13 / 10)) or 1.0

    def initial_count(self, decks: int) -> float:
        """The running count after a shuffle, chosen so that a whole shoe ends at the pivot."""
        return self.pivot - self.imbalance * decks + 0.0  # adding 0.0 turns -0.0 into 0.0

    def written_tags(self, write: Callable[[float], str]) -> list[str]:
        """From ace to ten, as a player is told them."""
        tags = [write(tag) for tag in self.tags]
        if self.red_sevens_only:
            tags[6] = f"red {write(2 * self.tags[6])}"
        return tags

    def card_tags(self) -> NDArray[np.float64]:
        """The tag of each of the 52 cards."""
        tags: NDArray[np.float64] = np.array(self.tags, float)[CARD_VALUES - 1]
        if self.red_sevens_only:
            tags[_SEVENS] *= (0, 2, 2, 0)  # clubs, diamonds, hearts, spades
        return tags


COUNT_SYSTEMS: Mapping[str, CountSystem] = {
    "hi-lo": CountSystem((-1, 1, 1, 1, 1, 1, 0, 0, 0, -1)),
    "ko": CountSystem((-1, 1, 1, 1, 1, 1, 1, 0, 0, -1), pivot=4),
    "hi-opt-i": CountSystem((0, 0, 1, 1, 1, 1, 0, 0, 0, -1)),
    "hi-opt-ii": CountSystem((0, 1, 1, 2, 2, 1, 1, 0, 0, -2)),
    "omega-ii": CountSystem((0, 1, 1, 2, 2, 2, 1, 0, -1, -2)),
    "zen": CountSystem((-1, 1, 1, 2, 2, 2, 1, 0, 0, -2)),
    "mentor": CountSystem((-1, 1, 2, 2, 2, 2, 1, 0, -1, -2)),
    "wong-halves": CountSystem((-1, 0.5, 1, 1, 1.5, 1, 0.5, 0, -0.5, -1)),
    "red-7": CountSystem((-1, 1, 1, 1, 1, 1, 0.5, 0, 0, -1), red_sevens_only=True),
}
"""The counts that `count=` takes by name. Each has ten `tags`, for ace to ten."""

_OTHER_NAMES = {
    "knockout": "ko",
    "hiopt1": "hi-opt-i",
    "hiopt2": "hi-opt-ii",
    "omega2": "omega-ii",
    "halves": "wong-halves",
    "redseven": "red-7",
}

_OTHERS_PUBLISHED = {"the Revere Point Count": (-2, 1, 2, 2, 2, 2, 1, 0, 0, -2)}

Count = str | tuple[float, ...]


def checked_count(count: object) -> Count:
    """A system's name as COUNT_SYSTEMS spells it, or ten tags.

    >>> checked_count("Hi-Opt II")
    'hi-opt-ii'
    """
    if isinstance(count, str):
        names = {name.replace("-", ""): name for name in COUNT_SYSTEMS}
        names |= _OTHER_NAMES
        squeezed = "".join(filter(str.isalnum, count.lower())).removesuffix("count")
        return checks.one_of("count", names.get(squeezed, count), COUNT_SYSTEMS)
    tags = checks.listed("count", count, "ten tags for A to T, or a system's name")
    if len(tags) != 10:
        raise ValueError(f"count needs ten tags, for A to T; got {len(tags)}")
    return tuple(checks.number("each tag of count", tag, -100, 100) for tag in tags)


def published_as(tags: tuple[float, ...]) -> str | None:
    """The name of a published system that has these tags, or a multiple of them.

    >>> published_as((-2, 1, 2, 2, 3, 2, 1, 0, -1, -2))
    'wong-halves'
    """
    known = {name: system.tags for name, system in COUNT_SYSTEMS.items()} | _OTHERS_PUBLISHED
    for name, others in known.items():
        if np.allclose(np.multiply(tags, max(others)), np.multiply(others, max(tags))) and any(
            tags
        ):
            return name
    return None


def count_system(count: Count) -> CountSystem:
    """The system with this name or these tags.

    Tags that match a known system's get its pivot. Any others get a pivot of 0.
    """
    if isinstance(count, str):
        return COUNT_SYSTEMS[count]
    for system in COUNT_SYSTEMS.values():
        if system.tags == count:
            return CountSystem(count, system.pivot)
    return CountSystem(count)
