"""Writing a counter to a folder: its strategy files, and a strategy card to print."""

from collections.abc import Iterable
from pathlib import Path

from blackjack_agents.formats.strategy_files.export import FILES, counter_files
from blackjack_agents.players.chart_agent import ChartAgent
from blackjack_agents.players.ramp_bettor import ALWAYS, Wonging
from blackjack_env.support.files import check_writable, write_atomically

CARD = "card.pdf"


def check_folder(folder: Path, overwrite: bool) -> None:
    """Raise if a counter's files could not be written there, or would replace some unasked."""
    for path in (folder / name for name in (*FILES, CARD)):
        if path.exists() and not overwrite:
            raise ValueError(
                f"{path} exists; choose another folder, or replace it with --overwrite"
            )
        check_writable(path)


def write_counter(
    counter: ChartAgent,
    folder: Path,
    remarks: Iterable[str] = (),
    unit: float = 1,
    wonging: Wonging = ALWAYS,
) -> None:
    """Write the counter's card and files, replacing any that exist. Call `check_folder` first."""
    from blackjack_train.report.card import card

    write_atomically(folder / CARD, card(counter, "pdf", unit, wonging))
    for name, text in counter_files(counter, remarks, wonging).items():
        write_atomically(folder / name, text)
