"""What must hold for any rules, seats and actions."""

import copy
import pickle
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blackjack_env import COUNT_SYSTEMS, Action, Card, Player, Rules, Shoe, Table, events
from blackjack_env.kernel.codes import Phase
from tests.helpers import BET_ONE, FULL, FULL_V1, PLAY, PLAY_V1

rules = st.builds(
    Rules,
    decks=st.sampled_from([1, 1, 2, 6, 8]),
    penetration=st.sampled_from([0, 0.5, 0.75, 0.98]),
    burn_cards=st.sampled_from([0, 1, 5, 51]),
    hit_soft_17=st.booleans(),
    blackjack_pays=st.sampled_from([1.2, 1.5]),
    natural=st.sampled_from(["any", "black-jack"]),
    double_on=st.sampled_from(["any", "9-11", "10-11", "none"]),
    double_after_split=st.booleans(),
    max_hands=st.integers(1, 4),
    resplit_aces=st.booleans(),
    hit_split_aces=st.booleans(),
    surrender=st.sampled_from(["none", "late", "early", "early-ten"]),
    hole_card=st.sampled_from(["peek", "none", "original-bets"]),
    show_hole_card=st.booleans(),
    insurance=st.booleans(),
    other_players=st.integers(0, 6),
    charlie=st.sampled_from([0, 0, 5, 7]),
    dealer_22_pushes=st.booleans(),
    double_any_cards=st.booleans(),
)
_either = st.booleans()
variants = st.builds(
    lambda usual, changes: Rules.of(usual, burn_cards=min(usual.burn_cards, 47), **changes),
    rules,
    st.fixed_dictionaries(
        {
            "deck": st.sampled_from(["standard", "spanish"]),
            "bonuses": st.sampled_from(["none", "spanish"]),
            **dict.fromkeys(("player_21_wins", "double_split_aces"), _either),
        }
    ).flatmap(
        lambda some: st.sampled_from(
            [
                some | more
                for more in ({"rescue": True}, {"free_doubles": True, "free_splits": True})
            ]
        )
    ),
)
keywords = st.fixed_dictionaries(
    {
        "rules": rules,
        "bets": st.sampled_from([(1,), (0, 1, 5), (2.5, 10)]),
        "observation": st.sampled_from(["basic", "count", "composition", "cards"]),
        "count": st.sampled_from(list(COUNT_SYSTEMS)),
        "true_count": st.sampled_from(["exact", "floor"]),
        "deck_resolution": st.sampled_from([0, 0.5]),
        "reward": st.sampled_from(["payout", "luck-adjusted"]),
    }
)
episodes = st.sampled_from(
    [{}, {"episode": "shoe"}, {"episode": "trip", "bankroll": 12, "max_rounds": 9}]
)
seeds = st.integers(0, 2**32)
quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)


def wander(env, info, random, steps):
    """Random legal actions, with resets. Yields every step's result."""
    for _ in range(steps):
        result = env.step(random.choice(np.flatnonzero(info["action_mask"])))
        yield result
        info = env.reset()[1] if result[2] or result[3] else result[4]


class Greedy:
    """Uses as many cards as it can."""

    def predict(self, observation, action_masks=None, **_):
        order = [Action.SPLIT, Action.HIT, Action.INSURE, Action.DECLINE, Action.STAND, BET_ONE]
        return next(action for action in order if action_masks[0, action]), None


class Whim:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def predict(self, observation, action_masks=None, **_):
        return self.random.choice(np.flatnonzero(action_masks[0])), None


def cards_shown(event):
    if isinstance(event, events.Dealt):
        return event.cards
    return (event.card,) if hasattr(event, "card") else ()


@quick
@given(st.sampled_from([FULL, PLAY, FULL_V1, PLAY_V1]), keywords, episodes, seeds)
def test_every_state_is_sound(env_id, keywords, episode, seed):
    env = gym.make(env_id, **keywords, **episode)
    shoe = env.tables._records[0].shoe
    for observation, reward, *_, info in wander(
        env, env.reset(seed=seed)[1], np.random.default_rng(seed), 150
    ):
        assert observation in env.observation_space
        assert np.isfinite(reward)
        assert info["action_mask"].any()
        assert not info["illegal_action"]
        assert np.bincount(shoe.cards[: shoe.length]).tolist() == [shoe.length // 52] * 52


@quick
@given(keywords, variants, episodes, seeds)
def test_every_state_of_a_variant_is_sound(keywords, rules, episode, seed):
    env = gym.make(FULL_V1, **keywords | {"rules": rules}, **episode)
    shoe, deck = env.tables._records[0].shoe, rules.one_deck
    for observation, reward, *_, info in wander(
        env, env.reset(seed=seed)[1], np.random.default_rng(seed), 150
    ):
        assert observation in env.observation_space
        assert np.isfinite(reward)
        assert not info["illegal_action"]
        assert env.decode(observation).get("bankroll", 0) > -1e-4
        cards = np.bincount(shoe.cards[: shoe.length])
        assert np.array_equal(cards, shoe.length // deck.size * deck.cards)


@quick
@given(keywords, seeds)
def test_money_adds_up(keywords, seed):
    env = gym.make(
        FULL, **keywords | {"reward": "payout"}, episode="trip", bankroll=30, max_rounds=40
    )
    money = 30
    for observation, reward, ruined, ended, info in wander(
        env, env.reset(seed=seed)[1], np.random.default_rng(seed), 150
    ):
        assert reward == info.get("payout", 0)
        money += reward
        assert env.decode(observation)["bankroll"] == pytest.approx(money, abs=1e-4)
        assert money > -1e-9
        money = 30 if ruined or ended else money


@quick
@given(rules | variants, st.sampled_from(list(COUNT_SYSTEMS)), seeds)
def test_the_count_and_the_money_follow_the_events(rules, count, seed):
    players = [
        Player(name, 20, Whim(seed + ord(name))) for name in "ABC"[: 7 - rules.other_players]
    ]
    table = Table(players, rules, seed=seed, count=count, bets=(0, 1, 4))
    system, paid = COUNT_SYSTEMS[count].for_deck(rules.one_deck), Counter()
    for _ in range(12):
        told = list(table.play())
        for event in told:
            if isinstance(event, events.Shuffled):
                running = system.initial_count(rules.decks)
            paid[getattr(event, "player", "")] += (
                event.amount if isinstance(event, events.Paid) else 0
            )
        if any(isinstance(event, events.RanDry) for event in told):
            running = system.initial_count(rules.decks)  # which restarts from this round's cards
        running += sum(
            system.card_tags()[card.code] for event in told for card in cards_shown(event)
        )
        assert table.running_count == running
    assert [player.money for player in players] == pytest.approx(
        [20 + paid[one.name] for one in players]
    )


@quick
@given(st.sampled_from([FULL, FULL_V1]), keywords, seeds)
def test_the_hole_card_changes_nothing_until_it_is_turned(env_id, keywords, seed):
    keywords["rules"] = Rules.of(keywords["rules"], decks=6, burn_cards=0, hole_card="peek")
    cards = list(Shoe(seed=seed))[:90]
    keywords["episode"] = "round"
    hole = 2 * keywords["rules"].other_players + 3
    envs = [
        gym.make(env_id, render_mode="rgb_array" if seed % 8 == 0 else "ansi", **keywords)
        for _ in "ab"
    ]
    for env, card in zip(envs, ("5h", "9s"), strict=True):
        others = [one for one in cards if one not in (Card.parse("5h"), Card.parse("9s"))]
        _, info = env.reset(seed=seed, options={"cards": [*others[:hole], card, *others[hole:]]})
    random, over = np.random.default_rng(seed), False
    while not over:
        action = random.choice(np.flatnonzero(info["action_mask"]))
        one, other = (env.step(action) for env in envs)
        over, info = one[2], one[4]
        if envs[0].tables._records[0].dealer.length == 1:
            np.testing.assert_equal(one, other)
            assert np.array_equal(envs[0].render(), envs[1].render())


@quick
@given(keywords, episodes, seeds)
def test_copies_continue_identically(keywords, episode, seed):
    env = gym.make(FULL, **keywords, **episode)
    list(wander(env, env.reset(seed=seed)[1], np.random.default_rng(seed), 1 + seed % 9))
    info = {"action_mask": env.action_masks()}
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env]
    first, *others = (list(wander(twin, info, np.random.default_rng(0), 60)) for twin in twins)
    for other in others:
        np.testing.assert_equal(other, first)


@pytest.mark.parametrize("hole_card", ["peek", "none"])
def test_a_dry_shoe_never_deals_a_card_on_the_table_again(hole_card):
    players = [Player(name, 1e6, Greedy()) for name in "ABCDEFG"]
    table = Table(
        players, decks=1, penetration=0.98, resplit_aces=True, hole_card=hole_card, seed=0
    )
    refills = 0
    for _ in range(60):
        told = list(table.play())
        shown = Counter(card for event in told for card in cards_shown(event))
        assert max(shown.values()) <= table._table._records[0].shoe.length // 52
        assert table._table._records[0].phase == Phase.OVER
        refills += any(isinstance(event, events.RanDry) for event in told)
    assert refills > 20


def test_a_round_can_need_more_than_the_whole_deck():
    players = [Player(name, 1e6, Greedy()) for name in "ABCDEFG"]
    pairs = "2 3 4 5 6 7 8 9 2 3 4 5 6 7 8 9 2 2"
    table = Table(players, decks=1, seed=0, cards=pairs)
    shown = Counter(card for event in table.play() for card in cards_shown(event))
    assert sum(shown.values()) > 52
    assert max(shown.values()) == 2


def test_the_shuffle_is_uniform():
    shoe, shuffles = Shoe(decks=1, seed=0), 10_400
    places, neighbours = np.zeros((52, 52)), np.zeros((52, 52))
    for _ in range(shuffles):
        shoe.shuffle()
        order = shoe._table.cards_to_come()
        places[np.arange(52), order] += 1
        neighbours[order[:-1], order[1:]] += 1
    for counts in (places.ravel(), neighbours[~np.eye(52, dtype=bool)]):
        chi_square = np.sum((counts - shuffles / 52) ** 2) / (shuffles / 52)
        expected = len(counts) * 51 / 52
        assert abs(chi_square - expected) < 4 * np.sqrt(2 * expected)
