"""Writes docs/results.md and the README's pictures: `python -m benchmarks.results`.

It takes about an hour on two cores. Finished sections and runs are kept under runs/, and are not
redone until they are deleted.
"""

import argparse
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image

from benchmarks.ablations import ROUNDS, SEEDS, ablations, other_tables
from blackjack_agents import (
    Estimate,
    ceiling,
    compare,
    effects_of_removal,
    evaluate,
    index_plays,
    load,
)
from blackjack_agents.evaluation.probing import flips
from blackjack_agents.loading import SHIPPED
from blackjack_agents.players.counter import hilo_indices
from blackjack_agents.simulation.blocks import play_block
from blackjack_env import COUNT_SYSTEMS, Rules, Sight
from blackjack_env._support.files import write_atomically
from blackjack_env.game.chart import value_name
from blackjack_env.kernel.codes import FIRST_BET, FULL_SHARES
from blackjack_train.report import plots, tables

DOCS = Path("docs")
SEED = 2026
"""Its shoes played no part in training or in choosing any agent."""

INTRODUCTION = f"""# Results

Made by `python -m benchmarks.results`. The table is the default one, with bets of 1 to 12, unless
a row says otherwise. ± is one standard error over shoes. The shoes (seed {SEED}) played no part in
training or in choosing any agent. [Evaluation](evaluation.md) defines the figures.

| An agent that sees | is given |
|---|---|
| `basic` | its hand and the upcard |
| `cards` | those, the shoe's depth and each card as it falls; it must keep its own count |
| `count` | its hand, the upcard, the shoe's depth and the exact Hi-Lo count: what `hilo` is given |
| `composition` | those, and the unseen share of every rank, which is more than a person can track |
"""


def markdown(headings: Sequence[str], rows: Iterable[Sequence[object]], words: int = 1) -> str:
    ruler = ["---" if place < words else "--:" for place in range(len(headings))]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (headings, ruler, *rows))


def leaderboard(workers: int) -> str:
    names = ["ppo-composition", "ppo-count", "counter", "hilo", "ppo-memory", "basic", "ppo-basic"]
    strong = compare(names, 100_000_000, SEED, workers=workers)
    weak = compare(["soft-hard", "dealer", "random"], 5_000_000, SEED, workers=workers)
    best = ceiling(seed=SEED, states=3000, rounds=100_000_000)
    write_atomically(DOCS / "scores.png", plots.png(plots.scores(strong[:6], best.score)))

    results, hilo = [*strong, *weak], names.index("hilo")
    board, more = tables.leaderboard(results), tables.details(results)
    ratios = [
        f"{strong.difference(at, hilo).score_ratio:.3f}" if at < 5 and at != hilo else ""
        for at in range(len(results))
    ]
    rows = [
        [f"`{one[0]}`", *one[1:3], ratio, *one[3:], *other[1:4]]
        for one, other, ratio in zip(board.rows, more.rows, ratios, strict=True)
    ]
    headings = [*board.headings[:3], "over `hilo`'s", *board.headings[3:], *more.headings[1:4]]
    top = strong[0].score
    share = top.value / best.score.value
    share_error = share * np.hypot(top.se / top.value, best.score.se / best.score.value)
    gap = strong.difference(names.index("ppo-basic"), names.index("basic")).edge
    return f"""## Leaderboard

{strong[0].rounds:,} rounds each on the same shoes; {weak[0].rounds:,} for the last three.

{markdown(headings, rows, 2)}

**The ceiling**, perfect play with perfect bets, is a SCORE of {best.score:.1f}
and a flat-bet edge of {best.flat_edge * 100:+.3f} %. `ppo-composition` reaches
{100 * share:.0f} ± {100 * share_error:.0f} % of it. The ceiling stands for `optimal`,
which is too slow to simulate this precisely. `ppo-basic`'s edge less `basic`'s
is {gap * 100:+.4f} points."""


def on_payouts(workers: int) -> str:
    results = compare(SHIPPED, 10_000_000, SEED + 1, estimator="payout", workers=workers)
    rows = [
        [
            f"`{one.agent}`",
            f"{one.score:.1f}",
            f"{one.edge * 100:+.2f}",
            f"{abs(one.win_rate.value) / one.win_rate.se:.0f}",
        ]
        for one in results
    ]
    return f"""## On plain payouts

With no luck adjustment, on {results[0].rounds:,} rounds from seed {SEED + 1}.

{markdown(["agent", "SCORE", "edge, %", "standard errors from zero"], rows)}"""


def what_matters(workers: int) -> str:
    headings, rows, words = tables.sweep(ablations(workers=workers))
    return f"""## Ablations

The quick recipe, which sees `composition`, with one thing changed and nothing retuned. Each row is
the mean of training seeds {", ".join(map(str, SEEDS))}, with the 95% interval across them.
Each run is measured beside `hilo` on {ROUNDS:,} rounds of its own seed. With the count hidden there
is nothing to bet on, and with a shuffle every round nothing to count.

{markdown(headings, rows, words)}"""


def elsewhere(workers: int) -> str:
    rows = []
    for row in other_tables(workers=workers):
        measured = json.loads(Path(row.runs[0], "result.json").read_text())
        figures = [result["score"] for result in measured["results"]]
        ours, hilo, ratio = (
            Estimate(figure["value"], figure["se"])
            for figure in (*figures, measured["differences"][0]["score_ratio"])
        )
        rows.append([row.table, f"{ours:.1f}", f"{hilo:.1f}", f"{ratio:.2f}"])
    return f"""## At other tables

One run of the quick recipe at each, with nothing retuned, measured as above.

{markdown(["table", "SCORE", "`hilo`'s", "ratio"], rows)}"""


def learned_indices(workers: int) -> str:
    def by_play(plays: Iterable[Any]) -> dict[Any, list[str]]:
        found: dict[Any, list[str]] = {}
        for hand, upcard, count, above, _ in plays:
            found.setdefault((hand, upcard, above), []).append(f"{count:+}")
        return found

    sources = [by_play(plays) for plays in (index_plays(), flips(load("ppo-count")))]
    rows = [
        [
            hand,
            value_name(upcard),
            above.name.lower(),
            f"{count:+}",
            *(", ".join(one.get((hand, upcard, above), ["none"])) for one in sources),
        ]
        for hand, upcard, count, above, _ in hilo_indices(Rules())
    ]
    headings = ["hand", "upcard", "play, from the index up", "published", "solver", "`ppo-count`"]
    return f"""## The indices that `ppo-count` learned

Beside Don Schlesinger's Illustrious 18 and Fab 4. The agent is questioned with two-card hands at
each floored true count, with surrender masked for the rows about other plays.

{markdown(headings, rows, 3)}"""


def invented_count(workers: int) -> str:
    agent, seen, bets = load("ppo-memory"), [], []

    def watch(tables: Any, active: Any, actions: Any) -> None:
        betting = active[actions[active] >= FIRST_BET]
        pool = tables.unseen[betting]
        seen.append(FULL_SHARES - pool / pool.sum(axis=1, keepdims=True))
        bets.append(np.take(agent.settings.bets, actions[betting] - FIRST_BET))

    def like_hi_lo(weights: Any) -> Any:
        centred = weights - FULL_SHARES @ weights
        return centred / np.sqrt(FULL_SHARES @ centred**2 * 13 / 10)

    fits = []
    for block in range(10):
        seen.clear()
        bets.clear()
        play_block(agent, 200_000, SEED, block, "payout", watch)
        shortfalls = np.vstack(seen)[:, :9]  # the tens' follows from the rest
        slopes = np.linalg.lstsq(
            np.column_stack([shortfalls, np.ones(len(shortfalls))]), np.concatenate(bets)
        )[0]
        fits.append(like_hi_lo(np.append(slopes[:9], 0)))
    effects = like_hi_lo(np.array(effects_of_removal()))
    weights = {
        "`ppo-memory`": np.mean(fits, axis=0),
        "Hi-Lo": np.array(COUNT_SYSTEMS["hi-lo"].tags),
        "effects of removal": effects,
    }
    rows = [
        [
            name,
            *(f"{weight:+.2f}" for weight in row),
            f"{FULL_SHARES @ (like_hi_lo(row) * effects) * 1.3:.3f}",
        ]
        for name, row in weights.items()
    ]
    error = np.std(fits, axis=0, ddof=1).max() / np.sqrt(len(fits))
    ramped = evaluate("basic", 100_000_000, SEED, best_ramp=True, workers=workers)
    return f"""## The count that `ppo-memory` invented

Its implied weight for each rank comes from a regression of its bets on the cards gone from the
shoe, scaled like Hi-Lo's tags; standard errors are {error:.3f} or less. The last column is the
correlation with the effects of removal.

{markdown(["", *"A23456789T", "correlation"], rows)}

It plays basic strategy, so its fair rival is `basic` with the best Hi-Lo ramp, which scores
{ramped.score:.1f}."""


def animation() -> None:
    """A few rounds of ppo-composition, from its first large bet early in a shoe."""
    agent = load("ppo-composition")
    env = gym.make("CountingBlackjack-v0", render_mode="rgb_array", **agent.env_keywords)
    observation, _ = env.reset(seed=SEED)
    frames: list[Image.Image] = []
    while True:
        action, _ = agent.predict(observation)
        observation, _, over, _, _ = env.step(action)
        if frames or (action > FIRST_BET + 4 and Sight(observation[None]).depth[0] < 0.5):
            frames.append(Image.fromarray(np.asarray(env.render())).resize((640, 400)))
        if over and len(frames) > 20:
            break
        if over:
            observation, _ = env.reset()
    frames[0].save(
        DOCS / "table.gif", save_all=True, append_images=frames[1:], duration=1100, loop=0
    )


SECTIONS = (leaderboard, on_payouts, what_matters, elsewhere, learned_indices, invented_count)


def kept(section: Callable[[int], str], workers: int) -> str:
    path = Path("runs", "results", f"{section.__name__}.md")
    if not path.exists():
        write_atomically(path, section(workers))
    return path.read_text()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    workers = parser.parse_args().workers
    sections = [INTRODUCTION.strip(), *(kept(section, workers) for section in SECTIONS)]
    write_atomically(DOCS / "results.md", "\n\n".join(sections) + "\n")
    animation()
