"""The layout, and what the manual says of it."""

import ast
import importlib
import re
from collections import Counter
from fractions import Fraction

import pytest

from blackjack_env.kernel.features import FEATURES, KINDS, V1_SCALES
from tests.helpers import ROOT, python

SOURCES = [ROOT / "blackjack_env", ROOT / "agents/blackjack_agents", ROOT / "train/blackjack_train"]
ORDER = {
    "blackjack_env": """
        support kernel game engine events render table wrappers base env vector seats_env aec
        tasks""",
    "blackjack_agents": """
        indices agent team simulation solver players invention formats external loading betting
        evaluation""",
    "blackjack_train": """
        text dqn table_policy table_dqn vec_env callback training experiments report inventing cli
        __main__""",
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


def test_no_folder_is_crowded():
    sizes = Counter(path.parent for path in MODULES.values() if path.stem != "__init__")
    assert [folder.name for folder, size in sizes.items() if size > 12] == ["kernel"]


def test_one_package_knows_a_table_s_record():
    def knows(path):
        records = r"\bstate\.(Table|Seat|Shoe)\b|kernel.state import .*\b(Table|Seat|Shoe)\b"
        return re.search(rf"{records}|\b_records\b", path.read_text())

    outside = [module for module, path in MODULES.items() if knows(path) and "kernel" not in module]
    assert {module.rpartition(".")[0] for module in outside} == {"blackjack_env.engine.tables"}


def test_the_architecture_page_shows_every_folder():
    page = (ROOT / "docs" / "architecture.md").read_text()
    for path in MODULES.values():
        assert f"{path.parent.name}/" in page


def test_the_manual_s_features_are_the_table_s():
    lines = []
    for name, (meaning, form, slot, _, kinds, since) in FEATURES.items():
        places = f"{'+' * since}{slot.at}" + f" to {slot.at + slot.size - 1}" * (slot.size > 1)
        held_by = ("all" if kinds in (KINDS, ()) else ", ".join(kinds)) + ", in -v1" * since
        scale = f", times {Fraction(slot.scale)}" * (slot.scale != 1)
        scale += f"; in -v1, {V1_SCALES[name]:g}" if name in V1_SCALES else ""
        lines.append(f"| `{name}` | {held_by} | {places} | {form}{scale} | {meaning} |\n")
    assert "".join(lines) in (ROOT / "docs" / "environment.md").read_text(), "".join(lines)


def test_importing_is_light():
    script = "import sys, blackjack_env, blackjack_agents, blackjack_train.cli;"
    script += "print({'torch', 'numba', 'scipy'} & set(sys.modules))"
    assert python("-c", script) == "set()\n"


def test_playing_needs_none_of_scipy_s_algorithms():
    script = "import sys, blackjack_agents as agents; agents.evaluate('basic', 10);"
    script += "print({'scipy.linalg', 'scipy.special'} & set(sys.modules))"
    assert python("-c", script) == "set()\n"


@pytest.mark.parametrize("package", ORDER)
def test_every_public_name_exists_and_is_documented(package):
    module, manual = importlib.import_module(package), "".join(page.read_text() for page in PAGES)
    for name in module.__all__:
        assert getattr(module, name) is not None
        assert f"`{name}" in manual
