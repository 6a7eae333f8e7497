"""One-sentence summaries of measured results: who is best, and what an agent wins or loses."""

import math

import numpy as np

from blackjack_agents.evaluation.hourly_win_and_ruin import Stakes
from blackjack_agents.evaluation.results import Comparison, Result, too_few_in_words
from blackjack_env.game.descriptions import plural


def verdict(comparison: Comparison) -> str:
    """Who is best, and whether the 95% intervals bear it out."""
    if comparison[0].rounds_for_intervals:
        return f"{plural(comparison[0].rounds, 'round')} played. {too_few_in_words(comparison[0])}"
    order = sorted(
        range(len(comparison)), key=lambda at: -np.nan_to_num(comparison[at].score.value)
    )
    best = comparison[order[0]]
    sentence = f"{best.agent} {standing(best)}, with a SCORE of {best.score:.1f}"
    if len(order) == 1:
        return sentence + "."
    lead = comparison.difference(order[0], order[1])
    if not lead.score.interval[0] > 0:
        return f"{sentence}, and is too close to {lead.baseline} to call."
    if lead.score_ratio.interval[0] > 1:
        return f"{sentence}, which is {lead.score_ratio:.2f} times that of {lead.baseline}."
    return f"{sentence}, ahead of {lead.baseline}, the next best."


def standing(result: Result) -> str:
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
    unit, rounds = (stakes.unit, stakes.rounds_per_hour) if stakes else (1, 100)
    period = "an hour" if stakes else "units in 100 rounds"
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
