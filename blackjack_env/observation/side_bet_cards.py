"""The unseen cards that a side bet goes by: each of the 52 if it needs them, or else each value."""

from typing import NamedTuple

import numpy as np

from blackjack_env.game.decks import DECKS
from blackjack_env.kernel.codes import DECK
from blackjack_env.kernel.compiler import entry, inline_fastmath
from blackjack_env.observation.layout import Layout
from blackjack_env.observation.sight import Sight
from blackjack_env.support.array_types import Observations, Singles

_IN_A_DECK = np.array(
    [[np.resize(one.by_value, DECK), one.cards] for one in DECKS.values()], np.float32
)
"""For each kind of deck: by value, and then by card."""


class CardReader(NamedTuple):
    """Where a row tells of the offer and of those cards. What a layout lacks is 0."""

    offer: int = 0
    kinds: int = 0
    is_tallied: bool = False
    column: int = 0
    per_column: float = 0.0
    depth: int = 0
    decks: int = 0
    deck: int = 0
    cards: int = 0

    @classmethod
    def of(cls, layout: Layout, decks: int) -> "CardReader":
        slots, finest_first = layout.slots, ("cards_shown", "card_shares", "shown", "shares")
        if "side_bet" not in slots:
            return cls()
        offer, slot = slots["side_bet"].at, next(filter(None, map(slots.get, finest_first)), None)
        if slot is None:
            return cls(offer)
        shoe = decks, layout.deck.number, decks * layout.deck.size
        columns = slot.at, 1 / slot.scale, slots["depth"].at
        return cls(offer, slot.size, layout.contents.kind == "cards", *columns, *shoe)

    @property
    def full_shoe(self) -> Singles:
        return np.asarray(self.decks * _IN_A_DECK[self.deck, int(self.kinds == DECK), : self.kinds])


@inline_fastmath
def read_cards(row: Observations, reader: CardReader, unseen: Singles) -> bool:
    """Bring `unseen` up to date, and say whether it is known. A tally needs every observation."""
    by_card, cards = int(reader.kinds == DECK), reader.cards
    in_a_deck, standard = _IN_A_DECK[reader.deck, by_card], _IN_A_DECK[0, by_card]
    left, columns = np.rint((1 - row[reader.depth]) * cards), row[reader.column :]
    scale = np.float32(reader.per_column)
    if not reader.is_tallied:
        for kind in range(reader.kinds):
            unseen[kind] = np.rint((columns[kind] * scale + standard[kind] / DECK) * left)
        return True

    shown = tallied = np.float32(0)
    for kind in range(reader.kinds):
        unseen[kind] -= columns[kind] * scale
        shown, tallied = shown + columns[kind] * scale, tallied + unseen[kind]
    if shown != cards - left:
        return bool(tallied == left)
    for kind in range(reader.kinds):  # every card that is gone is in this row, as after a shuffle
        unseen[kind] = reader.decks * in_a_deck[kind] - columns[kind] * scale
    return True


def unseen_cards(sight: Sight, decks: int, before: Singles | None = None) -> Singles:
    """For each row. From the observation `cards`, it needs what it gave for the rows `before`."""
    reader = CardReader.of(sight.layout, decks)
    unseen = np.tile(reader.full_shoe, (len(sight.rows), 1)) if before is None else before.copy()
    _read_each(np.ascontiguousarray(sight.rows), reader, unseen)
    return unseen


@entry
def _read_each(rows: Observations, reader: CardReader, unseen: Singles) -> None:
    for at in range(len(rows)):
        read_cards(rows[at], reader, unseen[at])
