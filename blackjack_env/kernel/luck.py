"""How much better or worse each card was for the agent than it could have expected.

Every term is an estimate after the card, minus the average of that estimate over the cards that
could have come. So luck has mean zero whatever the policy and however poor the estimates.
Call these before the card is shown.
"""

from blackjack_env.kernel.codes import INSURANCE, SURRENDER_RESULT, TEN, Status
from blackjack_env.kernel.compiler import inline, inline_fastmath
from blackjack_env.kernel.hands import completes_blackjack, value_of
from blackjack_env.kernel.payouts import result_against_blackjack
from blackjack_env.kernel.state import Game, Hand, Seat, Shoe, Table
from blackjack_env.support.array_types import Floats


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
            worths = game.values.dealer_card[hand.total, table.dealer.aces, table.dealer.hard]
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
        hand.worth = _worth_without_blackjack(table, game, hand)
        gap += hand.stake * (result_against_blackjack(game, seat, index) - hand.worth)
    chance = table.shoe.pool[completes_blackjack(table.upcard)] / table.shoe.pool_size
    seat.luck += (blackjack - chance) * gap


@inline
def _worth_without_blackjack(table: Table, game: Game, hand: Hand) -> float:
    if hand.status == Status.OPEN:
        first = value_of(hand.cards[0])
        return float(game.values.opening[table.upcard, first, hand.hard - first])
    if hand.status == Status.STOOD:
        return float(game.values.stand_without_blackjack[table.upcard, hand.total])
    if hand.status == Status.BLACKJACK:
        return game.blackjack_pays
    if hand.status == Status.CHARLIE:
        return 1.0
    return -1.0 if hand.status == Status.BUST else SURRENDER_RESULT


@inline
def prospect(game: Game, seat: Seat) -> float:
    """The estimated result, in bets, of a round that is under way."""
    worth = game.values.insurance * seat.insured
    for index in range(seat.hands_held):
        worth += seat.hands[index].stake * seat.hands[index].worth
    return worth
