"""Sizes a bet ramp in money for a bankroll, by a Kelly fraction or by a limit on risk of ruin."""

import math
from dataclasses import dataclass

import numpy as np

from blackjack_agents.players.ramp_fitting import ByCount
from blackjack_env.support import checks
from blackjack_env.support.array_types import Floats
from blackjack_env.support.files import notice

MOST_KELLY = 2
"""At twice Kelly's bets, a bankroll no longer grows in the long run."""
MOST_BET = 1e9
MOST_BANKROLL = 1e15
RAMPS_TRIED = 3000
"""How many multiples of Kelly's ramp are tried against a limit on the risk of ruin."""
LARGEST_SCALE = 1e4
"""The boldest ramp tried is Kelly's for a bankroll of this many maximum bets."""
_LEAST_WIN = 1e-100
"""Keeps a ramp that does not win from causing a division by zero."""


class UnplayableError(ValueError):
    """No ramp at this table does what was asked."""


@dataclass(frozen=True)
class BankrollPlan:
    """A bankroll, how boldly it may be bet, and the table's limits. Amounts are in money."""

    bankroll: float
    max_risk: float | None
    """The highest chance of ever losing the bankroll. Give either this or `kelly`."""
    kelly: float | None
    """The fraction of Kelly's bets to make."""
    min_bet: float
    max_bet: float
    chip: float
    """Bets are rounded to a multiple of this."""

    def __post_init__(self) -> None:
        if (self.max_risk is None) == (self.kelly is None):
            raise ValueError("give one of max_risk and kelly, not both")
        limits = {"max_risk": 1, "kelly": MOST_KELLY, "chip": MOST_BET, "min_bet": MOST_BET}
        for name, high in limits.items():
            if getattr(self, name) is not None:
                checks.number(name, getattr(self, name), 0, high, "()")
        checks.number("max_bet", self.max_bet, self.min_bet, MOST_BET)
        checks.number("bankroll", self.bankroll, self.min_bet, MOST_BANKROLL)

    def bets(self, found: ByCount, may_sit_out: bool) -> Floats:
        """The bet at each count, in proportion to Kelly's as far as the table allows.

        Kelly's bet is `bankroll * edge / (mean squared result)`. The measured fractions are noisy,
        so they are first smoothed to never fall as the count rises.
        """
        from scipy.optimize import isotonic_regression

        if not len(found.counts) or found.edges.max() <= 0:
            raise UnplayableError("no count wins at this table, so no bankroll is enough")
        fractions = isotonic_regression(found.edges / found.squares, weights=found.chances).x
        if self.kelly:
            return self._in_chips(self.kelly * self.bankroll * fractions, may_sit_out)
        scales = np.geomspace(self.min_bet, LARGEST_SCALE * self.max_bet, RAMPS_TRIED)
        ramps = self._in_chips(np.outer(scales, fractions), may_sit_out)
        return self._boldest_within_risk(ramps, found)

    def _in_chips(self, amounts: Floats, may_sit_out: bool) -> Floats:
        """The amounts in whole chips within the table's limits, or 0 to sit a round out."""
        bets = np.clip(np.rint(amounts / self.chip) * self.chip, self.min_bet, self.max_bet)
        sits_out = may_sit_out & (amounts < self.min_bet / 2)
        return np.asarray(np.where(sits_out, 0, bets))

    def _boldest_within_risk(self, ramps: Floats, found: ByCount) -> Floats:
        """The boldest ramp within `max_risk`, with a chip added to each bet that can take one.

        `ramps` has a ramp in each row, from the smallest to the largest.
        """
        assert self.max_risk is not None
        log_risk = -math.log(self.max_risk)

        def bankroll_needed(bets: Floats) -> Floats:
            """The bankroll at which these bets have `max_risk`, or infinity if they do not win.

            risk of ruin = exp(-2 * win * bankroll / variance), so
            bankroll = -log(risk of ruin) * variance / (2 * win)
            """
            win = bets @ (found.chances * found.edges)
            square = bets**2 @ (found.chances * found.squares)
            variance = square - win**2
            return np.where(win > 0, log_risk * variance / (2 * win.clip(_LEAST_WIN)), np.inf)

        least = bankroll_needed(ramps).min()
        if least == np.inf:
            raise UnplayableError(
                "no ramp wins within these limits; widen them, or enter by the count"
            )
        if least > self.bankroll:
            raise UnplayableError(
                f"no ramp keeps the risk of ruin to {100 * self.max_risk:g}% with this bankroll; "
                f"one of {math.ceil(least):,} would"
            )
        last = np.flatnonzero(bankroll_needed(ramps) <= self.bankroll)[-1]
        if last == len(ramps) - 1:
            notice("the table's maximum keeps the risk lower than was asked for")
        bets: Floats = ramps[last]
        # From the highest winning count down, try a chip more, and keep the ramp from falling.
        for at in np.flatnonzero((found.edges > 0) & (bets > 0))[::-1]:
            raised = bets.copy()
            raised[at:] = np.maximum(bets[at:], min(bets[at] + self.chip, self.max_bet))
            if bankroll_needed(raised) <= self.bankroll:
                bets = raised
        return bets
