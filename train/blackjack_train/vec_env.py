"""The environments as a stable-baselines3 `VecEnv`: all the tables in one call to the kernel."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from blackjack_env._support import checks
from blackjack_env.engine.observation import Flags
from blackjack_env.vector import BlackjackVectorEnv

ENV_IDS = [
    f"CountingBlackjack{job}-v{version}" for version in (1, 0) for job in ("", "Play", "Bet")
]


def make_vec_env(
    env_id: str, n_envs: int, seed: int | None = None, *, infos: bool = True, **keywords: Any
) -> VecEnv:
    """`n_envs` tables of one of the registered environments, with any environment keywords.

    With `infos=False`, only a table whose episode has ended gets an info, which is much faster.
    """
    env_id = checks.one_of("env_id", str(env_id).removeprefix("blackjack_env:"), ENV_IDS)
    vector = cast(BlackjackVectorEnv, gym.make_vec(env_id, n_envs, **keywords))
    env = BlackjackVecEnv(vector, checks.flag("infos", infos))
    if seed is not None:
        env.seed(checks.whole_number("seed", seed, 0))
    return env


class BlackjackVecEnv(VecEnv):
    """Masks come from `env_method("action_masks")`."""

    def __init__(self, vector: BlackjackVectorEnv, infos: bool = True) -> None:
        self.vector, self._gives_infos = vector, infos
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

    def _infos(self, dones: Flags) -> list[dict[str, Any]]:
        """Tables with nothing to tell share an empty dict."""
        tables, last = self.vector.tables, self.vector.tables.outcome
        infos: list[dict[str, Any]] = [{}] * self.num_envs

        def facts(flags: Flags, *more: Flags) -> Iterator[tuple[Any, ...]]:
            which, columns = np.flatnonzero(flags), (last.payout, last.illegal, *more)
            return zip(which.tolist(), *(column[which].tolist() for column in columns), strict=True)

        if self._gives_infos and self.vector.version:
            infos = self._whole_infos()
        elif self._gives_infos:
            going_on = (last.round_over | last.illegal) & ~dones
            for index, payout, illegal, over in facts(going_on, last.round_over):
                infos[index] = ({"payout": payout} if over else {}) | {"illegal_action": illegal}
        endings = zip(
            facts(dones, last.truncated), tables.observations.compress(dones, 0), strict=True
        )
        for (index, payout, illegal, cut), seen in endings:
            infos[index] = {
                "payout": payout,
                "illegal_action": illegal,
                "terminal_observation": seen,
                "TimeLimit.truncated": cut,
                **infos[index],
            }
        return infos

    def _whole_infos(self) -> list[dict[str, Any]]:
        """As the single -v1 environment gives them."""
        last = self.vector.tables.outcome
        columns = last.running_count, last.true_count, last.illegal, last.payout, last.round_over
        rows = zip(self.vector.tables.masks.copy(), *(one.tolist() for one in columns), strict=True)
        return [
            {
                "action_mask": mask,
                "running_count": running,
                "true_count": true,
                "illegal_action": illegal,
                "payout": payout,
                "round_over": over,
            }
            for mask, running, true, illegal, payout, over in rows
        ]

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
