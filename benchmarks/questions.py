"""How the grade's questions were drawn. `python -m benchmarks.questions FILE` draws them again.

Each part's questions are drawn, with replacement, from a pool of real decisions. Some are drawn as
often as they come up. The rest are drawn in proportion to what basic strategy loses on them, since
those are the ones that tell good players apart. A weight undoes that preference.
"""

import gzip
import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from blackjack_agents.language.grading import IN_A_PART, Drawn
from blackjack_agents.language.questions import PARTS, Walk
from blackjack_env.support.files import write_atomically

SEED = 1962

POOL = 40_000

SPACING = {"play": 1, "counted-play": 4, "bets": 4, "house-rules": 1}
"""The pool has one decision in so many, where neighbours share a shoe and so are alike."""

SHARE_BY_LOSS = {"play": 0.2, "counted-play": 0.5, "bets": 0.5, "house-rules": 0.5}


def pool_of(walk: Walk, size: int) -> Iterator[Walk]:
    spacing = SPACING[walk.part]
    return itertools.islice(walk.decisions(), 0, size * spacing, spacing)


def basic_loss(walk: Walk) -> float:
    """Up to a factor. A flat bettor misses an edge that starts at a true count of about 1."""
    if PARTS[walk.part].asks_for_bets:
        return float(max(walk.env.tables.outcome.true_count.item() - 1, 0))
    values = walk.question().values
    return max(values.values()) - values[walk.basic_play()]


def draw(part: str, seed: int, pool: int = POOL, size: int = IN_A_PART) -> list[Drawn]:
    first_pass = Walk(part, seed, {})
    losses = np.array([basic_loss(walk) for walk in pool_of(first_pass, pool)])
    chances = (1 - SHARE_BY_LOSS[part]) / pool + SHARE_BY_LOSS[part] * losses / losses.sum()
    places = np.random.default_rng(seed).choice(pool, size, p=chances).tolist()

    # Regret in a round = SPACING * (the sum of the pool's regrets) / rounds, and one draw's
    # regret / chance is an unbiased estimate of that sum.
    weights = SPACING[part] / first_pass.rounds / chances
    second_pass, wanted = enumerate(pool_of(Walk(part, seed, {}), pool)), set(places)
    questions = {place: walk.question() for place, walk in second_pass if place in wanted}
    return [Drawn(questions[place], float(weights[place])) for place in places]


if __name__ == "__main__":
    lines = [
        json.dumps(vars(question) | {"weight": weight})
        for place, part in enumerate(PARTS)
        for question, weight in draw(part, SEED + place)
    ]
    content = gzip.compress("\n".join(lines).encode(), mtime=0)
    write_atomically(Path(sys.argv[1]), content, overwrite=False)
