"""Betting correlation, playing efficiency and insurance correlation: how counts are compared.

The three figures follow Peter Griffin's The Theory of Blackjack.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from blackjack_agents.simulation.distributions import normal_cdf
from blackjack_agents.solver.strategy import effects_of_removal
from blackjack_env.game.chart import UPCARDS
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import ACE, DECK, FULL_SHARES, TEN, Action
from blackjack_env.solver.hands import ONE_CARD, UpcardSolver
from blackjack_env.support.array_types import Floats

PUBLISHED_RULES = Rules(decks=1, double_after_split=False, surrender="none")
"""The game for which the published figures were worked out."""
CARDS_LEFT = 20
"""Playing efficiency is measured with this many cards of the deck still unseen."""
DOUBLING_TOTALS = range(10, 12)
STIFF_TOTALS = range(12, 17)
_LEAST_DEVIATION = 1e-12
"""Keeps a count that says nothing about a play from causing a division by zero."""


class Correlations(NamedTuple):
    betting_correlation: float
    """The correlation of the tags with the effects of removal on a round's value."""
    playing_efficiency: float
    """The share that the count gets of all that could be gained by varying the play."""
    insurance_correlation: float
    """The correlation of the tags with the effects of removal on the insurance bet."""


class _CloseCall(NamedTuple):
    """A choice between a bolder play and a milder one, which the unseen cards can tip."""

    frequency: float
    """How often it comes up in a round."""
    lead: float
    """The bolder play's value less the milder one's, from a full deck."""
    effects: Floats
    """The change in the lead when one card is removed, ace to ten."""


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
    betting = correlation(tags, effects_of_removal(PUBLISHED_RULES))
    # Insurance depends only on the tens: removing one hurts it, and all other cards help alike.
    insurance = correlation(tags, -ONE_CARD[TEN])
    return Correlations(betting, _playing_efficiency(tags), insurance)


def correlation(
    tags: Sequence[float], effects: Sequence[float] | Floats, shares: Floats = FULL_SHARES
) -> float:
    """Pearson's correlation over the cards of a deck, or 0 if either side is constant."""
    covariance = np.cov(tags, effects, aweights=shares)
    deviations = np.sqrt(covariance[0, 0] * covariance[1, 1])
    return float(covariance[0, 1] / (deviations or 1))


def _playing_efficiency(tags: Sequence[float]) -> float:
    """The gain from varying the play by the count, over the gain from knowing every unseen card.

    With n of the deck's N cards unseen, a play's lead is taken to be normally distributed, with

        deviation = (standard deviation of its effects of removal) * sqrt((N - 1) * (N - n) / n)

    The part of the lead that a count predicts has that deviation times |correlation|.
    """
    counted = perfect = 0.0
    for frequency, lead, effects in _close_calls():
        effects_deviation = np.sqrt(np.cov(effects, aweights=FULL_SHARES, bias=True))
        deviation = effects_deviation * np.sqrt((DECK - 1) * (DECK - CARDS_LEFT) / CARDS_LEFT)
        predicted = deviation * abs(correlation(tags, effects))
        perfect += frequency * _gain_from_switching(deviation, abs(lead))
        counted += frequency * _gain_from_switching(predicted, abs(lead))
    return float(counted / perfect)


def _gain_from_switching(deviation: float, behind: float) -> float:
    """The mean gain from taking a play that is usually `behind` whenever it is ahead.

    For a normal X with mean -behind, and with z = behind / deviation,

        E[max(X, 0)] = deviation * (pdf(z) - z * cdf(-z))
    """
    z = behind / max(deviation, _LEAST_DEVIATION)
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return float(deviation * (density - z * normal_cdf(-z)))


@functools.cache
def _close_calls() -> list[_CloseCall]:
    """Insurance, hitting hard 12 to 16 and doubling 10 and 11, from one deck."""
    # A full deck, and then one that lacks a card of each value.
    decks = PUBLISHED_RULES.full_shoe - ONE_CARD
    insurance = np.array(
        [UpcardSolver(PUBLISHED_RULES, ACE).insurance_value(deck) for deck in decks]
    )
    calls = [_CloseCall(FULL_SHARES[ACE - 1], insurance[0], insurance[1:] - insurance[0])]
    for upcard in UPCARDS:
        solver = UpcardSolver(PUBLISHED_RULES, upcard)
        no_blackjack = np.array([1 - solver.blackjack_chance(deck) for deck in decks])
        for total, chance in _chances_of_totals(upcard).items():
            if total in DOUBLING_TOTALS:
                bolder, milder = Action.DOUBLE, Action.HIT
            else:
                bolder, milder = Action.HIT, Action.STAND
            values = np.array([solver.play_values(deck, total, aces=False)[0] for deck in decks])
            leads = (values[:, bolder] - values[:, milder]) / no_blackjack
            frequency = chance * FULL_SHARES[upcard - 1] * no_blackjack[0]
            calls.append(_CloseCall(frequency, leads[0], leads[1:] - leads[0]))
    return calls


def _chances_of_totals(upcard: int) -> dict[int, float]:
    """The chance of having to play each hard total from 10 to 16 against this upcard.

    The player hits 9 or less, doubles 10 and 11, and hits 12 to 16 except against 2 to 6. Only
    two cards can double, so only they count for 10 and 11. Hands that turn soft are left out.
    """
    shares = np.append([0, 0], FULL_SHARES[1:])  # indexed by value, without aces
    two_cards = np.convolve(shares, shares)  # indexed by total, up to 20
    chances = two_cards.copy()

    totals_hit = list(range(4, 10))
    if upcard == ACE or upcard >= 7:
        totals_hit += STIFF_TOTALS
    for total in totals_hit:
        draws = FULL_SHARES.copy()
        if total < 11:
            draws[ACE - 1] = 0  # an ace would make the hand soft
        chances[total + 1 : total + 11] += (chances[total] * draws)[: 20 - total]

    doubles = {total: float(two_cards[total]) for total in DOUBLING_TOTALS}
    stiffs = {total: float(chances[total]) for total in STIFF_TOTALS}
    return doubles | stiffs
