"""Named tasks for comparing learners. A released task never changes; a new one gets a new name."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class Landmark(NamedTuple):
    """What an agent wins at a task, in units a round, by `python -m benchmarks.tasks`."""

    agent: str
    win: float
    se: float
    """The standard error of `win`."""


@dataclass(frozen=True)
class Task:
    """`gym.make(task.id, **task.keywords)` is its environment. The aim is to win the most."""

    name: str
    tests: str
    """The skill that the task tests, in a few words."""
    id: str
    keywords: Mapping[str, Any]
    steps: int
    """The budget for training."""
    lowest: Landmark
    """The agent whose win is the floor."""
    basic: Landmark
    """Basic strategy with a flat bet, for comparison."""
    highest: Landmark
    """The agent whose win is the ceiling."""
    exact: bool = False
    """Whether the ceiling is the true optimum. Otherwise it is the best that is known."""

    @property
    def floor(self) -> float:
        """The win, in units a round, that scores 0."""
        return self.lowest.win

    @property
    def ceiling(self) -> float:
        """The win, in units a round, that scores 1."""
        return self.highest.win

    def score(self, win: float) -> float:
        """(win - floor) / (ceiling - floor), or 0 for a win that is under the floor."""
        return max(win - self.floor, 0) / (self.ceiling - self.floor)


_FULL = "CountingBlackjack-v1"
_PLAY = "CountingBlackjackPlay-v1"
_BET = "CountingBlackjackBet-v1"
_BETS = (1, 12)  # to win the most, no bet between them is ever the best
_STEPS = 5_000_000

_DEALER = Landmark("dealer", -0.05682, 0.00004)
_BASIC = Landmark("basic", -0.00355, 0.00003)
_BASIC_ON_TRIPS = Landmark("basic", -0.00357, 0.00003)

_TASKS = (
    Task(
        "play-v1",
        "playing the cards, from a fresh shoe",
        _PLAY,
        {"observation": "composition", "penetration": 0},
        _STEPS,
        Landmark("dealer", -0.05678, 0.00003),
        Landmark("basic", -0.003335, 0.000003),
        Landmark("optimal", -0.003303, 0),
        exact=True,
    ),
    Task(
        "bet-v1",
        "betting on a count",
        _BET,
        {"observation": "count", "bets": _BETS},
        _STEPS,
        _BASIC,
        _BASIC,
        Landmark("bold-basic-count", 0.0314, 0.0002),
    ),
    Task(
        "count-v1",
        "betting and playing on a count",
        _FULL,
        {"observation": "count", "bets": _BETS},
        _STEPS,
        _DEALER,
        _BASIC,
        Landmark("bold-count", 0.0390, 0.0002),
    ),
    Task(
        "composition-v1",
        "betting and playing on the share of every rank",
        _FULL,
        {"observation": "composition", "bets": _BETS},
        _STEPS,
        _DEALER,
        _BASIC,
        Landmark("bold-composition", 0.0487, 0.0002),
    ),
    Task(
        "memory-v1",
        "betting from memory, with only the cards shown",
        _BET,
        {"observation": "cards", "episode": "shoe", "bets": _BETS},
        _STEPS,
        _BASIC,
        _BASIC,
        Landmark("bold-basic-composition", 0.0333, 0.0002),
    ),
    Task(
        "bankroll-v1",
        "betting money that can be lost",
        _BET,
        {"observation": "count", "episode": "trip", "bankroll": 100, "max_rounds": 1000},
        _STEPS,
        _BASIC_ON_TRIPS,
        _BASIC_ON_TRIPS,
        Landmark("bold-basic-count", 0.0169, 0.0002),
    ),
)

TASKS: Mapping[str, Task] = {task.name: task for task in _TASKS}
"""The benchmark's tasks by name. `gym.make(task.id, **task.keywords)` makes one."""
