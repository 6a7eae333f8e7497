"""Entry points that make one move each, for `Hand` and `OneTable`.

Records are passed in arrays, mostly of one, since numba takes an array faster than a record.
"""

from collections.abc import Sequence

from blackjack_env.kernel import dealer, hands, payouts, round, shoe, strategy
from blackjack_env.kernel.codes import Action, Phase
from blackjack_env.kernel.compiler import entry
from blackjack_env.kernel.observe import observe
from blackjack_env.kernel.state import Game, Hand, Table
from blackjack_env.support.array_types import Integers, Masks, Observations


@entry
def summarize_hand(
    scratch: Sequence[Hand], cards: Integers, needs_black_jack: bool
) -> tuple[int, bool, bool, bool, bool]:
    """A hand's total, and whether it is soft, a pair, a blackjack and bust."""
    hand = scratch[0]
    hands.clear(hand)
    for card in cards:
        hands.add_card(hand, card)
    natural = hands.is_natural(hand, needs_black_jack)
    return hand.total, hands.is_soft(hand), hands.is_pair(hand), natural, hands.is_bust(hand)


@entry
def shuffle(tables: Sequence[Table], games: Sequence[Game]) -> None:
    shoe.shuffle(tables[0], games[0])


@entry
def shuffle_ahead(tables: Sequence[Table], games: Sequence[Game]) -> None:
    shoe.shuffle_ahead(tables[0].shoe, games[0])


@entry
def deal_face_up(tables: Sequence[Table], games: Sequence[Game]) -> int:
    card = shoe.draw(tables[0], games[0])
    shoe.show(tables[0].shoe, games[0], card)
    return card


@entry
def recount(tables: Sequence[Table], games: Sequence[Game]) -> None:
    """Switch the running count of every table to this game's system."""
    for index in range(len(tables)):
        shoe.recount(tables[index], games[0])


@entry
def counts(tables: Sequence[Table], games: Sequence[Game]) -> tuple[float, float]:
    """The running and true count."""
    return tables[0].shoe.running_count, shoe.true_count(tables[0].shoe, games[0])


@entry
def bet(tables: Sequence[Table], games: Sequence[Game], place: int, action: int) -> float:
    round.place_bet(tables[0], games[0], tables[0].seats[place], action)
    return tables[0].seats[place].bet


@entry
def or_fallback(action: int, legal: int) -> int:
    return round.or_fallback(action, legal)


@entry
def act(tables: Sequence[Table], games: Sequence[Game], action: int) -> None:
    round.act(tables[0], games[0], action)


@entry
def abandon_round(tables: Sequence[Table], games: Sequence[Game]) -> None:
    dealer.end_round(tables[0], games[0])


@entry
def basic_play(tables: Sequence[Table], games: Sequence[Game]) -> int:
    table = tables[0]
    if table.phase == Phase.SIDE_BET:
        return Action.DECLINE.value
    row = strategy.current_row(table, games[0])
    return strategy.choose(games[0].basic[row, table.upcard], table.legal)


@entry
def look(
    tables: Sequence[Table],
    games: Sequence[Game],
    place: int,
    observation: Observations,
    mask: Masks,
) -> None:
    """Observe from one seat, whose player may count in a way of their own."""
    table, game = tables[0], games[0]
    shoe.recount(table, game)
    observe(table, game, place, shoe.true_count(table.shoe, game), observation, mask)


@entry
def insurance_result(tables: Sequence[Table], index: int, place: int) -> float:
    return payouts.insurance_result(tables[index].seats[place], tables[index].dealer)
