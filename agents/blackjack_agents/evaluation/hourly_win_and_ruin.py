"""Turns a result in betting units a round into money an hour, bankroll and risk of ruin."""

from dataclasses import dataclass

from blackjack_agents.evaluation.results import Result
from blackjack_agents.simulation.estimate import Estimate
from blackjack_env.support import checks

LARGEST_SETTING = 1e15
"""The bound on every field of `Stakes` but the risk, which is a chance."""


@dataclass(frozen=True)
class Stakes:
    """What a unit is worth, how fast the game goes, and how much money there is to lose."""

    unit: float = 1
    """The money in a bet of 1."""
    rounds_per_hour: float = 100
    bankroll: float | None = None
    """The player's money. Without it, no risk of ruin is given."""
    trip_hours: float = 20
    """The length of the trip whose risk of ruin is given."""
    risk: float = 0.05
    """The risk of ruin for which the bankroll needed is given."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None:
                highest = 1 if name == "risk" else LARGEST_SETTING
                checks.number(name, value, 0, highest, "()")

    def figures(self, result: Result) -> dict[str, Estimate]:
        """The result in money at these stakes, by the figures' names.

        Over n rounds, the mean win grows as n and its standard deviation as sqrt(n).
        """
        figures = {
            "win_per_hour": result.win_rate * (self.unit * self.rounds_per_hour),
            "sd_per_hour": result.sd_estimate * (self.unit * self.rounds_per_hour**0.5),
            "bankroll_for_risk": result.bankroll_for(self.risk) * self.unit,
        }
        if self.bankroll:
            units = self.bankroll / self.unit
            trip_rounds = max(round(self.trip_hours * self.rounds_per_hour), 1)
            figures["risk_of_ruin"] = result.risk_of_ruin(units)
            figures["trip_risk_of_ruin"] = result.risk_of_ruin(units, trip_rounds)
        return figures

    def in_words(self, result: Result) -> dict[str, str]:
        """The values of `figures` as text, keyed by headings for a table."""
        figures = self.figures(result)
        words = {
            "win an hour": f"{figures['win_per_hour']:+,.2f}",
            "SD an hour": f"{figures['sd_per_hour']:,.1f}",
            f"bankroll for {100 * self.risk:g}% risk": f"{figures['bankroll_for_risk']:,.0f}",
        }
        if self.bankroll:
            words["ruin ever, %"] = f"{figures['risk_of_ruin'] * 100:.2f}"
            words[f"ruin in {self.trip_hours:g} h, %"] = f"{figures['trip_risk_of_ruin'] * 100:.2f}"
        return words

    def __str__(self) -> str:
        bankroll = f", with a bankroll of {self.bankroll:,g}" if self.bankroll else ""
        return f"At {self.unit:,g} a unit and {self.rounds_per_hour:g} rounds an hour{bankroll}"
