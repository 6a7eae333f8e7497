"""Real decisions, staged in the kernel, with which to question an agent.

Each hand is dealt from a stacked shoe and played up to its decision. It is then seen with a shoe of
whole cards that has the count in question. So an agent is shown only what its table could show it.
"""

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from blackjack_agents.solver.strategy import cards_left
from blackjack_env.batches.card_order import Stack
from blackjack_env.batches.tables import Tables
from blackjack_env.game.settings import Settings, with_episode
from blackjack_env.kernel.codes import FIRST_BET, SKIP, TEN, Action, Phase
from blackjack_env.observation.layout import Layout
from blackjack_env.observation.sight import Sight
from blackjack_env.support.array_types import Flags, Floats

BYSTANDERS = ((TEN, 9), (TEN, 8), (TEN, 7), (TEN, TEN))
"""Hands for the other seats. Basic strategy draws to none of them."""
HOLE_CARDS = (6, 7, 5, 4, 3)
"""None gives the dealer a blackjack."""
FEWEST_IN_A_HAND = 2
MOST_SWAPS = 40
"""The most cards that are swapped for others, to give a shoe of whole cards the right count."""
DEPTH_COST = 0.5
"""In choosing a depth, the whole shoe's length weighs as much as this error in the true count."""
LIKELY_REACH = 0.5
"""Each card that is gone can well have moved a Hi-Lo count by this much."""
WRONG_COUNT_COST = 1000
"""In choosing a depth, missing the count outweighs all else. A shoe that cannot be weighs twice."""
WHOLE_COUNT: dict[str, Callable[[Floats], Floats]] = {
    "exact": np.floor,
    "floor": np.floor,
    "truncate": np.trunc,
    "round": lambda counts: np.floor(counts + 0.5),
}
"""By the setting `true_count`: from exact true counts, to the whole ones that a chart goes by."""
COUNT_COST = 1000
"""In choosing whole cards, how much more the count weighs than each value's typical number."""


class Deal(NamedTuple):
    """A way to reach a decision. Cards are values, with 1 for an ace."""

    upcard: int
    first_two: tuple[int, int]
    plays: tuple[tuple[Action, int], ...] = ()
    """Each play on the way to the decision, and the card that it draws."""
    phase: Phase = Phase.PLAY
    """That of the decision. Any offer before it is declined."""
    on_the_new_hand: tuple[int, ...] = ()
    """After a split: the first hand stands, and the new hand gets these cards."""


class StagedHands:
    """Some deals at one table. `possible` has those that do lead to a decision there."""

    def __init__(self, deals: Iterable[Deal], settings: Settings, layout: Layout) -> None:
        self.settings = settings = with_episode(settings, "round").changed(illegal="fallback")
        stacks = {deal: stack for deal in deals if (stack := _stack(deal, settings))}
        self._tables = tables = Tables(settings, len(stacks), layout=layout)
        tables.seed(0)
        for index, stack in enumerate(stacks.values()):
            tables.arrange(stack, index)
        tables.reset()
        tables.step(np.full(len(tables), FIRST_BET + (settings.bets[0] == 0)))
        reached = _play_up_to_the_decisions(tables, list(stacks))
        self.possible = {deal: index for index, deal in enumerate(stacks) if reached[index]}
        """Each one's row in `masks`, and in `sight_at`."""
        self.masks = tables.masks > 0

    def sight_at(self, count: int) -> Sight:
        """The decisions, each with the most typical shoe whose count floors to this one.

        A hand that no shoe at the table has at this count is seen at one near it.
        """
        unseen, running_counts = self._shoes_at(count)
        return self._tables.sight_with_shoes(unseen, running_counts)

    def _shoes_at(self, count: int) -> tuple[Floats, Floats]:
        system, rules = self.settings.count_system, self.settings.rules
        tags, after_the_deal = np.array(system.tags), self._tables.unseen
        left, running_counts = _depths_and_counts(self.settings, after_the_deal, count)
        # The running count is the pivot, less the tags of the cards that are unseen.
        unseen = _whole_shoes(after_the_deal, left, tags, system.pivot - running_counts)
        running_counts = system.initial_count(rules.decks) + (rules.full_shoe - unseen) @ tags
        if system.red_sevens_only:  # of an odd number of sevens, the odd one is black
            running_counts = np.floor(running_counts)
        return unseen, running_counts


def _stack(deal: Deal, settings: Settings) -> Stack | None:
    """The cards in the order of dealing, or None if the shoe has too few of some value."""
    rules = settings.rules
    draws = [*(card for _, card in deal.plays), *deal.on_the_new_hand]
    spare = np.array([0, *rules.full_shoe])
    np.subtract.at(spare, [deal.upcard, *deal.first_two, *draws], 1)

    def take(choices: Iterable[tuple[int, ...]]) -> tuple[int, ...]:
        chosen = max(choices, key=lambda cards: spare[list(cards)].min() > cards.count(cards[0]))
        np.subtract.at(spare, list(chosen), 1)
        return chosen

    hands = [take(BYSTANDERS) for _ in range(rules.other_players + settings.hands - 1)]
    hands.insert(rules.other_players, deal.first_two)
    hole = take((card,) for card in HOLE_CARDS) if rules.hole_card == "peek" else ()
    if spare.min() < 0:
        return None
    firsts, seconds = zip(*hands, strict=True)
    return Stack.from_options({"cards": [*firsts, deal.upcard, *seconds, *hole, *draws]}, rules)


def _play_up_to_the_decisions(tables: Tables, deals: list[Deal]) -> Flags:
    """Returns which tables got there, with the hand that was meant."""
    to_play = [[action for action, _ in reversed(deal.plays)] for deal in deals]
    to_hit = [len(deal.on_the_new_hand[1:]) for deal in deals]
    on_course = np.ones(len(deals), bool)
    while True:
        actions = np.full(len(deals), SKIP)
        for index, (deal, phase) in enumerate(zip(deals, tables.phases.tolist(), strict=True)):
            if phase < deal.phase:
                actions[index] = Action.DECLINE
            elif phase == Phase.PLAY and to_play[index]:
                actions[index] = to_play[index].pop()
            elif phase == Phase.PLAY and deal.on_the_new_hand and tables.hand_in_play(index) == 0:
                actions[index] = Action.STAND
            elif phase == Phase.PLAY and to_hit[index]:
                actions[index], to_hit[index] = Action.HIT, to_hit[index] - 1
        if (actions == SKIP).all():
            break
        tables.step(actions)
        on_course &= ~(tables.outcome.illegal & (actions != SKIP))

    for index, deal in enumerate(deals):  # a hand with no choice stands, and the turn moves on
        is_on_its_hand = tables.hand_in_play(index) == bool(deal.on_the_new_hand)
        on_course[index] &= tables.phases[index] == deal.phase and is_on_its_hand
    return on_course


def _depths_and_counts(settings: Settings, unseen: Floats, count: int) -> tuple[Floats, Floats]:
    """For hands that leave these `unseen` in a full shoe: the cards left, and the running count.

    Earlier rounds took some cards too, unless the hand is a shoe's first. Their number is one that
    gives the count. Of those, it is nearest to the middle of the count's range, at about the depth
    where such counts matter.
    """
    rules, system = settings.rules, settings.count_system
    shortest_round = FEWEST_IN_A_HAND * (rules.other_players + settings.hands + 1)
    most_before_a_round = rules.cut_card - rules.burn_cards - 1
    taken_earlier = np.array([0, *range(shortest_round, most_before_a_round + 1)])
    left = np.maximum(unseen.sum(axis=1, keepdims=True) - taken_earlier, 1)

    cost = DEPTH_COST * np.abs(left - cards_left(rules)) / rules.cards
    from_the_hand = system.initial_count(rules.decks) + (rules.full_shoe - unseen) @ system.tags
    running_counts = np.full(left.shape, float(count))
    if system.balanced:
        decks = left / system.deck.size
        if resolution := settings.deck_resolution:
            decks = resolution * np.maximum(np.floor(decks / resolution + 0.5), 1)
        wanted, step = _middle_of(count, settings.true_count), _tag_step(system.tags)
        running_counts = step * np.rint(wanted * decks / step)
        running_counts[:, 0] = from_the_hand
        true_counts = running_counts / decks
        cost += np.abs(true_counts - wanted)
        cost += WRONG_COUNT_COST * (WHOLE_COUNT[settings.true_count](true_counts) != count)

    # Few cards cannot move the count far from where the hand itself has put it.
    moved = np.abs(running_counts - from_the_hand[:, None])
    cost += np.maximum(moved - LIKELY_REACH * system.level * taken_earlier, 0)
    cost += 2 * WRONG_COUNT_COST * (moved > system.level * taken_earlier)
    best = np.arange(len(left)), cost.argmin(axis=1)
    return left[best], running_counts[best]


def _middle_of(count: int, rounding: str) -> float:
    """The exact true count in the middle of those that come to this whole one.

    It leans a little towards the whole one, which breaks a tie between two neighbours.
    """
    half = 0.49
    if rounding == "round":
        return count
    return count + half * np.sign(count) if rounding == "truncate" else count + half


def _tag_step(tags: tuple[float, ...]) -> float:
    """The least by which a running count of these tags can move."""
    return next((step for step in (1, 0.5) if not np.any(np.mod(tags, step))), 0.01)


def _whole_shoes(most: Floats, sizes: Floats, tags: Floats, tag_sums: Floats) -> Floats:
    """Typical shoes of whole cards, given the `most` of each value, their sizes and sums of tags.

    Given its sum of tags, the mean shoe has the shares p * (1 + tilt * (tag - mean tag)). That is
    rounded, and then single cards are swapped for as long as that brings the sum nearer.
    """
    shares = most / most.sum(axis=1, keepdims=True)
    mean_tags = shares @ tags
    gaps = tags - mean_tags[:, None]
    tilts = (tag_sums / sizes - mean_tags) / np.maximum((shares * gaps**2).sum(axis=1), 1e-9)
    typical = np.clip(sizes[:, None] * shares * (1 + tilts[:, None] * gaps), 0, most)

    shoes, rows = np.floor(typical), np.arange(len(most))
    while (missing := np.sign(sizes - shoes.sum(axis=1))).any():
        can_change = np.where(missing[:, None] > 0, shoes < most, shoes > 0)
        need = np.where(can_change, missing[:, None] * (typical - shoes), -np.inf)
        shoes[rows, need.argmax(axis=1)] += missing

    swaps = np.array([into - out for into, out in itertools.product(np.eye(10), repeat=2)])
    for _ in range(MOST_SWAPS):
        miss = np.abs((shoes @ tags - tag_sums)[:, None] + swaps @ tags)
        # Up to a constant, this is the squared distance from the typical shoe after each swap.
        distance = 2 * (shoes - typical) @ swaps.T + (swaps**2).sum(axis=1)
        blocked = (shoes == 0) @ (swaps.T < 0) | (shoes == most) @ (swaps.T > 0)
        chosen = swaps[np.where(blocked, np.inf, COUNT_COST * miss + distance).argmin(axis=1)]
        if not chosen.any():
            break
        shoes += chosen
    return np.asarray(shoes)


@functools.lru_cache(maxsize=8)
def staged(deals: tuple[Deal, ...], settings: Settings, layout: Layout) -> StagedHands:
    return StagedHands(deals, settings, layout)
