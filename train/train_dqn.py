"""Teach a DQN to play the cards. MaskedDQN is stable-baselines3's, kept to the legal plays.

python train/train_dqn.py
blackjack-rl evaluate dqn_player.zip --trust
"""

import argparse
from pathlib import Path

from stable_baselines3.common.utils import LinearSchedule

from blackjack_agents import compare
from blackjack_train import MaskedDQN, make_vec_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=4_000_000)
parser.add_argument("--out", type=Path, default="dqn_player.zip")
options = parser.parse_args()
options.out = options.out.with_suffix(options.out.suffix or ".zip")  # as `save` would
if options.out.exists():
    parser.error(f"{options.out} exists; choose another --out")

TABLES = 1024
model = MaskedDQN(
    "MlpPolicy",
    make_vec_env("CountingBlackjackPlay-v1", TABLES, seed=1, reward="luck-adjusted"),
    gamma=1,
    buffer_size=200_000,
    batch_size=2048,
    train_freq=2,  # in steps of all the tables together
    target_update_interval=40 * TABLES,
    exploration_fraction=0.5,
    exploration_final_eps=0.2,
    learning_rate=LinearSchedule(2e-3, 0, 1),
    policy_kwargs={"net_arch": [128, 128]},
    seed=1,
    device="cpu",
)
print(f"Training for {options.steps:,} steps...", flush=True)
model.learn(options.steps)
model.save(options.out)
print(compare([model, "basic"], rounds=options.steps // 4))
