"""What each network is shown: a fixed linear map of the observation, derived from the rules."""

import math

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from blackjack_env.game.settings import Settings
from blackjack_env.observation.layout import Layout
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
_REST_OF_THE_ROUND = {
    "insured",
    "staked",
    "other_totals",
    "other_stakes",
    "other_bust",
    "other_waiting",
}


def player_inputs(settings: Settings, layout: Layout) -> Singles:
    """The hand and the shoe. The bet is left out, as it does not change the best play."""
    scales = _hand_and_shoe_scales(settings, layout)
    scales[[layout.slots[feature].at for feature in ("bet", "betting", "can_sit_out")]] = 0
    return _selecting(scales)


def joint_inputs(settings: Settings, layout: Layout) -> Singles:
    """The hand, the shoe, and the bet as a share of the largest."""
    bet, scales = layout.slots["bet"], _hand_and_shoe_scales(settings, layout)
    scales[bet.at] = 1 / (bet.scale * settings.bets[-1])
    return _selecting(scales)


def bettor_inputs(settings: Settings, layout: Layout) -> Singles:
    """Only the shoe. Of cards shown, how many more there were of each value than usual."""
    if settings.observation != "cards":
        return _selecting(_shoe_scales(settings, layout))
    surpluses, depth = np.zeros((layout.width, 10)), np.zeros((layout.width, 1))
    surpluses[layout.slots["shown"].columns] = (np.eye(10) - layout.deck.shares) / deck_scale(
        settings.rules.decks
    )
    depth[layout.slots["depth"].at] = 1
    depth[layout.slots["betting"].at] = -settings.rules.penetration / 2  # which centres the depth
    return np.hstack([surpluses, depth]).astype(np.float32)


def linear_bettor_inputs(settings: Settings, layout: Layout) -> Singles:
    """The shoe and a constant, for a bettor with no hidden layer.

    Adam moves every weight at much the same rate, so a larger input is learned faster. The
    constant and the true count set the level and the slope of the bets. Those are all that must
    change after a warm-up, so they are large, and what it has learned of each card stays put.
    """
    slots, scales = layout.slots, _shoe_scales(settings, layout)
    scales[slots["betting"].at] = 5
    scales[slots["true_count"].at] *= 3
    if settings.count_system.balanced:  # what depth adds at one deck is wrong at six
        scales[slots["depth"].at] = 0
    if "shares" in slots:
        scales[slots["shares"].columns] *= 0.6
    return _selecting(scales)


def bearing_on_the_play(matrix: Singles, layout: Layout) -> Singles:
    """For each of a projection's outputs: 0 if it tells of the rest of the round, and else 1."""
    of_the_round = np.zeros(layout.width, bool)
    if layout.slots.keys() >= _REST_OF_THE_ROUND:
        for feature in (*_REST_OF_THE_ROUND, "splits"):
            of_the_round[layout.slots[feature].columns] = True
    return np.asarray(~matrix[of_the_round].any(axis=0), np.float32)


def _hand_and_shoe_scales(settings: Settings, layout: Layout) -> Singles:
    scales = _shoe_scales(settings, layout)
    scales[: layout.slots["bet"].columns.stop] = 1  # the shoe comes after the bet
    # A payout comes at the end, and is for insurance and all the hands. A shaped reward is paid
    # for each step as it is taken, so the rest of the round does not change what is to come.
    if settings.reward == "payout":
        for feature in layout.slots.keys() & _REST_OF_THE_ROUND:
            scales[layout.slots[feature].columns] = 1
    return scales


def _shoe_scales(settings: Settings, layout: Layout) -> Singles:
    """A scale for each column of the observation, which is 0 unless it describes the shoe."""
    scale = deck_scale(settings.rules.decks)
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


def deck_scale(decks: int) -> float:
    """Counts swing wider in a smaller shoe. This brings them to their spread with six decks."""
    return math.sqrt(decks / 6)
