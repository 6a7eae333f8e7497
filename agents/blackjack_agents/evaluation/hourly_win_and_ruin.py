"""Turns a result in betting units a round into money an hour, bankroll and risk of ruin."""

from dataclasses import dataclass

from blackjack_agents.evaluation.results import Result
from blackjack_agents.simulation.estimate import Estimate
from blackjack_env.support import checks

LARGEST_SETTING = 1e15
"""The bound on every field of `Stakes` but the risk, which is a chance."""
HANDS_AN_HOUR = 418
"""The dealer's included. It fits Jim Kilby's rounds an hour: 209 alone, and 52 with seven."""


@dataclass(frozen=True)
class Stakes:
    """What a unit is worth, how fast the game goes, and how much money there is to lose."""

    unit: float = 1
    """The money in a bet of 1."""
    rounds_per_hour: float | None = None
    """Those only watched included. By default it follows from the hands on the table."""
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

    def pace(self, result: Result) -> float:
        """Rounds an hour."""
        hands = result.settings.rules.other_players + result.hands_per_round + 1
        return self.rounds_per_hour or HANDS_AN_HOUR / hands

    def figures(self, result: Result) -> dict[str, Estimate]:
        """The result in money at these stakes, by the figures' names.

        Over n rounds, the mean win grows as n and its standard deviation as sqrt(n).
        """
        pace = self.pace(result)
        figures = {
            "win_per_hour": result.win_rate * (self.unit * pace),
            "sd_per_hour": result.sd_estimate * (self.unit * pace**0.5),
            "bankroll_for_risk": result.bankroll_for(self.risk) * self.unit,
        }
        if self.bankroll:
            units = self.bankroll / self.unit
            trip_rounds = max(round(self.trip_hours * pace), 1)
            figures["risk_of_ruin"] = result.risk_of_ruin(units)
            figures["trip_risk_of_ruin"] = result.risk_of_ruin(units, trip_rounds)
        return figures

    def in_words(self, result: Result) -> dict[str, str]:
        """The values of `figures` as text, keyed by headings for a table."""
        figures = self.figures(result)
        words = {
            "rounds an hour": f"{self.pace(result):.0f}",
            "win an hour": f"{figures['win_per_hour']:+,.2f}",
            "SD an hour": f"{figures['sd_per_hour']:,.1f}",
            f"bankroll for {100 * self.risk:g}% risk": f"{figures['bankroll_for_risk']:,.0f}",
        }
        if self.bankroll:
            words["ruin ever, %"] = f"{figures['risk_of_ruin'] * 100:.2f}"
            words[f"ruin in {self.trip_hours:g} h, %"] = f"{figures['trip_risk_of_ruin'] * 100:.2f}"
        return words

    def __str__(self) -> str:
        return f"With a bankroll of {self.bankroll:,.0f}" if self.bankroll else "By the hour"
