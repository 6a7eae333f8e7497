"""Exact values, against other people's and against counting every deal."""

import csv
import itertools

import numpy as np
import pytest

from blackjack_agents import side_bet_value
from blackjack_env import Rules
from blackjack_env.game.side_bets.odds import Odds
from blackjack_env.game.side_bets.side_bet import KNOWN
from tests.helpers import REFERENCE

ROWS = [*csv.DictReader((REFERENCE / "side_bet_edges.csv").read_text().splitlines())]
TEN_RICH = np.loadtxt(
    REFERENCE / "ten_rich_shoe.csv", int, delimiter=",", skiprows=1, usecols=range(1, 14)
)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: " ".join([*row.values()][:4]))
def test_the_reference_edges(row):
    shoe = TEN_RICH if row["shoe"] == "ten-rich" else None
    rules = {"side_pays": row["pays"], "hit_soft_17": row["hit_soft_17"] == "true"}
    edge = -100 * side_bet_value(shoe, side_bet=row["bet"], **rules)
    assert edge == pytest.approx(float(row["house_edge_pct"]), abs=0.0001)


def test_every_known_bet_has_a_reference():
    assert {row["bet"] for row in ROWS} == set(KNOWN)


def shoe_of(cards):
    shoe = np.zeros((4, 13), int)
    for rank, suit in cards:
        shoe["shdc".index(suit), "A23456789TJQK".index(rank)] += 1
    return shoe


def value(card):
    return min("A23456789TJQK".index(card[0]) + 1, 10)


def total(cards):
    hard = sum(map(value, cards))
    return hard + 10 * (1 in map(value, cards) and hard <= 11)


def lucky_ladies(cards):
    first, second, *dealer = cards[:4]
    if first == second == "Qh":
        return 1000 if total(dealer) == 21 else 125
    if total([first, second]) != 20:
        return -1
    return 19 if first == second else 9 if first[1] == second[1] else 4


def dealer_s_hand(cards):
    return next(cards[:end] for end in range(2, 9) if total(cards[:end]) >= 17)


def buster(cards):
    hand = dealer_s_hand(cards)
    return (2, 2, 4, 12, 50, 250)[len(hand) - 3] if total(hand) > 21 else -1


def bust_it(cards):
    hand = dealer_s_hand(cards)
    if len(hand) != 3 or total(hand) <= 21:
        return -1
    if all(card[0] == "8" for card in hand) and len({card[1] in "hd" for card in hand}) == 1:
        return 200 if len(set(hand)) == 1 else 50
    return (15, 9, 7, 5, 3)[value(hand[2]) - 6]


@pytest.mark.parametrize(
    ("name", "cards", "pays"),
    [
        ("lucky-ladies", "Qh Qh Qh As 9s Kh Ah", lucky_ladies),
        ("buster", "2s 2h 3c As 6d Kh 9c", buster),
        ("bust-it", "8h 8h 8h 8d 8s Kc 6c", bust_it),
    ],
)
def test_it_is_the_mean_over_every_order_of_a_small_shoe(name, cards, pays):
    mean = np.mean([pays(order) for order in itertools.permutations(cards.split())])
    by_code = shoe_of(cards.split())[::-1].T.reshape(1, -1)
    assert Odds(Rules(side_bet=name).offered, False).values(by_code)[0] == pytest.approx(
        mean, abs=1e-12
    )


def test_many_shoes_at_once_are_each_as_alone():
    odds, shoes = (
        Odds(Rules(side_bet="21+3").offered, False),
        np.random.default_rng(0).integers(0, 7, (600, 52)),
    )
    together = odds.values(shoes)
    for place in (0, 255, 256, 599):
        assert together[place] == pytest.approx((odds.pays + 1) @ odds.chances(shoes[place]) - 1)


@pytest.mark.parametrize(
    ("shoe", "cause"),
    [
        ([24] * 9 + [96], "4 rows of 13"),
        (np.ones((13, 4)), "4 rows of 13"),
        (-np.ones((4, 13)), "at least 0"),
        (np.full((4, 13), 0.5), "whole numbers"),
        (shoe_of(["As", "Kh"]), "has 2 cards, and this bet can need 3"),
    ],
)
def test_a_shoe_that_is_none_is_refused(shoe, cause):
    with pytest.raises(ValueError, match=cause):
        side_bet_value(shoe, side_bet="21+3")
