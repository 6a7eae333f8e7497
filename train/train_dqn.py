"""Teach one DQN to play the cards and another to bet, and compare them with a card counter.

python train/train_dqn.py
blackjack-rl evaluate dqn_bettor.zip --player dqn_player.zip --trust

Both learn from a reward that a solver has shaped. MaskedDQN is stable-baselines3's DQN, kept to the
legal plays.
"""

import argparse
from pathlib import Path
from typing import Any

import torch
from stable_baselines3 import DQN
from stable_baselines3.common.utils import LinearSchedule

from blackjack_agents import compare
from blackjack_env import DiscreteBets
from blackjack_train import MaskedDQN, make_vec_env

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--steps", type=int, default=12_000_000, help="in all")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", type=Path, default="dqn_player.zip", help="the bettor goes beside it")
options = parser.parse_args()
player_path = options.out.with_suffix(options.out.suffix or ".zip")  # as `save` would
bettor_path = player_path.with_stem(player_path.stem.removesuffix("_player") + "_bettor")
for path in (player_path, bettor_path):
    if path.exists():
        parser.error(f"{path} exists; choose another --out")

torch.set_num_threads(1)  # these networks are too small to gain from more
TABLES = 1024
GAME: dict[str, Any] = {"observation": "composition", "reward": "luck-adjusted", "infos": False}
COMMON: dict[str, Any] = {
    "buffer_size": 200_000,
    "batch_size": 2048,
    "train_freq": 2,  # in steps of all the tables together
    "target_update_interval": 40 * TABLES,
    "exploration_fraction": 0.5,
    "learning_rate": LinearSchedule(2e-3, 0, 1),
    "seed": options.seed,
    "device": "cpu",
}

print(f"Training the player for {options.steps * 2 // 3:,} steps...", flush=True)
env: Any = make_vec_env("CountingBlackjackPlay-v1", TABLES, **GAME)
network = {"net_arch": [128, 128]}
player = MaskedDQN(
    "MlpPolicy", env, gamma=1, exploration_final_eps=0.2, policy_kwargs=network, **COMMON
)
player.learn(options.steps * 2 // 3).save(player_path)

# A bet also costs risk_aversion * bet**2. Without that, the best is always the least or the most.
print(f"Training the bettor for {options.steps // 3:,} steps...", flush=True)
env = make_vec_env("CountingBlackjackBet-v1", TABLES, player=player, risk_aversion=0.00075, **GAME)
env = DiscreteBets(env)
# A bet changes no later round, so gamma is 0, and trying every bet to the end costs it nothing.
bettor = DQN("MlpPolicy", env, gamma=0, exploration_final_eps=1, **COMMON)
bettor.learn(options.steps // 3).save(bettor_path)

comparison = compare([bettor, "hilo"], rounds=options.steps // 4, seed=options.seed)
print(comparison)
print(f"Its SCORE is {comparison.difference(0, baseline=1).score_ratio:.3f} times Hi-Lo's.")
