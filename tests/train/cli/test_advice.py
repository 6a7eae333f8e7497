"""What the commands tell a counter: hours, money, cards, and the coach's reasons."""

import re

import pytest

from blackjack_env import Rules, Settings
from blackjack_train.cli import main
from blackjack_train.cli.parser import parse
from tests.helpers import ROOT

pytestmark = pytest.mark.usefixtures("rough_counters")
TWO_DECKS = "--decks 2 --penetration 1.25/2 --h17 --no-surrender --other-players 3"
TWO_HANDS = 'indices = "none"\nbets = [1, 4]\n[ramp]\n0 = "2 x 4"\n[rules]\ndecks = 2'


def words_on(card):
    return " ".join(re.findall(r"<!-- (.*?) -->", card.read_text()))


@pytest.mark.long
def test_a_quarter_of_kelly_prints_no_losing_card(run, refusal, tmp_path):
    command = "chart hilo --h17 --no-surrender --unit 25 --bankroll 9k --kelly 1/4 --card k.svg"
    assert "--enter best" in refusal(command)
    assert not list(tmp_path.iterdir())
    run(f"{command} --enter best")
    assert re.search(
        r"It wins \$[\d.]+ ± .* swing .* losing \$9,000 is 0\.", words_on(tmp_path / "k.svg")
    )


@pytest.mark.long
def test_a_card_names_its_game_first_and_says_if_it_loses(run, tmp_path):
    run(f"chart hilo {TWO_DECKS} --bets 1,2 --blackjack-pays 6:5 --unit 10 --card k.svg")
    words = words_on(tmp_path / "k.svg")
    assert words.startswith("2 decks, H17, blackjack pays 6:5, DAS, no surrender, 3 other players")
    assert "THIS PLAN LOSES" in words
    assert re.search(r"LOSES \$[\d.]+ ± [\d.]+ an hour, at 8\d rounds", words)
    assert not re.search(r"\bR\b|Surrender", words)


@pytest.mark.long
def test_a_card_has_a_side_count(run, tmp_path):
    run("chart counter-hi-opt-ii-aces --card k.svg")
    assert re.search(r"Count the aces apart.* add \+2 times", words_on(tmp_path / "k.svg"))


def test_plays_for_other_rules_go_on_no_card(run, refusal, tmp_path):
    invent = f"invent --level 1 --from dqn-composition --out mine {TWO_DECKS}"
    assert "learned its plays at 6 decks, S17" in refusal(invent)
    assert "plays are for 6 decks" in refusal(f"chart invented {TWO_DECKS} --card k.png")
    assert not list(tmp_path.iterdir())


def test_the_pace_follows_the_hands_and_is_printed(run, tmp_path):
    grid = "grid basic --over other_players=0,3,6 --figure win-per-hour --unit 25 --rounds 20k"
    kilby_s = pytest.approx([209, 84, 52], abs=1)
    assert [*map(int, re.findall(r"at (\d+) rounds", run(grid)))] == kilby_s
    assert re.findall(r"at (\d+) rounds", run(f"{grid} --rounds-per-hour 70")) == ["70"] * 3

    (tmp_path / "two.toml").write_text(TWO_HANDS)
    result = run("evaluate two.toml --unit 25 --rounds 5k --json")
    often = sum(row["frequency"]["value"] for row in result["by_count"] if row["count"] >= 0)
    seconds = 7.3 * (2 + often) + 38 * result["shuffles_per_round"]
    assert result["money"]["rounds_per_hour"] == pytest.approx(3600 / seconds)


def test_shuffles_take_time(run):
    grid = (
        "grid basic --over decks=1,6 --over penetration=25%,75% --figure win-per-hour --rounds 2k"
    )
    paces = [int(pace) for pace in re.findall(r"at (\d+) rounds", run(grid))]
    assert max(paces[::2]) < 180 < min(paces[1::2])
    assert len(set(re.findall(r"at (\d+) rounds", run(f"{grid} --shuffle-seconds 0")))) == 1
    assert "shuffled every round" in run("evaluate basic --csm --rounds 1k")


def test_a_watcher_at_an_empty_table_has_no_hours(run):
    command = "evaluate hilo --enter best --unit 25 --hours 5 --rounds 50k"
    assert re.search(
        r"win an hour, \$ +n/a.*add --other-players.* in 100 rounds", run(command), re.S
    )
    assert run(f"{command} --json")["money"]["win_per_hour"]["value"] is None
    assert "n/a" not in run(f"{command} --other-players 3")


def test_where_nothing_wins_it_says_so_and_what_would(run):
    table = "--decks 8 --h17 --blackjack-pays 6:5 --no-surrender --other-players 3 --rounds 2k"
    said = run(f"evaluate hilo {table} --bets 1-40")
    top = int(re.search(r"No ramp wins.* turns at a count of \+\d.* more than (\d+) to", said)[1])
    assert "No ramp wins" not in run(f"evaluate hilo {table} --bets 1,{top}")
    assert "No ramp wins" in run(f"evaluate hilo {table} --bets 1,{top - 2}")


def test_the_range_of_results_and_whether_a_loss_is_bad_luck(run):
    command = "evaluate hilo --unit 25 --hours 4 --rounds 1M --lost"
    found = run(f"{command} 2000 --json")
    low, *_, high = (one["value"] for one in found["outcomes"]["quantiles"].values())
    swing = 2 * found["money"]["sd_per_hour"]["value"]
    assert high - low == pytest.approx(2 * 1.645 * swing, rel=0.15)
    assert (
        0.15
        < found["outcomes"]["chance_of_the_loss"]["value"]
        < found["outcomes"]["chance_of_no_win"]["value"]
    )
    assert "That is ordinary bad luck" in run(f"{command} 2000")
    assert "rare enough to check your play" in run(f"{command} 12000")


def test_solve_gives_the_condition_and_the_value_before_the_peek(run):
    command = "solve --hand A,T --upcard A --blackjack-pays 6:5"
    assert run(f"{command} --json")["before_the_peek"] == pytest.approx(1.2 * (1 - 95 / 309))
    assert "given that the dealer has no blackjack" in run(command)
    assert "peek" not in run("solve --hand T,6 --upcard 9")


def test_solve_at_a_count_turns_where_the_indices_do(run):
    def best(hand, count):
        return run(f"solve {hand} --no-surrender --at-count {count} --json")["best"]

    assert [best("--hand 8,4 --upcard 2", count) for count in (2, 3)] == ["hit", "stand"]
    insurance = [
        run(f"solve --hand T,9 --upcard A --at-count {at} --json")["insure"] for at in (2, 3)
    ]
    assert insurance[0] < 0 < insurance[1]
    rich, poor = (run(f"solve --at-count {at} --decks 1 --json")["round_ev"] for at in (3, -3))
    assert rich - poor == pytest.approx(6 * 0.005, rel=0.25)


def test_help_opens_with_what_a_player_needs(capsys):
    with pytest.raises(SystemExit):
        main(["evaluate", "--help"])
    sections = dict(re.findall(r"(?ms)^(\S[^\n]*):\n(.*?)\n\n", capsys.readouterr().out + "\n"))
    first, *_, research, _ = (
        re.findall(r"(?m)^  (--[\w-]+)", one) for one in [*sections.values()][2:]
    )
    assert len(first) == 12
    assert {"--rules", "--min-bet", "--bankroll", "--max-risk"} <= set(first)
    assert {"--seed", "--estimator", "--scheduler", "--observation"} <= set(research)


def test_flags_on_counting_are_applied_or_refused(run, refusal):
    run("chart hilo --export mine")
    rounded = "--deck-resolution 0.5 --true-count truncate --rounds 20k --json"
    exact = run("evaluate mine --rounds 20k --json")
    for agent in ("mine", "invented", "dqn-count"):
        result = run(f"evaluate {agent} {rounded}")
        assert result["settings"]["true_count"] == "truncate"
        assert result["edge"] != run(f"evaluate {agent} --rounds 20k --json")["edge"]
    assert run(f"evaluate mine {rounded}")["ramp"] == exact["ramp"]
    for command in ("grid hilo --over count=hi-lo,zen", "evaluate dqn-cards --count zen"):
        assert "cannot use 'zen'" in refusal(command)


def test_a_grid_is_headed_with_what_its_games_share(run, tmp_path):
    (tmp_path / "two.toml").write_text(TWO_HANDS)
    heading = run("grid two.toml --over penetration=50%,75% --rounds 1k").splitlines()[0]
    assert heading == "In every game: 2 decks, S17, DAS, late surrender, bets 1 to 4 (in units)"


def test_of_two_losers_the_one_that_loses_less_is_ahead(run, tmp_path):
    (tmp_path / "wild.toml").write_text('indices = "none"\n[ramp]\n-64 = 1\n-1 = 2\n3 = 12')
    command = "compare wild.toml basic --blackjack-pays 1 --penetration 0.5 --rounds 200k"
    wild, flat = run(f"{command} --json")["results"]
    assert wild["score"]["value"] > flat["score"]["value"]
    assert wild["win_rate"]["value"] < flat["win_rate"]["value"]
    assert re.match(r"basic loses .* but wild.toml loses more", run(command).splitlines()[-1])


def test_money_is_money_throughout(run):
    command = "evaluate hilo --enter 2 --leave 0 --unit 25 --rounds 50k --by-count"
    result, printed = run(f"{command} --json"), run(command)
    [at_three] = [row for row in result["by_count"] if row["count"] == 3]
    played = result["share_played"]["value"]
    assert 0.15 < played < 0.4
    for figure in (
        f"{2500 * result['win_rate']['value']:+,.2f} ±",
        f"{25 * result['sd']:,.2f} ±",
        f" {25 * result['average_bet'] / played:,.2f} ",
        f" {100 * played:.1f} ±",
        f" {25 * at_three['average_bet']:.1f}\n",
    ):
        assert figure in printed
    assert "unit" not in printed


@pytest.mark.long
def test_a_chart_and_a_report_tell_of_the_hands_and_the_entry(run, tmp_path):
    (tmp_path / "two.toml").write_text(TWO_HANDS)
    printed = run("chart two.toml --enter 2 --leave 0")
    assert re.search(r"2 hands of .* plays from a count of \+2, leaving", printed)
    run("report two.toml --enter 2 --leave 0 --rounds 2k")
    assert "plays from a count of +2, leaving" in (tmp_path / "report.html").read_text()


@pytest.mark.long
@pytest.mark.parametrize("unit", [15, 40])
def test_an_exported_plan_with_odd_amounts_on_two_hands_reads_back(run, tmp_path, unit):
    (tmp_path / "two.toml").write_text(TWO_HANDS)
    plan = f"--unit {unit} --bankroll 90k --max-risk 5% --min-bet 5 --max-bet 245 --chip 5"
    run(f"chart two.toml {plan} --export mine")
    kept, planned = (
        run(f"evaluate {one} --rounds 1k --json") for one in ("mine", f"two.toml {plan}")
    )
    assert kept["ramp"] == planned["ramp"]


@pytest.mark.long
def test_a_report_names_its_game_first(run, tmp_path):
    assert run(f"report basic {TWO_DECKS} --unit 25 --rounds 20k --misplay 1%").startswith(
        "2 decks"
    )
    page = (tmp_path / "report.html").read_text().partition("<body>")[2]
    assert re.match(r"\s*<p[^>]*>2 decks, H17", page)
    for part in (
        "THIS PLAN LOSES",
        "Only exact knowledge",
        "by the count at the bet",
        "misplaying 1% of close plays",
    ):
        assert part in page


def test_each_of_a_person_s_ways_is_priced(run):
    result = run("evaluate hilo --miscount 5% --max-jump 2 --indices 4 --rounds 20k --json")
    assert [one["agent"] for one in result["human_costs"]] == [
        "miscounting 5% of cards",
        "no jump past 2 times the last bet",
        "all of those",
    ]
    machine = run("evaluate hilo --indices 4 --rounds 20k --json")
    lost = result["win_rate"]["value"] - machine["win_rate"]["value"]
    assert result["human_costs"][-1]["win_rate"]["value"] == pytest.approx(lost)
    assert len(machine["indices"]) == 4


def test_the_coach_deals_and_checks_a_second_hand(run, tmp_path):
    (tmp_path / "two.toml").write_text(TWO_HANDS)
    command = "play --coach two.toml --rounds 1 --cards"
    printed = run(command, "T T 9 T T 8", typed="4\n1\ns\n")
    assert "would bet 4 on each of 2 hands" in printed
    assert "that bet is from +0" in printed
    printed = run(command, "T T 9 T T 8", typed="4\n2\ns\ns\n")
    assert "Player wins 8" in printed
    assert "on 1 of 1 bet" in printed
    (tmp_path / "one.toml").write_text(TWO_HANDS.replace('0 = "2 x 4"', '0 = 4\n5 = "2 x 4"'))
    printed = run(command.replace("two", "one"), "T T 9 T T 8", typed="4\n2\ns\ns\n")
    assert "would bet 4 on one hand" in printed


def test_the_coach_gives_the_count_and_the_index(run):
    printed = run("play --coach hilo --rounds 1 --cards", "T 3 2 T", typed="1\ns\n")
    assert "true count is +0.1, and the index is +2: stand from there up, hit under it" in printed
    printed = run("play --coach hilo --rounds 1 --cards", "T 7 2 T", typed="1\ns\n")
    assert "no index changes this choice" in printed


def test_the_quiz_asks_for_each_count(run):
    command = "play --coach counter-hi-opt-ii-aces --quiz --decks 1 --rounds 2 --cards"
    printed = run(command, "A T T 9", typed="1\n-4\n-4.5\n2\n1\nq\n")
    for part in (
        "running count right 1 of 1",
        "true count right 1 of 1",
        "side count right 0 of 1",
    ):
        assert part in printed
    assert "how many aces" in printed
    assert "the tray [....] holds about 0 of 1 deck" in printed


def test_the_guide_s_flags_are_its_file(tmp_path):
    guide = (ROOT / "docs" / "guide-game.md").read_text()
    (path := tmp_path / "game.toml").write_text(re.search(r"```toml\n(.*?)```", guide, re.S)[1])
    flags = re.search(r"`(--decks[^`]*)` do the same", guide)[1]
    assert Settings().changed(
        **parse(["evaluate", "hilo", *flags.split()]).table
    ).rules == Rules.of(path)
