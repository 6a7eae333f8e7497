"""The command line's flags. Those for rules and settings are made from their fields."""

import argparse
import dataclasses
import re
from collections.abc import Sequence
from importlib import metadata
from typing import Any, NoReturn, get_args

from blackjack_env._support import checks
from blackjack_env.game.counts import COUNT_SYSTEMS
from blackjack_env.game.rules import PRESETS, Rules
from blackjack_env.game.settings import CHOICES, COUNTING, KEYWORDS
from blackjack_train.training.recipe import SHIPPED

AGENT_HELP = (
    "random, dealer, soft-hard, basic, hilo, counter, optimal, ppo-basic, ppo-count, "
    "ppo-composition, ppo-memory; a chart, decision table, counter, saved agent or run's folder; "
    "or module:attribute"
)
_SEEING = ("bets", "observation", *COUNTING, "illegal")
_LEARNING = (
    "bets",
    "observation",
    *COUNTING,
    "reward",
    "risk_aversion",
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **keywords: Any) -> None:
        super().__init__(allow_abbrev=False, **keywords)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def whole(text: str) -> int:
    """Also as 1e7, 10,000,000, 500k, 10M or 1B."""
    scale = {"k": 1e3, "M": 1e6, "B": 1e9}.get(text[-1:])
    plain = re.sub(r",(?=\d{3}(,|$))", "", text)
    try:
        return int(plain)
    except ValueError:
        amount = _number(plain[:-1] if scale else plain) * (scale or 1)
    if not amount.is_integer():
        raise argparse.ArgumentTypeError(f"must be a whole number; got {text!r}")
    return int(amount)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be a number; got {text!r}") from None


def _value(text: str) -> Any:
    """A number, a list of them, or the text as it is: the setting's own check has the last word."""
    if "," in text:
        return [_value(part) for part in text.split(",")]
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return text


def _values(text: str) -> list[Any]:
    return [_value(part) for part in text.split(",") if part]


def _add_table(
    parser: argparse.ArgumentParser, settings: Sequence[str], several: bool = False
) -> None:
    group = parser.add_argument_group("the table")
    presets = f"{', '.join(PRESETS)}, or a .toml file"
    if several:
        group.add_argument("--tables", "--rules", dest="tables", **_several(presets))
    else:
        group.add_argument(
            "--rules", default=argparse.SUPPRESS, metavar="PRESET|FILE", help=presets
        )

    def add(name: str, meaning: str, **keywords: Any) -> None:
        group.add_argument(
            f"--{name.replace('_', '-')}", default=argparse.SUPPRESS, help=meaning, **keywords
        )

    for rule in dataclasses.fields(Rules):
        meaning = f"{rule.metadata['meaning']} (default: {str(rule.default).lower()})"
        if rule.type is bool:
            add(rule.name, meaning, action=argparse.BooleanOptionalAction)
        else:
            add(rule.name, meaning, type=_value, metavar="|".join(get_args(rule.type)) or "N")
    meanings = {
        "bets": "the allowed bets, as in 1,2,4; a 0 allows sitting out",
        "observation": "what the agent sees",
        "count": f"{', '.join(COUNT_SYSTEMS)}, or ten tags for A to T",
        "true_count": "how the true count is rounded",
        "deck_resolution": "how finely the decks left are estimated; 0 is exactly",
        "illegal": "what an illegal action does",
        "reward": "what the agent learns from",
        "risk_aversion": "the penalty on squared bets (default: derived from the table)",
    }
    for name in settings:
        choices = "|".join(map(str, CHOICES.get(name, ()))) or name.upper()
        add(name, meanings[name], type=_values if name == "bets" else _value, metavar=choices)


def _several(meaning: str, metavar: str = "NAME") -> dict[str, Any]:
    return {
        "nargs": "+",
        "action": "extend",
        "metavar": metavar,
        "help": f"one or more of {meaning}",
    }


def _add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=whole, default=0, help="(default: 0)")


def _add_simulation(parser: argparse.ArgumentParser, cluster: bool = True) -> None:
    parser.add_argument(
        "--rounds", type=whole, help="rounds to measure each agent on (default: 10M)"
    )
    parser.add_argument(
        "--estimator",
        default="luck-adjusted",
        metavar="luck-adjusted|payout",
        help="the first needs about a hundredth of the rounds for the same precision",
    )
    parser.add_argument("--workers", type=whole, help="cores to use (default: all)")
    if cluster:
        parser.add_argument("--scheduler", metavar="ADDRESS", help="use a Dask cluster instead")


def _add_flag(parser: argparse.ArgumentParser, name: str, meaning: str) -> None:
    parser.add_argument(name, action="store_true", help=meaning)


def _add_json(parser: argparse.ArgumentParser) -> None:
    _add_flag(parser, "--json", "print JSON")


def _add_trust(parser: argparse.ArgumentParser) -> None:
    _add_flag(parser, "--trust", "load stable-baselines3 .zip files, which can run code")


def _add_output(
    parser: argparse.ArgumentParser, meaning: str, metavar: str, default: str | None = None
) -> None:
    parser.add_argument("--out", metavar=metavar, default=default, help=meaning)


def _add_measuring(parser: argparse.ArgumentParser, agents: int | str) -> None:
    parser.add_argument("agents", nargs=agents, metavar="AGENT", help=AGENT_HELP)
    _add_seed(parser)
    _add_simulation(parser)
    _add_trust(parser)
    parser.add_argument(
        "--precision",
        type=_number,
        metavar="POINTS",
        help="run until each edge is known to this, at 95%%",
    )
    _add_flag(
        parser, "--best-ramp", "bet by the best ramp for --bets, in place of the agent's own way"
    )
    money = parser.add_argument_group("in money")
    money.add_argument("--unit", type=_number, help="the money in a bet of 1")
    money.add_argument("--rounds-per-hour", type=_number, help="(default: 100)")
    money.add_argument("--bankroll", type=_number, help="in money; gives the risk of ruin")
    money.add_argument("--trip-hours", type=_number, help="for the risk on one trip (default: 20)")
    money.add_argument(
        "--risk", type=_number, help="the risk to size a bankroll for (default: 0.05)"
    )
    _add_table(parser, _SEEING)


def _train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--recipe", help=f"{', '.join(SHIPPED)}, or a .toml file (default: quick)")
    parser.add_argument(
        "--set",
        action="append",
        metavar="KEY=VALUE",
        help="change the recipe, as in player.batch=4096",
    )
    parser.add_argument("--steps", type=whole, help="scale the recipe to this many steps in all")
    parser.add_argument("--seed", type=whole, help="(default: 0)")
    _add_output(parser, "the run's folder (default: a new one under runs/)", "DIR")
    _add_flag(parser, "--overwrite", "replace the run in --out")
    parser.add_argument("--resume", metavar="DIR", help="go on with a run that was stopped")
    _add_simulation(parser, cluster=False)
    _add_json(parser)
    _add_table(parser, _LEARNING)


def _evaluate(parser: argparse.ArgumentParser, agents: int | str = 1) -> None:
    _add_measuring(parser, agents)
    _add_flag(parser, "--by-count", "also show frequency, edge and bet at each count")
    parser.add_argument(
        "--mistakes",
        type=whole,
        nargs="?",
        const=20_000,
        metavar="ROUNDS",
        help="also show the ten costliest mistakes in so many rounds (default: 20k)",
    )
    parser.add_argument("--csv", metavar="FILE", help="also write the results as CSV")
    _add_flag(parser, "--overwrite", "replace the file in --csv")
    _add_json(parser)


def _play(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seat",
        action="append",
        metavar="NAME=AGENT",
        help="a player; the agent 'human' is you (default: Player=human)",
    )
    parser.add_argument("--rounds", type=whole, help="(default: 5 to watch, or until you leave)")
    parser.add_argument("--seed", type=whole, help="(default: a new shoe each time)")
    parser.add_argument(
        "--money", "--bankroll", type=_number, default=1000, help="each player's (default: 1000)"
    )
    parser.add_argument(
        "--hint", "--hints", metavar="AGENT", help="show what this agent would do in your place"
    )
    parser.add_argument(
        "--show-count",
        action=argparse.BooleanOptionalAction,
        default=False,
        help="show the count before each bet",
    )
    parser.add_argument("--cards", help="stack these on top of the shoe, as in 'T 9 6 Js'")
    _add_trust(parser)
    _add_table(parser, ("bets", *COUNTING))


def _solve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hand", help="as in T,6; without one, the value of a whole round")
    parser.add_argument("--upcard", help="without a hand, the dealer's outcomes")
    parser.add_argument("--shoe", type=_values, help="ten counts, A to T, before the hand is dealt")
    _add_flag(parser, "--effects", "the effect of removing one card of each value")
    _add_flag(parser, "--indices", "every index play for --count")
    _add_flag(
        parser, "--ceiling", "the edge and SCORE of perfect play and bets (two or three minutes)"
    )
    _add_seed(parser)
    _add_json(parser)
    _add_table(parser, ("bets", "count", "true_count"))


def _chart(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help=AGENT_HELP)
    parser.add_argument(
        "--at-count", type=whole, metavar="N", help="the floored count (default: a neutral shoe's)"
    )
    _add_output(parser, "also write the chart as .png or .csv", "FILE")
    _add_flag(parser, "--overwrite", "replace the file in --out")
    _add_trust(parser)
    _add_json(parser)
    _add_table(parser, _SEEING[:-1])


def _report(parser: argparse.ArgumentParser) -> None:
    _add_measuring(parser, "+")
    _add_output(parser, "(default: report.html)", "FILE", "report.html")


def _sweep(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--recipes", "--recipe", **_several(f"{', '.join(SHIPPED)}, or .toml files")
    )
    parser.add_argument("--seeds", **_several("the training seeds (default: 0 1 2)", "N"))
    parser.add_argument("--steps", type=whole, help="scale each recipe to this many steps")
    _add_output(
        parser,
        "where runs are kept; finished ones are not redone (default: runs/sweep)",
        "DIR",
        "runs/sweep",
    )
    _add_simulation(parser)
    _add_json(parser)
    _add_table(parser, _LEARNING, several=True)


_COMMANDS = {
    "train": (_train, "train an agent, and compare it with the Hi-Lo counter"),
    "evaluate": (_evaluate, "measure one agent"),
    "compare": (lambda parser: _evaluate(parser, "+"), "measure agents on the same shoes"),
    "play": (_play, "watch agents play, or take a seat"),
    "solve": (_solve, "exact values for a hand, a round or a table"),
    "chart": (_chart, "show an agent's play as a strategy chart"),
    "report": (_report, "write a self-contained HTML report on some agents"),
    "sweep": (_sweep, "train and measure over seeds, recipes and tables"),
}


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """`table` holds the environment keywords that were given."""
    parser = _Parser(prog="blackjack-rl", description="Train, measure and watch blackjack agents.")
    parser.add_argument("--version", action="version", version=metadata.version("blackjack-env"))
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (add_flags, summary) in _COMMANDS.items():
        usage = f"blackjack-rl {name} [options]"
        add_flags(subparsers.add_parser(name, help=summary, description=summary, usage=usage))

    # argparse takes a list that starts with a minus sign for a flag, unless it is joined to one.
    joined = re.sub(r"(\0--[\w-]+)\0(-[\d.]+,)", r"\1=\2", "\0".join(arguments))
    options, unknown = parser.parse_known_args(joined.split("\0") if arguments else ["--help"])
    if unknown:
        command = subparsers.choices[options.command]
        flags = re.findall(r"--[\w-]+", command.format_help())
        command.error(f"unknown argument {unknown[0]!r}{checks.hint(unknown[0], flags)}")
    given = vars(options)
    options.table = {name: given[name] for name in KEYWORDS if name in given and name != "bankroll"}
    return options
