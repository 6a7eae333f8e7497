"""The exact best play for the unseen cards."""

from collections.abc import Iterator

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.solver.hands import ActionValues, UpcardSolver, decision_values
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.internals.codes import Action
from blackjack_env.observation.sight import Sight
from blackjack_env.support.array_types import Flags, Integers


class OptimalAgent(Agent):
    """Solves every decision, from the `composition` observation. It bets the minimum."""

    affordable_rounds = 250_000

    def __init__(self, settings: Settings) -> None:
        super().__init__("optimal", settings.changed(observation="composition"))

    def play(self, sight: Sight, legal: Flags) -> Integers:
        rules = self.settings.rules
        solved = solve_each(rules, sight, legal, sight.unseen(rules.cards))
        return np.array([max(values, key=values.__getitem__) for values in solved], np.int64)


def solve_each(
    rules: Rules, sight: Sight, legal: Flags, unseen: np.ndarray
) -> Iterator[ActionValues]:
    columns = sight.upcard, sight.total, sight.soft, sight.pair, sight.splits, sight.cards
    hands = zip(*(column.tolist() for column in columns), strict=True)
    for (upcard, total, soft, pair, *held), mask, shoe in zip(hands, legal, unseen, strict=True):
        actions = [action for action in Action if mask[action]]
        against = UpcardSolver(rules, upcard)
        yield decision_values(against, shoe.astype(float), total, soft, pair, actions, *held)
