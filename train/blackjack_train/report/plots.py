"""Matplotlib figures, made without pyplot and its global state."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from blackjack_agents.evaluation.results import Result
from blackjack_agents.simulation.estimate import Z_95, Estimate
from blackjack_env.game.chart import UPCARDS, Chart, code_of, value_name
from blackjack_env.support.arrays import Floats
from blackjack_train.report.colours import colour_of, legend
from blackjack_train.report.result_tables import RARE_COUNT
from blackjack_train.text import printable
from blackjack_train.training.run import CurvePoint

# Okabe and Ito's colours, which stay apart for most kinds of colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
GREY = "#777777"
_BESIDE: dict[str, Any] = {"textcoords": "offset points"}
own_style = matplotlib.style.context("default")
"""Whatever the user's matplotlibrc asks for, such as TeX."""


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


def _label(name: str) -> str:
    """Short, and never read as mathematics."""
    text = printable(name)
    return (text if len(text) <= 28 else "…" + text[-27:]).replace("$", r"\$")


def _reach(estimate: Estimate) -> float:
    return Z_95 * estimate.se if estimate.has_interval else np.nan


def _axes(across: str, up: str, height: float = 3.2) -> tuple[Figure, Axes]:
    figure = Figure((5.4, height), layout="constrained")
    axes = figure.add_subplot(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#ececec")
    axes.set_axisbelow(True)
    return figure, axes


@own_style
def scores(results: Sequence[Result], ceiling: Estimate | None = None) -> Figure:
    figure, axes = _axes("SCORE, with its 95% interval", "", 1 + 0.42 * len(results))
    ranked = sorted(enumerate(results), key=lambda item: np.nan_to_num(item[1].score.value))
    values = np.nan_to_num([result.score.value for _, result in ranked])
    errors = np.nan_to_num([_reach(result.score) for _, result in ranked])
    colours = [colour(place) for place, _ in ranked]
    bars = axes.barh(range(len(ranked)), values, 0.62, xerr=errors, color=colours, capsize=3)
    axes.set_yticks(range(len(ranked)), [_label(result.agent) for _, result in ranked])
    axes.bar_label(bars, [f"{value:,.1f}" if value > 0 else "" for value in values], padding=4)
    for height, value in enumerate(values):
        if value <= 0:
            axes.annotate(f"{value:,.1f}", (0, height), (4, 0), va="center", **_BESIDE)
    axes.grid(False, axis="y")
    axes.axvline(0, color=GREY, linewidth=0.8)
    best = max(values.max() + errors.max(), ceiling.value if ceiling else 0)
    if best > 0:  # a bad loser would squash the rest
        axes.set_xlim(max(min(values.min() * 1.1, 0), -best / 2), best * 1.2)
    if ceiling:
        axes.axvline(ceiling.value, color=GREY, linestyle="--", ymax=0.55)
        label = f"perfect:\n{ceiling.value:.1f}"
        axes.annotate(label, (ceiling.value, 0), (5, 0), color=GREY, **_BESIDE)
    return figure


@own_style
def by_count(results: Sequence[Result], bets: bool) -> Figure:
    """The average bet, or the edge with its 95% interval."""
    figure, axes = _axes("count at the bet", "average bet" if bets else "edge at a bet of 1, %")
    lines = []
    for place, result in enumerate(results):
        rows = [row for row in result.by_count if row.frequency.value >= RARE_COUNT]
        values = [row.average_bet if bets else 100 * row.edge.value for row in rows]
        errors = None if bets else [100 * _reach(row.edge) for row in rows]
        style: dict[str, Any] = {"color": colour(place), "marker": "o", "markersize": 3}
        lines.append(axes.errorbar([row.count for row in rows], values, errors, **style))
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(lines, [_label(result.agent) for result in results], frameon=False)
    return figure


@own_style
def fan(winnings: Floats, place: int, limits: tuple[float, float]) -> Figure:
    """From each trip's running total: the median, the middle half and the middle 90%."""
    figure, axes = _axes("rounds", "money won")
    rounds = np.linspace(0, winnings.shape[1] - 1, 100).astype(int)
    low, lower, median, upper, high = np.percentile(
        winnings[:, rounds], (5, 25, 50, 75, 95), axis=0
    )
    for bottom, top in ((low, high), (lower, upper)):
        axes.fill_between(rounds, bottom, top, color=colour(place), alpha=0.2, linewidth=0)
    axes.plot(rounds, median, color=colour(place))
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_ylim(limits)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return figure


@own_style
def learning_curve(points: Sequence[CurvePoint], figure_name: str, place: int) -> Figure:
    """Of "edge" or "score", with a line for each stage. Bars are one standard error."""
    scale, title = (100, "edge, %") if figure_name == "edge" else (1, "SCORE")
    figure, axes = _axes("millions of steps", f"{title}, ± one error")
    for stage, marker in (("player", "o"), ("bettor", "s")):
        if own := [point._asdict() for point in points if point.stage == stage]:
            keys = "steps", figure_name, f"{figure_name}_se"
            steps, values, errors = np.array([[one[key] for key in keys] for one in own]).T
            style: dict[str, Any] = {"color": colour(place), "marker": marker, "markersize": 4}
            label = f"training the {stage}"
            axes.errorbar(steps / 1e6, scale * values, scale * errors, label=label, **style)
    axes.legend(frameon=False)
    return figure


@own_style
def strategy_chart(
    title: str, chart: Chart, met: Mapping[str, int], bets: Mapping[int, float]
) -> Figure:
    figure = Figure((10, 6.4), layout="constrained")
    panels = figure.subplot_mosaic(
        [["hard", "soft", "pair"], ["hard", "bets", "bets"]], height_ratios=(10, 7)
    )
    figure.suptitle(printable(title).replace("$", r"\$"), fontweight="bold")
    figure.supxlabel(legend(met), fontsize=9)
    for kind in ("hard", "soft", "pair"):
        axes, hands = panels[kind], [name for name in met if name.startswith(kind)]
        for y, hand in enumerate(hands):
            for x, cell in enumerate(chart[met[hand], UPCARDS]):
                code, fill = code_of(cell), colour_of(cell)
                axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=fill, edgecolor="w"))
                axes.text(x, y, code, ha="center", va="center", fontsize=9 if len(code) < 3 else 6)
        axes.set(xlim=(-0.5, 9.5), ylim=(len(hands) - 0.5, -0.5), frame_on=False)
        axes.set_xticks(range(10), [value_name(upcard) for upcard in UPCARDS])
        axes.set_yticks(range(len(hands)), hands)
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
    panels["bets"].bar(list(bets), list(bets.values()), color=PALETTE[0])
    panels["bets"].set(xlabel="count at the bet", ylabel="average bet")
    panels["bets"].spines[["top", "right"]].set_visible(False)
    panels["bets"].xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
