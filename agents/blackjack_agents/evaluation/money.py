"""Results in money."""

from dataclasses import dataclass

from blackjack_agents.evaluation.results import Result
from blackjack_agents.simulation.estimate import Estimate
from blackjack_env.support import checks


@dataclass(frozen=True)
class Stakes:
    unit: float = 1
    rounds_per_hour: float = 100
    bankroll: float | None = None
    trip_hours: float = 20
    risk: float = 0.05

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None:
                checks.number(name, value, 0, 1 if name == "risk" else 1e15, "()")

    def figures(self, result: Result) -> dict[str, Estimate]:
        figures = {
            "win_per_hour": result.win_rate * (self.unit * self.rounds_per_hour),
            "sd_per_hour": result.sd_estimate * (self.unit * self.rounds_per_hour**0.5),
            "bankroll_for_risk": result.bankroll_for(self.risk) * self.unit,
        }
        if self.bankroll:
            units, rounds = self.bankroll / self.unit, round(self.trip_hours * self.rounds_per_hour)
            figures["risk_of_ruin"] = result.risk_of_ruin(units)
            figures["trip_risk_of_ruin"] = result.risk_of_ruin(units, max(rounds, 1))
        return figures

    def in_words(self, result: Result) -> dict[str, str]:
        """The same figures under headings."""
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
