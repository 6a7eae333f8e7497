"""The update's label for a slope, summed over every way that a small shoe can fall."""

import functools
from collections import defaultdict

import numpy as np
import pytest

from blackjack_agents.players.learned.hand_table import (
    FIRST_PEEK_ROW,
    FIRST_PLAY_ROW,
    ROUND_ROW,
    new_squares,
)
from blackjack_agents.players.learned.rows import Row
from blackjack_env import Action, Settings
from blackjack_env.kernel.codes import FIRST_BET, FULL_SHARES
from blackjack_env.kernel.record_types import allocate
from blackjack_env.observation.released import V1
from blackjack_env.observation.sight import encode
from blackjack_train.likelihood_ratio.running_means import FORGETTING, PRIOR_VISITS
from blackjack_train.likelihood_ratio.side_bet import new_sums
from blackjack_train.likelihood_ratio.step import Learned
from blackjack_train.likelihood_ratio.update import LikelihoodRatioUpdate, Transitions

SHOE = (3, 0, 0, 0, 0, 5, 0, 0, 6, 12)
SETTINGS = Settings().changed(observation="composition", decks=1)
LAYOUT = V1.layout(SETTINGS)
ROOTS = np.sqrt(FULL_SHARES)
FIRST_RATE = FORGETTING / (1 + PRIOR_VISITS)


def draws(shoe):
    for index in np.flatnonzero(shoe):
        yield (
            shoe[index] / sum(shoe),
            index + 1,
            (*shoe[:index], shoe[index] - 1, *shoe[index + 1 :]),
        )


def total(cards):
    return sum(cards) + 10 * (1 in cards and sum(cards) <= 11)


def dealer_s_endings(shoe, cards):
    if total(cards) >= 17:
        yield 1.0, cards, shoe
        return
    for chance, card, rest in draws(shoe):
        for later, *ending in dealer_s_endings(rest, (*cards, card)):
            yield chance * later, *ending


def deals(shoe):
    """The player always stands. Each deal has its chance, hand, upcard, shoe and endings.

    An ending has its chance, payout and shoe. Those that the peek finds have no decision.
    """
    for first, one, after_one in draws(shoe):
        for second, up, after_up in draws(after_one):
            for third, two, left in draws(after_up):
                mine, at_once, played = total((one, two)), [], []
                for chance, cards, rest in dealer_s_endings(left, (up,)):
                    theirs = total(cards)
                    if total(cards[:2]) == 21:
                        at_once.append((chance, -1.0 * (mine < 21), rest))
                    else:
                        played.append(
                            (chance, 1.0 if theirs > 21 else np.sign(mine - theirs), rest)
                        )
                yield first * second * third, mine, up, left, at_once, played


def value(shoe):
    return sum(
        chance * later * paid
        for chance, _, _, _, at_once, played in deals(shoe)
        for later, paid, _ in at_once + played
    )


def measures(shoe):
    return (np.array(shoe) / sum(shoe) - FULL_SHARES) / ROOTS


@functools.cache
def seen(shoe, hand=None, up=None):
    shown = {"betting": 1}
    if hand:
        shown = {
            "legal": np.arange(FIRST_BET) <= Action.HIT,
            "total": hand,
            "upcard": up,
            "cards": 2,
        }
    shares = np.array(shoe) / sum(shoe)
    return encode(LAYOUT, 1, depth=1 - sum(shoe) / 52, shares=shares, **shown).rows


class Learner:
    """The real update, at one table, asked for the label of one step at a time."""

    def __init__(self, allows_for_peek):
        self.rows = allocate(Row, FIRST_PLAY_ROW + 280 * FIRST_BET)
        squares = np.zeros((*new_squares(SETTINGS.rules).shape, 2))
        learned = Learned(self.rows, squares, np.zeros((9, 11)), np.zeros(2, np.int64), new_sums(0))
        self.update = LikelihoodRatioUpdate(
            learned, SETTINGS, LAYOUT, 1, slope=0.3, curved=False, exploration=1e-9
        )
        self.update.plan = self.update.plan._replace(allows_for_peek=allows_for_peek)
        self.rows["level"][FIRST_PLAY_ROW + Action.HIT :: FIRST_BET] = -9  # so it stands

    def label(self, row, before, after, paid, over):
        touched = [row, *range(FIRST_PEEK_ROW, FIRST_PLAY_ROW)]
        kept = self.rows[touched]
        self.update.begin(before)
        self.update.learn(
            Transitions(after, after, np.array([paid], float), np.zeros(1), np.array([over]), [])
        )
        label = self.rows["slopes"][row] / FIRST_RATE
        self.rows[touched] = kept
        return label


def learned_effects(peek):
    """The mean score to come is known "by upcard", as it is learned, or "by deal", or "none"."""
    learner, every_deal = Learner(peek != "none"), list(deals(SHOE))
    rows, expected = learner.rows, np.zeros(10)
    rows["level"][ROUND_ROW] = value(SHOE)

    to_come, chances = defaultdict(float), defaultdict(float)
    for chance, _, up, left, _, played in every_deal:
        kind = (up, left) if peek == "by deal" else up
        for later, _, rest in played:
            to_come[kind] += chance * later * (sum(left) - 1) * (measures(left) - measures(rest))
            chances[kind] += chance * later

    for chance, hand, up, left, at_once, played in every_deal:
        for later, paid, rest in at_once:
            label = learner.label(ROUND_ROW, seen(SHOE), seen(rest), paid, True)
            expected += chance * later * label

        kind = (up, left) if peek == "by deal" else up
        rows["slopes"][FIRST_PEEK_ROW + up - 1] = to_come[kind] / chances[kind]

        # The decision's row is given its true value, and the mean of its own labels.
        row = FIRST_PLAY_ROW + ((hand - 4) * 10 + up - 1) * FIRST_BET + Action.STAND
        goes_on = sum(later for later, _, _ in played)
        rows["level"][row] = sum(later * paid for later, paid, _ in played) / goes_on
        rows["slopes"][row] = 0
        mean_label = sum(
            later / goes_on * learner.label(row, seen(left, hand, up), seen(rest), paid, True)
            for later, paid, rest in played
        )
        plenty = np.array(left) / sum(left) / FULL_SHARES
        rows["slopes"][row] = mean_label / np.where(plenty, plenty, np.inf)
        rows["level"][row] -= rows["slopes"][row] @ measures(left)
        label = learner.label(ROUND_ROW, seen(SHOE), seen(left, hand, up), 0, False)
        expected += chance * goes_on * label

    held = np.flatnonzero(SHOE)
    return -(expected * ROOTS)[held] * sum(SHOE) / (np.array(SHOE)[held] * (sum(SHOE) - 1))


def test_the_mean_label_is_the_effect_of_removal():
    exact = np.array([value(rest) - value(SHOE) for _, _, rest in draws(SHOE)])
    largest = np.abs(exact).max()
    assert learned_effects("by deal") == pytest.approx(exact, abs=1e-4 * largest)
    assert learned_effects("by upcard") == pytest.approx(exact, abs=0.06 * largest)  # as documented
    assert np.abs(learned_effects("none") - exact).max() > 0.15 * largest
