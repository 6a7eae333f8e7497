"""The recipes in docs/architecture.md work, on a copy of the source with only their edits."""

import os
import re
import shutil

import pytest

from tests.helpers import ROOT, python

USES_THE_NEW_FEATURE = """if True:
    import gymnasium as gym
    import numpy as np
    import blackjack_env
    from blackjack_agents import Agent, advice, evaluate
    from blackjack_agents.evaluation.charting import insures_at
    from blackjack_env import DiscreteState, Settings, Sight

    new = gym.make("CountingBlackjack-v2", observation="cards")
    old = gym.make("CountingBlackjack-v1", observation="cards")
    twin = gym.make("CountingBlackjack-v1", observation="composition")
    assert new.observation_space.shape == twin.observation_space.shape == (72,)
    assert old.observation_space.shape == (70,)

    for env in (new, old):
        env.reset(seed=0, options={"cards": "9 6 4 T"})
    seen, before = (env.step(7)[0] for env in (new, old))
    assert new.decode(seen) == old.decode(before) | {"first_two": [9, 4]}
    assert Sight(seen[None], new.layout).kind == "cards"
    assert DiscreteState(new).observation(seen) == DiscreteState(old).observation(before)

    class Reads(Agent):
        env_version = 2

        def play(self, sight, legal):
            assert sight.kind == "cards" and (sight.first_two.sum(axis=1) > 1).all()
            return legal.argmax(axis=1)

    agent = Reads("reads", Settings(observation="cards"))
    assert agent.predict(seen)[0] == advice(new, agent) == 0
    assert evaluate(agent, 20).illegal_actions == 0 and insures_at(agent, 0)

    def function(observation, mask):
        assert new.decode(observation)["first_two"] != [0, 0] or mask[7]
        return mask.argmax()

    function.env_keywords, function.env_version = {"observation": "cards"}, 2
    assert evaluate(function, 20).edge == evaluate(function, 20, env_id="CountingBlackjack-v2").edge
"""
USES_THE_NEW_RULE = """if True:
    import gymnasium as gym
    import blackjack_env

    print(gym.make("CountingBlackjack-v1", observe_rules=True).reset(seed=0)[0].tolist())
    if "triple_sevens" in blackjack_env.Rules.__dataclass_fields__:
        assert gym.make("CountingBlackjack-v1", triple_sevens=True).rules.triple_sevens
        try:
            gym.make("CountingBlackjack-v1", observe_rules=True, triple_sevens=True)
        except ValueError as error:
            print(error)
"""
USES_THE_NEW_BONUS = """if True:
    import gymnasium as gym
    from blackjack_agents import solve
    from blackjack_env import Player, Table

    table = {"bonuses": "suited", "insurance": False}
    print([solve(hand, 5, **table)["stand"] for hand in ("As Ks", "As Kh")])
    print(*Table([Player("North", 10)], cards="As 5 Ks 9", **table).play(), sep="; ")
"""


def apply(diff, package):
    """Each hunk names its file, and its other lines must stand in it just once."""
    for name, hunk in re.findall(r"^--- (\S+)\n((?:(?!--- ).*\n)+)", diff, re.MULTILINE):
        lines = [line.ljust(1) for line in hunk.splitlines()]
        before, after = (
            "".join(f"{line[1:]}\n" for line in lines if line[0] != sign) for sign in "+-"
        )
        text = (package / name).read_text()
        assert text.count(before) == 1, (name, before)
        (package / name).write_text(text.replace(before, after))


@pytest.fixture
def run_with(tmp_path):
    """Runs a program on a copy with the page's n-th diff applied. Nothing is compiled."""
    package = tmp_path / "blackjack_env"
    shutil.copytree(ROOT / package.name, package, ignore=shutil.ignore_patterns("__pycache__"))
    diffs = re.findall(r"```diff\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)

    def run(program, diff=None):
        if diff is not None:
            apply(diffs[diff], package)
        return python("-c", program, cwd=tmp_path, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})

    return run


def test_a_new_bonus_is_solved_and_told(run_with):
    values, story = run_with(USES_THE_NEW_BONUS, diff=0).splitlines()
    assert values == "[2.0, 1.5]"
    assert "North's suited blackjack pays 2 to 1" in story


def test_a_new_rule_changes_no_released_id(run_with):
    released = run_with(USES_THE_NEW_RULE)
    observation, refusal = run_with(USES_THE_NEW_RULE, diff=1).splitlines()
    assert observation == released.strip()
    assert "no column for the rule triple_sevens" in refusal


def test_a_new_feature_collides_with_nothing(run_with):
    assert run_with(USES_THE_NEW_FEATURE, diff=2) == ""
