import io
import json
import zipfile

import gymnasium as gym
import numpy as np
import pytest

from blackjack_agents import compare, evaluate, load
from blackjack_agents.loading import SHIPPED, SHIPPED_FOLDER
from tests.helpers import FULL, python

PPO_COUNT = SHIPPED_FOLDER / "ppo-count.npz"


class Bomb:
    def __reduce__(self):
        return pytest.fail, ("an agent file was unpickled",)


def altered(tmp_path, about=None, **arrays):
    with np.load(PPO_COUNT) as saved:
        contents = dict(saved) | arrays
    contents["about"] = json.dumps(json.loads(str(contents["about"])) | (about or {}))
    np.savez(
        tmp_path / "agent.npz", **{name: one for name, one in contents.items() if one is not None}
    )
    return tmp_path / "agent.npz"


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("ppo-payouts", 1.25),
        ("ppo-count", 1.0),
        ("ppo-composition", 1.35),
        ("ppo-memory", 0.55),
        ("dqn-cards", 1.4),
        ("dqn-count", 1.0),
        ("dqn-composition", 1.4),
        ("dqn-shaped", 1.4),
    ],
)
def test_shipped_agents_against_hilo(name, least):
    comparison = compare(["hilo", name], 1_000_000, seed=1)
    assert comparison.difference(1).score_ratio.value > least
    assert comparison[1].illegal_actions == 0


def test_ppo_basic_plays_as_well_as_the_chart():
    gap = compare(["basic", "ppo-basic"], 1_000_000, seed=1).difference(1).edge
    assert gap.value > -0.00005 - 3 * gap.se


def test_shipped_agents_are_small_and_need_no_torch():
    assert all((SHIPPED_FOLDER / f"{name}.npz").stat().st_size < 1_000_000 for name in SHIPPED)
    script = "import sys, blackjack_agents as a; a.evaluate('ppo-memory', 100);"
    script += "print('torch' in sys.modules)"
    assert python("-c", script) == "False\n"


def test_memory_works_one_observation_at_a_time():
    agent = load("ppo-memory")
    env, state, won, rounds = gym.make(FULL, **agent.env_keywords), None, 0, 0
    (observation, info), start = env.reset(seed=2), True
    while rounds < 400:
        action, state = agent.predict(observation, state, start, action_masks=info["action_mask"])
        observation, reward, start, _, info = env.step(action)
        won, rounds = won + reward, rounds + ("payout" in info)
        if start:
            observation, info = env.reset()
    result = evaluate(agent, 400, 2, estimator="payout")
    assert result.average_bet > 1
    assert won == pytest.approx(400 * result.win_rate.value)


def test_another_table_warns_and_another_observation_is_an_error():
    with pytest.warns(UserWarning, match=r"trained at 6 decks.*2 decks"):
        assert evaluate("ppo-count", 100, decks=2).settings.rules.decks == 2
    with pytest.raises(ValueError, match="needs observation='composition'"):
        load("ppo-composition").predict(gym.make(FULL).reset()[0])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"about": {"version": 6}}, "format version 6.*upgrade"),
        ({"about": {"format": "other"}}, "not an agent"),
        ({"about": {"settings": {"observation": "basic"}}}, "do not fit"),
        ({"player.1.biases": None}, "damaged"),
        ({"player.1.biases": np.full(128, np.nan, np.float32)}, "finite"),
        ({"player.0.weights": np.array([Bomb()])}, "not an agent"),
    ],
)
def test_damaged_files(tmp_path, changes, message):
    with pytest.raises(ValueError, match=f"agent.npz.*{message}"):
        load(altered(tmp_path, **changes))


def test_truncated_foreign_and_oversized_files(tmp_path):
    path, foreign, huge = tmp_path / "agent.npz", io.BytesIO(), io.BytesIO()
    np.savez(foreign, weights=np.zeros(3))
    with zipfile.ZipFile(huge, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("about.npy", bytes(200_000_001))
    for content, message in [
        (PPO_COUNT.read_bytes()[:5000], "cut short"),
        (foreign.getvalue(), "not an agent"),
        (huge.getvalue(), "limit of 200 MB"),
        (bytes(50_000_001), "limit of 50 MB"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            load(path)
