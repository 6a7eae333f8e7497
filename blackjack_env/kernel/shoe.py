"""Shuffling, dealing and counting."""

import math

import numpy as np

from blackjack_env.kernel.codes import COUNTS, DECK, LOWEST_COUNT, MAX_SEATS, TEN, Rounding
from blackjack_env.kernel.compiler import inline, jit
from blackjack_env.kernel.hands import value_of
from blackjack_env.kernel.memory import places_for_a_shoe
from blackjack_env.kernel.seats import seats
from blackjack_env.kernel.state import MAX_CARDS, VALUES, Game, Shoe, Table

# The generator is SplitMix64 (Steele, Lea and Flood, 2014).
STEP = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)

# A random fraction keeps 52 of the 64 bits, so that multiplying it by a number of cards fits.
_DROPPED_BITS = np.uint64(12)
_FRACTION_BITS = np.uint64(52)

_SHUFFLE_BATCH = 8
"""How many cards past the cut card are shuffled at a time."""


@inline
def scramble(bits: np.uint64) -> np.uint64:
    """SplitMix64's output function, which turns the generator's state into 64 random bits."""
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    return bits ^ (bits >> np.uint64(31))


@inline
def draw_for_next_shoe(shoe: Shoe, choices: int) -> int:
    """A random whole number under `choices`. Like a shoe's order, it follows from its number."""
    return int(scramble(~shoe.seed ^ scramble(np.uint64(shoe.number))) % np.uint64(choices))


@jit
def shuffle_ahead(shoe: Shoe, game: Game) -> None:
    """Steps of a Fisher-Yates shuffle: up to the cut card, and after it a few at a time."""
    first, length = np.uint64(shoe.shuffled), np.uint64(shoe.length)
    stop = np.uint64(min(max(int(shoe.shuffled), game.cut) + _SHUFFLE_BATCH, shoe.length))
    # The picks come first, in a loop that the processor can do several steps of at once.
    picks, random = places_for_a_shoe(), shoe.random
    for top in range(first, stop):
        random += STEP
        # pick = top + floor(u * (length - top)), where u = fraction / 2**52 is uniform in [0, 1).
        fraction = scramble(random) >> _DROPPED_BITS
        picks[top] = np.uint64(top) + (fraction * (length - np.uint64(top)) >> _FRACTION_BITS)
    for top in range(first, stop):
        pick = picks[top]
        shoe.cards[top], shoe.cards[pick] = shoe.cards[pick], shoe.cards[top]
    shoe.random, shoe.shuffled = random, int(stop)


@inline
def draw(table: Table, game: Game) -> int:
    """The next card, face down."""
    shoe = table.shoe
    if shoe.dealt == shoe.shuffled:
        if shoe.dealt == shoe.length:
            _refill(table, game)
        shuffle_ahead(shoe, game)
    card: int = shoe.cards[shoe.dealt]
    shoe.dealt += 1
    return card


@inline
def show(shoe: Shoe, game: Game, card: int) -> None:
    """Let everyone see a card that has been dealt."""
    shoe.running_count += game.tags[card]
    shoe.pool[value_of(card)] -= 1
    shoe.pool_size -= 1


@inline
def bury(table: Table) -> None:
    """Discard the hole card face down."""
    shoe, value = table.shoe, value_of(table.hole)
    table.hole_down = False
    shoe.face_down[table.hole] += 1
    shoe.buried[value] += 1
    shoe.buried_size += 1
    shoe.pool[value] -= 1
    shoe.pool_size -= 1


@inline
def unseen(shoe: Shoe, value: int) -> float:
    """How many cards of this value have not been shown, buried hole cards included."""
    return float(shoe.pool[value] + shoe.buried[value])


@inline
def all_unseen(shoe: Shoe) -> float:
    return shoe.pool_size + shoe.buried_size


@inline
def decks_in(shoe: Shoe, game: Game) -> int:
    """It is more than the game's if a deck was added, when the shoe ran dry."""
    return shoe.length // game.deck_size


@inline
def _restart_count(shoe: Shoe, game: Game) -> None:
    shoe.running_count = game.initial_count
    shoe.pool_size, shoe.buried_size = shoe.length, 0
    for card in range(DECK):
        shoe.face_down[card] = 0
    decks = decks_in(shoe, game)
    for value in range(1, TEN + 1):
        shoe.pool[value], shoe.buried[value] = decks * game.in_a_deck[value], 0


@jit
def forget_cards(table: Table) -> None:
    """Start the counts of each card afresh, which only a side bet needs."""
    table.side.counted = 0
    for viewer in range(MAX_SEATS):
        for card in range(DECK):
            table.side.reported[viewer, card] = 0


@jit
def shuffle(table: Table, game: Game) -> None:
    """Start the next shoe. Its order depends only on the seed and its number."""
    shoe = table.shoe
    shoe.random = scramble(shoe.seed ^ scramble(np.uint64(shoe.number) * STEP))
    shoe.number += 1
    shoe.length = game.deck_size * game.decks
    shoe.dealt = shoe.shuffled = shoe.round_start = 0
    shoe.ran_dry = shoe.finished = False
    if game.has_side_bet:
        forget_cards(table)
    for position in range(MAX_CARDS):
        shoe.cards[position] = game.new_cards[position]
    _restart_count(shoe, game)
    for viewer in range(MAX_SEATS):
        for value in range(VALUES):
            shoe.reported[viewer, value] = 0
    for _ in range(game.burn_cards):
        shoe.face_down[draw(table, game)] += 1


@jit
def _refill(table: Table, game: Game) -> None:
    """Refill a shoe that has run out in the middle of a round, and start the count again.

    The discards become the cards to deal. If there are none, a fresh deck is added.
    """
    shoe = table.shoe
    # Move this round's cards to the front, which leaves the discards behind them.
    on_table = shoe.length - shoe.round_start
    for position in range(on_table):
        source = shoe.round_start + position
        shoe.cards[position], shoe.cards[source] = shoe.cards[source], shoe.cards[position]
    if shoe.round_start == 0:
        for position in range(game.deck_size):
            shoe.cards[shoe.length + position] = game.new_cards[position]
        shoe.length += game.deck_size
    shoe.dealt = shoe.shuffled = on_table
    shoe.round_start = 0
    shoe.ran_dry = True
    forget_cards(table)
    for place in range(game.agent, game.seats):
        table.seats[place].measures_luck = False

    _shift_reported(shoe, 1.0)
    _restart_count(shoe, game)
    # The hole card is dealt after two cards for each seat and the upcard. It stays unseen.
    hole = 2 * seats(table, game) + 1 if table.hole_down else -1
    for position in range(on_table):
        if position != hole:
            show(shoe, game, shoe.cards[position])
    _shift_reported(shoe, -1.0)


@jit
def _shift_reported(shoe: Shoe, sign: float) -> None:
    """Add `sign` times the unseen cards of each value to what each viewer has been told of.

    A viewer has yet to be told of (full shoe - unseen - reported) cards. Calling this with 1 before
    a refill and with -1 after it keeps unseen + reported the same, and so keeps that number too.
    """
    for viewer in range(MAX_SEATS):
        for value in range(1, TEN + 1):
            shoe.reported[viewer, value] += int(sign * unseen(shoe, value))


@jit
def recount(table: Table, game: Game) -> None:
    """Count the cards seen so far again, with this game's tags."""
    shoe = table.shoe
    shoe.running_count = game.initial_count - table.hole_down * game.tags[table.hole]
    for position in range(shoe.dealt):
        shoe.running_count += game.tags[shoe.cards[position]]
    for card in range(DECK):
        shoe.running_count -= shoe.face_down[card] * game.tags[card]


@inline
def true_count(shoe: Shoe, game: Game) -> float:
    return true_count_of(shoe.running_count, all_unseen(shoe), game)


@inline
def true_count_of(running_count: float, unseen_cards: float, game: Game) -> float:
    """The running count divided by the unseen decks, rounded as the game says."""
    cards = judged_cards(unseen_cards, game.deck_resolution, game.deck_size)
    return rounded(running_count * game.deck_size / cards, game.rounding)


@inline
def judged_cards(unseen_cards: float, deck_resolution: float, deck_size: int) -> float:
    """With a resolution, this is the nearest multiple of so many decks that is above zero."""
    cards = max(unseen_cards, 1.0)
    if deck_resolution:
        step = deck_size * deck_resolution
        cards = step * max(math.floor(cards / step + 0.5), 1)
    return cards


@inline
def rounded(count: float, rounding: int) -> float:
    if rounding == Rounding.EXACT:
        return count
    if rounding == Rounding.TRUNCATE:
        return float(int(count))
    # FLOOR is floor(count), and ROUND is floor(count + 0.5).
    return float(math.floor(count + 0.5 * (rounding == Rounding.ROUND)))


@inline
def index_of_count(count: float) -> int:
    """Where a Strategy keeps this count. Rounding to float32 first agrees with observations."""
    return min(max(int(np.floor(np.float32(count))) - LOWEST_COUNT, 0), COUNTS - 1)


@inline
def count_index(running_count: float, unseen_cards: float, game: Game) -> int:
    """The index of the count that a counter acts on: true if balanced, else running."""
    if not game.balanced:
        return index_of_count(running_count)
    return index_of_count(true_count_of(running_count, unseen_cards, game))
