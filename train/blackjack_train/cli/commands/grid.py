"""`blackjack-rl grid`: one figure for one agent, at each value of one or two settings."""

import itertools
import math
from argparse import Namespace
from typing import Any, NamedTuple

from blackjack_agents.agent import Agent
from blackjack_agents.betting.with_ramp import UnplayableError
from blackjack_agents.evaluation.compare import check_plan, evaluate
from blackjack_agents.evaluation.hourly_win_and_ruin import EMPTY_TABLE, InMoney
from blackjack_agents.loading import before_the_table_is_known
from blackjack_agents.simulation.estimate import Estimate
from blackjack_agents.simulation.progress import progress_bar
from blackjack_agents.stakes import IN_UNITS, Stakes
from blackjack_env.game.descriptions import rules_in_words
from blackjack_env.game.rules import RULE_NAMES
from blackjack_env.game.settings import COUNTING, Settings
from blackjack_env.support import checks, parsing
from blackjack_env.support.files import notice
from blackjack_train.cli import betting, flags, terminal
from blackjack_train.cli.sections import Parser

DEFAULT_ROUNDS = 5_000_000
MOST_GAMES = 200
FIGURES = {
    "score": ("SCORE", 1, ".1f"),
    "edge": ("Edge, %,", 100, "+.3f"),
    "win-rate": ("The win in 100 rounds", 100, "+.2f"),
    "n0": ("N0", 1, ",.0f"),
    "win-per-hour": ("The win in an hour", 1, "+,.2f"),
    "risk-of-ruin": ("Risk of ruin, %,", 100, ".1f"),
    "bankroll-for-risk": ("The bankroll for --risk", 1, ",.0f"),
    "trip-bankroll": ("The bankroll for --risk in --hours", 1, ",.0f"),
}
"""For each choice of --figure: its title, the factor by which it is shown, and its format."""
_AMOUNTS = ("win-rate", "win-per-hour", "bankroll-for-risk", "trip-bankroll")
_BOOLEANS = {"yes": True, "true": True, "no": False, "false": False}

Axis = tuple[str, dict[str, Any]]
"""A setting's name, and its values, each under the text that was typed for it."""


class _Cell(NamedTuple):
    figure: Estimate
    table: str
    """The game in words."""
    illegal_actions: int = 0
    rounds_per_hour: float | None = None
    """Given only if the figure depends on it."""


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("agent", metavar="AGENT", help=flags.AGENT_HELP)
    meaning = "the rows, as in decks=1,2,6 or rules=downtown,european; again for the columns"
    add("--over", action="append", required=True, metavar="SETTING=VALUES", help=meaning)
    add("--figure", default="score", metavar="|".join(FIGURES), help="(default: score)")
    flags.add_seed(parser)
    flags.add_simulation(parser, usual="5M")
    flags.add_load_options(parser)
    flags.add_json(parser)
    flags.add_table(parser, flags.EVALUATION_SETTINGS, keeps_units=True)
    betting.add_flags(parser)


def run(options: Namespace) -> None:
    figure = checks.one_of("--figure", options.figure, FIGURES)
    axes = [_axis(one) for one in options.over]
    names = [name for name, _ in axes]
    options.sign = parsing.currency(options.sign, *options.over)
    check_plan(options.rounds, options.estimator, terminal.cores(options.workers))
    is_repeated = len(set(names)) < len(names)
    has_own_flag = any(name in options.table for name in names)
    if is_repeated or has_own_flag or len(names) > 2:
        raise ValueError("give --over once or twice, for settings that are given nowhere else")
    unused = ["trip_hours"] * (figure != "trip-bankroll") + ["risk"] * ("bankroll" not in figure)
    betting.refuse_unused(options, unused, f"a grid of {figure}")
    combinations = itertools.product(*(values.values() for _, values in axes))
    games = [dict(zip(names, combination, strict=True)) for combination in combinations]
    checks.whole_number("the number of games", len(games), 1, MOST_GAMES)
    for game in games:  # refuse a bad setting before any agent is made
        Settings().changed(**before_the_table_is_known(options.table | game))
    agents = [betting.seated([options.agent], options, **game)[0] for game in games]
    stakes = betting.stakes_of(options, agents) or IN_UNITS
    if figure == "risk-of-ruin" and stakes.bankroll is None:
        raise ValueError("the risk of ruin needs --bankroll")

    cells: list[_Cell] = []
    try:
        with progress_bar("playing") as progress:
            for agent in agents:
                cells.append(_measure(options, agent, stakes, figure.replace("-", "_")))
                progress(len(cells), len(games))
    finally:  # the finished games are shown even if the rest are stopped or refused
        if cells and options.json:
            found = [game | cell._asdict() for game, cell in zip(games, cells, strict=False)]
            terminal.show_json(
                {"agent": options.agent, "figure": figure, "table": options.table, "games": found}
            )
        elif cells:
            _show(options, axes, figure, cells, stakes)


def _axis(text: str) -> Axis:
    """Read one --over, such as "decks=1,2,6"."""
    name, _, listed = text.partition("=")
    name = name.strip("- ").replace("-", "_")
    checks.known_names(
        "setting for --over", [name], ("rules", "bets", "hands", *RULE_NAMES, *COUNTING)
    )
    values = [value.strip() for value in listed.split(",")]
    if name == "bets" and any(parsing.amount(value) is not None for value in values):
        raise ValueError(
            f"--over {text} could be one list of bets or several; give each row a spread, as in "
            f"bets=1-4,1-8, or give --bets {listed} for every row"
        )
    read = flags.penetration if name == "penetration" else flags.setting
    return name, {value: _BOOLEANS.get(parsing.plain(value), read(value)) for value in values}


def _measure(options: Namespace, agent: Agent, stakes: Stakes, figure: str) -> _Cell:
    """The agent's figure at one game of the grid, or NaN if it cannot bet there as asked."""
    try:
        [(agent, _)] = betting.as_asked([agent], options)
    except UnplayableError as error:
        notice(f"{rules_in_words(agent.settings.rules)}: {error}")
        return _Cell(Estimate(math.nan, math.nan), rules_in_words(agent.settings.rules))
    plan = {"estimator": options.estimator, "workers": terminal.cores(options.workers)}
    rounds = options.rounds or min(DEFAULT_ROUNDS, agent.affordable_rounds)
    result = evaluate(agent, rounds, options.seed, scheduler=options.scheduler, **plan)
    priced, is_timed = InMoney(result, stakes), figure in ("win_per_hour", "trip_bankroll")
    if is_timed and priced.watches_an_empty_table:
        notice(f"{agent.name} {EMPTY_TABLE}")
    in_money = priced.figures() | {"win_rate": result.win_rate * stakes.unit}
    return _Cell(
        in_money.get(figure) or getattr(result, figure),
        stakes.table(result.settings),
        result.illegal_actions,
        priced.pace if is_timed and not priced.watches_an_empty_table else None,
    )


def _show(
    options: Namespace, axes: list[Axis], figure: str, cells: list[_Cell], stakes: Stakes
) -> None:
    """Print the grid, with the first axis as its rows and any second as its columns."""
    row_setting, rows = axes[0]
    if len(axes) == 2:
        column_setting, values = axes[1]
        columns = [f"{column_setting} {value}" for value in values]
    else:
        columns = [figure]
    title, scale, style = FIGURES[figure]
    title += f", in {stakes.name}," * (figure in _AMOUNTS)
    phrases = [cell.table.split(", ") for cell in cells]
    shared = [phrase for phrase in phrases[0] if all(phrase in others for others in phrases)]
    terminal.say(f"In every game: {', '.join(shared) or 'no rule'}", "dim")
    terminal.say(f"{title} for {options.agent}; ± is one standard error", "bold")
    print()
    texts = (
        format(cell.figure * scale, style)
        + (f" at {cell.rounds_per_hour:.0f} rounds" if cell.rounds_per_hour else "")
        + (f" ({cell.illegal_actions:,} illegal)" if cell.illegal_actions else "")
        for cell in cells
    )
    lines = [[row, *itertools.islice(texts, len(columns))] for row in rows]
    terminal.show_table([row_setting, *columns], lines)
