"""Strategies as people save them: charts, decision tables, and counters that add a count to one.

Whatever a file holds is used, or named in a notice, or refused.
"""

from pathlib import Path

from blackjack_agents.agent import Agent
from blackjack_agents.formats.strategy_files.charts import read_chart
from blackjack_agents.formats.strategy_files.counters import read_counter
from blackjack_agents.formats.strategy_files.decision_tables import (
    is_decision_table,
    read_decision_table,
)
from blackjack_agents.formats.strategy_files.files import read_sheets
from blackjack_agents.players.chart_agent import ChartAgent
from blackjack_env.game.settings import Settings
from blackjack_env.support.files import notice


def read_strategy(path: Path, name: str, settings: Settings) -> Agent:
    """A counter is told by its `.toml` ending, and a decision table from a chart by its header."""
    if path.suffix.lower() == ".toml":
        return read_counter(path, name, settings)
    sheets = read_sheets(path)
    tables = [sheet for sheet in sheets if is_decision_table(sheet)]
    if not tables or path.is_dir():
        return ChartAgent(name, settings, read_chart(path, sheets, settings.rules))
    if len(tables) > 1:
        raise ValueError(
            f"{tables[0].source} and {tables[1].source} are both decision tables; keep one"
        )
    for sheet in sheets:
        if sheet is not tables[0]:
            notice(f"{sheet.source} is not used, since {tables[0].source} is a decision table")
    return read_decision_table(tables[0], name, settings)
