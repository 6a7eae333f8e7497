"""`blackjack-rl evaluate` and `compare`."""

import dataclasses
import itertools
from argparse import ArgumentParser, Namespace
from typing import NamedTuple

from blackjack_agents.agent import Agent
from blackjack_agents.betting.best_indices import Worths
from blackjack_agents.evaluation.charting import insures_at
from blackjack_agents.evaluation.compare import compare, evaluate, is_a_trip
from blackjack_agents.evaluation.hourly_win_and_ruin import Stakes
from blackjack_agents.evaluation.optimality import MOST_DECISIONS, share_of_perfect
from blackjack_agents.evaluation.regret import MOST_ROUNDS, Regret, regret
from blackjack_agents.evaluation.results import Comparison, Result
from blackjack_agents.formats.counter_export import index_record
from blackjack_agents.loading import seat_together
from blackjack_agents.ramp import Ramp
from blackjack_agents.side_count import SideCount
from blackjack_agents.simulation.estimate import Estimate
from blackjack_agents.simulation.progress import progress_bar
from blackjack_env.game.descriptions import table_in_words
from blackjack_env.support import checks
from blackjack_env.support.files import write_atomically
from blackjack_train.cli import betting, flags, terminal
from blackjack_train.cli.betting import stakes_of
from blackjack_train.report import result_tables
from blackjack_train.report.verdicts import meaning_of, verdict
from blackjack_train.safe_text import as_csv, describe_table

_OF_TRIPS = ("goal", "max_rounds", "trips")
_NOT_FOR_TRIPS = (
    *("by_count", "mistakes", "csv", "precision", "scheduler"),
    *("rounds_per_hour", "trip_hours", "risk"),
)


class Measured(NamedTuple):
    """Each list has an entry for each agent."""

    agents: list[Agent]
    comparison: Comparison
    worths: list[Worths | None]
    human_costs: list[Comparison]
    """For a person: the result with no errors, and then with each error or cover alone."""

    def more_tables(self, stakes: Stakes) -> dict[str, result_tables.Rows]:
        """The tables of index worths and of human costs, by caption."""
        tables = {}
        for agent, worths, costs in zip(self.agents, self.worths, self.human_costs, strict=True):
            if worths:
                caption = (
                    f"{agent.name}'s indices, and what each adds after a charge for its swings"
                )
                tables[caption] = result_tables.index_worths(worths, agent.side_count, stakes.unit)
            if len(costs) > 1:
                caption = f"What a person's ways cost {agent.name}, against a machine"
                tables[caption] = result_tables.human_costs(costs, stakes)
        return tables


def add_flags(parser: ArgumentParser, agents: int | str = 1) -> None:
    add_measuring(parser, agents)
    flags.add_flag(parser, "--by-count", "also show frequency, edge and bet at each count")
    meaning = "also show the ten costliest mistakes in so many rounds, and the share of perfect"
    meaning += " (default: 20k, which takes about a minute)"
    parser.add_argument(
        "--mistakes", type=flags.whole, nargs="?", const=20_000, metavar="ROUNDS", help=meaning
    )
    if agents == 1:
        add = parser.add_argument_group("over whole trips, with --bankroll").add_argument
        add("--goal", type=flags.real, help="in money; a trip ends once the bankroll reaches it")
        add("--max-rounds", type=flags.whole, help="or after so many rounds (default: 1000)")
        add("--trips", type=flags.whole, help="how many to play, in place of --rounds")
    parser.add_argument("--csv", metavar="FILE", help="also write the results as CSV")
    flags.add_flag(parser, "--overwrite", "replace the file in --csv")
    flags.add_json(parser)


def add_measuring(parser: ArgumentParser, agents: int | str) -> None:
    parser.add_argument("agents", nargs=agents, metavar="AGENT", help=flags.AGENT_HELP)
    flags.add_seed(parser)
    flags.add_simulation(parser)
    flags.add_load_options(parser)
    meaning = "run until each edge is known to this, at 95%%"
    parser.add_argument("--precision", type=flags.points, metavar="POINTS", help=meaning)
    betting.add_flags(parser)
    flags.add_table(parser, flags.EVALUATION_SETTINGS)


def run(options: Namespace) -> None:
    stakes_of(options)
    if is_a_trip(options.table) or any(
        getattr(options, name, None) is not None for name in _OF_TRIPS
    ):
        _run_trips(options)
        return
    if options.mistakes is not None:
        checks.whole_number("--mistakes", options.mistakes, 1, MOST_ROUNDS)
    csv = options.csv and terminal.output_path(options.csv, options.overwrite)
    measured = measure(options, questioned=bool(options.mistakes))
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
            write_atomically(csv, _csv(measured.comparison, stakes_of(options)), options.overwrite)
    finally:  # the results are shown even if they cannot be saved
        (_show_json if options.json else _show_text)(options, measured, regrets, shares)


def _run_trips(options: Namespace) -> None:
    if options.command != "evaluate":
        raise ValueError("trips are measured for one agent at a time, by evaluate")
    betting.refuse_unused(options, _NOT_FOR_TRIPS, "trips")
    if options.bankroll is None:
        raise ValueError("a trip needs --bankroll, the money at its start")
    if not is_a_trip({"episode": "trip"} | options.table):
        raise ValueError("--goal, --max-rounds and --trips are for trips; leave --episode out")
    if options.goal is not None and options.goal <= options.bankroll:
        raise ValueError("--goal is the money to end with, so it must be above --bankroll")
    unit = options.unit or 1
    limits = {"goal": options.goal and options.goal / unit, "max_rounds": options.max_rounds}
    [agent], keywords = options.agents, options.table | flags.load_options(options)
    keywords.pop("episode", None)
    if betting.changes_the_agent(options):
        [(agent, _)] = betting.as_asked(seat_together([agent], options.trust, keywords), options)
        keywords = {"illegal": agent.settings.illegal}
    with progress_bar("playing") as progress:
        result = evaluate(
            agent,
            options.rounds,
            options.seed,
            episode="trip",
            bankroll=options.bankroll / unit,
            trips=options.trips,
            estimator=options.estimator,
            trust=options.trust,
            progress=progress,
            **{name: limit for name, limit in limits.items() if limit is not None},
            **keywords,
        )
    if options.json:
        terminal.show_json(result.to_json() | {"unit": unit})
        return
    goal = f", to a goal of {result.settings.goal * unit:,g}" if result.settings.goal else ""
    terminal.say(table_in_words(result.settings, unit), "bold")
    terminal.say(
        f"{result.trips:,} trips of up to {result.settings.max_rounds:,} rounds, from "
        f"{options.bankroll:,g}{goal}; seed {result.seed}; ± is one standard error",
        "dim",
    )
    terminal.show_table(*result_tables.trips(result, unit))
    if isinstance(agent, Agent) and agent.ramp is not None:
        ramp = result_tables.ramp_in_words(Ramp(agent.ramp), agent.settings.bets[0], unit)
        terminal.say(f"{agent.name} bets {ramp}. {result_tables.wonging_in_words(agent)}".strip())


def _show_json(
    options: Namespace, measured: Measured, regrets: list[Regret], shares: list[Estimate]
) -> None:
    comparison, stakes = measured.comparison, stakes_of(options)
    everything = comparison.to_json()
    for place, (found, result) in enumerate(zip(everything["results"], comparison, strict=True)):
        if stakes:
            pace = {"rounds_per_hour": stakes.pace(result)}
            found["money"] = vars(stakes) | pace | stakes.figures(result)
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
    comparison, stakes = measured.comparison, stakes_of(options)
    unit = stakes.unit if stakes else 1
    show(comparison, unit)
    for wonging in filter(None, map(result_tables.wonging_in_words, measured.agents)):
        terminal.say(wonging)
    tables = measured.more_tables(stakes or Stakes())
    if stakes:
        tables[str(stakes)] = result_tables.in_money(list(comparison), stakes)
    if options.by_count:
        for result in comparison:
            caption = f"{result.agent}, by the count at the bet"
            tables[caption] = result_tables.by_count(result, unit)
    for caption, table in tables.items():
        terminal.say(f"{caption}:")
        terminal.show_table(*table)
    for one, share in zip(regrets, shares, strict=True):
        terminal.say(result_tables.regret_in_words(one, unit))
        terminal.say(result_tables.share_in_words(share))
        if (mistakes := result_tables.mistakes(one, unit)).rows:
            terminal.say("The costliest mistakes that it could avoid, of those beyond doubt:")
            terminal.show_table(*mistakes)
    is_alone = len(comparison) == 1
    terminal.say(
        meaning_of(comparison[0], stakes) if is_alone else verdict(comparison, unit), "bold"
    )


def measure(options: Namespace, questioned: bool) -> Measured:
    """Load the agents that the options name, and compare them.

    `questioned` says that they will be charted or checked for mistakes afterwards. An agent that
    cannot be is then refused at once, before any rounds are played.
    """
    agents = seat_together(
        options.agents, options.trust, options.table | flags.load_options(options)
    )
    if questioned:
        for agent in agents:
            insures_at(agent, 0)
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
                illegal=agents[0].settings.illegal,
            )
        )
    comparison = Comparison(tuple(itertools.islice(results, len(agents))))
    costs = []
    for result, its_variants in zip(comparison, variants, strict=True):
        alone = tuple(itertools.islice(results, len(its_variants)))
        if len(alone) > 2:  # the first has no errors, so there are two or more to take together
            alone += (dataclasses.replace(result, agent="all of those"),)
        costs.append(Comparison(alone))
    return Measured(agents, comparison, [one.worths for one in asked], costs)


def show(comparison: Comparison, unit: float = 1) -> None:
    first = comparison[0]
    terminal.say(table_in_words(first.settings, unit), "bold")
    plan = f"{first.rounds:,} rounds from seed {first.seed}, {first.estimator}"
    terminal.say(f"{plan}; ± is one standard error", "dim")
    print()
    terminal.show_table(*result_tables.leaderboard(list(comparison), unit))
    terminal.show_table(*result_tables.details(list(comparison), unit))
    if comparison.differences:
        terminal.show_table(*result_tables.differences(comparison, unit))
    for bets in filter(None, (result_tables.bets_in_words(one, unit) for one in comparison)):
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
        row["table"] = describe_table(result.settings)
        if stakes:
            row |= {"unit": stakes.unit, "rounds_per_hour": stakes.pace(result)}
            row |= with_errors(stakes.figures(result))
        return row

    records = [record(result) for result in comparison]
    return as_csv([records[0], *(row.values() for row in records)])
