"""Strategies as people save them: charts, decision tables, index lists, and counters.

Whatever a file holds is used, or named in a notice, or refused.
"""

from pathlib import Path

from blackjack_agents.agent import Agent
from blackjack_agents.formats.strategy_files import decision_tables
from blackjack_agents.formats.strategy_files.charts import entries_in, read_chart
from blackjack_agents.formats.strategy_files.counters import counter_of, read_counter
from blackjack_agents.formats.strategy_files.files import read_sheets
from blackjack_agents.formats.strategy_files.index_lists import is_index_list
from blackjack_agents.formats.strategy_files.listings import listings_of
from blackjack_agents.players.chart_agent import chart_agent
from blackjack_env.game.settings import Settings
from blackjack_env.support.files import notice


def read_strategy(path: Path, name: str, settings: Settings) -> Agent:
    """A counter's file ends in `.toml`. Other kinds are inferred from what their sheets hold."""
    if path.suffix.lower() == ".toml":
        return read_counter(path, name, settings)
    sheets = read_sheets(path)
    listings = [one for sheet in sheets for one in listings_of(sheet)]
    tables = [one for one in listings if decision_tables.is_decision_table(one)]
    if tables and not path.is_dir():
        if len(tables) > 1:
            both = " and ".join(table.sheet.source for table in tables[:2])
            raise ValueError(f"{both} are both decision tables; keep one")
        for sheet in sheets:
            if sheet is not tables[0].sheet:
                notice(f"{sheet.source} is not used, since another sheet is a decision table")
        return decision_tables.read_decision_table(tables[0], name, settings)
    if any(map(is_index_list, listings)):
        parts = ["indices", "chart"] if any(map(entries_in, sheets)) else ["indices"]
        return counter_of(dict.fromkeys(parts, path.name), path, name, settings)
    return chart_agent(name, settings, read_chart(path, sheets, settings.rules))
