"""The value of each action, for one hand or for every hand against an upcard."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from blackjack_env.game.paytable import ANY_SUIT, paytable
from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import (
    ACE,
    INSURANCE,
    NO_CHARLIE,
    SURRENDER_RESULT,
    TEN,
    Action,
    Dealer,
    Ending,
)
from blackjack_env.solver import graphs, odds
from blackjack_env.solver.leaves import AS_IT_IS, Held, leaves_for
from blackjack_env.support.array_types import Floats, Integers

ONE_CARD = np.vstack([np.zeros(10), np.eye(10)])
"""Row `value` is a shoe of just one card of that value, to add or subtract. Row 0 is empty."""

FEWEST_CARDS = 4
"""A round takes at least two cards for the player and two for the dealer."""

ActionValues = dict[Action, float]
PLAIN, FREE = Held(), Held(free=1)


class SplitPlan(NamedTuple):
    """By node."""

    actions: Integers
    rescues: Floats


class Solved(NamedTuple):
    """A hand, and the compiled sums from which its values and mean squares follow."""

    unseen: Floats
    hard: int
    plays: list[Action]
    sums: Floats
    """Its row of `odds.play_values`."""
    held: Held
    unsplit: dict[int, Floats]
    """If it may split: the whole of `odds.play_values` for one card of its pair, by the free stakes
    that a hand from the split can have."""


@dataclass(frozen=True)
class UpcardSolver:
    """Works out the value of any hand against one upcard.

    In every method, `unseen` is the shoe without the upcard and without the player's cards.
    """

    rules: Rules
    value: int
    """The upcard's value, where an ace is 1."""

    @property
    def needed(self) -> int:
        """The value of the card that would give the dealer a blackjack, or 0 if none would."""
        return {ACE: TEN, TEN: ACE}.get(self.value, 0)

    @property
    def exposed(self) -> float:
        """1 if a dealer's blackjack takes doubles and splits too, and 0 if it takes one bet."""
        return float(self.rules.hole_card == "none")

    @property
    def tree(self) -> graphs.DealerTree:
        return graphs.dealer_tree(self.value, self.rules.hit_soft_17, self.rules.dealer_22_pushes)

    def blackjack_chance(self, unseen: Floats) -> float:
        """The chance that the dealer has a blackjack."""
        return float(unseen[self.needed - 1] / unseen.sum()) if self.needed else 0.0

    def insurance_value(self, unseen: Floats) -> float:
        """Insurance pays 2 to 1, so a unit of it is worth 2p - (1 - p) = 3p - 1."""
        return INSURANCE * (3 * self.blackjack_chance(unseen) - 1)

    def to_charlie(self, cards: int) -> int:
        """How many more cards would make a Charlie. Without that rule, it is out of reach."""
        return (self.rules.charlie or NO_CHARLIE) - cards

    def play_values(
        self, unseen: Floats, hard: int, aces: bool, cards: int = 2, held: Held = PLAIN
    ) -> Floats:
        """`odds.play_values` for a hand of so many cards, with no allowance yet for the peek."""
        return odds.play_values(
            graphs.draws(),
            self.tree,
            unseen,
            hard,
            aces,
            self.to_charlie(cards),
            leaves_for(self.rules, cards, held),
            self.needed,
        )

    def opening_plays(self, hard: int, aces: bool, pair: bool, held: Held = PLAIN) -> list[Action]:
        """The legal plays with two cards that are not 21. Only a split gives those a free stake."""
        rules, soft = self.rules, aces and hard <= 11
        splits, are_aces = int(held.free > 0), pair and aces
        are_split_aces = splits and are_aces
        allowed = {
            Action.HIT: rules.hit_split_aces or not are_split_aces,
            Action.DOUBLE: rules.may_double(hard + 10 * soft, soft)
            and (not splits or rules.may_double_split(ACE if are_aces else TEN)),
            Action.SPLIT: pair
            and rules.max_hands > 1 + splits
            and (rules.resplit_aces or not are_split_aces),
            Action.SURRENDER: rules.surrender != "none" and not held.free,
        }
        return [Action.STAND, *(action for action in allowed if allowed[action])]

    def solved(
        self,
        unseen: Floats,
        hard: int,
        aces: bool,
        plays: list[Action],
        cards: int,
        held: Held = PLAIN,
    ) -> Solved:
        """The sums for a hand of so many cards, as far as these plays need them."""
        unsplit, first = {}, hard // 2
        for free in self.split_stakes(first, held) if Action.SPLIT in plays else ():
            one_card = Held(free, values=(first,))
            unsplit[free] = self.play_values(unseen + ONE_CARD[first], first, aces, 1, one_card)
        if unsplit and held.suit == ANY_SUIT:  # the pair is one of its cards, and a draw like it
            sums = unsplit[held.free][graphs.draws().after[0, first - 1]]
        else:
            sums = self.play_values(unseen, hard, aces, cards, held)[0]
        return Solved(unseen, hard, plays, sums, held, unsplit)

    def split_stakes(self, first: int, held: Held) -> dict[int, None]:
        """The free stakes of a split's first hand, and then of the new hands, if those differ."""
        return dict.fromkeys((held.free, int(self.rules.splits_free(first))))

    def action_values(
        self,
        unseen: Floats,
        hard: int,
        aces: bool,
        plays: list[Action],
        splits: int = 0,
        cards: int = 2,
        held: Held = PLAIN,
    ) -> ActionValues:
        """The value of each of `plays`, given that a peek has found no blackjack.

        The hand holds `cards` cards, and the round has had `splits` splits so far.
        """
        return self.values_of(self.solved(unseen, hard, aces, plays, cards, held), splits)

    def values_of(self, hand: Solved, splits: int = 0) -> ActionValues:
        """Add split and surrender to a hand's sums, and allow for the peek."""
        worths = dict(enumerate(hand.sums[: odds.SQUARE]))
        if Action.SURRENDER in hand.plays:
            worths[Action.SURRENDER] = self.given_up(hand)[0]
        if hand.unsplit:
            worths[Action.SPLIT] = self._split(hand, splits)
        reached = 1 - self.ended_by_peek(hand.unseen)
        if not reached:  # the dealer is sure to have a blackjack
            return dict.fromkeys(hand.plays, -1.0)
        lost = self.one_bet_lost(hand)
        return {play: float(worths[play] / reached - lost) for play in hand.plays}

    def given_up(self, hand: Solved) -> Floats:
        """The sums of the result and of its square, for a late surrender or a rescue."""
        results = leaves_for(self.rules, 0, hand.held).results[AS_IT_IS, Ending.SURRENDERED]
        blackjack = self.blackjack_chance(hand.unseen)
        return np.asarray(
            results[:, Dealer.BUST] * (1 - blackjack) + results[:, Dealer.BLACKJACK] * blackjack
        )

    def one_bet_lost(self, hand: Solved) -> float:
        """The chance that a blackjack takes just the original bet, which the sums leave out."""
        is_at_stake = (
            self.rules.hole_card == "original-bets" and hand.held.free <= hand.held.doubled
        )
        return self.blackjack_chance(hand.unseen) if is_at_stake else 0.0

    def ended_by_peek(self, unseen: Floats) -> float:
        """The chance that a blackjack ends the round before any play."""
        return self.blackjack_chance(unseen) * (self.rules.hole_card == "peek")

    def before_peek(self, unseen: Floats, worth: float) -> float:
        """The value before the peek of a hand that is worth `worth` after it.

        The hand loses its bet if the peek finds a blackjack.
        """
        peeked = self.ended_by_peek(unseen)
        return (1 - peeked) * worth - peeked

    def two_card_21(
        self, unseen: Floats, stand: float, suit: int = ANY_SUIT, power: int = 1
    ) -> float:
        """The mean result of an ace and a ten before the peek; or with a power of 2, its square's.

        `stand` is the same for standing on it in `play_values`. That matters only if the rules
        make some such hands a plain 21, and not a natural.
        """
        blackjack, table = self.blackjack_chance(unseen), paytable(self.rules)
        natural = self.rules.natural_share * table.natural(suit, power)
        from_naturals = (
            natural[Dealer.BUST] * (1 - blackjack) + natural[Dealer.BLACKJACK] * blackjack
        )
        if self.rules.natural_share == 1:
            return float(from_naturals)
        as_dealt, as_drawn = table.pays[[Ending.TWO_CARD_21, 21], Dealer.BLACKJACK] ** power
        plain_21 = stand + (as_dealt - self.exposed * as_drawn) * blackjack
        return float(from_naturals + (1 - self.rules.natural_share) * plain_21)

    def two_card_21_against_blackjack(self, suit: int = ANY_SUIT, power: int = 1) -> float:
        return float(
            self.rules.natural_share * paytable(self.rules).natural(suit, power)[Dealer.BLACKJACK]
        )

    def _split(self, pair: Solved, splits: int) -> float:
        """The value of splitting, summed over all the hands that result.

        Split hands play as the same cards would unsplit, and resplit whenever they may.

        Each hand's second card is either like the first or unlike it. Cards are exchangeable, so
        a hand's value depends only on how many of each kind the other hands took. For any one of
        those other cards,

            E[value; it is unlike] = E[value] - P(it is alike) * E[value | it is alike]

        where E[x; A] is P(A) * E[x | A]. So only shoes that have lost like cards need solving.
        Below, `removed` is how many like cards have been drawn since the pair. The first hand keeps
        the pair's own stake, and is the first to get its second card.
        """
        unseen, first = pair.unseen, pair.hard // 2
        plans = {free: self.split_plan(first, one) for free, one in pair.unsplit.items()}
        most_hands, unused = self.most_hands(first, splits), np.zeros((0, 0, 0))
        kept, new = pair.held.free, list(plans)[-1]

        def alike(removed: int) -> float:
            """The chance that the next card is like the pair's."""
            return float(max(unseen[first - 1] - removed, 0) / max(unseen.sum() - removed, 1))

        @functools.cache
        def hand(removed: int, unlike_others: int, free: int) -> Floats:
            """E[one hand's value; so many other cards are unlike], as parts UNLIKE and ALIKE."""
            if unlike_others == 0:
                shoe = np.maximum(unseen - removed * ONE_CARD[first], 0)
                return self.split_hand(shoe, first, free, plans[free], unused)
            worth = hand(removed, unlike_others - 1, free)
            if alike(removed):
                worth = worth - alike(removed) * hand(removed + 1, unlike_others - 1, free)
            return worth

        def deal(removed: int, unlike: int) -> float:
            """E[all the hands' value; `unlike` of them have had an unlike second card]."""
            hands = 2 + removed
            waiting = hands - unlike  # for a second card
            if waiting and hands < most_hands:
                resplit = alike(removed) * deal(removed + 1, unlike) if alike(removed) else 0
                return resplit + deal(removed, unlike + 1)
            # No more splits can follow, so the waiting hands keep whatever card they get.
            stakes = [kept, *[new] * (hands - 1)]
            from_dealt = sum(
                hand(removed, unlike - 1, free)[odds.UNLIKE] for free in stakes[:unlike]
            )
            return float(
                from_dealt + sum(hand(removed, unlike, free).sum() for free in stakes[unlike:])
            )

        return deal(0, 0)

    def most_hands(self, first: int, splits: int) -> int:
        """How many a pair of `first` can become, after so many splits."""
        resplits = first != ACE or self.rules.resplit_aces
        return self.rules.max_hands - splits if resplits else 2

    def split_hand(
        self, shoe: Floats, first: int, free: int, plan: SplitPlan, sums: Floats
    ) -> Floats:
        """`odds.split_hand_values`, at this table."""
        leaves = leaves_for(self.rules, 1, Held(free, values=(first,)))
        hand = shoe, first, plan.actions, plan.rescues, self.to_charlie(1)
        worths = odds.split_hand_values(graphs.draws(), self.tree, *hand, leaves, self.needed, sums)
        return np.array(worths, float)

    def split_plan(self, first: int, unsplit: Floats) -> SplitPlan:
        """What a split hand does at each node: the best that the rules allow it."""
        rules, graph = self.rules, graphs.draws()
        values = np.nan_to_num(unsplit[:, : odds.SQUARE], nan=-np.inf)
        if first == ACE and not rules.hit_split_aces:
            values[:, Action.HIT] = -np.inf
        plan = values[:, : Action.DOUBLE].argmax(axis=1)  # stand or hit
        may_double = rules.may_double_split(first)
        if may_double:
            for second in range(1, 11):
                is_soft = ACE in (first, second)
                if rules.may_double(first + second + 10 * is_soft, is_soft):
                    node = graph.after[0, second - 1]
                    plan[node] = values[node].argmax()
        if may_double and rules.double_any_cards:
            pips = first + graph.pips[: len(plan)]
            soft = ((graph.counts[: len(plan), ACE - 1] > 0) | (first == ACE)) & (pips <= 11)
            allowed = (
                leaves_for(rules, 0, PLAIN).may_double_later[soft.astype(int), pips + 10 * soft] > 0
            )
            plan[allowed] = values[allowed].argmax(axis=1)
        plan[0] = Action.HIT  # a split hand always takes its second card
        return SplitPlan(plan, np.ascontiguousarray(unsplit[:, odds.RESCUES]))


class AllHands:
    """Every hand against one upcard, from a shoe that has lost only the upcard."""

    def __init__(self, upcard: UpcardSolver, shoe: Floats) -> None:
        self.upcard, self.shoe = upcard, shoe
        self.values_with = functools.cache(self._values_with)
        self.values = self.values_with(0)

    def _values_with(self, free: int) -> Floats:
        """Every hand is a set of draws to an empty one, so one pass solves them all."""
        return self.upcard.play_values(self.shoe, 0, False, 0, Held(free))

    def openings(self) -> Iterator[tuple[int, int, float]]:
        """Each two cards that can be dealt, lower first, with their chance."""
        cards = self.shoe.sum()
        for first in range(1, 11):
            for second in range(first, 11):
                if second > first:  # they can come in either order
                    ways = self.shoe[first - 1] * (2 * self.shoe[second - 1])
                else:
                    ways = self.shoe[first - 1] * (self.shoe[first - 1] - 1)
                chance = ways / (cards * (cards - 1))
                if chance > 0:
                    yield first, second, float(chance)

    def node(self, first: int, second: int) -> int:
        """The row of `values` for these two cards."""
        after = graphs.draws().after
        return int(after[after[0, first - 1], second - 1])

    def unseen(self, first: int, second: int) -> Floats:
        return np.asarray(np.maximum(self.shoe - ONE_CARD[first] - ONE_CARD[second], 0))

    def action_values(self, first: int, second: int, held: Held = PLAIN) -> ActionValues:
        return self.upcard.values_of(self.solved(first, second, held), splits=held.free)

    def solved(self, first: int, second: int, held: Held = PLAIN) -> Solved:
        plays = self.upcard.opening_plays(first + second, first == ACE, first == second, held)
        unsplit = {}
        for free in self.upcard.split_stakes(first, held) if Action.SPLIT in plays else ():
            # The sets that hold `first` are, in order, the sets of draws to that one card.
            with_first = graphs.draws().after[:, first - 1]
            unsplit[free] = self.values_with(free)[with_first[with_first != graphs.OVER_21]]
        row = self.values_with(held.free)[self.node(first, second)]
        return Solved(self.unseen(first, second), first + second, plays, row, held, unsplit)

    def gains_over_standing(self, cards: int, total: int, soft: bool) -> Floats:
        """For standing, hitting and doubling, averaged over the hands of this size and total."""
        graph, nodes = graphs.draws(), len(self.values)
        counts, pips = graph.counts[:nodes], graph.pips[:nodes]
        softs = (counts[:, ACE - 1] > 0) & (pips <= 11)
        matching = (graph.sizes[:nodes] == cards) & (softs == soft) & (pips + 10 * softs == total)
        # A hand can be dealt in the product, over values, of C(in the shoe, in the hand) ways.
        ways = [
            math.prod(map(math.comb, self.shoe.astype(int), hand))
            for hand in counts[matching].astype(int)
        ]
        possible = self.values[matching][np.flatnonzero(ways)]
        gains = possible[:, : odds.SQUARE] - possible[:, [Action.STAND]]
        weights = np.array([way for way in ways if way], float)
        return np.asarray(weights @ gains / (sum(ways) or 1))

    def worth(self, insure: bool) -> float:
        """The value of a round against this upcard, played perfectly, before the peek."""
        upcard, worth = self.upcard, 0.0
        for first, second, chance in self.openings():
            unseen = self.unseen(first, second)
            offered = insure and upcard.rules.insurance and upcard.value == ACE
            hand = max(upcard.insurance_value(unseen), 0) if offered else 0
            if (first, second) == (ACE, TEN):
                stand = self.values[self.node(first, second), Action.STAND]
                hand += upcard.two_card_21(unseen, stand)
            else:
                best = np.max(list(self.action_values(first, second).values()))
                hand += upcard.before_peek(unseen, best)
                if upcard.rules.may_surrender_early(upcard.value):
                    hand = np.maximum(hand, SURRENDER_RESULT)
            worth += chance * hand
        return worth


def exact_round_value(rules: Rules, shoe: Floats, insure: bool) -> float:
    """The value of a round dealt from `shoe` and played perfectly, or NaN if it could run dry."""
    if shoe.sum() < FEWEST_CARDS:
        return np.nan
    upcards = [value for value in range(1, 11) if shoe[value - 1] > 0]
    worths = [
        AllHands(UpcardSolver(rules, up), shoe - ONE_CARD[up]).worth(insure) for up in upcards
    ]
    return float(shoe[shoe > 0] @ worths / shoe.sum())


class Decision(NamedTuple):
    """A play, or an offer of insurance or early surrender, as an observation shows it."""

    total: int
    soft: bool
    pair: bool
    splits: int
    cards: int
    legal: list[Action]
    held: Held = PLAIN


def decision_values(upcard: UpcardSolver, unseen: Floats, decision: Decision) -> ActionValues:
    """The value of each legal action. A forced action is given the value 0."""
    if len(legal := decision.legal) == 1:
        return {legal[0]: 0.0}
    if Action.INSURE in legal:
        return {Action.INSURE: upcard.insurance_value(unseen), Action.DECLINE: 0.0}
    upcard, hand, values = plays_solved(upcard, unseen, decision)
    if Action.DECLINE not in legal:
        return values
    offered = upcard.rules.insurance and upcard.value == ACE
    insured = max(upcard.insurance_value(hand.unseen), 0) * offered
    playing_on = upcard.before_peek(hand.unseen, max(values.values())) + insured
    return {Action.SURRENDER: SURRENDER_RESULT, Action.DECLINE: playing_on}


def plays_solved(
    upcard: UpcardSolver, unseen: Floats, decision: Decision
) -> tuple[UpcardSolver, Solved, ActionValues]:
    """The hand's plays, now or once any offer is answered; and the solver whose rules they follow.

    A shoe that could run dry still gets values. The table would go on with its discards, so fresh
    decks are added in their place.
    """
    total, soft, pair, splits, cards, plays, held = decision
    hard = total - 10 * soft
    if Action.DECLINE in plays:
        plays = upcard.opening_plays(hard, soft, pair) if total < 21 else [Action.STAND]
    if upcard.rules.double_any_cards and _never_doubles(upcard.rules, total, soft, plays, splits):
        upcard = UpcardSolver(replace(upcard.rules, double_any_cards=False), upcard.value)
    while True:
        if unseen.sum() > 1:
            values = upcard.values_of(
                hand := upcard.solved(unseen, hard, soft, plays, cards, held), splits
            )
            if not np.isnan(sum(values.values())):
                return upcard, hand, values
        unseen = unseen + upcard.rules.one_deck.by_value


def _never_doubles(rules: Rules, total: int, soft: bool, plays: list[Action], splits: int) -> bool:
    """Whether something other than its total bars a double, so that no further card allows one."""
    if splits and not rules.double_after_split:
        return True
    # If the total allows a double that is not offered, the hand is a split ace or money is short.
    return rules.may_double(total, soft) and Action.DOUBLE not in plays
