"""The betting environment's tables, where one step is a whole round."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blackjack_env.engine.actions import checked_actions
from blackjack_env.engine.policy import Asker, Policy, as_seen_by, checked_policy, seated
from blackjack_env.engine.tables import Pit
from blackjack_env.game.settings import Settings
from blackjack_env.kernel import single_moves
from blackjack_env.kernel.codes import FIRST_BET, LOOK, SKIP, Job, Phase


class DelegatingPit(Pit):
    """Takes the bets, and has `player` play the cards from a view of the same tables."""

    def __init__(self, settings: Settings, size: int, player: Policy) -> None:
        super().__init__(settings, size, Job.BET)
        checked_policy("player", player)
        # The player makes no bets here, so it need not fit this table's.
        its_bets = getattr(player, "env_keywords", {}).get("bets", settings.bets)
        player = seated(player, settings.changed(bets=its_bets))
        self.ask = Asker(player)
        strategy = getattr(player, "strategy", None)
        view = dataclasses.replace(as_seen_by(player, settings), illegal="fallback")
        self.inner = Pit(view, size, Job.BET_AND_PLAY if strategy is None else Job.BET, strategy)
        self.inner.games["viewer"] = 1

    def run_kernel(self) -> None:
        inner = self.inner
        inner.tables = self.tables
        inner.actions[:] = self.actions
        self._recount(inner)
        inner.run_kernel()
        stepped = self.actions != SKIP
        reward, illegal = inner.reports["reward"].copy(), inner.reports["illegal"].copy()
        phases = self.tables["phase"]
        while len(waiting := np.flatnonzero((phases > Phase.BET) & (phases < Phase.OVER))):
            inner.actions[:] = SKIP
            inner.actions[waiting] = self._plays(waiting)
            inner.run_kernel()
            reward[waiting] += inner.reports["reward"][waiting]
            illegal[waiting] |= inner.reports["illegal"][waiting]
        inner.reports["reward"], inner.reports["illegal"] = reward, illegal

        self.reports.view(np.uint8)[:] = inner.reports.view(np.uint8)
        self._recount(self)
        self.actions[:] = np.where(stepped, LOOK, SKIP)
        super().run_kernel()

    def _recount(self, pit: Pit) -> None:
        """Switch the tables' running count to this pit's system, if the two differ."""
        if self.inner.settings.count != self.settings.count:
            single_moves.recount(self.tables, pit.games)

    def _plays(self, waiting: NDArray[np.int64]) -> Any:
        inner = self.inner
        plays, _ = self.ask(
            inner.observations[waiting], inner.masks[waiting, :FIRST_BET], None, None
        )
        return checked_actions(plays, len(waiting), self.inner.choices)
