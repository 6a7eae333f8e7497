"""What all agents that learned from reward have in common."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

from blackjack_agents.agent import Agent
from blackjack_env.game.settings import Settings


class TrainedAgent(Agent):
    """An agent that learned from reward, as `load` gives it from a run or a saved agent.

    It is a table of hands or a set of networks. Neither needs torch.
    """

    def __init__(
        self, name: str, settings: Settings, training: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(name, settings)
        self.training = dict(training or {})
        """How it was made: seed, recipe and settings."""
        self.trained_at = settings
        """The table that it learned at, wherever it is seated now."""

    def fits(self, observation: str) -> bool:
        """Only the kind of observation that it was trained on does."""
        return observation == self.settings.observation

    def seated(self, settings: Settings) -> Self:
        """A copy at that table. It warns of rules or a spread that it was not trained at."""
        own = self.trained_at
        suits = settings.rules == own.rules and self._suits_the_bets(settings)
        moved = (settings.rules, settings.bets) != (self.settings.rules, self.settings.bets)
        if moved and not suits:
            warnings.warn(
                f"{self.name} was trained at {own.rules} with bets={own.bets}, and may do badly at "
                f"{settings.rules} with bets={settings.bets}; train one for this table",
                stacklevel=2,
            )
        return super().seated(settings)

    def _suits_the_bets(self, settings: Settings) -> bool:
        return True
