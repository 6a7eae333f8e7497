"""What a count with given tags would tell a player, and the search for the best tags.

The shares of the unseen cards are taken to be Gaussian at each depth of the shoe. A running count
then gives their mean, and so every play's value and the round's, with no simulation.

A shoe is described by the agent's `terms`, in which its values are linear. Throughout, `worth` is
the weights for which `terms @ worth` is the value of a round with the usual plays.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from blackjack_agents.indices import ALL_COUNTS
from blackjack_agents.invention.decision_values import (
    DecisionValues,
    covariance_factor,
)
from blackjack_agents.ramp import best_bets
from blackjack_env.game.decks import Deck
from blackjack_env.support.array_types import Floats, Integers

Tags = tuple[int, ...]
"""What each card adds to the running count, ace to ten."""

RAREST = 2e-5
"""Counts that come up less often than this are left out."""
REACH = 4.5
"""Running counts are followed out to this many standard deviations."""
BEST_STARTS = 2
"""The search climbs from this many of its first guesses."""
VALUES = 10
"""The number of card values, and so of tags. The last is for the tens."""


class CountProfile(NamedTuple):
    """How often each floored true count comes up, and what rounds and plays are worth there."""

    counts: Integers
    chances: Floats
    plain: Floats
    """A round's value at each count, with the usual plays."""
    values: Floats
    """Each play's value, by choice, action and count."""


def count_profile(tags: Sequence[float], decisions: DecisionValues, worth: Floats) -> CountProfile:
    """The profile of a balanced count, averaged over the depths of the shoe.

    Let x be the unseen shares less their usual values, and t the tags. With `left` cards unseen,
    x has covariance f * C, where f is the `covariance_factor` and C is `share_covariance`. The
    running count is `-left * (t @ x)`. So

        variance of the running count = left**2 * f * (t @ C @ t)
        E[x | running count] = -(running count / left) * direction
        direction = C @ t / (t @ C @ t)
    """
    cards = decisions.agent.settings.rules.cards
    left = decisions.cards_left
    weights = np.array(tags)
    variance = weights @ decisions.share_covariance @ weights
    direction = decisions.share_covariance @ weights / variance

    # The chance of each running count (a row) at each depth (a column), and the terms there.
    deviations = left * np.sqrt(variance * covariance_factor(cards, left))
    reach = int(REACH * deviations.max()) + 1
    # Whole tags give whole running counts. Any others are stood for by the middles between those.
    running = np.arange(-reach, reach + 1)[:, None] + (0.5 if np.mod(weights, 1).any() else 0)
    chances = np.exp(-0.5 * (running / deviations) ** 2)
    chances /= chances.sum(axis=0) * len(left)
    terms = decisions.terms(np.outer(-running / left, direction), np.tile(left, len(running)))
    uncounted_covariance = decisions.share_covariance - variance * np.outer(direction, direction)
    terms += np.tile(_terms_from_variance(uncounted_covariance, decisions), (len(running), 1))

    # Average the terms over the running counts and depths that give each floored true count.
    floored = (
        np.floor(running * decisions.deck.size / left).clip(ALL_COUNTS[0], ALL_COUNTS[-1]).ravel()
    )
    at_count = (floored == ALL_COUNTS[:, None]) * chances.ravel()
    common = at_count.sum(axis=1) > RAREST
    count_chances = at_count[common].sum(axis=1)
    mean_terms = at_count[common] @ terms / count_chances[:, None]

    # The count already includes the cards on the table, so take that part out of their effect.
    uncounted_tilts = decisions.share_shifts - np.outer(decisions.share_shifts @ weights, direction)
    return CountProfile(
        counts=ALL_COUNTS[common],
        chances=count_chances,
        plain=mean_terms @ worth,
        values=decisions.values(mean_terms, uncounted_tilts),
    )


def _terms_from_variance(covariance: Floats, decisions: DecisionValues) -> Floats:
    """At each depth, what shares add to the mean terms, if their covariance is f times this.

    Some terms are products of shares, so their means depend on the variance that the count leaves.
    It is stood in for by sigma points: one at plus and one at minus sqrt(VALUES * eigenvalue) along
    each eigenvector. These points have mean zero and the right covariance.
    """
    cards, left = decisions.agent.settings.rules.cards, decisions.cards_left
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    distances = np.sqrt(VALUES * np.tile(eigenvalues.clip(0), 2))
    points = np.vstack([eigenvectors.T, -eigenvectors.T]) * distances[:, None]
    points_by_depth = np.sqrt(covariance_factor(cards, left))[:, None, None] * points
    at_points = decisions.terms(points_by_depth.reshape(-1, VALUES), left.repeat(len(points)))
    mean_at_points = at_points.reshape(len(left), len(points), -1).mean(axis=1)
    at_centre = decisions.terms(np.zeros((len(left), VALUES)), left)
    return np.asarray(mean_at_points - at_centre)


def best_tags(level: int, decisions: DecisionValues, worth: Floats) -> Tags:
    """The best balanced whole tags, none beyond `level`, that a hill climb finds."""

    @functools.cache
    def merit(tags: Tags) -> float:
        """win * |win| / E[bet**2], where `win` is the mean win in a round with the best bets.

        That is in proportion to SCORE. Where nothing wins, it is minus the squared loss on a flat
        bet, so that losing tags can still be ranked.
        """
        count = count_profile(tags, decisions, worth)
        edges = count.plain + decisions.gains(count.values)
        bets, _ = best_bets(
            count.chances, edges, np.ones(len(edges)), decisions.agent.settings.bets
        )
        win = count.chances @ (bets * edges)
        return float(win * abs(win) / (count.chances @ bets**2))

    best_starts = sorted(first_guesses(level, decisions, worth), key=merit)[-BEST_STARTS:]
    return max((climb(tags, level, merit) for tags in best_starts), key=merit)


def climb(tags: Tags, level: int, merit: Callable[[Tags], float]) -> Tags:
    better = max(_neighbours(tags, level), key=merit, default=tags)
    return climb(better, level, merit) if merit(better) > merit(tags) else tags


def first_guesses(level: int, decisions: DecisionValues, worth: Floats) -> list[Tags]:
    """Tags that follow the effects of removal, scaled to each possible tag for the tens."""
    removals = (decisions.deck.shares - np.eye(VALUES)) / decisions.agent.settings.rules.cards
    effects = decisions.terms(removals, np.full(VALUES, decisions.cards_left.mean())) @ worth
    effects -= decisions.deck.shares @ effects
    return [_rounded(effects, -ten, level, decisions.deck) for ten in range(1, level + 1)]


def _rounded(effects: Floats, ten: int, level: int, deck: Deck) -> Tags:
    """Balanced whole tags that follow the effects of removal, with `ten` as the tens' tag."""
    wanted = effects[:-1] * abs(ten / effects[-1])
    tags = np.clip(np.rint(wanted), -level, level)
    # Until a deck sums to zero, move back by one the tag that rounding took furthest the wrong
    # way. `excess` is 1 if the sum is too high, and -1 if it is too low.
    while excess := np.sign(tags.sum() + deck.tens_per_other * ten):
        can_move = excess * tags > -level
        overshoots = np.where(can_move, excess * (tags - wanted), -np.inf)
        tags[overshoots.argmax()] -= excess
    return (*map(int, tags), ten)


def _neighbours(tags: Tags, level: int) -> Iterator[Tags]:
    """The tags that come of moving one point between two values other than ten."""
    for giver, taker in itertools.permutations(range(VALUES - 1), 2):
        if tags[giver] > -level and tags[taker] < level:
            moved = list(tags)
            moved[giver] -= 1
            moved[taker] += 1
            yield tuple(moved)
