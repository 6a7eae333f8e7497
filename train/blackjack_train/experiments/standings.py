"""The benchmark's runs, their files, and the ranking that follows from them."""

import ast
import csv
import io
from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from blackjack_env.support.array_types import Floats
from blackjack_env.support.files import read_text
from blackjack_env.tasks.released import TASKS
from blackjack_env.tasks.task import FAMILIES, Baseline, Task
from blackjack_train.experiments.sweep import AcrossSeeds
from blackjack_train.safe_text import as_csv

PUBLISHED = Path(__file__).parent / "published"
"""The baselines' benchmark.csv and curves.csv, and references.csv."""
RESAMPLES = 5_000
FEWEST_SEEDS = 3
"""The fewest that give a bootstrap interval."""


class Status(StrEnum):
    RANKED = "ranked"
    REFERENCE = "reference"
    """It has a score, but is not known to have kept to the task's rules."""
    FAILED = "failed"
    SKIPPED = "skipped"


class Group(StrEnum):
    """Learners are ranked only against those of their own group."""

    GENERAL = "general"
    KNOWS_CARDS = "knows cards"
    NOT_SAID = "not said"
    REFERENCE = "reference"
    NOT_LOADED = "did not run"
    """None of its runs got so far as to say what it is."""


class TaskRun(NamedTuple):
    """One learner at one task with one seed. It is a row of benchmark.csv."""

    learner: str
    task: str
    seed: int
    win: float | None
    win_se: float | None
    illegal_actions: int | None
    steps: int
    """The budget."""
    cpu_seconds: float
    score: float
    """0 if it has no win."""
    steps_taken: int | None
    over_basic: float | None
    """Its win, less basic strategy's."""
    status: Status
    general: bool | None
    note: str
    """Why it failed, or is a reference; or else that it is a trial."""
    curve: list[tuple[int, float]]
    """Steps, and the win of training or, at a task of noise, of the policy. It is in curves.csv."""

    @classmethod
    def of(cls, learner: str, task: Task, seed: int, result: dict[str, Any]) -> "TaskRun":
        win = result.get("win")
        return cls(
            learner,
            task.name,
            seed,
            win,
            result.get("win_se"),
            result.get("illegal_actions"),
            task.steps,
            result.get("cpu_seconds", 0.0),
            0.0 if win is None else task.score(win),
            result.get("steps_taken"),
            None if win is None else win - task.basic.win,
            Status(result["status"]),
            result.get("general"),
            result.get("note", ""),
            [(steps, won) for steps, won in result.get("curve", ())],
        )


class Standing(NamedTuple):
    """One learner, over a fixed set of tasks. A run that was skipped or failed scores 0."""

    learner: str
    group: Group
    tasks: dict[str, AcrossSeeds]
    """The gap that it closed at each: with bets, by its mean win, so that lucky seeds cancel."""
    scores: list[list[float]]
    """By seed and task."""
    iqm: float
    interval: tuple[float, float] | None
    """Of the IQM. Each interval is of 95%, by a bootstrap over the seeds of each task."""
    cpu_seconds: float
    runs: list[TaskRun]
    families: dict[str, float]
    """The mean of those at the tasks of each."""
    summary: float | None
    """The mean over the families, by which it is ranked. Controls alone give None."""
    summary_interval: tuple[float, float] | None


def standings(runs: Sequence[TaskRun], tasks: Sequence[str]) -> list[Standing]:
    """One for each learner, in the order of the runs. Each must have every task at every seed."""
    learners = dict.fromkeys(run.learner for run in runs)
    return [
        _standing([run for run in runs if run.learner == learner and run.task in tasks], tasks)
        for learner in learners
    ]


def interquartile_mean(scores: Floats) -> Floats:
    """Over the last two axes, which are seeds and tasks."""
    in_order = np.sort(scores.reshape(*scores.shape[:-2], -1))
    size = in_order.shape[-1]
    return np.asarray(in_order[..., size // 4 : size - size // 4].mean(axis=-1))


def _standing(runs: list[TaskRun], tasks: Sequence[str]) -> Standing:
    score_of = {(run.task, run.seed): run.score for run in runs}
    seeds = list(dict.fromkeys(run.seed for run in runs))
    scores = np.array([[score_of[task, seed] for task in tasks] for seed in seeds])
    picks = np.random.default_rng(0).integers(len(seeds), size=(RESAMPLES, *scores.shape))
    resampled = scores[picks, range(len(tasks))]
    under_of = {(run.task, run.seed): _under_the_floor(run) for run in runs}
    signed = scores + [[under_of[task, seed] for task in tasks] for seed in seeds]
    closed = signed.mean(axis=0).clip(0)
    closed_again = signed[picks, range(len(tasks))].mean(axis=1).clip(0)
    of_tasks = np.array([TASKS[task].family for task in tasks])
    families = [family for family in FAMILIES if family in of_tasks]
    shares = np.array([(of_tasks == one) / np.sum(of_tasks == one) for one in families])
    shares = shares.reshape(len(families), len(tasks))
    by_family = shares @ closed

    def interval(figures: Floats) -> tuple[float, float] | None:
        low, high = np.quantile(figures, [0.025, 0.975]).tolist()
        return (low, high) if len(seeds) >= FEWEST_SEEDS else None

    return Standing(
        runs[0].learner,
        _group_of(runs),
        {
            task: _at_least_zero(AcrossSeeds.of(row))
            for task, row in zip(tasks, signed.T.tolist(), strict=True)
        },
        scores.tolist(),
        float(interquartile_mean(scores)),
        interval(interquartile_mean(resampled)),
        sum(run.cpu_seconds for run in runs),
        runs,
        dict(zip(families, by_family.tolist(), strict=True)),
        float(by_family.mean()) if families else None,
        interval(closed_again @ shares.mean(axis=0)) if families else None,
    )


def _under_the_floor(run: TaskRun) -> float:
    """With bets, what a score's limit of 0 hides: the share of the gap by which a win is short."""
    task = TASKS[run.task]
    if run.win is None or task.is_scored_by_regret:
        return 0.0
    return min(run.win - task.floor, 0) / (task.ceiling - task.floor)


def _at_least_zero(mean: AcrossSeeds) -> AcrossSeeds:
    return AcrossSeeds.of([0.0]) if (mean.value or 0) < 0 else mean


def _group_of(runs: list[TaskRun]) -> Group:
    if any(run.status == Status.REFERENCE for run in runs):
        return Group.REFERENCE
    said = {run.general for run in runs}
    if False in said:
        return Group.KNOWS_CARDS
    if True in said:
        return Group.GENERAL
    has_run = any(run.status != Status.FAILED for run in runs)
    return Group.NOT_SAID if has_run else Group.NOT_LOADED


def files_of(found: Sequence[Standing]) -> dict[str, bytes]:
    """benchmark.csv, curves.csv and scores.npz."""
    runs = [run for standing in found for run in standing.runs]
    points = [(*run[:3], *point) for run in runs for point in run.curve]
    matrices: dict[str, Any] = {
        one.learner + " (reference)" * (one.group == Group.REFERENCE): np.array(one.scores)
        for one in found
    }
    np.savez(packed := io.BytesIO(), **matrices)
    return {
        "benchmark.csv": as_csv([TaskRun._fields[:-1], *(run[:-1] for run in runs)]).encode(),
        "curves.csv": as_csv([("learner", "task", "seed", "steps", "win"), *points]).encode(),
        "scores.npz": packed.getvalue(),
    }


def read_runs(folder: Path = PUBLISHED) -> list[TaskRun]:
    """From the benchmark.csv and curves.csv in a folder; by default, the baselines'."""
    curves = defaultdict(list)
    for point in _rows(folder / "curves.csv"):
        key = point["learner"], point["task"], point["seed"]
        curves[key].append((int(point["steps"]), float(point["win"])))

    runs = []
    for row in _rows(folder / "benchmark.csv"):
        learner, task, seed = row.pop("learner"), row.pop("task"), row.pop("seed")
        result = {"status": row.pop("status"), "note": row.pop("note")}
        result |= {name: ast.literal_eval(cell) for name, cell in row.items() if cell}
        with_curve = result | {"curve": curves[learner, task, seed]}
        run = TaskRun.of(learner, TASKS[task], int(seed), with_curve)
        runs.append(run._replace(steps=int(row["steps"])))
    return runs


def references(task: Task) -> dict[str, Baseline]:
    """The policies that learn nothing, by what the leaderboard calls them, and the ceiling."""
    found = {
        row["name"]: Baseline(row["agent"], float(row["win"]), float(row["se"]))
        for row in _rows(PUBLISHED / "references.csv")
        if row["task"] == task.name
    }
    found |= {"basic": task.basic}
    if task.lowest.agent == "dealer":
        found["dealer"] = task.lowest
    if task.no_memory:
        found["no memory"] = task.no_memory
    return dict(sorted(found.items(), key=lambda item: item[1].win)) | {"ceiling": task.highest}


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(read_text(path).splitlines()))
