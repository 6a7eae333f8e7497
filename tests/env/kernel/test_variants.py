"""Hands of Free Bet and Spanish 21: what they pay, and how they are seen and told."""

import gymnasium as gym
import pytest

from blackjack_env import Action, Player, Rules, Table
from tests.helpers import FULL, Dealt

FREE, SPANISH = {"rules": "free-bet"}, {"rules": "spanish-21"}


@pytest.mark.parametrize(
    ("rules", "cards", "actions", "payout"),
    [
        (FREE, "6 9 5 T 2", "double", -1),
        (FREE, "6 9 5 T T", "double", 2),
        (FREE, "6 9 5 T 8", "double", 0),
        (FREE, "6 9 2 T 2", "double", -2),
        (FREE, "A 9 8 T 5", "double", -2),
        (FREE, "6 6 5 T T 6", "double", 0),
        (FREE, "A 6 K T", "", 1.5),
        (FREE, "8 9 8 T T T", "split stand stand", -1),
        (FREE, "8 7 8 T T T", "split stand stand", 2),
        (FREE, "8 9 8 T A 7 T", "split stand hit", 0),
        (FREE, "T 9 T T 8 8", "split stand stand", -2),
        (FREE, "8 9 8 T T 3 2", "split stand double", -1),
        (FREE, "8 9 8 T T 3 T", "split stand double", 1),
        (FREE, "8 9 8 T T 4 2", "split stand double", -2),
        (FREE, "A 9 A T A 7 7 7", "split split", -1),
        (FREE | {"hole_card": "none"}, "6 T 5 T A", "double", -1),
        (SPANISH, "A K K A", "", 1.5),
        (SPANISH, "K K 6 A", "", -1),
        (SPANISH, "K 6 6 5 5 K", "hit", 1),
        (SPANISH, "6s 9 7h K 8s", "hit", 1.5),
        (SPANISH, "6h 9 8h K 7h", "hit", 2),
        (SPANISH, "7s 9 7s K 7s", "hit", 3),
        (SPANISH, "7s 9 7s K 7s", "double", 2),
        (SPANISH, "2 9 3 K 4 5 7", "hit hit hit", 1.5),
        (SPANISH, "2 9 3 K 4 5 2 5", "hit hit hit hit", 2),
        (SPANISH, "2 9 3 K 2 2 2 3 3 4", "hit hit hit hit hit hit", 3),
        (SPANISH, "2 9 3 K 2 4 K", "hit hit double", 2),
        (SPANISH, "7h 9 7s K 6h 8h Q", "split hit stand", 1),
        (SPANISH, "A 9 A K K 5 5", "split double", 3),
        (SPANISH, "6 9 5 K 2", "double surrender", -1),
        (SPANISH, "6 9 5 K 2", "double stand", -2),
        (SPANISH, "K 9 5 K K", "double", -2),
        (SPANISH | {"hole_card": "none"}, "6s K 7s 8s A", "hit", -1),
    ],
)
def test_payout(rules, cards, actions, payout):
    assert Dealt(cards, **rules).play(*actions.split()).payout == payout


def test_a_free_stake_shows_and_needs_no_money():
    hand = Dealt("8 9 8 T T 3", episode="trip", bankroll=1, **FREE)
    assert (hand.seen["free"], hand.seen["next_is_free"]) == (0, [False, True])
    assert hand.legal == {"stand", "hit", "split"}
    seen = hand.play("split", "stand").seen
    assert (seen["free"], seen["next_is_free"], seen["staked"]) == (1, [True, False], 1)
    assert "free" not in Dealt("8 9 8 T").seen


def test_a_doubled_hand_may_only_stand_or_be_rescued():
    hand = Dealt("6 9 5 K 2", **SPANISH).play("double")
    assert (hand.legal, hand.seen["doubled"]) == ({"stand", "surrender"}, True)
    assert Dealt("6 9 5 K 2", rescue=False, **SPANISH).play("double").over


def test_a_spanish_shoe_has_no_ten_spots():
    told = Table([Player("N", 1000)], seed=0, **SPANISH).play(100)
    dealt = {card.rank.symbol for event in told for card in getattr(event, "cards", ())}
    assert dealt == set("A23456789JQK")
    assert Dealt("K 9 Q 8", **SPANISH).info["running_count"] == -4 * 6 - 2


class Script:
    def __init__(self, plays):
        self.actions = iter([len(Action), *(Action[play.upper()] for play in plays.split())])

    def predict(self, observation, **_):
        return next(self.actions), None


@pytest.mark.parametrize(
    ("rules", "cards", "plays", "said"),
    [
        (FREE, "6 9 5 T 2", "double", "N doubles free with 11"),
        (FREE, "6 9 5 T 2", "double", "beat N's 13, and the free stake costs nothing"),
        (FREE, "8 9 8 T T T", "split stand stand", "with a free stake on the new hand"),
        (SPANISH, "6h 9 8h K 7h", "hit", "N's suited 6-7-8 pays 2 to 1"),
        (SPANISH, "K 6 6 5 5", "hit", "N's 21 wins at once"),
        (SPANISH, "6 9 5 K 2", "double surrender", "N rescues the double with 13"),
    ],
)
def test_narration(rules, cards, plays, said):
    table = Table([Player("N", 10, Script(plays))], cards=cards, **rules)
    assert said in "\n".join(map(str, table.play()))


@pytest.mark.parametrize(
    ("rules", "cards", "moves", "said"),
    [
        (FREE, "8 9 8 T T 3", "split stand", "8 3 (hard 11, 1 free stake)"),
        (SPANISH, "6s 9 7s K", "", "Your hand: 7 6 (hard 13), both spades."),
        (SPANISH, "6 9 5 K 2", "double", "Legal moves: stand, surrender."),
    ],
)
def test_prompts(rules, cards, moves, said):
    env = gym.make("CountingBlackjackText-v1", **rules)
    env.reset(options={"cards": cards})
    assert said in [env.step(move)[0] for move in ("bet 1", *moves.split())][-1]


def test_refusals():
    with pytest.raises(ValueError, match="-v1"):
        gym.make(FULL, **FREE)
    with pytest.raises(ValueError, match="no table has it with free stakes"):
        Rules.of("free-bet", rescue=True)
    with pytest.raises(ValueError, match="Spanish deck"):
        Dealt("Ts 9 5 K", **SPANISH)
