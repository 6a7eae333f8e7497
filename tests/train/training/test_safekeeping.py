"""Stored work is checked, and nobody's files are lost."""

import errno
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import psutil
import pytest
import torch

from blackjack_agents import load
from blackjack_agents.bettors import ramp_fitting
from blackjack_agents.loading import SHIPPED_FOLDER
from blackjack_agents.players.learned.network_agent import networks_of
from blackjack_agents.solver import strategy
from blackjack_env import COUNT_SYSTEMS
from blackjack_env.game.settings import Settings
from blackjack_env.support.files import check_writable
from blackjack_train import resume, sweep, train
from blackjack_train.cli import main
from blackjack_train.experiments import jobs
from blackjack_train.experiments.sweep import trainer
from blackjack_train.training import checkpoint, run, stages
from blackjack_train.training.api import plan
from tests.helpers import python
from tests.train.training.test_training import TINY, TINY_TABLE, stop_at, weights


def damages(data, times=200):
    """A byte, a sector or a cut. Half fall near the end, where a zip keeps its directory."""
    dice = random.Random(0)
    for turn in range(times):
        at = dice.randrange(max(len(data) - 1500, 0) * (turn % 2), len(data))
        sector = at - at % 512
        yield [
            data[:at] + bytes([data[at] ^ dice.randrange(1, 256)]) + data[at + 1 :],
            data[:sector] + dice.choice([bytes(512), dice.randbytes(512)]) + data[sector + 512 :],
            data[:at],
        ][turn % 3]


@pytest.fixture
def stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(TINY_TABLE, tmp_path / "run", progress=stop_at(300))
    monkeypatch.undo()
    return tmp_path / "run"


def test_a_damaged_checkpoint_is_never_used(stopped):
    path = stopped / "checkpoints" / "player.pt"
    data, sound, refused = path.read_bytes(), checkpoint._read(path), 0
    for damaged in damages(data):
        path.write_bytes(damaged)
        try:
            state = checkpoint._read(path)
        except ValueError as error:
            refused += str(path) in str(error)
        else:
            for part in ("policy", "pit", "torch_random"):
                torch.testing.assert_close(state[part], sound[part], rtol=0, atol=0)
            assert state["steps"] == sound["steps"]
    assert refused > 150


def test_damage_costs_only_the_time_since_the_checkpoint_before(stopped, tmp_path):
    whole, hopeless = (shutil.copytree(stopped, tmp_path / name) for name in ("whole", "hopeless"))
    for path in (stopped / "checkpoints" / "player.pt", *hopeless.glob("checkpoints/*")):
        path.write_bytes(next(damages(path.read_bytes()[::-1]))[::-1][:-1])
    resume(whole)
    with pytest.warns(UserWarning, match=r"player.pt is damaged.*the checkpoint before"):
        resume(stopped)
    np.testing.assert_equal(weights(stopped), weights(whole))
    with pytest.raises(ValueError, match=r"hopeless.*\.pt is damaged"):
        resume(hopeless)


def test_other_tables_are_left_with_a_notice(stopped, monkeypatch):
    monkeypatch.setattr(checkpoint, "_VERSIONS_READ", [99])
    with pytest.warns(UserWarning, match="fresh shoes"):
        resume(stopped)


def test_an_edit_to_a_run_is_noticed(stopped):
    path = stopped / "run.json"
    sound = path.read_text()
    for _ in ("stopped", "finished"):
        path.write_text(sound.replace('"decks": 6', '"decks": 2'))
        with pytest.raises(ValueError, match="undo the edit"):
            resume(stopped)
        path.write_text(sound)
        resume(stopped)


@pytest.mark.parametrize("name", ["ppo-memory", "ppo-count"])
def test_a_damaged_agent_is_the_same_or_refused(name, tmp_path):
    def contents(agent):
        parts = [one.arrays(name) for one in networks_of(agent).values()]
        return agent.settings, parts

    path, sound, refused = tmp_path / "agent.npz", contents(load(name)), 0
    for damaged in damages((SHIPPED_FOLDER / f"{name}.npz").read_bytes()):
        path.write_bytes(damaged)
        try:
            np.testing.assert_equal(contents(load(path)), sound)
        except ValueError as error:
            assert str(path) in str(error)  # noqa: PT017
            refused += 1
    assert refused > 150


def test_a_ramp_is_fitted_again_if_its_cache_is_damaged_or_its_tags_change(tmp_path, monkeypatch):
    monkeypatch.setenv("BLACKJACK_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(ramp_fitting, "KERNEL_ROUNDS", 5000)
    sound = load("hilo").ramp
    [path] = tmp_path.iterdir()
    data = path.read_bytes()
    for damaged in (*damages(data), data.replace(b"12.0", b"10.0"), b"[" * 5000):
        path.write_bytes(damaged)
        assert load("hilo").ramp == sound
    monkeypatch.setitem(COUNT_SYSTEMS, "hi-lo", COUNT_SYSTEMS["zen"])
    assert load("hilo").ramp != sound


@pytest.mark.usefixtures("rough_counters")
def test_solved_charts_and_indices_are_kept_for_their_own_rules_and_count(tmp_path, monkeypatch):
    monkeypatch.setenv("BLACKJACK_CACHE_DIR", str(tmp_path))
    table = Settings().changed(decks=3)
    solved = strategy._solve_indices(table)
    monkeypatch.setattr(strategy, "_index_plays", strategy._index_plays.__wrapped__)
    assert strategy.index_plays(table.rules) == solved

    for name in ("_solve_chart", "_solve_indices"):
        monkeypatch.setattr(strategy, name, Mock(side_effect=LookupError(name)))
    assert repr(strategy.index_plays(table.rules)) == repr(solved)
    assert strategy.basic_chart(table.rules)["hard 11"]["6"] == "Dh"
    with pytest.raises(LookupError, match="_solve_chart"):
        strategy.basic_chart(table.rules, hit_soft_17=True)
    for change in ({"count": "zen"}, {"true_count": "round"}, {"penetration": 0.5}):
        with pytest.raises(LookupError, match="_solve_indices"):
            strategy.index_plays(table.rules, **change)


def test_a_run_in_training_is_locked(tmp_path):
    def intrude(done, total):
        for action in (lambda: train(TINY, tmp_path, overwrite=True), lambda: resume(tmp_path)):
            with pytest.raises(ValueError, match="still training"):
                action()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(TINY_TABLE, tmp_path, progress=intrude)
    assert resume(tmp_path).training["recipe"]["player"]["algorithm"] == "table"


def test_another_tool_s_run_is_left_alone(tmp_path):
    (tmp_path / "run.json").write_text('{"version": 1}')
    with pytest.raises(ValueError, match="left alone"):
        train(TINY, tmp_path, overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"version": 1}']


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"player": {"layers": [1024] * 15}}, "14,7..,... weights"),
        ({"player": {"layers": [2] * 3000}}, "100 layers"),
        ({"base": "dqn", "player": {"batch": 1_000_000}}, "GB, over the limit"),
        ({"base": "memory", "player": {"algorithm": "joint"}}, "has no memory"),
    ],
)
def test_what_cannot_work_is_refused_first(recipe, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        train(recipe, tmp_path / "run")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("recipe", [TINY, TINY_TABLE])
def test_weights_that_diverge_are_never_saved(recipe, tmp_path, monkeypatch):
    def ruin(coach):
        if coach.num_timesteps > 600:
            next(coach.model.policy.parameters()).data.fill_(np.nan)
        return True

    monkeypatch.setattr(stages._StageCallback, "_on_step", ruin)
    with pytest.raises(ValueError, match=r"diverged.*lower player.learning_rate"):
        train(recipe, tmp_path)
    assert not (tmp_path / "agent.npz").exists()


def test_a_curve_that_is_open_elsewhere_does_not_stop_training(tmp_path, monkeypatch):
    def replace(partial, target, real=Path.replace):
        if target.name == "curve.csv":  # as Windows answers, while a spreadsheet has it open
            raise PermissionError(13, "Access is denied")
        return real(partial, target)

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.warns(UserWarning, match="curve.csv is in use"):
        train(TINY_TABLE, tmp_path)


def refuse(*_, **__):
    raise OSError(errno.ENOLCK, "No locks available")


def test_a_disk_with_no_modes_takes_a_run(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "chmod", refuse)
    train(TINY_TABLE, tmp_path)
    assert len(run.Run.open(tmp_path).read_curve()) > 1


def test_a_disk_with_no_locks_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    with pytest.raises(ValueError, match=r"cannot be locked.*No locks available.*local disk"):
        train(TINY_TABLE, tmp_path)


def test_a_folder_that_refuses_files_is_asked_only_once(tmp_path, monkeypatch):
    asked = []

    def deny(path, *_):
        asked.append(path)
        raise PermissionError(13, "Access is denied")

    with monkeypatch.context() as as_on_windows:
        as_on_windows.setattr(os, "open", deny)
        as_on_windows.setattr(tempfile, "_os", SimpleNamespace(**vars(os) | {"name": "nt"}))
        with pytest.raises(ValueError, match=r"cannot write .*Access is denied"):
            check_writable(tmp_path / "out.csv")
    assert len(asked) == 1


@pytest.mark.long
def test_a_folder_named_tensorboard_is_not_tensorboard(tmp_path):
    (tmp_path / "tensorboard").mkdir()
    script = """if True:
        import importlib.machinery, importlib.util, sys
        spec = importlib.machinery.PathFinder.find_spec("tensorboard", ["."])
        sys.modules["tensorboard"] = importlib.util.module_from_spec(spec)
        from blackjack_train import train
        print(train(out="run", steps=5000))"""
    assert "TrainedAgent" in python("-c", script, cwd=tmp_path)


def test_a_dangling_link_for_runs_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs").symlink_to("gone")
    with pytest.raises(ValueError, match="cannot write runs"):
        train(TINY_TABLE)


@pytest.mark.usefixtures("jobs_in_threads")
def test_a_sweep_survives_a_failed_job_and_a_damaged_result(tmp_path):
    def small(seeds, **keywords):
        return sweep({"tiny": TINY_TABLE}, {"six": None}, seeds, tmp_path, rounds=1000, **keywords)

    [first] = small([0, 1])
    table = (tmp_path / "sweep.csv").read_text()
    for folder in first.runs:
        Path(folder, "result.json").write_text('{"results"')
    Path(first.runs[1], "agent.npz").write_text("ruined")
    with warnings.catch_warnings(record=True, action="always") as told:
        [row] = small([0, 1])
    assert row.seeds == [0]
    assert f"{first.runs[0]}/result.json is damaged" in str(told[0].message)
    assert "agent.npz is damaged" in str(told[2].message)
    assert (tmp_path / "sweep.csv").read_text() == table
    assert "tiny,six,1," in (tmp_path / "sweep-2.csv").read_text()


def test_a_summary_replaces_only_our_own_of_fewer_jobs(tmp_path):
    def write(text, *names):
        jobs.write_summary(tmp_path, {"sweep.csv": text}, map(Path, names))
        return [path.read_bytes() for path in sorted(tmp_path.glob("sweep*"))]

    assert write(b"one", "a") == [b"one"]
    assert write(b"two", "a", "b") == [b"two"]
    (tmp_path / "sweep.csv").write_bytes(b"edited")
    with pytest.warns(UserWarning, match="sweep-2.csv"):
        assert write(b"three", "a", "b", "c") == [b"three", b"edited"]


def test_no_path_is_sent_to_a_cluster(tmp_path):
    job = trainer(plan(TINY_TABLE, tmp_path, 0, None, {}), "tcp://127.0.0.1:1")
    assert not any(isinstance(argument, os.PathLike) for argument in job.args)


@pytest.mark.long
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_workers_end_with_their_parent(how, tmp_path):
    command = (
        "sweep --recipe dqn-cards --seeds 0 --workers 8"
        if how == signal.SIGKILL
        else "evaluate random --rounds 1B --workers 2"
    )
    parent = psutil.Popen(
        [sys.executable, "-m", "blackjack_train", *command.split()],
        cwd=tmp_path,
        stderr=subprocess.DEVNULL,
    )

    def busy():
        found = [one for one in parent.children() if "popen_loky" in " ".join(one.cmdline())]
        return found if any(one.cpu_times().user > 1 for one in found) else []

    deadline = time.monotonic() + 120
    while not (started := busy()) and time.monotonic() < deadline:
        time.sleep(0.2)
    parent.send_signal(how)
    parent.wait()
    assert len(started) == (1 if how == signal.SIGKILL else 2)

    def alive(one):
        try:
            return one.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    while any(map(alive, started)) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert not any(map(alive, started))


def test_outputs_are_checked_first_and_links_are_followed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("mine.html").write_text("mine")
    Path("link.csv").symlink_to("mine.html")
    for command, message in [
        ("report basic --out mine.html", "exists"),
        ("report basic --out mine.html/report.html", "cannot write"),
        ("evaluate basic --csv mine.html/out.csv", "cannot write"),
        ("evaluate basic --mistakes 1B", "--mistakes must be"),
        ("train --out mine.html/run", "cannot write"),
        ("sweep --out mine.html", "cannot write"),
    ]:
        assert main([*command.split(), "--rounds", "1e12"]) == 2
        assert message in capsys.readouterr().err
    assert Path("mine.html").read_text() == "mine"

    command = ["evaluate", "basic", "--rounds", "10", "--csv", "link.csv", "--overwrite", "--json"]
    assert main(command) == 0
    assert Path("link.csv").is_symlink()
    assert Path("mine.html").read_text().startswith("agent,")
    capsys.readouterr()

    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    assert main(command) == 2
    assert json.loads(capsys.readouterr().out)["rounds"] == 10
