"""Counter files: TOML that ties a chart to a count, its indices and a ramp."""

from pathlib import Path
from typing import Any

from blackjack_agents.agent import Agent
from blackjack_agents.formats.strategy_files.charts import read_chart
from blackjack_agents.formats.strategy_files.files import read_sheets
from blackjack_agents.formats.strategy_files.index_lists import read_indices
from blackjack_agents.indices import ALL_COUNTS, IndexPlay
from blackjack_agents.players.chart import ChartAgent
from blackjack_agents.players.counter import Counter
from blackjack_agents.solver.strategy import index_plays, solved_chart
from blackjack_env._support import checks, typed
from blackjack_env._support.files import blamed_on, notice, read_toml
from blackjack_env.engine.policy import Ramp
from blackjack_env.game.basic_strategy import basic_strategy
from blackjack_env.game.settings import COUNTING, Settings

GENERATED, NONE = "generated", "none"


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

    source, rules = checks.squeezed(fields.get("indices")), settings.rules
    chart = solved_chart(rules) if source == GENERATED else basic_strategy(rules)
    if "chart" in files:
        chart = read_chart(files["chart"], read_sheets(files["chart"]), rules)
    indices: list[IndexPlay] = []
    if source == GENERATED:
        indices = index_plays(rules, count=settings.count, true_count=settings.true_count)
    elif "indices" not in files:
        notice(
            f"{path} has no indices, so its play ignores the count and it never insures; add "
            f'indices = "{GENERATED}" for the solver\'s, or indices = "{NONE}" if you mean it'
        )
    elif source != NONE:
        indices = read_indices(files["indices"], chart, settings)
    if ramp is None:
        return Counter(name, settings, chart, indices)
    return ChartAgent(name, settings, chart, indices, ramp)


def _beside(path: Path, key: str, other: object) -> Path:
    if not isinstance(other, str) or not other.isprintable() or len(other) > 255:
        raise ValueError(f"{key} must be a file's name in quotes; got {checks.shown(other)}")
    return path.parent / other


def _checked_ramp(table: Any) -> Ramp:
    if not isinstance(table, dict) or any(isinstance(bet, dict) for bet in table.values()):
        raise ValueError("ramp must be a table of lines such as 2 = 4, for whole count = bet")
    ramp: dict[int, float] = {}
    for key, bet in table.items():
        number = typed.decimal(key.removesuffix("+"))
        count = checks.whole_number(
            "a ramp's count",
            key if number is None else number,
            int(ALL_COUNTS[0]),
            int(ALL_COUNTS[-1]),
        )
        amount = typed.amount(bet) if isinstance(bet, str) else None
        if count in ramp:
            raise ValueError(f"the ramp has two bets for a count of {count:+}")
        ramp[count] = checks.number(f"the bet at {key}", bet if amount is None else amount, 0)
    return ramp
