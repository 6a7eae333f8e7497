"""The teaching scripts and examples, cut short. Each must still learn."""

import re
import runpy

import pytest

from blackjack_agents import evaluate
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
        return [
            float(edge)
            for edge in re.findall(r"edge ([-+][\d.]+) ± \S+ %", capsys.readouterr().out)
        ]

    return run


@pytest.mark.long
def test_the_ppo_scripts(edges):
    trained, hilo = edges("train/train_ppo.py", "--steps", 2_000_000)
    measured, basic, same_hilo = edges("train/evaluate_policy.py", "--rounds", 1_000_000)
    assert LEARNED < trained == measured < hilo == same_hilo
    assert basic < 0 < hilo


@pytest.mark.long
def test_the_ppo_script_on_payouts(edges):
    trained, _ = edges("train/train_ppo.py", "--payouts", "--steps", 4_000_000)
    both = evaluate("ppo_bettor.zip", 2_000_000, player="ppo_player.zip", trust=True)
    assert LEARNED < trained == round(100 * both.edge.value, 3)
    flat, basic, _ = edges("train/evaluate_policy.py", "--rounds", 150_000)
    assert LEARNED < flat < basic


@pytest.mark.parametrize(
    ("script", "steps"),
    [
        ("train/train_table.py", 4_000_000),
        ("train/train_dqn.py", 750_000),
        ("examples/q_learning.py", 60_000),
        ("examples/torchrl_dqn.py", 5000),
        ("examples/shared_policy.py", 16_000),
    ],
)
@pytest.mark.long
def test_a_script_learns(script, steps, edges):
    assert edges(script, "--steps", steps)[0] > LEARNED
