"""The ceiling: the best edge and the best SCORE that a table allows."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from blackjack_agents.evaluation.near_perfect import near_perfect
from blackjack_agents.evaluation.optimality import Shortfall, score_of
from blackjack_agents.simulation.estimate import Estimate
from blackjack_env.game.settings import Settings
from blackjack_env.support import checks

_FEWEST_STATES = 90
_PLAYS_PER_STATE = 20
"""So many plays are solved for each shoe, at a flat bet and again at the table's."""


@dataclass(frozen=True)
class Ceiling:
    """The best that can be done at a table, from `ceiling`."""

    flat_edge: Estimate
    """The edge of perfect play at a flat bet, with insurance, as a fraction."""
    score: Estimate
    """The best SCORE of any plays and bets that the table allows. Such plays allow for risk.
    It is NaN where nothing wins."""


def ceiling(
    rules: Any = None,
    *,
    seed: int = 0,
    states: int = 750,
    rounds: int = 30_000_000,
    progress: Callable[[int, int], None] | None = None,
    **keywords: Any,
) -> Ceiling:
    """What a player who knew every unseen card's value, but not their order, would earn.

    It is the result of a player that is nearly perfect, and so meets nearly the same shoes, plus
    what the solver finds that player to lose.

    Args:
        rules: with any other environment keywords, the table. It must be for one hand.
        seed: chooses the shoes.
        states: how many shoes are solved exactly, at least 90. These take most of the time.
        rounds: how many that player plays.
        progress: called with the states solved and the states in all.
    """
    settings = Settings().changed(rules=rules, **keywords)
    settings.rules.refuse_a_side_bet("the ceiling")
    if settings.hands > 1:
        raise ValueError("the ceiling is known only for one hand; leave hands out")
    states = checks.whole_number("states", states, _FEWEST_STATES)
    rounds, seed = checks.whole_number("rounds", rounds, 1), checks.whole_number("seed", seed, 0)
    solved = itertools.count(1)

    def solved_one(*_: int) -> None:
        if progress:
            progress(next(solved), states)

    player, plays = near_perfect(settings, states // 3, seed, solved_one), _PLAYS_PER_STATE * states
    solved = itertools.count(states // 3 + 1)  # its own may have come from the cache
    flat = player.seated(settings.changed(bets=(1,)))
    most = Shortfall.of(flat, plays, 0, seed, solved_one, more_rounds=rounds, weighs_risk=False)
    best = Shortfall.of(player, plays, states - states // 3, seed, solved_one, more_rounds=rounds)
    score = best.estimate(lambda _, perfect: score_of(perfect))
    return Ceiling(
        flat_edge=most.estimate(lambda _, perfect: float(perfect[0])),
        score=score if score.value > 0 else Estimate(math.nan, math.nan),
    )
