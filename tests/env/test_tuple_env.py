"""CountingBlackjackTuple-v1, beside Gymnasium's own Blackjack-v1."""

import copy
import functools
import itertools
import math
import pickle
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from blackjack_agents import evaluate
from tests.helpers import PLAY_V1

TUPLE, THEIRS = "CountingBlackjackTuple-v1", "Blackjack-v1"
STAND, HIT = 0, 1
FIXED_POLICIES = {
    "always stands": lambda hand: STAND,
    "copies the dealer": lambda hand: int(hand[0] < 17),
    "Sutton and Barto's": lambda hand: int(hand[0] < 20),
}


def payouts(env, policy, rounds, seed=0):
    env.reset(seed=seed)
    found = []
    for _ in range(rounds):
        (hand, _), over = env.reset(), False
        while not over:
            hand, reward, over, *_ = env.step(policy(hand))
        found.append(reward)
    return np.array(found)


def exact_win_in_gymnasium(policy):
    """By recursion over its infinite deck, in which only the player's natural is special."""
    cards = [*range(1, 10), 10, 10, 10, 10]

    def total(hard, has_ace):
        return hard + 10 * (has_ace and hard <= 11)

    @functools.cache
    def standing(own, hard, has_ace):
        if (dealer := total(hard, has_ace)) >= 17:
            return 1 if dealer > 21 else np.sign(own - dealer)
        return np.mean([standing(own, hard + card, has_ace or card == 1) for card in cards])

    @functools.cache
    def playing(hard, has_ace, upcard):
        if (own := total(hard, has_ace)) > 21:
            return -1
        if not policy((own, upcard, own != hard)):
            return standing(own, upcard, upcard == 1)
        return np.mean([playing(hard + card, has_ace or card == 1, upcard) for card in cards])

    def dealt(first, second, upcard):
        if {first, second} == {1, 10}:
            return np.mean([{upcard, hole} != {1, 10} for hole in cards])
        return playing(first + second, 1 in (first, second), upcard)

    return np.mean([dealt(*three) for three in itertools.product(cards, repeat=3)])


def q_learning(env_id, episodes):
    """As a textbook has it. It knows nothing of our environment."""
    env, dice = gym.make(env_id), np.random.default_rng(0)
    values, visits = defaultdict(lambda: np.zeros(2)), defaultdict(int)
    env.reset(seed=0)
    for _ in range(episodes):
        (state, _), done = env.reset(), False
        while not done:
            action = int(dice.integers(2))
            following, reward, done, *_ = env.step(action)
            target = reward + (not done) * values[following].max()
            visits[state, action] += 1
            values[state][action] += (target - values[state][action]) / visits[state, action]
            state = following
    return values


@pytest.mark.parametrize("keywords", [{}, {"observation": "basic"}, {"count": "ko"}])
def test_it_passes_the_checker(keywords):
    check_env(gym.make(TUPLE, render_mode="ansi", **keywords).unwrapped)


def test_without_the_count_its_spaces_and_types_are_gymnasium_s():
    ours, theirs = gym.make(TUPLE, observation="basic"), gym.make(THEIRS)
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    assert list(map(type, ours.reset()[0])) == list(map(type, theirs.reset()[0]))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_seed_and_a_copy_each_repeat_the_game(duplicate):
    def hands(env):
        return [env.reset()[0] for _ in range(50)]

    env = gym.make(TUPLE)
    env.reset(seed=3)
    twin, first = duplicate(env), hands(env)
    env.reset(seed=3)
    assert hands(twin) == hands(env) == first != hands(env)


def test_it_shows_what_the_play_environment_does_with_the_count_floored():
    env = gym.make(TUPLE)
    twin = gym.make(PLAY_V1, **env.unwrapped.settings.keywords())
    (hand, _), (row, info) = env.reset(seed=1), twin.reset(seed=1)
    counts = set()
    for _ in range(1000):
        seen = twin.unwrapped.decode(row)
        assert hand == (seen["total"], seen["upcard"], seen["soft"], math.floor(info["true_count"]))
        counts.add(hand[3])
        action = int(hand[0] < 15)
        (hand, *outcome, _), (row, *same, info) = env.step(action), twin.step(action)
        assert outcome == same
        if outcome[1]:
            (hand, _), (row, info) = env.reset(), twin.reset()
    assert min(counts) < 0 < max(counts)


@pytest.mark.parametrize(
    ("cards", "action", "last", "reward"),
    [("T 9 6 T", HIT, (26, 9, 0), -1), ("A 9 6 T 9", STAND, (17, 9, 1), -1)],
)
def test_the_last_observation_is_the_hand_as_it_ended(cards, action, last, reward):
    env = gym.make(TUPLE, observation="basic")
    env.reset(options={"cards": cards})
    assert env.step(action)[:3] == (last, reward, True)


@pytest.mark.parametrize(
    ("keywords", "dealer", "pays"),
    [
        ({}, "5 7", 1),
        ({"natural": True, "sab": False}, "T", 1.5),
        ({"natural": False, "sab": False}, "5 7", 0),
    ],
)
def test_natural_and_sab_mean_what_they_do_in_gymnasium(keywords, dealer, pays):
    env = gym.make(TUPLE, **keywords)
    env.reset(options={"cards": f"A 9 Th {dealer}"})
    assert env.step(STAND)[1] == pays


def test_sab_overrides_natural_as_in_gymnasium_but_not_in_silence():
    with pytest.warns(UserWarning, match="only with sab=False"):
        assert gym.make(TUPLE, natural=True).unwrapped.rules.blackjack_pays == 1


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"double_on": "any"}, "only stand or hit"),
        ({"observation": "cards"}, "basic"),
        ({"hands": 2}, "no room"),
        ({"sab": False, "rules": "downtown"}, "leave them out"),
    ],
)
def test_what_a_tuple_cannot_hold_is_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make(TUPLE, **keywords)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_form_is_many_single_ones(mode):
    native = gym.make_vec(TUPLE, 3, autoreset_mode=mode)
    singles = gym.vector.SyncVectorEnv([lambda: gym.make(TUPLE)] * 3, autoreset_mode=mode)
    hands, theirs = (env.reset(seed=[4, 5, 6])[0] for env in (native, singles))
    for _ in range(100):
        assert np.array_equal(hands, theirs)
        assert hands in native.observation_space
        (hands, *outcome, info), (theirs, *same, their_info) = (
            env.step((hands[0] < 16).astype(int)) for env in (native, singles)
        )
        assert np.array_equal(outcome, same)
        assert list(info.get("final_obs", ())) == list(their_info.get("final_obs", ()))


@pytest.mark.long
@pytest.mark.parametrize("name", FIXED_POLICIES)
def test_a_fixed_policy_wins_within_a_point_of_what_it_does_in_gymnasium(name):
    policy = FIXED_POLICIES[name]
    theirs = exact_win_in_gymnasium(policy)
    ours = evaluate(policy, 5_000_000, env_id=THEIRS).edge
    assert abs(ours.value - theirs) + 3 * ours.se < 0.01
    for env, expected in ((gym.make(THEIRS), theirs), (gym.make(TUPLE), ours.value)):
        played = payouts(env, policy, 60_000)
        assert abs(played.mean() - expected) < 4 * played.std() / math.sqrt(len(played))


@pytest.mark.long
@pytest.mark.parametrize("env_id", [THEIRS, TUPLE])
def test_one_q_learner_learns_on_both_games(env_id):
    """Standing on everything loses 18%, and the best play about 4.3%."""
    learned = evaluate(q_learning(env_id, 150_000), 200_000, env_id=env_id)
    assert learned.edge.value > -0.07


@pytest.mark.parametrize("name", ["player", "dealer"])
def test_setting_a_hand_is_refused_with_the_way_to_do_it(name):
    env = gym.make(TUPLE, observation="basic").unwrapped
    env.reset(seed=0)
    for use in (lambda: setattr(env, name, [10, 10]), lambda: getattr(env, name)):
        with pytest.raises(AttributeError, match=r"reset\(options=\{'cards': 'T 6 T'\}\)"):
            use()
    assert env.reset(options={"cards": "T 6 T"})[0] == (20, 6, 0)


@pytest.mark.parametrize(
    ("env_id", "name"), [(TUPLE, "sab"), ("CountingBlackjackBet-v1", "player")]
)
def test_a_keyword_cannot_be_set_afterwards(env_id, name):
    with pytest.raises(AttributeError, match=f"{name} is fixed"):
        setattr(gym.make(env_id).unwrapped, name, None)
