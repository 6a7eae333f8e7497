"""Agents that look every choice up in a table, and so can also run inside the kernel."""

import warnings
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import NDArray

from blackjack_agents.agent import Agent
from blackjack_agents.indices import IndexPlay, charts_by_count
from blackjack_agents.ramp import Ramp, Steps
from blackjack_env.game.basic_strategy import basic_strategy
from blackjack_env.game.chart import Chart
from blackjack_env.game.descriptions import unusual_rules
from blackjack_env.game.settings import Settings
from blackjack_env.internals.codes import BUST_TOTAL, COUNTS, FIRST_BET, LOWEST_COUNT, TEN
from blackjack_env.internals.compiled import Strategy, look_up, new_strategy
from blackjack_env.internals.policies import ChoosesHands
from blackjack_env.internals.tables import Records
from blackjack_env.observation.sight import Sight
from blackjack_env.support.array_types import Flags, Integers

_BITS = 1 << np.arange(FIRST_BET)
"""A mask times these is the set of legal actions, as the kernel holds it."""


def count_indexes(sight: Sight, settings: Settings) -> Integers:
    """Where each situation's count is in ALL_COUNTS."""
    if settings.observation == "basic":
        return np.full(len(sight.rows), -LOWEST_COUNT)
    counts = np.floor(sight.count(settings.count_system.balanced)).astype(np.int64)
    return np.clip(counts - LOWEST_COUNT, 0, COUNTS - 1)


class ChartAgent(Agent, ChoosesHands):
    """Plays a chart, departs from it at its indices, and bets by a ramp if it has one."""

    ramp: Ramp | None = None
    fits_its_ramp = False
    """Whether it works out the best ramp for each table, in place of being given one."""

    def __init__(
        self,
        name: str,
        settings: Settings,
        chart: Chart,
        indices: Iterable[IndexPlay] = (),
        ramp: Steps | None = None,
    ) -> None:
        self.chart, self.indices = chart, tuple(indices)
        counts = self.indices or ramp is not None or self.fits_its_ramp
        super().__init__(name, settings.changed(observation="count" if counts else "basic"))
        self.charts = charts_by_count(chart, self.indices)
        self._plays_only = new_strategy(self.charts, 0)
        if ramp is not None:
            self.ramp = Ramp(ramp)
        self._given_ramp.check_fits(name, self.settings)

    @property
    def goes_by_chart(self) -> bool:
        """False if a subclass makes any choice in a way of its own."""
        choices = ("predict", "act", "choose", "play", "bet", "bet_actions")
        own = {name: getattr(getattr(self, name), "__func__", None) for name in choices}
        return all(own[name] is getattr(ChartAgent, name) for name in choices)

    @property
    def strategy(self) -> Records[Strategy] | None:
        if not self.goes_by_chart:
            return None
        flat = self.settings.smallest_bet
        bets = flat if self.ramp is None else self.ramp.bets_by_count(self.settings)
        spots_out = self.most_hands - self._given_ramp.hands_by_count(self.settings)
        return new_strategy(self.charts, bets, spots_out)

    @property
    def most_hands(self) -> int:
        return int(self._given_ramp.hands_by_count(self.settings).max())

    def hands_for(self, sight: Sight) -> Integers:
        by_count = self._given_ramp.hands_by_count(self.settings)
        return by_count[count_indexes(sight, self.settings)]

    def play(self, sight: Sight, legal: Flags) -> Integers:
        return self._look_up(sight, legal, count_indexes(sight, self.settings))

    def play_at(self, sight: Sight, legal: Flags, count: int) -> Integers:
        """`play`, as if these hands were met at this floored count."""
        index = min(max(count - LOWEST_COUNT, 0), COUNTS - 1)
        return self._look_up(sight, legal, np.full(len(legal), index))

    def _look_up(self, sight: Sight, legal: Flags, count_indexes: Integers) -> Integers:
        total, upcard = sight.total, sight.upcard
        if min(total.min(), upcard.min()) < 0 or total.max() > BUST_TOTAL or upcard.max() > TEN:
            raise ValueError("this is not an observation of a hand; is it scaled or normalised?")
        hand = np.minimum(total, 21), sight.soft, sight.pair
        short = self.settings.rules.charlie - sight.cards
        situations = count_indexes, *hand, upcard, legal @ _BITS, short
        actions = np.zeros(len(legal), np.int64)
        look_up(self._plays_only, np.column_stack(situations), actions)
        return actions

    def bet(self, sight: Sight) -> NDArray[np.float64] | None:
        if self.ramp is None:
            return None
        return self.ramp.bets_by_count(self.settings)[count_indexes(sight, self.settings)]

    def seated(self, settings: Settings) -> Self:
        usual, needed = basic_strategy(self.settings.rules), basic_strategy(settings.rules)
        follows_rules = self.fits_its_ramp or np.array_equal(self.chart, usual)
        house_rules_differ = unusual_rules(self.settings.rules) != unusual_rules(settings.rules)
        if follows_rules and (house_rules_differ or not np.array_equal(usual, needed)):
            warnings.warn(
                f"{self.name} keeps its chart for {self.settings.rules} at {settings.rules}; "
                "load it with these rules to get theirs",
                stacklevel=2,
            )
        agent = super().seated(settings)
        self._given_ramp.check_fits(self.name, agent.settings)
        return agent

    @property
    def _given_ramp(self) -> Ramp:
        """Empty if it fits its own, which suits any table and is slow to ask for."""
        return Ramp({}) if self.fits_its_ramp or self.ramp is None else self.ramp
