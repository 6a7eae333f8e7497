"""Playing many rounds and logging them, in the kernel or through `predict`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from blackjack_agents.agent import Agent, Block
from blackjack_env.engine.actions import checked_actions
from blackjack_env.engine.policy import State, as_seen_by
from blackjack_env.engine.tables.batch import SHOES_APART, Tables
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import FIRST_BET, MAX_BETS, SKIP, Job, Phase
from blackjack_env.kernel.records import allocate, as_records, dtype_of
from blackjack_env.kernel.state import RoundLog
from blackjack_env.support.arrays import Flags, Integers
from blackjack_env.support.files import errors_prefixed
from blackjack_env.support.randomness import isolated_generators
from blackjack_env.support.seeds import derive_seed

BLOCK = 250_000
"""Rounds in one job. Each block has shoes of its own, so the workers cannot affect the result."""
TABLES = 2048
"""Shoes in play at once: enough to keep NumPy busy, and few enough to stay in cache."""
OWN_LOOP_ROUNDS = 10_000
"""Played at a time by an agent in environments of its own."""

Watcher = Callable[[Tables, Integers, Integers], None]
"""Called before each step with the tables, those that are about to act, and every action."""


def rounds_in_a_shoe(settings: Settings) -> float:
    """Roughly."""
    rules = settings.rules
    hands = rules.other_players + settings.hands + 1
    return max(1.0, rules.penetration * rules.cards / (2.7 * hands))


def blocks_of(rounds: int) -> Iterator[tuple[int, int]]:
    """Each block's number and rounds."""
    for block, start in enumerate(range(0, rounds, BLOCK)):
        yield block, min(BLOCK, rounds - start)


def play_block(
    agent: Agent,
    rounds: int,
    seed: int,
    block: int,
    estimator: str,
    watcher: Watcher | None = None,
    progress: Callable[[int], None] | None = None,
) -> Block:
    """A block's first rounds. `progress` hears how many have been played.

    Block `b` deals the shoes of table `b` in a -v0 vector environment with this seed.
    """
    settings = agent.settings.lasting("shoe").changed(reward=estimator, hands=agent.most_hands)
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

    agent = agent.seeded(derive_seed(seed, block))
    per_shoe = rounds_in_a_shoe(settings)
    at_once = math.ceil(OWN_LOOP_ROUNDS / per_shoe) if agent.own_loop() and not watcher else TABLES
    log, illegals = allocate(RoundLog, rounds), np.zeros(rounds, np.int64)
    played = 0
    while played < rounds:
        shoes = first + np.arange(min(at_once, math.ceil((rounds - played) / per_shoe)))
        more, illegal = play_each(agent, settings, seed, shoes, watcher)
        more["shoe"] = more["shoe"] + first + 1  # as the kernel numbers them
        kept = min(len(more), rounds - played)
        log[played : played + kept], illegals[played : played + kept] = more[:kept], illegal[:kept]
        played += kept
        first += len(shoes)
        if progress:
            progress(played)
    return log, illegals


def play_each(
    agent: Agent,
    settings: Settings,
    seed: int,
    first_shoes: Integers,
    watcher: Watcher | None = None,
) -> Block:
    """A shoe or a trip from each of these shoes. The log numbers them from 0."""
    with (
        isolated_generators(derive_seed(seed, int(first_shoes[0]), 6)),
        errors_prefixed(agent.name),
    ):
        if (loop := agent.own_loop()) and watcher is None:
            return loop(settings, seed, first_shoes)
        bettor, *others = agent.members
        tables = Tables(settings, len(first_shoes), version=bettor.env_version)
        tables.seed(seed, first_shoes)
        players = [
            _Seat(one, Tables(as_seen_by(one, settings), tables, viewer=1, version=one.env_version))
            for one in others
        ]
        return _play(_Seat(bettor, tables), players, watcher)


@dataclass
class _Seat:
    agent: Agent
    tables: Tables
    state: State = None

    def choose(self, active: Integers, starts: Flags) -> Integers:
        """For the active tables. A state has a place for each, so then all stay in the batch."""
        everyone = self.state is not None or len(active) == len(starts)
        batch: list[Any] = [self.tables.observations, starts, self.tables.masks]
        observations, new, masks = batch if everyone else [one.take(active, 0) for one in batch]
        chosen, self.state = self.agent.predict(observations, self.state, new, True, masks)
        chosen = checked_actions(chosen, len(masks), self.tables.choices)
        return chosen[active] if len(chosen) > len(active) else chosen

    def with_spots_left_empty(self, actions: Integers) -> Integers:
        """As the kernel takes them: a bet is raised by MAX_BETS for each spot that gets none."""
        spots = self.tables.settings.hands
        if spots == 1 or (hands := self.agent.hands_for(self.tables.observations)) is None:
            return actions
        is_bet = (actions >= FIRST_BET) & (self.tables.phases == Phase.BET)
        return np.where(is_bet, actions + MAX_BETS * (spots - hands), actions)


def _play(seat: _Seat, players: list[_Seat], watcher: Watcher | None) -> Block:
    tables = seat.tables
    tables.reset()
    size, outcome = len(tables), tables.outcome
    active, playing, illegal = np.arange(size), np.ones(size, bool), np.zeros(size, np.int64)
    actions, starts = np.zeros(size, np.int64), np.ones(size, bool)
    logs, illegals, places = [], [], []
    while len(active):
        actions[active] = seat.choose(active, starts)
        for player in players:
            player.tables.look_over(tables)
            betting = tables.phases[active] == Phase.BET
            actions[active] = np.where(betting, actions[active], player.choose(active, starts))
        actions[~playing] = SKIP
        starts[:] = False
        if watcher:
            watcher(tables, active, actions)
        tables.step(seat.with_spots_left_empty(actions))

        illegal += outcome.illegal
        over = np.flatnonzero(outcome.round_over & playing)
        logs.append(tables.finished_rounds(over).view(np.uint8))  # bytes join faster than records
        illegals.append(illegal[over])
        places.append(over)
        illegal[over] = 0
        playing &= ~(outcome.terminated | outcome.truncated)
        active = np.flatnonzero(playing)
    episodes = np.concatenate(places)
    order = np.argsort(episodes.astype(np.int16), kind="stable")
    log = as_records(RoundLog, np.concatenate(logs).view(dtype_of(RoundLog)).take(order))
    log["shoe"] = episodes[order]
    return log, np.concatenate(illegals)[order]
