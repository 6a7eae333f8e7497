"""The planner beside other searches for a ramp, and the risks of Kelly's bets: docs/counting.md."""

import itertools
import math
import os
import tempfile
import time
from typing import Any

import numpy as np

from benchmarks.measuring import SEED, markdown
from blackjack_agents import Agent, as_person, evaluate, load, with_ramp
from blackjack_agents.betting.under_cover import Replay
from blackjack_agents.betting.with_ramp import UnplayableError
from blackjack_agents.bettors.ramp_bettor import ramped
from blackjack_agents.bettors.ramp_fitting import ByCount, as_ramp, by_count
from blackjack_agents.indices import ALL_COUNTS
from blackjack_agents.stakes import IN_UNITS
from blackjack_env.kernel.codes import LOWEST_COUNT
from blackjack_env.support.array_types import Flags, Floats, Integers

BUSY: dict[str, Any] = {"hit_soft_17": True, "surrender": "none", "other_players": 3}
TWO_DECKS = BUSY | {"decks": 2, "penetration": "1.25/2"}
SIX_DECKS = BUSY | {"decks": 6, "penetration": "4.5/6"}
BANKROLL, RISK, CHIP, MOST = 20_000, 0.05, 25, 300
LIMITS: dict[str, Any] = {"bankroll": BANKROLL, "min_bet": CHIP, "max_bet": MOST, "chip": CHIP}
SEARCHED: dict[str, tuple[dict[str, Any], int, bool]] = {
    "the default, with $40,000": ({}, 40_000, False),
    "`downtown`, with $20,000": ({"rules": "downtown"}, 20_000, False),
    "six decks, H17 and three others, with $20,000 and leave to watch": (SIX_DECKS, 20_000, True),
}
GROUPS = np.arange(-1, 10)
"""The search gives each of these counts a bet of its own. Those beyond go with the nearest."""
SPREAD_FROM = (-math.inf, 0, 1, 2, 3, 4, 5, math.inf)
ENTER_AT = (-math.inf, 0, 1, 2, 3)
COVERED: dict[str, tuple[str, dict[str, Any], dict[str, Any], int]] = {
    "six decks, 80% dealt, with $35,000; no rise after a loss, and no jump past 4": (
        "hilo",
        {"penetration": 0.8},
        {"no_rise_after_loss": True, "max_jump": 4},
        35_000,
    ),
    "two decks, 70% dealt and two others, with $18,000; Omega II, errors, and no jump past 2": (
        "counter-omega-ii",
        {"decks": 2, "penetration": 0.7, "other_players": 2},
        {"max_jump": 2, "miscount": 0.02, "misplay": 0.005},
        18_000,
    ),
    "one deck, half dealt and H17, with $25,000; all three, with no jump past 3": (
        "hilo",
        BUSY | {"decks": 1, "penetration": 0.5, "other_players": 0},
        {"no_rise_after_loss": True, "no_fall_after_win": True, "max_jump": 3},
        25_000,
    ),
}
"""For each: the counter, the table, the person's ways and the bankroll."""
GENERATIONS, OFFSPRING, PARENTS = 120, 64, 8


def measured(hilo: Agent, hands: Integers) -> ByCount:
    """With a bet of 1 on these hands at each count. It watches where there are none."""
    bets, table = (hands > 0).astype(float), hilo.settings.changed(bets=(0, 1))
    return by_count(ramped(hilo, as_ramp(ALL_COUNTS, bets, table, hands.clip(1)), table.bets))


def rising(found: ByCount, groups: Integers, amounts: Floats) -> tuple[Floats, Floats]:
    """The win and the mean square of each rising ramp over these groups, if no other beats it."""
    members = found.counts.clip(GROUPS[0], GROUPS[-1]) == groups[:, None]
    ramps = np.array([*itertools.combinations_with_replacement(amounts, len(groups))])
    wins = ramps @ (members @ (found.chances * found.edges))
    squares = ramps**2 @ (members @ (found.chances * found.squares))
    order = np.argsort(squares)
    unbeaten = order[wins[order] == np.maximum.accumulate(wins[order])]
    return wins[unbeaten], squares[unbeaten]


def is_safe(wins: Floats, variances: Floats, bankroll: int) -> Flags:
    return -2 * wins * bankroll <= math.log(RISK) * variances


def brute_force(hilo: Agent, bankroll: int, may_watch: bool) -> float:
    """The most won in an hour at the risk, over every count to enter at and to spread from."""
    amounts, best = np.arange(CHIP, MOST + 1.0, CHIP), 0.0
    for enter, spread in itertools.product(ENTER_AT if may_watch else ENTER_AT[:1], SPREAD_FROM):
        if spread < enter:
            continue
        found = measured(hilo, np.where(spread <= ALL_COUNTS, 2, 1) * (enter <= ALL_COUNTS))
        on_one = rising(found, GROUPS[(enter <= GROUPS) & (spread > GROUPS)], amounts)
        on_two = rising(found, GROUPS[spread <= GROUPS], amounts)
        wins, squares = (np.add.outer(*pair) for pair in zip(on_one, on_two, strict=True))
        most = wins[is_safe(wins, squares - wins**2, bankroll)].max(initial=0)
        best = max(best, most * IN_UNITS.pace(hilo.settings.rules, *found.each_round))
    return best


def lead_of_brute_force(table: dict[str, Any], bankroll: int, may_watch: bool) -> float:
    """Its win over the planner's, less 1. Both are priced on the shoes that the planner fits on."""
    hilo, asked = load("hilo", **table), LIMITS | {"bankroll": bankroll}
    plan = with_ramp(
        hilo, max_risk=RISK, most_hands=2, enter="best" if may_watch else None, **asked
    )
    ramp = plan.parts.bettor.given_ramp
    bets = ramp.bets_by_count(plan.settings)
    found = measured(hilo, ramp.hands_by_count(plan.settings) * (bets > 0))
    win, _ = found.win_and_variance(bets[found.counts - LOWEST_COUNT])
    hourly = float(win) * IN_UNITS.pace(hilo.settings.rules, *found.each_round)
    return brute_force(hilo, bankroll, may_watch) / hourly - 1


def lead_of_a_search_under_cover(
    counter: str,
    table: dict[str, Any],
    ways: dict[str, Any],
    bankroll: int,
    generations: int = GENERATIONS,
) -> float:
    """That of an evolutionary search, which knows nothing of Kelly's bets or of the planner's.

    A ramp is held as the count at which each chip is added. Offspring move a few of those.
    """
    person = as_person(counter, **ways, **table)
    replay = Replay(with_ramp(person, max_risk=RISK, **LIMITS | {"bankroll": bankroll}))
    random, chips = np.random.default_rng(SEED), MOST // CHIP - 1
    steps = random.uniform(0, 3, (OFFSPRING, 1)) * np.arange(chips) + random.uniform(
        0, 4, (OFFSPRING, 1)
    )
    steps, best = steps.astype(int), 0.0
    for _ in range(generations):
        bets = CHIP * (1.0 + (steps[:, :, None] <= ALL_COUNTS).sum(axis=1))
        wins, variances = replay.win_and_variance(bets)
        fitness = np.where(is_safe(wins, variances, bankroll), wins, wins / variances - 1)
        best, parents = max(best, fitness.max()), steps[np.argsort(-fitness)[:PARENTS]]
        moves = random.integers(-1, 2, (OFFSPRING - PARENTS, chips))
        moves *= random.random(moves.shape) < 3 / chips
        steps = np.vstack([parents, np.sort(random.choice(parents, len(moves)) + moves)])
    return float(best / replay.win - 1)


def ruin_at(kelly: float, table: dict[str, Any], **asked: Any) -> str:
    try:
        plan = with_ramp("hilo", kelly=kelly, **LIMITS, **asked, **table)
    except UnplayableError:
        return "refused"
    return f"{evaluate(plan, seed=SEED).risk_of_ruin(BANKROLL) * 100:.2f}"


def seconds_for(agent: Agent, **asked: Any) -> float:
    with tempfile.TemporaryDirectory() as os.environ["BLACKJACK_CACHE_DIR"]:
        started = time.process_time()
        with_ramp(agent, max_risk=RISK, **LIMITS | {"bankroll": 2 * BANKROLL}, **asked)
        return time.process_time() - started


if __name__ == "__main__":
    leads = {name: lead_of_brute_force(*game) for name, game in SEARCHED.items()}
    leads |= {name: lead_of_a_search_under_cover(*game) for name, game in COVERED.items()}
    rows = [[name, f"{100 * lead:+.1f}"] for name, lead in leads.items()]
    print(markdown(["Table", "The search's lead, %"], rows), flush=True)
    games: tuple[Any, ...] = (TWO_DECKS, {}), (SIX_DECKS, {}), (SIX_DECKS, {"enter": "best"})
    risks = [[kelly, *(ruin_at(kelly, at, **how) for at, how in games)] for kelly in (1, 0.5, 0.25)]
    print(markdown(["Kelly", "2 decks", "6 decks", "6 decks, watching"], risks))
    hilo = load("hilo", rules="downtown")
    person = as_person(hilo, miscount=0.03, misplay=0.01, no_rise_after_loss=True, max_jump=2)
    print(
        f"One hand: {seconds_for(hilo):.1f} s; two: {seconds_for(hilo, most_hands=2):.1f} s; "
        f"a person under cover: {seconds_for(person):.1f} s"
    )
