"""Exact values for observations, and for tables as they stand."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from blackjack_env.batches.tables import Tables
from blackjack_env.game.rules import Rules
from blackjack_env.game.side_bets.odds import odds_at
from blackjack_env.kernel.codes import FIRST_BET, MIXED_SUITS, Action, Phase
from blackjack_env.observation.sight import Sight
from blackjack_env.solver.hands import (
    PLAIN,
    ActionValues,
    Decision,
    UpcardSolver,
    decision_values,
    exact_round_value,
)
from blackjack_env.solver.leaves import Held
from blackjack_env.solver.squares import ActionMoments, Openings, decision_moments
from blackjack_env.support.array_types import Flags, Floats
from blackjack_env.tasks.step_meter import note_uncounted


def _decisions(
    rules: Rules, sight: Sight, legal: Flags, unseen: np.ndarray
) -> Iterator[tuple[UpcardSolver, Floats, Decision]]:
    columns = sight.upcard, sight.total, sight.soft, sight.pair, sight.splits, sight.cards
    hands = zip(*(column.tolist() for column in columns), strict=True)
    for (upcard, *hand), mask, shoe, held in zip(hands, legal, unseen, _held(sight), strict=True):
        actions = [action for action in Action if mask[action]]
        yield (
            UpcardSolver(rules, upcard),
            shoe.astype(float),
            Decision._make([*hand, actions, held]),
        )


def _held(sight: Sight) -> list[Held]:
    contents, zeros = sight.layout.contents, np.zeros(len(sight.rows), np.int64)
    if not contents.has_special_hands:
        return [PLAIN] * len(zeros)
    free = sight.free if contents.free_stakes else zeros
    doubled = sight.doubled if contents.rescue else zeros > 0
    low, suits = (sight.low_card, sight.suit) if contents.bonuses else (zeros, zeros)
    columns = free, doubled, low, sight.total - 10 * sight.soft - low, suits
    return [
        Held(free, doubled, (low, high), suit - 1 if suit else MIXED_SUITS)
        if low
        else Held(free, doubled)
        for free, doubled, low, high, suit in zip(*(one.tolist() for one in columns), strict=True)
    ]


def solve_each(
    rules: Rules, sight: Sight, legal: Flags, unseen: np.ndarray
) -> Iterator[ActionValues]:
    return itertools.starmap(decision_values, _decisions(rules, sight, legal, unseen))


def moments_of_each(
    rules: Rules, sight: Sight, legal: Flags, unseen: np.ndarray
) -> Iterator[ActionMoments]:
    return itertools.starmap(decision_moments, _decisions(rules, sight, legal, unseen))


def exact_worth(rules: Rules, shoe: Floats) -> float:
    """A round's value. If the shoe could run dry, quarter decks stand in for the discards."""
    while math.isnan(worth := exact_round_value(rules, shoe, insure=True)):
        shoe = shoe + rules.one_deck.size / 4 * rules.one_deck.shares
    return worth


def openings_of(rules: Rules, shoe: Floats) -> Openings:
    """If the shoe could run dry, quarter decks stand in for the discards."""
    while (openings := Openings.of(rules, shoe)) is None:
        shoe = shoe + rules.one_deck.size / 4 * rules.one_deck.shares
    return openings


def side_bet_worth(tables: Tables, index: int = 0) -> float:
    """Before the deal, what one stake on the side bet wins on average. It is 0 with no bet."""
    rules = tables.settings_at(index).rules
    if rules.offered is None:
        return 0.0
    unseen = tables.unseen_by_card(index)[None].astype(float)
    return rules.side_stake * float(odds_at(rules).values(unseen)[0])


Values = dict[str, float]


def values_at(tables: Tables, bets: bool) -> list[Values]:
    """What `action_values` gives for each of these tables."""
    note_uncounted("it asked action_values or advice")
    phases, unseen = tables.phases, tables.unseen
    values = [Values() for _ in range(len(tables))]
    deciding = np.flatnonzero((phases > Phase.BET) & (phases < Phase.NOTHING_TO_DECIDE))
    for index in deciding.tolist():
        sight, rules = tables.sight.only([index]), tables.settings_at(index).rules
        [worths] = solve_each(rules, sight, sight.legal, unseen[[index]])
        values[index] = {action.name.lower(): worth for action, worth in worths.items()}
    for index in np.flatnonzero(phases == Phase.NOTHING_TO_DECIDE).tolist():
        own_seats = tables.view(index).seats[-tables.settings.hands :]
        values[index] = {"stand": sum(seat.result for seat in own_seats)}
    for index in np.flatnonzero(phases == Phase.SIDE_BET).tolist():
        values[index] = {"decline": 0.0}
        if tables.masks[index, Action.INSURE]:
            in_bets = side_bet_worth(tables, index) / float(tables.bets[index])
            values[index] = {"insure": in_bets} | values[index]
    for index in np.flatnonzero((phases == Phase.BET) & bets).tolist():
        worth = tables.settings.hands * exact_worth(tables.settings_at(index).rules, unseen[index])
        allowed = tables.masks[index, FIRST_BET:] > 0
        on_the_side = tables.settings.hands * max(side_bet_worth(tables, index), 0)
        values[index] = {
            f"bet {bet:g}": bet * worth + on_the_side * (bet > 0)
            for bet in np.array(tables.settings.bets)[allowed].tolist()
        }
    return values
