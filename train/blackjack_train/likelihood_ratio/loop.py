"""The game and the update in one compiled loop, on shards of the tables that threads run.

Each shard learns into its own copy of the weights. Those are running means, so the copies are then
merged by their visits. How the tables and the steps are divided does not depend on the number of
threads, so a seed gives one agent on any number of cores.
"""

import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from blackjack_agents.players.learned.hand_table import ROUND_ROW
from blackjack_agents.players.learned.measures import MEASURES
from blackjack_agents.players.learned.rows import Row
from blackjack_env.kernel.bulk import Account, Arrays, add_to_account
from blackjack_env.kernel.codes import FIRST_BET, RESET, SKIP
from blackjack_env.kernel.compiler import bound, entry, unshared_entry
from blackjack_env.kernel.record_types import Records, allocate, as_records, dtype_of, offset_of
from blackjack_env.kernel.step import step
from blackjack_env.support.array_types import Floats
from blackjack_train.likelihood_ratio.running_means import PRIOR_VISITS
from blackjack_train.likelihood_ratio.step import (
    SHOES_SAMPLED,
    STEPS_LEARNED,
    Learned,
    Memory,
    Plan,
    Scratch,
    step_table,
)
from blackjack_train.likelihood_ratio.update import LikelihoodRatioUpdate

MOST_SHARDS, FEWEST_TABLES_IN_A_SHARD = 8, 16
UNSHARDED_STEPS = 1_000_000
"""At first the weights change too fast for any table to do without the newest."""
GROWTH_BETWEEN_MERGES = 1 / 16
"""Between two merges, the steps learned grow by this share."""
MOST_STEPS_BETWEEN_MERGES = 4_000_000
"""These take well under a second, so Ctrl-C and a progress bar need not wait."""

_VISITS, _BOOTSTRAPS, _FIRST_MEAN, _FIRST_CURVE = (
    offset_of(Row, name) // 8 for name in ("visits", "bootstraps", "level", "curves")
)
_WIDTH = dtype_of(Row).itemsize // 8


class Stakes(NamedTuple):
    """How the learner's choices and rewards stand to the environment's."""

    smallest_bet: int
    """The action for the smallest bet above zero."""
    on_the_table: float
    """The money in a bet of 1, on all the spots together."""
    on_the_side: float
    """The same for the side bet."""


class TrainingLoop:
    """Steps an update and its tables with no return to Python."""

    def __init__(self, update: LikelihoodRatioUpdate, stakes: Stakes) -> None:
        self._update, self._stakes, size = update, stakes, len(update.memories)
        shards = min(max(size // FEWEST_TABLES_IN_A_SHARD, 1), MOST_SHARDS)
        edges = [size * shard // shards for shard in range(shards + 1)]
        self._shards = [slice(*ends) for ends in itertools.pairwise(edges)]
        self._rows = np.empty((shards, len(update.learned.rows), _WIDTH))
        self._run_tables: Callable[..., None] | None = None

    def steps_to_a_merge(self) -> int:
        """How many steps of every table the next `run` should take, at most."""
        wanted = self._update.learned.counts[STEPS_LEARNED] * GROWTH_BETWEEN_MERGES
        return max(int(min(wanted, MOST_STEPS_BETWEEN_MERGES)) // len(self._update.memories), 1)

    def run(self, steps: int, arrays: Arrays, accounts: Records[Account]) -> None:
        """Take so many steps at every table, resetting each as its episode ends."""
        update, learned = self._update, self._update.learned
        if self._run_tables is None:
            later = learned, update.memories, allocate(Scratch), accounts, arrays, steps
            self._run_tables = bound(_run_tables, update.plan, self._stakes, and_later=later)
        compiled = self._run_tables

        def run_tables(which: slice, into: Learned) -> Learned:
            own = update.memories[which], allocate(Scratch), accounts[which], arrays.only(which)
            compiled(into, *own, steps)
            return into

        def run_shard(shard: int) -> Learned:
            self._rows[shard] = _as_floats(learned.rows)
            rows, counts = as_records(Row, self._rows[shard].ravel()), learned.counts.copy()
            shoes, counts[SHOES_SAMPLED] = np.empty_like(learned.shoes[:: len(self._shards)]), 0
            copy = Learned(rows, learned.squares.copy(), shoes, counts, 0 * learned.side_sums)
            return run_tables(self._shards[shard], copy)

        if len(self._shards) == 1 or learned.counts[STEPS_LEARNED] < UNSHARDED_STEPS:
            run_tables(slice(None), learned)
            return
        with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as threads:
            shards = list(threads.map(run_shard, range(len(self._shards))))

        _merge_rows(_as_floats(learned.rows), self._rows)
        learned.squares[:] += sum(shard.squares - learned.squares for shard in shards)
        learned.side_sums[:] += sum(shard.side_sums for shard in shards)
        shoes = np.vstack([shard.shoes[: shard.counts[SHOES_SAMPLED]] for shard in shards])
        places = learned.counts[SHOES_SAMPLED] + np.arange(len(shoes))
        learned.shoes[places % len(learned.shoes)] = shoes
        learned.counts[SHOES_SAMPLED] += len(shoes)
        learned.counts[STEPS_LEARNED] += steps * len(update.memories)


def _as_floats(rows: Records[Row]) -> Floats:
    return rows.view(np.float64).reshape(-1, _WIDTH)


@unshared_entry
def _run_tables(
    plan: Plan,
    stakes: Stakes,
    learned: Learned,
    memories: Sequence[Memory],
    scratches: Sequence[Scratch],
    accounts: Sequence[Account],
    arrays: Arrays,
    steps: int,
) -> None:
    tables, games, actions, observations, masks, results = arrays
    for _ in range(steps):
        for at in range(len(tables)):
            action = memories[at].action
            actions[at] = stakes.smallest_bet if action == FIRST_BET else action
        # One pass takes those actions. If any episode ends, a second pass resets its table.
        starts, is_due = False, True
        while is_due:
            step(tables, games, actions, observations, masks, results)
            is_due = False
            for at in range(len(tables)):
                if actions[at] == SKIP:
                    continue
                result, memory, seen = results[at], memories[at], observations[at]
                # A VecEnv gives its rewards in single precision.
                reward = float(np.float32(result.reward)) - result.side_payout
                won = reward / stakes.on_the_table, result.side_payout / stakes.on_the_side
                step_table(
                    plan, learned, memory, scratches[0], seen, *won, result.round_over, starts
                )
                has_ended = not starts and add_to_account(accounts[at], result)
                actions[at] = RESET if has_ended else SKIP
                is_due |= has_ended
            starts = True
        learned.counts[STEPS_LEARNED] += len(tables)


@entry
def _merge_rows(rows: Floats, shards: Floats) -> None:
    """Add to each row what the shards' copies of it have learned.

    A mean of n labels moves by 1 / n of each new one's error. So with n visits before, k in one
    shard and K in all, that shard's change counts for (n + k) / (n + K) of itself.
    """
    for at in range(len(rows)):
        row, new_visits = rows[at], 0.0
        for shard in range(len(shards)):
            new_visits += shards[shard, at, _VISITS] - row[_VISITS]
            row[_BOOTSTRAPS] = max(row[_BOOTSTRAPS], shards[shard, at, _BOOTSTRAPS])
        if not new_visits:
            continue
        row[_VISITS] += new_visits
        for column in range(_FIRST_MEAN, _WIDTH if at == ROUND_ROW else _FIRST_CURVE + MEASURES):
            change = 0.0
            for shard in range(len(shards)):
                own = shards[shard, at]
                change += (own[column] - row[column]) * (own[_VISITS] + PRIOR_VISITS)
            row[column] += change / (row[_VISITS] + PRIOR_VISITS)
