"""The solver at Free Bet and Spanish 21, against other analysers, brute force and simulation."""

import numpy as np
import pytest

from benchmarks.games import other_players_charts
from blackjack_agents import evaluate, load, mean_squares, regret, round_value, solve
from blackjack_env.game.basic_strategy import VARIANTS
from tests.agents.solver.test_solver import every_way
from tests.helpers import Dealt, reference

FREE = {"rules": "free-bet", "decks": 1, "insurance": False}
SPANISH = FREE | {"rules": "spanish-21"}


@pytest.mark.parametrize("row", reference("game_edges.csv"))
def test_house_edges(row):
    table = {"hit_soft_17": row["hit_soft_17"] == "true", "surrender": row["surrender"]}
    table |= {"rescue": False} if row["other_change"] else {}
    edge = -100 * round_value(rules=row["game"], decks=int(row["decks"]), **table)
    slack = 0.002 if row["game"] == "free-bet" else 0.01
    assert edge == pytest.approx(float(row["optimal_house_edge_pct"]), abs=slack)


def test_free_bet_s_values():
    for row in reference("free_bet_values.csv"):
        hand, upcard, free = row.pop("hand"), row.pop("upcard"), row.pop("free_stake") == "true"
        values = solve(hand, upcard, rules="free-bet", free_stake=free)
        assert {play: values[play] for play in row} == pytest.approx(
            {play: float(value) for play, value in row.items()}, abs=1e-6
        )


@pytest.mark.parametrize("hole_card", ["peek", "none", "original-bets"])
@pytest.mark.parametrize("first", ["stand", "hit", "double"])
@pytest.mark.parametrize(
    ("table", "shoe", "deal"),
    [
        (FREE, [1, 0, 0, 0, 2, 3, 0, 0, 0, 8], (6, 10, 5)),
        (FREE, [1, 0, 0, 0, 2, 3, 0, 0, 0, 8], (1, 6, 6)),
        (SPANISH, [1, 0, 4, 0, 0, 0, 0, 0, 2, 8], (3, 10, 3)),
        (SPANISH, [1, 0, 4, 0, 0, 0, 0, 0, 2, 8], (9, 1, 3)),
    ],
)
def test_brute_force_agrees(table, shoe, deal, first, hole_card):
    table = table | {"hole_card": hole_card, "max_hands": 1}
    optimal = load("optimal", **table)

    def choose(hand):
        return first if len(hand.rewards) == 1 else hand.choice_of(optimal)

    ways = every_way(shoe, deal, choose, observation="composition", **table)
    chances, payouts = np.array([(one, hand.payout) for one, hand in ways if hand.rewards[1:]]).T
    for power, exact in enumerate((solve, mean_squares), start=1):
        found = exact(deal[::2], deal[1], shoe, **table)[first]
        assert found == pytest.approx(np.average(payouts**power, weights=chances), abs=1e-12)


@pytest.mark.parametrize("max_hands", [2, 3, 4])
def test_a_free_split_is_worth_what_brute_force_finds(max_hands):
    shoe, table = [0, 0, 0, 0, 0, 0, 0, 1, 4, 14], FREE | {"max_hands": max_hands}

    def choose(hand):
        return "split" if "split" in hand.legal else "stand"

    ways = every_way(shoe, (9, 8, 9), choose, **table)
    mean = sum(chance * hand.payout for chance, hand in ways)
    assert mean == pytest.approx(solve("9 9", 8, shoe, **table)["split"], abs=1e-12)


@pytest.mark.parametrize("hand", ["6s 7s", "6h 7h", "6h 7s"])
def test_a_bonus_goes_by_the_hand_s_suits(hand):
    """Each of the four eights makes 21, and any other card busts."""
    shoe, table = [0, 0, 0, 0, 0, 1, 1, 4, 1, 9], SPANISH | {"hole_card": "none"}
    first, second = hand.split()
    won = [Dealt([first, "9", second, f"8{suit}"], **table).play("hit").payout for suit in "cdhs"]
    assert solve(hand, 9, shoe, **table)["hit"] == pytest.approx((sum(won) - 9) / 13)


@pytest.mark.parametrize(
    ("table", "shoe"),
    [
        (FREE | {"max_hands": 2}, [0, 0, 0, 0, 3, 1, 0, 0, 0, 11]),
        (FREE | {"max_hands": 2, "hole_card": "none"}, [1, 0, 0, 0, 0, 0, 0, 0, 3, 12]),
        (SPANISH | {"max_hands": 1}, [1, 0, 4, 0, 0, 0, 0, 0, 1, 9]),
        (SPANISH | {"max_hands": 1, "hole_card": "none"}, [1, 0, 4, 0, 0, 0, 0, 0, 1, 9]),
    ],
)
def test_luck_has_a_mean_of_zero(table, shoe):
    def choose(hand):
        seen = hand.seen
        wishes = ["split"] * (seen["total"] < 20) + ["double"] * (seen["total"] in (11, 13))
        wishes += ["hit"] * (seen["total"] < 19) + ["surrender"] * (seen["total"] == 16)
        return next(wish for wish in [*wishes, "stand"] if wish in hand.legal)

    ways = every_way(shoe, (), choose, **table)
    chances, payouts, rewards = np.array([(p, one.payout, sum(one.rewards)) for p, one in ways]).T
    assert chances.sum() == pytest.approx(1)
    assert chances @ (payouts - rewards) == pytest.approx(0, abs=1e-12)
    assert chances @ (payouts - rewards) ** 2 > 0.1


@pytest.mark.parametrize("estimator", ["payout", "luck-adjusted"])
@pytest.mark.parametrize(
    "table",
    [
        {"rules": "free-bet"},
        {"rules": "free-bet", "decks": 8, "hit_soft_17": False, "surrender": "late"},
        {"rules": "spanish-21"},
        {"rules": "spanish-21", "decks": 8, "hole_card": "none", "other_players": 2},
    ],
)
def test_basic_strategy_wins_nearly_the_exact_optimum(table, estimator):
    """A chart gives up under 0.005 points to play by the exact cards, at six decks or more."""
    edge = evaluate("basic", 1_000_000, penetration=0, estimator=estimator, **table).edge
    assert -4 * edge.se - 0.00005 < edge.value - round_value(**table) < 4 * edge.se


@pytest.mark.parametrize("game", ["free-bet", "spanish-21"])
def test_regret(game):
    assert regret("optimal", 500, rules=game).total.value == 0
    assert 0 < regret("basic", 2000, rules=game).total.value < 0.005


def test_other_players_follow_the_solver_s_charts():
    assert {path.name: path.read_text() for path in VARIANTS.iterdir()} == other_players_charts()


@pytest.mark.parametrize(
    ("hand", "changes", "plays"),
    [
        ("A A", {}, {"stand", "split"}),
        ("A A", {"resplit_aces": False}, {"stand"}),
        ("A A", {"hit_split_aces": True}, {"stand", "hit", "split"}),
        ("8 8", {"max_hands": 2}, {"stand", "hit", "double"}),
    ],
)
def test_a_free_hand_has_only_a_split_hand_s_plays(hand, changes, plays):
    assert solve(hand, "6", rules="free-bet", free_stake=True, **changes).keys() == plays


def test_a_bettor_s_cards_are_played_by_the_table_s_own_chart():
    table = {"rules": "free-bet", "free_doubles": False, "bets": [1]}
    charts = (load(name, **table).parts.player.chart for name in ("basic", "perfect-side-bets"))
    assert np.array_equal(*charts)
