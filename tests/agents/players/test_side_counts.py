import gymnasium as gym
import numpy as np
import pytest

from blackjack_agents import Agent, IndexPlay, as_person, compare, load
from blackjack_agents.indices import choice_of, insurance_at
from blackjack_agents.side_count import SideCount, adjusted_tags
from blackjack_agents.simulation.blocks import play_block
from blackjack_env import Action, Settings
from blackjack_env.game.basic_strategy import basic_strategy
from blackjack_train import invent
from blackjack_train.cli import main
from tests.helpers import BET_V1, Dealt, counter_with

STAND_ON_14 = IndexPlay("hard 14", 10, 2, Action.STAND, Action.HIT)
SURRENDER_14 = IndexPlay("hard 14", 10, 3, Action.SURRENDER, Action.HIT)
RAMP = {1: 2, 3: 8}


def with_sevens(**keywords):
    settings = Settings().changed(**keywords)
    weights = {choice_of(STAND_ON_14): -3, choice_of(insurance_at(3)): -1}
    indices = STAND_ON_14, SURRENDER_14, insurance_at(3)
    side = SideCount((7,), -1, weights)
    return counter_with("mine", settings, basic_strategy(settings.rules), indices, RAMP, side)


@pytest.mark.parametrize(("sevens", "play"), [(4, "hit"), (3, "stand"), (5, "hit")])
def test_a_play_goes_by_its_own_adjusted_count(sevens, play):
    """One deck is unseen, at a running count of 0. A seven too few makes that +3."""
    unseen = np.array([4, 4, 4, 4, 4, 4, sevens, 8 - sevens, 4, 16])
    shoe = unseen + np.bincount([10, 10, 4], minlength=11)[1:]
    agent = with_sevens()
    hand = Dealt(["10", "10", "4", "9"], shoe.tolist(), **agent.env_keywords)
    assert hand.info["true_count"] == 0
    assert hand.choice_of(agent) == play


def test_a_side_count_bets_as_the_one_count_with_its_adjusted_tags():
    aces = SideCount((1,), 2)
    settings, chart = Settings(count="hi-opt-ii"), basic_strategy(Settings().rules)
    two_counts = counter_with("", settings, chart, (), RAMP, aces)
    tags = adjusted_tags(
        settings.count_system.tags, aces.values, aces.bet, settings.rules.one_deck.shares
    )
    one_count = counter_with("", Settings(count=tags), chart, (), RAMP)
    two, one = (play_block(agent, 20_000, 0, 0, "payout")[0] for agent in (two_counts, one_count))
    assert (two["count"] == one["count"]).mean() > 0.97  # but for rounding error at whole counts
    assert np.abs(two["count"].astype(int) - one["count"]).max() == 1
    assert len(set(two["bet"])) == 3


@pytest.mark.parametrize(
    "table", [{}, {"true_count": "round", "deck_resolution": 0.5, "other_players": 2, "decks": 2}]
)
def test_the_kernel_plays_a_side_count_as_predict_does(table):
    agent = with_sevens(**table)
    in_kernel, asked = (
        play_block(one, 20_000, 0, 0, "luck-adjusted")[0] for one in (agent, as_person(agent))
    )
    assert np.array_equal(in_kernel, asked)


def test_a_side_count_plays_the_cards_of_the_betting_environment():
    def won(player):
        envs = gym.make_vec(BET_V1, 500, player=player, decks=1, surrender="none")
        envs.reset(seed=0)
        return [envs.step(np.zeros((500, 1), np.float32))[1].sum() for _ in range(40)]

    class Asked(Agent):
        def play(self, sight, legal):
            return own.play(sight, legal)

    own = with_sevens(decks=1, surrender="none")
    one_count = counter_with("", own.settings, own.parts.player.chart, own.parts.player.indices)
    assert won(own) == won(Asked("", own.settings)) != won(one_count)


COUNTER = 'indices = "indices.csv"\n[side_count]\ncards = {}\nbet = -1\n[ramp]\n1 = 2\n3 = 8\n'
INDICES = (
    "Hand,Upcard,Index,At or above,Below,Side count\n14,10,2,stand,hit,-3\n14,10,3,surrender,hit,\n"
)


@pytest.mark.parametrize("cards", ['"7"', "7", '"Sevens"', '"7s"', "[7]", '["seven"]'])
def test_a_side_count_as_it_is_typed(tmp_path, cards):
    (tmp_path / "mine.toml").write_text(COUNTER.format(cards))
    (tmp_path / "indices.csv").write_text(INDICES)
    assert load(tmp_path / "mine.toml").side_count == SideCount(
        (7,), -1, {choice_of(STAND_ON_14): -3}
    )


@pytest.mark.parametrize(
    ("counter", "weight", "message"),
    [
        (COUNTER.format('"jokers"'), "-3", "cards must be such as"),
        (COUNTER.format(7), "1.5", "not a whole weight"),
        ('indices = "indices.csv"', "-3", r"needs a \[side_count\]"),
        ('count = "ko"\n' + COUNTER.format(7), "-3", "balanced main count"),
        ('side_count = "aces"', "-3", "table of two lines"),
        ("version = 4\nnew = 1", "-3", "later release"),
    ],
)
def test_a_side_count_that_is_refused(tmp_path, counter, weight, message):
    (tmp_path / "mine.toml").write_text(counter)
    (tmp_path / "indices.csv").write_text(INDICES.replace("-3", weight))
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "mine.toml")


@pytest.mark.long
@pytest.mark.parametrize("rules", [None, "downtown"])
def test_aces_add_a_tenth_to_hi_opt_ii(rules):
    counters = ["counter-hi-opt-ii", "counter-hi-opt-ii-aces"]
    ratio = compare(counters, 20_000_000, rules=rules).difference(1).score_ratio
    assert ratio.value > 1.09


@pytest.mark.long
def test_an_invented_side_count_beats_the_strongest_published_one(tmp_path):
    mine = invent(4, tmp_path, source="dqn-cards", side_count=True)
    assert 0 < len(mine.side_count.plays) <= 16
    assert load(tmp_path).side_count == mine.side_count
    ratio = compare(["counter-hi-opt-ii-aces", tmp_path], 10_000_000).difference(1).score_ratio
    assert ratio.interval[0] > 1.03
    assert main(["chart", str(tmp_path), "--indices", "5"]) == 0
