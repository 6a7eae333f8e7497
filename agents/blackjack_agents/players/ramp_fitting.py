"""The bet for each count that gives the best SCORE."""

import contextlib
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs

from blackjack_agents.agent import Agent
from blackjack_agents.indices import ALL_COUNTS
from blackjack_agents.players.chart_agent import ChartAgent
from blackjack_agents.simulation.blocks import blocks_of, play_block
from blackjack_env.engine.actions import nearest_amounts
from blackjack_env.engine.policy import Ramp
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import COUNTS, LOWEST_COUNT
from blackjack_env.kernel.compiler import source_digest
from blackjack_env.support.arrays import Floats, Integers
from blackjack_env.support.files import read_bytes, write_atomically

FITTING_BLOCKS = 2**30
"""Where fitting's shoes start: beyond any block that an evaluation reaches."""
KERNEL_ROUNDS = 10_000_000
PREDICT_ROUNDS = 2_000_000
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
    The best bets maximise `win - price * variance` for some price, so search the prices.
    """
    prices = np.geomspace(1e-5, 0.1, 400) / bets[-1]
    chosen = nearest_amounts(edges / (2 * prices[:, None] * squares), bets)
    wins, variances = chosen @ (weights * edges), chosen**2 @ (weights * squares)
    if wins.max() <= 0:
        return np.full(len(weights), float(next(bet for bet in bets if bet))), 0.0
    best = np.argmax(wins.clip(0) ** 2 / np.where(wins > 0, variances, 1))
    return chosen[best], float(wins[best] / (2 * variances[best]))


def as_ramp(counts: Integers, bets: Floats, settings: Settings) -> Ramp:
    """From the bet at each count."""
    rises = np.diff(bets, prepend=settings.bets[0]) != 0
    firsts = np.where(counts == counts[0], LOWEST_COUNT, counts)
    return dict(zip(firsts[rises].tolist(), bets[rises].tolist(), strict=True))


class ByCount(NamedTuple):
    """What a bet of 1 does at each count that is bet on often enough."""

    counts: Integers
    chances: Floats
    """Among all rounds, those only watched included."""
    edges: Floats
    squares: Floats

    def from_count(self, lowest: float) -> "ByCount":
        kept = self.counts >= lowest
        return ByCount(self.counts[kept], self.chances[kept], self.edges[kept], self.squares[kept])


def best_ramp(agent: Agent) -> FittedRamp:
    """The best ramp for the agent's play at its table, by its count."""
    return ramp_for(by_count(agent), agent.settings)


def ramp_for(found: ByCount, settings: Settings) -> FittedRamp:
    flat = FittedRamp({LOWEST_COUNT: settings.smallest_bet}, 0.0)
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
    """For its chart and indices, from the cache if it is there. The table's bets do not matter."""
    flat = ChartAgent(agent.name, agent.settings.changed(bets=(1,)), agent.chart, agent.indices)
    sources = source_digest(Path(__file__).parent)
    identity = repr((flat.settings, flat.settings.count_system, KERNEL_ROUNDS, sources))
    key = hashlib.sha256(identity.encode() + flat.charts.tobytes()).digest()
    folder = os.environ.get("BLACKJACK_CACHE_DIR") or platformdirs.user_cache_dir("blackjack-env")
    path = Path(folder, f"ramp-{key.hex()[:24]}.sums")

    def sealed(sums: bytes) -> bytes:
        return hashlib.sha256(key + sums).digest() + sums

    with contextlib.suppress(OSError, ValueError):
        if (saved := read_bytes(path)) == sealed(saved[32:]):
            return _summed_up(np.frombuffer(saved[32:], "<f8").reshape(3, COUNTS), KERNEL_ROUNDS)
    sums = _simulate(flat, KERNEL_ROUNDS)
    with contextlib.suppress(OSError):
        write_atomically(path, sealed(sums.astype("<f8").tobytes()))
    return _summed_up(sums, KERNEL_ROUNDS)


def _simulate(agent: Agent, rounds: int) -> Floats:
    """At each count: the rounds played, and the sums of their results and squared results."""
    sums = np.zeros((3, COUNTS))
    for block, size in blocks_of(rounds):
        log, _ = play_block(agent, size, 0, FITTING_BLOCKS + block, "luck-adjusted")
        counts, played = log["count"].copy(), log["bet"] > 0
        result = agent.most_hands * log["result"]  # of a bet of 1 on each hand
        luck = agent.most_hands * log["luck"]
        for row, weights in enumerate((1.0, result - luck, result**2)):
            sums[row] += np.bincount(counts, played * weights, COUNTS)
    return sums


def _summed_up(sums: Floats, rounds: int) -> ByCount:
    common = sums[0] >= FEWEST_ROUNDS
    times, wins, squares = sums[:, common]
    return ByCount(ALL_COUNTS[common], times / rounds, wins / times, squares / times)
