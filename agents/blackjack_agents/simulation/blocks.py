"""Playing many rounds and logging them, in the kernel or through `predict`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_env._support.files import blamed_on
from blackjack_env.engine.actions import checked_actions
from blackjack_env.engine.observation import Integers
from blackjack_env.engine.tables import SHOES_APART, Tables, hashed
from blackjack_env.kernel.codes import SKIP, Job
from blackjack_env.kernel.records import Records, allocate, as_records, dtype_of
from blackjack_env.kernel.state import Round

BLOCK = 250_000
"""Rounds in one job. Each block has shoes of its own, so the workers cannot affect the result."""
TABLES = 2048
"""Shoes in play at once: enough to keep NumPy busy, and few enough to stay in cache."""

Block = tuple[Records[Round], Integers]
"""A log of rounds, and the illegal actions in each."""
Watcher = Callable[[Tables, Integers, Integers], None]
"""Called before each step with the tables, those that are about to act, and every action."""


def play_block(
    agent: Agent, rounds: int, seed: int, block: int, estimator: str, watcher: Watcher | None = None
) -> Block:
    """A block's first rounds.

    Block `b` deals the shoes of table `b` in a vector environment with this seed.
    """
    settings = agent.settings.changed(
        reward=estimator, episode="shoe", bankroll=None, max_rounds=None
    )
    first = block * SHOES_APART
    strategy = agent.strategy
    if strategy is not None and watcher is None:
        tables = Tables(settings, 1, Job.BET, strategy)
        tables.seed(seed, first)
        return tables.simulate(rounds), np.zeros(0, np.int64)
    if (loop := agent.compiled_loop) and watcher is None:
        tables = Tables(settings, 1)
        tables.seed(seed, first)
        return tables.played_by(loop, rounds), np.zeros(0, np.int64)

    agent = agent.seeded(hashed(seed, block))
    rules = settings.rules
    per_shoe = max(1.0, rules.penetration * rules.cards / (2.7 * (rules.other_players + 2)))
    log, illegals, played = allocate(Round, rounds), np.zeros(rounds, np.int64), 0
    while played < rounds:
        shoes = min(TABLES, math.ceil((rounds - played) / per_shoe))
        tables = Tables(settings, shoes, version=agent.env_version)
        tables.seed(seed, first + np.arange(shoes))
        more, illegal = _play_a_shoe_each(agent, tables, watcher)
        kept = min(len(more), rounds - played)
        log[played : played + kept], illegals[played : played + kept] = more[:kept], illegal[:kept]
        played += kept
        first += shoes
    return log, illegals


def _play_a_shoe_each(agent: Agent, tables: Tables, watcher: Watcher | None) -> Block:
    tables.reset()
    size, outcome = len(tables), tables.outcome
    active, playing, illegal = np.arange(size), np.ones(size, bool), np.zeros(size, np.int64)
    actions, starts, state = np.zeros(size, np.int64), np.ones(size, bool), None
    logs, illegals, places = [], [], []
    while len(active):
        # A state has a place for each table, so then the finished ones stay in the batch.
        everyone = state is not None or len(active) == size
        batch: list[Any] = [tables.observations, starts, tables.masks]
        observations, new, masks = batch if everyone else [one.take(active, 0) for one in batch]
        chosen, state = agent.predict(observations, state, new, True, masks)
        with blamed_on(agent.name):
            chosen = checked_actions(chosen, len(masks), tables.choices)
        actions[slice(None) if everyone else active] = chosen
        actions[~playing], starts[:] = SKIP, False
        if watcher:
            watcher(tables, active, actions)
        tables.step(actions)

        illegal += outcome.illegal
        over = np.flatnonzero(outcome.round_over & playing)
        logs.append(tables.finished_rounds(over).view(np.uint8))  # bytes join faster than records
        illegals.append(illegal[over])
        places.append(over)
        illegal[over] = 0
        playing &= ~outcome.terminated
        active = np.flatnonzero(playing)
    by_shoe = np.argsort(np.concatenate(places).astype(np.int16), kind="stable")
    log = np.concatenate(logs).view(dtype_of(Round)).take(by_shoe)
    return as_records(Round, log), np.concatenate(illegals)[by_shoe]
