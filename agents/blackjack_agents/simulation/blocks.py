"""Playing many rounds and logging them, in the kernel or through `predict`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from blackjack_agents.agent import Agent, Block, CompiledAgent, most_hands
from blackjack_agents.bettor_and_player import env_loop, members
from blackjack_env.game.settings import Settings, with_episode
from blackjack_env.internals.codes import SKIP, Job, Phase
from blackjack_env.internals.policies import (
    CompiledLoop,
    State,
    as_seen_by,
    chosen_hands,
    layout_for,
)
from blackjack_env.internals.tables import (
    SHOES_APART,
    RoundLog,
    Tables,
    allocate,
    as_records,
    checked_actions,
    dtype_of,
)
from blackjack_env.observation.layout import Layout
from blackjack_env.observation.released import EVALUATION_FIRST_SHOE
from blackjack_env.support.array_types import Flags, Integers
from blackjack_env.support.files import errors_prefixed
from blackjack_env.support.global_generators import isolated_generators
from blackjack_env.support.seeds import Purpose, derive_seed

BLOCK = 250_000
"""Rounds in one job. Each block has shoes of its own, so the workers cannot affect the result."""
TABLES = 2048
"""Shoes in play at once: enough to keep NumPy busy, and few enough to stay in cache."""
ENV_LOOP_ROUNDS = 10_000
"""How many rounds an agent that needs real environments plays at a time."""
CARDS_IN_A_HAND = 2.7
"""On average, for a player and for the dealer alike."""

Watcher = Callable[[Tables, Integers, Integers], None]
"""Called before each step with the tables, those that are about to act, and every action."""


def rounds_in_a_shoe(settings: Settings) -> float:
    """An estimate, for deciding how many shoes to deal."""
    rules = settings.rules
    hands = rules.other_players + settings.hands + 1
    return max(1.0, rules.penetration * rules.cards / (CARDS_IN_A_HAND * hands))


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
    """The first rounds of one of a seed's blocks. `progress` hears how many have been played.

    An agent that the kernel can play by itself is played there, unless someone must watch.
    """
    settings = with_episode(agent.settings, "shoe")
    settings = settings.changed(reward=estimator, hands=most_hands(agent))
    first = EVALUATION_FIRST_SHOE + block * SHOES_APART
    no_illegal_actions = np.zeros(0, np.int64)
    if watcher is None and (strategy := agent.strategy) is not None:
        tables = Tables(settings, 1, Job.BET, strategy)
        tables.seed(seed, first)
        return tables.simulate(rounds), no_illegal_actions
    if watcher is None and (compiled := _compiled_loop(agent)):
        loop, layout = compiled
        tables = Tables(settings, 1, layout=layout)
        tables.seed(seed, first)
        return tables.played_by(loop, rounds), no_illegal_actions

    agent = agent.seeded(derive_seed(seed, Purpose.AGENT_CHOICES, block))
    per_shoe = rounds_in_a_shoe(settings)
    at_once = TABLES
    if watcher is None and env_loop(agent):
        at_once = math.ceil(ENV_LOOP_ROUNDS / per_shoe)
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


def plays_in_the_kernel(agent: Agent) -> bool:
    """Whether its blocks are played with no return to Python, so that threads can share them."""
    return agent.strategy is not None or _compiled_loop(agent) is not None


def _compiled_loop(agent: Agent) -> tuple[CompiledLoop, Layout] | None:
    return agent.compiled_loop() if isinstance(agent, CompiledAgent) else None


def play_each(
    agent: Agent,
    settings: Settings,
    seed: int,
    first_shoes: Integers,
    watcher: Watcher | None = None,
) -> Block:
    """A shoe or a trip from each of these shoes. The log numbers them from 0."""
    generators_seed = derive_seed(seed, Purpose.GLOBAL_GENERATORS, int(first_shoes[0]))
    with isolated_generators(generators_seed), errors_prefixed(agent.name):
        if (loop := env_loop(agent)) and watcher is None:
            return loop(settings, seed, first_shoes)
        bettor, *others = members(agent)
        tables = Tables(settings, len(first_shoes), layout=layout_for(bettor, settings))
        tables.seed(seed, first_shoes)
        players = []
        for player in others:  # a team's player has a view of its own on the same tables
            view = as_seen_by(player, settings)
            seen = Tables(view, tables, viewer=1, layout=layout_for(player, view))
            players.append(_Seat(player, seen))
        return _play(_Seat(bettor, tables), players, watcher)


@dataclass
class _Seat:
    agent: Agent
    tables: Tables
    state: State = None

    def choose(self, active: Integers, starts: Flags) -> Integers:
        """The actions at the active tables."""
        sight, masks = self.tables.sight, self.tables.masks
        # A state has a row for each table, so an agent with one is shown the finished tables too.
        if self.state is None and len(active) < len(starts):
            sight, masks, starts = sight.only(active), masks.take(active, 0), starts[active]
        chosen, self.state = self.agent.act(sight, masks, self.state, starts)
        chosen = checked_actions(chosen, len(masks), self.tables.choices)
        return chosen[active] if len(chosen) > len(active) else chosen

    def spread_bets(self) -> None:
        """Tell the tables on how many spots the coming bets go, if the agent chooses that."""
        if self.tables.settings.hands == 1:
            return
        betting = np.flatnonzero(self.tables.phases == Phase.BET)
        hands = chosen_hands(self.agent, self.tables.sight.only(betting))
        if hands is not None:
            self.tables.spread_bets(betting, hands)


def _play(seat: _Seat, players: list[_Seat], watcher: Watcher | None) -> Block:
    """Play one episode at each table. `seat` bets, and plays too unless there are `players`."""
    tables = seat.tables
    tables.reset()
    size, outcome = len(tables), tables.outcome
    active, playing, illegal = np.arange(size), np.ones(size, bool), np.zeros(size, np.int64)
    actions, starts = np.zeros(size, np.int64), np.ones(size, bool)
    logs, illegals, places = [], [], []
    while len(active):
        actions[active] = seat.choose(active, starts)
        for player in players:
            player.tables.observe_for(tables)
            betting = tables.phases[active] == Phase.BET
            actions[active] = np.where(betting, actions[active], player.choose(active, starts))
        actions[~playing] = SKIP
        starts[:] = False
        if watcher:
            watcher(tables, active, actions)
        seat.spread_bets()
        tables.step(actions)

        illegal += outcome.illegal
        over = np.flatnonzero(outcome.round_over & playing)
        logs.append(tables.finished_rounds(over).view(np.uint8))  # bytes join faster than records
        illegals.append(illegal[over])
        places.append(over)
        illegal[over] = 0
        playing &= ~(outcome.terminated | outcome.truncated)
        active = np.flatnonzero(playing)

    # Rounds were logged as they ended. Put each table's together, in order.
    episodes = np.concatenate(places)
    order = np.argsort(episodes.astype(np.int16), kind="stable")
    log = as_records(RoundLog, np.concatenate(logs).view(dtype_of(RoundLog)).take(order))
    log["shoe"] = episodes[order]
    return log, np.concatenate(illegals)[order]
