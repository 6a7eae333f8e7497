"""An agent in a seat at a table that is played one move at a time."""

import numpy as np

from blackjack_env.engine.actions import checked_actions
from blackjack_env.engine.policy import Guest, Policy, as_seen_by
from blackjack_env.engine.tables import OneTable, hashed
from blackjack_env.game.settings import Settings


class Eyes:
    """One agent's view of the table, with its own observation, count and memory."""

    def __init__(
        self, agent: Policy, table: OneTable, settings: Settings, viewer: int, seed: int
    ) -> None:
        self.agent = agent
        self._own = Guest(agent).seeded(hashed(seed, viewer)).seated(settings)
        view, version = as_seen_by(self._own, settings), self._own.env_version or 0
        self._table = OneTable(view.changed(hands=1), table, viewer=viewer, version=version)
        self.forget()

    def forget(self) -> None:
        self.state, self.new_shoe = None, True

    def choose(self, place: int) -> int:
        (seen, mask), starts = self._table.look(place), np.array([self.new_shoe])
        answer, self.state = self._own.predict(seen, self.state, starts, True, mask)
        self.new_shoe, self._seen = False, seen
        actions = checked_actions(np.ravel(answer), 1, self._table.choices)
        if self._table.settings.illegal == "raise":
            self._table.refuse_illegal(actions)
        return int(actions[0])

    def hands(self) -> int | None:
        """On how many spots its last bet goes, if that is its own choice."""
        hands = self._own.hands_for(self._seen)
        return None if hands is None else int(hands[0])
