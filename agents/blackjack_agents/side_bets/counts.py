"""Ways to choose the rounds for a side bet, and the search for the best whole tags."""

import functools
from typing import NamedTuple

import numpy as np

from blackjack_agents.invention.tags import VALUES, Tags, climb
from blackjack_agents.side_bet_count import SideBetCount
from blackjack_agents.side_bets.dealing import Rounds
from blackjack_agents.solver.correlations import correlation
from blackjack_env.game.counts import CountSystem
from blackjack_env.game.decks import Deck
from blackjack_env.game.side_bets.odds import OF_VALUE
from blackjack_env.kernel.codes import DECK
from blackjack_env.support.array_types import Flags, Floats

CLIMBS = 2
"""The search climbs by what tags win from so many starts, each with another tag for the tens."""
LEAST_WIN = 0.005
"""Tags that win fewer units than this in 100 rounds are no count."""
LARGEST_CARD_TAG = 10
APART = {"suits": np.arange(DECK) % 4, "ranks": np.arange(DECK) // 4}
"""The group of each card, where groups are counted apart."""
STEPS_IN_A_POINT = 10
"""A trigger for groups that are counted apart is in tenths of a percentage point."""


def _true_counts(running: Floats, rounds: Rounds) -> Floats:
    return np.asarray((running * rounds.deck.size / rounds.unseen.sum(axis=1)).round(9))


class LinearCount(SideBetCount):
    """With the exact true count, as it is priced."""

    def signal(self, rounds: Rounds) -> Floats:
        """The count before each round, times the direction."""
        count = self.direction * (self.system.pivot - rounds.unseen @ self.system.card_tags())
        return _true_counts(count, rounds) if self.system.balanced else count.round(9)

    def bets(self, rounds: Rounds) -> Flags:
        return self.signal(rounds) >= self.least_signal


class CardCount(NamedTuple):
    """A balanced count with a tag for each card, for a bet on one suit, colour or face."""

    tags: Floats
    trigger: float | None
    """A true count. None if it never bets."""

    def signal(self, rounds: Rounds) -> Floats:
        return _true_counts(-(rounds.unseen @ self.tags), rounds)

    def bets(self, rounds: Rounds) -> Flags:
        return self.signal(rounds) >= (np.inf if self.trigger is None else self.trigger)


class CountApart(NamedTuple):
    """It keeps a count of each suit or rank, and bets when the unseen cards are lopsided enough."""

    groups: str
    trigger: float | None
    """The chance, in percent, that two unseen cards are of one group. None if it never bets."""

    def signal(self, rounds: Rounds) -> Floats:
        """That chance is the sum of n * (n - 1) over the groups, divided by N * (N - 1)."""
        members = np.equal.outer(APART[self.groups], np.unique(APART[self.groups]))
        counts = (rounds.unseen @ members.astype(np.float32)).astype(float)
        cards = counts.sum(axis=1)
        chances = (counts * (counts - 1)).sum(axis=1) / (cards * (cards - 1)).clip(1)
        return np.asarray((100 * STEPS_IN_A_POINT * chances).round(9))

    def bets(self, rounds: Rounds) -> Flags:
        if self.trigger is None:
            return np.zeros(len(rounds.value), bool)
        return self.signal(rounds) >= round(self.trigger * STEPS_IN_A_POINT)


def direction_of(system: CountSystem, effects: Floats) -> int:
    """-1 if its tags run against the effects of removal, and it bets at low counts; or 1."""
    return -1 if _fit(system.tags, effects, system.deck) < 0 else 1


def with_trigger(
    system: CountSystem, trigger: float | None, effects: Floats, rounds: Rounds
) -> LinearCount:
    """By default its trigger is the best."""
    system = system.for_deck(rounds.deck)
    count = LinearCount(system, direction_of(system, effects), trigger)
    if (
        trigger is None
        and (best := _best_trigger(count.signal(rounds), rounds.value)[0]) is not None
    ):
        return count._replace(trigger=count.direction * best)
    return count


def by_card(effects: Floats, rounds: Rounds) -> CardCount:
    """Its tags are in proportion to the 52 effects of removal."""
    count = CardCount(LARGEST_CARD_TAG * effects / (np.abs(effects).max() or 1), None)
    return count._replace(trigger=_best_trigger(count.signal(rounds), rounds.value)[0])


def counted_apart(groups: str, rounds: Rounds) -> CountApart:
    best, _ = _best_trigger(CountApart(groups, None).signal(rounds), rounds.value)
    return CountApart(groups, None if best is None else best / STEPS_IN_A_POINT)


def best_tags(level: int, effects: Floats, rounds: Rounds) -> Tags:
    """Balanced whole tags, none beyond `level`: first the nearest to the effects, then by wins.

    They are all 0 if no tags are found that are worth keeping.
    """
    none = (0,) * VALUES
    if not effects.any():
        return none
    unseen = (rounds.unseen @ OF_VALUE.astype(np.float32)).astype(float)
    per_deck = -rounds.deck.size * unseen / unseen.sum(axis=1, keepdims=True)

    @functools.cache
    def win(tags: Tags) -> float:
        return _best_trigger(per_deck @ tags + 1e-9, rounds.value)[1]

    def fit(tags: Tags) -> float:
        return _fit(tags, effects, rounds.deck)

    starts = [
        climb(_evenly_balanced(ten, rounds.deck), level, fit) for ten in range(-level, level + 1)
    ]
    best_starts = sorted(starts, key=lambda tags: (win(tags), fit(tags)))[-CLIMBS:]
    found = [climb(tags, level, win) for tags in reversed(best_starts)]
    best = max(found, key=win)
    return best if 100 * win(best) >= LEAST_WIN * len(rounds.value) else none


def _evenly_balanced(ten: int, deck: Deck) -> Tags:
    each, left_over = divmod(-deck.tens_per_other * ten, VALUES - 1)
    return (*(each + (value < left_over) for value in range(VALUES - 1)), ten)


def _fit(tags: tuple[float, ...], effects: Floats, deck: Deck) -> float:
    """Their correlation, rounded so that tags which fit alike by symmetry are tied."""
    return round(correlation(tags, effects, deck.shares), 12)


def _best_trigger(signal: Floats, values: Floats) -> tuple[int | None, float]:
    """The whole number from which betting wins the most, and that win. None if nothing wins."""
    floors = np.floor(signal).astype(np.int64)
    highest = int(floors.max())
    wins = np.bincount(highest - floors, values).cumsum()
    best = int(wins.argmax())
    return (highest - best, float(wins[best])) if wins[best] > 0 else (None, 0.0)
