"""Bad settings are named, with what is allowed, before they can reach the kernel."""

import gymnasium as gym
import numpy as np
import pytest

from blackjack_env import PRESETS, Rules
from tests.helpers import BET, FULL, FULL_V1


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"deks": 6}, "'deks'.*did you mean 'decks'"),
        ({"decks": 6.5}, "decks must be a whole number, from 1 to 8"),
        ({"decks": True}, "decks must be"),
        ({"decks": "6"}, "decks must be"),
        ({"penetration": 75}, "penetration must be .* below 1"),
        ({"penetration": 1}, "penetration must be"),
        ({"penetration": float("nan")}, "penetration must be"),
        ({"blackjack_pays": float("inf")}, "blackjack_pays must be"),
        ({"hit_soft_17": "no"}, "hit_soft_17 must be true or false"),
        ({"surrender": True}, "surrender must be one of 'none', 'late'"),
        ({"other_players": 7}, "other_players must be .* 0 to 6"),
        ({"burn_cards": 312}, "burn_cards must be"),
        ({"bets": ()}, "bets must hold"),
        ({"bets": (0,)}, "one above 0"),
        ({"bets": (2, 1)}, "smallest to largest"),
        ({"bets": (1, -2)}, "bets must be"),
        ({"bets": 5}, "bets must be a list"),
        ({"count": "hi-low"}, "did you mean 'hi-lo'"),
        ({"count": [1, 2]}, "ten tags"),
        ({"observation": "counts"}, "observation must be one of"),
        ({"deck_resolution": 0.3}, "deck_resolution must be one of"),
        ({"risk_aversion": -1}, "risk_aversion must be"),
        ({"episode": "trip"}, "bankroll must be"),
        ({"bankroll": 100}, "episode='trip'"),
        ({"rules": "vegas"}, "vegas-strip"),
        ({"rules": {"deks": 1}}, "unknown rule 'deks'"),
        ({"player": object()}, "unknown setting 'player'"),
    ],
)
def test_settings(keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make(FULL, **keywords)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cards": "As As As As As"}, "Ace of Spades too often.*holds 4"),
        ({"cards": "A 1x"}, "'1x' is not a card"),
        ({"card": "A"}, "did you mean 'cards'"),
        ({"shoe": [1] * 9}, "ten counts"),
        ({"shoe": [17] + [1] * 9}, "value A must be .* 0 to 16"),
        ({"shoe": [1] * 10, "cards": "5 5"}, "more of value 5"),
    ],
)
def test_stacked_shoes(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(FULL, decks=4).reset(options=options)


@pytest.mark.parametrize("action", [99, -1, 15, 1.5, "hit", None, [1, 2]])
def test_actions(action):
    env, tables = gym.make(FULL), gym.make_vec(FULL, 2)
    env.reset(), tables.reset()
    with pytest.raises(ValueError, match="action"):
        env.step(action)
    with pytest.raises(ValueError, match="action"):
        tables.step(np.array([action, action]))


@pytest.mark.parametrize("action", [1.5, np.nan, [0, 0], "1"])
def test_continuous_bets(action):
    env = gym.make(BET)
    env.reset()
    with pytest.raises(ValueError, match="from -1 to 1"):
        env.step(action)


def test_rules_from_a_file(tmp_path):
    path = tmp_path / "table.toml"
    path.write_text('hole_card = "none"\r\nsurrender = "none"\r\n', encoding="utf-8-sig")
    assert Rules.of(path) == Rules.of(str(path)) == PRESETS["european"]
    for text, message in [
        ("decks = 9", "decks must"),
        ("decks", "not valid TOML"),
        ("#" * 1_000_001, "1 MB"),
    ]:
        path.write_text(text)
        with pytest.raises(ValueError, match=f"table.toml.*{message}"):
            Rules.of(path)


def test_rules_pasted_from_a_web_page(tmp_path):
    (tmp_path / "table.toml").write_text("decks\xa0=\xa02\n", encoding="utf-8")
    assert Rules.of(tmp_path / "table.toml") == Rules(decks=2)


def test_a_choice_means_the_same_in_any_case():
    assert gym.make(FULL_V1, observation="Cards").settings.episode == "shoe"
    assert gym.make(FULL_V1, episode="Trip", bankroll=100).settings.max_rounds == 1000
    assert gym.make_vec(FULL_V1, 2, autoreset_mode="samestep").autoreset_mode.value == "SameStep"
