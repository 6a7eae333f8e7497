"""`blackjack-rl sweep`."""

from argparse import Namespace

from blackjack_agents.evaluation.compare import DEFAULT_ROUNDS
from blackjack_agents.simulation.progress import progress_bar
from blackjack_env.game.descriptions import plural
from blackjack_train.cli import flags, terminal
from blackjack_train.cli.sections import Parser
from blackjack_train.experiments.sweep import SweepRow, sweep
from blackjack_train.report import result_tables
from blackjack_train.training.recipe_files import DEFAULT_RECIPE, SHIPPED, default_recipe


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--recipes",
        "--recipe",
        **flags.several(f"{', '.join(SHIPPED)}, or .toml files (default: {DEFAULT_RECIPE})"),
    )
    flags.add_seeds(parser)
    add("--steps", type=flags.whole, help="scale each recipe to this many steps")
    meaning = "where runs are kept; finished ones are not redone (default: runs/sweep)"
    add("--out", metavar="DIR", default="runs/sweep", help=meaning)
    flags.add_simulation(parser)
    flags.add_json(parser)
    flags.add_table(parser, flags.TRAINING_SETTINGS, many=True)


def run(options: Namespace) -> None:
    seeds = flags.seeds(options)
    settings = {
        "steps": options.steps,
        "rounds": DEFAULT_ROUNDS if options.rounds is None else options.rounds,
        "estimator": options.estimator,
    }
    with progress_bar("sweeping") as progress:
        rows = sweep(
            {name: name for name in flags.names(options.recipes, default_recipe(options.table))},
            {name: name for name in flags.names(options.tables, "default")},
            seeds,
            options.out,
            workers=terminal.cores(options.workers),
            scheduler=options.scheduler,
            progress=progress,
            **settings,
            **options.table,
        )
    settings |= options.table
    if options.json:
        terminal.show_json({"settings": settings, "results": rows})
    else:
        _show(rows, seeds, settings, options.out)
    if failed := sum(len(seeds) - len(row.seeds) for row in rows):
        raise ValueError(f"{plural(failed, 'job')} failed; the same command tries again")


def _show(rows: list[SweepRow], seeds: list[int], settings: dict[str, object], out: str) -> None:
    given = " ".join(f"{name}={value}" for name, value in settings.items() if value is not None)
    terminal.say(
        f"seeds={','.join(map(str, seeds))} {given}; brackets are 95% intervals across seeds", "dim"
    )
    terminal.show_table(*result_tables.sweep(rows))
    terminal.say("The baseline is hilo, or counter in Free Bet and Spanish 21.")
    terminal.say(f"The runs, their settings and this table are in {out}.")
