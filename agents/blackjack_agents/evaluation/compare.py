"""Measuring agents, alone or side by side on the same shoes."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from threadpoolctl import ThreadpoolController

from blackjack_agents.agent import Agent
from blackjack_agents.evaluation.results import Comparison, Result
from blackjack_agents.loading import seat_together
from blackjack_agents.players.ramps import with_best_ramp
from blackjack_agents.simulation.blocks import BLOCK, play_block
from blackjack_agents.simulation.estimate import Z_95
from blackjack_agents.simulation.tally import Tally, tally
from blackjack_agents.simulation.workers import in_order
from blackjack_env._support import checks

DEFAULT_ROUNDS = 10_000_000
MOST_ROUNDS = 10**13
ESTIMATORS = ("luck-adjusted", "payout")


def evaluate(agent: Any, rounds: int | None = None, seed: int = 0, **keywords: Any) -> Result:
    """Measure one agent. The arguments are those of `compare`.

    >>> evaluate("basic", rounds=1000, decks=2).rounds
    1000
    """
    return compare([agent], rounds, seed, **keywords)[0]


def compare(
    agents: Sequence[Any],
    rounds: int | None = None,
    seed: int = 0,
    *,
    estimator: str | None = None,
    precision: float | None = None,
    best_ramp: bool = False,
    workers: int = 1,
    scheduler: str | None = None,
    trust: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **environment_keywords: Any,
) -> Comparison:
    """Measure agents on the same shoes.

    Args:
        agents: anything that `load` takes.
        rounds: for each agent; 10 million by default. With `precision`, the most to play.
        estimator: "luck-adjusted" or "payout", which have the same mean. By default the
            `reward` keyword, or else the first.
        precision: stop once every edge is known to this many percentage points, at 95%.
        best_ramp: replace each agent's bets with the best ramp for its play.
        workers: cores to use. `scheduler` is the address of a Dask cluster to use instead.
        trust: allow stable-baselines3 `.zip` files, which can run code as they load.
        progress: called with the rounds played and the rounds expected.
    """
    estimator = estimator or environment_keywords.get("reward") or ESTIMATORS[0]
    check_plan(rounds, estimator, workers)
    seed = checks.whole_number("seed", seed, 0)
    if precision is not None:
        checks.number("precision", precision, 1e-5)
    seated = seat_together(agents, trust, environment_keywords)
    usual = min(DEFAULT_ROUNDS, *(agent.affordable_rounds for agent in seated))
    rounds = int(rounds or (MOST_ROUNDS if precision else usual))
    if best_ramp:
        seated = [with_best_ramp(agent) for agent in seated]
    ramps = [agent.ramp for agent in seated]  # fitted once, before any worker

    def results_of(total: Tally) -> Comparison:
        return Comparison(
            tuple(
                Result(agent.name, seed, estimator, agent.settings, ramps[place], total, place)
                for place, agent in enumerate(seated)
            )
        )

    job = functools.partial(_tally_block, seated, seed, estimator)
    threads = all(agent.strategy is not None or agent.compiled_loop for agent in seated)
    total = None
    workers = min(workers, math.ceil(rounds / BLOCK))
    tallies = in_order(job, _blocks(rounds), workers, scheduler, threads)
    with _math_libraries().limit(limits=1), contextlib.closing(tallies):
        for block in tallies:
            total = block if total is None else total + block
            results = results_of(total)
            played, expected = results[0].rounds, rounds
            if precision:
                widest = 100 * Z_95 * max(_edge_error(result) for result in results)
                expected = min(rounds, max(played, round(played * (widest / precision) ** 2)))
            if progress:
                progress(played, expected)
            if played >= expected:
                break
    return results


def check_plan(rounds: int | None, estimator: str, workers: int) -> None:
    checks.one_of("estimator", estimator, ESTIMATORS)
    checks.whole_number("workers", workers, 1, 1024)
    if rounds is not None:
        checks.whole_number("rounds", rounds, 1, MOST_ROUNDS)


def _edge_error(result: Result) -> float:
    """0 for an agent that never bets, which has no edge to measure."""
    return result.edge.se if result.edge.se > 0 else 0.0


def _blocks(rounds: int) -> Iterator[tuple[int, int]]:
    for block, start in enumerate(range(0, rounds, BLOCK)):
        yield block, min(BLOCK, rounds - start)


@functools.cache
def _math_libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _tally_block(agents: list[Agent], seed: int, estimator: str, job: tuple[int, int]) -> Tally:
    block, rounds = job
    with _math_libraries().limit(limits=1):  # a worker is one core, and sums in one order
        return tally([play_block(agent, rounds, seed, block, estimator) for agent in agents])
