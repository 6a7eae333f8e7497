"""A DQN that learns to bet and to play from wins and losses alone."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import (
    GymEnv,
    RolloutReturn,
    Schedule,
)
from stable_baselines3.common.utils import polyak_update
from stable_baselines3.common.vec_env import VecEnv, unwrap_vec_normalize

from blackjack_agents.players.learned.hand_table import LEGAL, Encoded, Keys, shows_the_round
from blackjack_agents.players.learned.table_agent import TableAgent
from blackjack_env.game.settings import PERCEPTION, Settings, with_episode
from blackjack_env.internals.codes import FIRST_BET
from blackjack_env.internals.compiled import fastmath_entry
from blackjack_env.internals.policies import layout_of_space
from blackjack_env.observation.sight import Sight
from blackjack_env.support import checks
from blackjack_env.support.array_types import Floats, Integers, Singles
from blackjack_train.table_policy import TablePolicy

TARGET_STEPS = 4
"""Steps of every table between copies of the weights to the target network and to the average."""
LEVEL_STEPS = 12
"""Steps of every table between looks at what the shoes are worth."""
WIDE_STEPS = 300
"""Exploration starts ten times wider, and narrows over this many."""
_PASSED_ON = (
    "seed",
    "verbose",
    "tensorboard_log",
    "stats_window_size",
    "device",
    "_init_setup_model",
)
"""The arguments of `DQN` that are passed on to it. The rest would have no effect."""


@dataclass(frozen=True)
class FallingRate:
    """Falls geometrically to a tenth over the first 30% of training, and stays there."""

    first: float

    def __call__(self, progress_remaining: float) -> float:
        return float(self.first * 0.1 ** min((1 - progress_remaining) / 0.3, 1))


class _Step(NamedTuple):
    """One step of every table. Fresh hands cost less than old ones, so there is no replay."""

    values: torch.Tensor
    columns: Integers
    rewards: Singles
    after: Encoded


class TableDQN(DQN):
    """A stable-baselines3 `DQN` for `CountingBlackjack-v1`.

    Its network is a table of hands, each linear in the shoe. It makes one update on each step of
    all its tables, so give it thousands. It learns at the smallest bet, and `predict` then bets
    by the value that it has learned for the round. The defaults suit payouts.

    Args:
        policy: "TablePolicy".
        env: from `make_vec_env`, with no wrapper that changes observations.
        learning_rate: Adam's, for weights in bets. A number is the start of a `FallingRate`.
        slope: scales the shoe's terms.
        curved: adds products to them, which pays only with little noise or very many steps.
        exploration: in bets. A play this far behind the best is tried half as often.
        average_from: the share of training after which the weights are averaged.
        keywords: of `DQN`'s, `seed`, `verbose`, `tensorboard_log` and `stats_window_size`.
    """

    policy_aliases = {"TablePolicy": TablePolicy}  # noqa: RUF012
    policy: TablePolicy

    def __init__(
        self,
        policy: str | type[TablePolicy],
        env: GymEnv | None,
        learning_rate: float | Schedule = 0.01,
        *,
        slope: float = 0.15,
        curved: bool = False,
        exploration: float = 0.1,
        average_from: float = 0.1,
        policy_kwargs: dict[str, Any] | None = None,
        **keywords: Any,
    ) -> None:
        checks.known_names("TableDQN argument", keywords, _PASSED_ON)
        self.exploration = checks.number("exploration", exploration, 0, ends="(]")
        self.average_from = checks.number("average_from", average_from, 0, 1)
        shape = {
            "slope": checks.number("slope", slope, 0, 10),
            "curved": checks.flag("curved", curved),
        }
        keywords["device"] = "cpu"  # the table is compiled for it
        self._read: tuple[object, Encoded] | None = None
        self._step: _Step | None = None
        super().__init__(
            policy,
            cast(GymEnv, env),
            learning_rate if callable(learning_rate) else FallingRate(learning_rate),
            learning_starts=0,
            gamma=1,
            train_freq=1,
            buffer_size=1,
            exploration_initial_eps=0,
            exploration_final_eps=0,
            policy_kwargs=shape | (policy_kwargs or {}),
            **keywords,
        )

    def agent(self, name: str = "TableDQN") -> TableAgent:
        """What it has learned, as an agent that evaluates fast and can sit at any table's bets."""
        return self.policy.agent(name)

    @property
    def env_keywords(self) -> dict[str, Any]:
        """For `gym.make`: the table that it was made at, and what it needs to see."""
        return self.agent().env_keywords

    def _setup_model(self) -> None:
        if "table" not in self.policy_kwargs:  # a loaded model has it
            table = with_episode(_table_of(self.env), "round")
            self.policy_kwargs["table"] = table.keywords()
        self.batch_size, self.target_update_interval = self.n_envs, TARGET_STEPS * self.n_envs
        super()._setup_model()

    def _setup_learn(self, *arguments: Any, **keywords: Any) -> tuple[int, Any]:
        self._table, own = _table_of(self.env), self.policy.encoder.settings
        for name in ("rules", "bets", "hands", *PERCEPTION):  # the spaces are alike at every table
            if getattr(self._table, name) != getattr(own, name):
                raise ValueError(
                    f"this TableDQN was made with {name}={getattr(own, name)!r}; make its "
                    "environment with **model.env_keywords, or start a new model"
                )
        return super()._setup_learn(*arguments, **keywords)

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        *_: Any,
        log_interval: int | None = None,
        **__: Any,
    ) -> RolloutReturn:
        """One step of every table, with no Python loop over them. It logs every so many hundred."""
        callback.on_rollout_start()
        before, columns = self._encoded(self._last_obs), np.empty(self.n_envs, np.int64)
        values = self.q_net(before)
        width = self.exploration * 10 ** max(1 - self._steps / WIDE_STEPS, 0)
        draws = np.random.random(self.n_envs)
        _draw_near_ties(before.keys, values.detach().numpy(), width, draws, columns)
        actions = columns + (columns == FIRST_BET) * (self._table.bets[0] == 0)

        new_obs, rewards, dones, infos = env.step(actions)
        self.num_timesteps += self.n_envs
        self._last_obs, ended = cast(Singles, new_obs), np.flatnonzero(dones)
        in_bets = (rewards / self._table.smallest_bet).astype(np.float32)
        self._step = _Step(values, columns, in_bets, self._encoded(new_obs))
        callback.update_locals(locals())
        if not callback.on_step():
            return RolloutReturn(self.n_envs, len(ended), continue_training=False)

        self._episode_num += len(ended)
        self._update_info_buffer([infos[at] for at in ended], dones[ended])
        self._update_current_progress_remaining(self.num_timesteps, self._total_timesteps)
        if log_interval and self._steps % (100 * log_interval) == 0:
            self.dump_logs()
        callback.on_rollout_end()
        return RolloutReturn(self.n_envs, len(ended), continue_training=True)

    def train(self, gradient_steps: int, batch_size: int = 0) -> None:
        """One update of Q-learning on the last step, by the squared error, which learns a mean."""
        assert self._step is not None
        (values, columns, rewards, after), self._step = self._step, None
        with torch.no_grad():
            ahead = self.q_net_target(after, bets=False).numpy()
        errors = np.zeros(values.shape, np.float32)
        loss = _errors(values.detach().numpy(), columns, rewards, after.keys, ahead, errors)

        self._update_learning_rate(self.policy.optimizer)
        self.q_net.zero_grad()
        values.backward(torch.from_numpy(errors))
        self.policy.optimizer.step()
        self._n_updates += 1
        self.logger.record("train/loss", loss)

        if (self._steps - 1) % TARGET_STEPS == 0:
            polyak_update(self.q_net.parameters(), self.q_net_target.parameters(), self.tau)
            self.policy.update_average(1 - self._current_progress_remaining < self.average_from)
        looks, since = divmod(self._steps - 1, LEVEL_STEPS)
        if not since:  # later looks count for more, as the values are then better
            self.policy.note_levels(after, 4 / (looks + 4))

    def _encoded(self, observations: Any) -> Encoded:
        """Each batch is read once, though it is first a target and then acted on."""
        if self._read is None or self._read[0] is not observations:
            self._read = observations, self.policy.encoder(Sight(observations, self.policy.layout))
        return self._read[1]

    @property
    def _steps(self) -> int:
        return self.num_timesteps // self.n_envs

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_read", "_step", "_table"]


def _table_of(env: VecEnv | None) -> Settings:
    """The table's rules and bets, if this environment is one that the table of hands can read."""
    advice = "train it on make_vec_env('CountingBlackjack-v1', 4096, episode='shoe', infos=False)"
    if (
        env is None
        or not env.has_attr("settings")
        or getattr(env.action_space, "n", 0) <= FIRST_BET
    ):
        raise ValueError(f"TableDQN bets and plays: {advice}")
    table, *others = cast(list[Settings], env.get_attr("settings"))
    if any(other is not table and other != table for other in others):
        raise ValueError("TableDQN learns one game; give all its tables the same rules")
    layout = layout_of_space(env.observation_space)
    if layout is None or layout.contents.kind != table.observation or unwrap_vec_normalize(env):
        raise ValueError(f"TableDQN reads observations as the environment gives them: {advice}")
    if table.observation == "cards" or table.risk_aversion:
        raise ValueError(
            "TableDQN keeps no count of its own, and prices its own risk: choose another "
            "observation than 'cards', and leave risk_aversion out"
        )
    if not shows_the_round(layout):
        warnings.warn(
            f"{layout} hides part of the round, which misleads TableDQN: {advice}", stacklevel=2
        )
    return table


@fastmath_entry
def _best(values: Singles) -> np.float32:
    best: np.float32 = values[0]
    for action in range(1, FIRST_BET):
        best = max(best, values[action])
    return best


@fastmath_entry
def _draw_near_ties(
    keys: Keys, values: Singles, width: float, draws: Floats, columns: Integers
) -> None:
    """A column of Q for each table: the bet, or a play with weight `1 / (1 + (gap / width)**2)`."""
    for at in range(len(keys)):
        legal, columns[at] = keys[at, LEGAL], FIRST_BET
        if not legal:
            continue
        best, draw, total = _best(values[at]), draws[at], 0.0
        for action in range(FIRST_BET):
            if legal >> action & 1:  # it replaces the choice so far, with its share of the weight
                weight = 1 / (1 + ((best - values[at, action]) / width) ** 2)
                total += weight
                if draw * total < weight:
                    columns[at], draw = action, draw * total / weight
                else:
                    draw = (draw * total - weight) / (total - weight)


@fastmath_entry
def _errors(
    values: Singles,
    columns: Integers,
    rewards: Singles,
    after: Keys,
    ahead: Singles,
    errors: Singles,
) -> float:
    """Write each taken action's value less its target, and return their mean square.

    Each round stands alone, whatever the episode: it is over when a bet is next.
    """
    squares = 0.0
    for at in range(len(columns)):
        target = rewards[at] + (_best(ahead[at]) if after[at, LEGAL] else 0)
        errors[at, columns[at]] = values[at, columns[at]] - target
        squares += errors[at, columns[at]] ** 2
    return squares / len(columns)
