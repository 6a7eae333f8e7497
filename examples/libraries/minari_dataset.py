"""Record `hilo` as a Minari dataset, and read it back. MINARI_DATASETS_PATH says where it goes."""

import argparse

import gymnasium as gym
import minari
import numpy as np

from blackjack_agents import load

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--shoes", type=int, default=30)
parser.add_argument("--name", default="blackjack/hilo-v0")
options = parser.parse_args()

# Minari seeds every episode, and a seed starts a new shoe. So an episode is a whole shoe here.
# For one-round episodes, reset with options={"minari_autoseed": False}.
hilo, won = load("hilo"), 0.0
env = minari.DataCollector(gym.make("CountingBlackjack-v1", episode="shoe"), record_infos=True)
for shoe in range(options.shoes):
    (observation, info), over = env.reset(seed=shoe), False
    while not over:
        action, _ = hilo.predict(observation, action_masks=info["action_mask"])
        observation, reward, over, _, info = env.step(action)
        won += reward
env.create_dataset(
    options.name,
    algorithm_name="hilo",
    description="Basic strategy, Hi-Lo indices and a ramp, one shoe an episode.",
)

dataset = minari.load_dataset(options.name)
counts = np.concatenate([episode.infos["true_count"] for episode in dataset])
read_back = sum(episode.rewards.sum() for episode in dataset)
assert read_back == won
print(
    f"{dataset.total_episodes} shoes and {dataset.total_steps} steps, in which hilo won {won:+g} "
    f"and the true count ran from {counts.min():+.1f} to {counts.max():+.1f}"
)
print(dataset.recover_environment())
