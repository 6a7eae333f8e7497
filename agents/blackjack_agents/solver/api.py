"""The solver as users call it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from blackjack_agents.solver import odds
from blackjack_agents.solver.hands import ONE, UpcardSolver, round_worth
from blackjack_env.engine.stacking import checked_shoe
from blackjack_env.game.cards import Card, Cards, parse_cards
from blackjack_env.game.chart import value_name
from blackjack_env.game.rules import Rules, RulesLike
from blackjack_env.kernel.codes import ACE, TEN, Action
from blackjack_env.support.arrays import Floats

Shoe = Sequence[int] | None
MOST_OF_A_VALUE = 1_000_000
_TOO_FEW = "the shoe has too few cards: it could run out before the round ends"


def solve(
    hand: Cards,
    upcard: Card | str | int,
    shoe: Shoe = None,
    rules: RulesLike = None,
    **changes: Any,
) -> dict[str, float]:
    """The exact value of each legal action, in initial bets, given no blackjack at a peek.

    Split hands are played as the same cards would be unsplit, and resplit whenever allowed.
    Against an ace, `insure` is the side bet's value. Where early surrender is offered, `decline` is
    the value of playing on, to set against -0.5. Both are from before the peek.

    Args:
        hand: two or more cards, such as "T 6".
        upcard: the dealer's, such as "A" or 10.
        shoe: the cards of each value, ace to ten, before the hand and upcard are dealt. By
            default it is full.
        rules: anything that `Rules.of` takes. Other keywords change single rules.

    Returns:
        The values by the actions' lower-case names.

    >>> round(solve("T 6", "T")["hit"], 4)
    -0.5347
    """
    against = UpcardSolver(Rules.of(rules, **changes), _one_value(upcard))
    cards = _values(hand)
    hard, aces = sum(cards), ACE in cards
    if len(cards) < 2 or hard > 21:
        raise ValueError(f"hand must be two or more cards that are not bust; got {hand!r}")
    unseen = _less(shoe, against.rules, [*cards, against.value])
    if against.short(len(cards)) < 0:
        raise ValueError(f"a hand wins at {against.rules.charlie} cards, and so never has more")
    if against.peeked(unseen) == 1:
        raise ValueError(
            "with this shoe the dealer must have a blackjack, so the hand is never played"
        )

    opening, has_21 = len(cards) == 2, hard == 21 or (aces and hard == 11)
    plays = [Action.STAND]
    if against.short(len(cards)) and not has_21:
        plays = against.opening_plays(hard, aces, cards[0] == cards[1])
    if not opening:
        latest = Action.DOUBLE if against.rules.double_any_cards else Action.HIT
        plays = [play for play in plays if play <= latest]
    values = against.action_values(unseen, hard, aces, plays, cards=len(cards))
    if opening and has_21:
        dealt = against.two_card_21(unseen, against.play_values(unseen, hard, aces)[0, 0])
        values[Action.STAND] = dealt / (1 - against.peeked(unseen))
    elif opening and against.rules.may_surrender_early(against.value):
        values[Action.DECLINE] = against.before_peek(unseen, max(values.values()))
        values[Action.SURRENDER] = -0.5  # even with no hole card, as it comes before a blackjack
    if opening and against.value == ACE and against.rules.insurance:
        values[Action.INSURE] = against.insurance(unseen)
    return {action.name.lower(): _known(value) for action, value in values.items()}


def round_value(
    shoe: Shoe = None, rules: RulesLike = None, *, insure: bool = False, **changes: Any
) -> float:
    """The exact value of a round before the deal, in initial bets, if it is played perfectly.

    Args:
        shoe: the cards of each value, ace to ten. By default it is full.
        rules: anything that `Rules.of` takes. Other keywords change single rules.
        insure: take insurance wherever it wins.
    """
    table = Rules.of(rules, **changes)
    return _known(round_worth(table, _less(shoe, table, []), insure))


def dealer_outcomes(
    upcard: Card | str | int,
    shoe: Shoe = None,
    rules: RulesLike = None,
    *,
    peeked: bool = False,
    **changes: Any,
) -> dict[str, float]:
    """The exact chance of each way for the dealer's hand to end.

    Args:
        upcard: the dealer's, such as "A" or 10.
        shoe: the cards of each value, ace to ten, with the upcard still in. By default it is full.
        rules: anything that `Rules.of` takes. Other keywords change single rules.
        peeked: the dealer is known to have no blackjack.

    Returns:
        The chances of "17" to "21", "blackjack" and "bust". Where a "22" pushes, it has its own.
    """
    against = UpcardSolver(Rules.of(rules, **changes), _one_value(upcard))
    unseen = _less(shoe, against.rules, [against.value])
    chances = np.zeros(8)
    odds.dealer_odds(against.tree, unseen, odds.new_scratch(against.tree), chances)
    names = "17", "18", "19", "20", "21", "blackjack", "22", "bust"
    outcomes = dict(zip(names, chances.tolist(), strict=True))
    if not against.rules.dealer_22_pushes:
        del outcomes["22"]
    if peeked:
        possible = 1 - outcomes["blackjack"]
        if possible == 0:
            raise ValueError("with this shoe the dealer must have a blackjack")
        outcomes["blackjack"] = 0.0
        outcomes = {name: chance / possible for name, chance in outcomes.items()}
    return {name: _known(chance) for name, chance in outcomes.items()}


def _values(cards: Cards) -> list[int]:
    return [min(int(rank), TEN) for rank, _ in parse_cards(cards)]


def _one_value(upcard: Card | str | int) -> int:
    return _values([upcard])[0]


def _less(shoe: Shoe, rules: Rules, cards: list[int]) -> Floats:
    counts = checked_shoe(rules.full_shoe if shoe is None else shoe, [MOST_OF_A_VALUE] * 10)
    unseen: Floats = counts - ONE[cards].sum(axis=0)
    if unseen.min() < 0:
        value = int(unseen.argmin()) + 1
        raise ValueError(
            f"the hand and upcard need {cards.count(value)} of value {value_name(value)}, "
            f"but the shoe holds {counts[value - 1]}"
        )
    if not unseen.any():
        raise ValueError(_TOO_FEW)
    return unseen


def _known(value: float) -> float:
    if math.isnan(value):
        raise ValueError(_TOO_FEW)
    return float(value)
