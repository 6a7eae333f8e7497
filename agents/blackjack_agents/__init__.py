"""Blackjack players, an exact solver, and the statistics to compare them."""

from typing import TYPE_CHECKING

from blackjack_env import lazy

if TYPE_CHECKING:
    from blackjack_agents.agent import Agent
    from blackjack_agents.estimate import Estimate
    from blackjack_agents.evaluation import compare, evaluate
    from blackjack_agents.generated import basic_chart, effects_of_removal, index_plays
    from blackjack_agents.indices import IndexPlay
    from blackjack_agents.loading import load
    from blackjack_agents.mistakes import Regret, regret
    from blackjack_agents.perfect import Ceiling, ceiling
    from blackjack_agents.results import Comparison, Result
    from blackjack_agents.solver.api import dealer_outcomes, round_value, solve
    from blackjack_agents.trained import TrainedAgent

__getattr__ = lazy.exports(
    __name__,
    {
        "agent": ("Agent",),
        "estimate": ("Estimate",),
        "evaluation": ("compare", "evaluate"),
        "generated": ("basic_chart", "effects_of_removal", "index_plays"),
        "indices": ("IndexPlay",),
        "trained": ("TrainedAgent",),
        "loading": ("load",),
        "mistakes": ("Regret", "regret"),
        "perfect": ("Ceiling", "ceiling"),
        "results": ("Comparison", "Result"),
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
