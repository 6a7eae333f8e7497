"""Playing many rounds and logging them, in the kernel or through `predict`."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_env._support.files import blamed_on
from blackjack_env.engine.actions import checked_actions
from blackjack_env.engine.observation import Integers
from blackjack_env.engine.tables import SHOES_APART, Pit, hashed
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import SKIP, Job
from blackjack_env.kernel.records import allocate, dtype_of
from blackjack_env.kernel.state import Round

BLOCK = 250_000
"""Rounds in one job. Each block has shoes of its own, so the workers cannot affect the result."""
TABLES = 2048
"""Shoes in play at once: enough to keep NumPy busy, and few enough to stay in cache."""

Watcher = Callable[[Pit, Integers], None]
"""Called with the tables that are about to act, once their actions are in `pit.actions`."""


def for_simulation(settings: Settings, estimator: str) -> Settings:
    return dataclasses.replace(
        settings, reward=estimator, episode="shoe", bankroll=None, max_rounds=None
    )


def play_block(
    agent: Agent, rounds: int, seed: int, block: int, estimator: str, watcher: Watcher | None = None
) -> tuple[Any, Integers]:
    """The `Round` log of a block's first rounds, and the illegal actions in each.

    Block `b` deals the shoes of table `b` in a vector environment with this seed.
    """
    settings = for_simulation(agent.settings, estimator)
    first = block * SHOES_APART
    strategy = agent.strategy
    if strategy is not None and watcher is None:
        pit = Pit(settings, 1, Job.BET, strategy)
        pit.seed(seed, first)
        return pit.simulate(rounds), np.zeros(0, np.int64)

    agent = agent.seeded(hashed(seed, block))
    rules = settings.rules
    per_shoe = max(1.0, rules.penetration * rules.cards / (2.7 * (rules.other_players + 2)))
    log, illegals, played = allocate(Round, rounds), np.zeros(rounds, np.int64), 0
    while played < rounds:
        shoes = min(TABLES, math.ceil((rounds - played) / per_shoe))
        pit = Pit(settings, shoes, Job.BET_AND_PLAY)
        pit.seed(seed, first + np.arange(shoes))
        more, illegal = (part[: rounds - played] for part in _play_a_shoe_each(agent, pit, watcher))
        log[played : played + len(more)], illegals[played : played + len(more)] = more, illegal
        played += len(more)
        first += shoes
    return log, illegals


def _play_a_shoe_each(agent: Agent, pit: Pit, watcher: Watcher | None) -> tuple[Any, Integers]:
    pit.reset()
    size, reports = len(pit.tables), pit.reports
    active, playing, illegal = np.arange(size), np.ones(size, bool), np.zeros(size, np.int64)
    starts, state = np.ones(size, bool), None
    logs, illegals, places = [], [], []
    while len(active):
        # A state has a place for each table, so then the finished ones stay in the batch.
        everyone = state is not None or len(active) == size
        batch: list[Any] = [pit.observations, starts, pit.masks]
        observations, new, masks = batch if everyone else [one.take(active, 0) for one in batch]
        actions, state = agent.predict(observations, state, new, True, masks)
        with blamed_on(agent.name):
            pit.actions[slice(None) if everyone else active] = checked_actions(
                actions, len(masks), pit.choices
            )
        pit.actions[~playing], starts[:] = SKIP, False
        if watcher:
            watcher(pit, active)
        pit.step()

        illegal += reports["illegal"]
        over = np.flatnonzero(reports["round_over"] & playing)
        logs.append(pit.finished_rounds(over).view(np.uint8))  # bytes join faster than records
        illegals.append(illegal[over])
        places.append(over)
        illegal[over] = 0
        playing &= ~reports["terminated"]
        active = np.flatnonzero(playing)
    by_shoe = np.argsort(np.concatenate(places).astype(np.int16), kind="stable")
    return np.concatenate(logs).view(dtype_of(Round)).take(by_shoe), np.concatenate(illegals)[
        by_shoe
    ]
