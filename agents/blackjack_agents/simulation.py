"""Playing many rounds and logging them, in the kernel or through `predict`."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_env.betting import checked_actions
from blackjack_env.files import blamed_on
from blackjack_env.kernel.codes import SKIP, Job
from blackjack_env.observation import Integers
from blackjack_env.pit import SHOES_APART, Pit, hashed
from blackjack_env.settings import Settings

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
    logs, slips, played = [], [], 0
    while played < rounds:
        shoes = min(TABLES, math.ceil((rounds - played) / per_shoe))
        pit = Pit(settings, shoes, Job.BET_AND_PLAY)
        pit.seed(seed, first + np.arange(shoes))
        log, illegal = _play_a_shoe_each(agent, pit, watcher)
        logs.append(log)
        slips.append(illegal)
        played += len(log)
        first += shoes
    return np.concatenate(logs)[:rounds].view(logs[0].dtype), np.concatenate(slips)[:rounds]


def _play_a_shoe_each(agent: Agent, pit: Pit, watcher: Watcher | None) -> tuple[Any, Integers]:
    pit.reset()
    active = np.arange(len(pit.tables))
    illegal = np.zeros(len(active), np.int64)
    starts, state = np.ones(len(active), bool), None
    logs, slips, places = [], [], []
    while len(active):
        # A state has a place for each table, so then the finished ones stay in the batch.
        everyone = state is not None or len(active) == len(pit.tables)
        asked = slice(None) if everyone else active
        observations, masks = pit.observations[asked], pit.masks[asked]
        actions, state = agent.predict(observations, state, starts[asked], True, masks)
        with blamed_on(agent.name):
            actions = checked_actions(actions, len(masks), pit.choices)
        starts[:] = False
        pit.actions[:] = SKIP
        pit.actions[active] = actions[active] if everyone else actions
        if watcher:
            watcher(pit, active)
        pit.step()

        illegal[active] += pit.reports["illegal"][active]
        over = active[pit.reports["round_over"][active]]
        logs.append(pit.finished_rounds(over).view(np.uint8))
        slips.append(illegal[over])
        places.append(over)
        illegal[over] = 0
        active = active[~pit.reports["terminated"][active]]
    by_shoe = np.argsort(np.concatenate(places).astype(np.int16), kind="stable")
    log = np.concatenate(logs).view(pit.finished_rounds(active).dtype)
    return log.take(by_shoe), np.concatenate(slips)[by_shoe]
