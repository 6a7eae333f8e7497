"""Training learners on the `TASKS`, over seeds, and summing up as rliable does."""

import contextlib
import dataclasses
import functools
import inspect
import io
import itertools
import json
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from blackjack_agents.evaluation.compare import check_plan
from blackjack_agents.evaluation.task_scores import TASK_ROUNDS, score_on_task, task_named
from blackjack_agents.external.policy import import_attribute
from blackjack_agents.simulation.progress import Progress
from blackjack_env.game.settings import Settings
from blackjack_env.internals.codes import Job as EnvJob
from blackjack_env.internals.policies import ENV_IDS
from blackjack_env.support import checks
from blackjack_env.support.array_types import Floats
from blackjack_env.support.files import notice
from blackjack_env.support.seeds import Purpose, derive_seed
from blackjack_env.tasks import Task
from blackjack_train.experiments.jobs import (
    RESULT,
    Job,
    check_seeds,
    folder_name,
    run_jobs,
    write_summary,
)
from blackjack_train.experiments.stock_learners import STOCK, Learn
from blackjack_train.experiments.sweep import AcrossSeeds, Trainer, trainer
from blackjack_train.safe_text import as_csv
from blackjack_train.training import api
from blackjack_train.training.hand_tables.recipe import TableRecipe, TableStage
from blackjack_train.training.networks.recipe import NetworkRecipe
from blackjack_train.training.recipe_files import SHIPPED, load_recipe
from blackjack_train.training.run import Run

RESAMPLES = 5_000
FEWEST_SEEDS = 3
"""The fewest that give a bootstrap interval."""
OVERRUN = 1.05
"""A last rollout may take a learner this far past its budget."""


class Standing(NamedTuple):
    """One learner, over the tasks that it applies to."""

    learner: str
    tasks: dict[str, AcrossSeeds]
    """Its score at each."""
    scores: list[list[float]]
    """By seed and task."""
    iqm: float
    interval: tuple[float, float] | None
    """95%, by a bootstrap over the seeds of each task."""
    cpu_seconds: float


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
) -> list[Standing]:
    """Also writes `scores.npz` and `benchmark.csv` in `out`, beside a folder for each job."""
    check_plan(rounds, "luck-adjusted", workers)
    check_seeds([checks.whole_number("seed", seed, 0, 2**31) for seed in seeds])
    chosen = [task_named(task) for task in dict.fromkeys(tasks)]
    if steps is not None:
        steps = checks.whole_number("steps", steps, 1, 10**12)
        chosen = [dataclasses.replace(task, steps=steps) for task in chosen]
    folders, jobs, rounds = {}, {}, rounds or TASK_ROUNDS
    for learner, task, seed in itertools.product(dict.fromkeys(learners), chosen, seeds):
        if planned := _plan(learner, task, seed, rounds, out, scheduler):
            folders[learner, task.name, seed], jobs[planned[0]] = planned
    results = run_jobs(jobs, workers, scheduler, progress)

    measured = {key: results[folder] for key, folder in folders.items() if results.get(folder)}
    for (_, name, _), result in measured.items():
        result["score"] = task_named(name).score(result["win"])
    found = (_standing(learner, measured, seeds) for learner in dict.fromkeys(learners))
    if not (standings := [one for one in found if one]):
        raise ValueError("no learner gave a policy for these tasks at every seed")
    matrices: dict[str, Any] = {one.learner: np.array(one.scores) for one in standings}
    np.savez(packed := io.BytesIO(), **matrices)
    header = ["learner", "task", "seed", *next(iter(measured.values()))]
    lines = [[*key, *result.values()] for key, result in measured.items()]
    files = {"benchmark.csv": as_csv([header, *lines]).encode(), "scores.npz": packed.getvalue()}
    write_summary(out, files, results)
    return standings


def interquartile_mean(scores: Floats) -> Floats:
    """Over the last two axes, which are seeds and tasks."""
    from scipy.stats import trim_mean

    return np.asarray(trim_mean(scores.reshape(*scores.shape[:-2], -1), 0.25, axis=-1))


def _standing(
    learner: str, measured: dict[tuple[str, str, int], Any], seeds: Sequence[int]
) -> Standing | None:
    own = {key[1:]: result for key, result in measured.items() if key[0] == learner}
    tasks = [
        task
        for task, seeds_done in Counter(task for task, _ in own).items()
        if seeds_done == len(seeds)
    ]
    if not tasks:
        notice(f"{learner} gave no policy for these tasks at every seed, and is left out")
        return None
    scores = np.array([[own[task, seed]["score"] for task in tasks] for seed in seeds])
    picks = np.random.default_rng(0).integers(len(seeds), size=(RESAMPLES, *scores.shape))
    low, high = np.quantile(interquartile_mean(scores[picks, range(len(tasks))]), [0.025, 0.975])
    return Standing(
        learner,
        {
            task: AcrossSeeds.of(column)
            for task, column in zip(tasks, scores.T.tolist(), strict=True)
        },
        scores.tolist(),
        float(interquartile_mean(scores)),
        (float(low), float(high)) if len(seeds) >= FEWEST_SEEDS else None,
        sum(result["cpu_seconds"] for result in own.values()),
    )


def _plan(
    learner: str, task: Task, seed: int, rounds: int, out: Path, scheduler: str | None
) -> tuple[Path, Job] | None:
    def placed(identity: object) -> Path:
        everything = [identity, task.name, task.steps, seed, rounds]
        return out / folder_name(f"{learner}-{task.name}", seed, everything)

    train: Trainer
    if learner in STOCK or (":" in learner and not learner.lower().endswith(".toml")):
        learn = STOCK.get(learner) or import_attribute(learner)
        if not callable(learn):
            raise ValueError(f"{learner} must be a function(task, seed) that returns a policy")
        folder, train = placed(_source(learn)), functools.partial(_learn, learn, task, seed)
    elif stage := _stage_for_any_task(learner):
        learn = functools.partial(_learn_a_table, stage)
        folder = placed(dataclasses.asdict(stage))
        train = functools.partial(_learn, learn, task, seed)
    elif run := _run_for(learner, task, seed, out):
        folder = placed(run.identity())
        train = trainer(dataclasses.replace(run, folder=folder), scheduler)
    else:
        return None
    return folder, functools.partial(_train_and_score, train, task, seed, rounds)


def _source(learn: Learn) -> str:
    """The source of a learner's whole module, so that any edit there makes for a new job."""
    with contextlib.suppress(OSError, TypeError):
        return inspect.getsource(inspect.getmodule(learn) or learn)
    return ""


def _stage_for_any_task(name: str) -> TableStage | None:
    """A recipe's table of hands, if it is one that can learn in any of the environments."""
    if not name.lower().endswith(".toml"):
        checks.one_of("learner (or a .toml file, or module:function)", name, [*STOCK, *SHIPPED])
    recipe = load_recipe(name)
    if isinstance(recipe, TableRecipe) and not recipe.player.by_gradients("payout"):
        return recipe.player
    return None


def _learn_a_table(stage: TableStage, task: Task, seed: int) -> Any:
    from blackjack_train.training.hand_tables.learner import model_for

    model = model_for(stage, task.id, task.keywords, seed)
    return model.learn(task.steps, log_interval=0)


def _run_for(name: str, task: Task, seed: int, out: Path) -> Run | None:
    """The recipe at the task's table, on its observation and payouts, if it applies."""
    recipe, settings = load_recipe(name), Settings().changed(**task.keywords)
    if (recipe.observation == "cards") != (settings.observation == "cards"):
        return None
    changes = {}
    idle = {EnvJob.PLAY: "bettor", EnvJob.BET: "player"}.get(ENV_IDS[task.id].job)
    if isinstance(recipe, NetworkRecipe) and idle and recipe.player.algorithm != "joint":
        if set(recipe.stages) == {idle}:
            return None
        changes = {idle: {"algorithm": "none"}}
    table = {"rules": settings.rules, "bets": settings.bets, "reward": "payout"}
    return api.plan(
        recipe, out, seed, task.steps, table | {"observation": settings.observation}, changes
    )


def _learn(learn: Learn, task: Task, seed: int) -> tuple[Any, dict[str, bytes]]:
    from blackjack_train.training.stages import one_training_at_a_time

    with one_training_at_a_time():
        policy = learn(task, seed)
    rollout = getattr(policy, "n_envs", 1) * getattr(policy, "n_steps", 64)
    if (taken := getattr(policy, "num_timesteps", 0)) > OVERRUN * task.steps + rollout:
        raise ValueError(f"{task.name} allows {task.steps:,} steps, but the learner took {taken:,}")
    return policy, {}


def _train_and_score(train: Trainer, task: Task, seed: int, rounds: int) -> dict[str, bytes]:
    started = time.process_time()
    policy, files = train()
    result = None
    if policy is not None:
        win, _, illegal = score_on_task(policy, task, rounds, derive_seed(seed, Purpose.TASK_SCORE))
        result = {"win": win.value, "win_se": win.se, "illegal_actions": illegal}
        result |= {"steps": task.steps, "cpu_seconds": round(time.process_time() - started, 1)}
    return files | {RESULT: json.dumps(result).encode()}
