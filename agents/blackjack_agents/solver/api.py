"""The solver's public functions: exact values of a hand, of a round and of the dealer's odds."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from blackjack_agents.solver.strategy import equivalent_counts, middle_of_range, typical_shoe
from blackjack_env.batches.card_order import checked_shoe
from blackjack_env.game.cards import Card, Cards, parse_cards
from blackjack_env.game.chart import value_name
from blackjack_env.game.paytable import ANY_SUIT
from blackjack_env.game.rules import Rules, RulesLike
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import ACE, MIXED_SUITS, SURRENDER_RESULT, TEN, Action
from blackjack_env.solver import graphs, odds
from blackjack_env.solver.hands import (
    ONE_CARD,
    Solved,
    UpcardSolver,
    exact_round_value,
)
from blackjack_env.solver.leaves import Held
from blackjack_env.solver.squares import play_moments
from blackjack_env.support import checks
from blackjack_env.support.array_types import Floats

Shoe = Sequence[int] | None
MOST_OF_A_VALUE = 1_000_000
"""The most cards of any one value that a shoe may hold."""
FARTHEST_COUNT = 20
"""On Hi-Lo's scale. Beyond it, an average shoe would run out of some values."""
_TOO_FEW = "the shoe has too few cards: it could run out before the round ends"


def solve(
    hand: Cards,
    upcard: Card | str | int,
    shoe: Shoe = None,
    rules: RulesLike = None,
    *,
    free_stake: bool = False,
    doubled: bool = False,
    **changes: Any,
) -> dict[str, float]:
    """The exact value of each legal action, in initial bets, given no blackjack at a peek.

    Split hands are played as the same cards would be unsplit, and resplit whenever allowed.
    Against an ace, `insure` is the value of insurance alone. Where early surrender is offered,
    `decline` is the value of playing on, to set against -0.5. Both are from before the peek.

    Args:
        hand: two or more cards, such as "T 6". Their suits count towards a bonus, if given.
        upcard: the dealer's card, such as "A" or 10.
        shoe: the cards of each value, ace to ten, before the hand and upcard are dealt. By
            default it is full.
        rules: anything that `Rules.of` takes. Other keywords change single rules.
        free_stake: the hand came from a free split, and has the free stake.
        doubled: the last card came from a double, so `surrender` is a rescue.

    Returns:
        The values by the actions' lower-case names.

    >>> round(solve("T 6", "T")["hit"], 4)
    -0.5347
    """
    table = Rules.of(rules, **changes)
    solver, solved, cards = _solved(hand, upcard, shoe, table, free_stake, doubled)
    unseen, opening = solved.unseen, len(cards) == 2 and not free_stake
    values = solver.values_of(solved, splits=solved.held.free)
    if opening and sorted(cards) == [ACE, TEN]:
        values[Action.STAND] = _two_card_21(solver, solved, power=1)
    elif opening and solver.rules.may_surrender_early(solver.value):
        values[Action.DECLINE] = solver.before_peek(unseen, max(values.values()))
        # Early surrender escapes a blackjack, so it costs half the bet even with no hole card.
        values[Action.SURRENDER] = SURRENDER_RESULT
    if opening and solver.value == ACE and solver.rules.insurance:
        values[Action.INSURE] = solver.insurance_value(unseen)
    return {action.name.lower(): _checked(value) for action, value in values.items()}


def peek_of(hand: Cards, upcard: Card | str | int, shoe: Shoe, rules: Rules) -> tuple[float, float]:
    """The chance that a peek finds a blackjack, and what an opening hand then wins."""
    solver, solved, cards = _solved(hand, upcard, shoe, rules)
    is_21 = sorted(cards) == [ACE, TEN]
    against_it = solver.two_card_21_against_blackjack(solved.held.suit) if is_21 else -1.0
    return float(solver.ended_by_peek(solved.unseen)), against_it


def _two_card_21(solver: UpcardSolver, solved: Solved, power: int) -> float:
    """The mean of this power of its result, given no blackjack at a peek."""
    stand, suit = solved.sums[Action.STAND + odds.SQUARE * (power - 1)], solved.held.suit
    peeked = solver.ended_by_peek(solved.unseen)
    at_the_peek = peeked * solver.two_card_21_against_blackjack(suit, power)
    return (solver.two_card_21(solved.unseen, stand, suit, power) - at_the_peek) / (1 - peeked)


def mean_squares(
    hand: Cards,
    upcard: Card | str | int,
    shoe: Shoe = None,
    rules: RulesLike = None,
    **changes: Any,
) -> dict[str, float]:
    """The mean square of each legal play's result, in initial bets, given no blackjack at a peek.

    The arguments are the first four of `solve`. After the play, the hand is played to win the most.
    A split's figure is approximate, and the others are exact.

    >>> round(mean_squares("6 5", "6")["double"], 2)
    3.74
    """
    solver, solved, cards = _solved(hand, upcard, shoe, Rules.of(rules, **changes))
    if sorted(cards) == [ACE, TEN]:
        return {"stand": _checked(_two_card_21(solver, solved, power=2))}
    values = {play: _checked(value) for play, value in solver.values_of(solved).items()}
    moments = play_moments(solver, solved, values)
    return {play.name.lower(): _checked(moments[play].square) for play in values}


def _solved(
    hand: Cards,
    upcard: Card | str | int,
    shoe: Shoe,
    rules: Rules,
    free_stake: bool = False,
    doubled: bool = False,
) -> tuple[UpcardSolver, Solved, list[int]]:
    """Check a user's hand and solve it. The last item is its cards' values."""
    solver = UpcardSolver(rules, _upcard_value(upcard))
    cards = _card_values(hand)
    hard, aces = sum(cards), ACE in cards
    if len(cards) < 2 or hard > 21:
        raise ValueError(
            f"hand must be two or more cards that are not bust; got {checks.shown(hand)}"
        )
    unseen = _unseen(shoe, solver.rules, [*cards, solver.value])
    if solver.to_charlie(len(cards)) < 0:
        raise ValueError(f"a hand wins at {solver.rules.charlie} cards, and so never has more")
    if solver.ended_by_peek(unseen) == 1:
        raise ValueError(
            "with this shoe the dealer must have a blackjack, so the hand is never played"
        )

    if checks.flag("free_stake", free_stake) and not rules.free_splits:
        raise ValueError(
            "only a free split gives a hand a free stake; set free_splits, or use rules free-bet"
        )
    if checks.flag("doubled", doubled) and (not rules.rescue or len(cards) < 3):
        raise ValueError(
            "a doubled hand has three or more cards, and has a choice only under the rule rescue"
        )
    held = Held(int(free_stake), bool(doubled), tuple(cards), _one_suit(hand, rules))

    opening = len(cards) == 2
    has_21 = hard == 21 or (aces and hard == 11)
    is_charlie = solver.to_charlie(len(cards)) == 0
    plays = [Action.STAND]
    if not is_charlie and not has_21:
        plays = solver.opening_plays(hard, aces, cards[0] == cards[1], held)
    if doubled and len(plays) > 1:
        plays = [Action.STAND, Action.SURRENDER]
    elif not opening:
        later_plays = [Action.STAND, Action.HIT]
        if solver.rules.double_any_cards:
            later_plays.append(Action.DOUBLE)
        plays = [play for play in plays if play in later_plays]
    return solver, solver.solved(unseen, hard, aces, plays, len(cards), held), cards


def _one_suit(hand: Cards, rules: Rules) -> int:
    suits = {suit for _, suit in parse_cards(hand)}
    if rules.bonuses == "none" or None in suits:
        return ANY_SUIT
    return MIXED_SUITS if len(suits) > 1 else int(min(suit for suit in suits if suit is not None))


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
    table.refuse_a_side_bet("round_value")
    return _checked(exact_round_value(table, _unseen(shoe, table, []), insure))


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
        upcard: the dealer's card, such as "A" or 10.
        shoe: the cards of each value, ace to ten, with the upcard still in. By default it is full.
        rules: anything that `Rules.of` takes. Other keywords change single rules.
        peeked: the dealer is known to have no blackjack.

    Returns:
        The chances of "17" to "21", "blackjack" and "bust". Where 22 pushes, "22" is listed too.
    """
    solver = UpcardSolver(Rules.of(rules, **changes), _upcard_value(upcard))
    unseen = _unseen(shoe, solver.rules, [solver.value])
    chances = np.zeros(graphs.OUTCOMES)
    odds.dealer_odds(solver.tree, unseen, odds.new_scratch(solver.tree), chances)
    names = "17", "18", "19", "20", "21", "blackjack", "22", "bust"
    outcomes = dict(zip(names, chances.tolist(), strict=True))
    if not solver.rules.dealer_22_pushes:
        del outcomes["22"]
    if peeked:
        no_blackjack = 1 - outcomes["blackjack"]
        if no_blackjack == 0:
            raise ValueError("with this shoe the dealer must have a blackjack")
        outcomes["blackjack"] = 0.0
        outcomes = {name: chance / no_blackjack for name, chance in outcomes.items()}
    return {name: _checked(chance) for name, chance in outcomes.items()}


class AverageShoe(tuple[float, ...]):
    """The mean number of cards of each value over many shoes, which need not be whole."""


def shoe_at_count(
    settings: Settings, count: int, hand: Cards | None, upcard: Card | str | int | None
) -> AverageShoe:
    """The shoe that indices are worked out on, at a whole count that includes these cards."""
    seen = _card_values(hand or []) + ([] if upcard is None else [_upcard_value(upcard)])
    lowest, highest = np.rint(equivalent_counts(settings, np.array([-1, 1]) * FARTHEST_COUNT))
    checks.whole_number("the count", count, int(lowest), int(highest))
    middle = count + middle_of_range(settings, count) * (
        count != 0 or settings.true_count != "truncate"
    )
    return AverageShoe(typical_shoe(settings, seen, middle) + ONE_CARD[seen].sum(axis=0))


def _card_values(cards: Cards) -> list[int]:
    return [min(int(rank), TEN) for rank, _ in parse_cards(cards)]


def _upcard_value(upcard: Card | str | int) -> int:
    return _card_values([upcard])[0]


def _unseen(shoe: Shoe, rules: Rules, cards: list[int]) -> Floats:
    """The shoe without these cards. It must hold them all, and at least one more."""
    counts: Any = rules.full_shoe if shoe is None else shoe
    if not isinstance(shoe, AverageShoe):
        counts = checked_shoe(counts, [MOST_OF_A_VALUE] * 10)
    unseen: Floats = counts - ONE_CARD[cards].sum(axis=0)
    if unseen.min() < 0:
        value = int(unseen.argmin()) + 1
        raise ValueError(
            f"the hand and upcard need {cards.count(value)} of value {value_name(value)}, "
            f"but the shoe holds {counts[value - 1]}"
        )
    if not unseen.any():
        raise ValueError(_TOO_FEW)
    return unseen


def _checked(value: float) -> float:
    """The value as a float. NaN means that the shoe could run dry, and is refused."""
    if math.isnan(value):
        raise ValueError(_TOO_FEW)
    return float(value)
