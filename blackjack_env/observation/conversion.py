"""The one conversion between layouts, for a policy that was made for another than the table's."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blackjack_env.game.settings import Settings
from blackjack_env.observation.layout import Layout, Version
from blackjack_env.observation.released import NO_TABLE, V0, V1
from blackjack_env.observation.sight import Sight, encode, write

_HIDDEN_IN_V0 = V1.layout(NO_TABLE).slots.keys() - V0.layout(NO_TABLE).slots.keys()
"""The features of the round that -v0 lacks. They are given as if it had nothing more to show."""


class _Run(NamedTuple):
    """Neighbouring columns that are copied together."""

    source: slice
    target: slice
    factor: float


def in_version(sight: Sight, version: Version, settings: Settings) -> Sight:
    """The same situations, as that version shows them at this table."""
    if sight.layout.version == version:
        return sight
    return convert(sight, version.layout(settings, sight.layout.contents))


def convert(sight: Sight, layout: Layout, **given: ArrayLike) -> Sight:
    """The same situations in new rows of this layout, with any features that are `given` instead.

    What is copied is clipped to the layout's bounds. What is given is not.
    """
    source = sight.layout
    lacking = layout.slots.keys() - source.slots.keys() - given.keys() - {"rules"}
    if unknown := lacking - _HIDDEN_IN_V0:
        raise ValueError(f"there is no {min(unknown)} in this observation; see env_keywords")
    if "staked" in lacking:
        given["staked"] = (sight.cards > 0) * (1 + sight.splits)
    if "bet" not in given and layout.slots["bet"].scale != source.slots["bet"].scale:
        given["bet"] = np.minimum(sight.bet, layout.slots["bet"].high)  # a factor would be inexact

    converted = encode(layout, len(sight.rows))
    for run in _runs(source, layout):
        np.multiply(sight.rows[:, run.source], run.factor, out=converted.rows[:, run.target])
    if source.version != layout.version:
        np.clip(converted.rows, *layout.bounds, out=converted.rows)
    for feature, values in given.items():
        write(converted, feature, values)
    return converted


@functools.lru_cache(maxsize=64)
def _runs(source: Layout, target: Layout) -> list[_Run]:
    """How to copy the features that both layouts have."""
    runs: list[_Run] = []
    for new in target.ordered_slots:
        if (old := source.slots.get(new.feature)) is None:
            continue
        run = _Run(old.columns, new.columns, new.scale / old.scale)
        if runs and _follows(run, runs[-1]):
            last = runs.pop()
            sources = slice(last.source.start, run.source.stop)
            run = _Run(sources, slice(last.target.start, run.target.stop), run.factor)
        runs.append(run)
    return runs


def _follows(run: _Run, last: _Run) -> bool:
    adjoins = (run.source.start, run.target.start) == (last.source.stop, last.target.stop)
    return adjoins and run.factor == last.factor
