"""The expected results of hands with an infinite deck, from which the kernel measures luck.

Errors here leave noise in the luck-adjusted reward, but cannot bias it.

A hand's worth is its expected result in bets. A hand is given as `hard`, its total with aces as
one, and `aces`, which is 1 if it holds any. With p(card) from the deck:

    hit(hand)    = sum of p(card) * worth(hand + card)
    double(hand) = 2 * sum of p(card) * stand(hand + card)
    worth(hand)  = the best of stand, hit and double, among those allowed

Worths are for each stake, and come from the paytable. They leave out the bonuses of drawn 21s.
"""

import functools
import itertools
from collections.abc import Callable

import numpy as np

from blackjack_env.game.paytable import paytable
from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import (
    ACE,
    DEALER_STANDS,
    INSURANCE,
    NO_CHARLIE,
    TEN,
    Dealer,
    Ending,
)
from blackjack_env.kernel.record_types import allocate
from blackjack_env.kernel.state import CHARLIE_HORIZON, FREE_SHARES, LuckTables
from blackjack_env.support.array_types import Floats

CARDS = range(ACE, TEN + 1)
_EACH_CARD = slice(ACE, TEN + 1)
"""The entries for ace to ten, on an axis that is indexed by card value."""
_TOTALS = 22
"""The length of an array that is indexed by a player's total, 0 to 21."""
_PAID, _FREE = 0, FREE_SHARES - 1
"""The shares of a hand's stakes that are free, in halves, before any double."""


@functools.lru_cache(maxsize=16)
def luck_tables(rules: Rules) -> LuckTables:
    """Fill in the kernel's tables of worths for these rules."""
    values, shares = allocate(LuckTables)[0], rules.one_deck.shares
    by_share = _results(rules)
    for share, results in enumerate(by_share):
        showdown = _showdown(rules, results)
        for hard, aces, card in itertools.product(range(1, DEALER_STANDS), (0, 1), CARDS):
            values.dealer_card[share, :, aces, hard, card] = showdown(*_with_card(hard, aces, card))
    for upcard in CARDS:
        _HandsAgainstUpcard(upcard, rules, by_share, values).write()
    # The deal goes first card, upcard, second card. Each one's worth averages over the next.
    values.upcard[:, _EACH_CARD] = (values.second_card[1:, :, _EACH_CARD] @ shares).T
    values.first_card[: TEN + 1] = values.upcard[:, _EACH_CARD] @ shares
    if rules.hole_card == "peek":
        values.insurance = -INSURANCE  # play begins only if the peek found no blackjack
    else:
        # The stake is paid for certain, and comes back threefold if the dealer draws a ten.
        chance_of_ten = shares[-1]
        values.insurance = 3 * INSURANCE * chance_of_ten - INSURANCE
    return values


def _results(rules: Rules) -> list[Floats]:
    """The paytable for one stake, for each share of it that can be free."""
    halves = range(FREE_SHARES if rules.has_free_stakes else 1)
    return [paytable(rules).results(1 - free / 2, free / 2) for free in halves]


def _with_card(hard: int, aces: int, card: int) -> tuple[int, int]:
    return hard + card, aces | (card == ACE)


def _total(hard: int, aces: int) -> int:
    return hard + 10 if aces and hard <= 11 else hard


def _showdown(rules: Rules, results: Floats) -> Callable[[int, int], Floats]:
    """A function from the dealer's hand to the worth of standing on each total."""

    @functools.cache
    def worth(hard: int, aces: int) -> Floats:
        total = _total(hard, aces)
        if total > 21:
            return results[:_TOTALS, Dealer.TWENTY_TWO if total == 22 else Dealer.BUST]
        is_soft = total != hard
        if total >= DEALER_STANDS + (rules.hit_soft_17 and is_soft):
            return results[:_TOTALS, total - DEALER_STANDS]
        after_a_card = [worth(*_with_card(hard, aces, card)) for card in CARDS]
        return np.asarray(rules.one_deck.shares @ after_a_card)

    return worth


class _HandsAgainstUpcard:
    """Works out the worths of the player's hands against one upcard, and writes them to `values`.

    `blackjack_chance` is the chance that the upcard makes a blackjack. `blackjack_risk` is what is
    left of that chance while the player acts: none of it if the dealer peeks, and otherwise all.
    A `share` is that of the hand's stakes that are free, in halves.
    """

    def __init__(
        self, upcard: int, rules: Rules, results: list[Floats], values: LuckTables
    ) -> None:
        self.upcard, self.rules, self.results, self.values = upcard, rules, results, values
        self.shares = rules.one_deck.shares
        # The chance of each hole card, with 0 for the one that would make a blackjack.
        hole = self.shares * [{upcard, card} != {ACE, TEN} for card in CARDS]
        self.blackjack_chance = float(1 - hole.sum())
        self.blackjack_risk = risk = 0.0 if rules.hole_card == "peek" else self.blackjack_chance

        self.stand: list[list[float]] = []
        for share, own in enumerate(results):
            by_hole_card = values.dealer_card[share, :, int(upcard == ACE), upcard, _EACH_CARD]
            without = by_hole_card @ hole / hole.sum()
            against_blackjack = own[:_TOTALS, Dealer.BLACKJACK]
            values.stand_without_blackjack[share, upcard] = without
            values.stand[share, upcard] = (1 - risk) * without + risk * against_blackjack
            bust = self._settled(Ending.BUST, share)
            self.stand.append([*values.stand[share, upcard], *[bust] * TEN])  # bust by up to ten

        # The worths of hitting and doubling, by (hard, aces, cards then short of a Charlie, share).
        self.hit: dict[tuple[int, int, int, int], float] = {}
        self.double: dict[tuple[int, int, int, int], float] = {}

    def write(self) -> None:
        # A draw raises the total and nears a Charlie, so the hands that it leads to come first.
        distances = range(CHARLIE_HORIZON + 1) if self.rules.charlie else [CHARLIE_HORIZON]
        shares = (_FREE, _PAID) if self.rules.free_splits else (_PAID,)
        for share in shares:
            for short_after_draw, hard, aces in itertools.product(
                distances, range(20, 1, -1), (0, 1)
            ):
                self._write_draws(hard, aces, short_after_draw, share)
            for first in CARDS:
                self._write_split(first, share)
        for first, second in itertools.product(CARDS, CARDS):
            self._write_opening(first, second)

    def _settled(self, ending: Ending, share: int) -> float:
        """The worth of a hand that ends in a way that only a dealer's blackjack can change."""
        usual, against_blackjack = self.results[share][ending, [Dealer.BUST, Dealer.BLACKJACK]]
        return float(usual + (against_blackjack - usual) * self.blackjack_risk)

    def _worth(self, hard: int, aces: int, short: int, share: int, may_double: bool) -> float:
        """The worth, played at its best, of a hand that is `short` cards short of a Charlie.

        A `short` of CHARLIE_HORIZON + 1 stands for a Charlie that is out of reach.
        """
        total = _total(hard, aces)
        if short == 0 and total <= 21:
            return self._settled(Ending.CHARLIE, share)
        worths = [self.stand[share][total]]
        if total < 21:
            worths.append(self.hit[hard, aces, short - 1, share])
            if may_double and self.rules.may_double(total, soft=total != hard):
                worths.append(self.double[hard, aces, short - 1, share])
        return float(max(worths))

    def _worth_doubled(self, hard: int, aces: int, short: int, share: int) -> float:
        """A doubled hand stands or is rescued, unless its one card has made a Charlie."""
        total = _total(hard, aces)
        if short == 0 and total <= 21:
            return self._settled(Ending.CHARLIE, share)
        if self.rules.rescue and total < 21:
            return max(self.stand[share][total], self._settled(Ending.SURRENDERED, share))
        return self.stand[share][total]

    def _two_card_worth(self, hard: int, aces: int, share: int, may_double: bool) -> float:
        cards_for_charlie = self.rules.charlie or NO_CHARLIE
        short = min(cards_for_charlie - 2, CHARLIE_HORIZON + 1)
        return self._worth(hard, aces, short, share, may_double)

    def _write_draws(self, hard: int, aces: int, short_after_draw: int, share: int) -> None:
        """Write what each card would make a hand worth, after a hit and after a double."""
        hands, total = [_with_card(hard, aces, card) for card in CARDS], _total(hard, aces)
        # A Charlie that is still CHARLIE_HORIZON away after the draw is treated as out of reach.
        short = CHARLIE_HORIZON + 1 if short_after_draw == CHARLIE_HORIZON else short_after_draw
        doubled_share = share // 2 + self.rules.doubles_free(total, soft=total != hard)
        hits = [self._worth(*hand, short, share, self.rules.double_any_cards) for hand in hands]
        doubles = [self._worth_doubled(*hand, short, doubled_share) for hand in hands]
        place = short_after_draw, self.upcard, aces, hard, _EACH_CARD
        self.values.drawn_card[share, 0, *place] = hits
        self.values.drawn_card[doubled_share, 1, *place] = doubles
        self.hit[hard, aces, short_after_draw, share] = float(self.shares @ hits)
        self.double[hard, aces, short_after_draw, share] = 2 * float(self.shares @ doubles)

    def _write_split(self, first: int, share: int) -> None:
        """Write what each second card would make one half of a split pair worth."""
        rules, split_card = self.rules, self.values.split_card[share, :, self.upcard, first]
        hands = [_with_card(first, first == ACE, card) for card in CARDS]
        if first == ACE and not rules.hit_split_aces:
            worths = [self.stand[share][_total(*hand)] for hand in hands]
        else:
            may_double = rules.may_double_split(first)
            worths = [self._two_card_worth(*hand, share, may_double) for hand in hands]
        # The first axis of `split_card` is 1 where there is room to resplit, and otherwise 0.
        split_card[0, _EACH_CARD] = worths
        if rules.max_hands > 2 and (first != ACE or rules.resplit_aces):
            with_no_room = self.values.split_card[:, 0, self.upcard, first, _EACH_CARD]
            resplit = self.shares @ worths + self.shares @ with_no_room[self._new_share(first)]
            worths[first - 1] = max(worths[first - 1], resplit)  # the card that pairs it again
        split_card[1, _EACH_CARD] = worths
        self.values.split[share, self.upcard, first] = self.shares @ worths

    def _new_share(self, first: int) -> int:
        """That of the hand that a split of this pair makes."""
        return _FREE if self.rules.splits_free(first) else _PAID

    def _write_opening(self, first: int, second: int) -> None:
        """Write the worth of the first two cards, both as dealt and once play has begun."""
        rules, upcard = self.rules, self.upcard
        if {first, second} == {ACE, TEN}:
            # The hand is a blackjack, or else a plain 21 that pushes a dealer's blackjack.
            natural = rules.natural_share * paytable(rules).natural()
            in_play = self.values.stand_without_blackjack[_PAID, upcard, 21]
            unless_pushed = natural[Dealer.BUST] + (1 - rules.natural_share) * in_play
            as_dealt = unless_pushed * (1 - self.blackjack_chance)
            as_dealt += natural[Dealer.BLACKJACK] * self.blackjack_chance
        else:
            hard, aces = _with_card(first, first == ACE, second)
            in_play = self._two_card_worth(hard, aces, _PAID, may_double=True)
            if first == second and rules.max_hands > 1:
                halves = self.values.split[[_PAID, self._new_share(first)], upcard, first]
                in_play = max(in_play, halves.sum())
            if rules.surrender != "none":
                in_play = max(in_play, self._settled(Ending.SURRENDERED, _PAID))
            # The bet is lost before play begins if the peek finds a blackjack.
            lost_at_peek = self.blackjack_chance - self.blackjack_risk
            as_dealt = (1 - lost_at_peek) * in_play - lost_at_peek
            if rules.may_surrender_early(upcard):
                as_dealt = max(as_dealt, self._settled(Ending.SURRENDERED_EARLY, _PAID))
        self.values.opening[upcard, first, second] = in_play
        self.values.second_card[upcard, first, second] = as_dealt
