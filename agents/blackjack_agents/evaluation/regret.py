"""Regret: what an agent's plays cost against the exact best ones."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import numpy as np

from blackjack_agents.loading import load
from blackjack_agents.players.optimal import solve_each
from blackjack_agents.simulation.blocks import play_block, refuse_all_illegal, unmet_seed
from blackjack_agents.simulation.estimate import Estimate, from_sums, rough_if, too_sparse
from blackjack_env.game import chart
from blackjack_env.internals.codes import ACE, FIRST_BET, Action
from blackjack_env.internals.tables import Tables
from blackjack_env.observation.sight import Sight
from blackjack_env.support import checks
from blackjack_env.support.array_types import Integers

MOST_ROUNDS = 10**8

Key = TypeVar("Key", str, int, tuple[str, str, str, str])


class Mistake(NamedTuple):
    """One wrong play, wherever it came up."""

    hand: str
    upcard: str
    played: str
    best: str
    times: int
    mean_count: float
    cost: Estimate


@dataclass(frozen=True)
class Regret:
    """What an agent's wrong plays cost, from `regret`.

    Costs are in units per round at the agent's own bets. Counts are floored true counts.
    """

    agent: str
    """The agent's name."""
    rounds: int
    """How many rounds were played and solved."""
    total: Estimate
    """The cost of all its mistakes."""
    flat: Estimate
    """The cost if each round's bets came to 1, which is the gap to perfect play's flat edge."""
    mistakes: list[Mistake]
    """Costliest first. Each has `hand`, `upcard`, `played`, `best`, `times`, `mean_count` and
    `cost`."""
    by_hand: dict[str, Estimate]
    """The total, divided among hands such as "hard 16", "pair 8" and "insurance"."""
    by_upcard: dict[str, Estimate]
    """The total, divided among the upcards "2" to "10" and "A"."""
    by_count: dict[int, Estimate]
    """The total, divided among the counts at which the mistakes were made."""


class _Misplay(NamedTuple):
    """One wrong play, at one moment."""

    shoe: int
    hand: str
    upcard: str
    played: str
    best: str
    true_count: int
    bet: float
    """The bet on this hand."""
    all_bets: float
    """The bets on all of the agent's hands."""
    loss: float
    """The best play's value less the value of the one that was made, in bets."""


def regret(agent: Any, rounds: int = 20_000, seed: int = 0, **keywords: Any) -> Regret:
    """Find an agent's mistakes, by solving each of its decisions for the cards then unseen.

    Args:
        agent: anything that `load` takes, which also gets any other keywords.
        rounds: about how many to play, since shoes are played to the end.
        seed: chooses the shoes.
    """
    player = load(agent, **keywords)
    misplays: list[_Misplay] = []
    rounds_in_shoe: dict[int, int] = defaultdict(int)

    def watch(tables: Tables, active: Integers, actions: Integers) -> None:
        betting = tables.sight.betting[active]
        for shoe in tables.shoe_numbers[active[betting]].tolist():
            rounds_in_shoe[shoe] += 1
        misplays.extend(_misplays(tables, active[~betting], actions))

    rounds = checks.whole_number("rounds", rounds, 1, MOST_ROUNDS)
    _, choices = play_block(player, rounds, unmet_seed(seed, [player]), 0, "payout", watch)
    refuse_all_illegal(player.name, rounds, choices.sum(axis=0))
    places = {shoe: place for place, shoe in enumerate(rounds_in_shoe)}

    def cost(some: list[_Misplay], flat: bool = False) -> Estimate:
        rows = np.column_stack([np.zeros(len(places)), list(rounds_in_shoe.values())])
        for misplay in some:
            bet = misplay.bet / misplay.all_bets if flat else misplay.bet
            rows[places[misplay.shoe], 0] += misplay.loss * bet
        sums, products = rows.sum(axis=0), rows.T @ rows
        estimate = from_sums(lambda at: at[0] / at[1], sums, products, len(rows))
        return rough_if(bool(some) and too_sparse(sums[0], products[0, 0]), estimate)

    def grouped(key: Callable[[_Misplay], Key]) -> dict[Key, list[_Misplay]]:
        groups = defaultdict(list)
        for misplay in misplays:
            groups[key(misplay)].append(misplay)
        return dict(sorted(groups.items()))

    def costs_by(key: Callable[[_Misplay], Key]) -> dict[Key, Estimate]:
        return {name: cost(group) for name, group in grouped(key).items()}

    mistakes = [
        Mistake(*play, len(group), fmean(one.true_count for one in group), cost(group))
        for play, group in grouped(lambda one: (one.hand, one.upcard, one.played, one.best)).items()
    ]
    return Regret(
        agent=player.name,
        rounds=sum(rounds_in_shoe.values()),
        total=cost(misplays),
        flat=cost(misplays, flat=True),
        mistakes=sorted(mistakes, key=lambda mistake: -mistake.cost.value),
        by_hand=costs_by(lambda misplay: misplay.hand),
        by_upcard=costs_by(lambda misplay: misplay.upcard),
        by_count=costs_by(lambda misplay: misplay.true_count),
    )


def _misplays(tables: Tables, which: Integers, actions: Integers) -> Iterator[_Misplay]:
    sight, legal = tables.sight.only(which), tables.masks[which, :FIRST_BET] > 0
    solved = solve_each(tables.settings.rules, sight, legal, tables.unseen[which])
    all_bets = tables.finished_rounds(which)["bet"]  # the log has the bets of a round in play too
    for place, (index, values) in enumerate(zip(which, solved, strict=True)):
        played = tables.play_taken(actions[index], index)
        best = max(values, key=values.__getitem__)
        if values[best] > values[played]:
            one = sight.only([place])
            yield _Misplay(
                shoe=int(tables.shoe_numbers[index]),
                hand="insurance" if Action.INSURE in values else _hand_name(one),
                upcard=chart.value_name(int(one.upcard[0])),
                played=played.name.lower(),
                best=best.name.lower(),
                true_count=math.floor(tables.outcome.true_count[index]),
                bet=float(tables.bets[index]),
                all_bets=float(all_bets[place]),
                loss=values[best] - values[played],
            )


def _hand_name(sight: Sight) -> str:
    total, soft = int(sight.total[0]), sight.soft[0]
    if sight.legal[0, Action.SPLIT]:
        return chart.HAND_NAMES[chart.pair(ACE if soft else total // 2)]
    return chart.HAND_NAMES[chart.total_row(total, soft)]
