"""Counts for side bets, priced on real shoes."""

import numpy as np
import pytest

from blackjack_agents.side_bets.analysis import analyse
from blackjack_agents.side_bets.dealing import deal
from blackjack_env import COUNT_SYSTEMS, Settings
from blackjack_env.game.counts import CountSystem

TWO = Settings().changed(decks=2, penetration=75 / 104, hit_soft_17=True)
SIX = Settings().changed(penetration=260 / 312, hit_soft_17=True)
OVER_UNDER = (2, 2, 1, 0, 0, 0, 0, 0, -1, -1)
# Eliot Jacobson's counts.
PUBLISHED = [
    ("lucky-ladies", "1000/200/25/10/4", TWO, (0, 1, 1, 1, 1, 1, 1, 1, 1, -2), 8),
    ("over-13", None, SIX, OVER_UNDER, 3),
    ("under-13", None, SIX, OVER_UNDER, -5),
    ("buster", "1/3/6/30/100/200", SIX, (-2, -3, -2, 0, 0, 0, 1, 1, 1, 1), 4),
    ("bust-it", None, TWO, (3, 2, 2, 1, 0, -2, 0, -1, -1, -1), 5),
]


def units(found, way="count"):
    return found.priced[way].units_per_100


@pytest.mark.long
@pytest.mark.parametrize(("name", "pays", "table", "tags", "trigger"), PUBLISHED)
def test_its_count_wins_at_least_what_the_published_one_does(name, pays, table, tags, trigger):
    table, level = table.changed(side_bet=name, side_pays=pays), max(map(abs, tags))
    ours, theirs = analyse(table, level=level), analyse(table, CountSystem(tags), trigger)
    assert units(ours, "perfect").value > units(ours).value >= units(theirs).value > 0.3
    assert ours.count.system.balanced
    assert max(map(abs, ours.count.system.tags)) <= level


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "perfect", "apart"),
    [("21+3", 0.116, "suits"), ("perfect-pairs", 0.035, "ranks"), ("lucky-ladies", 0.248, "count")],
)
def test_perfect_counting_agrees_with_an_independent_simulation(name, perfect, apart):
    found = analyse(Settings().changed(side_bet=name))
    assert units(found, "perfect").value == pytest.approx(perfect, rel=0.15)
    assert units(found, apart).value > perfect / 2


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"other_players": 3, "hands": 2},
        {"hole_card": "none"},
        {"show_hole_card": False, "burn_cards": 3},
    ],
)
def test_the_unseen_cards_are_followed_and_hidden_ones_bias_nothing(rules):
    table = TWO.changed(**rules)
    rounds = deal(table.changed(side_bet="over-13"), 20_000, 0)
    is_first, left = np.diff(rounds.shoe, prepend=-1) > 0, rounds.unseen.sum(axis=1)
    assert (rounds.unseen[is_first] == 2).all()
    assert left.min() > 104 - 75
    gone = -np.diff(rounds.unseen.astype(int), axis=0)[~is_first[1:]]
    assert gone.min() == 0
    assert gone.sum(axis=1).min() >= 2 * (table.rules.other_players + table.hands) + 1
    surprise = np.bincount(rounds.shoe, rounds.value - rounds.believed)
    assert surprise.any() == ("burn_cards" in rules)
    assert abs(surprise.mean()) <= 4 * surprise.std() / len(surprise) ** 0.5


def test_a_bet_on_the_dealer_s_hand_makes_the_dealer_play_it_out():
    tables = (TWO.changed(side_bet=name) for name in ("over-13", "buster"))
    usual, played_out = (deal(table, 20_000, 0).shoe[-1] for table in tables)
    assert 1.02 < played_out / usual < 1.1  # more cards a round, and so more shoes


def test_the_errors_are_those_between_seeds():
    table, system = TWO.changed(side_bet="over-13"), CountSystem(OVER_UNDER)
    runs = [units(analyse(table, system, 3, rounds=10_000, seed=seed)) for seed in range(30)]
    spread = np.std([one.value for one in runs], ddof=1)
    assert 0.7 < spread / np.mean([one.se for one in runs]) < 1.4


def test_a_count_that_runs_against_the_bet_is_bet_low():
    table, flipped = (
        TWO.changed(side_bet="under-13"),
        CountSystem(tuple(-tag for tag in OVER_UNDER)),
    )
    low, high = (
        analyse(table, system, rounds=20_000) for system in (CountSystem(OVER_UNDER), flipped)
    )
    assert (low.count.direction, low.count.trigger) == (-1, -high.count.trigger)
    assert units(low) == units(high)
    assert units(low).value > 0.5


def test_an_unbalanced_count_goes_by_its_running_count():
    found = analyse(TWO.changed(side_bet="lucky-ladies"), COUNT_SYSTEMS["ko"], -4, rounds=5000)
    assert found.priced["count"].share_bet.value > 0.6  # it starts at -4, and drifts up


def test_with_a_fresh_shoe_every_round_nothing_bets():
    found = analyse(Settings().changed(side_bet="lucky-lucky", penetration=0), rounds=1000)
    assert (found.count.trigger, units(found, "perfect").value) == (None, 0)
    assert units(found, "always").value == pytest.approx(-100 * found.house_edge)
