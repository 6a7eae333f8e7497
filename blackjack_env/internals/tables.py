"""Batches of tables, what goes into them, and the log of rounds that comes out."""

from blackjack_env.engine.actions import (
    bet_actions,
    checked_actions,
    checked_plays,
    nearest_amounts,
    nearest_bets,
    spread,
)
from blackjack_env.engine.stacked_shoes import Stack, checked_shoe
from blackjack_env.engine.step_meter import (
    EnvDescription,
    StepMeter,
    Totals,
    note_uncounted,
    over_the_budget,
)
from blackjack_env.engine.tables.batch import SHOES_APART, STATE_VERSION, Tables
from blackjack_env.kernel.record_types import Records, allocate, as_records, dtype_of
from blackjack_env.kernel.state import RoundLog

__all__ = [
    "SHOES_APART",
    "STATE_VERSION",
    "EnvDescription",
    "Records",
    "RoundLog",
    "Stack",
    "StepMeter",
    "Tables",
    "Totals",
    "allocate",
    "as_records",
    "bet_actions",
    "checked_actions",
    "checked_plays",
    "checked_shoe",
    "dtype_of",
    "nearest_amounts",
    "nearest_bets",
    "note_uncounted",
    "over_the_budget",
    "spread",
]
