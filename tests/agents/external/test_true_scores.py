"""Someone's policy gets its true score or a refusal. The truth is a plain loop, as in training."""

import pickle
import random
import warnings
from unittest import mock

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from sb3_contrib import ARS, TQC, CrossQ, MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecEnvWrapper,
    VecFrameStack,
    VecNormalize,
)

from blackjack_agents import Agent, compare, evaluate, load, regret, share_of_perfect
from blackjack_agents.evaluation import optimality
from blackjack_agents.simulation.blocks import play_block
from blackjack_env import Action, DiscreteState, MaskInObservation, Rules, Settings, Sight
from blackjack_env.env import BlackjackPlayEnvV1
from blackjack_env.kernel.codes import Job
from blackjack_train import BenchmarkCallback, make_vec_env
from blackjack_train.cli import main
from tests.helpers import BET, BET_ONE, BET_V1, FULL, FULL_V1, PLAY, PLAY_V1, python

ROUNDS = 200
SHORT = {"n_steps": 64, "n_epochs": 1, "seed": 7}


def more_features(env, count=10):
    """As people write it: the lambda holds the environment."""
    low, high = env.observation_space.low, env.observation_space.high
    wide = spaces.Box(np.append(low, [-99] * count), np.append(high, [99] * count), dtype=float)
    return gym.wrappers.TransformObservation(
        env, lambda seen: np.append(seen, env.unwrapped.tables.unseen[0, :count] / 8), wide
    )


class LastReward(gym.Wrapper):
    def step(self, action):
        seen, reward, *rest = self.env.step(action)
        return np.append(seen[:-1], np.float32(reward)), reward, *rest


class Swapped(gym.ActionWrapper):
    def action(self, action):
        return 1 - action if action < 2 else action


def stack_three(env):
    stacked = gym.wrappers.FrameStackObservation(env, 3, padding_type="zero")
    return gym.wrappers.FlattenObservation(stacked)


def trained(env_id, wrap=None, outer=None, algorithm=PPO, policy="MlpPolicy", **keywords):
    """Its weights are then scrambled, so that any change to its input changes its choices."""
    env = DummyVecEnv([lambda: Monitor((wrap or (lambda env: env))(gym.make(env_id, **keywords)))])
    return scrambled(algorithm(policy, (outer or (lambda env: env))(env), **SHORT).learn(64))


def scrambled(model):
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    return model


def plain_loop(model):
    """The first rounds' payouts, in the model's own environment, on the evaluator's shoes."""
    env, payouts, state, starts = model.get_env(), [], None, np.ones(1, bool)
    if normalizer := model.get_vec_normalize_env():
        normalizer.training = False
    base = env.unwrapped.envs[0].unwrapped
    base.tables.seed(0)
    seen = env.reset()
    while len(payouts) < ROUNDS:
        masks = {"action_masks": base.action_masks()} if isinstance(model, MaskablePPO) else {}
        action, state = model.predict(seen, state, starts, deterministic=True, **masks)
        seen, _, starts, [info] = env.step(action)
        if info.get("round_over", "payout" in info):
            payouts.append(info["payout"] * (base.bets[0] if base.job == Job.PLAY else 1))
    return payouts


def payouts(source, **keywords):
    log, _ = play_block(load(source, trust=True, **keywords), ROUNDS, 0, 0, "luck-adjusted")
    return (log["bet"] * log["result"]).tolist()


LSTM = {"algorithm": RecurrentPPO, "policy": "MlpLstmPolicy"}
DICT = {"wrap": MaskInObservation, "policy": "MultiInputPolicy"}
WAYS = {
    "plain": (FULL_V1, {}),
    "another table": (FULL_V1, {"rules": "downtown", "bets": (5, 25), "count": "ko"}),
    "play at high stakes": (PLAY, {"bets": (5, 25), "algorithm": MaskablePPO}),
    "a player": (BET_V1, {"player": load("hilo"), "observation": "composition", "count": "zen"}),
    "normalised": (PLAY_V1, {"outer": VecNormalize}),
    "stacked": (FULL, {"outer": lambda env: VecFrameStack(env, 3), "episode": "shoe"}),
    "both": (FULL_V1, {"outer": lambda env: VecFrameStack(VecNormalize(env), 3)}),
    "ten features": (FULL, {"wrap": more_features}),
    "one feature": (PLAY, {"wrap": lambda env: more_features(env, 1), "episode": "shoe"}),
    "the reward": (BET, {"wrap": LastReward, "episode": "shoe", "risk_aversion": 0.01}),
    "a dict": (FULL_V1, DICT),
    "a normalised dict": (PLAY_V1, DICT | {"outer": VecNormalize}),
    "discrete": (PLAY, {"wrap": DiscreteState}),
    "memory of a round": (FULL, LSTM),
    "memory of a round's play": (PLAY_V1, LSTM),
    "memory of a round's cards": (BET, LSTM | {"observation": "cards"}),
    "memory of a shoe": (BET_V1, LSTM | {"observation": "cards"}),
    "memory of a shoe's play": (PLAY, LSTM | {"episode": "shoe"}),
}
TO_PASS = {
    "a player": {"player": "hilo"},
    "normalised": {"normalizer": True},
    "stacked": {"wrap": stack_three, "episode": "shoe", "count": "hi-lo"},
    "both": {"wrap": stack_three, "normalizer": True, "count": "hi-lo", "episode": "round"},
    "ten features": {"wrap": more_features, "count": "hi-lo", "episode": "round"},
    "one feature": {"wrap": lambda env: more_features(env, 1), "episode": "shoe", "count": "hi-lo"},
    "a dict": {"wrap": MaskInObservation},
    "a normalised dict": {"wrap": MaskInObservation, "normalizer": True},
    "discrete": {
        "wrap": DiscreteState,
        "observation": "count",
        "count": "hi-lo",
        "episode": "round",
    },
}


@pytest.mark.long
@pytest.mark.parametrize("way", WAYS)
def test_a_model_is_played_as_it_was_trained(way, tmp_path):
    env_id, how = WAYS[way]
    model = trained(env_id, **how)
    model.save(path := tmp_path / "model.zip")
    live, truth = payouts(model), plain_loop(model)
    assert len(set(truth)) > 2
    assert live == pytest.approx(truth)

    if needed := TO_PASS.get(way, {}):
        with pytest.raises(ValueError, match=r"wrap=|normalizer=|player="):
            load(path, trust=True)
    if "count" in needed:  # its wrapper made a new space, which has no tag
        with pytest.raises(ValueError, match="pass the env_id= and observation="):
            load(path, trust=True, wrap=needed["wrap"])
        needed = needed | {"env_id": env_id, "observation": "count", "rules": "default"}
    if needed.get("normalizer"):
        model.get_vec_normalize_env().save(tmp_path / "statistics.pkl")
        needed = needed | {"normalizer": tmp_path / "statistics.pkl"}
    with warnings.catch_warnings(action="error", category=UserWarning):
        wrap = {"wrap": LastReward} if way == "the reward" else {}
        assert payouts(path, **needed, **wrap) == pytest.approx(truth)


def test_luck_is_the_same_through_wrappers():
    def hit_once(observation, mask):
        return mask.nonzero()[0][min(1, mask.sum() - 1)] if observation[41] < 0.7 else mask.argmax()

    for env_id in (FULL, PLAY_V1):
        plain, wrapped = (
            evaluate(hit_once, 3000, env_id=env_id, episode="shoe", wrap=wrap)
            for wrap in (None, gym.Wrapper)
        )
        assert wrapped.edge.value == pytest.approx(plain.edge.value)
        assert wrapped.edge.se == pytest.approx(plain.edge.se)
        assert [row[0] for row in wrapped.by_count] == [row[0] for row in plain.by_count]


def test_a_slow_evaluation_tells_its_progress():
    told = []
    evaluate(first_legal, 25_000, wrap=gym.Wrapper, progress=lambda *now: told.append(now))
    assert len(told) >= 3
    assert told == sorted(told)
    assert told[-1] == (25_000, 25_000)


def first_legal(observation, mask):
    return mask.argmax()


def test_an_rl_zoo3_run_brings_its_normaliser(tmp_path, capsys):
    model, notes = trained(PLAY_V1, outer=VecNormalize, decks=2), tmp_path / PLAY_V1
    notes.mkdir()
    model.save(tmp_path / f"{PLAY_V1}.zip")
    model.get_vec_normalize_env().save(notes / "vecnormalize.pkl")
    assert payouts(tmp_path) == payouts(tmp_path / f"{PLAY_V1}.zip") == plain_loop(model)

    model.save(lone := tmp_path / "lone.zip")
    command = ["evaluate", str(lone), "--rounds", "100"]
    assert main([*command, "--trust"]) == 2
    assert main([*command, "--normalizer", str(notes / "vecnormalize.pkl")]) == 2
    assert main([*command, "--trust", "--normalizer", str(notes / "vecnormalize.pkl")]) == 0
    (notes / "config.yml").write_text("- - env_wrapper\n  - mine.Flip\n")
    with pytest.raises(ValueError, match="env_wrapper"):
        load(tmp_path, trust=True)


def test_what_cannot_be_known_is_refused(tmp_path):
    class Halved(VecEnvWrapper):
        def reset(self):
            return self.venv.reset() / 2

        def step_wait(self):
            seen, *rest = self.venv.step_wait()
            return seen / 2, *rest

    model = trained(PLAY_V1, outer=Halved)
    with pytest.raises(ValueError, match="through Halved; pass wrap="):
        load(model)
    model.save(tmp_path / "halved.zip")
    with pytest.raises(ValueError, match="rescaled"):
        load(tmp_path / "halved.zip", trust=True)
    with pytest.raises(ValueError, match="no statistics"):
        load(first_legal, wrap=gym.wrappers.NormalizeObservation)
    with pytest.raises(ValueError, match="cut rounds short"):
        evaluate(first_legal, 10, wrap=lambda env: gym.wrappers.TimeLimit(env, 1))
    with pytest.raises(ValueError, match="needs wrap="):
        evaluate(first_legal, 10, wrap=gym.Wrapper, best_ramp=True)
    with pytest.raises(ValueError, match="for a model or a function"):
        evaluate("hilo", 10, wrap=gym.Wrapper)
    with pytest.raises(ValueError, match="trained on trips"):
        evaluate(trained(BET_V1, episode="trip", bankroll=50), 10)
    with pytest.raises(ValueError, match="normalised observations"):
        gym.make(BET_V1, player=trained(PLAY_V1, outer=VecNormalize))


def test_wrappers_in_other_processes_must_be_passed():
    env = SubprocVecEnv([lambda: Monitor(DiscreteState(gym.make(PLAY_V1, decks=2)))], "fork")
    model = PPO("MlpPolicy", env)
    with pytest.raises(ValueError, match="through DiscreteState"):
        load(model)
    assert load(model, wrap=DiscreteState).settings.rules.decks == 2
    env.close()


def test_a_model_with_no_mark_is_not_placed_in_silence(tmp_path):
    def unmarked(**keywords):
        model = trained(FULL, **keywords)
        del model.observation_space.blackjack_env
        model.save(tmp_path / "old.zip")
        return tmp_path / "old.zip"

    with pytest.raises(ValueError, match=r"does not say where.*rules='default'"):
        load(unmarked(blackjack_pays=1.2), trust=True)
    for not_the_table in ({"env_id": FULL}, {"episode": "trip", "bankroll": 9}):
        with pytest.raises(ValueError, match="does not say where"):
            evaluate(tmp_path / "old.zip", 10, trust=True, **not_the_table)
    told = load(tmp_path / "old.zip", trust=True, blackjack_pays=1.2)
    assert (told.settings.rules.blackjack_pays, told.parts.player.origin.settings.episode) == (
        1.2,
        "round",
    )
    with pytest.raises(ValueError, match="bounds are not those of 6 decks"):
        load(unmarked(decks=2), trust=True, rules="default")
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert load(tmp_path / "old.zip", trust=True, decks=2).settings.rules.decks == 2


def test_a_result_names_its_table_and_its_illegal_actions():
    result = evaluate(trained(FULL_V1, rules="downtown", count="ko"), 500)
    assert result.settings.count == "ko"
    assert (
        f"{result.illegal_actions:,} illegal actions (2 decks, H17, DAS, no surrender, 65% dealt"
        in str(result)
    )
    assert "illegal" not in str(evaluate("basic", 500))
    with pytest.warns(UserWarning, match="made for 2 decks"):
        evaluate(trained(PLAY_V1, decks=2), 10, decks=8)


def test_env_keywords_set_the_table():
    def policy(observation, mask):
        return mask.argmax()

    policy.env_keywords = {"rules": "european", "decks": 2, "bets": (5, 50)}
    for result in compare([policy, "basic"], 100):
        assert result.settings.rules == Rules.of("european", decks=2)
        assert result.average_bet == 5


class MyPolicy(MaskableActorCriticPolicy):
    pass


@pytest.mark.parametrize("algorithm", [ARS, TQC, CrossQ, MaskablePPO])
def test_any_algorithm_s_zip_loads_and_reseeds_nothing(algorithm, tmp_path):
    policy, env_id = (MyPolicy, FULL_V1) if algorithm is MaskablePPO else ("MlpPolicy", BET_V1)
    small = {"buffer_size": 10} if algorithm in (TQC, CrossQ) else {}
    model = algorithm(policy, gym.make(env_id), seed=3, **small)
    model.save(tmp_path / "model.zip")
    random.seed(1), np.random.seed(1), torch.manual_seed(1)
    assert payouts(tmp_path / "model.zip") == payouts(model)
    drawn = random.random(), np.random.random(), torch.rand(1)
    random.seed(1), np.random.seed(1), torch.manual_seed(1)
    assert drawn == (random.random(), np.random.random(), torch.rand(1))


def test_a_policy_may_draw_its_actions():
    model = trained(PLAY_V1, algorithm=MaskablePPO)
    drawn, again = (payouts(model, deterministic=False) for _ in range(2))
    assert drawn == again != payouts(model)


class Stateful:
    """Plays basic strategy only while it remembers the bet."""

    basic = load("basic")

    def predict(self, observation, state, action_masks):
        state = Sight(observation).betting | (False if state is None else state)
        basic, _ = self.basic.predict(observation, action_masks=action_masks)
        return np.where(state, basic, action_masks.argmax(axis=1)), state


def test_the_best_ramp_keeps_memory_and_seed_and_needs_no_whole_block():
    agent = load(Stateful())
    agent.affordable_rounds = 100_000
    result = evaluate(agent, 20_000, best_ramp=True)
    assert result.edge.value > 0
    assert result.average_bet > 1.5
    dice = load("random")
    dice.affordable_rounds = 10_000
    assert len({evaluate(dice, 2000, best_ramp=True).edge for _ in range(2)}) == 1


@pytest.mark.parametrize(
    ("env_id", "answer", "message"), [(BET, [np.nan], "NaN"), (PLAY, 0.99, "whole number")]
)
def test_an_action_that_is_no_action_is_refused(env_id, answer, message):
    class Broken:
        action_space = gym.make(env_id).action_space

        def predict(self, observation):
            return np.array([answer] * len(observation))

    class BrokenAgent(Agent):
        def play(self, sight, legal):
            return np.full(len(legal), 0.99)

        def bet(self, sight):
            return np.full(len(sight.rows), np.nan) if env_id == BET else None

    for broken in (Broken(), BrokenAgent):
        with pytest.raises(ValueError, match=message):
            evaluate(broken, 100)


def test_a_player_s_own_strategy_attribute_is_not_ours():
    class Stands:
        strategy = "stand on everything"

        def predict(self, observation, action_masks):
            return action_masks.argmax(axis=1)

    env = gym.make(BET, player=Stands())
    env.reset(options={"cards": "6 T 5 9 T"})
    assert env.step([-1])[1] == -1  # basic strategy doubles, and wins
    assert evaluate("basic", 5000, player=Stands()).edge.value < -0.1


@pytest.mark.usefixtures("rough_counters")
def test_a_bettor_and_a_player_each_keep_their_own_count():
    zen = load("counter", count="zen")
    env = gym.make(BET, player=zen)
    hilo, truth = load("hilo"), []
    seen, _ = env.reset(seed=0)
    while len(truth) < ROUNDS:
        bet = env.bets[hilo.predict(seen)[0] - BET_ONE]
        truth.append(env.step([2 * (bet - 1) / 11 - 1])[1])
        seen, _ = env.reset()
    assert payouts("hilo", player=zen) == truth


class NeverBust(Agent):
    def play(self, sight, legal):
        hits = legal[:, Action.HIT] & (sight.total < 12)
        return hits * Action.HIT + legal[:, Action.DECLINE] * Action.DECLINE


def test_an_agent_s_class_can_be_named():
    by_hand = evaluate(NeverBust("mine", Settings()), 2000, decks=2)
    assert evaluate(f"{__name__}:NeverBust", 2000, decks=2).edge == by_hand.edge


@pytest.mark.long
def test_a_live_model_travels_light(tmp_path):
    model = DQN("MlpPolicy", Monitor(gym.make(PLAY_V1), str(tmp_path / "log"))).learn(200)
    assert len(pickle.dumps(load(model))) < 500_000
    assert evaluate(model, 250_001, workers=2).edge == evaluate(model, 250_001).edge


def test_no_model_is_measured_on_its_training_shoes():
    for env, seed in ((gym.make(PLAY), 0), (make_vec_env(PLAY, 4, seed=0), None)):
        model = PPO("MlpPolicy", env, n_steps=64, seed=seed).learn(1)
        assert {result.seed for result in compare([model, "basic"], 10)} == {2**32}
        assert evaluate(model, 10, seed=9).seed == 9


@pytest.mark.parametrize("name", ["ppo-count", "ppo-memory", "a model"])
def test_the_same_spread_in_dollars_scores_the_same(name):
    agent = trained(FULL, algorithm=MaskablePPO) if name == "a model" else load(name)
    with warnings.catch_warnings(action="error"):
        dollars = evaluate(agent, 5000, bets=(15, 30, 45, 60, 90, 120, 150, 180))
    assert dollars.score.value == pytest.approx(evaluate(agent, 5000).score.value, rel=1e-3)


@pytest.mark.long
def test_one_worker_is_one_thread_whenever_torch_arrives():
    script = """if True:
        import os; os.environ["OMP_NUM_THREADS"] = "2"
        from blackjack_agents import evaluate
        evaluate("basic", 10)
        import torch
        threads = set()
        evaluate(lambda seen, mask: threads.add(torch.get_num_threads()) or mask.argmax(), 10)
        print(threads, torch.get_num_threads())"""
    assert python("-c", script) == "{1} 2\n"


@pytest.mark.long
@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_normaliser_is_not_lost_in_silence(algorithm, tmp_path):
    model = algorithm("MlpPolicy", VecNormalize(make_vec_env(PLAY_V1, 1)), seed=1)
    model.learn(1).save(path := tmp_path / "model.zip")
    statistics = model.get_vec_normalize_env()
    with pytest.raises(ValueError, match="pass normalizer="):
        load(model.policy)
    assert payouts(model.policy, normalizer=statistics) == payouts(model)
    with pytest.raises(ValueError, match="pass normalizer="):
        load(algorithm.load(path, VecNormalize(make_vec_env(PLAY_V1, 1))))
    with pytest.raises(ValueError, match="pass normalizer="):
        load(algorithm.load(path, gym.make(PLAY_V1)))
    with pytest.raises(ValueError, match="must be a VecNormalize"):
        load(model, normalizer=True)
    assert payouts("basic", player=path, normalizer=statistics) == payouts(model)


def test_a_wrapper_is_not_lost_in_silence(tmp_path):
    def centred(env):
        return gym.wrappers.TransformObservation(env, lambda seen: 2 * seen - 1, None)

    model = trained(PLAY_V1, wrap=centred)
    with pytest.raises(ValueError, match="trained through TransformObservation"):
        gym.make(BET_V1, player=model)
    model.save(tmp_path / "centred.zip")
    with pytest.raises(ValueError, match="rescaled"):
        load(tmp_path / "centred.zip", trust=True)


def test_tables_that_differ_in_more_than_rules_are_refused():
    env = DummyVecEnv([lambda: gym.make(PLAY_V1), lambda: gym.make(PLAY_V1, count="zen")])
    with pytest.raises(ValueError, match="tables differed"):
        load(PPO("MlpPolicy", env))


@pytest.mark.parametrize("wrap", [None, gym.Wrapper])
def test_a_normaliser_that_clips_at_one_is_missed_with_or_without_wrap(wrap, tmp_path):
    model = trained(PLAY_V1, outer=lambda env: VecNormalize(env, clip_obs=1.0))
    model.save(tmp_path / "model.zip")
    with pytest.raises(ValueError, match="pass normalizer="):
        load(tmp_path / "model.zip", trust=True, wrap=wrap)


def test_a_wrapper_straight_round_the_class_is_found():
    env = DummyVecEnv([lambda: Swapped(BlackjackPlayEnvV1())])
    model = scrambled(PPO("MlpPolicy", env, **SHORT).learn(64))
    assert payouts(model) == pytest.approx(plain_loop(model))


def keep_the_best(model, folder):
    model.learn(64, BenchmarkCallback("basic", rounds=50, best_model_save_path=folder))
    return folder / "best_model.zip"


@pytest.mark.parametrize("outer", [None, VecNormalize])
def test_an_old_normaliser_beside_a_new_zip_is_refused(outer, tmp_path):
    first = trained(PLAY_V1, outer=VecNormalize, algorithm=MaskablePPO)
    path = keep_the_best(first, tmp_path)
    assert load(path, trust=True).parts.player.origin.wrappers.wraps
    trained(PLAY_V1, outer=outer).save(path)
    with pytest.raises(ValueError, match="is not from the training of"):
        load(path, trust=True)
    if outer is None:
        (tmp_path / "best_model" / "model.sha256").unlink()  # as release 1.1 left it
        with pytest.raises(ValueError, match="is not from the training of"):
            load(path, trust=True)
        assert not load(path, trust=True, normalizer=False).parts.player.origin.wrappers.wraps


def test_the_callback_s_zip_knows_the_last_table_and_its_wrappers(tmp_path):
    model = trained(PLAY_V1, algorithm=MaskablePPO)
    model.set_env(gym.make(PLAY_V1, decks=1, count="zen"))
    settings = load(keep_the_best(model, tmp_path / "moved"), trust=True).settings
    assert (settings.rules.decks, settings.count) == (1, "zen")

    model = trained(PLAY_V1, wrap=Swapped, algorithm=MaskablePPO)
    path = keep_the_best(model, tmp_path / "wrapped")
    with pytest.raises(ValueError, match="through Swapped; pass wrap="):
        load(path, trust=True)
    assert payouts(path, wrap=Swapped) == payouts(MaskablePPO.load(path, model.get_env()))


def test_regret_and_the_share_avoid_a_model_s_training_shoes():
    model = trained(PLAY, algorithm=MaskablePPO, decks=1)
    assert regret(model, 100, seed=7) == regret(model, 100, seed=7 + 2**32)
    agent = load(model)
    agent.affordable_rounds = 500
    seeds = []

    def stop(agent, rounds, seed, *rest):
        seeds.append(seed)
        raise InterruptedError

    with mock.patch.object(optimality, "play_block", stop), pytest.raises(InterruptedError):
        share_of_perfect(agent, 10, seed=7)
    assert seeds == [7 + 2**32]


@pytest.mark.parametrize(
    "members",
    [
        {"get_env": lambda self: gym.make(FULL)},
        {"env_keywords": {"observation": "basic", "render_mode": None}},
        {"observation_space": None, "action_space": None},
    ],
)
def test_an_object_need_not_be_stable_baselines3_s(members):
    def predict(self, observation, action_masks):
        return action_masks.argmax(axis=1)

    assert payouts(type("Mine", (), members | {"predict": predict})()) == payouts(first_legal)
