"""What `TableDQN` asks of a rule for learning."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackjack_env.support.array_types import Flags, Floats, Integers, Observations


class Transitions(NamedTuple):
    """One step of every table. Fresh hands cost less than old ones, so none is replayed."""

    observations: Observations
    """What each table shows now."""
    outcomes: Observations
    """The same, but with the last observation of any episode that has just ended."""
    rewards: Floats
    """In bets, for each spot."""
    round_over: Flags
    ended: Integers
    """The tables whose episodes ended."""


class Update(ABC):
    """It is told of every step, in order."""

    @property
    def memory(self) -> NDArray[Any]:
        """All that it keeps for the tables beyond their last observations, for a checkpoint."""
        return np.zeros(0, np.uint8)

    @abstractmethod
    def begin(self, observations: Observations) -> None:
        """Take in the first observations after a reset."""

    @abstractmethod
    def choose(self) -> Integers:
        """For each table a play, exploring near ties, or FIRST_BET where a bet is next."""

    @abstractmethod
    def learn(self, step: Transitions) -> None: ...
