"""`blackjack-rl chart`."""

from argparse import ArgumentParser, Namespace

from rich.text import Text

from blackjack_agents.evaluation import probing
from blackjack_agents.evaluation.compare import evaluate
from blackjack_agents.formats.strategy_files.charts import chart_csv
from blackjack_agents.indices import IndexPlay
from blackjack_agents.loading import load
from blackjack_env._support import checks
from blackjack_env._support.files import write_atomically
from blackjack_env.game.chart import UPCARDS, Chart, as_codes, code_of, value_name
from blackjack_train.cli import flags, terminal
from blackjack_train.report import tables
from blackjack_train.report.colours import LEGEND, colour_of
from blackjack_train.text import describe_table

RAMP_ROUNDS = 200_000


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("agent", metavar="AGENT", help=flags.AGENT_HELP)
    meaning = "the floored count (default: a neutral shoe's)"
    add("--at-count", type=flags.whole, metavar="N", help=meaning)
    add("--out", metavar="FILE", help="also write the chart as .png or .csv")
    flags.add_flag(parser, "--overwrite", "replace the file in --out")
    flags.add_handling(parser)
    flags.add_json(parser)
    flags.add_table(parser, flags.SEEING[:-1])


def run(options: Namespace) -> None:
    out = options.out and terminal.free_path(options.out, options.overwrite)
    if out:
        checks.one_of("the ending of --out", out.suffix.lower(), (".png", ".csv"))
    agent = load(options.agent, trust=options.trust, **options.table | flags.handling(options))
    count = probing.neutral_count(agent)
    if options.at_count is not None:
        count = checks.whole_number("--at-count", options.at_count, -60, 60)
    chart, flips = probing.chart_at(agent, count), probing.flips(agent)
    rounds = min(RAMP_ROUNDS, agent.affordable_rounds // 50)
    seen = [
        row for row in evaluate(agent, rounds).by_count if row.frequency.value >= tables.RARE_COUNT
    ]
    bets = {row.count: round(row.average_bet, 1) for row in seen}
    met = probing.hands_met(agent.settings.rules)
    title = f"{agent.name} at a count of {count:+}"

    if options.json:
        described = {"agent": agent.name, "count": count, "settings": agent.settings.keywords()}
        flipped = [tables.index_record(play) for play in flips]
        terminal.show_json(described | {"chart": as_codes(chart), "bets": bets, "flips": flipped})
    else:
        terminal.say(describe_table(agent.settings), "dim")
        terminal.say(title, "bold")
        _show_chart(chart, met)
        _show_changes(bets, flips)
    if out and out.suffix.lower() == ".csv":
        write_atomically(out, chart_csv(chart))
    elif out:
        from blackjack_train.report import plots

        write_atomically(out, plots.png(plots.strategy_chart(title, chart, met, bets)))


def _show_changes(bets: dict[int, float], flips: list[IndexPlay]) -> None:
    terminal.show_table(["count", "average bet"], _steps(bets), words=0)
    if flips:
        terminal.say("Its plays flip at these counts:")
        terminal.show_table(*tables.indices(flips))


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
    kind = ""
    for hand, row in met.items():
        if not hand.startswith(kind or "?"):
            kind = hand.split()[0]
            console.print(
                "\n" + " " * 8 + "".join(value_name(up).center(width) for up in UPCARDS),
                style="bold",
            )
        cells = [
            (code_of(cell).center(width), f"#000000 on {colour_of(cell)}")
            for cell in chart[row, UPCARDS]
        ]
        console.print(Text.assemble(hand.ljust(8), *cells))
    console.print(f"\n{LEGEND}\n")
