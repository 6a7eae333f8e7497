import copy
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.env_util import make_vec_env

from blackjack_agents import action_values, advice, load, round_value, solve
from blackjack_env import Action, DiscreteState, Rules
from tests.helpers import BET_ONE, BET_V1, FULL, FULL_V1, IDS, IDS_V1, PLAY_V1, Dealt


def less(*values):
    return list(np.array(Rules().full_shoe) - np.bincount(values, minlength=11)[1:])


@pytest.mark.parametrize("env_id", [FULL, FULL_V1])
def test_action_values_are_the_solver_s(env_id):
    def exactly(values, *names):
        return pytest.approx({name: values[name] for name in names or values}, abs=1e-9)

    game = Dealt("8 6 8 T 3 T 8 2", env_id=env_id, observation="basic")
    assert action_values(game.env) == exactly(solve("8 8", 6))
    game.play("split")
    assert action_values(game.env) == exactly(solve("8 3", 6, less(8)), "stand", "hit", "double")
    game.play("double")
    resplit = solve("8 8", 6, less(8, 3, 10), max_hands=3)
    assert action_values(game.env) == exactly(resplit, "stand", "hit", "double", "split")

    game = Dealt("T A 6 5", env_id=env_id, surrender="early")
    values = solve("T 6", "A", surrender="early")
    assert action_values(game.env) == exactly(values | {"surrender": -0.5}, "surrender", "decline")
    game.play("decline")
    assert action_values(game.env) == exactly(values | {"decline": 0}, "insure", "decline")
    game.play("insure")
    assert action_values(game.env) == exactly(values, "stand", "hit", "double", "surrender")


def test_values_where_there_is_no_play_to_choose():
    env = gym.make(FULL_V1, decks=1, bets=(1, 4))
    env.reset(seed=0)
    assert action_values(env) == {}
    value = round_value(decks=1, insure=True)
    assert action_values(env, bets=True) == pytest.approx({"bet 1": value, "bet 4": 4 * value})
    env = gym.make(PLAY_V1)
    env.reset(options={"cards": "A 9 T 8"})
    assert action_values(env) == {"stand": 1.5}


def test_any_vector_gets_a_list():
    native, sync = (gym.make_vec(PLAY_V1, 3, mode) for mode in ("vector_entry_point", "sync"))
    dummy = make_vec_env(PLAY_V1, 3, seed=0, wrapper_class=DiscreteState)
    native.reset(seed=[0, 1, 2]), sync.reset(seed=0), dummy.reset()
    assert len(action_values(native)) == 3
    assert action_values(native) == action_values(sync) == action_values(dummy)
    assert advice(native, "hilo").tolist() == advice(dummy, "hilo").tolist()


@pytest.mark.parametrize("env_id", IDS + IDS_V1)
@pytest.mark.parametrize("name", ["hilo", "dqn-shaped"])
def test_advice_is_the_agent_s_action_and_changes_nothing(env_id, name):
    agent = load(name)
    env, untouched = (
        gym.make(env_id, observation="cards", count="ko", episode="round") for _ in "12"
    )
    own = gym.make(env_id, **agent.env_keywords)
    seen = [one.reset(seed=1)[0] for one in (env, untouched, own)]
    for _ in range(150):
        action, expected = advice(env, name), agent.predict(seen[2])[0]
        action_values(env)
        assert action in env.action_space
        assert env.unwrapped.checked_actions(np.ravel(action)) == expected
        steps = [one.step(action) for one in (env, untouched, own)]
        np.testing.assert_equal(steps[0], steps[1])
        seen = [
            one.reset()[0] if steps[0][2] else step[0]
            for one, step in zip((env, untouched, own), steps, strict=True)
        ]


def test_advice_needs_no_memory():
    env = gym.make(BET_V1)
    env.reset()
    with pytest.raises(ValueError, match="remembers the shoe"):
        advice(env, "ppo-memory")


@pytest.mark.parametrize("peeked", [False, True])
def test_the_hole_card_is_dealt_afresh_with_its_true_chances(peeked):
    game = Dealt("T A T 6", [1, 0, 0, 0, 0, 2, 3, 0, 5, 12], FULL_V1)
    game.play(*["decline"] * peeked)
    totals, tries = Counter(), 2000
    for seed in range(tries):
        game.env.shuffle_unseen(seed)
        totals[min(game.env.tables._records[0].hole // 4 + 1, 10)] += 1
    unseen = {6: 2, 7: 3, 9: 5} | ({} if peeked else {10: 10})
    assert totals.keys() == unseen.keys()
    for value, cards in unseen.items():
        chance = cards / sum(unseen.values())
        assert abs(totals[value] / tries - chance) < 4 * np.sqrt(chance * (1 - chance) / tries)


def test_a_search_s_mean_is_the_solver_s_value():
    game, results = Dealt("T T 6 5", [3, 0, 0, 0, 6, 4, 0, 0, 0, 8], FULL_V1), []
    search, saved = game.env, [part.copy() for part in game.env.tables.saved()]
    value = action_values(search)["stand"]
    for seed in range(3000):
        for part, before in zip(search.tables.saved(), saved, strict=True):
            part[:] = before
        search._playing = True
        search.shuffle_unseen(seed)
        results.append(search.step(Action.STAND)[1])
    assert abs(np.mean(results) - value) < 4 * np.std(results) / np.sqrt(len(results))


def test_shuffling_the_unseen_keeps_every_card_and_count():
    settings = {"decks": 1, "penetration": 0.98, "burn_cards": 3, "show_hole_card": False}
    env = gym.make(FULL_V1, observation="composition", count="red-7", other_players=2, **settings)
    seen, info = env.reset(seed=0)
    env.action_space.seed(0)
    moved = 0
    for step in range(400):
        shoe, before = env.tables._records[0].shoe, copy.deepcopy(env)
        env.shuffle_unseen(step)
        env.tables.recount()
        env.tables.observe_for(env.tables)
        assert np.array_equal(env.tables.observations[0], seen)
        cards, old = shoe.cards[: shoe.length], before.tables._records[0].shoe.cards[: shoe.length]
        assert sorted(cards) == sorted(old)
        assert shoe.pool.min() >= 0
        moved += not np.array_equal(cards, old)
        seen, _, over, _, info = env.step(env.action_space.sample(info["action_mask"]))
        if over:
            seen, info = env.reset()
    assert moved > 380


def test_later_shoes_are_as_they_were():
    env, other = (gym.make(FULL_V1, penetration=0) for _ in "12")
    for one in (env, other):
        one.reset(seed=0)
    env.shuffle_unseen(0)
    first, second = (
        [(one.step(BET_ONE)[0], one.reset())[0] for _ in range(3)] for one in (env, other)
    )
    assert not np.array_equal(first[0], second[0])
    assert np.array_equal(first[1:], second[1:])
