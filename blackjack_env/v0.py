"""How the -v0 environments differ from -v1's, apart from their layout. Nothing here may change."""

from collections.abc import Sequence
from typing import Any

from blackjack_env.base import BaseEnv
from blackjack_env.batches.tables import Tables
from blackjack_env.batches.views import ROUND_KEYS
from blackjack_env.game.descriptions import counts_in_words
from blackjack_env.game.settings import Settings
from blackjack_env.observation.released import V0
from blackjack_env.support.array_types import Masks


def _step_info(mask: Masks, outcome: Sequence[Any]) -> dict[str, Any]:
    """It has no `round_over`, and has `payout` only when a round ends."""
    _reward, _terminated, _truncated, illegal, round_over, payout, _side, running, true = outcome
    info = {
        "action_mask": mask,
        "running_count": running,
        "true_count": true,
        "illegal_action": illegal,
    }
    if round_over:
        info["payout"] = payout
    return info


def _reset_info(mask: Masks, outcome: Sequence[Any]) -> dict[str, Any]:
    return {"action_mask": mask, "running_count": outcome[-2], "true_count": outcome[-1]}


class AsV0(BaseEnv):
    """Makes a -v1 environment into its -v0, when it comes first among a class's bases."""

    version = V0
    step_info = staticmethod(_step_info)
    reset_info = staticmethod(_reset_info)

    def _new_tables(self, size: int, listed: list[Settings], sampled: bool) -> Tables:
        if len(listed) > 1 or listed[0].hands > 1 or listed[0].observe_rules or listed[0].goal:
            raise ValueError("hands, goal, observe_rules and a list of rules are for -v1")
        if listed[0].rules.is_a_variant:
            raise ValueError("the rules of Free Bet and Spanish 21 are for -v1")
        listed[0].rules.refuse_a_side_bet("-v0")
        return super()._new_tables(size, listed, sampled)

    def _counts_in_words(self, running: float, true: float) -> str:
        """-v0 renders a true count even for an unbalanced system."""
        return counts_in_words(running, true, balanced=True)


def trim_vector_reset_info(info: dict[str, Any]) -> None:
    """Turn the info of a -v1 vector's reset into -v0's."""
    for key in ROUND_KEYS:
        del info[key], info[f"_{key}"]


def trim_vector_step_info(info: dict[str, Any]) -> None:
    """Turn the info of a -v1 vector's step into -v0's. `_key` flags the tables that have `key`."""
    info["_payout"] = info.pop("round_over")
    del info["_round_over"]
    if "final_info" in info:  # those tables were reset in this step, and a reset has no such key
        info["_illegal_action"] &= ~info["_final_info"]
        trim_vector_step_info(info["final_info"])
