"""One agent's play with a ramp's bets."""

import copy
import math
from typing import NamedTuple, Self

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.indices import ALL_COUNTS
from blackjack_agents.players.chart_agent import (
    ChartAgent,
    bets_by_count,
    check_ramp,
    count_indexes,
    hands_by_count,
)
from blackjack_agents.players.counts_from_cards import chart_of
from blackjack_env.engine.observation import Sight
from blackjack_env.engine.policy import Prediction, Ramp, State
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import LOWEST_COUNT
from blackjack_env.support.arrays import Flags, Floats, Integers, Observations


class Wonging(NamedTuple):
    """A player comes in once the floored count reaches `enter`, and goes once it is under `leave`.

    With no `enter`, they start each shoe, and having gone they wait for the next.
    """

    enter: int | None = None
    leave: float = -math.inf

    @property
    def comes_and_goes(self) -> bool:
        return self != Wonging()

    def __str__(self) -> str:
        comes = "each shuffle" if self.enter is None else f"a count of {self.enter:+}"
        return f"from {comes} until the count is under {self.leave:+}"


ALWAYS = Wonging()


class RampBettor(Agent):
    """Plays the cards as another agent does, and bets by a ramp. While it is out, it bets 0."""

    ramp: Ramp

    def __init__(self, player: Agent, ramp: Ramp, settings: Settings, wonging: Wonging) -> None:
        super().__init__(player.name, settings)
        self.player, self.ramp, self.wonging = player, ramp, wonging
        self.affordable_rounds = player.affordable_rounds
        self.env_version = player.env_version
        self.has_memory = player.has_memory or wonging.comes_and_goes
        self.seeds_met = player.seeds_met

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        """The player is asked for bets too, so that its memory misses no step."""
        memory, is_in = state or (None, np.zeros(len(masks), bool))
        own = self.player.settings  # whose bets may be others, so it is shown its own smallest
        seen = sight.with_bets(own.smallest_bet, own).rows
        actions, memory = self.player.predict(seen, memory, starts)
        if len(rows := np.flatnonzero(sight.betting)):
            bettors = sight.only(rows)
            actions, is_in = actions.copy(), is_in.copy()
            is_in[rows] = self._is_in(bettors, is_in[rows])
            actions[rows] = self.bet_actions(self.bet(bettors) * is_in[rows], bettors, masks[rows])
        remembers = memory is not None or self.wonging.comes_and_goes
        return actions, (memory, is_in) if remembers else None

    def play(self, sight: Sight, legal: Flags) -> Integers:
        return self.player.play(sight, legal)

    def bet(self, sight: Sight) -> Floats:
        return bets_by_count(self.ramp, self.settings)[count_indexes(sight, self.settings)]

    @property
    def most_hands(self) -> int:
        return int(hands_by_count(self.ramp, self.settings).max())

    def hands_for(self, observations: Observations) -> Integers:
        counts = count_indexes(Sight(observations), self.settings)
        return hands_by_count(self.ramp, self.settings)[counts]

    def seated(self, settings: Settings) -> Self:
        check_ramp(self.name, self.ramp, settings)
        if self.wonging.comes_and_goes and 0 not in settings.bets:
            raise ValueError(f"{self.name} comes and goes, so it needs 0 among the bets")
        agent = super().seated(settings)
        agent.player = self.player.seated(settings.changed(bets=self.player.settings.bets))
        return agent

    def seeded(self, seed: int) -> Self:
        agent = copy.copy(self)
        agent.player = self.player.seeded(seed)
        return agent

    def _is_in(self, sight: Sight, was_in: Flags) -> Flags:
        if not self.wonging.comes_and_goes:
            return np.ones(len(was_in), bool)
        enter, leave = self.wonging
        shuffled = sight.depth == 0
        counts = ALL_COUNTS[count_indexes(sight, self.settings)]
        comes = shuffled if enter is None else counts >= enter
        return np.asarray((comes | (was_in & ~shuffled)) & (counts >= leave))


def ramped(agent: Agent, ramp: Ramp, bets: tuple[float, ...], wonging: Wonging) -> Agent:
    """A chart stays one where it can, and so stays fast."""
    if (chart := chart_of(agent)) and wonging.enter in (None, wonging.leave):
        settings = chart.settings.changed(bets=bets)
        if not wonging.comes_and_goes:
            return ChartAgent(agent.name, settings, chart.chart, chart.indices, ramp)
        if wonging.enter is not None:
            reached = [count for count in ramp if count <= wonging.enter]
            first = ramp[max(reached)] if reached else settings.bets[0]
            rest = {count: bet for count, bet in ramp.items() if count > wonging.enter}
            from_entry = {wonging.enter: first} | rest
            return ChartAgent(agent.name, settings, chart.chart, chart.indices, from_entry)
    player = chart or agent
    if not (player.fits("count") or player.fits("composition")):
        raise ValueError(f"a ramp needs the count, which {agent.name} is not shown")
    seeing = "count" if player.fits("count") else "composition"
    return RampBettor(player, ramp, player.settings.changed(observation=seeing, bets=bets), wonging)


def as_counter(agent: Agent) -> tuple[ChartAgent | None, Wonging]:
    """Its chart, indices and ramp, if those and when it plays are all there is to it."""
    if isinstance(agent, RampBettor) and (chart := chart_of(agent.player)):
        settings = chart.settings.changed(bets=agent.settings.bets)
        return ChartAgent(
            agent.name, settings, chart.chart, chart.indices, agent.ramp
        ), agent.wonging
    return chart_of(agent), ALWAYS


def at_bets(agent: Agent, bets: tuple[float, ...]) -> Agent:
    """One that `ramped` made, betting as before at a table that takes these amounts too."""
    if bets == agent.settings.bets:
        return agent
    moved = agent.seated(agent.settings.changed(bets=bets))
    moved.ramp = {LOWEST_COUNT: agent.settings.bets[0], **(agent.ramp or {})}
    return moved
