"""`blackjack-rl chart`."""

from argparse import Namespace
from pathlib import Path

from rich.text import Text

from blackjack_agents.agent import Agent
from blackjack_agents.betting.with_ramp import why_nothing_wins, with_errors
from blackjack_agents.evaluation import charting
from blackjack_agents.evaluation.compare import evaluate
from blackjack_agents.evaluation.hourly_win_and_ruin import InMoney
from blackjack_agents.evaluation.results import Result
from blackjack_agents.formats.counter_export import chart_csv, index_record
from blackjack_agents.players.chart_agent import chart_of
from blackjack_agents.stakes import IN_UNITS, Stakes
from blackjack_env.game.chart import UPCARDS, Chart, as_codes, by_kind, code_of, value_name
from blackjack_env.game.descriptions import rules_in_words
from blackjack_env.game.rules import Rules
from blackjack_env.support import checks
from blackjack_env.support.files import notice, write_atomically
from blackjack_train.cli import betting, flags, terminal
from blackjack_train.cli.commands.evaluate import worths_to_json
from blackjack_train.cli.sections import Parser
from blackjack_train.report import result_tables
from blackjack_train.report.colours import colour_of, legend
from blackjack_train.report.counter_folder import (
    Printed,
    as_printed,
    check_fits_a_card,
    check_folder,
    write_counter,
)
from blackjack_train.report.verdicts import plan_in_words

RAMP_ROUNDS = 200_000
"""Played to find its average bet at each count."""
FARTHEST_COUNT = 60
_ENDINGS = {"out": (".png", ".csv"), "card": terminal.CARD_ENDINGS}


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("agent", metavar="AGENT", help=flags.AGENT_HELP)
    meaning = "the floored count (default: a neutral shoe's)"
    add("--at-count", type=flags.whole, metavar="N", help=meaning)
    add("--out", metavar="FILE", help="also write the chart as .png or .csv")
    add("--card", metavar="FILE", help="write a counter's card to print: .pdf, .png or .svg")
    add("--export", metavar="DIR", help="write a counter's files, to edit and read back")
    flags.add_flag(parser, "--overwrite", "replace the files of --out, --card or --export")
    flags.add_json(parser)
    settings = [name for name in flags.EVALUATION_SETTINGS if name != "illegal"]
    flags.add_table(parser, settings, keeps_units=True)
    betting.add_flags(parser)
    flags.add_load_options(parser)


def run(options: Namespace) -> None:
    for flag, endings in _ENDINGS.items():
        if name := getattr(options, flag):
            terminal.check_output(flag, name, options.overwrite, endings)
    if options.export:
        check_folder(Path(options.export), options.overwrite)
    seated = betting.seated([options.agent], options)
    is_saved, given = options.card or options.export, betting.stakes_of(options, seated)
    stakes = given or IN_UNITS
    betting.refuse_unused(options, ["trip_hours"], "a chart")
    betting.refuse_unused(options, ["risk"] if stakes.bankroll else [], "a chart with a bankroll")
    if is_saved:
        check_fits_a_card(seated[0])
    [(person, worths)] = betting.as_asked(seated, options, options.card and not options.export)
    person = person.without_tally() if chart_of(person) else person
    printed = as_printed(person, keeps_all=worths is not None) if is_saved else None
    result = None
    if printed and printed.counter is person:
        result = printed.result
    elif given or is_saved:
        result = evaluate(person)
    agent = with_errors(person, None) if person.parts.errors else person
    count = _count_to_show(agent, options.at_count)
    rules = agent.settings.rules
    chart, met = charting.chart_at(agent, count), charting.hands_met(rules)
    rounds = min(RAMP_ROUNDS, agent.affordable_rounds // 50)
    brief = evaluate(agent, rounds)
    seen = [row for row in brief.by_count if row.frequency.value >= result_tables.RARE_COUNT]
    bets = {row.count: round(stakes.unit * row.average_bet, 1) for row in seen}
    at_count = f" at a count of {count:+}" * (agent.settings.observation != "basic")
    title, flips = f"{agent.name}{at_count}", charting.flips(agent)

    try:
        if options.out:
            content = _as_a_file(
                options.out, f"{title}: {rules_in_words(rules)}", chart, rules, bets
            )
            write_atomically(Path(options.out), content, options.overwrite)
        if printed:
            _save_counter(person, printed, options, stakes)
    finally:  # the chart is shown even if it cannot be saved
        if options.json:
            described: dict[str, object] = {
                "agent": agent.name,
                "count": count,
                "settings": agent.settings.keywords(),
            }
            flipped = [index_record(play) for play in flips]
            described |= {"chart": as_codes(chart, rules), "bets": bets, "flips": flipped}
            if worths is not None:
                described["indices"] = worths_to_json(worths, agent.side_count)
            if given and result:
                described["money"] = InMoney(result, stakes).to_json()
            terminal.show_json(described)
        else:
            terminal.say(stakes.table(agent.settings), "dim")
            terminal.say(title, "bold")
            _show_chart(chart, met)
            _show_bets(agent, brief, bets, stakes)
            if flips and not worths:
                terminal.say("Its plays flip at these counts:")
                terminal.show_table(*result_tables.indices(flips))
            if worths:
                terminal.show_table(*result_tables.index_worths(worths, agent, stakes))
            if (side := agent.side_count) and side.plays:
                terminal.say(f"Its side count of {side} moves some of these; --card shows how.")
            if result:
                terminal.say(plan_in_words(result, stakes), "bold")


def _count_to_show(agent: Agent, asked: int | None) -> int:
    count = charting.neutral_count(agent)
    if asked is not None:
        count = checks.whole_number("--at-count", asked, -FARTHEST_COUNT, FARTHEST_COUNT)
    shown = charting.share_shown_at(agent, count)
    if shown == 0:
        raise ValueError(
            f"this table deals none of the chart's hands at a count of {count:+}; choose another"
        )
    if shown < 1:
        notice(
            f"this table deals only {shown:.0%} of the chart's hands at a count of {count:+}; "
            "the rest are shown at the nearest count that they can have"
        )
    return count


def _as_a_file(
    name: str, title: str, chart: Chart, rules: Rules, bets: dict[int, float]
) -> str | bytes:
    if name.lower().endswith(".csv"):
        return chart_csv(chart, rules)
    from blackjack_train.report import plots

    return plots.png(plots.strategy_chart(title, chart, charting.hands_met(rules), bets))


def _save_counter(counter: Agent, printed: Printed, options: Namespace, stakes: Stakes) -> None:
    if options.card:
        from blackjack_train.report.card import card

        drawn = card(printed, options.card[-3:].lower(), stakes)
        write_atomically(Path(options.card), drawn, options.overwrite)
    if options.export:
        write_counter(counter, printed, Path(options.export), options.overwrite, (), stakes)


def _show_bets(agent: Agent, result: Result, averages: dict[int, float], stakes: Stakes) -> None:
    if result.ramp is None:
        terminal.show_table(["count", f"average bet, {stakes.name}"], _steps(averages), words=0)
        return
    words = (
        result_tables.bets_in_words(result, stakes),
        result_tables.wonging_in_words(agent),
        why_nothing_wins(agent, stakes),
    )
    terminal.say(" ".join(filter(None, words)))
    print()


def _steps(bets: dict[int, float]) -> list[tuple[str, str]]:
    """Only where the bet changes."""
    before = [None, *bets.values()]
    changes = [at for at, last in zip(bets, before, strict=False) if bets[at] != last]
    return [
        (f"from {at:+}" if place else "lowest", f"{bets[at]:g}") for place, at in enumerate(changes)
    ]


def _show_chart(chart: Chart, met: dict[str, int]) -> None:
    console = terminal.console()
    width = 2 + max(len(code_of(cell)) for cell in chart.ravel().tolist())
    indent = 1 + max(map(len, met))
    heading = "\n" + " " * indent + "".join(value_name(up).center(width) for up in UPCARDS)
    for hands in by_kind(met).values():
        console.print(heading, style="bold")
        for hand, row in hands.items():
            cells = [
                (code_of(cell).center(width), f"#000000 on {colour_of(cell)}")
                for cell in chart[row, UPCARDS]
            ]
            console.print(Text.assemble(hand.ljust(indent), *cells))
    console.print(f"\n{legend(met)}\n")
