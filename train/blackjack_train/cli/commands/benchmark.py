"""`blackjack-rl benchmark`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from blackjack_agents.simulation.progress import progress_bar
from blackjack_env.tasks import TASKS
from blackjack_train.cli import flags, terminal
from blackjack_train.experiments.benchmark import benchmark
from blackjack_train.experiments.stock_learners import STOCK
from blackjack_train.report import result_tables

BASELINES = (*STOCK, "dqn-cards", "memory")


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    kinds = f"{', '.join(STOCK)}, a recipe, or module:function (default: the baselines)"
    add("named", nargs="*", metavar="LEARNER", help=kinds)
    add("--learners", "--recipes", "--recipe", **flags.several("the same"))
    add("--tasks", "--task", **flags.several(f"{', '.join(TASKS)} (default: all)"))
    flags.add_seeds(parser)
    add("--steps", type=flags.whole, help="for a trial, in place of each task's budget")
    add("--rounds", type=flags.whole, help="rounds to measure each policy on (default: 1M)")
    meaning = "where jobs are kept; finished ones are not redone (default: runs/benchmark)"
    add("--out", metavar="DIR", default="runs/benchmark", help=meaning)
    flags.add_workers(parser)
    flags.add_json(parser)


def run(options: Namespace) -> None:
    seeds, tasks = flags.seeds(options), flags.names(options.tasks, *TASKS)
    with progress_bar("training") as progress:
        standings = benchmark(
            flags.names([*options.named, *(options.learners or [])], *BASELINES),
            tasks,
            seeds,
            Path(options.out),
            steps=options.steps,
            rounds=options.rounds,
            workers=terminal.cores(options.workers),
            scheduler=options.scheduler,
            progress=progress,
        )
    if options.json:
        terminal.show_json({"seeds": seeds, "steps": options.steps, "results": standings})
        return
    trial = f", and {options.steps:,} steps in place of the budgets" if options.steps else ""
    terminal.say(f"Seeds {', '.join(map(str, seeds))}{trial}; ± is one standard error.", "dim")
    terminal.show_table(*result_tables.standings(standings, tasks))
    terminal.say(
        "A score is 0 at a task's floor and 1 at its ceiling. An IQM covers its row's tasks."
    )
    terminal.say(f"scores.npz, for rliable, and benchmark.csv are in {options.out}.")
