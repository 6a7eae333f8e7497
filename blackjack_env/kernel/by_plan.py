"""Rounds and trips of a chart and a ramp, in the hands of a person, with no return to Python.

The game's job is BET_AND_PLAY, so that `play_on` stops at each of the agent's choices.
"""

from collections.abc import Sequence
from typing import Protocol

from blackjack_env.kernel.bulk import write_line
from blackjack_env.kernel.codes import DEAL, INSURE, TEN, Phase
from blackjack_env.kernel.compiler import entry, inline, jit
from blackjack_env.kernel.hands import is_soft
from blackjack_env.kernel.payouts import can_bet
from blackjack_env.kernel.person import (
    Person,
    Presence,
    Ways,
    as_played,
    bet_under_cover,
    largest_bet,
    presence_at,
    start_a_shoe,
    take_in,
)
from blackjack_env.kernel.shoe import all_unseen, shuffle
from blackjack_env.kernel.side_bet import count_says_to_bet
from blackjack_env.kernel.side_count import betting_index_of
from blackjack_env.kernel.state import Game, RoundLog, Seat, Table
from blackjack_env.kernel.step import has_reached_the_goal, is_ruined
from blackjack_env.kernel.strategy import cell_at, choose, play_on
from blackjack_env.support.array_types import Floats


class Trip(Protocol):
    first_shoe: int
    rounds: int
    win: float
    luck: float


@inline
def _running_count(table: Table, game: Game, person: Person, ways: Ways, is_betting: bool) -> float:
    """As the person has it, once they have taken in the cards that have fallen."""
    take_in(person, ways, game.deck_size * game.decks, all_unseen(table.shoe), is_betting)
    count = table.shoe.running_count
    if ways.miscount:
        for value in range(1, TEN + 1):
            count += ways.tags[value] * person.miscounted[value]
    return count


@inline
def _affordable(bet: float, seat: Seat, game: Game, bets: Floats) -> float:
    """The bet, or else the largest that could be paid on every spot, as the masks have it."""
    return bet if can_bet(seat, bet * game.spots) else largest_bet(bets, seat.money / game.spots)


@inline
def _place_bets(table: Table, game: Game, person: Person, ways: Ways, bets: Floats) -> bool:
    """Bet or watch. False if they leave instead."""
    is_a_new_shoe = table.shoe.finished
    if is_a_new_shoe:
        shuffle(table, game)
        start_a_shoe(person, ways)
    running_count = _running_count(table, game, person, ways, True)
    count = betting_index_of(table.shoe, game, running_count, person.judged)
    person.presence = presence_at(person.presence, ways, count, is_a_new_shoe)
    if person.presence == Presence.GONE:
        table.shoe.finished = True
        return False

    seat = table.seats[game.agent]
    wanted = game.strategy.bets[count] * (person.presence == Presence.PLAYING)
    hands = game.spots - game.strategy.spots_out[count]
    bet_under_cover(person, ways, _affordable(wanted, seat, game, bets), hands, bets)
    person.bet = _affordable(person.bet, seat, game, bets)
    if not person.bet:  # a stand-in keeps the cards coming only if nobody else does
        person.hands = int(game.agent == 0)
    seat.bet, table.spots_out, table.count_at_bet = person.bet, game.spots - person.hands, count
    return True


@jit
def _play_a_round(
    table: Table, game: Game, person: Person, ways: Ways, bets: Floats, line: RoundLog
) -> bool:
    """Play a round and write it down. False if they leave for a new shoe instead."""
    if not _place_bets(table, game, person, ways, bets):
        return False
    action = DEAL
    while True:
        play_on(table, game, action)
        if table.phase == Phase.OVER:
            break
        if table.phase == Phase.SIDE_BET:
            action = choose(INSURE * count_says_to_bet(table, game), table.legal)
            continue
        running_count = _running_count(table, game, person, ways, False)
        meant = choose(cell_at(table, game, running_count, person.judged), table.legal)
        seat = table.seats[table.turn]
        hand = seat.hands[seat.current]
        action = as_played(person, ways, meant, hand.total, is_soft(hand), table.legal)
    write_line(table, game, line)
    person.payout = line.result
    return True


@entry
def play_rounds(
    tables: Sequence[Table],
    games: Sequence[Game],
    people: Sequence[Person],
    ways: Sequence[Ways],
    bets: Floats,
    log: Sequence[RoundLog],
) -> None:
    """Fill the log, at the first table. `bets` are those that it takes."""
    played = 0
    while played < len(log):
        if _play_a_round(tables[0], games[0], people[0], ways[0], bets, log[played]):
            played += 1
        elif played:
            log[played - 1].leaves = True


@entry
def play_trips(
    tables: Sequence[Table],
    games: Sequence[Game],
    people: Sequence[Person],
    ways: Sequence[Ways],
    bets: Floats,
    trips: Sequence[Trip],
    scratch: Sequence[RoundLog],
    rounds: int,
) -> int:
    """Go on with these trips for up to so many rounds, and return how many of them have ended."""
    table, game, line = tables[0], games[0], scratch[0]
    seat, ended = table.seats[game.agent], 0
    while ended < len(trips) and rounds:
        trip = trips[ended]
        if not trip.rounds:
            table.shoe.number, table.shoe.finished = trip.first_shoe, True
            seat.money = game.bankroll
        if _play_a_round(table, game, people[0], ways[0], bets, line):
            rounds -= 1
            trip.rounds += 1
            trip.win += line.bet * line.result + game.side_bet.stake * float(line.side_result)
            trip.luck += line.bet * line.luck + game.side_bet.stake * float(line.side_luck)
            is_settled = has_reached_the_goal(table, game) or is_ruined(table, game)
            ended += is_settled or trip.rounds >= game.max_rounds
    return ended
