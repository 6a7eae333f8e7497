"""The native vector environments: any number of tables in one call to the kernel."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from blackjack_env.base import BaseEnv
from blackjack_env.batches.card_order import Stack
from blackjack_env.batches.views import INFO_KEYS, ROUND_KEYS, info_of, info_with_side_bet
from blackjack_env.kernel.codes import RESET, Job, Phase
from blackjack_env.render.text import RENDER_MODES, Frame
from blackjack_env.support import checks
from blackjack_env.support.array_types import Flags, Integers, Masks, Observations
from blackjack_env.support.seeds import fresh_seed
from blackjack_env.v0 import AsV0, trim_vector_reset_info, trim_vector_step_info

MAX_TABLES = 1_000_000
_PRESENCE_KEYS = {key: f"_{key}" for key in (*INFO_KEYS, "side_payout")}

Seeds = int | Sequence[int | None] | NDArray[np.int64] | None


class BlackjackVectorEnvV1(BaseEnv, VectorEnv[Observations, Any, Any]):
    """`BlackjackEnvV1` at `num_envs` tables, with any of Gymnasium's three autoreset modes.

    With one seed, the first table deals as the single environment does and the others get shoes of
    their own. With a list of seeds, each deals as the single environment does with its seed, and
    a None leaves a table its shoe. `max_episode_steps` truncates as Gymnasium's `TimeLimit` does.
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        self.num_envs = checks.whole_number("num_envs", num_envs, 1, MAX_TABLES)
        if not isinstance(autoreset_mode, AutoresetMode):
            modes = [mode.value for mode in AutoresetMode]
            autoreset_mode = checks.one_of("autoreset_mode", autoreset_mode, modes)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {
            "render_modes": RENDER_MODES,
            "render_fps": 2,
            "autoreset_mode": self.autoreset_mode,
        }
        self._open(self.num_envs, render_mode, keywords)
        self.single_observation_space, self.single_action_space = self._spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        if max_episode_steps is not None:
            checks.whole_number("max_episode_steps", max_episode_steps, 1)
        self._most_steps = max_episode_steps or math.inf
        self._steps = np.zeros(self.num_envs, np.int64)
        self._everywhere = np.ones(self.num_envs, bool)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        options = dict(options or {})
        which = self._checked_reset_mask(options.pop("reset_mask", None))
        stack = self.stack_for(options)
        self._seed_some(seed, stack is not None, which)
        self.reset_tables(which, stack)
        if self.render_mode == "human":
            self.render()
        info = self._info(self._everywhere if which is None else which)
        return self._observations(), info

    def step(
        self, actions: Any
    ) -> tuple[Observations, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        last = self.tables.outcome
        if self.autoreset_mode == AutoresetMode.DISABLED and self._ended().any():
            raise ResetNeeded("an episode has ended: call reset(options={'reset_mask': ended})")
        self.step_tables(self.checked_actions(actions))
        rewards = last.reward.copy()
        terminated, truncated = last.terminated.copy(), last.truncated.copy()
        final = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            final = self._reset_in_step(terminated | truncated)
        if self.render_mode == "human":
            self.render()
        info = self._info(self._everywhere) | final
        return self._observations(), rewards, terminated, truncated, info

    def step_tables(self, actions: Integers) -> None:
        """Like `step`, but takes checked actions and leaves the results in `self.tables`."""
        self._require_reset()
        if self._most_steps == math.inf:
            self.tables.step(actions)
            return
        ended = self._ended()
        self.tables.step(np.where(ended, RESET, actions))
        self._steps = np.where(ended, 0, self._steps + 1)
        self.tables.outcome.truncated[self._steps >= self._most_steps] = True

    def reset_tables(self, which: Flags | None, stack: Stack | None = None) -> None:
        self.tables.reset(which, stack)
        if self._most_steps < math.inf:
            self._steps[slice(None) if which is None else which] = 0

    @property
    def is_only_the_kernel(self) -> bool:
        """Whether a step is the kernel's alone, with no limit, picture or player in Python."""
        is_watched = self._most_steps < math.inf or self.render_mode == "human"
        return self.tables.has_a_plain_step and not is_watched

    def action_masks(self) -> Flags:
        return np.asarray(self._masks() > 0)

    def render(self) -> tuple[Frame, ...] | None:  # type: ignore[override]
        frames = tuple(self._render(index) for index in range(self.num_envs))
        return frames if self.render_mode in ("ansi", "rgb_array") else None

    def _observations(self) -> Any:
        return self.tables.observations.copy()

    def _each_observation(self, which: Flags) -> Iterable[Any]:
        return self.tables.observations[which]

    def _masks(self) -> Masks:
        return self.tables.masks

    def _reset_in_step(self, ended: Flags) -> dict[str, Any]:
        """Reset the ended episodes, and return their `final_obs` and `final_info`."""
        if not ended.any():
            return {}
        final_info = self._info(ended)
        for key in final_info.keys() & {*ROUND_KEYS, "side_payout"}:
            final_info[key][~ended] = 0
        final_obs = np.full(self.num_envs, None, object)
        final_obs[ended] = np.fromiter(self._each_observation(ended), object, int(ended.sum()))
        self.reset_tables(ended)
        return {
            "final_obs": final_obs,
            "_final_obs": ended.copy(),
            "final_info": final_info,
            "_final_info": ended.copy(),
        }

    def _info(self, present: Flags) -> dict[str, Any]:
        """The batched info. By Gymnasium's convention, `_key` flags the tables that have `key`."""
        info = {}
        columns = info_with_side_bet if self.layout.contents.side_bet else info_of
        for key, column in columns(self._masks(), self.tables.outcome).items():
            info[key], info[_PRESENCE_KEYS[key]] = column.copy(), present.copy()
        return info

    def _ended(self) -> Flags:
        return np.asarray((self.tables.phases == Phase.OVER) | (self._steps >= self._most_steps))

    def _seed_some(self, seed: Seeds, stacked: bool, which: Flags | None) -> None:
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != self.num_envs:
                raise ValueError(f"seed must be one number or {self.num_envs}; got {len(seed)}")
            given = np.array([one is not None or not self._seeded for one in seed])
            seeds = [fresh_seed() if one is None else one for one in seed]
            self._seed(seeds, self.np_random, stacked, given if which is None else given & which)
        elif seed is not None or not self._seeded:
            seed = None if seed is None else checks.whole_number("seed", seed, 0)
            super().reset(seed=seed)
            self._seed(seed, self.np_random, stacked, which)

    def _checked_reset_mask(self, mask: Any) -> Flags | None:
        if mask is None:
            return None
        which = np.asarray(mask)
        if which.shape != (self.num_envs,) or which.dtype != bool:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans; got {mask!r}")
        if not which.all() and not self._seeded:
            raise ValueError("the first reset must reset every table")
        return which


class BlackjackPlayVectorEnvV1(BlackjackVectorEnvV1):
    job = Job.PLAY


class BlackjackBetVectorEnvV1(BlackjackVectorEnvV1):
    job = Job.BET


class BlackjackVectorEnv(AsV0, BlackjackVectorEnvV1):
    """CountingBlackjack-v0 at many tables."""

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        observations, info = super().reset(seed=seed, options=options)
        trim_vector_reset_info(info)
        return observations, info

    def step(
        self, actions: Any
    ) -> tuple[Observations, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        stepped = super().step(actions)
        trim_vector_step_info(stepped[-1])
        return stepped


class BlackjackPlayVectorEnv(BlackjackVectorEnv):
    job = Job.PLAY


class BlackjackBetVectorEnv(BlackjackVectorEnv):
    job = Job.BET
