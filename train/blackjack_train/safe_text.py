"""Making users' text safe for terminals and spreadsheets, and describing settings in words."""

import csv
import io
from collections.abc import Iterable
from typing import TYPE_CHECKING

from blackjack_env.game.settings import COUNTING, Settings

if TYPE_CHECKING:
    from blackjack_agents.side_count import SideCount


def printable(text: object) -> str:
    """The text with control characters spelt out, so that they cannot steer a terminal."""
    characters = []
    for character in str(text):
        if character.isprintable() or character == "\N{NO-BREAK SPACE}":
            characters.append(character)
        else:
            characters.append(repr(character)[1:-1])  # its escape, without the quotes
    return "".join(characters)


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """The rows as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        is_formula = cell.lstrip().startswith(("=", "+", "-", "@"))
        return "'" + printable(cell) if is_formula else printable(cell)

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in rows)
    return text.getvalue()


def describe_table(settings: Settings) -> str:
    """Every rule, the bets and the number of hands, as name=value on one line."""
    rules = settings.rules.as_written().items()
    listed = " ".join(f"{name}={str(value).lower()}" for name, value in rules)
    return f"{listed} bets={','.join(map(str, settings.bets))} hands={settings.hands}"


def describe_observation(settings: Settings, side_count: "SideCount | None" = None) -> str:
    """What an agent goes by, with the way it counts if that is not the default."""
    if settings.observation != "count" and not side_count:
        return settings.observation
    usual = Settings()
    own = {name: getattr(settings, name) for name in COUNTING}
    changes = [
        "its own tags" if isinstance(value, tuple) else str(value)
        for name, value in own.items()
        if value != getattr(usual, name)
    ]
    count = f"count ({', '.join(changes)})" if changes else "count"
    return f"{count}, and {side_count}" if side_count else count
