"""Settling hands and insurance, and what a seat can afford. Results are in units of its bet."""

import numpy as np

from blackjack_env.kernel.codes import (
    DEALER_STANDS,
    INSURANCE,
    MONEY_TOLERANCE,
    MOST_CARDS_PAID_APART,
    STATUS_TO_ENDING,
    Dealer,
    Shape,
    Status,
)
from blackjack_env.kernel.compiler import inline, jit
from blackjack_env.kernel.hands import extremes, is_soft, is_two_card_21, value_of
from blackjack_env.kernel.state import Game, Hand, Seat

_ENDINGS = np.array(
    [range(32) if one <= Status.STOOD else [one + STATUS_TO_ENDING] * 32 for one in Status],
    np.uint8,
)
"""By status and total. A lookup is faster than a branch that cannot be predicted."""
_DEALER_S_ENDINGS = np.array(
    [Dealer.SEVENTEEN] * DEALER_STANDS
    + [*range(Dealer.BLACKJACK), Dealer.TWENTY_TWO]
    + [Dealer.BUST] * 9,
    np.uint8,
)
"""By total. If the dealer has not played the hand out, any ending but a blackjack pays the same."""


@inline
def ending_of(game: Game, seat: Seat, hand: Hand) -> int:
    """Its row of the paytable. A hand that is still open ends as if it stood."""
    if (game.is_a_variant | game.needs_black_jack) and hand.total == 21:
        return _ending_of_a_21(game, seat, hand)
    return int(_ENDINGS[hand.status, hand.total])


@jit
def _ending_of_a_21(game: Game, seat: Seat, hand: Hand) -> int:
    if hand.stake == 2 or hand.status == Status.CHARLIE:
        return int(_ENDINGS[hand.status, hand.total])
    shape = min(int(hand.length), MOST_CARDS_PAID_APART)
    if hand.length == 2 and seat.hands_held == 1:
        is_natural = hand.status == Status.BLACKJACK
        shape = Shape.BLACKJACK.value if is_natural else Shape.TWO_CARD_21.value
    low, high, suit = extremes(hand)
    return int(game.paytable.twenty_ones[shape, low, high, suit])


@inline
def result_of(game: Game, hand: Hand, index: int, ending: int, dealer: int) -> float:
    """What the seat's hand `index` wins, in bets, with these endings."""
    pays = float(game.paytable.pays[np.uint32(ending), np.uint32(dealer)])
    if game.original_bets and dealer == Dealer.BLACKJACK and pays == -1:
        return 0.0 if index else -1.0  # the first hand loses one bet, and all else comes back
    if game.is_a_variant and pays < 0:
        return (int(hand.stake) - int(hand.free)) * pays + 0.0  # adding 0.0 turns -0.0 into 0.0
    return hand.stake * pays


@inline
def insurance_result(seat: Seat, dealer: Hand) -> float:
    return seat.insured * INSURANCE * (2 if is_two_card_21(dealer) else -1)


@inline
def settle(game: Game, seat: Seat, dealer: Hand) -> None:
    """Work out the result of each hand and of the seat, and add the winnings to its money."""
    seat.result = insurance_result(seat, dealer)
    dealer_s = (
        Dealer.BLACKJACK.value if is_two_card_21(dealer) else int(_DEALER_S_ENDINGS[dealer.total])
    )
    for index in range(seat.hands_held):
        hand = seat.hands[index]
        hand.ending = ending_of(game, seat, hand)
        hand.result = result_of(game, hand, index, hand.ending, dealer_s)
        seat.result += hand.result
    seat.money += seat.bet * seat.result


@inline
def can_bet(seat: Seat, bet: float) -> bool:
    return bet <= seat.money + MONEY_TOLERANCE


@inline
def can_afford(seat: Seat, bets: float) -> bool:
    """Whether the seat can stake this many more bets."""
    return seat.bet * (seat.staked + bets) <= seat.money + MONEY_TOLERANCE


@inline
def doubles_free(game: Game, hand: Hand) -> bool:
    return bool(game.free_doubles[int(is_soft(hand)), hand.total])


@inline
def draws_to_a_bonus(game: Game, hand: Hand) -> bool:
    """Whether it is two cards that a third could make into a bonus, whatever their suits."""
    one, other = value_of(hand.cards[0]), value_of(hand.cards[1])
    return hand.length == 2 and bool(game.paytable.bonus_draws[min(one, other), max(one, other)])
