"""Designs a card counter from a trained agent's values: its tags, chart, indices and bet ramp."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.bettors.ramp_bettor import ramped
from blackjack_agents.bettors.ramp_fitting import best_ramp
from blackjack_agents.indices import IndexPlay, choice_of, has_own_index
from blackjack_agents.invention.decision_values import DecisionValues
from blackjack_agents.invention.side_search import SIDE_PLAYS, best_counts
from blackjack_agents.invention.tags import CountProfile, Tags, best_tags, count_profile
from blackjack_agents.players.chart_agent import chart_agent
from blackjack_agents.players.learned.table_agent import HandTable
from blackjack_agents.ramp import best_bets
from blackjack_agents.risk import risk_adjusted
from blackjack_agents.side_count import SideCount, adjusted_tags
from blackjack_env.game.chart import (
    HAND_NAMES,
    NEAR_CHARLIE_HANDS,
    SPECIAL,
    UPCARDS,
    Chart,
    empty_chart,
    hard,
    pair,
    soft,
    unsplit,
)
from blackjack_env.kernel.codes import (
    DECLINE,
    FIRST_CHARLIE_ROW,
    FIRST_SPECIAL_ROW,
    SPLIT,
    STAND,
    SURRENDER,
    SURRENDER_EARLY,
    Action,
)
from blackjack_env.support.array_types import Floats, Integers

LEAST_GAIN = 2e-7
"""An index is kept only if it gains more than this in a round, in average bets."""
LEAST_SIDE_GAIN = 2e-6
"""An index uses the side count only if that adds more than this."""
JOINT_SAMPLES = 200_000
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
    count_shift: float
    """How far the round's own cards have typically moved the count since the bet."""

    @property
    def bit(self) -> int:
        return SURRENDER_EARLY if self.is_offer else 1 << self.action

    @property
    def choice(self) -> tuple[int, int, int]:
        return self.row, self.upcard, self.bit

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


class _AdjustedCount(NamedTuple):
    """The count at one weight for the side count. Its counts are the same as the main count's."""

    options: list[_Option]
    joint: Floats
    """The chance of each count for the bet (a row) together with each of this count's."""

    @property
    def departures(self) -> Floats:
        """By option and count: the gain in a round from doing the opposite of the chart."""
        return np.array([np.where(one.usual, -one.gains, one.gains) for one in self.options])

    def stakes(self, bets: Floats, counts: Integers) -> Floats:
        """By option, the share of all money that is bet before it comes up at each count."""
        shares = bets @ self.joint / (bets @ self.joint).sum()
        return np.array(
            [np.interp(counts - one.count_shift, counts, shares) for one in self.options]
        )

    def by_count_for_the_bet(self, gains: Floats) -> Floats:
        """The mean of gains that are given by this count."""
        return np.asarray(self.joint @ gains / self.joint.sum(axis=1).clip(1e-300))


@dataclass(frozen=True)
class Invention:
    """A count for an agent's table, from which counters with more or fewer indices can be made."""

    agent: Agent
    tags: Tags
    side_count: SideCount | None
    _counts: Integers
    """Those at which an index may stand."""
    _for_bets: CountProfile
    _options: list[_Option]
    """All of the chart's, at a weight of 0."""
    _by_weight: dict[int, _AdjustedCount]
    """The first has a weight of 0, and is the only one if there is no side count."""

    @classmethod
    def of(
        cls, agent: Agent, table: HandTable, level: int, seed: int = 0, side_count: bool = False
    ) -> "Invention":
        """Find the best tags, none beyond `level`, and the chart that goes with them."""
        decisions = DecisionValues.of(agent, table, seed)
        worth = decisions.round_value_weights(seed)
        if side_count:
            tags, side = best_counts(level, decisions, worth)
            weights = sorted(range(-2 * level, 2 * level + 1), key=abs)
        else:
            tags, side, weights = best_tags(level, decisions, worth), None, [0]

        def tags_at(weight: int) -> Sequence[float]:
            return (
                adjusted_tags(tags, side.values, weight, decisions.deck.shares)
                if side and weight
                else tags
            )

        bet_tags = tags_at(side.bet if side else 0)
        for_bets = count_profile(bet_tags, decisions, worth)
        counts = count_profile(tags, decisions, worth).counts
        bets, price = _bets_and_price(for_bets, decisions)
        by_weight, of_the_chart = {}, list[_Option]()
        for weight in weights:
            joint = np.diag(for_bets.chances)
            if side:
                joint = _joint(
                    decisions, (bet_tags, tags_at(weight)), (for_bets.counts, counts), seed
                )
            values = _at_counts(count_profile(tags_at(weight), decisions, worth), counts)
            # For each unit bet at a count, the charge for risk goes by E[bet**2] / E[bet].
            typical_bets = bets**2 @ joint / (bets @ joint).clip(1e-300)
            adjusted = risk_adjusted(values, decisions.squares[..., None], typical_bets, price)
            options = _options(decisions, adjusted, decisions.count_shifts(tags_at(weight)))
            of_the_chart = of_the_chart or options
            chart = _chart(options)  # the same at every weight, since it is for a neutral shoe
            indexable = [option for option in options if _may_have_index(option, chart)]
            by_weight[weight] = _AdjustedCount(indexable, joint)
        return cls(agent, tags, side, counts, for_bets, of_the_chart, by_weight)

    def counter(self, name: str, indices: int | None = None, groups: int | None = None) -> Agent:
        """A counter with at most `indices` index plays, at no more than `groups` different counts.

        None sets no limit. The indices that gain most are kept. Where one is dropped, the chart has
        the play that is best at the bets made. The ramp is then fitted as any counter's is.
        """
        weights, adjusted = zip(*self._by_weight.items(), strict=True)
        departures, main = np.array([one.departures for one in adjusted]), adjusted[0]
        # These bets are for a counter who makes every gainful departure.
        bets = self._bets(main.by_count_for_the_bet(departures[0].clip(0).sum(axis=0)))
        stakes = np.array([one.stakes(bets, self._counts) for one in adjusted])

        # By weight, option and index: the gain from departing at that count and above, or below it.
        upwards = np.cumsum((departures * stakes)[..., ::-1], axis=2)[..., ::-1]
        downwards = upwards[..., :1] - upwards
        by_weight = np.maximum(upwards, downwards)
        chosen = _best_weights(by_weight.max(axis=2))
        worths = by_weight[chosen, np.arange(len(chosen))]
        without_an_index = upwards[0, :, 0].clip(0)  # from departing at every count, or at none
        worths -= without_an_index[:, None]
        kept = np.argsort(-worths.max(axis=1), kind="stable")[:indices]
        # A place is a position in `_counts` at which an index may stand.
        places = _best_places(worths[kept], groups) if groups else range(len(self._counts))

        plays = {}
        always = {main.options[at].choice for at in np.flatnonzero(without_an_index > LEAST_GAIN)}
        for at in kept:
            place, which = max(places, key=worths[at].__getitem__), chosen[at]
            if worths[at, place] > LEAST_GAIN:
                option, index = adjusted[which].options[at], int(self._counts[place])
                departs_above = bool(upwards[which, at, place] >= downwards[which, at, place])
                play = option.index_play(index, option.milder[place], departs_above)
                plays[play] = weights[which]
                always.discard(option.choice)
        chart = _chart(
            [one._replace(usual=one.usual ^ (one.choice in always)) for one in self._options]
        )

        settings, side = self.agent.settings, self.side_count
        counting = settings.changed(count=self.tags, true_count="exact", deck_resolution=0)
        with_a_weight = {choice_of(play): weight for play, weight in plays.items() if weight}
        side = side and dataclasses.replace(side, plays=with_a_weight)
        counter = chart_agent(name, counting, chart, plays, side)
        return ramped(counter, best_ramp(counter).bets, settings.bets)

    def _bets(self, gains: Floats) -> Floats:
        """The best bet at each count, where departures from the chart add `gains` to the edge.

        Very low counts can seem to win by their departures. Each edge is therefore capped by those
        at higher counts, so that bets never fall as the count rises.
        """
        edges = self._for_bets.plain + gains
        edges = np.minimum.accumulate(edges[::-1])[::-1]
        allowed = self.agent.settings.bets
        return best_bets(self._for_bets.chances, edges, np.ones(len(edges)), allowed)[0]


def _bets_and_price(count: CountProfile, decisions: DecisionValues) -> tuple[Floats, float]:
    edges = count.plain + decisions.gains(count.values)
    return best_bets(count.chances, edges, np.ones(len(edges)), decisions.agent.settings.bets)


def _at_counts(count: CountProfile, counts: Integers) -> Floats:
    """The plays' values at these counts, or else at the nearest that this count has."""
    return count.values[..., _nearest(count.counts, counts)]


def _nearest(counts: Integers, wanted: Integers) -> Integers:
    """For each wanted count, the place of the first of `counts` that reaches it, or of the last."""
    return np.asarray(np.searchsorted(counts, wanted).clip(max=len(counts) - 1))


def _joint(
    decisions: DecisionValues,
    tags: tuple[Sequence[float], Sequence[float]],
    counts: tuple[Integers, Integers],
    seed: int,
) -> Floats:
    """The chance of each pair of floored true counts by two sets of tags, from sampled shoes."""
    surplus, _ = decisions.sampled_shoes(JOINT_SAMPLES, seed)
    true_counts = np.floor(-decisions.deck.size * np.array(tags) @ surplus.T).astype(np.int64)
    joint = np.zeros([len(one) for one in counts])
    np.add.at(joint, tuple(map(_nearest, counts, true_counts)), 1 / JOINT_SAMPLES)
    return joint


def _best_weights(worths: Floats) -> Integers:
    """For each option, the place of its weight: the first, unless the side count adds most there.

    `worths` is by weight and option.
    """
    added = worths.max(axis=0) - worths[0]
    is_among_the_best = added >= np.sort(added)[-SIDE_PLAYS:][0]
    return np.where(is_among_the_best & (added > LEAST_SIDE_GAIN), worths.argmax(axis=0), 0)


def _options(decisions: DecisionValues, all_values: Floats, shifts: Floats) -> list[_Option]:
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
            values = all_values[which]
            usual = decisions.usual_values[which]
            gains = weights @ (values[:, action] - values[:, others].max(axis=1))
            taken = weights @ (usual[:, action] - usual[:, others].max(axis=1)) > 0
            # The cell's choices differ in their legal plays. The commonest names the milder play.
            commonest = weights.argmax()
            milder = [others[at] for at in values[commonest, others].argmax(axis=0)]
            if np.isfinite(gains).all():
                cell, shift = (int(row), int(upcard)), np.average(shifts[which], weights=weights)
                found.append(_Option(*cell, action, bool(offer), bool(taken), gains, milder, shift))
    return found


def _chart(options: list[_Option]) -> Chart:
    """The chart of the options that are usually taken. Insurance is left to an index."""
    chart = empty_chart()
    chart[:FIRST_SPECIAL_ROW] = STAND
    for option in options:
        if option.row in SPECIAL:
            chart[option.row, option.upcard] |= STAND | option.bit * option.usual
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
    is_plain = option.row < FIRST_CHARLIE_ROW
    return is_plain and has_own_index(chart, option.row, option.upcard, option.action)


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
