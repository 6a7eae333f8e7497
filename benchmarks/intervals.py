"""The percentage of 400 seeds in which each 95% interval that is given covers the truth."""

import itertools
import math
from collections import defaultdict

from blackjack_agents import Comparison, Estimate, compare, load

SEEDS, TRUE_ROUNDS = 400, 60_000_000
ROUNDS = (100, 300, 1_000, 10_000, 18_000, 30_000, 150_000)


def figures(comparison: Comparison) -> dict[str, Estimate]:
    gap = comparison.difference(1)
    found = {f"difference {name}": getattr(gap, name) for name in gap._fields[2:]}
    for one in comparison:
        own = {
            name: getattr(one, name) for name in ("win_rate", "edge", "score", "n0", "sd_estimate")
        }
        own |= {"trip's ruin": one.risk_of_ruin(150, 2000)}
        if one.agent == "hilo":  # for a loser these are certain, or infinite
            own |= {"ruin": one.risk_of_ruin(1000), "bankroll": one.bankroll_for(0.05)}
        for row in (row for row in one.by_count if row.count in (-8, -4, 0, 4, 8)):
            own |= {f"edge at {row.count}": row.edge, f"frequency of {row.count}": row.frequency}
        found |= {f"{one.agent} {name}": figure for name, figure in own.items()}
    return found


if __name__ == "__main__":
    agents = [load("hilo"), load("basic")]
    truth = figures(compare(agents, TRUE_ROUNDS, seed=10_000))
    for estimator, rounds in itertools.product(("luck-adjusted", "payout"), ROUNDS):
        covers = defaultdict(list)
        for seed in range(SEEDS):
            for name, figure in figures(compare(agents, rounds, seed, estimator=estimator)).items():
                if figure.has_interval and math.isfinite(truth[name].value):
                    covers[name].append(
                        figure.interval[0] <= truth[name].value <= figure.interval[1]
                    )
        shares = {
            name: 100 * sum(hits) / len(hits) for name, hits in covers.items() if len(hits) > 100
        }
        odd = {name: round(share, 1) for name, share in shares.items() if not 92 <= share <= 98}
        span = (
            f"{min(shares.values()):.1f} to {max(shares.values()):.1f}" if shares else "none given"
        )
        print(
            f"{estimator}, {rounds:,} rounds: {len(shares)} figures, {span}", odd or "", flush=True
        )
