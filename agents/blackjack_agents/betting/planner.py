"""Chooses a plan's hands and bets together, for a goal.

The size of a bet changes no card, so one simulation prices every ramp. Extra hands do: they use up
good cards, and their results are correlated. So the counts at which to spread are screened by a
rough model of both effects, and the best few are then simulated. So is a plan that watches.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from blackjack_agents.agent import Agent, Assembled
from blackjack_agents.betting.goals import Goal
from blackjack_agents.betting.ramp_search import RampSearch
from blackjack_agents.betting.under_cover import Replay
from blackjack_agents.bettors.ramp_bettor import ramped
from blackjack_agents.bettors.ramp_fitting import ByCount, as_ramp, by_count
from blackjack_agents.indices import ALL_COUNTS
from blackjack_agents.ramp import Wonging
from blackjack_agents.simulation.blocks import CARDS_IN_A_HAND
from blackjack_agents.solver.strategy import cards_left
from blackjack_agents.stakes import Stakes
from blackjack_env.kernel.codes import LOWEST_COUNT
from blackjack_env.support.array_types import Floats, Integers

COVARIANCE = 0.48
"""Of two hands' results against one dealer, for the screening. It is near this at every table."""
HI_LO_VARIANCE = 10 / 13
"""Of one card's tag."""
SPREADS_SIMULATED = 2
RAREST_SPREAD = 0.002
"""Spreading is tried only from counts that come up at least this often."""
MOST_REPLAYS = 3
"""A plan under cover is played, searched again on those rounds, and so on, up to so many times."""
STARTS_UNDER_COVER = 31
BONUSES_UNDER_COVER = 0, 0.003, 0.008, 0.016
"""Cover favours a ramp that starts early, so each of these is added to Kelly's fractions."""


class Plan(NamedTuple):
    hands: Integers
    bets: Floats
    """On each hand. Both are at each of ALL_COUNTS, and are 0 where it watches."""
    found: ByCount
    win: float
    variance: float
    shortfall: float
    merit: float

    def rank(self) -> tuple[float, float]:
        """The better of two plans has the higher."""
        return -self.shortfall, self.merit


@dataclass(frozen=True)
class Planner:
    player: Agent
    """With any errors and cover, at a table that takes the bets to choose from."""
    goal: Goal
    wonging: Wonging
    chooses_entry: bool
    """Whether it may watch at any count where that is best."""
    stakes: Stakes

    def best(self, hands: Integers, most_hands: int = 1) -> Plan | None:
        """On these hands at each of ALL_COUNTS, or else spread. None if it hardly ever bets."""
        if not len((found := self._measured(hands)).counts):
            return None
        spreads = self._likely_spreads(found, most_hands)
        plans = [self._settled(found, hands)]
        plans += [self._settled(self._measured(one), one) for one in spreads]
        best = max(plans, key=Plan.rank)
        rivals = [best] if best is plans[0] else [best, plans[0]]
        if self.chooses_entry and not best.hands.all() and len(best.found.counts) > 1:
            # A round watched is quicker than one played, and cover does not limit the first bet.
            later = best.hands * (best.found.counts[0] < ALL_COUNTS)
            rivals.append(self._settled(self._measured(later), later, may_watch=False))
        errors = self.player.parts.errors
        is_covered = errors and errors.has_cover
        return max(map(self._under_cover, rivals) if is_covered else rivals, key=Plan.rank)

    def agent_for(self, hands: Integers, bets: Floats) -> Assembled:
        """The player, with these hands and bets at each of ALL_COUNTS."""
        table = self.player.parts.bettor.settings
        watches = self.wonging.comes_and_goes or not bets.all()
        table = table.changed(bets=tuple(self._amounts[int(not watches) :]))
        named = hands if table.hands == 1 or (hands[bets > 0] != table.hands).any() else 1
        ramp = as_ramp(ALL_COUNTS, bets, table, np.where(bets > 0, named, 1))
        return ramped(self.player, ramp, table.bets, self.wonging)

    @property
    def _amounts(self) -> Floats:
        return np.array([0, *filter(None, self.player.parts.bettor.settings.bets)], float)

    def _measured(self, hands: Integers) -> ByCount:
        """With the player's errors, but not their cover."""
        flat = self.agent_for(hands, self._amounts[1] * (hands > 0))
        errors = flat.parts.errors and flat.parts.errors.without_cover()
        slips = errors if errors and errors.each_alone() else None
        return by_count(flat.with_parts(flat.parts.with_errors(slips)))

    def _settled(self, found: ByCount, hands: Integers, may_watch: bool = True) -> Plan:
        """The best plan on these hands. If it chooses to watch, it is measured again as it does."""
        plan = self._fitted(found, hands, may_watch)
        if (plan.hands != hands).any() and len((found := self._measured(plan.hands)).counts):
            return self._fitted(found, plan.hands, may_watch=False)
        return plan

    def _fitted(self, found: ByCount, hands: Integers, may_watch: bool = True) -> Plan:
        search = self._search(found, hands, may_watch and self.chooses_entry)
        bets = search.best(search.multiples_of_kelly())
        win, variance = found.win_and_variance(bets)
        return self._plan(hands, found.at_all_counts(bets), found, win, variance)

    def _search(self, found: ByCount, all_hands: Integers, may_watch: bool) -> RampSearch:
        hands = all_hands[found.counts - LOWEST_COUNT]
        watching = may_watch & (hands == hands.min())
        return RampSearch(self.goal, found, hands, self._amounts, watching, found.win_and_variance)

    def _plan(self, hands: Integers, bets: Floats, found: ByCount, win: Any, variance: Any) -> Plan:
        rules, bets = self.player.settings.rules, bets * (hands > 0)
        pace = self.stakes.pace(rules, *found.each_round) if self.goal.by_the_hour else 1
        shortfall = float(self.goal.shortfall(win, variance, found.rounds))
        merit = pace * float(self.goal.merit(win, variance))
        return Plan(hands * (bets > 0), bets, found, float(win), float(variance), shortfall, merit)

    def _under_cover(self, start: Plan) -> Plan:
        """The best of the plans that were really played, each the best on the last one's rounds."""
        played: list[Plan] = []
        hands, bets = start.hands, start.bets
        while len(played) < MOST_REPLAYS and start.bets.any():
            replay = Replay(self.agent_for(hands, bets))
            found = start.found._replace(each_round=replay.each_round)
            played.append(self._plan(hands, bets, found, replay.win, replay.variance))
            if len(played) < MOST_REPLAYS:
                bets = self._best_on(replay, played[-1], is_first=len(played) == 1)
            if np.array_equal(bets, played[-1].bets):
                break
        return max(played or [start], key=Plan.rank)

    def _best_on(self, replay: Replay, plan: Plan, is_first: bool) -> Floats:
        """A replay cannot change the hands that cover held, so it is set right at the plan."""
        [[win], [variance]] = replay.win_and_variance((plan.bets * plan.hands)[None])

        def price(bets: Floats) -> tuple[Floats, Floats]:
            wins, variances = replay.win_and_variance(plan.found.at_all_counts(bets) * plan.hands)
            return wins + plan.win - win, variances + plan.variance - variance

        # Under cover, a bet at even the poorest count may pay, by what it lets the next one be.
        search = self._search(plan.found, plan.hands, False)
        search = replace(search, price=price, poorest_moved=-math.inf)
        starts = search.nearest(plan.bets[None, plan.found.counts - LOWEST_COUNT])
        for bonus in BONUSES_UNDER_COVER if is_first else ():
            others = search.multiples_of_kelly(bonus)
            starts = np.vstack([starts, others[:: math.ceil(len(others) / STARTS_UNDER_COVER)]])
        return plan.found.at_all_counts(search.best(starts)) * (plan.hands > 0)

    def _likely_spreads(self, found: ByCount, most_hands: int) -> list[Integers]:
        """By the model, the best ways for the hands to rise with the count, up to `most_hands`."""
        ranks: dict[tuple[int, ...], tuple[float, float]] = {}
        start, best = None, (1,) * len(ALL_COUNTS)
        while best != start and most_hands > 1:
            start = best
            for hands in _one_change(np.array(start), found, most_hands):
                if tuple(hands) not in ranks:
                    modelled = self._modelled(found, hands[found.counts - LOWEST_COUNT])
                    ranks[tuple(hands)] = self._fitted(modelled, hands).rank()
            best = max(ranks, key=ranks.__getitem__)
        spreads = sorted((one for one in ranks if max(one) > 1), key=ranks.__getitem__)
        return [np.array(hands) for hands in spreads[-SPREADS_SIMULATED:]]

    def _modelled(self, on_one_hand: ByCount, hands: Integers) -> ByCount:
        """The figures by count on these hands, estimated from those on one hand.

        A round at any count is rarer in proportion as the round before it used more cards.
        With h hands, the mean square is h * (that of one) + h * (h - 1) * covariance.
        """
        counts, chances, edges, squares, *_ = on_one_hand
        # By Bayes' rule: for each count (a row), the weight of each count of the round before.
        before = chances * np.exp(-(((counts[:, None] - counts) / self._count_step) ** 2) / 2)
        hands_before = before @ hands / before.sum(axis=1)
        rarer = chances * self._hands_dealt(1) / self._hands_dealt(hands_before)
        more_rounds = rarer.sum() + 1 - chances.sum()  # in a shoe, as a share of those on one hand
        chances, (own, shuffles, departures) = rarer / more_rounds, on_one_hand.each_round
        return on_one_hand._replace(
            chances=chances,
            edges=hands * edges,
            squares=hands * squares + hands * (hands - 1) * COVARIANCE,
            each_round=(
                float(own + chances @ (hands - 1)),
                shuffles / more_rounds,
                departures / more_rounds,
            ),
        )

    @property
    def _count_step(self) -> float:
        """The standard deviation of the count's change over one round, at a typical depth."""
        rules, system = self.player.settings.rules, self.player.settings.count_system
        cards = CARDS_IN_A_HAND * self._hands_dealt(1)
        running_step = system.level * math.sqrt(HI_LO_VARIANCE * cards)
        return (
            running_step * system.deck.size / cards_left(rules) if system.balanced else running_step
        )

    def _hands_dealt(self, own: Any) -> Any:
        """A round's cards go by the hands on the table, the dealer's included."""
        return self.player.settings.rules.other_players + own + 1


def _one_change(hands: Integers, found: ByCount, most_hands: int) -> Iterator[Integers]:
    """The rising hands that come of moving one count at which a hand is added, or dropping it."""
    firsts = [LOWEST_COUNT, *found.counts[found.chances > RAREST_SPREAD][1:], np.inf]
    for number in range(2, most_hands + 1):
        for first in firsts:
            reached = first <= ALL_COUNTS
            yield np.where(reached, hands.clip(min=number), hands.clip(max=number - 1))
