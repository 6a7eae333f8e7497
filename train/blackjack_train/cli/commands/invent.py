"""`blackjack-rl invent`."""

import math
from argparse import Namespace
from pathlib import Path

from blackjack_agents.betting.best_indices import best_indices, index_worths
from blackjack_agents.evaluation.charting import cells_off_basic
from blackjack_agents.evaluation.compare import check_plan, compare
from blackjack_agents.evaluation.results import Comparison
from blackjack_agents.formats.counter_export import index_record
from blackjack_agents.loading import load
from blackjack_agents.players.chart_agent import counter_s_chart
from blackjack_agents.simulation.progress import progress_bar
from blackjack_agents.stakes import IN_UNITS
from blackjack_env.game.chart import HAND_NAMES, code_of, value_name
from blackjack_env.game.counts import published_as
from blackjack_env.game.descriptions import plural
from blackjack_env.game.settings import HIGHEST_TAG
from blackjack_train.cli import flags, terminal
from blackjack_train.cli.commands.evaluate import show
from blackjack_train.cli.sections import Parser
from blackjack_train.inventing import Invented, invention, write_invented
from blackjack_train.report import result_tables
from blackjack_train.report.counter_folder import CARD, check_folder
from blackjack_train.report.verdicts import verdict

RIVALS = {
    1: ("hi-lo", "ko", "hi-opt-i-aces", "red-7"),
    2: ("zen", "mentor", "hi-opt-ii-aces", "omega-ii-aces"),
    3: ("zen", "mentor", "hi-opt-ii-aces", "omega-ii-aces", "wong-halves"),
}
"""The published systems to compare with, by level. None of a higher level beats those of 2."""


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("--level", type=flags.whole, required=True, help=f"the largest tag, 1 to {HIGHEST_TAG}")
    add("--out", metavar="DIR", required=True, help="for counter.toml, its files and its card")
    meaning = "a trained TableDQN agent that tracks every rank (default: train dqn-cards)"
    add("--from", dest="source", metavar="AGENT", help=meaning)
    add("--indices", type=flags.whole, metavar="N", help="keep only the most valuable")
    add("--groups", type=flags.whole, metavar="N", help="round the indices to N different counts")
    flags.add_flag(parser, "--side-count", "search for a side count too")
    add("--steps", type=flags.whole, help="to train for (default: 60M)")
    flags.add_flag(parser, "--overwrite", "replace the counter in --out")
    flags.add_seed(parser)
    flags.add_simulation(parser, cluster=False)
    flags.add_json(parser)
    flags.add_table(parser, ("bets",), keeps_units=True)


def run(options: Namespace) -> None:
    workers, out = terminal.cores(options.workers), Path(options.out)
    check_plan(options.rounds, options.estimator, workers)
    check_folder(out, options.overwrite)
    stakes = IN_UNITS.changed(unit=options.unit, currency=options.currency)
    if options.limits.keys() - {"unit"} or "bets" in options.table:
        options.table["bets"] = flags.bets_in_units(options.table, options.limits)
    with progress_bar("training") as progress:
        invented = invention(
            options.level,
            options.source,
            indices=options.indices,
            groups=options.groups,
            side_count=options.side_count,
            seed=options.seed,
            steps=options.steps,
            progress=progress,
            table=options.table,
        )
    plays = counter_s_chart(invented.counter).indices
    try:
        write_invented(invented, out, options.overwrite, options.indices is not None, stakes)
    except OSError:  # the count is shown even if it cannot be saved
        _show_count(invented)
        terminal.show_table(*result_tables.indices(plays, invented.counter.side_count))
        raise
    tags, side = invented.counter.settings.count_system.tags, invented.counter.side_count
    worths = {} if options.indices is None else index_worths(invented.counter, may_move=False)
    if not options.json:
        _show_count(invented)
        terminal.say(f"The counter is {out / 'counter.toml'}; print {out / CARD}.")
        print(flush=True)
        if worths:
            terminal.show_table(*result_tables.index_worths(worths, invented.counter, stakes))

    table = invented.counter.settings
    rivals = [
        load(f"counter-{count}", table.rules, bets=table.bets, hands=table.hands)
        for count in RIVALS[min(options.level, max(RIVALS))]
    ]
    if options.indices is not None:
        rivals = [best_indices(rival, options.indices).agent for rival in rivals]
    with progress_bar("comparing") as progress:
        plan = {"estimator": options.estimator, "workers": workers, "progress": progress}
        agents = [*rivals, *invented.unsimplified, invented.counter]
        comparison = compare(agents, options.rounds, options.seed, **plan)
    last = len(comparison) - 1
    costs = [comparison.difference(at + 1, at) for at in range(len(rivals), last)]
    if options.json:
        indices = [
            index_record(play, side) | ({"worth": worths[play]} if play in worths else {})
            for play in plays
        ]
        count = {
            "tags": tags,
            "published_as": published_as(tags),
            "learned_from": invented.learned_from,
            "indices": indices,
            "costs": costs,
        }
        terminal.show_json({"out": str(out), **count, **comparison.to_json()})
        return
    show(comparison, stakes)
    if options.indices is not None:
        terminal.say(f"Each published count has its own best {options.indices} indices too.")
    steps = []
    if options.indices is not None:
        steps.append(f"Keeping {options.indices} indices")
    if options.groups is not None:
        steps.append(f"Rounding them to {options.groups} counts")
    for step, cost in zip(steps, costs, strict=True):
        ratio = f", to {cost.score_ratio:.3f} times" * math.isfinite(cost.score_ratio.value)
        terminal.say(f"{step} changes SCORE by {cost.score:+.1f}{ratio}.")
    terminal.say(
        verdict(Comparison((*comparison[: len(rivals)], comparison[last])), stakes), "bold"
    )


def _show_count(invented: Invented) -> None:
    counter = invented.counter
    tags = counter.settings.count_system.tags
    known = published_as(tags)
    found = f"found {known}, a published count" if known else "invented"
    terminal.say(f"From {invented.learned_from}, it {found}:", "bold")
    terminal.show_table(
        [*map(value_name, range(1, 11))], [[f"{tag:+g}" if tag else "0" for tag in tags]], words=0
    )
    if side := counter.side_count:
        terminal.say(
            f"It counts the {side} on the side, with a weight of {side.bet:+} for its bets, and "
            f"one for {len(side.plays)} of its indices."
        )
    indices = len(counter_s_chart(counter).indices)
    terminal.say("It has 1 index." if indices == 1 else f"It has {indices} indices.")
    chart = counter_s_chart(counter)
    off_basic = cells_off_basic(chart)
    cells = [
        f"{HAND_NAMES[row]} against {value_name(up)} ({code_of(chart.charts[0, row, up])})"
        for row, up in off_basic
        if row in HAND_NAMES
    ]
    if rarer := len(off_basic) - len(cells):
        cells.append(f"{plural(rarer, 'cell')} for rarer hands")
    if cells:
        terminal.say(f"At every count, it departs from basic strategy in {', '.join(cells)}.")
