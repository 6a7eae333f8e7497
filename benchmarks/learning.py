"""The sections of docs/results.md on how the table of hands learns."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks.measuring import (
    SEED,
    SEEDS,
    Record,
    beside_counters,
    kept,
    markdown,
    shown,
    trained,
)
from blackjack_agents import compare, effects_of_removal, load
from blackjack_agents.players.learned.table_agent import hand_table_of
from blackjack_env.kernel.codes import FULL_SHARES
from blackjack_env.support.files import write_atomically
from blackjack_train import TableDQN, make_vec_env
from blackjack_train.report import plots
from blackjack_train.training.run import Run

RUNS: list[tuple[str, Record, int]] = [
    ("dqn-cards", {"steps": 3_000_000}, 22_000_000),
    ("dqn-cards", {}, 60_000_000),
    ("dqn-cards, no peek term", {}, 30_000_000),
    ("dqn-cards", {"steps": 1_500_000_000}, 60_000_000),
    ("dqn-count", {}, 20_000_000),
    ("dqn-count", {"steps": 500_000_000}, 20_000_000),
]
"""A recipe, a change to it, and the rounds that bring a ratio's error to 0.007 or less."""
ELSEWHERE: dict[str, Record] = {
    "`downtown`": {"rules": "downtown"},
    "`european`": {"rules": "european"},
    "three other players": {"other_players": 3},
    "two hands": {"hands": 2},
}
ELSEWHERE_ROUNDS = 4_000_000
MANY_SEEDS, FEW_STEPS, FEW_ROUNDS = range(101, 121), 5_000_000, 1_000_000
VALUES = "A23456789T"


@kept
def over_seeds(recipe: str, rounds: int, **changes: Any) -> list[Record]:
    return beside_counters([trained(recipe, seed, **changes)["folder"] for seed in SEEDS], rounds)


@kept
def short_run(seed: int) -> Record:
    env = make_vec_env(
        "CountingBlackjack-v1", 1024, observation="cards", episode="shoe", infos=False
    )
    model = TableDQN("TablePolicy", env, curved=True, seed=seed).learn(FEW_STEPS)
    both = compare([model.agent(), "hilo"], FEW_ROUNDS, SEED + seed)
    ratio = both.difference(0, baseline=1).score_ratio
    return {"over hilo": (ratio.value, ratio.se), "bet": both[0].average_bet}


def recipes() -> str:
    rows = []
    for recipe, changes, rounds in RUNS:
        *ours, counter, _ = over_seeds(recipe, rounds, **changes)
        runs = [trained(recipe, seed, **changes) for seed in SEEDS]
        steps = Run.open(Path(runs[0]["folder"])).recipe.steps
        most = {key: max(run[key] for run in runs) for key in ("seconds", "megabytes")}
        cost = f"{steps / 1e6:g}M", f"{most['seconds']:.0f}", f"{most['megabytes']:.0f}"
        ratios = (shown(one["over hilo"]) for one in (*ours, counter))
        name, comma, change = recipe.partition(",")
        rows.append([f"`{name}`{comma}{change}", *cost, *ratios, f"{rounds / 1e6:g}M"])
    headings = ["recipe", "steps", "CPU s", "MB", "first seed", "second", "third", "`counter`"]
    write_atomically(Path("docs", "curves.png"), plots.png(_curves()))
    short = sorted((short_run(seed) for seed in MANY_SEEDS), key=lambda run: run["over hilo"])
    worst, best = (shown(short[at]["over hilo"], ".2f") for at in (0, -1))
    bets = [run["bet"] for run in short]
    return f"""## The recipes, over seeds

SCORE over `hilo`'s on the same shoes, for three seeds that played no part in tuning. Time and peak
memory are the worst of the three. The ablation leaves out
[the peek's term](training.md#the-update). The longest runs are those of the shipped agents, which
have the first seed. `dqn-composition` learns just what `dqn-cards` does.

{markdown([*headings, "rounds"], rows)}

![Learning curves](curves.png)

Each line is a seed.
A point is the agent as it stood, on shoes that it does not train on, ± one error.

On {len(short)} more seeds of {FEW_STEPS / 1e6:g}M steps, `dqn-cards` has from {worst} to {best}
times `hilo`'s SCORE, and an average bet from {min(bets):.1f} to {max(bets):.1f}."""


def _curves() -> Figure:
    lines = {
        "dqn-cards": "from the cards that fall",
        "dqn-count": "the same, seeing only the count",
    }
    figure = Figure((7, 3.8), layout="constrained")
    axes = figure.subplots()
    for place, (recipe, label) in enumerate(lines.items()):
        for seed in SEEDS:
            curve = Run.open(Path(trained(recipe, seed)["folder"])).read_curve()
            points = np.array([(one.steps / 1e6, one.score, one.score_se) for one in curve]).T
            named = label if seed == SEEDS[0] else None
            axes.errorbar(*points, color=plots.colour(place), marker=".", linewidth=1, label=named)
    *_, counter, hilo = over_seeds(RUNS[1][0], RUNS[1][2])
    for rival, style in ((counter, "--"), (hilo, ":")):
        axes.axhline(rival["score"][0], color=plots.GREY, linestyle=style, label=rival["agent"])
    axes.set(xscale="log", xlabel="millions of steps", ylabel="SCORE", ylim=(-15, 60))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(frameon=False, ncols=3, loc="outside lower center", fontsize="small")
    return figure


@kept
def at_table(**table: Any) -> list[Record]:
    return beside_counters([trained("dqn-cards", SEEDS[0], **table)["folder"]], ELSEWHERE_ROUNDS)


def elsewhere() -> str:
    rows = []
    for name, table in ELSEWHERE.items():
        results = at_table(**table)
        scores = (shown(one["score"], ".1f") for one in reversed(results))
        rows.append([name, *scores, shown(results[0]["over counter"])])
    headings = ["table", "`hilo`'s SCORE", "`counter`'s", "`dqn-cards`'", "over `counter`'s"]
    return f"""## At other tables

One run of the recipe `dqn-cards` at each table, with nothing retuned.
Each is measured on {ELSEWHERE_ROUNDS:,} rounds.

{markdown(headings, rows)}"""


def learned_effects() -> str:
    exact = np.array(effects_of_removal())
    exact = 100 * (exact - FULL_SHARES @ exact)
    # Each run has the steps, and then the ten effects, at each point of its curve.
    runs = np.array([trained("dqn-cards", seed)["effects"] for seed in SEEDS])
    steps, effects = runs[0, :, 0], 100 * runs[..., 1:]
    write_atomically(Path("docs", "effects.png"), plots.png(_converging(steps, effects, exact)))

    shipped: Any = hand_table_of(load("dqn-cards"))
    weights = {
        "the solver": exact,
        "`dqn-cards`": 100 * shipped.effects_of_removal(),
        "its recipe, over three seeds": effects[:, -1].mean(axis=0),
    }
    rows = [[name, *(f"{one:+.3f}" for one in row)] for name, row in weights.items()]
    errors = effects[:, -1].std(axis=0, ddof=1) / np.sqrt(len(SEEDS))
    rows.append(["± across them", *(f"{one:.3f}" for one in errors)])
    return f"""## The effects of removal that it learned

How the value of a round moves, in percentage points, when one card leaves a full shoe. Each row is
centred on zero. The agents' figures are fitted over whole shoes, and they include insurance.
No seed is further than {np.abs(effects[:, -1] - exact).max():.3f} from the solver for any card.

{markdown(["", *VALUES], rows)}

![Each card's learned effect, as training goes on](effects.png)

Each colour is a card, with a line for each seed. The solver's effects are dotted."""


def _converging(steps: Any, effects: Any, exact: Any) -> Figure:
    figure = Figure((7, 4.2), layout="constrained")
    axes = figure.subplots()
    for card, value in enumerate(VALUES):
        colour = f"C{card}"
        axes.plot(steps / 1e6, effects[..., card].T, color=colour, linewidth=1)
        axes.axhline(exact[card], color=colour, linestyle=":", linewidth=1)
        beside = 1.01 + 0.025 * (card % 2)  # so that close neighbours do not overlap
        axes.text(
            beside,
            exact[card],
            value,
            color=colour,
            va="center",
            transform=axes.get_yaxis_transform(),
        )
    axes.set(xscale="log", xlabel="millions of steps", ylabel="effect of removal, points")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    return figure
