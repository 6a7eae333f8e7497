"""Other people's policies as agents: functions, and models with stable-baselines3's `predict`."""

import copy
import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from blackjack_agents.agent import Agent, OwnLoop
from blackjack_agents.external.eval_env import EvalEnvSpec
from blackjack_agents.external.wrapped_play import play_wrapped
from blackjack_agents.players.baselines import basic
from blackjack_env.engine.actions import checked_plays, nearest_bets, spread
from blackjack_env.engine.observation import Sight
from blackjack_env.engine.policy import PredictAdapter, Prediction, State
from blackjack_env.game.settings import Settings
from blackjack_env.game.wording import table_in_words
from blackjack_env.kernel import features
from blackjack_env.kernel.codes import FIRST_BET, Job
from blackjack_env.support.arrays import Flags, Integers

WRAPPED_ROUNDS = 500_000
_ONLY_FOR_LEARNING = (
    *("env", "_vec_normalize_env", "replay_buffer", "rollout_buffer", "_logger"),
    *("ep_info_buffer", "ep_success_buffer", "_last_obs", "_last_original_obs"),
)


class ExternalAgent(Agent):
    """A policy in its `EvalEnvSpec`.

    One from the play environment bets the minimum, and one from the betting environment plays basic
    strategy. Such a model's state must be as `RecurrentPPO`'s: arrays with tables along axis 1.
    """

    def __init__(self, name: str, policy: Any, spec: EvalEnvSpec, deterministic: bool) -> None:
        super().__init__(name, spec.settings.lasting("round"))
        self.spec, self.job, self.env_version = spec, spec.job, spec.version
        self._model = PredictAdapter(
            _light(policy) if hasattr(policy, "predict") else _EachRow(policy)
        )
        self._deterministic = deterministic
        self._basic = basic(self.settings)
        own = spec.settings
        recurrent = hasattr(getattr(policy, "policy", policy), "lstm_actor")
        self.has_memory = recurrent and own.episode == "shoe"
        # `choose` sees no episode's last observation, and no round that has nothing to decide.
        missed = own.observation == "cards" if own.episode == "round" else self.job == Job.PLAY
        exact = not (missed and (recurrent or own.observation == "cards"))
        self._needs_environment = spec.wrappers.need_an_environment or not exact
        if self._needs_environment:
            self.affordable_rounds = WRAPPED_ROUNDS

    def own_loop(self, player: Agent | None = None) -> OwnLoop | None:
        if not self._needs_environment:
            return None
        return functools.partial(self._play_wrapped, player)

    def play(self, sight: Sight, legal: Flags) -> Integers:
        return self._basic.play(sight, legal)

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        rows = self._as_in_training(sight)
        if self.spec.settings.episode == "round":
            starts = starts | sight.betting
        if self.job == Job.BET_AND_PLAY:
            return self._ask(self.spec.wrappers.normalize(rows), state, starts.copy(), masks)

        # The model sees only its own turns, so cards shown and shuffles wait for the next.
        size, bets = len(masks), self.settings.bets
        inner, waiting, fresh = state or (None, np.zeros((size, 10), np.float32), starts)
        fresh = fresh | starts
        if sight.kind == "cards":
            rows[:, features.SHOWN.columns] += waiting * ~starts[:, None]
            waiting = rows[:, features.SHOWN.columns].copy()
        actions, _ = super().choose(sight, masks, None, starts)
        turns = np.flatnonzero(sight.betting == (self.job == Job.BET))
        if len(turns):
            before = inner and tuple(part[:, turns] for part in inner)
            seen = self.spec.wrappers.normalize(rows[turns])
            chosen, after = self._ask(seen, before, fresh[turns], masks[turns, :FIRST_BET])
            actions[turns] = (
                nearest_bets(spread(chosen.reshape(len(turns)), bets), bets)
                if self.job == Job.BET
                else checked_plays(chosen, len(turns), FIRST_BET)
            )
            waiting[turns], fresh[turns] = 0, False
            inner = after and _merged(inner, after, turns, size)
        return actions, (inner, waiting, fresh)

    def seated(self, settings: Settings) -> Self:
        own = self.spec.settings
        if self.job == Job.BET_AND_PLAY and len(settings.bets) != len(own.bets):
            raise ValueError(f"{self.name} has an action for each of bets={own.bets}; give as many")
        moved = (settings.rules, settings.bets) != (self.settings.rules, self.settings.bets)
        knows_the_rules = settings.rules == own.rules or own.observe_rules
        knows_the_bets = self.job == Job.PLAY or own.bets_like(settings)
        if moved and not (knows_the_rules and knows_the_bets):
            warnings.warn(
                f"{self.name} was made for {table_in_words(own)}, and may do badly at "
                f"{table_in_words(settings)}",
                stacklevel=2,
            )
        agent = super().seated(settings)
        agent._basic = basic(agent.settings)
        return agent

    def _as_in_training(self, sight: Sight) -> Any:
        own = self.spec.settings
        if self.spec.wrappers.need_an_environment:
            raise ValueError(
                f"{self.name} sees through wrappers, so it can be evaluated, but not questioned, "
                "given a ramp or seated elsewhere"
            )
        self._check_trip(sight.on_a_trip)
        sight = sight.narrowed(own)
        if self.job == Job.PLAY:
            return sight.with_bets(1, own).rows
        if self.env_version == 0 and own.bets != self.settings.bets:  # -v1 shows a share of the top
            return sight.with_bets(sight.bet * own.bets[-1] / self.settings.bets[-1], own).rows
        return sight.rows.copy()

    def _check_trip(self, on_a_trip: bool) -> None:
        if self.spec.settings.episode == "trip" and not on_a_trip:
            raise ValueError(
                f"{self.name} was trained on trips, and evaluation has no bankroll; "
                "see score_on_task"
            )

    def _ask(self, seen: Any, state: State, starts: Flags, masks: Any) -> Prediction:
        return self._model.ask(seen, state, starts, self._deterministic, masks)

    def _play_wrapped(self, player: Agent | None, settings: Settings, *shoes: Any) -> Any:
        self._check_trip(settings.episode == "trip")
        if (settings.episode == "trip") != (self.spec.settings.episode == "trip"):
            raise ValueError(f"{self.name} was not trained on trips, and sees through wrappers")
        return play_wrapped(self.spec, self._ask, player, settings, *shoes)


class _EachRow:
    """Calls `function(observation, mask)` for each choice."""

    def __init__(self, function: Callable[..., Any]) -> None:
        try:
            inspect.signature(function).bind("observation", "mask")
        except TypeError:
            raise ValueError("it must take two arguments: the observation and the mask") from None
        self.function = function

    def predict(self, observations: Any, action_masks: Any) -> Any:
        if isinstance(observations, dict):
            rows = zip(*observations.values(), strict=True)
            observations = [dict(zip(observations, row, strict=True)) for row in rows]
        situations = zip(observations, action_masks.astype(np.int8), strict=True)
        return np.array([self.function(observation, mask) for observation, mask in situations])


def _light(model: Any) -> Any:
    """A stable-baselines3 model without its environment and buffers, so that it can travel."""
    if not hasattr(model, "get_vec_normalize_env"):
        return model
    light = copy.copy(model)
    vars(light).update(dict.fromkeys(vars(model).keys() & _ONLY_FOR_LEARNING))
    light.action_space = copy.deepcopy(model.action_space)  # a DQN explores with its generator
    return light


def _merged(old: State, new: State, turns: Integers, tables: int) -> State:
    blank = (np.zeros((len(part), tables, *part.shape[2:]), part.dtype) for part in new)
    merged = tuple(part.copy() for part in old or blank)
    for whole, part in zip(merged, new, strict=True):
        whole[:, turns] = part
    return merged
