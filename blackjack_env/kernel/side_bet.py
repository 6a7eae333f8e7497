"""Side bets: the offer, their cards as those fall, the luck of each card, and what they win.

A card's luck is the worth of the state that it leads to, less the mean of that over the cards that
could have come. Call these only if the game `has_side_bet`.
"""

from blackjack_env.kernel.codes import (
    DECK,
    DECLINE,
    INSURE,
    TEN,
    Action,
    Phase,
    SideBetStatus,
)
from blackjack_env.kernel.compiler import inline, inline_fastmath
from blackjack_env.kernel.hands import clear, value_of
from blackjack_env.kernel.payouts import can_bet
from blackjack_env.kernel.seats import seats
from blackjack_env.kernel.shoe import all_unseen, decks_in, true_count_of, unseen
from blackjack_env.kernel.state import Game, Table, Wager

_ANY_VALUE = 0


@inline
def open_offers(table: Table, game: Game) -> None:
    """Clear away the last round, once the bets are down."""
    clear(table.dealer)
    for place in range(game.seats):
        seat, wager = table.seats[place], table.side.wagers[place]
        seat.hands_held, seat.current, seat.insured, seat.luck = 0, 0, False, 0.0
        wager.is_made, wager.state, wager.luck = False, game.side_bet.first, 0.0
    table.phase, table.turn = Phase.SIDE_BET, game.agent


@inline
def answer_offer(table: Table, action: int) -> None:
    table.side.wagers[table.turn].is_made = action == Action.INSURE
    table.turn += 1


@inline
def next_offer(table: Table, game: Game) -> bool:
    """Move on to the next seat that has a bet down. False once all have chosen."""
    while table.turn < seats(table, game):
        seat = table.seats[table.turn]
        if seat.bet:
            table.legal = DECLINE | INSURE * can_bet(seat, seat.bet + game.side_bet.stake)
            return True
        table.turn += 1
    return False


@inline
def count_says_to_bet(table: Table, game: Game) -> bool:
    """Whether the game's strategy makes the side bet."""
    count = game.strategy.for_side_bet
    if not (count.is_kept and table.legal & INSURE):
        return False
    running = count.pivot
    for value in range(1, TEN + 1):
        running -= count.tags[value] * unseen(table.shoe, value)
    if count.balanced:
        return true_count_of(running, all_unseen(table.shoe), game) >= count.trigger
    return running >= count.trigger


@inline
def count_undealt(table: Table, game: Game, dealt: int) -> None:
    """Bring `undealt` up to this place in the shoe, which may not be before the last."""
    side = table.side
    if not side.counted:
        for card in range(DECK):
            side.undealt[card] = decks_in(table.shoe, game) * game.deck[card]
    for position in range(side.counted, dealt):
        side.undealt[table.shoe.cards[position]] -= 1
    side.counted = dealt


@inline_fastmath
def _mean_worth(table: Table, game: Game, state: int, ruled_out: int) -> float:
    """After one more of the undealt cards, which does not have the value that is `ruled_out`."""
    after, total, cards = game.side_bet.after[state], 0.0, 0
    for card in range(DECK):
        copies = table.side.undealt[card] * (value_of(card) != ruled_out)
        total += copies * game.side_bet.worths[after[card]]
        cards += copies
    return total / cards


@inline
def is_open(game: Game, wager: Wager) -> bool:
    return wager.is_made and wager.state >= game.side_bet.settled


@inline
def _is_measured(table: Table, game: Game) -> bool:
    return game.measures_luck and not table.shoe.ran_dry


@inline
def _lead_on(table: Table, game: Game, wager: Wager, card: int, ruled_out: int) -> None:
    """If luck is measured, the card must still be among the `undealt`."""
    if is_open(game, wager):
        before, wager.state = wager.state, game.side_bet.after[wager.state, card]
        if _is_measured(table, game):
            expected = _mean_worth(table, game, before, ruled_out)
            wager.luck += game.side_bet.worths[wager.state] - expected


@inline
def follow_the_deal(table: Table, game: Game) -> None:
    """Stake each side bet that was made, and show it the cards of the deal that it sees.

    Nobody chooses during the deal, so those cards are as if they were the first to be dealt.
    """
    for place in range(game.agent, seats(table, game)):
        seat, wager = table.seats[place], table.side.wagers[place]
        if not wager.is_made:
            continue
        seat.staked += game.side_bet.stake / seat.bet
        own = 2 * game.side_bet.sees_the_player
        cards, undealt = seat.hands[0].cards, table.side.undealt
        taken = int(_is_measured(table, game))
        if taken:
            count_undealt(table, game, table.shoe.round_start)
        for index in range(own):
            _lead_on(table, game, wager, cards[index], _ANY_VALUE)
            undealt[cards[index]] -= taken
        _lead_on(table, game, wager, table.dealer.cards[0], _ANY_VALUE)
        for index in range(own):
            undealt[cards[index]] += taken


@inline
def follow_the_dealer(table: Table, game: Game, card: int, ruled_out: int, advances: bool) -> None:
    """A card that has been dealt to the dealer, and which cannot have the value `ruled_out`.

    With `advances` false, it is a hole card that the peek has only now ruled that value out for.
    The wager then keeps its state, and takes only the peek's luck.
    """
    for place in range(game.agent, seats(table, game)):
        wager = table.side.wagers[place]
        if not is_open(game, wager):
            continue
        count_undealt(table, game, table.shoe.dealt)
        table.side.undealt[card] += 1
        if advances:
            _lead_on(table, game, wager, card, ruled_out)
        elif _is_measured(table, game):
            wager.luck += _mean_worth(table, game, wager.state, ruled_out)
            wager.luck -= _mean_worth(table, game, wager.state, _ANY_VALUE)
        table.side.undealt[card] -= 1


@inline
def follow_the_peek(table: Table, game: Game, needed: int, blackjack: bool) -> None:
    follow_the_dealer(table, game, table.hole, _ANY_VALUE if blackjack else needed, blackjack)


@inline
def pay_side_bets(table: Table, game: Game) -> None:
    """One that is still open waits only on a blackjack, which the peek has ruled out."""
    follow_the_dealer(table, game, table.hole, table.ruled_out, table.hole_down)
    for place in range(game.agent, seats(table, game)):
        table.seats[place].money += game.side_bet.stake * worth_of(game, table.side.wagers[place])


@inline
def worth_of(game: Game, wager: Wager) -> float:
    """What it wins for each unit staked. Until it is settled, that is an estimate."""
    return float(wager.is_made * game.side_bet.worths[wager.state])


@inline
def side_bets_of_all(table: Table, game: Game) -> tuple[int, float, float]:
    """How many the agent has made; and the sums of their worths and of their luck."""
    made, worth, luck = 0, 0.0, 0.0
    for place in range(game.agent, seats(table, game)):
        wager = table.side.wagers[place]
        made, worth, luck = made + wager.is_made, worth + worth_of(game, wager), luck + wager.luck
    return made, worth, luck


@inline
def status_of(table: Table, game: Game, place: int) -> int:
    wager = table.side.wagers[place]
    if table.phase == Phase.SIDE_BET and not wager.is_made and place >= table.turn:
        return SideBetStatus.OFFERED.value
    if table.phase == Phase.BET or not wager.is_made:
        return SideBetStatus.NOT_MADE.value
    if is_open(game, wager):
        return SideBetStatus.OPEN.value
    worth = worth_of(game, wager)
    return SideBetStatus.PUSHED.value + int(worth > 0) - int(worth < 0)
