"""The three Gymnasium environments, in each version."""

import operator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from blackjack_env.base import BaseEnv
from blackjack_env.kernel.codes import RESET, Job
from blackjack_env.render.text import RENDER_MODES, Frame
from blackjack_env.support import checks
from blackjack_env.support.array_types import Observations
from blackjack_env.v0 import AsV0


class BlackjackEnvV1(BaseEnv, gym.Env[Observations, Any]):
    """Blackjack from a real shoe, where a step is a bet, an insurance choice or a play.

    Actions
        0 stand, 1 hit, 2 double, 3 split, 4 surrender, 5 insure, 6 decline; `7 + i` bets `bets[i]`.
        The legal ones are in `info["action_mask"]` and `action_masks()`.

    Observation
        A flat float32 vector, scaled for neural networks. `decode` turns it into a dict.

    Reward
        The round's payout on its last step. With `reward="luck-adjusted"`, rewards that have the
        same expected sum and far less noise.

    Ending
        After a round, a shoe or a trip, as `episode` says. `reset()` keeps the shoe;
        `reset(seed=...)` and `reset(options={"cards": ..., "shoe": ...})` start a new one.

    Arguments
        The fields of `Settings` and of `Rules`, and `render_mode`. See docs/environment.md.

    Versions
        v1: the observation holds all of the round that still matters, its space is the same at
        every table, and `info` always has the same keys. v0: the first.

    >>> env = BlackjackEnvV1()
    >>> _ = env.reset(options={"cards": "T 9 Q 8"})
    >>> _ = env.step(7)  # bet 1
    >>> env.step(0)[1]  # stand on 20 against 17
    1.0
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2}  # noqa: RUF012

    def __init__(self, *, render_mode: str | None = None, **keywords: Any) -> None:
        self._open(1, render_mode, keywords)
        self.observation_space, self.action_space = self._spaces()
        self._discrete_choices = self._plain_choices()
        self._playing = False
        # Python finds an instance's attribute faster than a class's static method.
        self._step_info, self._reset_info = self.step_info, self.reset_info

    def _plain_choices(self) -> int:
        """The whole numbers below this are actions that need no further check."""
        return int(getattr(self.action_space, "n", 0))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        stack = self.stack_for(options) if options else None
        if seed is not None or not self._seeded:
            seed = None if seed is None else checks.whole_number("seed", seed, 0)
            super().reset(seed=seed)
            self._seed(seed, self.np_random, stacked=stack is not None)
        if stack:
            self.tables.arrange(stack)
        take, observation, mask = self.tables.only_table
        outcome = take(RESET) or self.tables.step_with_lock(RESET)
        self._playing = True
        if self.render_mode == "human":
            self.render()
        return observation.copy(), self._reset_info(mask.copy(), outcome)

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise ResetNeeded("no episode is under way: call reset() before step()")
        try:
            in_range = 0 <= operator.index(action) < self._discrete_choices
        except TypeError:
            in_range = False
        if not in_range:  # the full check is slow, so a plain whole number skips it
            action = self.checked_actions(np.ravel(action))[0]
        take, observation, mask = self.tables.only_table
        outcome = take(action) or self.tables.step_with_lock(action)
        reward, terminated, truncated = outcome[0], outcome[1], outcome[2]
        if terminated or truncated:
            self._playing = False
        if self.render_mode == "human":
            self.render()
        info = self._step_info(mask.copy(), outcome)
        return observation.copy(), reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, as `MaskablePPO` asks for them."""
        return np.asarray(self.tables.masks[0] > 0)

    def render(self) -> Frame:
        return self._render(0)


class BlackjackPlayEnvV1(BlackjackEnvV1):
    """Only the cards, at a bet of 1. A round with nothing to decide takes one step of STAND."""

    job = Job.PLAY


class BlackjackBetEnvV1(BlackjackEnvV1):
    """Only the bet: from -1 for the smallest to 1 for the largest. `player=` plays the cards."""

    job = Job.BET


# A saved `EnvSpec`, such as a Minari dataset's, names its class. So -v0's have no suffix.
class BlackjackEnv(AsV0, BlackjackEnvV1):
    """CountingBlackjack-v0."""


class BlackjackPlayEnv(AsV0, BlackjackPlayEnvV1):
    """CountingBlackjackPlay-v0."""


class BlackjackBetEnv(AsV0, BlackjackBetEnvV1):
    """CountingBlackjackBet-v0."""
