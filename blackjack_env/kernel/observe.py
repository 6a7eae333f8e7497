"""What a seat can see, written as an observation and a mask."""

import numpy as np
from numpy.typing import NDArray

from blackjack_env.kernel import layout
from blackjack_env.kernel.codes import (
    DECK,
    FIRST_BET,
    LOOSE_CHANGE,
    STAND,
    TEN,
    Episode,
    Job,
    Phase,
    Status,
    View,
)
from blackjack_env.kernel.compiler import inline, jit
from blackjack_env.kernel.hands import is_pair, is_soft
from blackjack_env.kernel.shoe import all_unseen, in_full_shoe, true_count, unseen
from blackjack_env.kernel.state import Game, Seat, Shoe, Table

Observations = NDArray[np.float32]
Masks = NDArray[np.int8]


@inline
def can_bet(seat: Seat, bet: float) -> bool:
    return bet <= seat.money + LOOSE_CHANGE


@inline
def legal_actions(table: Table, game: Game) -> int:
    """A bit for each legal Action. After the last step, an action that would be harmless."""
    if Phase.BET < table.phase < Phase.NOTHING_TO_DECIDE:
        return table.legal
    return STAND if game.job == Job.PLAY else 0


@jit
def observe(table: Table, game: Game, seat: Seat, observation: Observations, mask: Masks) -> None:
    for index in range(len(observation)):
        observation[index] = 0
    legal = legal_actions(table, game)
    for action in range(FIRST_BET):
        mask[action] = observation[layout.LEGAL + action] = legal >> action & 1
    for choice in range(len(mask) - FIRST_BET):
        affordable = can_bet(seat, game.bets[choice]) | (table.phase == Phase.OVER)
        mask[FIRST_BET + choice] = (legal == 0) & affordable
    observation[layout.BETTING] = legal == 0
    observation[layout.CAN_SIT_OUT] = (legal == 0) & (game.bets[0] == 0)

    if table.phase != Phase.BET:
        _observe_hand(table, seat, observation)
    if game.observation != View.BASIC:
        _observe_shoe(table.shoe, game, observation)
    if game.episode == Episode.TRIP:
        observation[-1] = seat.money / game.bankroll


@inline
def _observe_hand(table: Table, seat: Seat, observation: Observations) -> None:
    hand = seat.hands[seat.current]
    observation[layout.TOTAL + min(hand.total, layout.BUST_TOTAL) - layout.LOWEST_TOTAL] = 1
    observation[layout.UPCARD + table.upcard - 1] = 1
    observation[layout.SOFT] = is_soft(hand)
    observation[layout.PAIR] = is_pair(hand)
    observation[layout.BLACKJACK] = hand.status == Status.BLACKJACK
    observation[layout.CARDS] = hand.length * layout.CARDS_SCALE
    observation[layout.SPLITS] = (seat.hands_held - 1) * layout.SPLITS_SCALE
    observation[layout.BET] = seat.bet * layout.BET_SCALE


@inline
def _observe_shoe(shoe: Shoe, game: Game, observation: Observations) -> None:
    observation[layout.DEPTH] = 1 - all_unseen(shoe) / (DECK * game.decks)
    if game.observation == View.CARDS:
        for value in range(1, TEN + 1):
            gone = in_full_shoe(DECK * game.decks, value) - unseen(shoe, value)
            news = gone - shoe.reported[game.viewer, value]
            shoe.reported[game.viewer, value] = gone
            observation[layout.SHOWN + value - 1] = news * layout.SHOWN_SCALE
        return
    observation[layout.RUNNING_COUNT] = shoe.running_count * layout.RUNNING_COUNT_SCALE
    observation[layout.TRUE_COUNT] = true_count(shoe, game) * layout.TRUE_COUNT_SCALE
    if game.observation == View.COMPOSITION:
        per_card = 1 / max(all_unseen(shoe), 1.0)
        for value in range(1, TEN + 1):
            share = unseen(shoe, value) * per_card
            usual = 4 / 13 if value == TEN else 1 / 13
            observation[layout.SHARES + value - 1] = (share - usual) * layout.SHARES_SCALE
