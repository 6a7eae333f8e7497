import json
import math

import numpy as np
import pytest

from blackjack_agents import (
    basic_chart,
    dealer_outcomes,
    effects_of_removal,
    index_plays,
    load,
    mean_squares,
    regret,
    round_value,
    solve,
)
from blackjack_env.game.chart import value_name
from blackjack_env.game.rules import Rules
from blackjack_env.solver.squares import Openings
from tests.helpers import REFERENCE, Dealt, reference, reference_charts, reference_rules

SPLITS = {
    "split_4hands_das": {},
    "split_2hands_das": {"max_hands": 2},
    "split_2hands_nodas": {"max_hands": 2, "double_after_split": False},
}


def test_dealer_outcomes():
    for row in reference("dealer_outcomes.csv"):
        table = {"decks": int(row.pop("decks")), "hit_soft_17": row.pop("hit_soft_17") == "true"}
        ours = dealer_outcomes(row.pop("upcard"), **table)
        assert ours == pytest.approx(
            {name: float(chance) for name, chance in row.items()}, abs=1e-9
        )


@pytest.mark.parametrize("case", json.loads((REFERENCE / "action_values.json").read_text()))
def test_action_and_round_values(case):
    table = {"shoe": case["shoe"], "hit_soft_17": case["hit_soft_17"], "surrender": "none"}
    for hand in case["hands"]:
        for name in hand.keys() - {"hand", "upcard"}:
            values = solve(hand["hand"], hand["upcard"], **table, **SPLITS.get(name, {}))
            assert values[name.split("_")[0]] == pytest.approx(hand[name], abs=1e-9)
    assert round_value(**table) == pytest.approx(case["round_ev_4hands"], abs=1e-9)
    assert round_value(**table, max_hands=2) == pytest.approx(case["round_ev_2hands"], abs=1e-9)


@pytest.mark.long
def test_optimal_house_edges():
    for row in reference("house_edges.csv"):
        if row["optimal_house_edge_pct"]:
            edge = -100 * round_value(rules=reference_rules(row))
            assert edge == pytest.approx(float(row["optimal_house_edge_pct"]), abs=0.0002), row


def test_effects_of_removal():
    farmer = [-0.094, 0.069, 0.083, 0.112, 0.143, 0.078, 0.041, -0.008, -0.041, -0.092]
    assert 100 * np.array(effects_of_removal(max_hands=2)) == pytest.approx(farmer, abs=0.0006)


@pytest.mark.long
@pytest.mark.parametrize(("rules", "published"), list(reference_charts()))
def test_generated_charts(rules, published):
    ours = basic_chart(rules)
    assert {hand: ours[hand] for hand in published} == published


@pytest.mark.long
@pytest.mark.parametrize("column", ["s17", "h17"])
def test_generated_indices(column):
    ours = {
        (
            play.hand,
            value_name(play.upcard),
            play.at_or_above.name.lower(),
            play.below.name.lower(),
        ): play.count
        for play in index_plays(hit_soft_17=column == "h17")
    }
    for row in reference("hilo_indices.csv"):
        assert (
            abs(
                ours[row["hand"], row["upcard"], row["at_or_above"], row["below"]]
                - int(row[column])
            )
            <= 1
        )


def orders(counts, length):
    """Each sequence of values that can come next, with its chance."""
    if length == 0:
        yield (), 1.0
        return
    for value in np.flatnonzero(counts):
        rest = np.array(counts) - np.eye(10, dtype=int)[value]
        for later, chance in orders(rest, length - 1):
            yield (value + 1, *later), chance * counts[value] / sum(counts)


def every_way(shoe, known, choose, **keywords):
    """(chance, finished round) for every way the cards can fall after those known."""
    hand = Dealt([*map(value_name, known)], shoe, reward="luck-adjusted", **keywords)
    while not hand.over:
        hand.play(choose(hand))
    if int(hand.cards_used) - (hand.env.rules.cards - sum(shoe)) <= len(known):
        yield 1.0, hand
        return
    left = np.array(shoe) - np.bincount(known, minlength=11)[1:]
    for card, chance in orders(left, 1):
        for later, finished in every_way(shoe, (*known, *card), choose, **keywords):
            yield chance * later, finished


SMALL_SHOE = [2, 0, 0, 0, 1, 2, 0, 2, 0, 6]


@pytest.mark.parametrize("hole_card", ["peek", "none"])
@pytest.mark.parametrize("deal", [(6, 10, 5), (10, 1, 6), (1, 6, 6), (10, 8, 5)])
@pytest.mark.parametrize("first", ["stand", "hit", "double", "surrender"])
def test_brute_force_through_the_environment_agrees(hole_card, deal, first):
    table = {"hole_card": hole_card, "insurance": False, "hit_soft_17": True, "decks": 1}
    optimal = load("optimal", **table)

    def choose(hand):
        return first if len(hand.rewards) == 1 else hand.choice_of(optimal)

    ways = [
        (chance, hand)
        for chance, hand in every_way(SMALL_SHOE, deal, choose, observation="composition", **table)
        if len(hand.rewards) > 1
    ]
    mean = sum(chance * hand.payout for chance, hand in ways) / sum(chance for chance, _ in ways)
    assert mean == pytest.approx(solve(deal[::2], deal[1], SMALL_SHOE, **table)[first], abs=1e-12)
    square = sum(chance * hand.payout**2 for chance, hand in ways) / sum(one for one, _ in ways)
    exact = mean_squares(deal[::2], deal[1], SMALL_SHOE, **table)[first]
    assert square == pytest.approx(exact, abs=1e-12)


@pytest.mark.parametrize(
    ("deal", "table"),
    [
        ((9, 6, 9), {"max_hands": 2}),
        ((10, 6, 10), {"max_hands": 2, "hole_card": "original-bets"}),
        ((1, 9, 1), {}),
        ((9, 1, 9), {"max_hands": 2}),
        ((9, 1, 9), {"max_hands": 3, "hole_card": "none"}),
    ],
)
def test_a_split_s_mean_square_is_near_that_of_brute_force(deal, table):
    shoe, table = [3, 0, 0, 0, 0, 3, 0, 0, 4, 12], table | {"decks": 1, "insurance": False}
    optimal = load("optimal", **table)

    def choose(hand):
        return "split" if "split" in hand.legal else hand.choice_of(optimal)

    ways = every_way(shoe, deal, choose, observation="composition", **table)
    chances, payouts = np.array([(one, hand.payout) for one, hand in ways if hand.rewards[1:]]).T
    found = mean_squares(deal[::2], deal[1], shoe, **table)["split"]
    assert found == pytest.approx(np.average(payouts**2, weights=chances), rel=0.03)


@pytest.mark.parametrize(
    "table", [{}, {"surrender": "early"}, {"charlie": 5, "natural": "black-jack"}]
)
def test_a_round_s_moments_are_those_of_brute_force(table):
    shoe, table = [2, 0, 0, 0, 0, 2, 0, 0, 0, 9], table | {"decks": 1, "max_hands": 1}
    optimal = load("optimal", **table)
    [exact, cautious] = Openings.of(Rules(**table), np.array(shoe, float)).played_for(
        np.array([0, 2.0])
    )
    assert exact[0] == pytest.approx(round_value(shoe, insure=True, **table), abs=1e-12)
    assert (cautious < exact).all()
    if "natural" not in table:  # which goes by suits, and these ways do not
        ways = every_way(
            shoe, (), lambda hand: hand.choice_of(optimal), observation="composition", **table
        )
        assert sum(one * hand.payout**2 for one, hand in ways) == pytest.approx(exact[1], abs=1e-12)


@pytest.mark.parametrize(
    "table",
    [
        {"hole_card": "peek", "show_hole_card": False},
        {"hole_card": "none", "natural": "black-jack", "surrender": "early-ten"},
        {"hole_card": "none", "insurance": False},
        {"hole_card": "peek", "surrender": "early", "other_players": 1, "max_hands": 1},
    ],
)
def test_luck_averages_to_zero_over_every_way_the_cards_can_fall(table):
    def choose(hand):
        total = hand.seen["total"]
        wishes = (
            ["split"] * (total < 20) + ["surrender"] * (total == 17) + ["insure"] * (total > 17)
        )
        wishes += ["decline"] + ["double"] * (total == 19) + ["hit"] * (total < 17) + ["stand"]
        return next(wish for wish in wishes if wish in hand.legal)

    ways = list(every_way([2, 0, 0, 0, 0, 0, 2, 0, 0, 12], (), choose, decks=1, **table))
    lucks = [hand.payout - sum(hand.rewards) for _, hand in ways]
    assert math.fsum(chance for chance, _ in ways) == pytest.approx(1)
    assert np.std(lucks) > 0.3
    assert np.dot([chance for chance, _ in ways], lucks) == pytest.approx(0, abs=1e-12)


def test_offers_and_naturals():
    assert solve("T 6", "A")["insure"] == pytest.approx(1.5 * 95 / 309 - 0.5)
    assert solve("T 6", "T", surrender="early")["decline"] == pytest.approx(-0.5 - 0.5 * 24 / 309)
    assert solve("A K", "T") == {"stand": 1.5}
    assert solve("A K", "T", hole_card="none")["stand"] == pytest.approx(1.5 * (1 - 23 / 309))
    plain = 1 - dealer_outcomes(5, [23, *[24] * 8, 95])["21"]
    assert solve("A K", 5, natural="black-jack")["stand"] == pytest.approx(1.5 / 8 + plain * 7 / 8)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("T", "5"), "two or more cards"),
        (("T T 5", "5"), "not bust"),
        (("5 5", "5", [4, 4, 4, 4, 2, 4, 4, 4, 4, 16]), "need 3 of value 5, but the shoe holds 2"),
        (("T 6", "5", [-1] + [4] * 9), "value A must be"),
        (("T 6", "5", [0, 1, 0, 0, 1, 1, 0, 0, 0, 1]), "too few cards"),
        (("T 6", "A", [1, 0, 0, 0, 0, 1, 0, 0, 0, 9]), "must have a blackjack"),
        (("T X", "5"), "'X' is not a card"),
    ],
)
def test_impossible_questions(arguments, message):
    with pytest.raises(ValueError, match=message):
        solve(*arguments)


def test_optimal_follows_the_cards_and_survives_a_dry_shoe():
    optimal = load("optimal", decks=1)
    small_cards, tens = [4, 4, 4, 4, 4, 1, 0, 0, 0, 2], [0, 0, 0, 0, 0, 1, 1, 0, 0, 9]
    assert Dealt("T T 6", small_cards, **optimal.env_keywords).choice_of(optimal) in (
        "hit",
        "double",
    )
    assert Dealt("T 6 T", tens, **optimal.env_keywords).choice_of(optimal) == "split"
    assert regret("optimal", 300, decks=1, penetration=0.98, other_players=3).total.value == 0
