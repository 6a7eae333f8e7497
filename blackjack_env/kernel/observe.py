"""What a seat can see, written as an observation and a mask."""

import numpy as np

from blackjack_env.kernel import features
from blackjack_env.kernel.codes import (
    DECK,
    FIRST_BET,
    FULL_SHARES,
    STAND,
    TEN,
    Episode,
    Job,
    ObservationKind,
    Phase,
    Status,
)
from blackjack_env.kernel.compiler import always_inline, inline, jit
from blackjack_env.kernel.features import Slot
from blackjack_env.kernel.hands import is_bust, is_pair, is_soft
from blackjack_env.kernel.payouts import can_bet
from blackjack_env.kernel.seats import seats, spots
from blackjack_env.kernel.shoe import all_unseen, in_full_shoe, true_count, unseen
from blackjack_env.kernel.state import Game, Hand, Seat, Shoe, Table
from blackjack_env.support.arrays import Masks, Observations


@inline
def legal_actions(table: Table, game: Game) -> int:
    """A bit for each legal Action. After the last step, an action that would be harmless."""
    if Phase.BET < table.phase < Phase.NOTHING_TO_DECIDE:
        return table.legal
    return STAND if game.job == Job.PLAY else 0


@inline
def _put(observation: Observations, slot: Slot, amount: float, column: int = 0) -> None:
    observation[slot.at + column - slot.first] = amount * slot.scale


@inline
def _fit(observation: Observations, game: Game, slot: Slot, amount: float, column: int = 0) -> None:
    """`_put`, for a feature whose scale or bounds depend on the version."""
    at = slot.at + column - slot.first
    scaled = np.float32(amount * slot.scale) * game.rescale[at]
    observation[at] = min(max(scaled, game.lowest[at]), game.highest[at])


@always_inline
def observe(table: Table, game: Game, seat: Seat, observation: Observations, mask: Masks) -> None:
    for index in range(len(observation)):
        observation[index] = 0
    legal = legal_actions(table, game)
    for action in range(FIRST_BET):
        mask[action] = legal >> action & 1
        _put(observation, features.LEGAL, legal >> action & 1, action)
    for choice in range(len(mask) - FIRST_BET):
        affordable = can_bet(seat, game.bets[choice] * game.spots) | (table.phase == Phase.OVER)
        mask[FIRST_BET + choice] = (legal == 0) & affordable
    _put(observation, features.BETTING, legal == 0)
    _put(observation, features.CAN_SIT_OUT, (legal == 0) & (game.bets[0] == 0))

    if table.phase != Phase.BET:
        _observe_hand(table, game, seat, observation)
    if game.observation != ObservationKind.BASIC:
        _observe_shoe(table.shoe, game, observation)
    if game.episode == Episode.TRIP:
        shared = spots(table, game) if Phase.BET < table.phase < Phase.NOTHING_TO_DECIDE else 1
        most = game.highest[len(observation) - 1]
        _put(observation, features.BANKROLL, min(seat.money * shared / game.bankroll, most))
    if game.version:
        if table.phase != Phase.BET:
            _observe_round(table, game, seat, observation[game.round_features :])
        for column in range(game.rule_columns):
            shown = game.rule_features[column]
            _put(observation, features.RULES, shown, game.round_features + column)


@always_inline
def _observe_hand(table: Table, game: Game, seat: Seat, observation: Observations) -> None:
    hand = seat.hands[seat.current]
    _put(observation, features.TOTAL, 1, min(hand.total, features.BUST_TOTAL))
    _put(observation, features.UPCARD, 1, table.upcard)
    _put(observation, features.SOFT, is_soft(hand))
    _put(observation, features.PAIR, is_pair(hand))
    _put(observation, features.BLACKJACK, hand.status == Status.BLACKJACK)
    _put(observation, features.CARDS, hand.length)
    _put(observation, features.SPLITS, seat.hands_held - 1)
    _fit(observation, game, features.BET, seat.bet)


@always_inline
def _observe_round(table: Table, game: Game, seat: Seat, observation: Observations) -> None:
    """The rest of what decides the round's payout."""
    _put(observation, features.INSURED, seat.insured)
    _put(observation, features.STAKED, seat.staked)
    _put(observation, features.RESULT, seat.result if table.phase > Phase.PLAY else 0.0)
    for other in range(seat.hands_held - 1):
        hand = seat.hands[other + (other >= seat.current)]
        _observe_other(hand, hand.length == 1, other, observation)
    if game.spots > 1:
        _observe_spots(table, game, seat.hands_held - 1, observation)


@inline
def _observe_other(hand: Hand, waiting: bool, column: int, observation: Observations) -> None:
    total = 0 if hand.status == Status.CHARLIE else min(hand.total, features.BUST_TOTAL)
    _put(observation, features.OTHER_TOTALS, total, column)
    _put(observation, features.OTHER_STAKES, hand.stake, column)
    _put(observation, features.OTHER_BUST, is_bust(hand), column)
    _put(observation, features.OTHER_WAITING, waiting, column)


@jit
def _observe_spots(table: Table, game: Game, column: int, observation: Observations) -> None:
    """The hands on the agent's other spots, as far as there is room."""
    last = seats(table, game) - 1
    for place in range(game.agent, last + 1):
        for index in range(table.seats[place].hands_held):
            if place != min(int(table.turn), last) and column < features.OTHER_TOTALS.size:
                hand = table.seats[place].hands[index]
                _observe_other(hand, hand.status == Status.OPEN, column, observation)
                column += 1


@always_inline
def _observe_shoe(shoe: Shoe, game: Game, observation: Observations) -> None:
    _fit(observation, game, features.DEPTH, 1 - all_unseen(shoe) / (DECK * game.decks))
    if game.observation == ObservationKind.CARDS:
        for value in range(1, TEN + 1):
            gone = in_full_shoe(DECK * game.decks, value) - unseen(shoe, value)
            news = min(gone - shoe.reported[game.viewer, value], game.most_shown)
            _fit(observation, game, features.SHOWN, news, value)
            shoe.reported[game.viewer, value] += int(news)
        return
    _fit(observation, game, features.RUNNING_COUNT, shoe.running_count)
    _fit(observation, game, features.TRUE_COUNT, true_count(shoe, game))
    if game.observation == ObservationKind.COMPOSITION:
        per_card = 1 / max(all_unseen(shoe), 1.0)
        for value in range(1, TEN + 1):
            surplus = unseen(shoe, value) * per_card - FULL_SHARES[value - 1]
            _fit(observation, game, features.SHARES, surplus, value)
