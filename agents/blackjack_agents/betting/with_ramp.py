"""From what a counter asks for to an agent who bets that way."""

import dataclasses
import math
from typing import Any, Literal

import numpy as np

from blackjack_agents.agent import Agent, Assembled
from blackjack_agents.betting.goals import AtMostRisk, BestScore, Goal, Kelly
from blackjack_agents.betting.planner import Plan, Planner
from blackjack_agents.bettors.ramp_bettor import wonging_of
from blackjack_agents.bettors.ramp_fitting import by_count
from blackjack_agents.loading import as_agent, seat_together
from blackjack_agents.person import HumanFactors
from blackjack_agents.players.chart_agent import chart_of
from blackjack_agents.ramp import ALWAYS, Ramp, Wonging, checked_wonging
from blackjack_agents.stakes import IN_UNITS, LIMITS, PACE, Stakes
from blackjack_env.kernel.codes import COUNTS, MAX_SEATS
from blackjack_env.support import checks
from blackjack_env.support.array_types import Integers
from blackjack_env.support.files import notice

BEST = "best"
MOST_KELLY = 2
"""At twice Kelly's bets, a bankroll no longer grows in the long run."""
SPARE = 0.1
"""A plan that leaves this share of the bankroll unused is remarked on."""


class UnplayableError(ValueError):
    """No plan at this table does what was asked."""


def with_ramp(
    agent: Any,
    *,
    bankroll: float | None = None,
    max_risk: float | None = None,
    kelly: float | None = None,
    min_bet: float | None = None,
    max_bet: float | None = None,
    chip: float | None = None,
    most_hands: int | None = None,
    enter: int | Literal["best"] | None = None,
    leave: int | None = None,
    unit: float | None = None,
    rounds_per_hour: float | None = None,
    hand_seconds: float | None = None,
    shuffle_seconds: float | None = None,
    wait_minutes: float | None = None,
    **keywords: Any,
) -> Agent:
    """An agent's play, with a ramp in place of its bets: by default, the best for SCORE.

    Unless told otherwise, it keeps the agent's own hands at each count, and when it comes and goes.
    A person's ramp is fitted to their errors and cover.

    Args:
        agent: as for `load`, which also takes any other keywords.
        bankroll: what the player has, for `max_risk` or `kelly`.
        max_risk: the plan that wins most with no more than this chance of ever losing `bankroll`.
        kelly: or this share of Kelly's bet at each count, as near as the table allows.
        min_bet: the table's. By default its smallest bet.
        max_bet: on one hand. By default, as many times `min_bet` as its bets spread.
        chip: with either of those, bets are multiples of this; by default, of `min_bet`.
        most_hands: spread to as many as so many hands, at the counts where that is best.
        enter: watch until the floored count reaches this; or "best", to have it chosen.
        leave: go to a fresh shoe when it is under this.
        unit: the money in a bet of 1; by default 1, or that in the agent's file. All amounts here
            are in money.
        rounds_per_hour: the table's pace, if it is fixed. If not, more hands take longer.
        hand_seconds: for each hand on the table, the dealer's too.
        shuffle_seconds: for each shuffle.
        wait_minutes: from leaving a shoe to the first round of a fresh one.

    Returns:
        An agent whose `ramp` is the bet on each hand, in units, from each count up.
    """
    limits = zip(LIMITS, (min_bet, max_bet, chip), strict=True)
    keywords |= {name: value for name, value in limits if value is not None}
    player = agent
    if keywords or not isinstance(agent, Agent):
        trust = keywords.pop("trust", False)
        [player] = seat_together([agent], trust, keywords | {"unit": unit}, refits=True)
    times = zip(PACE, (rounds_per_hour, hand_seconds, shuffle_seconds, wait_minutes), strict=True)
    stakes = (player.parts.stakes or IN_UNITS).changed(unit=unit, bankroll=bankroll, **dict(times))
    settings, own = player.parts.bettor.settings, player.parts.bettor.given_ramp
    if most_hands is not None:
        free_seats = MAX_SEATS - settings.rules.other_players
        if checks.whole_number("most_hands", most_hands, 1, MAX_SEATS) > free_seats:
            raise UnplayableError(f"most_hands must be from 1 to {free_seats}, the seats left free")
        if settings.hands > 1:
            raise ValueError("hands fixes what most_hands would choose; leave one of them out")

    wonging = _wonging(player, enter, leave)
    chooses_entry = not wonging.comes_and_goes and (enter is not None or settings.bets[0] == 0)
    goal = _goal(stakes, max_risk, kelly, settings.bets[-1])
    if not isinstance(goal, BestScore):
        settings.rules.refuse_a_side_bet("a plan for a bankroll")
    planner = Planner(player, goal, wonging, chooses_entry, stakes)
    hands = (own if most_hands is None else Ramp({})).hands_by_count(settings)
    plan = planner.best(hands, most_hands or 1)
    if plan and plan.win > 0 and not plan.shortfall:
        _remark_on(plan, planner.goal)
        return planner.agent_for(plan.hands, plan.bets)
    if isinstance(planner.goal, BestScore):  # nothing wins, so no bet is better than the smallest
        return planner.agent_for(hands, np.full(COUNTS, float(settings.smallest_bet)))
    raise UnplayableError(_what_would(planner, plan, hands))


def as_person(
    agent: Any,
    *,
    miscount: float = 0,
    misjudge: float = 0,
    misplay: float = 0,
    no_rise_after_loss: bool = False,
    no_fall_after_win: bool = False,
    max_jump: int | None = None,
    **keywords: Any,
) -> Agent:
    """An agent as a person would play it, with slips and with cover, to evaluate or compare.

    Args:
        agent: one of ours or a function, as for `load`, which also takes any other keywords.
        miscount: the chance that a card is missed or counted twice, which lasts until the shuffle.
        misjudge: the chance, in a round, that the decks left are judged half a deck out.
        misplay: the chance of a slip at a close play: an offer, a double, a split, a surrender,
            hard 12 to 16, or soft 17 or 18.
        no_rise_after_loss: it never bets more after a round that it lost.
        no_fall_after_win: it never bets less after a round that it won.
        max_jump: it never bets more than so many times its last bet.
    """
    errors = miscount, misjudge, misplay
    factors = HumanFactors(*errors, no_rise_after_loss, no_fall_after_win, max_jump)
    player = as_agent(agent, keywords)
    if player.parts.errors:
        raise ValueError(f"{player.name} is a person already; give all the errors in one call")
    return with_errors(player.without_tally() if chart_of(player) else player, factors)


def with_errors(agent: Agent, errors: HumanFactors | None) -> Agent:
    return Assembled(agent.name, agent.parts.with_errors(errors))


def why_nothing_wins(agent: Agent, stakes: Stakes) -> str:
    """For a counter whose bets are flat because no ramp wins: why, and what would. Or else ""."""
    settings = agent.parts.bettor.settings
    bets = Ramp(agent.ramp or {}).bets_by_count(settings)
    if not (
        chart_of(agent) and agent.ramp is not None and settings.smallest_bet < settings.bets[-1]
    ):
        return ""
    if bets.min() < bets.max() or not len((found := by_count(with_errors(agent, None))).counts):
        return ""
    gains, wins = found.chances * found.edges, found.kelly_fractions() > 0
    won, lost = gains[wins].sum(), -gains[~wins].sum()
    if won * settings.bets[-1] > lost * settings.smallest_bet:
        return ""
    wins_where = "wins on the main bet" if settings.rules.side_bet else "wins"
    words = f"No ramp {wins_where} within these bets, so it bets the minimum."
    if won <= 0:
        return f"{words} No count has an edge here; only other rules or a deeper deal would win."
    turn = found.counts[wins][:: found.direction][0]
    return (
        f"{words} The edge turns at a count of {turn:+}, which comes in "
        f"{100 * found.chances[wins].sum():.2g}% of rounds. It would take a top bet of more than "
        f"{stakes.amount(math.ceil(lost / won) * settings.smallest_bet)} to win, or watching the "
        "rest (--enter best)."
    )


def _goal(stakes: Stakes, max_risk: float | None, kelly: float | None, largest_bet: float) -> Goal:
    if max_risk is None and kelly is None:
        return BestScore()
    if max_risk is not None and kelly is not None:
        raise ValueError("give one of max_risk and kelly, not both")
    if stakes.bankroll is None:
        raise ValueError("max_risk and kelly need a bankroll (--bankroll)")
    bankroll = stakes.bankroll / stakes.unit
    if kelly is not None:
        return Kelly(bankroll * checks.number("kelly", kelly, 0, MOST_KELLY, "()"))
    return AtMostRisk(bankroll, checks.number("max_risk", max_risk, 0, 1, "()"), largest_bet)


def _wonging(player: Agent, enter: int | str | None, leave: int | None) -> Wonging:
    if enter is None and leave is None:
        return wonging_of(player)
    if checks.normalized_name(enter) == BEST:
        if leave is not None:
            raise ValueError("enter='best' is for one who stays to watch; give leave a count")
        return ALWAYS
    return checked_wonging(enter, leave, player.parts.bettor.settings)


def _remark_on(plan: Plan, goal: Goal) -> None:
    figures = np.array(plan.win), np.array(plan.variance), plan.found.rounds
    if (
        isinstance(goal, AtMostRisk)
        and goal.bankroll_needed(*figures) < (1 - SPARE) * goal.bankroll
    ):
        notice(
            "the plan's risk is lower than was allowed, since within these bets any more would go "
            "on counts with almost no edge"
        )


def _what_would(planner: Planner, plan: Plan | None, hands: Integers) -> str:
    """Why there is no plan, and what would give one."""
    goal, stakes = planner.goal, planner.stakes

    def in_money(units: float) -> str:
        return f"{stakes.currency}{math.ceil(units * stakes.unit):,}"

    if plan is None or plan.found.edges.max() <= 0:
        return "no count wins at this table, so no bankroll is enough"
    may_watch = not (planner.chooses_entry or planner.wonging.comes_and_goes)
    watching = dataclasses.replace(planner, chooses_entry=True).best(hands) if may_watch else None
    helps = watching and watching.win > 0 and not watching.shortfall
    unless = ", unless it watches the bad counts (--enter best)" if helps else ""
    errors = planner.player.parts.errors
    given = "with these errors and this cover, " if errors and errors.each_alone() else ""
    if not isinstance(goal, AtMostRisk):
        return (
            f"{given}Kelly's bets for this bankroll do not win within these limits{unless}; it "
            "takes a larger bankroll or share, or a lower minimum"
        )
    if math.isfinite(plan.shortfall):
        safest = planner.agent_for(plan.hands, plan.bets).parts.bettor
        risk = math.exp(-2 * plan.win * goal.bankroll / plan.variance)
        return (
            f"{given}no ramp keeps the risk of ruin to {100 * goal.risk:.3g}% with this bankroll"
            f"{unless}; one of {in_money(goal.bankroll + plan.shortfall)} would. The safest plan "
            f"has a risk of {100 * risk:.3g}%, and bets "
            f"{safest.given_ramp.in_words(safest.settings, stakes)}"
        )
    fix = "widen them"
    if watching and not helps and math.isfinite(watching.shortfall):
        needed = in_money(goal.bankroll + watching.shortfall)
        fix += f", or watch the bad counts (--enter best) with {needed}"
    return f"{given}no ramp wins within these limits{unless}; {fix}"
