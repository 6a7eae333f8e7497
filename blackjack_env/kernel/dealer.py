"""The dealer's part: peek, draw, and pay."""

from blackjack_env.kernel.codes import Dealer, Phase
from blackjack_env.kernel.compiler import inline, jit
from blackjack_env.kernel.hands import add_card, completes_blackjack, is_soft, value_of
from blackjack_env.kernel.luck import is_measured, note_dealer_card, note_peek
from blackjack_env.kernel.payouts import ending_of, result_of, settle
from blackjack_env.kernel.seats import pool_money, seats, spots
from blackjack_env.kernel.shoe import bury, draw, show
from blackjack_env.kernel.side_bet import follow_the_dealer, follow_the_peek, is_open, pay_side_bets
from blackjack_env.kernel.state import Game, Table


@inline
def peek(table: Table, game: Game) -> bool:
    """Check the dealer's second card for a blackjack."""
    needed = completes_blackjack(table.upcard)
    blackjack = value_of(table.hole) == needed
    if is_measured(game, table.seats[game.agent]) and needed:
        for place in range(game.agent, seats(table, game)):
            note_peek(table, game, table.seats[place], blackjack)
            # A dealer's blackjack settles the round, so no later card brings any luck.
            table.seats[place].measures_luck = not blackjack
    if game.has_side_bet and needed:
        follow_the_peek(table, game, needed, blackjack)
    table.ruled_out = needed
    return blackjack


@inline
def _take(table: Table, game: Game, card: int) -> None:
    """Add a card to the dealer's hand, face up: first the hole card, then each draw."""
    if is_measured(game, table.seats[game.agent]):
        for place in range(game.agent, seats(table, game)):
            note_dealer_card(table, game, table.seats[place], card)
    if game.has_side_bet:
        follow_the_dealer(table, game, card, table.ruled_out, True)
    table.hole_down = False
    table.ruled_out = 0
    show(table.shoe, game, card)
    add_card(table.dealer, card)


@inline
def _must_hit(table: Table, game: Game) -> bool:
    """The dealer hits below 17, or below 18 with a soft hand under `hit_soft_17`."""
    return table.dealer.total < 17 + (game.hit_soft_17 & is_soft(table.dealer))


@jit
def _blackjack_matters(table: Table, game: Game) -> bool:
    """Whether a dealer's blackjack would change any result, though the dealer need not play.

    At a table with no hole card, this decides whether the dealer draws a second card at all.
    """
    if not completes_blackjack(table.upcard):
        return False
    for place in range(seats(table, game)):
        seat = table.seats[place]
        if seat.insured or (game.has_side_bet and is_open(game, table.side.wagers[place])):
            return True
        for index in range(seat.hands_held):
            hand = seat.hands[index]
            ending = ending_of(game, seat, hand)
            with_one = result_of(game, hand, index, ending, Dealer.BLACKJACK.value)
            if with_one != result_of(game, hand, index, ending, Dealer.BUST.value):
                return True
    return False


@inline
def end_round(table: Table, game: Game) -> None:
    """Clear the way for the next bet, whether or not the round was played out."""
    if table.hole_down:
        bury(table)
    table.phase = Phase.OVER
    table.shoe.finished = table.shoe.ran_dry | (table.shoe.dealt >= game.cut)


@inline
def finish_round(table: Table, game: Game) -> None:
    """Play the dealer's hand as far as any bet needs it, and pay."""
    live = table.live
    if game.peek:
        # The hole card has the value in `ruled_out` only if the peek found a blackjack.
        turns_card = game.show_hole_card or live or value_of(table.hole) == table.ruled_out
    else:
        turns_card = live or _blackjack_matters(table, game)
        if turns_card:
            table.hole = draw(table, game)
            peek(table, game)
    if turns_card:
        _take(table, game, table.hole)
    while live and _must_hit(table, game):
        _take(table, game, draw(table, game))
    for place in range(seats(table, game)):
        settle(game, table.seats[place], table.dealer)
    if game.has_side_bet:
        pay_side_bets(table, game)
    if game.spots > 1 and spots(table, game):
        pool_money(table, game)
    end_round(table, game)
