"""Measuring an agent over whole trips, each of which ends in ruin, at a goal or on time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.parts import CHOICE_COUNTS, ILLEGAL_BETS, ILLEGAL_PLAYS, Block
from blackjack_agents.simulation.blocks import BLOCK, as_a_person_plays, check_legality
from blackjack_agents.simulation.distributions import wilson_interval
from blackjack_agents.simulation.estimate import FEWEST_SAMPLES, Z_95, Estimate, from_sums, rough_if
from blackjack_agents.simulation.progress import Progress
from blackjack_agents.simulation.stepping import play_each
from blackjack_env.batches.tables import SHOES_APART
from blackjack_env.game.descriptions import plural, table_in_words
from blackjack_env.game.settings import TRIP_LIMITS, Settings
from blackjack_env.kernel import by_plan
from blackjack_env.kernel.by_plan import Trip
from blackjack_env.kernel.codes import MONEY_TOLERANCE
from blackjack_env.kernel.record_types import Records, allocate
from blackjack_env.kernel.state import RoundLog
from blackjack_env.support import checks
from blackjack_env.support.array_types import Flags, Floats, Integers
from blackjack_env.support.seeds import Purpose, derive_seed

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
WORST_SHARE = 0.05
MOST_TRIPS = 10_000_000
_TRIPS_AT_A_TIME = 65_536
_GROWTH = 8
"""Trips are played in parts, each at most this many times those that have shown their length."""
_FEWEST_EVENTS = 20
"""With fewer, a chance is a plain share, and its interval is Wilson's."""
_Tell = Callable[[int, int], None]
"""Hears the rounds played so far in some trips, and how many of those are known to have ended."""


@dataclass(frozen=True)
class TripResult:
    """How one agent did over trips, from `evaluate` with `episode="trip"`. Money is in units."""

    agent: str
    """The agent's name."""
    seed: int
    """The seed that chose the shoes."""
    estimator: str
    """Whether the chances and the mean are "luck-adjusted", or from the plain "payout"."""
    settings: Settings
    """The table, the trip's limits, and what the agent saw."""
    rounds: int
    """The rounds of all the trips together."""
    illegal_actions: int
    """How many of its actions fell back to the smallest bet, decline or stand."""
    outcomes: Floats = field(repr=False)
    """What each trip won."""
    _luck: Floats = field(repr=False)

    @property
    def trips(self) -> int:
        """How many were played."""
        return len(self.outcomes)

    @property
    def chance_of_ruin(self) -> Estimate:
        """That of being left with less than the smallest bet."""
        return self._chance(self._money < self.settings.smallest_bet * self.settings.hands)

    @property
    def chance_of_goal(self) -> Estimate:
        """That of reaching the goal. It is NaN if there is none."""
        if self.settings.goal is None:
            return Estimate(math.nan, math.nan)
        return self._chance(self._money >= self.settings.goal)

    @property
    def mean(self) -> Estimate:
        """The mean win of a trip."""
        return _mean_of(self.outcomes - self._luck)

    @property
    def quantiles(self) -> dict[float, Estimate]:
        """The wins that 5%, 25%, 50%, 75% and 95% of trips do not pass."""
        return {share: self.quantile(share) for share in QUANTILES}

    def chance_of_at_most(self, win: float) -> Estimate:
        """That of a trip's winning no more than this, which is negative for a loss."""
        return self._chance(self.outcomes <= win + MONEY_TOLERANCE)

    def quantile(self, share: float) -> Estimate:
        """The win that this share of trips do not pass.

        The number of trips under it is binomial, so its interval lies between the quantiles at
        `share ± 1.96 * sqrt(share * (1 - share) / trips)`.
        """
        checks.number("share", share, 0, 1, "()")
        reach = Z_95 * math.sqrt(share * (1 - share) / self.trips)
        shares = np.clip([share - reach, share, share + reach], 0, 1)
        low, value, high = np.quantile(self.outcomes, shares, method="inverted_cdf").tolist()
        estimate = Estimate(value, (high - low) / (2 * Z_95), (low, high))
        return rough_if(self.trips < FEWEST_SAMPLES, estimate)

    @property
    def mean_of_worst(self) -> Estimate:
        """The mean win of the worst 5% of trips, which is also called the CVaR.

        With q the 5% quantile, it is the mean of `q + min(win - q, 0) / 0.05`. An error in q
        does not move that to first order, so its error is that of a plain mean.
        """
        edge = self.quantile(WORST_SHARE).value
        return _mean_of(edge + np.minimum(self.outcomes - edge, 0) / WORST_SHARE)

    def to_json(self) -> dict[str, Any]:
        """The figures and settings as plain values. A figure that is not finite is None."""
        plain = ("agent", "trips", "rounds", "seed", "estimator", "illegal_actions")
        figures = ("chance_of_ruin", "chance_of_goal", "mean", "mean_of_worst")
        return {
            **{name: getattr(self, name) for name in plain},
            "settings": self.settings.keywords(),
            **{name: getattr(self, name).to_json() for name in figures},
            "quantiles": {str(share): one.to_json() for share, one in self.quantiles.items()},
        }

    def __repr__(self) -> str:
        goal = f", goal {self.chance_of_goal * 100:.1f} %" if self.settings.goal else ""
        illegal = f", with {plural(self.illegal_actions, 'illegal action')}"
        return (
            f"{self.agent}: ruin {self.chance_of_ruin * 100:.1f} %{goal}, mean win "
            f"{self.mean:+.1f}, worst 5% {self.mean_of_worst:+.1f}, over "
            f"{plural(self.trips, 'trip')}{illegal if self.illegal_actions else ''} "
            f"({table_in_words(self.settings)})"
        )

    @property
    def _money(self) -> Floats:
        """At the end of each trip, with the tolerance that the tables allow."""
        return self.outcomes + (self.settings.bankroll or 0) + MONEY_TOLERANCE

    def _chance(self, happened: Flags) -> Estimate:
        """Luck has a mean of zero however a trip ends, so it serves as a control variate."""
        events = int(happened.sum())
        if min(events, self.trips - events) < _FEWEST_EVENTS:
            low, high = wilson_interval(events, self.trips)
            return Estimate(events / self.trips, (high - low) / (2 * Z_95), (low, high))
        covariance = np.cov(happened, self._luck)
        slope = covariance[0, 1] / covariance[1, 1] if covariance[1, 1] else 0.0
        return _mean_of(happened - slope * self._luck)


def _mean_of(values: Floats) -> Estimate:
    rows, count = values[:, None], len(values)
    return from_sums(lambda sums: sums[0] / count, rows.sum(axis=0), rows.T @ rows, count)


def trip_keywords(settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in ("episode", *TRIP_LIMITS)}


def play_trips(
    agent: Agent,
    trip: dict[str, Any],
    seed: int,
    estimator: str,
    rounds: int,
    trips: int | None = None,
    progress: Progress | None = None,
) -> TripResult:
    """Play so many `trips`; or else whole trips until there have been so many `rounds`.

    `trip` is as `trip_keywords` gives.
    """
    agent = agent.with_keywords(**trip)
    settings = agent.settings.changed(reward=estimator, hands=agent.parts.bettor.most_hands)
    longest = settings.max_rounds or 1
    is_a_chart = agent.parts.player.strategy(agent.parts) is not None
    parts: list[Records[Trip]] = []
    choices = np.zeros(CHOICE_COUNTS, np.int64)
    done = played = 0

    def tell(rounds_more: int, trips_more: int) -> None:
        if progress and trips:  # a trip that has ended counts as one of the longest
            more = max(rounds_more, trips_more * longest)
            progress(done * longest + more, trips * longest)
        elif progress:
            progress(min(played + rounds_more, max(rounds, longest)), max(rounds, longest))

    while done < (trips or MOST_TRIPS) and (trips or played < rounds):
        if trips:
            size = trips - done
        elif done:
            size = min(math.ceil((rounds - played) * done / played), _GROWTH * done)
        else:
            size = math.ceil(rounds / longest)
        part = allocate(Trip, min(size, _TRIPS_AT_A_TIME))
        # A round uses at most one shoe, so trips that start this far apart share none.
        part["first_shoe"] = min(longest, SHOES_APART) * (done + np.arange(len(part)))
        own_seed = derive_seed(seed, Purpose.AGENT_CHOICES, done)
        if is_a_chart:
            _in_the_kernel(agent, settings, seed, own_seed, part, tell)
        else:
            choices += _step_by_step(agent.seeded(own_seed), settings, seed, part, tell)
        parts.append(part)
        done, played = done + len(part), played + int(part["rounds"].sum())
        tell(0, 0)

    check_legality(agent, played, choices)
    illegal = int(choices[ILLEGAL_PLAYS] + choices[ILLEGAL_BETS])
    wins, luck = (np.concatenate([part[name] for part in parts]) for name in ("win", "luck"))
    return TripResult(agent.name, seed, estimator, settings, played, illegal, wins, luck)


def _in_the_kernel(
    counter: Agent, settings: Settings, seed: int, own_seed: int, trips: Records[Trip], tell: _Tell
) -> None:
    go_on = as_a_person_plays(by_plan.play_trips, counter, settings, seed, 0, own_seed)
    ended = 0
    while ended < len(trips):
        ended += go_on(trips[ended:], allocate(RoundLog), BLOCK)
        tell(int(trips["rounds"].sum()), ended)


def _step_by_step(
    agent: Agent, settings: Settings, seed: int, trips: Records[Trip], tell: _Tell
) -> Integers:
    """Add up the trips as their rounds end, so that no log is kept. It returns their choices."""
    all_choices, played = np.zeros(CHOICE_COUNTS, np.int64), 0

    def add(block: Block) -> None:
        nonlocal played
        log, choices = block
        for total, name in (("win", "result"), ("luck", "luck")):
            on_the_side = settings.rules.side_stake * log[f"side_{name}"].astype(float)
            np.add.at(trips[total], log["shoe"], log["bet"] * log[name] + on_the_side)
        np.add.at(trips["rounds"], log["shoe"], 1)
        all_choices[:] += choices.sum(axis=0)
        tell(played := played + len(log), 0)

    play_each(agent, settings, seed, trips["first_shoe"], add)
    return all_choices
