"""The bet for each count that gives the best SCORE."""

import contextlib
import copy
import dataclasses
import hashlib
import json
import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import platformdirs

from blackjack_agents.agent import Agent
from blackjack_agents.indices import ALL_COUNTS
from blackjack_agents.players.chart import ChartAgent, bets_by_count, count_indexes
from blackjack_agents.simulation.blocks import blocks_of, play_block
from blackjack_env._support.files import damage_means, read_bytes, write_atomically
from blackjack_env.engine.actions import nearest_amounts
from blackjack_env.engine.observation import Flags, Integers, Sight
from blackjack_env.engine.policy import Prediction, Ramp, State
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import COUNTS, LOWEST_COUNT
from blackjack_env.kernel.compiler import source_digest
from blackjack_env.kernel.state import Floats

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
    allowed = np.array(bets, float)
    best: tuple[Floats, float] = np.full(len(weights), allowed[allowed > 0][0]), 0.0
    best_score = 0.0
    for price in np.geomspace(1e-5, 0.1, 400) / allowed[-1]:
        chosen = nearest_amounts(edges / (2 * price * squares), bets)
        win, variance = float(weights @ (chosen * edges)), float(weights @ (chosen**2 * squares))
        if win > 0 and win**2 / variance > best_score:
            best, best_score = (chosen, float(win / (2 * variance))), win**2 / variance
    return best


def best_ramp(agent: Agent) -> FittedRamp:
    """The best ramp for the agent's play at its table, by its count."""
    if isinstance(agent, ChartAgent) and agent.goes_by_chart:
        return chart_ramp(agent)
    return _fit(agent, min(PREDICT_ROUNDS, agent.affordable_rounds))


def chart_ramp(agent: ChartAgent) -> FittedRamp:
    """The best for its chart and indices, from the cache if it is there."""
    flat = ChartAgent(agent.name, agent.settings, agent.chart, agent.indices)
    identity = repr(
        (agent.settings, agent.settings.count_system, source_digest(Path(__file__).parent))
    )
    key = hashlib.sha256(identity.encode() + flat.charts.tobytes()).hexdigest()
    folder = os.environ.get("BLACKJACK_CACHE_DIR") or platformdirs.user_cache_dir("blackjack-env")
    path = Path(folder, f"ramp-{key[:24]}.json")

    def sealed(fitted: FittedRamp) -> str:
        fields = dataclasses.asdict(fitted)
        return json.dumps(fields | {"checksum": zlib.crc32(f"{key}{fields}".encode())})

    with contextlib.suppress(ValueError), damage_means("it is fitted again"):
        saved = json.loads(text := read_bytes(path).decode())
        bets = {int(at): bet for at, bet in saved["bets"].items()}
        if sealed(fitted := FittedRamp(bets, saved["risk_aversion"])) == text:
            return fitted
    fitted = _fit(flat, KERNEL_ROUNDS)
    with contextlib.suppress(OSError):
        write_atomically(path, sealed(fitted))
    return fitted


def _fit(agent: Agent, rounds: int) -> FittedRamp:
    sums = np.zeros((3, COUNTS))
    for block, size in blocks_of(rounds):
        log, _ = play_block(agent, size, 0, FITTING_BLOCKS + block, "luck-adjusted")
        counts = log["count"].copy()
        for row, weights in enumerate((None, log["result"] - log["luck"], log["result"] ** 2)):
            sums[row] += np.bincount(counts, weights, COUNTS)
    common = sums[0] >= FEWEST_ROUNDS
    times, wins, squares = sums[:, common]
    bets, price = best_bets(times / rounds, wins / times, squares / times, agent.settings.bets)
    if not price:
        return FittedRamp({int(ALL_COUNTS[0]): agent.settings.smallest_bet}, 0.0)
    rises = np.diff(bets, prepend=agent.settings.bets[0]) != 0
    ramp = dict(zip(ALL_COUNTS[common][rises].tolist(), bets[rises].tolist(), strict=True))
    return FittedRamp(ramp, price * float(squares.sum() / times.sum()))


class Ramped(Agent):
    """Plays the cards as another agent does, and bets by a ramp."""

    ramp: Ramp

    def __init__(self, player: Agent, ramp: Ramp, settings: Settings) -> None:
        super().__init__(player.name, settings)
        self.player, self.ramp = player, ramp
        self.affordable_rounds, self.env_version = player.affordable_rounds, player.env_version
        self.has_memory, self.seeds_met = player.has_memory, player.seeds_met

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        """The player is asked for bets too, so that its memory misses no step."""
        actions, state = self.player.predict(sight.rows, state, starts, True, masks)
        if len(rows := np.flatnonzero(sight.betting)):
            bettors, actions = sight.only(rows), actions.copy()
            actions[rows] = self.bet_actions(self.bet(bettors), bettors, masks[rows])
        return actions, state

    def play(self, sight: Sight, legal: Flags) -> Integers:
        return self.player.play(sight, legal)

    def seeded(self, seed: int) -> Self:
        agent = copy.copy(self)
        agent.player = self.player.seeded(seed)
        return agent

    def bet(self, sight: Sight) -> Floats:
        return bets_by_count(self.ramp, self.settings)[count_indexes(sight, self.settings)]


def with_best_ramp(agent: Agent) -> Agent:
    """The agent's play, with its bets replaced by the best ramp."""
    if isinstance(agent, ChartAgent) and agent.goes_by_chart:
        ramp = best_ramp(agent).bets
        return ChartAgent(agent.name, agent.settings, agent.chart, agent.indices, ramp)
    if not (agent.fits("count") or agent.fits("composition")):
        raise ValueError(f"a ramp needs the count, which {agent.name} is not shown")
    seeing = "count" if agent.fits("count") else "composition"
    settings = agent.settings.changed(observation=seeing)
    flat = Ramped(agent, {LOWEST_COUNT: settings.smallest_bet}, settings)
    return Ramped(agent, best_ramp(flat).bets, settings)
