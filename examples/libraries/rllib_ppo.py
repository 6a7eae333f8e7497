"""Masked PPO in RLlib, with the action-masking module that RLlib ships as an example."""

import argparse
from typing import Any

import gymnasium as gym
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.tune import register_env

from blackjack_agents import compare
from blackjack_env import MaskInObservation

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=60_000)
steps = parser.parse_args().steps
BATCH = 2000


def wrap(env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    return MaskInObservation(env, "rllib")


def make(config: object = None) -> gym.Env[Any, Any]:
    """The id names its package, so that every worker can find it."""
    env_id = "blackjack_env:CountingBlackjackPlay-v1"
    return wrap(gym.make(env_id, observation="basic", reward="luck-adjusted"))


ray.init(include_dashboard=False)
register_env("blackjack", make)
network = {"fcnet_hiddens": [64, 64], "fcnet_activation": "relu"}
ppo = (
    PPOConfig()
    .environment("blackjack")
    .env_runners(num_env_runners=0, num_envs_per_env_runner=16)
    .training(
        lr=3e-3, gamma=1, train_batch_size_per_learner=BATCH, minibatch_size=250, num_epochs=4
    )
    .rl_module(rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule, model_config=network))
    .debugging(seed=1)
    .build_algo()
)
for _ in range(steps // BATCH):
    ppo.train()
module, env = ppo.get_module(), make()


class RLlibPlayer:
    """Its spaces tell the evaluator which environment to put `wrap` on."""

    observation_space, action_space = env.observation_space, env.action_space

    def predict(self, observation: dict[str, Any]) -> Any:
        batch = {"obs": {key: torch.as_tensor(part) for key, part in observation.items()}}
        return module.forward_inference(batch)["action_dist_inputs"].argmax(1).numpy()


print(compare([RLlibPlayer(), "dealer", "basic"], rounds=50_000, wrap=wrap))
ray.shutdown()
