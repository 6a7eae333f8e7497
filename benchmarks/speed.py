"""Speed and memory, as ratios to Gymnasium's Blackjack-v1 and EnvPool's in the same run.

Install the `benchmark` extra, and run `python -m benchmarks.speed` on a quiet machine. Contenders
take turns, and each figure is a median. It prints a Markdown table.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from typing import Any, cast

import gymnasium as gym
import numpy as np
import torch

import blackjack_env  # noqa: F401
from blackjack_agents import evaluate, load, round_value, solve
from blackjack_agents.players.learned.trained import TrainedAgent
from blackjack_train.training.api import plan
from blackjack_train.training.learners import PPOPlayer
from blackjack_train.training.recipe import NetworkRecipe

FULL = "CountingBlackjack-v0"
TABLES = 1024
Trial = Callable[[], float]
"""Does some work, and says how many steps or rounds that was."""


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
    env = gym.make(env_id)
    actions = np.random.default_rng(0).integers(2, size=steps).tolist()
    if env_id == FULL:
        actions = [int(action) for action in recorded_actions(env, steps)]

    def trial() -> float:
        env.reset(seed=0)
        rounds = 0
        for action in actions:
            if env.step(action)[2]:
                env.reset()
                rounds += 1
        return rounds if count_rounds else steps

    return trial


def vector(tables: int, steps: int, **keywords: Any) -> Trial:
    env = gym.make_vec(FULL, tables, **keywords)
    return _replay(env, recorded_actions(env, steps), {"seed": 0})


def env_pool(steps: int) -> Trial:
    import envpool

    env = envpool.make_gymnasium("Blackjack-v1", num_envs=TABLES, num_threads=1)
    return _replay(
        env, list(np.random.default_rng(0).integers(2, size=(steps, TABLES), dtype=np.int32)), {}
    )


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


def command(*arguments: str, cold: bool = False) -> Trial:
    def trial() -> float:
        with tempfile.TemporaryDirectory() as empty:
            variables = os.environ | ({"NUMBA_CACHE_DIR": empty} if cold else {})
            subprocess.run(
                [sys.executable, *arguments], check=True, capture_output=True, env=variables
            )
        return 1

    return trial


def rates(trials: dict[str, Trial], turns: int, cores: int = 1) -> dict[str, float]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    samples: dict[str, list[float]] = {name: [] for name in trials}
    for _ in range(turns):
        for name, trial in trials.items():
            started = time.perf_counter()
            samples[name].append(trial() / (time.perf_counter() - started))
    os.sched_setaffinity(0, allowed)
    return {name: statistics.median(found) for name, found in samples.items()}


def decision_milliseconds() -> float:
    """The median over two-card hands and upcards, as often as each is dealt."""
    seconds = []
    for *hand, upcard in np.minimum(
        np.random.default_rng(0).integers(1, 14, (500, 3)), 10
    ).tolist():
        started = time.perf_counter()
        solve(hand, upcard)
        seconds.append(time.perf_counter() - started)
    return 1000 * statistics.median(seconds)


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def environment_share() -> float:
    """Of the time that the quick recipe's player spends learning."""
    run = plan("quick", "unused", 0, None, {})
    model = PPOPlayer(
        cast(NetworkRecipe, run.recipe).player, run.settings, 0, TrainedAgent("", run.settings)
    ).model
    inside = 0.0

    def timed(method: Any) -> Any:
        def call(*arguments: Any) -> Any:
            nonlocal inside
            started = time.perf_counter()
            result = method(*arguments)
            inside += time.perf_counter() - started
            return result

        return call

    model.env.step, model.env.env_method = timed(model.env.step), timed(model.env.env_method)
    torch.set_num_threads(1)
    started = time.perf_counter()
    model.learn(500_000)
    return inside / (time.perf_counter() - started)


def main(turns: int) -> None:
    os.sched_setaffinity(0, sorted(allowed := os.sched_getaffinity(0))[:1])  # EnvPool's thread too
    pool = env_pool(200)
    os.sched_setaffinity(0, allowed)
    first_step = f"import gymnasium as g; e = g.make('blackjack_env:{FULL}'); e.reset(); e.step(7)"
    rate = rates(
        {
            "gym": single("Blackjack-v1", 10_000),
            "gym rounds": single("Blackjack-v1", 10_000, count_rounds=True),
            "single": single(FULL, 50_000),
            "pool": pool,
            "vector": vector(TABLES, 1000),
            "lucky vector": vector(TABLES, 1000, reward="luck-adjusted"),
            "wide vector": vector(10 * TABLES, 200),
            "bulk": bulk("hilo", 5_000_000, estimator="payout"),
            "lucky bulk": bulk("hilo", 5_000_000),
            "short bulk": bulk("hilo", 500_000),
            "shipped": bulk("ppo-composition", 500_000),
            "round": lambda: bool(round_value()),
            "edge": command("-m", "blackjack_train", "evaluate", "basic", "--precision", "0.01"),
            "start": command("-c", first_step),
            "help": command("-m", "blackjack_train", "--help"),
        },
        turns,
    )
    rate |= rates({"cold": command("-c", first_step, cold=True)}, 1)
    rate |= rates(
        {f"{count} workers": bulk("hilo", 10_000_000, workers=count) for count in (1, 2)}, turns, 2
    )
    table_bytes = peak_bytes(lambda: gym.make_vec(FULL, 20_000).reset()) / 20_000

    def against(ours: str, peer: str, unit: str) -> str:
        both = f"{rate[ours]:,.0f} against {rate[peer]:,.0f} {unit}/s"
        return f"{rate[ours] / rate[peer]:,.1f} times ({both})"

    rows = [
        (
            "`gym.make`, resets included, to `Blackjack-v1`",
            against("single", "gym", "steps"),
            "15 times",
        ),
        ("Vector, 1,024 tables, to EnvPool", against("vector", "pool", "steps"), "8 times"),
        ("The same, luck-adjusted", against("lucky vector", "pool", "steps"), "5 times"),
        (
            "Evaluating `hilo` on payouts, to `Blackjack-v1`",
            against("bulk", "gym rounds", "rounds"),
            "1,300 times",
        ),
        ("The same, luck-adjusted", against("lucky bulk", "gym rounds", "rounds"), "550 times"),
        ("Evaluating `ppo-composition`", f"{rate['shipped']:,.0f} rounds/s", "500,000"),
        ("Two workers, to one", against("2 workers", "1 workers", "rounds"), "1.8 times"),
        ("`evaluate basic --precision 0.01`, whole command", f"{1 / rate['edge']:.2f} s", "3 s"),
        ("Import, make and first step", f"{1 / rate['start']:.2f} s", "1.5 s"),
        ("The same, the first time", f"{1 / rate['cold']:.1f} s", "25 s"),
        ("`blackjack-rl --help`", f"{1 / rate['help']:.2f} s", "0.5 s"),
        (
            "Time for ten times the tables",
            f"{10 * rate['vector'] / rate['wide vector']:.1f} times",
            "11 times",
        ),
        (
            "Time for ten times the rounds",
            f"{10 * rate['short bulk'] / rate['lucky bulk']:.1f} times",
            "11 times",
        ),
        ("Memory for a table", f"{table_bytes:,.0f} bytes", "4 KB"),
        (
            "Share of training in the environment and its adapter",
            f"{environment_share():.1%}",
            "10%",
        ),
        ("Solving a decision, median", f"{decision_milliseconds():.2f} ms", "1 ms"),
        ("Solving a round", f"{1 / rate['round']:.3f} s", "0.3 s"),
    ]
    print("| What | Measured | Target |\n|---|---|---|")
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    main(parser.parse_args().turns)
