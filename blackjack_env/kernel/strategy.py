"""Players who look their choices up in a chart."""

from collections.abc import Sequence

import numpy as np

from blackjack_env.kernel.codes import (
    DECLINE,
    FIRST_CHARLIE_ROW,
    HIT,
    INSURE,
    MOST_CARDS_TO_CHARLIE,
    NO_CHARLIE,
    SURRENDER,
    SURRENDER_EARLY,
    TOTALS,
    Action,
    Job,
    Kind,
    Phase,
)
from blackjack_env.kernel.compiler import entry, inline, jit
from blackjack_env.kernel.hands import is_pair, is_soft
from blackjack_env.kernel.keys import ROWS_BY_KEY, chart_row, kind_of
from blackjack_env.kernel.payouts import draws_to_a_bonus
from blackjack_env.kernel.round import act
from blackjack_env.kernel.shoe import all_unseen, count_index
from blackjack_env.kernel.side_bet import count_says_to_bet
from blackjack_env.kernel.side_count import adjusted_cell, counts_in, side_cards_unseen
from blackjack_env.kernel.state import Game, Hand, Strategy, Table
from blackjack_env.support.array_types import Bytes, Floats, Integers

_HIGHEST_BIT = np.array([max(bits.bit_length() - 1, 0) for bits in range(INSURE)])
"""The highest action in each set of plays. Actions are numbered so that it is the one to take."""


@inline
def _also_hit(chart: Bytes, total: int, soft: bool, upcard: int, short: int) -> int:
    """HIT if the chart adds a hit for a hand that is `short` cards from a Charlie, or else 0."""
    if not 1 <= short <= MOST_CARDS_TO_CHARLIE:
        return 0
    row = FIRST_CHARLIE_ROW + (short - 1) * TOTALS + ROWS_BY_KEY[0, 0, int(soft), total]
    return int(chart[row, upcard] & HIT)


@inline
def choose(cell: int, legal: int) -> int:
    """The action to take, given a chart's cell and the set of legal actions.

    In play, it is the first of surrender, split, double, hit and stand that is in both. An offer of
    early surrender or insurance is taken if the cell asks for it, and otherwise declined.
    """
    if not legal & DECLINE:
        return int(_HIGHEST_BIT[cell & legal])
    if legal & SURRENDER and cell & SURRENDER_EARLY:
        return Action.SURRENDER.value
    return Action.INSURE.value if cell & legal & INSURE else Action.DECLINE.value


@jit
def _kind_of(game: Game, hand: Hand, legal: int) -> int:
    more = hand.free > 0, draws_to_a_bonus(game, hand), hand.length * game.paytable.has_bonuses
    return kind_of(hand.total, is_soft(hand), legal, *more)


@inline
def current_row(table: Table, game: Game) -> int:
    seat = table.seats[table.turn]
    hand = seat.hands[seat.current]
    kind = Kind.PLAIN.value
    if game.is_a_variant:
        kind = _kind_of(game, hand, table.legal)
    return chart_row(kind, hand.total, is_soft(hand), is_pair(hand), table.legal)


@inline
def cell_at(table: Table, game: Game, running_count: float, unseen_cards: float) -> int:
    """The cell of the game's strategy for the hand in play, by these counts."""
    strategy, row = game.strategy, current_row(table, game)
    chart = strategy.charts[count_index(running_count, unseen_cards, game)]
    cell = int(chart[row, table.upcard])
    if strategy.has_side_count and strategy.side_bits[row, table.upcard]:
        counts = running_count, side_cards_unseen(table.shoe, strategy.counting), unseen_cards
        cell = adjusted_cell(strategy, cell, row, table.upcard, counts)
    if game.charlie != NO_CHARLIE:
        seat = table.seats[table.turn]
        hand = seat.hands[seat.current]
        short = game.charlie - hand.length
        cell |= _also_hit(chart, hand.total, is_soft(hand), table.upcard, short)
    return cell


@inline
def play_on(table: Table, game: Game, action: int) -> None:
    """Act, then go by the charts until the round is over or a choice must come from outside."""
    while True:
        act(table, game, action)
        if table.phase == Phase.OVER:
            return
        if game.has_side_bet and table.phase == Phase.SIDE_BET:
            if game.job != Job.BET:
                return
            cell = INSURE * count_says_to_bet(table, game)
        elif table.turn < game.agent or table.seats[table.turn].bet == 0:
            # Other players use basic strategy, as does the stand-in for an agent that sits out.
            cell = int(game.basic[current_row(table, game), table.upcard])
        elif game.job == Job.BET:
            cell = cell_at(table, game, table.shoe.running_count, all_unseen(table.shoe))
        else:
            return
        action = choose(cell, table.legal)


@entry
def look_up(
    strategies: Sequence[Strategy], situations: Integers, counts: Floats, actions: Integers
) -> None:
    """Write the strategy's choice for each row of `situations` to `actions`.

    A row is (count index, kind, total, soft, pair, upcard, legal plays, cards short of a Charlie).
    `counts` has the `Counts` of each; or it is empty, and then any side count is left out.
    """
    strategy = strategies[0]
    for index in range(len(actions)):
        count, kind, total, soft, pair, upcard, legal, short = situations[index]
        row = chart_row(kind, total, soft == 1, pair == 1, legal)
        chart = strategy.charts[count]
        cell = int(chart[row, upcard])
        if len(counts) and strategy.side_bits[row, upcard]:
            cell = adjusted_cell(strategy, cell, row, upcard, counts_in(counts[index]))
        actions[index] = choose(cell | _also_hit(chart, total, soft == 1, upcard, short), legal)
