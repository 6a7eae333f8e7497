"""Where the features lie in each kind and version of observation, and its space."""

import functools
import itertools
from typing import NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import DECK, FULL_SHARES, MAX_HANDS
from blackjack_env.kernel.features import FEATURES, KINDS, V1_EXTENT, V1_SCALES, Extent, Feature

VERSIONS = (0, 1)


class Layout(NamedTuple):
    kind: str
    trip: bool = False
    version: int = 0
    rules: bool = False

    @classmethod
    def of(cls, settings: Settings, version: int = 0) -> "Layout":
        return cls(
            settings.observation,
            settings.episode == "trip",
            version,
            settings.observe_rules and version > 0,
        )

    @classmethod
    def with_width(cls, width: int) -> "Layout":
        """That of a bare observation, which only its width can tell."""
        if width not in BY_WIDTH:
            raise ValueError(
                f"an observation has {width} features, but the kinds have {[*BY_WIDTH]}"
            )
        return BY_WIDTH[width]

    @property
    def features(self) -> dict[str, Feature]:
        """With their places and scales in this layout."""
        return _features(self)

    @property
    def width(self) -> int:
        return sum(feature.slot.size for feature in self.features.values())


@functools.cache
def _features(layout: Layout) -> dict[str, Feature]:
    placed, at = {}, 0
    for name, one in FEATURES.items():
        if name == "rules" and not layout.rules:
            continue
        if one.since <= layout.version and (layout.kind in one.kinds if one.kinds else layout.trip):
            scale = V1_SCALES.get(name, one.slot.scale) if layout.version else one.slot.scale
            placed[name] = one._replace(slot=one.slot._replace(at=at, scale=scale))
            at += one.slot.size
    return placed


BY_WIDTH = {
    layout.width: layout
    for layout in itertools.starmap(
        Layout, itertools.product(KINDS, (False, True), VERSIONS, (False, True))
    )
    if layout.version or not layout.rules
}
"""No two are alike."""


def top_bet(settings: Settings) -> float:
    """The play environment bets 1, whatever the table's bets."""
    return max(settings.bets[-1], 1)


def rescaling(settings: Settings, kind: str) -> NDArray[np.float32]:
    """What takes each column that the versions share from -v0's scale to -v1's."""
    old, new = (Layout(kind, False, version).features for version in VERSIONS)
    factors = {name: new[name].slot.scale / one.slot.scale for name, one in old.items()}
    factors["bet"] /= top_bet(settings)
    sizes = [one.slot.size for one in old.values()]
    return np.repeat([*factors.values()], sizes).astype(np.float32)


def observation_space(settings: Settings, version: int) -> spaces.Box:
    layout, most = Layout.of(settings, version), V1_EXTENT if version else _extent(settings)
    low, high = np.zeros((2, layout.width), np.float32)
    for feature in layout.features.values():
        for ends, end in zip((low, high), feature.bounds(most), strict=True):
            ends[feature.slot.columns] = np.multiply(end, feature.slot.scale)
    return spaces.Box(low, high)


def _extent(settings: Settings) -> Extent:
    """A dry shoe can gain two decks, and then more cards are unseen than a full one holds."""
    system, decks, bet = settings.count_system, settings.rules.decks + 2, top_bet(settings)
    count = 2 * (decks * np.abs(system.card_tags()).sum() + abs(system.pivot) + 1)
    winnings = (settings.max_rounds or 0) * (2 * MAX_HANDS + settings.rules.blackjack_pays) * bet
    bankroll = 1 + winnings / (settings.bankroll or 1)
    return Extent(bet, count, count * DECK, 2 * decks * DECK * FULL_SHARES, bankroll)
