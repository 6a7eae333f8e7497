"""Observations in Python: their space, and their features by name."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import DECK, FULL_SHARES, MAX_HANDS, Action
from blackjack_env.kernel.features import FEATURES, KINDS, Extent, Feature

Observations = NDArray[np.float32]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Column = NDArray[Any]
"""One feature of a batch: flags, whole numbers or reals, as its form says."""

WIDTHS = {
    kind: sum(one.slot.size for one in FEATURES.values() if kind in one.kinds) for kind in KINDS
}
"""A trip adds one, and no two kinds are then alike."""

_IN_THE_PHASE = ("legal", "betting", "can_sit_out")


def features_of(settings: Settings) -> dict[str, Feature]:
    held = {name: one for name, one in FEATURES.items() if settings.observation in one.kinds}
    return held | ({"bankroll": FEATURES["bankroll"]} if settings.episode == "trip" else {})


def width(settings: Settings) -> int:
    return WIDTHS[settings.observation] + (settings.episode == "trip")


def kind_of(features: int) -> str:
    """The kind of a bare observation, which only its width can tell."""
    for kind, usual in WIDTHS.items():
        if features - usual in (0, 1):
            return kind
    raise ValueError(f"an observation has {features} features, but the kinds have {WIDTHS}")


def observation_space(settings: Settings) -> spaces.Box:
    low, high = np.zeros((2, width(settings)), np.float32)
    most = _extent(settings)
    for feature in features_of(settings).values():
        for ends, end in zip((low, high), feature.bounds(most), strict=True):
            ends[feature.slot.columns] = np.multiply(end, feature.slot.scale)
    return spaces.Box(low, high)


def _extent(settings: Settings) -> Extent:
    """A dry shoe can gain two decks, and then more cards are unseen than a full one holds."""
    system, decks, bet = settings.count_system, settings.rules.decks + 2, max(settings.bets[-1], 1)
    count = 2 * (decks * np.abs(system.card_tags()).sum() + abs(system.pivot) + 1)
    winnings = (settings.max_rounds or 0) * (2 * MAX_HANDS + settings.rules.blackjack_pays) * bet
    return Extent(
        bet, count, count * DECK, 2 * decks * DECK, 1 + winnings / (settings.bankroll or 1)
    )


@dataclass(frozen=True)
class Sight:
    """A batch of observations. Each of their features is an attribute, in natural units."""

    rows: Observations

    if TYPE_CHECKING:

        def __getattr__(self, feature: str) -> Column: ...

    def only(self, which: ArrayLike) -> "Sight":
        return Sight(self.rows.take(np.asarray(which), axis=0))

    @property
    def kind(self) -> str:
        return kind_of(self.rows.shape[1])

    def unseen(self, cards: int) -> Integers:
        """How many of each value are unseen, in a shoe of this many cards."""
        left = np.rint((1 - self.depth) * cards)
        return np.asarray(np.rint(self.shares * left[:, None]), np.int64)

    def count(self, balanced: bool) -> Observations:
        """The count that a counter acts on: true if the system is balanced, else running."""
        return self.true_count if balanced else self.running_count

    def _read(self, feature: Feature) -> Column:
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
    setattr(Sight, _name, property(functools.partial(Sight._read, feature=_one), doc=_one.meaning))


def encode(settings: Settings, **values: ArrayLike) -> Observations:
    """A made-up observation, to question an agent with. Features that it lacks are left out."""
    row = np.zeros(width(settings), np.float32)
    for name, (_, form, slot, *_) in features_of(settings).items():
        if name in values:
            value = np.asarray(values[name]) - (FULL_SHARES if form == "share" else 0)
            hot = value == np.arange(slot.size) + slot.first
            row[slot.columns] = hot if form == "one-hot" else value * slot.scale
    return row


def decode(observation: ArrayLike, settings: Settings) -> dict[str, Any]:
    """One observation as plain Python values, or a batch as arrays."""
    rows = np.asarray(observation, np.float32)
    if rows.ndim not in (1, 2) or rows.shape[-1] != width(settings):
        raise ValueError(
            f"observations here have {width(settings)} features; got shape {rows.shape}"
        )
    sight = Sight(np.atleast_2d(rows))
    offer, surrender = sight.legal[:, Action.DECLINE], sight.legal[:, Action.SURRENDER]
    stages = [sight.betting & (sight.total > 0), sight.betting, offer & surrender, offer]
    decoded = {"phase": np.select(stages, ["over", "bet", "early-surrender", "insurance"], "play")}
    named = (name for name in features_of(settings) if name not in _IN_THE_PHASE)
    decoded |= {name: getattr(sight, name) for name in named}
    if settings.bankroll:
        decoded["bankroll"] = decoded["bankroll"] * settings.bankroll
    return decoded if rows.ndim == 2 else {name: row[0].tolist() for name, row in decoded.items()}
