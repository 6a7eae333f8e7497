"""Speed and memory, as ratios to Gymnasium's Blackjack-v1 and EnvPool's in one run.

Install the `benchmark` extra, and run `python -m benchmarks.speed` in a clone, on a quiet machine.
Contenders take short turns, and a ratio is the median of the turns' ratios, with its standard
error. It prints a Markdown table, in about ten minutes. To check a change for lost speed, give
--against and a commit.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks import trials
from benchmarks.measuring import markdown
from benchmarks.trials import FULL, FULL_V1, TABLES, TEXT, TUPLE, Release, Trial
from blackjack_env.support.array_types import Floats
from blackjack_env.tasks.step_meter import StepMeter

TRAINING_STEPS = 20_000_000
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
"""A child's peak memory starts from its parent's, so a small process starts each command."""

Row = tuple[str, str, str, str]
"""What is measured, its figure, its speed over that at any other commit, and the target."""


@contextlib.contextmanager
def on_cores(cores: int) -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


class Race:
    """Trials that take turns. A machine's speed drifts, so keep them few and short."""

    def __init__(self, release: Release | None = None) -> None:
        self._release, self._trials = release, dict[str, Trial]()
        self._rates: dict[str, Floats] = {}

    def add(self, name: str, trial: Trial) -> None:
        self._trials[name] = trial

    def add_ours(self, name: str, make: Any, *arguments: Any, **keywords: Any) -> None:
        self.add(name, make(*arguments, **keywords))
        if self._release:
            self.add(f"{name} as released", self._release.trial(make, *arguments, **keywords))

    def run(self, turns: int, cores: int = 1, warms_up: bool = True) -> None:
        """Time the trials that were added since the last run, after any turn to warm them up."""
        samples: dict[str, list[float]] = {name: [] for name in self._trials}
        with on_cores(cores):
            for _ in range(warms_up + turns):
                for name, trial in self._trials.items():
                    started = time.perf_counter()
                    samples[name].append(trial() / (time.perf_counter() - started))
        self._rates |= {name: np.array(found[warms_up:]) for name, found in samples.items()}
        self._trials.clear()

    def ratio(self, ours: str, peer: str, factor: float = 1) -> str:
        ratios = factor * self._rates[ours] / self._rates[peer]
        resampled = np.random.default_rng(0).choice(ratios, (2000, len(ratios)))
        error = float(np.median(resampled, axis=1).std())
        digits = sum(error < limit for limit in (2, 0.2, 0.005))
        return f"{np.median(ratios):,.{digits}f} ± {error:.{digits}f}"

    def row(self, what: str, ours: str, peer: str, target: str, unit: str = "steps") -> Row:
        own, theirs = (float(f"{np.median(self._rates[one]):.2g}") for one in (ours, peer))
        figure = f"{self.ratio(ours, peer)} times ({own:,.0f} against {theirs:,.0f} {unit}/s)"
        return what, figure, self.to_release(ours), target

    def row_of_seconds(self, what: str, ours: str, target: str) -> Row:
        return what, f"{1 / np.median(self._rates[ours]):.3g} s", self.to_release(ours), target

    def row_of_rate(self, what: str, ours: str, unit: str = "steps") -> Row:
        rate = float(f"{np.median(self._rates[ours]):.2g}")
        return what, f"{rate:,.0f} {unit}/s", self.to_release(ours), ""

    def to_release(self, ours: str) -> str:
        released = f"{ours} as released"
        return self.ratio(ours, released) if released in self._rates else ""


def stepping(race: Race, turns: int) -> list[Row]:
    race.add("gym", trials.single("Blackjack-v1", 2000))
    race.add_ours("-v1", trials.single, FULL_V1, 20_000)
    race.add_ours("-v0", trials.single, FULL, 20_000)
    race.add_ours("tuple", trials.single, TUPLE, 20_000)
    race.add_ours("text", trials.single, TEXT, 2000)
    race.run(turns)

    with on_cores(1):  # which holds EnvPool's thread to that core too
        race.add("pool", trials.env_pool(50))
    race.add_ours("tables", trials.vector, FULL_V1, TABLES, 500)
    race.add_ours("-v0 tables", trials.vector, FULL, TABLES, 500)
    race.add_ours("lucky tables", trials.vector, FULL, TABLES, 500, reward="luck-adjusted")
    race.add_ours("more tables", trials.vector, FULL_V1, 10 * TABLES, 100)
    race.run(turns)

    race.add("uncounted", trials.vector(FULL_V1, TABLES, 100))
    with StepMeter(10**15, 10**15, lambda *_: None).on():  # as in a job of the benchmark
        race.add("counted", trials.vector(FULL_V1, TABLES, 100))
        race.run(20 * turns)

    tracemalloc.start()
    gym.make_vec(FULL, 20_000).reset()
    table_bytes = tracemalloc.get_traced_memory()[1] / 20_000
    tracemalloc.stop()
    return [
        race.row("`gym.make` of -v1 with resets, to `Blackjack-v1`", "-v1", "gym", ""),
        race.row("The same, -v0", "-v0", "gym", "20"),
        race.row("The same, with tuples", "tuple", "gym", "8"),
        race.row("The same, in text", "text", "gym", "1"),
        race.row("1,024 parallel environments of -v1, to EnvPool", "tables", "pool", ""),
        race.row("The same, -v0", "-v0 tables", "pool", "12"),
        race.row("The same, -v0 luck-adjusted", "lucky tables", "pool", "5"),
        race.row(
            "The same with a benchmark counting steps, to without", "counted", "uncounted", "0.98"
        ),
        ("Time for ten times the environments", race.ratio("tables", "more tables", 10), "", "11"),
        ("Memory for each parallel environment", f"{table_bytes:,.0f} bytes", "", "4 KB"),
    ]


def evaluating(race: Race, turns: int) -> list[Row]:
    race.add("gym", trials.single("Blackjack-v1", 2000, count_rounds=True))
    race.add_ours("payouts", trials.bulk, "hilo", 2_000_000, estimator="payout")
    race.add_ours("adjusted", trials.bulk, "hilo", 2_000_000)
    race.add_ours("side count", trials.bulk, "counter-hi-opt-ii-aces", 2_000_000)
    race.add_ours("fewer rounds", trials.bulk, "hilo", 200_000)
    for name in (None, "bust-it"):
        race.add(f"side bet {name}", trials.with_a_side_bet(2_000_000, side_bet=name))
    race.run(turns)

    race.add("gym too", trials.single("Blackjack-v1", 2000, count_rounds=True))
    race.add_ours("network", trials.bulk, "ppo-composition", 250_000)
    race.add_ours("table", trials.bulk, "dqn-composition", 500_000)
    race.add_ours("tally", trials.bulk, "dqn-cards", 500_000)
    race.add("hilo", trials.bulk("hilo", 500_000))
    for way in (trials.person, trials.wonging, trials.trips):
        race.add_ours(way.__name__, way, 500_000)
    race.add_ours("round", trials.solving_a_round)
    race.add_ours("decision", trials.solving_decisions)
    race.run(turns // 2)

    for workers in (1, 2):
        race.add_ours(f"{workers} workers", trials.bulk, "hilo", 5_000_000, workers=workers)
    race.run(turns // 3, cores=2)
    compared = [
        ("Evaluating `hilo` on payouts, to `Blackjack-v1`", "payouts", "gym", "900"),
        ("The same, luck-adjusted", "adjusted", "gym", "550"),
        ("With a side count, to without", "side count", "adjusted", "0.8"),
        ("`counter` with a side bet, to without", "side bet bust-it", "side bet None", "0.5"),
        ("Evaluating `dqn-composition`, to `ppo-composition`", "table", "network", "4"),
        ("Evaluating `dqn-cards`, to `dqn-composition`", "tally", "table", "0.8"),
        ("`ppo-composition`, to `Blackjack-v1`", "network", "gym too", ""),
        ("A person, to plain `hilo`", "person", "hilo", "0.33"),
        ("A player who comes and goes, to the same", "wonging", "hilo", "0.33"),
        ("Trips, to the same", "trips", "hilo", "0.33"),
        ("Two workers, to one", "2 workers", "1 workers", "1.8"),
    ]
    return [
        *(race.row(*one, unit="rounds") for one in compared),
        ("Time for ten times the rounds", race.ratio("fewer rounds", "adjusted", 10), "", "11"),
        race.row_of_seconds("Solving a decision, on average", "decision", "0.001 s"),
        race.row_of_seconds("Solving a round", "round", "0.3 s"),
    ]


def commands(race: Race, turns: int) -> list[Row]:
    first_step = "-c", f"import gymnasium as g; e = g.make('{FULL}'); e.reset(); e.step(7)"
    ours = "-m", "blackjack_train"
    race.add_ours("edge", trials.command, *ours, "evaluate", "basic", "--precision", "0.01")
    race.add_ours("start", trials.command, *first_step)
    race.add_ours("help", trials.command, *ours, "--help")
    race.run(turns // 5)
    race.add_ours("cold", trials.command, *first_step, cold=True)
    race.run(turns // 8, warms_up=False)
    return [
        race.row_of_seconds("`evaluate basic --precision 0.01`, whole command", "edge", "3 s"),
        race.row_of_seconds("Import, make and first step", "start", "1.5 s"),
        race.row_of_seconds("The same, the first time", "cold", "25 s"),
        race.row_of_seconds("`blackjack-rl --help`", "help", "0.5 s"),
    ]


def whole_command(*words: str) -> tuple[float, int, str]:
    """Its seconds on one core, its peak memory in megabytes, and what it printed."""
    line = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "blackjack_train", *words]
    with tempfile.TemporaryDirectory() as empty, on_cores(1):
        started = time.perf_counter()
        done = subprocess.run(line, cwd=empty, capture_output=True, text=True, check=True)
    *printed, kilobytes = done.stdout.splitlines()
    return time.perf_counter() - started, int(kilobytes) // 1024, "\n".join(printed)


def training(race: Race, turns: int) -> list[Row]:
    for cores in (1, 2):
        race.add_ours(f"{cores} cores", trials.learning, TRAINING_STEPS)
        race.run(turns // 5, cores)
    for name, cold in (("warm", False), ("first", True)):
        race.add_ours(name, trials.command, "-m", "blackjack_train", "train", cold=cold)
        race.run(turns // 8, cores=2, warms_up=not cold)
    return [
        race.row_of_rate("`TableDQN.learn` on one core", "1 cores"),
        race.row_of_rate("The same, on two", "2 cores"),
        race.row_of_seconds("`blackjack-rl train` on two cores, whole command", "warm", ""),
        race.row_of_seconds("The same, the first time", "first", ""),
    ]


def dataset(race: Race, turns: int) -> list[Row]:
    (_, little, _), (seconds, megabytes, _) = (
        whole_command("dataset", "--questions", size, "--out", "questions.jsonl")
        for size in ("5k", "100k")
    )
    words = "-m", "blackjack_train", "dataset", "--questions", "5k", "--out", "questions.jsonl"
    race.add_ours("dataset", trials.command, *words)
    race.run(turns // 8)
    figure = f"{seconds:.0f} s in {megabytes} MB; 5,000 take {little} MB"
    return [("`dataset --questions 100k`", figure, race.to_release("dataset"), "120 s")]


PARTS: dict[str, Callable[[Race, int], list[Row]]] = {
    part.__name__: part for part in (stepping, evaluating, commands, training, dataset)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=25, help="at least 8")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--against", metavar="COMMIT", help="also time the code at this commit")
    options = parser.parse_args()
    race = Race(Release(options.against) if options.against else None)
    rows = [row for name in options.only for row in PARTS[name](race, options.turns)]
    lines = [("What", "Measured", f"Speed over {options.against}'s", "Target"), *rows]
    headings, *shown = lines if options.against else [(*line[:2], line[3]) for line in lines]
    print(markdown(headings, shown, 4))
