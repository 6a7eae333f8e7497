"""Rounds as reinforcement learning sees them: steps, rewards and episodes, for many tables."""

from collections.abc import Sequence
from typing import NamedTuple

from blackjack_env.kernel.codes import DEAL, LOOK, RESET, SKIP, Episode, Job, Phase
from blackjack_env.kernel.compiler import entry, inline
from blackjack_env.kernel.dealer import end_round
from blackjack_env.kernel.luck import prospect
from blackjack_env.kernel.observe import Masks, Observations, legal_actions, observe
from blackjack_env.kernel.payouts import can_bet
from blackjack_env.kernel.prefetch import prefetch
from blackjack_env.kernel.round import or_fallback, place_bet
from blackjack_env.kernel.seats import luck_of_all, result_of_all, seats, spot_in_view, spots
from blackjack_env.kernel.shoe import count_index, shuffle, true_count, unseen
from blackjack_env.kernel.state import Game, Integers, Report, Round, Shorts, Table
from blackjack_env.kernel.strategy import play_on

_HOT_TABLE_BYTES = 768  # through most of the shoe's cards
_HOT_SEAT_BYTES = 128  # through the first hand


@entry
def step(
    tables: Sequence[Table],
    games: Sequence[Game],
    actions: Integers,
    observations: Observations,
    masks: Masks,
    reports: Sequence[Report],
) -> None:
    """Take one action at each table. One whose episode has ended starts the next instead."""
    game = games[0]
    for index in range(len(tables)):
        table, action, report = tables[index], actions[index], reports[index]
        if action == SKIP:
            continue
        coming = tables[min(index + 2, len(tables) - 1)]
        prefetch(coming, _HOT_TABLE_BYTES)
        prefetch(coming.seats[game.agent], _HOT_SEAT_BYTES)
        if action != LOOK:
            _advance(table, game, action, report)
        report.running_count = table.shoe.running_count
        report.true_count = true_count(table.shoe, game)
        observe(table, game, spot_in_view(table, game), observations[index], masks[index])


@inline
def _advance(table: Table, game: Game, action: int, report: Report) -> None:
    report.reward = report.payout = 0.0
    report.terminated = report.truncated = report.illegal = report.round_over = False
    seat = table.seats[game.agent]
    if action == RESET or table.phase == Phase.OVER:
        _begin_episode(table, game)
    else:
        _obey(table, game, action, report)
        _credit(table, game, report)
        if table.phase != Phase.OVER or _ends_episode(table, game, report):
            return

    if table.shoe.finished:
        shuffle(table, game)
    table.phase = Phase.BET
    table.credited = 0.0
    if game.job == Job.PLAY:
        seat.bet = 1.0
        _start_round(table, game)
        if table.phase == Phase.OVER:
            table.phase = Phase.NOTHING_TO_DECIDE


@inline
def _begin_episode(table: Table, game: Game) -> None:
    if Phase.BET < table.phase < Phase.NOTHING_TO_DECIDE:
        end_round(table, game)
    table.rounds = 0
    table.seats[game.agent].money = game.bankroll


@inline
def _start_round(table: Table, game: Game) -> None:
    table.count_at_bet = count_index(table.shoe, game)
    play_on(table, game, DEAL)


@inline
def _obey(table: Table, game: Game, action: int, report: Report) -> None:
    """Take the action if it is legal. If not: the smallest bet, decline, or stand."""
    seat = table.seats[game.agent]
    if table.phase == Phase.BET:
        report.illegal = not place_bet(table, game, seat, action)
        stake = seat.bet * spots(table, game)
        report.reward -= game.risk_aversion * stake * stake
        _start_round(table, game)
        return
    taken = or_fallback(action, legal_actions(table, game))
    report.illegal = taken != action
    if table.phase == Phase.NOTHING_TO_DECIDE:
        table.phase = Phase.OVER
    else:
        play_on(table, game, taken)


@inline
def _credit(table: Table, game: Game, report: Report) -> None:
    """Reward the change in what the round is worth, less its luck."""
    seat = table.seats[game.agent]
    worth = 0.0
    if table.phase == Phase.OVER:
        worth = result_of_all(table, game)
        report.round_over = True
        report.payout = seat.bet * worth + 0.0  # never -0.0
        table.rounds += 1
    elif game.measures_luck:
        for place in range(game.agent, seats(table, game)):
            worth += prospect(game, table.seats[place])
    earned = seat.bet * (worth - luck_of_all(table, game))
    report.reward += earned - table.credited
    table.credited = earned


@inline
def _ends_episode(table: Table, game: Game, report: Report) -> bool:
    if game.episode == Episode.TRIP:
        report.terminated = not can_bet(table.seats[game.agent], game.smallest_bet * game.spots)
        report.truncated = not report.terminated and table.rounds >= game.max_rounds
    else:
        report.terminated = game.episode == Episode.ROUND or table.shoe.finished
    return report.terminated or report.truncated


@inline
def _write_line(table: Table, game: Game, line: Round) -> None:
    seat = table.seats[game.agent]
    line.shoe, line.count = table.shoe.number, table.count_at_bet
    line.bet, line.result, line.luck = seat.bet, seat.result, seat.luck
    if game.spots > 1:
        played = spots(table, game)
        line.bet = seat.bet * played
        line.result, line.luck = (
            result_of_all(table, game) / played,
            luck_of_all(table, game) / played,
        )


@entry
def log_rounds(
    tables: Sequence[Table], games: Sequence[Game], which: Integers, log: Sequence[Round]
) -> None:
    """Write down the rounds that have just ended at these tables."""
    for index in range(len(which)):
        _write_line(tables[which[index]], games[0], log[index])


@entry
def simulate(
    tables: Sequence[Table], games: Sequence[Game], log: Sequence[Round], shoes: Shorts
) -> None:
    """Fill the log with rounds bet and played by the game's strategy, at the first table.

    Rows of `shoes`, if it has any, get the unseen cards of each value before each bet.
    """
    table, game = tables[0], games[0]
    seat = table.seats[game.agent]
    for index in range(len(log)):
        if table.shoe.finished:
            shuffle(table, game)
        if index < len(shoes):
            for value in range(1, 11):
                shoes[index, value - 1] = unseen(table.shoe, value)
        table.count_at_bet = count_index(table.shoe, game)
        seat.bet = game.strategy.bets[table.count_at_bet]
        table.spots_out = game.strategy.spots_out[table.count_at_bet]
        play_on(table, game, DEAL)
        _write_line(table, game, log[index])


class Arrays(NamedTuple):
    """The arguments of `step`, for compiled code that drives it."""

    tables: Sequence[Table]
    games: Sequence[Game]
    actions: Integers
    observations: Observations
    masks: Masks
    reports: Sequence[Report]


@inline
def step_and_log(arrays: Arrays, action: int, line: Round) -> bool:
    """Act at the only table. If that ends a round, write it down and say so."""
    tables, games, actions, observations, masks, reports = arrays
    actions[0] = action
    step(tables, games, actions, observations, masks, reports)
    if reports[0].round_over:
        _write_line(tables[0], games[0], line)
    return reports[0].round_over
