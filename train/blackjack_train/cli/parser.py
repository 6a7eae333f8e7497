"""Finding the command. Each is a module with `add_flags` and `run`, loaded only when it is used."""

import importlib
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import metadata
from typing import Any, NoReturn

from blackjack_env.game.settings import KEYWORDS
from blackjack_env.support import checks

COMMANDS = {
    "train": "train an agent, and compare it with the Hi-Lo counter",
    "evaluate": "measure one agent",
    "compare": "measure agents on the same shoes",
    "grid": "measure one figure over rules or penetrations, to choose a game",
    "invent": "turn what an agent learns into a count that a person can use",
    "play": "watch agents play, or take a seat",
    "solve": "exact values for a hand, a round or a table",
    "chart": "show an agent's play as a chart; print or export a counter",
    "report": "write a self-contained HTML report on some agents",
    "sweep": "train and measure over seeds, recipes and tables",
    "benchmark": "train learners on the standard tasks, and score them",
}


class _Parser(ArgumentParser):
    def __init__(self, **keywords: Any) -> None:
        super().__init__(allow_abbrev=False, **keywords)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def parse(arguments: Sequence[str]) -> Namespace:
    """`run` is the command's, and `table` holds the environment keywords that were given."""
    parser = _Parser(prog="blackjack-rl", description="Train, measure and watch blackjack agents.")
    parser.add_argument("--version", action="version", version=metadata.version("blackjack-env"))
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    chosen = next((word for word in arguments if word in COMMANDS), None)
    for name, summary in COMMANDS.items():
        usage = f"blackjack-rl {name} [options]"
        command = subparsers.add_parser(name, help=summary, description=summary, usage=usage)
        if name == chosen:
            module = importlib.import_module(f"{__package__}.commands.{name}")
            module.add_flags(command)
            command.set_defaults(run=module.run)

    # argparse takes a list that starts with a minus sign for a flag, unless it is joined to one.
    joined = re.sub(r"(\0--[\w-]+)\0(-[\d./]+[, ])", r"\1=\2", "\0".join(arguments))
    options, unknown = parser.parse_known_args(joined.split("\0") if arguments else ["--help"])
    if unknown:
        command = subparsers.choices[options.command]
        flags = re.findall(r"--[\w-]+", command.format_help())
        command.error(f"unknown argument {unknown[0]!r}{checks.hint(unknown[0], flags)}")
    given = vars(options)
    options.table = {name: given[name] for name in KEYWORDS if name in given and name != "bankroll"}
    return options
