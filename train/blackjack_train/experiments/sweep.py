"""Training and measuring over seeds, recipes and tables, here or on a Dask cluster."""

import dataclasses
import functools
import itertools
import json
import math
import os
import statistics
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from blackjack_agents.agent import TrainedAgent
from blackjack_agents.counters import baseline_at
from blackjack_agents.evaluation.compare import DEFAULT_ROUNDS, check_plan, compare
from blackjack_agents.simulation.distributions import student_95
from blackjack_agents.simulation.estimate import finite
from blackjack_env.game.rules import RulesLike
from blackjack_train.experiments.jobs import (
    OUTPUT,
    RESULT,
    check_seeds,
    folder_name,
    run_jobs,
    write_summary,
)
from blackjack_train.safe_text import as_csv
from blackjack_train.training import api
from blackjack_train.training.recipe_files import RecipeLike
from blackjack_train.training.run import MODELS, Run

_KEPT = ("run.json", "curve.csv", *MODELS, "agent.npz")

Trainer = Callable[[], tuple[Any, dict[str, bytes]]]
"""Gives a policy, and the files to keep."""


class AcrossSeeds(NamedTuple):
    """A mean, its standard error, and Student's 95% interval. With one seed, only the mean."""

    value: float | None
    se: float | None
    interval: tuple[float | None, float | None]

    @classmethod
    def of(cls, values: Sequence[float | None]) -> "AcrossSeeds":
        known = [value for value in values if value is not None]
        if not known or len(known) < len(values):
            return cls(None, None, (None, None))
        mean, freedom = statistics.fmean(known), len(known) - 1
        se = statistics.stdev(known) / math.sqrt(len(known)) if freedom else math.nan
        reach = se * student_95(freedom)
        return cls(mean, finite(se), (finite(mean - reach), finite(mean + reach)))

    def text(self, style: str, scale: float = 1) -> str:
        low, high = self.interval
        if self.value is None:
            return "n/a"
        if low is None or high is None:
            return f"{self.value * scale:{style}}"
        return f"{self.value * scale:{style}} ({low * scale:{style}} to {high * scale:{style}})"


class SweepRow(NamedTuple):
    recipe: str
    table: str
    seeds: list[int]
    score: AcrossSeeds
    edge: AcrossSeeds
    score_ratio: AcrossSeeds
    """To `hilo` (in Free Bet or Spanish 21, `counter`) on the same shoes, where that wins."""
    runs: list[str]


def sweep(
    recipes: Mapping[str, RecipeLike],
    tables: Mapping[str, RulesLike],
    seeds: Sequence[int],
    out: str | os.PathLike[str],
    *,
    steps: int | None = None,
    rounds: int | None = None,
    estimator: str = "luck-adjusted",
    workers: int = 1,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **keywords: Any,
) -> list[SweepRow]:
    """One row for each named recipe at each named table, also written to `out/sweep.csv`.

    Each run is kept under `out`. One that is already there with the same settings is not redone.
    A job that fails gets a warning, and its seed is missing from its row.

    Args:
        recipes: by the names for their rows; each is as in `train`.
        tables: by the names for their rows; each is anything that `Rules.of` takes.
        seeds: one run is trained and measured with each.
        out: the folder for the runs and the summary.
        steps: scale each recipe to this many steps in all.
        rounds: to measure each agent on; by default 10 million.
        estimator: "luck-adjusted" or "payout", as in `evaluate`.
        workers: processes to use on this machine.
        scheduler: the address of a Dask cluster to use instead.
        progress: called with the jobs done, and the jobs to do.
        keywords: environment keywords for every run.

    Returns:
        Rows with `score`, `edge` (a fraction of the bet) and `score_ratio` (to `hilo`), each as a
        mean across seeds with its `se` and 95% `interval`.
    """
    check_plan(rounds, estimator, workers)
    check_seeds(seeds)
    measuring = rounds or DEFAULT_ROUNDS, estimator
    grid: dict[tuple[str, str], list[Run]] = {}
    for recipe, table in itertools.product(recipes, tables):
        runs = [
            api.plan(recipes[recipe], out, seed, steps, {"rules": tables[table], **keywords})
            for seed in seeds
        ]
        grid[recipe, table] = [_placed(run, f"{recipe}-{table}", measuring) for run in runs]

    jobs = {
        run.folder: functools.partial(
            _train_and_measure, trainer(run, scheduler), run.seed, *measuring
        )
        for runs in grid.values()
        for run in runs
    }
    results = run_jobs(jobs, workers, scheduler, progress)
    rows = [_summary(*names, runs, results) for names, runs in grid.items()]
    write_summary(Path(out), {"sweep.csv": _csv(rows).encode()}, results)
    return rows


def _placed(run: Run, name: str, measuring: tuple[int, str]) -> Run:
    """In a folder whose name depends on everything that decides its result."""
    name = folder_name(name, run.seed, [run.identity(), measuring])
    return dataclasses.replace(run, folder=run.folder / name)


def trainer(run: Run, scheduler: str | None) -> Trainer:
    """No path goes to a cluster, whose workers have other disks and perhaps another system."""
    plan, name = (run.recipe, run.settings, run.seed), run.folder.name
    return functools.partial(_train, None if scheduler else run.folder, name, *plan)


def _train(folder: Path | None, name: str, *plan: Any) -> tuple[TrainedAgent, dict[str, bytes]]:
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(folder or Path(scratch), *plan)
        if not (run.folder / "run.json").exists():  # otherwise it goes on from its checkpoint
            run.create(overwrite=False, beside=OUTPUT)
        agent = api.finish(run, None)
        agent.name = name
        kept = (run.folder / file for file in _KEPT)
        return agent, {path.name: path.read_bytes() for path in kept if path.exists()}


def _train_and_measure(train: Trainer, seed: int, rounds: int, estimator: str) -> dict[str, bytes]:
    agent, files = train()
    comparison = compare(
        [agent, baseline_at(agent.settings.rules)], rounds, seed, estimator=estimator
    )
    return files | {RESULT: json.dumps(comparison.to_json()).encode()}


def _summary(recipe: str, table: str, runs: list[Run], results: dict[Path, Any]) -> SweepRow:
    runs = [run for run in runs if run.folder in results]
    measured = [results[run.folder] for run in runs]

    def mean(part: str, figure: str) -> AcrossSeeds:
        return AcrossSeeds.of([one[part][0][figure]["value"] for one in measured])

    means = mean("results", "score"), mean("results", "edge"), mean("differences", "score_ratio")
    seeds, folders = [run.seed for run in runs], [str(run.folder) for run in runs]
    return SweepRow(recipe, table, seeds, *means, folders)


def _csv(rows: list[SweepRow]) -> str:
    figures = ("score", "edge", "score_ratio")
    header = [name + part for name in figures for part in ("", "_se", "_low", "_high")]
    lines: list[list[object]] = [["recipe", "table", "seeds", *header]]
    for row in rows:
        means = row.score, row.edge, row.score_ratio
        cells = [cell for mean in means for cell in (mean.value, mean.se, *mean.interval)]
        lines.append([row.recipe, row.table, len(row.seeds), *cells])
    return as_csv(lines)
