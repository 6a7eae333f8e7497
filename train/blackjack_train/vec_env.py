"""The environments as a stable-baselines3 `VecEnv`: all the tables in one call to the kernel."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from blackjack_env._support import checks
from blackjack_env.vector import BlackjackVectorEnv

ENV_IDS = ("CountingBlackjack-v0", "CountingBlackjackPlay-v0", "CountingBlackjackBet-v0")


def make_vec_env(env_id: str, n_envs: int, seed: int | None = None, **keywords: Any) -> VecEnv:
    """`n_envs` tables of one of the registered environments, with any environment keywords."""
    env_id = checks.one_of("env_id", str(env_id).removeprefix("blackjack_env:"), ENV_IDS)
    env = BlackjackVecEnv(cast(BlackjackVectorEnv, gym.make_vec(env_id, n_envs, **keywords)))
    if seed is not None:
        env.seed(checks.whole_number("seed", seed, 0))
    return env


class BlackjackVecEnv(VecEnv):
    """Only a round's end or an illegal action fills a table's info. The rest share an empty dict.

    Masks come from `env_method("action_masks")`.
    """

    def __init__(self, vector: BlackjackVectorEnv) -> None:
        self.vector = vector
        super().__init__(
            vector.num_envs, vector.single_observation_space, vector.single_action_space
        )

    def reset(self) -> NDArray[np.float32]:
        observations, _ = self.vector.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = self.vector.checked_actions(actions)

    def step_wait(self) -> VecEnvStepReturn:
        tables, last = self.vector.tables, self.vector.tables.outcome
        tables.step(self._actions)
        rewards, dones = last.reward.astype(np.float32), last.terminated | last.truncated
        infos = self._infos(dones)
        if dones.any():
            tables.reset(dones)
        return tables.observations.copy(), rewards, dones, infos

    def _infos(self, dones: NDArray[np.bool_]) -> list[dict[str, Any]]:
        last = self.vector.tables.outcome
        infos: list[dict[str, Any]] = [{}] * self.num_envs

        def facts(flags: NDArray[np.bool_], *columns: NDArray[Any]) -> Iterator[tuple[Any, ...]]:
            values = (column[flags].tolist() for column in (last.payout, last.illegal, *columns))
            return zip(np.flatnonzero(flags).tolist(), *values, strict=True)

        going_on = (last.round_over | last.illegal) & ~dones
        for index, payout, illegal, over in facts(going_on, last.round_over):
            infos[index] = (
                {"payout": payout, "illegal_action": illegal} if over else {"illegal_action": True}
            )
        endings = self.vector.tables.observations.compress(dones, 0)
        for (index, payout, illegal, cut), seen in zip(
            facts(dones, last.truncated), endings, strict=True
        ):
            infos[index] = {
                "payout": payout,
                "illegal_action": illegal,
                "terminal_observation": seen,
                "TimeLimit.truncated": cut,
            }
        return infos

    def close(self) -> None:
        self.vector.close()

    def get_images(self) -> Sequence[NDArray[np.uint8] | None]:
        return cast(Sequence[NDArray[np.uint8]], self.vector.render())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.vector, attr_name)] * self._count(indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name}: pass settings to make_vec_env instead")

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        result = getattr(self.vector, method_name)(*arguments, **keywords)
        if method_name == "action_masks":
            return cast(
                list[Any], result if indices is None else result[[*self._get_indices(indices)]]
            )
        return [result] * self._count(indices)

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * self._count(indices)

    def _count(self, indices: VecEnvIndices) -> int:
        return len(list(self._get_indices(indices)))
