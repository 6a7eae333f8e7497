"""A counter who is shown only the cards as they fall."""

from typing import Self

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.players.chart_agent import ChartAgent
from blackjack_env.engine.layouts import Layout
from blackjack_env.engine.observation import Sight
from blackjack_env.engine.policy import Prediction, Ramp, State
from blackjack_env.game.settings import Settings
from blackjack_env.kernel import features
from blackjack_env.kernel.codes import DECK
from blackjack_env.support.arrays import Flags, Integers


class CountsFromCards(Agent):
    """It keeps the running count and the exact true count, and bets and plays as `counter`."""

    has_memory = True

    def __init__(self, counter: ChartAgent) -> None:
        super().__init__(counter.name, counter.settings.changed(observation="cards"))
        self.counter = counter

    @property
    def ramp(self) -> Ramp | None:  # type: ignore[override]
        return self.counter.ramp

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        """Its state is the sum of the tags and the number of the cards that it has seen."""
        system, rules, shown = self.settings.count_system, self.settings.rules, sight.shown
        news = np.column_stack([shown @ system.tags, shown.sum(axis=1)]).astype(float)
        gone = np.rint(sight.depth * rules.cards).astype(float)
        tally = news if state is None else state + news
        tally = np.where(tally[:, 1:] > gone[:, None], news, tally)  # the shoe has been shuffled

        running = system.initial_count(rules.decks) + tally[:, 0]
        rows = sight.rows[:, : Layout("count").width].copy()
        rows[:, features.RUNNING_COUNT.at] = running * features.RUNNING_COUNT.scale
        true = running * DECK / np.maximum(rules.cards - gone, 1)
        rows[:, features.TRUE_COUNT.at] = true * features.TRUE_COUNT.scale
        return self.counter.choose(Sight(rows), masks, None, starts)[0], tally

    def play(self, sight: Sight, legal: Flags) -> Integers:
        return self.counter.play(sight, legal)

    def seated(self, settings: Settings) -> Self:
        agent = super().seated(settings)
        agent.counter = self.counter.seated(settings)
        return agent


def chart_of(agent: Agent) -> ChartAgent | None:
    """The chart, indices and ramp that make all of an agent's choices, if any do."""
    chart = agent.counter if isinstance(agent, CountsFromCards) else agent
    return chart if isinstance(chart, ChartAgent) and chart.goes_by_chart else None
