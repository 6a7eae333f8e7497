"""What the commands share: printing text, tables and JSON, and choosing files and cores."""

import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from blackjack_agents.simulation.estimate import Estimate
from blackjack_env.support import checks
from blackjack_env.support.files import check_writable
from blackjack_train.safe_text import printable

CARD_ENDINGS = ".pdf", ".png", ".svg"
_LEAST_WIDTH_IN_A_FILE = 200


def console() -> Console:
    """A rich console that reads no markup in text, and is wide when output is not a terminal.

    In a notebook it prints text, where rich would make a separate HTML output of each line.
    """
    width = None
    if not sys.stdout.isatty():
        width = max(shutil.get_terminal_size().columns, _LEAST_WIDTH_IN_A_FILE)
    return Console(markup=False, emoji=False, highlight=False, width=width, force_jupyter=False)


def say(text: str, style: str | None = None) -> None:
    console().print(printable(text), style=style, soft_wrap=not sys.stdout.isatty())


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]], words: int = 1) -> None:
    """Print a table. The first `words` columns are text, set left, and the rest are set right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, heading in enumerate(headings):
        table.add_column(
            Text(printable(heading)), justify="left" if place < words else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console().print(table)
    print()


def show_json(value: object) -> None:
    print(json.dumps(_plain(value), indent=2, allow_nan=False))


def _plain(value: object) -> object:
    """The value with every estimate and named tuple in it turned into a dict, ready for JSON."""
    if isinstance(value, Estimate):
        return value.to_json()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def output_path(name: str, overwrite: bool) -> Path:
    """The path of an output file, once it is known to be writable. Call this before long work."""
    if Path(name).is_dir():
        raise ValueError(f"{name} is a folder; name a file")
    if Path(name).exists() and not overwrite:
        raise ValueError(f"{name} exists; choose another name, or replace it with --overwrite")
    check_writable(Path(name))
    return Path(name)


def cores(asked: int | None) -> int:
    """The number of cores asked for, or else all those that this process may use."""
    if asked is not None:
        return asked
    import loky  # it knows a container's quota, as well as the cores that may be used

    return int(loky.cpu_count())


def check_output(flag: str, name: str, overwrite: bool, endings: Sequence[str]) -> None:
    """`output_path`, for a flag whose file must have one of these endings."""
    checks.one_of(f"the ending of --{flag}", output_path(name, overwrite).suffix.lower(), endings)
