"""The kernel one move at a time, for the Python objects: Hand, Shoe, Table and stacked shoes.

Each function takes arrays of one record.
"""

from collections.abc import Sequence

from blackjack_env.kernel import dealer, hands, payouts, round, shoe, strategy
from blackjack_env.kernel.codes import DEAL
from blackjack_env.kernel.compiler import entry
from blackjack_env.kernel.observe import Masks, Observations, observe
from blackjack_env.kernel.state import Game, Hand, Integers, Table


@entry
def weigh(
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
def act(tables: Sequence[Table], games: Sequence[Game], action: int) -> int:
    """Return the action taken, which is the fallback if this one is illegal."""
    taken = action if action == DEAL else round.or_fallback(action, tables[0].legal)
    round.act(tables[0], games[0], taken)
    return taken


@entry
def abandon_round(tables: Sequence[Table], games: Sequence[Game]) -> None:
    dealer.end_round(tables[0], games[0])


@entry
def basic_play(tables: Sequence[Table], games: Sequence[Game]) -> int:
    table = tables[0]
    return strategy.choose(games[0].basic[strategy.current_row(table), table.upcard], table.legal)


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
    observe(table, game, table.seats[place], observation, mask)


@entry
def insurance_result(tables: Sequence[Table], place: int) -> float:
    return payouts.insurance_result(tables[0].seats[place], tables[0].dealer)
