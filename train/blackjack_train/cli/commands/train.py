"""`blackjack-rl train`."""

import itertools
import os
import shlex
import subprocess
import sys
import tomllib
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.counters import baseline_at
from blackjack_agents.evaluation.compare import DEFAULT_ROUNDS, check_plan, compare, evaluate
from blackjack_agents.evaluation.results import Comparison, Result, too_few_in_words
from blackjack_agents.loading import load
from blackjack_agents.players.learned.table_agent import hand_table_of
from blackjack_agents.side_bets.found_count import found_count
from blackjack_agents.simulation.progress import progress_bar
from blackjack_agents.stakes import IN_UNITS
from blackjack_env.game.counts import COUNT_SYSTEMS
from blackjack_env.game.descriptions import plural
from blackjack_env.kernel.codes import FULL_SHARES
from blackjack_env.support import checks, parsing
from blackjack_env.support.array_types import Floats
from blackjack_env.support.seeds import Purpose, derive_seed
from blackjack_train.cli import flags, terminal
from blackjack_train.cli.commands.evaluate import show
from blackjack_train.cli.sections import Parser
from blackjack_train.report.verdicts import against_the_house
from blackjack_train.safe_text import printable
from blackjack_train.training import api
from blackjack_train.training.recipe import STAGE_TITLES, TableRecipe
from blackjack_train.training.recipe_files import DEFAULT_RECIPE, SHIPPED
from blackjack_train.training.run import MODELS, Run


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("--recipe", help=f"{', '.join(SHIPPED)}, or a .toml file (default: {DEFAULT_RECIPE})")
    meaning = "change one value of the recipe, as in player.steps=1000000"
    add("--set", action="append", metavar="KEY=VALUE", help=meaning)
    add("--steps", type=flags.whole, help="scale the recipe to this many steps in all")
    add("--seed", type=flags.whole, help="(default: 0)")
    add("--out", metavar="DIR", help="the run's folder (default: a new one under runs/)")
    flags.add_flag(parser, "--overwrite", "replace the run in --out")
    add("--resume", metavar="DIR", help="go on with a run that was stopped")
    flags.add_simulation(parser, cluster=False)
    flags.add_json(parser)
    flags.add_table(parser, flags.TRAINING_SETTINGS)


def run(options: Namespace) -> None:
    workers = terminal.cores(options.workers)
    check_plan(options.rounds, options.estimator, workers)
    planned = _reopen(options) if options.resume else _start(options)
    print(f"Training in {printable(planned.folder)}", file=sys.stderr)
    try:
        with progress_bar("training") as progress:
            agent = api.finish(planned, progress, CurvePrinter(planned))
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"continue with: {_resuming(planned)}") from None
    except OSError as error:
        raise OSError(f"{error}; fix that, and continue with: {_resuming(planned)}") from error
    if not options.json:  # JSON names the agent by its folder, which `load` takes
        agent.name = NAME
    # It is measured on as many rounds as it had steps, so that a short trial ends soon.
    rounds = options.rounds or min(max(planned.recipe.steps, 100_000), DEFAULT_ROUNDS)
    rivals = [baseline_at(planned.settings.rules)]
    if isinstance(planned.recipe, TableRecipe) and "counter" not in rivals:
        rivals.append("counter")
    with progress_bar("comparing") as progress:
        plan = {"estimator": options.estimator, "workers": workers, "progress": progress}
        comparison = compare([agent, *rivals], rounds, planned.seed, **plan)
    if options.json:
        terminal.show_json(
            {"out": str(planned.folder), **planned.describe(), **comparison.to_json()}
        )
    else:
        show(comparison, IN_UNITS.changed(currency=options.currency))
        models = " and ".join(name for name in MODELS if (planned.folder / name).exists())
        terminal.say(
            f"The agent is saved as {planned.agent_path}, and its recipe is in run.json beside it."
            + (f" For stable-baselines3, see {models} there." if models else "")
        )
        terminal.say(summing_up(agent, comparison, planned.recipe.reward), "bold")
        if agent.settings.rules.side_bet:
            terminal.say(on_the_side(agent, comparison), "bold")


def _resuming(planned: Run) -> str:
    quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return quoted(["blackjack-rl", "train", "--resume", str(planned.folder)])


def _start(options: Namespace) -> Run:
    changes = _changes(options.set or [])
    planned = api.plan(
        options.recipe, options.out, options.seed or 0, options.steps, options.table, changes
    )
    planned.create(options.overwrite)
    return planned


def _reopen(options: Namespace) -> Run:
    fixed = ("recipe", "set", "steps", "seed", "out")
    if given := [*(name for name in fixed if getattr(options, name) is not None), *options.table]:
        flag = given[0].replace("_", "-")
        raise ValueError(f"--resume takes its settings from the run; leave out --{flag}")
    return Run.open(Path(options.resume))


def _changes(assignments: list[str]) -> dict[str, Any]:
    """From such as `player.tables=512`. Values are TOML, and a bare word is text."""
    changes: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise ValueError(
                f"--set takes KEY=VALUE, as in player.tables=512; got {checks.shown(assignment)}"
            )
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            value = text if (number := parsing.amount(text)) is None else number
        if key == "base":
            raise ValueError(f"name the recipe to start from as --recipe {text}")
        if isinstance(value, float) and value.is_integer():  # such as 1e6
            value = int(value)
        stage, _, name = key.rpartition(".")
        own = changes.setdefault(stage, {}) if stage else changes
        if not isinstance(own, dict):
            raise ValueError(f"{stage} is a table of settings; set each, as in {stage}.steps=1000")
        own[name] = value
    return changes


NAME = "your agent"
VALUES = "A23456789T"
_SEES = {
    "basic": "only its hand",
    "cards": "only the cards as they fall",
    "count": "the count",
    "composition": "the unseen share of every rank",
}
_LEARNS_FROM = {"payout": "its winnings", "luck-adjusted": "a shaped reward"}


class CurvePrinter:
    """A `Watcher` that prints on standard error. The baseline is measured on the same shoes."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.rival = baseline_at(run.settings.rules)
        self.baseline: Result | None = None
        self.stage: str | None = None

    def __call__(self, steps: int, agent: Agent, result: Result) -> None:
        effects = _effects_of_removal(agent)
        is_first = self.baseline is None
        if self.baseline is None or self.baseline.rounds != result.rounds:
            self.baseline = self._measure_baseline(result.rounds)
        if is_first:
            values = "" if effects is None else "".join(f"{value:>6}" for value in VALUES)
            if values:
                _say("Columns A to T: the learned effect of removing one card, in % of a bet.")
            _say(f"{'steps':>11}{'SCORE':>14}{self.rival:>12}{values}")
        self._announce_stage(steps)
        worths = "" if effects is None else "".join(f"{100 * one:+6.2f}" for one in effects)
        ours, theirs = f"{result.score:.1f}", f"{self.baseline.score:.1f}"
        _say(f"{steps:>11,} {ours:>13} {theirs:>11}{worths}")

    def _announce_stage(self, steps: int) -> None:
        """A flat bet seldom wins however good the play is, so say when the bets are flat."""
        stages = self.run.recipe.stages
        ends = itertools.accumulate(stage.steps for stage in stages.values())
        name = next(name for name, end in zip(stages, ends, strict=True) if steps <= end)
        if name != self.stage and len(stages) > 1:
            bets_flat = name.startswith("player") and stages[name].algorithm != "joint"
            note = "; it is measured at a flat bet, which seldom wins" if bets_flat else ""
            _say(f"{STAGE_TITLES[name].capitalize()}{note}")
        self.stage = name

    def _measure_baseline(self, rounds: int) -> Result:
        table, seed = self.run.settings, derive_seed(self.run.seed, Purpose.LEARNING_CURVE)
        rival = load(self.rival, table.rules, bets=table.bets, hands=table.hands)
        return evaluate(rival, rounds, seed)


def summing_up(agent: Agent, comparison: Comparison, reward: str) -> str:
    """What count the agent found, and how it did. It comes first in the comparison."""
    ours = comparison[0]
    opening = f"Seeing {_SEES[agent.settings.observation]}, and taught by {_LEARNS_FROM[reward]}, "
    if (effects := _effects_of_removal(agent)) is not None and effects.any():
        opening += f"{NAME} found the count {_as_tags(effects)}. It"
    else:
        opening += NAME
    if ours.rounds_for_intervals:
        return f"{opening} played {plural(ours.rounds, 'round')}. {too_few_in_words(ours)}"
    rivals = " and ".join(_against(comparison, at) for at in range(1, len(comparison)))
    return f"{opening} {against_the_house(ours)}, with a SCORE of {ours.score:.1f}: {rivals}."


def on_the_side(agent: Agent, comparison: Comparison) -> str:
    """What count it found for the side bet, and what that wins beside the last rival's."""
    table, ours, rival = hand_table_of(agent), comparison[0], comparison[-1]
    if table is None or not ours.side_bets_per_round.value:
        return "It found no shoe in which the side bet pays, and always declines it."
    effects, follows = found_count(table)
    best = max(follows, key=follows.__getitem__)
    count = f"the count {_as_tags(effects)}"
    if best != "tags":
        count = f"that no linear count works: it bets when the unseen {best} are lopsided"
    return (
        f"For the side bet, it found {count}. That explains {follows[best]:.0%} of the variance in "
        f"its values. In 100 rounds it makes {100 * ours.side_bets_per_round.value:.1f} side bets, "
        f"and wins {ours.side_win_rate * 100:+.2f} units on them, where {rival.agent} wins "
        f"{rival.side_win_rate.value * 100:+.2f}."
    )


def _against(comparison: Comparison, rival: int) -> str:
    lead, theirs = comparison.difference(0, rival), comparison[rival]
    if min(comparison[0].score.interval[0], theirs.score.interval[0]) > 0:
        return f"{lead.score_ratio:.2f} times {theirs.agent}'s"
    if max(comparison[0].score.value, theirs.score.value) <= 0:  # SCORE does not rank two losers
        return f"{lead.win_rate * 100:+.2f} units in 100 rounds against {theirs.agent}"
    return f"{lead.score:+.1f} against {theirs.agent}'s"


def _effects_of_removal(agent: Agent) -> Floats | None:
    table = hand_table_of(agent)
    return (
        table.effects_of_removal()
        if table and table.settings.observation == "composition"
        else None
    )


def _as_tags(effects: Floats) -> str:
    """Scaled to vary as much as Hi-Lo's tags do."""
    hi_lo = np.array(COUNT_SYSTEMS["hi-lo"].tags)
    tags = effects * np.sqrt((FULL_SHARES @ hi_lo**2) / (FULL_SHARES @ effects**2))
    return ", ".join(f"{value} {tag:+.1f}" for value, tag in zip(VALUES, tags, strict=True))


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
