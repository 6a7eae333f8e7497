"""Answers as models really give them."""

import pytest

from blackjack_env.text.answers import move_in

PLAYS = ("stand", "hit", "double", "split", "surrender")
BETS = ("bet 0", "bet 1", "bet 2.5", "bet 12", "bet 1000")
INSURANCE, EARLY = ("insure", "decline"), ("surrender", "decline")


@pytest.mark.parametrize(
    ("answer", "move"),
    [
        ("HIT", "hit"),
        (" Stand.\n", "stand"),
        ("**Double down!**", "double"),
        ("`split`", "split"),
        ("I'll stay", "stand"),
        ("Hit me", "hit"),
        ("I take another card.", "hit"),
        ("<answer>Surrender</answer>", "surrender"),
        ("I could stand or hit.\n<action> HIT </action>", "hit"),
        ("<think>Hit? Split? Double?</think>\n\nStand", "stand"),
        (r"Standing is close, but \boxed{\text{hit}}", "hit"),
        ('{"reason": "never stand on 11", "action": "double"}', "double"),
        ("Options: stand, hit, double.\nFinal answer: double", "double"),
        ("If I hit I may bust, and the dealer must hit 16. So I will stand.", "stand"),
        ("Don't hit. Stand.", "stand"),
        ("You should split rather than hit.", "split"),
        ("Hitting is tempting, but the best move is to surrender.", "surrender"),
        ("Stand is best, since a hit would be bad", "stand"),
        ("\N{FULLWIDTH LATIN CAPITAL LETTER H}it", "hit"),
        ("Against a weak dealer I will stand.", "stand"),
        ("With a 10 showing for the dealer I should hit.", "hit"),
        ("In this casino I would stand.", "stand"),
        ("The dealer has to hit.", None),
        ("hit or stand", None),
        ("Hit.\nStand.", None),
        ("<answer>hit</answer><answer>stand</answer>", None),
        ("Legal moves: stand, hit, double.", None),
        ("Do not hit.", None),
        ("I understand the white card", None),
        ("<think>I should hit", None),
        ("1", None),
    ],
)
def test_a_play(answer, move):
    assert move_in(answer, PLAYS) == move


@pytest.mark.parametrize(
    ("answer", "move"),
    [
        ("Bet 12.", "bet 12"),
        ("12", "bet 12"),
        ("I bet $2.50", "bet 2.5"),
        ("bet 1,000", "bet 1000"),
        ("With 3 decks left and a count of 4, I will bet 12 units.", "bet 12"),
        ("Bet the minimum", "bet 1"),
        ("max bet", "bet 1000"),
        ("I sit this one out", "bet 0"),
        ("bet 7", "bet 7"),
        ("bet 1 or 12", None),
        ("Bet 1k", None),
        ("bet 10k", None),
        ("Bet 2,5", None),
        ("There are 12 tens gone", None),
        ("hit", None),
    ],
)
def test_a_bet(answer, move):
    assert move_in(answer, BETS) == move


@pytest.mark.parametrize(
    ("answer", "legal", "move"),
    [
        ("Yes", INSURANCE, "insure"),
        ("Take the insurance", INSURANCE, "insure"),
        ("No.", INSURANCE, "decline"),
        ("No insurance, thanks", INSURANCE, "decline"),
        ("I won't take insurance", INSURANCE, "decline"),
        ("I decline the insurance", INSURANCE, "decline"),
        ("I don't want insurance.", INSURANCE, "decline"),
        ("I do not want to take insurance", INSURANCE, "decline"),
        ("No, thanks.", INSURANCE, "decline"),
        ("Insurance is offered.", INSURANCE, None),
        ("yes", EARLY, "surrender"),
        ("Do not surrender", EARLY, "decline"),
    ],
)
def test_an_offer(answer, legal, move):
    assert move_in(answer, legal) == move


@pytest.mark.parametrize(
    ("answer", "move"),
    [
        ("", None),
        ("".join(map(chr, range(32))) * 1000, None),
        ("\x1b\x00hit\x07\r\n", "hit"),
        ("The odds are long. " * 60_000 + "Stand.", "stand"),
        ("hit or stand " * 80_000, None),
        ("<answer>" * 130_000, None),
        ("9" * 1_000_000, None),
        ("\ud800", None),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_an_answer_that_is_empty_or_huge_or_unprintable(answer, move):
    assert move_in(answer, PLAYS) == move
    assert move_in(answer, BETS) is None
