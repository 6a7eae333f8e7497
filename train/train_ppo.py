"""Teach stock stable-baselines3 networks to play and to bet, and compare them with a card counter.

python train/train_ppo.py              one model, on a reward that a solver has shaped: 2 minutes
python train/train_ppo.py --payouts    two models, from wins and losses alone: 10 minutes
"""

import argparse
from pathlib import Path
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.utils import LinearSchedule

from blackjack_agents import compare
from blackjack_train import make_vec_env

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--payouts", action="store_true", help="learn from wins and losses alone")
parser.add_argument("--steps", type=int, help="in all (default: 20 million; on payouts, 110)")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", type=Path, default="ppo_player.zip", help="a bettor goes beside it")
options = parser.parse_args()
steps = options.steps or (110_000_000 if options.payouts else 20_000_000)
player_path = options.out.with_suffix(options.out.suffix or ".zip")  # as `save` would
bettor_path = player_path.with_stem(player_path.stem.removesuffix("_player") + "_bettor")
for path in (player_path, bettor_path) if options.payouts else (player_path,):
    if path.exists():
        parser.error(f"{path} exists; choose another --out")

torch.set_num_threads(1)  # these networks are too small to gain from more
COMMON: dict[str, Any] = {
    "n_steps": 8,
    "batch_size": 4096,
    "n_epochs": 1,  # fresh hands cost less than a second pass
    "gae_lambda": 0,  # the next state's value is far less noisy than the payout
    "seed": options.seed,
    "device": "cpu",
}
# Each bet also costs RISK * bet**2. Without that, the best bet is always the least or the most.
RISK = 0.00075
# Columns of the observation, as docs/environment.md lists them.
SPLITS, DEPTH, RUNNING_COUNT, REST_OF_THE_ROUND = 42, 44, 45, range(57, 72)


def tables(env_id: str, **keywords: Any) -> Any:
    return make_vec_env(env_id, 2048, infos=False, observation="composition", **keywords)


def card_player(env: Any) -> MaskablePPO:
    network = {"activation_fn": torch.nn.ReLU}
    # Advantages that are not normalised stay in bets, which is the scale of the entropy bonus.
    return MaskablePPO(
        "MlpPolicy", env, gamma=1, normalize_advantage=False, policy_kwargs=network, **COMMON
    )


def learn(model: Any, env: Any, share: float, rate: float, entropy: float = 0) -> None:
    """Train in `env` for a share of the steps, at a learning rate that falls to zero."""
    print(f"Training {type(model).__name__} for {share * steps:,.0f} steps...", flush=True)
    env.seed(options.seed + model.num_timesteps)
    model.set_env(env)
    model.lr_schedule, model.ent_coef = LinearSchedule(rate, 0, 1), entropy
    model.learn(int(share * steps))


def ignore(layer: Any, columns: Any) -> None:
    """Keep a first layer's weights at zero for these columns of the observation."""
    seen = torch.ones(layer.in_features)
    seen[columns] = 0
    layer.weight.data *= seen
    layer.weight.register_hook(lambda gradient: gradient * seen)


if not options.payouts:
    env = tables("CountingBlackjack-v1", reward="luck-adjusted", risk_aversion=RISK)
    model: Any = card_player(env)
    # With much less entropy at first, it stops trying to surrender before it learns when to.
    learn(model, env, 0.5, rate=6e-3, entropy=0.15)
    learn(model, env, 0.5, rate=4e-3, entropy=0.005)
    model.save(player_path)
else:
    # One deck strays far from its usual make-up, so each card's effect is easier to see there.
    # Its observations have the same columns, so each model can then finish at the real table.
    # A zip names the table that its model was made at, so make it at the real one.
    env = tables("CountingBlackjackPlay-v1")
    player = card_player(env)
    # Only the critic needs the rest of the round. To the actor it is noise that spoils splits.
    ignore(player.policy.mlp_extractor.policy_net[0], [SPLITS, RUNNING_COUNT, *REST_OF_THE_ROUND])
    learn(player, tables("CountingBlackjackPlay-v1", decks=1), 0.33, rate=1e-2, entropy=0.05)
    learn(player, env, 0.12, rate=8e-4, entropy=0.01)
    player.save(player_path)

    # The bettor is linear, and its action is one number. A bet changes no later round: gamma=0.
    betting = {"player": player, "risk_aversion": RISK, "episode": "shoe"}
    env = tables("CountingBlackjackBet-v1", **betting)
    network = {"net_arch": [], "log_std_init": -0.5}
    model = PPO("MlpPolicy", env, gamma=0, policy_kwargs=network, **COMMON)
    model.policy.log_std.requires_grad_(False)  # or it stops exploring long before it has learned
    ignore(model.policy.action_net, [DEPTH, RUNNING_COUNT])  # these mean other things at one deck
    learn(model, tables("CountingBlackjackBet-v1", decks=1, **betting), 0.3, rate=1e-2)
    learn(model, env, 0.25, rate=3e-3)
    model.save(bettor_path)

comparison = compare([model, "hilo"], rounds=min(steps // 2, 6_000_000), seed=options.seed)
print(comparison)
print(f"Its SCORE is {comparison.difference(0, baseline=1).score_ratio:.3f} times Hi-Lo's.")
