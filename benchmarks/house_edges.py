"""Simulates basic strategy under every rule set in tests/reference/house_edges.csv.

Run it as `python -m benchmarks.house_edges`. It also checks the other reference files that need
long runs. `--only` picks one check.
"""

import argparse
import math
import sys
import warnings

from blackjack_agents import evaluate, round_value
from blackjack_env import Rules
from tests.helpers import reference, reference_rules, reference_slack, rule_edges, spread_of_hands

PRECISION = 0.003 * 1.96
"""For a standard error of 0.003 points."""

KNOWN_TO_DIFFER = Rules(
    decks=1, penetration=24 / 52, hit_soft_17=True, surrender="none", hole_card="none"
)
"""The one row that may be out: see docs/evaluation.md."""


def house_edges(workers: int) -> bool:
    gaps, errors, outside, failed = [], [], 0, []
    for line, row in enumerate(reference("house_edges.csv"), start=2):
        rules, published = reference_rules(row), float(row["house_edge_pct"])
        for rerun in (False, True):  # one that is out gets a longer run on other shoes
            result = evaluate(
                "basic",
                seed=line + 1000 * rerun,
                rules=rules,
                precision=PRECISION / (1 + rerun),
                workers=workers,
            )
            edge = result.edge * -100
            holds = abs(edge.value - published) <= 3 * edge.se + reference_slack(row)
            print(
                f"{edge:+.4f} against {published:+.4f} {'ok ' if holds else 'OUT'} {rules}",
                flush=True,
            )
            if holds:
                break
            outside += not rerun
        else:
            failed.append(rules)
        gaps.append(abs(edge.value - published))
        errors.append(edge.se)
    print(
        f"{len(gaps) - len(failed)} of {len(gaps)} rule sets hold, "
        f"{outside - len(failed)} after a rerun. "
        f"Largest standard error {max(errors):.4f}; "
        f"mean gap {sum(gaps) / len(gaps):.4f}, largest {max(gaps):.4f}."
    )
    return set(failed) <= {KNOWN_TO_DIFFER}


def hilo_results(workers: int) -> bool:
    """Those figures are for any whole bet within the spread, and half-deck estimates."""
    distances = []
    for row in reference("hilo_results.csv"):
        table = {
            "hit_soft_17": row["hit_soft_17"] == "true",
            "surrender": row["surrender"],
            "penetration": int(row["cards_before_shuffle"]) / 312,
            "deck_resolution": 0.5,
        }
        bets = range(1, int(row["spread"].split("-")[1]) + 1)
        score = evaluate("hilo", 20_000_000, bets=bets, workers=workers, **table).score
        flat = evaluate("hilo", 10_000_000, bets=[1], workers=workers, **table).edge * 100
        for ours, name, error in (
            (score, "score", "score_se"),
            (flat, "flat_edge_pct", "flat_edge_se"),
        ):
            distances.append(
                (ours.value - float(row[name])) / math.hypot(ours.se, float(row[error]))
            )
            print(
                f"{name} {ours:.3f} against {row[name]}: {distances[-1]:+.1f} se",
                table,
                row["spread"],
                flush=True,
            )
    furthest = max(map(abs, distances))
    print(f"hilo: the furthest of {len(distances)} figures is {furthest:.1f} combined errors out.")
    return bool(furthest <= 3)


def house_rules(workers: int) -> bool:
    warnings.filterwarnings("ignore", ".*printed chart")
    holds = []
    for seed, (rules, row) in enumerate(rule_edges()):
        edge = evaluate("basic", 40_000_000, seed, rules=rules, workers=workers).edge * -100
        best = -100 * round_value(rules=rules)
        chart, optimal = (float(row[f"{play}_house_edge_pct"]) for play in ("chart", "optimal"))
        holds.append(
            abs(edge.value - chart) <= 3 * edge.se + 0.002 and abs(best - optimal) <= 0.005
        )
        print(
            f"chart {edge:+.4f} against {chart:+.4f}; solver {best:+.4f} against {optimal:+.4f} "
            f"{'ok ' if holds[-1] else 'OUT'} {row['change']}, {rules.decks} decks",
            flush=True,
        )
    return all(holds)


def two_hands(workers: int) -> bool:
    gaps = []
    for seed, row in enumerate(reference("two_hands.csv")):
        ours = spread_of_hands(row, 40_000_000, seed, workers)
        for figure, name in zip(ours, ("computed_variance", "computed_covariance"), strict=True):
            if row[name]:
                gaps.append(abs(figure - float(row[name])))
                print(f"{name} {figure:.4f} against {row[name]}", flush=True)
    return bool(max(gaps) <= 0.003)


if __name__ == "__main__":
    checks = {one.__name__: one for one in (house_edges, hilo_results, house_rules, two_hands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--only", choices=checks)
    options = parser.parse_args()
    chosen = [checks[options.only]] if options.only else checks.values()
    passed = [check(options.workers) for check in chosen]
    sys.exit(not all(passed))
