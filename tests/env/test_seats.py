"""Several learners at one table."""

import gymnasium as gym
import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

from blackjack_agents import load
from blackjack_env import COUNT_SYSTEMS, Action, aec_env
from tests.helpers import BET_ONE, FULL_V1

TRIP = {"episode": "trip", "bankroll": 6, "max_rounds": 20}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seats", [1, 3, 7])
@pytest.mark.parametrize("keywords", [{}, {"observation": "cards"}, TRIP])
def test_pettingzoo_s_own_tests(seats, keywords):
    api_test(aec_env(seats, **keywords), num_cycles=200)
    seed_test(lambda: aec_env(seats, **keywords), num_cycles=100)


@pytest.mark.parametrize(
    "keywords",
    [
        {"observation": "composition"},
        {"observation": "cards", "other_players": 2, "bets": (0, 1, 5)},
        {"reward": "luck-adjusted", "risk_aversion": 0.01, "surrender": "early", "episode": "shoe"},
        TRIP | {"charlie": 5},
    ],
)
def test_one_seat_deals_and_pays_as_v1(keywords):
    seats, alone = aec_env(1, **keywords), gym.make(FULL_V1, **keywords)
    random, (seen, info), owed = np.random.default_rng(0), alone.reset(seed=3), 0.0
    seats.reset(seed=3)
    for _ in range(1500):
        np.testing.assert_equal(
            seats.last()[0], {"observation": seen, "action_mask": info["action_mask"]}
        )
        action = random.choice(np.flatnonzero(info["action_mask"]))
        seats.step(action)
        seen, reward, *ends, info = alone.step(action)
        _, own_reward, *own_ends, own_info = seats.last()
        owed += reward - own_reward
        assert (own_ends, own_info["payout"]) == (ends, info["payout"])
        assert not info["round_over"] or owed == pytest.approx(0, abs=1e-9)
        if any(ends):
            seats.reset()
            seen, info = alone.reset()


def test_each_seat_has_its_own_reward_and_the_picture_has_them_all():
    env = aec_env(3, render_mode="ansi")
    env.reset(options={"cards": "T 6 T 9 T 5 7 T T"})
    for action in (BET_ONE, BET_ONE + 1, BET_ONE + 2, Action.STAND, Action.DOUBLE):
        assert not any(env.rewards.values())
        env.step(action)
    assert [env.observe(name)["action_mask"].any() for name in env.agents] == [False, False, True]
    env.step(Action.STAND)
    assert env.rewards == {"player_0": 1, "player_1": 4, "player_2": -3}
    assert all(name in env.render() for name in env.possible_agents)


@pytest.mark.parametrize("kind", ["composition", "cards"])
def test_no_seat_sees_the_hole_card(kind):
    histories = []
    for hole in "59":
        env, seen = aec_env(3, observation=kind, reward="luck-adjusted", render_mode="ansi"), []
        env.reset(seed=0, options={"cards": f"T 6 T T T 5 7 {hole} T"})
        for action in (*[BET_ONE] * 3, Action.STAND, Action.DOUBLE):
            env.step(action)
            seen.append([env.last(), env.render(), *map(env.observe, env.agents)])
        histories.append(seen)
    np.testing.assert_equal(*histories)


def test_every_seat_is_shown_every_exposed_card():
    env, random = aec_env(4, observation="cards", decks=2), np.random.default_rng(0)
    env.reset(seed=0)
    counts = dict.fromkeys(env.agents, 0.0)
    for name in env.agent_iter():
        seen, _, over, _, info = env.last()
        counts[name] += np.dot(env.decode(seen)["shown"], COUNT_SYSTEMS["hi-lo"].tags)
        assert counts[name] == info["running_count"]
        env.step(None if over else random.choice(np.flatnonzero(seen["action_mask"])))
    assert env.decode(seen)["depth"] >= 0.75


@pytest.mark.parametrize("name", ["hilo", "counter-zen", "dqn-shaped", "ppo-memory", "invented"])
@pytest.mark.usefixtures("rough_counters")
def test_our_agents_can_take_a_seat(name):
    agent, basic = load(name), load("basic")
    seated = aec_env(2, players={0: agent}, episode="shoe")
    asked = aec_env(2, **agent.env_keywords | {"episode": "shoe"})
    histories = []
    for env in (seated, asked):
        env.reset(seed=1)
        state, payouts = None, []
        for seat in env.agent_iter():
            seen, reward, over, *_ = env.last()
            if seat == "player_0":
                action, state = agent.predict(seen["observation"], state)
            else:
                action, _ = basic.predict(seen["observation"])
                payouts.append(reward)
            env.step(None if over else action)
        histories.append(payouts)
    assert seated.possible_agents == ["player_1"]
    assert histories[0] == histories[1]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"seats": 8}, "seats must be"),
        ({"seats": 3, "other_players": 5}, "seats must be"),
        ({"hands": 2}, "add seats"),
        ({"players": {2: load("basic")}}, "seat must be"),
        ({"seats": 1, "players": {0: load("basic")}}, "leave one"),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises(ValueError, match=message):
        aec_env(**keywords)
