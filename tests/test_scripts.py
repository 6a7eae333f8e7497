"""The teaching scripts and examples, cut short. Each must still learn."""

import re

import pytest

from tests.helpers import ROOT, python

LEARNED = -3
"""An edge, in percent. Copying the dealer gives -5.7, and never busting about -6."""


def edges(printed):
    return [float(edge) for edge in re.findall(r"edge ([-+][\d.]+) ±", printed)]


def test_the_ppo_scripts(tmp_path):
    trained, _ = edges(python(ROOT / "train" / "train_ppo.py", "--steps", 600_000, cwd=tmp_path))
    measured, basic, hilo = edges(
        python(ROOT / "train" / "evaluate_policy.py", "--rounds", 150_000, cwd=tmp_path)
    )
    assert LEARNED < trained == measured < basic < hilo


@pytest.mark.parametrize(
    ("script", "steps"),
    [
        ("train/train_table.py", 4_000_000),
        ("train/train_dqn.py", 500_000),
        ("examples/q_learning.py", 60_000),
        ("examples/torchrl_dqn.py", 5000),
        ("examples/shared_policy.py", 20_000),
    ],
)
def test_a_script_learns(script, steps, tmp_path):
    assert edges(python(ROOT / script, "--steps", steps, cwd=tmp_path))[0] > LEARNED
