"""Blackjack players, an exact solver, and the statistics to compare them."""

from typing import TYPE_CHECKING

from blackjack_env import lazy

if TYPE_CHECKING:
    from blackjack_agents.agent import Agent
    from blackjack_agents.evaluation.ceiling import Ceiling, ceiling
    from blackjack_agents.evaluation.compare import compare, evaluate
    from blackjack_agents.evaluation.regret import Regret, regret
    from blackjack_agents.evaluation.results import Comparison, Result
    from blackjack_agents.indices import IndexPlay
    from blackjack_agents.loading import load
    from blackjack_agents.players.trained import TrainedAgent
    from blackjack_agents.simulation.estimate import Estimate
    from blackjack_agents.solver.api import dealer_outcomes, round_value, solve
    from blackjack_agents.solver.strategy import basic_chart, effects_of_removal, index_plays

__getattr__ = lazy.exports(
    __name__,
    {
        "agent": ("Agent",),
        "simulation.estimate": ("Estimate",),
        "evaluation.compare": ("compare", "evaluate"),
        "solver.strategy": ("basic_chart", "effects_of_removal", "index_plays"),
        "indices": ("IndexPlay",),
        "players.trained": ("TrainedAgent",),
        "loading": ("load",),
        "evaluation.regret": ("Regret", "regret"),
        "evaluation.ceiling": ("Ceiling", "ceiling"),
        "evaluation.results": ("Comparison", "Result"),
        "solver.api": ("dealer_outcomes", "round_value", "solve"),
    },
)

__all__ = [
    "Agent",
    "Ceiling",
    "Comparison",
    "Estimate",
    "IndexPlay",
    "Regret",
    "Result",
    "TrainedAgent",
    "basic_chart",
    "ceiling",
    "compare",
    "dealer_outcomes",
    "effects_of_removal",
    "evaluate",
    "index_plays",
    "load",
    "regret",
    "round_value",
    "solve",
]
