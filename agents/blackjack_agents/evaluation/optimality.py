"""An agent's SCORE as a share of the best SCORE, measured by regret.

Perfection is the agent's own result, plus what its plays and its bets lose against the best ones.
Only those losses need the solver, and they are small, so this has far less noise than a simulation.

In a round, let the agent win w, with a mean squared payout of q. SCORE is w**2 / (q - w**2). At a
bet of b, a choice whose result has the mean m and the mean square s adds b * m and b**2 * s.
The best choice has the highest b * m - price * b**2 * s, at perfection's own price of risk. So

    perfect (w, q) = (w, q) + E[the best play's part - its play's] + E[the best bet's - its bet's]

Each expectation is estimated from a sample that favours the cases which matter most. That gives
perfection on the agent's own shoes, which shoes_met.py corrects to those that perfection meets.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackjack_agents.agent import Agent
from blackjack_agents.evaluation.results import score
from blackjack_agents.evaluation.shoes_met import ShoesMet
from blackjack_agents.loading import load
from blackjack_agents.risk import price_of_risk, risk_adjusted
from blackjack_agents.simulation import shoe_sums
from blackjack_agents.simulation.blocks import blocks_of, check_legality, play_block, unmet_seed
from blackjack_agents.simulation.estimate import Z_95, Estimate, from_sums, rough_if
from blackjack_agents.simulation.progress import Progress
from blackjack_agents.simulation.shoe_sums import ShoeSums
from blackjack_agents.simulation.stepping import Watcher, way_to_play
from blackjack_env.batches.tables import Tables
from blackjack_env.game.counts import COUNT_SYSTEMS
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import DECK, FIRST_BET, Action
from blackjack_env.observation.layout import Layout
from blackjack_env.observation.sight import Sight
from blackjack_env.solver.situations import moments_of_each, openings_of
from blackjack_env.solver.squares import SPLIT_ONCE, ActionMoments
from blackjack_env.support import checks
from blackjack_env.support.array_types import Floats, Integers
from blackjack_env.support.seeds import Purpose, derive_seed

PLAYED_PER_SOLVED = 25
"""Rounds played for each decision that is solved."""
FEWEST_ROUNDS = 20_000
MOST_DECISIONS = 1_000_000
WATCHING_COST = 5
"""A slow agent plays this many times fewer rounds than usual, since watching slows it further."""
DECISIONS_PER_BET = 160
"""One bet is solved for this many plays, since a bet takes about a thousand times as long."""
FEWEST_BETS, BETS_FOR_AN_INTERVAL = 20, 50
ROUNDS_IF_COMPILED = 4_000_000
"""An agent that plays with no Python plays at least so many, which pins its price of risk down."""
LEAST_BET_WEIGHT = 0.15
"""The weight in the sample of a small bet in a poor shoe, beside 1.15 for the largest bet."""
COUNT_FOR_A_LARGE_BET = 3
"""From this Hi-Lo true count up, a bet is sampled as if it were the largest."""
FIRST_PRICE = 0.012
"""The search for the price of risk starts at this, over the largest bet."""
PRICE_ITERATIONS = 20


class _Sample:
    """Some of a long stream of rows, each drawn with a chance that follows its weight.

    This is priority sampling (Duffield, Lund and Thorup, 2007). Each row gets the rank
    uniform / weight, and the lowest ranks are kept. If the bar is the lowest rank that is left
    out, a row was kept with the chance min(weight * bar, 1). Dividing by that gives unbiased sums.
    """

    def __init__(self, size: int, random: np.random.Generator) -> None:
        self._size, self._random, self._bar = size, random, math.inf
        self._parts: list[tuple[NDArray[Any], ...]] = []

    def offer(
        self, weights: Floats, describe: Callable[[Integers], tuple[NDArray[Any], ...]]
    ) -> None:
        """`describe` gives the columns of the rows that may be kept."""
        ranks = self._random.random(len(weights)) / weights
        if len(kept := np.flatnonzero(ranks < self._bar)):
            self._parts.append((ranks[kept], weights[kept], *describe(kept)))
        if sum(len(part[0]) for part in self._parts) > 2 * self._size:
            self._thin()

    def any(self) -> bool:
        return bool(self._parts)

    def drawn(self) -> tuple[NDArray[Any], ...]:
        """How many rows each stands for, and then the columns."""
        self._thin()
        _, weights, *columns = self._parts[0]
        return 1 / np.minimum(weights * self._bar, 1), *columns

    def _thin(self) -> None:
        columns = [np.concatenate(column) for column in zip(*self._parts, strict=True)]
        order = np.argsort(columns[0])
        if len(order) > self._size:
            self._bar = columns[0][order[self._size]]
        self._parts = [tuple(column[order[: self._size]] for column in columns)]


class _Watcher:
    """Samples decisions by their bets, and bets where they are large or perhaps should be."""

    def __init__(self, settings: Settings, decisions: int, bets: int, seed: int) -> None:
        random = np.random.default_rng(derive_seed(seed, Purpose.SAMPLE_TO_SOLVE))
        self.plays = _Sample(decisions, random)
        self.bets = _Sample(max(bets, FEWEST_BETS), random)
        self.rounds = 0
        self.layout: Layout | None = None
        """That of the observations in `plays`."""
        # By action. A play in place of a bet is illegal, and falls back to the smallest.
        self._amounts = np.array([*[settings.smallest_bet] * FIRST_BET, *settings.bets], float)

    def __call__(self, tables: Tables, active: Integers, actions: Integers) -> None:
        betting, unseen = ~tables.masks[active, :FIRST_BET].any(axis=1), tables.unseen
        players, bettors = active[~betting], active[betting]
        self.rounds += len(bettors)
        self.layout = tables.layout

        def decision(kept: Integers) -> tuple[NDArray[Any], ...]:
            at = players[kept]
            taken = np.array([tables.play_taken(actions[index], index) for index in at])
            return tables.observations[at], unseen[at], tables.bets[at], taken

        self.plays.offer(tables.bets[players], decision)
        shoes, amounts = unseen[bettors], self._amounts[actions[bettors]]
        running_counts = -(shoes @ COUNT_SYSTEMS["hi-lo"].tags)  # the unseen cards' tags, negated
        true_counts = running_counts * DECK / np.maximum(shoes @ np.ones(10), 1)
        is_large = amounts / self._amounts[-1]
        should_be_large = np.clip(true_counts / COUNT_FOR_A_LARGE_BET, 0, 1) ** 2
        doubt = LEAST_BET_WEIGHT + np.maximum(is_large, should_be_large)
        self.bets.offer(doubt, lambda kept: (shoes[kept], amounts[kept]))


def share_of_perfect(
    agent: Any,
    decisions: int = 20_000,
    seed: int = 0,
    *,
    progress: Progress = lambda done, total: None,
    **keywords: Any,
) -> Estimate:
    """An agent's SCORE as a fraction of the best SCORE that any plays and bets could have.

    It is negative for an agent that loses, and NaN if it never bets, if it plays several hands,
    or if nothing wins here.

    Args:
        agent: anything that `load` takes, which also gets any other keywords.
        decisions: how many of its plays are solved exactly. So is one bet for each 160.
        seed: chooses the shoes and the sample.
        progress: called with the bets solved and the bets in all.
    """
    player = load(agent, **keywords)
    player.settings.rules.refuse_a_side_bet("share_of_perfect")
    if player.parts.bettor.most_hands > 1:
        return Estimate(math.nan, math.nan)
    decisions = checks.whole_number("decisions", decisions, 1, MOST_DECISIONS)
    seed = unmet_seed(seed, [player])
    is_compiled = way_to_play(player.parts)[0].is_compiled
    bets, rounds = decisions // DECISIONS_PER_BET, is_compiled * ROUNDS_IF_COMPILED
    met = ShoesMet(player.settings)
    found = Shortfall.of(player, decisions, bets, seed, progress, more_rounds=rounds, also=met)
    if not (found.total.sums[shoe_sums.BETS] and np.all(found.perfect > 0)):
        return Estimate(math.nan, math.nan)
    best_win = found.estimate(lambda own, perfect: perfect[0])
    if best_win.value < Z_95 * best_win.se and found.total.sums[shoe_sums.WIN] < 0:
        return Estimate(math.nan, math.nan)
    share = found.estimate(lambda own, perfect: score_of(own) / score_of(perfect))
    shoes = met.over_perfect_play_s(found.rounds, seed)
    both = Estimate(
        share.value * shoes.value, math.hypot(share.se * shoes.value, share.value * shoes.se)
    )
    has_few_bets = len(player.settings.bets) > 1 and bets < BETS_FOR_AN_INTERVAL
    return rough_if(has_few_bets or not share.has_interval, both)


def score_of(moments: Floats) -> float:
    """From the win and the mean squared payout."""
    return score(moments[0], moments[1] - moments[0] ** 2)


class Shortfall(NamedTuple):
    """What an agent did, and what perfection would add to that."""

    total: ShoeSums
    gains: Floats
    """What each sampled choice, put right, adds to w and to q."""
    rounds: int
    """How many the samples were drawn from."""

    @classmethod
    def of(
        cls,
        agent: Agent,
        decisions: int,
        bets: int,
        seed: int,
        progress: Progress,
        *,
        more_rounds: int = 0,
        weighs_risk: bool = True,
        also: Watcher | None = None,
    ) -> "Shortfall":
        """Solve so many plays and bets. The agent's own result may come from `more_rounds`.

        The watcher `also` sees the rounds that are sampled.
        """
        wanted = max(PLAYED_PER_SOLVED * decisions, FEWEST_ROUNDS)
        settings, rounds = agent.settings, min(wanted, agent.affordable_rounds // WATCHING_COST)
        watcher = _Watcher(settings, decisions, bets, seed)

        def watch(tables: Tables, active: Integers, actions: Integers) -> None:
            watcher(tables, active, actions)
            if also:
                also(tables, active, actions)

        total = _sums(agent, rounds, seed, watch)
        if more_rounds > rounds:
            total = _sums(agent, more_rounds, seed, None)
        plays, shoes = _SolvedPlays(watcher, settings), _SolvedBets(watcher, settings, progress)

        def gains(price: float) -> Floats:
            return np.vstack([plays.gains(price), shoes.gains(price)]) / watcher.rounds

        # At the best SCORE, the price is the one that its own result gives. Each turn moves half
        # way to that, on a logarithmic scale. Keeping the best of many prices would fit the noise.
        own, price = _moments(total.sums), weighs_risk * FIRST_PRICE / settings.bets[-1]
        for _ in range(PRICE_ITERATIONS):
            win, square = own + gains(price).sum(axis=0)
            if implied := price_of_risk(win, square - win**2):
                price = math.sqrt(price * implied)
        found = gains(price if implied else 0)
        if weighs_risk and own[0] > 0 and score_of(own + found.sum(axis=0)) < score_of(own):
            # A small sample has misled the search. At the agent's own price, no change can hurt.
            found = gains(price_of_risk(own[0], own[1] - own[0] ** 2))
        return cls(total, found, watcher.rounds)

    @property
    def perfect(self) -> Floats:
        """Perfection's w and q."""
        return np.asarray(_moments(self.total.sums) + self.gains.sum(axis=0))

    def estimate(self, formula: Callable[[Floats, Floats], float]) -> Estimate:
        """Of a figure that follows from the agent's w and q, and from perfection's."""
        total, gained, own = self.total, self.gains.sum(axis=0), _moments(self.total.sums)
        played = from_sums(
            lambda sums: formula(_moments(sums), _moments(sums) + gained),
            total.sums,
            total.products,
            total.shoes,
        )
        products = self.gains.T @ self.gains
        solved = from_sums(lambda sums: formula(own, own + sums), gained, products, self.rounds)
        # The rounds played and the samples solved give independent errors.
        both = Estimate(played.value, math.hypot(played.se, solved.se))
        return rough_if(not played.has_interval, both)


def _sums(agent: Agent, rounds: int, seed: int, watcher: Watcher | None) -> ShoeSums:
    each = (
        shoe_sums.tally([play_block(agent, size, seed, block, "luck-adjusted", watcher)])
        for block, size in blocks_of(rounds)
    )
    total = functools.reduce(operator.add, each)
    check_legality(agent, rounds, total.choices[0])
    return total


def _moments(sums: Floats) -> Floats:
    """An agent's w and q."""
    return np.asarray(sums[[shoe_sums.WIN, shoe_sums.PAYOUT_SQUARED]] / sums[shoe_sums.ROUNDS])


def _at_bets(moments: Floats, bets: Floats) -> Floats:
    """Each row's mean and mean square, at its bet."""
    return np.asarray(moments * np.column_stack([bets, bets**2]))


class _SolvedPlays:
    def __init__(self, watcher: _Watcher, settings: Settings) -> None:
        plays: list[tuple[ActionMoments, Action]] = []
        self._stands_for = self._bets = np.zeros(0)
        if watcher.plays.any():
            self._stands_for, rows, unseen, self._bets, taken = watcher.plays.drawn()
            sight = Sight(rows, watcher.layout)
            solved = moments_of_each(settings.rules, sight, sight.legal, unseen)
            plays = list(zip(solved, taken, strict=True))
        # By decision and way to play. One that is not legal stands as the one that was taken.
        every_way = range(SPLIT_ONCE + 1)
        ways = [[one.get(way, one[taken]) for way in every_way] for one, taken in plays]
        self._ways = np.array(ways).reshape(-1, len(every_way), 2)
        self._taken = np.array([taken for _, taken in plays], int)

    def gains(self, price: float) -> Floats:
        """What the best play adds at each, times the number of plays that it stands for."""
        each, means, squares = np.arange(len(self._ways)), self._ways[..., 0], self._ways[..., 1]
        worths = risk_adjusted(means, squares, self._bets[:, None], price)
        # Whether to resplit is a later decision, so a split is taken to go on in the better way.
        only_once = (self._taken == Action.SPLIT) & (
            worths[:, SPLIT_ONCE] > worths[:, Action.SPLIT]
        )
        taken = np.where(only_once, SPLIT_ONCE, self._taken)
        changes = self._ways[each, worths.argmax(axis=1)] - self._ways[each, taken]
        return _at_bets(changes * self._stands_for[:, None], self._bets)


class _SolvedBets:
    def __init__(self, watcher: _Watcher, settings: Settings, progress: Progress) -> None:
        self._bets, self._rounds = np.array(settings.bets, float), []
        if len(settings.bets) > 1:
            drawn = list(zip(*watcher.bets.drawn(), strict=True))
            for stands_for, shoe, made in drawn:
                place = settings.bets.index(made)
                self._rounds.append((stands_for, openings_of(settings.rules, shoe), place))
                progress(len(self._rounds), len(drawn))

    def gains(self, price: float) -> Floats:
        """What the best bet adds at each, times the number of bets that it stands for."""
        gains = np.zeros((len(self._rounds), 2))
        for at, (stands_for, openings, made) in enumerate(self._rounds):
            parts = _at_bets(openings.played_for(price * self._bets), self._bets)
            gains[at] = stands_for * (parts[(parts @ (1, -price)).argmax()] - parts[made])
        return gains
