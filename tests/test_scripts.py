"""The teaching scripts and examples, cut short. Each must still learn."""

import re
import runpy

import pytest

from blackjack_agents.evaluation import compare
from tests.helpers import ROOT

LEARNED = -3
"""An edge, in percent. Copying the dealer gives -5.7, and never busting about -6."""


@pytest.fixture
def edges(tmp_path, monkeypatch, capsys):
    """Runs a script here, which spares it the imports, and gives the edges that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(compare, "DEFAULT_ROUNDS", 200_000)

    def run(script, *arguments):
        monkeypatch.setattr("sys.argv", [script, *map(str, arguments)])
        runpy.run_path(str(ROOT / script), run_name="__main__")
        return [float(edge) for edge in re.findall(r"edge ([-+][\d.]+) ±", capsys.readouterr().out)]

    return run


@pytest.mark.long
def test_the_ppo_scripts(edges):
    trained, _ = edges("train/train_ppo.py", "--steps", 600_000)
    measured, basic, hilo = edges("train/evaluate_policy.py", "--rounds", 150_000)
    assert LEARNED < trained == measured < basic < hilo


@pytest.mark.parametrize(
    ("script", "steps"),
    [
        ("train/train_table.py", 4_000_000),
        ("train/train_dqn.py", 500_000),
        ("examples/q_learning.py", 60_000),
        ("examples/torchrl_dqn.py", 5000),
        ("examples/shared_policy.py", 16_000),
    ],
)
@pytest.mark.long
def test_a_script_learns(script, steps, edges):
    assert edges(script, "--steps", steps)[0] > LEARNED
