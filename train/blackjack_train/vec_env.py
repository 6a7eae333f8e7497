"""The environments as a stable-baselines3 `VecEnv`: all the tables in one call to the kernel."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, cast

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from blackjack_env.internals.policies import checked_id
from blackjack_env.support import checks
from blackjack_env.support.array_types import Flags, Integers
from blackjack_env.vector import BlackjackVectorEnvV1

_CHANGE_NOTHING = ("render", "decode")
_OF_ONE_TABLE = ("observation_space", "action_space")


class _SharedEmptyInfo(dict[str, Any]):
    """It stands for many tables, so writing to it is refused. It can be copied and pickled."""

    def _refuse(self, *arguments: Any, **keywords: Any) -> Any:
        raise TypeError("with infos=False, this info is shared and read-only; pass infos=True")

    __setitem__ = __ior__ = update = setdefault = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()


_NOTHING: dict[str, Any] = _SharedEmptyInfo()


def make_vec_env(
    env_id: str,
    n_envs: int,
    seed: int | None = None,
    *,
    infos: bool = True,
    env_kwargs: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> VecEnv:
    """A stable-baselines3 `VecEnv` that steps all its tables in one call to the kernel.

    Args:
        env_id: a registered id, such as "CountingBlackjack-v1".
        n_envs: the number of tables.
        seed: for the first `reset`. Each table gets shoes of its own.
        infos: if false, only a table whose episode has ended gets an info, and no episode
            statistics are kept, which is much faster. The others share one that is read-only.
        env_kwargs: the same as `keywords`, under stable-baselines3's name.
        keywords: the environment's. In -v1, `rules` may be a list.
    """
    vector = gym.make_vec(checked_id(env_id), n_envs, **{**(env_kwargs or {}), **keywords})
    env = BlackjackVecEnv(cast(BlackjackVectorEnvV1, vector), checks.flag("infos", infos))
    if seed is not None:
        env.seed(checks.whole_number("seed", seed, 0))
    return env


class BlackjackVecEnv(VecEnv):
    """Masks come from `env_method("action_masks")`."""

    def __init__(self, vector: BlackjackVectorEnvV1, infos: bool = True) -> None:
        self.vector, self._gives_infos = vector, infos
        super().__init__(
            vector.num_envs, vector.single_observation_space, vector.single_action_space
        )
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, int)
        self._started = time.time()
        self.round_over = np.zeros(self.num_envs, bool)
        """For each table, whether the last step ended a round."""

    def reset(self) -> NDArray[np.float32]:
        stacks = [self.vector.stack_for(options) for options in self._options]
        self.vector.reset(seed=self._seeds[0])
        for index, stack in enumerate(stacks):
            if stack:
                self.vector.reset_tables(np.arange(self.num_envs) == index, stack)
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._lengths[:] = 0, 0
        self._note_resets(np.ones(self.num_envs, bool))
        return self.vector.tables.observations.copy()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = self.vector.checked_actions(actions)

    def step_wait(self) -> VecEnvStepReturn:
        tables, last = self.vector.tables, self.vector.tables.outcome
        self.vector.step_tables(self._actions)
        if self.render_mode == "human":
            self.vector.render()
        rewards, dones = last.reward.astype(np.float32), last.terminated | last.truncated
        infos, self.round_over = self._infos(dones), last.round_over.copy()
        if dones.any():
            self.vector.reset_tables(dones)
            self._note_resets(dones)
        return tables.observations.copy(), rewards, dones, infos

    def _note_resets(self, which: Flags) -> None:
        if self._gives_infos:
            indexes = np.flatnonzero(which)
            for index, info in zip(indexes.tolist(), self._whole_infos(indexes), strict=True):
                self.reset_infos[index] = info

    def _infos(self, dones: Flags) -> list[dict[str, Any]]:
        tables, last = self.vector.tables, self.vector.tables.outcome
        ended = np.flatnonzero(dones)
        infos = [_NOTHING] * self.num_envs
        if self._gives_infos:
            infos = self._whole_infos(slice(None))
            self._add_episodes(infos, ended)
        facts = last.payout, last.illegal, last.truncated & ~last.terminated
        for index, seen, payout, illegal, cut in zip(
            ended.tolist(),
            tables.observations[ended],
            *(column[ended].tolist() for column in facts),
            strict=True,
        ):
            infos[index] = {
                "payout": payout,
                "illegal_action": illegal,
                "terminal_observation": seen,
                "TimeLimit.truncated": cut,
                **infos[index],
            }
        return infos

    def _add_episodes(self, infos: list[dict[str, Any]], ended: Integers) -> None:
        """As `VecMonitor` does, for `rollout/ep_rew_mean`."""
        self._returns += self.vector.tables.outcome.reward
        self._lengths += 1
        seconds = time.time() - self._started
        totals = ended.tolist(), self._returns[ended].tolist(), self._lengths[ended].tolist()
        for index, total, length in zip(*totals, strict=True):
            infos[index]["episode"] = {"r": total, "l": length, "t": seconds}
        self._returns[ended], self._lengths[ended] = 0, 0

    def _whole_infos(self, which: Integers | slice) -> list[dict[str, Any]]:
        """These tables' infos, as the single environment gives them after a step."""
        tables, step_info = self.vector.tables, self.vector.step_info
        outcomes = zip(*(column[which].tolist() for column in tables.outcome), strict=True)
        return list(map(step_info, tables.masks[which].copy(), outcomes))

    def close(self) -> None:
        self.vector.close()

    def get_images(self) -> Sequence[NDArray[np.uint8] | None]:
        return cast(Sequence[NDArray[np.uint8]], self.vector.render())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name in ("settings", "rules"):
            found = [self.vector.tables.settings_at(index) for index in self._get_indices(indices)]
            return found if attr_name == "settings" else [one.rules for one in found]
        owner = self if attr_name in _OF_ONE_TABLE else self.vector
        return [getattr(owner, attr_name)] * self._count(indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name}: pass settings to make_vec_env instead")

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        """As if each table were an environment. A method that cannot be so called is refused."""
        if method_name == "action_masks":
            masks: Any = self.vector.action_masks()
            return cast(
                list[Any], masks if indices is None else masks[[*self._get_indices(indices)]]
            )
        chosen = [range(self.num_envs)[index] for index in self._get_indices(indices)]
        if method_name == "reset":
            return self._reset_some(chosen, *arguments, **keywords)
        method = getattr(self.vector, method_name)
        is_for_some = len(set(chosen)) < self.num_envs
        if method_name == "step" or (is_for_some and method_name not in _CHANGE_NOTHING):
            raise ValueError(
                f"{method_name} acts on all the tables at once, and not on each by itself"
            )
        result = method(*arguments, **keywords)
        if method_name == "render" and result:
            return [result[index] for index in chosen]
        return [result] * len(chosen)

    def _reset_some(
        self, chosen: list[int], *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> list[tuple[NDArray[np.float32], dict[str, Any]]]:
        which = np.isin(np.arange(self.num_envs), chosen)
        seeds = None if seed is None else [seed] * self.num_envs
        observations, _ = self.vector.reset(
            seed=seeds, options={**(options or {}), "reset_mask": which}
        )
        self._returns[which], self._lengths[which] = 0, 0
        infos = self._whole_infos(np.array(chosen, np.int64))
        return list(zip(observations[chosen], infos, strict=True))

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        """With infos, each table reports its episodes as a `Monitor` does."""
        return [wrapper_class is Monitor and self._gives_infos] * self._count(indices)

    def _count(self, indices: VecEnvIndices) -> int:
        return len(list(self._get_indices(indices)))
