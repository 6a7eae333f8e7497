"""For agents that are compiled, or that the kernel plays by itself."""

from blackjack_env.engine.kernel_settings import add_side_count, new_counting, new_strategy
from blackjack_env.kernel.bulk import Arrays, step_and_log
from blackjack_env.kernel.compiler import (
    bound,
    compiler,
    entry,
    fastmath_entry,
    inline_fastmath,
    unshared_entry,
    unshared_fastmath_entry,
)
from blackjack_env.kernel.side_count import adjusted_counts
from blackjack_env.kernel.state import Strategy
from blackjack_env.kernel.strategy import look_up

__all__ = [
    "Arrays",
    "Strategy",
    "add_side_count",
    "adjusted_counts",
    "bound",
    "compiler",
    "entry",
    "fastmath_entry",
    "inline_fastmath",
    "look_up",
    "new_counting",
    "new_strategy",
    "step_and_log",
    "unshared_entry",
    "unshared_fastmath_entry",
]
