"""The benchmark's standings as tables, as a page, and as learning curves."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from blackjack_env.game.descriptions import plural
from blackjack_env.support.array_types import Floats
from blackjack_env.tasks.released import TASKS
from blackjack_env.tasks.task import CONTROL, FAMILIES, PERFECT_REGRET, Baseline, Task
from blackjack_train.experiments.standings import Group, Standing, Status, references
from blackjack_train.experiments.sweep import AcrossSeeds
from blackjack_train.report.plots import GREY, PALETTE, colour, label, own_style
from blackjack_train.report.result_tables import Rows, rows_of, with_illegal_if_any
from blackjack_train.safe_text import printable

LEGEND = (
    "Wins, gains and regrets are in units for 100 rounds, or in points of the chance of the goal. "
    "A regret is the exact optimum less the win. The gap closed is 0 at a task's floor and 1 at "
    "its ceiling, on a log scale of regret for play alone. Rows in brackets learn nothing. A "
    "summary is the mean, over the families, of the gap closed, and a run that was skipped or "
    "failed counts as 0. ± is one standard error across seeds, or with one seed that of its "
    "measurement."
)
_CURVES_ACROSS = 3


def ranked(found: Sequence[Standing]) -> list[Standing]:
    return sorted(found, key=lambda one: (list(Group).index(one.group), -(one.summary or 0)))


def ranking(found: Sequence[Standing]) -> Rows:
    def record(one: Standing) -> dict[str, object]:
        peers = [other.summary or 0 for other in found if other.group == one.group]
        tried = {TASKS[run.task].family for run in one.runs if run.status != Status.SKIPPED}
        has_a_score = any(run.win is not None for run in one.runs) and one.summary is not None
        is_ranked, interval = has_a_score and one.group != Group.REFERENCE, one.summary_interval
        return {
            "group": one.group,
            "rank": 1 + sum(peer > (one.summary or 0) for peer in peers) if is_ranked else "",
            "learner": one.learner,
            "summary": "n/a" if one.summary is None else f"{one.summary:.2f}",
            "95% interval": "{:.2f} to {:.2f}".format(*interval) if interval else "n/a",
            **{
                family: f"{score:.2f}" if family in tried else "skipped"
                for family, score in one.families.items()
            },
            "seeds": len(one.scores),
            "CPU minutes": f"{one.cpu_seconds / 60:.0f}",
        }

    return rows_of(map(record, ranked(found)), words=3)


def by_family(found: Sequence[Standing]) -> dict[str, Rows]:
    """A table for each family, with a row for each learner at each task, and its references."""
    records: dict[str, list[Any]] = defaultdict(list)
    for task in (TASKS[name] for name in found[0].tasks):
        rows = [*filter(None, (_of_a_learner(one, task) for one in ranked(found)))]
        rows += [_of_a_reference(name, mark, task) for name, mark in references(task).items()]
        records[task.family] += rows
    return {
        family: with_illegal_if_any(rows_of(records[family], words=2))
        for family in (*FAMILIES, CONTROL)
        if family in records
    }


def _of_a_learner(one: Standing, task: Task) -> dict[str, object] | None:
    runs = [run for run in one.runs if run.task == task.name]
    if all(run.status == Status.SKIPPED for run in runs):
        return None
    score, win = (
        one.tasks[task.name],
        AcrossSeeds.of([run.win for run in runs if run.win is not None]),
    )
    if len(runs) == 1 and (error := runs[0].win_se):  # one seed has only its measurement's
        win = win._replace(se=error)
        score = score._replace(se=task.error_of_score(runs[0].win or 0, error))
    name = one.learner + " (reference)" * (one.group == Group.REFERENCE)
    return _record(task, name, win.value, win.se) | {
        "gap closed": _with_error(score.value, score.se, ".2f"),
        "by seed": " ".join(run.status if run.win is None else f"{run.score:.2f}" for run in runs),
        "illegal actions": sum(run.illegal_actions or 0 for run in runs),
    }


def _of_a_reference(name: str, mark: Baseline, task: Task) -> dict[str, object]:
    closed = {"gap closed": f"{task.score(mark.win):.2f}", "by seed": "", "illegal actions": 0}
    return _record(task, f"({name})", mark.win, mark.se) | closed


def _record(task: Task, name: str, win: float | None, se: float | None) -> dict[str, object]:
    """The figure in real units comes first."""
    heading, sign, origin, style = "over basic", 1, task.basic.win, "+.2f"
    if task.is_scored_by_regret:
        heading, sign, origin, style = "regret", -1, task.ceiling, ".3f"
    figure = None if win is None else 100 * sign * (win - origin) + 0.0
    return {
        "task": task.name,
        "learner": name,
        heading: _with_error(figure, se and 100 * se, style),
        "win": "" if win is None else f"{100 * win:+.2f}",
    }


def _with_error(value: float | None, se: float | None, style: str) -> str:
    if value is None:
        return ""
    return f"{value:{style}}" + (f" ± {se:{style.lstrip('+')}}" if se else "")


def notes(found: Sequence[Standing]) -> list[str]:
    """Why each learner that failed did, why each reference is one, and what was left unsaid."""
    lines = []
    for one in found:
        reasons = defaultdict(list)
        for run in one.runs:
            if run.note and run.status != Status.RANKED:
                reasons[run.status, run.note].append(run)
        for (status, note), runs in reasons.items():
            what = "failed" if status == Status.FAILED else "is a reference"
            tasks = ", ".join(dict.fromkeys(run.task for run in runs))
            lines.append(f"{one.learner} {what} at {tasks} ({plural(len(runs), 'run')}): {note}")
    if any(one.group == Group.NOT_SAID for one in found):
        lines.append(
            "To rank a learner beside the baselines, give its function the attribute general: "
            "True, or False if knowledge of card games is built into it."
        )
    return lines


def markdown(found: Sequence[Standing]) -> str:
    tables = by_family(found) | {"summary": ranking(found)}
    parts = [
        LEGEND,
        *(f"## {name.title()}\n\n{_markdown_table(one)}" for name, one in tables.items()),
    ]
    return "\n\n".join([*parts, *map(_as_text, notes(found))]) + "\n"


def _markdown_table(table: Rows) -> str:
    rule = ["---" if place < table.words else "--:" for place in range(len(table.headings))]
    lines = [table.headings, rule, *([_as_text(cell) for cell in row] for row in table.rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _as_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&]", r"\\\g<0>", printable(text))


def _as_plotted(task: Task, wins: Floats) -> Floats:
    return 100 * ((task.ceiling - wins).clip(PERFECT_REGRET / 10) if task.curve_steps else wins)


@own_style
def curves(found: Sequence[Standing]) -> Figure:
    """A panel for each task: each learner's win in training, or its regret, over its seeds."""
    tasks = list(found[0].tasks)
    across = min(len(tasks), _CURVES_ACROSS)
    down = math.ceil(len(tasks) / across)
    figure = Figure((max(3.4 * across, 6), 2.2 * down + 1.2), layout="constrained")
    lines = {}
    for place, name in enumerate(tasks, start=1):
        axes, task = figure.add_subplot(down, across, place, title=name), TASKS[name]
        axes.spines[["top", "right"]].set_visible(False)
        landmarks = task.floor, task.basic.win if task.curve_steps else task.ceiling
        for landmark in _as_plotted(task, np.array(landmarks)):
            axes.axhline(landmark, color=GREY, linewidth=0.8, linestyle=":")
        if task.curve_steps:
            axes.set(xscale="log", yscale="log", ylabel="regret")
        for index, one in enumerate(found):
            if not (of_seeds := [run.curve for run in one.runs if run.task == name and run.curve]):
                continue
            points = np.array(list(zip(*of_seeds, strict=False)))  # by point, seed and coordinate
            steps, wins = points[..., 0].mean(axis=1) / 1e6, _as_plotted(task, points[..., 1])
            style = "-" if index < len(PALETTE) else "--"
            [lines[label(one.learner)]] = axes.plot(steps, wins.mean(1), style, color=colour(index))
            if len(of_seeds) > 1:
                error = wins.std(axis=1, ddof=1) / math.sqrt(len(of_seeds))
                band = wins.mean(axis=1) - error, wins.mean(axis=1) + error
                axes.fill_between(steps, *band, color=colour(index), alpha=0.15, linewidth=0)
    figure.supxlabel("millions of steps", fontsize="medium")
    figure.supylabel(
        "win in training, exploration included; or the policy's regret", fontsize="medium"
    )
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=4, frameon=False)
    return figure
