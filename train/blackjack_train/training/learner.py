"""What a run needs of the model that it trains in one stage."""

from abc import ABC, abstractmethod
from typing import Any

from blackjack_agents.players.learned.trained import TrainedAgent


class Learner(ABC):
    """One stage of training: a model, its tables, and the way from it to a NumPy agent."""

    model: Any
    curve_rounds_per_step: float

    @abstractmethod
    def schedule(self) -> None:
        """Set what changes over the stage, before each rollout."""

    @abstractmethod
    def agent(self) -> TrainedAgent: ...
