"""`blackjack-rl evaluate` and `compare`."""

from argparse import ArgumentParser, Namespace

from blackjack_agents.agent import Agent
from blackjack_agents.evaluation.charting import insures_at
from blackjack_agents.evaluation.compare import compare, evaluate, is_a_trip
from blackjack_agents.evaluation.optimality import MOST_DECISIONS, share_of_perfect
from blackjack_agents.evaluation.regret import MOST_ROUNDS, Regret, regret
from blackjack_agents.evaluation.results import Comparison, Result
from blackjack_agents.loading import seat_together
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
    agents, comparison = measure(options, questioned=bool(options.mistakes))
    regrets = [regret(one, options.mistakes, options.seed) for one in agents if options.mistakes]
    solved = min(options.mistakes or 0, MOST_DECISIONS)
    shares = []
    for agent in agents if solved else ():
        with progress_bar("solving bets") as progress:
            shares.append(share_of_perfect(agent, solved, options.seed, progress=progress))
    try:
        if csv:
            write_atomically(csv, _csv(comparison))
    finally:  # the results are shown even if they cannot be saved
        (_show_json if options.json else _show_text)(options, comparison, regrets, shares)


def _run_trips(options: Namespace) -> None:
    if options.command != "evaluate":
        raise ValueError("trips are measured for one agent at a time, by evaluate")
    if unused := [name for name in _NOT_FOR_TRIPS if getattr(options, name)]:
        raise ValueError(f"--{unused[0].replace('_', '-')} is not for trips; leave it out")
    if options.bankroll is None:
        raise ValueError("a trip needs --bankroll, the money at its start")
    if not is_a_trip({"episode": "trip"} | options.table):
        raise ValueError("--goal, --max-rounds and --trips are for trips; leave --episode out")
    unit = options.unit or 1
    [agent], keywords = options.agents, options.table | flags.load_options(options)
    keywords.pop("episode", None)
    if betting.asks_for_a_ramp(options):
        [agent] = betting.as_asked(seat_together([agent], options.trust, keywords), options)
        keywords = {"illegal": agent.settings.illegal}
    with progress_bar("playing") as progress:
        result = evaluate(
            agent,
            options.rounds,
            options.seed,
            episode="trip",
            bankroll=options.bankroll / unit,
            goal=options.goal and options.goal / unit,
            max_rounds=options.max_rounds,
            trips=options.trips,
            estimator=options.estimator,
            trust=options.trust,
            progress=progress,
            **keywords,
        )
    if options.json:
        terminal.show_json(result.to_json() | {"unit": unit})
        return
    goal = f", to a goal of {options.goal:,g}" if options.goal else ""
    terminal.say(table_in_words(result.settings, unit), "bold")
    terminal.say(
        f"{result.trips:,} trips of up to {result.settings.max_rounds:,} rounds, from "
        f"{options.bankroll:,g}{goal}; seed {result.seed}; ± is one standard error",
        "dim",
    )
    terminal.show_table(*result_tables.trips(result, unit))


def _show_json(
    options: Namespace, comparison: Comparison, regrets: list[Regret], shares: list[Estimate]
) -> None:
    everything, stakes = comparison.to_json(), stakes_of(options)
    for place, result in enumerate(everything["results"]):
        if stakes:
            result["money"] = vars(stakes) | stakes.figures(comparison[place])
        if regrets:
            result["regret"] = vars(regrets[place])
            result["share_of_perfect"] = shares[place]
    terminal.show_json(everything["results"][0] if options.command == "evaluate" else everything)


def _show_text(
    options: Namespace, comparison: Comparison, regrets: list[Regret], shares: list[Estimate]
) -> None:
    stakes = stakes_of(options)
    show(comparison, stakes.unit if stakes else 1)
    if stakes:
        terminal.say(f"{stakes}:")
        terminal.show_table(*result_tables.in_money(list(comparison), stakes))
    if wonging := betting.wonging_in_words(options):
        terminal.say(wonging)
    for result in comparison if options.by_count else ():
        terminal.say(f"{result.agent}, by the count at the bet:")
        terminal.show_table(*result_tables.by_count(result))
    for one, share in zip(regrets, shares, strict=True):
        terminal.say(result_tables.regret_in_words(one))
        terminal.say(result_tables.share_in_words(share))
        if one.mistakes:
            terminal.show_table(*result_tables.mistakes(one))
    terminal.say(
        verdict(comparison) if len(comparison) > 1 else meaning_of(comparison[0], stakes), "bold"
    )


def measure(options: Namespace, questioned: bool) -> tuple[list[Agent], Comparison]:
    """Load the agents that the options name, and compare them.

    `questioned` says that they will be charted or checked for mistakes afterwards. An agent that
    cannot be is then refused at once, before any rounds are played.
    """
    agents = seat_together(
        options.agents, options.trust, options.table | flags.load_options(options)
    )
    for agent in agents if questioned else ():
        insures_at(agent, 0)
    agents = betting.as_asked(agents, options)
    with progress_bar("playing") as progress:
        return agents, compare(
            agents,
            options.rounds,
            options.seed,
            estimator=options.estimator,
            precision=options.precision,
            workers=terminal.cores(options.workers),
            scheduler=options.scheduler,
            progress=progress,
            illegal=agents[0].settings.illegal,
        )


def show(comparison: Comparison, unit: float = 1) -> None:
    first = comparison[0]
    terminal.say(table_in_words(first.settings, unit), "bold")
    plan = f"{first.rounds:,} rounds from seed {first.seed}, {first.estimator}"
    terminal.say(f"{plan}; ± is one standard error", "dim")
    print()
    terminal.show_table(*result_tables.leaderboard(list(comparison)))
    terminal.show_table(*result_tables.details(list(comparison)))
    if comparison.differences:
        terminal.show_table(*result_tables.differences(comparison))
    for result in comparison:
        if result.ramp is not None:
            ramp = result_tables.ramp_in_words(result.ramp, result.settings.bets[0], unit)
            terminal.say(f"{result.agent} bets {ramp}.")


def _csv(comparison: Comparison) -> str:
    def record(result: Result) -> dict[str, object]:
        plain = ("agent", "rounds", "seed", "estimator", "sd", "average_bet", "illegal_actions")
        row = {name: getattr(result, name) for name in plain}
        for name in ("score", "edge", "win_rate", "n0"):
            figure = getattr(result, name)
            row[name], row[f"{name}_se"] = figure.value, figure.se
        return row | {"table": describe_table(result.settings)}

    records = [record(result) for result in comparison]
    return as_csv([records[0], *(row.values() for row in records)])
