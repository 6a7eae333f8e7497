"""What the single and the vector environments have in common."""

import warnings
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from blackjack_env._support import checks
from blackjack_env.engine import observation
from blackjack_env.engine.actions import checked_actions, checked_bets
from blackjack_env.engine.delegated_play import DelegatedTables
from blackjack_env.engine.layouts import observation_space
from blackjack_env.engine.tables import V1_SHOES, Tables
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import Job
from blackjack_env.render.scene import scene_of
from blackjack_env.render.text import RENDER_MODES, Frame, draw

RESEEDS_BEFORE_WARNING = 5


class OnTables:
    """The settings, spaces and pictures of an environment with `size` tables."""

    job: ClassVar[Job] = Job.BET_AND_PLAY
    version: ClassVar[int] = 0
    render_mode: str | None

    def _open(self, size: int, render_mode: str | None, keywords: dict[str, Any]) -> None:
        if render_mode is not None:
            checks.one_of("render_mode", render_mode, RENDER_MODES)
        self.render_mode = render_mode
        player = keywords.pop("player", None) if self.job == Job.BET else None
        if self.version and keywords.get("observation") == "cards":
            keywords.setdefault("episode", "shoe")
        self.settings = Settings().changed(**keywords)
        self.rules = self.settings.rules
        self.bets = self.settings.bets
        if self.job == Job.PLAY and self.settings.bankroll:
            checks.number("a trip's bankroll", self.settings.bankroll, 1)
        self.tables = (
            Tables(self.settings, size, self.job, version=self.version)
            if player is None
            else DelegatedTables(self.settings, size, player, self.version)
        )
        self._seeded = False
        self._short_lived_seeds = 0

    def decode(self, observation_: ArrayLike, /) -> dict[str, Any]:
        """An observation, or a batch of them, as a dict in natural units."""
        return observation.decode(observation_, self.settings, self.version)

    def _spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        """For one table."""
        observations = observation_space(self.settings, self.version)
        if self.job == Job.BET:
            return observations, spaces.Box(-1, 1, (1,), np.float32)
        return observations, spaces.Discrete(self.tables.choices)

    def checked_actions(self, actions: ArrayLike) -> NDArray[np.int64]:
        if self.job == Job.BET:
            return checked_bets(actions, len(self.tables), self.bets)
        return checked_actions(actions, len(self.tables), self.tables.choices)

    def _seed(
        self, seed: int | Sequence[int] | None, random: np.random.Generator, stacked: bool
    ) -> None:
        """Start new shoes, from entropy if there is no seed."""
        one_round = self.tables.rounds == 1 and not self.tables.needs_shuffle and not stacked
        seed = int(random.integers(2**63)) if seed is None else seed
        self.tables.seed(seed, offset=V1_SHOES * self.version)
        self._seeded = True
        if self._short_lived_seeds < RESEEDS_BEFORE_WARNING:
            self._short_lived_seeds = self._short_lived_seeds + 1 if one_round else 0
            if self._short_lived_seeds == RESEEDS_BEFORE_WARNING:
                warnings.warn(
                    "reset(seed=...) starts a new shoe, so the count never moves when it is "
                    "called round after round. Seed once, then call reset() with no seed.",
                    stacklevel=3,
                )

    def _require_reset(self) -> None:
        if not self._seeded:
            raise ResetNeeded("call reset() first")

    def _render(self, index: int) -> Frame:
        if self.render_mode is None:
            return None
        self._require_reset()
        others = [f"Seat {at + 1}" for at in range(self.rules.other_players)]
        counts = self.tables.outcome.running_count[index], self.tables.outcome.true_count[index]
        scene = scene_of(self.tables.view(index), self.rules, [*others, "You"], counts)
        return draw(scene, self.render_mode)
