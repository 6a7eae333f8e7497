"""One-sentence summaries of measured results: who is best, and what an agent wins or loses."""

import math

from blackjack_agents.evaluation.hourly_win_and_ruin import Stakes
from blackjack_agents.evaluation.results import Comparison, Result, merit, too_few_in_words
from blackjack_env.game.descriptions import plural


def verdict(comparison: Comparison, unit: float = 1) -> str:
    """Who is best, and whether the 95% intervals bear it out. Losers are ranked by their loss."""
    if comparison[0].rounds_for_intervals:
        return f"{plural(comparison[0].rounds, 'round')} played. {too_few_in_words(comparison[0])}"
    order = sorted(range(len(comparison)), key=lambda at: merit(comparison[at]), reverse=True)
    best = comparison[order[0]]
    wins, _ = merit(best)
    figure = (
        f"a SCORE of {best.score:.1f}"
        if wins
        else f"{best.win_rate * (100 * unit):+,.2f} in 100 rounds"
    )
    sentence = f"{best.agent} {against_the_house(best)}, with {figure}"
    if len(order) == 1:
        return sentence + "."
    lead = comparison.difference(order[0], order[1])
    if not (lead.score if wins else lead.win_rate).interval[0] > 0:
        return f"{sentence}, and is too close to {lead.baseline} to call."
    if not wins:
        return f"{sentence}, but {lead.baseline} loses more."
    if lead.score_ratio.interval[0] > 1:
        return f"{sentence}, which is {lead.score_ratio:.3f} times that of {lead.baseline}."
    return f"{sentence}, ahead of {lead.baseline}, the next best."


def plan_in_words(result: Result, stakes: Stakes) -> str:
    """The win, the swing and the risk, as a card or a report gives them."""
    figures = stakes.figures(result)
    win, pace = figures["win_per_hour"], stakes.pace(result)
    swing = _roughly(figures["sd_per_hour"].value)
    hourly = f"an hour, at {pace:.0f} rounds, with a swing (SD) of {swing}"
    if win.value <= 0:
        loses = (
            "THIS PLAN LOSES" if win.interval[1] < 0 else "THIS PLAN IS NOT SEEN TO WIN: it loses"
        )
        return f"{loses} {win * -1:,.2f} {hourly}. In the end it loses any bankroll."
    wins = "It wins" if win.interval[0] > 0 else "THIS PLAN IS NOT SURE TO WIN: it makes"
    if stakes.bankroll:
        ruin = figures["risk_of_ruin"] * 100
        risk = f"The risk of ever losing {stakes.bankroll:,.0f} is {ruin:.2f} %"
    else:
        needed = figures["bankroll_for_risk"]
        risk = f"A {100 * stakes.risk:g}% risk of ruin takes a bankroll of {needed:,.0f}"
    return f"{wins} {win:,.2f} {hourly}. {risk}."


def against_the_house(result: Result) -> str:
    """Whether an agent wins, as far as its 95% interval can tell."""
    low, high = result.win_rate.interval
    if low > 0:
        return "beats the house"
    return "loses to the house" if high < 0 else "cannot be told from breaking even"


def meaning_of(result: Result, stakes: Stakes | None) -> str:
    """What one agent wins or loses, and how far luck can move that. `stakes` puts it in money."""
    if result.rounds_for_intervals:
        return too_few_in_words(result)
    low, high = result.win_rate.interval
    if not (low > 0 or high < 0):
        return f"{result.agent} cannot be told from breaking even in {result.rounds:,} rounds."
    unit, rounds = (stakes.unit, stakes.pace(result)) if stakes else (1, 100)
    period = f"an hour, at {rounds:.0f} rounds" if stakes else "units in 100 rounds"
    # Over n rounds the expected win grows as n, and its standard deviation as sqrt(n).
    gain = abs(result.win_rate.value) * unit * rounds
    swing = result.sd * unit * rounds**0.5
    amount = f"about {_roughly(gain)} {period}, give or take {_roughly(swing)}"
    if high < 0:
        return f"{result.agent} loses to the house: {amount}."
    # After N0 rounds the expected win is one standard deviation, so the chance of being ahead is
    # Φ(1) = 0.84, or about five in six.
    n0 = result.n0.value
    enough = f"{_roughly(n0 / rounds)} hours" if stakes else f"{_roughly(n0)} rounds"
    sentence = f"{result.agent} beats the house: it wins {amount}"
    sentence += f", and is ahead five times in six after {enough}"
    if stakes and stakes.bankroll:
        ruin = 100 * stakes.figures(result)["risk_of_ruin"].value
        sentence += f", with a {ruin:.1f}% chance of ever losing {stakes.bankroll:,.0f}"
    return sentence + "."


def _roughly(amount: float) -> str:
    """The amount to two significant figures, with commas between its thousands."""
    places = 1 - math.floor(math.log10(amount)) if amount else 0
    return f"{round(amount, places):,.{max(places, 0)}f}"
