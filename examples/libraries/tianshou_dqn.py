"""A masked DQN in Tianshou, which finds the mask under the keys `obs` and `mask`."""

import argparse
from typing import Any

import gymnasium as gym
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from blackjack_agents import compare
from blackjack_env import Action, MaskInObservation

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=40_000)
steps = parser.parse_args().steps


def wrap(env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    return MaskInObservation(env, "tianshou")


def make() -> gym.Env[Any, Any]:
    return wrap(gym.make("CountingBlackjackPlay-v1", observation="basic", reward="luck-adjusted"))


torch.manual_seed(1)
env: Any = make()
tables = DummyVectorEnv([make] * 16)
tables.seed(1)
network = Net(
    state_shape=env.observation_space["obs"].shape, action_shape=len(Action), hidden_sizes=[64, 64]
)
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.7)
dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=2e-3), gamma=1, target_update_freq=50)
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(
            dqn, tables, VectorReplayBuffer(steps, 16), exploration_noise=True
        ),
        max_epochs=1,
        epoch_num_steps=steps,
        collection_step_num_env_steps=512,
        update_step_num_gradient_steps_per_sample=0.04,
        batch_size=256,
        show_progress=False,
    )
)


class TianshouPlayer:
    """Its spaces tell the evaluator which environment to put `wrap` on."""

    observation_space, action_space = env.observation_space, env.action_space

    def predict(self, observation: dict[str, Any]) -> Any:
        return policy(Batch(obs=observation, info={})).act


print(compare([TianshouPlayer(), "dealer", "basic"], rounds=50_000, wrap=wrap))
