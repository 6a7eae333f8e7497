"""Chooses a plan's hands and bets together, for a goal.

Bets change no card, so one simulation prices every ramp on the same hands. More hands do: they use
up the good cards, and they share the dealer's. So the counts at which to spread are screened by a
rough model of both effects, and the best few are then simulated.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.betting.goals import Fit, Goal
from blackjack_agents.indices import ALL_COUNTS
from blackjack_agents.players.ramp_bettor import Wonging, ramped
from blackjack_agents.players.ramp_fitting import ByCount, by_count, flat_ramp
from blackjack_env.internals.codes import LOWEST_COUNT
from blackjack_env.support.array_types import Integers

COVARIANCE = 0.48
"""Of two hands' results against one dealer, for the screening. It is near this at every table."""
SPREADS_SIMULATED = 2
RAREST_SPREAD = 0.002
"""Spreading is tried only from counts that come up at least this often."""


class Plan(NamedTuple):
    found: ByCount
    hands: Integers
    """At each of its counts."""
    fit: Fit
    rank: tuple[bool, float]
    """The better of two plans has the higher."""


@dataclass(frozen=True)
class Planner:
    player: Agent
    goal: Goal
    wonging: Wonging
    chooses_entry: bool
    """Whether it may watch at any count where that is best."""
    by_the_hour: bool
    """Whether a round of more hands counts as taking longer."""

    def on_hands(self, hands: Integers) -> Plan | None:
        """The best plan on these hands at each of ALL_COUNTS; None if it hardly ever bets."""
        stake = self.player.settings.smallest_bet
        flat = ramped(self.player, flat_ramp(stake, hands), (0, stake), self.wonging)
        found = by_count(flat).from_count(self.wonging.leave)
        return self._plan(found, hands, roughly=False) if len(found.counts) else None

    def spreading(self, on_one_hand: Plan, most_hands: int) -> Plan:
        """The best plan whose hands rise with the count, from one to `most_hands`."""
        found = on_one_hand.found
        ranks: dict[tuple[int, ...], tuple[bool, float]] = {}
        start, best = None, (1,) * len(ALL_COUNTS)
        while best != start:
            start = best
            for hands in _one_change(np.array(start), found, most_hands):
                if tuple(hands) not in ranks:
                    modelled = self._modelled(found, hands[found.counts - LOWEST_COUNT])
                    ranks[tuple(hands)] = self._plan(modelled, hands, roughly=True).rank
            best = max(ranks, key=ranks.__getitem__)

        spreads = sorted((one for one in ranks if max(one) > 1), key=ranks.__getitem__)
        plans = (self.on_hands(np.array(hands)) for hands in spreads[-SPREADS_SIMULATED:])
        return max(filter(None, (on_one_hand, *plans)), key=lambda plan: plan.rank)

    def _plan(self, found: ByCount, all_hands: Integers, roughly: bool) -> Plan:
        hands = all_hands[found.counts - LOWEST_COUNT]
        fit = self.goal.fit(found, hands, self.chooses_entry & (hands == 1), roughly)
        is_timed = self.by_the_hour and fit.meets_the_goal
        time = self._hands_dealt(found.hands_per_round) if is_timed else 1
        return Plan(found, hands, fit, (fit.meets_the_goal, fit.merit / time))

    def _modelled(self, on_one_hand: ByCount, hands: Integers) -> ByCount:
        """As many cards are dealt at each count as before, but in fewer and longer rounds.

        With h hands, the mean square is h * (that of one) + h * (h - 1) * covariance.
        """
        _, chances, edges, squares, *_ = on_one_hand
        shorter = chances * self._hands_dealt(1) / self._hands_dealt(hands)
        chances = shorter / (shorter.sum() + 1 - chances.sum())
        return on_one_hand._replace(
            chances=chances,
            edges=hands * edges,
            squares=hands * squares + hands * (hands - 1) * COVARIANCE,
            hands_per_round=1 + chances @ (hands - 1),
        )

    def _hands_dealt(self, own: Any) -> Any:
        """A round's time and its cards both go by the hands on the table, the dealer's included."""
        return self.player.settings.rules.other_players + own + 1


def _one_change(hands: Integers, found: ByCount, most_hands: int) -> Iterator[Integers]:
    """The rising hands that come of moving one count at which a hand is added, or dropping it."""
    firsts = [LOWEST_COUNT, *found.counts[found.chances > RAREST_SPREAD][1:], np.inf]
    for number in range(2, most_hands + 1):
        for first in firsts:
            reached = first <= ALL_COUNTS
            yield np.where(reached, hands.clip(min=number), hands.clip(max=number - 1))
