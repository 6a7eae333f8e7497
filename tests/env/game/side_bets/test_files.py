"""A user's own side bet."""

import numpy as np
import pytest

from blackjack_env import Rules
from blackjack_env.game.side_bets.odds import Odds
from blackjack_env.game.side_bets.side_bet import KNOWN

UPCARD = "player and upcard"


@pytest.fixture
def bet(tmp_path):
    def bet(cards, *patterns):
        lines = [f'cards = "{cards}"', "", "[patterns]"]
        lines += [f'"p{number}" = {{ {one} }}' for number, one in enumerate(patterns)]
        (tmp_path / "mine.toml").write_text("\n".join(lines))
        return Rules(side_bet=tmp_path / "mine.toml").offered

    return bet


@pytest.mark.parametrize(
    ("cards", "conditions", "chance"),
    [
        ("player", "of_a_kind = 2", 3 / 51),
        ("player", 'values = "A T"', 2 * 4 * 16 / 52 / 51),
        ("player", 'ranks = "A 10"', 2 * 4 * 4 / 52 / 51),
        ("player", 'ranks = "7 or K"', 1 - 44 * 43 / 52 / 51),
        ("player", 'color = "Red"', 26 * 25 / 52 / 51),
        ("player", 'suit = "mixed"', 39 / 51),
        ("player", "straight = true", 8 / 51),
        ("player", 'hard_total = "2, 3"', (4 * 3 + 2 * 4 * 4) / 52 / 51),
        ("player", "dealer_blackjack = true", 2 * 4 * 16 / 52 / 51),
        (UPCARD, 'upcard = "A or T"', 20 / 52),
        (UPCARD, "matches = 2", 3 * 2 / 51 / 50),
        (UPCARD, 'matches = "1 or more"', 1 - 48 * 47 / 51 / 50),
        (UPCARD, "suited_matches = 0", 1),
        (UPCARD, "ranks = 777", 4 * 3 * 2 / 52 / 51 / 50),
        ("dealer", "dealer_blackjack = true", 2 * 4 * 16 / 52 / 51),
        ("dealer", 'total = "17+"', 1),
        ("dealer", "upcard = 5", 1 / 13),
    ],
)
def test_a_condition_s_chance_at_one_deck(bet, cards, conditions, chance):
    odds = Odds(bet(cards, f"pays = 1, {conditions}"), False)
    assert odds.chances(np.ones(52)) == pytest.approx([chance])


@pytest.mark.parametrize(
    ("cards", "second", "cause"),
    [
        ("player", "pays = 1, total = 22", "never be paid, since no hand"),
        ("player", "pays = 1, of_a_kind = 3", "never be paid, since no hand"),
        (
            "player",
            'pays = 2, total = 20, suit = "same"',
            "never be paid, since the patterns above",
        ),
        ("player", 'pays = 9, suit = "same"', "move this line above"),
        ("player", "pays = 1, bust = true", "needs cards = 'dealer'"),
        ("player", "pays = 1, totl = 19", "did you mean 'total'"),
        ("player", "total = 19", "needs pays"),
        ("player", "pays = 1", "needs pays and a condition"),
        ("player", 'pays = "25 for 1", total = 19', "to one"),
        ("player", "pays = -1, total = 19", "at least 0"),
        ("player", 'pays = 1, total = "19-17"', "must be a number, or text"),
        ("player", 'pays = 1, ranks = ["K", "Q"]', "must be text"),
        ("player", 'pays = 1, ranks = "6,10"', "must be text"),
        ("player", 'pays = 1, ranks = "Qh Qh"', "no suits"),
        ("player", 'pays = 1, values = "2-6"', "a range or two cards"),
        ("player", 'pays = 1, ranks = "A K or Q"', "each choice in full"),
        ("player", 'pays = 1, values = "K"', "write T for any ten"),
        ("dealer", 'pays = 1, bust = true, suit = "same"', "up to 3 cards"),
        ("dealer", "pays = 1, total = 16", "never be paid"),
        ("dealer", 'pays = 1, upcard = "A T"', "is one card"),
    ],
)
def test_a_wrong_pattern_is_refused_with_its_line(bet, cards, second, cause):
    with pytest.raises(ValueError, match=f"mine.toml, line 5, 'p1': .*{cause}"):
        bet(cards, "pays = 4, total = 20", second)


@pytest.mark.parametrize("ranks", ["x" * 3000, "A K or " * 500 + "Q", "2" + "-" * 3000 + "6"])
def test_a_long_mistake_is_quoted_in_part(bet, ranks):
    with pytest.raises(ValueError, match="line 4, 'p0'") as refusal:
        bet("player", f'pays = 1, ranks = "{ranks}"')
    assert len(str(refusal.value)) < 1000


def test_a_file_s_other_faults_have_their_lines(bet, tmp_path):
    with pytest.raises(ValueError, match="line 1: cards must be one of"):
        bet("both", "pays = 1, total = 20")
    with pytest.raises(ValueError, match="line 3: under a line"):
        bet("player")
    (path := tmp_path / "long.toml").write_text(
        'cards = "player"\n[patterns.one]\npays = 3\ntotal = 20\n'
        "[patterns.two]\npays = 1\ntotal = 3"
    )
    with pytest.raises(ValueError, match="line 5, 'two'"):
        Rules(side_bet=path)


@pytest.mark.parametrize(
    "pays", ["1000/2.5", "1,000 to 1 / 5:2", "1000, 2.5", "1,000,2.5", "1000-2.5", [1000, "5 to 2"]]
)
def test_odds_as_people_write_them(pays):
    assert [one.pays for one in Rules(side_bet="Royal Match", side_pays=pays).offered.patterns] == [
        1000,
        2.5,
    ]


def test_too_few_odds_are_refused_with_their_order():
    with pytest.raises(ValueError, match=r"like 25/12/6, .* pair of one suit; pair of one colour"):
        Rules(side_bet="perfect-pairs", side_pays="25/12")


def test_a_file_saved_by_windows_is_the_same_bet(tmp_path):
    (path := tmp_path / "MINE.TOML").write_text(
        KNOWN["bust-it"].read_text(), "utf-16", newline="\r\n"
    )
    assert Rules(side_bet=str(path)).offered == Rules(side_bet="bust-it").offered
