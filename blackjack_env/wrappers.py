"""Wrappers for other reinforcement-learning code."""

import math
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from blackjack_env._support import checks
from blackjack_env.engine.observation import Observations, Sight
from blackjack_env.kernel.codes import Action

MASK_CONVENTIONS: dict[str, tuple[str, str, Any]] = {
    "rllib": ("observations", "action_mask", np.float32),
    "tianshou": ("obs", "mask", np.bool_),
    "torchrl": ("observation", "action_mask", np.bool_),
    "pettingzoo": ("observation", "action_mask", np.int8),
}


class MaskInObservation(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """A Dict observation that holds the action mask, under the keys that `library` looks for."""

    def __init__(self, env: gym.Env[Any, Any], library: str = "pettingzoo") -> None:
        gym.utils.RecordConstructorArgs.__init__(self, library=library)
        gym.Wrapper.__init__(self, env)
        convention = MASK_CONVENTIONS[checks.one_of("library", library, MASK_CONVENTIONS)]
        self._observation_key, self._mask_key, self._dtype = convention
        if not isinstance(env.action_space, spaces.Discrete):
            raise ValueError("a mask needs discrete actions, and the betting environment has none")
        mask = spaces.Box(0, 1, (int(env.action_space.n),), self._dtype)
        self.observation_space = spaces.Dict(
            {self._observation_key: env.observation_space, self._mask_key: mask}
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._with_mask(observation, info), info

    def step(self, action: Any) -> tuple[dict[str, Any], SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._with_mask(observation, info), reward, terminated, truncated, info

    def _with_mask(self, observation: Any, info: dict[str, Any]) -> dict[str, Any]:
        mask = info["action_mask"].astype(self._dtype)
        return {self._observation_key: observation, self._mask_key: mask}


class DiscreteState(
    gym.ObservationWrapper[Any, Any, Observations], gym.utils.RecordConstructorArgs
):
    """One small integer for tabular methods: count, kind of choice, softness, total and upcard.

    The floored count (running, if the system is unbalanced) is clipped to `max_count` either side
    of zero. It is left out if `max_count` is 0 or the observation has none.
    """

    # Bet; insurance; early surrender; a later play; a two-card play; one that may split.
    KINDS = 6

    def __init__(self, env: gym.Env[Observations, Any], max_count: int = 4) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, max_count=max_count)
        gym.ObservationWrapper.__init__(self, env)
        settings = env.get_wrapper_attr("settings")
        self._max_count = checks.whole_number("max_count", max_count, 0, 64) * settings.shows_count
        self._balanced = settings.count_system.balanced
        self.shape = (2 * self._max_count + 1, self.KINDS, 2, 23, 11)
        """Give this to `np.unravel_index` to take a state apart."""
        self.observation_space = spaces.Discrete(math.prod(self.shape))

    def observation(self, observation: Observations) -> int:
        sight = Sight(observation[None])
        legal, limit = sight.legal[0], self._max_count
        count = min(max(math.floor(sight.count(self._balanced)[0]), -limit), limit) if limit else 0
        if sight.betting[0]:
            kind = 0
        elif legal[Action.DECLINE]:
            kind = 1 + int(legal[Action.SURRENDER])
        else:
            kind = 3 + int(sight.cards[0] == 2) + int(legal[Action.SPLIT])
        state = count + limit, kind, int(sight.soft[0]), sight.total[0], sight.upcard[0]
        return int(np.ravel_multi_index(state, self.shape))
