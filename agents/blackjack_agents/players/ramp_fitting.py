"""The bet for each count that gives the best SCORE."""

import contextlib
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs

from blackjack_agents.agent import Agent, most_hands
from blackjack_agents.indices import ALL_COUNTS
from blackjack_agents.players.chart_agent import ChartAgent
from blackjack_agents.ramp import Ramp
from blackjack_agents.simulation.blocks import blocks_of, play_block
from blackjack_env.game.settings import Settings
from blackjack_env.internals.codes import COUNTS, LOWEST_COUNT
from blackjack_env.internals.compiled import source_digest
from blackjack_env.internals.tables import nearest_amounts
from blackjack_env.support.array_types import Floats, Integers
from blackjack_env.support.files import read_bytes, write_atomically

FITTING_BLOCKS = 2**30
"""Where fitting's shoes start: beyond any block that an evaluation reaches."""
KERNEL_ROUNDS = 10_000_000
PREDICT_ROUNDS = 2_000_000
"""The rounds that a ramp is fitted on, for an agent that the kernel plays and for any other."""
PRICES_OF_VARIANCE = np.geomspace(1e-5, 0.1, 400)
"""Those that are tried, at a largest bet of 1."""
FEWEST_ROUNDS = 200
"""A count seen less often than this is bet like its neighbour."""


@dataclass(frozen=True)
class FittedRamp:
    bets: Ramp
    risk_aversion: float
    """The penalty on squared bets under which these bets are the best: 0 if nothing wins."""


def best_bets(
    weights: Floats, edges: Floats, squares: Floats, bets: tuple[float, ...]
) -> tuple[Floats, float]:
    """The bet in each situation that maximises SCORE, and the price of variance that gives them.

    A situation comes up with its weight, and has a mean and a mean square result for a bet of 1.
    SCORE is in proportion to win**2 / variance. The bets that maximise it also maximise
    win - price * variance at some price, and at any price each situation's best bet is

        edge / (2 * price * square)

    So the prices are searched. The price returned is win / (2 * variance), or 0 if nothing wins.
    """
    prices = PRICES_OF_VARIANCE / bets[-1]
    chosen = nearest_amounts(edges / (2 * prices[:, None] * squares), bets)
    wins, variances = chosen @ (weights * edges), chosen**2 @ (weights * squares)
    if wins.max() <= 0:
        return np.full(len(weights), float(next(bet for bet in bets if bet))), 0.0
    best = np.argmax(wins.clip(0) ** 2 / np.where(wins > 0, variances, 1))
    return chosen[best], float(wins[best] / (2 * variances[best]))


def as_ramp(counts: Integers, bets: Floats, settings: Settings) -> Ramp:
    """The ramp that makes these bets at these counts, with a step only where the bet changes."""
    rises = np.diff(bets, prepend=settings.bets[0]) != 0
    firsts = np.where(counts == counts[0], LOWEST_COUNT, counts)
    return Ramp(dict(zip(firsts[rises].tolist(), bets[rises].tolist(), strict=True)))


class ByCount(NamedTuple):
    """What a bet of 1 does at each count that is bet on often enough."""

    counts: Integers
    chances: Floats
    """The share of all rounds, those only watched included, that are bet at each count."""
    edges: Floats
    squares: Floats
    """The mean result, and the mean squared result."""

    def from_count(self, lowest: float) -> "ByCount":
        kept = self.counts >= lowest
        return ByCount(self.counts[kept], self.chances[kept], self.edges[kept], self.squares[kept])


def best_ramp(agent: Agent) -> FittedRamp:
    """The best ramp for the agent's play at its table, by its count."""
    return ramp_for(by_count(agent), agent.settings)


def ramp_for(found: ByCount, settings: Settings) -> FittedRamp:
    flat = FittedRamp(Ramp({LOWEST_COUNT: settings.smallest_bet}), 0.0)
    if not len(found.counts):
        return flat
    bets, price = best_bets(found.chances, found.edges, found.squares, settings.bets)
    if not price:
        return flat
    mean_square = found.chances @ found.squares / found.chances.sum()
    return FittedRamp(as_ramp(found.counts, bets, settings), price * float(mean_square))


def by_count(agent: Agent) -> ByCount:
    if isinstance(agent, ChartAgent) and agent.goes_by_chart:
        return chart_by_count(agent)
    rounds = min(PREDICT_ROUNDS, agent.affordable_rounds)
    return _summed_up(_simulate(agent, rounds), rounds)


def chart_by_count(agent: ChartAgent) -> ByCount:
    """`by_count` for a chart and its indices, which is kept in the user's cache folder."""
    flat = ChartAgent(agent.name, agent.settings.changed(bets=(1,)), agent.chart, agent.indices)
    sources = source_digest(Path(__file__).parent)
    identity = repr((flat.settings, flat.settings.count_system, KERNEL_ROUNDS, sources))
    key = hashlib.sha256(identity.encode() + flat.charts.tobytes()).digest()
    folder = os.environ.get("BLACKJACK_CACHE_DIR") or platformdirs.user_cache_dir("blackjack-env")
    path = Path(folder, f"ramp-{key.hex()[:24]}.sums")

    def with_checksum(sums: bytes) -> bytes:
        return hashlib.sha256(key + sums).digest() + sums

    with contextlib.suppress(OSError, ValueError):
        if (saved := read_bytes(path)) == with_checksum(saved[len(key) :]):
            return _summed_up(
                np.frombuffer(saved[len(key) :], "<f8").reshape(3, COUNTS), KERNEL_ROUNDS
            )
    sums = _simulate(flat, KERNEL_ROUNDS)
    with contextlib.suppress(OSError):
        write_atomically(path, with_checksum(sums.astype("<f8").tobytes()))
    return _summed_up(sums, KERNEL_ROUNDS)


def _simulate(agent: Agent, rounds: int) -> Floats:
    """At each count: the rounds played, and the sums of their results and squared results."""
    sums = np.zeros((3, COUNTS))
    for block, size in blocks_of(rounds):
        log, _ = play_block(agent, size, 0, FITTING_BLOCKS + block, "luck-adjusted")
        counts, played = log["count"].copy(), log["bet"] > 0
        result = most_hands(agent) * log["result"]  # of a bet of 1 on each hand
        luck = most_hands(agent) * log["luck"]
        for row, weights in enumerate((1.0, result - luck, result**2)):
            sums[row] += np.bincount(counts, played * weights, COUNTS)
    return sums


def _summed_up(sums: Floats, rounds: int) -> ByCount:
    common = sums[0] >= FEWEST_ROUNDS
    times, wins, squares = sums[:, common]
    return ByCount(ALL_COUNTS[common], times / rounds, wins / times, squares / times)
