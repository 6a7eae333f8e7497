"""Ideas that both the kernel and Python need, each tested against its twin."""

import hashlib

import numpy as np
import pytest

from blackjack_agents import load
from blackjack_agents.parts import masks_of
from blackjack_agents.players.chart_agent import chart_rows
from blackjack_agents.side_count import count_indexes
from blackjack_env import PRESETS, Action, Hand, Settings, Sight
from blackjack_env.batches.move_by_move import OneTable
from blackjack_env.batches.tables import STATE_VERSION, Tables
from blackjack_env.batches.views import Outcome
from blackjack_env.engine import luck_tables
from blackjack_env.game.chart import SPECIAL
from blackjack_env.kernel import state
from blackjack_env.kernel.codes import FIRST_BET, FULL_SHARES
from blackjack_env.kernel.compiler import compiler
from blackjack_env.kernel.hands import completes_blackjack
from blackjack_env.kernel.keys import chart_row
from blackjack_env.kernel.record_types import dtype_of
from blackjack_env.observation.features import FEATURES
from blackjack_env.observation.sight import encode
from blackjack_env.solver.hands import UpcardSolver


def situations(size=400, steps=30, **keywords):
    """Tables after each of some random legal steps, and what they show."""
    tables, random = Tables(Settings().changed(**keywords), size), np.random.default_rng(0)
    tables.seed(0)
    tables.reset()
    for _ in range(steps):
        yield tables, Sight(tables.observations.copy(), tables.layout)
        tables.step(((1 + random.random(tables.masks.shape)) * tables.masks).argmax(axis=1))


@compiler()
def row_in_the_kernel(total, soft, pair, legal):
    return chart_row(0, total, soft, pair, legal)


@compiler()
def needed_in_the_kernel(upcard):
    return completes_blackjack(upcard)


@pytest.mark.parametrize("count", ["hi-lo", "ko"])
def test_the_index_of_a_count(count):
    at_the_bet, compared = np.zeros(400, int), 0
    for tables, sight in situations(count=count, decks=1, episode="shoe"):
        over = np.flatnonzero(tables.outcome.round_over)
        assert np.array_equal(tables.finished_rounds(over)["count"], at_the_bet[over])
        at_the_bet[sight.betting] = count_indexes(sight, tables.settings)[sight.betting]
        compared += len(over)
    assert compared > 1000


@pytest.mark.parametrize("rules", [*PRESETS.values(), {"double_on": "9-11"}, {"max_hands": 1}])
def test_the_legal_plays_and_the_row_of_two_cards(rules):
    compared = 0
    for tables, sight in situations(200, 8, rules=rules):
        for at in np.flatnonzero((sight.cards == 2) & (sight.splits == 0) & sight.legal[:, 0]):
            total, soft, pair = int(sight.total[at]), bool(sight.soft[at]), bool(sight.pair[at])
            against = UpcardSolver(tables.settings.rules, int(sight.upcard[at]))
            plays = against.opening_plays(total - 10 * soft, soft, pair)
            assert plays == np.flatnonzero(sight.legal[at]).tolist()
            assert against.needed == needed_in_the_kernel(against.value)
            row = row_in_the_kernel(total, soft, pair, sum(1 << play for play in plays))
            found = chart_rows(sight.only([at]))[0]
            assert row == (SPECIAL[found][1] if found in SPECIAL else found)
            compared += 1
    assert compared > 100


def test_an_agent_with_no_mask_works_out_the_kernel_s():
    agent = load("basic")
    for tables, sight in situations(surrender="early"):
        assert np.array_equal(masks_of(sight, agent.settings), tables.masks)


@pytest.mark.parametrize("kind", ["basic", "count", "composition", "cards"])
def test_encoding_what_is_read_gives_what_the_kernel_wrote(kind):
    for _, sight in situations(5, observation=kind, episode="trip", bankroll=50):
        read = {name: getattr(sight, name) for name in sight.layout.slots}
        assert encode(sight.layout, 5, **read).rows == pytest.approx(sight.rows, abs=1e-6)


def test_the_kernel_has_a_slot_for_each_feature():
    assert dtype_of(state.FeatureSlots).names == tuple(FEATURES)


def test_the_unseen_cards():
    full = np.array(Settings().rules.full_shoe)
    assert full / full.sum() == pytest.approx(FULL_SHARES)
    for tables, sight in situations(observation="composition", show_hole_card=False):
        assert np.array_equal(sight.unseen(full.sum()), tables.unseen)


def test_a_total():
    for cards in np.random.default_rng(0).integers(1, 8, (200, 3)).tolist():
        assert luck_tables._total(sum(cards), 1 in cards) == Hand(cards).total


def test_a_table_s_fallback_is_the_environment_s():
    table = OneTable(Settings(bets=(0, 2, 50)), 1)
    table.seed(0)
    table.open_betting([10])
    assert [table.bet(0, action) for action in (Action.HIT, FIRST_BET, FIRST_BET + 2)] == [2, 0, 2]


def test_an_outcome_is_a_report():
    assert Outcome._fields == dtype_of(state.StepResult).names


def test_a_new_record_layout_is_a_new_state_version():
    layout = hashlib.sha256(str(dtype_of(state.Table).descr).encode()).hexdigest()[:8]
    assert (STATE_VERSION, layout) == (2, "85b51ca2")
