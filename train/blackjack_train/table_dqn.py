"""A DQN that learns to count, to bet and to play, from the cards and its winnings."""

import copy
import functools
import math
from typing import Any, Self, cast

from stable_baselines3 import DQN
from stable_baselines3.common.base_class import maybe_make_env
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.type_aliases import GymEnv, RolloutReturn
from stable_baselines3.common.vec_env import VecEnv, unwrap_vec_normalize

from blackjack_agents.agent import Agent
from blackjack_agents.loading import load
from blackjack_env.game.settings import PERCEPTION, with_episode
from blackjack_env.policies.origin import Origin
from blackjack_env.support import checks
from blackjack_env.support.array_types import Bytes, Observations
from blackjack_env.support.files import notice
from blackjack_train.callback_timing import count_calls, steps_until_due
from blackjack_train.gradient_settings import GRADIENT_SETTINGS, refuse_gradient_descent
from blackjack_train.likelihood_ratio.loop import TrainingLoop
from blackjack_train.likelihood_ratio.update import (
    USUAL_EXPLORATION,
    USUAL_SLOPE,
    LikelihoodRatioUpdate,
    merged,
)
from blackjack_train.table_policy import TablePolicy
from blackjack_train.training_env import TrainingEnv
from blackjack_train.vec_env import make_vec_env

LOG_STEPS = 100_000
"""Logs are `log_interval` times this many steps apart, or times 100 of every table if fewer.

The last step is logged too.
"""

FIRST_PASS_STEPS = 2_000_000
WORTH_OF_A_GRADIENT_STEP = {"luck-adjusted": 10, "payout": 0.02}
"""By its reward: about how many steps of today's update would have taught as much."""
_FOR_LOGS = ("seed", "verbose", "tensorboard_log", "stats_window_size")
_PASSED_ON = (*_FOR_LOGS, "device", "_init_setup_model")
"""The arguments of `DQN` that are passed on to it. The rest would have no effect."""
_FOR_LOADING = ("env", "device", "custom_objects", "print_system_info", "force_reset")
_OF_THE_ENVIRONMENT = ("_update", "_trained_in", "_loop", "_last_seen")


class TableDQN(DQN):
    """A stable-baselines3 `DQN` for the three -v1 environments.

    Its network is a table of hands, each a line in the shoe. It makes one update on each step of
    all its tables, so give it a thousand. On a bare `make_vec_env` it trains in compiled code, on
    every core. It learns at the smallest bet, and `predict` then bets
    by the value that it has learned for the round. With `cards`, `predict` keeps its tally in the
    state that it returns.

    It reads each card's effect from the cards that fall, and from the payouts.

    Args:
        policy: "TablePolicy".
        env: best from `make_vec_env`, with no wrapper that changes observations or rewards.
        slope: how fast the shoe's weights learn beside the constant's.
        curved: gives each play the products of the tens' surplus, or the square of the count.
        exploration: in bets. A play this far behind the best is tried half as often.
        keywords: of `DQN`'s, `seed`, `verbose`, `tensorboard_log` and `stats_window_size`.
    """

    policy_aliases = {"TablePolicy": TablePolicy}  # noqa: RUF012
    policy: TablePolicy
    _trained_in: TrainingEnv
    _loop: TrainingLoop

    def __init__(
        self,
        policy: str | type[TablePolicy],
        env: GymEnv | str | None,
        learning_rate: None = None,
        *,
        slope: float | None = None,
        curved: bool = False,
        exploration: float | None = None,
        **keywords: Any,
    ) -> None:
        if isinstance(policy, str) and policy != "TablePolicy":
            raise ValueError(
                f'TableDQN has no network, so its policy is "TablePolicy"; got {policy!r}'
            )
        own_class = None if policy in ("TablePolicy", TablePolicy) else policy
        of_gradients = {
            name: keywords.pop(name, None) for name in ("average_from", "policy_kwargs")
        }
        refuse_gradient_descent(
            of_gradients | {"learning_rate": learning_rate, "another policy": own_class}
        )
        checks.known_names("TableDQN argument", keywords, _PASSED_ON)
        if str(keywords.pop("device", "cpu")) not in ("auto", "cpu"):
            raise ValueError("TableDQN is compiled for the CPU; leave device out")
        sets_up = keywords.pop("_init_setup_model", True)
        # DQN refuses the betting environment's actions, so it is given the environment afterwards.
        super().__init__(
            TablePolicy,
            cast(GymEnv, None),
            learning_rate=0.0,
            learning_starts=0,
            gamma=1,
            train_freq=1,
            buffer_size=1,
            exploration_initial_eps=0,
            exploration_final_eps=0,
            device="cpu",
            _init_setup_model=False,
            **keywords,
        )
        self._update: LikelihoodRatioUpdate | None = None
        self._last_seen: Observations | None = None
        if env is not None:
            self.env = tables = self._wrap_env(maybe_make_env(env, self.verbose), self.verbose)
            self.observation_space, self.action_space = (
                tables.observation_space,
                tables.action_space,
            )
            self.n_envs, self._vec_normalize_env = tables.num_envs, unwrap_vec_normalize(tables)
        if not sets_up:  # `load` brings the rest
            return

        self.exploration = USUAL_EXPLORATION if exploration is None else exploration
        self.policy_kwargs = {
            "slope": checks.number("slope", USUAL_SLOPE if slope is None else slope, 0, 10),
            "curved": checks.flag("curved", curved),
            "table": with_episode(TrainingEnv.checked(self.env).settings, "round").keywords(),
        }
        self._setup_model()

    @classmethod
    def load(cls, path: Any, env: Any = None, *arguments: Any, **keywords: Any) -> Self:
        """As for any stable-baselines3 model. Of its arguments, only `exploration` can change."""
        refuse_gradient_descent({name: keywords.pop(name, None) for name in GRADIENT_SETTINGS})
        fixed = {name: keywords.pop(name) for name in ("slope", "curved") if name in keywords}
        known = (*_FOR_LOADING, *_FOR_LOGS, "exploration")
        checks.known_names("argument of TableDQN.load", keywords, known)
        # These entries may name classes of an earlier release, and the space may be -v0's.
        unread = {"policy_class": TablePolicy, "learning_rate": 0.0, "lr_schedule": None}
        env = maybe_make_env(env, 0) if env is not None else None
        if env is not None:
            unread["observation_space"] = env.observation_space
        keywords["custom_objects"] = (keywords.get("custom_objects") or {}) | unread
        model = super().load(path, env, *arguments, **keywords)
        for name, value in fixed.items():
            if value != (saved := model.policy_kwargs[name]):
                raise ValueError(
                    f"it was made with {name}={saved}, which cannot change; leave it out"
                )
        if env is not None:
            model._check_the_table()
        return model

    def set_parameters(
        self, load_path_or_dict: Any, exact_match: bool = True, device: Any = "auto"
    ) -> None:
        """As for any stable-baselines3 model. It leaves out the state of any stored optimiser."""
        stored = load_path_or_dict
        if not isinstance(stored, dict):
            stored = load_from_zip_file(stored, device="cpu", load_data=False)[1]
        super().set_parameters({"policy": stored["policy"]}, exact_match, device)

    def agent(self, name: str = "TableDQN") -> Agent:
        """What it has learned, as an agent that evaluates fast and can sit at any table's bets.

        From the betting environment, it comes with the player whose play it learned to bet on.
        """
        agent = self.policy.agent(name)
        if not Origin.on(self.observation_space).player:
            return agent
        if self.env is None:
            raise ValueError("it bets on a player of its own; load it with the env= that has that")
        return load(agent, player=self.env.get_attr("player", [0])[0])

    @property
    def env_keywords(self) -> dict[str, Any]:
        """For `gym.make`: the table that it was made at, and what it needs to see."""
        return self.policy.agent().env_keywords

    @property
    def updates(self) -> int:
        """Steps of every table, over all calls of `learn`."""
        return max(self._n_updates, self.num_timesteps // self.n_envs)

    @property
    def update(self) -> LikelihoodRatioUpdate:
        """The rule by which it learns, with all that this keeps for the environment's tables."""
        if self._update is None or self._trained_in.env is not self.env:
            self._check_the_table()
            self.take_over_from_gradients()
            self._last_seen = None
            self._update = LikelihoodRatioUpdate(
                self.policy.learned,
                self._trained_in.settings,
                self._trained_in.layout,
                self.n_envs,
                slope=self.policy_kwargs["slope"],
                curved=self.policy_kwargs["curved"],
                exploration=self.exploration,
            )
            self._loop = TrainingLoop(self._update, self._trained_in.stakes)
        return self._update

    def take_over_from_gradients(self, reward: str | None = None) -> None:
        """Make weights that gradient descent learned, on this reward, fit to learn on from.

        They have only the differences between a hand's plays. A first pass from nothing gives the
        rest: each hand's own level, the shared rows, and how often each play comes up. The two
        are then merged, as running means are, by their visits.
        """
        if not self.policy.is_from_gradients:
            return
        notice(
            "this TableDQN learned by gradient descent, which is gone; it goes on from those "
            f"weights on payouts, after a first pass of {FIRST_PASS_STEPS:,} steps"
        )
        own = self.policy.settings
        tables = make_vec_env(
            "CountingBlackjack-v1",
            1024,
            infos=False,
            **with_episode(own, "shoe").changed(reward="payout").keywords(),
        )
        first_pass = TableDQN("TablePolicy", tables, curved=self.policy.curved, seed=self.seed)
        fresh, *samples, _ = first_pass.learn(FIRST_PASS_STEPS, log_interval=0).policy.learned
        rows, squares, shoes, counts, _ = self.policy.learned
        steps = (
            max(self.num_timesteps, self._n_updates * self.n_envs)
            * WORTH_OF_A_GRADIENT_STEP[reward or own.reward]
        )
        rows[:] = merged(rows, fresh, steps / FIRST_PASS_STEPS)
        squares[:], shoes[:], counts[:] = samples
        self.policy_kwargs["slope"] = self.policy.slope = USUAL_SLOPE

    def resume_tables(self, memory: Bytes) -> None:
        """Go on from the last observations, with the update's `memory` from that moment."""
        weights = copy.deepcopy(self.policy.state_dict())  # beginning adds to the sample of shoes
        self._begin()
        self.policy.load_state_dict(weights)
        saved = memory.reshape(self.n_envs, -1)
        self.update.memory[:, : saved.shape[1]] = saved  # a release's may lack the later fields

    def _check_the_table(self) -> None:
        """The spaces are alike at every table, so stable-baselines3's own check tells little."""
        self._trained_in = TrainingEnv.checked(self.env)
        table = self._trained_in.settings
        own = table.changed(**self.policy_kwargs["table"])
        for name in ("rules", "bets", "hands", *PERCEPTION):
            if getattr(table, name) != getattr(own, name):
                raise ValueError(
                    f"this TableDQN was made with {name}={getattr(own, name)!r}; make its "
                    "environment with **model.env_keywords, or start a new model"
                )

    def _setup_model(self) -> None:
        self.exploration = checks.number("exploration", self.exploration, 0, ends="(]")
        self.batch_size = self.target_update_interval = self.n_envs
        super()._setup_model()

    def _begin(self) -> None:
        update, self._last_seen = self.update, cast(Observations, self._last_obs)
        update.begin(self._last_seen)

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        *_: Any,
        log_interval: int | None = None,
        **__: Any,
    ) -> RolloutReturn:
        """Step every table and learn: many times over if no wrapper or callback needs each step."""
        update, before = self.update, self.updates
        if self._last_seen is not self._last_obs:  # the tables have been reset
            self._begin()
        callback.on_rollout_start()
        tables, until_due = self._trained_in.own_tables, steps_until_due(callback)
        if tables and until_due:
            left = (self._total_timesteps - self.num_timesteps) / self.n_envs
            steps = math.ceil(min(self._loop.steps_to_a_merge(), until_due, left))
            new_obs, ended, episodes = tables.run_by(functools.partial(self._loop.run, steps))
            cast(Any, self.ep_info_buffer).extend(episodes)
            count_calls(callback, steps - 1)
        else:
            actions = self._trained_in.actions(update.choose())
            seen, rewards, dones, infos = env.step(actions)
            step = self._trained_in.transitions(cast(Observations, seen), rewards, dones, infos)
            update.learn(step)
            self._update_info_buffer([infos[at] for at in step.ended], dones[step.ended])
            steps, new_obs, ended = 1, step.observations, len(step.ended)
        self.policy.forget_agent()
        self._last_obs = self._last_seen = new_obs
        self._n_updates, self._episode_num = before + steps, self._episode_num + ended
        self.num_timesteps += steps * self.n_envs
        self._update_current_progress_remaining(self.num_timesteps, self._total_timesteps)
        self.logger.record("train/n_updates", self._n_updates)

        callback.update_locals(locals())
        if not callback.on_step():
            return RolloutReturn(steps * self.n_envs, ended, continue_training=False)
        between_logs = (log_interval or 0) * min(max(LOG_STEPS // self.n_envs, 1), 100)
        is_the_last = self.num_timesteps >= self._total_timesteps
        if between_logs and (is_the_last or self.updates // between_logs > before // between_logs):
            self.dump_logs()
        callback.on_rollout_end()
        return RolloutReturn(steps * self.n_envs, ended, continue_training=True)

    def train(self, gradient_steps: int, batch_size: int = 0) -> None:
        """Nothing to do: it learns from each step as it takes it."""

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), *_OF_THE_ENVIRONMENT]

    def __getstate__(self) -> dict[str, Any]:
        """A copy for a worker leaves the environment behind, and all that refers to it."""
        return vars(self) | dict.fromkeys(_OF_THE_ENVIRONMENT)

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy"], []
