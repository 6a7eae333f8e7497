"""Measuring a policy at one of the `TASKS`."""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np

from blackjack_agents.agent import Agent, most_hands
from blackjack_agents.bettor_and_player import Team, members
from blackjack_agents.evaluation.compare import MOST_ROUNDS, evaluate
from blackjack_agents.external.agent import ExternalAgent
from blackjack_agents.loading import load
from blackjack_agents.players.max_bettor import without_a_price_of_risk
from blackjack_agents.simulation.blocks import TABLES, play_each
from blackjack_agents.simulation.estimate import Estimate, from_sums
from blackjack_env.game.settings import PERCEPTION, Settings
from blackjack_env.internals.codes import Job
from blackjack_env.internals.policies import ENV_IDS
from blackjack_env.support import checks
from blackjack_env.support.seeds import Purpose, derive_seed
from blackjack_env.tasks import TASKS, Task

TASK_ROUNDS = 1_000_000


class TaskScore(NamedTuple):
    win: Estimate
    """Units a round. A trip that ends in ruin wins nothing in the rounds that it had left."""
    score: Estimate
    """0 at the task's floor or under it, and 1 at its ceiling."""
    illegal_actions: int


def task_named(task: str | Task) -> Task:
    return task if isinstance(task, Task) else TASKS[checks.one_of("task", task, TASKS)]


def score_on_task(
    agent: Any, task: str | Task, rounds: int | None = None, seed: int = 0, **keywords: Any
) -> TaskScore:
    """Measure an agent at one of the benchmark's tasks.

    Only the task's job counts: in a betting task basic strategy plays the cards, and in a playing
    task the bet is 1. A task pays nothing for safety, so a table of hands, whose bets follow from
    its values at a price of risk, bets the most whenever it expects to win.

    Args:
        agent: anything that `load` takes, which also gets any other keywords.
        task: a task, or its name in `blackjack_env.TASKS`.
        rounds: a million by default, or fewer for a slow agent.
        seed: chooses the shoes.

    Returns:
        A named tuple of `win`, an `Estimate` in units a round; `score`, the same on a scale from
        0 at the task's floor to 1 at its ceiling; and the number of `illegal_actions`.
    """
    task = task_named(task)
    settings = Settings().changed(**task.keywords)
    if settings.episode != "trip":
        keywords.setdefault("episode", settings.episode)
    loaded = load(agent, settings.rules, bets=settings.bets, hands=1, **keywords)
    player = _doing_the_job(without_a_price_of_risk(loaded), task)
    if most_hands(player) > 1:
        raise ValueError(f"{task.name} is played on one hand, but {player.name}'s ramp has more")
    usual = min(TASK_ROUNDS, player.affordable_rounds)
    rounds = checks.whole_number("rounds", usual if rounds is None else rounds, 1, MOST_ROUNDS)
    if settings.episode == "trip":
        win, illegal = _over_trips(player, settings, rounds, seed)
    else:
        result = evaluate(player, rounds, seed)
        win, illegal = result.win_rate, result.illegal_actions
    score = Estimate(task.score(win.value), win.se / (task.ceiling - task.floor))
    return TaskScore(win, score.bounded_by(win, task.score), illegal)


def _doing_the_job(agent: Agent, task: Task) -> Agent:
    """The agent, with basic strategy making any choices that the task leaves out."""
    job, settings = ENV_IDS[task.id].job, Settings().changed(**task.keywords)
    learner = members(agent)[0]
    if isinstance(learner, ExternalAgent) and learner.settings.observation != "basic":
        for name in PERCEPTION:
            if (own := getattr(learner.settings, name)) != getattr(settings, name):
                warnings.warn(f"{agent.name} has {name}={own!r}, unlike {task.name}", stacklevel=3)
    if job == Job.BET_AND_PLAY or job == learner.provenance.job == Job.PLAY:
        return agent
    basic = load("basic", settings.rules, bets=settings.bets)
    return Team(basic, agent) if job == Job.PLAY else Team(agent, basic)


def _over_trips(agent: Agent, task: Settings, rounds: int, seed: int) -> tuple[Estimate, int]:
    """The win a round, and the illegal actions, over whole trips.

    Luck has a mean of zero however a trip ends, so it is taken out here too.
    """
    length = task.max_rounds or 1
    trip = {"episode": "trip", "bankroll": task.bankroll, "max_rounds": length}
    for member in (agent, *members(agent)):
        for part in {member, member.without_tally()}:
            part.settings = part.settings.changed(**trip)
    settings = agent.settings.changed(reward="luck-adjusted")
    trips = math.ceil(rounds / length)
    wins, illegal = [], 0
    for first in range(0, trips, TABLES):
        shoes = length * np.arange(first, min(first + TABLES, trips))  # no trip can reach the next
        log, illegals = play_each(
            agent.seeded(derive_seed(seed, Purpose.AGENT_CHOICES, first)), settings, seed, shoes
        )
        wins.append(np.bincount(log["shoe"], log["bet"] * (log["result"] - log["luck"])))
        illegal += int(illegals.sum())
    rows = np.concatenate(wins)[:, None] / length
    return from_sums(lambda sums: sums[0] / trips, rows.sum(0), rows.T @ rows, trips), illegal
