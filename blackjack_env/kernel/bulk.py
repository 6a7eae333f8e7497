"""Many rounds at one table with no return to Python, and the log of them that evaluation reads."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from blackjack_env.kernel.codes import DEAL, NO_CHARLIE, Job, Rounding
from blackjack_env.kernel.compiler import entry, inline, unshared_entry
from blackjack_env.kernel.seats import luck_of_all, result_of_all, spots
from blackjack_env.kernel.shoe import shuffle, unseen
from blackjack_env.kernel.side_bet import side_bets_of_all
from blackjack_env.kernel.side_count import betting_index
from blackjack_env.kernel.state import Game, RoundLog, StepResult, Table
from blackjack_env.kernel.step import step
from blackjack_env.kernel.strategy import play_on
from blackjack_env.support.array_types import Integers, Masks, Observations, Shorts


@inline
def write_line(table: Table, game: Game, line: RoundLog) -> None:
    seat = table.seats[game.agent]
    line.shoe, line.count, line.hands, line.leaves = table.shoe.number, table.count_at_bet, 1, False
    line.bet, line.result, line.luck = seat.bet, seat.result, seat.luck
    made, result, luck = side_bets_of_all(table, game) if game.has_side_bet else (0, 0.0, 0.0)
    line.side_bets, line.side_result, line.side_luck = made, np.float32(result), np.float32(luck)
    if game.seats > 1:
        line.hands = played = spots(table, game)
        line.bet = seat.bet * played
        line.result = result_of_all(table, game) / played if played else 0.0
        line.luck = luck_of_all(table, game) / played if played else 0.0


@entry
def log_rounds(
    tables: Sequence[Table], games: Sequence[Game], which: Integers, log: Sequence[RoundLog]
) -> None:
    """Write down the rounds that have just ended at these tables."""
    for index in range(len(which)):
        write_line(tables[which[index]], games[0], log[index])


@unshared_entry
def simulate(
    tables: Sequence[Table], games: Sequence[Game], log: Sequence[RoundLog], shoes: Shorts
) -> None:
    """Fill the log with rounds bet and played by the game's strategy, at the first table.

    Rows of `shoes`, if it has any, get the unseen cards of each value before each bet.
    """
    table, game = tables[0], games[0]
    # Each branch makes the same call, which is inlined. In all but the first, the compiler knows
    # what the condition says of the game, and drops what is then unused.
    has_one_seat = (game.seats == 1) & (game.agent == 0) & (game.spots == 1)
    is_usual = _is_usual(game)
    if game.has_side_bet or game.is_a_variant or not has_one_seat:  # noqa: SIM114
        _fill(table, game, log, shoes)
    elif is_usual & (not game.measures_luck) & (not game.strategy.has_side_count):  # noqa: SIM114
        _fill(table, game, log, shoes)
    elif is_usual & game.measures_luck:
        _fill(table, game, log, shoes)
    else:
        _fill(table, game, log, shoes)


@inline
def _is_usual(game: Game) -> bool:
    """Whether its strategy plays by an exact true count, under none of the rarer rules."""
    counts_exactly = game.balanced & (game.rounding == Rounding.EXACT) & (game.deck_resolution == 0)
    has_rare_rules = game.double_any_cards | game.original_bets | game.needs_black_jack
    has_rare_rules |= (game.charlie != NO_CHARLIE) | (not game.peek) | (not game.show_hole_card)
    return (game.job == Job.BET) & counts_exactly & (not has_rare_rules)


@inline
def _fill(table: Table, game: Game, log: Sequence[RoundLog], shoes: Shorts) -> None:
    seat = table.seats[game.agent]
    for index in range(len(log)):
        if table.shoe.finished:
            shuffle(table, game)
        if index < len(shoes):
            for value in range(1, 11):
                shoes[index, value - 1] = unseen(table.shoe, value)
        table.count_at_bet = betting_index(table.shoe, game)
        seat.bet = game.strategy.bets[table.count_at_bet]
        table.spots_out = game.strategy.spots_out[table.count_at_bet]
        play_on(table, game, DEAL)
        write_line(table, game, log[index])


class Arrays(NamedTuple):
    """The arguments of `step`, for compiled code that drives it."""

    tables: Sequence[Table]
    games: Sequence[Game]
    actions: Integers
    observations: Observations
    masks: Masks
    results: Sequence[StepResult]

    def only(self, which: slice) -> "Arrays":
        """Views for some of the tables."""
        tables, games, *others = cast(Any, self)
        return Arrays(tables[which], games, *(array[which] for array in others))


class Account(Protocol):
    """What one table has done in a compiled loop."""

    steps: int
    rounds: int
    episodes: int
    reward: float
    # These are for the episode under way, and then for the last one that ended.
    length: int
    episode_reward: float
    last_length: int
    last_reward: float


@inline
def add_to_account(account: Account, result: StepResult) -> bool:
    """Count one step, and say whether it ended an episode."""
    account.steps += 1
    account.length += 1
    account.rounds += result.round_over
    account.reward += result.reward
    account.episode_reward += result.reward
    has_ended = result.terminated | result.truncated
    if has_ended:
        account.episodes += 1
        account.last_length, account.last_reward = account.length, account.episode_reward
        account.length, account.episode_reward = 0, 0.0
    return has_ended


@inline
def step_and_log(arrays: Arrays, action: int, line: RoundLog) -> bool:
    """Act at the only table. If that ends a round, write it down and say so."""
    tables, games, actions, observations, masks, results = arrays
    actions[0] = action
    step(tables, games, actions, observations, masks, results)
    if results[0].round_over:
        write_line(tables[0], games[0], line)
    return results[0].round_over
