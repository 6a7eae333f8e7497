"""Changing the order of a table's cards from outside: to stack a shoe, or for search."""

import numpy as np

from blackjack_env.engine.stacked_shoes import Stack
from blackjack_env.kernel import single_moves, state
from blackjack_env.kernel.codes import CARD_VALUES, DECK, Phase
from blackjack_env.kernel.record_types import Records
from blackjack_env.kernel.state import VALUES, Game


def arrange(records: Records[state.Table], games: Records[Game], stack: Stack) -> None:
    """Start a new shoe at the first of these tables, in the stack's order."""
    table, shoe, game = records[0], records[0].shoe, games[0]
    burn_cards, game.burn_cards = game.burn_cards, 0  # the stack chooses which cards are burnt
    single_moves.shuffle(records, games)
    game.burn_cards = burn_cards
    table.phase, table.hole_down = Phase.BET, False

    gone, to_come = stack.order(shoe.random, burn_cards)
    shoe.cards[: shoe.length] = [*gone, *to_come]
    shoe.shuffled = len(gone) + len(stack.on_top)
    if stack.beneath is None:  # the cards that are gone were burnt, and nobody saw them
        shoe.dealt, shoe.face_down[:] = len(gone), np.bincount(gone, minlength=DECK)
    else:  # they were dealt in earlier rounds, and are in the count
        for _ in gone:
            single_moves.deal_face_up(records, games)


def shuffle_unseen(table: state.Table, seats: int, random: np.random.Generator) -> None:
    """Deal every card that nobody has seen afresh: the hole card, the shoe and the burnt."""
    shoe, cards = table.shoe, table.shoe.cards[: table.shoe.length]

    # The unseen cards' places: first those discarded face down, and last the hole card.
    face_down = [
        place
        for card in np.flatnonzero(shoe.face_down)
        for place in np.flatnonzero(cards == card)[: shoe.face_down[card]]
    ]
    places = [*face_down, *range(shoe.dealt, shoe.length)]
    if table.hole_down:
        places.append(shoe.round_start + 2 * seats + 1)  # after two for each seat, and the upcard

    unseen = random.permutation(cards[places])
    if table.hole_down:  # it cannot have the value that the peek ruled out
        hole = random.choice(np.flatnonzero(CARD_VALUES[unseen] != table.ruled_out))
        table.hole = unseen[hole]
        unseen = np.append(random.permutation(np.delete(unseen, hole)), table.hole)
    cards[places] = unseen

    # Other cards now lie face down, so the shoe's sums of those are made again.
    buried = np.bincount(CARD_VALUES[unseen[: int(shoe.buried_size)]], minlength=VALUES)
    shoe.pool[:], shoe.buried[:] = shoe.pool + shoe.buried - buried, buried
    shoe.face_down[:] = np.bincount(unseen[: len(face_down)], minlength=DECK)
    shoe.shuffled, shoe.random = shoe.length, random.integers(2**64, dtype=np.uint64)
