"""The environments as a stable-baselines3 `VecEnv`: all the tables in one call to the kernel."""

import itertools
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import (
    VecEnv,
    VecEnvIndices,
    VecEnvStepReturn,
    VecEnvWrapper,
)

from blackjack_env.batches.tables import AccountedLoop
from blackjack_env.discrete_bets import BetList
from blackjack_env.kernel.bulk import Account
from blackjack_env.kernel.record_types import allocate
from blackjack_env.policies.origin import checked_id
from blackjack_env.support import checks
from blackjack_env.support.array_types import Flags, Floats, Integers, Masks, Observations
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


class _StackedMasks(np.ndarray[Any, np.dtype[np.bool_]]):
    """A mask for each table. `MaskablePPO` calls `np.stack` on these at every step, which would
    join them row by row. They are stacked already, so here that is one copy."""

    def __iter__(self) -> Iterator[Any]:
        """Plain rows are much quicker to make, and one of this class is enough for NumPy to ask."""
        first = itertools.islice(super().__iter__(), 1)
        return itertools.chain(first, np.asarray(self)[1:])

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        is_whole = len(arguments) == 1 and isinstance(arguments[0], _StackedMasks)
        if function is np.stack and is_whole and not keywords:
            return np.array(arguments[0])
        return super().__array_function__(function, types, arguments, keywords)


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
        self.vector, self.gives_infos = vector, infos
        super().__init__(
            vector.num_envs, vector.single_observation_space, vector.single_action_space
        )
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, int)
        self._started = time.time()
        self.round_over = np.zeros(self.num_envs, bool)
        """For each table, whether the last step ended a round."""
        self.side_payouts = np.zeros(self.num_envs)
        """And what it paid on any side bet."""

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
        if self.vector.rules.side_bet:
            self.side_payouts = last.side_payout.copy()
        if dones.any():
            self.vector.reset_tables(dones)
            self._note_resets(dones)
        return tables.observations.copy(), rewards, dones, infos

    def run_by(self, loop: AccountedLoop) -> tuple[Observations, int, list[dict[str, Any]]]:
        """Let compiled code take many steps, if the vector `is_only_the_kernel`.

        Returns:
            The observations, how many episodes ended, and with `infos` each table's last episode.
        """
        accounts = allocate(Account, self.num_envs)
        accounts["episode_reward"], accounts["length"] = self._returns, self._lengths
        self.vector.tables.run_by(loop, accounts)
        self._returns[:], self._lengths[:] = accounts["episode_reward"], accounts["length"]
        ended = accounts[np.flatnonzero(accounts["episodes"] * self.gives_infos)]
        episodes = self._summed_up(ended["last_reward"], ended["last_length"])
        return self.vector.tables.observations.copy(), int(accounts["episodes"].sum()), episodes

    @property
    def reset_infos(self) -> list[dict[str, Any]]:
        """Each table's info from its last reset. Few programs read these, so they are made late."""
        if not self.gives_infos:
            return [{} for _ in range(self.num_envs)]
        return self._whole_infos(*self._at_last_reset)

    @reset_infos.setter
    def reset_infos(self, blank: list[dict[str, Any]]) -> None:
        self._at_last_reset = [np.zeros_like(column) for column in self._info_columns()]

    def _info_columns(self) -> list[NDArray[Any]]:
        return [self.vector.tables.masks, *self.vector.tables.outcome]

    def _note_resets(self, which: Flags) -> None:
        if self.gives_infos:
            places = np.flatnonzero(which)
            for kept, now in zip(self._at_last_reset, self._info_columns(), strict=True):
                kept[places] = now.take(places, 0)

    def _infos(self, dones: Flags) -> list[dict[str, Any]]:
        tables, last = self.vector.tables, self.vector.tables.outcome
        ended = np.flatnonzero(dones)
        facts = last.truncated & ~last.terminated, last.payout, last.illegal
        endings = zip(
            ended.tolist(),
            tables.observations.take(ended, 0),
            *(column[ended].tolist() for column in facts),
            strict=True,
        )
        if not self.gives_infos:
            infos = [_NOTHING] * self.num_envs
            for index, seen, cut, payout, illegal in endings:
                infos[index] = {
                    "payout": payout,
                    "illegal_action": illegal,
                    "terminal_observation": seen,
                    "TimeLimit.truncated": cut,
                }
            return infos

        infos = self._whole_infos(*self._info_columns())
        for (index, seen, cut, payout, _), episode in zip(
            endings, self._episodes(ended), strict=True
        ):
            info = infos[index]
            info["payout"], info["episode"] = payout, episode
            info["terminal_observation"], info["TimeLimit.truncated"] = seen, cut
        return infos

    def _episodes(self, ended: Integers) -> list[dict[str, Any]]:
        """Count this step, and sum up these tables' episodes as `VecMonitor` does."""
        self._returns += self.vector.tables.outcome.reward
        self._lengths += 1
        episodes = self._summed_up(self._returns[ended], self._lengths[ended])
        self._returns[ended], self._lengths[ended] = 0, 0
        return episodes

    def _summed_up(self, returns: Floats, lengths: Integers) -> list[dict[str, Any]]:
        seconds = time.time() - self._started
        totals = zip(returns.tolist(), lengths.tolist(), strict=True)
        return [{"r": total, "l": length, "t": seconds} for total, length in totals]

    def _whole_infos(self, masks: Masks, *outcome: NDArray[Any]) -> list[dict[str, Any]]:
        """An info for each row, as the single environment gives it after a step."""
        outcomes = zip(*(column.tolist() for column in outcome), strict=True)
        return list(map(self.vector.step_info, masks.copy(), outcomes))

    def with_discrete_bets(self) -> VecEnv:
        """What `DiscreteBets` makes of these tables."""
        return DiscreteBets(self)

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
            masks: Any = self.vector.action_masks().view(_StackedMasks)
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
        infos = self._whole_infos(*self._info_columns())
        return [(observations[index], infos[index]) for index in chosen]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        """With infos, each table reports its episodes as a `Monitor` does."""
        return [wrapper_class is Monitor and self.gives_infos] * self._count(indices)

    def _count(self, indices: VecEnvIndices) -> int:
        return len(list(self._get_indices(indices)))


class DiscreteBets(VecEnvWrapper):
    """The form that `blackjack_env.DiscreteBets` takes around our `VecEnv`."""

    def __init__(self, tables: BlackjackVecEnv) -> None:
        self._bets = BetList(tables.observation_space, tables.action_space)
        self._gives_infos = tables.gives_infos
        super().__init__(tables, action_space=self._bets.space)

    @property
    def reset_infos(self) -> list[dict[str, Any]]:
        return list(map(self._bets.info, self.venv.reset_infos))

    @reset_infos.setter
    def reset_infos(self, blank: list[dict[str, Any]]) -> None:
        """The tables keep these."""

    def reset(self) -> Any:
        return self.venv.reset()

    def step_async(self, actions: NDArray[Any]) -> None:
        self.venv.step_async(self._bets.own_actions(actions, self.num_envs))

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        if self._gives_infos:
            infos = list(map(self._bets.info, infos))
        return observations, rewards, dones, infos

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        found = self.venv.get_attr(attr_name, indices)
        return [self.action_space] * len(found) if attr_name == "action_space" else found

    def env_method(self, method_name: str, *arguments: Any, **keywords: Any) -> list[Any]:
        found = self.venv.env_method(method_name, *arguments, **keywords)
        if method_name == "reset":
            return [(observation, self._bets.info(info)) for observation, info in found]
        return cast(list[Any], self._bets.masks(found)) if method_name == "action_masks" else found
