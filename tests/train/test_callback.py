import csv

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecNormalize

from blackjack_agents import evaluate
from blackjack_train import BenchmarkCallback, make_vec_env
from tests.helpers import BET_V1, FULL_V1, PLAY_V1


def test_it_logs_true_figures_and_keeps_the_best_model(tmp_path):
    env = VecNormalize(make_vec_env(PLAY_V1, 64, decks=2, reward="luck-adjusted"))
    model = PPO("MlpPolicy", env, n_steps=16, batch_size=256, n_epochs=1, seed=0)
    model.set_logger(configure(str(tmp_path), ["csv"]))
    callback = BenchmarkCallback(eval_freq=2048, rounds=9000, best_model_save_path=tmp_path)
    model.learn(8192, callback)

    with (tmp_path / "progress.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["benchmark/edge"]]
    last, hilo = evaluate(model, 9000), evaluate("hilo", 9000, decks=2, bets=(1,))
    assert len(rows) == 5
    for name, figure in {
        "edge": last.edge,
        "score": last.score,
        "baseline_edge": hilo.edge,
    }.items():
        logged = [float(rows[-1][f"benchmark/{name}{part}"]) for part in ("", "_se")]
        assert logged == [figure.value, figure.se]
    assert callback.best.edge.interval[0] == max(
        one.edge.interval[0] for _, one in callback.results
    )
    assert evaluate(tmp_path / "best_model.zip", 9000, trust=True).edge == callback.best.edge
    with pytest.raises(ValueError, match="overwrite=True"):
        BenchmarkCallback(best_model_save_path=tmp_path)


def test_it_does_not_change_what_is_learned():
    def weights(callback):
        model = PPO("MlpPolicy", gym.make(FULL_V1), n_steps=64, n_epochs=1, seed=0)
        return torch.cat([one.ravel() for one in model.learn(256, callback).policy.parameters()])

    callback = BenchmarkCallback(eval_freq=50, deterministic=False)
    assert torch.equal(weights(callback), weights(None))
    assert len({result.rounds for _, result in callback.results}) == 1
    assert np.isfinite(callback.best.score.se)


def test_a_refusal_comes_before_the_training():
    model = PPO("MlpPolicy", gym.make(BET_V1, episode="trip", bankroll=50))
    with pytest.raises(ValueError, match="trips"):
        model.learn(10**9, BenchmarkCallback())
    assert model.num_timesteps == 0


def test_two_callbacks_in_one_folder_each_keep_their_model(tmp_path):
    first, second = (
        BenchmarkCallback("basic", rounds=500, best_model_save_path=tmp_path) for _ in range(2)
    )
    model = PPO("MlpPolicy", make_vec_env(PLAY_V1, 8), n_steps=8, n_epochs=1, seed=0)
    model.learn(64, first)
    kept = (tmp_path / "best_model.zip").read_bytes()
    with pytest.warns(UserWarning, match="made meanwhile"):
        model.learn(64, second)
    assert (tmp_path / "best_model.zip").read_bytes() == kept
    assert len(list(tmp_path.glob("best_model*.zip"))) == 2


def test_a_misspelt_baseline_is_refused_before_any_training():
    model = PPO("MlpPolicy", make_vec_env(PLAY_V1, 8), n_steps=8)
    with pytest.raises(ValueError, match="did you mean 'hilo'"):
        model.learn(6400, BenchmarkCallback("hlio"))
    assert model.num_timesteps == 0


def test_the_baseline_plays_as_many_hands_as_the_model():
    env = make_vec_env(FULL_V1, 2, hands=2)
    callback = BenchmarkCallback("basic", eval_freq=100, rounds=100)
    MaskablePPO("MlpPolicy", env, n_steps=2, batch_size=4, n_epochs=1).learn(4, callback)
    assert callback._baseline_result.settings.hands == 2
