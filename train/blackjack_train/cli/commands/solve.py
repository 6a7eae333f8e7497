"""`blackjack-rl solve`: the solver's answers about a hand, an upcard, a round or a table."""

import dataclasses
import math
from argparse import Namespace
from typing import Any

from blackjack_agents.evaluation.ceiling import ceiling
from blackjack_agents.formats.counter_export import index_record
from blackjack_agents.simulation.progress import progress_bar
from blackjack_agents.solver.api import dealer_outcomes, peek_of, round_value, shoe_at_count, solve
from blackjack_agents.solver.correlations import PUBLISHED_RULES, correlation, correlations
from blackjack_agents.solver.strategy import cards_left, effects_of_removal, index_plays
from blackjack_agents.stakes import IN_UNITS
from blackjack_env.game.chart import value_name
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.support.files import notice
from blackjack_train.cli import flags, terminal
from blackjack_train.cli.sections import Parser
from blackjack_train.report import result_tables
from blackjack_train.report.result_tables import Rows

_TABLE_QUESTIONS = {
    "ceiling": ["bets"],
    "effects": ["count"],
    "correlations": ["count"],
    "indices": ["count", "true_count"],
}
"""The questions about a whole table, and the settings besides its rules that bear on each."""
_CARD_FLAGS = ("hand", "upcard", "shoe", "at_count")
_SETTINGS = ("bets", "count", "true_count")
"""The settings, besides the rules, that this command has flags for."""


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("--hand", help="as in T,6 or A7; without one, the value of a whole round")
    add("--upcard", help="without a hand, the dealer's outcomes")
    flags.add_flag(parser, "--free-stake", "the hand came from a free split, as in Free Bet")
    flags.add_flag(parser, "--doubled", "the hand's last card came from a double, for a rescue")
    add("--shoe", type=flags.listed, help="ten counts, A to T, before the hand is dealt")
    meaning = "in place of --shoe: the usual unseen cards when --count, floored, is this"
    add("--at-count", type=flags.whole, metavar="N", help=meaning)
    flags.add_flag(parser, "--effects", "the effect of removing one card of each value")
    flags.add_flag(parser, "--correlations", "how well --count bets, plays and insures")
    flags.add_flag(parser, "--indices", "every index play for --count")
    flags.add_flag(
        parser,
        "--ceiling",
        "the best edge and the best SCORE of any plays and bets (about two minutes)",
    )
    flags.add_seed(parser)
    flags.add_json(parser)
    flags.add_table(parser, _SETTINGS)


def run(options: Namespace) -> None:
    settings = Settings().changed(**options.table)
    if options.correlations:
        if settings.rules not in (Rules(), Rules(decks=1)) or options.table.get("decks", 1) != 1:
            raise ValueError(
                "--correlations is for one deck, as published; leave the rules out, or use "
                "--effects for the betting correlation at your own"
            )
        settings = settings.changed(rules=PUBLISHED_RULES)
    settings.rules.refuse_a_side_bet("solve")
    asked = [name for name in _TABLE_QUESTIONS if getattr(options, name)]
    cards = {name: value for name in _CARD_FLAGS if (value := getattr(options, name)) is not None}
    if len(asked) + bool(cards) > 1:
        raise ValueError(f"--{asked[0]} is about the whole table; ask for it by itself")
    if "hand" in cards and "upcard" not in cards:
        raise ValueError("--hand needs --upcard too")
    if "hand" not in cards and (options.free_stake or options.doubled):
        raise ValueError("--free-stake and --doubled describe a hand; add --hand and --upcard")

    if "shoe" in cards and "at_count" in cards:
        raise ValueError("--at-count chooses the shoe; leave it or --shoe out")

    used: dict[str, Any] = {}
    remark = ""
    if asked:
        [question] = asked
        answer, rows = _about_table(question, settings, options.seed)
        used = {name: getattr(settings, name) for name in _TABLE_QUESTIONS[question]}
    else:
        answer, rows, remark = _about_cards(options, settings)
        if options.at_count is not None:
            used = {"count": settings.count, "true_count": settings.true_count}
    ignored = [name for name in _SETTINGS if name in options.table and name not in used]
    for name in ignored:
        flag = "money" if name == "bets" and options.currency else f"--{name.replace('_', '-')}"
        notice(f"{flag} makes no difference to this answer")

    used.pop("bets", None)  # the table's description shows the bets already
    given = cards | used
    if options.ceiling:
        given["seed"] = options.seed
    if options.json:
        table = {"rules": dataclasses.asdict(settings.rules), "bets": settings.bets}
        terminal.show_json(answer | {"settings": table | given})
    else:
        words = (f"{name}={value}" for name, value in given.items())
        terminal.say(
            "; ".join([IN_UNITS.changed(currency=options.currency).table(settings), *words]), "dim"
        )
        terminal.show_table(*rows)
        if remark:
            terminal.say(remark)


def _about_cards(options: Namespace, settings: Settings) -> tuple[dict[str, Any], Rows, str]:
    """The answer about a hand, an upcard or a whole round: as JSON's fields, rows and a remark."""
    shoe, rules, remarks = options.shoe, settings.rules, []
    answer: dict[str, Any] = {}
    if options.at_count is not None:
        answer["shoe"] = shoe = shoe_at_count(
            settings, options.at_count, options.hand, options.upcard
        )
        remarks.append(
            f"The shoe is the usual one at this count, with {cards_left(rules)} cards unseen."
        )
    if options.hand is not None:
        values = solve(
            options.hand,
            options.upcard,
            shoe,
            rules,
            free_stake=options.free_stake,
            doubled=options.doubled,
        )
        best = max(
            (one for one in values if one not in ("insure", "decline")), key=values.__getitem__
        )
        chance, against_it = peek_of(options.hand, options.upcard, shoe, rules)
        before = (1 - chance) * values[best] + chance * against_it
        # Early surrender comes before the peek, and the plays' values assume that the peek found
        # nothing. So it is compared only with "decline", the value of playing on before the peek.
        if "decline" in values:
            before = max(values["decline"], values["surrender"])
            best = "surrender" if before > values["decline"] else best
        if chance and not (options.free_stake or options.doubled):
            answer |= {"dealer_blackjack": chance, "before_the_peek": before}
            remarks.append(
                f"A play's value is given that the dealer has no blackjack, which the peek finds "
                f"{100 * chance:.1f}% of the time. Before the peek, the hand is worth "
                f"{before:+.6f}."
            )
        rows = [
            [f"{name} (best play)" if name == best else name, f"{value:+.6f}"]
            for name, value in values.items()
        ]
        answer, table = {**values, "best": best} | answer, Rows(["action", "value, in bets"], rows)
    elif options.upcard is not None:
        answer["dealer"] = chances = dealer_outcomes(options.upcard, shoe, rules)
        rows = [[name, f"{chance:.6f}"] for name, chance in chances.items()]
        table = Rows(["the dealer ends on", "chance"], rows)
    else:
        answer["round_ev"] = value = round_value(shoe, rules)
        table = Rows(["", "value, in bets"], [["a round, without insurance", f"{value:+.6f}"]])
        remarks.append(
            "This is for one round from that shoe, with the best play for each hand's own cards. "
            "For a chart's edge over whole shoes, use: evaluate basic"
        )
    return answer, table, " ".join(remarks)


def _about_table(question: str, settings: Settings, seed: int) -> tuple[dict[str, Any], Rows]:
    """The answer to one of _TABLE_QUESTIONS: as JSON's fields, and as rows."""
    if question == "indices":
        plays = index_plays(**settings.keywords())
        return {"indices": [index_record(play) for play in plays]}, result_tables.indices(plays)
    if question == "correlations":
        found = correlations(settings.count)._asdict()
        rows = [[name.replace("_", " "), f"{figure:.3f}"] for name, figure in found.items()]
        return found, Rows(["", "of 1"], rows)
    if question == "effects":
        by_value = enumerate(effects_of_removal(settings.rules), start=1)
        effects = {value_name(value): effect for value, effect in by_value}
        tags = settings.count_system.tags
        fit = correlation(tags, list(effects.values()), settings.rules.one_deck.shares)
        rows = [
            [name, f"{100 * effect:+.4f}", f"{tag:+g}"]
            for (name, effect), tag in zip(effects.items(), tags, strict=True)
        ]
        headings = ["card removed", "change in edge, points", "the count's tag"]
        answer = {"effects_of_removal": effects, "tags": tags, "betting_correlation": fit}
        return answer, Rows(headings, [*rows, ["betting correlation", "", f"{fit:.3f}"]])
    with progress_bar("solving") as progress:
        best = ceiling(seed=seed, progress=progress, **settings.keywords())
    score = "nothing wins" if math.isnan(best.score.value) else f"{best.score:.1f}"
    rows = [["flat-bet edge, %", f"{best.flat_edge * 100:+.3f}"], ["SCORE", score]]
    return vars(best), Rows(["perfect play and bets", "± one standard error"], rows)
