"""The figures that an evaluation gives, each with its standard error over shoes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any, NamedTuple, overload

import numpy as np

from blackjack_agents.counters import baseline_at
from blackjack_agents.indices import ALL_COUNTS
from blackjack_agents.parts import ILLEGAL_BETS, ILLEGAL_PLAYS
from blackjack_agents.ramp import Ramp
from blackjack_agents.side_count import SideCount
from blackjack_agents.simulation import shoe_sums
from blackjack_agents.simulation.blocks import rounds_in_a_shoe
from blackjack_agents.simulation.distributions import normal_cdf, root_between, scaled_normal_cdf
from blackjack_agents.simulation.estimate import (
    FEWEST_SAMPLES,
    Estimate,
    Formula,
    from_sums,
    rough_if,
    too_sparse,
)
from blackjack_agents.simulation.shoe_sums import ShoeSums
from blackjack_env.game.descriptions import plural, table_in_words
from blackjack_env.game.settings import TRIP_LIMITS, Settings
from blackjack_env.support import checks
from blackjack_env.support.array_types import Floats

STEADY_BASELINE = 0.1
"""A ratio gets an interval only if its divisor is known to this share of itself."""
WITH_A_SIDE_BET = "main_win_rate", "side_win_rate", "side_bets_per_round", "side_edge"


def _win_rate(sums: Floats) -> float:
    return np.float64(sums[shoe_sums.WIN] / sums[shoe_sums.ROUNDS])


def _main_win(sums: Floats) -> float:
    return np.float64(sums[shoe_sums.WIN] - sums[shoe_sums.SIDE_WIN])


def _edge(sums: Floats) -> float:
    return np.float64(_main_win(sums) / sums[shoe_sums.BETS])


def _variance(sums: Floats) -> float:
    mean, square = sums[[shoe_sums.PAYOUT, shoe_sums.PAYOUT_SQUARED]] / sums[shoe_sums.ROUNDS]
    return np.float64(np.maximum(square - mean**2, 0))


SCORE_SCALE = 1e6
"""SCORE is this over N0."""


def score(win_rate: float, variance: float) -> float:
    """SCORE, with the sign of the win."""
    return SCORE_SCALE * win_rate * abs(win_rate) / variance


def _score(sums: Floats) -> float:
    return score(_win_rate(sums), _variance(sums))


class AtCount(NamedTuple):
    """The rounds that began at one floored count. `edge` is for a bet of 1."""

    count: int  # type: ignore[assignment]
    frequency: Estimate
    edge: Estimate
    average_bet: float


@dataclass(frozen=True)
class Result:
    """How one agent did, from `evaluate` or `compare`.

    Money is in betting units, and a round's figures are for all of the agent's hands together.
    """

    agent: str
    """The agent's name."""
    seed: int
    """The seed that chose the shoes."""
    estimator: str
    """Whether wins are "luck-adjusted" or the plain "payout"."""
    settings: Settings
    """The table, and what the agent saw of it."""
    ramp: Ramp | None
    """The bet on each hand from each count up, if its bets go by the count alone."""
    side_count: SideCount | None
    """The agent's side count, if any. Then `ramp` and `by_count` go by the adjusted count."""
    _sums: ShoeSums = field(repr=False)
    """The sums of all the agents in its comparison."""
    _place: int = field(repr=False)
    """This agent's place among those in `_sums`."""

    @property
    def rounds(self) -> int:
        """How many rounds were dealt, including those that the agent sat out."""
        return int(self._own(self._sums.sums)[shoe_sums.ROUNDS])

    @property
    def rounds_for_intervals(self) -> int | None:
        """About how many rounds would give intervals, or None if these were enough."""
        if self._sums.shoes >= FEWEST_SAMPLES:
            return None
        per_shoe = max(self.rounds / self._sums.shoes, rounds_in_a_shoe(self.settings))
        shoes = 1.05 * FEWEST_SAMPLES  # a few to spare, since shoes vary in length
        return 1000 * math.ceil(shoes * per_shoe / 1000)

    @property
    def illegal_actions(self) -> int:
        """How many of its actions fell back to the smallest bet, decline or stand."""
        return int(self._sums.choices[self._place, [ILLEGAL_PLAYS, ILLEGAL_BETS]].sum())

    @property
    def win_rate(self) -> Estimate:
        """Units won per round, on the main bet and any side bet together."""
        return self._estimate(_win_rate)

    @property
    def main_win_rate(self) -> Estimate:
        """The part of `win_rate` that is from the main bet."""
        return self._estimate(lambda sums: _main_win(sums) / sums[shoe_sums.ROUNDS])

    @property
    def side_win_rate(self) -> Estimate:
        """The part that is from the side bet."""
        return self._ratio(shoe_sums.SIDE_WIN, shoe_sums.ROUNDS)

    @property
    def side_bets_per_round(self) -> Estimate:
        """How many it makes. On one hand, that is the share of rounds with a side bet."""
        return self._ratio(shoe_sums.SIDE_BETS, shoe_sums.ROUNDS)

    @property
    def side_edge(self) -> Estimate:
        """The side bets' win over their stakes, as a fraction. It is NaN if it makes none."""
        per_bet = self._ratio(shoe_sums.SIDE_WIN, shoe_sums.SIDE_BETS)
        return per_bet * (1 / self.settings.rules.side_stake)

    @property
    def edge(self) -> Estimate:
        """The main bet's win over its initial bets, as a fraction. Negative if the house wins."""
        return self._estimate(_edge)

    @property
    def score(self) -> Estimate:
        """SCORE: `SCORE_SCALE * (win_rate / sd) ** 2`, with the sign of the win."""
        root = self._estimate(lambda sums: _win_rate(sums) / np.sqrt(_variance(sums)))
        return self._estimate(_score).bounded_by(root, lambda end: score(end, 1))

    @property
    def n0(self) -> Estimate:
        """Rounds until the expected win equals one standard deviation. Infinite for a loser."""
        rounds = self._if_winning(lambda sums: SCORE_SCALE / _score(sums), math.inf)
        return rounds.bounded_by(self.score, lambda end: SCORE_SCALE / end if end > 0 else math.inf)

    @property
    def sd(self) -> float:
        """The standard deviation of a round's real payout."""
        return self.sd_estimate.value

    @property
    def sd_estimate(self) -> Estimate:
        """`sd`, with its error."""
        return self._estimate(lambda sums: np.sqrt(_variance(sums)))

    @property
    def average_bet(self) -> float:
        """Initial bets per round, in units. A round sat out counts as 0."""
        return self._per_round(shoe_sums.BETS)

    @property
    def share_played(self) -> Estimate:
        """The share of rounds that it bet on, and did not only watch."""
        return self._ratio(shoe_sums.PLAYED, shoe_sums.ROUNDS)

    @property
    def hands_per_round(self) -> float:
        """The spots that were dealt to it, or to its stand-in, in an average round."""
        return self._per_round(shoe_sums.HANDS)

    @property
    def shuffles_per_round(self) -> float:
        """Those that it stayed at the table for."""
        return self._per_round(shoe_sums.SHUFFLES)

    @property
    def departures_per_round(self) -> float:
        """How often it left for a fresh shoe."""
        return self._per_round(shoe_sums.DEPARTURES)

    def risk_of_ruin(self, bankroll: float, rounds: int | None = None) -> Estimate:
        """The chance of losing `bankroll` units within `rounds`, or ever.

        The formulas are those of Brownian motion, so the bankroll should hold many top bets. With
        a win of m and a variance of v a round, a bankroll B is ever lost with the chance
        `exp(-2 m B / v)`. It is lost within n rounds with the chance
        `Phi((-m n - B) / s) + exp(-2 m B / v) * Phi((m n - B) / s)`, where `s = sqrt(v n)`.
        """
        checks.number("bankroll", bankroll, 0, ends="(]")

        def exponent(sums: Floats) -> float:
            return -2 * _win_rate(sums) * bankroll / _variance(sums)

        def within_trip(sums: Floats) -> float:
            return _ruin_within(_win_rate(sums) * trip, _variance(sums) * trip, bankroll)

        if rounds is None:
            risk = self._if_winning(lambda sums: np.exp(exponent(sums)), 1.0)
            return risk.bounded_by(self._estimate(exponent), lambda end: math.exp(min(end, 0)))
        trip = checks.whole_number("rounds", rounds, 1)
        probit = self._estimate(
            lambda sums: NormalDist().inv_cdf(np.clip(within_trip(sums), 1e-300, 1 - 1e-15))
        )
        return self._estimate(within_trip).bounded_by(probit, normal_cdf)

    def bankroll_for(self, risk: float, rounds: int | None = None) -> Estimate:
        """The bankroll, in units, with this chance of being lost within `rounds`, or ever.

        For ever, a loser's is infinite.
        """
        log_risk = math.log(checks.number("risk", risk, 0, 1, "()"))
        if rounds is not None:
            trip = checks.whole_number("rounds", rounds, 1)
            return self._estimate(
                lambda sums: _bankroll_within(_win_rate(sums) * trip, _variance(sums) * trip, risk)
            )
        growth = self._estimate(lambda sums: 2 * _win_rate(sums) / _variance(sums))
        bankroll = self._if_winning(
            lambda sums: -log_risk * _variance(sums) / (2 * _win_rate(sums)), math.inf
        )
        return bankroll.bounded_by(growth, lambda end: -log_risk / end if end > 0 else math.inf)

    def normal_quantile(self, share: float, rounds: int) -> Estimate:
        """The win that this share of stretches of so many rounds do not pass, if it is normal.

        :meta private:
        """
        z = NormalDist().inv_cdf(share)
        return self._estimate(
            lambda sums: _win_rate(sums) * rounds + z * np.sqrt(_variance(sums) * rounds)
        )

    def normal_chance(self, win: float, rounds: int) -> Estimate:
        """The inverse of `normal_quantile`.

        :meta private:
        """

        def z(sums: Floats) -> float:
            return np.float64((win - _win_rate(sums) * rounds) / np.sqrt(_variance(sums) * rounds))

        chance = self._estimate(lambda sums: NormalDist().cdf(z(sums)))
        return chance.bounded_by(self._estimate(z), NormalDist().cdf)

    @property
    def by_count(self) -> list[AtCount]:
        """A row for each floored true count at the bet, or running count if unbalanced.

        Each has the `count`, its `frequency`, the `edge` at a bet of 1, and the `average_bet`.
        The edge is NaN at a count where it only watches other players.
        """
        own = slice(shoe_sums.PER_SHOE * self._place, None)
        all_rounds_squared = self._sums.products[own, own][shoe_sums.ROUNDS, shoe_sums.ROUNDS]
        rows = []
        for index in np.flatnonzero(self._sums.count_sums[self._place, :, shoe_sums.TIMES]):
            sums = self._sums.count_sums[self._place, index].copy()
            products = self._sums.count_products[self._place, index].copy()
            # A frequency is over all rounds, including those of shoes that never had this count.
            sums[shoe_sums.SHOE_ROUNDS], products[-1, -1] = self.rounds, all_rounds_squared
            moments = sums, products, self._sums.shoes
            frequency = from_sums(
                lambda at: at[shoe_sums.TIMES] / at[shoe_sums.SHOE_ROUNDS], *moments
            )
            edge = from_sums(lambda at: at[shoe_sums.RESULT] / at[shoe_sums.DEALT], *moments)
            average_bet = float(sums[shoe_sums.STAKES] / sums[shoe_sums.TIMES])
            rare = too_sparse(sums[shoe_sums.TIMES], products[shoe_sums.TIMES, shoe_sums.TIMES])
            figures = rough_if(rare, frequency), rough_if(rare, edge), average_bet
            rows.append(AtCount(int(ALL_COUNTS[index]), *figures))
        return rows

    def to_json(self) -> dict[str, Any]:
        """The figures and settings as plain values. A figure that is not finite is None."""
        settings, side = self.settings.keywords(), self.side_count
        for unused in ("reward", "noise", "risk_aversion", "episode", *TRIP_LIMITS):
            del settings[unused]
        apart = WITH_A_SIDE_BET if self.settings.rules.side_bet else ()
        return {
            "agent": self.agent,
            "rounds": self.rounds,
            "rounds_for_intervals": self.rounds_for_intervals,
            "seed": self.seed,
            "estimator": self.estimator,
            "settings": settings,
            "sd": self.sd,
            "sd_se": self.sd_estimate.to_json()["se"],
            "average_bet": self.average_bet,
            "share_played": self.share_played.to_json(),
            "hands_per_round": self.hands_per_round,
            "shuffles_per_round": self.shuffles_per_round,
            "departures_per_round": self.departures_per_round,
            **{name: getattr(self, name).to_json() for name in ("win_rate", "edge", "score", "n0")},
            **{name: getattr(self, name).to_json() for name in apart},
            "illegal_actions": self.illegal_actions,
            "ramp": None if self.ramp is None else _ramp_to_json(self.ramp),
            "side_count": side and {"values": list(side.values), "bet": side.bet},
            "by_count": [
                row._asdict() | {"frequency": row.frequency.to_json(), "edge": row.edge.to_json()}
                for row in self.by_count
            ],
        }

    def __repr__(self) -> str:
        illegal = f", with {plural(self.illegal_actions, 'illegal action')}"
        apart = (
            f" ({self.main_win_rate:+.4f} on the main bet, {self.side_win_rate:+.4f} on the side)"
        )
        return (
            f"{self.agent}: SCORE {self.score:.1f}, edge {self.edge * 100:+.3f} %, "
            f"win {self.win_rate:+.4f} a round{apart if self.settings.rules.side_bet else ''}, "
            f"SD {self.sd:.2f}, over {self.rounds:,} rounds"
            f"{illegal if self.illegal_actions else ''} ({table_in_words(self.settings)})"
            + (f". {too_few_in_words(self)}" if self.rounds_for_intervals else "")
        )

    def _own(self, sums: Floats) -> Floats:
        return sums[shoe_sums.PER_SHOE * self._place :][: shoe_sums.PER_SHOE]

    def _per_round(self, column: int) -> float:
        return float(self._own(self._sums.sums)[column] / self.rounds)

    def _estimate(self, formula: Formula) -> Estimate:
        own = slice(shoe_sums.PER_SHOE * self._place, shoe_sums.PER_SHOE * (self._place + 1))
        products = self._sums.products[own, own].copy()
        return from_sums(formula, self._sums.sums[own].copy(), products, self._sums.shoes)

    def _ratio(self, top: int, bottom: int) -> Estimate:
        return self._estimate(lambda sums: np.float64(sums[top] / sums[bottom]))

    def _jointly(self, formula: Formula) -> Estimate:
        return from_sums(formula, self._sums.sums, self._sums.products, self._sums.shoes)

    def _if_winning(self, formula: Formula, otherwise: float) -> Estimate:
        return self._estimate(formula) if self.win_rate.value > 0 else Estimate(otherwise, 0.0)


def _ruin_within(win: float, variance: float, bankroll: float) -> float:
    """`Result.risk_of_ruin`, from the win and the variance of a whole trip."""
    spread = np.sqrt(variance)
    recovers = scaled_normal_cdf(-2 * win * bankroll / variance, (win - bankroll) / spread)
    return normal_cdf((-win - bankroll) / spread) + recovers


def _bankroll_within(win: float, variance: float, risk: float) -> float:
    """The bankroll at which `_ruin_within` is this risk."""
    if not variance > 0:
        return math.nan
    enough = abs(win) + 40 * math.sqrt(variance)  # 40 standard deviations leave no risk at all
    return root_between(lambda money: _ruin_within(win, variance, money) - risk, 0, enough)


def _ramp_to_json(ramp: Ramp) -> list[dict[str, float]]:
    return [
        {"count": count, "bet": step.bet} | ({"hands": step.hands} if step.hands else {})
        for count, step in ramp.steps.items()
    ]


def merit(result: Result) -> tuple[bool, float]:
    """A key that puts the better result higher: winners by SCORE, and the rest by their win.

    A loser's SCORE will not do, since larger swings would raise it.
    """
    wins = result.win_rate.value > 0
    return wins, (result.score if wins else result.win_rate).value


def too_few_in_words(result: Result) -> str:
    return (
        f"That is too few shoes for errors or a verdict: {result.rounds_for_intervals:,} rounds "
        "would do."
    )


class Difference(NamedTuple):
    """One agent less another, paired shoe by shoe. The ratio is NaN unless the baseline wins."""

    agent: str
    baseline: str
    win_rate: Estimate
    edge: Estimate
    score: Estimate
    score_ratio: Estimate

    def to_json(self) -> dict[str, Any]:
        items = self._asdict().items()
        return {name: item if isinstance(item, str) else item.to_json() for name, item in items}


@dataclass(frozen=True)
class Comparison(Sequence[Result]):
    """The results of agents who met the same shoes, in the order given."""

    results: tuple[Result, ...]
    """A result for each agent. The comparison is itself a sequence of them."""

    def difference(self, agent: int, baseline: int = 0) -> Difference:
        """The agent at one place less the agent at another, paired shoe by shoe.

        It has both names, and an `Estimate` for the gaps in `win_rate`, `edge` and `score` and for
        the `score_ratio`, which is NaN unless the baseline wins.
        """
        one, other = self.results[agent], self.results[baseline]

        def gap(formula: Formula) -> Estimate:
            return one._jointly(lambda sums: formula(one._own(sums)) - formula(other._own(sums)))

        ratio = Estimate(math.nan, math.nan)
        if other.score.value > 0:
            ratio = one._jointly(lambda sums: _score(one._own(sums)) / _score(other._own(sums)))
            ratio = rough_if(not other.score.se < STEADY_BASELINE * other.score.value, ratio)
        return Difference(one.agent, other.agent, gap(_win_rate), gap(_edge), gap(_score), ratio)

    @property
    def baseline(self) -> int:
        """The place of `hilo` (in Free Bet or Spanish 21, `counter`), or else 0."""
        name = baseline_at(self[0].settings.rules)
        return next((at for at, result in enumerate(self) if result.agent == name), 0)

    @property
    def differences(self) -> list[Difference]:
        """Each other agent against the baseline."""
        return [
            self.difference(at, self.baseline) for at in range(len(self)) if at != self.baseline
        ]

    def to_json(self) -> dict[str, Any]:
        """The `results` and the `differences`, as plain values."""
        return {
            "results": [result.to_json() for result in self.results],
            "differences": [difference.to_json() for difference in self.differences],
        }

    @overload
    def __getitem__(self, place: int) -> Result: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[Result]: ...
    def __getitem__(self, place: int | slice) -> Result | Sequence[Result]:
        return self.results[place]

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __repr__(self) -> str:
        gaps = (
            f"{one.agent} less {one.baseline}, on the same shoes: SCORE {one.score:+.1f}, "
            f"edge {one.edge * 100:+.3f} points"
            for one in self.differences
        )
        return "\n".join([*map(repr, self.results), *gaps])
