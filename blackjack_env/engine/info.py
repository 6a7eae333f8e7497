"""The `info` that comes with an observation."""

from collections.abc import Sequence
from typing import Any

from blackjack_env.support.array_types import Masks

ROUND_KEYS = ("illegal_action", "payout", "round_over")
"""The keys that say what a step did. The others say how the table stands after it."""
INFO_KEYS = ("action_mask", "running_count", "true_count", *ROUND_KEYS)


def info_of(mask: Masks, outcome: Sequence[Any]) -> dict[str, Any]:
    """From a mask and the fields of an `Outcome`: one table's values, or a batch's arrays."""
    _reward, _terminated, _truncated, illegal, round_over, payout, running, true = outcome
    return {
        "action_mask": mask,
        "running_count": running,
        "true_count": true,
        "illegal_action": illegal,
        "payout": payout,
        "round_over": round_over,
    }
