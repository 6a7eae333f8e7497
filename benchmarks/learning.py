"""The sections of docs/results.md on how the table of hands learns."""

import statistics
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure

from benchmarks import ablations
from benchmarks.measuring import (
    SEEDS,
    SEEDS_OF,
    Record,
    beside_counters,
    kept,
    markdown,
    shown,
    trained,
)
from blackjack_agents import Estimate, load
from blackjack_agents.players.learned.table_agent import TableAgent
from blackjack_env.support.files import write_atomically
from blackjack_train.report import plots
from blackjack_train.training.recipe_files import load_recipe
from blackjack_train.training.run import Run

RUNS: list[tuple[str, Record, int]] = [
    ("dqn-count", {}, 14_000_000),
    ("dqn-composition", {}, 40_000_000),
    ("dqn-shaped", {}, 48_000_000),
    ("dqn-shaped", {"steps": 8_000_000}, 48_000_000),
]
"""A recipe, a change to it, and the rounds that bring a ratio's error to about 0.005."""
ELSEWHERE: dict[str, Record] = {
    "`downtown`": {"rules": "downtown"},
    "`european`": {"rules": "european"},
    "bets of 1 to 4": {"bets": [1, 2, 3, 4]},
    "a shuffle every round": {"penetration": 0},
}


@kept
def over_seeds(recipe: str, rounds: int, **changes: Any) -> list[Record]:
    return beside_counters(
        [trained(recipe, seed, **changes)["folder"] for seed in SEEDS_OF[recipe]], rounds
    )


def recipes() -> str:
    quick, rows = trained("quick", 0)["seconds"], []
    for recipe, changes, rounds in RUNS:
        *ours, counter, _ = over_seeds(recipe, rounds, **changes)
        runs = [trained(recipe, seed, **changes) for seed in SEEDS_OF[recipe]]
        steps = changes.get("steps") or load_recipe(recipe).steps
        most = {key: max(run[key] for run in runs) for key in ("seconds", "megabytes")}
        cost = f"{steps / 1e6:g}M", f"{most['seconds'] / quick:.2f}", f"{most['megabytes']:.0f}"
        ratios = (shown(one["over hilo"]) for one in (*ours, counter))
        rows.append([f"`{recipe}`", *cost, *ratios, f"{rounds / 1e6:g}M"])
    headings = ["recipe", "steps", "time, T", "MB", "first seed", "second", "third", "`counter`"]
    write_atomically(Path("docs", "curves.png"), plots.png(_curves(counter, _)))
    return f"""## The recipes, over seeds

SCORE over `hilo`'s on the same shoes. Time and peak memory are the worst of the three runs. T is
the CPU time of the `quick` recipe, which was {quick:.0f} s.

{markdown([*headings, "rounds"], rows)}

![Learning curves of the three recipes](curves.png)

Each line is a seed.
A point is the agent as it stood, on shoes that it does not train on, ± one error."""


def _curves(counter: Record, hilo: Record) -> Figure:
    figure = Figure((9, 3.2), layout="constrained")
    for axes, (recipe, *_) in zip(figure.subplots(1, 3, sharey=True), RUNS, strict=False):
        for place, seed in enumerate(SEEDS_OF[recipe]):
            curve = Run.open(Path(trained(recipe, seed)["folder"])).read_curve()
            points = np.array([(one.steps / 1e6, one.score, one.score_se) for one in curve]).T
            axes.errorbar(*points, color=plots.colour(place), marker=".")
        for rival, style in ((counter, "--"), (hilo, ":")):
            axes.axhline(rival["score"][0], color=plots.GREY, linestyle=style, label=rival["agent"])
        axes.set(title=recipe, xlabel="millions of steps", xlim=(0, None), ylim=(0, 68))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("SCORE")
    figure.axes[2].legend(frameon=False, ncols=2, loc="lower right")
    return figure


@kept
def at_table(**table: Any) -> list[Record]:
    """Training is the same for any bets, so other bets need no run of their own."""
    rules = {name: value for name, value in table.items() if name != "bets"}
    folders = [
        trained(name, SEEDS_OF[name][0], **rules)["folder"] for name in ("dqn-shaped", "dqn-count")
    ]
    rounds = 1_000_000 if "penetration" in table else 10_000_000
    return beside_counters([load(folder, **table) for folder in folders], rounds)


def elsewhere() -> str:
    rows = []
    for name, table in ELSEWHERE.items():
        *ours, counter, hilo = at_table(**table)
        wins = counter["score"][0] > 0
        cells = [
            shown(one["over counter"]) if wins else f"average bet {one['bet']:.3f}" for one in ours
        ]
        rows.append([name, shown(hilo["score"], ".1f"), shown(counter["score"], ".1f"), *cells])
    headings = [
        "table",
        "`hilo`'s SCORE",
        "`counter`'s",
        "`dqn-shaped` over `counter`",
        "`dqn-count`",
    ]
    return f"""## At other tables

One run of each recipe at each table, with nothing retuned.

{markdown(headings, rows)}"""


@kept
def with_last_weights(rounds: int) -> list[Record]:
    """Each full run of dqn-count: its agent, and then the last weights in its checkpoint."""
    agents = []
    for seed in SEEDS_OF["dqn-count"]:
        folder = Path(trained("dqn-count", seed)["folder"])
        averaged: Any = load(folder)
        saved = torch.load(Run.open(folder).checkpoint_path("player"), weights_only=True)["policy"]
        last = saved["q_net.cells"].numpy(), saved["q_net.round"].numpy()
        agents += [averaged, TableAgent("last", averaged.encoder, *last, averaged.levels)]
    return beside_counters(agents, rounds)


def what_matters() -> str:
    def mean(records: list[Record], key: str) -> Estimate:
        values = [record[key] for record in records]
        return Estimate(statistics.fmean(values), statistics.stdev(values) / len(values) ** 0.5)

    ours = [ablations.table(seed, 1) for seed in SEEDS]
    learners = {
        "`TableDQN`": ours,
        "the same on -v0": [ablations.table(seed, 0) for seed in SEEDS],
        "its last weights, not their average": [one["last"] for one in ours],
        "a plain 64 x 64 network in the table's place": [
            ablations.rival("plain", s) for s in SEEDS
        ],
        "stock `MaskablePPO`": [ablations.rival("MaskablePPO", seed) for seed in SEEDS],
        "stock `DQN`, which has no mask": [ablations.rival("DQN", seed) for seed in SEEDS],
    }
    rows = [
        [
            name,
            f"{mean(runs, 'steps').value / 1e6:.0f}M",
            f"{mean(runs, 'score'):.1f}",
            f"{mean(runs, 'edge'):+.2f}",
        ]
        for name, runs in learners.items()
    ]
    *_, counter, hilo = over_seeds(RUNS[0][0], RUNS[0][2])
    rows += [
        [f"`{one['agent']}`", "", shown(one["score"], ".1f"), shown(one["edge"], "+.2f")]
        for one in (counter, hilo)
    ]
    *full, best, _ = ({"ratio": one["over hilo"][0]} for one in with_last_weights(2_000_000))
    averaged, last = mean(full[::2], "ratio"), mean(full[1::2], "ratio")
    return f"""## Ablations

Each learner sees `count`, is paid payouts on -v1, and has the same CPU time: about
{mean(ours, "seconds").value:.0f} s. A row is the mean of three seeds, each measured on
{ablations.ROUNDS:,} rounds, with the standard error across them. They share their shoes, whose own
error of about one point of SCORE that leaves out. The networks' settings, in
[ablations.py](../benchmarks/ablations.py), are usual ones and were not tuned.

{markdown(["learner", "steps", "SCORE", "edge, %"], rows)}

A run this short is still improving, and the average lags. At `dqn-count`'s full length, SCORE over
`hilo`'s is {averaged:.3f} for the average and {last:.3f} for the last weights, where `counter` has
{best["ratio"]:.3f} (three seeds, two million rounds)."""
