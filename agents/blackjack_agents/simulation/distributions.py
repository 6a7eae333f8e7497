"""The few distributions that results need. SciPy would add a third to the light install's size."""

import functools
import math
from collections.abc import Callable

from blackjack_agents.simulation.estimate import Z_95


def normal_cdf(z: float) -> float:
    """Unlike `statistics.NormalDist`'s, it is accurate far into the lower tail."""
    return math.erfc(-z / math.sqrt(2)) / 2


def scaled_normal_cdf(exponent: float, z: float) -> float:
    """`exp(exponent) * normal_cdf(z)`, even where one factor is beyond the range of a float."""
    import mpmath

    return float(mpmath.exp(exponent) * mpmath.ncdf(z)) if math.isfinite(z) else math.nan


def root_between(function: Callable[[float], float], low: float, high: float) -> float:
    import mpmath

    return float(mpmath.findroot(lambda x: function(float(x)), (low, high), "bisect", verify=False))


@functools.cache
def student_95(freedom: int) -> float:
    """The t at which P(|T| > t) = I(freedom / (freedom + t * t); freedom / 2, 1 / 2) is 5%."""
    import mpmath

    def beyond(t: float) -> float:
        return float(mpmath.betainc(freedom / 2, 0.5, 0, freedom / (freedom + t * t), True))

    return root_between(lambda t: beyond(t) - 0.05, Z_95, 13) if freedom else math.nan


def wilson_interval(events: int, trials: int) -> tuple[float, float]:
    """At 95%, for a chance: (k + z^2 / 2 ± z * sqrt(k * (n - k) / n + z^2 / 4)) / (n + z^2)."""
    middle, size = events + Z_95**2 / 2, trials + Z_95**2
    reach = Z_95 * math.sqrt(events * (trials - events) / trials + Z_95**2 / 4)
    low = (middle - reach) / size if events else 0.0
    high = (middle + reach) / size if events < trials else 1.0
    return low, high
