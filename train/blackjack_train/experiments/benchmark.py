"""Training learners, found by their names, on the `TASKS` and over seeds."""

import contextlib
import dataclasses
import functools
import inspect
import itertools
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from blackjack_agents.evaluation.compare import check_plan
from blackjack_agents.evaluation.task_scores import TASK_ROUNDS, task_named
from blackjack_agents.external.policy import import_attribute
from blackjack_agents.simulation.progress import Progress
from blackjack_env.kernel.codes import Job
from blackjack_env.policies.origin import ENV_IDS
from blackjack_env.support import checks
from blackjack_env.support.files import notice
from blackjack_env.support.training_libraries import require_torch
from blackjack_env.tasks.task import Task
from blackjack_train.experiments.jobs import (
    RESULT,
    check_seeds,
    first_change,
    folder_name,
    run_jobs,
)
from blackjack_train.experiments.standings import Standing, Status, TaskRun, standings
from blackjack_train.experiments.sweep import Trainer, trainer
from blackjack_train.experiments.task_run import VERSION, Learner, Loader, Trained, run_on_task
from blackjack_train.training import api
from blackjack_train.training.networks.recipe import NetworkRecipe
from blackjack_train.training.recipe import Recipe, TableRecipe, TableStage
from blackjack_train.training.recipe_files import SHIPPED, load_recipe
from blackjack_train.training.run import Run

STOCK = {
    "PPO": "stock_learners:ppo",
    "MaskablePPO": "stock_learners:maskable_ppo",
    "DQN": "stock_learners:dqn",
    "RecurrentPPO": "stock_learners:recurrent_ppo",
    "Q-table": "q_table:train",
    "least-squares": "least_squares:train",
}


class Plan(NamedTuple):
    identity: object
    """What tells its jobs from others of the same name, task and seed, before any has run."""
    loader: Callable[[Path], Loader]
    """Given the job's folder, it gives a `Loader`, which can go to a worker."""
    metered: bool = True
    """Whether it trains in the task's own environment."""
    is_built_in: bool = True


def plan_for(learner: str, task: Task, seed: int, out: Path, scheduler: str | None) -> Plan | None:
    """None if the learner is a recipe that does not apply to the task."""
    if STOCK.get(learner, "").startswith("stock_learners"):
        require_torch(learner)
    if learner in STOCK:
        return _by_name(learner, f"{__package__}.{STOCK[learner]}", task, seed)
    if not learner.lower().endswith(".toml"):
        if ":" in learner:
            if not callable(learn := import_attribute(learner)):
                raise ValueError(f"{learner} must be a function(task, seed) that returns a policy")
            plan = _by_name(_source(_beneath_partials(learn)[-1]), learner, task, seed)
            return plan._replace(is_built_in=False)
        checks.one_of("learner (or a .toml file, or module:function)", learner, [*STOCK, *SHIPPED])

    recipe = load_recipe(learner)
    require_torch(learner)
    if len(task.trained_at) > 1 or task.trained_at[0].reward != "payout":
        return None
    if isinstance(recipe, TableRecipe):
        stage = recipe.player
        return Plan(stage.identity(), lambda _: _ready(_learn_a_table, stage, task, seed))
    if task.trained_at[0].noise < 1 or (run := _run_for(recipe, task, seed, out)) is None:
        return None

    def loader(folder: Path) -> Loader:
        return _ready(_finish, trainer(dataclasses.replace(run, folder=folder), scheduler))

    return Plan(run.identity(), loader, metered=False)


def _ready(train: Callable[..., Trained], *arguments: Any) -> Loader:
    """A loader for a learner of our own, which has nothing to import."""
    return lambda: Learner(functools.partial(train, *arguments), general=False)


def _by_name(identity: object, name: str, task: Task, seed: int) -> Plan:
    return Plan(identity, lambda _: functools.partial(_import, name, task, seed))


def _beneath_partials(learn: Any) -> list[Any]:
    """The learner, and then each function that it is a `functools.partial` of."""
    return (
        [learn, *_beneath_partials(learn.func)] if isinstance(learn, functools.partial) else [learn]
    )


def _source(learn: Any) -> str:
    with contextlib.suppress(OSError, TypeError):
        return inspect.getsource(inspect.getmodule(learn) or learn)
    return ""


def _import(name: str, task: Task, seed: int) -> Learner:
    """The learner is imported in the job, so that the job notes all the modules that it imports."""
    learn = import_attribute(name)
    said = (one.general for one in _beneath_partials(learn) if hasattr(one, "general"))
    general = next(said, None)
    if general is not None:
        general = checks.flag(f"{name}.general", general)
    return Learner(lambda: Trained(learn(task, seed), {}), general)


def _learn_a_table(stage: TableStage, task: Task, seed: int) -> Trained:
    from blackjack_train.training.learner import model_for

    model = model_for(stage, task.id, task.keywords, seed)
    for steps in (*task.curve_steps, task.steps):
        if steps > model.num_timesteps:
            model.learn(steps - model.num_timesteps, log_interval=0, reset_num_timesteps=False)
            task.measure(model)
    return Trained(model, {})


def _finish(train: Trainer) -> Trained:
    agent, files = train()
    return Trained(agent, files)


def _run_for(recipe: Recipe, task: Task, seed: int, out: Path) -> Run | None:
    """The recipe at the task's table, on its observation and payouts, if it applies."""
    [settings] = task.trained_at
    if (recipe.observation == "cards") != (settings.observation == "cards"):
        return None
    changes = {}
    idle = {Job.PLAY: "bettor", Job.BET: "player"}.get(ENV_IDS[task.id].job)
    if isinstance(recipe, NetworkRecipe) and idle and recipe.player.algorithm != "joint":
        if set(recipe.stages) == {idle}:
            return None
        changes = {idle: {"algorithm": "none"}}
    table = {"rules": settings.rules, "bets": settings.bets, "reward": "payout"}
    return api.plan(
        recipe, out, seed, task.steps, table | {"observation": settings.observation}, changes
    )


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
    resume: bool = False,
    workers: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Benchmark:
    """Run every learner at every task with every seed. Each job has a folder in `out`.

    A user's learner may read anything, so its finished jobs are reused only with `resume`.
    """
    check_plan(rounds, "luck-adjusted", workers)
    check_seeds([checks.whole_number("seed", seed, 0, 2**31) for seed in seeds])
    chosen = {task.name: task for task in map(task_named, tasks)}
    if steps is not None:
        steps = checks.whole_number("steps", steps, 1, 10**12)
        chosen = {name: dataclasses.replace(task, steps=steps) for name, task in chosen.items()}
    rounds = rounds or TASK_ROUNDS

    keys = list(itertools.product(dict.fromkeys(learners), chosen, seeds))
    folders: dict[tuple[str, str, int], Path] = {}
    jobs: dict[Path, Callable[[], dict[str, bytes]]] = {}
    # Every learner is imported before any job is checked, as that may add to the import path.
    plans = [plan_for(learner, chosen[name], seed, out, scheduler) for learner, name, seed in keys]
    for (learner, name, seed), plan in zip(keys, plans, strict=True):
        task = chosen[name]
        if plan:
            identity = [plan.identity, name, task.steps, seed, rounds]
            folder = _folder_for(
                out, f"{learner}-{name}", seed, identity, resume or plan.is_built_in
            )
            folders[learner, name, seed] = folder
            jobs[folder] = functools.partial(
                run_on_task,
                plan.loader(folder),
                task,
                seed,
                rounds,
                plan.metered,
            )
    reused = sum((folder / RESULT).exists() for folder in folders.values())
    results = run_jobs(jobs, workers, scheduler, progress, keeps_output=True)

    def result_of(key: tuple[str, str, int]) -> dict[str, Any]:
        result = results.get(folders[key], _LOST) if key in folders else None
        if result is None:
            return {"status": Status.SKIPPED, "general": False}  # only a recipe has no job
        return dict(result if "status" in result else result | _FROM_VERSION_1)

    runs = [TaskRun.of(key[0], chosen[key[1]], key[2], result_of(key)) for key in keys]
    return Benchmark(standings(runs, list(chosen)), folders, reused)


def _folder_for(out: Path, name: str, seed: int, identity: list[Any], may_reuse: bool) -> Path:
    """The latest of a job's folders whose result still holds, or else the first that has none."""
    reusable, reason = None, None
    for attempt in itertools.count():
        folder = out / folder_name(name, seed, [*identity, attempt] if attempt else identity)
        try:
            result = json.loads((folder / RESULT).read_bytes()) or {}
        except (OSError, ValueError):
            break
        version = result.get("version", 1)
        if version > VERSION:
            raise ValueError(f"{folder} is from a later release; upgrade, or choose another --out")
        if result.get("status") == Status.FAILED:
            continue
        if not may_reuse:
            reason = "your learner's finished jobs run again, in new folders; --resume reuses them"
        elif version > 1 and (change := first_change(result["ran"])):
            reason = f"{change} has changed, so the jobs that used it run again"
        else:
            reusable = folder
    if reason and not reusable:
        notice(reason)
    return reusable or folder
