"""One job of the benchmark: a learner trains at a task, under its rules, and is scored."""

import contextlib
import dataclasses
import functools
import itertools
import json
import math
import os
import re
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
from threadpoolctl import threadpool_limits

from blackjack_agents.agent import Agent, TrainedAgent
from blackjack_agents.evaluation.task_scores import TASK_ROUNDS, score_on_task
from blackjack_agents.external.origins import files_of_model
from blackjack_agents.external.policy import table_policy_of
from blackjack_agents.formats.agent_file import packed
from blackjack_agents.parts import Part
from blackjack_agents.simulation.estimate import finite
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import Job
from blackjack_env.policies.origin import ENV_IDS, Origin
from blackjack_env.support.seeds import Purpose, derive_seed, isolated_generators
from blackjack_env.tasks.released import TASKS
from blackjack_env.tasks.step_meter import StepMeter, Totals, over_the_budget
from blackjack_env.tasks.task import Task
from blackjack_train.experiments.jobs import RESULT, what_ran
from blackjack_train.experiments.standings import Status
from blackjack_train.safe_text import as_csv

VERSION = 2
"""Of a job's result. Version 1 has no such field."""
OVERRUN = 0.05
"""The share of its budget by which a last rollout may take a learner past it."""
CURVE_SHARE = 0.1
"""A policy that is measured for a curve plays this share of the rounds of the last."""
USUAL_ROLLOUT = 8
"""The steps of each table in a rollout, unless the model's `n_steps` says more."""

_FREE_TO_CHANGE = ("illegal", "episode")
"""Settings that a learner may change, since they change nothing that is dealt, shown or paid."""


class Trained(NamedTuple):
    policy: Any
    """None if the task is not for this learner."""
    files: dict[str, bytes]
    """Those of a recipe's run, which are kept in place of the policy."""


class Learner(NamedTuple):
    train: Callable[[], Trained]
    general: bool | None
    """Whether it says that it knows nothing of card games."""


Loader = Callable[[], Learner]
"""Imports a learner. Only its training is metered."""


def run_on_task(
    load: Loader, task: Task, seed: int, rounds: int, metered: bool
) -> dict[str, bytes]:
    """The job's files. If it fails, they still hold its policy and its curve, if it got so far."""

    def win_so_far(policy: Any) -> float:
        own_seed = derive_seed(seed, Purpose.LEARNING_CURVE)
        return score_on_task(policy, task, math.ceil(CURVE_SHARE * rounds), own_seed).win.value

    is_a_trial = task.steps != TASKS[task.name].steps
    limit = sys.maxsize if is_a_trial else int((1 + OVERRUN) * task.steps)
    objection = functools.partial(_rule_broken_by, task)
    meter = StepMeter(task.steps, limit, objection, task.curve_steps, win_so_far)
    files: dict[str, bytes] = {}
    result: dict[str, Any] = {"version": VERSION, "status": Status.SKIPPED, "steps": task.steps}
    with contextlib.chdir(Path.cwd()):
        started = time.process_time()
        try:
            train, result["general"] = load()
            started = time.process_time()
            with isolated_generators(seed, exclusive=False), threadpool_limits(1):
                with meter.on() if metered else contextlib.nullcontext():
                    policy, files = train()
                if policy is not None:
                    files = files or _policy_files(policy)
                    _check_the_rules(meter, policy, task, is_a_trial)
                    result |= _scored(policy, task, seed, rounds)
                    result |= _standing_of(policy, task, meter if metered else None)
                    if is_a_trial or rounds < TASK_ROUNDS:
                        result["note"] = result["note"] or f"a trial, scored on {rounds:,} rounds"
        except (Exception, SystemExit) as error:
            files["error.txt"] = traceback.format_exc().encode(errors="replace")
            said = f"{type(error).__name__}: {error}".removeprefix("ValueError: ")
            result |= {"status": Status.FAILED, "note": meter.broken_rule or said}
        result["cpu_seconds"] = round(time.process_time() - started, 1)

    if meter.curve:
        steps = meter.totals.steps
        last = [(steps, result["win"])] if "win" in result else []
        measured = [point for point in meter.measured if point[0] < steps] + last
        curve = measured if task.curve_steps else _curve(meter.curve, task)
        result |= {"steps_taken": steps, "curve": curve}
        files["curve.csv"] = as_csv([("steps", "win"), *curve]).encode()
    return files | {RESULT: json.dumps(result | {"ran": what_ran()}).encode()}


def _standing_of(policy: Any, task: Task, meter: StepMeter | None) -> dict[str, Any]:
    """Whether a scored policy is ranked; and, if it is partly ours, that it knows cards."""
    reason = _why_a_reference(meter, policy, task) if meter else _OWN_ENVIRONMENTS
    found: dict[str, Any] = {
        "status": Status.REFERENCE if reason else Status.RANKED,
        "note": reason,
    }
    is_ours = table_policy_of(policy) or any(part.is_ours for part in _scored_parts(policy, task))
    return found | {"general": False} if is_ours else found


_OWN_ENVIRONMENTS = "this recipe trains in environments of its own, and not in the task's"


def _rule_broken_by(task: Task, env: Origin, game: Settings) -> str | None:
    """What sets a game in an environment apart from the task's, if anything does."""
    fix = "make it with task.make() or task.make_vec(n)"
    if env.env_id != task.id:
        return f"it trained in {env.env_id}, but {task.name} is {task.id}; {fix}"
    if env.player:
        return f"it trained with a player=, but in {task.name} basic strategy plays; {fix}"
    if all(game.rules != allowed.rules for allowed in task.trained_at):
        return f"it trained at {game.rules}, which {task.name} does not allow; {fix}"
    for name in (setting.name for setting in dataclasses.fields(Settings)):
        used, wanted = getattr(game, name), getattr(task.trained_at[0], name)
        if name not in ("rules", *_FREE_TO_CHANGE) and used != wanted:
            return f"it trained with {name}={used!r}, but {task.name} has {wanted!r}; {fix}"
    return None


def _check_the_rules(meter: StepMeter, policy: Any, task: Task, is_a_trial: bool) -> None:
    """A trial's budget may be smaller than one rollout, so it may be passed by one."""
    if meter.broken_rule:
        raise ValueError(meter.broken_rule)
    tables = meter.tables or getattr(policy, "n_envs", 1)
    rollout = tables * max(getattr(policy, "n_steps", 0) or 0, USUAL_ROLLOUT) if is_a_trial else 0
    limit = task.steps + int(max(OVERRUN * task.steps, rollout))
    taken = max(meter.totals.steps, getattr(policy, "num_timesteps", 0))
    if taken > limit:
        raise ValueError(over_the_budget(taken, task.steps, limit))


def _scored(policy: Any, task: Task, seed: int, rounds: int) -> dict[str, Any]:
    shoes = derive_seed(seed, Purpose.TASK_SCORE)
    try:
        win, _, illegal = score_on_task(policy, task, rounds, shoes)
    except ValueError as error:  # its advice may name flags of `evaluate`, which `benchmark` lacks
        advice, flags = re.subn(r" \(--[^)]*\)", "", str(error))
        if not flags:
            raise
        raise ValueError(
            f"{advice}. To pass a keyword, return blackjack_agents.load(policy, keyword=...)"
        ) from error
    scored = {"win": win.value, "win_se": finite(win.se), "illegal_actions": illegal}
    return scored | {"rounds": rounds, "scoring_seed": shoes}


def _why_a_reference(meter: StepMeter, policy: Any, task: Task) -> str:
    """Why it cannot be known that the policy learned within the task's rules, if it cannot."""
    steps = meter.totals.steps
    if _was_made_before(policy, task) or getattr(policy, "num_timesteps", 0) > steps > 0:
        return "its agent was not trained in this run"
    return meter.uncounted or ("" if steps else "it took no steps that could be counted")


def _was_made_before(policy: Any, task: Task) -> bool:
    """Whether it is a file, a name, or has a part of ours that no model of this run gave."""
    is_named = isinstance(policy, str | os.PathLike)
    return is_named or any(part.is_ready_made for part in _scored_parts(policy, task))


def _scored_parts(policy: Any, task: Task) -> list[Part]:
    """If it is an agent, those of its own parts whose choices count at the task."""
    parts = policy.parts.both if isinstance(policy, Agent) else ()
    scored = parts[:1] if ENV_IDS[task.id].job == Job.BET else parts
    return [part for part in scored if not part.stands_in]


def _policy_files(policy: Any) -> dict[str, bytes]:
    try:
        if hasattr(policy, "get_vec_normalize_env"):
            return files_of_model(policy, "policy")
        if isinstance(policy, TrainedAgent):
            return {"policy.npz": packed(policy)}
        return {"policy.pkl": cloudpickle.dumps(policy)}
    except Exception:  # its score is still worth having
        return {"policy-not-saved.txt": traceback.format_exc().encode(errors="replace")}


def _curve(points: list[Totals], task: Task) -> list[tuple[int, float]]:
    """What training won between each two points: a round, or an episode if there is a goal."""
    curve = []
    for before, now in itertools.pairwise([Totals(0, 0, 0, 0.0), *points]):
        has_a_goal = task.trained_at[0].goal is not None
        count = now.episodes - before.episodes if has_a_goal else now.rounds - before.rounds
        if count:
            curve.append((now.steps, round((now.reward - before.reward) / count, 5)))
    return curve
