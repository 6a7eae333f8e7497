"""Who wins what. Results are in bets."""

import numpy as np

from blackjack_env.kernel.codes import MONEY_TOLERANCE, Status
from blackjack_env.kernel.compiler import inline
from blackjack_env.kernel.hands import is_two_card_21
from blackjack_env.kernel.state import Game, Hand, Seat

INSURANCE = 0.5
"""Its cost in bets. It pays 2 to 1."""

# By the player's total and the dealer's. A bust player loses even to a bust dealer.
_TOTALS = np.arange(32)
_SHOWDOWN = np.sign(np.where(_TOTALS > 21, -1, _TOTALS)[:, None] - _TOTALS * (_TOTALS <= 21))


@inline
def result_against_blackjack(game: Game, seat: Seat, index: int) -> float:
    """Of one of the seat's hands, for each bet staked on it."""
    hand = seat.hands[index]
    if hand.status == Status.SURRENDERED_EARLY:
        return -0.5
    if seat.hands_held == 1 and is_two_card_21(hand):
        return 0.0
    if game.original_bets:  # the first hand loses one bet, and every other stake comes back
        return 0.0 if index else -1 / hand.stake
    return -1.0


@inline
def _result(game: Game, hand: Hand, dealer: Hand) -> float:
    if hand.status <= Status.BUST:
        pushed = game.dealer_22_pushes & (dealer.total == 22) & (hand.status == Status.STOOD)
        return 0.0 if pushed else float(_SHOWDOWN[hand.total, dealer.total])
    if hand.status == Status.CHARLIE:
        return 1.0
    return game.blackjack_pays if hand.status == Status.BLACKJACK else -0.5


@inline
def insurance_result(seat: Seat, dealer: Hand) -> float:
    return seat.insured * INSURANCE * (2 if is_two_card_21(dealer) else -1)


@inline
def settle(game: Game, seat: Seat, dealer: Hand) -> None:
    seat.result = insurance_result(seat, dealer)
    for index in range(seat.hands_held):
        hand = seat.hands[index]
        if is_two_card_21(dealer):
            hand.result = hand.stake * result_against_blackjack(game, seat, index)
        else:
            hand.result = hand.stake * _result(game, hand, dealer)
        seat.result += hand.result
    seat.money += seat.bet * seat.result


@inline
def can_bet(seat: Seat, bet: float) -> bool:
    return bet <= seat.money + MONEY_TOLERANCE


@inline
def can_afford(seat: Seat, bets: float) -> bool:
    """Whether the seat can stake this many more bets."""
    return seat.bet * (seat.staked + bets) <= seat.money + MONEY_TOLERANCE
