"""A table of hands learns a side bet from its payouts."""

import itertools

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

from blackjack_agents import compare, evaluate, load
from blackjack_agents.players.learned.side_values import side_value
from blackjack_agents.players.learned.table_agent import hand_table_of
from blackjack_agents.side_bets.found_count import found_count
from blackjack_agents.simulation.blocks import play_block
from blackjack_env import Player, Table
from blackjack_train import TableDQN, make_vec_env, train
from blackjack_train.likelihood_ratio.side_bet import learned_worths, new_sums

ID = "CountingBlackjack-v1"
TWO = {"decks": 2, "penetration": 0.72, "hit_soft_17": True}


def learned(steps, wrap=lambda tables: tables, **table):
    keywords = {"observation": "cards", "episode": "shoe", "infos": False} | TWO | table
    return TableDQN("TablePolicy", wrap(make_vec_env(ID, 256, **keywords)), seed=0).learn(steps)


def test_the_sums_of_every_pair_give_a_two_card_bet_s_exact_value_in_any_shoe():
    full, pays = np.array([3.0, 2, 4]), np.array([[9, -1, 2], [-1, 0, -1], [2, -1, -1]])
    sums, cards, times = new_sums(3), np.repeat(range(3), full.astype(int)), 1e12
    for one, other in itertools.permutations(cards, 2):
        fell, payout = np.append(np.bincount([one, other], minlength=3), 1), pays[one, other]
        sums[:, :4] += times * payout * np.outer(fell, fell) / (7 * 6)
        sums[:, 4] += times * payout * fell / 7
        sums[:, 5, :3] += times * np.array([1, payout, payout**2])
    worths = learned_worths(sums, full.astype(np.float32))
    for shoe, exact in (([2, 0, 0], 9), ([1, 1, 1], 0), ([0, 1, 4], -1), ([2, 0, 1], 13 / 3)):
        assert side_value(worths, np.array(shoe, np.float32)) == pytest.approx(exact, abs=1e-4)


def test_it_finds_the_count_and_wins_by_it():
    agent = learned(1_500_000, side_bet="over-13", side_stake=3, hands=2).agent()
    effects, follows = found_count(hand_table_of(agent))
    assert effects[:3].min() > 0.01 > 0 > effects[8:].max()
    assert follows["tags"] > 0.9
    assert evaluate(agent, 200_000).side_edge.value > 0.05


def test_the_compiled_loops_do_as_single_steps_do():
    table = {"side_bet": "lucky-ladies", "side_stake": 2}
    model = learned(100_000, **table)
    stepped = learned(100_000, lambda tables: VecNormalize(tables, norm_obs=False), **table)
    from_shares = learned(100_000, **table, observation="composition")
    assert model.policy.side_sums.any()
    assert (model.policy.side_sums == stepped.policy.side_sums).all()
    assert from_shares.policy.learned.side_sums[:, -1, 0].sum() == pytest.approx(
        model.policy.learned.side_sums[:, -1, 0].sum(), rel=0.02
    )

    agent = model.learn(1_000_000, reset_num_timesteps=False).agent()
    compiled, watched = (
        play_block(agent, 5000, 0, 0, "payout", one)[0] for one in (None, lambda *_: None)
    )
    assert compiled["side_bets"].any()
    assert (compiled["side_result"] == watched["side_result"]).all()
    assert any(
        "on Lucky Ladies" in line
        for line in Table([Player("N", agent=agent)], **TWO, **table, seed=0).narrate(200)
    )


@pytest.mark.parametrize(
    "table",
    [
        {"side_bet": "perfect-pairs", "penetration": 0},
        {"side_bet": "21+3", "side_pays": "1/1/1/1/1"},
    ],
)
@pytest.mark.parametrize("steps", [2000, 300_000])
def test_it_declines_a_bet_that_can_never_be_beaten(table, steps):
    assert evaluate(learned(steps, **table).agent(), 100_000).side_bets_per_round.value == 0


def test_a_run_keeps_a_user_s_bet_and_its_agent_declines_any_other(tmp_path):
    bet = tmp_path / "aces.toml"
    bet.write_text('cards = "player"\n[patterns]\nace = {pays = 5, ranks = "A"}')
    agent = train(out=tmp_path / "run", steps=400_000, side_bet=bet, decks=1)
    bet.unlink()
    one, other = compare([agent, tmp_path / "run"], 50_000)
    assert one.side_win_rate == other.side_win_rate
    assert one.side_edge.value > 0.1
    with pytest.warns(UserWarning, match="was trained at"):
        assert evaluate(load(agent, side_bet="21+3"), 20_000).side_bets_per_round.value == 0


@pytest.mark.parametrize(
    ("recipe", "cause"), [("quick", "a recipe for networks"), ("dqn-count", "count of its own")]
)
def test_a_recipe_that_cannot_learn_it_is_refused_before_a_folder_is_made(recipe, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        train(recipe, tmp_path / "run", side_bet="buster")
    assert not (tmp_path / "run").exists()


def test_a_stock_model_answers_the_offer_and_sits_only_where_it_can_read_the_table():
    model = MaskablePPO("MlpPolicy", make_vec_env(ID, 4, side_bet="over-13"), seed=0)
    model.policy.action_net.bias.data[5] = 100
    result = evaluate(model, 2000)
    assert (result.side_bets_per_round.value, result.illegal_actions) == (1, 0)
    for seat in (
        lambda: load(model, side_bet=None),
        lambda: [*Table([Player("N", agent=model)]).play()],
    ):
        with pytest.raises(ValueError, match=r"was made for .* on Over 13"):
            seat()


@pytest.mark.long
@pytest.mark.parametrize(
    ("table", "share"),
    [
        (TWO | {"side_bet": "lucky-ladies", "side_pays": "1000/200/25/10/4"}, 0.85),
        ({"side_bet": "21+3"}, 0.5),
    ],
)
def test_the_usual_recipe_nears_perfect_counting(table, share, tmp_path):
    ours, perfect = compare([train(out=tmp_path, seed=1, **table), "perfect-side-bets"], 2_000_000)
    assert ours.side_win_rate.value > share * perfect.side_win_rate.value > 0
