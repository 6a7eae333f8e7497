"""Flags that several commands share. Those for rules and settings are made from their fields."""

import argparse
import dataclasses
import functools
import re
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from typing import Any

from blackjack_agents.stakes import IN_UNITS, LIMITS, USUAL_CURRENCY, table_bets
from blackjack_env.game.counts import COUNT_SYSTEMS
from blackjack_env.game.rules import PRESETS, Rules, choices_of
from blackjack_env.game.settings import CHOICES, COUNTING, KEYWORDS, TRIP_LIMITS, Settings
from blackjack_env.support import checks, parsing
from blackjack_train.cli.sections import Parser

AGENT_HELP = (
    "random, dealer, soft-hard, basic, hilo, counter, counter-zen, counter-hi-opt-ii-aces and "
    "so on, optimal, invented, "
    "dqn-cards, dqn-count, dqn-composition, dqn-shaped, "
    "ppo-payouts, ppo-basic, ppo-count, ppo-composition, ppo-memory; "
    "a chart, decision table, counter, saved agent or run's folder; or module:attribute"
)
EVALUATION_SETTINGS = ("bets", "hands", "observation", *COUNTING, "illegal")
"""The settings that get flags in the commands that measure an agent."""
TRAINING_SETTINGS = ("bets", "hands", "observation", *COUNTING, "reward", "risk_aversion")
"""The settings that get flags in the commands that train one."""

SHORTHANDS = {
    "h17": ("hit_soft_17", True),
    "s17": ("hit_soft_17", False),
    "das": ("double_after_split", True),
    "no-das": ("double_after_split", False),
    "ndas": ("double_after_split", False),
    "rsa": ("resplit_aces", True),
    "no-rsa": ("resplit_aces", False),
    "ls": ("surrender", "late"),
    "es": ("surrender", "early"),
    "no-surrender": ("surrender", "none"),
    "enhc": ("hole_card", "none"),
    "no-hole-card": ("hole_card", "none"),
    "csm": ("penetration", 0),
}
"""Flags for players' abbreviations, such as --h17, and the (rule, value) that each one sets."""

_SHORTHANDS_IN_WORDS = {
    "h17": "the dealer hits soft 17",
    "csm": "a continuous shuffler: a fresh shoe for every round",
}

MONEY, PERSON, RESEARCH = "money", "a person, in place of a machine", "for research"
_SECTIONS = {"bets": MONEY} | dict.fromkeys(COUNTING, "the count")

Typed = int | float | str | list["Typed"]


def _reader(read: Callable[[str], Any], kind: str) -> Callable[[str], Any]:
    """An argparse `type` from a parser that gives None for bad text. `kind` says what it wants."""

    def checked(text: str) -> Any:
        try:
            value = read(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None
        if value is None:
            raise argparse.ArgumentTypeError(f"must be {kind}; got {checks.shown(text)}")
        return value

    return checked


def _whole(text: str) -> int | None:
    number = parsing.amount(text)
    return number if isinstance(number, int) else None


whole = _reader(_whole, "a whole number of up to 40 digits, such as 3 or 20k")
real = _reader(parsing.amount, "a number, such as 25, $25 or 20k")
share = _reader(parsing.ratio, "a share, such as 0.05 or 5%")
points = _reader(lambda text: parsing.decimal(text.strip("±% ")), "percentage points, such as 0.01")
_bets = _reader(parsing.amounts, "amounts, such as 1,2,4 or 1-12")


def bets(text: str) -> Any:
    """The amounts; or the text, if a currency's sign says that they are money and not units."""
    amounts = _bets(text)
    return text if parsing.currency(text) else amounts


class Money(argparse.Action):
    """Keeps an amount of money, and its text among `money_typed`, for any currency's sign."""

    def __call__(self, parser: Any, options: Any, text: Any, flag: Any = None) -> None:
        try:
            setattr(options, self.dest, real(text))
        except argparse.ArgumentTypeError as error:
            raise argparse.ArgumentError(self, str(error)) from None
        options.money_typed = [*getattr(options, "money_typed", []), text]


def penetration(text: str) -> Typed:
    """A fraction stays as text, since it may name the decks."""
    return text if "/" in text else setting(text)


def setting(text: str) -> Typed:
    """Read a flag's text as a number or a list, or else keep it. The setting checks it later."""
    separators = re.findall("[, ]+", text.strip())
    if len(separators) > 2:  # one or two may be inside a single value, as in 0,75 or "3 to 2"
        return listed(text)
    number = parsing.ratio(text)
    return text if number is None else number


def listed(text: str) -> list[Typed]:
    return [setting(part) for part in re.split("[, ]+", text.strip("[]() ")) if part]


_READ_OTHERWISE: dict[str, tuple[Callable[[str], Typed], str]] = {
    "penetration": (penetration, "N"),
    "side_bet": (str, "NAME|FILE"),
    "side_pays": (str, "ODDS"),
}
"""How these rules' flags are read, and what their help calls the value."""


def add_table(
    parser: Parser, settings: Sequence[str], many: bool = False, keeps_units: bool = False
) -> None:
    """Add a flag for each rule, and for each of `settings`.

    With `many`, --rules is also called --tables, and takes several presets or files. A command that
    `keeps_units` deals with the `limits` itself. For any other, they become bets in money.
    """
    add = functools.partial(_add_keyword, parser, "the table")
    presets = f"{', '.join(PRESETS)}, or a .toml file"
    if many:
        with parser.section("the table"):
            parser.add_argument("--tables", "--rules", dest="tables", **several(presets))
    else:
        add("rules", presets, metavar="PRESET|FILE")
    for rule in dataclasses.fields(Rules):
        meaning = f"{rule.metadata['meaning']} (default: {str(rule.default).lower()})"
        if rule.type is bool:
            add(rule.name, meaning, action=argparse.BooleanOptionalAction)
        else:
            read, metavar = _READ_OTHERWISE.get(rule.name, (setting, "|".join(choices_of(rule))))
            add(rule.name, meaning, type=read, metavar=metavar or "N")
    for flag, (rule_name, value) in SHORTHANDS.items():
        meaning = _SHORTHANDS_IN_WORDS.get(flag, f"{rule_name} is {str(value).lower()}")
        add(flag, meaning, dest="shorthands", action="append_const", const=flag)
    if "bets" in settings:
        _add_limits(parser, keeps_units)
    add_settings(parser, settings)


def add_settings(parser: Parser, settings: Sequence[str], title: str = "the table") -> None:
    meanings = {
        "bets": "the allowed bets, as in 1,2,4 or 1-12; a 0 allows sitting out",
        "hands": "spots to play, with the same bet on each (default: 1)",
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
        kind = {"type": bets if name == "bets" else setting, "metavar": choices}
        _add_keyword(parser, _SECTIONS.get(name, title), name, meanings[name], **kind)


def _add_keyword(parser: Parser, title: str, name: str, meaning: str, **keywords: Any) -> None:
    """The flag has no default, so that only what is typed becomes a keyword."""
    with parser.section(title) as add:
        add(f"--{name.replace('_', '-')}", default=argparse.SUPPRESS, help=meaning, **keywords)


def _add_limits(parser: Parser, keeps_units: bool) -> None:
    parser.set_defaults(keeps_units=keeps_units)
    with parser.section(MONEY) as add:
        money = functools.partial(add, action=Money, metavar="AMOUNT")
        money("--min-bet", "--table-min", help="the smallest bet, in money")
        money("--max-bet", "--table-max", help="the largest (default: 12 times --min-bet)")
        money("--chip", help="bets between those are multiples of this (default: of --min-bet)")
        money("--unit", help="the money in a bet of 1, for --bets and the usual 1 to 12")


def gather(options: argparse.Namespace) -> None:
    """Add `table`, the environment keywords given; `limits`; and `currency`, if any is money."""
    given = vars(options)
    # --bankroll and --goal are in money, so a trip's limits are not yet the environment's keywords.
    table = {name: given[name] for name in KEYWORDS if name in given.keys() - TRIP_LIMITS}
    for flag in given.get("shorthands", ()):
        rule, value = SHORTHANDS[flag]
        if parsing.plain(str(other := table.setdefault(rule, value))) != str(value).lower():
            raise ValueError(
                f"--{flag} makes {rule} {str(value).lower()}, and another flag makes it "
                f"{str(other).lower()}; leave one out"
            )
    options.limits = {
        name: given[name] for name in ("unit", *LIMITS) if given.get(name) is not None
    }
    if "side_bet" in table and "min_bet" in options.limits:
        table.setdefault(
            "side_stake", options.limits["min_bet"] / (options.limits.get("unit") or 1)
        )
    options.sign = parsing.currency(table.get("bets"), *given.get("money_typed", ()))
    options.currency = options.sign or USUAL_CURRENCY * ("money_typed" in given)
    if options.currency and not given.get("keeps_units", True):
        unit = options.limits.get("unit") or 1
        table["bets"] = [round(bet * unit, 9) for bet in bets_in_units(table, options.limits)]
        if "side_bet" in table and isinstance(stake := table.get("side_stake", 1), int | float):
            table["side_stake"] = stake * unit
    options.table = table


def bets_in_units(table: dict[str, Any], limits: dict[str, Any]) -> tuple[float, ...]:
    """Those that the flags describe, where no agent has a table of its own."""
    IN_UNITS.changed(unit=limits.get("unit"))  # which checks it
    return table_bets(Settings().bets, **{"unit": None, "bets": table.get("bets")} | limits)


def several(meaning: str, metavar: str = "NAME") -> dict[str, Any]:
    """The keywords of `add_argument` for a flag that takes one or more values."""
    meaning = f"one or more of {meaning}"
    return {"nargs": "+", "action": "extend", "metavar": metavar, "help": meaning}


def names(given: list[str] | None, *usual: str) -> list[str]:
    """The values of a flag made with `several`, split at commas too, or `usual` if it has none."""
    return ",".join(given or usual).split(",")


def add_seeds(parser: ArgumentParser) -> None:
    parser.add_argument("--seeds", **several("the training seeds (default: 0 1 2)", "N"))


def seeds(options: argparse.Namespace) -> list[Any]:
    """The values of --seeds, with ranges such as 0-4 written out."""
    found: list[Any] = []
    for text in names(options.seeds, "0,1,2"):
        if re.fullmatch(r"\d{1,40}", text.strip()):
            found.append(int(text.strip()))
        elif (ends := re.fullmatch(r"(\d{1,3})-(\d{1,3})", text.strip())) and _rises(ends):
            found += range(int(ends[1]), int(ends[2]) + 1)
        else:
            found.append(text)  # left for the check on seeds to refuse
    return found


def _rises(ends: re.Match[str]) -> bool:
    """A range that falls would be empty, and so would be passed over in silence."""
    return int(ends[1]) <= int(ends[2])


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=whole, default=0, help="(default: 0)")


def add_simulation(parser: ArgumentParser, cluster: bool = True, usual: str = "10M") -> None:
    """Add the flags that say how agents are measured. `usual` is the default rounds, for help."""
    add = parser.add_argument
    estimators = "luck-adjusted|payout"
    add("--rounds", type=whole, help=f"rounds to measure each agent on (default: {usual})")
    meaning = "the first needs about a hundredth of the rounds for the same precision"
    add("--estimator", default="luck-adjusted", metavar=estimators, help=meaning)
    add_workers(parser, cluster)


def add_workers(parser: ArgumentParser, cluster: bool = True) -> None:
    parser.add_argument("--workers", type=whole, help="cores to use (default: all)")
    if cluster:
        parser.add_argument("--scheduler", metavar="ADDRESS", help="use a Dask cluster instead")


def add_flag(parser: ArgumentParser, name: str, meaning: str) -> None:
    parser.add_argument(name, action="store_true", help=meaning)


def add_json(parser: ArgumentParser) -> None:
    add_flag(parser, "--json", "print JSON")


def add_trust(parser: ArgumentParser) -> None:
    add_flag(parser, "--trust", "load stable-baselines3 files, which can run code")


def add_load_options(parser: Parser) -> None:
    """Add the flags that say how to load a user's own policy. `load_options` reads them back."""
    with parser.section("your own policy") as add:
        add_trust(parser)
        meaning = "its saved VecNormalize, or 'none'"
        add("--normalizer", "--normaliser", metavar="FILE", help=meaning)
        add("--wrap", metavar="MODULE:FUNCTION", help="wraps one environment as in its training")
        add("--env-id", metavar="ID", help="the environment that it trained in, if it cannot say")
        meaning = "and its episodes"
        add("--episode", metavar="round|shoe|trip", default=argparse.SUPPRESS, help=meaning)
        add("--player", metavar="AGENT", help="plays the cards, so that only its bets count")
        meaning = "without this, its actions are drawn at random (default: true)"
        add("--deterministic", action=argparse.BooleanOptionalAction, help=meaning)


def load_options(options: argparse.Namespace) -> dict[str, Any]:
    """The flags of the group "your own policy", as keywords for `load`. --episode is a setting."""
    keywords = {
        name: getattr(options, name) for name in ("wrap", "env_id", "player", "deterministic")
    }
    return keywords | {"normalizer": False if options.normalizer == "none" else options.normalizer}
