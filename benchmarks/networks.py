"""The section of docs/results.md on stock stable-baselines3 networks."""

import resource
import subprocess
import sys
import time
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import LinearSchedule

from benchmarks.measuring import (
    FOLDER,
    SEEDS,
    Record,
    beside_counters,
    file_name,
    kept,
    markdown,
    shown,
    trained,
)
from blackjack_agents import load
from blackjack_env import Settings
from blackjack_env.observation.released import V1
from blackjack_train import make_vec_env
from blackjack_train.training.networks.fixed_inputs import Projection, player_inputs

ROUNDS = 10_000_000
"""These bring a ratio's error to about 0.01."""
CHANGES: dict[str, Record] = {
    "`--rules downtown`": {"rules": "downtown"},
    "`--rules european`": {"rules": "european"},
    "`--observation count`": {"observation": "count"},
}
"""To the recipe `ppo`: as flags, and as keywords."""


def _beside_counters(agent: Any, seconds: float) -> Record:
    ours, counter, _ = beside_counters([agent], ROUNDS)
    return {"seconds": seconds, "ours": ours["over hilo"], "counter": counter["over hilo"]}


@kept
def by_recipe(recipe: str, seed: int, **keywords: Any) -> Record:
    run = trained(recipe, seed, **keywords)
    return _beside_counters(run["folder"], run["seconds"])


@kept
def shipped() -> Record:
    ours, *_ = beside_counters(["ppo-payouts"], 3 * ROUNDS)
    return ours


@kept
def by_script(script: str, seed: int, *flags: str) -> Record:
    """Its time includes starting Python, and the script's own comparison."""
    folder = FOLDER / file_name(script, seed, *flags)
    player, bettor = folder / "ppo_player.zip", folder / "ppo_bettor.zip"
    words = [sys.executable, f"train/{script}", "--seed", str(seed), "--out", str(player), *flags]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(words, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    agent = load(bettor, player=player, trust=True) if bettor.exists() else load(player, trust=True)
    return _beside_counters(agent, seconds)


@kept
def play_first(seed: int) -> Record:
    """One stock model for bets and plays, which learns the play at bets that are nearly flat.

    It is not shown its bet, so its critic need not learn to multiply by that. Once the bets are
    real, advantages therefore come from whole payouts, with `gae_lambda=1`.
    """
    torch.set_num_threads(1)
    table = Settings(observation="composition")
    matrix = player_inputs(table, V1.layout(table))
    nearly_flat = {"bets": [1 + place / 100 for place in range(len(table.bets))]}
    priced = {"risk_aversion": 0.00075}
    stages: list[tuple[Record, int, float, float, float]] = [
        # The table, the steps, the first learning rate, the entropy bonus and `gae_lambda`.
        ({"decks": 1, **nearly_flat}, 40_000_000, 8e-3, 0.05, 0),
        ({"decks": 1, **priced}, 20_000_000, 1.5e-3, 0.05, 1),
        (priced, 30_000_000, 5e-4, 0.01, 1),
    ]
    envs = [
        make_vec_env(
            "CountingBlackjack-v1",
            2048,
            seed + place,
            infos=False,
            observation="composition",
            **game,
        )
        for place, (game, *_) in enumerate(stages)
    ]
    network = {
        "activation_fn": torch.nn.ReLU,
        "features_extractor_class": Projection,
        "features_extractor_kwargs": {"matrix": matrix},
    }
    rollouts: Record = {"n_steps": 8, "batch_size": 4096, "n_epochs": 1, "gamma": 1, "seed": seed}
    model = MaskablePPO(
        "MlpPolicy", envs[-1], normalize_advantage=False, policy_kwargs=network, **rollouts
    )
    started = time.process_time()
    for env, (_, steps, rate, entropy, gae_lambda) in zip(envs, stages, strict=True):
        model.set_env(env)
        model.lr_schedule, model.ent_coef = LinearSchedule(rate, 0, 1), entropy
        model.rollout_buffer.gae_lambda = gae_lambda
        model.learn(steps)
    return _beside_counters(model, time.process_time() - started)


def section() -> str:
    def row(what: str, reward: str, runs: list[Record]) -> list[str]:
        seconds = sorted(run["seconds"] for run in runs)
        times = f"{seconds[0]:.0f} to {seconds[-1]:.0f}"
        return [f"`{what}`", reward, times, *(shown(run["ours"]) for run in runs)]

    over_seeds = [
        row("--recipe ppo", "payouts", [by_recipe("ppo", seed) for seed in SEEDS]),
        row("train_ppo.py", "shaped", [by_script("train_ppo.py", seed) for seed in SEEDS]),
        row("--recipe quick", "shaped", [by_recipe("quick", seed) for seed in SEEDS]),
    ]
    single_runs = {what: by_recipe("ppo", SEEDS[0], **table) for what, table in CHANGES.items()}
    single_runs["`train_ppo.py --payouts`"] = by_script("train_ppo.py", SEEDS[0], "--payouts")
    single_runs["one model for bets and plays"] = play_first(SEEDS[0])
    once = [[what, shown(run["ours"]), shown(run["counter"])] for what, run in single_runs.items()]
    ours, counter = shipped(), shown(by_recipe("ppo", SEEDS[0])["counter"])
    headings = ["trained by", "learned from", "CPU s", "first seed", "second", "third"]
    return f"""## Ordinary networks

These are stock `MaskablePPO` and `PPO` models with `MlpPolicy`, which see `composition` on -v1.
The shipped `ppo-payouts` learned from payouts. Over {3 * ROUNDS:,} rounds it has a SCORE of
**{shown(ours["score"], ".1f")}**, which is {shown(ours["over hilo"])} times `hilo`'s and
{shown(ours["over counter"])} times `counter`'s.

Below, a figure is SCORE over `hilo`'s on the same {ROUNDS:,} rounds, where `counter` has
{counter}. The seeds played no part in tuning. The machine's speed varied by more than two to one
during these runs, so the times are only a guide.

{markdown(headings, over_seeds, 2)}

Each row below is one run on payouts. The first three change the recipe `ppo`, with nothing retuned.
On `count`, a network sees only what `hilo` sees. In the last row,
[one `MaskablePPO`](../benchmarks/networks.py) learns the play at flat bets, and then learns to bet.

{markdown(["run", "over `hilo`'s", "`counter`'s, over `hilo`'s"], once)}"""
