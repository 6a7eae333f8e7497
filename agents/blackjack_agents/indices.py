"""Index plays: where a counter departs from the chart as the count moves."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from blackjack_env.game.chart import HANDS, UPCARDS, Chart, pair, unsplit
from blackjack_env.internals.codes import ACE, COUNTS, LOWEST_COUNT, SURRENDER_EARLY, Action

ALL_COUNTS = np.arange(LOWEST_COUNT, LOWEST_COUNT + COUNTS)
"""The whole counts that a kernel Strategy covers. Those beyond are treated as the nearest."""
_ALL_BITS = 0xFF
"""A chart's cell is one byte, so `_ALL_BITS ^ bits` is the mask that clears `bits`."""


class IndexPlay(NamedTuple):
    """Where one play changes with the count.

    The count is the true count, or the running count if the system is unbalanced.
    """

    hand: str
    """The hand's name, as in "hard 16", "soft 18", "pair 10" or "insurance"."""
    upcard: int
    """The upcard's value, where an ace is 1."""
    count: int  # type: ignore[assignment]
    """The index: the count at which the play changes."""
    at_or_above: Action
    """The play once the floored count reaches the index."""
    below: Action
    """The play while the count is under the index."""

    @property
    def is_offer(self) -> bool:
        """Whether it is for insurance or early surrender."""
        return Action.DECLINE in (self.at_or_above, self.below)

    @property
    def bolder(self) -> Action:
        """The action that this index switches on or off."""
        actions = {self.at_or_above, self.below} - {Action.DECLINE}
        return max(actions)


def charts_by_count(chart: Chart, plays: Iterable[IndexPlay]) -> Chart:
    """A chart for each of ALL_COUNTS.

    Surrender is decided first, so "stand on 16 against a ten" applies when it cannot surrender.
    An index for a total also applies to a pair that the chart plays as that total.
    """
    charts = np.repeat(chart[None], COUNTS, axis=0)
    plays = list(plays)
    for play in plays:
        _set_alternative(charts, play, _rows(chart, play))
    for play in plays:
        early = play.bolder == Action.SURRENDER and play.is_offer
        bit = SURRENDER_EARLY if early else 1 << play.bolder
        reached = play.count <= ALL_COUNTS
        taken = reached if play.at_or_above == play.bolder else ~reached
        for row in _rows(chart, play):
            charts[:, row, play.upcard] &= _ALL_BITS ^ bit
            charts[taken, row, play.upcard] |= bit
    return charts


def _rows(chart: Chart, play: IndexPlay) -> list[int]:
    """The rows that an index changes: its hand's, and those of pairs played as that total."""
    if play.hand == "insurance":
        return list(range(len(chart)))
    row, column = HANDS[play.hand], chart[:, play.upcard]
    pairs = [pair(value) for value in UPCARDS if unsplit(value) == row]
    return [row, *(pair_row for pair_row in pairs if column[pair_row] == column[row])]


def _set_alternative(charts: Chart, play: IndexPlay, rows: list[int]) -> None:
    """Make the index's milder action the one taken when the bolder is off."""
    if play.is_offer or play.bolder == Action.SURRENDER:
        return
    milder = min(play.at_or_above, play.below)
    # The bits of the actions that rank above the milder one and below the bolder one.
    between = (1 << play.bolder) - (1 << (milder + 1))
    for row in rows:
        charts[:, row, play.upcard] &= _ALL_BITS ^ between
        charts[:, row, play.upcard] |= 1 << milder


def insurance_at(count: int) -> IndexPlay:
    """The index play that takes insurance at this count and above."""
    return IndexPlay("insurance", ACE, count, Action.INSURE, Action.DECLINE)
