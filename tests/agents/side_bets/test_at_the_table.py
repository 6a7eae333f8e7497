"""Side bets in the other front ends, and in the hands of agents."""

import gymnasium as gym
import numpy as np
import pytest

from blackjack_agents import (
    Agent,
    action_values,
    advice,
    as_person,
    ceiling,
    compare,
    dataset,
    effects_of_removal,
    evaluate,
    load,
    regret,
    round_value,
    share_of_perfect,
    side_bet_value,
    with_ramp,
)
from blackjack_agents.formats.counter_export import counter_files
from blackjack_agents.simulation.blocks import play_block
from blackjack_env import Action, Player, Settings, Table, aec_env

ID = "CountingBlackjack-v1"
OVER = {"side_bet": "over-13", "decks": 2}
COUNTER = """
indices = "none"
[side_bet_count]
tags = [2, 2, 1, 0, 0, 0, 0, 0, -1, -1]
trigger = {trigger}
direction = {direction}
[ramp]
2 = 4
[rules]
decks = 2
side_bet = "{bet}"
side_stake = 5
"""


class Always(Agent):
    def play(self, sight, legal):
        return np.where(
            sight.offers_side_bet, Action.INSURE, legal[:, Action.DECLINE] * Action.DECLINE
        )


@pytest.fixture
def counter(tmp_path):
    def written(bet="over-13", trigger=3, direction=1, more=""):
        text = more + COUNTER.format(bet=bet, trigger=trigger, direction=direction)
        (tmp_path / "counter.toml").write_text(text)
        return tmp_path / "counter.toml"

    return written


def test_the_narrated_table_tells_of_it_and_pays_it():
    north = Player("North", 100, Always("always", Settings(observation="basic")))
    table = Table(
        [north, Player("South")], side_bet="21+3", side_stake=5, cards="9h 9c Th Jh 9d 8c"
    )
    said = [line for line in table.narrate() if "21+3" in line]
    assert said == ["North bets 5 on 21+3", "North wins 45 on 21+3, with straight flush"]
    assert north.money == 100 + 1 + 45
    assert "bet 1, side 5  +46" in table.render()


def test_each_of_pettingzoo_s_seats_is_offered_it():
    env = aec_env(seats=2, side_bet="over-13", other_players=1)
    env.reset(seed=0, options={"cards": "T T 5 9 T T 6 T"})
    for action in (7, 7, Action.INSURE, Action.INSURE, Action.STAND, Action.STAND):
        assert env.last()[0]["action_mask"][action]
        env.step(action)
    assert env.rewards == {"player_0": 1 + 1, "player_1": -1 - 1}
    assert [env.infos[name]["side_payout"] for name in env.agents] == [1, -1]


def test_a_prompt_has_the_pay_table_and_the_suits_and_an_answer_has_a_regret():
    env = gym.make("CountingBlackjackText-v1", side_bet="21+3", observation="cards", regret="plays")
    env.reset(options={"cards": "9h Th Jh 8c"})
    offer, *_, info = env.step("bet 2")
    assert "straight flush, 9 to 1" in offer
    assert info["legal_moves"] == ("insure", "decline")
    hand, *_, info = env.step("I will take the side bet.")
    assert "included: 9h 10h Jh." in hand
    assert info["regret"] == pytest.approx(-side_bet_value(side_bet="21+3"))
    assert env.step("stand")[1] == 2 + 9


def test_the_oracles_price_the_offer():
    env = gym.make(ID, **OVER, side_stake=3)
    env.reset(seed=0, options={"shoe": [0, 0, 0, 0, 0, 0, 8, 8, 8, 32]})
    env.step(8)
    assert action_values(env) == {"insure": pytest.approx(3 / 2), "decline": 0}
    advised = [advice(env, name) for name in ("optimal", "perfect-side-bets", "basic", "hilo")]
    assert advised == [Action.INSURE] * 2 + [Action.DECLINE] * 2


def test_results_give_the_two_wins_apart_and_together():
    agent = Always("always", Settings(observation="basic"))
    table = {"side_bet": "under-13", "side_stake": 4, "penetration": 0}
    result, plain = evaluate(agent, 50_000, **table), evaluate(agent, 50_000, penetration=0)
    assert result.main_win_rate.value == pytest.approx(plain.win_rate.value)
    assert result.edge.value == pytest.approx(plain.edge.value)
    assert result.win_rate.value == pytest.approx(
        result.main_win_rate.value + result.side_win_rate.value
    )
    assert (
        abs(result.side_edge.value - side_bet_value(side_bet="under-13")) < 4 * result.side_edge.se
    )
    assert (result.side_bets_per_round.value, result.sd > 3 * plain.sd) == (1, True)
    assert "side_win_rate" in result.to_json().keys() - plain.to_json().keys()


def test_a_policy_under_wrappers_gets_the_same_result():
    def always(observation, mask):
        return Action.INSURE if mask[Action.INSURE] else int(np.argmax(mask))

    told = {"env_id": ID, "observation": "basic", "side_stake": 4, **OVER}
    plain = evaluate(always, 2000, **told)
    wrapped = evaluate(
        always,
        2000,
        wrap=lambda env: gym.wrappers.TransformObservation(env, lambda seen: seen, None),
        **told,
    )
    for name in ("main_win_rate", "side_win_rate"):
        assert getattr(wrapped, name).value == pytest.approx(getattr(plain, name).value, abs=1e-5)


@pytest.mark.parametrize(
    ("bet", "trigger", "direction", "more"),
    [("over-13", 3, 1, ""), ("under-13", -5, -1, 'true_count = "floor"\ndeck_resolution = 0.5')],
)
def test_a_counter_s_second_count_bets_alike_in_the_kernel_and_step_by_step(
    counter, bet, trigger, direction, more
):
    agent = load(counter(bet, trigger, direction, more))
    compiled, stepped, person = (
        play_block(one, 20_000, 0, 0, "luck-adjusted", watcher)[0]
        for one, watcher in (
            (agent, None),
            (agent, lambda *_: None),
            (as_person(agent, max_jump=99), None),
        )
    )
    assert 0.05 < compiled["side_bets"].mean() < 0.4
    assert (compiled["side_result"] - compiled["side_luck"]).mean() > 0.003
    for column in ("side_bets", "side_result", "side_luck", "result"):
        assert (compiled[column] == stepped[column]).all()
        assert (compiled[column] == person[column]).all()


def test_a_file_s_odds_and_stake_can_be_changed_and_its_count_stays(counter):
    with pytest.warns(UserWarning, match="was made for"):
        usual, doubled, better = (
            evaluate(counter(), 50_000, **changes)
            for changes in ({}, {"side_stake": 10}, {"side_pays": "2"})
        )
    assert doubled.side_win_rate.value == pytest.approx(2 * usual.side_win_rate.value)
    assert better.side_bets_per_round == usual.side_bets_per_round


def test_a_count_that_runs_against_the_effects_bets_low(counter):
    path = counter("under-13", -5, -1)
    told = evaluate(path, 50_000).side_win_rate
    path.write_text(path.read_text().replace("direction = -1", ""))
    assert evaluate(path, 50_000).side_win_rate == told


@pytest.mark.parametrize(
    "tags", ["[0, 0, 0, 0, 0, 0, 0, 0, 0, 0]", "[2, 2, 1, 0, 0, 0, 0, -1, -1]"]
)
def test_tags_that_are_no_count_are_refused(counter, tags):
    path = counter()
    path.write_text(path.read_text().replace("[2, 2, 1, 0, 0, 0, 0, 0, -1, -1]", tags))
    with pytest.raises(ValueError, match=r"side_bet_count: .*ten tags"):
        load(path)


def test_a_trip_s_win_includes_it(counter):
    trip = {"episode": "trip", "bankroll": 10_000, "max_rounds": 500, "trips": 100}
    with pytest.warns(UserWarning, match="left out here|was made for"):
        without = load(counter(), side_bet=None)
    gain = evaluate(counter(), **trip).mean.value - evaluate(without, **trip).mean.value
    assert gain == pytest.approx(500 * evaluate(counter(), 200_000).side_win_rate.value, rel=0.25)


def test_a_counter_s_files_keep_the_count(counter, tmp_path):
    agent, again = load(counter("under-13", -5, -1)), tmp_path / "again"
    again.mkdir()
    for name, text in counter_files(agent).items():
        (again / name).write_text(text)
    one, other = compare([agent, again], 20_000)
    assert one.side_win_rate == other.side_win_rate
    assert one.side_win_rate.value > 0


@pytest.mark.long
def test_counter_keeps_the_best_count_and_the_others_decline():
    with pytest.warns(UserWarning, match="was trained at"):
        results = compare(["counter", "hilo", "dqn-cards", "ppo-count"], 500_000, **OVER)
    assert results[0].side_win_rate.value > 0.012
    assert [one.side_bets_per_round.value for one in results[1:]] == [0, 0, 0]
    assert not any(one.illegal_actions for one in results)


@pytest.mark.parametrize(
    ("ask", "name"),
    [
        (lambda **table: regret("basic", **table), "regret"),
        (lambda **table: share_of_perfect("basic", **table), "share_of_perfect"),
        (ceiling, "the ceiling"),
        (round_value, "round_value"),
        (effects_of_removal, "effects_of_removal"),
        (lambda **table: dataset(5, **table), "dataset"),
        (
            lambda **table: with_ramp("hilo", bankroll=1000, kelly=1, **table),
            "a plan for a bankroll",
        ),
    ],
)
def test_what_cannot_allow_for_it_refuses_it_by_name(ask, name):
    with pytest.raises(ValueError, match=f"{name} is for the main game alone.*Over 13"):
        ask(**OVER)
