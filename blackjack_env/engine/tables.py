"""A group of tables that share one game, stepped together. Every environment is built on one."""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blackjack_env._support import checks
from blackjack_env.engine.game_record import new_game
from blackjack_env.engine.observation import width
from blackjack_env.engine.stacking import Stack
from blackjack_env.game.settings import Settings
from blackjack_env.kernel import step
from blackjack_env.kernel.codes import FIRST_BET, RESET, SKIP, Action, Job, Phase
from blackjack_env.kernel.records import allocate, dtype_of
from blackjack_env.kernel.state import Game, Report, Round, Table

SHOES_APART = 2**32
"""A seed names an endless row of shoes. Table `i` starts at shoe `i * SHOES_APART`."""


def hashed(seed: int, *purpose: int) -> int:
    """64 well-mixed bits from a seed. Different purposes give unrelated results."""
    sequence = np.random.SeedSequence(checks.whole_number("seed", seed, 0), spawn_key=purpose)
    return int(sequence.generate_state(1, np.uint64)[0])


def fresh_seed() -> int:
    return secrets.randbits(63)


class Pit:
    """Put an action for each table in `actions` and call `step`, which refills the other arrays."""

    def __init__(self, settings: Settings, size: int, job: Job, strategy: Any = None) -> None:
        self.settings, self.job = settings, job
        self.tables = allocate(Table, size)
        self.games = new_game(settings, job, strategy)
        self.choices = FIRST_BET if job == Job.PLAY else settings.actions
        self.actions = np.zeros(size, np.int64)
        self.observations = np.zeros((size, width(settings)), np.float32)
        self.masks = np.zeros((size, self.choices), np.int8)
        self.reports = allocate(Report, size)
        self.first = self.observations[0], self.masks[0]
        """Views, which spare the single environment an indexing at each step."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore the very dtypes that numba knows, which it recognises fastest."""
        vars(self).update(state)
        self.tables = self.tables.view(dtype_of(Table))
        self.games = self.games.view(dtype_of(Game))
        self.reports = self.reports.view(dtype_of(Report))
        self.first = self.observations[0], self.masks[0]

    def seed(self, seed: int | Sequence[int], first_shoes: Any = None) -> None:
        """Clear the tables. One seed for all gives each its own shoes; a list seeds each alone."""
        if isinstance(seed, Sequence):
            keys, numbers = np.array([hashed(one) for one in seed], np.uint64), np.int64(0)
        else:
            keys, numbers = np.array(hashed(seed), np.uint64), SHOES_APART * self._all()
        self.tables.view(np.uint8)[:] = 0
        shoes = self.tables["shoe"]
        shoes["seed"], shoes["finished"] = keys, True
        shoes["number"] = numbers if first_shoes is None else first_shoes
        seats = self.tables["seats"]
        seats["bet"], seats["money"] = 1, np.inf  # other players keep these

    def reset(self, which: NDArray[np.bool_] | None = None, stack: Stack | None = None) -> None:
        """Start an episode at every table, or at those flagged."""
        if stack:
            for index in self._all() if which is None else np.flatnonzero(which):
                stack.arrange(self.tables[index : index + 1], self.games)
        self.actions[:] = RESET if which is None else np.where(which, RESET, SKIP)
        self.run_kernel()

    def run_kernel(self) -> None:
        step.step(
            self.tables, self.games, self.actions, self.observations, self.masks, self.reports
        )

    def step(self) -> None:
        if self.settings.illegal == "raise":
            self._refuse_illegal_actions()
        self.run_kernel()

    def finished_rounds(self, which: NDArray[np.int64]) -> Any:
        """`Round` records of the rounds that the last step ended at these tables."""
        log = allocate(Round, len(which))
        step.log_rounds(self.tables, self.games, which, log)
        return log

    def simulate(self, rounds: int, unseen: NDArray[np.int16] | None = None) -> Any:
        """`Round` records of the game's strategy playing on at the first table."""
        log: Any = np.empty(rounds, dtype_of(Round))
        no_rows = np.zeros((0, 10), np.int16)
        step.simulate(self.tables, self.games, log, no_rows if unseen is None else unseen)
        return log

    def action_name(self, action: int) -> str:
        bets = self.settings.bets
        return Action(action).name if action < FIRST_BET else f"bet {bets[action - FIRST_BET]}"

    def _all(self) -> Any:
        return np.arange(len(self.tables))

    def _refuse_illegal_actions(self) -> None:
        acting = np.flatnonzero((self.actions >= 0) & (self.tables["phase"] != Phase.OVER))
        for index in acting[self.masks[acting, self.actions[acting]] == 0]:
            legal = ", ".join(self.action_name(one) for one in self.masks[index].nonzero()[0])
            action = self.action_name(self.actions[index])
            raise ValueError(f"illegal action {action}; the mask allows {legal}")
