"""A batch of tables that do not all have the same rules."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from blackjack_env.engine.kernel_settings import new_game
from blackjack_env.engine.tables.batch import Tables
from blackjack_env.game.settings import Settings
from blackjack_env.kernel import step
from blackjack_env.kernel.codes import Job
from blackjack_env.kernel.compiler import bound
from blackjack_env.kernel.record_types import Records
from blackjack_env.kernel.state import Game
from blackjack_env.observation.layout import Version


class MixedTables(Tables):
    """Tables in runs: equal groups of neighbours, each with its own item of `runs`.

    `settings` and `layout` are those of the first run.
    """

    def __init__(self, runs: Sequence[Settings], size: int, job: Job, version: Version) -> None:
        super().__init__(runs[0], size, job, layout=version.layout(runs[0]))
        self._runs, self._run_length = runs, size // len(runs)
        games = {
            settings: new_game(settings, job, version.layout(settings)) for settings in set(runs)
        }
        self._games_of_runs = [games[settings] for settings in runs]

    def settings_at(self, index: int) -> Settings:
        return self._runs[index // self._run_length]

    def _games_at(self, index: int) -> Records[Game]:
        return self._games_of_runs[index // self._run_length]

    def _bind_kernel(self) -> Callable[[], None]:
        records, _, *others = self._arrays
        steps = []
        for first in range(0, len(self), self._run_length):
            run = slice(first, first + self._run_length)
            own = (array[run] for array in cast(list[Any], others))
            steps.append(bound(step.step, records[run], self._games_at(first), *own))

        def step_each_run() -> None:
            for step_one_run in steps:
                step_one_run()

        return step_each_run
