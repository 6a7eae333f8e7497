"""A second count, which says when to make a table's side bet."""

from typing import NamedTuple

import numpy as np

from blackjack_agents.side_count import true_counts
from blackjack_env.game.counts import CountSystem
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import TEN
from blackjack_env.kernel.record_types import Records
from blackjack_env.kernel.state import Strategy
from blackjack_env.observation.sight import Sight
from blackjack_env.support.array_types import Flags


class SideBetCount(NamedTuple):
    system: CountSystem
    direction: int
    """1 if it bets at its trigger and above, and -1 if at its trigger and below."""
    trigger: float | None
    """A true count, or an unbalanced system's running count. None if it never bets."""

    def says_to_bet(self, sight: Sight, settings: Settings) -> Flags:
        """By the observation `composition`, with the true count rounded as the settings say."""
        unseen = sight.unseen(settings.rules.cards)
        counts = self.direction * (self.system.pivot - unseen @ self.system.tags)
        if self.system.balanced:
            kept = np.column_stack([counts, np.zeros(len(counts)), unseen.sum(axis=1)])
            counts = true_counts(kept, settings, (), 0)
        return np.asarray(counts >= self.least_signal)

    @property
    def least_signal(self) -> float:
        """The least that the count times the direction can be, for a bet."""
        return np.inf if self.trigger is None else self.direction * self.trigger

    def add_to(self, strategy: Records[Strategy]) -> None:
        count = strategy[0].for_side_bet
        count.is_kept, count.balanced, count.trigger = True, self.system.balanced, self.least_signal
        count.pivot = self.direction * self.system.pivot
        count.tags[1 : TEN + 1] = np.multiply(self.direction, self.system.tags)

    @property
    def when(self) -> str:
        if self.trigger is None:
            return "never"
        kind = "true" if self.system.balanced else "running"
        return f"at {kind} count {self.trigger:+g} or {'more' if self.direction > 0 else 'less'}"

    def __str__(self) -> str:
        tags = self.system.written_tags(lambda tag: f"{tag:+g}" if tag else "0")
        return f"the tags {' '.join(tags)} for A to T, {self.when}"
