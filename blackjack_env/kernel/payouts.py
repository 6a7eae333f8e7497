"""Settling hands and insurance, and what a seat can afford. Results are in units of its bet."""

import numpy as np

from blackjack_env.kernel.codes import INSURANCE, MONEY_TOLERANCE, SURRENDER_RESULT, Status
from blackjack_env.kernel.compiler import inline
from blackjack_env.kernel.hands import is_two_card_21
from blackjack_env.kernel.state import Game, Hand, Seat

# A bust dealer scores 0 and a bust player -1, so that a bust player loses even to a bust dealer.
_TOTALS = np.arange(32)
_PLAYER_SCORES = np.where(_TOTALS > 21, -1, _TOTALS)
_DEALER_SCORES = np.where(_TOTALS > 21, 0, _TOTALS)
_SHOWDOWN = np.sign(_PLAYER_SCORES[:, None] - _DEALER_SCORES)
"""By the player's total and then the dealer's: 1 for a win, 0 for a push and -1 for a loss."""


@inline
def result_against_blackjack(game: Game, seat: Seat, index: int) -> float:
    """The result of the seat's hand `index` if the dealer has a blackjack, for each bet staked."""
    hand = seat.hands[index]
    if hand.status == Status.SURRENDERED_EARLY:
        return SURRENDER_RESULT
    if seat.hands_held == 1 and is_two_card_21(hand):
        return 0.0
    if game.original_bets:  # the first hand loses one bet, and every other stake comes back
        return 0.0 if index else -1 / hand.stake
    return -1.0


@inline
def _result(game: Game, hand: Hand, dealer: Hand) -> float:
    """The result of a hand if the dealer has no blackjack, for each bet staked."""
    if hand.status <= Status.BUST:  # open, stood or bust: the totals decide
        pushed = game.dealer_22_pushes & (dealer.total == 22) & (hand.status == Status.STOOD)
        return 0.0 if pushed else float(_SHOWDOWN[hand.total, dealer.total])
    if hand.status == Status.CHARLIE:
        return 1.0
    return game.blackjack_pays if hand.status == Status.BLACKJACK else SURRENDER_RESULT


@inline
def insurance_result(seat: Seat, dealer: Hand) -> float:
    return seat.insured * INSURANCE * (2 if is_two_card_21(dealer) else -1)


@inline
def settle(game: Game, seat: Seat, dealer: Hand) -> None:
    """Work out the result of each hand and of the seat, and add the winnings to its money."""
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
