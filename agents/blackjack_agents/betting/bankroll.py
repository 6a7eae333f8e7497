"""Ramps in money, for a bankroll."""

import math
from dataclasses import dataclass

import numpy as np

from blackjack_agents.players.ramp_fitting import ByCount
from blackjack_env.support import checks
from blackjack_env.support.arrays import Floats
from blackjack_env.support.files import notice


class UnplayableError(ValueError):
    """No ramp at this table does what was asked."""


@dataclass(frozen=True)
class BankrollPlan:
    """A bankroll, how boldly it may be bet, and what the table takes."""

    bankroll: float
    max_risk: float | None
    kelly: float | None
    min_bet: float
    max_bet: float
    chip: float

    def __post_init__(self) -> None:
        if (self.max_risk is None) == (self.kelly is None):
            raise ValueError("give one of max_risk and kelly, not both")
        for name, high in (("max_risk", 1), ("kelly", 2), ("chip", 1e9), ("min_bet", 1e9)):
            if getattr(self, name) is not None:
                checks.number(name, getattr(self, name), 0, high, "()")
        checks.number("max_bet", self.max_bet, self.min_bet, 1e9)
        checks.number("bankroll", self.bankroll, self.min_bet, 1e15)

    def bets(self, found: ByCount, may_sit_out: bool) -> Floats:
        """At each count. They follow Kelly's, which are the edge over the mean square result."""
        from scipy.optimize import isotonic_regression

        if not len(found.counts) or found.edges.max() <= 0:
            raise UnplayableError("no count wins at this table, so no bankroll is enough")
        kellys = isotonic_regression(found.edges / found.squares, weights=found.chances).x
        if self.kelly:
            return self._in_chips(self.kelly * self.bankroll * kellys, may_sit_out)
        sizes = np.geomspace(self.min_bet, 1e4 * self.max_bet, 3000)
        return self._boldest(self._in_chips(np.outer(sizes, kellys), may_sit_out), found)

    def _in_chips(self, amounts: Floats, may_sit_out: bool) -> Floats:
        bets = np.clip(np.rint(amounts / self.chip) * self.chip, self.min_bet, self.max_bet)
        return np.asarray(np.where(may_sit_out & (amounts < self.min_bet / 2), 0, bets))

    def _boldest(self, ramps: Floats, found: ByCount) -> Floats:
        """The last of these growing ramps within the risk, and a chip more wherever that fits."""
        assert self.max_risk is not None
        log_risk = -math.log(self.max_risk)

        def needed(bets: Floats) -> Floats:
            win = bets @ (found.chances * found.edges)
            square = bets**2 @ (found.chances * found.squares)
            return np.where(win > 0, log_risk * (square - win**2) / (2 * win.clip(1e-100)), np.inf)

        least = needed(ramps).min()
        if least == np.inf:
            raise UnplayableError(
                "no ramp wins within these limits; widen them, or enter by the count"
            )
        if least > self.bankroll:
            raise UnplayableError(
                f"no ramp keeps the risk of ruin to {100 * self.max_risk:g}% with this bankroll; "
                f"one of {math.ceil(least):,} would"
            )
        last = np.flatnonzero(needed(ramps) <= self.bankroll)[-1]
        if last == len(ramps) - 1:
            notice("the table's maximum keeps the risk lower than was asked for")
        bets: Floats = ramps[last]
        for at in np.flatnonzero((found.edges > 0) & (bets > 0))[::-1]:
            raised = bets.copy()
            raised[at:] = np.maximum(bets[at:], min(bets[at] + self.chip, self.max_bet))
            bets = raised if needed(raised) <= self.bankroll else bets
        return bets
