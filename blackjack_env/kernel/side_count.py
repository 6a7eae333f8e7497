"""A second count, kept on the side, and mixed into the true count for a bet or for a play.

surplus = side cards unseen - side cards in a deck * decks unseen
adjusted true count = (running count + weight * surplus) / decks unseen
"""

from collections.abc import Sequence

from blackjack_env.kernel.codes import CELL_BITS, TEN
from blackjack_env.kernel.compiler import entry, inline
from blackjack_env.kernel.shoe import (
    all_unseen,
    count_index,
    index_of_count,
    judged_cards,
    rounded,
    unseen,
)
from blackjack_env.kernel.state import Counting, Game, Shoe, Strategy
from blackjack_env.support.array_types import Floats

Counts = tuple[float, float, float]
"""All that a player keeps in mind: the running count, the side cards unseen, and all unseen."""


@inline
def side_cards_unseen(shoe: Shoe, counting: Counting) -> float:
    side_cards = 0.0
    for value in range(1, TEN + 1):
        side_cards += counting.side_tags[value] * unseen(shoe, value)
    return side_cards


@inline
def counts_in(row: Floats) -> Counts:
    return row[0], row[1], row[2]


@inline
def adjusted_count(counting: Counting, weight: float, counts: Counts) -> float:
    running_count, side_cards, unseen_cards = counts
    cards = judged_cards(unseen_cards, counting.deck_resolution, counting.deck_size)
    count = (running_count + weight * side_cards) * counting.deck_size / cards
    return rounded(count - weight * counting.side_per_deck, counting.rounding)


@inline
def betting_index(shoe: Shoe, game: Game) -> int:
    """The index of the count that the game's strategy bets by."""
    return betting_index_of(shoe, game, shoe.running_count, all_unseen(shoe))


@inline
def betting_index_of(shoe: Shoe, game: Game, running_count: float, unseen_cards: float) -> int:
    """The same, for a player with their own idea of the running count and the cards unseen."""
    if not game.strategy.has_side_count:
        return count_index(running_count, unseen_cards, game)
    counting = game.strategy.counting
    counts = running_count, side_cards_unseen(shoe, counting), unseen_cards
    return index_of_count(adjusted_count(counting, game.strategy.bet_weight, counts))


@inline
def adjusted_cell(strategy: Strategy, cell: int, row: int, upcard: int, counts: Counts) -> int:
    """The cell, with each bit that has a weight read from the chart for its own adjusted count."""
    adjusted = cell
    for place in range(CELL_BITS):
        weight = float(strategy.side_weights[row, upcard, place])
        if weight != 0:
            index = index_of_count(adjusted_count(strategy.counting, weight, counts))
            bit = 1 << place
            adjusted = (adjusted & ~bit) | (int(strategy.charts[index, row, upcard]) & bit)
    return adjusted


@entry
def adjusted_counts(
    countings: Sequence[Counting], weight: float, counts: Floats, adjusted: Floats
) -> None:
    """Write the true count for each row of `Counts` to `adjusted`."""
    for index in range(len(adjusted)):
        adjusted[index] = adjusted_count(countings[0], weight, counts_in(counts[index]))
