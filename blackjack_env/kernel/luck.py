"""How much better or worse each card was for the agent than it could have expected.

Every term is an estimate after the card, minus the average of that estimate over the cards that
could have come. So luck has mean zero whatever the policy and however poor the estimates.
Call these before the card is shown.
"""

import numpy as np

from blackjack_env.kernel.codes import (
    ACE,
    FIRST_BONUS,
    INSURANCE,
    MIXED_SUITS,
    MOST_CARDS_PAID_APART,
    TEN,
    Dealer,
    Status,
)
from blackjack_env.kernel.compiler import inline, inline_fastmath, jit
from blackjack_env.kernel.hands import completes_blackjack, extremes, free_share, value_of
from blackjack_env.kernel.payouts import ending_of, result_of
from blackjack_env.kernel.state import VALUES, Game, Hand, Seat, Shoe, Table
from blackjack_env.support.array_types import Floats

_ONLY = np.eye(VALUES)
"""For each value, the worths whose mean is its chance."""


@inline_fastmath
def _sum_over_pool(shoe: Shoe, worths: Floats) -> float:
    total = 0.0
    for value in range(1, TEN + 1):
        total += shoe.pool[value] * worths[value]
    return total


@inline
def _expected_draw(table: Table, worths: Floats) -> float:
    """The average worth of the next card out of the shoe."""
    shoe = table.shoe
    total = _sum_over_pool(shoe, worths)
    if not table.ruled_out:
        return total / shoe.pool_size
    # One of the unseen cards is in the hole, and the peek said something about which.
    return (total - _expected_hole(table, worths, total)) / (shoe.pool_size - 1)


@inline
def _expected_hole(table: Table, worths: Floats, total: float) -> float:
    """The average worth of the hole card. `total` is the sum of worths over the unseen cards."""
    ruled_out: float = table.shoe.pool[table.ruled_out]
    return (total - ruled_out * float(worths[table.ruled_out])) / (table.shoe.pool_size - ruled_out)


@inline
def is_measured(game: Game, seat: Seat) -> bool:
    return game.measures_luck and seat.measures_luck


@inline
def note_card(table: Table, seat: Seat, hand: Hand, worths: Floats, card: int) -> None:
    """A card that changes the worth of one hand."""
    hand.worth = worths[value_of(card)]
    seat.luck += hand.stake * (hand.worth - _expected_draw(table, worths))


@inline
def note_dealer_card(table: Table, game: Game, seat: Seat, card: int) -> None:
    """The hole card as it is turned, or a draw after that."""
    for index in range(seat.hands_held):
        hand = seat.hands[index]
        if hand.status == Status.STOOD:
            by_the_dealer_s_hand = game.values.dealer_card[share_of(game, hand), hand.total]
            worths = by_the_dealer_s_hand[table.dealer.aces, table.dealer.hard]
            expected = _expected_hole(table, worths, _sum_over_pool(table.shoe, worths))
            seat.luck += hand.stake * (worths[value_of(card)] - expected)


@inline
def note_peek(table: Table, game: Game, seat: Seat, blackjack: bool) -> None:
    """The dealer's look at the second card: a blackjack or not."""
    # The luck is (blackjack - its chance) * gap, where the gap is the round's worth with a
    # blackjack, less its worth without. Insurance wins two stakes in one case, and loses one.
    gap = 3 * INSURANCE * seat.insured
    for index in range(seat.hands_held):
        hand = seat.hands[index]
        ending = ending_of(game, seat, hand)
        hand.worth = _worth_without_blackjack(table, game, hand, ending)
        gap += (
            result_of(game, hand, index, ending, Dealer.BLACKJACK.value) - hand.stake * hand.worth
        )
    chance = table.shoe.pool[completes_blackjack(table.upcard)] / table.shoe.pool_size
    seat.luck += (blackjack - chance) * gap


@inline
def _worth_without_blackjack(table: Table, game: Game, hand: Hand, ending: int) -> float:
    if hand.status == Status.OPEN:
        first = value_of(hand.cards[0])
        return float(game.values.opening[table.upcard, first, hand.hard - first])
    if hand.status == Status.STOOD:
        plain = game.values.stand_without_blackjack[share_of(game, hand), table.upcard, hand.total]
        return float(plain + bonus_of(game, ending))
    return result_of(game, hand, 0, ending, Dealer.BUST.value) / hand.stake


@inline
def share_of(game: Game, hand: Hand) -> int:
    """Its place on the first axis of the tables of worths."""
    return np.uint32(free_share(hand)) if game.is_a_variant else np.uint32(0)  # type: ignore[return-value]


@inline
def bonus_of(game: Game, ending: int) -> float:
    """How much more this ending pays than a plain 21, if it is a bonus."""
    return (
        float(game.paytable.pays[ending, Dealer.BUST.value] - 1) if ending >= FIRST_BONUS else 0.0
    )


@jit
def note_bonus(table: Table, game: Game, seat: Seat, hand: Hand, card: int) -> None:
    """A hit's chance of a bonus, which the tables of worths leave out. Suits are taken as even."""
    needed = ACE if hand.total == 10 else 21 - int(hand.total)
    if needed > TEN:
        return
    low, high, suit = extremes(hand)
    shape = min(hand.length + 1, MOST_CARDS_PAID_APART)
    endings = game.paytable.twenty_ones[shape, min(low, needed), max(high, needed)]
    bonus = (bonus_of(game, endings[suit]) + 3 * bonus_of(game, endings[MIXED_SUITS])) / 4
    if bonus:
        seat.luck += bonus * ((value_of(card) == needed) - _expected_draw(table, _ONLY[needed]))


@inline
def prospect(game: Game, seat: Seat) -> float:
    """The estimated result, in bets, of a round that is under way."""
    worth = game.values.insurance * seat.insured
    for index in range(seat.hands_held):
        worth += seat.hands[index].stake * seat.hands[index].worth
    return worth
