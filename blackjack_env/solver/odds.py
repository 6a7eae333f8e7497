"""The solver's compiled loops: the dealer's odds, and the value of standing, hitting and doubling.

They sum over the sets of cards in `graphs`. These arguments recur:

- `needed`: the value of the card that would give the dealer a blackjack, or 0 if none would.
- `leaves`: what each ending pays. A leaf's value is the dealer's odds times its row of results.
- `to_charlie`: how many more cards would make the hand a Charlie, which wins by its size.
- `left` and `cards`: the cards of each value that are left in the shoe, and their sum.
"""

import numpy as np

from blackjack_env.kernel.codes import ACE, Action, Ending
from blackjack_env.kernel.compiler import compiler, inline
from blackjack_env.solver.graphs import (
    BLACKJACK,
    BUST,
    MOST_ALIKE,
    OUTCOMES,
    PUSH,
    DealerTree,
    Draws,
)
from blackjack_env.solver.leaves import AS_IT_IS, FREE_DOUBLE, PAID_DOUBLE, Leaves
from blackjack_env.support.array_types import Floats, Integers

jit = compiler()

_FIRST_HAND = 10 * MOST_ALIKE
"""Where the scratch array's entries for hands begin. Those before are for the cards left."""
_STAND, _HIT, _DOUBLE = Action.STAND.value, Action.HIT.value, Action.DOUBLE.value
_EMPTY = 1e-9
"""Fewer cards than this are none. An average shoe holds fractions of a card."""
_TWO_CARDS = 1.5
"""Fewer cards than this round to less than two."""

UNLIKE, ALIKE = 0, 1
"""The parts of a split hand's value: its second card differs from its first, or matches it."""
SQUARE = 3
"""Add this to a play's column in `play_values`, for the mean square of its result."""
RESCUES = 2 * SQUARE
"""The column that is 1 where a hand that doubled to get there would be rescued."""
CHANCE, WIN, WIN_SQUARED = range(3)
"""The sums that `split_hand_values` can keep for each of the dealer's outcomes."""
_BUST, _CHARLIE, _RESCUED = Ending.BUST.value, Ending.CHARLIE.value, Ending.SURRENDERED.value


@jit
def new_scratch(tree: DealerTree) -> Floats:
    """Working space for `dealer_odds`, which is called too often to allocate its own."""
    return np.empty(_FIRST_HAND + tree.starts[0])


@jit
def dealer_odds(tree: DealerTree, shoe: Floats, scratch: Floats, odds: Floats) -> None:
    """Write the chance of each of the dealer's outcomes into `odds`.

    Every order of the same cards is equally likely, so

        P(hand) = ways * P(one order)
        P(one order) = P(one order of the parent) * (cards like the last one left) / (cards left)

    The chance of a bust is what remains, or NaN if the shoe could run dry.
    """
    # The cards of each value that are left once `taken` are drawn. `tree.last_cards` indexes these.
    cards = 0.0
    for value in range(10):
        cards += shoe[value]
        for taken in range(MOST_ALIKE):
            scratch[MOST_ALIKE * value + taken] = max(shoe[value] - taken, 0.0)

    # For each hand that must draw, store P(one order) / (cards left), which its children share.
    dry = False
    for hand in range(tree.starts[0]):
        chance = 1.0
        if hand:
            chance = scratch[_FIRST_HAND + tree.parents[hand]] * scratch[tree.last_cards[hand]]
        left = cards - tree.sizes[hand]
        dry |= (left < _EMPTY) & (chance > 0)
        scratch[_FIRST_HAND + hand] = chance / max(left, _EMPTY)

    odds[BUST] = np.nan if dry else 1.0
    for outcome in range(BUST):
        chance = 0.0
        for hand in range(np.uint64(tree.starts[outcome]), np.uint64(tree.starts[outcome + 1])):
            one_way = scratch[_FIRST_HAND + tree.parents[hand]] * scratch[tree.last_cards[hand]]
            chance += tree.ways[hand] * one_way
        odds[outcome] = chance
        odds[BUST] -= chance


@inline
def _at_showdown(results: Floats, odds: Floats) -> tuple[float, float]:
    """The mean and the mean square of one ending's `results`, against the dealer's `odds`."""
    mean = square = 0.0
    for outcome in (BUST, BLACKJACK, 0, 1, 2, 3, 4, PUSH):
        mean += odds[outcome] * results[0, outcome]
        square += odds[outcome] * results[1, outcome]
    return mean, square


@inline
def _settled(results: Floats, blackjack: float) -> tuple[float, float]:
    """The same, for an ending that only a dealer's blackjack can change, which has this chance."""
    mean = results[0, BUST] + blackjack * (results[0, BLACKJACK] - results[0, BUST])
    return mean, results[1, BUST] + blackjack * (results[1, BLACKJACK] - results[1, BUST])


@inline
def _blackjack_chance(left: Floats, cards: float, needed: int) -> float:
    return float(left[needed - 1] / cards) if needed and cards > 0 else 0.0


@inline
def _blackjack_chance_after(left: Floats, cards: float, value: int, needed: int) -> float:
    """Once a card of this `value` has been drawn from those that are `left`."""
    if not needed or cards < _TWO_CARDS:
        return 0.0
    return float(max(left[needed - 1] - (value == needed), 0.0) / (cards - 1))


@inline
def _ending_of_a_stand(leaves: Leaves, node: int, total: int) -> int:
    return int(leaves.twenty_ones[node]) if total == 21 and len(leaves.twenty_ones) else total


@inline
def _remove(shoe: Floats, drawn: Floats, left: Floats) -> float:
    """Write `shoe - drawn` into `left`, and return how many cards that is.

    Returns -1 if the shoe lacks a whole card of those drawn. A fraction of a card can be drawn.
    """
    cards = 0.0
    for value in range(10):
        if shoe[value] - drawn[value] <= _EMPTY - 1:
            return -1.0
        left[value] = max(shoe[value] - drawn[value], 0.0)
        cards += left[value]
    return cards


@inline
def _total(graph: Draws, node: int, hard: int, aces: bool) -> int:
    """The best total of a hand once it has drawn the set of cards at `node`."""
    pips = int(hard + graph.pips[node])
    if pips <= 11 and (aces or graph.counts[node, ACE - 1] > 0):
        return pips + 10
    return pips


@jit
def play_values(
    graph: Draws,
    tree: DealerTree,
    shoe: Floats,
    hard: int,
    aces: bool,
    to_charlie: int,
    leaves: Leaves,
    needed: int,
) -> Floats:
    """The values of standing, hitting and doubling after each set of draws to a hand.

    The result has a row for each node that does not bust the hand, and a column for each of those
    actions. Row 0 is for the hand itself. What cannot be done is worth minus infinity.

        hit = sum over the next card of P(card) * (value of the best play after it)
        double = sum over the next card of P(card) * (value of ending there with two stakes)

    Three more columns have the mean squares of the same results, and the last is RESCUES.
    """
    nodes, results = 0, leaves.results
    while nodes < len(graph.pips) and hard + graph.pips[nodes] <= 21:
        nodes += 1
    values, best_plays = np.empty((nodes, RESCUES + 1)), np.empty(nodes, np.int64)  # after a hit
    most_stakes = leaves.doubles.max()
    doubled = np.zeros((nodes, most_stakes + 1, 2))  # the mean and square of ending there so
    scratch, left, odds = new_scratch(tree), np.empty(10), np.empty(OUTCOMES)
    # A further card leads to a later node, so working backwards finds its values ready.
    for node in range(nodes - 1, -1, -1):
        row, best_plays[node] = values[node], _STAND
        row[_STAND] = row[_HIT] = row[_DOUBLE] = -np.inf
        row[SQUARE + _STAND] = row[SQUARE + _HIT] = row[SQUARE + _DOUBLE] = row[RESCUES] = 0.0
        total = _total(graph, node, hard, aces)
        cards = _remove(shoe, graph.counts[node], left)
        if cards < 0 or graph.sizes[node] > to_charlie:
            continue
        if graph.sizes[node] == to_charlie:
            blackjack = _blackjack_chance(left, cards, needed)
            row[_STAND], row[SQUARE + _STAND] = _settled(results[AS_IT_IS, _CHARLIE], blackjack)
            for stakes in range(PAID_DOUBLE, most_stakes + 1):
                ended = _settled(results[stakes, _CHARLIE], blackjack)
                doubled[node, stakes, 0], doubled[node, stakes, 1] = ended
            continue

        dealer_odds(tree, left, scratch, odds)
        ending = _ending_of_a_stand(leaves, node, total)
        row[_STAND], row[SQUARE + _STAND] = _at_showdown(results[AS_IT_IS, ending], odds)
        for stakes in range(PAID_DOUBLE, most_stakes + 1):
            ended = _at_showdown(results[stakes, total], odds)
            if leaves.rescue and total < 21:
                rescued = _settled(results[stakes, _RESCUED], odds[BLACKJACK])
                if rescued[0] > ended[0]:
                    ended, row[RESCUES] = rescued, 1.0
            doubled[node, stakes, 0], doubled[node, stakes, 1] = ended
        if total == 21:
            continue

        soft = int(total > hard + graph.pips[node])
        stakes = leaves.doubles[soft, total]
        hit = double = 0.0 if cards > 0 else np.nan
        hit_square = double_square = 0.0
        for value in range(10):
            if left[value] > _EMPTY:
                child, chance = graph.after[node, value], left[value] / cards
                if 0 <= child < nodes:
                    play = best_plays[child]
                    after_a_hit = values[child, play], values[child, SQUARE + play]
                    after_a_double = doubled[child, stakes, 0], doubled[child, stakes, 1]
                else:
                    blackjack = _blackjack_chance_after(left, cards, value + 1, needed)
                    after_a_hit = _settled(results[AS_IT_IS, _BUST], blackjack)
                    after_a_double = _settled(results[stakes, _BUST], blackjack)
                hit += chance * after_a_hit[0]
                double += chance * after_a_double[0]
                hit_square += chance * after_a_hit[1]
                double_square += chance * after_a_double[1]
        row[_HIT], row[SQUARE + _HIT] = hit, hit_square
        row[_DOUBLE], row[SQUARE + _DOUBLE] = double, double_square
        for play in range(_HIT, _DOUBLE + leaves.may_double_later[soft, total]):
            if row[play] > row[best_plays[node]] or np.isnan(row[play]):
                best_plays[node] = play
    return values


@inline
def _add_ending(sums: Floats, part: int, results: Floats, chance: float, odds: Floats) -> None:
    for outcome in range(OUTCOMES):
        sums[part, CHANCE, outcome] += chance * odds[outcome]
        sums[part, WIN, outcome] += chance * odds[outcome] * results[0, outcome]
        sums[part, WIN_SQUARED, outcome] += chance * odds[outcome] * results[1, outcome]


@jit
def split_hand_values(
    graph: Draws,
    tree: DealerTree,
    shoe: Floats,
    first: int,
    plan: Integers,
    rescues: Floats,
    to_charlie: int,
    leaves: Leaves,
    needed: int,
    sums: Floats,
) -> tuple[float, float]:
    """The value of one hand of a split pair, which starts from the single card `first`.

    `plan` gives the Action to take at each node, and `rescues` where to give up a double. The value
    comes in two parts that add up to it: one from the deals whose second card is unlike the first,
    and one from those where it is alike.

    If `sums` is not empty, `sums[part, :, outcome]` gains the CHANCE, WIN and WIN_SQUARED of the
    ways for the dealer to end so. Only a hand that stands sways the dealer's odds here.
    """
    # By node, stakes and part: the chance of getting there. Only AS_IT_IS is still free to play.
    reached, results = np.zeros((len(plan), FREE_DOUBLE + 1, 2)), leaves.results
    is_reached = np.zeros(len(plan), np.bool_)
    scratch, left, odds = new_scratch(tree), np.empty(10), np.empty(OUTCOMES)
    worths, usual_odds = np.zeros(2), np.empty(OUTCOMES)
    if len(sums):
        dealer_odds(tree, shoe, scratch, usual_odds)
    # The second card will settle which part the chance belongs to.
    reached[0, AS_IT_IS, UNLIKE], is_reached[0] = 1.0, True
    for node in range(len(plan)):
        if not is_reached[node]:
            continue
        cards = _remove(shoe, graph.counts[node], left)
        total = _total(graph, node, first, first == ACE)
        stands, has_odds = plan[node] == Action.STAND, False
        for stakes in range(AS_IT_IS if stands else PAID_DOUBLE, FREE_DOUBLE + 1):
            if not reached[node, stakes, UNLIKE] + reached[node, stakes, ALIKE] > 0:
                continue
            is_charlie = graph.sizes[node] == to_charlie
            if is_charlie or (stakes != AS_IT_IS and rescues[node]):
                its_results = results[stakes, _CHARLIE if is_charlie else _RESCUED]
                its_odds = usual_odds
                worth, _ = _settled(its_results, _blackjack_chance(left, cards, needed))
            else:
                if not has_odds:
                    dealer_odds(tree, left, scratch, odds)
                ending = _ending_of_a_stand(leaves, node, total) if stakes == AS_IT_IS else total
                its_results, its_odds, has_odds = results[stakes, ending], odds, True
                worth, _ = _at_showdown(its_results, odds)
            for part in range(2):
                worths[part] += worth * reached[node, stakes, part]
                if len(sums):
                    _add_ending(sums, part, its_results, reached[node, stakes, part], its_odds)
        if stands or not reached[node, AS_IT_IS, UNLIKE] + reached[node, AS_IT_IS, ALIKE] > 0:
            continue
        if cards <= 0:
            return np.nan, np.nan

        stakes = AS_IT_IS
        if plan[node] == Action.DOUBLE:
            stakes = leaves.doubles[int(total > first + graph.pips[node]), total]
        busted = results[stakes, _BUST]
        for value in range(10):
            child, is_drawn = graph.after[node, value], left[value] / cards
            for part in range(2):
                chance = reached[node, AS_IT_IS, part] * is_drawn
                next_part = part
                if node == 0:
                    next_part = ALIKE if value + 1 == first else UNLIKE
                if 0 <= child < len(plan):
                    reached[child, stakes, next_part] += chance
                    is_reached[child] |= chance > 0
                else:
                    blackjack = _blackjack_chance_after(left, cards, value + 1, needed)
                    worths[next_part] += chance * _settled(busted, blackjack)[0]
                    if len(sums):
                        _add_ending(sums, next_part, busted, chance, usual_odds)
    return worths[UNLIKE], worths[ALIKE]
