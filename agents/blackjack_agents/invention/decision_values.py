"""What a table of hands has learned, set out by the choices that come up at its table.

A shoe is described by s, each value's share of the unseen cards less its share of a full shoe. The
agent turns s into terms t(s), and the value of an action at a decision d is

    Q(d, action, s) = action_weights[d, action] . (t(s) + t(shift_d) - t(0))

where shift_d is how far the cards of that round, on average, have already moved the shares. With n
of N cards left, s has a mean of 0 and the covariance of a sample drawn without replacement:

    (diag(p) - p p') * (N - n) / (n * (N - 1)),    where p is a full shoe's shares.

The usual play is the best at s = 0. Departing from it gains, in a round,

    gain(s) = sum over d of frequency_d * (best Q(d, action, s) - Q(d, usual action, s))
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.players.chart_agent import chart_rows
from blackjack_agents.players.learned.hand_table import CELL, LEGAL
from blackjack_agents.players.learned.rows import by_cell_and_play
from blackjack_agents.players.learned.table_agent import HandTable, Situation
from blackjack_agents.risk import USUAL_SQUARES
from blackjack_agents.simulation.blocks import BLOCK, play_block
from blackjack_env.batches.tables import Tables
from blackjack_env.game import chart
from blackjack_env.game.decks import Deck
from blackjack_env.kernel.codes import (
    FIRST_BET,
    FIRST_CHARLIE_ROW,
    INSURE,
    MOST_CARDS_TO_CHARLIE,
    ROWS,
    TEN,
    TOTALS,
)
from blackjack_env.kernel.record_types import Records
from blackjack_env.observation.released import V1
from blackjack_env.observation.sight import encode
from blackjack_env.support.array_types import Flags, Floats, Integers
from blackjack_env.support.seeds import Purpose, derive_seed

SAMPLED_SHOES = 4_000
DEPTHS = 12
"""So many evenly spaced depths stand for a whole shoe."""
DEPTH_OFFSET = 0.4
"""Each lies this far through its part of the shoe: under half, as bets come before the deal."""
FEWEST_LEFT = 10
LEFT_AT_LARGE_BETS = 1 / 3
"""Large bets are made late in a shoe: typically at this quantile of the cards left."""
ROUND_MEAN_SQUARE = 1.3
"""The approximate mean square result of a whole round, for a bet of 1."""

_SHAPE = ROWS, TEN + 1, 1 << FIRST_BET
"""Decisions are numbered by a chart's row, the upcard, and the set of legal actions."""


def covariance_factor(cards: int, left: Floats) -> Floats:
    """(N - n) / (n * (N - 1)), in a shoe of N `cards` with n `left`."""
    return np.asarray((cards - left) / (left * (cards - 1)))


@dataclass(frozen=True)
class DecisionValues:
    """Each array has an entry for each decision: a chart's row, an upcard and the legal plays."""

    agent: Agent
    table: HandTable
    rows: Integers
    upcards: Integers
    legal: Integers
    """A bit for each Action."""
    frequencies: Floats
    """How often each comes up in a round."""
    share_shifts: Floats
    """How the cards that the round has shown so far move the unseen shares, on average."""
    action_weights: Floats
    """Each action's weights for the shoe's terms."""
    squares: Floats
    """Each action's mean square result, over a round's."""

    @classmethod
    def of(cls, agent: Agent, table: HandTable, seed: int) -> "DecisionValues":
        counted = _DecisionCounter(table)
        play_block(
            agent, BLOCK, derive_seed(seed, Purpose.DECISION_FREQUENCIES), 0, "payout", counted
        )
        met = np.flatnonzero(counted.times)
        dealt = counted.dealt[met] / counted.times[met, None]
        share_shifts = (
            np.outer(dealt.sum(axis=1), agent.settings.rules.one_deck.shares) - dealt
        ) / agent.settings.rules.cards
        rows, upcards, legal = np.unravel_index(met, _SHAPE)
        frequencies = counted.times[met] / counted.rounds
        plays = by_cell_and_play(table.rows)[counted.cells[met]]
        curves = [plays["curves"][:, :, 0]] if table.curved else []
        weights = np.dstack([plays["level"], plays["by_thinness"], plays["slopes"], *curves])
        squares = counted.squares[met] / counted.times[met, None]
        if not table.squares.any():  # it learned before mean squares were learned
            squares[:] = USUAL_SQUARES / ROUND_MEAN_SQUARE
        return cls(agent, table, rows, upcards, legal, frequencies, share_shifts, weights, squares)

    @property
    def deck(self) -> Deck:
        return self.agent.settings.rules.one_deck

    @property
    def share_covariance(self) -> Floats:
        """The covariance of the unseen shares is this times `covariance_factor`."""
        return np.diag(self.deck.shares) - np.outer(self.deck.shares, self.deck.shares)

    @property
    def allowed(self) -> Flags:
        return np.asarray(self.legal[:, None] >> np.arange(FIRST_BET) & 1 > 0)

    @property
    def cards_left(self) -> Floats:
        """The cards left at each of some depths that are equally likely before a bet."""
        rules = self.agent.settings.rules
        seen_by_the_cut = rules.penetration * rules.cards - rules.burn_cards
        seen = (np.arange(DEPTHS) + DEPTH_OFFSET) / DEPTHS * seen_by_the_cut
        return np.asarray(np.clip(np.rint(rules.cards - seen), FEWEST_LEFT, rules.cards - 1))

    def count_shifts(self, tags: Sequence[float]) -> Floats:
        """How far each decision's cards move this true count, where the large bets are made."""
        left = np.quantile(self.cards_left, LEFT_AT_LARGE_BETS)
        return np.asarray(
            -self.deck.size * self.share_shifts @ tags * self.agent.settings.rules.cards / left
        )

    def terms(self, surplus: Floats, left: Floats) -> Floats:
        """t(s) for each shoe, given its s and how many cards it has left."""
        z = surplus / np.sqrt(self.deck.shares)
        thinness = self._before_a_bet(surplus, left)["shoe"]["thinness"]
        products = [z[:, -1:] * z] if self.table.curved else []
        return np.column_stack([np.ones(len(z)), thinness, z, *products])

    def values(self, terms: Floats, share_shifts: Floats) -> Floats:
        """Q by decision, action and shoe. It is minus infinity for an action that is not legal."""
        values = (self.action_weights.reshape(-1, terms.shape[1]) @ terms.T).reshape(
            len(self.action_weights), FIRST_BET, -1
        )
        left = np.full(len(share_shifts), self.cards_left.mean())
        shifted_terms = self.terms(share_shifts, left) - self.terms(0 * share_shifts, left)
        values += self.action_weights @ shifted_terms[:, :, None]
        values[~self.allowed] = -np.inf
        return np.asarray(values)

    @functools.cached_property
    def usual_values(self) -> Floats:
        """Q by decision and action, at s = 0."""
        return self.values(
            self.terms(np.zeros((1, 10)), self.cards_left.mean(keepdims=True)), self.share_shifts
        )[..., 0]

    def gains(self, values: Floats) -> Floats:
        """gain(s) for each shoe, from its Q."""
        usual = values[np.arange(len(values)), self.usual_values.argmax(axis=1)]
        return np.asarray(self.frequencies @ (values.max(axis=1) - usual))

    def round_value_weights(self, seed: int) -> Floats:
        """The terms' weights in the value of a round with the usual plays.

        The agent's own value of a round includes gain(s). So that is taken off, for a sample of
        shoes, and the rest is fitted to t(s) by least squares.
        """
        surplus, left = self.sampled_shoes(SAMPLED_SHOES, seed)
        terms = self.terms(surplus, left)
        gains = self.gains(self.values(terms, self.share_shifts))
        learned = self._before_a_bet(surplus, left)["values"][:, 0]
        return np.asarray(np.linalg.lstsq(terms, learned - gains)[0])

    def sampled_shoes(self, size: int, seed: int) -> tuple[Floats, Floats]:
        """Each one's s, and how many cards it has left."""
        random = np.random.default_rng(derive_seed(seed, Purpose.SAMPLED_SHOES))
        left = random.choice(self.cards_left, size)
        surplus = random.multivariate_normal(
            np.zeros(10), self.share_covariance, size, method="eigh"
        )
        surplus *= np.sqrt(covariance_factor(self.agent.settings.rules.cards, left))[:, None]
        return surplus, left

    def _before_a_bet(self, surplus: Floats, left: Floats) -> Records[Situation]:
        settings = self.agent.settings
        depth, shares = 1 - left / settings.rules.cards, self.deck.shares + surplus
        sight = encode(V1.layout(settings), len(surplus), betting=1, depth=depth, shares=shares)
        return self.table.situations(sight, settings)


class _DecisionCounter:
    """Watches an agent play, and counts each choice and the cards that its round has shown."""

    def __init__(self, table: HandTable) -> None:
        size = int(np.prod(_SHAPE))
        self.times, self.dealt = np.zeros(size), np.zeros((size, 10))
        self.squares = np.zeros((size, FIRST_BET))
        self.cells, self.rounds = np.zeros(size, np.int64), 0
        self._table, self._at_the_bet = table, np.zeros((0, 10))

    def __call__(self, tables: Tables, active: Integers, actions: Integers) -> None:
        situations, unseen = self._table.situations(tables.sight.only(active)), tables.unseen
        keys = situations["key"]
        betting = keys[:, LEGAL] == 0
        if len(self._at_the_bet) != len(tables):
            self._at_the_bet = unseen.copy()
        self._at_the_bet[active[betting]] = unseen[active[betting]]
        self.rounds += int(betting.sum())

        at, keys = active[~betting], keys[~betting].astype(np.int64)
        sight, legal = tables.sight.only(at), keys[:, LEGAL]
        # Each hand's row of a chart: its total's, or its pair's, or that for a near Charlie.
        rows = chart_rows(sight)
        short = self._table.settings.rules.charlie - sight.cards
        rows = np.where(
            (short > 0) & (short <= MOST_CARDS_TO_CHARLIE) & (rows < FIRST_CHARLIE_ROW),
            chart.short_of_charlie(0, 1) + (short - 1) * TOTALS + rows,
            rows,
        )
        rows[legal & INSURE > 0] = 0  # one choice, whatever the hand
        choices = np.ravel_multi_index((rows, sight.upcard, legal), _SHAPE)
        np.add.at(self.times, choices, 1)
        np.add.at(self.dealt, choices, np.maximum(self._at_the_bet[at] - unseen[at], 0))
        np.add.at(self.squares, choices, self._table.squares[situations["place"][~betting]])
        self.cells[choices] = keys[:, CELL]
