"""Measure a model saved by train_ppo.py: first with a plain loop, then with the evaluator.

A .zip can run code as it loads, so only give this your own.
"""

import argparse
from pathlib import Path

import gymnasium as gym
import numpy as np
from sb3_contrib import MaskablePPO

from blackjack_agents import compare

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", nargs="?", type=Path, default="ppo_player.zip")
parser.add_argument("--rounds", type=int, default=1_000_000)
options = parser.parse_args()
if not options.model.is_file():
    parser.error(f"there is no {options.model}; make one with train/train_ppo.py")
model = MaskablePPO.load(options.model, device="cpu")

env = gym.make("blackjack_env:CountingBlackjackPlay-v1")
observation, info = env.reset(seed=0)
payouts: list[float] = []
while len(payouts) < max(options.rounds // 100, 2):
    action = model.predict(observation, action_masks=info["action_mask"], deterministic=True)[0]
    observation, _reward, round_over, _truncated, info = env.step(action)
    if round_over:
        payouts.append(info["payout"])
        observation, info = env.reset()  # with no seed, the shoe and its count go on

error = np.std(payouts) / np.sqrt(len(payouts))
print(f"A plain loop: edge {np.mean(payouts):+.2%} ± {error:.2%} over {len(payouts):,} rounds")
print("The evaluator, which plays in batches and takes the luck out:")
print(compare([model, "basic", "hilo"], rounds=options.rounds, bets=[1]))
