"""Different rules at the tables of one vector environment."""

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO

from blackjack_agents import evaluate
from blackjack_env import PRESETS, Rules, Sight
from blackjack_env.game.rules import RULE_NAMES
from blackjack_train import make_vec_env
from tests.helpers import FULL, FULL_V1, PLAY_V1

GAMES = ["downtown", {"charlie": 5, "other_players": 3}, Rules(hole_card="original-bets")]


def test_each_table_deals_as_a_single_one_with_its_rules():
    keywords = {"observation": "composition", "observe_rules": True, "reward": "luck-adjusted"}
    mixed = gym.make_vec(FULL_V1, 6, rules=GAMES, **keywords)
    singles = gym.vector.SyncVectorEnv(
        [lambda at=at: gym.make(FULL_V1, rules=GAMES[at // 2], **keywords) for at in range(6)]
    )
    (ours, info), (theirs, _) = (env.reset(seed=[*range(6)]) for env in (mixed, singles))
    assert np.array_equal(ours, theirs)
    random = np.random.default_rng(0)
    for _ in range(300):
        actions = ((1 + random.random((6, 15))) * info["action_mask"]).argmax(axis=1)
        (*ours, info), (*theirs, _) = mixed.step(actions), singles.step(actions)
        np.testing.assert_equal(ours, theirs)


def test_every_rule_shows():
    def shown(**changes):
        env = gym.make(FULL_V1, observe_rules=True, **changes)
        observation, _ = env.reset(seed=0)
        assert observation in env.observation_space
        return tuple(Sight(observation[None]).rules[0])

    others = {"penetration": 0.5, "blackjack_pays": 10, "natural": "black-jack", "charlie": 7}
    others |= {"double_on": "9-11", "surrender": "early", "hole_card": "none", "burn_cards": 300}
    names = RULE_NAMES[: RULE_NAMES.index("double_any_cards") + 1]  # later rules are refused
    usual = {name: getattr(Rules(), name) for name in names}
    changes = {
        name: not one if isinstance(one, bool) else 2 for name, one in usual.items()
    } | others
    assert len({shown(), *(shown(**{name: changes[name]}) for name in usual)}) == 1 + len(usual)


@pytest.mark.parametrize("rules", ["free-bet", "spanish-21", {"side_bet": "21+3"}])
def test_a_rule_that_cannot_show_is_refused(rules):
    with pytest.raises(ValueError, match="no column for the rule"):
        gym.make(FULL_V1, observe_rules=True, rules=rules)


@pytest.mark.long
def test_one_model_is_trained_across_games_and_tried_on_another(tmp_path):
    env = make_vec_env(PLAY_V1, 6, rules=GAMES, observe_rules=True)
    model = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1, seed=0).learn(1)
    model.save(path := tmp_path / "model.zip")
    for source in (model, path):
        with pytest.raises(ValueError, match="several sets of rules"):
            evaluate(source, 100, trust=True)
    live, saved = (evaluate(one, 2000, trust=True, rules="european") for one in (model, path))
    assert live.edge.value == saved.edge.value
    assert (live.settings.rules, live.settings.observe_rules) == (PRESETS["european"], True)


def test_refusals():
    with pytest.raises(ValueError, match="divide evenly among the 4 tables"):
        gym.make_vec(FULL_V1, 4, rules=GAMES)
    with pytest.raises(ValueError, match="for -v1"):
        gym.make_vec(FULL, 3, rules=GAMES)
    with pytest.raises(ValueError, match="as many decks"):
        gym.make_vec(FULL_V1, 3, rules=GAMES).reset(options={"cards": "T T"})


def test_a_bet_is_read_at_the_agent_s_own_seat():
    env = gym.make_vec(FULL_V1, 2, rules=[{"other_players": 0}, {"other_players": 2}])
    env.reset(seed=0)
    env.step(np.full(2, env.single_action_space.n - 1))
    assert env.tables.bets.tolist() == [12, 12]


def test_cards_are_not_stacked_among_shoes_of_several_sizes():
    env = gym.make(FULL_V1, rules=[{"decks": 1}, {"decks": 6}], sample_rules=True)
    with pytest.raises(ValueError, match="as many decks"):
        env.reset(seed=0, options={"cards": "T 9 Q 8"})
