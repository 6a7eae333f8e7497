"""Finished work is shown or kept whatever goes wrong after it, and nothing is replaced unasked."""

import errno
from pathlib import Path

import pytest

from blackjack_env.support import files
from blackjack_train.cli import main
from blackjack_train.cli.commands import chart, evaluate, grid, invent
from blackjack_train.training import api

pytestmark = pytest.mark.usefixtures("run", "rough_counters")


def exit_code(command):
    return main(command.split())


def meanwhile(monkeypatch, module, name, event):
    """Have the event happen when the command calls this function."""
    function = getattr(module, name)

    def after_the_event(*arguments, **keywords):
        event()
        return function(*arguments, **keywords)

    monkeypatch.setattr(module, name, after_the_event)


def fill_the_disk(monkeypatch):
    def no_room(file):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(files.os, "fsync", no_room)


@pytest.mark.parametrize(
    ("command", "module", "work", "path"),
    [
        ("evaluate basic --rounds 500 --csv out.csv", evaluate, "compare", "out.csv"),
        ("chart basic --out out.csv", chart, "evaluate", "out.csv"),
        ("chart hilo --export .", chart, "evaluate", "chart.csv"),
    ],
)
def test_a_file_that_appears_meanwhile_is_kept_and_so_is_ours(
    command, module, work, path, monkeypatch, capsys
):
    meanwhile(monkeypatch, module, work, lambda: Path(path).write_text("theirs"))
    exit_code(command)
    assert Path(path).read_text() == "theirs"
    assert "meanwhile, and is kept; ours is" in capsys.readouterr().err
    assert len(list(Path().rglob("*.csv"))) > 1


def test_an_export_leaves_no_file_of_the_counter_that_it_replaces(run):
    run("chart hilo --export mine")
    run("chart basic --export mine --overwrite")
    assert not Path("mine/indices.csv").exists()


def test_a_count_that_cannot_be_written_is_shown(monkeypatch, capsys):
    meanwhile(monkeypatch, invent, "write_invented", lambda: fill_the_disk(monkeypatch))
    assert exit_code("invent --level 1 --from dqn-cards --out mine") == 2
    printed = capsys.readouterr()
    assert "cannot write mine/card.pdf: No space left" in printed.err
    assert "-1   +1   +1   +1   +1   +1" in printed.out


def test_an_agent_that_cannot_be_written_is_had_by_resuming(run, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        meanwhile(patch, api, "packed", lambda: fill_the_disk(patch))
        assert exit_code("train --steps 2000 --out mine") == 2
    assert "No space left on device; fix that, and continue with" in capsys.readouterr().err
    assert "mine/agent.npz" in run("train --resume mine --rounds 500")


@pytest.mark.parametrize(("error", "code"), [(KeyboardInterrupt, 130), (ValueError, 2)])
def test_a_grid_that_is_stopped_shows_its_finished_games(error, code, monkeypatch, capsys):
    calls = []

    def stop_at_the_third():
        calls.append(None)
        if len(calls) == 3:
            raise error

    meanwhile(monkeypatch, grid, "evaluate", stop_at_the_third)
    assert exit_code("grid basic --over decks=1,2,6 --figure edge --rounds 50k") == code
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert [(row[0], "±" in row) for row in rows if row and row[0].isdigit()] == [
        ("1", True),
        ("2", True),
        ("6", False),
    ]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("grid hilo --over bets=1,2,4,8", "as in bets=1-4,1-8, or give --bets 1,2,4,8"),
        ("train --set base=quick", "--recipe quick"),
        ("sweep --rounds 0", "rounds must be a whole number"),
    ],
)
def test_a_value_is_never_dropped_or_guessed_at(command, message, capsys):
    assert exit_code(command) == 2
    assert message in capsys.readouterr().err
