"""Sums over a log of rounds, shoe by shoe, from which every estimate and its error follow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blackjack_agents.agent import Block
from blackjack_env.kernel.codes import COUNTS
from blackjack_env.kernel.compiler import entry
from blackjack_env.kernel.state import RoundLog
from blackjack_env.support.arrays import Floats

# What is summed over each shoe. WIN is PAYOUT less its luck.
ROUNDS, BETS, WIN, PAYOUT, PAYOUT_SQUARED = range(5)
PER_SHOE = 5

# What is summed over each shoe for each count. RESULT is the win at a bet of 1.
TIMES, STAKES, RESULT, SHOE_ROUNDS = range(4)
PER_COUNT = 4


@dataclass(frozen=True)
class ShoeSums:
    """Sums and cross products over shoes, for several agents who met the same ones."""

    shoes: int
    sums: Floats  # PER_SHOE for each agent in turn
    products: Floats
    count_sums: Floats  # by agent and count
    count_products: Floats
    illegal_actions: Floats  # by agent

    def __add__(self, other: "ShoeSums") -> "ShoeSums":
        return ShoeSums(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )


def tally(logs: Sequence[Block]) -> ShoeSums:
    """From each agent's log and illegal actions in one block."""
    shoes = max(int(log["shoe"][-1] - log["shoe"][0]) + 1 for log, _ in logs)
    per_shoe = np.zeros((len(logs), shoes, PER_SHOE))
    count_sums = np.zeros((len(logs), COUNTS, PER_COUNT))
    count_products = np.zeros((len(logs), COUNTS, PER_COUNT, PER_COUNT))
    scratch = np.zeros((COUNTS, PER_COUNT))
    for index, (log, _) in enumerate(logs):
        _add_up(log, per_shoe[index], count_sums[index], count_products[index], scratch)
    rows = np.hstack(list(per_shoe))
    illegal = np.array([float(illegals.sum()) for _, illegals in logs])
    return ShoeSums(
        shoes, np.ones(shoes) @ rows, rows.T @ rows, count_sums, count_products, illegal
    )


@entry
def _add_up(
    log: Sequence[RoundLog], per_shoe: Floats, sums: Floats, products: Floats, this_shoe: Floats
) -> None:
    end = 0
    while end < len(log):
        start, lowest, highest = end, COUNTS, 0
        bets = luck = payouts = squares = 0.0
        while end < len(log) and log[end].shoe == log[start].shoe:
            line = log[end]
            end += 1
            bets += line.bet
            luck += line.bet * line.luck
            payouts += line.bet * line.result
            squares += (line.bet * line.result) ** 2
            this_shoe[line.count, TIMES] += 1
            this_shoe[line.count, STAKES] += line.bet
            this_shoe[line.count, RESULT] += line.result - line.luck
            lowest, highest = min(lowest, line.count), max(highest, line.count)

        row = per_shoe[log[start].shoe - log[0].shoe]
        row[ROUNDS], row[BETS], row[WIN] = end - start, bets, payouts - luck
        row[PAYOUT], row[PAYOUT_SQUARED] = payouts, squares
        for count in range(lowest, highest + 1):
            at = this_shoe[count]
            alike = at[TIMES], at[STAKES], at[RESULT], float(end - start)
            at[TIMES] = at[STAKES] = at[RESULT] = 0
            for one in range(PER_COUNT):
                sums[count, one] += alike[one]
                for other in range(PER_COUNT):
                    products[count, one, other] += alike[one] * alike[other]
