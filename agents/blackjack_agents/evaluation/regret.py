"""Regret: what an agent's plays cost against the exact best ones, and how much it could avoid."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.evaluation.misplays import Misplay, MisplayWatcher, best_for_what_it_sees
from blackjack_agents.evaluation.optimality import WATCHING_COST
from blackjack_agents.loading import load
from blackjack_agents.players.chart_agent import ChartPlayer, chart_of
from blackjack_agents.risk import price_of_risk, risk_adjusted
from blackjack_agents.simulation.blocks import blocks_of, check_legality, play_block, unmet_seed
from blackjack_agents.simulation.estimate import Estimate, from_sums, rough_if, too_sparse
from blackjack_env.support import checks

MOST_ROUNDS = 10**8
MOST_MORE_ROUNDS = 25
"""Avoidable mistakes are rare, so they are looked for in up to so many times the rounds."""
FEWEST_SHOES = 30
"""A mistake gets an interval if it rests on so many."""
SURE_ERRORS = 3
"""A mistake is sure if it costs so many standard errors, since dozens are judged at once."""
PRICING_ROUNDS = 1_000_000
"""The agent's price of risk comes from its win and its variance in so many."""
NOTHING = 1e-13
"""A cost no greater than this is a rounding error."""

Key = TypeVar("Key", str, int, tuple[str, str, str, str])


class Mistake(NamedTuple):
    """One play that is wrong for what the agent saw, wherever it came up."""

    hand: str
    upcard: str
    played: str
    best: str
    times: int
    mean_count: float
    cost: Estimate
    counts: tuple[int, int]
    """The lowest and the highest count at which it was made."""
    is_sure: bool


@dataclass(frozen=True)
class Regret:
    """What an agent's wrong plays cost, from `regret`.

    Costs are in units per round at the agent's own bets. Counts are those that the agent goes by,
    or else floored true counts.
    """

    agent: str
    """The agent's name."""
    rounds: int
    """How many rounds were played and solved."""
    total: Estimate
    """The cost of all its plays, against the exact best for the unseen cards."""
    flat: Estimate
    """The cost if each round's bets came to 1, which is the gap to perfect play's flat edge."""
    judged_by: str
    """What the agent has to go on: "hand", "count" or "cards"."""
    avoidable: Estimate
    """The part of the total that the best play for that would save, and that buys nothing."""
    for_less_risk: Estimate
    """The part that buys smaller swings, at no more than they are worth to its SCORE. It is 0 with
    a flat bet or in a game that loses."""
    needs_exact_cards: Estimate
    """The rest, which only exact knowledge of the unseen cards would save."""
    mistakes: list[Mistake] = field(repr=False)
    """The avoidable ones, costliest first, from more rounds where they are rare. Each has `hand`,
    `upcard`, `played`, `best`, `times`, `mean_count`, `cost`, the lowest and highest of its
    `counts`, and whether it `is_sure`."""
    by_hand: dict[str, Estimate] = field(repr=False)
    """The total, divided among hands such as "hard 16", "pair 8" and "insurance"."""
    by_upcard: dict[str, Estimate] = field(repr=False)
    """The total, divided among the upcards "2" to "10" and "A"."""
    by_count: dict[int, Estimate] = field(repr=False)
    """The total, divided among the counts at which the plays were made."""


def regret(agent: Any, rounds: int = 20_000, seed: int = 0, **keywords: Any) -> Regret:
    """Find an agent's mistakes, by solving each of its decisions for the cards then unseen.

    Args:
        agent: anything that `load` takes, which also gets any other keywords.
        rounds: about how many to play, since shoes are played to the end.
        seed: chooses the shoes.
    """
    player = load(agent, **keywords)
    player.settings.rules.refuse_a_side_bet("regret")
    player = player.without_tally() if chart_of(player) else player
    rounds = checks.whole_number("rounds", rounds, 1, MOST_ROUNDS)
    judge, seed = best_for_what_it_sees(player), unmet_seed(seed, [player])
    price = _price_of_risk(player, seed)
    solved = _Costs(player, judge, price, rounds, seed, solves_all=True)
    losses = [one for one in solved.misplays if one.loss]

    # Rare mistakes need more rounds. A longer run solves only the plays that the judge disputes,
    # and is sized to meet about rounds / 2 of those.
    differences = sum(one.played != one.best for one in solved.misplays)
    more = int(rounds * min(solved.rounds / (2 * differences + 1), MOST_MORE_ROUNDS))
    more = min(more, player.affordable_rounds // WATCHING_COST, MOST_ROUNDS)
    longest_run = solved
    if judge and more > 2 * rounds:
        longest_run = _Costs(player, judge, price, more, seed, solves_all=False)

    def costs_by(key: Callable[[Misplay], Key]) -> dict[Key, Estimate]:
        return {name: solved.of(group, _loss) for name, group in _grouped(losses, key).items()}

    return Regret(
        agent=player.name,
        rounds=solved.rounds,
        total=solved.of(losses, _loss),
        flat=solved.of(losses, lambda one: _loss(one) / (one.all_bets or 1)),
        judged_by=_judged_by(judge),
        avoidable=solved.of(solved.misplays, _avoidable),
        for_less_risk=solved.of(solved.misplays, lambda one: one.bet * one.for_less_risk),
        needs_exact_cards=solved.of(solved.misplays, _needs_exact_cards),
        mistakes=longest_run.mistakes(is_exact=judge is None),
        by_hand=costs_by(lambda misplay: misplay.hand),
        by_upcard=costs_by(lambda misplay: misplay.upcard),
        by_count=costs_by(lambda misplay: misplay.count),
    )


def _judged_by(judge: ChartPlayer | None) -> str:
    if judge is None:
        return "cards"
    return "count" if judge.settings.shows_count else "hand"


def _loss(misplay: Misplay) -> float:
    return misplay.bet * misplay.loss


def _avoidable(misplay: Misplay) -> float:
    return misplay.bet * misplay.avoidable


def _needs_exact_cards(misplay: Misplay) -> float:
    return misplay.bet * (misplay.loss - misplay.for_less_risk - misplay.avoidable)


def _price_of_risk(agent: Agent, seed: int) -> float:
    bettor = agent.parts.bettor
    if len(agent.settings.bets) == 1 or (bettor.is_a_lookup and bettor.ramp is None):
        return 0.0
    rounds = min(PRICING_ROUNDS, agent.affordable_rounds // WATCHING_COST)
    logs = [play_block(agent, size, seed, at, "luck-adjusted")[0] for at, size in blocks_of(rounds)]
    bets, results, luck = (
        np.hstack([log[name] for log in logs]) for name in ("bet", "result", "luck")
    )
    if not np.ptp(bets):
        return 0.0
    return price_of_risk(float(np.mean(bets * (results - luck))), float(np.var(bets * results)))


def _crediting_less_risk(misplays: list[Misplay], price: float, is_exact: bool) -> list[Misplay]:
    """Take what a play's smaller swings are worth out of its avoidable cost, as far as it goes.

    An agent that cannot know the cards is judged on all the times that it made the same play.
    """
    groups = [[one] for one in misplays] if is_exact else _grouped(misplays, _play).values()
    credited = []
    for group in groups:
        worths = [-risk_adjusted(0, max(one.risk_saved, 0), one.bet, price) for one in group]
        in_all = sum(one.bet * worth for one, worth in zip(group, worths, strict=True))
        share = min(max(sum(map(_avoidable, group)), 0) / (in_all or 1), 1)
        credited += [
            one._replace(avoidable=one.avoidable - share * worth, for_less_risk=share * worth)
            for one, worth in zip(group, worths, strict=True)
        ]
    return credited


def _play(misplay: Misplay) -> tuple[str, str, str, str]:
    return misplay.hand, misplay.upcard, misplay.played, misplay.best


def _grouped(
    misplays: Iterable[Misplay], key: Callable[[Misplay], Key]
) -> dict[Key, list[Misplay]]:
    groups = defaultdict(list)
    for misplay in misplays:
        groups[key(misplay)].append(misplay)
    return dict(sorted(groups.items()))


class _Costs:
    """The misplays in some rounds, and what any of them cost in an average round."""

    def __init__(
        self,
        player: Agent,
        judge: ChartPlayer | None,
        price: float,
        rounds: int,
        seed: int,
        solves_all: bool,
    ) -> None:
        watcher = MisplayWatcher(judge, solves_all)
        _, choices = play_block(player, rounds, seed, 0, "payout", watcher)
        check_legality(player, rounds, choices.sum(axis=0))
        self.misplays = _crediting_less_risk(watcher.misplays, price, is_exact=judge is None)
        self.rounds = watcher.rounds_by_shoe.total()
        self._places = {shoe: place for place, shoe in enumerate(watcher.rounds_by_shoe)}
        self._rounds_by_shoe = np.array(list(watcher.rounds_by_shoe.values()))

    def of(self, some: list[Misplay], cost: Callable[[Misplay], float], **fewest: int) -> Estimate:
        """It has no interval if it rests on too few shoes. `too_sparse` takes any `fewest`."""
        places = np.array([self._places[one.shoe] for one in some], np.intp)
        by_shoe = np.bincount(places, [cost(one) for one in some], len(self._places))
        rows = np.column_stack([by_shoe, self._rounds_by_shoe]).astype(float)
        estimate = from_sums(lambda at: at[0] / at[1], rows.sum(axis=0), rows.T @ rows, len(rows))
        is_rare = by_shoe.any() and too_sparse(
            np.abs(by_shoe).sum(), float(by_shoe @ by_shoe), **fewest
        )
        return rough_if(bool(is_rare), estimate)

    def mistakes(self, is_exact: bool) -> list[Mistake]:
        """Those that cost anything. Against exact play, each one does for certain."""
        wrong = (one for one in self.misplays if one.played != one.best)
        groups = _grouped((one for one in wrong if not is_exact or one.avoidable > NOTHING), _play)
        found = []
        for play, group in groups.items():
            cost = self.of(group, _avoidable, fewest=FEWEST_SHOES)
            counts = [one.count for one in group]
            is_sure = is_exact or (cost.has_interval and cost.value > SURE_ERRORS * cost.se)
            span = min(counts), max(counts)
            if cost.value > NOTHING:
                found.append(Mistake(*play, len(group), fmean(counts), cost, span, is_sure))
        return sorted(found, key=lambda mistake: -mistake.cost.value)
