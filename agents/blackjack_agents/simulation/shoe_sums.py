"""Sums over a log of rounds, shoe by shoe, from which every estimate and its error follow.

Rounds from one shoe are correlated, so the shoe is the independent sample. The sums over shoes give
the estimates, and the sums of their products give the covariances.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blackjack_agents.parts import Block
from blackjack_env.kernel.codes import COUNTS
from blackjack_env.kernel.compiler import unshared_entry
from blackjack_env.kernel.state import RoundLog
from blackjack_env.support.array_types import Floats, Integers

# What is summed over each shoe: its rounds, the amounts bet, the payouts less their luck, the
# payouts themselves, the square of each round's payout, the rounds that were bet on, the hands that
# the agent or its stand-in was dealt, and 1 if it stayed for the shuffle or else 1 for leaving.
# The wins and payouts include those of side bets. The last two are the side bets' number and WIN.
ROUNDS, BETS, WIN, PAYOUT, PAYOUT_SQUARED, PLAYED, HANDS, SHUFFLES, DEPARTURES = range(9)
SIDE_BETS, SIDE_WIN = 9, 10
PER_SHOE = 11

# What is summed over each shoe for each count: the rounds at that count, those of them that it or
# its stand-in was dealt, the amounts bet on them, and their results less luck for a bet of 1.
# SHOE_ROUNDS is the shoe's rounds at all counts.
TIMES, DEALT, STAKES, RESULT, SHOE_ROUNDS = range(5)
PER_COUNT = 5


@dataclass(frozen=True)
class ShoeSums:
    """Sums and cross products over shoes, for several agents who met the same ones."""

    shoes: int
    sums: Floats
    """The PER_SHOE sums of the first agent, then those of the second, and so on."""
    products: Floats
    """For each two entries of `sums`, the sum over shoes of their product."""
    count_sums: Floats
    """The PER_COUNT sums, by agent and count."""
    count_products: Floats
    """By agent and count, the sum over shoes of the product of each two PER_COUNT sums."""
    choices: Integers
    """By agent, the sums of a `Block`'s counts of plays and of illegal actions."""

    def __add__(self, other: "ShoeSums") -> "ShoeSums":
        fields = zip(vars(self).values(), vars(other).values(), strict=True)
        return ShoeSums(*(mine + theirs for mine, theirs in fields))


def tally(logs: Sequence[Block], side_stake: float = 1.0) -> ShoeSums:
    """The sums for one block of shoes, from each agent's log of rounds and illegal actions."""
    shoes = max(int(log["shoe"][-1] - log["shoe"][0]) + 1 for log, _ in logs)
    per_shoe = np.zeros((len(logs), shoes, PER_SHOE))
    count_sums = np.zeros((len(logs), COUNTS, PER_COUNT))
    count_products = np.zeros((len(logs), COUNTS, PER_COUNT, PER_COUNT))
    scratch = np.zeros((COUNTS, PER_COUNT))
    for index, (log, _) in enumerate(logs):
        sums = per_shoe[index], count_sums[index], count_products[index]
        _add_up(log, float(side_stake), *sums, scratch)
    # Each two agents' products are taken alone, so that no rounding depends on their places.
    products = [[one.T @ other for other in per_shoe] for one in per_shoe]
    return ShoeSums(
        shoes=shoes,
        sums=np.concatenate([np.ones(shoes) @ one for one in per_shoe]),
        products=np.block(products),
        count_sums=count_sums,
        count_products=count_products,
        choices=np.array([choices.sum(axis=0) for _, choices in logs]),
    )


@unshared_entry
def _add_up(
    log: Sequence[RoundLog],
    side_stake: float,
    per_shoe: Floats,
    sums: Floats,
    products: Floats,
    this_shoe: Floats,
) -> None:
    """Write a row of `per_shoe` for each shoe in one agent's log, and add to its sums by count.

    `this_shoe` is working space, by count. It must start as zeros, and is left as zeros.
    """
    end = 0
    while end < len(log):
        # One shoe's rounds are `log[start:end]`, and its counts run from `lowest` to `highest`.
        start, lowest, highest = end, COUNTS, 0
        bets = luck = payouts = squares = side_win = 0.0
        played = hands = side_bets = 0
        while end < len(log) and log[end].shoe == log[start].shoe:
            line = log[end]
            end += 1
            played += line.bet > 0
            hands += line.hands
            bets += line.bet
            luck += line.bet * line.luck
            payout = line.bet * line.result
            if line.side_bets:
                side_bets += line.side_bets
                side_win += side_stake * (float(line.side_result) - float(line.side_luck))
                payout += side_stake * float(line.side_result)
                luck += side_stake * float(line.side_luck)
            payouts += payout
            squares += payout**2
            at = this_shoe[line.count]
            at[TIMES] += 1
            at[DEALT] += line.hands > 0
            at[STAKES] += line.bet
            at[RESULT] += line.result - line.luck
            lowest, highest = min(lowest, line.count), max(highest, line.count)

        row = per_shoe[log[start].shoe - log[0].shoe]
        row[ROUNDS], row[BETS], row[WIN] = end - start, bets, payouts - luck
        row[PAYOUT], row[PAYOUT_SQUARED] = payouts, squares
        row[PLAYED], row[HANDS] = played, hands
        row[SIDE_BETS], row[SIDE_WIN] = side_bets, side_win
        row[DEPARTURES if log[end - 1].leaves else SHUFFLES] = 1
        for count in range(lowest, highest + 1):
            at = this_shoe[count]
            shoe_totals = at[TIMES], at[DEALT], at[STAKES], at[RESULT], float(end - start)
            at[TIMES] = at[DEALT] = at[STAKES] = at[RESULT] = 0
            for one in range(PER_COUNT):
                sums[count, one] += shoe_totals[one]
                for other in range(PER_COUNT):
                    products[count, one, other] += shoe_totals[one] * shoe_totals[other]
