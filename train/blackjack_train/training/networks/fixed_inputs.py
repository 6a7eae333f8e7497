"""What each network is shown: a fixed linear map of the observation, derived from the rules."""

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from blackjack_agents.players.learned.hand_table import deck_scale
from blackjack_env.game.settings import Settings
from blackjack_env.internals.codes import FULL_SHARES
from blackjack_env.observation.released import V0
from blackjack_env.support.array_types import Singles


class Projection(BaseFeaturesExtractor):
    """Multiplies observations by a matrix, which export folds into the first layer."""

    matrix: torch.Tensor

    def __init__(self, observation_space: spaces.Box, matrix: Singles) -> None:
        super().__init__(observation_space, matrix.shape[1])
        self.register_buffer("matrix", torch.as_tensor(matrix))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return observations @ self.matrix


SHARE_GAINS = np.array([40] * 9 + [25])
"""These bring the surplus share of each value, ace to ten, to about 1 in a six-deck shoe."""


def player_inputs(settings: Settings) -> Singles:
    """The hand and the shoe. The bet is left out, as it does not change the best play."""
    slots, scales = V0.layout(settings).slots, _hand_and_shoe_scales(settings)
    scales[[slots[feature].at for feature in ("bet", "betting", "can_sit_out")]] = 0
    return _selecting(scales)


def joint_inputs(settings: Settings) -> Singles:
    """The hand, the shoe, and the bet as a share of the largest."""
    bet, scales = V0.layout(settings).slots["bet"], _hand_and_shoe_scales(settings)
    scales[bet.at] = 1 / (bet.scale * settings.bets[-1])
    return _selecting(scales)


def bettor_inputs(settings: Settings) -> Singles:
    """Only the shoe. Of cards shown, how many more there were of each value than usual."""
    if settings.observation != "cards":
        return _selecting(_shoe_scales(settings))
    layout = V0.layout(settings)
    surpluses, depth = np.zeros((layout.width, 10)), np.zeros((layout.width, 1))
    surpluses[layout.slots["shown"].columns] = (np.eye(10) - FULL_SHARES) / deck_scale(
        settings.rules.decks
    )
    depth[layout.slots["depth"].at] = 1
    depth[layout.slots["betting"].at] = -settings.rules.penetration / 2  # which centres the depth
    return np.hstack([surpluses, depth]).astype(np.float32)


def _hand_and_shoe_scales(settings: Settings) -> Singles:
    scales = _shoe_scales(settings)
    scales[: V0.layout(settings).slots["bet"].columns.stop] = 1  # the shoe comes after the bet
    return scales


def _shoe_scales(settings: Settings) -> Singles:
    """A scale for each column of the observation, which is 0 unless it describes the shoe."""
    layout, scale = V0.layout(settings), deck_scale(settings.rules.decks)
    slots, scales = layout.slots, np.zeros(layout.width, np.float32)
    if settings.observation != "basic":
        scales[slots["depth"].at] = 1
    if settings.shows_count:
        system = settings.count_system
        scales[slots["true_count"].at] = scale / system.level
        scales[slots["running_count"].at] = 0 if system.balanced else 1 / (scale * system.level)
    if settings.observation == "composition":
        scales[slots["shares"].columns] = SHARE_GAINS / slots["shares"].scale * scale
    return scales


def _selecting(scales: Singles) -> Singles:
    """The matrix that scales each column, and drops those whose scale is 0."""
    return np.ascontiguousarray(np.diag(scales)[:, scales != 0])
