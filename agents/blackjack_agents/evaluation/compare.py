"""Measuring agents, alone or side by side on the same shoes."""

import contextlib
import functools
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, Literal, overload

from threadpoolctl import ThreadpoolController

from blackjack_agents.agent import Agent
from blackjack_agents.betting.with_ramp import with_ramp
from blackjack_agents.evaluation.results import Comparison, Result
from blackjack_agents.evaluation.trips import MOST_TRIPS, TripResult, play_trips, trip_keywords
from blackjack_agents.loading import seat_together
from blackjack_agents.parts import Block
from blackjack_agents.ramp import Ramp
from blackjack_agents.simulation.blocks import (
    BLOCK,
    blocks_of,
    check_legality,
    play_block,
    unmet_seed,
)
from blackjack_agents.simulation.estimate import Z_95
from blackjack_agents.simulation.progress import Progress, progress_bar
from blackjack_agents.simulation.shoe_sums import ShoeSums, tally
from blackjack_agents.simulation.stepping import Way, way_to_play
from blackjack_agents.simulation.workers import ordered_map
from blackjack_env.game.descriptions import plural
from blackjack_env.game.settings import TRIP_LIMITS, Settings
from blackjack_env.policies.origin import Origin
from blackjack_env.support import checks
from blackjack_env.support.files import notice

DEFAULT_ROUNDS = 10_000_000
MOST_ROUNDS = 10**13
ESTIMATORS = ("luck-adjusted", "payout")
MOST_WORKERS = 1024
FEW_TRIPS = 20
PRECISION_TOLERANCE = 1.001
_ANY_BET = 1e-9
"""So small that every bankroll covers it."""


@overload
def evaluate(
    agent: Any, rounds: int | None = ..., seed: int = ..., *, episode: Literal["trip"], **more: Any
) -> TripResult: ...
@overload
def evaluate(agent: Any, rounds: int | None = ..., seed: int = ..., **keywords: Any) -> Result: ...
def evaluate(
    agent: Any, rounds: int | None = None, seed: int = 0, **keywords: Any
) -> Result | TripResult:
    """Measure one agent. The arguments are those of `compare`.

    With `episode="trip"` and a `bankroll`, and perhaps a `goal` and `max_rounds`, it plays whole
    trips until it has played the `rounds`, or else plays so many `trips`. It then gives a
    `TripResult`. A policy that was trained on trips keeps their `goal` and `max_rounds` by default.

    >>> evaluate("basic", rounds=1000, decks=2).rounds
    1000
    """
    if is_a_trip(keywords):
        return _evaluate_on_trips(agent, rounds, seed, **keywords)
    return compare([agent], rounds, seed, **keywords)[0]


def is_a_trip(keywords: dict[str, Any]) -> bool:
    return checks.normalized_name(str(keywords.get("episode"))) == "trip"


def _evaluate_on_trips(
    agent: Any,
    rounds: int | None,
    seed: int,
    *,
    trips: int | None = None,
    estimator: str | None = None,
    best_ramp: bool = False,
    workers: int = 1,
    trust: bool = False,
    progress: Progress | None = None,
    **keywords: Any,
) -> TripResult:
    """Trips are played on one core, however many `workers` are offered."""
    reward = keywords.pop("reward", None)
    estimator = estimator or (reward if reward != "goal" else None) or ESTIMATORS[0]
    check_plan(rounds, estimator, workers)
    estimator = checks.one_of("estimator", estimator, ESTIMATORS)
    if unused := [name for name in ("precision", "scheduler") if keywords.pop(name, None)]:
        raise ValueError(f"{unused[0]} is not for trips; leave it out")
    if trips is not None:
        trips = checks.whole_number("trips", trips, 1, MOST_TRIPS)
        if rounds is not None:
            raise ValueError("give either trips or rounds")
    limits = {name: keywords.pop(name) for name in ("episode", *TRIP_LIMITS) if name in keywords}
    [seated] = seat_together(
        [agent], trust, keywords, Origin(keywords=_trip_with(limits)), refits=best_ramp
    )
    own = _limits_in_training(seated)
    if "goal" not in limits and own.get("goal") and own["goal"] <= limits["bankroll"]:
        raise ValueError(
            f"{seated.name} was trained to reach {own['goal']:g} units, and this bankroll has that "
            "already; give a higher goal (--goal)"
        )
    trip = _trip_with(own | limits)
    seed = unmet_seed(seed, [seated])
    if best_ramp:
        seated = with_ramp(seated)
    rounds = int(rounds or min(DEFAULT_ROUNDS, seated.affordable_rounds))
    with one_thread():
        found = play_trips(seated, trip, seed, estimator, rounds, trips, progress)
    if trips is None and len(found.outcomes) < FEW_TRIPS:
        notice(
            f"{rounds:,} rounds made only {plural(len(found.outcomes), 'trip')} of this length, "
            "which says little; give more rounds"
        )
    return found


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
    progress: Progress | None = None,
    **environment_keywords: Any,
) -> Comparison:
    """Measure agents on the same shoes.

    Args:
        agents: anything that `load` takes.
        rounds: for each agent; 10 million by default. With `precision`, the most to play.
        seed: chooses the shoes. One that an agent met in training is raised by `2**32`.
        estimator: "luck-adjusted" or "payout", which have the same mean. By default the
            `reward` keyword, or else "luck-adjusted".
        precision: stop once every edge is known to this many percentage points, at 95%.
        best_ramp: replace each agent's bets with the best ramp for its play.
        workers: cores to use. The results do not depend on it.
        scheduler: the address of a Dask cluster to use instead.
        trust: allow stable-baselines3 `.zip` files, which can run code as they load.
        progress: called with the rounds played and the rounds expected. Without it, a policy that
            plays through wrappers, and so slowly, gets a bar on standard error.
        environment_keywords: the table; and `wrap`, `normalizer`, `deterministic`, `env_id` and
            `player`, as for `load`.
    """
    estimator = estimator or environment_keywords.get("reward") or ESTIMATORS[0]
    check_plan(rounds, estimator, workers)
    estimator = checks.one_of("estimator", estimator, ESTIMATORS)
    if is_a_trip(environment_keywords):
        raise ValueError("trips are measured for one agent at a time, by evaluate")
    if precision is not None:
        checks.number("precision", precision, 1e-5)
    seated = seat_together(agents, trust, environment_keywords, refits=best_ramp)
    usual = min(DEFAULT_ROUNDS, *(agent.affordable_rounds for agent in seated))
    rounds = int(rounds or (MOST_ROUNDS if precision else usual))
    seed = unmet_seed(seed, seated)
    if best_ramp:
        seated = [with_ramp(agent) for agent in seated]
    # Asking for a counter's ramp fits it. That is done once here, and not in each worker.
    ramps = [None if agent.ramp is None else Ramp(agent.ramp) for agent in seated]

    def results_of(total: ShoeSums) -> Comparison:
        return Comparison(
            tuple(
                Result(
                    one.name, seed, estimator, one.settings, ramps[at], one.side_count, total, at
                )
                for at, one in enumerate(seated)
            )
        )

    ways = {way_to_play(agent.parts)[0] for agent in seated}
    threads = all(way.is_compiled for way in ways)
    total = None
    workers = min(workers, math.ceil(rounds / BLOCK))
    with contextlib.ExitStack() as stack:
        if progress is None and Way.WRAPPED_ENVIRONMENTS in ways:
            progress = stack.enter_context(progress_bar("playing"))
        within_a_block = None
        if progress and workers == 1 and scheduler is None and not precision:
            within_a_block = functools.partial(_tell, progress, rounds)
        job = functools.partial(_sum_block, seated, seed, estimator, within_a_block)
        block_sums = ordered_map(job, blocks_of(rounds), workers, scheduler, threads)
        stack.enter_context(one_thread())
        for block in stack.enter_context(contextlib.closing(block_sums)):
            if total is None:  # the first block is enough to tell
                for agent, choices in zip(seated, block.choices, strict=True):
                    check_legality(agent, min(rounds, BLOCK), choices)
            total = block if total is None else total + block
            results = results_of(total)
            played, expected = results[0].rounds, rounds
            if precision:  # an interval's width falls as one over the square root of the rounds
                widest = 100 * Z_95 * max(_edge_error(result) for result in results)
                expected = min(rounds, max(played, round(played * (widest / precision) ** 2)))
            if progress:
                progress(played, expected)
            if played >= expected:
                break
    if precision and (widest > precision * PRECISION_TOLERANCE or results[0].rounds_for_intervals):
        needed = results[0].rounds_for_intervals or 0
        needed = max(needed, round(played * (widest / precision) ** 2))
        notice(f"a precision of {precision:g} needs about {needed:,} rounds, not {played:,}")
    return results


def _trip_with(limits: dict[str, Any]) -> dict[str, Any]:
    """The bankroll is checked against the real bets later, when the agent's table is known."""
    return trip_keywords(Settings(bets=(_ANY_BET,)).changed(**limits))


def _limits_in_training(agent: Agent) -> dict[str, Any]:
    """What ended the trips that it was trained on, if any, in the money of its present bets."""
    if not agent.parts.bettor.origin.had_trips:
        return {}
    own = agent.parts.bettor.origin.settings
    scale = agent.settings.smallest_bet / own.smallest_bet
    return {"goal": own.goal and own.goal * scale, "max_rounds": own.max_rounds}


def check_plan(rounds: int | None, estimator: str, workers: int) -> None:
    checks.one_of("estimator", estimator, ESTIMATORS)
    checks.whole_number("workers", workers, 1, MOST_WORKERS)
    if rounds is not None:
        checks.whole_number("rounds", rounds, 1, MOST_ROUNDS)


def _edge_error(result: Result) -> float:
    """The edge's standard error, or 0 for an agent that never bets and so has no edge."""
    return result.edge.se if result.edge.se > 0 else 0.0


def _tell(progress: Progress, rounds: int, played: int) -> None:
    if played < rounds:  # the caller reports the end, once the last block has been added up
        progress(played, rounds)


@functools.lru_cache(maxsize=1)
def _math_libraries(modules: int) -> ThreadpoolController:
    """A controller for the threads of the maths libraries that are loaded.

    `modules`, the number imported, is only a key for the cache: an import may load a new library.
    """
    return ThreadpoolController()


def one_thread() -> Any:
    return _math_libraries(len(sys.modules)).limit(limits=1)


def _sum_block(
    agents: list[Agent],
    seed: int,
    estimator: str,
    progress: Callable[[int], None] | None,
    job: tuple[int, int],
) -> ShoeSums:
    block, rounds = job

    def play(place: int) -> Block:
        def tell(played: int) -> None:
            if progress and agents[place].parts.env_loop:
                progress(block * BLOCK + (place * rounds + played) // len(agents))

        return play_block(agents[place], rounds, seed, block, estimator, progress=tell)

    with one_thread():  # keeps a worker to one core, and its sums in a repeatable order
        logs = [play(place) for place in range(len(agents))]
        return tally(logs, agents[0].settings.rules.side_stake)
