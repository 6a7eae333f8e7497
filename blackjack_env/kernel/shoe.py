"""Shuffling, dealing and counting."""

import math

import numpy as np

from blackjack_env.kernel.codes import COUNTS, DECK, LOWEST_COUNT, MAX_SEATS, TEN, Rounding
from blackjack_env.kernel.compiler import inline, jit
from blackjack_env.kernel.hands import value_of
from blackjack_env.kernel.state import MAX_CARDS, VALUES, Game, Shoe, Table

# The generator is SplitMix64 (Steele, Lea and Flood, 2014).
_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


@inline
def _scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    return bits ^ (bits >> np.uint64(31))


@inline
def next_card(shoe: Shoe) -> int:
    """One step of a Fisher-Yates shuffle. The shoe must not be empty."""
    top = shoe.dealt
    shoe.dealt = top + 1
    pick = top
    if top >= shoe.stacked:
        shoe.random += _STEP
        pick += int(np.int64(_scramble(shoe.random) >> np.uint64(12)) * (shoe.length - top)) >> 52
    card = shoe.cards[pick]
    shoe.cards[pick] = shoe.cards[top]
    shoe.cards[top] = card
    return int(np.int64(card))


@inline
def show(shoe: Shoe, game: Game, card: int) -> None:
    """Let everyone see a card that has been dealt."""
    value = value_of(card)
    shoe.running_count += game.tags[card]
    shoe.seen[card] += 1
    shoe.shown[value] += 1
    shoe.pool[value] -= 1
    shoe.pool_size -= 1
    shoe.unseen -= 1


@inline
def bury(table: Table) -> None:
    """Discard the hole card face down."""
    value = value_of(table.hole)
    table.hole_down = False
    table.shoe.buried[value] += 1
    table.shoe.pool[value] -= 1
    table.shoe.pool_size -= 1


@jit
def _restart_count(shoe: Shoe, game: Game) -> None:
    shoe.running_count = game.initial_count
    shoe.unseen = shoe.pool_size = shoe.length
    for card in range(DECK):
        shoe.seen[card] = 0
    for value in range(1, TEN + 1):
        shoe.buried[value] = 0
        shoe.pool[value] = shoe.length // 13 * (4 if value == TEN else 1)


@jit
def shuffle(shoe: Shoe, game: Game) -> None:
    """Start the next shoe. Its order depends only on the seed and its number."""
    shoe.random = _scramble(shoe.seed ^ _scramble(np.uint64(shoe.number) * _STEP))
    shoe.number += 1
    shoe.length = DECK * game.decks
    shoe.dealt = shoe.stacked = shoe.round_start = 0
    shoe.ran_dry = shoe.finished = False
    for position in range(MAX_CARDS):
        shoe.cards[position] = game.new_cards[position]
    _restart_count(shoe, game)
    for value in range(VALUES):
        shoe.shown[value] = 0
        for viewer in range(MAX_SEATS):
            shoe.reported[viewer, value] = 0
    for _ in range(game.burn_cards):
        next_card(shoe)


@jit
def _refill(table: Table, game: Game) -> None:
    """Go on with the discards, or with a fresh deck if there are none."""
    shoe = table.shoe
    on_table = shoe.length - shoe.round_start
    for position in range(on_table):
        source = shoe.round_start + position
        shoe.cards[position], shoe.cards[source] = shoe.cards[source], shoe.cards[position]
    if shoe.round_start == 0:
        for card in range(DECK):
            shoe.cards[shoe.length + card] = card
        shoe.length += DECK
    shoe.dealt = on_table
    shoe.stacked = shoe.round_start = 0
    shoe.ran_dry = True
    table.seats[game.seats - 1].measures_luck = False

    _restart_count(shoe, game)
    hole = 2 * game.seats + 1 if table.hole_down else -1
    for position in range(on_table):
        if position != hole:
            show(shoe, game, int(np.int64(shoe.cards[position])))
            shoe.shown[value_of(shoe.cards[position])] -= 1  # counted again, not shown again


@inline
def draw(table: Table, game: Game) -> int:
    """The next card, face down."""
    if table.shoe.dealt == table.shoe.length:
        _refill(table, game)
    return next_card(table.shoe)


@jit
def recount(shoe: Shoe, game: Game) -> None:
    """Count the cards seen so far again, with this game's tags."""
    shoe.running_count = game.initial_count
    for card in range(DECK):
        shoe.running_count += shoe.seen[card] * game.tags[card]


@inline
def true_count(shoe: Shoe, game: Game) -> float:
    """The running count for each unseen deck, estimated and rounded as the game says."""
    cards = float(max(shoe.unseen, 1))
    if game.deck_resolution:
        step = DECK * game.deck_resolution
        cards = step * max(math.floor(cards / step + 0.5), 1)
    count = shoe.running_count * DECK / cards
    if game.rounding == Rounding.EXACT:
        return count
    if game.rounding == Rounding.TRUNCATE:
        return float(int(count))
    return float(math.floor(count + 0.5 * (game.rounding == Rounding.ROUND)))


@inline
def index_of_count(count: float) -> int:
    """Where a Strategy keeps this count. Rounding to float32 first agrees with observations."""
    return min(max(math.floor(np.float32(count)) - LOWEST_COUNT, 0), COUNTS - 1)


@inline
def count_index(shoe: Shoe, game: Game) -> int:
    """The index of the count that a counter acts on: true if balanced, else running."""
    return index_of_count(true_count(shoe, game) if game.balanced else shoe.running_count)
