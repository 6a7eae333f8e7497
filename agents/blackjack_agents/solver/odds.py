"""The compiled sums over those sets of cards."""

import numpy as np

from blackjack_agents.solver.graphs import BLACKJACK, BUST, MOST_ALIKE, DealerTree, Draws
from blackjack_env.kernel.codes import Action
from blackjack_env.kernel.compiler import compiler
from blackjack_env.support.arrays import Floats, Integers

jit = compiler()

_FACTORS = 10 * MOST_ALIKE
_EMPTY = 1e-9


@jit
def new_scratch(tree: DealerTree) -> Floats:
    return np.empty(_FACTORS + tree.starts[0])


@jit
def dealer_odds(tree: DealerTree, shoe: Floats, scratch: Floats, odds: Floats) -> None:
    """Write the chance of each of the dealer's outcomes."""
    cards = 0.0
    for value in range(10):
        cards += shoe[value]
        for taken in range(MOST_ALIKE):
            scratch[MOST_ALIKE * value + taken] = max(shoe[value] - taken, 0.0)

    # For a hand that must draw: the chance of one order of its cards, over the cards left.
    dry = False
    for hand in range(tree.starts[0]):
        chance = 1.0
        if hand:
            chance = scratch[_FACTORS + tree.parents[hand]] * scratch[tree.last_cards[hand]]
        left = cards - tree.sizes[hand]
        dry |= (left < _EMPTY) & (chance > 0)
        scratch[_FACTORS + hand] = chance / max(left, _EMPTY)

    odds[BUST] = np.nan if dry else 1.0
    for outcome in range(BUST):
        chance = 0.0
        for hand in range(np.uint64(tree.starts[outcome]), np.uint64(tree.starts[outcome + 1])):
            one_way = scratch[_FACTORS + tree.parents[hand]] * scratch[tree.last_cards[hand]]
            chance += tree.ways[hand] * one_way
        odds[outcome] = chance
        odds[BUST] -= chance


@jit
def _standing(total: int, odds: Floats, exposed: float) -> float:
    """`exposed` is 1 if a dealer's blackjack takes the stake, and 0 if a peek came first."""
    worth = odds[BUST] - exposed * odds[BLACKJACK]
    for outcome in range(BLACKJACK):
        worth += odds[outcome] * np.sign(total - 17 - outcome)
    return float(worth)


@jit
def _charlie(left: Floats, cards: float, needed: int, exposed: float) -> float:
    """It wins, unless the dealer has a blackjack."""
    return float(1 - (1 + exposed) * left[needed - 1] / cards) if needed and cards > 0 else 1.0


@jit
def _busting(left: Floats, cards: float, value: int, needed: int, exposed: float) -> float:
    """After drawing `value`. The dealer has a blackjack if the next card is `needed`."""
    if not needed or exposed or cards < 1.5:
        return -1.0
    return float(max(left[needed - 1] - (value == needed), 0.0) / (cards - 1) - 1)


@jit
def _remove(shoe: Floats, drawn: Floats, left: Floats) -> float:
    """Write what is left, and return how many cards that is: -1 if the shoe lacks those drawn."""
    cards = 0.0
    for value in range(10):
        if shoe[value] - drawn[value] <= _EMPTY - 1:
            return -1.0
        left[value] = max(shoe[value] - drawn[value], 0.0)
        cards += left[value]
    return cards


@jit
def _total(graph: Draws, node: int, hard: int, aces: bool) -> int:
    pips = int(hard + graph.pips[node])
    return pips + 10 if pips <= 11 and (aces or graph.counts[node, 0] > 0) else pips


@jit
def play_values(
    graph: Draws,
    tree: DealerTree,
    shoe: Floats,
    hard: int,
    aces: bool,
    short: int,
    doubles: Floats,
    needed: int,
    exposed: float,
) -> Floats:
    """What it is worth to stand, hit and double after each set of draws to a hand.

    Later choices are the best ones. What cannot be done is worth minus infinity. The hand is
    `short` cards from a Charlie. After a hit it may double where `doubles[soft, total]` is 1.
    """
    nodes = 0
    while nodes < len(graph.pips) and hard + graph.pips[nodes] <= 21:
        nodes += 1
    values, totals = np.empty((nodes, 3)), np.empty(nodes, np.int64)
    scratch, left, odds = new_scratch(tree), np.empty(10), np.empty(BUST + 1)
    for node in range(nodes - 1, -1, -1):
        values[node, 0] = values[node, 1] = values[node, 2] = -np.inf
        total = totals[node] = _total(graph, node, hard, aces)
        cards = _remove(shoe, graph.counts[node], left)
        if cards < 0 or graph.sizes[node] > short:
            continue
        if graph.sizes[node] == short:
            values[node, Action.STAND.value] = _charlie(left, cards, needed, exposed)
            continue
        dealer_odds(tree, left, scratch, odds)
        values[node, Action.STAND.value] = _standing(total, odds, exposed)
        if total == 21:
            continue
        hit = double = 0.0 if cards > 0 else np.nan
        for value in range(10):
            if left[value] > _EMPTY:
                child = graph.after[node, value]
                if 0 <= child < nodes:
                    stand = values[child, Action.STAND.value]
                    best = np.maximum(stand, values[child, Action.HIT.value])
                    if doubles[int(totals[child] > hard + graph.pips[child]), totals[child]]:
                        best = np.maximum(best, values[child, Action.DOUBLE.value])
                else:
                    stand = best = _busting(left, cards, value + 1, needed, exposed)
                hit += left[value] / cards * best
                double += 2 * left[value] / cards * stand
        values[node, Action.HIT.value], values[node, Action.DOUBLE.value] = hit, double
    return values


@jit
def split_hand_values(
    graph: Draws,
    tree: DealerTree,
    shoe: Floats,
    first: int,
    plan: Integers,
    short: int,
    needed: int,
    exposed: float,
) -> tuple[float, float]:
    """The worth of one card of a split pair, played by `plan` (an Action for each set of draws).

    It is in two parts: for second cards unlike the first, and for one like it.
    """
    playing, doubled = np.zeros((len(plan), 2)), np.zeros((len(plan), 2))
    scratch, left, odds = new_scratch(tree), np.empty(10), np.empty(BUST + 1)
    worths = np.zeros(2)
    playing[0, 0] = 1.0
    for node in range(len(plan)):
        reached = playing[node, 0] + playing[node, 1] > 0
        ends = doubled[node, 0] + doubled[node, 1] > 0
        if not (reached or ends):
            continue
        cards = _remove(shoe, graph.counts[node], left)
        stands = plan[node] == Action.STAND
        if stands or ends:
            if graph.sizes[node] == short:
                stand = _charlie(left, cards, needed, exposed)
            else:
                dealer_odds(tree, left, scratch, odds)
                stand = _standing(_total(graph, node, first, first == 1), odds, exposed)
            for part in range(2):
                worths[part] += stand * (2 * doubled[node, part] + stands * playing[node, part])
        if stands or not reached:
            continue
        if cards <= 0:
            return np.nan, np.nan
        doubles = plan[node] == Action.DOUBLE
        for value in range(10):
            child = graph.after[node, value]
            for part in range(2):
                chance = playing[node, part] * left[value] / cards
                lane = int(value + 1 == first) if node == 0 else part
                if not 0 <= child < len(plan):
                    bust = _busting(left, cards, value + 1, needed, exposed)
                    worths[lane] += chance * (1 + doubles) * bust
                elif doubles:
                    doubled[child, lane] += chance
                else:
                    playing[child, lane] += chance
    return worths[0], worths[1]
