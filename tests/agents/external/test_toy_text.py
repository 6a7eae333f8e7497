"""Policies from Gymnasium's Blackjack-v1, in each form that people keep them."""

import itertools
import json
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation
from stable_baselines3 import DQN, PPO

from blackjack_agents import evaluate, load, regret
from blackjack_agents.evaluation.charting import chart_at
from blackjack_env.game.chart import as_codes
from blackjack_train.cli import main

THEIRS, TUPLE = "Blackjack-v1", "CountingBlackjackTuple-v1"
HANDS = list(itertools.product(range(32), range(11), range(2)))


def policy(hand):
    total, upcard, usable_ace = hand[:3]
    return int(total < (18 if usable_ace else 13 if 2 <= upcard <= 6 else 17))


def values(hand):
    return np.array([0.25, -0.5] if policy(hand) == 0 else [-0.5, 0.25])


def chart(source, **keywords):
    return as_codes(chart_at(load(source, **keywords), 0))


ACTIONS = np.reshape(list(map(policy, HANDS)), (32, 11, 2))
VALUES = np.reshape(list(map(values, HANDS)), (32, 11, 2, 2))
FORMS = {
    "a function with a mask": lambda hand, mask: policy(hand),
    "a function that gives flags": lambda hand: np.bool_(policy(hand)),
    "actions": {hand: policy(hand) for hand in HANDS},
    "values": {(total, up, bool(ace)): values((total, up, ace)) for total, up, ace in HANDS},
    "values by action": {hand: dict(enumerate(values(hand))) for hand in HANDS},
    "values by pair": {(hand, move): values(hand)[move] for hand in HANDS for move in (0, 1)},
    "from 12 up": {hand: policy(hand) for hand in HANDS if hand[0] >= 12},
    "a default of standing": defaultdict(int, {hand: 1 for hand in HANDS if policy(hand)}),
    "an array of actions": ACTIONS,
    "an array of values": VALUES,
    "an array to 21": VALUES[:22].tolist(),
}


def keyed_by(key):
    """A dict with a default, which would hide that no key is ever found."""
    hands = (hand for hand in HANDS if 12 <= hand[0] <= 21 and hand[1])
    return defaultdict(int, {key(*hand): policy(hand) for hand in hands})


def test_an_action_in_a_key_is_never_taken_for_a_count():
    nested = defaultdict(float, FORMS["values by pair"])
    flat = defaultdict(float, {(*hand, move): value for (hand, move), value in nested.items()})
    for table in (nested, flat):
        with pytest.raises(ValueError, match="observation="):
            load(table, env_id=TUPLE)


def test_a_function_is_given_the_tuple():
    found = chart(policy, env_id=THEIRS)
    cells = [("hard 13", "6"), ("hard 13", "A"), ("soft 17", "6"), ("soft 18", "9")]
    assert [found[hand][upcard] for hand, upcard in cells] == ["S", "H", "H", "S"]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_plays_as_the_function(form):
    assert chart(FORMS[form], env_id=THEIRS) == chart(policy, env_id=THEIRS)


@pytest.mark.parametrize("table", [ACTIONS, VALUES, np.asfortranarray(VALUES, np.float32)])
def test_so_does_an_npy_from_the_command_line(table, tmp_path, capsys):
    np.save(path := tmp_path / "q.npy", table)
    assert main(["chart", str(path), "--env-id", THEIRS, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["chart"] == chart(policy, env_id=THEIRS)


def test_it_is_measured_at_the_nearest_game_unless_another_is_named():
    own, other = (evaluate(policy, 20_000, env_id=THEIRS, **table) for table in ({}, {"decks": 1}))
    assert own.settings.rules == gym.make(TUPLE).unwrapped.rules
    assert other.settings.rules.decks == 1
    assert own.edge.value == pytest.approx(-0.045, abs=0.01)
    lost = regret(lambda hand: 0, 200, env_id=THEIRS)
    assert (lost.mistakes[0].played, lost.mistakes[0].best) == ("stand", "hit")


def test_a_policy_of_our_tuple_is_given_the_count():
    def stands_when_it_is_high(hand):
        return policy(hand) and not (hand[:3] == (16, 10, 0) and hand[3] >= 2)

    agent = load(stands_when_it_is_high, env_id=TUPLE)
    plays = [as_codes(chart_at(agent, count))["hard 16"]["10"] for count in (1, 2)]
    assert plays == ["H", "S"]


def test_a_policy_that_draws_lots_is_asked_each_time():
    dice = np.random.default_rng(0)
    mixed, never = (
        evaluate(one, 20_000, env_id=THEIRS).edge.value
        for one in (lambda hand: int(hand[0] == 20 and dice.random() < 0.5), lambda hand: 0)
    )
    always = evaluate(lambda hand: int(hand[0] == 20), 20_000, env_id=THEIRS).edge.value
    assert mixed == pytest.approx((never + always) / 2, abs=0.01)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_model_plays_as_it_does_in_its_own_game_alive_or_saved(algorithm, tmp_path):
    env = FlattenObservation(gym.make(THEIRS))
    short = {"n_steps": 32, "batch_size": 32} if algorithm is PPO else {"buffer_size": 100}
    model = algorithm("MlpPolicy", env, seed=0, **short).learn(32)
    for weights in model.policy.parameters():  # so that its answers vary from hand to hand
        torch.nn.init.normal_(weights)
    model.save(tmp_path / "model.zip")
    rows = np.array([env.observation(hand) for hand in HANDS])
    own = chart(model.predict(rows, deterministic=True)[0].reshape(32, 11, 2), env_id=THEIRS)
    assert {code for row in own.values() for code in row.values()} == {"H", "S"}
    assert chart(model) == chart(tmp_path / "model.zip", env_id=THEIRS, trust=True) == own


@pytest.mark.parametrize("source", [policy, FORMS["actions"], ACTIONS])
def test_with_no_id_it_is_pointed_to_one(source):
    with pytest.raises(ValueError, match="env_id='Blackjack-v1'"):
        evaluate(source, 100)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (lambda hand: 2, "0 stands and 1 hits"),
        (np.zeros((18, 10, 2)), "indexed by the total"),
        (VALUES * np.nan, "NaN"),
        ({(4, 2, 0): 1}, "no whole entry"),
        (lambda total, upcard, ace: 0, "as one argument"),
        (keyed_by(lambda total, upcard, ace: (upcard, total, ace)), "a key must be"),
        (keyed_by(lambda total, upcard, ace: (total, ace, upcard)), "a key must be"),
        (keyed_by(lambda total, upcard, ace: (total, upcard + 1, ace)), "a key must be"),
        (keyed_by(lambda total, upcard, ace: ((total, upcard), ace)), "a key must be"),
        (keyed_by(lambda total, upcard, ace: (total - 12, upcard, ace)), "from 0"),
        (keyed_by(lambda total, upcard, ace: (total, upcard - 1, ace)), "from 0"),
        ({hand: defaultdict(float, hit=1.0) for hand in HANDS}, "under 0 for standing"),
        ({"16": 1}, "a key must be"),
        ({}, "empty"),
    ],
)
def test_what_cannot_be_read_is_refused(source, message):
    with pytest.raises(ValueError, match=message):
        load(source, env_id=THEIRS)


def test_an_npy_needs_the_id_and_is_never_unpickled(tmp_path):
    np.save(path := tmp_path / "q.npy", FORMS["actions"])
    with pytest.raises(ValueError, match=r"NumPy array.*--env-id"):
        load(path)
    with pytest.raises(ValueError, match="if it holds a dict, load that"):
        load(path, env_id=THEIRS)
