"""Runs the baselines, and writes the end of docs/benchmark.md, and the rows that `benchmark` shows.

Name some learners, or give --tasks, to run only those. The others keep their published rows.
"""

import argparse
from pathlib import Path

from blackjack_env import TASKS
from blackjack_env.support.files import write_atomically
from blackjack_train.cli import main
from blackjack_train.cli.commands.benchmark import BASELINES, DEFAULT_TASKS
from blackjack_train.experiments.standings import PUBLISHED, files_of, read_runs, standings
from blackjack_train.report import leaderboard, plots

DOCS = Path(__file__).parent.parent / "docs"
OUT = Path("runs/baselines")
LEARNERS = (*BASELINES, "examples.recurrent_q:train")
HEADING = "\n## Leaderboard\n"
SECTION = """
These are the baselines on seeds 0 to 4, from `python -m benchmarks.leaderboard` on two cores of a
virtual machine. The machines differed by up to three times in speed, so the CPU minutes are only a
guide. `blackjack-rl benchmark mine:train` puts your row among them.

{tables}
### Learning curves

On the noise tasks, a curve is the regret of the policy at that point, and the dotted lines are the
floor's and `basic`'s. Elsewhere a curve is what training itself won, exploration included, between
the floor and the ceiling. `dqn-cards` always trains at the smallest bet.
A band is one standard error across seeds.

![Each learner's curve on each task](leaderboard.png)
"""


def publish(folder: Path) -> None:
    runs = [*{run[:3]: run for run in (*read_runs(), *read_runs(folder))}.values()]
    runs.sort(key=lambda run: (LEARNERS.index(run.learner), [*TASKS].index(run.task), run.seed))
    for name in ("benchmark.csv", "curves.csv"):
        write_atomically(PUBLISHED / name, files_of(standings(runs, list(TASKS)))[name])
    found = standings(runs, DEFAULT_TASKS)
    page, tables = DOCS / "benchmark.md", leaderboard.markdown(found).replace("## ", "### ")
    above = page.read_text().partition(HEADING)[0]
    write_atomically(page, above + HEADING + SECTION.format(tables=tables))
    write_atomically(DOCS / "leaderboard.png", plots.png(leaderboard.curves(found)))


if __name__ == "__main__":
    for summary in OUT.glob("*.*"):  # so that the new ones take their names; the jobs stay
        summary.unlink()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="*", default=LEARNERS)
    parser.add_argument("--tasks", nargs="+", default=list(TASKS))
    options = parser.parse_args()
    plan = "--tasks", *options.tasks, "--seeds", "0-4", "--alone", "--out", str(OUT)
    if status := main(["benchmark", *options.learners, *plan]):
        raise SystemExit(status)
    publish(OUT)
