"""`blackjack-rl report`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from blackjack_agents.evaluation.hourly_win_and_ruin import Stakes
from blackjack_agents.simulation.progress import progress_bar
from blackjack_env.game.descriptions import table_in_words
from blackjack_env.support.files import write_atomically
from blackjack_train.cli import flags, terminal
from blackjack_train.cli.betting import stakes_of
from blackjack_train.cli.commands.evaluate import add_measuring, measure, show
from blackjack_train.report.page import page
from blackjack_train.report.verdicts import verdict


def add_flags(parser: ArgumentParser) -> None:
    add_measuring(parser, "+")
    parser.add_argument(
        "--out", metavar="FILE", default="report.html", help="(default: report.html)"
    )
    flags.add_flag(parser, "--overwrite", "replace the file in --out")


def run(options: Namespace) -> None:
    out, stakes = Path(options.out), stakes_of(options) or Stakes()
    if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--out must name an .html file; got {options.out!r}")
    terminal.output_path(options.out, options.overwrite)
    measured = measure(options, questioned=True)
    agents, comparison, *_ = measured
    terminal.say(table_in_words(comparison[0].settings, stakes.unit), "bold")
    terminal.say(verdict(comparison, stakes.unit))
    with progress_bar("looking closer") as progress:
        html = page(agents, comparison, stakes, measured.more_tables(stakes), progress)
    try:
        write_atomically(out, html, options.overwrite)
    except (OSError, ValueError):
        show(comparison, stakes.unit)
        raise
    terminal.say(f"The report is in {out}.")
