"""What each network is shown: a fixed linear map of the observation, derived from the rules."""

import math

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from blackjack_env.engine.layouts import Layout
from blackjack_env.game.settings import Settings
from blackjack_env.kernel import features
from blackjack_env.kernel.codes import FULL_SHARES
from blackjack_env.support.arrays import Singles


class Projection(BaseFeaturesExtractor):
    """Multiplies observations by a matrix, which export folds into the first layer."""

    matrix: torch.Tensor

    def __init__(self, observation_space: spaces.Box, matrix: Singles) -> None:
        super().__init__(observation_space, matrix.shape[1])
        self.register_buffer("matrix", torch.as_tensor(matrix))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return observations @ self.matrix


def player_inputs(settings: Settings) -> Singles:
    """The hand and the shoe. The bet is left out, as it does not change the best play."""
    scales = _shoe_scales(settings)
    scales[: features.DEPTH.at] = 1
    scales[[features.BET.at, features.BETTING.at, features.CAN_SIT_OUT.at]] = 0
    return _selecting(scales)


def joint_inputs(settings: Settings) -> Singles:
    scales = _shoe_scales(settings)
    scales[: features.DEPTH.at] = 1
    scales[features.BET.at] = 1 / (features.BET.scale * settings.bets[-1])
    return _selecting(scales)


def bettor_inputs(settings: Settings) -> Singles:
    """Only the shoe. Of cards shown, how many more there were of each value than usual."""
    if settings.observation != "cards":
        return _selecting(_shoe_scales(settings))
    matrix = np.zeros((Layout.of(settings).width, 11), np.float32)
    matrix[features.SHOWN.columns, :10] = (np.eye(10) - FULL_SHARES) / _swing(settings)
    matrix[features.DEPTH.at, 10] = 1
    matrix[features.BETTING.at, 10] = -settings.rules.penetration / 2  # which centres the depth
    return matrix


def _swing(settings: Settings) -> float:
    """Counts swing wider in a smaller shoe. This brings them to their spread with six decks."""
    return math.sqrt(settings.rules.decks / 6)


def _shoe_scales(settings: Settings) -> Singles:
    scales = np.zeros(Layout.of(settings).width, np.float32)
    if settings.observation != "basic":
        scales[features.DEPTH.at] = 1
    if settings.shows_count:
        system = settings.count_system
        level = system.level
        scales[features.TRUE_COUNT.at] = _swing(settings) / level
        scales[features.RUNNING_COUNT.at] = 0 if system.balanced else 1 / (_swing(settings) * level)
    if settings.observation == "composition":
        scales[features.SHARES.columns] = (
            np.array([40] * 9 + [25]) / features.SHARES.scale * _swing(settings)
        )
    return scales


def _selecting(scales: Singles) -> Singles:
    return np.ascontiguousarray(np.diag(scales)[:, scales != 0])
