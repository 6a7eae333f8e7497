"""What a table of hands knows of the shoe: how many cards are unseen, and ten measures of them.

A measure is a surplus, in units of its own standard deviation for one card. Let p be a value's
share of the unseen cards, and u its usual share. Then from `cards` or `composition`

    z[value] = (p - u) / sqrt(u)

and from `count`, which tells only one direction, all are 0 but the last:

    z[-1] = (a full shoe's mean tag - the unseen cards' mean tag) / the tags' standard deviation
"""

import math
from enum import IntEnum
from typing import Annotated, NamedTuple, Protocol

import numpy as np

from blackjack_env.game.decks import DECKS
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import FULL_SHARES
from blackjack_env.kernel.compiler import inline_fastmath
from blackjack_env.kernel.vectors import UNIT_VECTORS, load, store, total
from blackjack_env.observation.layout import Layout
from blackjack_env.observation.tracker import CARD_KINDS, Tally, TrackedColumns, track
from blackjack_env.support.array_types import Floats, Observations

MEASURES = CARD_KINDS
LAST = MEASURES - 1
MOST_THINNESS = 1 / float(np.float32(0.05))
"""Thinness stops growing when a twentieth of the shoe is left."""
SHARES = np.array([deck.shares for deck in DECKS.values()])
"""These are for each kind of deck, by its number."""
ROOT_SHARES = np.sqrt(SHARES)
PER_ROOT_SHARE = 1 / ROOT_SHARES
_FROM_STANDARD = FULL_SHARES - SHARES
"""An observation holds each share less that of a standard deck."""


class Source(IntEnum):
    """The observation that the measures come from."""

    BASIC = 0
    COUNT = 1
    COMPOSITION = 2
    CARDS = 3


class ShoeView(Protocol):
    """The shoe at one moment."""

    unseen: float
    thinness: float  # a full shoe's cards over the unseen, less the mean of that over a shoe
    measures: Annotated[Floats, MEASURES]
    rounding: float  # the exact count's measure, less that of the rounded count that is shown
    is_known: bool  # false while a tally lags behind the cards that are gone


class ShoeReader(NamedTuple):
    """How to get a `ShoeView` from a row of one layout. A feature that it lacks has column 0."""

    source: int
    cards: float
    mean_thinness: float
    depth: int
    deck: int
    deck_size: float
    shares: int = 0
    per_share: float = 0.0
    running_count: int = 0
    per_running_count: float = 0.0
    true_count: int = 0
    per_true_count: float = 0.0
    pivot: float = 0.0
    mean_tag: float = 0.0
    tag_deviation: float = 1.0
    tracked: TrackedColumns = TrackedColumns(0, 0, 0, 0.0, 0, 0, 0)

    @classmethod
    def of(cls, layout: Layout, settings: Settings) -> "ShoeReader":
        source, slots, rules = Source[layout.contents.kind.upper()], layout.slots, settings.rules
        # Thinness is 1 / (1 - depth), and depths are spread evenly up to the penetration.
        dealt = min(max(rules.penetration, 1 / rules.cards), 1 - 1 / MOST_THINNESS)
        depth = 0 if source == Source.BASIC else slots["depth"].at
        deck, mean_thinness = rules.one_deck, -math.log(1 - dealt) / dealt
        reader = cls(
            int(source), float(rules.cards), mean_thinness, depth, deck.number, float(deck.size)
        )
        if source == Source.CARDS:
            return reader._replace(tracked=TrackedColumns.of(layout, rules.decks))
        if source == Source.COMPOSITION:
            return reader._replace(shares=slots["shares"].at, per_share=1 / slots["shares"].scale)
        if source == Source.COUNT:
            system = settings.count_system
            mean_tag = float(deck.shares @ system.tags)
            return reader._replace(
                running_count=slots["running_count"].at,
                per_running_count=1 / slots["running_count"].scale,
                true_count=slots["true_count"].at,
                per_true_count=1 / slots["true_count"].scale,
                pivot=float(system.pivot),
                mean_tag=mean_tag,
                tag_deviation=math.sqrt(deck.shares @ (np.array(system.tags) - mean_tag) ** 2)
                or 1.0,
            )
        return reader

    @property
    def measures(self) -> int:
        """How many of the measures, from the last, can be other than 0."""
        return {Source.BASIC: 0, Source.COUNT: 1}.get(Source(self.source), MEASURES)

    @property
    def variance(self) -> float:
        """About the mean square of a measure, which is (thinness - 1) / cards at any one depth."""
        least = 0.3  # so that a shoe that is hardly dealt does not learn curves from noise
        return max(self.mean_thinness - 1, least) / self.cards


@inline_fastmath
def read_shoe(row: Observations, reader: ShoeReader, tally: Tally, view: ShoeView) -> None:
    """Fill in `view`. With `cards`, this must see every observation, since it keeps the tally."""
    view.is_known = True
    if reader.source == Source.BASIC:
        view.unseen = reader.cards
        return
    view.unseen = unseen = max(np.rint((1 - row[reader.depth]) * reader.cards), 1.0)
    view.thinness = min(reader.cards / unseen, MOST_THINNESS) - reader.mean_thinness

    if reader.source == Source.COUNT:
        # The unseen cards' tags sum to pivot - running count.
        centre = reader.mean_tag - reader.pivot / unseen
        exact = centre + row[reader.running_count] * reader.per_running_count / unseen
        shown = centre + row[reader.true_count] * reader.per_true_count / reader.deck_size
        store(view.measures, 0, load(UNIT_VECTORS[LAST], 0) * (shown / reader.tag_deviation))
        view.rounding = (exact - shown) / reader.tag_deviation
    elif reader.source == Source.COMPOSITION:
        surplus = load(row, reader.shares) * reader.per_share
        surplus = surplus + load(_FROM_STANDARD[reader.deck], 0)
        store(view.measures, 0, surplus * load(PER_ROOT_SHARE[reader.deck], 0))
    else:
        track(tally, row, reader.tracked)
        tallied = load(tally.unseen, 0)
        surplus = tallied * (1 / unseen) - load(SHARES[reader.deck], 0)
        store(view.measures, 0, surplus * load(PER_ROOT_SHARE[reader.deck], 0))
        view.is_known = total(tallied) == unseen


def as_measured(settings: Settings) -> Settings:
    """A table of hands that tallies the cards chooses by the composition that its tally gives."""
    return (
        settings.changed(observation="composition") if settings.observation == "cards" else settings
    )
