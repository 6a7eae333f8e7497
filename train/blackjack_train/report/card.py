"""A counter on one page: tags, ramp, chart and indices.

The colours differ in lightness as well as hue, so that the card can be printed in grey.
"""

import math
from collections import defaultdict

from matplotlib.axes import Axes

from blackjack_agents.agent import Agent
from blackjack_agents.evaluation.charting import neutral_count
from blackjack_agents.parts import Bettor
from blackjack_agents.players.chart_agent import ChartPlayer, counter_s_chart
from blackjack_agents.ramp import Ramp, RampStep
from blackjack_agents.side_count import side_tags
from blackjack_agents.stakes import Stakes
from blackjack_env.game.chart import (
    NEAR_CHARLIE_HANDS,
    UPCARDS,
    parse_near_charlie_hand,
    value_name,
)
from blackjack_env.game.counts import CountSystem
from blackjack_env.kernel.codes import HIT, LOWEST_COUNT
from blackjack_train.report.card_text import NO, CardText, Table, signed
from blackjack_train.report.counter_folder import Printed
from blackjack_train.report.plots import own_style
from blackjack_train.report.sheet import (
    GAP,
    HEADING,
    LABELS,
    MARGIN,
    PLAIN,
    ROW,
    WIDTH,
    as_file,
    draw_cell,
    draw_paragraph,
    draw_strip,
    draw_text,
    new_page,
)
from blackjack_train.report.verdicts import plan_in_words
from blackjack_train.safe_text import printable

CELL = 0.345
"""The width of each of a chart's columns but the first."""
INDICES_AT = MARGIN + LABELS + len(UPCARDS) * CELL + 3 * GAP
INDEX_LINE = 0.165
FILLS = {
    "R": ("#2b1640", "white"),
    "P": ("#1e7a46", "white"),
    "D": ("#7fb2e5", "black"),
    "S": ("#f2dd72", "black"),
}
"""By its first letter, the colour of a cell and of its lettering."""
_ROUNDINGS = {"round": "round to the nearest", "truncate": "drop the fraction"}
_RESOLUTIONS = {0.25: "quarter deck", 0.5: "half deck", 1.0: "deck"}
_CHARLIE_KEY = "With {} or {} cards, where you would stand, hit if the table for that many says H."


@own_style
def card(printed: Printed, kind: str, stakes: Stakes) -> bytes:
    """The card as a file of this `kind`: pdf, png or svg.

    Throughout this module, `x` and `y` are in inches from the page's top left corner.
    """
    agent, result, by_worth = printed
    bettor = agent.parts.bettor
    seen = {"name": agent.name, "settings": bettor.settings, "side_count": bettor.side_count}
    counter = counter_s_chart(agent).changed(**seen)
    text = CardText(counter, by_worth, neutral_count(agent))
    page = new_page()

    y = draw_paragraph(page, 0.35, stakes.table(counter.settings), 11, weight="bold")
    plan = f"{printable(counter.name)[-50:]}. {plan_in_words(result, stakes)}{_errors(agent)}"
    warning = {} if result.win_rate.interval[0] > 0 else {"weight": "bold", "color": "#b00020"}
    y = draw_paragraph(page, y + GAP, plan, 8.5, **warning)
    y = draw_strip(page, y + GAP, "card", "tag", _tags(counter.settings.count_system))
    if counter.side_bet_count:
        y = draw_strip(
            page, y + GAP, "card", "side bet's tag", _tags(counter.side_bet_count.system)
        )
    y = draw_strip(
        page,
        y + GAP,
        "from true count" if counter.settings.count_system.balanced else "from count",
        "bet" if stakes.currency else "bet, units",
        _bets(bettor, stakes),
    )
    y = draw_paragraph(page, y + GAP, _instructions(agent, counter, text), 8, weight="bold")

    top = y + GAP
    for number, table in enumerate(text.tables, start=1):
        y = _table(page, MARGIN, y + GAP, CELL, table._replace(title=f"{number}. {table.title}"))
    y, key = _indices(page, top, y, text.indices), text.key
    if charlie := counter.settings.rules.charlie:
        y = _charlie_tables(page, y + GAP, counter)
        key.append(_CHARLIE_KEY.format(charlie - 2, charlie - 1))
    y = _side_by_side(page, y + GAP, text.special_tables)
    y += GAP
    for line in key:
        y = draw_paragraph(page, y, line, 7.5)

    return as_file(page, y, kind)


def _errors(agent: Agent) -> str:
    errors = agent.parts.errors
    slips = errors.without_cover().each_alone() if errors else {}
    return f" That allows for {', and '.join(slips)}." if slips else ""


def _tags(system: CountSystem) -> dict[str, str]:
    tags = system.written_tags(signed)
    return {value_name(value): tags[value - 1] for value in UPCARDS}


def _bets(bettor: Bettor, stakes: Stakes) -> dict[str, str]:
    def amount(step: RampStep) -> str:
        hands = f"{step.hands} x " if step.hands else ""
        return hands + stakes.amount(step.bet) if step.bet else "watch"

    flat = Ramp({LOWEST_COUNT: bettor.settings.smallest_bet})
    steps = (flat if bettor.ramp is None else bettor.ramp).from_the_lowest(bettor.settings).steps
    below = "lower" if len(steps) > 1 else "any"
    return {below if at == LOWEST_COUNT else signed(at): amount(step) for at, step in steps.items()}


def _instructions(agent: Agent, counter: ChartPlayer, text: CardText) -> str:
    """How to keep the count, when to come and go, and any cover."""
    settings, system = counter.settings, counter.settings.count_system
    sentences = [f"Start each shoe at {signed(system.initial_count(settings.rules.decks))}."]
    if system.balanced:
        step = _RESOLUTIONS.get(settings.deck_resolution)
        decks = f"the decks unseen{f', to the nearest {step}' * bool(step)}"
        rounding = _ROUNDINGS.get(settings.true_count, "round down")
        sentences.append(f"Divide the running count by {decks}, and {rounding}.")
    else:
        sentences.append("Use the running count as it is.")
    if side := counter.side_count:
        per_deck = int(system.deck.by_value @ side_tags(side.values))
        sentences.append(
            f"Count the {side} apart: their surplus is those unseen, less {per_deck} for each deck "
            "unseen."
        )
        if side.bet:
            sentences.append(
                f"For a bet, first add {signed(side.bet)} times that to the running count."
            )
        if any("[" in line for line in text.indices):
            sentences.append(
                "For an index with a number in brackets, first add it times the surplus to "
                "the running count."
            )
    sentences.append(text.insurance)
    if (bet := settings.rules.offered) and (second := counter.side_bet_count):
        start = signed(second.system.initial_count(settings.rules.decks))
        sentences.append(
            f"Keep a second count from {start} with the side bet's tags, and make the {bet.name} "
            f"bet {second.when}."
        )
    if (wonging := agent.parts.bettor.wonging).comes_and_goes:
        sentences.append(f"Play {wonging.in_words(settings)}.")
    if (errors := agent.parts.errors) and errors.has_cover:
        cover = [words for words, one in errors.each_alone().items() if one.has_cover]
        sentences.append(f"For cover, after a shoe's first bet: {'; '.join(cover)}.")
    return " ".join(filter(None, sentences))


def _table(page: Axes, x: float, y: float, width: float, table: Table) -> float:
    """Its title, the upcards, and its rows, in cells of this `width`."""
    draw_text(page, x, y + ROW / 2, table.title, 8.5, weight="bold")
    heading = [value_name(upcard) for upcard in table.upcards]
    for label, cells in {"dealer": heading, **table.rows}.items():
        y += ROW
        draw_cell(page, x, y, LABELS, label, HEADING)
        for at, text in enumerate(cells):
            fill = HEADING if cells is heading else FILLS.get(text[0], PLAIN)
            draw_cell(page, x + LABELS + at * width, y, width, text, fill)
    return y + ROW


def _indices(page: Axes, top: float, bottom: float, lines: list[str]) -> float:
    """List them beside the tables, and any that do not fit there in three columns below."""
    if lines:
        draw_text(
            page, INDICES_AT, top + ROW / 2, "Indices, the most valuable first", 8.5, weight="bold"
        )
    beside = int((bottom - top - ROW) / INDEX_LINE)
    for at, line in enumerate(lines[:beside]):
        size = min(7.5, 138 * (MARGIN + WIDTH - INDICES_AT) / len(line))
        draw_text(page, INDICES_AT, top + ROW + (at + 0.5) * INDEX_LINE, line, size)
    height, step = math.ceil(len(lines[beside:]) / 3), 0.8 * INDEX_LINE
    for at, line in enumerate(lines[beside:]):
        column, row = divmod(at, height)
        size = min(7, 132 * WIDTH / 3 / len(line))
        draw_text(page, MARGIN + column * WIDTH / 3, bottom + GAP + (row + 0.5) * step, line, size)
    return bottom + (GAP + height * step) * bool(height)


def _charlie_tables(page: Axes, y: float, counter: ChartPlayer) -> float:
    """Draw two side by side: for hands two cards short of a Charlie, and one short."""
    tables: defaultdict[int, dict[str, list[str]]] = defaultdict(dict)
    for name, row in NEAR_CHARLIE_HANDS.items():
        *_, short = parse_near_charlie_hand(name)
        hits = counter.chart[row, UPCARDS] & HIT
        tables[counter.settings.rules.charlie - short][name.partition(",")[0]] = [
            "H" if hit else NO for hit in hits
        ]
    titled = [Table(f"With {cards} cards", list(UPCARDS), rows) for cards, rows in tables.items()]
    return _side_by_side(page, y, titled)


def _side_by_side(page: Axes, top: float, tables: list[Table]) -> float:
    """In two columns, each table under the shorter."""
    step, ends = (WIDTH + 2 * GAP) / 2, [top - GAP] * 2
    width = (step - 2 * GAP - LABELS) / len(UPCARDS)
    for table in tables:
        column = ends.index(min(ends))
        ends[column] = _table(page, MARGIN + column * step, ends[column] + GAP, width, table)
    return max(ends)
