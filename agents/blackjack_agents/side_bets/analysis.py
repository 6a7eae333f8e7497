"""Pricing a side bet's counts on the same shoes.

Each round adds the bet's exact value, and not its payout, so prizes of 1,000 to 1 bring no noise.
Tags and triggers are chosen on other shoes than those that they are priced on.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from blackjack_agents.cache import cached
from blackjack_agents.side_bet_count import SideBetCount
from blackjack_agents.side_bets import counts
from blackjack_agents.side_bets.counts import CardCount, CountApart, LinearCount
from blackjack_agents.side_bets.dealing import Rounds, deal
from blackjack_agents.side_bets.exact import by_value, full_shoe, removal_effects
from blackjack_agents.simulation.estimate import Estimate, from_sums, rough_if, too_sparse
from blackjack_agents.simulation.progress import Progress
from blackjack_env.game.counts import COUNT_SYSTEMS, CountSystem
from blackjack_env.game.settings import HIGHEST_TAG, Settings
from blackjack_env.game.side_bets.odds import LEAST_EDGE, odds_at
from blackjack_env.game.side_bets.side_bet import SideBet
from blackjack_env.support import checks
from blackjack_env.support.array_types import Flags, Floats
from blackjack_env.support.seeds import Purpose, derive_seed

ROUNDS, TUNING_ROUNDS, BLOCK = 1_500_000, 500_000, 100_000
FEWEST_ROUNDS, MOST_ROUNDS = 1000, 10**10
USUAL_LEVEL = 2
MOST_RUN_DRY = 0.001
"""The share of rounds that may run out of cards, which the exact values do not allow for."""
FEWEST_SHOES_BET = 30
"""A way's figures have no interval if they rest on fewer shoes than this."""


class Priced(NamedTuple):
    """One way of choosing the rounds on which to bet one unit."""

    share_bet: Estimate
    edge_when_bet: Estimate
    units_per_100: Estimate
    """In 100 rounds dealt, whether it bets on them or not."""


@dataclass(frozen=True)
class Analysis:
    bet: SideBet
    settings: Settings
    chances: Floats
    """Of each pattern. These and the next three figures are for a full shoe, and are exact."""
    house_edge: float
    sd: float
    effects: Floats
    count: LinearCount
    hi_lo: LinearCount
    finer: dict[str, CardCount | CountApart]
    """Counts that tell apart cards of one value: by "cards", "suits" and "ranks"."""
    priced: dict[str, Priced]
    """For "count", "hi-lo", each of `finer`, "perfect" and "always"."""
    rounds: int


def analyse(
    settings: Settings,
    system: CountSystem | None = None,
    trigger: float | None = None,
    level: int = USUAL_LEVEL,
    rounds: int = ROUNDS,
    seed: int = 0,
    progress: Progress | None = None,
) -> Analysis:
    """Price this count; or, if there is none, the best that is found at this level."""
    level = checks.whole_number("level", level, 1, HIGHEST_TAG)
    rounds = checks.whole_number("rounds", rounds, FEWEST_ROUNDS, MOST_ROUNDS)
    rules, odds = settings.rules, odds_at(settings.rules)
    chances, card_effects = odds.chances(full_shoe(rules)), removal_effects(odds, rules)
    effects = by_value(card_effects, rules.one_deck)
    loses = 1 - chances.sum()
    mean, square = chances @ odds.pays - loses, chances @ odds.pays**2 + loses

    tuning = _tuning_rounds(settings, min(rounds, TUNING_ROUNDS), seed)
    if tuning.share_run_dry > MOST_RUN_DRY:
        raise ValueError(
            f"the shoe runs out of cards in {100 * tuning.share_run_dry:.2g}% of rounds here, and "
            "no casino deals so deep; lower the penetration"
        )
    system = system or CountSystem(counts.best_tags(level, effects, tuning))
    count = counts.with_trigger(system, trigger, effects, tuning)
    hi_lo = counts.with_trigger(COUNT_SYSTEMS["hi-lo"], None, effects, tuning)
    finer: dict[str, CardCount | CountApart] = {"cards": counts.by_card(card_effects, tuning)}
    finer |= {groups: counts.counted_apart(groups, tuning) for groups in counts.APART}

    ways: dict[str, Callable[[Rounds], Flags]] = {
        "count": count.bets,
        "hi-lo": hi_lo.bets,
        **{name: one.bets for name, one in finer.items()},
        "perfect": lambda some: some.believed > LEAST_EDGE,
        "always": lambda some: np.ones(len(some.value), bool),
    }
    totals, blocks, dealt = {name: _Totals() for name in ways}, math.ceil(rounds / BLOCK), 0
    for block in range(blocks):
        some = deal(settings, math.ceil(rounds / blocks), seed, block)
        dealt += len(some.value)
        for name, bets in ways.items():
            totals[name].add(some, bets(some))
        if progress:
            progress(block + 1, blocks)
    priced = {name: one.priced() for name, one in totals.items()}
    exact = chances, float(-mean), math.sqrt(max(square - mean**2, 0)), effects
    return Analysis(odds.bet, settings, *exact, count, hi_lo, finer, priced, dealt)


def best_count(settings: Settings) -> SideBetCount | None:
    """The count that `analyse` finds by default, or None if it never bets."""
    table = Settings(rules=settings.rules, hands=settings.hands).changed(side_stake=1)

    def search() -> object:
        effects = by_value(removal_effects(odds_at(table.rules), table.rules), table.rules.one_deck)
        tuning = _tuning_rounds(table, TUNING_ROUNDS, 0)
        system = CountSystem(counts.best_tags(USUAL_LEVEL, effects, tuning))
        return system.tags, *counts.with_trigger(system, None, effects, tuning)[1:]

    tags, direction, trigger = cached("side-bet", table, search)
    system = CountSystem(tuple(tags), deck=table.rules.one_deck)
    return None if trigger is None else SideBetCount(system, direction, trigger)


def _tuning_rounds(settings: Settings, rounds: int, seed: int) -> Rounds:
    return deal(settings, rounds, derive_seed(seed, Purpose.SIDE_BET_TUNING))


class _Totals:
    """Over shoes, which are independent: the sums of their rounds, their bets and their wins."""

    def __init__(self) -> None:
        self.sums, self.products, self.shoes = np.zeros(3), np.zeros((3, 3)), 0

    def add(self, rounds: Rounds, bets: Flags) -> None:
        columns = None, bets, bets * rounds.value
        by_shoe = np.array([np.bincount(rounds.shoe, one) for one in columns], float)
        self.sums += by_shoe.sum(axis=1)
        self.products += by_shoe @ by_shoe.T
        self.shoes += by_shoe.shape[1]

    def priced(self) -> Priced:
        bets, squares = self.sums[1], self.products[1, 1]
        is_rough = bets > 0 and too_sparse(bets, squares, FEWEST_SHOES_BET)

        def ratio(top: int, bottom: int) -> Estimate:
            found = from_sums(
                lambda sums: sums[top] / sums[bottom], self.sums, self.products, self.shoes
            )
            return rough_if(is_rough, found)

        return Priced(ratio(1, 0), ratio(2, 1), ratio(2, 0) * 100)
