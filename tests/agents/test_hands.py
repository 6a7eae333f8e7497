"""One player on several spots."""

import gymnasium as gym
import numpy as np
import pytest

from blackjack_agents import evaluate, load
from blackjack_agents.simulation.blocks import play_block
from blackjack_env import Player, Table, events
from blackjack_train.cli import main
from tests.helpers import BET_ONE, BET_V1, FULL, FULL_V1, PLAY_V1, Dealt, reference, spread_of_hands

RAMP = 'indices = "generated"\n[ramp]\n1 = 2\n3 = "two hands of 6"\n'


def test_each_spot_is_played_in_turn_and_the_round_pays_once():
    hand = Dealt("6 T 6 5 T T T T", env_id=FULL_V1, hands=2)
    assert (hand.seen["total"], hand.seen["other_totals"][0]) == (11, 20)
    assert hand.play("double").seen["total"] == 20
    assert hand.play("stand").rewards == [0, 0, 3]


@pytest.mark.parametrize("env_id", [FULL_V1, PLAY_V1, BET_V1])
@pytest.mark.parametrize("hands", [2, 5])
def test_a_trip_s_money_adds_up(env_id, hands):
    env = gym.make(env_id, hands=hands, episode="trip", bankroll=30, other_players=2)
    env.action_space.seed(0)
    env.reset(seed=0)
    money = 30
    for _ in range(1000):
        observation, reward, ruined, ended, info = env.step(env.action_space.sample())
        money += reward
        assert observation in env.observation_space
        assert money > -1e-9
        if info["round_over"] and env_id != PLAY_V1:  # whose next round may be settled already
            assert env.decode(observation)["bankroll"] == pytest.approx(min(money, 300), abs=1e-3)
            assert ruined == (money < hands)
        if ruined or ended:
            money, _ = 30, env.reset()


def test_the_variance_and_the_covariance():
    """benchmarks/house_edges.py has every row, to 0.003."""
    row = reference("two_hands.csv")[0]
    expected = float(row["computed_variance"]), float(row["computed_covariance"])
    assert spread_of_hands(row, 2_000_000, 0) == pytest.approx(expected, abs=0.012)


@pytest.mark.usefixtures("rough_counters")
def test_figures_are_for_the_round():
    one, two = (evaluate("hilo", 300_000, hands=hands) for hands in (1, 2))
    assert two.average_bet == pytest.approx(2 * one.average_bet, rel=0.05)
    assert 1.5 < two.sd / one.sd < 1.8
    assert "on 2 hands" in str(two)


@pytest.mark.usefixtures("rough_counters")
def test_a_ramp_may_spread_to_two_hands(tmp_path):
    (path := tmp_path / "mine.toml").write_text(RAMP)
    agent = load(path)
    compiled, _ = play_block(agent, 3000, 0, 0, "luck-adjusted")
    asked, _ = play_block(agent, 3000, 0, 0, "luck-adjusted", watcher=lambda *_: None)
    assert np.array_equal(compiled, asked)
    assert set(compiled["bet"]) == {1, 2, 12}
    assert np.array_equal(compiled["bet"] == 12, compiled["count"] >= 64 + 3)

    table = Table([Player("North", 10**6, agent)], seed=0, **agent.env_keywords)
    paid = [one.amount for _ in range(600) for one in table.play() if isinstance(one, events.Paid)]
    assert 12 in compiled["bet"][:600]
    assert paid == (compiled["bet"] * compiled["result"])[:600].tolist()

    assert main(f"chart {path} --export {tmp_path / 'out'}".split()) == 0
    assert evaluate(tmp_path / "out", 20_000).score == evaluate(agent, 20_000).score


@pytest.mark.parametrize("name", ["dqn-count", "dqn-shaped", "ppo-count", "invented", "optimal"])
def test_an_agent_plays_two_hands_as_the_environment_deals_them(name):
    agent, payouts, state = load(name, hands=2), [], None
    env = gym.make(FULL_V1, **agent.env_keywords | {"episode": "shoe"}).unwrapped
    env.reset(seed=0)
    env.tables.seed(0)
    (seen, _), over = env.reset(), False
    while not over:
        action, state = agent.predict(seen, state, action_masks=env.action_masks())
        seen, _, over, _, info = env.step(action)
        payouts += [info["payout"]] * info["round_over"]
    log, _ = play_block(agent, len(payouts), 0, 0, "payout")
    assert payouts == (log["bet"] * log["result"]).tolist()


def test_it_must_fit():
    with pytest.raises(ValueError, match="for -v1"):
        gym.make(FULL, hands=2)
    with pytest.raises(ValueError, match="hands must be"):
        gym.make(FULL_V1, hands=3, other_players=5)
    env = gym.make(FULL_V1, hands=2, episode="trip", bankroll=5)
    assert env.reset()[1]["action_mask"][BET_ONE:].tolist() == [1, 1, 0, 0, 0, 0, 0, 0]


def test_play_takes_two_hands(capsys):
    assert (
        main(["play", "--hands", "2", "--seat", "North=hilo", "--rounds", "3", "--seed", "0"]) == 0
    )
    assert "(2)" in capsys.readouterr().out


def test_a_ramp_s_own_hands_are_never_given_as_another_number(tmp_path):
    (path := tmp_path / "mine.toml").write_text(RAMP)
    with pytest.raises(ValueError, match="up to 2 hands, not 3"):
        evaluate(path, 100, hands=3)
