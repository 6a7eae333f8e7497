"""The ids deal, observe, reward and report exactly as they were released."""

import hashlib
import itertools
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from blackjack_agents import load

RECORDS = Path(__file__).with_name("rollouts.json")
IDS = [f"CountingBlackjack{job}-v{version}" for version in (0, 1) for job in ("", "Play", "Bet")]
TUPLE, TEXT = "CountingBlackjackTuple-v1", "CountingBlackjackText-v1"
KINDS = ("basic", "count", "composition", "cards")
REWARDS = ("payout", "luck-adjusted")
EPISODES = {
    "round": {},
    "shoe": {"episode": "shoe"},
    "trip": {"episode": "trip", "bankroll": 14, "max_rounds": 7},
}
# Between them, these change every rule, and every setting of the bets and the count.
CHANGES = [
    {"decks": 1, "penetration": 0.98, "other_players": 6},
    {"decks": 8, "penetration": 0, "burn_cards": 3},
    {"hit_soft_17": True, "blackjack_pays": 1.2},
    {"natural": "black-jack", "double_on": "none", "max_hands": 1},
    {"double_on": "9-11", "double_after_split": False, "max_hands": 2},
    {"double_on": "10-11", "resplit_aces": True, "hit_split_aces": True, "max_hands": 3},
    {"surrender": "none", "insurance": False, "show_hole_card": False},
    {"surrender": "early", "other_players": 2},
    {"surrender": "early-ten", "hole_card": "none"},
    {"bets": (0, 2.5, 10), "risk_aversion": 0.01},
    {"count": "ko", "true_count": "floor", "deck_resolution": 0.5},
    {"count": "red-7", "true_count": "truncate", "deck_resolution": 1},
    {"count": (0, 1, 1, 2, 2, 1, 1, 0, 0, -1), "true_count": "round", "deck_resolution": 0.25},
]
SINCE_V1 = [
    {"charlie": 5, "dealer_22_pushes": True},
    {"hole_card": "original-bets", "double_any_cards": True},
    {"hands": 2, "other_players": 1, "observe_rules": True},
]
MODES = ("NextStep", "SameStep", "Disabled")


def cases(env_id):
    """Names, and the keywords that they stand for. -v1 shares -v0's kernel, and needs fewer."""
    tables = CHANGES if env_id.endswith("v0") else SINCE_V1
    for kind, reward, episode in itertools.product(KINDS, REWARDS, EPISODES):
        keywords = {"observation": kind, "reward": reward, **EPISODES[episode]}
        yield f"{kind} {reward} {episode}", keywords
    for changes, (kind, reward) in itertools.product(
        tables, zip(("cards", "composition"), REWARDS, strict=True)
    ):
        yield f"{kind} {reward} {changes}", {"observation": kind, "reward": reward, **changes}


class Recorder:
    """A digest of values and their types. Rounding allows for other processors' last bits."""

    def __init__(self):
        self.digest = hashlib.sha256()

    def add(self, value):
        if isinstance(value, dict):
            value = sorted(value.items())
        if isinstance(value, np.ndarray) and value.dtype.kind == "O":
            value = np.array([row for row in value if row is not None])
        if isinstance(value, list | tuple):
            for part in value:
                self.add(part)
            return
        array = np.asarray(value)
        self.digest.update(f"{type(value).__name__} {array.dtype.str} {array.shape}".encode())
        if array.dtype.kind == "f":
            array = np.floor(array.astype(float) * 4096 + 0.3)
        self.digest.update(array.tobytes())

    def __str__(self):
        return self.digest.hexdigest()[:16]


def choose(masks, env_id, draw):
    """Legal actions that favour splits, and a few illegal ones. NumPy's stream plays no part."""
    if "Bet" in env_id:
        return (2 * draw(len(masks), 1) - 1).astype(np.float32)
    preferences = draw(*masks.shape) + (np.arange(masks.shape[1]) == 3) / 2
    return (preferences + 2 * masks * (draw(len(masks), 1) > 0.05)).argmax(axis=1)


def uniform_draws():
    calls = itertools.count()

    def draw(rows, columns):
        stream = hashlib.shake_128(str(next(calls)).encode()).digest(2 * rows * columns)
        return np.frombuffer(stream, "<u2").reshape(rows, columns) / 2**16

    return draw


def single(env_id, keywords):
    env, seen, draw = gym.make(env_id, render_mode="ansi", **keywords), Recorder(), uniform_draws()
    seen.add((env.observation_space.low, env.observation_space.high, str(env.action_space)))
    observation, info = env.reset(seed=7)
    for step in range(140):
        seen.add((observation, info))
        if step % 25 == 2:
            seen.add(
                (env.unwrapped.decode(observation), env.render(), env.unwrapped.action_masks())
            )
        observation, *outcome, info = env.step(choose(info["action_mask"][None], env_id, draw)[0])
        seen.add(outcome)
        if any(outcome[1:]) or step % 67 == 66:
            seen.add((observation, info))
            observation, info = env.reset()
    return str(seen)


def vector(env_id, keywords, mode):
    env = gym.make_vec(env_id, 64, autoreset_mode=mode, **keywords)
    seen, draw = Recorder(), uniform_draws()
    observations, info = env.reset(seed=11)
    for step in range(120):
        observations, *outcome, info = env.step(choose(info["action_mask"], env_id, draw))
        seen.add((observations, outcome, info if step % 8 == 0 else ()))
        if mode == "Disabled" and (ended := outcome[1] | outcome[2]).any():
            observations, info = env.reset(options={"reset_mask": ended})
    seen.add(env.unwrapped.decode(observations))
    return str(seen)


def rollouts(env_id):
    found = {}
    for place, (name, keywords) in enumerate(cases(env_id)):
        found[f"single {name}"] = single(env_id, keywords)
        mode = MODES[(place + place // 3) % 3]
        found[f"vector {mode} {name}"] = vector(env_id, keywords, mode)
    if "Bet" in env_id:
        for name in ("hilo", "ppo-composition"):
            found[f"single player={name}"] = single(env_id, {"player": load(name), "count": "zen"})
    return found


def spoken_or_in_tuples(env_id):
    """The ids that translate -v1's observations and actions."""
    tables = [{"observation": kind} for kind in KINDS] + CHANGES + SINCE_V1 + [EPISODES["trip"]]
    if env_id == TUPLE:
        tables = [{}, {"observation": "basic"}, {"count": "ko"}, {"sab": False}]
        tables += [{"natural": True, "sab": False}, {"decks": 1, "reward": "luck-adjusted"}]
    found = {}
    for keywords in tables:
        env, seen, draw = gym.make(env_id, **keywords), Recorder(), uniform_draws()
        observation, info = env.reset(seed=7)
        for _ in range(300):
            action = choose(info["action_mask"][None], env_id, draw)
            stepped = env.step(env.unwrapped.own_actions(action).item())
            seen.add((observation, str(sorted(info)), stepped[:-1]))
            observation, info = env.reset() if any(stepped[2:4]) else (stepped[0], stepped[-1])
        found[str(keywords)] = str(seen)
    return found


def all_of(env_id):
    return rollouts(env_id) if env_id in IDS else spoken_or_in_tuples(env_id)


@pytest.mark.parametrize("env_id", [*IDS, TUPLE, TEXT])
def test_rollouts_are_as_released(env_id):
    assert all_of(env_id) == json.loads(RECORDS.read_text())[env_id]


if __name__ == "__main__":
    before = json.loads(RECORDS.read_text()) if RECORDS.exists() else {}
    now = {env_id: all_of(env_id) for env_id in (*IDS, TUPLE, TEXT)}
    RECORDS.write_text(json.dumps(now | before, indent=1) + "\n")
