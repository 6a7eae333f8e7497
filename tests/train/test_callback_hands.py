from stable_baselines3 import PPO

from blackjack_train import BenchmarkCallback, make_vec_env
from tests.helpers import FULL_V1


def test_the_baseline_plays_as_many_hands_as_the_model():
    model = PPO("MlpPolicy", make_vec_env(FULL_V1, 2, hands=2), n_steps=2, batch_size=4, n_epochs=1)
    callback = BenchmarkCallback("basic", eval_freq=100, rounds=100)
    model.learn(4, callback)
    assert callback._baseline_result.settings.hands == 2
