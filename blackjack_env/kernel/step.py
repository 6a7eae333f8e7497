"""Rounds as reinforcement learning sees them: steps, rewards and episodes, for many tables."""

from collections.abc import Sequence

from blackjack_env.kernel.codes import (
    DEAL,
    MONEY_TOLERANCE,
    OBSERVE,
    RESET,
    SKIP,
    Episode,
    Job,
    Phase,
)
from blackjack_env.kernel.compiler import (
    inline,
    jit,
    uninterrupted_entry,
    unshared_entry,
)
from blackjack_env.kernel.dealer import end_round
from blackjack_env.kernel.luck import prospect
from blackjack_env.kernel.memory import prefetch
from blackjack_env.kernel.observe import awaits_a_play, legal_actions, observe
from blackjack_env.kernel.payouts import can_bet
from blackjack_env.kernel.record_types import offset_of
from blackjack_env.kernel.round import or_fallback, place_bet
from blackjack_env.kernel.seats import luck_of_all, place_in_view, result_of_all, seats, spots
from blackjack_env.kernel.shoe import shuffle, true_count
from blackjack_env.kernel.side_bet import side_bets_of_all
from blackjack_env.kernel.side_count import betting_index
from blackjack_env.kernel.state import Game, Shoe, StepResult, Table
from blackjack_env.kernel.strategy import play_on
from blackjack_env.support.array_types import Integers, Masks, Observations

_FETCH_DISTANCE = 3
"""How many tables ahead a record is fetched, so that it has arrived when its turn comes."""
_CARDS_AT = offset_of(Shoe, "cards")
_HOT_TABLE_BYTES = offset_of(Table, "shoe") + _CARDS_AT
_HOT_SEAT_BYTES = 128  # a seat's record, up to the end of its first hand


@unshared_entry
def step(
    tables: Sequence[Table],
    games: Sequence[Game],
    actions: Integers,
    observations: Observations,
    masks: Masks,
    results: Sequence[StepResult],
) -> None:
    """Take one action at each table. One whose episode has ended starts the next instead."""
    game = games[0]
    for index in range(len(tables)):
        table, action = tables[index], actions[index]
        if action == SKIP:
            continue
        if index + _FETCH_DISTANCE < len(tables):
            _fetch_ahead(tables[index + 1], tables[index + _FETCH_DISTANCE], game)
        _step_table(table, game, action, observations[index], masks[index], results[index])


@uninterrupted_entry
def step_only_table(
    tables: Sequence[Table],
    games: Sequence[Game],
    observation: Observations,
    mask: Masks,
    results: Sequence[StepResult],
    lock_depth: Integers,
    action: int,
) -> tuple[float, bool, bool, bool, bool, float, float, float, float] | None:
    """`step` for one table, which gives its result's fields as plain values.

    It needs no lock, since it keeps the GIL. If another thread has the lock, it gives None.
    """
    if lock_depth[0]:
        return None
    result = results[0]
    _step_table(tables[0], games[0], action, observation, mask, result)
    return (
        float(result.reward),
        bool(result.terminated),
        bool(result.truncated),
        bool(result.illegal),
        bool(result.round_over),
        float(result.payout),
        float(result.side_payout),
        float(result.running_count),
        float(result.true_count),
    )


@inline
def _step_table(
    table: Table,
    game: Game,
    action: int,
    observation: Observations,
    mask: Masks,
    result: StepResult,
) -> None:
    if action != OBSERVE:
        _advance(table, game, action, result)
    result.running_count = table.shoe.running_count
    result.true_count = count = true_count(table.shoe, game)
    observe(table, game, place_in_view(table, game), count, observation, mask)


@inline
def _fetch_ahead(next_table: Table, later_table: Table, game: Game) -> None:
    """Fetch into the cache the parts of two coming tables that a step is likely to touch."""
    prefetch(later_table, 0, _HOT_TABLE_BYTES)
    prefetch(later_table.seats[game.agent], 0, _HOT_SEAT_BYTES)
    prefetch(next_table.shoe, _CARDS_AT + int(next_table.shoe.dealt), 1)


@inline
def _advance(table: Table, game: Game, action: int, result: StepResult) -> None:
    result.reward = result.payout = result.side_payout = 0.0
    result.terminated = result.truncated = result.illegal = result.round_over = False
    seat = table.seats[game.agent]
    if action == RESET or table.phase == Phase.OVER:
        _begin_episode(table, game)
    else:
        _take_action(table, game, action, result)
        _credit(table, game, result)
        if table.phase != Phase.OVER or _ends_episode(table, game, result):
            return

    if table.shoe.finished:
        shuffle(table, game)
    table.phase = Phase.BET
    table.credited = 0.0
    if game.job == Job.PLAY:
        seat.bet = 1.0
        table.count_at_bet = betting_index(table.shoe, game)
        _deal_without_a_bet(table, game)
        if not game.pays_prospects:  # the deal's luck is in the first observation, and in no step
            table.credited = -game.luck_removed * luck_of_all(table, game)
        if table.phase == Phase.OVER:
            table.phase = Phase.NOTHING_TO_DECIDE


@inline
def _begin_episode(table: Table, game: Game) -> None:
    if awaits_a_play(table):
        end_round(table, game)
    table.rounds = 0
    table.seats[game.agent].money = game.bankroll


@jit
def _deal_without_a_bet(table: Table, game: Game) -> None:
    """Deal a round of the play environment. A call keeps `play_on` from being inlined twice."""
    play_on(table, game, DEAL)


@inline
def _take_action(table: Table, game: Game, action: int, result: StepResult) -> None:
    """Take the action. An illegal one falls back to the smallest bet, declining or standing."""
    seat = table.seats[game.agent]
    if table.phase == Phase.BET:
        result.illegal = not place_bet(table, game, seat, action)
        stake = seat.bet * spots(table, game)
        result.reward -= game.risk_aversion * stake * stake
        table.count_at_bet = betting_index(table.shoe, game)
        taken = DEAL
    else:
        taken = or_fallback(action, legal_actions(table, game))
        result.illegal = taken != action
    if table.phase == Phase.NOTHING_TO_DECIDE:
        table.phase = Phase.OVER
    else:
        play_on(table, game, taken)


@inline
def _credit(table: Table, game: Game, result: StepResult) -> None:
    """Reward the change in what the round is worth, less the luck that is removed."""
    seat = table.seats[game.agent]
    worth = 0.0
    if table.phase == Phase.OVER:
        worth = result_of_all(table, game)
        result.round_over = True
        result.payout = seat.bet * worth + 0.0  # adding 0.0 turns -0.0 into 0.0
        table.rounds += 1
    elif game.pays_prospects:
        for place in range(game.agent, seats(table, game)):
            worth += prospect(game, table.seats[place])
    earned = seat.bet * (worth - game.luck_removed * luck_of_all(table, game))
    if game.has_side_bet:
        earned += _earned_on_the_side(table, game, result)
    if not game.rewards_goal:
        result.reward += earned - table.credited
    table.credited = earned


@jit
def _earned_on_the_side(table: Table, game: Game, result: StepResult) -> float:
    """Side bets are paid with the rest of the round, however early they are settled."""
    _, worth, luck = side_bets_of_all(table, game)
    if result.round_over:
        result.side_payout = game.side_bet.stake * worth + 0.0
        result.payout += result.side_payout
    counts = result.round_over or game.pays_prospects
    return game.side_bet.stake * (counts * worth - game.luck_removed * luck)


@inline
def has_reached_the_goal(table: Table, game: Game) -> bool:
    return table.seats[game.agent].money + MONEY_TOLERANCE >= game.goal


@inline
def is_ruined(table: Table, game: Game) -> bool:
    return not can_bet(table.seats[game.agent], game.smallest_bet * game.spots)


@inline
def _ends_episode(table: Table, game: Game, result: StepResult) -> bool:
    if game.episode == Episode.TRIP:
        reached_goal = has_reached_the_goal(table, game)
        result.terminated = reached_goal or is_ruined(table, game)
        result.reward += game.rewards_goal & reached_goal
        result.truncated = not result.terminated and table.rounds >= game.max_rounds
    else:
        result.terminated = game.episode == Episode.ROUND or table.shoe.finished
    return result.terminated or result.truncated
