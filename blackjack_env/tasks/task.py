"""A task: an environment, a budget of steps, and the baselines that score 0 and 1."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import gymnasium as gym
from gymnasium.vector import AutoresetMode, VectorEnv

from blackjack_env.game.settings import Settings


class Baseline(NamedTuple):
    """What an agent wins at a task, by `python -m benchmarks.tasks`."""

    agent: str
    win: float
    """In units a round. If the task has a goal, it is the chance of reaching that."""
    se: float
    """The standard error of `win`."""


@dataclass(frozen=True)
class Task:
    """A learner trains in `make()` or `make_vec(n)`, for no more than `steps` decisions."""

    name: str
    tests: str
    """The skill that the task tests, in a few words."""
    id: str
    """The id of its environment."""
    _keywords: Mapping[str, Any] = field(repr=False)
    steps: int
    """The budget for training. A step is one decision at one table, and resets are free."""
    lowest: Baseline
    """The agent whose win is the floor."""
    basic: Baseline
    """Basic strategy with a flat bet, for comparison."""
    highest: Baseline
    """The agent whose win is the ceiling."""
    exact: bool = False
    """Whether the ceiling is the true optimum. Otherwise it is the best that is known."""
    no_memory: Baseline | None = None
    """On the ladder for memory: the best that is known for a policy that remembers nothing."""
    twin: str | None = None
    """On that ladder: the name of the same task with the composition shown."""
    _held_out: tuple[Mapping[str, Any], ...] = field(default=(), repr=False)

    @property
    def keywords(self) -> dict[str, Any]:
        """A new dict of its environment's keywords, as in `gym.make(task.id, **task.keywords)`."""
        return copy.deepcopy(dict(self._keywords))

    def make(self, *, render_mode: str | None = None) -> gym.Env[Any, Any]:
        """Its environment."""
        return gym.make(self.id, render_mode=render_mode, **self.keywords)

    def make_vec(
        self,
        num_envs: int,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        render_mode: str | None = None,
    ) -> VectorEnv[Any, Any, Any]:
        """Its environment at many tables.

        By default a table is reset in the step that ends its episode. Some of Gymnasium's vector
        wrappers, such as `NormalizeObservation`, need `autoreset_mode="NextStep"`. The steps that
        only reset a table are then free of the budget.
        """
        modes: dict[str, Any] = {"autoreset_mode": autoreset_mode, "render_mode": render_mode}
        return gym.make_vec(self.id, num_envs, **modes, **self.keywords)

    @property
    def trained_at(self) -> tuple[Settings, ...]:
        """The games that its environment deals: one, unless it samples its rules."""
        keywords = self.keywords
        listed = keywords.pop("rules") if keywords.pop("sample_rules", False) else [None]
        return tuple(Settings().changed(**{"rules": rules} | keywords) for rules in listed)

    @property
    def scored_at(self) -> tuple[Settings, ...]:
        """The games over which a policy's win is averaged: the same, unless others are held out."""
        settings = self.trained_at[0]
        held_out = [settings.changed(rules=rules) for rules in self._held_out]
        return tuple(held_out or [settings])

    @property
    def floor(self) -> float:
        """The win that scores 0."""
        return self.lowest.win

    @property
    def ceiling(self) -> float:
        """The win that scores 1."""
        return self.highest.win

    def score(self, win: float) -> float:
        """(win - floor) / (ceiling - floor), or 0 for a win that is under the floor."""
        return max(win - self.floor, 0) / (self.ceiling - self.floor)
