"""Measure train_ppo.py's ppo_player.zip: first with a plain loop, then with the evaluator.

A .zip can run code as it loads, so only give this your own.
"""

import argparse
from pathlib import Path

import gymnasium as gym
import numpy as np
from sb3_contrib import MaskablePPO

from blackjack_agents import compare, load

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", nargs="?", type=Path, default="ppo_player.zip")
parser.add_argument("--rounds", type=int, default=1_000_000)
options = parser.parse_args()
if not options.model.is_file():
    parser.error(f"there is no {options.model}; make one with train/train_ppo.py")
try:
    model = MaskablePPO.load(options.model, device="cpu")
except ValueError:
    parser.error(f"{options.model} is no MaskablePPO; for others, use blackjack-rl evaluate")

# The model is at the table that it trained at. With 7 actions, it plays the cards and never bets.
table = load(model).env_keywords
only_plays = model.action_space == gym.spaces.Discrete(7)
env = gym.make("CountingBlackjackPlay-v1" if only_plays else "CountingBlackjack-v1", **table)
observation, info = env.reset(seed=0)
payouts: list[float] = []
while len(payouts) < max(options.rounds // 100, 2):
    action = model.predict(observation, action_masks=info["action_mask"], deterministic=True)[0]
    observation, _reward, round_over, _truncated, info = env.step(action)
    if round_over:
        payouts.append(info["payout"])
        observation, info = env.reset()  # with no seed, the shoe and its count go on

error = np.std(payouts) / np.sqrt(len(payouts))
print(f"A plain loop: win {np.mean(payouts):+.4f} ± {error:.4f} over {len(payouts):,} rounds")
print("The evaluator, which plays in batches and takes the luck out:")
bets = [1] if only_plays else table["bets"]
print(compare([model, "basic", "hilo"], rounds=options.rounds, bets=bets))
