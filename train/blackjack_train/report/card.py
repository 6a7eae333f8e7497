"""A counter on one page: tags, ramp, chart and indices. Its colours differ in lightness too."""

import io
import textwrap
from collections import defaultdict

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from blackjack_agents.evaluation.probing import hands_met
from blackjack_agents.indices import IndexPlay
from blackjack_agents.players.chart import ChartAgent, OnHands
from blackjack_agents.players.ramped import ALWAYS, Presence
from blackjack_env.events import money
from blackjack_env.game.chart import HANDS, UPCARDS, code_of, value_name
from blackjack_env.game.wording import table_in_words
from blackjack_env.kernel import codes
from blackjack_env.kernel.codes import LOWEST_COUNT, Action
from blackjack_train.report.plots import own_style
from blackjack_train.text import printable

PAGE = 8.2, 10.9
"""In inches, so that it fits both A4 and Letter."""
MARGIN, ROW = 0.5, 0.222
USUAL_ROWS = 34
"""Any more squeeze the page."""
WIDTH = PAGE[0] - 2 * MARGIN
FILLS = {
    codes.SURRENDER | codes.SURRENDER_EARLY: ("#2b1640", "white"),
    codes.SPLIT: ("#1e7a46", "white"),
    codes.DOUBLE: ("#7fb2e5", "black"),
    codes.HIT: ("#ffffff", "black"),
    codes.STAND: ("#f2dd72", "black"),
}
"""With the ink for each."""
_HEADING = "#eeeeee", "black"
_LETTERS = dict(zip(Action, "SHDPRIN", strict=True))


@own_style
def card(counter: ChartAgent, kind: str, unit: float = 1, presence: Presence = ALWAYS) -> bytes:
    figure, more = Figure(PAGE), max(len(hands_met(counter.settings.rules)) - USUAL_ROWS, 0)
    page = figure.add_axes((0, 0, 1, 1), xlim=(0, PAGE[0]), ylim=(PAGE[1] + more * ROW, 0))
    page.set_axis_off()
    system, decks = counter.settings.count_system, counter.settings.rules.decks
    _write(page, MARGIN, 0.5, printable(counter.name)[-50:], 15, weight="bold")
    _write(page, MARGIN, 0.76, textwrap.fill(table_in_words(counter.settings, unit), 125), 8)

    tags = {value_name(value): _signed(system.tags[value - 1]) for value in UPCARDS}
    tags |= {"7": f"red {_signed(2 * system.tags[6])}"} if system.red_sevens_only else {}
    _strip(page, 0.95, "card", "tag", tags)
    ramp = {
        LOWEST_COUNT: counter.settings.bets[0]
        if counter.ramp is not None
        else counter.settings.smallest_bet
    }
    steps = sorted((ramp | dict(counter.ramp or {})).items())
    bets = {
        "lower" if count == LOWEST_COUNT else _signed(count): _amount(bet, unit)
        for count, bet in steps
    }
    _strip(page, 1.49, "count", "bet", bets if len(bets) > 1 else {"any": bets["lower"]})
    bottom = _chart(page, 2.03, counter)

    insurance = [_departure(play, False) for play in counter.indices if play.hand == "insurance"]
    how = "Divide the running count by the decks unseen, and round down."
    if counter.settings.true_count in ("round", "truncate"):
        how = how.replace(
            "round down",
            "round to the nearest"
            if counter.settings.true_count == "round"
            else "drop the fraction",
        )
    notes = [
        f"Start each shoe at {_signed(system.initial_count(decks))}. "
        + (how if system.balanced else "Use the running count as it is."),
        f"Insure at {insurance[0].split()[0]}." if insurance else "Never insure.",
    ]
    notes += [f"Play {presence}."] if presence.comes_and_goes else []
    _write(page, MARGIN, bottom + 0.17, textwrap.fill(" ".join(notes), 120), 8, weight="bold")
    key = (
        "H hit, S stand, D double, P split, R surrender, E early surrender; a second letter is for "
        "when the first is not allowed.\nSmall print changes the play: ≥+2 S is to stand from a "
        "count of +2 up, and <0 H to hit under 0. Decide on surrender first.\nA pair that the "
        "chart does not split follows the small print of its total too."
    )
    _write(page, MARGIN, bottom + 0.5, key, 7.5)
    figure.savefig(file := io.BytesIO(), format=kind, dpi=150)
    return file.getvalue()


def _amount(bet: float, unit: float) -> str:
    return (f"{bet.hands} x " if isinstance(bet, OnHands) else "") + money(bet * unit)


def _signed(number: float) -> str:
    return f"{number:+g}".replace("-", "\u2212") if number else "0"


def _write(page: Axes, x: float, y: float, text: str, size: float, **style: str) -> None:
    page.text(x, y, text, style, fontsize=size, va="center", parse_math=False)


def _cell(
    page: Axes,
    x: float,
    y: float,
    width: float,
    text: str,
    fill: tuple[str, str],
    notes: list[str] | None = None,
) -> None:
    page.add_patch(Rectangle((x, y), width, ROW, facecolor=fill[0], edgecolor="#555555", lw=0.4))
    size = min(8.5, 95 * width * (0.3 if notes else 1) / max(len(text), 1))
    if notes is None:
        _write(page, x + width / 2, y + ROW / 2, text, size, ha="center", color=fill[1])
        return
    _write(page, x + 0.04, y + ROW / 2, text, size, color=fill[1], weight="bold")
    small = min(6.5, 12 / max(len(notes), 1))
    _write(page, x + width - 0.03, y + ROW / 2, "\n".join(notes), small, ha="right", color=fill[1])


def _strip(page: Axes, y: float, above: str, below: str, pairs: dict[str, str]) -> None:
    label = WIDTH / 11
    width = (WIDTH - label) / max(len(pairs), 10)
    _cell(page, MARGIN, y, label, above, _HEADING)
    _cell(page, MARGIN, y + ROW, label, below, _HEADING)
    for at, (heading, value) in enumerate(pairs.items()):
        _cell(page, MARGIN + label + at * width, y, width, heading, _HEADING)
        _cell(page, MARGIN + label + at * width, y + ROW, width, value, FILLS[codes.HIT])


def _chart(page: Axes, y: float, counter: ChartAgent) -> float:
    """Returns where it ends."""
    width, notes = WIDTH / 11, defaultdict(list)
    for play in (play for play in counter.indices if play.hand != "insurance"):
        row = HANDS[play.hand]
        bit = codes.SURRENDER_EARLY if play.is_offer else 1 << play.bolder
        notes[row, play.upcard].append(
            _departure(play, bool(counter.chart[row, play.upcard] & bit))
        )
    for at, heading in enumerate(["dealer", *map(value_name, UPCARDS)]):
        _cell(page, MARGIN + at * width, y, width, heading, _HEADING)
    kind = "hard"
    for hand, row in hands_met(counter.settings.rules).items():
        y, kind = y + ROW + 0.05 * (not hand.startswith(kind)), hand.split()[0]
        _cell(page, MARGIN, y, width, hand, _HEADING)
        for at, upcard in enumerate(UPCARDS, start=1):
            cell = counter.chart[row, upcard]
            fill = next(fill for bits, fill in FILLS.items() if cell & bits)
            _cell(page, MARGIN + at * width, y, width, code_of(cell), fill, notes[row, upcard])
    return y + ROW


def _departure(play: IndexPlay, usual: bool) -> str:
    """The side of an index that the chart does not show. `usual` is whether it shows the bolder."""
    upwards = (play.at_or_above == play.bolder) != usual
    action = play.at_or_above if upwards else play.below
    letter = {Action.SURRENDER: "E", Action.DECLINE: "no E"}.get(action) if play.is_offer else None
    return f"{'≥' if upwards else '<'}{_signed(play.count)} {letter or _LETTERS[action]}"
