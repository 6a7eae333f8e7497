"""One MaskablePPO policy learns from every seat of a shared shoe, and is measured in two of them.

python examples/shared_policy.py
"""

import argparse
import functools
from typing import Any

import gymnasium as gym
import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import DummyVecEnv

from blackjack_agents import evaluate
from blackjack_env import aec_env

SEATS = 3


class OneSeat(gym.Env[Any, Any]):
    """A round as one seat meets it. The shared policy chooses for the rest."""

    def __init__(self, seat: int) -> None:
        self.table, self.name = aec_env(SEATS, bets=[1], reward="luck-adjusted"), f"player_{seat}"
        self.observation_space = self.table.observation_space(self.name)["observation"]
        self.action_space = self.table.action_space(self.name)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self.table.reset(seed)
        return self._wait_for_turn()[0], {}

    def step(self, action: Any) -> Any:
        self.table.step(action)
        return self._wait_for_turn()

    def action_masks(self) -> Any:
        return self.seen["action_mask"]

    def _wait_for_turn(self) -> Any:
        while True:
            self.seen, reward, over, cut, _ = self.table.last()
            if self.table.agent_selection == self.name:
                return self.seen["observation"], reward, over, cut, {}
            self.table.step(None if over else shared(*self.seen.values()))


def shared(observation: Any, mask: Any) -> Any:
    """The model's best legal action, without `predict`'s overhead."""
    if mask.sum() == 1:
        return mask.argmax()
    for layer, (weights, biases) in enumerate(layers):
        observation = weights @ (np.tanh(observation) if layer else observation) + biases
    return np.where(mask, observation, -np.inf).argmax()


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=400_000)
steps = parser.parse_args().steps

seats = DummyVecEnv([functools.partial(OneSeat, at % SEATS) for at in range(16 * SEATS)])
model = MaskablePPO(
    "MlpPolicy",
    seats,
    n_steps=16,
    batch_size=256,
    n_epochs=4,
    gamma=1,
    normalize_advantage=False,
    learning_rate=LinearSchedule(5e-3, 0, 1),
    ent_coef=0.02,
    seed=1,
    device="cpu",
)
# These arrays share the network's memory, so the other seats improve as it does.
linear: Any = [*list(model.policy.mlp_extractor.policy_net)[::2], model.policy.action_net]
layers = [(one.weight.detach().numpy(), one.bias.detach().numpy()) for one in linear]
model.learn(steps)

for place, seat in (("first", 0), ("last", SEATS - 1)):
    env, rewards = OneSeat(seat), np.zeros(steps // 200 * 50)
    env.reset(seed=2)
    for at in range(len(rewards)):
        (seen, _), over = env.reset(), False
        while not over:
            seen, reward, over, _, _ = env.step(shared(seen, env.action_masks()))
            rewards[at] += reward
    batches = 100 * rewards.reshape(50, -1).mean(axis=1)  # nearby rounds share a shoe
    print(f"{place} seat: edge {batches.mean():+.2f} ± {batches.std(ddof=1) / 50**0.5:.2f} %")
print("for comparison,", evaluate("basic", other_players=SEATS - 1))
