"""The flags about money, and about how to bet it."""

import dataclasses
from argparse import ArgumentParser, Namespace

from blackjack_agents.agent import Agent
from blackjack_agents.betting.with_ramp import with_ramp
from blackjack_agents.evaluation.hourly_win_and_ruin import Stakes
from blackjack_agents.players.ramp_bettor import Wonging, at_bets
from blackjack_train.cli import flags

_RAMP = ("max_risk", "kelly", "min_bet", "max_bet", "chip", "enter", "leave")


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("in money").add_argument
    add("--unit", type=flags.real, help="the money in a bet of 1")
    add("--rounds-per-hour", type=flags.real, help="those only watched included (default: 100)")
    add("--bankroll", type=flags.real, help="in money; gives the risk of ruin")
    add("--trip-hours", type=flags.real, help="for the risk on one trip (default: 20)")
    add("--risk", type=flags.share, help="the risk to size a bankroll for (default: 5%%)")

    add = parser.add_argument_group("a ramp, in place of the agent's own bets").add_argument
    add("--best-ramp", action="store_true", help="the one with the best SCORE for --bets")
    add("--max-risk", type=flags.share, help="the one that wins most at this risk to --bankroll")
    add("--kelly", type=flags.share, help="the one that bets this share of Kelly's for --bankroll")
    add("--min-bet", "--table-min", type=flags.real, help="in money (default: the smallest bet)")
    add("--max-bet", "--table-max", type=flags.real, help="(default: as far up as --bets spread)")
    add("--chip", type=flags.real, help="bets are multiples of this (default: of --min-bet)")
    add("--enter", type=flags.whole, metavar="COUNT", help="watch until the count reaches this")
    add("--leave", type=flags.whole, metavar="COUNT", help="and again once it is under this")


def stakes_of(options: Namespace) -> Stakes | None:
    given = {field.name: getattr(options, field.name) for field in dataclasses.fields(Stakes)}
    given = {name: value for name, value in given.items() if value is not None}
    return Stakes(**given) if given else None


def asks_for_a_ramp(options: Namespace) -> bool:
    return options.best_ramp or any(getattr(options, name) is not None for name in _RAMP)


def as_asked(agents: list[Agent], options: Namespace) -> list[Agent]:
    """The agents with the ramps that the flags ask for, at a table that takes all their bets."""
    if not asks_for_a_ramp(options):
        return agents
    asked = {name: value for name in _RAMP if (value := getattr(options, name)) is not None}
    stakes = stakes_of(options) or Stakes()
    agents = [with_ramp(one, bankroll=stakes.bankroll, unit=stakes.unit, **asked) for one in agents]
    bets = tuple(sorted({bet for agent in agents for bet in agent.settings.bets}))
    return [at_bets(agent, bets) for agent in agents]


def wonging_in_words(options: Namespace) -> str | None:
    leave = options.enter if options.leave is None else options.leave
    if leave is None:
        return None
    return f"It plays {Wonging(options.enter, leave)}. Rounds watched are counted."
