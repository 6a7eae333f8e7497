"""Results as rows of text, for the terminal, the report and the docs alike."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from blackjack_agents.agent import Agent
from blackjack_agents.betting.best_indices import Worths
from blackjack_agents.bettors.ramp_bettor import wonging_of
from blackjack_agents.evaluation.hourly_win_and_ruin import InMoney, Outcomes
from blackjack_agents.evaluation.regret import Mistake, Regret
from blackjack_agents.evaluation.results import Comparison, Result, merit
from blackjack_agents.evaluation.trips import TripResult
from blackjack_agents.formats.counter_export import index_record
from blackjack_agents.indices import IndexPlay
from blackjack_agents.players.chart_agent import ChartPlayer
from blackjack_agents.side_count import SideCount
from blackjack_agents.simulation.estimate import Estimate
from blackjack_agents.stakes import IN_UNITS, Stakes
from blackjack_train.experiments.sweep import SweepRow
from blackjack_train.safe_text import describe_observation

RARE_COUNT = 0.001
"""Counts that come up less often than this are left out."""
MISTAKES_SHOWN = 10


class Rows(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    words: int = 1
    """How many columns hold text, before the figures."""


def rows_of(found: Iterable[Mapping[str, object]], words: int = 1) -> Rows:
    records = list(found)
    headings = list(records[0]) if records else []
    return Rows(headings, [[str(cell) for cell in record.values()] for record in records], words)


def with_illegal_if_any(table: Rows) -> Rows:
    """A table whose last column counts illegal actions, without that column if there are none."""
    if any(row[-1] != "0" for row in table.rows):
        return table
    return Rows(table.headings[:-1], [row[:-1] for row in table.rows], table.words)


def leaderboard(results: list[Result], stakes: Stakes = IN_UNITS) -> Rows:
    records = (
        {
            "agent": result.agent,
            "sees": describe_observation(result.settings, result.side_count),
            "SCORE": f"{result.score:.1f}",
            "edge, %": f"{result.edge * 100:+.3f}",
            f"win per 100, {stakes.name}": _per_100(result.win_rate, stakes, result),
            "illegal actions": f"{result.illegal_actions:,}",
        }
        for result in results
    )
    return with_illegal_if_any(rows_of(records, words=2))


def _decimals(stakes: Stakes, at: Result | Agent, for_units: int = 3) -> int:
    """Bets of real money need no more than cents."""
    return for_units if at.settings.smallest_bet * stakes.unit < 5 else 2


def _per_100(
    amount: Estimate, stakes: Stakes, at: Result | Agent, sign: str = "+", for_units: int = 3
) -> str:
    """An amount a round, over 100 rounds."""
    return f"{amount * (100 * stakes.unit):{sign},.{_decimals(stakes, at, for_units)}f}"


def details(results: list[Result], stakes: Stakes = IN_UNITS) -> Rows:
    """The average bet is on all hands together, over the rounds that were bet on."""
    some_watch, unit = any(result.share_played.value < 1 for result in results), stakes.unit

    def record(result: Result) -> dict[str, str]:
        bet = unit * result.average_bet / (result.share_played.value or 1)
        return {
            "agent": result.agent,
            f"SD, {stakes.name}": f"{result.sd_estimate * unit:,.{_decimals(stakes, result)}f}",
            f"average bet, {stakes.name}": f"{bet:,.2f}",
            **({"rounds played, %": f"{result.share_played * 100:.1f}"} if some_watch else {}),
            "N0, rounds": f"{result.n0:,.0f}",
        }

    return rows_of(map(record, results))


def side_bets(results: list[Result], stakes: Stakes = IN_UNITS) -> Rows:
    """The win in its two parts."""
    return rows_of(
        {
            "agent": result.agent,
            f"main bet per 100, {stakes.name}": _per_100(result.main_win_rate, stakes, result),
            f"side bet per 100, {stakes.name}": _per_100(result.side_win_rate, stakes, result),
            "side bets per 100": f"{result.side_bets_per_round * 100:.2f}",
            "their edge, %": f"{result.side_edge * 100:+.2f}",
        }
        for result in results
    )


def side_bet_in_words(agent: Agent) -> str:
    """A sentence on how a counter or a chart answers the offer of the table's side bet."""
    player, bet = agent.parts.player, agent.settings.rules.offered
    if not (bet and type(player) is ChartPlayer):
        return ""
    if not player.side_bet_count:
        return (
            f"{agent.name} has no count for {bet.name}, and always declines it. `counter` has one, "
            "and a counter's file takes one as [side_bet_count]."
        )
    return f"{agent.name} bets on {bet.name} by {player.side_bet_count}."


def trips(result: TripResult, stakes: Stakes) -> Rows:
    figures = {"chance of ruin, %": f"{result.chance_of_ruin * 100:.2f}"}
    if result.settings.goal:
        figures["chance of the goal, %"] = f"{result.chance_of_goal * 100:.2f}"
    wins = {"mean win": result.mean}
    wins |= {
        f"{share:.0%} of trips win no more than": win for share, win in result.quantiles.items()
    }
    wins["mean win of the worst 5%"] = result.mean_of_worst
    figures |= {
        f"{name}, {stakes.name}": f"{win * stakes.unit:+,.1f}" for name, win in wins.items()
    }
    if result.illegal_actions:
        figures["illegal actions"] = f"{result.illegal_actions:,}"
    return Rows(["", result.agent], [list(row) for row in figures.items()])


def outcomes(agents: list[Agent], found: list[Outcomes], stakes: Stakes) -> Rows:
    rows = [["rounds", *(f"{one.rounds:,}" for one in found)]]
    rows += [
        [
            f"{share:.0%} of trips win no more than, {stakes.name}",
            *(f"{one.quantiles[share]:+,.0f}" for one in found),
        ]
        for share in found[0].quantiles
    ]
    rows.append(
        ["chance of not being ahead, %", *(f"{one.chance_of_no_win * 100:.1f}" for one in found)]
    )
    return Rows(["", *(agent.name for agent in agents)], rows)


def differences(comparison: Comparison, stakes: Stakes = IN_UNITS) -> Rows:
    """Between two losers a gap in SCORE is left out, as the one with wider swings would gain."""
    base = comparison[comparison.baseline]
    others = (result for result in comparison if result is not base)
    return rows_of(
        {
            f"against {one.baseline}": one.agent,
            "SCORE ratio": f"{one.score_ratio:.3f}",
            "SCORE": f"{one.score:+.1f}" if merit(base)[0] or merit(other)[0] else "n/a",
            "edge, points": f"{one.edge * 100:+.3f}",
            f"win per 100, {stakes.name}": _per_100(one.win_rate, stakes, base),
        }
        for one, other in zip(comparison.differences, others, strict=True)
    )


def human_costs(costs: Comparison, stakes: Stakes) -> Rows:
    """The first result is a machine's, and each other is named after what a person does."""
    machine = costs[0]
    return rows_of(
        {
            f"{machine.agent}, with": one.agent,
            f"win per 100, {stakes.name}": _per_100(one.win_rate, stakes, machine),
            "SCORE ratio": f"{one.score_ratio:.3f}",
        }
        for one in (costs.difference(at) for at in range(1, len(costs)))
    )


def in_money(results: list[Result], stakes: Stakes) -> Rows:
    """A row for each figure, and a column for each result."""
    risk, trip = f"{100 * stakes.risk:g}% risk", f"in {stakes.trip_hours:g} hours"
    shown = {
        "win_per_hour": (f"win an hour, {stakes.name}", 1, "+,.2f"),
        "sd_per_hour": (f"SD an hour, {stakes.name}", 1, ",.1f"),
        "bankroll_for_risk": (f"bankroll for a {risk}, {stakes.name}", 1, ",.0f"),
        "trip_bankroll": (f"bankroll for a {risk} {trip}, {stakes.name}", 1, ",.0f"),
        "risk_of_ruin": ("risk of ruin, %", 100, ".2f"),
        "trip_risk_of_ruin": (f"risk of ruin {trip}, %", 100, ".2f"),
    }
    priced = [InMoney(result, stakes) for result in results]
    figures = [one.figures() for one in priced]
    rows = [
        [
            "rounds an hour",
            *("n/a" if one.watches_an_empty_table else f"{one.pace:.0f}" for one in priced),
        ]
    ]
    for name in figures[0]:
        label, scale, style = shown[name]
        rows.append([label, *(format(one[name] * scale, style) for one in figures)])
    return Rows(["", *(result.agent for result in results)], rows)


def hours_in_words(results: list[Result], stakes: Stakes) -> str:
    """A caption for `in_money`: the times that it rests on, and any bankroll."""
    times = stakes.at(results[0].settings.rules)
    phrases = (
        [f"{times.hand_seconds:g} s a hand", f"{times.shuffle_seconds:g} s a shuffle"]
        if times.hand_seconds
        else [f"{times.rounds_per_hour:g} rounds"]
    )
    if any(result.departures_per_round for result in results):
        phrases.append(f"a wait of {times.wait_minutes:g} min for a fresh shoe")
    bankroll = (
        f", with a bankroll of {stakes.amount(stakes.bankroll / stakes.unit)}"
        if stakes.bankroll
        else ""
    )
    return f"By the hour, at {', '.join(phrases)}{bankroll}"


def by_count(result: Result, stakes: Stakes = IN_UNITS) -> Rows:
    bet = f"average bet, {stakes.name}" + ", with 0 if it watches" * (result.share_played.value < 1)
    records = (
        {
            "count": f"{row.count:+}",
            "frequency, %": f"{row.frequency * 100:.2f}",
            "edge, %": f"{row.edge * 100:+.2f}",
            bet: f"{row.average_bet * stakes.unit:,.1f}",
        }
        for row in result.by_count
        if row.frequency.value >= RARE_COUNT
    )
    return rows_of(records, words=0)


def mistakes(regret: Regret, at: Result | Agent, stakes: Stakes = IN_UNITS) -> Rows:
    """The ten costliest of those that are sure."""

    def when(mistake: Mistake) -> str:
        if regret.judged_by == "count":
            return "at counts of {:+} to {:+}".format(*mistake.counts)
        return "at any count" if regret.judged_by == "hand" else "with some cards left"

    records = (
        {
            "hand": one.hand,
            "upcard": one.upcard,
            "played": one.played,
            "better": one.best,
            "when": when(one),
            "times": one.times,
            f"cost per 100, {stakes.name}": _per_100(one.cost, stakes, at, "", 4),
        }
        for one in [one for one in regret.mistakes if one.is_sure][:MISTAKES_SHOWN]
    )
    return rows_of(records, words=5)


def indices(plays: Iterable[IndexPlay], side: SideCount | None = None) -> Rows:
    return rows_of([index_record(play, side) for play in plays], words=5)


def index_worths(worths: Worths, counter: Agent, stakes: Stakes = IN_UNITS) -> Rows:
    records = (
        index_record(play, counter.side_count)
        | {f"worth per 100, {stakes.name}": _per_100(worth, stakes, counter, "", 4)}
        for play, worth in worths.items()
    )
    return rows_of(records, words=5)


def bets_in_words(result: Result, stakes: Stakes = IN_UNITS) -> str:
    """A sentence on an agent's ramp and the count that it goes by, or nothing if it has no ramp."""
    if result.ramp is None:
        return ""
    words = f"{result.agent} bets {result.ramp.in_words(result.settings, stakes)}"
    if (side := result.side_count) and side.bet:
        words += f", after adding {side.bet:+} times the surplus of {side} to its running count"
    return f"{words}."


def wonging_in_words(agent: Agent) -> str:
    """A sentence on when it comes and goes, or nothing if it plays every round."""
    wonging = wonging_of(agent)
    if not wonging.comes_and_goes:
        return ""
    watched = " Rounds watched are counted." * (wonging.enter is not None)
    return f"{agent.name} plays {wonging.in_words(agent.settings)}.{watched}"


def regret_in_words(regret: Regret, at: Result | Agent, stakes: Stakes = IN_UNITS) -> str:
    total, avoidable, for_less_risk, rest = (
        stakes.labelled(_per_100(cost, stakes, at, ""))
        for cost in (regret.total, regret.avoidable, regret.for_less_risk, regret.needs_exact_cards)
    )
    words = (
        f"Against exact play, {regret.agent} loses {total} per 100 rounds, "
        f"and {regret.flat * 100:.3f} % of a flat bet ({regret.rounds:,} rounds solved)."
    )
    if regret.for_less_risk.value:
        words += f" Of that, {for_less_risk} is no mistake: it buys less risk, and raises SCORE."
    if regret.judged_by == "cards":
        return words
    return (
        f"{words} Knowing only its {regret.judged_by}, it could save {avoidable}. "
        f"Only exact knowledge of the unseen cards would save the other {rest}."
    )


def share_in_words(share: Estimate) -> str:
    if math.isnan(share.value):
        return (
            "No share of perfect: it bets on no hand or several, nothing wins, or too few rounds."
        )
    if share.value <= 0:
        return "No share of perfect: it loses, where perfect play and bets would win."
    return f"Its SCORE is {share * 100:.1f} % of that of perfect play and bets."


def sweep(rows: list[SweepRow]) -> Rows:
    records = (
        {
            "recipe": row.recipe,
            "table": row.table,
            "seeds": len(row.seeds),
            "SCORE": row.score.text(".1f"),
            "edge, %": row.edge.text("+.3f", 100),
            "SCORE over the baseline's": row.score_ratio.text(".2f"),
        }
        for row in rows
    )
    return rows_of(records, words=2)
