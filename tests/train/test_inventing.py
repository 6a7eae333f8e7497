"""Counts invented from learned values, and the tools that take a counter to a table."""

import json
import re
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

from blackjack_agents import advice, compare, correlations, evaluate, load, with_ramp
from blackjack_agents.evaluation.charting import cells_off_basic
from blackjack_agents.invention.counter_design import Invention
from blackjack_agents.players.learned.hand_table import ROUND_ROW
from blackjack_agents.players.learned.table_agent import hand_table_of
from blackjack_agents.simulation.blocks import play_block
from blackjack_env import COUNT_SYSTEMS
from blackjack_env.game.basic_strategy import basic_strategy
from blackjack_env.game.chart import unsplit_row
from blackjack_env.solver import hands
from blackjack_train import invent
from blackjack_train.cli import main
from blackjack_train.report.counter_folder import as_printed
from tests.helpers import FULL_V1, reference
from tests.train.report.test_card import texts_on


@pytest.fixture(scope="module")
def level_one():
    return Invention.of(agent := load("dqn-composition"), hand_table_of(agent), 1)


@pytest.mark.long
def test_level_one_is_hi_lo_and_as_good_as_the_solver_s_counter(level_one):
    assert level_one.tags == COUNT_SYSTEMS["hi-lo"].tags
    mine = level_one.counter("mine")
    found = {
        (one.hand, one.upcard, one.bolder.name): one.count for one in mine.parts.player.indices
    }
    assert (found["insurance", 1, "INSURE"], found["hard 16", 10, "HIT"]) == (3, 0)
    assert compare(["counter", mine], 4_000_000).difference(1).score_ratio.value > 0.975


@pytest.mark.long
def test_fewer_indices_and_groups_cost_a_little(level_one):
    counters = [level_one.counter("", *less) for less in ((), (18,), (18, 3), (0,))]
    assert [len(one.parts.player.indices) for one in counters[1::2]] == [18, 0]
    assert counters[1].parts.player.indices[0].hand == "insurance"
    assert len({one.count for one in counters[2].parts.player.indices}) == 3
    every, few, grouped, none = (one.score.value for one in compare(counters, 3_000_000))
    assert every > few > 0.85 * every
    assert few * 1.01 > grouped > 0.93 * few > none


def test_nothing_but_the_agent_s_values_goes_in(monkeypatch, level_one):
    monkeypatch.setattr(hands.UpcardSolver, "play_values", None)
    agent = load("dqn-composition")
    slopes = hand_table_of(agent).rows["slopes"][ROUND_ROW]
    slopes[[1, 6]] = slopes[[6, 1]]  # those of the two and the seven
    tags = Invention.of(agent, hand_table_of(agent), 1).counter("").settings.count
    assert (tags[1], tags[6]) == (0, 1)


@pytest.mark.long
@pytest.mark.usefixtures("rough_counters")
def test_the_command_trains_writes_and_compares(tmp_path, capsys):
    command = f"invent --level 3 --decks 1 --max-hands 1 --steps 300k --out {tmp_path}"
    assert main(f"{command} --indices 6 --groups 2 --rounds 5k --json".split()) == 0
    printed = json.loads(capsys.readouterr().out)
    assert max(map(abs, printed["tags"])) <= 3
    assert np.dot(printed["tags"], [1] * 9 + [4]) == 0
    assert len(printed["costs"]) == 2
    assert printed["results"][0]["agent"] == "counter-zen"
    assert (
        evaluate(tmp_path / "counter.toml", 5000).score.value
        == printed["results"][-1]["score"]["value"]
    )
    assert (tmp_path / "card.pdf").read_bytes().count(b"/Type /Page ") == 1
    with pytest.raises(ValueError, match="exists"):
        invent(1, tmp_path)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"level": 0}, "level must be"),
        ({"level": 1, "source": "dqn-count"}, "no effects of removal"),
        ({"level": 1, "penetration": 0}, "nothing to count"),
        ({"level": 1, "groups": 0}, "groups must be"),
    ],
)
def test_what_cannot_be_invented(keywords, message):
    with pytest.raises(ValueError, match=message):
        invent(**keywords)


def test_invented_keeps_its_own_count_from_the_cards():
    agent = load("invented")
    assert (agent.env_keywords["observation"], agent.strategy) == ("cards", None)
    from_cards, told = (
        play_block(one, 30_000, 0, 0, "payout")[0] for one in (agent, agent.without_tally())
    )
    assert np.array_equal(from_cards, told)
    assert (
        compare(["hilo", agent.without_tally()], 2_000_000).difference(1).score_ratio.value > 1.18
    )

    env = gym.make(FULL_V1, observation="cards")  # whose own count is Hi-Lo, and is not shown
    (seen, _), state, bets = env.reset(seed=3), None, set()
    for _ in range(400):
        action, state = agent.predict(seen, state)
        assert action == advice(env, "invented")
        seen, _, over, *_ = env.step(action)
        seen, bets = env.reset()[0] if over else seen, bets | {int(action)}
    assert max(bets) > 8


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("hilo", "--rules european"),
        ("invented", ""),
        ("basic", "--es"),
        ("counter-ko", "--bets 0,1,8"),
        ("hilo", "--enter 2 --leave 0"),
    ],
)
@pytest.mark.usefixtures("rough_counters")
def test_an_exported_counter_reads_back_and_scores_the_same(name, table, tmp_path, capsys):
    def score(agent, *more):
        capsys.readouterr()
        assert main(["evaluate", agent, *more, "--rounds", "100k", "--json"]) == 0
        return json.loads(capsys.readouterr().out)["score"]

    assert main(f"chart {name} {table} --export {tmp_path}".split()) == 0
    assert score(str(tmp_path)) == score(name, *table.split())


@pytest.mark.usefixtures("rough_counters")
def test_a_counter_s_ramp_follows_the_money_and_is_fitted_to_another_spread():
    assert (
        max(load("invented", bets=np.multiply(25, (1, 2, 3, 4, 6, 8, 10, 12))).ramp.values()) == 300
    )
    with pytest.warns(UserWarning, match="made for 6 decks"):
        load("invented", decks=2)
    assert max(load("invented", bets=(1, 5)).ramp.values()) == 5


@pytest.mark.parametrize("row", reference("count_systems.csv"), ids=lambda row: row["name"])
def test_the_correlations_are_the_published_ones(row):
    for name, figure in correlations(row["name"])._asdict().items():
        assert figure == pytest.approx(float(row[name]), abs=0.02)


@pytest.mark.long
def test_a_ramp_for_a_risk_is_ruined_that_often():
    """A lifetime ends in ruin, or at three times the bankroll, where the risk is 1 in 8,000."""
    limits = {"min_bet": 10, "max_bet": 300, "chip": 5}
    agent = with_ramp("hilo", bankroll=4000, max_risk=0.05, decks=1, **limits)
    assert all(bet % 5 == 0 and 10 <= bet <= 300 for bet in agent.ramp.values())
    money, ends = 4000.0, []
    for block in range(24):
        log, _ = play_block(agent, 1_000_000, 1, block, "payout")
        wins = log["bet"] * log["result"]
        while len(wins):
            path = money + wins[:30_000].cumsum()
            over = np.flatnonzero((path < 10) | (path > 12_000))[:1].tolist()
            ends += [path[at] < 10 for at in over]
            money, wins = (4000.0, wins[over[0] + 1 :]) if over else (path[-1], wins[len(path) :])
    assert len(ends) > 2000
    assert 0.04 < np.mean(ends) < 0.06


def test_a_risk_out_of_reach_names_the_bankroll_that_would_do():
    with pytest.raises(ValueError, match=r"one of \$[\d,]+ would") as refusal:
        with_ramp("hilo", bankroll=3000, max_risk=0.05, unit=25)
    enough = int(re.search(r"one of \$([\d,]+)", str(refusal.value))[1].replace(",", ""))
    assert with_ramp("hilo", bankroll=enough, max_risk=0.05, unit=25).ramp
    with pytest.raises(ValueError, match="no ramp keeps"):
        with_ramp("hilo", bankroll=enough - 2, max_risk=0.05, unit=25)


def test_with_no_waiting_bets_kelly_s_bet_is_the_edge_over_the_mean_square():
    limits = {"min_bet": 1, "max_bet": 500, "chip": 1, "enter": "best"}
    ramp = with_ramp("hilo", bankroll=20_000, kelly=0.5, **limits).ramp
    assert ramp[3] == pytest.approx(0.5 * 20_000 * 0.0174 / 1.33, rel=0.07)


@pytest.mark.long
def test_an_invented_ramp_is_as_good_as_a_fitted_one():
    invented = invent(2, decks=1, penetration=0.75, other_players=6, steps=5_000_000)
    gain = compare([with_ramp(invented), invented], 500_000).difference(1).score_ratio
    assert gain.value > 0.99


@pytest.mark.long
def test_a_cell_with_no_index_has_the_best_play_at_the_bets_made():
    table = {"decks": 2, "hit_soft_17": True, "surrender": "none", "penetration": 0.65}
    invented = invent(2, side_count=True, indices=18, **table)
    player = invented.parts.player
    chart, cells = player.chart.copy(), cells_off_basic(player)
    for cell in cells:
        chart[cell] = basic_strategy(invented.settings.rules)[cell]
    put_back = invented.with_parts(
        replace(invented.parts, player=player.with_plays(chart, player.indices))
    )
    assert compare([invented, put_back], 10_000_000).difference(1).score_ratio.value < 1.002

    starred, plain = (texts_on(as_printed(one, True)) for one in (invented, load("hilo")))
    own_cells = [
        (row, up)
        for row, up in cells
        if unsplit_row(row) == row or (unsplit_row(row), up) not in cells
    ]
    assert sum(text.endswith("★") for text in starred) == len(own_cells) > 0
    assert "★ This is not basic strategy, and is played at every count." in starred
    assert "★" not in "".join(plain)
