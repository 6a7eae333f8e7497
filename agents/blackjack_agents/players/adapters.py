"""Other people's policies as agents: functions, and models with stable-baselines3's `predict`."""

import importlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from blackjack_agents.agent import Agent
from blackjack_agents.players.baselines import basic
from blackjack_env.engine.actions import nearest_bets, spread
from blackjack_env.engine.layouts import Layout
from blackjack_env.engine.observation import Flags, Integers, Sight
from blackjack_env.engine.policy import Guest, Policy, Prediction, State, as_seen_by, stated_version
from blackjack_env.game.settings import Settings
from blackjack_env.kernel import features
from blackjack_env.kernel.codes import FIRST_BET


class FunctionAgent(Agent):
    """Calls `function(observation, mask)` for each choice, bets included."""

    def __init__(self, name: str, settings: Settings, function: Callable[..., int]) -> None:
        super().__init__(name, as_seen_by(function, settings))
        self.function, self.env_version = function, stated_version(function) or 0
        try:
            inspect.signature(function).bind("observation", "mask")
        except TypeError:
            raise ValueError(
                f"{name} must take two arguments: the observation and the mask"
            ) from None

    def play(self, sight: Sight, legal: Flags) -> Integers:
        situations = zip(sight.rows.copy(), legal.astype(np.int8), strict=True)
        return np.array([self.function(observation, mask) for observation, mask in situations])

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        return self.play(sight, masks), None


class ModelAgent(Agent):
    """Anything with `predict`. Its spaces, if it has them, tell what it sees and which job it does.

    A model of the play environment bets the minimum, and one of the betting environment plays basic
    strategy. Such a model's state must be as `RecurrentPPO`'s: arrays with tables along axis 1.
    """

    def __init__(self, name: str, settings: Settings, model: Policy) -> None:
        settings = as_seen_by(model, settings)
        if shape := getattr(getattr(model, "observation_space", None), "shape", None):
            layout = Layout.with_width(shape[0])
            settings = settings.changed(observation=layout.kind)
            if layout.trip:
                raise ValueError(f"{name} was trained on trips, and evaluation has no bankroll")
        super().__init__(name, settings)
        self._model = Guest(model)
        self.env_version = self._model.env_version or 0
        actions = getattr(model, "action_space", None)
        choices = getattr(actions, "n", settings.actions)
        self._only_bets, self._only_plays = isinstance(actions, spaces.Box), choices == FIRST_BET
        if choices not in (FIRST_BET, settings.actions):
            raise ValueError(
                f"{name} has {choices} actions, but this table has {settings.actions}; "
                "set bets to those it was trained with"
            )
        self._basic = basic(settings)

    def fits(self, observation: str) -> bool:
        return observation == self.settings.observation

    def play(self, sight: Sight, legal: Flags) -> Integers:
        return self._basic.play(sight, legal)

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        if not (self._only_bets or self._only_plays):
            return self._model.predict(sight.rows.copy(), state, starts.copy(), True, masks)

        # The model sees only its own turns, so cards shown and shuffles wait for the next.
        inner, waiting, fresh = state or (None, np.zeros((len(masks), 10), np.float32), starts)
        fresh, rows = fresh | starts, sight.rows.copy()
        if sight.kind == "cards":
            rows[:, features.SHOWN.columns] += waiting * ~starts[:, None]
            waiting = rows[:, features.SHOWN.columns].copy()
        actions, _ = super().choose(sight, masks, None, starts)
        turns = np.flatnonzero(sight.betting == self._only_bets)
        if len(turns):
            legal = masks[turns, :FIRST_BET]
            before = inner and tuple(part[:, turns] for part in inner)
            chosen, after = self._model.predict(rows[turns], before, fresh[turns], True, legal)
            bets = self.settings.bets
            actions[turns] = (
                nearest_bets(spread(chosen[:, 0], bets), bets) if self._only_bets else chosen
            )
            waiting[turns], fresh[turns] = 0, False
            inner = after and _merged(inner, after, turns, len(masks))
        return actions, (inner, waiting, fresh)


def _merged(old: State, new: State, turns: Integers, tables: int) -> State:
    blank = (np.zeros((len(part), tables, *part.shape[2:]), part.dtype) for part in new)
    merged = tuple(part.copy() for part in old or blank)
    for whole, part in zip(merged, new, strict=True):
        whole[:, turns] = part
    return merged


def import_attribute(spec: str) -> object:
    """What `module:attribute` names. The module may be in the working directory."""
    module, _, attribute = spec.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found: Any = importlib.import_module(module.removesuffix(".py"))
        for part in attribute.split("."):
            found = getattr(found, part)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"cannot load {spec}: {error}") from None
    return found() if isinstance(found, type) else found
