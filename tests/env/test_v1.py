"""What -v1 promises beyond -v0."""

from collections import Counter, defaultdict

import gymnasium as gym
import numpy as np
import pytest

from blackjack_agents import evaluate, load
from blackjack_agents.loading import NAMES
from blackjack_agents.simulation.blocks import play_block
from blackjack_env import Action, Player, Settings, Shoe, Sight, Table
from blackjack_env.game.settings import OBSERVATIONS
from blackjack_env.observation.released import V1, layout_of_width
from tests.helpers import BET_ONE, BET_V1, FULL, FULL_V1, IDS_V1, PLAY, PLAY_V1, Dealt

TRIP = {"episode": "trip", "bankroll": 40, "max_rounds": 30}


def boldly(sight):
    """Splits, and doubles or hits a stiff hand. It reads nothing that -v0 lacks."""
    wanted = [Action.SPLIT, Action.DOUBLE][: 1 + (sight.total[0] < 12)]
    wanted += [Action.HIT] * int(sight.total[0] < 17) + [Action.STAND]
    return next((one for one in wanted if sight.legal[0, one]), BET_ONE)


def futures(env_id, shoes, opening, **rules):
    """For each observation, and each history that gives it, the chance of each payout to come.

    Every order of each shoe is dealt, as far as the round needs it. Insurance goes both ways.
    """
    env = gym.make(env_id, observation="composition", decks=2, **rules).unwrapped
    found = defaultdict(lambda: defaultdict(Counter))

    def deal(shoe, cards, insures, chance):
        observation, _ = env.reset(seed=0, options={"cards": cards, "shoe": shoe})
        met, actions, over = [], (), False
        while not over:
            view = env.tables.view()
            hands = tuple(tuple(card.value for card in one.hand) for one in view.seats[0].hands)
            dealer = tuple(card.value for card in view.dealer)
            met.append((observation.tobytes(), (tuple(shoe), hands, dealer, actions)))
            sight = Sight(observation[None])
            offer = Action.INSURE if insures else Action.DECLINE
            actions += (offer if sight.legal[0, Action.DECLINE] else boldly(sight),)
            observation, _, over, _, info = env.step(actions[-1])
        if env.tables._records[0].shoe.dealt - (104 - sum(shoe)) > len(cards):
            left = np.array(shoe) - np.bincount(cards, minlength=11)[1:]
            for at in np.flatnonzero(left):
                deal(shoe, [*cards, int(at) + 1], insures, chance * left[at] / left.sum())
            return
        for step, (seen, history) in enumerate(met):
            if history[1]:  # once the cards are out, as the opening ones are stacked
                chooses_later = insures and Action.INSURE in actions[step:]
                found[seen, chooses_later][history][info["payout"]] += chance

    for shoe in shoes:
        for insures in (False, True)[: 1 + (opening[1] == 1)]:
            deal(shoe, opening, insures, 1.0)
    return found


def shoe_of(**counts):
    values = {"A": 1, "two": 2, "five": 5, "eight": 8, "nine": 9, "T": 10}
    return (
        np.bincount([values[name] for name in counts], list(counts.values()), 11)[1:]
        .astype(int)
        .tolist()
    )


@pytest.mark.long
@pytest.mark.parametrize(
    ("ids", "shoes", "opening", "rules"),
    [
        ((FULL, FULL_V1), [shoe_of(A=1, nine=5, T=6)], [10, 1, 9], {}),
        (
            (FULL, FULL_V1),
            [shoe_of(eight=3, nine=3, T=8), shoe_of(eight=3, nine=4, T=7)],
            [8, 10, 8],
            {},
        ),
        ((FULL, FULL_V1), [shoe_of(A=2, two=2, eight=3, T=10)], [8, 10, 8], {"hole_card": "none"}),
        ((PLAY, PLAY_V1), [shoe_of(A=3, nine=2, T=5), shoe_of(A=2, nine=3, T=5)], [1, 10, 10], {}),
    ],
    ids=["insurance", "splits", "doubles and resplits", "nothing to decide"],
)
def test_equal_observations_have_equal_chances_of_every_payout(ids, shoes, opening, rules):
    def chances(payouts):
        return tuple(
            sorted((paid, round(one / payouts.total(), 9)) for paid, one in payouts.items())
        )

    def misleading(env_id):
        found = futures(env_id, shoes, opening, **rules).values()
        return sum(len(set(map(chances, histories.values()))) > 1 for histories in found)

    in_v0, in_v1 = map(misleading, ids)
    assert in_v0 > 0
    assert in_v1 == 0


@pytest.mark.parametrize("kind", OBSERVATIONS)
def test_the_hole_card_and_the_unseen_order_change_no_observation(kind):
    histories = []
    for hole, rest in (("7", "2 9 T 5"), ("9", "5 7 2 T"), ("5", "T 2 7 9")):
        hand, seen = Dealt(f"8 A 8 {hole} 3 T 4 {rest}", env_id=FULL_V1, observation=kind), []
        for play in ("insure", "split", "double", None):
            seen.append((hand.observation, hand.info))
            hand.play(*[play] * bool(play))
        histories.append(seen)
    for other in histories[1:]:
        np.testing.assert_equal(other, histories[0])


@pytest.mark.parametrize("kind", OBSERVATIONS)
def test_the_rest_of_the_round(kind):
    hand = Dealt("8 A 8 7 8 3 T T 5", env_id=FULL_V1, observation=kind).play(
        "insure", "split", "split"
    )
    assert hand.seen["other_waiting"] == [True, True, False]
    seen = hand.play("double", "hit").seen
    assert (seen["insured"], seen["staked"], seen["result"]) == (True, 4.5, 0)
    assert (seen["other_totals"], seen["other_stakes"]) == ([21, 22, 0], [2, 1, 0])
    assert seen["other_bust"] == [False, True, False]


@pytest.mark.parametrize("kind", OBSERVATIONS)
@pytest.mark.parametrize("episode", [{"episode": "shoe"}, TRIP])
def test_the_space_is_the_same_at_every_table_and_small(kind, episode):
    other = {"rules": "downtown", "bets": (0, 5, 500), "count": "ko", "blackjack_pays": 2}
    other |= {"bankroll": 10**6, "max_rounds": 10**6} if "bankroll" in episode else {}
    space = gym.make(FULL_V1, observation=kind, **episode).observation_space
    for env_id in IDS_V1:
        assert gym.make(env_id, observation=kind, **episode | other).observation_space == space
    assert max(-space.low.min(), space.high.max()) <= 10


def test_an_extreme_count_is_clipped_but_exact_in_the_info():
    env = gym.make(FULL_V1, observation="composition")
    observation, info = env.reset(options={"shoe": [0] * 9 + [20]})
    assert observation in env.observation_space
    assert (env.decode(observation)["true_count"], info["true_count"]) == (40, 52)
    assert env.decode(observation)["shares"][-1] == pytest.approx(1)


def test_more_cards_than_fit_are_shown_later():
    env = gym.make(FULL_V1, observation="cards")
    first, _ = env.reset(options={"shoe": [24] * 9 + [66], "cards": "2 3 4 5"})
    second, *_ = env.step(BET_ONE)
    assert [env.decode(one)["shown"][-1] for one in (first, second)] == [20, 10]


def test_decode_gives_the_bet_in_money():
    env = gym.make(FULL_V1, bets=(15, 35, 700))
    env.reset(options={"cards": "T 9 6 5"})
    assert env.decode(env.step(BET_ONE + 1)[0])["bet"] == 35


@pytest.mark.parametrize("env_id", IDS_V1)
def test_the_info_always_has_the_same_keys_and_types(env_id):
    def form(info):
        return {key: (type(one), np.asarray(one).dtype, np.shape(one)) for key, one in info.items()}

    for env in (gym.make(env_id), gym.make_vec(env_id, 3)):
        first = env.reset(seed=0)[1]
        assert {"payout", "round_over", "illegal_action", "action_mask"} <= set(first)
        env.action_space.seed(0)
        for _ in range(40):
            _, reward, over, _, info = env.step(env.action_space.sample())
            assert form(info) == form(first)
            np.testing.assert_equal((info["payout"], info["round_over"]), (reward, over))
            if np.all(over):
                assert form(env.reset()[1]) == form(first)


def test_cards_last_a_shoe_by_default():
    assert gym.make(FULL_V1, observation="cards").settings.episode == "shoe"
    assert gym.make_vec(BET_V1, 2, observation="cards", episode="round").settings.episode == "round"
    assert gym.make(FULL, observation="cards").settings.episode == "round"


def test_no_seed_deals_an_evaluation_s_shoes():
    evaluated, _ = play_block(load("basic"), 1000, 0, 10**13 // 250_000, "payout")
    tables = gym.make_vec(FULL_V1, 3)
    for seed in (0, [0, 1, 2]):
        tables.reset(seed=seed)
        assert tables.tables.shoe_numbers.min() > evaluated["shoe"].max()

    def first_cards(env_id):
        env = gym.make(env_id)
        env.reset(seed=0)
        return list(env.tables.view().seats[0].hands[0].hand)

    assert first_cards(PLAY) == list(Shoe(seed=0))[:3:2] != first_cards(PLAY_V1)


@pytest.mark.long
@pytest.mark.usefixtures("rough_counters")
@pytest.mark.parametrize("name", [name for name in NAMES if name != "best-for-goal"])  # not in -v0
def test_every_agent_acts_alike_on_either_version(name):
    agent, cards = load(name), list(Shoe(seed=1))[:150]
    envs = [gym.make(one, **agent.env_keywords | {"episode": "shoe"}) for one in (FULL, FULL_V1)]
    players, states = [agent.seeded(0) for _ in envs], [None, None]
    seen = [env.reset(options={"cards": cards})[0] for env in envs]
    for _ in range(40):
        turns = zip(players, seen, states, strict=True)
        actions, states = zip(*(one.predict(*given) for one, *given in turns), strict=True)
        assert actions[0] == actions[1]
        seen = [env.step(actions[0])[0] for env in envs]


def test_a_policy_is_given_the_version_that_it_needs():
    widths = set()

    class Cautious:
        def predict(self, observation, action_masks):
            widths.add(observation.shape[1])
            return action_masks.argmax(axis=1)

    def given(policy, use):
        widths.clear()
        use(policy)
        return {layout_of_width(width).version.number for width in widths}

    def as_player(env_id):
        def use(policy):
            env = gym.make(env_id, player=policy)
            env.reset(options={"cards": "T 9 6 5"})
            env.step([0.0])

        return use

    unstated, by_space, stated = Cautious(), Cautious(), Cautious()
    by_space.observation_space, stated.env_version = gym.make(FULL).observation_space, 0
    for use in (
        lambda policy: evaluate(policy, 20),
        lambda policy: list(Table([Player("North", agent=policy)]).play()),
        as_player(BET_V1),
    ):
        assert [given(one, use) for one in (unstated, by_space, stated)] == [{1}, {0}, {0}]
    assert given(unstated, as_player("CountingBlackjackBet-v0")) == {0}


def test_a_feature_that_an_observation_lacks_is_an_error():
    cards = Sight(np.zeros((1, V1.layout(Settings(observation="cards")).width), np.float32))
    with pytest.raises(ValueError, match="no true_count in this observation"):
        _ = cards.true_count
