"""An agent in a seat at a table that is played one move at a time."""

import numpy as np

from blackjack_env.engine.actions import checked_actions
from blackjack_env.engine.policy import Policy, PredictAdapter, as_seen_by
from blackjack_env.engine.tables.move_by_move import OneTable
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.features import V1_EXTENT
from blackjack_env.support.seeds import derive_seed


class SeatedAgent:
    """One agent's view of the table, with its own observation, count and memory."""

    def __init__(
        self, agent: Policy, table: OneTable, settings: Settings, viewer: int, seed: int
    ) -> None:
        self.agent = agent
        self._own = PredictAdapter(agent).seeded(derive_seed(seed, viewer)).seated(settings)
        view = as_seen_by(self._own, settings).changed(hands=1)
        self._table = OneTable(view, table, viewer=viewer, version=self._own.env_version or 0)
        self.forget()

    def forget(self) -> None:
        """Start its memory afresh, as at a shuffle."""
        self.state = None
        self.new_shoe = True

    def choose(self, place: int) -> int:
        seen, mask = self._table.look(place)
        if self._table.settings.episode == "trip":  # its money may be endless; -v0 clips nothing
            seen[:, -1] = np.minimum(seen[:, -1], V1_EXTENT.bankroll)
        starts = np.array([self.new_shoe])
        answer, self.state = self._own.predict(seen, self.state, starts, True, mask)
        self.new_shoe = False
        self._seen = seen
        actions = checked_actions(np.ravel(answer), 1, self._table.choices)
        if self._table.settings.illegal == "raise":
            self._table.refuse_illegal(actions)
        return int(actions[0])

    def hands(self) -> int | None:
        """On how many spots its last bet goes, if that is its own choice."""
        hands = self._own.hands_for(self._seen)
        return None if hands is None else int(hands[0])
