"""The section of docs/results.md on a game for which nobody has printed a chart."""

import warnings

from benchmarks.measuring import SEED, SEEDS, Record, kept, markdown, shown, trained
from blackjack_agents import basic_chart, compare, load, round_value
from blackjack_agents.evaluation.charting import chart_at, hands_met
from blackjack_env import Rules
from blackjack_env.game.chart import as_codes

TABLE: Record = {"charlie": 5, "penetration": 0}
ROUNDS = 10_000_000


def folders() -> list[str]:
    return [trained("dqn-shaped", seed, **TABLE)["folder"] for seed in SEEDS]


@kept
def edges_at_charlie() -> list[tuple[float, float]]:
    with warnings.catch_warnings(action="ignore"):  # that the printed chart does not cover it
        results = compare([*folders(), "counter", "basic"], ROUNDS, SEED, bets=[1])
    return [(100 * one.edge.value, 100 * one.edge.se) for one in results]


def differences() -> list[list[str]]:
    """Where the first seed leaves the printed chart, and where the solver does."""
    printed, exact = basic_chart(), basic_chart(**TABLE)
    learned, rows = as_codes(chart_at(load(folders()[0]), 0)), []

    def changes(hand: str, plays: dict[str, str]) -> str:
        usual, short = printed[hand.split(",")[0]], "short" in hand
        hits = {upcard for upcard, code in usual.items() if code[-1] in "hH"}
        upcards: dict[str, list[str]] = {}
        for upcard, code in plays.items():
            if (code == "H" and upcard not in hits) if short else code != usual[upcard]:
                upcards.setdefault(code, []).append(upcard)
        return "; ".join(f"{code} against {' '.join(some)}" for code, some in upcards.items())

    for hand in hands_met(Rules(**TABLE)):
        if any(both := [changes(hand, chart[hand]) for chart in (learned, exact)]):
            rows.append(
                [hand, both[0] or "none", "the same" if both[0] == both[1] else both[1] or "none"]
            )
    return rows


def section() -> str:
    names = [f"`dqn-shaped`, seed {seed}" for seed in SEEDS]
    names += ["`counter`, whose chart is the solver's", "`basic`, the printed chart"]
    rows = [
        [name, shown(edge, "+.4f")] for name, edge in zip(names, edges_at_charlie(), strict=True)
    ]
    rows.insert(0, ["perfect play, exactly", f"{100 * round_value(**TABLE):+.4f}"])
    return f"""## A game with no chart

Five cards without a bust win at once, and the shoe is fresh every round. Each run is
`blackjack-rl train --recipe dqn-shaped --charlie 5 --penetration 0`, with nothing retuned, and is
measured on {ROUNDS:,} rounds at a bet of 1.

{markdown(["player", "edge, %"], rows)}

It learned to go for the fifth card. Here is each place where the first seed leaves the printed
chart, in [a chart's codes](formats.md#charts). A hand of four cards is "1 short", and one of three
"2 short".

{markdown(["hand", "its changes", "the solver's"], differences(), 3)}"""
