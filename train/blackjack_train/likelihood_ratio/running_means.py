"""How a row learns. Each weight is a running mean of its own labels, so there is no optimiser."""

from typing import NamedTuple

from blackjack_agents.players.learned.measures import (
    LAST,
    MEASURES,
    PER_ROOT_SHARE,
    ROOT_SHARES,
    ShoeView,
)
from blackjack_agents.players.learned.rows import Row, slopes_at
from blackjack_env.kernel.compiler import inline_fastmath
from blackjack_env.kernel.vectors import UNIT_VECTORS, Vector, load, store, total
from blackjack_env.support.array_types import Floats

FORGETTING = 2.0
"""A rate of FORGETTING / visits weighs the nth label in proportion to n, as early ones are worse.

A level whose labels are all payouts has nothing to forget, and is their plain mean.
"""


PRIOR_VISITS = 5.0
"""Every level starts at zero, as if from this many visits."""


CONTROL_VISITS = 200.0
"""The same for a control variate, which is worse than none until it is known fairly well."""


class Shape(NamedTuple):
    """What one kind of row learns, and how much evidence its weights need before they move."""

    curves: int
    slope_visits: float
    curve_visits: float
    thinness_visits: float
    curve_gain: float
    """Makes a curve's label as large as the error in it."""


@inline_fastmath
def value_and_gradient(row: Row, curves: int, shoe: ShoeView) -> tuple[float, Vector]:
    """The row's value, and its gradient in the measures."""
    z, slopes = load(shoe.measures, 0), slopes_at(row, curves, shoe)
    if curves == MEASURES:  # the products' weights are symmetric, so both factors count alike
        by_factors = slopes - load(row.slopes, 0)
    else:
        by_factors = total(load(row.curves[0], 0) * z) * load(UNIT_VECTORS[LAST], 0)
    return row.level + row.by_thinness * shoe.thinness + total(slopes * z), slopes + by_factors


@inline_fastmath
def controlled(row: Row, error: float, score: Vector) -> float:
    """The error, less the part of it that follows from which cards fell.

    The score has a mean of zero, so this leaves the error's mean as it was, with less noise.
    """
    return error - total(load(row.control, 0) * score)


@inline_fastmath
def update_control(row: Row, controlled_error: float, score: Vector, cards: float) -> None:
    """A step of least squares. Each measure's score has a variance of about one for each card."""
    row.cards += (cards - row.cards) / (row.visits + 1)
    rate = FORGETTING / ((row.visits + CONTROL_VISITS) * max(row.cards, 1.0))
    store(row.control, 0, load(row.control, 0) + rate * controlled_error * score)


@inline_fastmath
def update_row(row: Row, shape: Shape, shoe: ShoeView, error: float, slope_errors: Floats) -> None:
    """Move a row towards one step's labels, given how far its value and its slopes missed them."""
    row.visits += 1
    row.level += (FORGETTING if row.bootstraps else 1) / (row.visits + PRIOR_VISITS) * error
    rate = FORGETTING / (row.visits + shape.thinness_visits)
    row.by_thinness += rate * error * shoe.thinness / max(shoe.thinness * shoe.thinness, 1.0)
    update_slopes(row, shape, shoe, slope_errors)


@inline_fastmath
def update_slopes(row: Row, shape: Shape, shoe: ShoeView, slope_errors: Floats) -> None:
    errors, z = load(slope_errors, 0), load(shoe.measures, 0)
    rate = FORGETTING / (row.visits + shape.slope_visits)
    store(row.slopes, 0, load(row.slopes, 0) + rate * errors)

    rate = shape.curve_gain * FORGETTING / (row.visits + shape.curve_visits)
    errors, z = rate * errors, rate * z
    for curve in range(shape.curves):
        change = shoe.measures[LAST - curve] * errors + slope_errors[LAST - curve] * z
        store(row.curves[curve], 0, load(row.curves[curve], 0) + change)


@inline_fastmath
def as_removals(gradient: Vector, shoe: ShoeView, deck: int) -> Vector:
    """What the cards that fall can tell of a value's gradient in all ten measures.

    Shares sum to 1, so only differences between slopes mean anything. Each slope is taken against
    that of a random unseen card, and weighted by how plentiful its own value is:

        removal[c] = p[c] / u[c] * (gradient[c] - sqrt(u[c]) * sum(gradient * p / sqrt(u)))
    """
    z, roots = load(shoe.measures, 0), load(ROOT_SHARES[deck], 0)
    of_a_random_card = total(gradient * (roots + z))
    return (1 + z * load(PER_ROOT_SHARE[deck], 0)) * (gradient - roots * of_a_random_card)
