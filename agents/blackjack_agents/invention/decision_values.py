"""What a table of hands has learned, set out by the choices that come up at its table."""

import functools
from dataclasses import dataclass

import numpy as np

from blackjack_agents.players.learned.hand_table import CELL, LEGAL
from blackjack_agents.players.learned.table_agent import TableAgent
from blackjack_agents.simulation.blocks import BLOCK, play_block
from blackjack_env.engine.layouts import Layout
from blackjack_env.engine.observation import Sight
from blackjack_env.engine.tables.batch import Tables
from blackjack_env.game import chart
from blackjack_env.kernel import features
from blackjack_env.kernel.codes import (
    ACE,
    DECLINE,
    FIRST_BET,
    FULL_SHARES,
    INSURE,
    MOST_SHORT,
    ROWS,
    SPLIT,
    TOTALS,
)
from blackjack_env.support.arrays import Flags, Floats, Integers, Observations
from blackjack_env.support.seeds import derive_seed

SAMPLED_SHOES = 4_000
SPREAD = np.diag(FULL_SHARES) - np.outer(FULL_SHARES, FULL_SHARES)
"""The covariance of the unseen shares, but for a factor that grows with the depth."""

_SHAPE = ROWS, 11, 1 << FIRST_BET


def swing(cards: int, left: Floats) -> Floats:
    """That factor, with so many cards left."""
    return np.asarray((cards - left) / (left * (cards - 1)))


@dataclass(frozen=True)
class DecisionValues:
    """Each array has a line for each choice: a chart's row, an upcard and a set of legal plays."""

    agent: TableAgent
    rows: Integers
    upcards: Integers
    legal: Integers
    """A bit for each Action."""
    frequencies: Floats
    """In a round."""
    tilts: Floats
    """How the cards on the table move the unseen shares."""
    lines: Floats
    """Each action's weights for the shoe's terms."""

    @classmethod
    def of(cls, agent: TableAgent, seed: int) -> "DecisionValues":
        counted = _DecisionCounter(agent)
        play_block(agent, BLOCK, derive_seed(seed, 0, 8), 0, "payout", counted)
        met = np.flatnonzero(counted.times)
        dealt = counted.dealt[met] / counted.times[met, None]
        tilts = (np.outer(dealt.sum(axis=1), FULL_SHARES) - dealt) / agent.settings.rules.cards
        rows, upcards, legal = np.unravel_index(met, _SHAPE)
        frequencies, lines = counted.times[met] / counted.rounds, agent.cells[counted.cells[met]]
        return cls(agent, rows, upcards, legal, frequencies, tilts, lines.astype(float))

    @property
    def allowed(self) -> Flags:
        return np.asarray(self.legal[:, None] >> np.arange(FIRST_BET) & 1 > 0)

    @property
    def cards_left(self) -> Floats:
        """At depths that are equally likely before a bet."""
        rules = self.agent.settings.rules
        seen = (np.arange(12) + 0.4) / 12 * (rules.penetration * rules.cards - rules.burn_cards)
        return np.asarray(np.clip(np.rint(rules.cards - seen), 10, rules.cards - 1))

    def terms(self, surplus: Floats, left: Floats) -> Floats:
        """The agent's description of shoes, from each value's share less its usual share."""
        return self.agent.encoder(self._before_a_bet(surplus, left)).terms.astype(float)

    def values(self, terms: Floats, tilts: Floats) -> Floats:
        """By choice, action and shoe, with each choice's shoes tilted."""
        values = (self.lines.reshape(-1, terms.shape[1]) @ terms.T).reshape(
            len(self.lines), FIRST_BET, -1
        )
        left = np.full(len(tilts), self.cards_left.mean())
        values += self.lines @ (self.terms(tilts, left) - self.terms(0 * tilts, left))[:, :, None]
        values[~self.allowed] = -np.inf
        return np.asarray(values)

    @functools.cached_property
    def usual_values(self) -> Floats:
        """By choice and action, in a shoe that has lost cards of each value alike."""
        return self.values(
            self.terms(np.zeros((1, 10)), self.cards_left.mean(keepdims=True)), self.tilts
        )[..., 0]

    def gains(self, values: Floats) -> Floats:
        """In a round from each shoe, of the best plays over the usual ones."""
        usual = values[np.arange(len(values)), self.usual_values.argmax(axis=1)]
        return np.asarray(self.frequencies @ (values.max(axis=1) - usual))

    def plain_worth(self, seed: int) -> Floats:
        """The terms' weights in the value of a round with the usual plays.

        The agent's own value includes all that it gains by departing from those, so that goes.
        """
        random = np.random.default_rng(derive_seed(seed, 0, 9))
        left = random.choice(self.cards_left, SAMPLED_SHOES)
        surplus = random.multivariate_normal(np.zeros(10), SPREAD, SAMPLED_SHOES, method="eigh")
        surplus *= np.sqrt(swing(self.agent.settings.rules.cards, left))[:, None]
        terms = self.terms(surplus, left)
        gains = self.gains(self.values(terms, self.tilts))
        learned = self.agent.round_values(Sight(self._before_a_bet(surplus, left)))
        return np.asarray(np.linalg.lstsq(terms, learned - gains)[0])

    def _before_a_bet(self, surplus: Floats, left: Floats) -> Observations:
        rows = np.zeros((len(surplus), Layout("composition").width), np.float32)
        rows[:, features.BETTING.at] = 1
        rows[:, features.DEPTH.at] = 1 - left / self.agent.settings.rules.cards
        rows[:, features.SHARES.columns] = surplus * features.SHARES.scale
        return rows


class _DecisionCounter:
    """Watches an agent play, and counts each choice and the cards that its round has shown."""

    def __init__(self, agent: TableAgent) -> None:
        size = int(np.prod(_SHAPE))
        self.times, self.dealt = np.zeros(size), np.zeros((size, 10))
        self.cells, self.rounds = np.zeros(size, np.int64), 0
        self._encoder, self._at_the_bet = agent.encoder, np.zeros((0, 10))

    def __call__(self, tables: Tables, active: Integers, actions: Integers) -> None:
        keys, unseen = self._encoder(tables.observations[active]).keys, tables.unseen
        betting = keys[:, LEGAL] == 0
        if len(self._at_the_bet) != len(tables):
            self._at_the_bet = unseen.copy()
        self._at_the_bet[active[betting]] = unseen[active[betting]]
        self.rounds += int(betting.sum())

        at, keys = active[~betting], keys[~betting].astype(np.int64)
        sight, legal = Sight(tables.observations[at]), keys[:, LEGAL]
        rows = np.where(sight.soft, chart.soft(0), chart.hard(0)) + sight.total
        pairs = chart.pair(0) + np.where(sight.soft, ACE, sight.total // 2)
        rows = np.where(sight.pair & (legal & (SPLIT | DECLINE) > 0), pairs, rows)
        short = self._encoder.settings.rules.charlie - sight.cards
        rows = np.where(
            (short > 0) & (short <= MOST_SHORT),
            chart.short_of_charlie(0, 1) + (short - 1) * TOTALS + rows,
            rows,
        )
        rows[legal & INSURE > 0] = 0  # one choice, whatever the hand
        choices = np.ravel_multi_index((rows, sight.upcard, legal), _SHAPE)
        np.add.at(self.times, choices, 1)
        np.add.at(self.dealt, choices, np.maximum(self._at_the_bet[at] - unseen[at], 0))
        self.cells[choices] = keys[:, CELL]
