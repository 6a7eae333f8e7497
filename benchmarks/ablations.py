"""What matters in learning from payouts: the table learner with one thing changed, and others."""

import time
import warnings
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback

from benchmarks.measuring import SEED, Record, kept
from blackjack_agents import evaluate
from blackjack_agents.players.learned.hand_table import Encoded
from blackjack_agents.players.learned.table_agent import TableAgent
from blackjack_env import Sight
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import FIRST_BET
from blackjack_env.observation.released import V1
from blackjack_env.support.array_types import Singles
from blackjack_train import TableDQN, TablePolicy, make_vec_env
from blackjack_train.table_policy import FORBIDDEN

STEPS = 20_000_000
ROUNDS = 1_000_000
TABLES = 8192


class _WithRows(Encoded):
    rows: Singles


class _PlainNetwork(torch.nn.Module):
    """Two hidden layers of 64 on the whole observation, in the table's place."""

    def __init__(self) -> None:
        super().__init__()
        linear, relu, width = torch.nn.Linear, torch.nn.ReLU(), V1.layout(Settings()).width
        self.layers = torch.nn.Sequential(
            linear(width, 64), relu, linear(64, 64), relu, linear(64, 8)
        )

    def forward(self, encoded: _WithRows, bets: bool = True) -> torch.Tensor:
        rows = torch.from_numpy(encoded.rows)  # the flags of the plays and the bet come first
        values: torch.Tensor = self.layers(rows) + (1 - rows[:, : FIRST_BET + 1]) * FORBIDDEN
        return values

    def set_training_mode(self, mode: bool) -> None:
        """It is the same in both."""


class _PlainAgent(TableAgent):
    network: Any

    def play_values(self, sight: Sight) -> Singles:
        return np.asarray(self.network.layers(torch.from_numpy(sight.rows)))

    def round_values(self, sight: Sight) -> Singles:
        return self.play_values(sight)[:, FIRST_BET]


class _PlainPolicy(TablePolicy):
    def make_q_net(self) -> Any:
        return _PlainNetwork()

    def agent(self, name: str = "") -> TableAgent:
        cells, *_, quadratic = (np.zeros(shape, np.float32) for shape in self.encoder.shapes)
        agent = _PlainAgent(name, self.encoder, cells, quadratic, self.levels.numpy())
        agent.network = self.average
        return agent


class _PlainDQN(TableDQN):
    def _encoded(self, observations: Any) -> Encoded:
        encoded = _WithRows(*super()._encoded(observations))
        encoded.rows = observations
        return encoded


class _Deadline(BaseCallback):
    """Stops after so many CPU seconds, and makes the schedules follow the clock."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.seconds, self.started = seconds, time.process_time()

    def _on_step(self) -> bool:
        spent = (time.process_time() - self.started) / self.seconds
        self.model._total_timesteps = round(self.num_timesteps / min(spent, 1))
        return spent < 1


def _figures(agent: Any, steps: int) -> Record:
    result = evaluate(agent, ROUNDS, SEED)
    return {"score": result.score.value, "edge": 100 * result.edge.value, "steps": steps}


def _tables(size: int, version: int = 1) -> Any:
    torch.set_num_threads(1)
    return make_vec_env(f"CountingBlackjack-v{version}", size, episode="shoe", infos=False)


@kept
def table(seed: int, version: int) -> Record:
    """With its averaged weights, and with its last."""
    env = _tables(TABLES, version)
    with warnings.catch_warnings(action="ignore"):  # about -v0
        model, started = TableDQN("TablePolicy", env, slope=0.3, seed=seed), time.process_time()
        model.learn(STEPS)
    seconds, averaged = time.process_time() - started, model.agent()
    model.policy.update_average(afresh=True)
    model.policy.levels.zero_()
    observations = env.reset()
    for _ in range(200):  # the last weights price their bets by their own values
        observations, *_ = env.step(model.policy.predict(observations)[0])
        model.policy.note_levels(
            model.policy.encoder(Sight(observations, model.policy.layout)), 0.02
        )
    last = _figures(model.agent(), STEPS)
    return _figures(averaged, STEPS) | {"seconds": seconds, "last": last}


@kept
def rival(name: str, seed: int) -> Record:
    """Given the CPU time that the table took with this seed."""
    model: Any
    common: Record = {"gamma": 1, "batch_size": 2048, "seed": seed, "device": "cpu"}
    if name == "plain":
        model = _PlainDQN(_PlainPolicy, _tables(TABLES), 3e-3, seed=seed)
    else:
        env = make_vec_env("CountingBlackjack-v1", 1024, infos=False)
        if name == "DQN":
            model = DQN(
                "MlpPolicy", env, 1e-3, train_freq=2, target_update_interval=40_960, **common
            )
        else:
            model = MaskablePPO(
                "MlpPolicy", env, 1e-3, n_steps=16, n_epochs=1, ent_coef=0.01, **common
            )
    torch.set_num_threads(1)
    model.learn(10**9, _Deadline(table(seed, 1)["seconds"]), log_interval=None)
    return _figures(model.agent() if name == "plain" else model, model.num_timesteps)
