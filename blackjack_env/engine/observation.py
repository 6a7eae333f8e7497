"""Observations in Python: their features by name."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blackjack_env.engine.layouts import BY_WIDTH, Layout, rescaling, top_bet
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import FULL_SHARES, Action
from blackjack_env.kernel.features import FEATURES
from blackjack_env.support.arrays import Integers, Observations

Column = NDArray[Any]
"""One feature of a batch: flags, whole numbers or reals, as its form says."""

_IN_THE_PHASE = ("legal", "betting", "can_sit_out")


@dataclass(frozen=True)
class Sight:
    """A batch of observations. Each of their features is an attribute, in natural units.

    A feature is an array with a row for each observation. Reading one that this kind of observation
    lacks raises a `ValueError`. In -v1, `bet` is a share of the table's largest.
    """

    rows: Observations
    """The observations as an environment gives them, one to a row. Their width tells their kind."""

    if TYPE_CHECKING:

        def __getattr__(self, feature: str) -> Column: ...

    def only(self, which: ArrayLike) -> "Sight":
        """The rows at these indexes. For a mask, pass `np.flatnonzero(mask)`."""
        return Sight(self.rows.take(np.asarray(which), axis=0))

    @property
    def kind(self) -> str:
        """The `observation` setting that gives such rows, such as "count"."""
        return self._layout.kind

    @property
    def on_a_trip(self) -> bool:
        """Whether the rows have a `bankroll`."""
        return self._layout.trip

    def in_version(self, version: int, settings: Settings) -> "Sight":
        """The same situations at this table, as that version shows them. What -v0 hides is 0."""
        layout = self._layout
        if layout.version == version:
            return self
        factors = rescaling(settings, layout.kind) ** (version - layout.version)
        width = layout._replace(version=version, rules=False).width
        rows = np.zeros((len(self.rows), width), np.float32)
        rows[:, : len(factors)] = self.rows[:, : len(factors)] * factors
        if layout.trip:
            rows[:, -1] = self.rows[:, -1]
        return Sight(rows)

    def narrowed(self, settings: Settings) -> "Sight":
        """The same situations, with only the features that these settings show."""
        have, wanted = self._layout.features, Layout.of(settings, self._layout.version).features
        if have.keys() == wanted.keys():
            return self
        if missing := wanted.keys() - have.keys():
            raise ValueError(f"there is no {min(missing)} in this observation; see env_keywords")
        return Sight(np.hstack([self.rows[:, have[name].slot.columns] for name in wanted]))

    def with_bets(self, amounts: ArrayLike, settings: Settings) -> "Sight":
        """The same hands, as that table would show them with these amounts bet."""
        slot, rows = self._layout.features["bet"].slot, self.rows.copy()
        scale = slot.scale / (top_bet(settings) if self._layout.version else 1)
        rows[:, slot.at] = np.multiply(amounts, scale) * (rows[:, slot.at] > 0)
        return Sight(rows)

    def unseen(self, cards: int) -> Integers:
        """How many of each value are unseen, in a shoe of this many cards."""
        left = np.rint((1 - self.depth) * cards)
        return np.asarray(np.rint(self.shares * left[:, None]), np.int64)

    def count(self, balanced: bool) -> Observations:
        """The count that a counter acts on: true if the system is balanced, else running."""
        return self.true_count if balanced else self.running_count

    @property
    def _layout(self) -> Layout:
        return Layout.with_width(self.rows.shape[1])

    def _read(self, name: str) -> Column:
        """Rows that a wrapper has widened are taken to start as -v0's do."""
        layout = BY_WIDTH.get(self.rows.shape[1])
        if (feature := (layout.features if layout else FEATURES).get(name)) is None:
            raise ValueError(f"there is no {name} in this observation, which is {layout}")
        at, size, first, scale = feature.slot
        stored = self.rows[:, at if size == 1 else feature.slot.columns]
        if feature.form == "flag":
            return stored > 0
        if feature.form == "one-hot":
            return (stored @ np.arange(first, first + size, dtype=np.float32)).astype(np.int64)
        if feature.form == "share":
            return np.asarray(np.maximum(stored / scale + FULL_SHARES, 0))
        return (stored / scale).astype(np.int64) if feature.form == "whole" else stored / scale


for _name, _one in FEATURES.items():
    setattr(Sight, _name, property(functools.partial(Sight._read, name=_name), doc=_one.meaning))


def encode(settings: Settings, situations: Sequence[Mapping[str, ArrayLike]]) -> Observations:
    """Made-up -v0 observations, to question an agent with. Features that they lack are left out."""
    layout = Layout.of(settings)
    rows = np.zeros((len(situations), layout.width), np.float32)
    for name, (_, form, slot, *_) in layout.features.items():
        if name in situations[0]:
            values = np.array([one[name] for one in situations], float).reshape(len(rows), -1)
            if form == "one-hot":
                values = values == np.arange(slot.size) + slot.first
            rows[:, slot.columns] = (values - (FULL_SHARES if form == "share" else 0)) * slot.scale
    return rows


def decode(observation: ArrayLike, settings: Settings, version: int) -> dict[str, Any]:
    """One observation as plain Python values, or a batch as arrays."""
    rows, layout = np.asarray(observation, np.float32), Layout.of(settings, version)
    if rows.ndim not in (1, 2) or rows.shape[-1] != layout.width:
        raise ValueError(f"observations here have {layout.width} features; got shape {rows.shape}")
    sight = Sight(np.atleast_2d(rows))
    offer, surrender = sight.legal[:, Action.DECLINE], sight.legal[:, Action.SURRENDER]
    stages = [sight.betting & (sight.total > 0), sight.betting, offer & surrender, offer]
    decoded = {"phase": np.select(stages, ["over", "bet", "early-surrender", "insurance"], "play")}
    named = (name for name in layout.features if name not in _IN_THE_PHASE)
    decoded |= {name: getattr(sight, name) for name in named}
    if version:  # a share of the largest is inexact, but the bet was one of these
        bets = np.array([0, 1, *settings.bets], np.float32)
        decoded["bet"] = bets[np.abs(sight.bet[:, None] * top_bet(settings) - bets).argmin(axis=1)]
    if settings.bankroll:
        decoded["bankroll"] = decoded["bankroll"] * settings.bankroll
    return decoded if rows.ndim == 2 else {name: row[0].tolist() for name, row in decoded.items()}
