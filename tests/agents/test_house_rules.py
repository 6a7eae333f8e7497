"""Rules that no printed chart covers, from the solver to the card."""

import pytest

from blackjack_agents import (
    basic_chart,
    compare,
    dealer_outcomes,
    evaluate,
    load,
    round_value,
    solve,
)
from blackjack_env import Player, Table, events
from blackjack_train.cli import main
from tests.helpers import FULL_V1, Dealt, rule_edges

pytestmark = pytest.mark.filterwarnings("ignore:.*printed chart")
ROWS = list(rule_edges())


@pytest.mark.parametrize(("rules", "row"), ROWS)
def test_the_optimal_edge(rules, row):
    edge = -100 * round_value(rules=rules)
    assert edge == pytest.approx(float(row["optimal_house_edge_pct"]), abs=0.005)


@pytest.mark.parametrize(("rules", "row"), [one for one in ROWS if one[0].hit_soft_17])
def test_the_chart_s_edge(rules, row):
    """benchmarks/house_edges.py has every row, ten times as finely."""
    edge = evaluate("basic", 1_000_000, rules=rules).edge * -100
    assert abs(edge.value - float(row["chart_house_edge_pct"])) < 3 * edge.se + 0.002


def test_the_solver_counts_a_hand_s_cards():
    two, four = solve("T 5", 6, charlie=5), solve("2 3 4 6", 6, charlie=5)
    assert two["stand"] > two["hit"]
    assert four["hit"] == pytest.approx(2 * (6 * 24 - 5) / (312 - 5) - 1)
    assert solve("2 2 2 3 3", 6, charlie=5) == {"stand": 1}
    with pytest.raises(ValueError, match="wins at 5 cards"):
        solve("2 2 2 3 3 4", 6, charlie=5)


def test_original_bets_cost_what_a_peek_does():
    peek, original = (solve("6 5", 10, hole_card=rule) for rule in ("peek", "original-bets"))
    risk = 24 / 309
    assert original == pytest.approx({play: (1 - risk) * peek[play] - risk for play in peek})


def test_a_22_is_parted_from_the_busts():
    usual, pushing = dealer_outcomes(6), dealer_outcomes(6, dealer_22_pushes=True)
    assert pushing["22"] > 0.08
    assert pushing["22"] + pushing["bust"] == pytest.approx(usual["bust"])


@pytest.mark.usefixtures("rough_counters")
def test_a_generated_chart_goes_by_the_number_of_cards(tmp_path):
    chart = basic_chart(charlie=5)
    assert (chart["hard 15"]["6"], chart["hard 15, 1 short"]["6"]) == ("S", "H")
    assert main(f"chart counter --charlie 5 --export {tmp_path}".split()) == 0
    for agent in (load("counter", charlie=5), load(tmp_path), load("optimal", charlie=5)):
        keywords = {"env_id": FULL_V1, **agent.env_keywords}
        assert Dealt("2 6 3 T 4 6", **keywords).play("hit", "hit").choice_of(agent) == "hit"
        assert Dealt("T 6 5 T", **keywords).choice_of(agent) == "stand"
    assert evaluate(tmp_path, 50_000).score == evaluate("counter", 50_000, charlie=5).score


def test_the_generated_chart_beats_the_printed_one():
    table = {"charlie": 5, "penetration": 0, "bets": [1]}
    ours, printed = compare(["counter", "basic"], 1_000_000, **table)
    assert ours.edge.value - printed.edge.value > 0.003


@pytest.mark.parametrize("name", ["basic", "hilo"])
def test_a_printed_chart_says_what_it_does_not_cover(name):
    with pytest.warns(UserWarning, match="does not cover 6-card Charlie or dealer 22 pushes"):
        load(name, charlie=6, dealer_22_pushes=True)


@pytest.mark.parametrize(
    ("rules", "cards", "told"),
    [
        ({"charlie": 5}, "2 T 2 T 2 3 3", "North has 5 cards without a bust, for a Charlie"),
        ({"dealer_22_pushes": True}, "T 6 T 6 T", "The dealer's 22 pushes North's 20 points"),
    ],
)
def test_they_are_narrated_and_drawn(rules, cards, told):
    table = Table([Player("North")], cards=cards, **rules)
    said = list(table.play())
    assert told in map(str, said)
    assert [one.amount for one in said if isinstance(one, events.Paid)] == ["charlie" in rules]
    assert ("Charlie" in table.render("ansi")) == ("charlie" in rules)


def test_the_solver_doubles_on_any_cards():
    assert set(solve("2 3 6", 6)) == {"stand", "hit"}
    later = solve("2 3 6", 6, double_any_cards=True)
    assert set(later) == {"stand", "hit", "double"}
    assert later["double"] == pytest.approx(2 * later["hit"], abs=0.002)


@pytest.mark.parametrize(("hole_card", "back"), [("original-bets", [1]), ("none", [])])
@pytest.mark.filterwarnings("ignore:basic keeps its chart")
def test_a_stake_that_a_blackjack_spares_is_narrated(hole_card, back):
    doubler = Player("North", agent=load("basic", hole_card="original-bets"))
    said = list(Table([doubler], cards="6 T 5 9 A", hole_card=hole_card).play())
    assert [one.amount for one in said if isinstance(one, events.StakesReturned)] == back
