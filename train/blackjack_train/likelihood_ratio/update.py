"""The likelihood-ratio update, as `TableDQN` drives it."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from blackjack_agents.players.learned.hand_table import (
    FIRST_PLAY_ROW,
    KINDS_OF_SQUARES,
    PLAY_CELLS,
    ROUND_ROW,
    ROUND_SQUARES,
    ColumnOffsets,
    first_special_cell,
    last_kind,
)
from blackjack_agents.players.learned.measures import MEASURES, ShoeReader, ShoeView
from blackjack_agents.players.learned.rows import WEIGHTS, Row, by_cell_and_play, round_value
from blackjack_agents.players.learned.table_agent import levels_of
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import Kind
from blackjack_env.kernel.compiler import bound, entry
from blackjack_env.kernel.record_types import Records, allocate, as_records
from blackjack_env.observation.layout import Layout
from blackjack_env.observation.side_bet_cards import CardReader
from blackjack_env.support.array_types import Bytes, Flags, Floats, Integers, Observations, Singles
from blackjack_train.likelihood_ratio.running_means import PRIOR_VISITS, Shape
from blackjack_train.likelihood_ratio.step import (
    STEPS_LEARNED,
    SUM,
    TIMES,
    Learned,
    Memory,
    Plan,
    Scratch,
    step_tables,
)

USUAL_SLOPE, USUAL_EXPLORATION = 0.3, 0.15
# Curves and the effect of thinness are small beside their noise, so they start at zero as if from
# this many visits.
PLAY_CURVE_VISITS, PLAY_THINNESS_VISITS, ROUND_VISITS = 2e4, 2e6, 2e5
NEVER = 1e300
"""More visits than any run has."""

SHRINKING_VISITS = 200
"""A play that was tried this often keeps half of what it has learned by itself."""
SHRINKING_TIMES = 200
"""A play that was tried this often gets half its own mean square, and half that of all cells'."""
FEWEST_ROUNDS_FOR_SQUARES = 100_000


class Transitions(NamedTuple):
    """One step of every table. Fresh hands cost less than old ones, so none is replayed."""

    observations: Observations
    """What each table shows now."""
    outcomes: Observations
    """The same, but with the last observation of any episode that has just ended."""
    rewards: Floats
    """The main bet's, in bets for each spot."""
    side_payouts: Floats
    """In stakes for each spot."""
    round_over: Flags
    ended: Integers
    """The tables whose episodes ended."""


class LikelihoodRatioUpdate:
    """Learns into `learned`, and keeps what it must for each of `size` tables."""

    allows_for_peek = True
    """benchmarks/measuring.py turns this off, to measure what the correction is worth."""

    def __init__(
        self,
        learned: Learned,
        settings: Settings,
        layout: Layout,
        size: int,
        *,
        slope: float,
        curved: bool,
        exploration: float,
    ) -> None:
        self.learned = learned
        self.plan = _plan(settings, layout, slope, curved, exploration, self.allows_for_peek)
        self.memories, self._scratch = allocate(Memory, size), allocate(Scratch)
        self.memories["tally"]["unseen"] = settings.rules.full_shoe
        self.memories["random"][:] = np.random.randint(2**64, size=size, dtype=np.uint64)
        self._all = np.arange(size)

    @functools.cached_property
    def _step_tables(self) -> Callable[..., None]:
        """`step_tables`, bound to all that is the same at each step."""
        won = np.zeros(1), np.zeros(1)
        a_step = self._all, np.zeros((1, 1), np.float32), *won, np.zeros(1, bool), False
        learner = self.plan, self.learned, self.memories, self._scratch
        return bound(step_tables, *learner, and_later=a_step)

    @property
    def memory(self) -> Bytes:
        """A row for each table, of all that it keeps beyond the last observation."""
        return self.memories.view(np.uint8).reshape(len(self.memories), -1)

    def begin(self, observations: Observations) -> None:
        self._begin(self._all, observations)

    def choose(self) -> Integers:
        """For each table a play, exploring near ties, or FIRST_BET where a bet is next."""
        return self.memories["action"].copy()

    def learn(self, step: Transitions) -> None:
        seen = np.ascontiguousarray(step.outcomes, np.float32)
        self._step_tables(self._all, seen, step.rewards, step.side_payouts, step.round_over, False)
        if len(step.ended):
            self._begin(step.ended, step.observations[step.ended])
        self.learned.counts[STEPS_LEARNED] += len(self._all)

    def _begin(self, which: Integers, observations: Observations) -> None:
        seen, nothing = np.ascontiguousarray(observations, np.float32), np.zeros(len(which))
        self._step_tables(which, seen, nothing, nothing, nothing > 0, True)


def _plan(
    settings: Settings, layout: Layout, slope: float, curved: bool, exploration: float, peek: bool
) -> Plan:
    reader = ShoeReader.of(layout, settings)
    slope_visits = PRIOR_VISITS * (USUAL_SLOPE / slope) ** 2 if slope else NEVER

    def shape(curves: int, curve_visits: float, thinness_visits: float) -> Shape:
        # A curve's label is z times a slope's error, whose mean is the variance of z times the
        # curve's own error. A curve enters the gradient twice, and if there is one for every
        # measure then each product has two weights.
        curves = min(curves, reader.measures)
        gain = 1 / ((4 if curves == reader.measures else 2) * reader.variance)
        return Shape(curves, slope_visits, curve_visits, thinness_visits, gain)

    return Plan(
        ColumnOffsets.of(layout, settings.rules),
        reader,
        sees_every_value=reader.measures == MEASURES,
        play=shape(int(curved), PLAY_CURVE_VISITS, PLAY_THINNESS_VISITS),
        round=shape(MEASURES, ROUND_VISITS, ROUND_VISITS),
        shared=shape(0, PLAY_CURVE_VISITS, PLAY_THINNESS_VISITS),
        allows_for_peek=peek,
        # If a hole card can stay hidden, the score still to come depends on the play.
        uses_control=peek and settings.rules.show_hole_card,
        has_other_spots=settings.hands > 1,
        exploration=exploration / settings.hands,
        side_cards=CardReader.of(layout, settings.rules.decks),
    )


def shrunk(learning: Records[Row]) -> Records[Row]:
    """A copy in which each play's slopes are shrunk towards its cell's mean, weighted by visits."""
    rows = as_records(Row, learning.view(np.uint8).copy())
    plays = by_cell_and_play(rows)
    visits = plays["visits"][..., None]
    for slopes in (plays["slopes"], plays["curves"][:, :, 0]):
        usual = (visits * slopes).sum(1, keepdims=True) / np.maximum(
            visits.sum(1, keepdims=True), 1
        )
        slopes[:] = usual + visits / (visits + SHRINKING_VISITS) * (slopes - usual)
    return rows


def like_plain_hands(rows: Records[Row], rules: Rules) -> Records[Row]:
    """Shrink the plays of each special hand, in place, towards those of its total's plain hand.

    A hand of six cards is too rare to learn by itself. With n visits to a play,

        weights = prior + n / (n + SHRINKING_VISITS) * (own - prior)

    where the prior is the plain hand's weights, moved by the mean gap between the two levels.
    """
    plays = by_cell_and_play(rows)
    for kind in set(range(Kind.FREE, last_kind(rules) + 1)) - {Kind.DOUBLED}:
        first = first_special_cell(rules) + (kind - Kind.FREE) * PLAY_CELLS
        own, prior = plays[first : first + PLAY_CELLS], plays[:PLAY_CELLS].copy()
        visits = own["visits"]
        gaps = (visits * (own["level"] - prior["level"])).sum(1) / np.maximum(visits.sum(1), 1)
        prior["level"] += gaps[:, None]
        for name in WEIGHTS:
            kept = (visits / (visits + SHRINKING_VISITS)).T * (own[name] - prior[name]).T
            own[name] = prior[name] + kept.T
    return rows


def relative_squares(squares: Floats) -> Floats:
    """Each play's mean square over the round's, or zeros if it has met too few rounds to tell."""
    times, sums = squares[..., TIMES], squares[..., SUM]
    means = np.zeros_like(sums)
    if times[ROUND_SQUARES, 0] < FEWEST_ROUNDS_FOR_SQUARES:
        return means
    for alike in KINDS_OF_SQUARES:
        usual = sums[alike].sum(axis=0) / np.maximum(times[alike].sum(axis=0), 1)
        means[alike] = (sums[alike] + SHRINKING_TIMES * usual) / (times[alike] + SHRINKING_TIMES)
    return np.asarray(means * times[ROUND_SQUARES, 0] / sums[ROUND_SQUARES, 0])


def levels_met(rows: Records[Row], shoes: Floats) -> Singles:
    """How often each of the LEVELS is the round's value, at these sampled shoes."""
    views, values = allocate(ShoeView, len(shoes)), np.zeros(len(shoes))
    views["thinness"], views["measures"] = shoes[:, 0], shoes[:, 1:]
    _round_values(rows, views, values)
    return levels_of(values)


@entry
def _round_values(rows: Sequence[Row], shoes: Sequence[ShoeView], values: Floats) -> None:
    for at in range(len(shoes)):
        values[at] = round_value(rows, shoes[at])


def merged(old: Records[Row], fresh: Records[Row], weight: float) -> Records[Row]:
    """`fresh`, with gradient descent's plays and round added at `weight` times its visits."""
    rows, old = shrunk(fresh), as_records(Row, old.view(np.uint8).copy())
    plays, old_plays = by_cell_and_play(rows), by_cell_and_play(old)
    visits = plays["visits"]
    apart = (visits * (plays["level"] - old_plays["level"])).sum(1) / np.maximum(visits.sum(1), 1)
    old_plays["level"] += apart[:, None]
    learned = np.r_[ROUND_ROW, FIRST_PLAY_ROW : len(rows)]
    for name in WEIGHTS:
        rows[name][learned] = (rows[name][learned] + weight * old[name][learned]) / (1 + weight)
    rows["visits"][learned] *= 1 + weight
    return rows
