"""The analyst's page."""

import re

import pytest

from blackjack_env.game.side_bets.side_bet import KNOWN

QUICK = "--decks 2 --rounds 30k"


def test_its_json(run):
    found = run(f"side-bet lucky-ladies --side-pays 1000/200/25/10/4 {QUICK} --json")
    assert found["house_edge"] == pytest.approx(0.249389, abs=1e-6)
    assert found["tags"] == [0, *[1] * 8, -2]
    assert sum(found["effects"]) + 3 * found["effects"][-1] == pytest.approx(0, abs=1e-12)
    share, edge, won = (
        found[key]["value"] for key in ("share_bet", "edge_when_bet", "units_per_100")
    )
    assert won == pytest.approx(100 * share * edge)
    hi_lo = found["others"]["hi-lo"]["units_per_100"]["value"]
    assert found["perfect_units_per_100"]["value"] > won > hi_lo > 0


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("over-13", "Over 13 can be counted: betting at true count +"),
        ("over-13 --count hi-lo", "this count, bet at true count +"),
        ("over-13 --count -2,-2,-1,0,0,0,0,0,1,1 --trigger -3", "at true count -3 or less, wins"),
        ("over-13 --side-pays 2", "wins with no counting"),
        ("over-13 --csm", "cannot be beaten at this table"),
        ("royal-match", "no linear count works well, but keeping each suit apart wins"),
        ("over-13 --hands 2", "in 100 rounds on each hand"),
    ],
)
def test_the_verdict(run, command, verdict):
    assert verdict in run(f"side-bet {command} {QUICK}").splitlines()[-1]


@pytest.mark.parametrize(
    ("pattern", "tags"),
    [
        ('pays = "14:5", colour = "red"', r"Hearts +-10.00 .*\nDiamonds +-10.00"),
        ('pays = 5.5, ranks = "J"', r"\+0.83 +-10.00 +\+0.83"),
    ],
)
def test_a_bet_on_a_colour_or_a_face_gets_a_tag_for_each_card(run, tmp_path, pattern, tags):
    (tmp_path / "mine.toml").write_text(f'cards = "player"\n[patterns]\nit = {{ {pattern} }}')
    page = run(f"side-bet mine.toml {QUICK}")
    assert re.search(tags, page)
    won, perfect = re.search(r"each card wins (\S+) .* wins (\S+)\.$", page).groups()
    assert float(won) > 0.9 * float(perfect) > 1


def test_no_tags_and_no_verdict_are_made_up(run):
    found = run(f"side-bet perfect-pairs {QUICK} --json")
    assert (found["tags"], found["trigger"]) == ([0] * 10, None)
    assert "too few shoes" in run("side-bet over-13 --rounds 1000")


def test_a_card_has_the_user_s_names_as_text_and_replaces_nothing(run, refusal, tmp_path):
    mine = KNOWN["over-13"].read_text().replace("Over 13", r"$x^$ \u001b[31m")
    (tmp_path / "mine.toml").write_text(mine)
    assert "\x1b" not in run(f"side-bet mine.toml {QUICK} --card mine.pdf")
    assert (tmp_path / "mine.pdf").read_bytes().startswith(b"%PDF")
    assert "--overwrite" in refusal("side-bet mine.toml --card mine.pdf")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("lucky-lady", "did you mean 'lucky-ladies'"),
        ("buster --trigger 3", "add --count"),
        ("buster --count zen --level 2", "leave one out"),
        ("buster --level 0", "from 1 to 6"),
        ("buster --card page.docx", ".pdf"),
        ("over-13 --decks 1 --penetration 0.95 --rounds 2k", "runs out of cards"),
    ],
)
def test_refusals(refusal, command, cause):
    assert cause in refusal(f"side-bet {command}")


def test_the_stake_is_shown_in_money(run):
    table = "evaluate basic --side-bet over-13 --rounds 20k"
    for money in ("--unit 25 --side-stake 2", "--min-bet 25 --side-stake 50"):
        said = " ".join(run(f"{table} {money}").split())
        assert "a side bet of $50 on Over 13 (1 to 1)" in said
        assert "basic has no count for Over 13, and always declines it." in said


def test_play_takes_it_in_money(run):
    said = run("play --side-bet over-13 --unit 25 --rounds 1 --seed 0", typed="25\ny\n")
    assert "Player bets 25 on Over 13" in said


def test_a_report_has_it(run, tmp_path):
    run("report counter --side-bet over-13 --decks 2 --rounds 20k --out page.html")
    assert "side bets per 100" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("flags", "stake"),
    [
        ("--min-bet 25 --max-bet 200", 25),
        ("--unit 25 --bets 1-8", 25),
        ("--unit 5 --min-bet 25", 25),
        ("--min-bet 25 --side-stake 10", 10),
    ],
)
def test_the_usual_stake_is_the_table_s_minimum(run, flags, stake):
    printed = run(f"evaluate basic --side-bet over-13 {flags} --rounds 5k")
    assert f"a side bet of ${stake} on Over 13" in printed


@pytest.mark.usefixtures("rough_counters")
def test_a_plan_takes_a_side_bet_afterwards(run, tmp_path):
    run("chart hilo --decks 2 --min-bet 25 --max-bet 200 --export plan")
    run("chart plan --side-bet over-13 --card plain.svg")
    with (tmp_path / "plan" / "counter.toml").open("a") as file:
        file.write('side_bet = "over-13"\nside_stake = 25\n')
        file.write("[side_bet_count]\ntags = [2, 2, 1, 1, 0, 0, 0, -1, -1, -1]\ntrigger = 3\n")
    printed = run("evaluate plan --rounds 30k")
    assert "a side bet of $25 on Over 13" in printed
    assert "plan bets on Over 13" in printed
