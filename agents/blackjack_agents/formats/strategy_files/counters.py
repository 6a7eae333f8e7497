"""Counter files: TOML that ties a chart to a count, its indices and a ramp."""

from pathlib import Path
from typing import Any

from blackjack_agents.agent import Agent
from blackjack_agents.formats.strategy_files.charts import COLUMNS, read_chart, upcard_in
from blackjack_agents.formats.strategy_files.sheets import Cell, headed_table, read_sheets
from blackjack_agents.formats.strategy_files.vocabulary import action_in, hand_rows
from blackjack_agents.indices import ALL_COUNTS, IndexPlay
from blackjack_agents.players.chart import ChartAgent
from blackjack_agents.players.counter import Counter
from blackjack_env._support import checks
from blackjack_env._support.files import blamed_on, read_toml
from blackjack_env.engine.policy import Ramp
from blackjack_env.game.basic_strategy import basic_strategy
from blackjack_env.game.chart import HAND_NAMES
from blackjack_env.game.settings import COUNTING, Settings
from blackjack_env.kernel.codes import ACE, Action

_INDEX_COLUMNS = {
    "hand": COLUMNS["hand"],
    "upcard": COLUMNS["upcard"],
    "index": ("count",),
    "at or above": ("above",),
    "below": (),
}


def read_counter(path: Path, name: str, settings: Settings) -> Agent:
    """With no chart it plays basic strategy, and with no ramp it gets the best one."""
    fields = read_toml(path)
    with blamed_on(path):
        checks.known_names("counter setting", fields, ("chart", "indices", "ramp", *COUNTING))
        settings = settings.changed(**{key: fields[key] for key in COUNTING if key in fields})
        files = {
            key: _beside(path, key, fields[key]) for key in ("chart", "indices") if key in fields
        }
        ramp = _checked_ramp(fields["ramp"]) if "ramp" in fields else None
    chart = basic_strategy(settings.rules)
    if "chart" in files:
        chart = read_chart(files["chart"], read_sheets(files["chart"]), settings.rules)
    indices = _read_indices(files["indices"]) if "indices" in files else []
    if ramp is None:
        return Counter(name, settings, chart, indices)
    return ChartAgent(name, settings, chart, indices, ramp)


def _beside(path: Path, key: str, other: object) -> Path:
    if not isinstance(other, str):
        raise ValueError(f"{key} must be a file's name in quotes; got {other!r}")
    return path.parent / other


def _checked_ramp(table: Any) -> Ramp:
    if not isinstance(table, dict):
        raise ValueError("ramp must be a table of lines such as 2 = 4, for count = bet")
    return {
        _count(key, "a ramp's count"): checks.number(f"the bet at {key}", bet, 0)
        for key, bet in table.items()
    }


def _count(text: str, name: str) -> int:
    number = int(text) if text.lstrip("+-").isdecimal() and len(text) < 9 else text
    return checks.whole_number(name, number, int(ALL_COUNTS[0]), int(ALL_COUNTS[-1]))


def _read_indices(path: Path) -> list[IndexPlay]:
    lines = headed_table(read_sheets(path)[0], _INDEX_COLUMNS, set(_INDEX_COLUMNS))
    if not lines:
        raise ValueError(f"{path} needs rows under hand, upcard, index, at_or_above and below")
    plays: dict[Any, IndexPlay] = {}
    for line in lines:
        for play in _index_plays(line):
            key = play.hand, play.upcard, play.bolder, play.is_offer
            if plays.setdefault(key, play) != play:
                raise line["index"].error("clashes with an earlier index for the same play")
    return list(plays.values())


def _index_plays(line: dict[str, Cell]) -> list[IndexPlay]:
    hand, index = line["hand"], line["index"]
    with blamed_on(f"{index.source}, {index.place}"):
        count = _count(index.text, "an index")
    above, below = action_in(line["at or above"]), action_in(line["below"])
    if hand.text == "insurance":
        if {above, below} != {Action.INSURE, Action.DECLINE}:
            raise hand.error("needs the actions insure and decline")
        return [IndexPlay("insurance", ACE, count, above, below)]
    if (rows := hand_rows(hand, None)) is None:
        raise hand.error(
            "is not a hand; write it as in 'hard 16', 'soft 18', 'pair 10' or 'insurance'"
        )
    offer = max(above, below) > Action.SURRENDER
    if above == below or (offer and {above, below} != {Action.SURRENDER, Action.DECLINE}):
        raise line["below"].error(
            "cannot be the other side of this index; give two different plays"
        )
    if Action.SPLIT in (above, below) and not HAND_NAMES[rows[0]].startswith("pair"):
        raise hand.error("is not a pair, so it cannot split")
    return [
        IndexPlay(HAND_NAMES[row], upcard_in(line["upcard"]), count, above, below) for row in rows
    ]
