"""A masked DQN in TorchRL (`pip install torchrl`), which finds the mask in a Dict observation."""

import argparse
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.data import LazyTensorStorage, ReplayBuffer
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, EGreedyModule, QValueModule
from torchrl.objectives import DQNLoss, SoftUpdate

from blackjack_agents import compare
from blackjack_env import Action, MaskInObservation

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=30_000)
steps = parser.parse_args().steps

cards_only = gym.make("CountingBlackjackPlay-v1", observation="basic", reward="luck-adjusted")
env = GymWrapper(MaskInObservation(cards_only, "torchrl"), categorical_action_encoding=True)
env.set_seed(1)
torch.manual_seed(1)

features = env.observation_spec["observation"].shape[0]
network = MLP(features, len(Action), num_cells=[64, 64], activation_class=torch.nn.ReLU)
greedy = TensorDictSequential(
    TensorDictModule(network, "observation", "action_value"),
    QValueModule(spec=env.action_spec, action_mask_key="action_mask"),
)
explore = EGreedyModule(env.action_spec, 0.7, 0.7, action_mask_key="action_mask")
loss = DQNLoss(greedy, action_space="categorical", delay_value=True)
loss.make_value_estimator(gamma=1.0)
target = SoftUpdate(loss, tau=0.02)
optimizer = torch.optim.Adam(loss.parameters(), 3e-3)
replay = ReplayBuffer(storage=LazyTensorStorage(steps), batch_size=256)

for _ in range(steps // 500):
    with torch.no_grad():
        policy = TensorDictSequential(greedy, explore)
        replay.extend(env.rollout(500, policy, break_when_any_done=False))
    for _ in range(40):
        optimizer.zero_grad()
        loss(replay.sample())["loss"].backward()
        optimizer.step()
        target.step()


class TorchRLPlayer:
    """Batches are faster to evaluate than a function. Its spaces say that it only plays cards."""

    observation_space, action_space = cards_only.observation_space, cards_only.action_space

    def predict(self, observation: Any, action_masks: Any = None, **_: Any) -> tuple[Any, None]:
        values = network(torch.as_tensor(observation)).detach().numpy()
        return np.where(action_masks, values, -np.inf).argmax(axis=1), None


print(compare([TorchRLPlayer(), "dealer", "basic"], rounds=200_000))
