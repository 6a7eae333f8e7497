"""Agents that look every choice up in a table, and so can also run inside the kernel."""

import warnings
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import NDArray

from blackjack_agents.agent import Agent
from blackjack_agents.indices import ALL_COUNTS, IndexPlay, charts_by_count
from blackjack_env.engine.game_record import new_strategy
from blackjack_env.engine.observation import Sight
from blackjack_env.engine.policy import Ramp
from blackjack_env.game.basic_strategy import basic_strategy
from blackjack_env.game.chart import Chart
from blackjack_env.game.settings import Settings
from blackjack_env.game.wording import unusual_rules
from blackjack_env.kernel.codes import COUNTS, FIRST_BET, LOWEST_COUNT
from blackjack_env.kernel.records import Records
from blackjack_env.kernel.state import Strategy
from blackjack_env.kernel.strategy import look_up
from blackjack_env.support.arrays import Flags, Integers, Observations

_BITS = 1 << np.arange(FIRST_BET)


def bets_by_count(ramp: Ramp, settings: Settings) -> NDArray[np.float64]:
    """The ramp's bet for each of ALL_COUNTS."""
    bets = np.full(COUNTS, float(settings.bets[0]))
    for count, bet in sorted(ramp.items()):
        bets[count <= ALL_COUNTS] = bet
    return bets


class OnHands(float):
    """A ramp's bet that goes on each of several hands. Its other bets then go on one."""

    hands: int

    @classmethod
    def of(cls, hands: int, bet: float) -> "OnHands":
        made = cls(bet)
        made.hands = hands
        return made


def hands_by_count(ramp: Ramp, settings: Settings) -> Integers:
    """For each of ALL_COUNTS: the table's, unless the ramp has its own."""
    steps = sorted(ramp.items())
    if not any(isinstance(bet, OnHands) for _, bet in steps):
        return np.full(COUNTS, settings.hands)
    hands = np.ones(COUNTS, np.int64)
    for count, bet in steps:
        hands[count <= ALL_COUNTS] = bet.hands if isinstance(bet, OnHands) else 1
    return hands


def check_ramp(name: str, ramp: Ramp, settings: Settings) -> None:
    """The table must take each of its bets, and have seats for its hands."""
    hands = settings.changed(hands=int(hands_by_count(ramp, settings).max())).hands
    if settings.hands not in (1, hands):
        raise ValueError(
            f"{name}'s ramp plays up to {hands} hands, not {settings.hands}; "
            "leave hands out, or change the ramp"
        )
    if missing := set(ramp.values()) - set(settings.bets):
        bets = ",".join(f"{bet:g}" for bet in sorted(set(ramp.values())))
        raise ValueError(
            f"{name} bets {min(missing):g}, which the table does not allow; what is the "
            f"table's minimum, which it bets below a count of {min(ramp):+}? Set bets to that "
            f"minimum and then {bets}"
        )


def count_indexes(sight: Sight, settings: Settings) -> Integers:
    """Where each situation's count is in ALL_COUNTS."""
    if settings.observation == "basic":
        return np.full(len(sight.rows), -LOWEST_COUNT)
    counts = np.floor(sight.count(settings.count_system.balanced)).astype(np.int64)
    return np.clip(counts - LOWEST_COUNT, 0, COUNTS - 1)


class ChartAgent(Agent):
    """Plays a chart, departs from it at its indices, and bets by a ramp if it has one."""

    fits_its_ramp = False

    def __init__(
        self,
        name: str,
        settings: Settings,
        chart: Chart,
        indices: Iterable[IndexPlay] = (),
        ramp: Ramp | None = None,
    ) -> None:
        self.chart, self.indices = chart, tuple(indices)
        counts = self.indices or ramp is not None or self.fits_its_ramp
        super().__init__(name, settings.changed(observation="count" if counts else "basic"))
        self.charts = charts_by_count(chart, self.indices)
        self._flat = new_strategy(self.charts, 0)
        if ramp is not None:
            self.ramp = ramp
        check_ramp(name, self._given_ramp, self.settings)

    @property
    def goes_by_chart(self) -> bool:
        """False if a subclass makes any choice in a way of its own."""
        choices = ("predict", "choose", "play", "bet", "bet_actions")
        own = {name: getattr(getattr(self, name), "__func__", None) for name in choices}
        return all(own[name] is getattr(ChartAgent, name) for name in choices)

    @property
    def strategy(self) -> Records[Strategy] | None:
        if not self.goes_by_chart:
            return None
        flat = self.settings.smallest_bet
        bets = flat if self.ramp is None else bets_by_count(self.ramp, self.settings)
        spots_out = self.most_hands - hands_by_count(self._given_ramp, self.settings)
        return new_strategy(self.charts, bets, spots_out)

    @property
    def most_hands(self) -> int:
        return int(hands_by_count(self._given_ramp, self.settings).max())

    def hands_for(self, observations: Observations) -> Integers:
        by_count = hands_by_count(self._given_ramp, self.settings)
        return by_count[count_indexes(Sight(observations), self.settings)]

    def play(self, sight: Sight, legal: Flags) -> Integers:
        total, upcard = sight.total, sight.upcard
        if min(total.min(), upcard.min()) < 0 or total.max() > 22 or upcard.max() > 10:
            raise ValueError("this is not an observation of a hand; is it scaled or normalised?")
        hand = np.minimum(total, 21), sight.soft, sight.pair
        short = self.settings.rules.charlie - sight.cards
        situations = count_indexes(sight, self.settings), *hand, upcard, legal @ _BITS, short
        actions = np.zeros(len(legal), np.int64)
        look_up(self._flat, np.column_stack(situations), actions)
        return actions

    def bet(self, sight: Sight) -> NDArray[np.float64] | None:
        if self.ramp is None:
            return None
        return bets_by_count(self.ramp, self.settings)[count_indexes(sight, self.settings)]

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
        check_ramp(self.name, self._given_ramp, agent.settings)
        return agent

    @property
    def _given_ramp(self) -> Ramp:
        """Empty if it fits its own, which suits any table and is slow to ask for."""
        return {} if self.fits_its_ramp or self.ramp is None else self.ramp
