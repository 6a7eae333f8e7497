"""The few indices that are worth learning, and what each is worth.

The counter plays some shoes. Wherever an index makes it depart from its chart, that gains

    bet * (the solver's gain at that count) - price * bet**2 * (the rise in the mean squared result)

At the price of risk, which risk.py explains, a change that gains 0 leaves SCORE as it is.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from blackjack_agents.agent import Agent, Assembled
from blackjack_agents.bettors import ramp_fitting
from blackjack_agents.indices import IndexPlay
from blackjack_agents.loading import as_agent
from blackjack_agents.players.chart_agent import ChartPlayer, DecidingIndices, counter_s_chart
from blackjack_agents.risk import USUAL_SQUARES, price_of_risk, risk_adjusted
from blackjack_agents.side_count import adjusted_tags, count_indexes
from blackjack_agents.simulation.blocks import play_block
from blackjack_agents.simulation.estimate import Estimate
from blackjack_agents.solver.strategy import gains_of_bolder
from blackjack_env.batches.tables import Tables
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import FIRST_BET, LOWEST_COUNT
from blackjack_env.support import checks
from blackjack_env.support.array_types import Flags, Floats, Integers

Worths = dict[IndexPlay, Estimate]


class BestIndices(NamedTuple):
    """A counter with few indices, from `best_indices`."""

    agent: Agent
    """The counter, with only those."""
    worths: Worths
    """What each adds to a round's win, in units, less a charge for its swings. Best first."""


def best_indices(agent: Any, most: int, **keywords: Any) -> BestIndices:
    """A counter with only its `most` valuable indices, at its own bets.

    An index is moved away from a neutral count if the swings would cost more than it wins there.

    Args:
        agent: any chart with indices, as for `load`, which also takes any other keywords.
        most: how many to keep. One that is worth nothing is never kept.
    """
    most = checks.whole_number("the number of indices", most, 0)
    player = as_agent(agent, keywords)
    if not counter_s_chart(player).indices:
        raise ValueError(f"{player.name} has no indices to choose from; `counter` has them all")
    found = index_worths(player, may_move=True).items()
    worths = {play: worth for play, worth in [*found][:most] if worth.value > 0}
    return BestIndices(with_only(player, worths), worths)


def with_only(agent: Agent, indices: Iterable[IndexPlay]) -> Agent:
    chart, parts = counter_s_chart(agent), agent.without_tally().parts
    player = chart.with_plays(chart.chart, indices)
    return Assembled(
        agent.name, replace(parts, player=player, bettor=parts.bettor.for_player(player))
    )


def index_worths(agent: Agent, may_move: bool) -> Worths:
    """Each index that ever applies, best first."""
    counter = counter_s_chart(agent)
    if not counter.indices:
        return {}
    departures, rounds = _Departures(counter), ramp_fitting.PREDICT_ROUNDS
    player = Assembled(agent.name, replace(agent.parts, keeps_tally=False, errors=None))
    log, _ = play_block(player, rounds, 0, ramp_fitting.FITTING_BLOCKS, "luck-adjusted", departures)
    win = np.mean(log["bet"] * (log["result"] - log["luck"]))
    price = price_of_risk(win, np.var(log["bet"] * log["result"]))

    worths = {}
    owners, shoes, counts, plays, charted, bets = map(
        np.concatenate, zip(*departures.found, strict=True)
    )
    for number in np.unique(owners):
        play, own = counter.indices[number - 1], owners == number
        gains = _gains(counter, play, counts[own], plays[own], charted[own])
        swings = USUAL_SQUARES[plays[own]] - USUAL_SQUARES[charted[own]]
        gained = bets[own] * risk_adjusted(gains, swings, bets[own], price)
        if may_move:
            play, kept = _best_placed(play, counts[own], gained)
            gained = gained * kept
        by_shoe = np.bincount(np.unique(shoes[own], return_inverse=True)[1], gained)
        # The shoes are independent, and most have no such departure.
        error = np.sqrt(max(by_shoe @ by_shoe - by_shoe.sum() ** 2 / len(departures.shoes), 0))
        worths[play] = Estimate(float(by_shoe.sum()), float(error)) * (1 / departures.rounds)
    return dict(sorted(worths.items(), key=lambda item: -item[1].value))


class _Departures:
    """Watches a counter, and notes each play that an index has made other than the chart's."""

    def __init__(self, counter: ChartPlayer) -> None:
        self._counter, self._without = counter, counter.with_plays(counter.chart, ())
        self._deciding = DecidingIndices(counter)
        side = counter.side_count
        weights = (side.weight_for(play) if side else 0 for play in counter.indices)
        self._weights = np.array([0, *weights])
        self.rounds, self.shoes = 0, set[int]()
        self.found: list[tuple[Any, ...]] = []
        """Columns of the index's number, the shoe, the count, both plays, and the bet."""

    def __call__(self, tables: Tables, active: Integers, actions: Integers) -> None:
        betting = tables.sight.betting[active]
        self.rounds += int(betting.sum())
        self.shoes.update(tables.shoe_numbers[active[tables.sight.depth[active] == 0]].tolist())
        if not len(deciding := active[~betting]):
            return
        legal = tables.masks[deciding, :FIRST_BET] > 0
        charted = self._without.play(tables.sight.only(deciding), legal)
        differs = charted != actions[deciding]
        at, charted = deciding[differs], charted[differs]
        sight, plays = tables.sight.only(at), actions[at]

        owners = self._deciding.between(sight, plays, charted)
        counts = np.zeros(len(at), np.int64)
        settings, side = self._counter.settings, self._counter.side_count
        for weight in np.unique(weights := self._weights[owners]).tolist():
            rows = np.flatnonzero(weights == weight)
            counts[rows] = count_indexes(sight.only(rows), settings, side, weight) + LOWEST_COUNT
        columns = owners, tables.shoe_numbers[at], counts, plays, charted, tables.bets[at]
        self.found.append(tuple(column[owners > 0] for column in columns))


def _gains(
    counter: ChartPlayer, play: IndexPlay, counts: Integers, plays: Integers, charted: Integers
) -> Floats:
    """What each of one index's departures gains over the chart's play, in bets."""
    is_bolder = plays == play.bolder
    milder, gains = np.where(is_bolder, charted, plays), np.zeros(len(counts))
    for action in np.unique(milder).tolist():
        met, places = np.unique(counts[milder == action], return_inverse=True)
        at_counts = gains_of_bolder(_with_adjusted_tags(counter, play), play, action, met)
        gains[milder == action] = at_counts[places]
    return np.where(is_bolder, gains, -gains)


def _with_adjusted_tags(counter: ChartPlayer, play: IndexPlay) -> Settings:
    """The settings, with the tags of the count that this index goes by."""
    settings, side = counter.settings, counter.side_count
    if not (side and (weight := side.weight_for(play))):
        return settings
    system = settings.count_system
    return settings.changed(
        count=adjusted_tags(system.tags, side.values, weight, system.deck.shares)
    )


def _best_placed(play: IndexPlay, counts: Integers, gained: Floats) -> tuple[IndexPlay, Flags]:
    """The index at its best count, among those that depart less; and the departures that stay."""
    departs_above = (counts >= play.count).mean() > 0.5

    def staying(index: int) -> Flags:
        passed_over = (counts >= min(index, play.count)) & (counts < max(index, play.count))
        return np.asarray(~passed_over)

    step = 1 if departs_above else -1
    furthest = counts.max() if departs_above else counts.min() + 1
    indices = [play.count, *range(play.count, furthest + step, step)]
    best = max(indices, key=lambda index: gained @ staying(index))
    return play._replace(count=best), staying(best)
