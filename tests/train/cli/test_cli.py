import csv
import shutil

import pytest
from PIL import Image

from blackjack_agents import evaluate
from blackjack_train.cli import main
from tests.helpers import ROOT

AWKWARD_NAMES = ["<b>x", "[red]x", "=1+1", "$\\x$"]


def test_evaluate_json(run):
    result = run(
        "evaluate hilo --rounds 1e4 --decks 2 --hit-soft-17 --no-insurance --bets 1,2,4 "
        "--unit 25 --bankroll 5000 --json"
    )
    assert (result["agent"], result["rounds"], result["seed"]) == ("hilo", 10_000, 0)
    assert (
        result["settings"]["rules"].items()
        >= {"decks": 2, "hit_soft_17": True, "insurance": False}.items()
    )
    assert result["score"]["se"] > 0
    assert result["money"]["win_per_hour"]["value"] == pytest.approx(
        25 * 3600 / (2 * 7.3 + 38 * result["shuffles_per_round"]) * result["win_rate"]["value"]
    )
    assert (
        0 < result["money"]["trip_risk_of_ruin"]["value"] < result["money"]["risk_of_ruin"]["value"]
    )


def test_compare_keeps_the_order_given(run):
    printed = run("compare dealer hilo basic --rounds 20k --count -1,1,1,1,1,1,0,0,0,-1 --json")
    assert [result["agent"] for result in printed["results"]] == ["dealer", "hilo", "basic"]
    assert [(one["agent"], one["baseline"]) for one in printed["differences"]] == [
        ("dealer", "hilo"),
        ("basic", "hilo"),
    ]


@pytest.mark.usefixtures("rough_counters")
def test_evaluate_in_words(run):
    printed = run("evaluate hilo --rounds 20k --by-count --mistakes 1000 --unit 10 --max-hands 1")
    for part in (
        "6 decks, S17, no splitting, late surrender, 75% dealt, bets $10 to $120\n",
        "seed 0",
        "SCORE",
        "win an hour",
        "frequency",
        "Knowing only its count, it could save",
        "120 from +3",
        "of perfect play and bets",
    ):
        assert part in printed


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate hilow", "did you mean 'hilo'"),
        ("evaluate hilo --deks 6", "did you mean '--decks'"),
        ("evaluate hilo --decks 6.5", "decks must be a whole number"),
        ("evaluate hilo --penetration nan", "penetration must be"),
        ("evaluate hilo --rounds lots", "--rounds"),
        ("evaluate hilo --unit -5", "unit must be"),
        ("evaluate hilo --rules missing.toml", "no such file"),
        ("evaluate missing_module:policy", "cannot load"),
        ("solve --hand T,6", "needs --upcard"),
        ("solve --shoe 1,1,1,0,0,0,0,0,0,0", "too few cards"),
        ("train --steps 0", "steps must be"),
        ("train --resume nowhere", "no run.json"),
        ("train --resume nowhere --decks 2", "leave out --decks"),
        ("train --recipe quick --set player.batch=big", "player.batch must be"),
        ("sweep --seeds 0 5-3", "5-3"),
        ("chart basic --out chart.jpg", ".png"),
        ("play --seat A=hilo --seat A=basic", "taken"),
        ("sweep --seeds 1,1", "different"),
    ],
)
def test_bad_input_exits_2_with_one_line(command, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err.count("blackjack-rl: error") == 1
    assert message in printed.err.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_solve(run):
    values = run("solve --hand T,6 --upcard T --shoe 24,24,24,24,24,24,24,24,24,96 --json")
    assert (values["hit"], values["best"]) == (pytest.approx(-0.534675562), "surrender")
    assert run("solve --surrender none --json")["round_ev"] == pytest.approx(-0.004028702)
    assert run("solve --hand T,4 --upcard A --surrender early --json")["best"] == "surrender"
    assert "0.42" in run("solve --upcard 6")
    assert "insurance" in run("solve --indices")


def test_correlations_refuse_rules_that_they_would_ignore(run, refusal):
    assert run("solve --correlations --json")["betting_correlation"] == pytest.approx(
        0.97, abs=0.01
    )
    assert "0.96" in run("solve --correlations --decks 1")
    for flags in ("--h17", "--decks 6"):
        assert "--effects" in refusal(f"solve --correlations {flags}")


def test_a_flag_of_0_is_refused_where_any_other_value_is(refusal):
    assert "--wait-minutes is not for" in refusal("evaluate basic --wait-minutes 0")


def test_a_large_bet_is_the_one_that_was_typed(run):
    printed = run("play --bets 1250001,1250004 --money 9M --rounds 1", typed="1250001\nq\n")
    assert "bets 1,250,001" in printed


@pytest.mark.usefixtures("rough_counters")
def test_chart(run, tmp_path):
    printed = run("chart hilo --at-count 3 --out hilo.csv")
    assert "hard 12  S   S   S   S   S   H" in printed
    assert "from +3" in printed
    assert run("chart hilo.csv --json")["chart"] == run("chart hilo --at-count 3 --json")["chart"]
    run("chart ppo-count --out chart.png")
    assert Image.open(tmp_path / "chart.png").width > 1000
    assert main(["chart", "basic", "--out", "hilo.csv"]) == 2


def test_watching(run):
    printed = run("play --seat North=hilo --seat South=dealer --rounds 5 --seed 1 --show-count")
    assert "Round 5" in printed
    assert "Round 6" not in printed
    assert printed.count("running count") == 5


def test_taking_a_seat(run):
    printed = run("play --hint basic --cards", "6 6 5 T T T", typed="4\nfly\nd\n")
    for part in (
        "Hint from basic: double",
        "'fly' is not one of the choices",
        "Player wins 8",
        "leaves with 1,008",
    ):
        assert part in printed
    assert "count" not in printed


def test_ctrl_c_leaves_the_table(run, monkeypatch):
    def interrupt(prompt):
        raise KeyboardInterrupt

    monkeypatch.setattr("builtins.input", interrupt)
    assert "leaves with 1,000" in run("play")


@pytest.mark.long
@pytest.mark.usefixtures("rough_counters")
def test_train_then_report(run, tmp_path):
    trained = run(
        "train --recipe quick --steps 9000 --set player.tables=128 --set bettor.tables=128 "
        "--rounds 5k --workers 1 --decks 2 --json"
    )
    assert [one["settings"]["rules"]["decks"] for one in trained["results"]] == [2, 2]
    assert "SCORE ratio" in run(f"train --resume {trained['out']} --rounds 5k --workers 1")
    assert "SCORE" in run(f"report {trained['out']} hilo --rounds 20k --workers 1")
    page = (tmp_path / "report.html").read_text()
    for part in ("Leaderboard", "Learning curves", "Costliest mistakes", "Basic strategy: H"):
        assert part in page
    assert "http" not in page.replace("base64", " ").split("data:")[0]
    assert page.count("<img") == page.count('src="data:') == 7


def test_names_stay_text(run, tmp_path):
    for name in AWKWARD_NAMES:
        shutil.copy(ROOT / "tests" / "charts" / "transposed.csv", tmp_path / name)
    printed = run("compare --rounds 1000 --csv out.csv", *AWKWARD_NAMES)
    assert all(name in printed for name in AWKWARD_NAMES)
    with (tmp_path / "out.csv").open() as file:
        assert [row["agent"] for row in csv.DictReader(file)] == [
            "<b>x",
            "[red]x",
            "'=1+1",
            "$\\x$",
        ]
    run("report --rounds 1000", *AWKWARD_NAMES)
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;x" in page
    assert "<b>" not in page
    assert "[red]x bets 1" in run("play --rounds 1 --seat [red]x=basic")


def test_the_table_of_hands_is_shown_beside_both_counters(run):
    printed = run("train --recipe dqn-count --steps 20k --rounds 20k --json")
    assert [one["agent"] for one in printed["results"]] == [printed["out"], "hilo", "counter"]
    assert printed["settings"]["reward"] == "payout"


@pytest.mark.usefixtures("rough_counters")
def test_the_share_of_perfect(run):
    printed = run("evaluate hilo --rounds 20k --mistakes 1000 --decks 1 --max-hands 1 --json")
    assert 0.2 < printed["share_of_perfect"]["value"] < 1
    assert printed["share_of_perfect"]["se"] > 0


def test_an_evaluation_opens_with_the_table_and_ends_with_its_meaning(run):
    first, *_, last = run("evaluate hilo --rules downtown --rounds 200k --unit 25").splitlines()
    assert first == "2 decks, H17, DAS, no surrender, 65% dealt, bets $25 to $300"
    result = evaluate("hilo", 200_000, rules="downtown")
    hourly = 25 * 3600 / (2 * 7.3 + 38 * result.shuffles_per_round) * result.win_rate.value
    assert last.startswith(f"hilo beats the house: it wins about ${round(hourly, -1):.0f} an hour")
    assert "basic loses to the house: about 0." in run("evaluate basic --rounds 50k")


def test_a_grid_is_its_games_measured_one_by_one(run):
    grid = "grid basic --over decks=1,6 --over hit-soft-17=no,yes --figure edge --rounds 20k"
    games = run(f"{grid} --json")["games"]
    alone = run("evaluate basic --decks 1 --h17 --rounds 20k --json")
    assert games[1].items() >= {"decks": 1, "hit_soft_17": True, "figure": alone["edge"]}.items()
    assert f"{100 * alone['edge']['value']:+.3f}" in run(grid).splitlines()[5]


def test_practice_prices_each_departure_and_sums_up(run):
    printed = run(
        "play --coach hilo --quiz --cards", "T 9 6 8 T 7 T T", typed="12\ns\n0\n0\n1\ns\n5\n-1\n"
    )
    for part in (
        "hilo would bet 1. With these cards left, yours cost 0.036",
        "hilo would surrender. With these cards left, yours cost 0.510",
        "Right.",
        "No, it is -3.",
        "matched hilo on 1 of 2 plays; the rest cost 0.510 in all",
        "had the running count right 1 of 2 times",
        "had the true count right 2 of 2 times",
    ):
        assert part in printed
    assert "Hint" not in printed


def test_a_chart_explains_its_rows_for_a_charlie(run):
    assert "cards from a Charlie" in run("chart basic --charlie 5")
    assert "Charlie" not in run("chart basic")
