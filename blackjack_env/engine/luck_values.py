"""What hands are worth with an infinite deck: the yardstick by which the kernel measures luck.

Errors here leave noise in the luck-adjusted reward, but cannot bias it.
"""

import functools
from collections.abc import Callable

import numpy as np

from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import ACE, FULL_SHARES, NO_CHARLIE, TEN
from blackjack_env.kernel.records import allocate
from blackjack_env.kernel.state import FAR, LuckTables
from blackjack_env.support.arrays import Floats

CARDS = range(1, 11)
BLACK_JACK_SHARE = 1 / 8
"""Of ten-value cards."""


@functools.lru_cache(maxsize=16)
def luck_values(rules: Rules) -> LuckTables:
    values = allocate(LuckTables)[0]
    showdown = _showdown(rules)
    for hard in range(1, 17):
        for aces in (0, 1):
            for card in CARDS:
                values.dealer_card[:, aces, hard, card] = showdown(*_after(hard, aces, card))
    for upcard in CARDS:
        _Against(upcard, rules, values).write()
    values.upcard[:, 1:11] = (values.second_card[1:, :, 1:11] @ FULL_SHARES).T
    values.first_card[:11] = values.upcard[:, 1:11] @ FULL_SHARES
    values.insurance = -0.5 if rules.hole_card == "peek" else 1.5 * FULL_SHARES[-1] - 0.5
    return values


def _after(hard: int, aces: int, card: int) -> tuple[int, int]:
    return hard + card, aces | (card == ACE)


def _total(hard: int, aces: int) -> int:
    return hard + 10 if aces and hard <= 11 else hard


def _showdown(rules: Rules) -> Callable[[int, int], Floats]:
    """A function from the dealer's hand to the worth of standing on each total."""

    @functools.cache
    def worth(hard: int, aces: int) -> Floats:
        total = _total(hard, aces)
        if total > 21:
            return np.zeros(22) if total == 22 and rules.dealer_22_pushes else np.ones(22)
        if total >= 17 + (rules.hit_soft_17 and total != hard):
            return np.sign(np.arange(22.0) - total)
        return np.asarray(FULL_SHARES @ [worth(*_after(hard, aces, card)) for card in CARDS])

    return worth


class _Against:
    """The player's hands against one upcard."""

    def __init__(self, upcard: int, rules: Rules, values: LuckTables) -> None:
        self.upcard, self.rules, self.values = upcard, rules, values
        hole = FULL_SHARES * [{upcard, card} != {ACE, TEN} for card in CARDS]
        self.blackjack = float(1 - hole.sum())
        self.risk = 0.0 if rules.hole_card == "peek" else self.blackjack  # left during play
        clear = values.dealer_card[:, int(upcard == ACE), upcard, 1:11] @ hole / hole.sum()
        values.stand_clear[upcard] = clear
        values.stand[upcard] = (1 - self.risk) * clear - self.risk
        self.stand = [*values.stand[upcard], *[-1.0] * 10]
        self.hit: dict[tuple[int, int, int], float] = {}
        self.double: dict[tuple[int, int, int], float] = {}

    def write(self) -> None:
        for left_short in range(FAR + 1) if self.rules.charlie else [FAR]:
            for hard in range(20, 1, -1):
                for aces in (0, 1):
                    self._write_draws(hard, aces, left_short)
        for first in CARDS:
            self._write_split(first)
            for second in CARDS:
                self._write_opening(first, second)

    def _worth(self, hard: int, aces: int, short: int, doubling: bool) -> float:
        """Of a hand that is so many cards short of a Charlie; FAR + 1 is out of reach."""
        total, draw = _total(hard, aces), (hard, aces, short - 1)
        if total > 21 or not short:
            return -1.0 if total > 21 else 1 - 2 * self.risk
        doubling &= total < 21 and self.rules.may_double(total, total != hard)
        hit = self.hit[draw] if total < 21 else -1.0
        return float(max(self.stand[total], hit, self.double[draw] if doubling else -1.0))

    def _two_cards(self, hard: int, aces: int, doubling: bool) -> float:
        return self._worth(
            hard, aces, min((self.rules.charlie or NO_CHARLIE) - 2, FAR + 1), doubling
        )

    def _write_draws(self, hard: int, aces: int, left_short: int) -> None:
        hands = [_after(hard, aces, card) for card in CARDS]
        short = left_short + (left_short == FAR)
        hits = [self._worth(*hand, short, self.rules.double_any_cards) for hand in hands]
        doubles = [self.stand[_total(*hand)] for hand in hands] if short else hits
        self.values.drawn_card[left_short, :, self.upcard, aces, hard, 1:11] = hits, doubles
        self.hit[hard, aces, left_short] = FULL_SHARES @ hits
        self.double[hard, aces, left_short] = 2 * FULL_SHARES @ doubles

    def _write_split(self, first: int) -> None:
        rules = self.rules
        hands = [_after(first, first == ACE, card) for card in CARDS]
        if first == ACE and not rules.hit_split_aces:
            worths = [self.stand[_total(*hand)] for hand in hands]
        else:
            doubling = rules.double_after_split and first != ACE
            worths = [self._two_cards(*hand, doubling) for hand in hands]
        self.values.split_card[0, self.upcard, first, 1:11] = worths
        if rules.max_hands > 2 and (first != ACE or rules.resplit_aces):
            worths[first - 1] = max(worths[first - 1], 2 * FULL_SHARES @ worths)
        self.values.split_card[1, self.upcard, first, 1:11] = worths
        self.values.split[self.upcard, first] = FULL_SHARES @ worths

    def _write_opening(self, first: int, second: int) -> None:
        rules, upcard = self.rules, self.upcard
        if {first, second} == {ACE, TEN}:
            natural = 1 if rules.natural == "any" else BLACK_JACK_SHARE
            in_play = self.values.stand_clear[upcard, 21]
            dealt = (natural * rules.blackjack_pays + (1 - natural) * in_play) * (
                1 - self.blackjack
            )
        else:
            in_play = self._two_cards(*_after(first, first == ACE, second), True)
            if first == second and rules.max_hands > 1:
                in_play = max(in_play, 2 * self.values.split[upcard, first])
            if rules.surrender != "none":
                in_play = max(in_play, -0.5 - 0.5 * self.risk)
            peeked = self.blackjack - self.risk
            dealt = (1 - peeked) * in_play - peeked
            if rules.may_surrender_early(upcard):
                dealt = max(dealt, -0.5)
        self.values.opening[upcard, first, second] = in_play
        self.values.second_card[upcard, first, second] = dealt
