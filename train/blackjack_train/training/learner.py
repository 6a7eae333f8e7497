"""What a run needs of the model that it trains in one stage."""

import math
from abc import ABC, abstractmethod
from typing import Any

from blackjack_agents.players.learned.trained import TrainedAgent

CURVE_POINTS = 8
"""How many times each stage's agent is measured."""


class Learner(ABC):
    """One stage of training: a model, its tables, and the way from it to a NumPy agent."""

    model: Any
    curve_rounds_per_step: float

    def curve_marks(self, steps: int) -> list[int]:
        """The steps after which to measure the agent, in a stage of this many."""
        return [math.ceil(steps * point / CURVE_POINTS) for point in range(1, CURVE_POINTS + 1)]

    @abstractmethod
    def schedule(self) -> None:
        """Set what changes over the stage, before each rollout."""

    def saved_model(self) -> Any:
        """The model as its zip holds it."""
        return self.model

    @abstractmethod
    def agent(self) -> TrainedAgent: ...
