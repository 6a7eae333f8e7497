"""The benchmark's standings as tables, as a page, and as learning curves."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure

from blackjack_env.game.descriptions import plural
from blackjack_env.tasks.released import TASKS
from blackjack_train.experiments.standings import Group, Standing, Status
from blackjack_train.experiments.sweep import AcrossSeeds
from blackjack_train.report.plots import GREY, PALETTE, colour, label, own_style
from blackjack_train.report.result_tables import Rows, rows_of, with_illegal_if_any
from blackjack_train.safe_text import printable

LEGEND = (
    "A score is 0 at a task's floor and 1 at its ceiling. Every IQM covers the same tasks, and a "
    "run that was skipped or failed counts as 0. A win is in units for 100 rounds, or is the "
    "chance of the goal in percent. ± is one standard error across seeds, or with one seed that "
    "of its measurement."
)
_CURVES_ACROSS = 3


def ranked(found: Sequence[Standing]) -> list[Standing]:
    return sorted(found, key=lambda one: (list(Group).index(one.group), -one.iqm))


def ranking(found: Sequence[Standing]) -> Rows:
    def record(one: Standing) -> dict[str, object]:
        ahead = sum(other.group == one.group and other.iqm > one.iqm for other in found)
        scored = {run.task for run in one.runs if run.win is not None}
        return {
            "group": one.group,
            "rank": ahead + 1 if scored and one.group != Group.REFERENCE else "",
            "learner": one.learner,
            "IQM": f"{one.iqm:.2f}",
            "95% interval": "{:.2f} to {:.2f}".format(*one.interval) if one.interval else "n/a",
            "tasks": f"{len(scored)} of {len(one.tasks)}",
            "seeds": len(one.scores),
            "CPU minutes": f"{one.cpu_seconds / 60:.0f}",
        }

    return rows_of(map(record, ranked(found)), words=3)


def by_task(found: Sequence[Standing]) -> Rows:
    """A row for each learner at each task that it tried."""
    records = []
    for task, one in itertools.product(found[0].tasks, ranked(found)):
        runs = [run for run in one.runs if run.task == task]
        if all(run.status == Status.SKIPPED for run in runs):
            continue
        wins = [run.win for run in runs if run.win is not None]
        over_basic = [win - TASKS[task].basic.win for win in wins]
        score, win = one.tasks[task], AcrossSeeds.of(wins)
        if len(runs) == 1 and (error := runs[0].win_se):  # one seed has only its measurement's
            win = win._replace(se=error)
            score = score._replace(se=error / (TASKS[task].ceiling - TASKS[task].floor))
        records.append(
            {
                "task": task,
                "learner": one.learner + " (reference)" * (one.group == Group.REFERENCE),
                "score": _with_error(score, ".2f"),
                "win": _with_error(win, "+.2f", 100),
                "over basic": f"{100 * fmean(over_basic):+.2f}" if wins else "",
                "by seed": " ".join(
                    run.status if run.win is None else f"{run.score:.2f}" for run in runs
                ),
                "illegal actions": sum(run.illegal_actions or 0 for run in runs),
            }
        )
    return with_illegal_if_any(rows_of(records, words=2))


def _with_error(mean: AcrossSeeds, style: str, scale: float = 1) -> str:
    if mean.value is None:
        return ""
    error = "" if mean.se is None else f" ± {mean.se * scale:{style.lstrip('+')}}"
    return f"{mean.value * scale:{style}}{error}"


def notes(found: Sequence[Standing]) -> list[str]:
    """Why each learner that failed did, why each reference is one, and what was left unsaid."""
    lines = []
    for one in found:
        reasons = defaultdict(list)
        for run in one.runs:
            if run.note:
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
    parts = [LEGEND, _markdown_table(ranking(found)), _markdown_table(by_task(found))]
    return "\n\n".join([*parts, *map(_as_text, notes(found))]) + "\n"


def _markdown_table(table: Rows) -> str:
    rule = ["---" if place < table.words else "--:" for place in range(len(table.headings))]
    lines = [table.headings, rule, *([_as_text(cell) for cell in row] for row in table.rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _as_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&]", r"\\\g<0>", printable(text))


@own_style
def curves(found: Sequence[Standing]) -> Figure:
    """A panel for each task: what each learner won in training, as a mean over its seeds."""
    tasks = list(found[0].tasks)
    across = min(len(tasks), _CURVES_ACROSS)
    down = math.ceil(len(tasks) / across)
    figure = Figure((max(3.4 * across, 6), 2.2 * down + 1.2), layout="constrained")
    lines = {}
    for place, name in enumerate(tasks, start=1):
        axes, task = figure.add_subplot(down, across, place, title=name), TASKS[name]
        axes.spines[["top", "right"]].set_visible(False)
        for landmark in (task.floor, task.ceiling):
            axes.axhline(100 * landmark, color=GREY, linewidth=0.8, linestyle=":")
        for index, one in enumerate(found):
            if not (of_seeds := [run.curve for run in one.runs if run.task == name and run.curve]):
                continue
            points = np.array(list(zip(*of_seeds, strict=False)))  # by point, seed and coordinate
            steps, wins = points[..., 0].mean(axis=1) / 1e6, 100 * points[..., 1]
            style = "-" if index < len(PALETTE) else "--"
            [lines[label(one.learner)]] = axes.plot(steps, wins.mean(1), style, color=colour(index))
            if len(of_seeds) > 1:
                error = wins.std(axis=1, ddof=1) / math.sqrt(len(of_seeds))
                band = wins.mean(axis=1) - error, wins.mean(axis=1) + error
                axes.fill_between(steps, *band, color=colour(index), alpha=0.15, linewidth=0)
    figure.supxlabel("millions of steps", fontsize="medium")
    figure.supylabel("win in training, exploration included", fontsize="medium")
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=4, frameon=False)
    return figure
