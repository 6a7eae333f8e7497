"""CountingBlackjackText-v1."""

import copy
import pickle
import re
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from blackjack_agents import action_values
from blackjack_env import Rules
from blackjack_env.game.rules import RULE_NAMES
from blackjack_env.text.house_rules import rules_in_sentences
from blackjack_env.text.prompts import move_names
from tests.helpers import FULL_V1

TEXT = "CountingBlackjackText-v1"
TABLES = [
    {},
    {"observation": "cards", "other_players": 2, "surrender": "early", "show_hole_card": False},
    {"observation": "composition", "reward": "luck-adjusted", "hands": 2, "bets": (0, 2.5, 10)},
    {"observation": "basic", "episode": "trip", "bankroll": 14, "charlie": 5, "hole_card": "none"},
]


def random_play(env, steps, seed=0):
    """Yields each prompt and `info`, and then the move that is about to be made."""
    dice = np.random.default_rng(seed)
    prompt, info = env.reset(seed=seed)
    for _ in range(steps):
        yield prompt, info, (move := str(dice.choice(info["legal_moves"])))
        prompt, _, terminated, truncated, info = env.step(move)
        if terminated or truncated:
            prompt, info = env.reset()


@pytest.mark.parametrize("keywords", TABLES)
def test_it_passes_the_checker(keywords):
    check_env(gym.make(TEXT, render_mode="ansi", **keywords).unwrapped)


def test_other_processes_give_true_prompts_or_are_refused():
    with pytest.raises(ValueError, match="shared_memory=False"):
        gym.make_vec(TEXT, 1, "async")
    envs = gym.make_vec(TEXT, 1, "async", {"shared_memory": False})
    assert envs.reset(seed=0)[0] == (gym.make(TEXT).reset(seed=0)[0],)
    envs.close()


@pytest.mark.parametrize("keywords", TABLES)
def test_it_deals_and_pays_as_v1_does(keywords):
    text, plain = (gym.make(env_id, **keywords) for env_id in (TEXT, FULL_V1))
    moves, dice = move_names(plain.unwrapped.bets), np.random.default_rng(0)
    (prompt, told), (_, info) = text.reset(seed=5), plain.reset(seed=5)
    for _ in range(1500):
        assert prompt in text.observation_space
        assert all(np.array_equal(told[key], value) for key, value in info.items())
        action = dice.choice(np.flatnonzero(info["action_mask"]))
        prompt, *outcome, told = text.step(f"I will {moves[action].upper()}.")
        _, *same, info = plain.step(action)
        assert outcome == same
        if any(outcome[1:]):
            (prompt, told), (_, info) = text.reset(), plain.reset()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_seed_and_a_copy_each_repeat_the_prompts(duplicate):
    env = gym.make(TEXT, observation="cards")
    first, again, other = ([one[0] for one in random_play(env, 40, seed)] for seed in (1, 1, 2))
    assert first == again != other
    twin = duplicate(env)
    assert [twin.step("stand")[0] for _ in range(9)] == [env.step("stand")[0] for _ in range(9)]


@pytest.mark.parametrize("observation", ["basic", "count", "composition", "cards"])
def test_no_prompt_tells_the_hole_card_or_the_order(observation):
    def prompts(hidden):
        env = gym.make(TEXT, observation=observation, show_hole_card=False)
        env.reset(options={"cards": f"T 9 6 {hidden}"})
        return [env.step(move)[0] for move in ("bet 1", "surrender")]

    assert prompts("T 2 3") == prompts("5 T A")


def test_the_cards_listed_are_those_that_have_left_the_composition():
    env, longest = gym.make(TEXT, observation="cards", decks=1, other_players=1), 0
    for prompt, *_ in random_play(env, 300):
        listed = Counter(re.search("included: (.*)\\.", prompt)[1].split())
        gone = env.unwrapped.rules.full_shoe - env.unwrapped.tables.unseen[0]
        assert [listed[name] for name in ("A", *map(str, range(2, 11)))] == gone.tolist()
        longest = max(longest, gone.sum())
    assert longest > 35


def test_every_rule_that_bears_on_a_choice_is_told():
    changes = {"decks": 2, "penetration": 0.5, "burn_cards": 1, "blackjack_pays": 1.2}
    changes |= {"natural": "black-jack", "double_on": "9-11", "max_hands": 2, "charlie": 5}
    changes |= {"surrender": "early", "hole_card": "none", "deck": "spanish", "bonuses": "spanish"}
    changes |= {"side_bet": "under-13", "side_pays": "2", "side_stake": 5}
    changes |= {"hit_split_aces": False}
    usual = Rules(side_bet="over-13", hit_split_aces=True)
    for name in set(RULE_NAMES) - {"other_players"}:  # whose hands are listed
        changed = Rules.of(usual, **{name: changes.get(name, not getattr(Rules, name))})
        assert rules_in_sentences(changed) != rules_in_sentences(usual), name


@pytest.mark.parametrize(("answer", "move"), [("", None), ("hit or stand", None), ("split",) * 2])
def test_no_move_or_two_or_a_barred_one_is_flagged_and_stands(answer, move):
    env = gym.make(TEXT, regret="plays")
    env.reset(options={"cards": "T T 6 7"})
    assert env.step("bet 2")[-1]["regret"] is None
    values = action_values(env)
    _, reward, over, _, info = env.step(answer)
    assert (reward, over, info["illegal_action"], info["move"]) == (-2, True, True, move)
    assert min(values, key=values.get) == "double"
    assert info["regret"] == pytest.approx(2 * (values["surrender"] - values["double"]))


def test_a_bet_s_regret_is_its_stake_on_the_house_s_edge():
    env = gym.make(TEXT, regret=True, decks=1, blackjack_pays=1)
    regrets = []
    for bet in (1, 2, 12):
        env.reset(options={"cards": "T"})
        regrets.append(env.step(f"bet {bet}")[-1]["regret"])
    assert regrets == pytest.approx([0, regrets[1], 11 * regrets[1]])
    assert 0.01 < regrets[1] < 0.03


@pytest.mark.parametrize("answer", ["\x1b[2J" * 300_000, 1], ids=["text", "number"])
def test_a_refusal_is_short_and_printable(answer):
    env = gym.make(TEXT, illegal="raise")
    env.reset(seed=0)
    with pytest.raises(ValueError, match=r"name one of bet 1|must be text") as refusal:
        env.step(answer)
    assert str(refusal.value).isprintable()
    assert len(str(refusal.value)) < 300


def test_an_empty_answer_costs_as_much_as_the_worst_move():
    env = gym.make(TEXT, regret="plays")
    env.reset(options={"cards": "T 6 T 7"})
    env.step("bet 1")
    values = env.unwrapped.move_values()
    assert env.step("")[-1]["regret"] == values["stand"] - min(values.values()) > 1


def test_a_vector_s_regret_is_a_number_or_none_in_every_step():
    envs = gym.make_vec(TEXT, 4, regret="plays")
    envs.reset(seed=0)
    steps = [envs.step(["bet 1"] * 4)[-1]["regret"].tolist() for _ in range(20)]
    assert any(None in step and step != [None] * 4 for step in steps)
    assert all(regret is None or regret >= 0 for step in steps for regret in step)


def test_the_rules_promise_nothing_that_another_rule_takes_away():
    told = "".join(rules_in_sentences(Rules.of("spanish-21", charlie=6, double_on="none")))
    assert "five-card 21" in told
    assert "six-card 21" not in told
    assert "or double" not in told
