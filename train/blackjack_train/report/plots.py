"""Matplotlib figures, made without pyplot and its global state."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from blackjack_agents.evaluation.results import Result, merit
from blackjack_agents.simulation.estimate import Z_95, Estimate
from blackjack_agents.stakes import IN_UNITS, Stakes
from blackjack_env.game.chart import UPCARDS, Chart, by_kind, code_of, value_name
from blackjack_env.support.array_types import Floats
from blackjack_train.report.colours import colour_of, legend
from blackjack_train.report.result_tables import RARE_COUNT
from blackjack_train.safe_text import printable
from blackjack_train.training.recipe import STAGE_NAMES, STAGE_TITLES
from blackjack_train.training.run import CurvePoint

# Okabe and Ito's colours, which stay apart for most kinds of colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
GREY = "#777777"
_OFFSET_IN_POINTS: dict[str, Any] = {"textcoords": "offset points"}
_LONGEST_LABEL = 28
own_style = matplotlib.style.context("default")
"""A decorator that draws in Matplotlib's default style.

It sets aside whatever the user's matplotlibrc asks for, such as TeX.
"""


def colour(place: int) -> str:
    return PALETTE[place % len(PALETTE)]


@own_style
def png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=150)
    return file.getvalue()


@own_style
def data_url(figure: Figure) -> str:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()


def label(name: str) -> str:
    """An agent's name, cut to its end if long, with $ escaped so that it starts no formula."""
    text = printable(name)
    if len(text) > _LONGEST_LABEL:
        text = "…" + text[-(_LONGEST_LABEL - 1) :]
    return text.replace("$", r"\$")


def _margin_of_error(estimate: Estimate) -> float:
    """Half the width of the 95% interval, or NaN if there is no interval."""
    return Z_95 * estimate.se if estimate.has_interval else np.nan


def _axes(xlabel: str, ylabel: str, height: float = 3.2) -> tuple[Figure, Axes]:
    figure = Figure((5.4, height), layout="constrained")
    axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#ececec")
    axes.set_axisbelow(True)
    return figure, axes


@own_style
def scores(results: Sequence[Result], ceiling: Estimate | None = None) -> Figure:
    """A bar for each agent's SCORE, best at the top. `ceiling` is marked by a dashed line."""
    margins, per_bar = 1, 0.42  # in inches
    figure, axes = _axes("SCORE, with its 95% interval", "", margins + per_bar * len(results))
    ranked = sorted(enumerate(results), key=lambda item: merit(item[1]))
    values = np.nan_to_num([result.score.value for _, result in ranked])
    errors = np.nan_to_num([_margin_of_error(result.score) for _, result in ranked])
    colours = [colour(place) for place, _ in ranked]
    bars = axes.barh(range(len(ranked)), values, height=0.62, xerr=errors, color=colours, capsize=3)
    axes.set_yticks(range(len(ranked)), [label(result.agent) for _, result in ranked])
    axes.bar_label(bars, [f"{value:,.1f}" if value > 0 else "" for value in values], padding=4)
    for height, value in enumerate(values):
        if value <= 0:
            axes.annotate(f"{value:,.1f}", (0, height), (4, 0), va="center", **_OFFSET_IN_POINTS)
    axes.grid(False, axis="y")
    axes.axvline(0, color=GREY, linewidth=0.8)
    best = max(values.max() + errors.max(), ceiling.value if ceiling else 0)
    if best > 0:
        # A heavy loser's bar is cut off at half the best one's length, or it would squash the rest.
        left = max(min(values.min() * 1.1, 0), -best / 2)
        axes.set_xlim(left, best * 1.2)
    if ceiling:
        axes.axvline(ceiling.value, color=GREY, linestyle="--", ymax=0.55)
        words = f"perfect:\n{ceiling.value:.1f}"
        axes.annotate(words, (ceiling.value, 0), (5, 0), color=GREY, **_OFFSET_IN_POINTS)
    return figure


@own_style
def by_count(results: Sequence[Result], bets: bool, stakes: Stakes = IN_UNITS) -> Figure:
    """A line for each agent by count: its average bet if `bets`, else its edge and 95% interval."""
    title = f"average bet, {stakes.name}" if bets else "edge at a bet of 1, %"
    figure, axes = _axes("count at the bet", title)
    lines = []
    for place, result in enumerate(results):
        rows = [row for row in result.by_count if row.frequency.value >= RARE_COUNT]
        values = [stakes.unit * row.average_bet if bets else 100 * row.edge.value for row in rows]
        errors = None if bets else [100 * _margin_of_error(row.edge) for row in rows]
        style: dict[str, Any] = {"color": colour(place), "marker": "o", "markersize": 3}
        lines.append(axes.errorbar([row.count for row in rows], values, errors, **style))
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(lines, [label(result.agent) for result in results], frameon=False)
    return figure


@own_style
def fan(winnings: Floats, place: int, limits: tuple[float, float], money: str) -> Figure:
    """A fan chart of money won over a trip: the median, the middle half and the middle 90%.

    `winnings` has a row of running totals for each trip. `place` picks the agent's colour.
    """
    figure, axes = _axes("rounds", f"won, {money}")
    rounds = np.linspace(0, winnings.shape[1] - 1, 100).astype(int)
    p5, p25, median, p75, p95 = np.percentile(winnings[:, rounds], (5, 25, 50, 75, 95), axis=0)
    for bottom, top in ((p5, p95), (p25, p75)):
        axes.fill_between(rounds, bottom, top, color=colour(place), alpha=0.2, linewidth=0)
    axes.plot(rounds, median, color=colour(place))
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_ylim(limits)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return figure


@own_style
def learning_curve(points: Sequence[CurvePoint], figure_name: str, place: int) -> Figure:
    """The "edge" or the "score" over training, a line for each stage, ± one standard error."""
    scale, title = (100, "edge, %") if figure_name == "edge" else (1, "SCORE")
    figure, axes = _axes("millions of steps", f"{title}, ± one error")
    for stage, marker in zip(STAGE_NAMES, "^oDs", strict=True):
        stage_points = [point._asdict() for point in points if point.stage == stage]
        if not stage_points:
            continue
        steps = np.array([point["steps"] for point in stage_points])
        values = np.array([point[figure_name] for point in stage_points])
        errors = np.array([point[f"{figure_name}_se"] for point in stage_points])
        style: dict[str, Any] = {"color": colour(place), "marker": marker, "markersize": 4}
        label = STAGE_TITLES[stage]
        axes.errorbar(steps / 1e6, scale * values, scale * errors, label=label, **style)
    axes.legend(frameon=False)
    return figure


@own_style
def strategy_chart(
    title: str, chart: Chart, met: Mapping[str, int], bets: Mapping[int, float]
) -> Figure:
    """A panel for each kind of hand, and one of the bet at each count.

    `met` gives the rows of `chart` to show, by their hands' names.
    """
    kinds = by_kind(met)
    mosaic, heights = [["hard", "soft", "pair"], ["hard", "bets", "bets"]], [10, 7]
    special = [kind for kind in kinds if kind not in mosaic[0]]
    tallest = max((len(kinds[kind]) for kind in special), default=0)
    for first in range(0, len(special), 3):
        mosaic.append([*special[first : first + 3], ".", "."][:3])
        heights.append(math.ceil(0.6 * tallest))
    figure = Figure((10, 6.4 * sum(heights) / 17), layout="constrained")
    panels = figure.subplot_mosaic(mosaic, height_ratios=heights)  # type: ignore[arg-type]
    figure.suptitle(printable(title).replace("$", r"\$"), fontweight="bold")
    figure.supxlabel(legend(met), fontsize=9)
    for kind, hands in kinds.items():
        _draw_hands(panels[kind], chart, hands)
    for kind in special:
        panels[kind].set_title(kind, fontsize=10, fontweight="bold")
        panels[kind].set_ylim(tallest - 0.5, -0.5)
    panels["bets"].bar(list(bets), list(bets.values()), color=PALETTE[0])
    panels["bets"].set(xlabel="count at the bet", ylabel="average bet")
    panels["bets"].spines[["top", "right"]].set_visible(False)
    panels["bets"].xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _draw_hands(axes: Axes, chart: Chart, hands: Mapping[str, int]) -> None:
    for y, row in enumerate(hands.values()):
        for x, cell in enumerate(chart[row, UPCARDS]):
            code, fill = code_of(cell), colour_of(cell)
            axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=fill, edgecolor="w"))
            axes.text(x, y, code, ha="center", va="center", fontsize=9 if len(code) < 3 else 6)
    axes.set(xlim=(-0.5, 9.5), ylim=(len(hands) - 0.5, -0.5), frame_on=False)
    axes.set_xticks(range(10), [value_name(upcard) for upcard in UPCARDS])
    axes.set_yticks(range(len(hands)), [hand.partition(",")[0] for hand in hands])
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
