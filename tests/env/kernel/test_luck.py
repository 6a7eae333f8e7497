"""Luck has a mean of exactly zero: every order of a small shoe is dealt, to see."""

import gymnasium as gym
import numpy as np
import pytest

from blackjack_env import Action
from tests.helpers import BET_ONE, FULL_V1

LOW = [1, 0, 5, 0, 0, 0, 0, 0, 0, 9]
STIFF = [2, 0, 0, 0, 0, 4, 0, 0, 0, 9]
FEW = [1, 0, 0, 0, 0, 0, 0, 3, 0, 14]


def eagerly(seen, mask):
    wanted = [Action.INSURE, Action.SPLIT] if seen["total"] < 20 else []
    wanted += [Action.DOUBLE] * (seen["total"] == 9 or seen["total"] == 12 * seen["pair"])
    wanted += [Action.HIT] * (seen["total"] < 16) + [Action.STAND, Action.DECLINE, BET_ONE]
    return next(action for action in wanted if mask[action])


def rounds(env, shoe, cards, chance=1.0):
    """The chance, luck and payout of each way that a round can go on from these cards."""
    observation, info = env.reset(seed=0, options={"cards": cards, "shoe": shoe})
    rewards, over = 0.0, False
    while not over:
        action = eagerly(env.decode(observation), info["action_mask"])
        observation, reward, over, _, info = env.step(action)
        rewards += reward
    assert not env.tables.view().ran_dry
    if env.tables._records[0].shoe.dealt - (104 - sum(shoe)) <= len(cards):
        yield chance, info["payout"] - rewards, info["payout"]
        return
    left = np.array(shoe) - np.bincount(cards, minlength=11)[1:]
    for at in np.flatnonzero(left):
        yield from rounds(env, shoe, [*cards, int(at) + 1], chance * left[at] / left.sum())


@pytest.mark.filterwarnings("ignore:.*seed")
@pytest.mark.parametrize(
    ("shoe", "keywords"),
    [
        (LOW, {"charlie": 5, "max_hands": 1, "double_on": "none"}),
        (LOW, {"charlie": 5, "max_hands": 1, "double_on": "none", "hole_card": "none"}),
        (LOW, {"double_any_cards": True, "max_hands": 1}),
        (STIFF, {"dealer_22_pushes": True, "max_hands": 2}),
        (STIFF, {"hole_card": "original-bets", "max_hands": 2}),
        (FEW, {"hands": 2}),
        (FEW, {"hands": 2, "hole_card": "original-bets"}),
    ],
)
def test_its_mean_is_zero(shoe, keywords):
    env = gym.make(FULL_V1, decks=2, reward="luck-adjusted", **keywords).unwrapped
    left = np.array(shoe) / sum(shoe)
    ways = [
        one for at in np.flatnonzero(left) for one in rounds(env, shoe, [int(at) + 1], left[at])
    ]
    chances, lucks, payouts = np.transpose(ways)
    assert chances.sum() == pytest.approx(1)
    assert chances @ lucks == pytest.approx(0, abs=1e-12)
    assert chances @ (lucks * payouts) > 0.1
