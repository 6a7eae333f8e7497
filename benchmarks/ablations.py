"""The ablations in docs/results.md."""

from typing import Any

from blackjack_train import sweep
from blackjack_train.training.sweep import SweepRow

SEEDS = (0, 1, 2)
ROUNDS = 10_000_000

RECIPES: dict[str, Any] = {
    "quick": "quick",
    "count shown": {"observation": "count"},
    "count hidden": {"observation": "basic"},
    "payout reward": {"reward": "payout"},
    "DQN player": "dqn",
    "one model for both jobs": "joint",
}
OUT = "runs/ablations"


def ablations(workers: int) -> list[SweepRow]:
    """Each change to the quick recipe at the default table, then a table with no count."""
    by_recipe = sweep(RECIPES, {"default": None}, SEEDS, OUT, rounds=ROUNDS, workers=workers)
    return by_recipe + _quick({"a shuffle every round": {"penetration": 0}}, SEEDS, workers)


def other_tables(workers: int) -> list[SweepRow]:
    tables = {"two decks, H17": {"decks": 2, "hit_soft_17": True}, "european": "european"}
    return _quick(tables, SEEDS[:1], workers)


def _quick(tables: dict[str, Any], seeds: tuple[int, ...], workers: int) -> list[SweepRow]:
    return sweep({"quick": "quick"}, tables, seeds, OUT, rounds=ROUNDS, workers=workers)
