"""Pieces of work to time, at this checkout or at an earlier release.

They use only public names, so that any release can run this file.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from blackjack_agents import as_person, evaluate, load, round_value, solve, with_ramp

Trial = Callable[[], float]
"""Does some work, and says how many steps or rounds that was."""

TABLES = 1024
FULL, FULL_V1 = "blackjack_env:CountingBlackjack-v0", "blackjack_env:CountingBlackjack-v1"
TUPLE, TEXT = "blackjack_env:CountingBlackjackTuple-v1", "blackjack_env:CountingBlackjackText-v1"


def recorded_actions(env: Any, steps: int) -> list[Any]:
    """Basic strategy's, worked out beforehand so that only the environment is timed."""
    agent, actions = load("basic"), []
    observation, _ = env.reset(seed=0)
    for _ in range(steps):
        actions.append(agent.predict(observation)[0])
        observation, _, over, *_ = env.step(actions[-1])
        if np.ndim(over) == 0 and over:
            observation, _ = env.reset()
    return actions


def single(env_id: str, steps: int, count_rounds: bool = False) -> Trial:
    """Where there is only standing and hitting, it does those at random."""
    env: Any = gym.make(env_id)
    actions = np.random.default_rng(0).integers(2, size=steps).tolist()
    if env_id in (FULL, FULL_V1, TEXT):
        twin = gym.make(FULL_V1) if env_id == TEXT else env
        actions = [int(action) for action in recorded_actions(twin, steps)]
    if env_id == TEXT:
        actions = [f"I will {move}." for move in env.own_actions(actions)]

    def trial() -> float:
        env.reset(seed=0)
        rounds = 0
        for action in actions:
            if env.step(action)[2]:
                env.reset()
                rounds += 1
        return rounds if count_rounds else steps

    return trial


def vector(env_id: str, tables: int, steps: int, **keywords: Any) -> Trial:
    env = gym.make_vec(env_id, tables, **keywords)
    return _replay(env, recorded_actions(env, steps), {"seed": 0})


def env_pool(steps: int) -> Trial:
    import envpool

    env = envpool.make_gymnasium("Blackjack-v1", num_envs=TABLES, num_threads=1)
    actions = np.random.default_rng(0).integers(2, size=(steps, TABLES), dtype=np.int32)
    return _replay(env, list(actions), {})


def _replay(env: Any, actions: list[Any], reset: dict[str, int]) -> Trial:
    def trial() -> float:
        env.reset(**reset)
        for batch in actions:
            env.step(batch)
        return len(actions) * len(actions[0])

    return trial


def bulk(name: str, rounds: int, **keywords: Any) -> Trial:
    agent = load(name)
    return lambda: evaluate(agent, rounds, **keywords).rounds


def with_a_side_bet(rounds: int, **table: Any) -> Trial:
    agent = load("counter", decks=2, **table)
    return lambda: evaluate(agent, rounds).rounds


def person(rounds: int) -> Trial:
    agent = as_person("hilo", miscount=0.01, misplay=0.01, max_jump=2)
    return lambda: evaluate(agent, rounds).rounds


def wonging(rounds: int) -> Trial:
    agent = with_ramp("hilo", enter=2, leave=0)
    return lambda: evaluate(agent, rounds).rounds


def trips(rounds: int) -> Trial:
    agent = load("hilo")
    return lambda: evaluate(agent, rounds, episode="trip", bankroll=200).rounds


def solving_a_round() -> Trial:
    return lambda: len([round_value()])


def solving_decisions() -> Trial:
    """Two-card hands and upcards, as often as each is dealt."""
    deals = np.minimum(np.random.default_rng(0).integers(1, 14, (200, 3)), 10).tolist()
    return lambda: len([solve(hand, upcard) for *hand, upcard in deals])


def learning(steps: int) -> Trial:
    """`TableDQN.learn` alone, from nothing, as the recipe `dqn-cards` calls it."""
    from blackjack_train import TableDQN, make_vec_env

    def trial() -> float:
        env = make_vec_env(
            FULL_V1.partition(":")[2], TABLES, infos=False, observation="cards", episode="shoe"
        )
        return TableDQN("TablePolicy", env, curved=True, seed=0).learn(steps).num_timesteps

    return trial


def _stock_model(env_id: str, infos: bool) -> Any:
    """A `MaskablePPO` with the library's two layers of 64, and the guide's rollouts."""
    import torch
    from sb3_contrib import MaskablePPO

    from blackjack_train import make_vec_env

    torch.set_num_threads(1)
    rollouts: dict[str, Any] = {"n_steps": 16, "batch_size": 2048, "n_epochs": 1, "gae_lambda": 0}
    env = make_vec_env(env_id, TABLES, infos=infos)
    return MaskablePPO("MlpPolicy", env, 3e-3, gamma=1, seed=0, **rollouts).learn(100_000)


def stock_training(env_id: str, steps: int, infos: bool) -> Trial:
    model = _stock_model(env_id, infos)
    return lambda: model.learn(steps).num_timesteps


def stock_evaluation(env_id: str, rounds: int) -> Trial:
    model = _stock_model(env_id, infos=False)
    return lambda: evaluate(model, rounds).rounds


def command(*arguments: str, cold: bool = False) -> Trial:
    """One for Python, in an empty folder. If it is `cold`, nothing is compiled or cached."""

    def trial() -> float:
        with tempfile.TemporaryDirectory() as empty:
            caches = ("NUMBA_CACHE_DIR", "BLACKJACK_CACHE_DIR") if cold else ()
            variables = os.environ | dict.fromkeys(caches, empty)
            words = [sys.executable, *arguments]
            subprocess.run(words, check=True, capture_output=True, env=variables, cwd=empty)
        return 1

    return trial


class Release:
    """Runs trials in a process that imports the packages as they were at a commit."""

    def __init__(self, commit: str) -> None:
        folder = Path("runs", f"commit-{commit}")
        if not folder.exists():
            subprocess.run(["git", "clone", "--quiet", ".", folder], check=True)
        subprocess.run(["git", "-C", folder, "checkout", "--quiet", commit], check=True)
        packages = os.pathsep.join(str(folder.resolve() / part) for part in ("", "agents", "train"))
        self._process: Any = subprocess.Popen(
            [sys.executable, __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONPATH": packages},
        )

    def trial(self, make: Callable[..., Trial], *arguments: Any, **keywords: Any) -> Trial:
        def run() -> float:
            os.sched_setaffinity(self._process.pid, os.sched_getaffinity(0))
            call = f"{make.__name__}(*{arguments!r}, **{keywords!r})"
            print(call, file=self._process.stdin, flush=True)
            return float(self._process.stdout.readline())

        return run


if __name__ == "__main__":  # a Release's process, which is asked for a trial in each line
    made: dict[str, Trial] = {}
    for line in sys.stdin:
        with contextlib.redirect_stdout(sys.stderr):
            made[line] = made.get(line) or eval(line)
            work = made[line]()
        print(work, flush=True)
