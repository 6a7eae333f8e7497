"""`blackjack-rl sweep`."""

from argparse import Namespace

from blackjack_agents.evaluation.compare import DEFAULT_ROUNDS
from blackjack_train.cli import terminal
from blackjack_train.report import tables
from blackjack_train.training.sweep import AcrossSeeds, sweep


def run(options: Namespace) -> None:
    seeds = [int(seed) if seed.isdecimal() else seed for seed in _listed(options.seeds, "0,1,2")]
    settings = {
        "steps": options.steps,
        "rounds": options.rounds or DEFAULT_ROUNDS,
        "estimator": options.estimator,
    }
    with terminal.progress("sweeping") as progress:
        rows = sweep(
            {name: name for name in _listed(options.recipes, "quick")},
            {name: name for name in _listed(options.tables, "default")},
            seeds,  # type: ignore[arg-type]
            options.out,
            workers=terminal.cores(options.workers),
            scheduler=options.scheduler,
            progress=progress,
            **settings,
            **options.table,
        )
    settings |= options.table
    if options.json:
        records = [
            {
                name: cell._asdict() if isinstance(cell, AcrossSeeds) else cell
                for name, cell in row._asdict().items()
            }
            for row in rows
        ]
        terminal.show_json({"settings": settings, "results": records})
        return
    given = " ".join(f"{name}={value}" for name, value in settings.items() if value is not None)
    terminal.say(
        f"seeds={','.join(map(str, seeds))} {given}; brackets are 95% intervals across seeds", "dim"
    )
    terminal.show_table(*tables.sweep(rows))
    terminal.say(f"The runs, their settings and sweep.csv are in {options.out}.")


def _listed(given: list[str] | None, default: str) -> list[str]:
    """Names may be separated by spaces or by commas."""
    return ",".join(given or [default]).split(",")
