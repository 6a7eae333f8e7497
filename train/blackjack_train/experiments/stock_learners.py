"""stable-baselines3's algorithms as learners for the benchmark.

Each is a function of a task and a seed, as a user's learner is. docs/benchmark.md says how their
settings were chosen.
"""

import copy
from typing import Any

import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from blackjack_env.discrete_bets import DiscreteBets
from blackjack_env.kernel.codes import Job
from blackjack_env.policies.origin import ENV_IDS
from blackjack_env.tasks.task import Task
from blackjack_train.vec_env import make_vec_env

_PPO: dict[str, Any] = {
    "n_steps": 8,
    "batch_size": 2048,
    "n_epochs": 1,
    "gamma": 1.0,
    "gae_lambda": 0.0,
    "ent_coef": 0.1,
    "learning_rate": LinearSchedule(1e-2, 0, 1),
    "policy_kwargs": {"activation_fn": torch.nn.ReLU, "net_arch": {"pi": [64, 64], "vf": [64]}},
}
_PPO_UNDER_NOISE = _PPO | {"batch_size": 512, "gae_lambda": 1.0, "ent_coef": 0.3}
"""For the tasks of noise, the same at each. With the usual settings, it never learns to split."""
_RECURRENT_PPO = _PPO | {
    "n_steps": 16,
    "batch_size": 4096,
    "gamma": 0.9,
    "ent_coef": 0.03,
    "learning_rate": LinearSchedule(2e-2, 0, 1),
    "policy_kwargs": {
        "lstm_hidden_size": 32,
        "shared_lstm": True,
        "enable_critic_lstm": False,
        "net_arch": [],
    },
}
_DQN: dict[str, Any] = {
    "train_freq": 2,
    "batch_size": 1024,
    "buffer_size": 200_000,
    "target_update_interval": 20_480,
    "gamma": 1.0,
    "exploration_fraction": 0.3,
    "exploration_final_eps": 0.3,
    "learning_rate": LinearSchedule(2e-3, 0, 1),
}


def ppo(task: Task, seed: int) -> Any:
    return _trained_ppo(PPO, task, seed)


def maskable_ppo(task: Task, seed: int) -> Any:
    return _trained_ppo(MaskablePPO, task, seed)


def _trained_ppo(algorithm: Any, task: Task, seed: int) -> Any:
    settings = _PPO_UNDER_NOISE if task.curve_steps else _PPO
    return _trained(algorithm, task, seed, settings) if _is_learnable_without_memory(task) else None


def dqn(task: Task, seed: int) -> Any:
    if not _is_learnable_without_memory(task):
        return None
    # DQN's loss is Huber's, which learns a mean only from errors that are under 1. Where it also
    # bets, most of its rewards are from the smallest bet, and are small enough already.
    bets_and_plays = ENV_IDS[task.id].job == Job.BET_AND_PLAY
    return _trained(DQN, task, seed, _DQN, reward_scale=1 if bets_and_plays else 0.25)


def recurrent_ppo(task: Task, seed: int) -> Any:
    if task.keywords["observation"] != "cards":
        return None
    return _trained(RecurrentPPO, task, seed, _RECURRENT_PPO, "MlpLstmPolicy", tables=256)


for _learner in (ppo, maskable_ppo, dqn, recurrent_ppo):
    _learner.general = True  # type: ignore[attr-defined]


def _is_learnable_without_memory(task: Task) -> bool:
    """With six decks, the best that is known without a memory scores 0.01 or less."""
    return task.name not in ("memory-v1", "side-bet-v1")


def _trained(
    algorithm: Any,
    task: Task,
    seed: int,
    settings: dict[str, Any],
    policy: str = "MlpPolicy",
    tables: int = 512,
    reward_scale: float = 1,
) -> Any:
    """It takes only whole rollouts, and so stops just short of the budget."""
    rollout = settings.get("n_steps") or settings["train_freq"]
    tables = max(min(tables, task.steps // rollout), 1)
    steps = task.steps - task.steps % (tables * rollout)
    settings = settings | {"batch_size": min(settings["batch_size"], tables * rollout)}
    env: Any = make_vec_env(task.id, tables, infos=False, **task.keywords)
    job, game = ENV_IDS[task.id].job, task.trained_at[0]
    if job == Job.BET:
        env = DiscreteBets(env)
    if job != Job.PLAY and game.reward != "goal":  # rewards are then in units of the largest bet
        reward_scale /= game.bets[-1]
    scaled = _ScaledRewards(env, reward_scale)
    model = algorithm(policy, scaled, seed=seed, device="cpu", **copy.deepcopy(settings))
    model.learn(steps, _Offering(task, env) if task.curve_steps else None, log_interval=None)
    model.set_env(env, force_reset=False)  # the evaluator refuses a wrapper that it does not know
    return model


class _Offering(BaseCallback):
    """Offers the model for the task's curve before each rollout, on its tables with no scaling."""

    def __init__(self, task: Task, unscaled: VecEnv) -> None:
        super().__init__()
        self._task, self._unscaled = task, unscaled

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        offered = copy.copy(self.model)
        offered.env = self._unscaled
        self._task.measure(offered)


class _ScaledRewards(VecEnvWrapper):
    def __init__(self, tables: VecEnv, scale: float) -> None:
        super().__init__(tables)
        self._scale = scale

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, rewards * self._scale, dones, infos
