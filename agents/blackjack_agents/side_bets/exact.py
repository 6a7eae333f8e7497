"""A side bet's exact value, and its effects of removal."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blackjack_env.game.decks import Deck
from blackjack_env.game.rules import Rules, RulesLike
from blackjack_env.game.side_bets.odds import OF_VALUE, Odds, odds_at
from blackjack_env.support import checks
from blackjack_env.support.array_types import Floats

MOST_OF_A_CARD = 10_000


def side_bet_value(shoe: ArrayLike | None = None, rules: RulesLike = None, **changes: Any) -> float:
    """The exact mean win of one unit on a side bet. The house's edge is its negative.

    >>> round(side_bet_value(side_bet="perfect-pairs", side_pays="25/12/6"), 6)
    -0.061093

    Args:
        shoe: the unseen cards, as 4 rows of 13 counts: spades, hearts, diamonds and clubs, from
            ace to king. By default, a full shoe.
        rules: anything that `Rules.of` takes. Other keywords change single rules, such as
            `side_bet` and `side_pays`.
    """
    table = Rules.of(rules, **changes)
    odds = odds_at(table)
    counts = full_shoe(table) if shoe is None else _by_code(shoe)
    if counts.sum() < odds.fewest_cards:
        raise ValueError(
            f"the shoe has {counts.sum():g} cards, and this bet can need {odds.fewest_cards}"
        )
    return float(odds.values(counts[None])[0])


def full_shoe(rules: Rules) -> Floats:
    return np.asarray(rules.decks * rules.one_deck.cards, float)


def removal_effects(odds: Odds, rules: Rules) -> Floats:
    """The change in its value when one card leaves a full shoe, for each of the 52 that it has."""
    shoe = full_shoe(rules)
    return _tidied(odds.values(shoe - np.diag(rules.one_deck.cards)) - odds.values(shoe[None]))


def by_value(effects: Floats, deck: Deck) -> Floats:
    """The mean for the cards of each value, ace to ten."""
    return _tidied(effects @ OF_VALUE / deck.by_value)


def _tidied(effects: Floats) -> Floats:
    """So that an effect which is zero by symmetry is exactly that, and has no sign."""
    return effects.round(13) + 0.0


def _by_code(shoe: Any) -> Floats:
    rows = np.asarray(shoe, object)
    if rows.shape != (4, 13):
        raise ValueError(
            "a side bet's shoe must be 4 rows of 13 counts: spades, hearts, diamonds and clubs, "
            f"from ace to king; got shape {rows.shape}"
        )
    counts = [checks.number("each count", one, 0, MOST_OF_A_CARD) for one in rows[::-1].T.flat]
    if any(count % 1 for count in counts):
        raise ValueError("a shoe's counts must be whole numbers of cards")
    return np.array(counts)
