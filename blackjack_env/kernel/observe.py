"""What a seat can see, written as an observation and a mask.

Each feature goes where `game.slots` says. One that the layout lacks is passed over.
"""

import numpy as np

from blackjack_env.kernel.codes import (
    BUST_TOTAL,
    DECK,
    DOUBLE,
    FIRST_BET,
    FULL_SHARES,
    MIXED_SUITS,
    SPLIT,
    STAND,
    TEN,
    Job,
    Phase,
    SideBetStatus,
    Status,
)
from blackjack_env.kernel.compiler import inline, jit
from blackjack_env.kernel.hands import extremes, is_bust, is_pair, is_soft, value_of
from blackjack_env.kernel.payouts import can_bet, doubles_free, draws_to_a_bonus
from blackjack_env.kernel.seats import seats, spots
from blackjack_env.kernel.shoe import all_unseen, decks_in, unseen
from blackjack_env.kernel.side_bet import count_undealt, status_of
from blackjack_env.kernel.state import FeatureSlot, Game, Hand, Seat, Shoe, Table
from blackjack_env.support.array_types import Masks, Observations


@inline
def awaits_a_play(table: Table) -> bool:
    """Whether the bets are down, and a seat has to choose a play or answer an offer."""
    return (table.phase != Phase.BET) & (table.phase < Phase.NOTHING_TO_DECIDE)


@inline
def legal_actions(table: Table, game: Game) -> int:
    """A bit for each legal Action. With no play to choose, the play environment has STAND."""
    if awaits_a_play(table):
        return table.legal
    return STAND if game.job == Job.PLAY else 0


@inline
def _put(observation: Observations, slot: FeatureSlot, amount: float, number: int = 0) -> None:
    """Write a feature. If it has several columns, write the one that stands for `number`."""
    if slot.columns:
        observation[np.uint64(slot.origin + number)] = np.float32(amount) * slot.scale


@inline
def _put_clipped(
    observation: Observations, game: Game, slot: FeatureSlot, amount: float, number: int = 0
) -> None:
    """`_put`, for a feature that can pass its bounds."""
    if slot.columns:
        at = np.uint64(slot.origin + number)
        scaled = np.float32(amount) * slot.scale
        observation[at] = min(max(scaled, game.lowest[at]), game.highest[at])


@inline
def observe(
    table: Table, game: Game, place: int, true_count: float, observation: Observations, mask: Masks
) -> None:
    """The true count is passed in, as its division is slow and the caller needs it too."""
    seat = table.seats[place]
    for index in range(len(observation)):
        observation[index] = 0
    # The shoe comes first, so that its slow division runs while the rest is written.
    _observe_shoe(table.shoe, game, true_count, observation)
    _observe_choice(table, game, seat, observation, mask)
    if game.has_side_bet:
        _observe_side_bet(table, game, place, observation)
    if table.phase > Phase.BET:
        _observe_hand(table, game, seat, observation)
        if game.slots.staked.columns:  # a layout without it has none of the rest of the round
            _observe_round(table, game, seat, observation)

    if game.is_a_variant and table.phase > Phase.BET:
        _observe_variant(table, game, seat.hands[seat.current], observation)

    slots = game.slots
    for column in range(slots.rules.columns):
        _put(observation, slots.rules, game.rule_values[column], column)
    if slots.bankroll.columns:
        # During a round, the money is divided among the agent's spots.
        parts = spots(table, game) if awaits_a_play(table) else 1
        _put_clipped(observation, game, slots.bankroll, seat.money * parts / game.bankroll)


@inline
def _observe_choice(
    table: Table, game: Game, seat: Seat, observation: Observations, mask: Masks
) -> None:
    legal, slots = legal_actions(table, game), game.slots
    for action in range(FIRST_BET):
        mask[action] = legal >> action & 1
    if legal:
        for action in range(FIRST_BET):
            _put(observation, slots.legal, legal >> action & 1, action)
        for choice in range(FIRST_BET, len(mask)):
            mask[choice] = 0
        return
    _put(observation, slots.betting, 1)
    _put(observation, slots.can_sit_out, game.bets[0] == 0)
    for choice in range(len(mask) - FIRST_BET):
        affordable = can_bet(seat, game.bets[choice] * game.spots)
        mask[FIRST_BET + choice] = affordable | (table.phase == Phase.OVER)


@inline
def _observe_hand(table: Table, game: Game, seat: Seat, observation: Observations) -> None:
    hand, slots = seat.hands[seat.current], game.slots
    _put(observation, slots.total, 1, min(hand.total, BUST_TOTAL))
    _put(observation, slots.upcard, 1, table.upcard)
    _put(observation, slots.soft, is_soft(hand))
    _put(observation, slots.pair, is_pair(hand))
    _put(observation, slots.blackjack, hand.status == Status.BLACKJACK)
    _put(observation, slots.cards, hand.length)
    _put(observation, slots.splits, seat.hands_held - 1)
    _put_clipped(observation, game, slots.bet, seat.bet)


@jit
def _observe_variant(table: Table, game: Game, hand: Hand, observation: Observations) -> None:
    slots, legal = game.slots, table.legal * (table.phase == Phase.PLAY)
    _put(observation, slots.free, hand.free)
    _put(observation, slots.next_is_free, legal & DOUBLE > 0 and doubles_free(game, hand))
    _put(
        observation,
        slots.next_is_free,
        legal & SPLIT > 0 and game.free_splits[value_of(hand.cards[0])] > 0,
        1,
    )
    _put(observation, slots.doubled, hand.stake == 2)
    if hand.length == 2:
        low, _, suit = extremes(hand)
        _put(observation, slots.bonus_draw, draws_to_a_bonus(game, hand))
        _put(observation, slots.low_card, 1, low)
        if suit != MIXED_SUITS:
            _put(observation, slots.suit, 1, suit + 1)


@inline
def _observe_round(table: Table, game: Game, seat: Seat, observation: Observations) -> None:
    """The rest of what decides the round's payout."""
    slots = game.slots
    if seat.insured:
        _put(observation, slots.insured, 1)
    _put_clipped(observation, game, slots.staked, seat.staked)
    _put(observation, slots.result, seat.result if table.phase > Phase.PLAY else 0.0)
    for other in range(seat.hands_held - 1):
        hand = seat.hands[other + (other >= seat.current)]  # which skips the hand in play
        _observe_other_hand(game, hand, hand.length == 1, other, observation)
    if game.spots > 1:
        _observe_other_spots(table, game, seat.hands_held - 1, observation)


@inline
def _observe_other_hand(
    game: Game, hand: Hand, waiting: bool, column: int, observation: Observations
) -> None:
    total = 0 if hand.status == Status.CHARLIE else min(hand.total, BUST_TOTAL)
    stake, is_lost = int(hand.stake), is_bust(hand)
    if game.is_a_variant:
        _put(observation, game.slots.other_free, hand.free, column)
        if hand.status == Status.SURRENDERED and stake == 2:  # a rescue is as a bust with one stake
            total, stake, is_lost = BUST_TOTAL, 1, True
    _put(observation, game.slots.other_totals, total, column)
    _put(observation, game.slots.other_stakes, stake, column)
    _put(observation, game.slots.other_bust, is_lost, column)
    _put(observation, game.slots.other_waiting, waiting, column)


@jit
def _observe_other_spots(table: Table, game: Game, column: int, observation: Observations) -> None:
    """The hands on the agent's other spots, from this column on, as far as there is room."""
    last = seats(table, game) - 1
    in_view = min(int(table.turn), last)
    for place in range(game.agent, last + 1):
        for index in range(table.seats[place].hands_held):
            if place != in_view and column < game.slots.other_totals.columns:
                hand = table.seats[place].hands[index]
                _observe_other_hand(game, hand, hand.status == Status.OPEN, column, observation)
                column += 1


@inline
def _observe_shoe(shoe: Shoe, game: Game, true_count: float, observation: Observations) -> None:
    slots, cards = game.slots, game.deck_size * game.decks
    _put(observation, slots.depth, 1 - all_unseen(shoe) / cards)
    _put_clipped(observation, game, slots.running_count, shoe.running_count)
    _put_clipped(observation, game, slots.true_count, true_count)
    if slots.shares.columns:
        per_card = 1 / max(all_unseen(shoe), 1.0)
        for value in range(1, TEN + 1):
            surplus = unseen(shoe, value) * per_card - FULL_SHARES[value - 1]
            _put(observation, slots.shares, surplus, value)
    if slots.shown.columns:
        for value in range(1, TEN + 1):
            gone = game.decks * game.in_a_deck[value] - unseen(shoe, value)
            newly_shown = min(gone - shoe.reported[game.viewer, value], game.most_shown)
            _put_clipped(observation, game, slots.shown, newly_shown, value)
            shoe.reported[game.viewer, value] += int(newly_shown)


@jit
def _observe_side_bet(table: Table, game: Game, place: int, observation: Observations) -> None:
    slots, shoe = game.slots, table.shoe
    status = status_of(table, game, place)
    if status != SideBetStatus.NOT_MADE:
        _put(observation, slots.side_bet, 1, status)
    if table.phase == Phase.SIDE_BET:
        _put_clipped(observation, game, slots.bet, table.seats[place].bet)
    if not (slots.card_shares.columns or slots.cards_shown.columns):
        return

    count_undealt(table, game, shoe.dealt)
    undealt, reported = table.side.undealt, table.side.reported[game.viewer]
    undealt[table.hole] += table.hole_down
    if slots.card_shares.columns:
        per_card = 1 / max(all_unseen(shoe), 1.0)
        for card in range(DECK):
            surplus = (undealt[card] + shoe.face_down[card]) * per_card - 1 / DECK
            _put(observation, slots.card_shares, surplus, card)
    else:
        decks = decks_in(shoe, game)
        for card in range(DECK):
            gone = decks * game.deck[card] - undealt[card] - shoe.face_down[card]
            _put(observation, slots.cards_shown, gone - reported[card], card)
            reported[card] = gone
    undealt[table.hole] -= table.hole_down
