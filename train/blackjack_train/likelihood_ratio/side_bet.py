"""Learning a side bet from its payouts, and from the cards that fell in those rounds.

Over many shoes, a round's cards are as if they came from a full one. Say that they leave shares p
of a full shoe, whose own are u. Then, by the ratio of their likelihoods, the mean of

    payout * p[c] / u[c]

is the bet's value once a card of kind c is gone. The same holds for the chance of drawing two
cards. Those values, with none, one and two cards gone, fix the quadratic of `side_value`.
"""

from typing import Annotated, Protocol

import numpy as np

from blackjack_env.kernel.codes import DECK
from blackjack_env.kernel.compiler import inline_fastmath, jit
from blackjack_env.observation.side_bet_cards import CardReader, read_cards
from blackjack_env.support.array_types import Floats, Observations, Singles

HALVES = 2
"""Alternate rounds are summed apart, so that what they agree on can be told from noise."""
FEWEST_ROUNDS = 1000
CAUTION = 2
"""The value of a full shoe is taken to be so many standard errors under its estimate."""

# With y = (how many of each kind fell, 1), and n cards left in a full shoe, a half's rows are the
# sums of: payout * y[row] * y / (n * (n - 1)), for each place in y; payout * y / n; and the totals.
_FOR_ONE_CARD, _TOTALS = -2, -1
_ROUNDS, _PAYOUTS, _SQUARES = range(3)


def new_sums(kinds: int) -> Floats:
    return np.zeros((HALVES, kinds + 3, kinds + 1))


class SideMemory(Protocol):
    """What the learner keeps of the side bet at one table."""

    is_made: bool
    unseen: Annotated[Singles, DECK]
    at_the_offer: Annotated[Singles, DECK]


@inline_fastmath
def follow(
    reader: CardReader,
    sums: Floats,
    memory: SideMemory,
    observation: Observations,
    payout: float,
    is_over: bool,
) -> bool:
    """Take in one observation, and say whether it offers the bet, which the learner always makes.

    `payout` is for one unit. It counts if the round `is_over`.
    """
    is_offered = bool(observation[reader.offer] > 0)
    if not (reader.is_tallied or is_offered or is_over):
        return False
    is_known = read_cards(observation, reader, memory.unseen)
    if is_offered:
        memory.is_made = is_known
        for kind in range(reader.kinds):
            memory.at_the_offer[kind] = memory.unseen[kind]
    elif is_over:
        if memory.is_made and is_known:
            _add_round(reader, sums, memory, payout)
        memory.is_made = False
    return is_offered


@jit
def _add_round(reader: CardReader, sums: Floats, memory: SideMemory, payout: float) -> None:
    fell, left = memory.at_the_offer, float(reader.cards)
    for kind in range(reader.kinds):
        fell[kind] -= memory.unseen[kind]
        left -= fell[kind]
        if fell[kind] < 0 or left < 2:  # a shuffle has hidden what fell
            return
    half = sums[int(sums[0, _TOTALS, _ROUNDS] > sums[1, _TOTALS, _ROUNDS])]
    half[_TOTALS, _ROUNDS] += 1
    half[_TOTALS, _PAYOUTS] += payout
    half[_TOTALS, _SQUARES] += payout * payout
    for row in range(reader.kinds + 1):
        if times := fell[row] if row < reader.kinds else 1.0:
            half[_FOR_ONE_CARD, row] += payout * times / left
            weight = payout * times / (left * (left - 1))
            half[row, reader.kinds] += weight
            for kind in range(reader.kinds):
                half[row, kind] += weight * fell[kind]


def learned_worths(sums: Floats, full_shoe: Singles) -> Singles:
    """The worths for `side_value`. With too few rounds to go on, the bet is taken to lose.

    Their linear part and their quadratic part are each shrunk to the share that is not noise:
    the product of the two halves' estimates, over the square of their mean.
    """
    rounds, payouts, squares = (
        sums[:, _TOTALS, : _SQUARES + 1].sum(axis=0) if len(full_shoe) else (0, 0, 0)
    )
    if rounds < FEWEST_ROUNDS:
        return np.full((len(full_shoe),) * 2, -1, np.float32)
    shoe = full_shoe.astype(float)
    weights, worths = np.outer(shoe, shoe), np.zeros((len(shoe), len(shoe)))
    for one, other in zip(*(_parts(_worths(half, shoe), shoe) for half in sums), strict=True):
        mean = (one + other) / 2
        share = (weights * one * other).sum() / ((weights * mean**2).sum() or 1)
        worths += max(share, 0) * mean
    mean_payout = payouts / rounds
    level = mean_payout - CAUTION * np.sqrt(max(squares / rounds - mean_payout**2, 0) / rounds)
    return np.asarray(worths + level - (_pair_chances(shoe) * worths).sum(), np.float32)


def _pair_chances(shoe: Floats) -> Floats:
    return np.asarray((np.outer(shoe, shoe) - np.diag(shoe)) / (shoe.sum() * (shoe.sum() - 1)))


def _worths(sums: Floats, shoe: Floats) -> Floats:
    """Half the second differences of value * N * (N - 1), as cards leave the full shoe."""
    cards, rounds = shoe.sum(), sums[_TOTALS, _ROUNDS]
    left = np.column_stack([-np.eye(len(shoe)), shoe])  # times y, it is what is left of each kind
    products = sums[:_FOR_ONE_CARD]
    pairs_left = left @ products @ left.T - np.diag(left @ products[-1])
    chances = _pair_chances(shoe)
    two_gone = pairs_left / np.where(chances, chances, 1) * (cards - 2) * (cards - 3)
    one_gone = left @ sums[_FOR_ONE_CARD] / (shoe.clip(1) / cards) * (cards - 1) * (cards - 2)
    none_gone = sums[_TOTALS, _PAYOUTS] * cards * (cards - 1)
    worths = (two_gone - np.add.outer(one_gone, one_gone) + none_gone) / (2 * rounds)
    # Any worth will do for two cards that the shoe does not have.
    with_any_other = (chances * worths).sum(axis=1) / chances.sum(axis=1).clip(1e-300)
    return np.asarray(np.where(chances, worths, with_any_other))


def _parts(worths: Floats, shoe: Floats) -> tuple[Floats, Floats]:
    """The linear part and the quadratic part, each with a mean of zero."""
    shares = shoe / shoe.sum()
    by_card = worths @ shares - (mean := shares @ worths @ shares)
    linear = np.add.outer(by_card, by_card)
    return linear, worths - linear - mean
