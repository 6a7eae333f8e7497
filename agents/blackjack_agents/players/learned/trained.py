"""Agents that learned from reward."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from blackjack_agents.agent import Agent, Amounts
from blackjack_agents.players.baselines import basic
from blackjack_agents.players.learned.networks import Memory, Perceptron, best_legal
from blackjack_env.engine.layouts import Layout
from blackjack_env.engine.observation import Sight
from blackjack_env.engine.policy import Prediction, State
from blackjack_env.game.settings import Settings
from blackjack_env.kernel import features
from blackjack_env.kernel.codes import FIRST_BET
from blackjack_env.support.arrays import Flags, Integers, Singles


class TrainedAgent(Agent):
    """An agent that learned from reward, as `load` gives it from a run or a saved agent.

    It has a network that plays the cards and another that bets, and either may be missing.
    With no `player` it plays basic strategy, and with no `bettor` it bets the minimum, unless the
    player has an output for each bet too. With a `memory`, the bettor reads that in place of the
    observation. A table of hands is a subclass, with no networks. None of them needs torch.
    """

    def __init__(
        self,
        name: str,
        settings: Settings,
        player: Perceptron | None = None,
        bettor: Perceptron | None = None,
        memory: Memory | None = None,
        training: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(name, settings)
        self.player, self.bettor, self.memory = player, bettor, memory
        self.training = dict(training or {})
        """How it was made: seed, recipe and settings."""
        self.has_memory = memory is not None
        self._trained_at = settings
        self._basic = basic(settings)
        self._width = Layout(settings.observation).width
        self._joint = player is not None and len(player.layers[-1][1]) > FIRST_BET

    def fits(self, observation: str) -> bool:
        """Only the kind of observation that it was trained on does."""
        return observation == self.settings.observation

    def play(self, sight: Sight, legal: Flags) -> Integers:
        if self.player is None:
            return self._basic.play(sight, legal)
        if self._joint and self._unit != 1:
            sight = sight.with_bets(sight.bet / self._unit, self._trained_at)
        return best_legal(self.player(sight.rows[:, : self._width]), legal)

    def bet(self, sight: Sight) -> Amounts | None:
        rows = sight.rows[:, : self._width]
        if self.player and self._joint:
            favourites = self.player(rows)[:, FIRST_BET:].argmax(axis=1)
            return np.asarray(np.take(self.settings.bets, favourites))
        return self._unit * self.bettor(rows)[:, 0] if self.bettor and not self.memory else None

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        """`predict` for a checked batch. The state is its memory, if it has one."""
        actions, _ = super().choose(sight, masks, None, starts)
        if not (self.memory and self.bettor):
            return actions, None

        # The memory takes one step a round, so cards shown during play wait for the next bet.
        size = self.memory.size
        state = np.zeros((len(masks), 2 * size + 10), np.float32) if state is None else state.copy()
        state[starts | (sight.betting & (sight.depth == 0))] = 0
        hidden, cell, waiting = np.split(state, [size, 2 * size], axis=1)
        waiting += sight.rows[:, features.SHOWN.columns]
        if len(rows := np.flatnonzero(sight.betting)):
            inputs: Singles = sight.rows[rows, : self._width]
            inputs[:, features.SHOWN.columns], waiting[rows] = waiting[rows], 0
            hidden[rows], cell[rows] = self.memory(inputs, hidden[rows], cell[rows])
            amounts = self._unit * self.bettor(hidden[rows])[:, 0]
            actions[rows] = self.bet_actions(amounts, Sight(inputs), masks[rows])
        return actions, state

    @property
    def _unit(self) -> float:
        """The money, at this table, in a bet of 1 in training."""
        return self.settings.smallest_bet / self._trained_at.smallest_bet

    def seated(self, settings: Settings) -> Self:
        """A copy at that table. It warns of rules or a spread that it was not trained at."""
        own = self._trained_at
        other_bets = not settings.bets_like(own) and (self.bettor or self._joint)
        if other_bets and self._joint:
            raise ValueError(f"{self.name} has one output for each of bets={own.bets}; use those")
        moved = (settings.rules, settings.bets) != (self.settings.rules, self.settings.bets)
        if moved and (settings.rules != own.rules or other_bets):
            warnings.warn(
                f"{self.name} was trained at {own.rules} with bets={own.bets}, and may do badly at "
                f"{settings.rules} with bets={settings.bets}; train one for this table",
                stacklevel=2,
            )
        agent = super().seated(settings)
        agent._basic = basic(agent.settings)
        return agent
