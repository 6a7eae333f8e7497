"""Values as players type them, and answers that are right or not given."""

import os
import traceback

import matplotlib
import numpy as np
import pytest

from blackjack_agents import compare, evaluate, index_plays, load, solve
from blackjack_env import Action, Player, Rules, Settings, Sight, Table
from blackjack_train.cli import main
from blackjack_train.cli.parser import parse
from blackjack_train.report.verdicts import verdict
from blackjack_train.training.recipe_files import load_recipe
from tests.helpers import python


def options(flags):
    return parse(["evaluate", "hilo", *flags.split()])


@pytest.mark.parametrize(
    ("flags", "table"),
    [
        ("--blackjack-pays 6:5 --penetration 65%", {"blackjack_pays": 1.2, "penetration": 0.65}),
        ("--blackjack-pays 3:2 --penetration 4.5/6", {}),
        ("--penetration 0,5 --deck-resolution 1/2", {"penetration": 0.5, "deck_resolution": 0.5}),
        ("--bets 1-12", {"bets": range(1, 13)}),
        ("--bets 0,1-8", {"bets": range(9)}),
        ("--bets 1-3,12", {"bets": (1, 2, 3, 12)}),
        ("--bets $25-$100", {"bets": (25, 50, 75, 100)}),
        ("--bets $25,$100,1k", {"bets": (25, 100, 1000)}),
        ("--h17 --no-surrender", {"hit_soft_17": True, "surrender": "none"}),
        ("--rules Downtown --s17 --das --ls", {"decks": 2, "penetration": 0.65}),
        ("--no-das --rsa", {"double_after_split": False, "resplit_aces": True}),
        ("--true-count FLOOR --count Hi-Opt2", {"true_count": "floor", "count": "hi-opt-ii"}),
        (
            "--double-on 10-11 --surrender Early_Ten",
            {"double_on": "10-11", "surrender": "early-ten"},
        ),
    ],
)
def test_a_table_as_it_is_typed(flags, table):
    assert Settings().changed(**options(flags).table) == Settings().changed(**table)


def test_a_long_value_is_cut_short_in_a_refusal():
    with pytest.raises(ValueError, match=r"^commas in .{,210} could part"):
        Settings(bets="1,000" + " " * 5000)


def test_a_number_in_quotes_is_that_number(tmp_path):
    (path := tmp_path / "mine.toml").write_text('decks = "8"\ndouble_on = "9-11"')
    assert Rules.of(path) == Rules(decks=8, double_on="9-11")
    path.write_text('base = "dqn-count"\n[player]\nsteps = "20M"')
    assert load_recipe(path).steps == 20_000_000
    path.write_text('bets = "5,100"\ndeck_resolution = "0.5"\nindices = "none"\n[ramp]\n2 = "$100"')
    counter = load(path)
    assert (counter.settings.bets, counter.settings.deck_resolution) == ((5, 100), 0.5)


def test_amounts_as_they_are_typed(tmp_path):
    given = options("--unit $25 --bankroll 20,000 --risk 5% --rounds 1.1m --precision 0.01%")
    assert (given.unit, given.bankroll, given.risk) == (25, 20_000, 0.05)
    assert (given.rounds, given.precision) == (1_100_000, 0.01)
    assert options("--bankroll 20K").bankroll == 20_000
    (tmp_path / "mine.toml").write_text('blackjack_pays = "6:5"\npenetration = "50%"')
    assert Rules.of(tmp_path / "mine.toml") == Rules(blackjack_pays=1.2, penetration=0.5)
    assert Settings(count="Hi-Opt 2").count == "hi-opt-ii"
    assert load("Hi-Lo").name == "hilo"


@pytest.mark.parametrize(
    ("typed", "cards"),
    [("A7", "A 7"), ("88", "8 8"), ("1010", "T T"), ("t-6", "T 6"), ("AsKd", "A T")],
)
def test_hands_as_they_are_typed(typed, cards):
    assert solve(typed, "ace") == solve(cards, 11) == solve(cards, "A")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate hilo --bankroll 20.000", "could be 20000 or 20"),
        ("evaluate hilo --bets 500,1,000", "mark thousands"),
        ("evaluate hilo --risk 5", "did you mean 5%"),
        ("evaluate hilo --penetration 75", "did you mean 75%"),
        ("solve --hand 16 --upcard T", "give the cards"),
        ("train --set player=3 --set player.steps=1", "player is a table of settings"),
        (f"train --steps {'9' * 400}", "--steps"),
    ],
)
def test_what_could_mean_two_things_is_refused(command, message, capsys):
    assert main(command.split()) == 2
    assert message in capsys.readouterr().err


def test_yes_takes_insurance_and_a_bet_may_be_money(run):
    assert "insurance pays 4" in run("play --cards", "9 A 9 K", typed="$4\ny\n")


def test_early_surrender_is_half_a_bet_with_no_hole_card(run):
    values = run("solve --hand T,4 --upcard T --surrender early-ten --hole-card none --json")
    assert (values["best"], values["surrender"]) == ("surrender", -0.5)


def test_an_index_names_the_best_other_play_at_its_count():
    splits = {(one.hand, one.upcard): one for one in index_plays() if one.bolder == Action.SPLIT}
    assert splits["pair 8", 10].at_or_above == Action.STAND
    low = [splits["pair 6", upcard] for upcard in (4, 5, 6)] + [splits["pair 7", 2]]
    assert {one.below for one in low} == {Action.HIT}


def test_a_count_is_shown_as_its_system_uses_it(run):
    assert "true count" not in run("play --count ko --show-count", typed="\n")
    assert "true count" in run("play --show-count", typed="\n")
    effects = run("solve --effects --count zen --decks 1 --json")
    assert effects["tags"][4] == 2
    assert effects["betting_correlation"] == pytest.approx(0.96, abs=0.02)
    with pytest.raises(ValueError, match="no true_count"):
        Sight(np.zeros((1, 55), np.float32)).true_count  # noqa: B018


def test_a_chart_leaves_out_hands_that_are_not_met(run):
    printed = run("chart ppo-count --at-count 3")
    assert "hard 5" in printed
    assert "hard 4" not in printed
    assert "soft 12" not in printed


def test_too_few_shoes_give_no_interval_and_no_verdict(run):
    comparison = compare(["hilo", "basic"], 300)
    result = comparison[0]
    figures = [result.edge, result.score, result.n0, result.sd_estimate, result.by_count[3].edge]
    figures += [result.risk_of_ruin(500), result.risk_of_ruin(50, 100), result.bankroll_for(0.05)]
    assert not any(one.has_interval for one in (*figures, *comparison.difference(1)[2:]))
    assert "house" not in verdict(comparison)
    enough = f"{result.rounds_for_intervals:,} rounds would do"
    for said in (verdict(comparison), str(result), run("evaluate hilo --rounds 300")):
        assert enough in said
    assert run("evaluate hilo --rounds 300 --json")["score"]["interval"] == [None, None]


@pytest.mark.parametrize("table", [{}, {"decks": 1}, {"penetration": 0}, {"other_players": 6}])
def test_the_rounds_that_would_do_do(table):
    enough = evaluate("basic", 100, **table).rounds_for_intervals
    assert evaluate("basic", enough, **table).edge.has_interval


def test_a_precision_that_is_not_reached_is_said():
    with pytest.warns(UserWarning, match=r"needs about [\d,]{9,} rounds, not 1,000"):
        evaluate("basic", 1000, precision=0.001)


def test_errors_do_not_depend_on_the_size_of_a_unit():
    one, tiny = (evaluate("basic", 20_000, bets=[bet]) for bet in (1, 1e-9))
    assert tiny.sd_estimate.se * 1e9 == pytest.approx(one.sd_estimate.se, rel=1e-4)
    assert tiny.score.se == pytest.approx(one.score.se, rel=1e-4)


def test_a_narrow_encoding_gets_letters_for_suits():
    script = """if True:
        import gymnasium, blackjack_train.cli
        env = gymnasium.make("blackjack_env:CountingBlackjackPlay-v1", render_mode="human")
        env.reset(options={"cards": "Ts 9h 6d"})
        blackjack_train.cli.main(["play", "--cards", "Ts 9h 6d", "--seat", "\\u0416=human"])"""
    printed = python("-c", script, input="\n", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert printed.count("10s 6d") == 2


def faulty(observation, mask):
    return int("my own mistake")


def test_an_error_in_a_user_s_agent_keeps_its_traceback(capsys):
    with pytest.raises(ValueError, match=r"North: .*my own mistake") as caught:
        list(Table([Player("North", agent=load(faulty))]).play())
    assert traceback.extract_tb(caught.tb)[-1].name == "faulty"
    assert main(["play", "--seat", f"{__name__}:faulty"]) == 2
    assert "in faulty" in capsys.readouterr().err


def test_names_and_a_user_s_matplotlibrc_do_no_harm(run, tmp_path):
    name = "red\x1b[31m.csv"
    run("chart basic --out", name)
    with matplotlib.rc_context({"text.usetex": True}):
        run("report --rounds 1000", name)
    run("evaluate --rounds 10 --csv out.csv", name)
    for output in ("report.html", "out.csv"):
        assert "red\\x1b" in (text := (tmp_path / output).read_text())
        assert "\x1b" not in text

    acute, grave = (Table([Player(name)]).render("rgb_array") for name in ("Zoé", "Zoè"))
    assert not np.array_equal(acute, grave)


THREADS = """if True:
    import contextlib, sys, threading, time
    import gymnasium as gym
    from blackjack_env import Player, Shoe, Table
    sys.setswitchinterval(1e-6)
    env = gym.make("CountingBlackjack-v1", other_players=6)
    many = gym.make_vec("CountingBlackjack-v0", 64, other_players=6)
    table, shoe = Table([Player("A", 1e9)], other_players=6), Shoe(8)
    uses = [
        lambda: (env.reset(), env.step(7), env.step(1), env.step(0)),
        lambda: (env.reset(seed=1), env.shuffle_unseen(), env.reset(options={"cards": "8 8"})),
        lambda: many.step(many.action_space.sample()),
        lambda: list(table.play()),
        lambda: [shoe.deal() for _ in range(100)] if len(shoe) else shoe.shuffle(),
    ]
    many.reset()
    for use in uses:  # to compile
        with contextlib.suppress(gym.error.ResetNeeded):  # a round may end before its last step
            use()
    def misuse(end):
        while time.monotonic() < end:
            for use in uses:
                with contextlib.suppress(Exception):
                    use()
    threads = [threading.Thread(target=misuse, args=[time.monotonic() + 3]) for _ in range(4)]
    [one.start() for one in threads], [one.join() for one in threads]
    print(many.observation_space.contains(many.step(many.action_space.sample())[0]))
"""


def test_threads_cannot_crash_the_kernel():
    assert python("-c", THREADS) == "True\n"
