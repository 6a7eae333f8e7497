"""Index plays: where a counter departs from the chart as the count moves."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from blackjack_env.game.chart import (
    HANDS,
    SPECIAL,
    UPCARDS,
    Chart,
    completed,
    empty_chart,
    pair,
    total_row,
    unsplit,
    unsplit_row,
)
from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import (
    ACE,
    CELL_BITS,
    COUNTS,
    DOUBLE,
    HIT,
    INSURE,
    LOWEST_COUNT,
    SPLIT,
    STAND,
    SURRENDER,
    SURRENDER_EARLY,
    Action,
    Kind,
)
from blackjack_env.support.array_types import Integers

ALL_COUNTS = np.arange(LOWEST_COUNT, LOWEST_COUNT + COUNTS)
"""The whole counts that a kernel Strategy covers. Those beyond are treated as the nearest."""
_ALL_BITS = 0xFF
"""A chart's cell is one byte, so `_ALL_BITS ^ bits` is the mask that clears `bits`."""
_DOUBLED_ROWS = [row for row, (kind, _) in SPECIAL.items() if kind == Kind.DOUBLED]
_SET_APART_BY_A_BONUS = {
    plain: [
        row for row, (kind, own) in SPECIAL.items() if own == plain and kind >= Kind.FOR_A_BONUS
    ]
    for plain in HANDS.values()
}
_NO_EFFECT_ON_PLAY = (
    *("penetration", "burn_cards", "other_players", "show_hole_card"),
    *("blackjack_pays", "natural", "side_bet", "side_pays", "side_stake"),
)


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


Choice = tuple[str, int, int]
"""What an index decides: the hand's name, the upcard, and one bit of that cell of the chart."""


def choice_of(play: IndexPlay) -> Choice:
    is_early = play.bolder == Action.SURRENDER and play.is_offer
    return play.hand, play.upcard, SURRENDER_EARLY if is_early else 1 << play.bolder


def charts_by_count(chart: Chart, plays: Iterable[IndexPlay]) -> Chart:
    """A chart for each of ALL_COUNTS.

    Surrender is decided first, so "stand on 16 against a ten" applies when it cannot surrender.
    An index for a total also applies to a pair that the chart plays as that total, and likewise to
    a hand of three cards. A longer hand that has a row of its own is too near a bonus for that.
    """
    charts = np.repeat(completed(chart)[None], COUNTS, axis=0)
    rows = {play: _rows(chart, play) for play in plays}
    for play in rows:
        _set_alternative(charts, play, rows[play])
    for play in rows:
        *_, bit = choice_of(play)
        reached = play.count <= ALL_COUNTS
        taken = reached if play.at_or_above == play.bolder else ~reached
        for row in rows[play]:
            charts[:, row, play.upcard] &= _ALL_BITS ^ bit
            charts[taken, row, play.upcard] |= bit
    return charts


def by_cell_and_bit(chart: Chart, numbers: Mapping[IndexPlay, int]) -> Integers:
    """Each index's number, by the rows that it changes, its upcard and the place of its bit.

    There is a 0 wherever no index decides.
    """
    found = np.zeros((*chart.shape, CELL_BITS), np.int64)
    for play, number in numbers.items():
        *_, bit = choice_of(play)
        found[_rows(chart, play), play.upcard, bit.bit_length() - 1] = number
    return found


def allowed_bits(rules: Rules) -> Chart:
    """For each cell of a chart, the bits of the plays that these rules ever allow there."""
    allowed = empty_chart()
    allowed[:] = STAND | HIT | SURRENDER * (rules.surrender != "none")
    allowed[:, ACE] |= INSURE * rules.insurance
    for upcard in UPCARDS:
        allowed[:, upcard] |= SURRENDER_EARLY * rules.may_surrender_early(upcard)
    for total, is_soft in itertools.product(range(4, 22), (False, True)):
        if total >= 12 or not is_soft:
            allowed[total_row(total, is_soft)] |= DOUBLE * rules.may_double(total, is_soft)
    for value in UPCARDS:
        allowed[pair(value)] = allowed[unsplit(value)] | SPLIT * (rules.max_hands > 1)
    for row, (kind, plain) in SPECIAL.items():
        allowed[row] = allowed[plain] & _bits_for(kind, rules)
    allowed[_DOUBLED_ROWS] = STAND | SURRENDER * rules.rescue
    return allowed


def _bits_for(kind: Kind, rules: Rules) -> int:
    """Those of a plain row's plays that a hand of this kind can have too."""
    if kind == Kind.FOR_A_BONUS:
        return _ALL_BITS
    may_double = rules.double_after_split if kind == Kind.FREE else rules.double_any_cards
    return STAND | HIT | SPLIT | DOUBLE * may_double


def call_for_the_same_plays(one: Rules, other: Rules) -> bool:
    """Whether two tables differ only in rules that leave every choice's value as it is."""
    ignored = {name: getattr(other, name) for name in _NO_EFFECT_ON_PLAY}
    return dataclasses.replace(one, **ignored) == other


def has_own_index(chart: Chart, row: int, upcard: int, action: Action) -> bool:
    """Whether a hand has an index of its own for this action.

    A pair has one to split, and one to surrender unless the chart plays it as its total. Its other
    indices are those of its total.
    """
    if row < pair(ACE) or action == Action.SPLIT:
        return True
    return action == Action.SURRENDER and not _plays_as_its_total(chart, row, upcard)


def _plays_as_its_total(chart: Chart, pair_row: int, upcard: int) -> bool:
    return bool(chart[pair_row, upcard] == chart[unsplit_row(pair_row), upcard])


def _rows(chart: Chart, play: IndexPlay) -> list[int]:
    """The rows that an index changes: its hand's, and those of others played as that total."""
    if play.hand == "insurance":
        return list(range(len(chart)))
    row = HANDS[play.hand]
    pairs = [pair(value) for value in UPCARDS if unsplit(value) == row]
    bits = _ALL_BITS if play.bolder == Action.SURRENDER else HIT | DOUBLE
    cells = chart[:, play.upcard]

    def follows(other: int) -> bool:
        is_alike = SPECIAL[other][0] == Kind.THREE_CARDS and not (cells[other] ^ cells[row]) & bits
        return is_alike or not cells[other]

    return [
        row,
        *(one for one in pairs if _plays_as_its_total(chart, one, play.upcard)),
        *filter(follows, _SET_APART_BY_A_BONUS.get(row, ())),
    ]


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
