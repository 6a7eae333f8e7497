"""The stable-baselines3 model behind each algorithm that a recipe for networks can name."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.utils import LinearSchedule

from blackjack_agents.players.learned.network_agent import NetworkAgent
from blackjack_agents.players.learned.networks import Memory, Perceptron
from blackjack_agents.players.learned.trained import TrainedAgent
from blackjack_env.game.settings import Settings
from blackjack_env.support.array_types import Singles
from blackjack_train.dqn import MaskedDQN
from blackjack_train.training.learner import Learner
from blackjack_train.training.networks import fixed_inputs
from blackjack_train.training.networks.recipe import REPLAY_BATCHES, Stage
from blackjack_train.vec_env import make_vec_env

VALUE_LAYERS = [64, 64]
FORGET_BIAS = 6
"""A cell of the LSTM keeps sigmoid(6), or 99.75%, of its content from round to round."""
FIRST_BET_ACTION = -0.8
"""A bettor starts near the smallest bet, which is the action -1."""
UPDATES_PER_TARGET = 20


class NetworkLearner(Learner):
    curve_rounds_per_step = 1 / 40

    def __init__(self, stage: Stage, settings: Settings, seed: int, before: NetworkAgent) -> None:
        self.stage, self.settings, self.seed, self.before = stage, settings, seed, before
        self.build()

    @abstractmethod
    def build(self) -> None:
        """Make `model`."""

    @abstractmethod
    def explore(self, amount: float) -> None:
        """Set how much the model explores."""

    @abstractmethod
    def networks(self) -> dict[str, Any]:
        """What has been learned, as NetworkAgent's keywords."""

    def schedule(self) -> None:
        """Exploration falls geometrically over the stage."""
        first, last = self.stage.exploration
        self.explore(first * (last / first) ** min(self.model.num_timesteps / self.stage.steps, 1))

    def agent(self) -> TrainedAgent:
        networks: dict[str, Any] = {"player": self.before.player} | self.networks()
        return NetworkAgent(self.before.name, self.before.settings, **networks)

    def _common(
        self, env_id: str, matrix: Singles, policy: dict[str, Any], **changes: Any
    ) -> dict[str, Any]:
        """The arguments that every algorithm takes."""
        self.matrix = matrix
        return {
            "env": make_vec_env(
                env_id, self.stage.tables, infos=False, **self.settings.keywords() | changes
            ),
            "learning_rate": LinearSchedule(self.stage.learning_rate, 0, 1),
            "batch_size": self.stage.batch,
            "seed": self.seed,
            "device": "cpu",
            "policy_kwargs": {
                "features_extractor_class": fixed_inputs.Projection,
                "features_extractor_kwargs": {"matrix": matrix},
                "activation_fn": torch.nn.ReLU,
                "optimizer_kwargs": {"eps": 1e-5, "fused": True},
                **policy,
            },
        }

    def _on_policy(self) -> dict[str, Any]:
        return {"n_steps": self.stage.rollout, "n_epochs": 1, "gae_lambda": 0}

    def _perceptron(self, modules: Iterable[torch.nn.Module], first: bool = True) -> Perceptron:
        """The linear layers in NumPy. If they come `first`, the projection is folded into them."""
        linear = [module for module in modules if isinstance(module, torch.nn.Linear)]
        layers = [(_array(layer.weight).T.copy(), _array(layer.bias)) for layer in linear]
        if first:
            layers[0] = self.matrix @ layers[0][0], layers[0][1]
        return Perceptron(tuple(layers))


def _array(tensor: torch.Tensor) -> Singles:
    return np.array(tensor.detach().numpy(), np.float32)


class PPOPlayer(NetworkLearner):
    """Exploration is the entropy bonus."""

    env_id = "CountingBlackjackPlay-v0"
    projection = staticmethod(fixed_inputs.player_inputs)

    def build(self) -> None:
        policy = {"net_arch": {"pi": list(self.stage.layers), "vf": VALUE_LAYERS}}
        self.model = MaskablePPO(
            "MlpPolicy",
            gamma=1,
            normalize_advantage=False,
            **self._on_policy(),
            **self._common(self.env_id, self.projection(self.settings), policy),
        )

    def explore(self, amount: float) -> None:
        self.model.ent_coef = amount

    def networks(self) -> dict[str, Any]:
        policy = self.model.policy
        return {"player": self._perceptron([*policy.mlp_extractor.policy_net, policy.action_net])}


class JointPlayer(PPOPlayer):
    env_id = "CountingBlackjack-v0"
    projection = staticmethod(fixed_inputs.joint_inputs)


class DQNPlayer(NetworkLearner):
    """Exploration is the chance of a random legal play."""

    def build(self) -> None:
        stage, matrix = self.stage, fixed_inputs.player_inputs(self.settings)
        self.model = MaskedDQN(
            "MlpPolicy",
            gamma=1,
            buffer_size=REPLAY_BATCHES * stage.batch,
            learning_starts=0,
            train_freq=stage.rollout,
            target_update_interval=UPDATES_PER_TARGET * stage.rollout * stage.tables,
            **self._common("CountingBlackjackPlay-v0", matrix, {"net_arch": list(stage.layers)}),
        )

    def explore(self, amount: float) -> None:
        self.model.exploration_rate = amount
        self.model.exploration_schedule = LinearSchedule(amount, amount, 1)

    def networks(self) -> dict[str, Any]:
        return {"player": self._perceptron(self.model.q_net.q_net)}


class PPOBettor(NetworkLearner):
    """Exploration is the bet's standard deviation, as a share of the spread."""

    def build(self) -> None:
        policy = {"net_arch": {"pi": list(self.stage.layers), "vf": list(self.stage.layers)}}
        self._build(PPO, "MlpPolicy", policy)

    def _build(self, algorithm: Any, name: str, policy: dict[str, Any]) -> None:
        matrix = fixed_inputs.bettor_inputs(self.settings)
        player = self.before if self.before.player else None
        common = self._common(
            "CountingBlackjackBet-v0", matrix, policy, episode="shoe", player=player
        )
        # A bet changes no later round, so nothing beyond its own reward counts.
        self.model = algorithm(name, gamma=0, **self._on_policy(), **common)
        self.model.policy.log_std.requires_grad_(False)
        torch.nn.init.constant_(self.model.policy.action_net.bias, FIRST_BET_ACTION)

    def explore(self, amount: float) -> None:
        self.model.policy.log_std.fill_(math.log(2 * amount))  # actions span 2, from -1 to 1

    def networks(self) -> dict[str, Any]:
        policy = self.model.policy
        modules = [*policy.mlp_extractor.policy_net, policy.action_net]
        return {"bettor": self._in_units(self._perceptron(modules))}

    def _in_units(self, network: Perceptron) -> Perceptron:
        """From actions between -1 and 1 to amounts."""
        *hidden, (weights, biases) = network.layers
        lowest, half = self.settings.bets[0], (self.settings.bets[-1] - self.settings.bets[0]) / 2
        return Perceptron((*hidden, (weights * half, lowest + (biases + 1) * half)))


class RecurrentBettor(PPOBettor):
    """The first of the stage's layers is an LSTM."""

    def build(self) -> None:
        size, *others = self.stage.layers
        policy = {"net_arch": {"pi": others, "vf": [32]}, "lstm_hidden_size": size}
        shared = {"shared_lstm": True, "enable_critic_lstm": False}
        self._build(RecurrentPPO, "MlpLstmPolicy", policy | shared)

        # The cells only add up what the input weights let in, and forget slowly. With free biases
        # and feedback they saturate before a count has paid, and the bet sinks to the minimum.
        lstm = self.model.policy.lstm_actor
        for fixed in (lstm.bias_ih_l0, lstm.bias_hh_l0, lstm.weight_hh_l0):
            fixed.requires_grad_(False).zero_()
        lstm.bias_ih_l0[size : 2 * size] = FORGET_BIAS

    def networks(self) -> dict[str, Any]:
        policy = self.model.policy
        lstm = policy.lstm_actor
        memory = Memory(
            self.matrix @ _array(lstm.weight_ih_l0).T,
            _array(lstm.weight_hh_l0).T.copy(),
            _array(lstm.bias_ih_l0 + lstm.bias_hh_l0),
        )
        head = self._perceptron([*policy.mlp_extractor.policy_net, policy.action_net], first=False)
        return {"memory": memory, "bettor": self._in_units(head)}
