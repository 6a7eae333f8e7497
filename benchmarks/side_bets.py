"""What the usual recipe wins on each side bet, beside `counter` and perfect counting.

`python -m benchmarks.side_bets` prints the table of docs/side-bets.md, in about five minutes.
"""

import tempfile
from typing import Any

from benchmarks.measuring import markdown
from blackjack_agents import compare
from blackjack_train import train

TRAINING_SEED, SEED, ROUNDS = 11, 12, 10_000_000
TWO_DECKS = {"decks": 2, "penetration": 0.72, "hit_soft_17": True}
TABLES: dict[str, dict[str, Any]] = {
    "lucky-ladies": TWO_DECKS | {"side_pays": "1000/200/25/10/4"},
    **dict.fromkeys(("buster", "bust-it", "lucky-lucky", "over-13"), TWO_DECKS),
    "21+3": {},
}


def row(name: str, table: dict[str, Any]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        agent = train(out=folder, seed=TRAINING_SEED, side_bet=name, **table)
    results = compare([agent, "counter", "perfect-side-bets"], ROUNDS, SEED, workers=2)
    return [f"`{name}`", *(f"{one.side_win_rate * 100:.3f}" for one in results)]


if __name__ == "__main__":
    rows = [row(*one) for one in TABLES.items()]
    print(markdown(["Bet", "The learner", "`counter`", "Perfect"], rows))
