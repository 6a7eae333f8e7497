"""The commands at Free Bet and Spanish 21."""

from pathlib import Path

import pytest

from blackjack_agents import basic_chart, compare, evaluate, round_value
from blackjack_train import train

GAMES = pytest.mark.parametrize("game", ["free-bet", "spanish-21"])


@GAMES
def test_basic_s_chart_is_the_solver_s_and_reads_back(run, game):
    chart = run(f"chart basic --rules {game} --out chart.csv --json")["chart"]
    assert chart == basic_chart(game)
    assert run(f"chart chart.csv --rules {game} --json")["chart"] == chart
    row = {"free-bet": "hard 17, free", "spanish-21": "hard 17, 6+ cards"}[game]
    assert (chart["hard 17"]["8"], chart[row]["8"]) == ("S", "H")


@GAMES
def test_a_counter_s_export_plays_as_the_counter_does(run, game):
    run(f"chart counter --rules {game} --bets 0,1,4 --export mine --out chart.png")
    original, read_back = compare(["counter", "mine"], 200_000, bets=(0, 1, 4))
    assert original.win_rate == read_back.win_rate
    assert Path("mine", "card.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("agent", ["hilo", "dqn-cards", "ppo-count", "invented"])
def test_an_agent_for_a_standard_deck_names_what_to_use(refusal, agent):
    assert "miscount a Spanish deck; use counter" in refusal(f"evaluate {agent} --deck spanish")


def test_solve_takes_a_free_stake_and_a_double(run, refusal):
    free = "solve --rules free-bet --hand T,7 --upcard 8 --json"
    assert (run(free)["best"], run(f"{free} --free-stake")["best"]) == ("stand", "hit")
    rescue = run("solve --rules spanish-21 --hand 6,5,2 --upcard 9 --doubled --json")
    assert (rescue["best"], rescue["surrender"]) == ("surrender", -1)
    assert "only a free split" in refusal("solve --hand T,7 --upcard 8 --free-stake")


def test_a_coach_corrects_a_double_that_is_not_rescued(run):
    cards = "--cards", "6 9 5 K 2"
    said = run("play --rules spanish-21 --coach basic --rounds 1", *cards, typed="1\nd\ns\n")
    assert "(s)tand, (r)escue" in said
    assert "basic would surrender" in said


def test_a_counter_keeps_drawing_to_a_bonus_when_its_index_says_to_stand(run):
    chart = run("chart counter --rules spanish-21 --at-count 0 --json")["chart"]
    assert [chart[f"hard 14{row}"]["3"] for row in ("", ", 3 cards", ", 6+ cards")] == [*"SSH"]
    assert "hard 11, 6+ cards" not in chart


def test_a_hand_that_is_too_rare_to_learn_is_played_as_its_total(run):
    run("train --rules spanish-21 --steps 2M --rounds 1k --out mine")
    chart = run("chart mine --json")["chart"]
    assert "S" not in [*chart["hard 8, 4 cards"].values(), *chart["hard 11, 5 cards"].values()]


@pytest.mark.long
@GAMES
def test_the_learner_nears_the_optimum_and_beats_the_counters(game, tmp_path):
    agent = train(out=tmp_path, seed=1, rules=game, bets=(0, 1, 2, 4, 8, 12))
    ours, *counters = compare([agent, "counter", "counter-wong-halves"], 3_000_000)
    assert all(ours.score.value > one.score.value > 0 for one in counters)
    with pytest.warns(UserWarning, match="was trained at"):
        flat = evaluate(agent, 2_000_000, penetration=0, bets=(1,)).edge
    assert flat.value > round_value(rules=game) - 0.0005


@pytest.mark.long
@GAMES
def test_invent_finds_a_count_that_wins(run, game):
    found = run(f"invent --level 2 --rules {game} --bets 0,1,4,12 --out mine --rounds 3M --json")
    one_count = (result for result in found["results"] if not result["agent"].endswith("-aces"))
    *rivals, ours = (result["score"]["value"] for result in one_count)
    assert ours > max(rivals) > 0
