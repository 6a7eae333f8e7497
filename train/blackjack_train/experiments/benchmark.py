"""Training learners on the `TASKS`, over seeds."""

import dataclasses
import functools
import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from blackjack_agents.evaluation.compare import check_plan
from blackjack_agents.evaluation.task_scores import TASK_ROUNDS, task_named
from blackjack_agents.simulation.progress import Progress
from blackjack_env.support import checks
from blackjack_env.support.files import notice
from blackjack_train.experiments.fingerprint import Checker
from blackjack_train.experiments.jobs import RESULT, Job, check_seeds, folder_name, run_jobs
from blackjack_train.experiments.learners import plan_for
from blackjack_train.experiments.standings import Standing, Status, TaskRun, standings
from blackjack_train.experiments.task_run import VERSION, run_on_task

_FROM_VERSION_1 = {
    "status": Status.REFERENCE,
    "note": "release 1.1 ran it, and counted no steps; to run it again, choose another --out",
}
_LOST = {"status": Status.FAILED, "note": "its process crashed, or was killed"}


class Benchmark(NamedTuple):
    standings: list[Standing]
    folders: dict[tuple[str, str, int], Path]
    """Of each job, by its learner, task and seed."""
    reused: int
    """How many of the jobs were finished already."""


def benchmark(
    learners: Sequence[str],
    tasks: Sequence[str],
    seeds: Sequence[int],
    out: Path,
    *,
    steps: int | None = None,
    rounds: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Benchmark:
    """Run every learner at every task with every seed. Each job has a folder in `out`."""
    check_plan(rounds, "luck-adjusted", workers)
    check_seeds([checks.whole_number("seed", seed, 0, 2**31) for seed in seeds])
    chosen = {task.name: task for task in map(task_named, tasks)}
    if steps is not None:
        steps = checks.whole_number("steps", steps, 1, 10**12)
        chosen = {name: dataclasses.replace(task, steps=steps) for name, task in chosen.items()}
    rounds = rounds or TASK_ROUNDS

    keys = list(itertools.product(dict.fromkeys(learners), chosen, seeds))
    folders: dict[tuple[str, str, int], Path] = {}
    jobs: dict[Path, Job] = {}
    # Every learner is imported before any job is checked, since an import may set a variable or
    # add to the import path.
    plans = [plan_for(learner, chosen[name], seed, out, scheduler) for learner, name, seed in keys]
    checker = Checker()
    for (learner, name, seed), plan in zip(keys, plans, strict=True):
        task = chosen[name]
        if plan:
            identity = [plan.identity, name, task.steps, seed, rounds]
            folder = _folder_for(out, f"{learner}-{name}", seed, identity, checker)
            folders[learner, name, seed] = folder
            jobs[folder] = functools.partial(
                run_on_task, plan.loader(folder), task, seed, rounds, plan.metered
            )
    reused = sum((folder / RESULT).exists() for folder in folders.values())
    results = run_jobs(jobs, workers, scheduler, progress)

    def result_of(key: tuple[str, str, int]) -> dict[str, Any]:
        result = results.get(folders[key], _LOST) if key in folders else None
        if result is None:
            return {"status": Status.SKIPPED}
        return dict(result if "status" in result else result | _FROM_VERSION_1)

    runs = [TaskRun.of(key[0], chosen[key[1]], key[2], result_of(key)) for key in keys]
    return Benchmark(standings(runs, list(chosen)), folders, reused)


def _folder_for(out: Path, name: str, seed: int, identity: list[Any], checker: Checker) -> Path:
    """The first of a job's folders whose result still holds, or else the first that has none."""
    attempt, changes = 0, list[str]()
    while True:
        folder = out / folder_name(name, seed, [*identity, attempt] if attempt else identity)
        try:
            result = json.loads((folder / RESULT).read_bytes()) or {}
        except (OSError, ValueError):
            if changes:
                notice(f"{changes[-1]} has changed, so the jobs that used it run again")
            return folder
        version = result.get("version", 1)
        if version > VERSION:
            raise ValueError(f"{folder} is from a later release; upgrade, or choose another --out")
        if version == 1:
            return folder
        if result["status"] != Status.FAILED:
            if not (change := checker.first_change(result["ran"])):
                return folder
            changes.append(change)
        attempt += 1
