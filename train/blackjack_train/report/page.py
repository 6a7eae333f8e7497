"""One self-contained HTML page about some agents."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.betting.with_ramp import why_nothing_wins, with_errors
from blackjack_agents.evaluation import charting
from blackjack_agents.evaluation.hourly_win_and_ruin import EMPTY_TABLE, InMoney
from blackjack_agents.evaluation.regret import regret
from blackjack_agents.evaluation.results import Comparison, Result, merit
from blackjack_agents.players.baselines import basic
from blackjack_agents.simulation.blocks import play_block
from blackjack_agents.solver.strategy import equivalent_counts
from blackjack_agents.stakes import Stakes
from blackjack_env.game.chart import UPCARDS, Chart, by_kind, code_of, value_name
from blackjack_env.support.array_types import Floats
from blackjack_train.report import plots, result_tables
from blackjack_train.report.colours import colour_of, legend
from blackjack_train.report.verdicts import plan_in_words, verdict
from blackjack_train.safe_text import printable
from blackjack_train.training.run import Run

TRIPS, LONGEST_TRIP = 200, 10_000
SOLVED_ROUNDS = 20_000
HIGH_COUNT = 4.0
"""The second count at which each agent is charted, on Hi-Lo's scale."""


def page(
    agents: Sequence[Agent],
    comparison: Comparison,
    stakes: Stakes,
    more_tables: Mapping[str, result_tables.Rows],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> str:
    """`more_tables` follow the money, each under its caption."""
    results = list(comparison)
    ranked = sorted(results, key=merit, reverse=True)
    trips = [stakes.unit * _trips(agent, results[0]) for agent in agents]
    ends = np.percentile(np.array(trips)[..., -1], (3, 97), axis=1)
    limits = min(ends.min(), -stakes.unit) * 1.15, max(ends.max(), stakes.unit) * 1.15
    closer = []
    for place, agent in enumerate(agents):
        closer.append(
            _closer_look(agent, place, results[0], stakes)
            | {"fan": plots.data_url(plots.fan(trips[place], place, limits, stakes.name))}
        )
        progress(place + 1, len(agents))

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    template = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, finalize=_as_text
    ).get_template("page.html")
    return template.render(
        verdict=verdict(comparison, stakes),
        plans=[_plan(*pair, stakes) for pair in zip(agents, results, strict=True)],
        more_tables=more_tables,
        first=results[0],
        table=stakes.table(results[0].settings),
        scores=plots.data_url(plots.scores(results)),
        edges=plots.data_url(plots.by_count(results, bets=False)),
        bets=plots.data_url(plots.by_count(results, bets=True, stakes=stakes)),
        leaderboard=result_tables.leaderboard(ranked, stakes),
        details=result_tables.details(ranked, stakes),
        side_bets=results[0].settings.rules.side_bet and result_tables.side_bets(ranked, stakes),
        differences=result_tables.differences(comparison, stakes),
        hours=result_tables.hours_in_words(ranked, stakes),
        by_count=[(one.agent, result_tables.by_count(one, stakes)) for one in results],
        money=result_tables.in_money(results, stakes),
        trips=trips[0].shape,
        agents=closer,
        upcards=[value_name(upcard) for upcard in UPCARDS],
        legend=legend(charting.hands_met(results[0].settings.rules)).replace("\n", " "),
    )


def _plan(agent: Agent, result: Result, stakes: Stakes) -> tuple[str, str]:
    """An agent's name; and its win, swing, risk and bets, and when it plays."""
    sentences = (
        plan_in_words(result, stakes),
        result_tables.bets_in_words(result, stakes),
        result_tables.wonging_in_words(agent),
        result_tables.side_bet_in_words(agent),
        why_nothing_wins(agent, stakes),
        f"It {EMPTY_TABLE}." * InMoney(result, stakes).watches_an_empty_table,
    )
    return agent.name, " ".join(filter(None, sentences))


def _as_text(value: object) -> object:
    # The page's own markup is a subclass of str, and must be left as it is.
    return printable(value) if type(value) is str else value


def _trips(agent: Agent, measured: Result) -> Floats:
    """The running total of the agent's real payouts, with a row for each simulated trip."""
    length = min(max(measured.rounds // TRIPS, 10), LONGEST_TRIP)
    log, _ = play_block(agent, TRIPS * length, measured.seed, 0, "payout")
    on_the_side = agent.settings.rules.side_stake * log["side_result"]
    return np.asarray(
        (log["bet"] * log["result"] + on_the_side).reshape(TRIPS, length).cumsum(axis=1)
    )


def _closer_look(agent: Agent, place: int, measured: Result, stakes: Stakes) -> dict[str, Any]:
    mistakes = {} if agent.settings.rules.side_bet else _mistakes(agent, measured, stakes)
    agent = with_errors(agent, None)
    counts = [charting.neutral_count(agent)]
    high = round(equivalent_counts(agent.settings, np.array([HIGH_COUNT]))[0])
    if agent.without_tally().settings.shows_count and charting.share_shown_at(agent, high) == 1:
        counts.append(high)
    usual = charting.chart_at(basic(agent.settings), 0)
    met = charting.hands_met(agent.settings.rules)
    folder = Path(agent.name).parent if agent.name.endswith("agent.npz") else Path(agent.name)
    curve = Run.open(folder).read_curve() if (folder / "run.json").is_file() else []
    return {
        "name": agent.name,
        "charts": {count: _panels(charting.chart_at(agent, count), usual, met) for count in counts},
        **mistakes,
        "curves": [
            plots.data_url(plots.learning_curve(curve, name, place))
            for name in ("edge", "score")
            if curve
        ],
    }


def _mistakes(agent: Agent, measured: Result, stakes: Stakes) -> dict[str, Any]:
    lost = regret(agent, min(SOLVED_ROUNDS, max(measured.rounds // 50, 500)), measured.seed)
    return {
        "regret": result_tables.regret_in_words(lost, agent, stakes),
        "mistakes": result_tables.mistakes(lost, agent, stakes),
    }


def _panels(
    chart: Chart, usual: Chart, hands: dict[str, int]
) -> list[dict[str, list[tuple[str, str, str]]]]:
    """For each cell: its code, its colour, and basic strategy's code if that differs."""

    def cell(row: int, upcard: int) -> tuple[str, str, str]:
        code, other = code_of(chart[row, upcard]), code_of(usual[row, upcard])
        return code, colour_of(chart[row, upcard]), "" if code == other else other

    return [
        {hand: [cell(row, upcard) for upcard in UPCARDS] for hand, row in of_a_kind.items()}
        for of_a_kind in by_kind(hands).values()
    ]
