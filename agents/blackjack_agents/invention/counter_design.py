"""The chart, the indices and the ramp that go with a count."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from blackjack_agents.indices import IndexPlay
from blackjack_agents.invention.decision_values import DecisionValues
from blackjack_agents.invention.tags import AlongTheCount, Tags, along, best_tags
from blackjack_agents.players.chart_agent import ChartAgent
from blackjack_agents.players.learned.table_agent import TableAgent
from blackjack_agents.players.ramp_fitting import as_ramp, best_bets
from blackjack_env.game.chart import (
    HAND_NAMES,
    SHORT_HANDS,
    UPCARDS,
    Chart,
    empty_chart,
    hard,
    pair,
    soft,
    unsplit,
)
from blackjack_env.kernel.codes import (
    ACE,
    DECLINE,
    SHORT_ROWS,
    SPLIT,
    STAND,
    SURRENDER,
    SURRENDER_EARLY,
    Action,
)
from blackjack_env.support.arrays import Floats

LEAST_GAIN = 2e-7
"""For an index to be kept: in a round, over the average bet."""
SQUARES = np.array([1, 1, 4, 3, 0.25, 1, 1])
"""Roughly, each Action's squared result. That is the stake's, but split hands may differ."""
ROUND_SQUARE = 1.3


class _Switch(NamedTuple):
    """One bit of one cell of the chart."""

    row: int
    upcard: int
    action: Action
    is_offer: bool
    usual: bool
    """Whether the chart takes it."""
    gains: Floats
    """In a round at each count, over the best milder play."""
    milder: list[Action]
    """That play, at each count."""

    @property
    def bit(self) -> int:
        return SURRENDER_EARLY if self.is_offer else 1 << self.action


@dataclass(frozen=True)
class Invention:
    """A count for an agent's table, from which counters with more or fewer indices can be made."""

    agent: TableAgent
    tags: Tags
    _count: AlongTheCount
    _chart: Chart
    _switches: list[_Switch]

    @classmethod
    def of(cls, agent: TableAgent, level: int, seed: int = 0) -> "Invention":
        decisions = DecisionValues.of(agent, seed)
        worth = decisions.plain_worth(seed)
        tags = best_tags(level, decisions, worth)
        count = along(tags, decisions, worth)
        switches = _switches(decisions, _wary_of_risk(count, decisions))
        chart = _chart(switches)
        return cls(agent, tags, count, chart, [one for one in switches if _is_its_own(one, chart)])

    def counter(
        self, name: str, indices: int | None = None, groups: int | None = None
    ) -> ChartAgent:
        """With at most so many indices, at no more than so many different counts."""
        count, settings = self._count, self.agent.settings
        departures = np.array(
            [np.where(one.usual, -one.gains, one.gains) for one in self._switches]
        )
        stakes = count.chances * self._bets(departures.clip(0).sum(axis=0))
        stakes /= stakes.sum()

        # By switch and index: the worth of departing from the chart from there up, or under there.
        upwards = np.cumsum((departures * stakes)[:, ::-1], axis=1)[:, ::-1]
        downwards = upwards[:, :1] - upwards
        worths = np.maximum(upwards, downwards)
        kept = np.argsort(-worths.max(axis=1), kind="stable")[:indices]
        places = _best_places(worths[kept], groups) if groups else range(len(count.counts))

        plays, gained = [], np.zeros(len(count.counts))
        for at in kept:
            place, switch = max(places, key=worths[at].__getitem__), self._switches[at]
            if worths[at, place] > LEAST_GAIN:
                up = bool(upwards[at, place] >= downwards[at, place])
                gained += departures[at] * ((count.counts >= count.counts[place]) == up)
                bolder, milder = switch.action, switch.milder[place]
                sides = (bolder, milder) if up != switch.usual else (milder, bolder)
                hand = HAND_NAMES.get(switch.row, "insurance")
                plays.append(IndexPlay(hand, switch.upcard, int(count.counts[place]), *sides))
        ramp = as_ramp(count.counts, self._bets(gained), settings)
        counting = settings.changed(count=self.tags, true_count="exact", deck_resolution=0)
        return ChartAgent(name, counting, self._chart, plays, ramp)

    def _bets(self, gains: Floats) -> Floats:
        """They never fall as the count rises, though far counts may seem to win by their plays."""
        edges = self._count.plain + gains
        edges = np.minimum.accumulate(edges[::-1])[::-1]
        allowed = self.agent.settings.bets
        return best_bets(self._count.chances, edges, np.ones(len(edges)), allowed)[0]


def _wary_of_risk(count: AlongTheCount, decisions: DecisionValues) -> AlongTheCount:
    """With each play charged for its swings, at the price that the bets are set by.

    So a marginal double or split waits for a higher count, where it wins enough to raise SCORE.
    """
    edges = count.plain + decisions.gains(count.values)
    bets, price = best_bets(
        count.chances, edges, np.full(len(edges), ROUND_SQUARE), decisions.agent.settings.bets
    )
    return count._replace(values=count.values - price * np.outer(SQUARES, bets))


def _switches(decisions: DecisionValues, count: AlongTheCount) -> list[_Switch]:
    found, allowed = [], decisions.allowed
    offers = decisions.legal & DECLINE > 0
    for row, upcard, offer in sorted(
        {*zip(decisions.rows, decisions.upcards, offers, strict=True)}
    ):
        here = (decisions.rows == row) & (decisions.upcards == upcard) & (offers == offer)
        for action in map(Action, range(Action.HIT, Action.DECLINE)):
            which = here & allowed[:, action]
            if not which.any():
                continue
            others = [Action.DECLINE] if offer else [Action(at) for at in range(action)]
            weights = decisions.frequencies[which]
            values = count.values[which]
            usual = decisions.usual_values[which]
            gains = weights @ (values[:, action] - values[:, others].max(axis=1))
            taken = weights @ (usual[:, action] - usual[:, others].max(axis=1)) > 0
            milder = [others[at] for at in values[weights.argmax(), others].argmax(axis=0)]
            if np.isfinite(gains).all():
                found.append(
                    _Switch(int(row), int(upcard), action, bool(offer), bool(taken), gains, milder)
                )
    return found


def _chart(switches: list[_Switch]) -> Chart:
    """Insurance is left to an index. A total that is met only as a pair plays as the pair would."""
    chart = empty_chart()
    chart[:] = STAND
    for switch in switches:
        adds_a_hit = switch.row in SHORT_HANDS.values() and switch.action == Action.HIT
        if switch.usual and (switch.row in HAND_NAMES or adds_a_hit):
            chart[switch.row, switch.upcard] |= switch.bit
    met = {(switch.row, switch.upcard) for switch in switches if not switch.is_offer}
    for value in UPCARDS:
        for upcard in UPCARDS:
            own, total = (pair(value), upcard), (unsplit(value), upcard)
            if own in met and total[0] in (hard(4), soft(12)):
                chart[total] = chart[own] & ~np.uint8(SPLIT | SURRENDER)
            chart[own] = chart[total] if not chart[own] & SPLIT else chart[own]
    return chart


def _is_its_own(switch: _Switch, chart: Chart) -> bool:
    """A pair has indices to split and, if it does, to surrender. The others are its total's."""
    if switch.row >= SHORT_ROWS:
        return False
    if switch.row < pair(ACE) or switch.action == Action.SPLIT:
        return True
    return switch.action == Action.SURRENDER and bool(chart[switch.row, switch.upcard] & SPLIT)


def _best_places(worths: Floats, groups: int) -> list[int]:
    """The counts at which these indices are worth most. Each is then chosen again, in turn."""

    def best_beside(others: list[int]) -> int:
        so_far = worths[:, others].max(axis=1, initial=0, keepdims=True)
        return int(np.maximum(worths, so_far).sum(axis=0).argmax())

    places: list[int] = []
    for _ in range(min(groups, worths.shape[1])):
        places.append(best_beside(places))
    for _ in range(3 * len(places)):
        places = [*places[1:], best_beside(places[1:])]
    return places
