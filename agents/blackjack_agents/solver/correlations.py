"""The three figures by which counts are compared, after Peter Griffin's The Theory of Blackjack."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from blackjack_agents.solver.hands import ONE, UpcardSolver
from blackjack_agents.solver.strategy import effects_of_removal
from blackjack_env.game.chart import UPCARDS
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import ACE, DECK, FULL_SHARES, TEN, Action
from blackjack_env.support.arrays import Floats

GAME = Rules(decks=1, double_after_split=False, surrender="none")
CARDS_LEFT = 20
"""Of one deck, for playing efficiency."""


class Correlations(NamedTuple):
    betting_correlation: float
    """Of the tags with the effects of removal on a round."""
    playing_efficiency: float
    """The share that the count gets of all that could be gained by varying the play."""
    insurance_correlation: float


def correlations(count: Any = "hi-lo") -> Correlations:
    """How well a count suits betting, playing and insuring, in the game of published figures.

    That game has one deck, no doubling after a split and no surrender.

    Args:
        count: a system's name, or any ten tags, ace to ten.

    Returns:
        A named tuple of `betting_correlation`, `playing_efficiency` and `insurance_correlation`.
        Each is 1 at best.
    """
    tags = Settings(count=count).count_system.tags
    betting = correlation(tags, effects_of_removal(GAME))
    return Correlations(betting, _playing_efficiency(tags), correlation(tags, -ONE[TEN]))


def correlation(tags: Sequence[float], effects: Sequence[float] | Floats) -> float:
    """Over the cards of a deck."""
    covariance = np.cov(tags, effects, aweights=FULL_SHARES)
    return float(covariance[0, 1] / (np.sqrt(covariance[0, 0] * covariance[1, 1]) or 1))


def _playing_efficiency(tags: Sequence[float]) -> float:
    """A play's gain over the usual one is taken to be normal. A count sees part of its swing."""
    from scipy.special import ndtr

    def gain(swing: float, behind: float) -> float:
        z = behind / max(swing, 1e-12)
        return float(swing * (np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) - z * ndtr(-z)))

    counted = perfect = 0.0
    for chance, lead, effects in _close_calls():
        spread = np.sqrt(np.cov(effects, aweights=FULL_SHARES, bias=True))
        swing = spread * np.sqrt((DECK - 1) * (DECK - CARDS_LEFT) / CARDS_LEFT)
        perfect += chance * gain(swing, abs(lead))
        counted += chance * gain(swing * abs(correlation(tags, effects)), abs(lead))
    return float(counted / perfect)


@functools.cache
def _close_calls() -> list[tuple[float, float, Floats]]:
    """Insurance, hitting hard 12 to 16 and doubling 10 and 11, from one deck.

    For each: how often it comes up, the bolder play's lead, and the effects of removal on that.
    """
    rules, calls = GAME, []
    decks = rules.full_shoe - ONE
    insurance = np.array([UpcardSolver(rules, ACE).insurance(deck) for deck in decks])
    calls.append((1 / 13, insurance[0], insurance[1:] - insurance[0]))
    for upcard in UPCARDS:
        for total, chance in _chances_of_totals(upcard).items():
            bolder = Action.DOUBLE if total < 12 else Action.HIT
            values = np.array(
                [UpcardSolver(rules, upcard).play_values(deck, total, False)[0] for deck in decks]
            )
            played = _no_blackjack(upcard, decks)
            leads = (values[:, bolder] - values[:, bolder - 1]) / played
            frequency = chance * FULL_SHARES[upcard - 1] * played[0]
            calls.append((frequency, leads[0], leads[1:] - leads[0]))
    return calls


def _no_blackjack(upcard: int, decks: Floats) -> Floats:
    return np.array([1 - UpcardSolver(GAME, upcard).blackjack(deck) for deck in decks])


def _chances_of_totals(upcard: int) -> dict[int, float]:
    """Of meeting each hard total, for a player who draws to 12 against 2 to 6, and else to 17."""
    shares = np.append([0, 0], FULL_SHARES[1:])  # by value, and an ace would make the hand soft
    chances = np.convolve(shares, shares)
    two_cards = chances.copy()
    for total in (*range(4, 10), *range(12, 17 if upcard in (ACE, *range(7, 11)) else 12)):
        draws = FULL_SHARES * (np.arange(10) > 0 if total < 11 else 1)
        chances[total + 1 : total + 11] += (chances[total] * draws)[: 20 - total]
    return {total: float((two_cards if total < 12 else chances)[total]) for total in range(10, 17)}
