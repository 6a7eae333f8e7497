"""How fast other people's models train and are measured, and what `BenchmarkCallback` costs.

Run it on a quiet machine. Times are CPU seconds on one core.
"""

import time
from typing import Any

import gymnasium as gym
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO

from benchmarks import trials
from benchmarks.measuring import markdown
from benchmarks.speed import Race
from blackjack_agents import evaluate
from blackjack_env import MaskInObservation
from blackjack_train import BenchmarkCallback, make_vec_env

FULL, PLAY = "CountingBlackjack-v1", "CountingBlackjackPlay-v1"
TURNS = 9


def stock_model() -> list[tuple[str, str, str]]:
    """A stock 64 x 64 `MaskablePPO`, in 1,024 parallel environments."""
    race, units = Race(), {}
    for env_id in (PLAY, FULL):
        for infos in (True, False):
            name = f"Training in `{env_id}`, with `infos={infos}`"
            race.add(name, trials.stock_training(env_id, 65_536, infos))
            units[name] = "steps"
        name = f"Evaluating a model from `{env_id}`"
        race.add(name, trials.stock_evaluation(env_id, 250_000))
        units[name] = "rounds"
    race.run(TURNS)
    return [(name, race.row_of_rate(name, name, unit)[1], "") for name, unit in units.items()]


def rounds_a_second(policy: Any, rounds: int, **keywords: Any) -> float:
    evaluate(policy, 1000, **keywords)
    started = time.process_time()
    evaluate(policy, rounds, progress=lambda *_: None, **keywords)
    return rounds / (time.process_time() - started)


def callback_share(model: Any, steps: int) -> str:
    callback, started = BenchmarkCallback(), time.monotonic()
    model.learn(steps, callback)
    trained = time.monotonic() - started - callback.seconds
    rounds = callback.results[0][1].rounds
    plan = f"{len(callback.results)} of {rounds:,} rounds in {trained:.0f} s"
    return f"{callback.seconds / trained:.1%} ({plan})"


if __name__ == "__main__":
    torch.set_num_threads(1)
    evaluate("hilo", 1)  # its ramp is fitted once on a machine
    stock = MaskablePPO("MlpPolicy", make_vec_env(FULL, 64), n_steps=64, batch_size=512, seed=0)
    plain = MaskablePPO("MlpPolicy", gym.make(FULL), seed=0)
    wrapped = PPO("MultiInputPolicy", MaskInObservation(gym.make(FULL)), seed=0)
    shares = callback_share(stock, 300_000), callback_share(plain, 40_000)
    through = rounds_a_second(wrapped.policy, 50_000, wrap=MaskInObservation, normalizer=False)
    rows = [
        *stock_model(),
        ("A model with `wrap=`", f"{through:,.0f} rounds/s", "5,000"),
        ("`BenchmarkCallback`, 64 environments", shares[0], "10%"),
        ("The same, one environment", shares[1], "10%"),
    ]
    print(markdown(["What", "Measured", "Target"], rows, 3))
