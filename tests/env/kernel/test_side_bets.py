"""Side bets at the table: the offer, the payouts, their luck, and what is shown."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from blackjack_env import Action, Rules, Settings, Sight
from blackjack_env.batches.tables import Tables
from blackjack_env.engine.kernel_settings import new_strategy
from blackjack_env.game.basic_strategy import basic_strategy
from blackjack_env.game.side_bets.odds import OF_VALUE, odds_of
from blackjack_env.game.side_bets.side_bet import KNOWN
from blackjack_env.kernel.codes import FIRST_BET, Job, SideBetStatus
from blackjack_env.observation.tracker import Tracker

MAKE, DECLINE, STAND, HIT = Action.INSURE, Action.DECLINE, Action.STAND, Action.HIT
FLOAT32_ERROR = 1e-6
"""The log is in single precision, and from a fresh shoe some bets keep no luck at all."""
ID = "CountingBlackjack-v1"


def played(cards, *actions, **keywords):
    """Every step of a round at a bet of 1."""
    env = gym.make(ID, illegal="raise", **keywords)
    env.reset(seed=0, options={"cards": cards})
    return env.unwrapped, [env.step(action) for action in (FIRST_BET, *actions)]


def always_made(rounds, **keywords):
    settings = Settings().changed(reward="luck-adjusted", **keywords)
    strategy = new_strategy(basic_strategy(settings.rules), 1)
    count = strategy[0].for_side_bet
    count.is_kept, count.trigger = True, -np.inf
    tables = Tables(settings, 1, Job.BET, strategy)
    tables.seed(0)
    log = tables.simulate(rounds)
    assert (log["side_bets"] == settings.hands).all()
    return log, log["side_result"] / settings.hands, log["side_luck"] / settings.hands


def errors_from(values, mean, shoes=None):
    sums = np.bincount(np.arange(len(values)) if shoes is None else shoes, values - mean)
    return max(abs(sums.mean()) - FLOAT32_ERROR, 0) / (
        sums.std() / len(sums) ** 0.5 or FLOAT32_ERROR
    )


def test_it_is_offered_after_the_bet_and_before_the_deal():
    env, [(seen, reward, done, _, info)] = played("T 9 Q 8", side_bet="over-13")
    decoded = env.decode(seen)
    assert (decoded["phase"], decoded["side_bet"]) == ("side-bet", SideBetStatus.OFFERED)
    assert (decoded["total"], decoded["upcard"], decoded["depth"], decoded["bet"]) == (0, 0, 0, 1)
    assert (info["action_mask"].nonzero()[0].tolist(), reward, done) == ([MAKE, DECLINE], 0, False)


@pytest.mark.parametrize(
    ("bet", "cards", "plays", "main", "side"),
    [
        ("21+3", "9h Th Jh 8c", [STAND], 1, 9),
        ("21+3", "9h Tc Qh 8c", [STAND], 1, -1),
        ("perfect-pairs", "8h 6c 8d Tc 3s 2s Kc", [Action.SPLIT, STAND, STAND], 2, 12),
        ("lucky-ladies", "Qh 9c Qh 8c", [STAND], 1, 125),
        ("lucky-ladies", "Qh Tc Qh Ac", [], -1, 1000),
        ("lucky-ladies", "Qh Ac Qh 8c", [DECLINE, STAND], 1, 125),
        ("over-13", "T 9 4 8", [Action.SURRENDER], -0.5, 1),
        ("buster", "T 2 6 2 T 2 T 9", [HIT], -1, 4),
        ("buster", "A 6 T T T", [], 1.5, 2),
        ("bust-it", "T 8h T 8d 8h", [STAND], 1, 50),
        ("bust-it", "T T 6 A", [], -1, -1),
    ],
)
def test_it_is_paid_with_the_round(bet, cards, plays, main, side):
    _, steps = played(cards, MAKE, *plays, side_bet=bet, side_stake=5)
    *_, (_, reward, done, _, info) = steps
    assert [step[1] for step in steps[:-1]] == [0] * len(steps[:-1])
    assert (done, reward, info["payout"]) == (True, main + 5 * side, reward)
    assert info["side_payout"] == 5 * side
    *_, (_, reward, _, _, info) = played(cards, DECLINE, *plays, side_bet=bet)[1]
    assert (reward, info["side_payout"]) == (main, 0)


@pytest.mark.parametrize("rules", [{"hole_card": "none"}, {"show_hole_card": False}])
def test_a_prize_that_waits_on_a_blackjack_is_settled_though_the_hand_busts(rules):
    no_hole = "hole_card" in rules
    cards = "Qh Tc Qh 5c Ac" if no_hole else "Qh Tc Qh 9c 5c"
    *_, last = played(cards, MAKE, HIT, side_bet="lucky-ladies", **rules)[1]
    assert last[-1]["side_payout"] == (1000 if no_hole else 125)


def test_an_open_bet_does_not_give_the_hole_card_away():
    keywords = {"side_bet": "buster", "observation": "composition", "reward": "luck-adjusted"}
    one, other = (played(f"9 T 7 {hole}", MAKE, **keywords)[1][-1] for hole in "6T")
    assert (one[0] == other[0]).all()
    assert one[1] == pytest.approx(other[1], abs=1e-12)


def test_each_spot_is_offered_it_and_a_round_sat_out_is_not():
    *_, last = played("T 2 9 T 3 8", MAKE, MAKE, STAND, STAND, side_bet="under-13", hands=2)[1]
    assert (last[-1]["side_payout"], last[1]) == (0, 0)
    *_, last = played("T 2 9 T 3 8", DECLINE, MAKE, STAND, STAND, side_bet="under-13", hands=2)[1]
    assert last[-1]["side_payout"] == 1
    [(_, reward, done, _, _)] = played("T 9 Q 8", side_bet="over-13", bets=(0, 1))[1]
    assert (reward, done) == (0, True)


def test_a_trip_pays_for_it():
    trip = {"side_bet": "over-13", "side_stake": 2, "episode": "trip"}
    [offer] = played("5 6 6 T", **trip, bankroll=2.5)[1]
    assert offer[-1]["action_mask"].nonzero()[0].tolist() == [DECLINE]
    *_, hand = played("5 6 6 T", MAKE, **trip, bankroll=3.5)[1]
    assert not hand[-1]["action_mask"][Action.DOUBLE]
    env, steps = played("5 6 6 T T T", MAKE, Action.DOUBLE, **trip, bankroll=4)
    assert env.decode(steps[-1][0])["bankroll"] == 4 + 2 - 2


TABLES = [
    {},
    {"other_players": 3, "hands": 2, "hit_soft_17": True},
    {"hole_card": "none", "decks": 1},
    {"show_hole_card": False, "burn_cards": 5, "decks": 2},
]


@pytest.mark.parametrize("name", KNOWN)
@pytest.mark.parametrize("table", TABLES)
def test_simulation_agrees_with_the_exact_edge(name, table):
    rules = Rules(side_bet=name, **{key: table[key] for key in table if key != "hands"})
    exact = odds_of(rules.offered, rules.hit_soft_17).values(np.full((1, 52), rules.decks))[0]
    _, results, luck = always_made(150_000, side_bet=name, penetration=0, **table)
    assert errors_from(results, exact) < 4
    assert errors_from(results - luck, exact) < 4
    assert (results - luck).std() < results.std() / 4


@pytest.mark.parametrize("name", ["lucky-ladies", "buster", "21+3"])
def test_its_luck_has_a_mean_of_zero_in_shoes_that_run_dry(name):
    log, _, luck = always_made(300_000, side_bet=name, decks=1, penetration=0.97, other_players=2)
    assert errors_from(luck, 0, log["shoe"]) < 4


@pytest.mark.parametrize("keywords", [{"reward": "luck-adjusted"}, {"noise": 0.0}])
@pytest.mark.parametrize("name", ["lucky-ladies", "buster"])
def test_a_round_s_rewards_sum_to_its_payout_less_its_luck(name, keywords):
    envs = gym.make_vec(ID, 50, side_bet=name, hands=2, decks=2, **keywords)
    (_, info), earned, random = envs.reset(seed=0), np.zeros(50), np.random.default_rng(0)
    for _ in range(100):
        _, rewards, *_, info = envs.step((random.random((50, 15)) * info["action_mask"]).argmax(1))
        earned += rewards
        log = envs.unwrapped.tables.finished_rounds(over := np.flatnonzero(info["round_over"]))
        luck = log["bet"] * log["luck"] + log["side_luck"]
        assert earned[over] == pytest.approx(info["payout"][over] - luck, abs=1e-3)
        earned[over] = 0


@pytest.mark.parametrize(
    ("bet", "observation", "more"),
    [
        ("over-13", "composition", 5),
        ("buster", "cards", 5),
        ("21+3", "count", 5),
        ("21+3", "composition", 57),
        ("bust-it", "cards", 57),
    ],
)
def test_ranks_and_suits_are_shown_only_where_the_bet_needs_them(bet, observation, more):
    plain, env = (gym.make(ID, observation=observation, side_bet=one) for one in (None, bet))
    assert env.observation_space.shape[0] == plain.observation_space.shape[0] + more
    check_env(env.unwrapped, skip_render_check=True)
    with pytest.raises(ValueError, match="no batch of observations"):
        Sight(env.reset(seed=0)[0][None])


@pytest.mark.parametrize(
    "table",
    [{"other_players": 2}, {"show_hole_card": False, "burn_cards": 2}, {"penetration": 0.97}],
)
def test_a_tally_of_the_cards_shown_equals_the_shares_of_each_card(table):
    keywords = {"side_bet": "21+3", "decks": 1, "episode": "shoe", **table}
    cards, shares = (
        gym.make_vec(ID, 20, observation=one, **keywords) for one in ("cards", "composition")
    )
    (shown, info), (truth, _) = cards.reset(seed=1), shares.reset(seed=1)
    tracker, random = Tracker(20, 1), np.random.default_rng(0)
    for _ in range(300):
        tracker.update(seen := Sight(shown, cards.unwrapped.layout))
        tallied, real = (
            tracker.counted(seen, shares.settings),
            Sight(truth, shares.unwrapped.layout),
        )
        some_left = real.depth < 1
        assert tallied.card_shares[some_left] == pytest.approx(
            real.card_shares[some_left], abs=1e-6
        )
        assert real.card_shares @ OF_VALUE == pytest.approx(real.shares, abs=1e-5)
        actions = (random.random((20, 15)) * info["action_mask"]).argmax(1)
        (shown, *_, info), (truth, *_) = cards.step(actions), shares.step(actions)


def test_declining_it_leaves_the_deal_as_it_is_with_no_side_bet():
    def payouts(**keywords):
        env, found = gym.make(ID, episode="shoe", **keywords), []
        _, info = env.reset(seed=3)
        while len(found) < 30:
            *_, info = env.step(
                DECLINE if info["action_mask"][DECLINE] else info["action_mask"].argmax()
            )
            found += [(info["payout"], info["running_count"])] * info["round_over"]
        return found

    assert payouts(side_bet="21+3") == payouts()


def test_a_copy_goes_on_alike_and_a_fresh_deal_of_the_unseen_keeps_the_shares():
    env, steps = played("9h Th 5h", MAKE, side_bet="21+3", observation="composition")
    twin = pickle.loads(pickle.dumps(env))
    searched = copy.deepcopy(env)
    searched.shuffle_unseen(0)
    searched.tables.observe_for(searched.tables)
    assert (searched.tables.observations[0] == steps[-1][0]).all()
    assert (twin.step(HIT)[0] == env.step(HIT)[0]).all()


@pytest.mark.parametrize(
    ("env_id", "keywords", "name"),
    [
        ("CountingBlackjack-v0", {}, "-v0"),
        ("CountingBlackjackPlay-v1", {}, "CountingBlackjackPlay-v1"),
        ("CountingBlackjackBet-v1", {}, "CountingBlackjackBet-v1"),
        ("CountingBlackjackTuple-v1", {}, "CountingBlackjackTuple-v1"),
        (ID, {"rules": ["default", "european"], "sample_rules": True}, "a list of rules"),
    ],
)
def test_other_environments_refuse_it_by_name(env_id, keywords, name):
    with pytest.raises(ValueError, match=f"{name} is for the main game alone.*Over 13"):
        gym.make(env_id, side_bet="over-13", **keywords)


def test_the_rules_spell_it_one_way_and_carry_a_user_s_file(tmp_path):
    assert Rules(side_bet="Perfect Pairs", side_pays=[25, 12, 6]) == Rules(side_bet="perfect-pairs")
    richer = Rules(side_bet="over-13", side_pays="2 to 1", side_stake=5)
    assert Rules.of(richer, side_bet="21+3") == Rules(side_bet="21+3", side_stake=5)
    assert richer.main_game == Rules.of(richer, side_bet="none") == Rules()
    with pytest.raises(ValueError, match="name it with side_bet"):
        Rules(side_stake=5)

    (tmp_path / "aces.toml").write_text(
        'cards = "player"\n[patterns]\nace = {pays = 5, ranks = "A"}'
    )
    (tmp_path / "table.toml").write_text('side_bet = "aces.toml"')
    saved = Settings().changed(rules=tmp_path / "table.toml").keywords()
    (tmp_path / "aces.toml").unlink()
    assert played("A 9 7 8", MAKE, STAND, rules=saved["rules"])[1][-1][1] == 1 + 5
