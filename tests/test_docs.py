"""Every example in the manual and the notebook is run, with training and simulation cut short."""

import io
import json
import re
import shlex
import shutil
import tomllib

import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecNormalize

from blackjack_agents import load, regret
from blackjack_agents.evaluation import compare
from blackjack_agents.invention import decision_values, side_search
from blackjack_train import inventing, make_vec_env
from blackjack_train.cli import main
from blackjack_train.cli.parser import parse
from blackjack_train.training import api
from blackjack_train.training.recipe_files import load_recipe
from docs import notebook
from tests.helpers import PLAY_V1, REFERENCE, ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"
SHORT = {
    **dict.fromkeys(["evaluate", "compare", "report", "grid", "invent"], "--rounds 5k"),
    "dataset": "--questions 3",
    "side-bet": "--rounds 5k",
    "sweep": "--rounds 500 --workers 1",
    "benchmark": "--steps 100 --rounds 500 --workers 1",
}
ELSEWHERE = ("--scheduler", "logs/ppo/")
"""A cluster and an rl-zoo3 run are set up by the tests of sweeps and of external policies."""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def shown_outputs(page):
    """By example, the block of text straight after it."""
    return dict(re.findall(r"```python\n([^`]*)```\n\n```text\n([^`]*)```", page.read_text()))


def cells():
    stored = json.loads(TUTORIAL.with_suffix(".ipynb").read_text())
    return [(cell["cell_type"], "".join(cell["source"])) for cell in stored["cells"]]


@pytest.fixture
def _cut_short(tmp_path, monkeypatch, rough_counters):
    set_up = BaseAlgorithm._setup_learn

    def briefly(model, steps, *rest, **more):
        return set_up(model, min(steps, 100), *rest, **more)

    monkeypatch.setattr(BaseAlgorithm, "_setup_learn", briefly)
    monkeypatch.setattr(api, "load_recipe", lambda recipe: load_recipe(recipe).scaled_to(2000))
    monkeypatch.setattr(compare, "DEFAULT_ROUNDS", 20_000)
    monkeypatch.setattr(decision_values, "SAMPLED_SHOES", 400)
    monkeypatch.setattr(side_search, "SIDE_COUNTS", ((1,),))
    monkeypatch.setattr(regret, "__defaults__", (200, 0))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


@pytest.fixture(autouse=True)
def _commands_must_succeed(monkeypatch):
    """A page that calls `main` ignores its exit code, so a refused step would pass unseen."""

    def checked(words):
        assert main(words) == 0, words

    monkeypatch.setattr("blackjack_train.cli.main", checked)


def make_the_reader_s_files(page, folder):
    for block in blocks(page, "toml"):
        (folder / block.splitlines()[0].removeprefix("# ")).write_text(block)
    shutil.copy(REFERENCE / "basic_strategy" / "4to8d_s17_das_ls.csv", folder / "my-chart.csv")
    (folder / "mine.py").write_text(blocks(ROOT / "docs" / "benchmark.md", "python")[0])
    if "model.zip" in page.read_text():
        env = VecNormalize(make_vec_env(PLAY_V1, 2))
        PPO("MlpPolicy", env).save("model.zip")
        env.save("vecnormalize.pkl")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.usefixtures("_cut_short")
def test_the_python_runs(page, tmp_path):
    make_the_reader_s_files(page, tmp_path)
    in_notebook = [source for kind, source in cells() if kind == "code"]
    names = {"__name__": "__main__"}
    for block in in_notebook if page == TUTORIAL else blocks(page, "python"):
        exec(re.sub(r"(?m)^EPISODES = .*", "EPISODES = 500", block), names)


@pytest.mark.long
@pytest.mark.parametrize("page", [*filter(shown_outputs, PAGES)], ids=lambda page: page.name)
def test_at_full_size_it_prints_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    make_the_reader_s_files(page, tmp_path)
    names, shown = {"__name__": "__main__"}, shown_outputs(page)
    for block in blocks(page, "python"):
        if (
            re.search(r"\bmodel\b", block) and block not in shown
        ):  # a training, with no output shown
            continue
        exec(block, names)
        printed = capsys.readouterr().out
        assert shown.get(block, printed) == printed
    if page == TUTORIAL:  # training is exact only on one machine, so the page claims a round figure
        assert 1.45 < names["comparison"].difference(0, baseline=1).score_ratio.value < 1.65


@pytest.mark.long
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.usefixtures("_cut_short", "jobs_in_threads")
def test_the_commands_run(page, tmp_path, monkeypatch):
    make_the_reader_s_files(page, tmp_path)
    monkeypatch.setattr(inventing, "_train", lambda *arguments: load("dqn-shaped", **arguments[-1]))
    for line in re.findall("^blackjack-rl (.*)", "".join(blocks(page, "sh")), re.MULTILINE):
        words = shlex.split(line.replace("--mistakes", "--mistakes 100"), comments=True)
        monkeypatch.setattr("sys.stdin", io.StringIO("\nq\n"))
        if any(part in line for part in ELSEWHERE):
            assert parse(words).run
        else:
            assert main([*words, *SHORT.get(words[0], "").split()]) == 0, line


def test_the_notebook_is_the_tutorial_with_its_outputs():
    """If not, run make notebook."""
    assert cells() == notebook.cells()
    stored = json.loads(TUTORIAL.with_suffix(".ipynb").read_text())["cells"]
    printed = {
        "".join(cell["source"]) + "\n": "".join(
            line for one in cell["outputs"] if one.get("name") == "stdout" for line in one["text"]
        )
        for cell in stored[2:]
        if cell["cell_type"] == "code"
    }
    assert all(printed.values())
    assert shown_outputs(TUTORIAL).items() <= printed.items()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text()):
        assert (page.parent / link).exists(), link


def test_the_version_is_the_same_everywhere():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"\n## {version.removesuffix('.0')}\n" in (ROOT / "CHANGELOG.md").read_text()
