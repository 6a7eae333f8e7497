"""Teach one model to bet and to play, from wins and losses alone. It takes two or three minutes.

python train/train_table.py
blackjack-rl compare table.zip hilo --trust
"""

import argparse
from pathlib import Path

from blackjack_agents import compare
from blackjack_train import TableDQN, make_vec_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=160_000_000)
parser.add_argument("--out", type=Path, default="table.zip")
options = parser.parse_args()
if options.out.exists():
    parser.error(f"{options.out} exists; choose another --out")

# It sees its hand and the Hi-Lo count, and is paid what the casino pays. Try
# observation="composition" to show it more, or the -v0 id to see what hidden state costs.
env = make_vec_env("CountingBlackjack-v1", 8192, episode="shoe", infos=False)
model = TableDQN("TablePolicy", env, slope=0.3, seed=1)
print(f"Training for {options.steps:,} steps...", flush=True)
model.learn(options.steps)
model.save(options.out)
print(compare([model.agent(), "hilo", "counter"], rounds=options.steps // 20))
