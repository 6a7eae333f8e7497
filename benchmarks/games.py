"""Free Bet and Spanish 21: the learner beside the solver and the published counts.

`python -m benchmarks.games` writes the charts that other players at those tables follow.
"""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle

from benchmarks.measuring import SEED, SEEDS, Record, kept, markdown, shown, trained
from blackjack_agents import compare, effects_of_removal, evaluate, load, round_value
from blackjack_agents.evaluation import charting
from blackjack_agents.formats.counter_export import chart_csv
from blackjack_agents.loading import BUILT_IN
from blackjack_agents.players.learned.table_agent import hand_table_of
from blackjack_agents.solver.strategy import solved_chart
from blackjack_env import Rules
from blackjack_env.game.basic_strategy import VARIANTS
from blackjack_env.game.chart import UPCARDS, by_kind, code_of, completed
from blackjack_env.support.files import write_atomically
from blackjack_train.report import plots

GAMES = {"free-bet": "Free Bet", "spanish-21": "Spanish 21"}
USUAL_BETS = 1, 2, 3, 4, 6, 8, 10, 12
SPREADS = {
    "1 to 12": USUAL_BETS,
    "1 to 30": (*USUAL_BETS, 16, 20, 25, 30),
    "1 to 12, or sit out": (0, *USUAL_BETS),
}
COUNTERS = [name for name in BUILT_IN if name.startswith("counter-")]
ROUNDS = 10_000_000


def _learner(game: str, bets: tuple[int, ...] = USUAL_BETS) -> Any:
    return load(trained("dqn-cards", SEEDS[0], rules=game, bets=bets)["folder"])


@kept
def _flat_edges(game: str) -> list[tuple[float, float]]:
    flat: Record = {"rules": game, "penetration": 0, "bets": (1,)}
    agents = load(trained("dqn-cards", SEEDS[0], **flat)["folder"]), "basic", "dealer"
    edges = (one.edge * 100 for one in compare(agents, ROUNDS, SEED, **flat))
    return [(edge.value, edge.se) for edge in edges]


@kept
def _scores(game: str, spread: str) -> Record:
    found = compare([_learner(game, SPREADS[spread]), *COUNTERS], ROUNDS, SEED, workers=2)
    best = max(range(1, len(found)), key=lambda at: found[at].score.value)
    figures = found[0].score, found[best].score, found.difference(0, best).score
    return {"best": found[best].agent, "scores": [(one.value, one.se) for one in figures]}


def _effects(game: str) -> list[list[str]]:
    table: Any = hand_table_of(_learner(game))
    exact = np.array(effects_of_removal(game))
    exact -= Rules.of(game).one_deck.shares @ exact
    rows = {"the solver": exact, "the learner": table.effects_of_removal()}
    return [[GAMES[game], who, *(f"{100 * one:+.3f}" for one in rows[who])] for who in rows]


def _draw_chart(game: str) -> None:
    """The learner's, with the solver's play in each cell where the first choices differ."""
    agent, rules = _learner(game), Rules.of(game)
    ours, met = charting.chart_at(agent, charting.neutral_count(agent)), charting.hands_met(rules)
    exact = completed(solved_chart(rules))
    by_count = evaluate(agent, 1_000_000, SEED).by_count
    bets = {row.count: row.average_bet for row in by_count if row.frequency.value > 0.002}
    figure = plots.strategy_chart(f"{GAMES[game]}, as learned from payouts", ours, met, bets)
    panels = {axes.get_label(): axes for axes in figure.axes}
    for kind, hands in by_kind(met).items():
        for (y, row), (x, upcard) in itertools.product(
            enumerate(hands.values()), enumerate(UPCARDS)
        ):
            learned, solved = (code_of(chart[row, upcard])[0] for chart in (ours, exact))
            if learned != solved:
                panels[kind].texts[len(UPCARDS) * y + x].set(text=f"{learned}/{solved}", size=7)
                panels[kind].add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, zorder=3))
    write_atomically(Path("docs", f"{game}.png"), plots.png(figure))


def section() -> str:
    edges = [
        [
            title,
            f"{100 * round_value(rules=game):.4f}",
            *(shown(edge, ".4f") for edge in _flat_edges(game)),
        ]
        for game, title in GAMES.items()
    ]
    scores = []
    for (game, title), spread in itertools.product(GAMES.items(), SPREADS):
        found = _scores(game, spread)
        figures = [shown(pair, ".1f") for pair in found["scores"]]
        scores.append([title, spread, f"`{found['best']}`", *figures])
    for game in GAMES:
        _draw_chart(game)
    effects = [row for game in GAMES for row in _effects(game)]
    return f"""## Free Bet and Spanish 21

These are the presets `free-bet` and `spanish-21`: six decks, H17, and 75% dealt. The learner is
the recipe `dqn-cards`, trained once for each row from payouts alone, with nothing retuned.
Each figure is from {ROUNDS:,} rounds.

**Playing.** The edge in %, at a flat bet and with a fresh shoe for each round.

{markdown(["game", "exact optimum", "the learner", "`basic`", "`dealer`"], edges)}

**Beating the game.** A game is beaten where SCORE is above zero. For scale, `hilo` has about 33 at
ordinary blackjack. The best counter is the best of {len(COUNTERS)} built-in ones on these shoes,
each with the solver's chart and indices for the game.

{markdown(["game", "bets", "best counter", "learner's SCORE", "counter's", "lead"], scores, 3)}

With bets of 1 to 12, Spanish 21 can be beaten, and Free Bet at best breaks even. Free Bet needs a
wider spread, or a player who sits out the bad shoes.

**The count.** The effect of removing one card from a full shoe, in percentage points. In both games
an ace matters two or three times as much as a ten, where Hi-Lo counts them alike.

{markdown(["game", "", *"A23456789T"], effects, 2)}

**The chart.** These are the learner's plays in a neutral shoe. Where the solver's play differs, the
cell is outlined and has both: `S/H` means that the learner stands and the solver hits. Those cells
are close calls, or hands too rare to learn, such as a soft total of six cards. The first table
shows what they cost in all.

![The learner's chart for Free Bet](free-bet.png)

![The learner's chart for Spanish 21](spanish-21.png)"""


def other_players_charts() -> dict[str, str]:
    """The solver's chart for each game, as the text of a file in VARIANTS."""
    files = {}
    for game in GAMES:
        for name, hit_soft_17 in {"h17": True, "s17": False}.items():
            rules = Rules.of(game, hit_soft_17=hit_soft_17)
            files[f"{game}-{name}.csv"] = chart_csv(solved_chart(rules), rules)
    return files


if __name__ == "__main__":
    for name, text in other_players_charts().items():
        (VARIANTS / name).write_text(text)
