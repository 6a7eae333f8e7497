"""`blackjack-rl side-bet`: a side bet's edge, its best count, and whether that beats it."""

import dataclasses
from argparse import Namespace
from pathlib import Path
from typing import Any

from blackjack_agents.side_bets.analysis import ROUNDS, USUAL_LEVEL, Analysis, analyse
from blackjack_agents.simulation.progress import progress_bar
from blackjack_env.game.settings import Settings
from blackjack_env.game.side_bets.side_bet import KNOWN
from blackjack_env.support.files import write_atomically
from blackjack_train.cli import flags, terminal
from blackjack_train.cli.sections import Parser
from blackjack_train.report import side_bet as report


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("bet", metavar="NAME", help=f"{', '.join(KNOWN)}, or a .toml file of your own")
    add("--level", type=flags.whole, help=f"the largest tag to try (default: {USUAL_LEVEL})")
    meaning = "with --count: the count to bet from (default: the best)"
    add("--trigger", type=flags.real, metavar="N", help=meaning)
    add("--rounds", type=flags.whole, default=ROUNDS, help=f"to price on (default: {ROUNDS:,})")
    add("--card", metavar="FILE", help="write the page to print: .pdf, .png or .svg")
    flags.add_flag(parser, "--overwrite", "replace the file of --card")
    flags.add_seed(parser)
    flags.add_json(parser)
    flags.add_table(parser, ("hands", "count"))


def run(options: Namespace) -> None:
    if options.table.setdefault("side_bet", options.bet) != options.bet:
        raise ValueError("NAME is the side bet; leave --side-bet out")
    settings, is_given = Settings().changed(**options.table), "count" in options.table
    if is_given and options.level is not None:
        raise ValueError("--level is for finding tags, and --count gives them; leave one out")
    if options.trigger is not None and not is_given:
        raise ValueError("--trigger is for a count that you give; add --count")
    if options.card:
        terminal.check_output("card", options.card, options.overwrite, terminal.CARD_ENDINGS)
    system = settings.count_system if is_given else None
    level = USUAL_LEVEL if options.level is None else options.level
    with progress_bar("pricing") as progress:
        found = analyse(
            settings, system, options.trigger, level, options.rounds, options.seed, progress
        )
    verdict = report.verdict(found, is_given)
    try:
        if options.card:
            from blackjack_train.report.side_bet_card import card

            drawn = card(found, verdict, options.card[-3:].lower())
            write_atomically(Path(options.card), drawn, options.overwrite)
    finally:  # the results are shown even if they cannot be saved
        _show(options, found, verdict)
    if options.card and not options.json:
        terminal.say(f"Written: {options.card}")


def _show(options: Namespace, found: Analysis, verdict: str) -> None:
    if options.json:
        terminal.show_json(_as_json(found) | {"verdict": verdict, "seed": options.seed})
        return
    terminal.say(f"{report.heading(found)}; {found.rounds:,} rounds, seed {options.seed}", "dim")
    terminal.show_table(*report.pay_table(found))
    terminal.say(report.edge_in_words(found))
    print()
    for table in (*report.tag_tables(found), report.comparison(found)):
        terminal.show_table(*table)
    terminal.say(f"{report.instructions(found)} ± is one standard error.", "dim")
    terminal.say(verdict, "bold")


def _as_json(found: Analysis) -> dict[str, Any]:
    patterns = [
        {"name": one.name, "pays": one.pays, "chance": float(chance)}
        for one, chance in zip(found.bet.patterns, found.chances, strict=True)
    ]
    triggers = {"hi-lo": found.hi_lo.trigger} | {
        name: one.trigger for name, one in found.finer.items()
    }
    others = {
        name: {"trigger": triggers.get(name), **one._asdict()}
        for name, one in found.priced.items()
        if name != "count"
    }
    return {
        "side_bet": found.bet.name,
        "patterns": patterns,
        "house_edge": found.house_edge,
        "sd": found.sd,
        "effects": found.effects.tolist(),
        "tags": list(found.count.system.tags),
        "trigger": found.count.trigger,
        "direction": found.count.direction,
        **found.priced["count"]._asdict(),
        "perfect_units_per_100": found.priced["perfect"].units_per_100,
        "others": others,
        "rounds": found.rounds,
        "settings": {
            "rules": dataclasses.asdict(found.settings.rules),
            "hands": found.settings.hands,
        },
    }
