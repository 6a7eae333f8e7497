"""Strategies as people save them: charts, decision tables, and counters that add a count to one."""

from pathlib import Path

from blackjack_agents.agent import Agent
from blackjack_agents.formats.strategy_files.charts import read_chart
from blackjack_agents.formats.strategy_files.counters import read_counter
from blackjack_agents.formats.strategy_files.decisions import read_decision_table
from blackjack_agents.formats.strategy_files.sheets import read_sheets
from blackjack_agents.players.chart import ChartAgent
from blackjack_env.game.settings import Settings


def read_strategy(path: Path, name: str, settings: Settings) -> Agent:
    """A counter is told by its `.toml` ending, and a decision table from a chart by its header."""
    if path.suffix.lower() == ".toml":
        return read_counter(path, name, settings)
    sheets = read_sheets(path)
    table = read_decision_table(sheets[0], name, settings)
    return table or ChartAgent(name, settings, read_chart(path, sheets, settings.rules))
