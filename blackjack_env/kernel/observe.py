"""What a seat can see, written as an observation and a mask."""

import numpy as np
from numpy.typing import NDArray

from blackjack_env.kernel import features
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
        mask[action] = observation[features.LEGAL + action] = legal >> action & 1
    for choice in range(len(mask) - FIRST_BET):
        affordable = can_bet(seat, game.bets[choice]) | (table.phase == Phase.OVER)
        mask[FIRST_BET + choice] = (legal == 0) & affordable
    observation[features.BETTING] = legal == 0
    observation[features.CAN_SIT_OUT] = (legal == 0) & (game.bets[0] == 0)

    if table.phase != Phase.BET:
        _observe_hand(table, seat, observation)
    if game.observation != View.BASIC:
        _observe_shoe(table.shoe, game, observation)
    if game.episode == Episode.TRIP:
        observation[-1] = seat.money / game.bankroll


@inline
def _observe_hand(table: Table, seat: Seat, observation: Observations) -> None:
    hand = seat.hands[seat.current]
    observation[features.TOTAL + min(hand.total, features.BUST_TOTAL) - features.LOWEST_TOTAL] = 1
    observation[features.UPCARD + table.upcard - 1] = 1
    observation[features.SOFT] = is_soft(hand)
    observation[features.PAIR] = is_pair(hand)
    observation[features.BLACKJACK] = hand.status == Status.BLACKJACK
    observation[features.CARDS] = hand.length * features.CARDS_SCALE
    observation[features.SPLITS] = (seat.hands_held - 1) * features.SPLITS_SCALE
    observation[features.BET] = seat.bet * features.BET_SCALE


@inline
def _observe_shoe(shoe: Shoe, game: Game, observation: Observations) -> None:
    observation[features.DEPTH] = 1 - all_unseen(shoe) / (DECK * game.decks)
    if game.observation == View.CARDS:
        for value in range(1, TEN + 1):
            gone = in_full_shoe(DECK * game.decks, value) - unseen(shoe, value)
            news = gone - shoe.reported[game.viewer, value]
            shoe.reported[game.viewer, value] = gone
            observation[features.SHOWN + value - 1] = news * features.SHOWN_SCALE
        return
    observation[features.RUNNING_COUNT] = shoe.running_count * features.RUNNING_COUNT_SCALE
    observation[features.TRUE_COUNT] = true_count(shoe, game) * features.TRUE_COUNT_SCALE
    if game.observation == View.COMPOSITION:
        per_card = 1 / max(all_unseen(shoe), 1.0)
        for value in range(1, TEN + 1):
            share = unseen(shoe, value) * per_card
            usual = 4 / 13 if value == TEN else 1 / 13
            observation[features.SHARES + value - 1] = (share - usual) * features.SHARES_SCALE
