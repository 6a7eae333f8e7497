"""What a count would tell a player, and the search for the best one.

The unseen shares are taken to be Gaussian at each depth. A running count then gives their mean, and
so every play's value and the round's, with no simulation.
"""

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from blackjack_agents.indices import ALL_COUNTS
from blackjack_agents.invention.decision_values import SPREAD, DecisionValues, swing
from blackjack_agents.players.ramp_fitting import best_bets
from blackjack_env.kernel.codes import DECK, FULL_SHARES
from blackjack_env.support.arrays import Floats, Integers

Tags = tuple[int, ...]

RAREST = 2e-5
"""Counts that come up less often than this are left out."""


class AlongTheCount(NamedTuple):
    """For each floored true count that comes up."""

    counts: Integers
    chances: Floats
    plain: Floats
    """A round's value with the usual plays."""
    values: Floats
    """By choice, action and count."""


def along(tags: Tags, decisions: DecisionValues, worth: Floats) -> AlongTheCount:
    cards, left, weights = (
        decisions.agent.settings.rules.cards,
        decisions.cards_left,
        np.array(tags),
    )
    variance = weights @ SPREAD @ weights
    direction = SPREAD @ weights / variance  # in which the count moves the shares
    deviations = left * np.sqrt(variance * swing(cards, left))
    reach = int(4.5 * deviations.max()) + 1
    running = np.arange(-reach, reach + 1)[:, None]
    chances = np.exp(-0.5 * (running / deviations) ** 2)
    chances /= chances.sum(axis=0) * len(left)
    terms = decisions.terms(np.outer(-running / left, direction), np.tile(left, len(running)))

    # What the count does not tell adds to the products among the terms, through its variance.
    sizes, axes = np.linalg.eigh(SPREAD - variance * np.outer(direction, direction))
    corners = np.vstack([axes.T, -axes.T]) * np.sqrt(10 * np.tile(sizes.clip(0), 2))[:, None]
    spread_out = np.sqrt(swing(cards, left))[:, None, None] * corners
    at_corners = decisions.terms(spread_out.reshape(-1, 10), left.repeat(len(corners)))
    scattered = at_corners.reshape(len(left), len(corners), -1).mean(axis=1)
    centred = decisions.terms(np.zeros((len(left), 10)), left)
    terms += np.tile(scattered - centred, (len(running), 1))

    floored = np.floor(running * DECK / left).clip(ALL_COUNTS[0], ALL_COUNTS[-1]).ravel()
    at_count = (floored == ALL_COUNTS[:, None]) * chances.ravel()
    common = at_count.sum(axis=1) > RAREST
    totals = at_count[common].sum(axis=1)
    means = at_count[common] @ terms / totals[:, None]
    uncounted = decisions.tilts - np.outer(decisions.tilts @ weights, direction)
    return AlongTheCount(
        ALL_COUNTS[common], totals, means @ worth, decisions.values(means, uncounted)
    )


def best_tags(level: int, decisions: DecisionValues, worth: Floats) -> Tags:
    """Balanced whole tags, none beyond `level`, found by moving one point at a time."""

    @functools.cache
    def merit(tags: Tags) -> float:
        """In proportion to SCORE; or where nothing wins, the loss at a flat bet."""
        count = along(tags, decisions, worth)
        edges = count.plain + decisions.gains(count.values)
        bets, _ = best_bets(
            count.chances, edges, np.ones(len(edges)), decisions.agent.settings.bets
        )
        win = count.chances @ (bets * edges)
        return float(win * abs(win) / (count.chances @ bets**2))

    def climb(tags: Tags) -> Tags:
        better = max(_neighbours(tags, level), key=merit, default=tags)
        return climb(better) if merit(better) > merit(tags) else tags

    removals = (FULL_SHARES - np.eye(10)) / decisions.agent.settings.rules.cards
    effects = decisions.terms(removals, np.full(10, decisions.cards_left.mean())) @ worth
    effects -= FULL_SHARES @ effects
    starts = [_rounded(effects, -ten, level) for ten in range(1, level + 1)]
    return max(map(climb, sorted(starts, key=merit)[-2:]), key=merit)


def _rounded(effects: Floats, ten: int, level: int) -> Tags:
    """The effects as whole tags that balance this one for the tens."""
    wanted = effects[:9] * abs(ten / effects[9])
    tags = np.clip(np.rint(wanted), -level, level)
    while excess := np.sign(tags.sum() + 4 * ten):
        overshoots = np.where(excess * tags > -level, excess * (tags - wanted), -np.inf)
        tags[overshoots.argmax()] -= excess
    return (*map(int, tags), ten)


def _neighbours(tags: Tags, level: int) -> Iterator[Tags]:
    for giver, taker in itertools.permutations(range(9), 2):
        if tags[giver] > -level and tags[taker] < level:
            yield tuple(tag - (at == giver) + (at == taker) for at, tag in enumerate(tags))
