"""The betting environment's tables, where one step is a whole round."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blackjack_env.kernel import by_hand
from blackjack_env.kernel.codes import FIRST_BET, LOOK, SKIP, Job, Phase
from blackjack_env.pit import Pit
from blackjack_env.policy import Policy, as_seen_by, checked_policy, takes_masks
from blackjack_env.settings import Settings


def nearest_bets(amounts: ArrayLike, bets: tuple[float, ...]) -> NDArray[np.int64]:
    """The action that makes the allowed bet nearest to each amount."""
    allowed = np.array(bets)
    return np.asarray(FIRST_BET + np.searchsorted((allowed[1:] + allowed[:-1]) / 2, amounts))


def spread(actions: Any, bets: tuple[float, ...]) -> Any:
    """From -1 for the smallest bet to 1 for the largest."""
    return bets[0] + (actions + 1) / 2 * (bets[-1] - bets[0])


class DelegatingPit(Pit):
    """Takes the bets, and has `player` play the cards from a view of the same tables."""

    def __init__(self, settings: Settings, size: int, player: Policy) -> None:
        super().__init__(settings, size, Job.BET)
        self.player = checked_policy("player", player)
        self.masked = takes_masks(player)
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
            by_hand.recount(self.tables, pit.games)

    def _plays(self, waiting: NDArray[np.int64]) -> Any:
        masks = {"action_masks": self.inner.masks[waiting, :FIRST_BET]} if self.masked else {}
        plays, _ = self.player.predict(
            self.inner.observations[waiting], deterministic=True, **masks
        )
        return checked_actions(plays, len(waiting), self.inner.choices)


def checked_actions(actions: ArrayLike, size: int, choices: int) -> NDArray[np.int64]:
    """A batch of discrete actions that is safe to give the kernel."""
    given = np.asarray(actions)
    if given.shape != (size,):
        raise ValueError(
            f"actions must have shape ({size},), one for each table; got {given.shape}"
        )
    if given.dtype.kind not in "iu":
        raise ValueError(
            f"actions must be whole numbers from 0 to {choices - 1}; got {given.dtype}"
        )
    whole = given.astype(np.int64, copy=False)
    if whole.view(np.uint64).max() >= choices:  # negative numbers look huge
        wrong = given[whole.view(np.uint64) >= choices][0]
        raise ValueError(f"action must be a whole number from 0 to {choices - 1}; got {wrong}")
    return whole


def checked_bets(actions: ArrayLike, size: int, bets: tuple[float, ...]) -> NDArray[np.int64]:
    """The betting environment's actions as discrete ones."""
    given = np.asarray(actions)
    if given.size != size or given.dtype.kind not in "iuf" or not np.abs(given).max() <= 1:
        raise ValueError(f"action must be one number from -1 to 1 for each table; got {actions!r}")
    return nearest_bets(spread(given.reshape(size).astype(float), bets), bets)
