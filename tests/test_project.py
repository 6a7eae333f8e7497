"""The layout, the scripts and the documentation."""

import ast
import contextlib
import importlib
import re
import shlex

import pytest

from blackjack_train.cli.parser import parse
from tests.helpers import ROOT, python

LAYERS = {
    "blackjack_env.kernel": ROOT / "blackjack_env" / "kernel",
    "blackjack_env": ROOT / "blackjack_env",
    "blackjack_agents": ROOT / "agents" / "blackjack_agents",
    "blackjack_train": ROOT / "train" / "blackjack_train",
}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def imports(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield from (
                    [node.module]
                    if isinstance(node, ast.ImportFrom)
                    else (one.name for one in node.names)
                )


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_imports_run_one_way():
    names = list(LAYERS)
    for height, folder in enumerate(LAYERS.values()):
        for module in imports(folder):
            layer = next((at for at, name in enumerate(names) if module.startswith(name)), 0)
            assert layer <= height, (folder.name, module)
            assert height == 3 or not module.startswith(("torch", "stable_baselines3", "sb3")), (
                module
            )


def test_importing_is_light():
    script = "import sys, blackjack_env, blackjack_agents, blackjack_train.cli;"
    script += "print({'torch', 'numba'} & set(sys.modules))"
    assert python("-c", script) == "set()\n"


@pytest.mark.parametrize("package", list(LAYERS)[1:])
def test_every_public_name_exists_and_is_documented(package):
    module, manual = importlib.import_module(package), "".join(page.read_text() for page in PAGES)
    for name in module.__all__:
        assert getattr(module, name) is not None
        assert f"`{name}" in manual


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_in_the_docs_run(page, tmp_path, monkeypatch):
    """Training is cut short, and simulation too. Commands are parsed."""
    from stable_baselines3.common.base_class import BaseAlgorithm

    from blackjack_agents.evaluation import compare
    from blackjack_train.training.recipe import Recipe

    set_up, of = BaseAlgorithm._setup_learn, Recipe.of
    monkeypatch.setattr(
        BaseAlgorithm,
        "_setup_learn",
        lambda model, steps, *rest, **more: set_up(model, min(steps, 100), *rest, **more),
    )
    monkeypatch.setattr(compare, "DEFAULT_ROUNDS", 20_000)
    monkeypatch.setattr(Recipe, "of", lambda recipe: of(recipe).lasting(2000))
    with contextlib.chdir(tmp_path):
        for block in blocks(page, "toml"):
            (tmp_path / block.splitlines()[0].removeprefix("# ")).write_text(block)
        names = {}
        for block in blocks(page, "python"):
            exec(block, names)
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("blackjack-rl"):
            assert parse(shlex.split(line, comments=True)[1:]).command
    for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text()):
        assert (page.parent / link).exists(), link


def edges(printed):
    return [float(edge) for edge in re.findall(r"edge ([-+][\d.]+) ±", printed)]


def test_the_ppo_scripts(tmp_path):
    trained, _ = edges(python(ROOT / "train" / "train_ppo.py", "--steps", 250_000, cwd=tmp_path))
    measured, basic, hilo = edges(
        python(ROOT / "train" / "evaluate_policy.py", "--rounds", 62_500, cwd=tmp_path)
    )
    assert -12 < trained == measured < basic < hilo


def test_the_dqn_script(tmp_path):
    assert edges(python(ROOT / "train" / "train_dqn.py", "--steps", 200_000, cwd=tmp_path))[0] > -12


@pytest.mark.parametrize(("script", "steps"), [("q_learning.py", 40_000), ("torchrl_dqn.py", 3000)])
def test_the_examples_learn(script, steps):
    """Random play loses over 40%."""
    assert edges(python(ROOT / "examples" / script, "--steps", steps))[0] > -12
