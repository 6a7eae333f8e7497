"""What stable-baselines3, Gymnasium's vectors and Minari expect of an environment."""

import random

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.error import ResetNeeded
from stable_baselines3 import PPO

from blackjack_agents import load
from blackjack_env import DiscreteState, MaskInObservation, Rules
from blackjack_train import MaskedDQN, make_vec_env, train
from tests.helpers import BET, BET_ONE, BET_V1, FULL, FULL_V1, PLAY, PLAY_V1


@pytest.mark.parametrize("env_id", [FULL, FULL_V1])
def test_each_table_has_an_info_of_its_own(env_id):
    env = make_vec_env(env_id, 4, seed=0)
    env.reset()
    infos = env.step(np.full(4, BET_ONE))[3]
    for index, info in enumerate(infos):
        info["mine"] = index
    assert [info["mine"] for info in infos] == [0, 1, 2, 3]


def test_an_info_that_is_shared_cannot_be_written_to():
    env = make_vec_env(FULL_V1, 4, infos=False, episode="shoe")
    env.reset()
    with pytest.raises(TypeError):
        env.step(np.full(4, BET_ONE))[3][0]["mine"] = 0


def test_the_rest_of_a_vec_env(capsys):
    env = make_vec_env(PLAY_V1, 2, env_kwargs={"decks": 2}, render_mode="human")
    with pytest.raises(ResetNeeded):
        env.step(np.zeros(2, int))
    assert env.get_attr("action_space") == [gym.spaces.Discrete(7)] * 2
    assert env.get_attr("rules")[0].decks == 2
    env.set_options([{"cards": "T 9 Q 8"}, {"cards": "5 9 6 8"}])
    assert env.vector.decode(env.reset())["total"].tolist() == [20, 11]
    assert [info["running_count"] for info in env.reset_infos] == [-2, 2]
    capsys.readouterr()
    infos = env.step(np.zeros(2, int))[3]
    assert capsys.readouterr().out.count("Dealer") == 2
    assert [(info["episode"]["r"], info["episode"]["l"]) for info in infos] == [(1, 1), (-1, 1)]
    masks = [info["action_mask"] for info in env.reset_infos]
    assert np.array_equal(masks, env.env_method("action_masks"))


def test_a_model_hears_of_its_episodes():
    model = PPO("MlpPolicy", make_vec_env(PLAY, 8), n_steps=16, n_epochs=1).learn(1)
    assert len(model.ep_info_buffer) > 50


def test_a_masked_dqn_explores_only_legal_plays():
    env = make_vec_env(PLAY_V1, 500, seed=0)
    model, seen = MaskedDQN("MlpPolicy", env, buffer_size=1000), env.reset()
    model.exploration_rate = 1
    actions, _ = model.predict(seen)
    assert env.env_method("action_masks")[range(500), actions].all()
    assert len(set(actions)) > 4
    assert seen[0, model.predict(seen[0])[0]] == 1


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("env_id", [FULL_V1, BET])
def test_the_native_vector_takes_what_the_sync_one_does(env_id, mode):
    common = {"max_episode_steps": 3, "episode": "shoe"}
    ours = gym.make_vec(env_id, 3, autoreset_mode=mode, **common)
    modes = {"autoreset_mode": gym.vector.AutoresetMode(mode)}
    theirs = gym.make_vec(env_id, 3, "sync", vector_kwargs=modes, **common)

    def reset(seed, which=None):
        first, second = (
            env.reset(seed=given, options=None if which is None else {"reset_mask": which})[0]
            for env, given in ((ours, seed), (theirs, seed and list(seed)))
        )
        assert np.array_equal(first, second)

    assert np.array_equal(ours.reset(seed=np.arange(3))[0], theirs.reset(seed=[0, 1, 2])[0])
    ours.action_space.seed(0)
    for step in range(40):
        actions = ours.action_space.sample()
        outcome = ours.step(actions)[:4]
        np.testing.assert_equal(outcome, theirs.step(actions)[:4])
        if mode == "Disabled" and (ended := outcome[2] | outcome[3]).any():
            reset(None, ended)
        if step == 10:
            reset([1, None, 5])
        if step == 20:
            reset([7, 8, 9], np.array([False, True, False]))


@pytest.mark.parametrize("wrapper", [MaskInObservation, DiscreteState])
def test_our_wrappers_take_the_native_vector(wrapper):
    ours = wrapper(gym.make_vec(FULL_V1, 3, autoreset_mode="SameStep"))
    modes = {"autoreset_mode": gym.vector.AutoresetMode.SAME_STEP}
    theirs = gym.make_vec(FULL_V1, 3, "sync", vector_kwargs=modes, wrappers=[wrapper])
    assert ours.observation_space == theirs.observation_space
    np.testing.assert_equal(ours.reset(seed=[0, 1, 2])[0], theirs.reset(seed=[0, 1, 2])[0])
    ours.action_space.seed(0)
    for _ in range(30):
        actions = ours.action_space.sample()
        (seen, *_, info), (expected, *_, their_info) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(seen, expected)
        np.testing.assert_equal([*info.get("final_obs", ())], [*their_info.get("final_obs", ())])


def test_a_v1_model_loads_at_any_table(tmp_path):
    PPO("MlpPolicy", gym.make(FULL_V1)).save(tmp_path / "model")
    model = PPO.load(tmp_path / "model", env=gym.make(FULL_V1, decks=2))
    assert load(model).settings.rules.decks == 2


def test_minari_s_option_keeps_the_shoe_and_v1_keeps_its_keys():
    env = gym.make(BET_V1)
    _, first = env.reset(seed=0, options={"minari_autoseed": False})
    for _ in range(5):
        *_, last = env.step([0])
        _, info = env.reset(options={"minari_autoseed": False})
        assert info["running_count"] == last["running_count"]
        assert info.keys() == last.keys() == first.keys()


def test_a_seed_repeats_a_random_player():
    env = gym.make(BET, player=load("random"), episode="shoe")

    def rewards():
        env.reset(seed=0)
        return [env.step([0])[1] for _ in range(20)]

    assert rewards() == rewards()


@pytest.mark.parametrize("name", ["rules", "bets", "settings", "decks"])
def test_the_table_cannot_be_changed_by_assignment(name):
    for env in (gym.make(FULL).unwrapped, gym.make_vec(FULL_V1, 2)):
        with pytest.raises(AttributeError, match=r"gym\.make"):
            setattr(env, name, Rules(decks=1))


def test_training_leaves_the_caller_s_generators_alone(tmp_path):
    def draws(between):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)
        between()
        return random.random(), np.random.random(), torch.rand(1)

    assert draws(lambda: train(out=tmp_path, steps=5000)) == draws(lambda: None)
