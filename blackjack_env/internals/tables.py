"""Batches of tables, what goes into them, and the log of rounds that comes out."""

from blackjack_env.engine.actions import (
    checked_actions,
    checked_plays,
    nearest_amounts,
    nearest_bets,
    spread,
)
from blackjack_env.engine.stacked_shoes import Stack, checked_shoe
from blackjack_env.engine.tables.batch import SHOES_APART, STATE_VERSION, Tables
from blackjack_env.kernel.record_types import Records, allocate, as_records, dtype_of
from blackjack_env.kernel.state import RoundLog

__all__ = [
    "SHOES_APART",
    "STATE_VERSION",
    "Records",
    "RoundLog",
    "Stack",
    "Tables",
    "allocate",
    "as_records",
    "checked_actions",
    "checked_plays",
    "checked_shoe",
    "dtype_of",
    "nearest_amounts",
    "nearest_bets",
    "spread",
]
