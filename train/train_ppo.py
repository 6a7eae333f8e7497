"""Teach MaskablePPO to play the cards, in plain stable-baselines3. It takes about a minute.

python train/train_ppo.py
python train/evaluate_policy.py ppo_player.zip
"""

import argparse
from pathlib import Path

from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import LinearSchedule
from torch import nn

from blackjack_agents import compare
from blackjack_train import make_vec_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=4_000_000)
parser.add_argument("--out", type=Path, default="ppo_player.zip")
options = parser.parse_args()
options.out = options.out.with_suffix(options.out.suffix or ".zip")  # as `save` would
if options.out.exists():
    parser.error(f"{options.out} exists; choose another --out")

# Try reward="payout" to see how much harder it is to learn through the luck of the cards.
env = make_vec_env("CountingBlackjackPlay-v1", 1024, seed=1, reward="luck-adjusted")
model = MaskablePPO(
    "MlpPolicy",
    env,
    n_steps=16,
    batch_size=2048,
    n_epochs=1,  # fresh hands cost less than a second pass
    gamma=1,
    gae_lambda=0,
    normalize_advantage=False,  # keep advantages in bets, the scale of the entropy bonus
    learning_rate=LinearSchedule(4e-3, 0, 1),
    ent_coef=0.03,  # much lower, and it stops trying to surrender before it learns when to
    policy_kwargs={"net_arch": [128, 128], "activation_fn": nn.ReLU},
    seed=1,
    device="cpu",
)
print(f"Training for {options.steps:,} steps...", flush=True)
model.learn(options.steps)
model.save(options.out)
print(compare([model, "basic"], rounds=options.steps // 4))
