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
        ("I am standing, since a hit risks a bust.", "stand"),
        ("I'm splitting the 8s and will hit each hand.", "split"),
        ("I'll hit. If I get a 5, I will stand.", "hit"),
        ("I'll stand, but a hit is close.", "stand"),
        ("Hit. You should stand only on 17 or more.", "hit"),
        ("Hit - I can't bust.", "hit"),
        ("Should I stand? No. I hit this hand.", "hit"),
        ("Let me double-check: 10+2 = 12. Hitting is correct.", "hit"),
        ("Hit. I'll stick to basic strategy.", "hit"),
        ("Best move: hit\nSecond best move: stand", "hit"),
        ("Basic strategy says [stand]. Final answer: hit", "hit"),
        ("[Hit] since you stand on 17", "hit"),
        ('{"hit": true, "stand": false}', "hit"),
        ("<THINKING>I will stand.</THINKING>\nI hit this hand", "hit"),
        ("I want to double, but since I have three cards, I should hit.", "hit"),
        ("The correct play is to hit. But the count is +4, so I deviate and stand.", "stand"),
        ("At a neutral count I would hit. At +3, stand.", "stand"),
        ("You should hit when you have 12 against a dealer's 2.", "hit"),
        ("Double down and take one more card.", "double"),
        ("Final answer: hit\n\nOther moves:\n- stand", None),
        ("I don't recommend a hit.", None),
        ("Don't hit, stand", "stand"),
        ("1. **Hit** - best\n2. **Stand** - worse\n\nSo I choose **hit**.", "hit"),
        ("I won't stand or surrender.", None),
        ("I won't stand, split, or surrender.", None),
        ("It's too risky to hit.", None),
        ("I will hit or stand.", None),
        ("I will split. Then I will hit each hand.", None),
        ("Options:\n- Stand\n- Hit", None),
        ("<answer>hit</answer>\n\nStand", None),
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
        ("1. The count is +3.\n\nMy bet is 12.", "bet 12"),
        ("True count:\n1\n\nI will bet 12 this round", "bet 12"),
        ("I'll bet 1. If the count rises, I will bet 12.", "bet 1"),
        ("The minimum bet is 1. I'll go with 12.", "bet 12"),
        ('{"bet": 12, "counts": [1]}', "bet 12"),
        ("I'll bet twelve units.", "bet 12"),
        ("I'll bet twice the minimum bet.", None),
        ("Bet 1% of the bankroll", None),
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
        ("Insurance", INSURANCE, "insure"),
        ('{"take_insurance": false}', INSURANCE, "decline"),
        ('{"insure": true}', INSURANCE, "insure"),
        ("Take insurance? No.", INSURANCE, "decline"),
        ("### Insurance\nIt is a bad bet here. I decline the offer.", INSURANCE, "decline"),
        ("I don't think I should take insurance.", INSURANCE, None),
        ("Is insurance a bad bet? Yes.", INSURANCE, None),
        ("You should decline, but at +5 it gains, so take insurance.", INSURANCE, "insure"),
        ("Counters take insurance at +3. We're at +1, so I'll pass.", INSURANCE, "decline"),
        ("Taking insurance costs money here.", INSURANCE, None),
        ("Insurance is offered.", INSURANCE, None),
        ('{"surrender": false}', EARLY, "decline"),
        ("yes", EARLY, "surrender"),
        ("Do not surrender", EARLY, "decline"),
    ],
)
def test_an_offer(answer, legal, move):
    assert move_in(answer, legal) == move


@pytest.mark.parametrize(
    "reasoning",
    [
        "Let me weigh each move:\n- Stand: loses 54%\n- Hit: loses 53%",
        "Options:\n- Stand\n- Split\n- Insure\n- Bet 1",
        "Dealer's action: hit until 17",
        "Best play: surrender. That is not legal here.",
        "1. The count is +9.\n2. Three decks remain.",
        r"Cards seen: [10]. The true count is \boxed{1}.",
        "### Insurance\nI will stand. I will bet 1. Take insurance? No.",
    ],
)
def test_the_closing_move_that_the_prompt_asks_for_outweighs_any_reasoning(reasoning):
    for legal in (PLAYS, BETS, INSURANCE, EARLY):
        assert [move_in(f"{reasoning}\n\n**{move.title()}**", legal) for move in legal] == [*legal]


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
