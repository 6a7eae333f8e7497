"""The ablations in docs/results.md."""

from typing import Any

from blackjack_train import sweep
from blackjack_train.sweeping import SweepRow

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
TABLES: dict[str, Any] = {
    "two decks, H17": {"decks": 2, "hit_soft_17": True},
    "european": "european",
    "a shuffle every round": {"penetration": 0},
}


def ablations(out: str = "runs/ablations", workers: int = 2) -> list[SweepRow]:
    """Each change to the quick recipe at the default table, then that recipe at other tables."""
    by_recipe = sweep(RECIPES, {"default": None}, SEEDS, out, rounds=ROUNDS, workers=workers)
    return by_recipe + sweep({"quick": "quick"}, TABLES, SEEDS, out, rounds=ROUNDS, workers=workers)
