"""Reading observations feature by feature, and writing made-up ones."""

import functools
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import DECK, FULL_SHARES, Action
from blackjack_env.observation.features import FEATURES
from blackjack_env.observation.layout import Layout, Slot
from blackjack_env.observation.released import NO_TABLE, layout_of_width
from blackjack_env.support.array_types import Flags, Floats, Integers, Observations, Singles

Column = NDArray[Any]
"""One feature of a batch: flags, whole numbers or reals, as its form says."""

_SUMMED_UP_IN_PHASE = ("legal", "betting", "can_sit_out")
_ROUNDING_ERROR = 1e-4
"""The most by which float32 arithmetic moves a value, as a share of it."""


class Sight:
    """A batch of observations. Each of their features is an attribute, in natural units.

    A feature is an array with a row for each observation. Reading one that this kind of observation
    lacks raises a `ValueError`.

    Args:
        rows: the observations as an environment gives them, one to a row.
        layout: that environment's `layout`. Without it, the rows must be those of -v0 or -v1, with
            nothing added or rescaled, and -v1's `bet` is a share of the table's largest.
    """

    __slots__ = ("layout", "rows")

    def __init__(self, rows: Observations, layout: Layout | None = None) -> None:
        if layout is None:
            layout = recognised_layout(rows)
        elif rows.shape[1:] != (layout.width,):
            raise ValueError(f"{layout} has {layout.width} features; got shape {rows.shape}")
        self.rows, self.layout = rows, layout

    if TYPE_CHECKING:

        def __getattr__(self, feature: str) -> Column: ...

    def only(self, which: ArrayLike) -> "Sight":
        """The rows at these indexes. For a mask, pass `np.flatnonzero(mask)`."""
        return Sight(self.rows.take(np.asarray(which), axis=0), self.layout)

    @property
    def kind(self) -> str:
        """The `observation` setting that gives such rows, such as "count"."""
        return self.layout.contents.kind

    @property
    def on_a_trip(self) -> bool:
        """Whether the rows have a `bankroll`."""
        return self.layout.contents.on_a_trip

    @property
    def offers_side_bet(self) -> Flags:
        """For each row, whether INSURE would make the side bet. It is offered before the deal."""
        return np.asarray(self.legal[:, Action.DECLINE] & (self.cards == 0))

    def unseen(self, cards: int) -> Integers:
        """How many of each value are unseen, in a shoe of this many cards."""
        left = np.rint((1 - self.depth) * cards)
        return np.asarray(np.rint(self.shares * left[:, None]), np.int64)

    def count(self, balanced: bool) -> Observations:
        """The count that a counter acts on: true if the system is balanced, else running."""
        return self.true_count if balanced else self.running_count


def usual_shares(kinds: int) -> Floats:
    """In a standard deck, of each of the ten values or of the 52 cards."""
    return np.full(DECK, 1 / DECK) if kinds == DECK else FULL_SHARES


def read(sight: Sight, feature: str) -> Column:
    slot = sight.layout.slots.get(feature)
    if slot is None:
        raise ValueError(f"there is no {feature} in this observation, which is {sight.layout}")
    stored = sight.rows[:, slot.at if slot.size == 1 else slot.columns]
    form = FEATURES[feature].form
    if form == "flag":
        return stored > 0
    if form == "one-hot":
        return (stored @ _numbers_of_columns(slot)).astype(np.int64)
    values = stored / slot.scale
    if form == "share":
        return np.asarray(np.maximum(values + usual_shares(slot.size), 0))
    if form == "whole":
        return values.astype(np.int64)
    return _exact_bets(values, sight.layout) if feature == "bet" else values


for _name, _feature in FEATURES.items():
    setattr(Sight, _name, property(functools.partial(read, feature=_name), doc=_feature.meaning))


def _numbers_of_columns(slot: Slot) -> Singles:
    first = FEATURES[slot.feature].first
    return np.arange(first, first + slot.size, dtype=np.float32)


def _exact_bets(amounts: Singles, layout: Layout) -> Singles:
    """A share of the largest bet is stored inexactly, so an amount that near a bet is that bet."""
    bets = np.array(layout.bets, np.float32)
    nearest = bets[np.abs(amounts[:, None] - bets).argmin(axis=1)]
    return np.where(np.abs(amounts - nearest) <= _ROUNDING_ERROR * nearest, nearest, amounts)


def write(sight: Sight, feature: str, values: ArrayLike) -> None:
    """Put a feature into the rows, as the kernel would but for clipping.

    `values` are as `read` gives them, or are one row's for all.
    """
    slot, form = sight.layout.slots[feature], FEATURES[feature].form
    stored = np.asarray(values)
    if form == "one-hot":
        stored = stored[..., None] == _numbers_of_columns(slot)
    elif form == "share":
        stored = stored - usual_shares(slot.size)
    columns = slot.at if slot.size == 1 else slot.columns
    sight.rows[:, columns] = stored.astype(np.float32) * np.float32(slot.scale)


def encode(layout: Layout, size: int, **features: ArrayLike) -> Sight:
    """Made-up observations with these features, and the table's rules. All else is zero."""
    sight = Sight(np.zeros((size, layout.width), np.float32), layout)
    if layout.rule_values:
        write(sight, "rules", layout.rule_values)
    for feature, values in features.items():
        write(sight, feature, values)
    return sight


def decode(observation: ArrayLike, layout: Layout, bankroll: float | None) -> dict[str, Any]:
    """One observation as plain Python values, or a batch as arrays. `bankroll` starts a trip."""
    rows = np.asarray(observation, np.float32)
    if rows.ndim not in (1, 2) or rows.shape[-1] != layout.width:
        raise ValueError(
            f"observations here have {layout.width} features; got shape {rows.shape}. Give "
            "evaluate the same observation= and rules as this environment has"
        )
    sight = Sight(np.atleast_2d(rows), layout)
    decoded = {"phase": _phases(sight)}
    for feature in layout.slots:
        if feature not in _SUMMED_UP_IN_PHASE:
            decoded[feature] = read(sight, feature)
    if bankroll:
        decoded["bankroll"] = decoded["bankroll"] * bankroll
    if rows.ndim == 2:
        return decoded
    return {feature: values[0].tolist() for feature, values in decoded.items()}


def _phases(sight: Sight) -> Column:
    is_offer = sight.legal[:, Action.DECLINE]
    first_that_holds = {
        "over": sight.betting & (sight.total > 0),
        "bet": sight.betting,
        "side-bet": sight.offers_side_bet,
        "early-surrender": is_offer & sight.legal[:, Action.SURRENDER],
        "insurance": is_offer,
    }
    return np.select(list(first_that_holds.values()), list(first_that_holds), "play")


def recognised_layout(rows: Observations, settings: Settings = NO_TABLE) -> Layout:
    """The layout of a user's bare rows, which must be just as -v0 or -v1 gave them."""
    layout = layout_of_width(rows.shape[1], settings) if rows.ndim == 2 else None
    if layout is None or not could_be_given(rows, layout):
        raise ValueError(
            f"rows of shape {rows.shape} are no batch of observations as -v0 or -v1 gives them; "
            "have they been scaled, normalised or widened? Pass them as the environment gave them. "
            "In Free Bet or Spanish 21, or with a side bet, give Sight env.unwrapped.layout too"
        )
    return layout


def could_be_given(rows: Observations, layout: Layout) -> bool:
    """Whether the rows have the marks of this layout, which rescaled or shifted rows lose."""
    sight = Sight(rows, layout)
    columns, scales, most = _whole_columns(layout)
    wholes = rows[:, columns] / scales
    if not np.array_equal(wholes, np.clip(np.rint(wholes), 0, most)):
        return False
    if "shares" in layout.slots:  # their differences from a full shoe's sum to 0, if any are unseen
        excess = rows[:, layout.slots["shares"].columns].sum(axis=1) / layout.slots["shares"].scale
        if np.any((np.abs(excess) > _ROUNDING_ERROR) & (sight.depth < 1)):
            return False
    if "staked" in layout.slots:  # something is at stake just when a hand has been dealt
        return np.array_equal(sight.staked > 0, sight.cards > 0)
    return True


@functools.lru_cache(maxsize=64)
def _whole_columns(layout: Layout) -> tuple[Integers, Singles, Singles]:
    """The columns that hold flags or whole numbers, their scales, and the most that they hold."""
    scales = np.zeros(layout.width, np.float32)
    for slot in layout.ordered_slots:
        if FEATURES[slot.feature].form in ("flag", "one-hot", "whole"):
            scales[slot.columns] = slot.scale
    columns = np.flatnonzero(scales)
    _, high = layout.bounds
    return columns, scales[columns], high[columns] / scales[columns]
