import math

import gymnasium as gym
import pytest

from blackjack_env import COUNT_SYSTEMS
from tests.helpers import FULL, Dealt, reference


def at_the_bet(shoe, **keywords):
    env = gym.make(FULL, **keywords)
    observation, info = env.reset(seed=0, options={"shoe": shoe})
    assert observation in env.observation_space
    assert env.decode(observation)["true_count"] == pytest.approx(info["true_count"])
    return info["running_count"], info["true_count"]


def test_half_a_deck_doubles_the_count():
    assert at_the_bet([2, 2, 1, 1, 1, 1, 3, 3, 4, 8], decks=1) == (4, 8)


def test_the_last_card_has_a_finite_count():
    assert at_the_bet([0] * 9 + [1], decks=1) == (1, 52)


@pytest.mark.parametrize(
    ("rounding", "count"), [("exact", -0.5), ("floor", -1), ("truncate", 0), ("round", 0)]
)
def test_rounding(rounding, count):
    running, true = at_the_bet([8, 9, 8, 8, 8, 8, 7, 8, 8, 32], true_count=rounding)
    assert (running, true) == (-1, count)
    assert math.copysign(1, true) == math.copysign(1, count)


@pytest.mark.parametrize(("resolution", "decks"), [(0, 6.5), (1, 7), (0.5, 6.5), (0.25, 6.5)])
def test_deck_estimates_round_halves_up(resolution, decks):
    shoe = [26, 19, 26, 26, 26, 26, 32, 27, 26, 104]
    assert at_the_bet(shoe, decks=8, deck_resolution=resolution) == (7, 7 / decks)


@pytest.mark.parametrize("row", reference("count_systems.csv"), ids=lambda row: row["name"])
def test_systems_are_as_published(row):
    env = gym.make(FULL, count=row["name"], decks=2)
    assert COUNT_SYSTEMS[env.settings.count].tags == tuple(
        float(row[rank]) for rank in "A23456789T"
    )
    start = {"0": 0, "4 - 4*decks": -4, "-2*decks": -4}[row["initial_running_count"]]
    assert env.reset()[1]["running_count"] == start


@pytest.mark.parametrize(("cards", "count"), [("7h 8 7d 9", -10), ("7s 8 7c 9", -12)])
def test_red_seven_goes_by_suit(cards, count):
    assert Dealt(cards, count="red-7").info["running_count"] == count


def test_custom_tags():
    assert Dealt("A 2 3 4", count=[-3, 1, 0.5, 1.5, 0, 0, 0, 0, 0, 0]).info["running_count"] == -1.5
