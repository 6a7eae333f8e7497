"""Hands at a table, with each rule tried on both sides."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from blackjack_env import Action
from tests.helpers import BET_ONE, FULL, PLAY, Dealt

EUROPE = {"hole_card": "none"}
ORIGINAL = {"hole_card": "original-bets"}
CHARLIE, PUSH_22 = {"charlie": 5}, {"dealer_22_pushes": True}
ANY_CARDS = {"double_any_cards": True}
JACKS = {"natural": "black-jack"}


@pytest.mark.parametrize(
    ("rules", "cards", "actions", "payout", "cards_used"),
    [
        ({}, "A 7 T 7 7", "", 1.5, 4),
        ({"blackjack_pays": 1.2}, "A 7 T 7", "", 1.2, 4),
        ({}, "7 T 7 A 7", "", -1, 4),
        ({}, "A T T A", "", 0, 4),
        ({"hole_card": "none"}, "A T A T T A", "split", -2, 6),
        ({}, "7 9 7 T 7", "hit", 1, 5),
        ({}, "T 6 6 T T T", "hit", -1, 5),
        ({}, "6 6 5 5 T T", "double", 0, 6),
        ({}, "6 6 5 T 2 T", "double", 2, 6),
        ({}, "T 6 2 T T", "double", -2, 5),
        ({}, "9 4 2 T A 7 A 3", "hit hit hit stand", 1, 8),
        ({}, "T 4 8 A 7 7", "stand", -1, 6),
        ({}, "T 6 7 A 4", "stand", 0, 4),
        ({"hit_soft_17": True}, "T 6 7 A 4", "stand", -1, 5),
        ({"hit_soft_17": True}, "T 7 7 T 4", "stand", 0, 4),
        ({}, "A 9 A T T T", "split", 2, 6),
        ({}, "A 9 A T T 5", "split", 0, 6),
        ({}, "A 9 A T A T", "split", 0, 6),
        ({"resplit_aces": True}, "A 9 A T A T T T", "split split", 3, 8),
        ({"hit_split_aces": True}, "A 9 A T 5 4 T", "split hit stand", 2, 7),
        ({}, "K 9 Q T A A", "split", 2, 6),
        ({}, "8 6 8 T 3 T T T", "split double stand", 3, 8),
        ({}, "8 6 8 T 7 T 7 T", "split hit hit", -2, 8),
        ({}, "T A 9 T", "insure", 0, 4),
        ({}, "T A 9 T", "decline", -1, 4),
        ({}, "T A T 8", "insure stand", 0.5, 4),
        ({}, "A A T T", "insure", 1, 4),
        ({}, "A A T 5", "insure", 1, 4),
        ({"insurance": False}, "T A 9 T", "", -1, 4),
        ({}, "T T 6 5", "surrender", -0.5, 4),
        ({}, "T A 6 5", "insure surrender", -1, 4),
        ({"surrender": "early"}, "T A 6 T", "surrender", -0.5, 4),
        ({"surrender": "early"}, "T A 6 T", "decline decline", -1, 4),
        ({"surrender": "early"}, "T T 6 5", "decline surrender", -0.5, 4),
        ({"surrender": "early-ten"}, "T T 6 A", "surrender", -0.5, 4),
        ({"surrender": "early-ten"}, "T A 6 T", "decline", -1, 4),
        (EUROPE, "6 T 5 T A", "double", -2, 5),
        (EUROPE, "8 T 8 T T A", "split stand stand", -2, 6),
        (EUROPE, "T T 6 A", "surrender", -1, 4),
        (EUROPE, "T T 6 5", "surrender", -0.5, 4),
        (EUROPE, "T 9 6 5", "surrender", -0.5, 3),
        (EUROPE, "T T 6 T", "hit", -1, 4),
        (EUROPE, "T A 6 T T", "insure hit", 0, 5),
        (EUROPE, "A T T A", "", 0, 4),
        (EUROPE, "A T T 5 6", "", 1.5, 4),
        (EUROPE, "A 7 T", "", 1.5, 3),
        (EUROPE | {"surrender": "early"}, "T T 6 A", "surrender", -0.5, 3),
        (ORIGINAL, "6 T 5 T A", "double", -1, 5),
        (ORIGINAL, "6 T 5 2 T", "double", -2, 5),
        (ORIGINAL, "8 T 8 7 T 7 T A", "split hit hit", -1, 8),
        (ORIGINAL, "8 T 8 7 T 7 T 9", "split hit hit", -2, 8),
        (ORIGINAL, "T T 6 A", "surrender", -1, 4),
        (ORIGINAL, "6 A 5 T T", "insure double", 0, 5),
        (CHARLIE, "2 T 2 T 2 3 3", "hit hit hit", 1, 7),
        (CHARLIE, "2 T 3 T 4 5 T", "hit hit hit", -1, 7),
        (CHARLIE, "2 T 2 T 2 3 3 4 T", "split hit hit hit stand", 0, 9),
        ({"charlie": 6}, "2 T 2 T 2 3 3", "hit hit hit stand", -1, 7),
        (CHARLIE, "5 T 5 5 5 6 6", "hit hit", 0, 7),
        (CHARLIE | EUROPE, "2 T 2 2 3 3 A", "hit hit hit", -1, 7),
        (ANY_CARDS, "2 9 3 T 6 T", "hit double", 2, 6),
        (ANY_CARDS | CHARLIE, "2 T 2 T 2 3 3", "hit hit double", 2, 7),
        (PUSH_22, "T 6 T 6 T", "stand", 0, 5),
        (PUSH_22, "6 6 5 6 T T", "double", 0, 6),
        (PUSH_22, "T 7 T 6 T", "stand", 1, 5),
        (PUSH_22, "A 6 T 6 T", "", 1.5, 4),
        (PUSH_22, "8 6 8 6 7 T T T", "split hit stand", -1, 8),
        (JACKS, "A 7 Js T", "", 1.5, 4),
        (JACKS, "Jc 7 A T", "", 1.5, 4),
        (JACKS, "A 7 Jh T", "", 1, 4),
        (JACKS, "A 7 Ks 7 7", "", 0, 5),
        (JACKS, "A T Ks A", "", 0, 4),
        ({"other_players": 1}, "T 5 9 T 6 T T", "double", 2, 7),
        ({"other_players": 1}, "8 T 6 8 T T T T T", "stand", 1, 9),
        ({"burn_cards": 3}, "A 7 T 7", "", 1.5, 7),
    ],
)
def test_payout(rules, cards, actions, payout, cards_used):
    hand = Dealt(cards, **rules).play(*actions.split())
    assert (hand.payout, hand.cards_used) == (payout, cards_used)
    assert hand.rewards == [0] * len(actions.split()) + [payout]
    assert hand.observation in hand.env.observation_space


@pytest.mark.parametrize(
    ("rules", "cards", "actions", "legal"),
    [
        ({}, "8 6 8 T", "", "stand hit double split surrender"),
        ({}, "8 6 8 T 3", "split", "stand hit double"),
        ({"double_after_split": False}, "8 6 8 T 3", "split", "stand hit"),
        ({}, "4 9 4 T T", "hit", "stand hit"),
        (ANY_CARDS, "4 9 4 T 3", "hit", "stand hit double"),
        (ANY_CARDS | {"double_on": "9-11"}, "4 9 4 T 4", "hit", "stand hit"),
        (ANY_CARDS, "4 6 4 T 2 5", "split hit", "stand hit double"),
        (ANY_CARDS | {"double_after_split": False}, "4 6 4 T 2 5", "split hit", "stand hit"),
        (ANY_CARDS | {"hit_split_aces": True}, "A 6 A T 2 3", "split hit", "stand hit"),
        ({}, "K 6 Q T", "", "stand hit double split surrender"),
        ({"max_hands": 1}, "A 6 A T", "", "stand hit double surrender"),
        ({"max_hands": 2}, "8 6 8 T 8", "split", "stand hit double"),
        ({"max_hands": 3}, "8 6 8 T 8", "split", "stand hit double split"),
        ({}, "8 6 8 T 8 8 8", "split split split", "stand hit double"),
        ({"resplit_aces": True}, "A 6 A T A", "split", "stand split"),
        ({"hit_split_aces": True}, "A 6 A T A", "split", "stand hit"),
        ({}, "T A 6 7", "", "insure decline"),
        ({"surrender": "none"}, "T T 6 7", "", "stand hit double"),
        ({"surrender": "early"}, "T T 6 7", "", "surrender decline"),
        ({"surrender": "early"}, "T 9 6 7", "", "stand hit double surrender"),
        ({"double_on": "9-11"}, "5 6 4 T", "", "stand hit double surrender"),
        ({"double_on": "9-11"}, "5 6 3 T", "", "stand hit surrender"),
        ({"double_on": "9-11"}, "A 6 8 T", "", "stand hit surrender"),
        ({"double_on": "9-11"}, "T 6 2 T", "", "stand hit surrender"),
        ({"double_on": "10-11"}, "5 6 4 T", "", "stand hit surrender"),
        ({"double_on": "10-11"}, "6 6 4 T", "", "stand hit double surrender"),
        ({"double_on": "none"}, "6 6 5 T", "", "stand hit surrender"),
        ({"episode": "trip", "bankroll": 1.9}, "8 6 8 T", "", "stand hit surrender"),
        ({"episode": "trip", "bankroll": 2}, "8 6 8 T 8", "split", "stand hit"),
        ({"episode": "trip", "bankroll": 1.4}, "8 A 8 5", "", "decline"),
        ({"episode": "trip", "bankroll": 2}, "8 A 8 5", "insure", "stand hit surrender"),
    ],
)
def test_legal_actions(rules, cards, actions, legal):
    assert Dealt(cards, **rules).play(*actions.split()).legal == set(legal.split())


def test_several_aces():
    hand = Dealt("9 4 2 T A 7 A 3")
    totals = [(hand.play("hit").seen["total"], hand.seen["soft"]) for _ in range(3)]
    assert totals == [(12, False), (19, False), (20, False)]
    pair = Dealt("A 6 A T", max_hands=1).seen
    assert (pair["total"], pair["soft"]) == (12, True)


@pytest.mark.parametrize("reward", ["payout", "luck-adjusted"])
def test_the_hole_card_is_secret(reward):
    keywords = {"observation": "composition", "render_mode": "rgb_array", "reward": reward}
    ten, six = (Dealt(f"5 9 4 {hole} 2", **keywords).play("hit") for hole in "T6")
    np.testing.assert_equal(
        (ten.observation, ten.info, ten.rewards), (six.observation, six.info, six.rewards)
    )
    assert np.array_equal(ten.env.render(), six.env.render())
    assert ten.info["running_count"] == 3


@pytest.mark.parametrize(("shown", "count"), [(True, 0), (False, -1)])
def test_the_hole_card_counts_once_shown(shown, count):
    assert Dealt("T 9 6 5 T", show_hole_card=shown).play("hit").info["running_count"] == count


def test_burnt_cards_are_not_counted():
    env = gym.make(FULL, burn_cards=20)
    assert env.decode(env.reset(seed=0)[0])["depth"] == env.reset()[1]["running_count"] == 0
    assert env.tables._records[0].shoe.dealt == 20


def test_the_bet_precedes_the_deal():
    env = gym.make(FULL, observation="composition")
    low, high = (env.reset(options={"cards": cards})[0] for cards in ("2 3 4 5", "T T T T"))
    assert np.array_equal(low, high)


@pytest.mark.parametrize(("cut", "shuffles"), [(4, True), (5, False), (0, True)])
def test_the_shuffle_comes_once_the_cut_is_reached(cut, shuffles):
    hand = Dealt("T T T T", decks=1, penetration=cut / 52).play("stand")
    assert hand.env.reset()[1]["running_count"] == (0 if shuffles else -4)


def test_a_round_with_nothing_to_decide_takes_one_step():
    env = gym.make(PLAY)
    _, info = env.reset(options={"cards": "A 7 T 7"})
    assert info["action_mask"].tolist() == [1, 0, 0, 0, 0, 0, 0]
    assert env.step(Action.STAND)[1:3] == (1.5, True)


def test_stepping_after_the_end_deals_nothing():
    hand = Dealt("A 7 T 7")
    with pytest.raises(ResetNeeded, match="call reset"):
        hand.step(BET_ONE)
    assert hand.cards_used == 4


def test_reset_keeps_the_shoe_and_discards_the_round():
    hand = Dealt("5 6 4 T")
    observation, info = hand.env.reset()
    assert (hand.env.decode(observation)["phase"], info["running_count"]) == ("bet", 3)


@pytest.mark.parametrize("cards", ["T T 6 7", "T A 6 7"])
def test_an_illegal_action_falls_back_or_raises(cards):
    lenient, strict = Dealt(cards), Dealt(cards, illegal="raise")
    lenient.step(Action.SPLIT)
    assert lenient.info["illegal_action"]
    with pytest.raises(ValueError, match="illegal action SPLIT"):
        strict.step(Action.SPLIT)
    strict.play("decline" if "decline" in strict.legal else "stand")
    assert np.array_equal(lenient.observation, strict.observation)


def test_an_illegal_bet_is_the_smallest_above_zero():
    env = gym.make(FULL, bets=(0, 5, 10))
    env.reset(options={"cards": "A 7 T 7"})
    *_, info = env.step(Action.HIT)
    assert (info["payout"], info["illegal_action"]) == (7.5, True)


def test_sitting_out_watches_a_stand_in():
    env = gym.make(FULL, bets=(0, 1))
    env.reset(options={"cards": "5 6 6 T 2 5"})
    _, reward, over, _, info = env.step(BET_ONE)
    assert (reward, over, info["payout"], info["running_count"]) == (0, True, 0, 4)


def test_risk_aversion_is_charged_on_the_bet():
    env = gym.make(FULL, risk_aversion=0.01)
    env.reset(options={"cards": "T 9 T 8"})
    assert env.step(BET_ONE + 3)[1] == pytest.approx(-0.16)
    assert env.step(Action.STAND)[1] == 4


def test_a_trip_ends_in_ruin_or_at_its_last_round():
    trip = Dealt("7 T 7 A 7 T 7 A", episode="trip", bankroll=2.5)
    assert trip.seen["bankroll"] == pytest.approx(1.5)
    assert trip.info["action_mask"][BET_ONE:].tolist() == [1, 0, 0, 0, 0, 0, 0, 0]
    assert trip.env.step(BET_ONE)[2:4] == (True, False)
    short = Dealt("A 7 T 7 A 7 T 7", episode="trip", bankroll=10, max_rounds=2)
    assert short.env.step(BET_ONE)[2:4] == (False, True)
    assert short.env.decode(short.env.reset()[0])["bankroll"] == 10


def test_a_shoe_episode_ends_at_the_cut():
    hand = Dealt("A 7 T 7 A 7 T 7", episode="shoe", decks=1, penetration=8 / 52)
    assert not hand.over
    hand.step(BET_ONE)
    assert hand.over


def test_the_cards_observation_shows_each_card_once():
    hand = Dealt("5 9 4 T 2", observation="cards")
    assert hand.seen["shown"] == [0, 0, 0, 1, 1, 0, 0, 0, 1, 0]
    assert hand.play("hit").seen["shown"] == [0, 1, 0, 0, 0, 0, 0, 0, 0, 0]
    assert hand.play("stand").seen["shown"] == [0] * 9 + [1]
    assert "running_count" not in hand.seen
