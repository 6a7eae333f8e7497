"""The flags about money, about how to bet it, and about the person who does."""

import dataclasses
import functools
import itertools
from argparse import Namespace
from collections.abc import Iterable
from typing import Any, NamedTuple

from blackjack_agents.agent import Agent, Assembled
from blackjack_agents.betting.best_indices import Worths, best_indices, with_only
from blackjack_agents.betting.with_ramp import BEST, as_person, with_errors, with_ramp
from blackjack_agents.loading import seat_together
from blackjack_agents.person import HumanFactors
from blackjack_agents.stakes import (
    HAND_SECONDS,
    IN_UNITS,
    PACE,
    SHUFFLE_SECONDS_A_DECK,
    WAIT_MINUTES,
    Stakes,
)
from blackjack_env.support import checks
from blackjack_env.support.files import notice
from blackjack_train.cli import flags
from blackjack_train.cli.sections import Parser
from blackjack_train.report.counter_folder import has_too_many_indices, indices_for_a_card

_RAMP = ("max_risk", "kelly", "most_hands", "enter", "leave")
_HUMAN = tuple(field.name for field in dataclasses.fields(HumanFactors))
_STAKES = ("unit", "bankroll", *PACE, "trip_hours", "risk")


class Asked(NamedTuple):
    agent: Agent
    worths: Worths | None
    """What each index is worth, if --indices chose some."""


def add_flags(parser: Parser) -> None:
    with parser.section(flags.MONEY) as add:
        meaning = "the money that you can lose; gives the risk of ruin"
        add("--bankroll", action=flags.Money, metavar="AMOUNT", help=meaning)
        add("--risk", type=flags.share, help="the risk to size a bankroll for (default: 5%%)")

    with parser.section("time") as add:
        time = functools.partial(add, type=flags.real, metavar="N")
        meaning = "a trip's length: gives its range of results, and its bankroll"
        time("--hours", "--trip-hours", dest="trip_hours", help=meaning)
        time(
            "--rounds-per-hour",
            help="the table's pace, shuffles included, in place of the next two",
        )
        time("--hand-seconds", help=f"for each hand, the dealer's too (default: {HAND_SECONDS})")
        time("--shuffle-seconds", help=f"for a shuffle (default: {SHUFFLE_SECONDS_A_DECK} a deck)")
        time("--wait-minutes", help=f"after --leave, for a fresh shoe (default: {WAIT_MINUTES})")

    with parser.section("a plan, in place of the agent's own bets") as add:
        share = functools.partial(add, type=flags.share, metavar="SHARE")
        add("--best-ramp", action="store_true", help="the bets with the best SCORE")
        share("--max-risk", help="the bets that win most at this risk to --bankroll, as in 5%%")
        share("--kelly", help="or this share of Kelly's bets for --bankroll, as in 1/2")
        add(
            "--most-hands",
            type=flags.whole,
            metavar="N",
            help="spread to up to N hands where that is best",
        )
        meaning = "watch until the count reaches this, or choose when"
        add("--enter", type=_entry, metavar="COUNT|best", help=meaning)
        add("--leave", type=flags.whole, metavar="COUNT", help="go to a fresh shoe under this")
        add("--indices", type=flags.whole, metavar="N", help="keep only the most valuable")

    with parser.section(flags.PERSON) as add:
        share("--miscount", help="of cards that are missed or counted twice")
        share("--misjudge", help="of rounds with the tray judged half a deck out")
        share("--misplay", help="of close plays that are slipped on")
        for flag in ("--no-rise-after-loss", "--no-fall-after-win"):
            add(flag, action="store_true", default=None, help="for cover")
        add("--max-jump", type=flags.whole, metavar="TIMES", help="the most that a bet may grow")


def _entry(text: str) -> Any:
    return BEST if checks.normalized_name(text) == BEST else flags.whole(text)


def _given(options: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def refuse_unused(options: Namespace, names: Iterable[str], here: str) -> None:
    given = {name: getattr(options, name) for name in names}
    if unused := [
        name for name, value in given.items() if value is not None and value is not False
    ]:
        flag = "hours" if unused[0] == "trip_hours" else unused[0].replace("_", "-")
        raise ValueError(f"--{flag} is not for {here}; leave it out")


def _replaces_the_bets(options: Namespace) -> bool:
    return bool(options.best_ramp or _given(options, _RAMP))


def changes_the_agent(options: Namespace) -> bool:
    return bool(_replaces_the_bets(options) or _given(options, (*_HUMAN, "indices")))


def seated(sources: list[str], options: Namespace, **table: Any) -> list[Agent]:
    """The agents, at the table that the flags and any more keywords describe."""
    stakes_of(options, [])  # these two check the flags, before any long work
    HumanFactors(**_given(options, _HUMAN))
    if options.best_ramp and _given(options, ("max_risk", "kelly")):
        raise ValueError("--best-ramp, --max-risk and --kelly each choose the bets; give one")
    keywords = options.table | options.limits | flags.load_options(options) | table
    agents = seat_together(sources, options.trust, keywords, refits=_replaces_the_bets(options))
    leaves = options.leave is not None or any(one.parts.bettor.wonging.leaves for one in agents)
    in_use = stakes_of(options, agents)
    for agent, name in itertools.product(
        agents, {"bankroll", *PACE} - _given(options, _STAKES).keys()
    ):
        if (own := getattr(agent.parts.stakes, name, None)) not in (
            None,
            getattr(in_use, name, None),
        ):
            notice(
                f"{agent.name}'s {name} of {own:,g} is not used, as all are priced at the first "
                "plan's stakes; evaluate it alone, or give that flag"
            )
    refuse_unused(options, [] if leaves else ["wait_minutes"], "a player who never leaves a shoe")
    return agents


def stakes_of(options: Namespace, agents: list[Agent]) -> Stakes | None:
    """The flags', over those of the first agent whose file has any. None if neither has."""
    own = [stakes for agent in agents if (stakes := agent.parts.stakes)]
    first = max(own, key=lambda stakes: bool(stakes.currency), default=None)
    given = _given(options, _STAKES)
    if currency := options.sign or ("" if first and first.currency else options.currency):
        given["currency"] = currency
    return (first or IN_UNITS).changed(**given) if given else first


def as_asked(agents: list[Agent], options: Namespace, for_a_card: bool = False) -> list[Asked]:
    """The agents as the flags would have them, at a table that takes all their bets."""
    stakes = stakes_of(options, agents)
    found = [_as_asked(agent, options, stakes, for_a_card) for agent in agents]
    bets = tuple(sorted({bet for one in found for bet in one.agent.settings.bets}))
    return [one._replace(agent=_at_bets(one.agent, bets)) for one in found]


def _at_bets(agent: Agent, bets: tuple[float, ...]) -> Agent:
    return (
        agent if bets == agent.settings.bets else Assembled(agent.name, agent.parts.at_bets(bets))
    )


def _as_asked(agent: Agent, options: Namespace, stakes: Stakes | None, for_a_card: bool) -> Asked:
    def planned(player: Agent) -> Agent:
        if not _replaces_the_bets(options):
            return player
        staked = Assembled(player.name, dataclasses.replace(player.parts, stakes=stakes))
        return with_ramp(staked, **_given(options, _RAMP))

    # Indices are chosen under a machine's planned bets, which are then planned again for them.
    worths, own_errors = None, agent.parts.errors
    machine = with_errors(agent, None) if own_errors else agent
    if options.indices is not None:
        worths = best_indices(planned(machine), options.indices).worths
        machine = with_only(machine, worths)
    elif for_a_card and has_too_many_indices(machine):
        machine = with_only(machine, indices_for_a_card(planned(machine)))
    human = (vars(own_errors) if own_errors else {}) | _given(options, _HUMAN)
    return Asked(planned(as_person(machine, **human) if human else machine), worths)


def one_at_a_time(agent: Agent) -> list[Agent]:
    """If it has errors or cover: the agent with none, and then with each alone."""
    parts = agent.parts.at_the_table
    each = {agent.name: None, **parts.errors.each_alone()} if parts.errors else {}
    return [Assembled(name, parts.with_errors(errors)) for name, errors in each.items()]
