"""Layouts: which columns of an observation hold each feature, at what scale and bounds.

A layout is a value that travels with its rows. The kernel writes by it, and `Sight` reads by it.
"""

import dataclasses
import functools
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from blackjack_env.game.counts import CountSystem
from blackjack_env.game.decks import STANDARD, Deck
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.observation.features import FEATURES, Contents
from blackjack_env.support import checks
from blackjack_env.support.array_types import Singles


class Slot(NamedTuple):
    """The columns of one feature. They hold its values times `scale`."""

    feature: str
    size: int
    scale: float
    low: float
    high: float | tuple[float, ...]
    """Values are clipped to `low` and `high` before scaling. A tuple bounds each column."""
    at: int = 0
    """The first column, once the slot is in a layout."""

    @property
    def columns(self) -> slice:
        return slice(self.at, self.at + self.size)


@dataclass(frozen=True)
class Version:
    """One version of the environments. `released.py` has them all."""

    number: int
    slots: Callable[[Settings], tuple[Slot, ...]]
    """Gives a slot for every feature that the version has, in order."""
    rule_values: Callable[[Rules], Mapping[str, tuple[float, ...]]]
    """Gives the columns of the `rules` feature, under the rule that each shows."""
    cards_episode: str
    """The default `episode` for the observation `cards`."""
    first_shoe: int
    """Where in a seed's sequence of shoes the version's environments start."""

    def layout(self, settings: Settings, contents: Contents | None = None) -> "Layout":
        """The layout at this table. By default, it has the contents that the settings ask for."""
        return _layout(self, settings, contents or Contents.of(settings), settings.count_system)

    def default_episode(self, kind: str | None) -> str:
        return self.cards_episode if checks.normalized_name(kind) == "cards" else "round"


@dataclass(frozen=True)
class Layout:
    version: Version
    contents: Contents
    ordered_slots: tuple[Slot, ...]
    rule_values: tuple[float, ...]
    """The columns of the `rules` feature, which never change at a table. Empty if it has none."""
    bets: tuple[float, ...]
    """The amounts that the `bet` feature can stand for."""
    deck: Deck = STANDARD

    @functools.cached_property
    def slots(self) -> Mapping[str, Slot]:
        """By feature."""
        return {slot.feature: slot for slot in self.ordered_slots}

    @functools.cached_property
    def width(self) -> int:
        return sum(slot.size for slot in self.ordered_slots)

    @functools.cached_property
    def bounds(self) -> tuple[Singles, Singles]:
        """The least and the most that each column can hold."""
        low, high = np.zeros((2, self.width), np.float32)
        for slot in self.ordered_slots:
            low[slot.columns] = slot.low * slot.scale
            high[slot.columns] = np.multiply(slot.high, slot.scale)
        return low, high

    def space(self) -> spaces.Box:
        return spaces.Box(*self.bounds)

    def only(self, features: Collection[str]) -> "Layout":
        """A narrower layout, for a reader that needs no more. The kernel writes it faster.

        The features from `insured` to `other_waiting` are written only if `staked` is kept.
        """
        kept = [slot for slot in self.ordered_slots if slot.feature in features]
        rule_values = self.rule_values if "rules" in features else ()
        return dataclasses.replace(self, ordered_slots=_end_to_end(kept), rule_values=rule_values)

    def __str__(self) -> str:
        return f"-v{self.version.number}'s {self.contents.kind!r}"


@functools.lru_cache(maxsize=256)
def _layout(
    version: Version, settings: Settings, contents: Contents, count_system: CountSystem
) -> Layout:
    """`count_system` is only a key for the cache, since the tags behind a name can be changed."""
    held = [slot for slot in version.slots(settings) if FEATURES[slot.feature].is_in(contents)]
    shows_rules = any(slot.feature == "rules" for slot in held)
    rule_values = _rule_values(version, settings.rules) if shows_rules else ()
    bets = (0, 1, *settings.bets)  # nothing is bet before the deal, and the play environment bets 1
    return Layout(version, contents, _end_to_end(held), rule_values, bets, settings.rules.one_deck)


def _end_to_end(slots: list[Slot]) -> tuple[Slot, ...]:
    placed, at = [], 0
    for slot in slots:
        placed.append(slot._replace(at=at))
        at += slot.size
    return tuple(placed)


def _rule_values(version: Version, rules: Rules) -> tuple[float, ...]:
    """A rule that is newer than the version has no column, so it must be at its default."""
    by_rule = version.rule_values(rules)
    fields = (rule for rule in dataclasses.fields(rules) if rule.name not in by_rule)
    if unshown := [rule.name for rule in fields if getattr(rules, rule.name) != rule.default]:
        raise ValueError(
            f"-v{version.number} has no column for the rule {', or for '.join(unshown)}; leave out "
            "observe_rules, or use other rules"
        )
    return tuple(float(value) for columns in by_rule.values() for value in columns)
