"""The layout, and what the manual says of it."""

import ast
import importlib
from fractions import Fraction

import gymnasium as gym
import pytest

from blackjack_env.game.settings import OBSERVATIONS, Settings
from blackjack_env.observation.features import FEATURES
from blackjack_env.observation.released import V0, V1
from tests.helpers import ROOT, python

SOURCES = [ROOT / "blackjack_env", ROOT / "agents/blackjack_agents", ROOT / "train/blackjack_train"]
ORDER = {
    "blackjack_env": """
        support kernel game observation policies tasks engine batches solver events render
        table wrappers discrete_bets base v0 env vector tuple_env text pettingzoo_env
        pettingzoo_entry""",
    "blackjack_agents": """
        cache stakes risk indices side_count side_bet_count ramp person parts agent simulation
        solver players bettors invention side_bets counters formats external loading betting
        evaluation language""",
    "blackjack_train": """
        safe_text gradient_settings dqn vec_env likelihood_ratio callback_timing training_env
        table_policy table_dqn callback training experiments report inventing cli __main__""",
}
"""Each folder or module may import only those before it."""
PARTS = [f"{package}.{part}" for package, parts in ORDER.items() for part in parts.split()]
MODULES = {
    ".".join(path.relative_to(source.parent).with_suffix("").parts): path
    for source in SOURCES
    for path in source.rglob("*.py")
    if path != source / "__init__.py"
}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (origin + one.name for one in node.names)


def height(module):
    return PARTS.index(".".join(module.split(".")[:2]))


def test_imports_run_one_way():
    for module, path in MODULES.items():
        for name in imports(path):
            if name.startswith("blackjack_"):
                assert height(name) <= height(module), (module, name)
            elif name.startswith(("torch", "stable_baselines3", "sb3")):
                assert module.startswith("blackjack_train"), (module, name)


def test_no_id_needs_a_package_above_the_environment_s():
    specs = [spec for name, spec in gym.registry.items() if name.startswith("CountingBlackjack")]
    assert {spec.entry_point.partition(".")[0] for spec in specs} == {"blackjack_env"}


def test_the_architecture_page_shows_every_folder():
    page = (ROOT / "docs" / "architecture.md").read_text()
    for path in MODULES.values():
        assert f"{path.parent.name}/" in page


def test_the_manual_s_features_are_the_layouts():
    settings, lines = Settings(bets=(1,)), []  # at which -v1's `bet` has a scale of 1
    old, new = ({slot.feature: slot for slot in one.slots(settings)} for one in (V0, V1))
    for name, slot in new.items():
        meaning, form, kinds, *_ = FEATURES[name]
        held_by = "all" if kinds == OBSERVATIONS else ", ".join(kinds)
        stored = form + f", times {Fraction(slot.scale)}" * (slot.scale != 1)
        if name not in old:
            held_by += "; not in -v0"
        elif old[name].scale != slot.scale:
            stored += f"; in -v0, times {Fraction(old[name].scale)}"
        lines.append(f"| `{name}` | {held_by} | {slot.size} | {stored} | {meaning} |\n")
    assert "".join(lines) in (ROOT / "docs" / "environment.md").read_text(), "".join(lines)


def test_importing_is_light():
    script = "import sys, blackjack_env, blackjack_agents, blackjack_train.cli;"
    script += "print({'torch', 'numba', 'scipy'} & set(sys.modules))"
    assert python("-c", script) == "set()\n"


@pytest.mark.parametrize("package", ORDER)
def test_every_public_name_exists_and_is_documented(package):
    module, manual = importlib.import_module(package), "".join(page.read_text() for page in PAGES)
    for name in module.__all__:
        assert getattr(module, name) is not None
        assert f"`{name}" in manual
