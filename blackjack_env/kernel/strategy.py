"""Players who look their choices up in a chart."""

from collections.abc import Sequence

import numpy as np

from blackjack_env.kernel.codes import (
    ACE,
    DECLINE,
    FIRST_CHARLIE_ROW,
    HIT,
    INSURE,
    MOST_CARDS_TO_CHARLIE,
    NO_CHARLIE,
    PAIR_ROW_OFFSET,
    SOFT_ROW_OFFSET,
    SPLIT,
    SURRENDER,
    SURRENDER_EARLY,
    TOTALS,
    Action,
    Job,
    Phase,
)
from blackjack_env.kernel.compiler import entry, inline
from blackjack_env.kernel.hands import is_pair, is_soft
from blackjack_env.kernel.round import act
from blackjack_env.kernel.shoe import all_unseen, count_index
from blackjack_env.kernel.side_bet import count_says_to_bet
from blackjack_env.kernel.side_count import adjusted_cell, counts_in, side_cards_unseen
from blackjack_env.kernel.state import Game, Strategy, Table
from blackjack_env.support.array_types import Bytes, Floats, Integers

_HIGHEST_BIT = np.array([max(bits.bit_length() - 1, 0) for bits in range(INSURE)])
"""The highest action in each set of plays. Actions are numbered so that it is the one to take."""

_TOTALS = np.arange(22)
_HARD_TOTAL_ROWS = _TOTALS
_SOFT_TOTAL_ROWS = SOFT_ROW_OFFSET + _TOTALS
_HARD_PAIR_ROWS = PAIR_ROW_OFFSET + _TOTALS // 2
_SOFT_PAIR_ROWS = np.full_like(_TOTALS, PAIR_ROW_OFFSET + ACE)  # the only soft pair is two aces
_ROWS = np.array(
    [[_HARD_TOTAL_ROWS, _SOFT_TOTAL_ROWS], [_HARD_PAIR_ROWS, _SOFT_PAIR_ROWS]], np.uint8
)
"""A hand's row in a chart, by whether it is a pair, whether it is soft, and its total."""


@inline
def chart_row(total: int, soft: bool, pair: bool, legal: int) -> int:
    """A hand's row in a chart. A pair that cannot be split is played by its total.

    During an offer of insurance or early surrender, when DECLINE is legal, a pair keeps its row.
    """
    as_pair = pair & (legal & (SPLIT | DECLINE) > 0)
    row: int = _ROWS[int(as_pair), int(soft), total]
    return row


@inline
def _also_hit(chart: Bytes, total: int, soft: bool, upcard: int, short: int) -> int:
    """HIT if the chart adds a hit for a hand that is `short` cards from a Charlie, or else 0."""
    if not 1 <= short <= MOST_CARDS_TO_CHARLIE:
        return 0
    row = FIRST_CHARLIE_ROW + (short - 1) * TOTALS + _ROWS[0, int(soft), total]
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


@inline
def current_row(table: Table) -> int:
    seat = table.seats[table.turn]
    hand = seat.hands[seat.current]
    return chart_row(hand.total, is_soft(hand), is_pair(hand), table.legal)


@inline
def cell_at(table: Table, game: Game, running_count: float, unseen_cards: float) -> int:
    """The cell of the game's strategy for the hand in play, by these counts."""
    strategy, row = game.strategy, current_row(table)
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
            cell = int(game.basic[current_row(table), table.upcard])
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

    A row is (count index, total, soft, pair, upcard, legal actions, cards short of a Charlie).
    `counts` has the `Counts` of each; or it is empty, and then any side count is left out.
    """
    strategy = strategies[0]
    for index in range(len(actions)):
        count, total, soft, pair, upcard, legal, short = situations[index]
        row = chart_row(total, soft == 1, pair == 1, legal)
        chart = strategy.charts[count]
        cell = int(chart[row, upcard])
        if len(counts) and strategy.side_bits[row, upcard]:
            cell = adjusted_cell(strategy, cell, row, upcard, counts_in(counts[index]))
        actions[index] = choose(cell | _also_hit(chart, total, soft == 1, upcard, short), legal)
