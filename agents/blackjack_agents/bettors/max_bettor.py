"""Bettors who bet for the most money, whatever the risk. They set the tasks' ceilings."""

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from blackjack_agents.agent import Agent, Assembled
from blackjack_agents.parts import Amounts, Bettor
from blackjack_agents.players.chart_agent import with_basic_strategy
from blackjack_agents.players.learned.table_agent import ValueBettor
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import DECK
from blackjack_env.observation.released import V1
from blackjack_env.observation.sight import Sight
from blackjack_env.support.array_types import Floats, Observations

TRIP_BET_FACTOR = 16
"""On a trip, the bet is this times the edge times the money left. 8 and 32 both won less."""


class MaxBettor(Bettor):
    """The largest bet whenever `edge` is above zero. On a trip, less as its money runs low."""

    edge: Callable[[Sight], Amounts]

    def bet(self, sight: Sight) -> Amounts:
        if not (sight.on_a_trip and self.settings.bankroll):
            return np.where(self.edge(sight) > 0, self.settings.bets[-1], 0.0)
        return np.asarray(
            TRIP_BET_FACTOR * self.edge(sight) * sight.bankroll * self.settings.bankroll
        )


def without_a_price_of_risk(agent: Agent) -> Agent:
    """If its bets come from a table of hands, the agent betting to win the most. If not, itself."""
    if not isinstance(own := agent.parts.bettor, ValueBettor):
        return agent
    bold = MaxBettor.beside(own, edge=own.round_values)
    return Assembled(agent.name, replace(agent.parts, bettor=bold))


def bold_basic(observation: str, settings: Settings) -> Agent:
    """Basic strategy, betting by the effects of removal, or by what the count shows of them."""
    settings = settings.changed(observation=observation)
    edge = functools.partial(_linear_edge, settings, *_effects(settings.rules.main_game))
    return with_basic_strategy(MaxBettor(f"bold-basic-{observation}", settings).changed(edge=edge))


class LastRoundBettor:
    """A policy for the betting environment that bets by the last round's cards, and no others."""

    def __init__(self, settings: Settings) -> None:
        self._layout, (self._full, self._effects) = V1.layout(settings), _effects(settings.rules)

    def predict(self, observations: Observations) -> Floats:
        edges = self._full + Sight(observations, self._layout).shown @ self._effects
        return np.where(edges > 0, 1.0, -1.0)


@functools.lru_cache(maxsize=8)
def _effects(rules: Rules) -> tuple[float, Floats]:
    from blackjack_agents.solver.api import round_value
    from blackjack_agents.solver.strategy import effects_of_removal

    return round_value(rules=rules), np.array(effects_of_removal(rules))


def _linear_edge(settings: Settings, full: float, effects: Floats, sight: Sight) -> Amounts:
    """The edge of a `full` shoe, plus the effect of each card that is gone beyond its share.

    A count tells only the part of that which lies along its tags. So the effects are regressed on
    the centred tags, and the slope is multiplied by the count as a full shoe would have it.
    """
    shares = settings.rules.one_deck.shares
    if sight.kind == "composition":
        return np.asarray(full + settings.rules.cards * (shares - sight.shares) @ effects)
    system = settings.count_system
    tags = system.tags - shares @ system.tags
    per_tag = (shares * tags) @ effects / (shares @ tags**2)
    unseen = np.maximum(1 - sight.depth, 1 / DECK)
    whole_shoe = system.imbalance * settings.rules.decks
    surplus = (sight.running_count - system.pivot) / unseen + whole_shoe
    return np.asarray(full + per_tag * surplus)
