"""Tabular Q-learning on a small discrete state. It nears basic strategy in under a minute."""

import argparse
from typing import Any

import gymnasium as gym
import numpy as np

from blackjack_agents import compare
from blackjack_env import Action, DiscreteState

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=300_000)
steps = parser.parse_args().steps

cards_only = gym.make("CountingBlackjackPlay-v1", observation="basic", reward="luck-adjusted")
env = DiscreteState(cards_only)
random = np.random.default_rng(0)
q = np.zeros((np.prod(env.shape), len(Action)))
visits = np.zeros_like(q)


def legal_values(state: int, mask: Any) -> Any:
    return np.where(mask[: len(Action)], q[state], -np.inf)


state, info = env.reset(seed=1)
for _ in range(steps):
    action = legal_values(state, info["action_mask"]).argmax()
    if random.random() < 0.5:
        action = random.choice(np.flatnonzero(info["action_mask"]))
    after, reward, over, _, info = env.step(action)
    target = float(reward) + (0 if over else legal_values(after, info["action_mask"]).max())
    visits[state, action] += 1
    q[state, action] += (target - q[state, action]) / visits[state, action] ** 0.8
    state, info = env.reset() if over else (after, info)


def q_learner(observation: Any, mask: Any) -> int:
    """The evaluator asks for bets too. The first legal action is then the smallest."""
    if not mask[: len(Action)].any():
        return int(mask.argmax())
    return int(legal_values(env.observation(observation), mask).argmax())


print(compare([q_learner, "basic"], rounds=steps // 3))
