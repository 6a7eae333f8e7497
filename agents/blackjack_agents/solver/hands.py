"""The value of each action, for one hand or for every hand against an upcard."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from blackjack_agents.solver import graphs, odds
from blackjack_env.engine.luck_values import BLACK_JACK_SHARE
from blackjack_env.game.rules import Rules
from blackjack_env.kernel.codes import ACE, NO_CHARLIE, TEN, Action
from blackjack_env.kernel.payouts import INSURANCE
from blackjack_env.support.arrays import Floats

ONE = np.vstack([np.zeros(10), np.eye(10)])
"""One card of each value, to add to a shoe or take from it."""

ActionValues = dict[Action, float]


@functools.cache
def _later_doubles(rules: Rules) -> Floats:
    """1 where a hand of three or more cards may double, by softness and total."""
    allowed = [[rules.may_double(total, soft) for total in range(22)] for soft in (False, True)]
    return np.array(allowed, float) if rules.double_any_cards else np.zeros((2, 22))


@dataclass(frozen=True)
class UpcardSolver:
    """Hands against one upcard. `unseen` always leaves out the upcard and the player's cards."""

    rules: Rules
    value: int

    @property
    def needed(self) -> int:
        """The value that makes a blackjack, or 0."""
        return {ACE: TEN, TEN: ACE}.get(self.value, 0)

    @property
    def exposed(self) -> float:
        """1 if a blackjack takes every stake. Otherwise it takes one bet, whatever the play."""
        return float(self.rules.hole_card == "none")

    @property
    def tree(self) -> graphs.DealerTree:
        return graphs.dealer_tree(self.value, self.rules.hit_soft_17, self.rules.dealer_22_pushes)

    def blackjack(self, unseen: Floats) -> float:
        """The chance that the dealer has one."""
        return float(unseen[self.needed - 1] / unseen.sum()) if self.needed else 0.0

    def insurance(self, unseen: Floats) -> float:
        return INSURANCE * (3 * self.blackjack(unseen) - 1)

    def short(self, cards: int) -> int:
        """How far a hand of so many cards is from a Charlie."""
        return (self.rules.charlie or NO_CHARLIE) - cards

    def play_values(self, unseen: Floats, hard: int, aces: bool, cards: int = 2) -> Floats:
        hand = hard, aces, self.short(cards), _later_doubles(self.rules)
        return odds.play_values(graphs.draws(), self.tree, unseen, *hand, self.needed, self.exposed)

    def opening_plays(self, hard: int, aces: bool, pair: bool) -> list[Action]:
        """The legal plays with two cards that are not 21."""
        rules, soft = self.rules, aces and hard <= 11
        allowed = {
            Action.DOUBLE: rules.may_double(hard + 10 * soft, soft),
            Action.SPLIT: pair and rules.max_hands > 1,
            Action.SURRENDER: rules.surrender != "none",
        }
        return [Action.STAND, Action.HIT, *(action for action in allowed if allowed[action])]

    def action_values(
        self,
        unseen: Floats,
        hard: int,
        aces: bool,
        plays: list[Action],
        splits: int = 0,
        cards: int = 2,
    ) -> ActionValues:
        """After the peek, if there is one."""
        unsplit = None
        if Action.SPLIT in plays:
            unsplit = self.play_values(unseen + ONE[hard // 2], hard // 2, aces, 1)
            values = unsplit[graphs.draws().after[0, hard // 2 - 1]]
        else:
            values = self.play_values(unseen, hard, aces, cards)[0]
        return self.complete(unseen, hard, plays, values, unsplit, splits)

    def complete(
        self,
        unseen: Floats,
        hard: int,
        plays: list[Action],
        values: Floats,
        unsplit: Floats | None,
        splits: int = 0,
    ) -> ActionValues:
        """Add split and surrender to a hand's row of `play_values`, and allow for the peek."""
        blackjack = self.blackjack(unseen)
        worths = dict(enumerate(values))
        worths[Action.SURRENDER] = -0.5 * (1 - blackjack) - self.exposed * blackjack
        if unsplit is not None:
            worths[Action.SPLIT] = self._split(unseen, hard // 2, unsplit, splits)
        reached = 1 - self.peeked(unseen)
        lost = blackjack * (self.rules.hole_card == "original-bets")
        return {play: float(worths[play] / reached - lost) if reached else -1.0 for play in plays}

    def peeked(self, unseen: Floats) -> float:
        """The chance that a blackjack ends the round before any play."""
        return self.blackjack(unseen) * (self.rules.hole_card == "peek")

    def before_peek(self, unseen: Floats, worth: float) -> float:
        """The worth of playing on, for a hand that would lose to a blackjack."""
        peeked = self.peeked(unseen)
        return (1 - peeked) * worth - peeked

    def two_card_21(self, unseen: Floats, stand: float) -> float:
        """Before the peek. It ties a blackjack, and `stand` is its entry in `play_values`."""
        natural = 1 if self.rules.natural == "any" else BLACK_JACK_SHARE
        blackjack = self.blackjack(unseen)
        plain = 0 if natural == 1 else (1 - natural) * (stand + self.exposed * blackjack)
        return natural * self.rules.blackjack_pays * (1 - blackjack) + plain

    def _split(self, unseen: Floats, first: int, unsplit: Floats, splits: int) -> float:
        """Split hands play as the same cards would unsplit, and resplit whenever they may.

        Each hand's second card is like the first or not. Cards are exchangeable, so a hand's worth
        depends only on how many of each kind the others took, and "this card is unlike" is "any
        card" less "this card is alike". All of it thus follows from shoes with like cards removed.
        """
        plan = self._plan(first, unsplit)
        resplits = first != ACE or self.rules.resplit_aces
        most_hands = self.rules.max_hands - splits if resplits else 2

        def alike(removed: int) -> float:
            return float(max(unseen[first - 1] - removed, 0) / max(unseen.sum() - removed, 1))

        @functools.cache
        def hand(removed: int, unlike_others: int) -> Floats:
            """Its two parts, times the chance that so many other cards are unlike."""
            if unlike_others == 0:
                shoe = np.maximum(unseen - removed * ONE[first], 0)
                arguments = shoe, first, plan, self.short(1), self.needed, self.exposed
                return np.array(odds.split_hand_values(graphs.draws(), self.tree, *arguments))
            worth = hand(removed, unlike_others - 1)
            if alike(removed):
                worth = worth - alike(removed) * hand(removed + 1, unlike_others - 1)
            return worth

        def deal(removed: int, unlike: int) -> float:
            waiting = 2 + removed - unlike
            if waiting and 2 + removed < most_hands:
                resplit = alike(removed) * deal(removed + 1, unlike) if alike(removed) else 0
                return resplit + deal(removed, unlike + 1)
            finished = unlike * hand(removed, unlike - 1)[0] if unlike else 0
            return float(finished + (waiting * hand(removed, unlike).sum() if waiting else 0))

        return deal(0, 0)

    def _plan(self, first: int, unsplit: Floats) -> np.ndarray:
        rules, graph = self.rules, graphs.draws()
        values = np.nan_to_num(unsplit, nan=-np.inf)
        if first == ACE and not rules.hit_split_aces:
            values[:, Action.HIT] = -np.inf
        plan = values[:, : Action.DOUBLE].argmax(axis=1)
        for second in range(1, 11) if rules.double_after_split and first != ACE else ():
            if rules.may_double(first + second + 10 * (second == ACE), second == ACE):
                plan[graph.after[0, second - 1]] = values[graph.after[0, second - 1]].argmax()
        if rules.double_any_cards and rules.double_after_split and first != ACE:
            pips = first + graph.pips[: len(plan)]
            soft = (graph.counts[: len(plan), 0] > 0) & (pips <= 11)
            allowed = _later_doubles(rules)[1 * soft, pips + 10 * soft] > 0
            plan[allowed] = values[allowed].argmax(axis=1)
        plan[0] = Action.HIT
        return np.asarray(plan)


class AllHands:
    """Every hand against one upcard, from a shoe that has lost only the upcard."""

    def __init__(self, upcard: UpcardSolver, shoe: Floats) -> None:
        self.upcard, self.shoe = upcard, shoe
        self.values = upcard.play_values(shoe, 0, False, 0)

    def openings(self) -> Iterator[tuple[int, int, float]]:
        """Each two cards that can be dealt, lower first, with their chance."""
        cards = self.shoe.sum()
        for first in range(1, 11):
            for second in range(first, 11):
                others = 2 * self.shoe[second - 1] if second > first else self.shoe[first - 1] - 1
                if (chance := self.shoe[first - 1] * others / (cards * (cards - 1))) > 0:
                    yield first, second, float(chance)

    def node(self, first: int, second: int) -> int:
        after = graphs.draws().after
        return int(after[after[0, first - 1], second - 1])

    def unseen(self, first: int, second: int) -> Floats:
        return np.asarray(np.maximum(self.shoe - ONE[first] - ONE[second], 0))

    def action_values(self, first: int, second: int) -> ActionValues:
        plays = self.upcard.opening_plays(first + second, first == ACE, first == second)
        unsplit = None
        if Action.SPLIT in plays:
            with_first = graphs.draws().after[:, first - 1]
            unsplit = self.values[with_first[with_first >= 0]]
        row = self.values[self.node(first, second)]
        return self.upcard.complete(self.unseen(first, second), first + second, plays, row, unsplit)

    def gain_from_a_hit(self, cards: int, total: int, soft: bool) -> float:
        """Over standing, on average over the hands of so many cards that have this total."""
        graph, nodes = graphs.draws(), len(self.values)
        counts, pips = graph.counts[:nodes], graph.pips[:nodes]
        softs = (counts[:, 0] > 0) & (pips <= 11)
        alike = (graph.sizes[:nodes] == cards) & (softs == soft) & (pips + 10 * softs == total)
        ways = [
            math.prod(map(math.comb, self.shoe.astype(int), hand))
            for hand in counts[alike].astype(int)
        ]
        possible = self.values[alike][np.flatnonzero(ways)]
        gains = possible[:, Action.HIT] - possible[:, Action.STAND]
        return float(np.array([way for way in ways if way]) @ gains / (sum(ways) or 1))

    def worth(self, insure: bool) -> float:
        """Of the round from here, played perfectly."""
        upcard, worth = self.upcard, 0.0
        for first, second, chance in self.openings():
            unseen = self.unseen(first, second)
            offered = insure and upcard.rules.insurance and upcard.value == ACE
            hand = max(upcard.insurance(unseen), 0) if offered else 0
            if (first, second) == (ACE, TEN):
                hand += upcard.two_card_21(unseen, self.values[self.node(first, second), 0])
            else:
                best = np.max(list(self.action_values(first, second).values()))
                hand += upcard.before_peek(unseen, best)
                if upcard.rules.may_surrender_early(upcard.value):
                    hand = np.maximum(hand, -0.5)
            worth += chance * hand
        return worth


def round_worth(rules: Rules, shoe: Floats, insure: bool) -> float:
    if shoe.sum() < 4:
        return np.nan
    upcards = [value for value in range(1, 11) if shoe[value - 1] > 0]
    worths = [AllHands(UpcardSolver(rules, up), shoe - ONE[up]).worth(insure) for up in upcards]
    return float(shoe[shoe > 0] @ worths / shoe.sum())


def decision_values(
    upcard: UpcardSolver,
    unseen: Floats,
    total: int,
    soft: bool,
    pair: bool,
    legal: list[Action],
    splits: int,
    cards: int,
) -> ActionValues:
    """The value of each legal action in any phase, even if the shoe could run dry.

    The table would then go on with its discards, for which a fresh deck stands in.
    """
    if len(legal) == 1:
        return {legal[0]: 0.0}
    if Action.INSURE in legal:
        return {Action.INSURE: upcard.insurance(unseen), Action.DECLINE: 0.0}
    hard, early = total - 10 * soft, Action.DECLINE in legal
    plays = upcard.opening_plays(hard, soft, pair) if early else legal
    if upcard.rules.double_any_cards and _never_doubles(upcard.rules, total, soft, plays, splits):
        upcard = UpcardSolver(replace(upcard.rules, double_any_cards=False), upcard.value)
    while True:
        if unseen.sum() > 1:
            values = upcard.action_values(unseen, hard, soft, plays, splits, cards)
            if not np.isnan(sum(values.values())):
                break
        unseen = unseen + Rules(decks=1).full_shoe
    if not early:
        return values
    insured = max(upcard.insurance(unseen), 0) * (upcard.rules.insurance and upcard.value == ACE)
    playing_on = upcard.before_peek(unseen, max(values.values())) + insured
    return {Action.SURRENDER: -0.5, Action.DECLINE: playing_on}


def _never_doubles(rules: Rules, total: int, soft: bool, plays: list[Action], splits: int) -> bool:
    """Whether more than its total bars this hand from doubling, so that no card would help."""
    if splits and not rules.double_after_split:
        return True
    return rules.may_double(total, soft) and Action.DOUBLE not in plays  # split aces, or no money
