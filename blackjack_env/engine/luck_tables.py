"""The expected results of hands with an infinite deck, from which the kernel measures luck.

Errors here leave noise in the luck-adjusted reward, but cannot bias it.

A hand's worth is its expected result in bets. A hand is given as `hard`, its total with aces as
one, and `aces`, which is 1 if it holds any. With p(card) from FULL_SHARES:

    hit(hand)    = sum of p(card) * worth(hand + card)
    double(hand) = 2 * sum of p(card) * stand(hand + card)
    worth(hand)  = the best of stand, hit and double, among those allowed
"""

import functools
from collections.abc import Callable

import numpy as np

from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import (
    ACE,
    BLACK_JACKS_AMONG_TENS,
    FULL_SHARES,
    INSURANCE,
    NO_CHARLIE,
    SURRENDER_RESULT,
    TEN,
)
from blackjack_env.kernel.record_types import allocate
from blackjack_env.kernel.state import CHARLIE_HORIZON, LuckTables
from blackjack_env.support.array_types import Floats

CARDS = range(ACE, TEN + 1)
_EACH_CARD = slice(ACE, TEN + 1)
"""The entries for ace to ten, on an axis that is indexed by card value."""
_TOTALS = 22
"""The length of an array that is indexed by a player's total, 0 to 21."""
_LOSS = -1.0


@functools.lru_cache(maxsize=16)
def luck_tables(rules: Rules) -> LuckTables:
    """Fill in the kernel's tables of worths for these rules."""
    values = allocate(LuckTables)[0]
    showdown = _showdown(rules)
    for hard in range(1, 17):  # the hard totals on which the dealer may draw
        for aces in (0, 1):
            for card in CARDS:
                values.dealer_card[:, aces, hard, card] = showdown(*_with_card(hard, aces, card))
    for upcard in CARDS:
        _HandsAgainstUpcard(upcard, rules, values).write()
    # The deal goes first card, upcard, second card. Each one's worth averages over the next.
    values.upcard[:, _EACH_CARD] = (values.second_card[1:, :, _EACH_CARD] @ FULL_SHARES).T
    values.first_card[: TEN + 1] = values.upcard[:, _EACH_CARD] @ FULL_SHARES
    if rules.hole_card == "peek":
        values.insurance = -INSURANCE  # play begins only if the peek found no blackjack
    else:
        # The stake is paid for certain, and comes back threefold if the dealer draws a ten.
        chance_of_ten = FULL_SHARES[-1]
        values.insurance = 3 * INSURANCE * chance_of_ten - INSURANCE
    return values


def _with_card(hard: int, aces: int, card: int) -> tuple[int, int]:
    return hard + card, aces | (card == ACE)


def _total(hard: int, aces: int) -> int:
    return hard + 10 if aces and hard <= 11 else hard


def _showdown(rules: Rules) -> Callable[[int, int], Floats]:
    """A function from the dealer's hand to the worth of standing on each total."""

    @functools.cache
    def worth(hard: int, aces: int) -> Floats:
        total = _total(hard, aces)
        if total > 21:
            pushes = total == 22 and rules.dealer_22_pushes
            return np.zeros(_TOTALS) if pushes else np.ones(_TOTALS)
        is_soft = total != hard
        stands_from = 18 if rules.hit_soft_17 and is_soft else 17
        if total >= stands_from:
            return np.sign(np.arange(_TOTALS, dtype=float) - total)
        return np.asarray(FULL_SHARES @ [worth(*_with_card(hard, aces, card)) for card in CARDS])

    return worth


class _HandsAgainstUpcard:
    """Works out the worths of the player's hands against one upcard, and writes them to `values`.

    `blackjack_chance` is the chance that the upcard makes a blackjack. `blackjack_risk` is what is
    left of that chance while the player acts: none of it if the dealer peeks, and otherwise all.
    """

    def __init__(self, upcard: int, rules: Rules, values: LuckTables) -> None:
        self.upcard, self.rules, self.values = upcard, rules, values
        # The chance of each hole card, with 0 for the one that would make a blackjack.
        hole = FULL_SHARES * [{upcard, card} != {ACE, TEN} for card in CARDS]
        self.blackjack_chance = float(1 - hole.sum())
        self.blackjack_risk = 0.0 if rules.hole_card == "peek" else self.blackjack_chance

        # stand = (1 - risk) * (the worth of standing against no blackjack) + risk * (-1)
        by_hole_card = values.dealer_card[:, int(upcard == ACE), upcard, _EACH_CARD]
        without_blackjack = by_hole_card @ hole / hole.sum()
        values.stand_without_blackjack[upcard] = without_blackjack
        values.stand[upcard] = (1 - self.blackjack_risk) * without_blackjack - self.blackjack_risk
        self.stand = [*values.stand[upcard], *[_LOSS] * TEN]  # a draw can bust by up to ten

        # The worths of hitting and doubling, by (hard, aces, cards short of a Charlie afterwards).
        self.hit: dict[tuple[int, int, int], float] = {}
        self.double: dict[tuple[int, int, int], float] = {}

    def write(self) -> None:
        # A draw raises the total and nears a Charlie, so the hands that it leads to come first.
        distances = range(CHARLIE_HORIZON + 1) if self.rules.charlie else [CHARLIE_HORIZON]
        for short_after_draw in distances:
            for hard in range(20, 1, -1):
                for aces in (0, 1):
                    self._write_draws(hard, aces, short_after_draw)
        for first in CARDS:
            self._write_split(first)
            for second in CARDS:
                self._write_opening(first, second)

    def _worth(self, hard: int, aces: int, short: int, may_double: bool) -> float:
        """The worth, played at its best, of a hand that is `short` cards short of a Charlie.

        A `short` of CHARLIE_HORIZON + 1 stands for a Charlie that is out of reach.
        """
        total = _total(hard, aces)
        if total > 21:
            return _LOSS
        if short == 0:  # a Charlie loses only to a blackjack: (1 - risk) * 1 + risk * (-1)
            return 1 - 2 * self.blackjack_risk
        hit = double = _LOSS  # a play that is not allowed must never be the best
        if total < 21:
            hit = self.hit[hard, aces, short - 1]
            if may_double and self.rules.may_double(total, soft=total != hard):
                double = self.double[hard, aces, short - 1]
        return float(max(self.stand[total], hit, double))

    def _two_card_worth(self, hard: int, aces: int, may_double: bool) -> float:
        cards_for_charlie = self.rules.charlie or NO_CHARLIE
        short = min(cards_for_charlie - 2, CHARLIE_HORIZON + 1)
        return self._worth(hard, aces, short, may_double)

    def _write_draws(self, hard: int, aces: int, short_after_draw: int) -> None:
        """Write what each card would make a hand worth, after a hit and after a double."""
        hands = [_with_card(hard, aces, card) for card in CARDS]
        # A Charlie that is still CHARLIE_HORIZON away after the draw is treated as out of reach.
        short = CHARLIE_HORIZON + 1 if short_after_draw == CHARLIE_HORIZON else short_after_draw
        hits = [self._worth(*hand, short, self.rules.double_any_cards) for hand in hands]
        # A doubled hand must stand, unless its one card has made a Charlie.
        doubles = [self.stand[_total(*hand)] for hand in hands] if short else hits
        drawn_card = self.values.drawn_card
        drawn_card[short_after_draw, :, self.upcard, aces, hard, _EACH_CARD] = hits, doubles
        self.hit[hard, aces, short_after_draw] = FULL_SHARES @ hits
        self.double[hard, aces, short_after_draw] = 2 * FULL_SHARES @ doubles

    def _write_split(self, first: int) -> None:
        """Write what each second card would make one half of a split pair worth."""
        rules = self.rules
        hands = [_with_card(first, first == ACE, card) for card in CARDS]
        if first == ACE and not rules.hit_split_aces:
            worths = [self.stand[_total(*hand)] for hand in hands]
        else:
            may_double = rules.double_after_split and first != ACE
            worths = [self._two_card_worth(*hand, may_double) for hand in hands]
        # The first axis of `split_card` is 1 where there is room to resplit, and otherwise 0.
        self.values.split_card[0, self.upcard, first, _EACH_CARD] = worths
        if rules.max_hands > 2 and (first != ACE or rules.resplit_aces):
            resplit = 2 * FULL_SHARES @ worths
            worths[first - 1] = max(worths[first - 1], resplit)  # the card that pairs it again
        self.values.split_card[1, self.upcard, first, _EACH_CARD] = worths
        self.values.split[self.upcard, first] = FULL_SHARES @ worths

    def _write_opening(self, first: int, second: int) -> None:
        """Write the worth of the first two cards, both as dealt and once play has begun."""
        rules, upcard = self.rules, self.upcard
        if {first, second} == {ACE, TEN}:
            # The hand is a blackjack or else a plain 21. Either one pushes a dealer's blackjack.
            natural_share = 1 if rules.natural == "any" else BLACK_JACKS_AMONG_TENS
            in_play = self.values.stand_without_blackjack[upcard, 21]
            unless_pushed = natural_share * rules.blackjack_pays + (1 - natural_share) * in_play
            as_dealt = unless_pushed * (1 - self.blackjack_chance)
        else:
            hard, aces = _with_card(first, first == ACE, second)
            in_play = self._two_card_worth(hard, aces, may_double=True)
            if first == second and rules.max_hands > 1:
                in_play = max(in_play, 2 * self.values.split[upcard, first])
            if rules.surrender != "none":
                # Late surrender loses half the bet, and the other half too against a blackjack.
                late_surrender = SURRENDER_RESULT + SURRENDER_RESULT * self.blackjack_risk
                in_play = max(in_play, late_surrender)
            # The bet is lost before play begins if the peek finds a blackjack.
            lost_at_peek = self.blackjack_chance - self.blackjack_risk
            as_dealt = (1 - lost_at_peek) * in_play - lost_at_peek
            if rules.may_surrender_early(upcard):
                as_dealt = max(as_dealt, SURRENDER_RESULT)
        self.values.opening[upcard, first, second] = in_play
        self.values.second_card[upcard, first, second] = as_dealt
