"""Designs a card counter from a trained agent's values: its tags, chart, indices and bet ramp."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from blackjack_agents.indices import IndexPlay
from blackjack_agents.invention.decision_values import DecisionValues
from blackjack_agents.invention.tags import CountProfile, Tags, best_tags, count_profile
from blackjack_agents.players.chart_agent import ChartAgent
from blackjack_agents.players.learned.table_agent import TableAgent
from blackjack_agents.players.ramp_fitting import as_ramp, best_bets
from blackjack_env.game.chart import (
    HAND_NAMES,
    NEAR_CHARLIE_HANDS,
    UPCARDS,
    Chart,
    empty_chart,
    hard,
    pair,
    soft,
    unsplit,
)
from blackjack_env.internals.codes import (
    ACE,
    DECLINE,
    FIRST_CHARLIE_ROW,
    SPLIT,
    STAND,
    SURRENDER,
    SURRENDER_EARLY,
    Action,
)
from blackjack_env.support.array_types import Floats

LEAST_GAIN = 2e-7
"""An index is kept only if it gains more than this in a round, in average bets."""
MEAN_SQUARES = np.array([1, 1, 4, 3, 0.25, 1, 1])
"""The approximate mean squared result of each Action, for a bet of 1.

It is the square of the stake: 2**2 for a double, and 0.5**2 for a surrender. A split has 3 and not
4, since one of its hands may win while the other loses.
"""
ROUND_MEAN_SQUARE = 1.3
"""The approximate mean squared result of a whole round, for a bet of 1."""
REFINING_PASSES = 3
"""How many times the count of each group of indices is chosen again, given the other groups'."""


class _Option(NamedTuple):
    """An action that one cell of the chart may take or leave: one bit of that cell."""

    row: int
    upcard: int
    action: Action
    is_offer: bool
    """Whether it is insurance or early surrender, whose alternative is to decline."""
    usual: bool
    """Whether the chart takes the action."""
    gains: Floats
    """At each count, what the action gains in a round over the best milder play."""
    milder: list[Action]
    """The best milder play at each count."""

    @property
    def bit(self) -> int:
        return SURRENDER_EARLY if self.is_offer else 1 << self.action

    def index_play(self, index: int, milder: Action, departs_above: bool) -> IndexPlay:
        """The play that departs from the chart at `index` and above, or else below it."""
        hand = HAND_NAMES.get(self.row, "insurance")
        if self.usual:
            charted, departure = self.action, milder
        else:
            charted, departure = milder, self.action
        if departs_above:
            return IndexPlay(hand, self.upcard, index, at_or_above=departure, below=charted)
        return IndexPlay(hand, self.upcard, index, at_or_above=charted, below=departure)


@dataclass(frozen=True)
class Invention:
    """A count for an agent's table, from which counters with more or fewer indices can be made."""

    agent: TableAgent
    tags: Tags
    _count: CountProfile
    _chart: Chart
    _options: list[_Option]

    @classmethod
    def of(cls, agent: TableAgent, level: int, seed: int = 0) -> "Invention":
        """Find the best tags, none beyond `level`, and the chart that goes with them."""
        decisions = DecisionValues.of(agent, seed)
        worth = decisions.round_value_weights(seed)
        tags = best_tags(level, decisions, worth)
        count = count_profile(tags, decisions, worth)
        options = _options(decisions, _risk_adjusted(count, decisions))
        chart = _chart(options)
        indexable = [option for option in options if _may_have_index(option, chart)]
        return cls(agent, tags, count, chart, indexable)

    def counter(
        self, name: str, indices: int | None = None, groups: int | None = None
    ) -> ChartAgent:
        """A counter with at most `indices` index plays, at no more than `groups` different counts.

        None sets no limit. The indices that gain most are kept, and the ramp is fitted to them.
        """
        count, settings = self._count, self.agent.settings
        # By option and count: the gain in a round from doing the opposite of the chart.
        departures = np.array([np.where(one.usual, -one.gains, one.gains) for one in self._options])
        # The share of all money that is bet at each count, if every gainful departure is made.
        all_gains = departures.clip(0).sum(axis=0)
        stakes = count.chances * self._bets(all_gains)
        stakes /= stakes.sum()

        # By option and index: the gain from departing at that count and above, or only below it.
        upwards = np.cumsum((departures * stakes)[:, ::-1], axis=1)[:, ::-1]
        downwards = upwards[:, :1] - upwards
        worths = np.maximum(upwards, downwards)
        kept = np.argsort(-worths.max(axis=1), kind="stable")[:indices]
        # A place is a position in `count.counts` at which an index may stand.
        places = _best_places(worths[kept], groups) if groups else range(len(count.counts))

        plays, gained = [], np.zeros(len(count.counts))
        for at in kept:
            option = self._options[at]
            place = max(places, key=worths[at].__getitem__)
            if worths[at, place] > LEAST_GAIN:
                index = int(count.counts[place])
                departs_above = bool(upwards[at, place] >= downwards[at, place])
                departing = count.counts >= index if departs_above else count.counts < index
                gained += departures[at] * departing
                plays.append(option.index_play(index, option.milder[place], departs_above))
        ramp = as_ramp(count.counts, self._bets(gained), settings)
        counting = settings.changed(count=self.tags, true_count="exact", deck_resolution=0)
        return ChartAgent(name, counting, self._chart, plays, ramp)

    def _bets(self, gains: Floats) -> Floats:
        """The best bet at each count, where departures from the chart add `gains` to the edge.

        Very low counts can seem to win by their departures. Each edge is therefore capped by those
        at higher counts, so that bets never fall as the count rises.
        """
        edges = self._count.plain + gains
        edges = np.minimum.accumulate(edges[::-1])[::-1]
        allowed = self.agent.settings.bets
        return best_bets(self._count.chances, edges, np.ones(len(edges)), allowed)[0]


def _risk_adjusted(count: CountProfile, decisions: DecisionValues) -> CountProfile:
    """The profile with each play charged for its variance, at the price that sets the bets.

    Bets maximise `bet * value - price * bet**2 * mean square`. For each unit bet, that leaves

        adjusted value = value - price * bet * mean square

    So a marginal double or split waits for a higher count, where it wins enough to raise SCORE.
    """
    edges = count.plain + decisions.gains(count.values)
    bets, price = best_bets(
        count.chances, edges, np.full(len(edges), ROUND_MEAN_SQUARE), decisions.agent.settings.bets
    )
    return count._replace(values=count.values - price * np.outer(MEAN_SQUARES, bets))


def _options(decisions: DecisionValues, count: CountProfile) -> list[_Option]:
    """An option for each action but standing and declining, in each cell where it came up."""
    found, allowed = [], decisions.allowed
    offers = (decisions.legal & DECLINE) > 0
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
            # The cell's choices differ in their legal plays. The commonest names the milder play.
            commonest = weights.argmax()
            milder = [others[at] for at in values[commonest, others].argmax(axis=0)]
            if np.isfinite(gains).all():
                found.append(
                    _Option(int(row), int(upcard), action, bool(offer), bool(taken), gains, milder)
                )
    return found


def _chart(options: list[_Option]) -> Chart:
    """The chart of the options that are usually taken. Insurance is left to an index."""
    chart = empty_chart()
    chart[:] = STAND
    for option in options:
        adds_a_hit = option.row in NEAR_CHARLIE_HANDS.values() and option.action == Action.HIT
        if option.usual and (option.row in HAND_NAMES or adds_a_hit):
            chart[option.row, option.upcard] |= option.bit
    met = {(option.row, option.upcard) for option in options if not option.is_offer}
    for value in UPCARDS:
        for upcard in UPCARDS:
            pair_cell, total_cell = (pair(value), upcard), (unsplit(value), upcard)
            # Hard 4 and soft 12 are met only as pairs, so they play as the pair would unsplit.
            if pair_cell in met and unsplit(value) in (hard(4), soft(12)):
                chart[total_cell] = chart[pair_cell] & ~np.uint8(SPLIT | SURRENDER)
            # A pair that is not split plays as its total.
            if not chart[pair_cell] & SPLIT:
                chart[pair_cell] = chart[total_cell]
    return chart


def _may_have_index(option: _Option, chart: Chart) -> bool:
    """Whether the option can have an index of its own.

    A hand short of a Charlie has none. A pair has one to split and, if the chart splits it, one to
    surrender. Its other indices are those of its total.
    """
    if option.row >= FIRST_CHARLIE_ROW:
        return False
    if option.row < pair(ACE) or option.action == Action.SPLIT:
        return True
    return option.action == Action.SURRENDER and bool(chart[option.row, option.upcard] & SPLIT)


def _best_places(worths: Floats, groups: int) -> list[int]:
    """The `groups` places at which these indices gain most, if each uses the best of them.

    `worths` is by index and place. The places are chosen greedily, and then each is chosen again
    in turn while the others are held fixed.
    """

    def best_beside(others: list[int]) -> int:
        """The place that adds most to what the indices gain at the `others`."""
        so_far = worths[:, others].max(axis=1, initial=0, keepdims=True)
        return int(np.maximum(worths, so_far).sum(axis=0).argmax())

    places: list[int] = []
    for _ in range(min(groups, worths.shape[1])):
        places.append(best_beside(places))
    for _ in range(REFINING_PASSES * len(places)):
        places = [*places[1:], best_beside(places[1:])]
    return places
