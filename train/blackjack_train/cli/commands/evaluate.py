"""`blackjack-rl evaluate` and `compare`."""

import dataclasses
import itertools
from argparse import Namespace
from typing import NamedTuple

from blackjack_agents.agent import Agent
from blackjack_agents.betting.best_indices import Worths
from blackjack_agents.betting.with_ramp import why_nothing_wins
from blackjack_agents.evaluation.charting import insures_at
from blackjack_agents.evaluation.compare import compare, evaluate, is_a_trip
from blackjack_agents.evaluation.hourly_win_and_ruin import EMPTY_TABLE, InMoney, Outcomes
from blackjack_agents.evaluation.optimality import MOST_DECISIONS, share_of_perfect
from blackjack_agents.evaluation.regret import MOST_ROUNDS, Regret, regret
from blackjack_agents.evaluation.results import WITH_A_SIDE_BET, Comparison, Result
from blackjack_agents.formats.counter_export import index_record
from blackjack_agents.loading import is_a_counter_s_file
from blackjack_agents.ramp import Ramp
from blackjack_agents.side_count import SideCount
from blackjack_agents.simulation.estimate import Estimate
from blackjack_agents.simulation.progress import progress_bar
from blackjack_agents.stakes import IN_UNITS, PACE, Stakes
from blackjack_env.game.descriptions import plural
from blackjack_env.support import checks
from blackjack_env.support.files import write_atomically
from blackjack_train.cli import betting, flags, terminal
from blackjack_train.cli.sections import Parser
from blackjack_train.report import result_tables
from blackjack_train.report.verdicts import luck_in_words, meaning_of, verdict
from blackjack_train.safe_text import as_csv, describe_table

_FOR_A_PLAYER = (
    *("--rules", "--decks", "--penetration", "--other-players", "--h17", "--min-bet", "--max-bet"),
    *("--bankroll", "--hours", "--max-risk", "--kelly", "--by-count"),
)
_OF_RESEARCH = ("observation", "illegal")
_OF_TRIPS = ("goal", "max_rounds", "trips")
_NOT_FOR_TRIPS = (
    *("by_count", "mistakes", "csv", "precision", "scheduler", "lost"),
    *(*PACE, "trip_hours", "risk"),
)


class Measured(NamedTuple):
    """Each list has an entry for each agent."""

    agents: list[Agent]
    comparison: Comparison
    stakes: Stakes | None
    worths: list[Worths | None]
    human_costs: list[Comparison]
    """For a person: the result with no errors, and then with each error or cover alone."""
    outcomes: list[Outcomes]
    """Empty unless the hours were asked about."""

    def more_tables(self) -> dict[str, result_tables.Rows]:
        """The tables of the hours' outcomes, index worths and human costs, by caption."""
        tables, stakes = {}, self.stakes or IN_UNITS
        if self.outcomes:
            caption = f"After {stakes.trip_hours:g} hours, with money enough to play them all"
            tables[caption] = result_tables.outcomes(self.agents, self.outcomes, stakes)
        for agent, worths, costs in zip(self.agents, self.worths, self.human_costs, strict=True):
            if worths:
                caption = (
                    f"{agent.name}'s indices, and what each adds after a charge for its swings"
                )
                tables[caption] = result_tables.index_worths(worths, agent, stakes)
            if len(costs) > 1:
                caption = f"What a person's ways cost {agent.name}, against a machine"
                tables[caption] = result_tables.human_costs(costs, stakes)
        return tables


def add_flags(parser: Parser, agents: int | str = 1) -> None:
    parser.lead_with("what a player needs first", _FOR_A_PLAYER)
    add_game(parser, agents)
    with parser.section("more to show") as add:
        flags.add_flag(parser, "--by-count", "also show frequency, edge and bet at each count")
        meaning = "say whether losing this much in --hours is bad luck"
        add("--lost", action=flags.Money, metavar="AMOUNT", help=meaning)
        meaning = "the ten costliest mistakes in N rounds, and the share of perfect"
        meaning += " (default: 20k, which takes about a minute)"
        add("--mistakes", type=flags.whole, nargs="?", const=20_000, metavar="ROUNDS", help=meaning)
    if agents == 1:
        with parser.section("over whole trips, with --bankroll") as add:
            meaning = "a trip ends once the bankroll reaches this"
            add("--goal", action=flags.Money, metavar="AMOUNT", help=meaning)
            add("--max-rounds", type=flags.whole, help="or after this many rounds (default: 1000)")
            add("--trips", type=flags.whole, help="how many to play, in place of --rounds")
    add_research(parser)
    with parser.section(flags.RESEARCH):
        parser.add_argument("--csv", metavar="FILE", help="also write the results as CSV")
        flags.add_flag(parser, "--overwrite", "replace the file in --csv")
        flags.add_json(parser)


def add_game(parser: Parser, agents: int | str) -> None:
    """The flags that a player uses."""
    parser.add_argument("agents", nargs=agents, metavar="AGENT", help=flags.AGENT_HELP)
    flags.add_table(
        parser,
        [one for one in flags.EVALUATION_SETTINGS if one not in _OF_RESEARCH],
        keeps_units=True,
    )
    betting.add_flags(parser)


def add_research(parser: Parser) -> None:
    with parser.section(flags.RESEARCH):
        flags.add_seed(parser)
        flags.add_simulation(parser)
        meaning = "run until each edge is known to this, at 95%%"
        parser.add_argument("--precision", type=flags.points, metavar="POINTS", help=meaning)
    flags.add_settings(parser, _OF_RESEARCH, flags.RESEARCH)
    flags.add_load_options(parser)


def run(options: Namespace) -> None:
    if is_a_trip(options.table) or any(
        getattr(options, name, None) is not None for name in _OF_TRIPS
    ):
        _run_trips(options)
        return
    if options.mistakes is not None:
        checks.whole_number("--mistakes", options.mistakes, 1, MOST_ROUNDS)
    if options.lost is not None:
        checks.number("--lost", options.lost, 0, ends="(]")
        if options.trip_hours is None:
            raise ValueError("--lost needs --hours, the time in which it was lost")
    csv = options.csv and terminal.output_path(options.csv, options.overwrite)
    measured = measure(options, questioned=bool(options.mistakes), loss=options.lost)
    agents = measured.agents
    regrets, shares = [], []
    if options.mistakes:
        solved = min(options.mistakes, MOST_DECISIONS)
        for agent in agents:
            regrets.append(regret(agent, options.mistakes, options.seed))
            with progress_bar("solving bets") as progress:
                shares.append(share_of_perfect(agent, solved, options.seed, progress=progress))
    try:
        if csv:
            write_atomically(csv, _csv(measured.comparison, measured.stakes), options.overwrite)
    finally:  # the results are shown even if they cannot be saved
        (_show_json if options.json else _show_text)(options, measured, regrets, shares)


def _run_trips(options: Namespace) -> None:
    if options.command != "evaluate":
        raise ValueError("trips are measured for one agent at a time, by evaluate")
    betting.refuse_unused(options, _NOT_FOR_TRIPS, "whole trips, whose length is --max-rounds")
    if not is_a_trip({"episode": "trip"} | options.table):
        raise ValueError("--goal, --max-rounds and --trips are for trips; leave --episode out")
    options.table.pop("episode", None)
    [agent], keywords = options.agents, options.table | options.limits | flags.load_options(options)
    stakes = betting.stakes_of(options, []) or IN_UNITS
    if betting.changes_the_agent(options) or is_a_counter_s_file(agent):
        seated = betting.seated([agent], options)
        stakes, [(agent, _)] = (
            betting.stakes_of(options, seated) or stakes,
            betting.as_asked(seated, options),
        )
        keywords = {"illegal": seated[0].settings.illegal}
    if stakes.bankroll is None:
        raise ValueError("a trip needs --bankroll, the money at its start")
    if options.goal is not None and options.goal <= stakes.bankroll:
        raise ValueError("--goal is the money to end with, so it must be above --bankroll")
    limits = {"goal": options.goal and options.goal / stakes.unit, "max_rounds": options.max_rounds}
    with progress_bar("playing") as progress:
        result = evaluate(
            agent,
            options.rounds,
            options.seed,
            episode="trip",
            bankroll=stakes.bankroll / stakes.unit,
            trips=options.trips,
            estimator=options.estimator,
            trust=options.trust,
            progress=progress,
            **{name: limit for name, limit in limits.items() if limit is not None},
            **keywords,
        )
    if options.json:
        terminal.show_json(result.to_json() | {"unit": stakes.unit})
        return
    table = result.settings
    goal = f", to a goal of {stakes.amount(table.goal)}" if table.goal else ""
    terminal.say(stakes.table(table), "bold")
    terminal.say(
        f"{plural(result.trips, 'trip')} of up to {table.max_rounds:,} rounds, from "
        f"{stakes.amount(table.bankroll or 0)}{goal}; seed {result.seed}; ± is one standard error",
        "dim",
    )
    terminal.show_table(*result_tables.trips(result, stakes))
    if isinstance(agent, Agent) and agent.ramp is not None:
        ramp = Ramp(agent.ramp).in_words(agent.settings, stakes)
        terminal.say(f"{agent.name} bets {ramp}. {result_tables.wonging_in_words(agent)}".strip())


def _show_json(
    options: Namespace, measured: Measured, regrets: list[Regret], shares: list[Estimate]
) -> None:
    comparison, stakes = measured.comparison, measured.stakes
    everything = comparison.to_json()
    for place, (found, result) in enumerate(zip(everything["results"], comparison, strict=True)):
        if stakes:
            found["money"] = InMoney(result, stakes).to_json()
        if measured.outcomes:
            found["outcomes"] = measured.outcomes[place]
        if (worths := measured.worths[place]) is not None:
            found["indices"] = worths_to_json(worths, result.side_count)
        if costs := measured.human_costs[place]:
            found["human_costs"] = [costs.difference(at) for at in range(1, len(costs))]
        if regrets:
            found["regret"] = vars(regrets[place])
            found["share_of_perfect"] = shares[place]
    terminal.show_json(everything["results"][0] if options.command == "evaluate" else everything)


def worths_to_json(worths: Worths, side: SideCount | None) -> list[dict[str, object]]:
    return [index_record(play, side) | {"worth": worth} for play, worth in worths.items()]


def _show_text(
    options: Namespace, measured: Measured, regrets: list[Regret], shares: list[Estimate]
) -> None:
    comparison, stakes = measured.comparison, measured.stakes or IN_UNITS
    show(comparison, stakes)
    for agent in measured.agents:
        for words in filter(
            None,
            (
                result_tables.wonging_in_words(agent),
                result_tables.side_bet_in_words(agent),
                why_nothing_wins(agent, stakes),
            ),
        ):
            terminal.say(words)
    tables = {}
    if measured.stakes:
        caption = result_tables.hours_in_words(list(comparison), stakes)
        tables[caption] = result_tables.in_money(list(comparison), stakes)
    tables |= measured.more_tables()
    if options.by_count:
        for result in comparison:
            caption = f"{result.agent}, by the count at the bet"
            tables[caption] = result_tables.by_count(result, stakes)
    for caption, table in tables.items():
        terminal.say(f"{caption}:")
        terminal.show_table(*table)
    if regrets:
        terminal.say("A figure with ± ? rests on too few cases for a standard error.", "dim")
    for one, share, result in zip(regrets, shares, comparison, strict=False):
        terminal.say(result_tables.regret_in_words(one, result, stakes))
        terminal.say(result_tables.share_in_words(share))
        if (mistakes := result_tables.mistakes(one, result, stakes)).rows:
            terminal.say("The costliest mistakes that it could avoid, of those beyond doubt:")
            terminal.show_table(*mistakes)
    for result in comparison if measured.stakes else ():
        if InMoney(result, stakes).watches_an_empty_table:
            terminal.say(f"{result.agent} {EMPTY_TABLE}.")
    for result, outcomes in zip(
        comparison, measured.outcomes if options.lost else (), strict=False
    ):
        terminal.say(luck_in_words(result.agent, options.lost, outcomes, stakes))
    is_alone = len(comparison) == 1
    terminal.say(
        meaning_of(comparison[0], measured.stakes) if is_alone else verdict(comparison, stakes),
        "bold",
    )


def measure(options: Namespace, questioned: bool, loss: float | None = None) -> Measured:
    """Load the agents that the options name, and compare them.

    `questioned` says that they will be charted or checked for mistakes afterwards. An agent that
    cannot be is then refused at once, before any rounds are played.
    """
    agents = betting.seated(options.agents, options)
    stakes, illegal = betting.stakes_of(options, agents), agents[0].settings.illegal
    if questioned:
        for agent in agents:
            insures_at(agent, 0)
    if getattr(options, "mistakes", None):
        agents[0].settings.rules.refuse_a_side_bet("--mistakes")
    asked = betting.as_asked(agents, options)
    agents = [one.agent for one in asked]
    variants = [betting.one_at_a_time(agent) for agent in agents]
    with progress_bar("playing") as progress:
        results = iter(
            compare(
                [*agents, *itertools.chain(*variants)],
                options.rounds,
                options.seed,
                estimator=options.estimator,
                precision=options.precision,
                workers=terminal.cores(options.workers),
                scheduler=options.scheduler,
                progress=progress,
                illegal=illegal,
            )
        )
    comparison = Comparison(tuple(itertools.islice(results, len(agents))))
    costs = []
    for result, its_variants in zip(comparison, variants, strict=True):
        alone = tuple(itertools.islice(results, len(its_variants)))
        if len(alone) > 2:  # the first has no errors, so there are two or more to take together
            alone += (dataclasses.replace(result, agent="all of those"),)
        costs.append(Comparison(alone))
    outcomes = []
    if stakes and options.trip_hours:
        priced = [InMoney(result, stakes) for result in comparison]
        if not any(one.watches_an_empty_table for one in priced):
            outcomes = [
                one.outcomes(agent, loss) for one, agent in zip(priced, agents, strict=True)
            ]
    return Measured(agents, comparison, stakes, [one.worths for one in asked], costs, outcomes)


def show(comparison: Comparison, stakes: Stakes = IN_UNITS) -> None:
    first = comparison[0]
    terminal.say(stakes.table(first.settings), "bold")
    plan = f"{first.rounds:,} rounds from seed {first.seed}, {first.estimator}"
    terminal.say(f"{plan}; ± is one standard error", "dim")
    print()
    terminal.show_table(*result_tables.leaderboard(list(comparison), stakes))
    terminal.show_table(*result_tables.details(list(comparison), stakes))
    if first.settings.rules.side_bet:
        terminal.show_table(*result_tables.side_bets(list(comparison), stakes))
    if comparison.differences:
        terminal.show_table(*result_tables.differences(comparison, stakes))
    for bets in filter(None, (result_tables.bets_in_words(one, stakes) for one in comparison)):
        terminal.say(bets)


def _csv(comparison: Comparison, stakes: Stakes | None) -> str:
    """Its first figures are in units, and any that follow the `unit` column are in money."""

    def with_errors(figures: dict[str, Estimate]) -> dict[str, object]:
        columns: dict[str, object] = {}
        for name, figure in figures.items():
            columns[name], columns[f"{name}_se"] = figure.value, figure.se
        return columns

    def record(result: Result) -> dict[str, object]:
        plain = ("agent", "rounds", "seed", "estimator", "sd", "average_bet", "illegal_actions")
        row = {name: getattr(result, name) for name in plain}
        row |= with_errors(
            {name: getattr(result, name) for name in ("score", "edge", "win_rate", "n0")}
        )
        if result.settings.rules.side_bet:
            row |= with_errors({name: getattr(result, name) for name in WITH_A_SIDE_BET})
        row["table"] = describe_table(result.settings)
        if stakes:
            priced = InMoney(result, stakes)
            row |= {"unit": stakes.unit, "rounds_per_hour": priced.pace}
            row |= with_errors(priced.figures())
        return row

    records = [record(result) for result in comparison]
    return as_csv([records[0], *(row.values() for row in records)])
