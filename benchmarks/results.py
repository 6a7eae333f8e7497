"""Writes docs/results.md and its pictures: `python -m benchmarks.results`.

All of it takes some hours. To redo only some sections, name them, as in `leaderboard networks`.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image

from benchmarks import games, learning, networks
from benchmarks.measuring import SEED, Record, beside_counters, kept, markdown, shown
from blackjack_agents import Estimate, ceiling, compare, index_plays, load, share_of_perfect
from blackjack_agents.counters import hilo_indices
from blackjack_agents.evaluation.charting import flips
from blackjack_env import Rules, Sight
from blackjack_env.game.chart import value_name
from blackjack_env.kernel.codes import FIRST_BET
from blackjack_env.support.files import write_atomically
from blackjack_train.report import plots

DOCS = Path("docs")
TABLES = ("dqn-cards", "dqn-shaped", "dqn-composition", "dqn-count")
NETWORKS = ("ppo-payouts", "ppo-composition", "ppo-count", "ppo-memory", "ppo-basic")
CHARTS = ("invented", "counter-omega-ii-aces", "basic")
WEAK = ("soft-hard", "dealer", "random")
ROUNDS, FEW_ROUNDS = 100_000_000, 5_000_000
SOLVED = {"dqn-cards": 100_000, "dqn-shaped": 40_000}
"""Decisions, for the share of perfect."""

INTRODUCTION = f"""# Results

Made by `python -m benchmarks.results`, on an AMD EPYC virtual machine with both its
cores busy. The table is the default one, with bets of 1 to 12, unless a row says otherwise. ± is
one standard error over shoes. The shoes (seed {SEED}) played no part in training, in tuning or in
choosing any agent. [Evaluation](evaluation.md) defines the figures.

| An agent that sees | is given |
|---|---|
| `basic` | its hand and the upcard |
| `cards` | those, the shoe's depth and each card as it falls; it must keep its own count |
| `count` | its hand, the upcard, the shoe's depth and the exact Hi-Lo count: what `hilo` is given |
| `composition` | those, and the unseen share of every rank, which is more than a person can track |

An agent that learned from **payouts** had wins and losses alone. One that learned from the
**shaped** reward had [a solver's help](evaluation.md#luck-adjustment). `hilo` is the counter of the
books, with 22 indices. `counter` has every index that the solver finds, and is the stronger
baseline."""


@kept
def measured(names: tuple[str, ...], rounds: int) -> list[Record]:
    return beside_counters(names, rounds)


@kept
def share(name: str, decisions: int) -> tuple[float, float]:
    found = share_of_perfect(name, decisions, SEED)
    return found.value, found.se


@kept
def best_score(rounds: int) -> tuple[float, float]:
    found = ceiling(seed=SEED, rounds=rounds).score
    return found.value, found.se


def _about(name: str) -> list[str]:
    agent = load(name)
    reward = getattr(agent, "training", {}).get("settings", {}).get("reward")
    reward = "payout" if name == "invented" else reward
    source = {"payout": "payouts", "luck-adjusted": "shaped", None: ""}[reward]
    return [f"`{name}`", agent.settings.observation, source]


def leaderboard() -> str:
    records = measured(TABLES, ROUNDS) + measured(WEAK, FEW_ROUNDS)[:-2]
    records += measured(NETWORKS, ROUNDS)[:-2] + measured(CHARTS, ROUNDS)[:-2]
    records.sort(key=lambda record: -record["score"][0])
    rows = [
        [
            *_about(one["agent"]),
            shown(one["score"], ".1f"),
            shown(one["over hilo"]) if one["score"][0] > 0 and one["agent"] != "hilo" else "",
            shown(one["win"], "+.3f"),
            shown(one["edge"], "+.3f"),
            shown(one["sd"]),
            f"{one['bet']:.2f}",
        ]
        for one in records
    ]
    scores = {one["agent"]: Estimate(*one["score"]) for one in records}
    shares = {name: Estimate(*share(name, decisions)) for name, decisions in SOLVED.items()}
    best = Estimate(*best_score(ROUNDS))
    ceilings = {name: _quotient(scores[name], shares[name]) for name in SOLVED}
    perfect = [
        [f"`{name}`", f"{SOLVED[name]:,}", f"{shares[name] * 100:.2f}", f"{ceilings[name]:.1f}"]
        for name in SOLVED
    ]
    bars: Any = [  # of a win rate, the plot needs only the sign, which is the SCORE's
        SimpleNamespace(agent=name, score=one, win_rate=one)
        for name, one in scores.items()
        if one.value > 0
    ]
    write_atomically(DOCS / "scores.png", plots.png(plots.scores(bars, best)))
    headings = [
        "agent",
        "sees",
        "learned from",
        "SCORE",
        "over `hilo`'s",
        "win in 100 rounds",
        "edge, %",
        "SD",
        "average bet",
    ]
    return f"""## Leaderboard

{ROUNDS:,} rounds each on the same shoes; {FEW_ROUNDS:,} for the last three. A win is in units.

{markdown(headings, rows, 3)}

![SCORE of each agent, and of perfect play](scores.png)

## The ceiling

The best SCORE that any plays and bets can have is **{best:.1f}**, by
[`ceiling`](agents.md#the-solver) on the same shoes. An agent's SCORE divided by its
[share of perfect](evaluation.md#share-of-perfect) gives a check.
`dqn-shaped` plays to win the most, whatever the risk.

{markdown(["agent", "decisions solved", "share of perfect, %", "ceiling"], perfect)}"""


def _quotient(top: Estimate, bottom: Estimate) -> Estimate:
    value = top.value / bottom.value
    return Estimate(value, value * float(np.hypot(top.se / top.value, bottom.se / bottom.value)))


@kept
def paid(names: tuple[str, ...], rounds: int) -> list[list[str]]:
    return [
        [f"`{one.agent}`", f"{rounds / 1e6:g}M", f"{one.score:.1f}", f"{one.edge * 100:+.2f}"]
        for one in compare(names, rounds, SEED + 1, estimator="payout")
    ]


def on_payouts() -> str:
    rows = paid((*TABLES, "counter", "hilo"), 20_000_000)
    return f"""## On plain payouts

The strongest agents, with no luck adjustment, on shoes from seed {SEED + 1}.

{markdown(["agent", "rounds", "SCORE", "edge, %"], rows)}"""


def learned_indices() -> str:
    def by_play(plays: Iterable[Any]) -> dict[Any, list[str]]:
        found: dict[Any, list[str]] = {}
        for hand, upcard, count, above, _ in plays:
            found.setdefault((hand, upcard, above), []).append(f"{count:+}")
        return found

    sources = by_play(index_plays()), by_play(flips(load("dqn-count")))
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
    headings = ["hand", "upcard", "play, from the index up", "published", "solver", "`dqn-count`"]
    return f"""## The indices that `dqn-count` learned

Beside Don Schlesinger's Illustrious 18 and Fab 4. An agent is questioned at each floored true
count. Where it would surrender or double, the other plays come from hands on which it cannot. It is
asked at the smallest bet; with more at stake, it waits longer to double or split.

{markdown(headings, rows, 3)}"""


def animation() -> None:
    """A few rounds of dqn-composition, from its first large bet early in a shoe."""
    agent = load("dqn-composition")
    env = gym.make("CountingBlackjack-v1", render_mode="rgb_array", **agent.env_keywords)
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


SECTIONS = {
    "leaderboard": leaderboard,
    "payouts": on_payouts,
    "networks": networks.section,
    "recipes": learning.recipes,
    "effects": learning.learned_effects,
    "elsewhere": learning.elsewhere,
    "indices": learned_indices,
    "games": games.section,
}


def by_heading(text: str) -> dict[str, str]:
    return {part.partition("\n")[0]: part.strip() for part in re.split(r"(?m)^(?=## )", text)[1:]}


if __name__ == "__main__":
    named = sys.argv[1:]
    page = by_heading((DOCS / "results.md").read_text()) if named else {}
    for name in named or SECTIONS:
        page |= by_heading(SECTIONS[name]())
    write_atomically(DOCS / "results.md", "\n\n".join([INTRODUCTION, *page.values()]) + "\n")
    if not named:
        animation()
