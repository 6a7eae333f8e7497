"""The mean square of each play's result, and the plays that are best once that is charged for.

After the play in question, a hand is played to win the most. Only splits and insurance are inexact.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import ACE, INSURANCE, SURRENDER_RESULT, TEN, Action
from blackjack_env.solver import graphs, odds
from blackjack_env.solver.hands import (
    FEWEST_CARDS,
    ONE_CARD,
    ActionValues,
    AllHands,
    Decision,
    Solved,
    UpcardSolver,
    plays_solved,
)
from blackjack_env.support.array_types import Floats


class Moments(NamedTuple):
    """Of a result, in initial bets."""

    mean: float
    square: float


SPLIT_ONCE = len(Action)
"""Beside the actions: to split and never resplit. With tens that can be the best for SCORE."""
ActionMoments = dict[int, Moments]
SHARED_DEALER = 0.5
"""About the mean product of the results of two hands that face one dealer."""
EARLY_SURRENDER = Moments(SURRENDER_RESULT, SURRENDER_RESULT**2)
_MOST_WAYS = 13
"""To play two cards: six plays, each insured or not, and early surrender."""


def play_moments(
    upcard: UpcardSolver, hand: Solved, values: ActionValues, splits: int = 0
) -> ActionMoments:
    """Each play's value with its mean square, given that a peek has found no blackjack.

    After a split, a second stake also adds its swings to those of the round's other hands.
    """
    reached, lost = 1 - upcard.ended_by_peek(hand.unseen), upcard.one_bet_lost(hand)
    if not reached:
        return dict.fromkeys(values, Moments(-1.0, 1.0))
    means: dict[int, float] = {play: value for play, value in values.items()}  # noqa: C416
    squares = dict(enumerate(hand.sums[odds.SQUARE : odds.RESCUES]))
    squares[Action.SURRENDER] = upcard.given_up(hand)[1]
    if hand.unsplit:
        first, sums = hand.hard // 2, np.zeros((len(hand.unsplit), 2, 3, graphs.OUTCOMES))
        worths = [
            upcard.split_hand(hand.unseen, first, free, upcard.split_plan(first, one), own).sum()
            for (free, one), own in zip(hand.unsplit.items(), sums, strict=True)
        ]
        means[SPLIT_ONCE] = float(worths[0] + worths[-1]) / reached - lost
        for play, most_hands in ((Action.SPLIT, upcard.most_hands(first, splits)), (SPLIT_ONCE, 2)):
            squares[play] = _split_square(hand.unseen, first, sums[[0, -1]], most_hands)
    with_the_others = dict.fromkeys(
        (Action.DOUBLE, Action.SPLIT, SPLIT_ONCE), 2 * SHARED_DEALER * splits
    )
    return {
        play: Moments(mean, float(squares[play] / reached + lost + with_the_others.get(play, 0)))
        for play, mean in means.items()
    }


def _split_square(unseen: Floats, first: int, sums: Floats, most_hands: int) -> float:
    """The mean square of all the hands' sum, from the `sums` of the first hand and of a new one.

    Given the dealer's outcome, let each of H hands have a result with the mean m and the variance
    v. They draw from the same N cards, so each two have a covariance of about -v / (N - 1), and

        E[sum**2] = sum(m)**2 + sum(v) * (1 - (H - 1) / (N - 1))
    """
    # A hand's second card was unlike the first, or else it takes any.
    kinds, cards = np.stack([sums[:, odds.UNLIKE], sums.sum(axis=1)], axis=1), unseen.sum()
    kinds = kinds.reshape(4, *kinds.shape[2:])
    chances, totals = kinds[1, odds.CHANCE], np.maximum(kinds[:, odds.CHANCE], 1e-300)
    means = kinds[:, odds.WIN] / totals
    variances = kinds[:, odds.WIN_SQUARED] / totals - means**2
    square = 0.0
    for chance, all_hands in _deals(unseen[first - 1], cards, most_hands):
        first_hand = np.array([1, 0] if all_hands[0] else [0, 1])
        hands = np.concatenate([first_hand, all_hands - first_hand])
        finite_shoe = 1 - (hands.sum() - 1) / max(cards - 1, hands.sum())
        square += chance * chances @ ((hands @ means) ** 2 + finite_shoe * hands @ variances)
    return float(square)


def _deals(
    alike: float, cards: float, most_hands: int, hands: int = 2, unlike: int = 0
) -> Iterator[tuple[float, Floats]]:
    """Each way that resplitting can end: its chance, and how many hands it has of each kind."""
    if unlike == hands or hands >= most_hands:
        yield 1.0, np.array([unlike, hands - unlike])
        return
    resplit = min(max(alike, 0) / max(cards, 1), 1)
    for chance, ending in _deals(alike - 1, cards - 1, most_hands, hands + 1, unlike):
        yield resplit * chance, ending
    for chance, ending in _deals(alike, cards - 1, most_hands, hands, unlike + 1):
        yield (1 - resplit) * chance, ending


def before_the_peek(
    upcard: UpcardSolver, hand: Solved, values: ActionValues, is_21: bool
) -> list[Moments]:
    """Each play of two cards, from before any peek and with no insurance."""
    peeked = upcard.ended_by_peek(hand.unseen)
    if not is_21:
        return [
            Moments((1 - peeked) * mean - peeked, (1 - peeked) * square + peeked)
            for mean, square in play_moments(upcard, hand, values).values()
        ]
    unseen, suit = hand.unseen, hand.held.suit
    mean = upcard.two_card_21(unseen, hand.sums[Action.STAND], suit)
    square = upcard.two_card_21(unseen, hand.sums[odds.SQUARE + Action.STAND], suit, power=2)
    return [Moments(mean, square)]


def _insured(upcard: UpcardSolver, unseen: Floats, hand: Moments, is_21: bool) -> Moments:
    """Insurance pays 2 to 1 against a blackjack, to which a double is taken to lose one bet.

    E[(hand + side)**2] = E[hand**2] + E[side**2] + 2 * E[hand * side]
    """
    blackjack = upcard.blackjack_chance(unseen)
    to_blackjacks = blackjack * (upcard.two_card_21_against_blackjack() if is_21 else -1)
    product = INSURANCE * (2 * to_blackjacks - (hand.mean - to_blackjacks))
    side_square = INSURANCE**2 * (1 + 3 * blackjack)
    mean = hand.mean + upcard.insurance_value(unseen)
    return Moments(mean, hand.square + side_square + 2 * product)


def decision_moments(upcard: UpcardSolver, unseen: Floats, decision: Decision) -> ActionMoments:
    """For each legal action. Those of an answer to an offer are for the whole round."""
    upcard, hand, values = plays_solved(upcard, unseen, decision)
    if Action.DECLINE not in decision.legal:
        return play_moments(upcard, hand, values, decision.splits)
    is_21 = decision.total == 21
    plain = max(before_the_peek(upcard, hand, values, is_21))
    insured = _insured(upcard, unseen, plain, is_21)
    if Action.SURRENDER not in decision.legal:
        answers: ActionMoments = {Action.INSURE: insured, Action.DECLINE: plain}
        return {answer: answers[answer] for answer in decision.legal}
    is_offered = upcard.rules.insurance and upcard.value == ACE
    playing_on = max(plain, insured) if is_offered else plain
    return {Action.SURRENDER: EARLY_SURRENDER, Action.DECLINE: playing_on}


class Openings(NamedTuple):
    """A round from one shoe, as each deal's chance and the moments of each way to play it."""

    chances: Floats
    ways: Floats
    """By deal and way, the mean and the mean square."""

    @classmethod
    def of(cls, rules: Rules, shoe: Floats) -> "Openings | None":
        """None if the shoe could run dry."""
        if shoe.sum() < FEWEST_CARDS:
            return None
        chances, all_ways = [], []
        for value in np.flatnonzero(shoe > 0) + 1:
            upcard = UpcardSolver(rules, int(value))
            hands = AllHands(upcard, shoe - ONE_CARD[value])
            for first, second, chance in hands.openings():
                hand, is_21 = hands.solved(first, second), (first, second) == (ACE, TEN)
                values = {} if is_21 else upcard.values_of(hand)
                ways = before_the_peek(upcard, hand, values, is_21)
                if rules.insurance and value == ACE:
                    ways += [_insured(upcard, hand.unseen, way, is_21) for way in ways]
                if rules.may_surrender_early(upcard.value) and not is_21:
                    ways.append(EARLY_SURRENDER)
                chances.append(chance * shoe[value - 1] / shoe.sum())
                all_ways.append(ways + ways[:1] * (_MOST_WAYS - len(ways)))
        found = cls(np.array(chances), np.array(all_ways))
        return None if np.isnan(found.ways).any() else found

    def played_for(self, charges: Floats) -> Floats:
        """For each charge, the round's moments if every deal maximises mean - charge * square."""
        worths = self.ways[..., 0] - charges[:, None, None] * self.ways[..., 1]
        return np.asarray(
            self.chances @ self.ways[np.arange(len(self.ways)), worths.argmax(axis=2)]
        )
