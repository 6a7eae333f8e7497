"""Side counts: a second count, of one or two values, that adjusts the first for some choices."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from blackjack_agents.indices import Choice, IndexPlay, choice_of
from blackjack_env.engine.kernel_settings import add_side_count, new_counting
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import COUNTS, LOWEST_COUNT
from blackjack_env.kernel.record_types import Records
from blackjack_env.kernel.side_count import adjusted_counts
from blackjack_env.kernel.state import Strategy
from blackjack_env.observation.sight import Sight
from blackjack_env.support.array_types import Floats, Integers

HEAVIEST_WEIGHT = 100
PLURALS = ("aces", "twos", "threes", "fours", "fives", "sixes", "sevens", "eights", "nines", "tens")


@dataclass(frozen=True)
class SideCount:
    """The cards that a counter keeps a second count of, and what they do to the first.

    The surplus is how many more of them are unseen than so many decks would usually hold. For a bet
    or for an index, the surplus times a weight is added to the running count before it is divided.
    """

    values: tuple[int, ...]
    """The cards' values, where an ace is 1."""
    bet: int
    """The weight for bets."""
    plays: Mapping[Choice, int] = field(default_factory=dict)
    """The weights of the indices that have one. `weight_for` looks them up."""

    def weight_for(self, play: IndexPlay) -> int:
        """The weight for this index, which is 0 if it goes by the main count alone."""
        return self.plays.get(choice_of(play), 0)

    def __str__(self) -> str:
        return " and ".join(PLURALS[value - 1] for value in self.values)


def side_tags(values: tuple[int, ...]) -> Floats:
    """By value, from ace to ten: 1 if it is counted on the side."""
    return np.isin(np.arange(1, 11), values).astype(float)


def adjusted_tags(
    tags: ArrayLike, values: tuple[int, ...], weight: int, shares: Floats
) -> tuple[float, ...]:
    """The tags of the one count that equals the running count plus `weight` times the surplus.

    A side card that is seen lowers the surplus by 1, and every card that is seen raises it by the
    side cards' part of a deck's `shares`.
    """
    side = side_tags(values)
    return tuple((np.asarray(tags) + weight * (shares @ side - side)).tolist())


def counts_in(sight: Sight, settings: Settings, values: tuple[int, ...]) -> Floats:
    """For each observation: the running count, the side cards unseen, and all the cards unseen."""
    cards = settings.rules.cards
    side_cards = sight.unseen(cards) @ side_tags(values) if values else np.zeros(len(sight.rows))
    return np.column_stack([sight.running_count, side_cards, np.rint((1 - sight.depth) * cards)])


def true_counts(counts: Floats, settings: Settings, values: tuple[int, ...], weight: int) -> Floats:
    """For rows such as `counts_in` gives, adjusted, and rounded as the settings say."""
    adjusted = np.zeros(len(counts))
    adjusted_counts(new_counting(settings, values), float(weight), counts, adjusted)
    return adjusted


def counting_on_the_side(
    strategy: Records[Strategy], side: SideCount | None, settings: Settings, weights: ArrayLike = 0
) -> Records[Strategy]:
    """The strategy, after any side count has been added to it with its plays' `weights`."""
    if side:
        add_side_count(strategy, new_counting(settings, side.values), side.bet, weights)
    return strategy


def count_indexes(
    sight: Sight, settings: Settings, side: SideCount | None = None, weight: int | None = None
) -> Integers:
    """Where each situation's count is in ALL_COUNTS. The weight is by default that for bets."""
    if side:
        kept = counts_in(sight, settings, side.values)
        adjusted = true_counts(kept, settings, side.values, side.bet if weight is None else weight)
        counts = adjusted.astype(np.float32)  # as the kernel does, before it floors a count
    else:
        counts = sight.count(settings.count_system.balanced)
    return np.clip(np.floor(counts).astype(np.int64) - LOWEST_COUNT, 0, COUNTS - 1)
