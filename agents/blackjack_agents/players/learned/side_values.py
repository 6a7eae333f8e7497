"""What a table of hands thinks that a side bet is worth, as a quadratic in the unseen cards.

With n[c] unseen cards of each kind, and N in all, it is the mean worth of two that are drawn:

    value = sum over c and d of worths[c, d] * n[c] * (n[d] - (c == d)) / (N * (N - 1))

That holds a linear count, and also what a lopsided shoe does for pairs and flushes.
"""

import numpy as np

from blackjack_env.kernel.compiler import fastmath_entry
from blackjack_env.support.array_types import Singles

NO_WORTHS = np.zeros((0, 0), np.float32)
"""Those of a table that has learned no side bet, and so makes none."""


@fastmath_entry
def side_value(worths: Singles, unseen: Singles) -> float:
    total = cards = np.float32(0)
    for first in range(len(worths)):
        with_any_other = -worths[first, first]
        for second in range(len(worths)):
            with_any_other += worths[first, second] * unseen[second]
        total += unseen[first] * with_any_other
        cards += unseen[first]
    return float(total / (cards * (cards - 1))) if cards > 1 else -1.0
