"""`blackjack-rl train`."""

import os
import shlex
import subprocess
import sys
import tomllib
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from blackjack_agents.evaluation.compare import DEFAULT_ROUNDS, check_plan, compare
from blackjack_agents.simulation.progress import progress_bar
from blackjack_env.support import parsing
from blackjack_train.cli import flags, terminal
from blackjack_train.cli.commands.evaluate import show
from blackjack_train.cli.training_view import NAME, CurvePrinter, summing_up
from blackjack_train.safe_text import printable
from blackjack_train.training import api
from blackjack_train.training.hand_tables.recipe import TableRecipe
from blackjack_train.training.recipe_files import DEFAULT_RECIPE, SHIPPED
from blackjack_train.training.run import MODELS, Run


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--recipe", help=f"{', '.join(SHIPPED)}, or a .toml file (default: {DEFAULT_RECIPE})")
    meaning = "change one value of the recipe, as in player.steps=1000000"
    add("--set", action="append", metavar="KEY=VALUE", help=meaning)
    add("--steps", type=flags.whole, help="scale the recipe to this many steps in all")
    add("--seed", type=flags.whole, help="(default: 0)")
    add("--out", metavar="DIR", help="the run's folder (default: a new one under runs/)")
    flags.add_flag(parser, "--overwrite", "replace the run in --out")
    add("--resume", metavar="DIR", help="go on with a run that was stopped")
    flags.add_simulation(parser, cluster=False)
    flags.add_json(parser)
    flags.add_table(parser, flags.TRAINING_SETTINGS)


def run(options: Namespace) -> None:
    workers = terminal.cores(options.workers)
    check_plan(options.rounds, options.estimator, workers)
    planned = _reopen(options) if options.resume else _start(options)
    print(f"Training in {printable(planned.folder)}", file=sys.stderr)
    try:
        with progress_bar("training") as progress:
            agent = api.finish(planned, progress, CurvePrinter(planned))
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"go on with: {_resuming(planned)}") from None
    except OSError as error:
        raise OSError(f"{error}; mend that, and go on with: {_resuming(planned)}") from error
    if not options.json:  # JSON names the agent by its folder, which `load` takes
        agent.name = NAME
    # It is measured on as many rounds as it had steps, so that a short trial ends soon.
    rounds = options.rounds or min(max(planned.recipe.steps, 100_000), DEFAULT_ROUNDS)
    rivals = ["hilo", "counter"] if isinstance(planned.recipe, TableRecipe) else ["hilo"]
    with progress_bar("comparing") as progress:
        plan = {"estimator": options.estimator, "workers": workers, "progress": progress}
        comparison = compare([agent, *rivals], rounds, planned.seed, **plan)
    if options.json:
        terminal.show_json(
            {"out": str(planned.folder), **planned.describe(), **comparison.to_json()}
        )
    else:
        show(comparison)
        models = " and ".join(name for name in MODELS if (planned.folder / name).exists())
        terminal.say(
            f"The agent is saved as {planned.agent_path}, and its recipe is in run.json beside it."
            + (f" For stable-baselines3, see {models} there." if models else "")
        )
        terminal.say(summing_up(agent, comparison, planned.recipe.reward), "bold")


def _resuming(planned: Run) -> str:
    quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return quoted(["blackjack-rl", "train", "--resume", str(planned.folder)])


def _start(options: Namespace) -> Run:
    changes = _changes(options.set or [])
    planned = api.plan(
        options.recipe, options.out, options.seed or 0, options.steps, options.table, changes
    )
    planned.create(options.overwrite)
    return planned


def _reopen(options: Namespace) -> Run:
    fixed = ("recipe", "set", "steps", "seed", "out")
    if given := [*(name for name in fixed if getattr(options, name) is not None), *options.table]:
        flag = given[0].replace("_", "-")
        raise ValueError(f"--resume takes its settings from the run; leave out --{flag}")
    return Run.open(Path(options.resume))


def _changes(assignments: list[str]) -> dict[str, Any]:
    """From such as `player.tables=512`. Values are TOML, and a bare word is text."""
    changes: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise ValueError(f"--set takes KEY=VALUE, as in player.tables=512; got {assignment!r}")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            value = text if (number := parsing.amount(text)) is None else number
        if key == "base":
            raise ValueError(f"name the recipe to start from as --recipe {text}")
        if isinstance(value, float) and value.is_integer():  # such as 1e6
            value = int(value)
        stage, _, name = key.rpartition(".")
        own = changes.setdefault(stage, {}) if stage else changes
        if not isinstance(own, dict):
            raise ValueError(f"{stage} is a table of settings; set each, as in {stage}.steps=1000")
        own[name] = value
    return changes
