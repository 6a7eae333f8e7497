"""A round, from the deal to the last decision.

`act` runs the game on to the next choice. It leaves `table.turn` at the seat that must make it and
its options in `table.legal`, or leaves the table in `Phase.OVER`.
"""

from blackjack_env.kernel import side_bet
from blackjack_env.kernel.codes import (
    ACE,
    DEAL,
    DECLINE,
    DOUBLE,
    FIRST_BET,
    HIT,
    INSURANCE,
    INSURE,
    SPLIT,
    STAND,
    SURRENDER,
    Action,
    Phase,
    Status,
)
from blackjack_env.kernel.compiler import inline, jit
from blackjack_env.kernel.dealer import finish_round, peek
from blackjack_env.kernel.hands import (
    add_card,
    clear,
    free_share,
    is_bust,
    is_natural,
    is_pair,
    is_soft,
    value_of,
)
from blackjack_env.kernel.luck import bonus_of, is_measured, note_bonus, note_card, share_of
from blackjack_env.kernel.payouts import can_afford, can_bet, doubles_free, ending_of
from blackjack_env.kernel.seats import divide_money, seats, spots
from blackjack_env.kernel.shoe import draw, show
from blackjack_env.kernel.state import CHARLIE_HORIZON, Game, Hand, Seat, Table
from blackjack_env.support.array_types import Floats


@inline
def act(table: Table, game: Game, action: int) -> None:
    """DEAL once the bets are down, or carry out a legal action for the seat whose turn it is."""
    if action == DEAL and game.spots > 1 and spots(table, game):
        divide_money(table, game)
    if action == DEAL or (game.has_side_bet and table.phase == Phase.SIDE_BET):
        if game.has_side_bet and _offers_side_bet(table, game, action):
            return
        _deal(table, game)
        if game.has_side_bet:
            side_bet.follow_the_deal(table, game)
    elif table.phase == Phase.PLAY:
        _play(table, game, action)
    else:
        _answer_offer(table, action)

    if table.phase != Phase.PLAY:
        if _next_offer(table, game):
            return
        table.phase, table.turn = Phase.PLAY, 0
        if game.peek and peek(table, game):
            table.turn = seats(table, game)  # against a blackjack, nobody gets a turn
    if not _next_play(table, game):
        finish_round(table, game)


@inline
def _offers_side_bet(table: Table, game: Game, action: int) -> bool:
    """Take the DEAL or an answer. False once every seat has answered."""
    if action == DEAL:
        side_bet.open_offers(table, game)
    else:
        side_bet.answer_offer(table, action)
    return side_bet.next_offer(table, game)


@inline
def _turn_up(table: Table, game: Game, seat: Seat, hand: Hand, worths: Floats) -> int:
    """Draw a card face up. `worths` is what each value would make the seat's hand worth."""
    return _shown(table, game, seat, hand, worths, draw(table, game))


@inline
def _shown(table: Table, game: Game, seat: Seat, hand: Hand, worths: Floats, card: int) -> int:
    if is_measured(game, seat):
        note_card(table, seat, hand, worths, card)
    show(table.shoe, game, card)
    return card


@inline
def _deal(table: Table, game: Game) -> None:
    values = game.values
    table.shoe.round_start = table.shoe.dealt
    table.ruled_out, table.live = 0, game.dealer_plays_out
    for place in range(seats(table, game)):
        seat = table.seats[place]
        seat.hands_held, seat.current, seat.insured, seat.luck = 1, 0, False, 0.0
        seat.staked = 1.0
        seat.measures_luck = game.measures_luck and place >= game.agent
        seat.measures_luck &= not table.shoe.ran_dry
        hand = seat.hands[0]
        clear(hand)
        add_card(hand, _turn_up(table, game, seat, hand, values.first_card))

    clear(table.dealer)
    upcard = draw(table, game)
    if is_measured(game, table.seats[game.agent]):
        for place in range(game.agent, seats(table, game)):
            hand = table.seats[place].hands[0]
            note_card(table, table.seats[place], hand, values.upcard[hand.hard], upcard)
    show(table.shoe, game, upcard)
    add_card(table.dealer, upcard)
    table.upcard = table.dealer.hard

    for place in range(seats(table, game)):
        seat = table.seats[place]
        hand = seat.hands[0]
        worths = values.second_card[table.upcard, hand.hard]
        add_card(hand, _turn_up(table, game, seat, hand, worths))
        if is_natural(hand, game.needs_black_jack):
            hand.status = Status.BLACKJACK
    if game.peek:
        table.hole = draw(table, game)
        table.hole_down = True

    table.phase, table.turn = Phase.EARLY_SURRENDER, 0


@inline
def _answer_offer(table: Table, action: int) -> None:
    seat = table.seats[table.turn]
    if action == Action.INSURE:
        seat.insured = True
        seat.staked += INSURANCE
    elif action == Action.SURRENDER:
        seat.hands[0].status = Status.SURRENDERED_EARLY
    table.turn += 1


@inline
def _play(table: Table, game: Game, action: int) -> None:
    seat = table.seats[table.turn]
    hand = seat.hands[seat.current]
    if action == Action.STAND:
        _stand(table, game, seat, hand)
    elif action <= Action.DOUBLE:
        doubles = action - Action.HIT  # 0 for a hit, and 1 for a double
        hand.stake += doubles
        seat.staked += doubles
        if game.is_a_variant and doubles and doubles_free(game, hand):
            hand.free += 1
            seat.staked -= 1
        # How many cards short of a Charlie the hand will be after this one.
        short = min(game.charlie - hand.length - 1, CHARLIE_HORIZON)
        by_hand = game.values.drawn_card[share_of(game, hand), doubles, short, table.upcard]
        card = draw(table, game)
        if (
            game.is_a_variant
            and game.paytable.has_bonuses
            and is_measured(game, seat)
            and not doubles
        ):
            note_bonus(table, game, seat, hand, card)
        add_card(hand, _shown(table, game, seat, hand, by_hand[hand.aces, hand.hard], card))
    elif action == Action.SPLIT:
        _split(table, game, seat, hand)
    else:
        hand.status = Status.SURRENDERED


@inline
def place_bet(table: Table, game: Game, seat: Seat, action: int) -> bool:
    """Make the bet if it is legal, and otherwise the smallest. Says whether it was."""
    bet = game.bets[max(action - FIRST_BET, 0)]
    legal = action >= FIRST_BET and can_bet(seat, bet * spots(table, game))
    seat.bet = bet if legal else game.smallest_bet
    return legal


@inline
def or_fallback(action: int, legal: int) -> int:
    """The action if it is legal, and otherwise decline or stand."""
    if action < FIRST_BET and legal >> action & 1:
        return action
    return Action.DECLINE.value if legal & DECLINE else Action.STAND.value


@inline
def _stand(table: Table, game: Game, seat: Seat, hand: Hand) -> None:
    hand.status = Status.STOOD
    table.live |= not game.is_a_variant or bool(game.paytable.needs_the_dealer[hand.total])
    hand.worth = game.values.stand[share_of(game, hand), table.upcard, hand.total]
    if game.is_a_variant:
        hand.worth += bonus_of(game, ending_of(game, seat, hand))


@jit
def _split(table: Table, game: Game, seat: Seat, hand: Hand) -> None:
    first, second, was_free = hand.cards[0], hand.cards[1], hand.free
    other = seat.hands[seat.hands_held]
    seat.hands_held += 1
    clear(hand)
    add_card(hand, first)
    clear(other)
    add_card(other, second)
    hand.free, other.free = was_free, game.free_splits[other.hard]
    seat.staked += 1 - int(other.free)
    other.worth = game.values.split[free_share(other), table.upcard, other.hard]


@inline
def _next_offer(table: Table, game: Game) -> bool:
    """Go round the table with early surrender, then with insurance. False once all have chosen."""
    if table.phase == Phase.EARLY_SURRENDER:
        while game.early_surrender[table.upcard] and table.turn < seats(table, game):
            if table.seats[table.turn].hands[0].total < 21:
                table.legal = SURRENDER | DECLINE
                return True
            table.turn += 1
        table.phase, table.turn = Phase.INSURANCE, 0

    while game.insurance and table.upcard == ACE and table.turn < seats(table, game):
        seat = table.seats[table.turn]
        if seat.hands[0].status != Status.SURRENDERED_EARLY:
            table.legal = DECLINE | INSURE * can_afford(seat, INSURANCE)
            return True
        table.turn += 1
    return False


@inline
def _next_play(table: Table, game: Game) -> bool:
    """Move on to the next hand that has a choice. False if there is none."""
    while table.turn < seats(table, game):
        seat = table.seats[table.turn]
        hand = seat.hands[seat.current]
        if hand.length == 1:
            room = int(seat.hands_held < game.max_hands)
            worths = game.values.split_card[share_of(game, hand), room, table.upcard, hand.hard]
            add_card(hand, _turn_up(table, game, seat, hand, worths))
        if hand.status == Status.OPEN:
            if is_bust(hand):
                hand.status = Status.BUST
            elif hand.length >= game.charlie:
                hand.status = Status.CHARLIE
            else:
                table.legal = _legal_plays(game, seat, hand)
                if table.legal != STAND:
                    return True
                _stand(table, game, seat, hand)
        if seat.current + 1 < seat.hands_held:
            seat.current += 1
        else:
            table.turn += 1
    return False


@inline
def _legal_plays(game: Game, seat: Seat, hand: Hand) -> int:
    """A bit for each play. Multiplying a bit by a condition keeps it only if that holds."""
    if (hand.total == 21) | (hand.stake == 2):
        return STAND | (SURRENDER * (game.is_a_variant & game.rescue & (hand.total < 21)))
    if (hand.length > 2) & (not game.double_any_cards):
        return STAND | HIT
    can_double = can_split = can_afford(seat, 1.0)
    first = value_of(hand.cards[0])
    if game.is_a_variant:
        can_double |= doubles_free(game, hand)
        can_split |= bool(game.free_splits[first])
    can_double &= bool(game.doubles[int(is_soft(hand)), hand.total])
    can_split &= is_pair(hand) & (seat.hands_held < game.max_hands)
    if seat.hands_held == 1:
        can_surrender = game.surrender & (hand.length == 2)
        return (
            STAND | HIT | (DOUBLE * can_double) | (SPLIT * can_split) | (SURRENDER * can_surrender)
        )
    plays = STAND | (DOUBLE * (can_double & bool(game.doubles_split[first])))
    if first == ACE:  # split aces
        return plays | (HIT * game.hit_split_aces) | (SPLIT * (can_split & game.resplit_aces))
    return plays | HIT | (SPLIT * can_split)
