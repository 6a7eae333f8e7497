"""Estimates that carry their standard errors through arithmetic."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from blackjack_env.support.array_types import Floats

Z_95 = 1.959963984540054
FEWEST_SAMPLES = 400
"""The fewest that give an interval. A counter's shoes are so skewed that 100 cover only 92%."""
_NO_ENDS = math.nan, math.nan

Formula = Callable[[Floats], float]


@dataclass(frozen=True)
class Estimate:
    """A value and its standard error. It can be formatted, and multiplied by a number.

    >>> print(f"{Estimate(32.71, 0.42):.1f}")
    32.7 ± 0.4
    """

    value: float
    """The best guess."""
    se: float
    """Its standard error, in the same units."""
    _ends: tuple[float, float] | None = field(default=None, repr=False, compare=False)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval; NaN at both ends if there is too little to go on."""
        return self._ends or (self.value - Z_95 * self.se, self.value + Z_95 * self.se)

    @property
    def has_interval(self) -> bool:
        """Whether there is enough to go on. If not, `se` is only a rough guide."""
        return not math.isnan(self.interval[0])

    def bounded_by(self, base: "Estimate", curve: Callable[[float], float]) -> "Estimate":
        """This estimate, which is a monotone `curve` of `base`, with the curve of its interval."""
        low, high = sorted(map(curve, base.interval)) if base.has_interval else _NO_ENDS
        return Estimate(self.value, self.se, (low, high))

    def __mul__(self, factor: float) -> "Estimate":
        low, high = sorted(end * factor for end in self.interval)
        return Estimate(self.value * factor, self.se * abs(factor), (low, high))

    def __format__(self, style: str) -> str:
        if not math.isfinite(self.value):
            return "n/a"
        error = format(self.se, style.lstrip("+")) if self.has_interval else "?"
        return f"{self.value:{style}} ± {error}"

    def to_json(self) -> dict[str, Any]:
        """`value`, `se` and `interval`, with None for whatever is not finite."""
        low, high = map(finite, self.interval)
        return {"value": finite(self.value), "se": finite(self.se), "interval": [low, high]}


def rough_if(too_little: bool, estimate: Estimate) -> Estimate:
    """The estimate, with no interval if there is `too_little` to go on."""
    return Estimate(estimate.value, estimate.se, _NO_ENDS) if too_little else estimate


def mean_of_independent(estimates: Sequence[Estimate]) -> Estimate:
    count = len(estimates)
    error = math.hypot(*(one.se for one in estimates)) / count
    mean = Estimate(sum(one.value for one in estimates) / count, error)
    return rough_if(not all(one.has_interval for one in estimates), mean)


def finite(value: float) -> float | None:
    """JSON has no infinity and no NaN."""
    return value if math.isfinite(value) else None


def from_sums(formula: Formula, sums: Floats, products: Floats, samples: int) -> Estimate:
    """A smooth function of sums over independent samples, with its error by the delta method.

    The variance of f(sums) is g' C g, where C is the covariance of the sums and g is the gradient
    of f, which is found by central differences. `products` is the sum of each sample's outer
    product with itself.
    """
    with np.errstate(all="ignore"):
        value = float(formula(sums))
        if samples < 2:
            return Estimate(value, math.nan)
        covariance = (products - np.outer(sums, sums) / samples) * samples / (samples - 1)
        # Each sum is moved by a small part of its own standard error, and never by nothing.
        steps = 1e-4 * np.sqrt(np.maximum(np.diag(covariance), 0)) + 1e-9 * np.abs(sums)
        slopes = np.array([formula(sums + step) - formula(sums - step) for step in np.diag(steps)])
        slopes = np.where(steps > 0, slopes / (2 * steps), 0)
        estimate = Estimate(value, float(np.sqrt(np.maximum(slopes @ covariance @ slopes, 0))))
    return rough_if(samples < FEWEST_SAMPLES, estimate)


def too_sparse(total: float, squares: float, fewest: int = FEWEST_SAMPLES // 2) -> bool:
    """Whether a sum over samples, given with the sum of their squares, rests on a few of them.

    The effective number of samples is total**2 / squares.
    """
    return bool(total**2 <= fewest * squares)
