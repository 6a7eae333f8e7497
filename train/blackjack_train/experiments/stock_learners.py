"""Stock algorithms for the benchmark: their own networks, and settings that suit many tables.

None of these was tuned. Each is a function of a task and a seed, as a user's learner is.
"""

from collections.abc import Callable
from typing import Any

from blackjack_env.tasks import Task

Learn = Callable[[Task, int], Any]
"""Gives a policy, or None for a task that it does not apply to."""

_ON_POLICY = {"n_steps": 64, "batch_size": 4096, "n_epochs": 2, "learning_rate": 1e-3}


def _trained(algorithm: Any, policy: str, task: Task, seed: int, tables: int, **more: Any) -> Any:
    from blackjack_train.vec_env import make_vec_env

    env = make_vec_env(task.id, tables, infos=False, **task.keywords)
    model = algorithm(policy, env, seed=seed, device="cpu", **more)
    return model.learn(task.steps, log_interval=None)


def _only_bets(task: Task) -> bool:
    return "Bet" in task.id


def ppo(task: Task, seed: int) -> Any:
    from stable_baselines3 import PPO

    return _trained(PPO, "MlpPolicy", task, seed, 512, **_ON_POLICY)


def maskable_ppo(task: Task, seed: int) -> Any:
    from sb3_contrib import MaskablePPO

    if _only_bets(task):
        return None
    return _trained(MaskablePPO, "MlpPolicy", task, seed, 512, **_ON_POLICY)


def dqn(task: Task, seed: int) -> Any:
    from stable_baselines3 import DQN

    if _only_bets(task):
        return None
    more = {"batch_size": 2048, "learning_rate": 1e-3, "target_update_interval": 40_960}
    return _trained(DQN, "MlpPolicy", task, seed, 512, **more)


def recurrent_ppo(task: Task, seed: int) -> Any:
    from sb3_contrib import RecurrentPPO

    if task.keywords["observation"] != "cards":
        return None
    small = {"lstm_hidden_size": 32}
    return _trained(
        RecurrentPPO, "MlpLstmPolicy", task, seed, 512, policy_kwargs=small, **_ON_POLICY
    )


STOCK: dict[str, Learn] = {
    "PPO": ppo,
    "MaskablePPO": maskable_ppo,
    "DQN": dqn,
    "RecurrentPPO": recurrent_ppo,
}
