"""Speed and memory, as ratios to Gymnasium's Blackjack-v1 and EnvPool's in the same run.

Install the `benchmark` extra, and run `python -m benchmarks.speed` on a quiet machine. Contenders
take short turns, and a ratio is the median of the turns' ratios, with its standard error. It prints
a Markdown table, in about ten minutes.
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
from benchmarks.measuring import SEED, markdown
from blackjack_agents import compare, evaluate, load, round_value, solve
from blackjack_agents.players.learned.network_agent import NetworkAgent
from blackjack_agents.players.learned.trained import TrainedAgent
from blackjack_env.internals.tables import StepMeter
from blackjack_env.support.array_types import Floats
from blackjack_train import train
from blackjack_train.training.api import plan
from blackjack_train.training.networks.learners import PPOPlayer
from blackjack_train.training.networks.recipe import NetworkRecipe
from blackjack_train.training.recipe_files import load_recipe

FULL, FULL_V1 = "CountingBlackjack-v0", "CountingBlackjack-v1"
TABLES = 1024
RACE_STEPS, RACE_SEEDS = 20_000_000, (31, 32, 33)
"""A short run of dqn-count, and seeds that played no part in tuning it."""
Row = tuple[str, str, str]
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
    if env_id in (FULL, FULL_V1):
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


def vector(env_id: str, tables: int, steps: int, **keywords: Any) -> Trial:
    env = gym.make_vec(env_id, tables, **keywords)
    return _replay(env, recorded_actions(env, steps), {"seed": 0})


def counted_vector(steps: int) -> Trial:
    """As `vector`, with its steps counted as a benchmark's job has them."""
    with StepMeter(10**15, 10**15, lambda _: None).on():
        return vector(FULL_V1, TABLES, steps)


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


def rates(trials: dict[str, Trial], turns: int, cores: int = 1) -> dict[str, Floats]:
    """Each trial's rate at each turn. A machine's speed drifts, so keep a group of trials small."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    samples: dict[str, list[float]] = {name: [] for name in trials}
    for _ in range(turns):
        for name, trial in trials.items():
            started = time.perf_counter()
            samples[name].append(trial() / (time.perf_counter() - started))
    os.sched_setaffinity(0, allowed)
    return {name: np.array(found) for name, found in samples.items()}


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
        cast(NetworkRecipe, run.recipe).player, run.settings, 0, NetworkAgent("", run.settings)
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


def training() -> list[Row]:
    """T is the CPU time of the quick recipe."""

    def timed(recipe: str, seed: int, steps: int | None = None) -> tuple[TrainedAgent, float]:
        with tempfile.TemporaryDirectory() as folder:
            started = time.process_time()
            return train(recipe, folder, seed, steps=steps), time.process_time() - started

    for recipe in ("quick", "dqn-count"):
        timed(recipe, 0, 10_000)  # imports and compiles
    first = timed("dqn-count", RACE_SEEDS[0], RACE_STEPS)
    _, quick = timed("quick", 0)
    agents, seconds = zip(
        first, *(timed("dqn-count", seed, RACE_STEPS) for seed in RACE_SEEDS[1:]), strict=True
    )
    results = compare([*agents, "hilo"], 20_000_000, SEED)
    leads = ", ".join(f"{one.score_ratio:.3f}" for one in results.differences)
    ours, theirs = RACE_STEPS / np.array(seconds), np.array([load_recipe("quick").steps / quick])
    return [
        ("Training `dqn-count`, to `quick`", times(ours, theirs, "steps"), "10 times"),
        (
            "Training it until it is ahead of `hilo`, worst of three seeds",
            f"{max(seconds) / quick:.2f} T ({max(seconds):.0f} s), for {leads} times its SCORE",
            "0.5 T",
        ),
    ]


def median_of(ratios: Floats) -> str:
    resampled = np.random.default_rng(0).choice(ratios, (2000, len(ratios)))
    middle, error = np.median(ratios), np.median(resampled, axis=1).std()
    digits = 0 if error >= 2 else 1 if error >= 0.2 else 2
    return f"{middle:,.{digits}f} ± {error:.{digits}f} times"


def times(ours: Floats, theirs: Floats, unit: str) -> str:
    own, peer = (float(f"{np.median(found):.2g}") for found in (ours, theirs))
    return f"{median_of(ours / theirs)} ({own:,.0f} against {peer:,.0f} {unit}/s)"


def playing(turns: int) -> list[Row]:
    os.sched_setaffinity(0, sorted(allowed := os.sched_getaffinity(0))[:1])  # EnvPool's thread too
    pool = env_pool(100)
    os.sched_setaffinity(0, allowed)
    groups: list[dict[str, Trial]] = [
        {
            "single": single(FULL, 50_000),
            "gym": single("Blackjack-v1", 3000),
            "single v1": single(FULL_V1, 50_000),
        },
        {
            "vector v1": vector(FULL_V1, TABLES, 1000),
            "counted": counted_vector(1000),
            "pool": pool,
            "vector": vector(FULL, TABLES, 1000),
            "wide vector": vector(FULL, 10 * TABLES, 200),
            "lucky vector": vector(FULL, TABLES, 1000, reward="luck-adjusted"),
        },
        {
            "bulk": bulk("hilo", 5_000_000, estimator="payout"),
            "gym rounds": single("Blackjack-v1", 5000, count_rounds=True),
            "lucky bulk": bulk("hilo", 5_000_000),
            "side bulk": bulk("counter-hi-opt-ii-aces", 5_000_000),
            "short bulk": bulk("hilo", 500_000),
        },
        {
            "network": bulk("ppo-composition", 500_000),
            "table agent": bulk("dqn-composition", 2_000_000),
            "tallying agent": bulk("dqn-cards", 2_000_000),
            "round": lambda: bool(round_value()),
        },
    ]
    rate = {name: found for group in groups for name, found in rates(group, turns).items()}
    first_step = f"import gymnasium as g; e = g.make('blackjack_env:{FULL}'); e.reset(); e.step(7)"
    commands = {
        "edge": command("-m", "blackjack_train", "evaluate", "basic", "--precision", "0.01"),
        "start": command("-c", first_step),
        "help": command("-m", "blackjack_train", "--help"),
    }
    rate |= rates(commands, 5) | rates({"cold": command("-c", first_step, cold=True)}, 1)
    rate |= rates(
        {f"{count} workers": bulk("hilo", 10_000_000, workers=count) for count in (1, 2)}, 9, 2
    )
    table_bytes = peak_bytes(lambda: gym.make_vec(FULL, 20_000).reset()) / 20_000

    def ratio(ours: str, peer: str, unit: str = "steps") -> str:
        return times(rate[ours], rate[peer], unit)

    def seconds(name: str, digits: int = 2) -> str:
        return f"{1 / np.median(rate[name]):.{digits}f} s"

    def tenfold(small: str, large: str) -> str:
        return median_of(10 * rate[small] / rate[large])

    on_payouts, adjusted = (ratio(name, "gym rounds", "rounds") for name in ("bulk", "lucky bulk"))
    table_agent = ratio("table agent", "network", "rounds")
    tallying = ratio("tallying agent", "table agent", "rounds")
    return [
        ("`gym.make` of -v0 with resets, to `Blackjack-v1`", ratio("single", "gym"), "20 times"),
        ("The same, -v1", ratio("single v1", "gym"), "20 times"),
        ("1,024 tables of -v0, to EnvPool", ratio("vector", "pool"), "12 times"),
        ("The same, -v1", ratio("vector v1", "pool"), "12 times"),
        ("The same, -v0 luck-adjusted", ratio("lucky vector", "pool"), "5 times"),
        ("The same, -v1 with its steps counted, to without", ratio("counted", "vector v1"), "0.98"),
        ("Evaluating `hilo` on payouts, to `Blackjack-v1`", on_payouts, "900 times"),
        ("The same, luck-adjusted", adjusted, "550 times"),
        ("With a side count, to without", ratio("side bulk", "lucky bulk", "rounds"), "0.8 times"),
        ("Evaluating `dqn-composition`, to `ppo-composition`", table_agent, "4 times"),
        ("Evaluating `dqn-cards`, to `dqn-composition`", tallying, "0.8 times"),
        ("Two workers, to one", ratio("2 workers", "1 workers", "rounds"), "1.8 times"),
        ("`evaluate basic --precision 0.01`, whole command", seconds("edge"), "3 s"),
        ("Import, make and first step", seconds("start"), "1.5 s"),
        ("The same, the first time", seconds("cold", 1), "25 s"),
        ("`blackjack-rl --help`", seconds("help"), "0.5 s"),
        ("Time for ten times the tables", tenfold("vector", "wide vector"), "11 times"),
        ("Time for ten times the rounds", tenfold("short bulk", "lucky bulk"), "11 times"),
        ("Memory for a table", f"{table_bytes:,.0f} bytes", "4 KB"),
        ("Share of `quick`'s time in the environment", f"{environment_share():.1%}", "10%"),
        ("Solving a decision, median", f"{decision_milliseconds():.2f} ms", "1 ms"),
        ("Solving a round", seconds("round", 3), "0.3 s"),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=25)
    parser.add_argument("--only", choices=("playing", "training"))
    options = parser.parse_args()
    rows = playing(options.turns) if options.only != "training" else []
    rows += training() if options.only != "playing" else []
    print(markdown(["What", "Measured", "Target"], rows, 3))
