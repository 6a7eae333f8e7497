"""The search for a main count and a side count together.

It has thousands of pairs to rank, so it takes every value to be linear in x, the unseen shares less
their usual values. With f the `covariance_factor`, C the `share_covariance` and A the two rows of
tags, the counts are L z * sqrt(f), where L L' = A C A' and z is a pair of standard Gaussians. A
value with the slopes e then has the mean

    its value in a neutral shoe + sqrt(f) * (e C A' inverse(L')) . z

L is lower triangular, so the first of z is the main count alone, and the second is what the side
count adds to it.
"""

import functools
import itertools

import numpy as np

from blackjack_agents.invention.decision_values import (
    DecisionValues,
    covariance_factor,
)
from blackjack_agents.invention.tags import BEST_STARTS, VALUES, Tags, climb, first_guesses
from blackjack_agents.ramp import best_bets
from blackjack_agents.side_count import SideCount, side_tags
from blackjack_env.engine.actions import nearest_amounts
from blackjack_env.support.array_types import Floats

SIDE_COUNTS = (*((value,) for value in range(1, 10)), (6, 7), (7, 8), (8, 9))
"""The values that are tried as a side count: any one but the tens, or two of the middle ones."""
SIDE_PLAYS = 16
"""The most indices that use the side count."""
DEPARTURES = 150
"""Only so many departures from the usual play are weighed: those that could gain most."""
PROBE = 0.01
"""How far a share is moved, to find a slope."""
DEPTH_STRIDE = 4
_MAIN_POINTS, _SIDE_POINTS = np.linspace(-3.6, 3.6, 25), np.linspace(-2.7, 2.7, 7)


def best_counts(level: int, decisions: DecisionValues, worth: Floats) -> tuple[Tags, SideCount]:
    """The best main tags and side count that a hill climb finds, with its weight for bets."""
    starts = first_guesses(level, decisions, worth)[-BEST_STARTS:]
    model = _LinearModel(decisions, worth, starts[-1])
    found = {}
    for values, start in itertools.product(SIDE_COUNTS, starts):
        merit = functools.cache(functools.partial(model.merit, values))
        tags = climb(start, level, merit)
        found[tags, values] = merit(tags)
    tags, values = max(found, key=found.__getitem__)
    return tags, SideCount(values, model.weight_for_bets(values, tags))


class _LinearModel:
    """The round's value and each departure's gain, as linear in x, at some points of z and f."""

    def __init__(self, decisions: DecisionValues, worth: Floats, usual_tags: Tags) -> None:
        settings, left = decisions.agent.settings, decisions.cards_left
        self._bets, self._covariance = settings.bets, decisions.share_covariance
        at_some_depths = left[DEPTH_STRIDE // 2 :: DEPTH_STRIDE]
        scales = np.sqrt(covariance_factor(settings.rules.cards, at_some_depths))
        scale, main, side = np.array([*itertools.product(scales, _MAIN_POINTS, _SIDE_POINTS)]).T
        self._points = scale * np.array([main, side])
        self._chances = np.exp(-(main**2 + side**2) / 2)
        self._chances /= self._chances.sum()

        moves = PROBE * (np.eye(VALUES) - decisions.deck.shares)
        probes = np.vstack([np.zeros(VALUES), moves, -moves])
        terms = decisions.terms(probes, np.full(len(probes), left.mean()))
        self._round, self._round_slopes = _level_and_slopes(terms @ worth)

        values = decisions.values(terms, decisions.share_shifts)
        usual = values[np.arange(len(values)), decisions.usual_values.argmax(axis=1)]
        decision, action = np.nonzero(decisions.allowed)
        gains = (values[decision, action] - usual[decision]) * decisions.frequencies[decision, None]
        levels, slopes = _level_and_slopes(gains)
        variances = ((slopes @ self._covariance) * slopes).sum(axis=1).clip(0)
        spreads = scales.mean() * np.sqrt(variances)
        promise = spreads * np.exp(-((levels / (spreads + 1e-30)) ** 2) / 2)
        kept = np.argsort(-promise)[:DEPARTURES]
        self._gains, self._gain_slopes = levels[kept, None], slopes[kept]

        edges, _ = self._edges(SIDE_COUNTS[0], usual_tags)
        _, price = best_bets(self._chances, edges, np.ones(len(edges)), self._bets)
        self._price = price or 1 / self._bets[-1]

    def merit(self, values: tuple[int, ...], tags: Tags) -> float:
        """win - price * E[bet**2], with the best bets, at about the price that maximises SCORE."""
        edges, side_gains = self._edges(values, tags)
        bets = nearest_amounts(edges / (2 * self._price), self._bets)
        from_the_side = np.sort(side_gains @ (self._chances * bets))[-SIDE_PLAYS:].sum()
        return float(self._chances @ (bets * edges - self._price * bets**2) + from_the_side)

    def weight_for_bets(self, values: tuple[int, ...], tags: Tags) -> int:
        """From the regression of the round's value on both counts.

        The running count is minus the unseen cards' tags, and the surplus is plus their side tags.
        """
        both = np.array([tags, side_tags(values)])
        covariances = both @ self._covariance
        on_main, on_side = np.linalg.solve(covariances @ both.T, covariances @ self._round_slopes)
        return round(float(-on_side / on_main))

    def _edges(self, values: tuple[int, ...], tags: Tags) -> tuple[Floats, Floats]:
        """At each point: the edge with plays by the main count, and what the side adds to each."""
        both = np.array([tags, side_tags(values)])
        covariances = both @ self._covariance
        to_z = np.linalg.solve(np.linalg.cholesky(covariances @ both.T), covariances).T
        loadings = self._gain_slopes @ to_z
        by_main = np.maximum(self._gains + loadings[:, :1] * self._points[0], 0)
        by_both = np.maximum(self._gains + loadings @ self._points, 0)
        edges = self._round + self._round_slopes @ to_z @ self._points + by_main.sum(axis=0)
        return edges, by_both - by_main


def _level_and_slopes(at_probes: Floats) -> tuple[Floats, Floats]:
    """The last axis holds a value in a neutral shoe, then with each share raised, then lowered."""
    raised, lowered = at_probes[..., 1 : 1 + VALUES], at_probes[..., 1 + VALUES :]
    return at_probes[..., 0], (raised - lowered) / (2 * PROBE)
