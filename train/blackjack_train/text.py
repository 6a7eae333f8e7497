"""Putting figures and users' text into words, terminals and spreadsheets."""

import csv
import dataclasses
import io
from collections.abc import Iterable

from blackjack_env.game.settings import COUNTING, Settings


def printable(text: object) -> str:
    """With control characters spelt out, so that they cannot steer a terminal."""
    return "".join(
        mark if mark.isprintable() or mark == "\xa0" else repr(mark)[1:-1] for mark in str(text)
    )


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def inert(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + printable(cell)

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in rows)
    return text.getvalue()


def describe_table(settings: Settings) -> str:
    """Every rule, and the bets."""
    rules = dataclasses.asdict(settings.rules).items()
    listed = " ".join(f"{name}={str(value).lower()}" for name, value in rules)
    return f"{listed} bets={','.join(map(str, settings.bets))} hands={settings.hands}"


def describe_sight(settings: Settings) -> str:
    """What an agent is shown, with the way it counts if that is not the default."""
    if settings.observation != "count":
        return settings.observation
    usual = Settings()
    own = {name: getattr(settings, name) for name in COUNTING}
    changes = [
        "its own tags" if isinstance(value, tuple) else str(value)
        for name, value in own.items()
        if value != getattr(usual, name)
    ]
    return f"count ({', '.join(changes)})" if changes else "count"
