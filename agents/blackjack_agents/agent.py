"""What every agent has in common."""

import copy
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blackjack_env.engine.actions import checked_plays, nearest_bets
from blackjack_env.engine.observation import Sight
from blackjack_env.engine.policy import DeclaredPolicy, Prediction, State
from blackjack_env.game.settings import COUNTING, Settings
from blackjack_env.kernel.codes import FIRST_BET, Job
from blackjack_env.kernel.features import FEATURES
from blackjack_env.kernel.records import Records
from blackjack_env.kernel.state import RoundLog
from blackjack_env.support.arrays import Flags, Integers

Amounts = NDArray[np.floating[Any]]
Block = tuple[Records[RoundLog], Integers]
"""A log of rounds, and the illegal actions in each."""
OwnLoop = Callable[[Settings, int, Integers], Block]
"""Plays a shoe or a trip at a table, from each of a seed's numbered shoes."""


class Agent(DeclaredPolicy):
    """A player with stable-baselines3's `predict`. It sees only the observation and the mask.

    A subclass says how to `play` the cards and, unless it bets the minimum, what to `bet`. Both
    get a `Sight`: a batch of observations, with each feature as an array under its own name.
    """

    name: str
    """What results call it."""
    settings: Settings
    """The table that it was made for, and the observation that it needs."""
    env_version: int = 0
    """The version of the environments whose observations it reads. It takes later ones too."""
    affordable_rounds = 10**13
    """A slow agent lowers this, which caps the rounds played by default."""
    job = Job.BET_AND_PLAY
    """What it was trained to do."""
    seeds_met: frozenset[int] = frozenset()
    """The seeds whose shoes it met in training, which an evaluation avoids."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.settings = name, settings

    @property
    def env_keywords(self) -> dict[str, Any]:
        """For `gym.make`: the table that it was made for, and what it needs to see."""
        keywords = {
            name: getattr(self.settings, name)
            for name in ("rules", "bets", "observation", *COUNTING)
        }
        if self.settings.hands > 1:
            keywords["hands"] = self.settings.hands
        if self.settings.observe_rules:
            keywords["observe_rules"] = True
        if self.has_memory:
            keywords["episode"] = "shoe"
        return keywords

    def predict(
        self,
        observation: ArrayLike,
        state: State = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = True,
        action_masks: ArrayLike | None = None,
    ) -> Prediction:
        """The action for one observation or a batch, and the state to pass to the next call.

        Args:
            observation: as the environment gives it, with no scaling.
            state: what the last call returned, or None at first.
            episode_start: for each observation, whether it is the first of an episode.
            deterministic: taken as stable-baselines3 passes it, and ignored.
            action_masks: the legal actions. By default they are the plays that the observation
                shows, or every bet.
        """
        rows = np.asarray(observation, np.float32)
        if rows.ndim not in (1, 2) or not np.isfinite(rows).all():
            raise ValueError(
                "an observation must be a vector of finite numbers, or a batch of them"
            )
        sight = Sight(np.atleast_2d(rows))
        if not self.fits(sight.kind):
            raise ValueError(
                f"{self.name} needs observation={self.settings.observation!r}, not {sight.kind!r}; "
                "make the environment with **agent.env_keywords"
            )
        sight = sight.in_version(self.env_version, self.settings)
        masks = self._masks(sight, action_masks)
        starts = np.zeros(len(masks), bool)
        starts[:] = False if episode_start is None else episode_start
        actions, state = self.choose(sight, masks, state, starts)
        return (actions if rows.ndim > 1 else actions[0]), state

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        """`predict` for a checked batch. An agent with memory overrides this."""
        actions = np.zeros(len(masks), np.int64)
        betting = sight.betting
        if len(rows := np.flatnonzero(~betting)):
            plays = self.play(sight.only(rows), masks.take(rows, 0)[:, :FIRST_BET])
            choices = max(masks.shape[1], self.settings.actions)
            actions[rows] = checked_plays(plays, len(rows), choices)
        if len(rows := np.flatnonzero(betting)):
            bettors = sight.only(rows)
            actions[rows] = self.bet_actions(self.bet(bettors), bettors, masks.take(rows, 0))
        return actions, None

    @abstractmethod
    def play(self, sight: Sight, legal: Flags) -> Integers:
        """An `Action` for each hand. `legal` has a row for each, and a column for each action."""

    def bet(self, sight: Sight) -> Amounts | None:
        """The units to bet on a hand in each situation, or None for the smallest above zero."""
        return None

    def bet_actions(self, amounts: Amounts | None, sight: Sight, masks: Flags) -> Integers:
        """The actions for the nearest allowed bets. One too dear drops to the most it can pay."""
        if amounts is None:
            return np.asarray(FIRST_BET + sight.can_sit_out, np.int64)
        if masks.shape[1] != self.settings.actions:
            raise ValueError(
                f"{self.name} was made for bets={self.settings.bets}, but this table has "
                f"{masks.shape[1] - FIRST_BET} bets; load it with the table's bets"
            )
        actions = nearest_bets(amounts, self.settings.bets)
        if not masks[:, -1].all():
            actions = np.minimum(actions, FIRST_BET - 1 + masks[:, FIRST_BET:].sum(axis=1))
        return actions

    @property
    def most_hands(self) -> int:
        """The most spots that it bets on in a round: the table's, unless its ramp chooses."""
        return self.settings.hands

    @property
    def members(self) -> tuple["Agent", ...]:
        """Itself; or one agent that bets and another that plays, each with a view of its own."""
        return (self,)

    def own_loop(self, player: "Agent | None" = None) -> OwnLoop | None:
        """How it is measured, if it must play in environments of its own."""
        return None

    def fits(self, observation: str) -> bool:
        """Whether this kind of observation holds all that the agent reads."""
        needed = [one for one in FEATURES.values() if self.settings.observation in one.kinds]
        return all(observation in one.kinds for one in needed)

    def seated(self, settings: Settings) -> Self:
        """A copy at the table's rules, bets and hands. It plays and counts as before."""
        agent = copy.copy(self)
        agent.settings = self.settings.at(settings)
        return agent

    def _masks(self, sight: Sight, given: ArrayLike | None) -> Flags:
        if given is None:
            bets = np.repeat(sight.betting[:, None], len(self.settings.bets), axis=1)
            return np.hstack([sight.legal, bets])
        masks = np.atleast_2d(np.asarray(given, bool))
        if len(masks) != len(sight.rows) or masks.shape[1] < FIRST_BET:
            raise ValueError(f"action_masks has shape {masks.shape}; give one mask per observation")
        return masks

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"
