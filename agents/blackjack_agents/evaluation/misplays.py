"""Finding where an agent's play differs from the best for what it sees, and from the exact best."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.counters import counter
from blackjack_agents.indices import choice_of
from blackjack_agents.players.chart_agent import (
    ChartPlayer,
    chart_agent,
    chart_of,
    chart_rows,
    counter_s_chart,
)
from blackjack_agents.side_count import count_indexes
from blackjack_agents.solver.strategy import solved_chart
from blackjack_env.batches.tables import Tables
from blackjack_env.game import chart
from blackjack_env.game.settings import COUNTING, counts_alike
from blackjack_env.kernel.codes import FIRST_BET, LOWEST_COUNT, Action
from blackjack_env.observation.released import V1
from blackjack_env.observation.sight import Sight
from blackjack_env.solver.situations import moments_of_each
from blackjack_env.support.array_types import Integers


class Misplay(NamedTuple):
    """One decision at which the play made, the best for what was seen and the exact best differ."""

    shoe: int
    hand: str
    upcard: str
    played: str
    best: str
    """The best play for what the agent saw."""
    count: int  # type: ignore[assignment]
    """The count that the agent goes by, or else the floored true count."""
    bet: float
    """The bet on this hand."""
    all_bets: float
    """The bets on all of the agent's hands."""
    loss: float
    """The exact best play's value less the value of the one that was made, in bets."""
    avoidable: float
    """The value of `best` less that of the one made. With these very cards, it may be negative."""
    risk_saved: float
    """The mean square of `best`'s result less that of the one made."""
    for_less_risk: float = 0.0
    """What was well paid for that, in bets. It has then been taken out of `avoidable`."""


def best_for_what_it_sees(agent: Agent) -> ChartPlayer | None:
    """The solver's chart, with all the indices for any count that the agent sees.

    It is None for an agent that can know every unseen card, whose best play is the exact one.
    A side count's own indices are taken as they are.
    """
    parts = agent.parts
    own = parts.player
    settings = own.settings if chart_of(agent) else parts.shown_to(own)
    if isinstance(own, ChartPlayer) and (side := own.side_count):
        best = counter_s_chart(counter(settings))
        weighted = {choice_of(play): play for play in own.indices if side.weight_for(play)}
        plain = (play for play in best.indices if choice_of(play) not in weighted)
        side = replace(side, plays={choice: side.plays[choice] for choice in weighted})
        return chart_of(
            chart_agent("best", settings, best.chart, [*plain, *weighted.values()], side)
        )
    if settings.observation == "count":
        return chart_of(counter(settings))
    if settings.observation == "basic":
        return chart_of(chart_agent("basic", settings, solved_chart(settings.rules)))
    return None


class MisplayWatcher:
    """Watches an agent play, and solves its decisions for the cards then unseen.

    Args:
        judge: as `best_for_what_it_sees` gives.
        solves_all: if not, it solves only the decisions at which the judge would play otherwise.
    """

    def __init__(self, judge: ChartPlayer | None, solves_all: bool) -> None:
        self._judge, self._solves_all = judge, solves_all
        self.misplays: list[Misplay] = []
        self.rounds_by_shoe: Counter[int] = Counter()

    def __call__(self, tables: Tables, active: Integers, actions: Integers) -> None:
        betting = tables.sight.betting[active]
        self.rounds_by_shoe.update(tables.shoe_numbers[active[betting]].tolist())
        if not len(which := active[~betting]):
            return
        counts = np.floor(tables.outcome.true_count[which]).astype(np.int64)
        advised = None
        if judge := self._judge:
            seen = self._as_the_judge_sees(tables, judge).only(which)
            advised = judge.play(seen, tables.masks[which, :FIRST_BET] > 0)
            if judge.settings.shows_count:
                counts = count_indexes(seen, judge.settings) + LOWEST_COUNT
            if not self._solves_all:
                differs = advised != actions[which]
                which, advised, counts = which[differs], advised[differs], counts[differs]

        sight, legal = tables.sight.only(which), tables.masks[which, :FIRST_BET] > 0
        solved = moments_of_each(tables.settings.rules, sight, legal, tables.unseen[which])
        all_bets = tables.finished_rounds(which)["bet"]  # the log has those of a round in play too
        names, upcards = _hand_names(sight), sight.upcard.tolist()
        for place, (index, moments) in enumerate(zip(which, solved, strict=True)):
            values = {play: moments[play].mean for play in Action if play in moments}
            played, exact = tables.play_taken(actions[index], index), max(values.values())
            best = (
                max(values, key=values.__getitem__) if advised is None else Action(advised[place])
            )
            if min(values[played], values[best]) < exact:
                self.misplays.append(
                    Misplay(
                        shoe=int(tables.shoe_numbers[index]),
                        hand=names[place],
                        upcard=chart.value_name(upcards[place]),
                        played=played.name.lower(),
                        best=best.name.lower(),
                        count=int(counts[place]),
                        bet=float(tables.bets[index]),
                        all_bets=float(all_bets[place]),
                        loss=exact - values[played],
                        avoidable=values[best] - values[played],
                        risk_saved=moments[best].square - moments[played].square,
                    )
                )

    @staticmethod
    def _as_the_judge_sees(tables: Tables, judge: ChartPlayer) -> Sight:
        """The tables are shown as the bettor sees them, which need not be as the player does."""
        own, shown = judge.settings, tables.settings
        if not own.shows_count or (counts_alike(own, shown) and judge.fits(shown.observation)):
            return tables.sight
        needed = {name: getattr(own, name) for name in ("observation", *COUNTING)}
        settings = shown.changed(**needed)
        return tables.copy_for(settings, V1.layout(settings)).sight


def _hand_names(sight: Sight) -> list[str]:
    offered = sight.legal[:, Action.INSURE].tolist()
    rows = chart_rows(sight).tolist()
    return [
        "insurance" if offer else chart.ALL_HAND_NAMES[row]
        for offer, row in zip(offered, rows, strict=True)
    ]
