"""The shoes that a side bet meets, as basic strategy plays the table, and its value at each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from blackjack_env.batches.tables import SHOES_APART, Tables
from blackjack_env.game.decks import Deck
from blackjack_env.game.settings import Settings
from blackjack_env.game.side_bets.odds import odds_at
from blackjack_env.kernel.codes import DEAL, DECK, MAX_DECKS, Job
from blackjack_env.kernel.compiler import entry
from blackjack_env.kernel.shoe import shuffle
from blackjack_env.kernel.side_bet import count_undealt
from blackjack_env.kernel.state import Game, Table
from blackjack_env.kernel.strategy import play_on
from blackjack_env.support.array_types import Bytes, Floats, Integers

MOST_ROUNDS_IN_A_SHOE = DECK * MAX_DECKS // 3


class Rounds(NamedTuple):
    """Those of some whole shoes. Each row is from just before a round's deal."""

    unseen: Bytes
    """Counts of the 52 cards."""
    shoe: Integers
    """Its number, from 0."""
    believed: Floats
    """The bet's exact value, by the unseen cards."""
    value: Floats
    """By the cards yet to be dealt. It differs where some were burnt, or never turned up."""
    deck: Deck
    share_run_dry: float = 0.0


def deal(settings: Settings, rounds: int, seed: int, block: int = 0) -> Rounds:
    """So many rounds, and the rest of the last shoe. Each `block` has other shoes."""
    tables, odds = Tables(settings, 1, Job.BET), odds_at(settings.rules)
    tables.seed(seed, offset=block * SHOES_APART)
    undealt, unseen = np.zeros((2, rounds + MOST_ROUNDS_IN_A_SHOE, DECK), np.uint8)
    shoes = np.zeros(len(unseen), np.int64)
    dealt, dry = tables.bind(_deal)(rounds, undealt, unseen, shoes)
    undealt, unseen = undealt[:dealt], unseen[:dealt]
    believed = odds.values(unseen)
    value = believed if np.array_equal(undealt, unseen) else odds.values(undealt)
    return Rounds(unseen, shoes[:dealt], believed, value, settings.rules.one_deck, dry / dealt)


@entry
def _deal(
    tables: Sequence[Table],
    games: Sequence[Game],
    rounds: int,
    undealt: Bytes,
    unseen: Bytes,
    shoes: Integers,
) -> tuple[int, int]:
    """Returns the rounds dealt, and how many of them ran out of cards."""
    table, game, shoe = tables[0], games[0], tables[0].shoe
    row = dry = 0
    number = -1
    while row < rounds or not shoe.finished:
        if shoe.finished:
            shuffle(table, game)
            number += 1
        count_undealt(table, game, shoe.dealt)
        for card in range(DECK):
            undealt[row, card] = table.side.undealt[card]
            unseen[row, card] = undealt[row, card] + shoe.face_down[card]
        shoes[row] = number
        play_on(table, game, DEAL)
        row, dry = row + 1, dry + shoe.ran_dry
    return row, dry
