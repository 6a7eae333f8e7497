"""A layout travels with its rows, and bare rows are never mistaken for others."""

import contextlib

import gymnasium as gym
import numpy as np
import pytest

from blackjack_env import Player, Sight, Table, aec_env
from blackjack_env.game.settings import OBSERVATIONS
from blackjack_env.observation.conversion import convert
from blackjack_env.observation.released import layout_of_width
from tests.helpers import BET_ONE, FULL, FULL_V1


def batch(env_id, **keywords):
    """The environment, and some of its observations in the middle of rounds and shoes."""
    env = gym.make_vec(env_id, 200, episode="shoe", **keywords)
    random, (rows, info) = np.random.default_rng(0), env.reset(seed=[*range(200)])
    for _ in range(12):
        mask = info["action_mask"]
        rows, *_, info = env.step(((1 + random.random(mask.shape)) * mask).argmax(axis=1))
    return env, rows


@pytest.mark.parametrize("env_id", [FULL, FULL_V1])
@pytest.mark.parametrize("kind", OBSERVATIONS)
def test_bare_rows_are_recognised_only_as_they_were_given(env_id, kind):
    env, rows = batch(env_id, observation=kind)
    assert (Sight(rows).layout.version, Sight(rows).kind) == (env.version, kind)
    own = Sight(rows).layout.ordered_slots
    for extra in range(1, 13):
        widened = np.hstack([rows, np.full((len(rows), extra), 0.37, np.float32)])
        with contextlib.suppress(ValueError):  # if it is not refused, no feature has moved
            assert Sight(widened).layout.ordered_slots[: len(own)] == own
    with pytest.raises(ValueError, match="normalised"):
        Sight(rows - rows.mean(axis=0))


@pytest.mark.parametrize("env_id", [FULL, FULL_V1])
def test_cards_with_two_more_columns_are_not_the_composition(env_id):
    _, rows = batch(env_id, observation="cards")
    assert layout_of_width(rows.shape[1] + 2).contents.kind == "composition"
    with pytest.raises(ValueError, match="widened"):
        Sight(np.pad(rows, ((0, 0), (0, 2))))


@pytest.mark.parametrize("kind", OBSERVATIONS)
def test_the_conversion_to_v0_is_what_v0_gives(kind):
    table = {"observation": kind, "bets": (0, 2.5, 7, 30)}
    (old, old_rows), (new, _) = batch(FULL, **table), batch(FULL_V1, **table)
    new_rows = old.tables.copy_for(old.settings, new.layout).sight
    assert np.array_equal(convert(new_rows, old.layout).rows, old_rows)

    back = convert(Sight(old_rows, old.layout), new.layout)
    whole_round_shown = (back.splits == 0) & ~new_rows.insured & ~back.betting
    assert np.array_equal(back.rows[whole_round_shown], new_rows.rows[whole_round_shown])


def test_with_its_layout_a_sight_has_the_bet_in_money():
    env, rows = batch(FULL_V1, bets=(5, 35, 300))
    assert set(Sight(rows, env.layout).bet) == {0, 5, 35, 300}
    assert Sight(rows).bet.max() == pytest.approx(1)


def test_at_a_narrated_table_an_agent_sees_its_other_spots():
    class Stands:
        seen = []  # noqa: RUF012

        def predict(self, observation, action_masks):
            self.seen.append(observation[0])
            return action_masks.argmax(axis=1)

    cards, table = "9 T 5 7 9 6 8 T T", {"hands": 2, "other_players": 1}
    list(Table([Player("North", agent=Stands())], cards=cards, **table).play())
    env = gym.make(FULL_V1, **table)
    given = [env.reset(options={"cards": cards})[0], env.step(BET_ONE)[0], env.step(0)[0]]
    assert np.array_equal(Stands.seen, given)
    assert Sight(np.array(given)).other_totals[:, 0].tolist() == [0, 13, 16]


@pytest.mark.parametrize("make", [lambda **table: gym.make(FULL_V1, **table), aec_env])
def test_no_true_count_is_rendered_for_an_unbalanced_system(make):
    for count, shows in (("ko", False), ("hi-lo", True)):
        env = make(count=count, render_mode="ansi")
        env.reset(seed=0)
        assert ("true count" in env.render()) == shows
