"""The benchmark's rules, its ranking, and what it keeps."""

import contextlib
import csv
import gzip
import json
import re
import runpy
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import A2C
from stable_baselines3.common.vec_env import SubprocVecEnv

from benchmarks.tasks import constant_policies, untrained
from blackjack_agents import action_values, evaluate, load, round_value, score_on_task
from blackjack_env import TASKS
from blackjack_env.observation.sight import Sight
from blackjack_env.support.seeds import Purpose, derive_seed
from blackjack_env.tasks.task import CONTROL, FAMILIES
from blackjack_train import TableDQN, make_vec_env
from blackjack_train.cli import main
from blackjack_train.cli.commands.benchmark import DEFAULT_TASKS
from blackjack_train.experiments import jobs, least_squares
from blackjack_train.experiments.benchmark import STOCK, benchmark
from blackjack_train.experiments.standings import (
    TaskRun,
    interquartile_mean,
    read_runs,
    references,
    standings,
)
from blackjack_train.report import leaderboard
from blackjack_train.training.stages import one_training_at_a_time
from tests.helpers import BET_V1, FULL_V1, ROOT

pytestmark = pytest.mark.usefixtures("jobs_in_threads")
TWINS = {task.twin for task in TASKS.values()}
BUDGET = 2000


@pytest.mark.long
@pytest.mark.filterwarnings("ignore:basic's printed chart")
@pytest.mark.parametrize("task", [name for name in TASKS if name not in TWINS])
def test_the_landmarks_are_where_the_task_says(task):
    task = TASKS[task]
    assert task.floor <= task.ceiling
    assert (task.floor < task.basic.win) == task.is_scored_by_regret
    for mark in {task.lowest, task.basic, task.no_memory, task.highest} - {None}:
        rounds = 5000 if mark.agent == "optimal" else 300_000 if mark.win > 0 else 100_000
        win, score, illegal = score_on_task(mark.agent, task, rounds)
        assert abs(win.value - mark.win) < 3.5 * np.hypot(win.se, mark.se), mark
        assert win.se < 0.12 * (task.ceiling - min(task.floor, task.basic.win))
        assert (score.value, illegal) == (task.score(win.value), 0)
    assert (task.score(task.floor - 1), task.score(task.floor), task.score(task.ceiling)) == (
        0,
        0,
        1,
    )


@pytest.mark.parametrize("task", ["play-v1", pytest.param("transfer-v1", marks=pytest.mark.long)])
def test_an_exact_ceiling_is_the_solver_s(task):
    values = [round_value(rules=game.rules, insure=True) for game in TASKS[task].scored_at]
    assert TASKS[task].ceiling == pytest.approx(np.mean(values), abs=1e-6)


@pytest.mark.long
def test_a_ruined_trip_wins_nothing_in_the_rounds_that_it_had_left():
    task = TASKS["bankroll-v1"]
    trips = gym.make_vec(task.id, 500, **task.keywords)
    trips.reset(seed=0)
    wins, going = np.zeros(500), np.ones(500, bool)
    while going.any():
        _, rewards, ruined, done, _ = trips.step(np.ones(500))
        wins += rewards * going / 1000
        going &= ~(ruined | done)
    win = score_on_task(AllIn(), task, 100_000).win
    assert abs(win.value - wins.mean()) < 3.5 * np.hypot(win.se, wins.std() / 500**0.5)


class AllIn:
    def predict(self, observations):
        return np.ones(len(observations))


class OnTheCount:
    def predict(self, observations):
        return np.sign(Sight(observations).true_count - 1)


def step(envs, steps):
    envs.reset(seed=0)
    for _ in range(steps // envs.num_envs):
        envs.step(envs.action_space.sample())
    return OnTheCount()


def honest(task, seed):
    return step(task.make_vec(100), task.steps)


honest.general = True


def in_another(**changes):
    return lambda task, seed: step(gym.make_vec(task.id, 100, **task.keywords | changes), 200)


def a2c(task, steps, calls=1):
    model = A2C("MlpPolicy", make_vec_env(task.id, 100, **task.keywords))
    for _ in range(calls):
        model.learn(steps)
    return model


def table_dqn(task, steps):
    return TableDQN("TablePolicy", make_vec_env(task.id, 500, **task.keywords)).learn(steps).agent()


def hides_the_error(task, seed):
    with contextlib.suppress(ValueError):
        in_another(decks=1)(task, seed)
    return honest(task, seed)


def with_help(helper):
    def train(task, seed):
        helper(task)
        return honest(task, seed)

    return train


def asks_the_solver(task):
    env = task.make()
    env.reset(seed=0)
    action_values(env)


def in_other_processes(task):
    envs = SubprocVecEnv([task.make], "fork")
    envs.reset()
    envs.close()


def evaluates_in_a_thread(task):
    with ThreadPoolExecutor() as pool:
        pool.submit(evaluate, "random", 9).result(timeout=60)


def after_training(agent):
    return lambda task, seed: honest(task, seed) and load(agent, bets=(1, 12))


RUNS = {
    "honest": (honest, "ranked", ""),
    "a library's": (lambda task, seed: a2c(task, task.steps), "ranked", ""),
    "ours": (lambda task, seed: table_dqn(task, task.steps), "ranked", ""),
    "shaped": (in_another(reward="luck-adjusted"), "failed", "reward='luck-adjusted'"),
    "sees more": (in_another(observation="composition"), "failed", "observation='composition'"),
    "other rules": (in_another(decks=1), "failed", "Rules(decks=1)"),
    "other bets": (in_another(bets=(1, 2)), "failed", "bets=(1, 2)"),
    "a player": (in_another(player=load("basic")), "failed", "player="),
    "another id": (lambda task, seed: step(gym.make_vec(FULL_V1, 9), 9), "failed", BET_V1),
    "hidden": (hides_the_error, "failed", "Rules(decks=1)"),
    "ten budgets": (lambda task, seed: table_dqn(task, 10 * task.steps), "failed", "20,000 steps"),
    "ten calls": (lambda task, seed: a2c(task, task.steps, 10), "failed", "20,000 steps"),
    "two budgets": (lambda task, seed: step(task.make_vec(100), 4000), "failed", "4,000 steps"),
    "a bold agent": (after_training("bold-composition"), "failed", "needs observation="),
    "a built-in agent": (after_training("bold-basic-count"), "reference", "not trained in this"),
    "a shipped agent": (after_training("dqn-count"), "reference", "not trained in this run"),
    "no steps": (lambda task, seed: OnTheCount(), "reference", "no steps"),
    "evaluates": (with_help(lambda task: evaluate("basic", 9)), "reference", "as evaluate"),
    "solves": (with_help(asks_the_solver), "reference", "action_values"),
    "processes": (with_help(in_other_processes), "reference", "other processes"),
    "in a thread": (with_help(evaluates_in_a_thread), "reference", "as evaluate"),
    "exits": (lambda task, seed: sys.exit(0), "failed", "SystemExit"),
    "skips": (lambda task, seed: None, "skipped", ""),
}


@pytest.mark.parametrize("way", RUNS)
def test_a_run_is_ranked_only_if_it_kept_to_the_task(way, tmp_path, monkeypatch):
    train, status, note = RUNS[way]
    monkeypatch.setattr(sys.modules[__name__], "learner", train, raising=False)
    found = benchmark([f"{__name__}:learner"], ["bet-v1"], [0], tmp_path, steps=BUDGET, rounds=500)
    [standing] = found.standings
    [run], [folder] = standing.runs, found.folders.values()
    assert (run.status, note in run.note) == (status, True), run.note
    assert (standing.group == "reference") == (status == "reference")
    if status == "ranked":
        assert run.steps_taken == run.curve[-1][0] == BUDGET
        assert standing.group == {"honest": "general", "ours": "knows cards"}.get(way, "not said")
        [kept] = folder.glob("policy.*")
        assert (kept.suffix == ".npz") == (way == "ours")
        seed = derive_seed(0, Purpose.TASK_SCORE)
        assert score_on_task(kept, "bet-v1", 500, seed, trust=True).win.value == run.win
        assert (folder / "curve.csv").read_text().startswith("steps,win\n")


def test_what_a_module_does_on_import_is_no_part_of_its_run(tmp_path, monkeypatch):
    """As the manual's program trains once by itself, at another task."""
    program = f"from {__name__} import TASKS, honest as train, step\n"
    (tmp_path / "eager.py").write_text(program + "step(TASKS['play-v1'].make_vec(9), 900)")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(
        "blackjack_train.experiments.benchmark.import_attribute",
        lambda _: runpy.run_module("eager")["train"],
    )
    found = benchmark(["eager:train"], ["bet-v1"], [0], tmp_path / "out", steps=200, rounds=50)
    assert [(run.status, run.steps_taken) for run in found.standings[0].runs] == [("ranked", 200)]


def test_a_real_budget_may_be_passed_by_five_percent_and_no_more(tmp_path, monkeypatch):
    def train(task, seed):
        return step(task.make_vec(10_000), task.steps + (50_000, 60_000)[seed]) and AllIn()

    monkeypatch.setattr(sys.modules[__name__], "learner", train, raising=False)
    found = benchmark([f"{__name__}:learner"], ["memory-1deck-v1"], [0, 1], tmp_path, rounds=50)
    assert [run.status for run in found.standings[0].runs] == ["ranked", "failed"]


def picks_and_chooses(task, seed):
    if (task.name, seed) == ("bet-v1", 1):
        raise RuntimeError("=diverged|\x1b[31m")
    return honest(task, seed) if task.name == "bet-v1" else None


def test_what_is_skipped_or_fails_counts_as_0_and_shows(tmp_path, capsys):
    names = [f"{__name__}:{name}" for name in ("honest", "picks_and_chooses")]
    command = f"benchmark {' '.join(names)} --tasks memory-1deck-shown-v1,bet-v1 --steps 200"
    command += f" --rounds 3000 --workers 1 --out {tmp_path}"
    assert main(command.split()) == 2
    shown = capsys.readouterr()
    assert "1 of the 12 jobs failed" in shown.err
    assert "is a reference" not in shown.out
    assert re.search(r"[\d.]+ failed [\d.]+", shown.out)
    assert "\x1b" not in shown.out + (tmp_path / "leaderboard.md").read_text()

    whole, part = (np.load(tmp_path / "scores.npz")[name] for name in names)
    assert whole.all()
    assert part.tolist() == (whole * [[0, 1], [0, 0], [0, 1]]).tolist()
    rows = list(csv.DictReader((tmp_path / "benchmark.csv").read_text().splitlines()))
    assert [row["status"] for row in rows[6:]] == ["skipped"] * 3 + ["ranked", "failed", "ranked"]
    assert (rows[0]["steps"], rows[0]["steps_taken"]) == ("200", "200")
    assert rows[0]["note"] == "a trial, scored on 3,000 rounds"
    job = next(
        path.parent for path in sorted(tmp_path.glob("**/policy.pkl")) if "bet-v1" in str(path)
    )
    kept = json.loads((job / "result.json").read_text())
    scored = kept["rounds"], kept["scoring_seed"]
    assert score_on_task(job / "policy.pkl", "bet-v1", *scored, trust=True).win.value == kept["win"]
    over_basic = float(rows[3]["win"]) - TASKS["bet-v1"].basic.win
    assert float(rows[3]["over_basic"]) == pytest.approx(over_basic)

    assert main([*command.split(), "--json", "--resume"]) == 2
    again = json.loads(capsys.readouterr().out)
    assert again["reused"] == 11
    assert [one["iqm"] for one in again["results"]] == [
        interquartile_mean(whole),
        interquartile_mean(part),
    ]


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    assert interquartile_mean(np.array([[9, 1, 2, 3], [4, -5, 0, 7]])) == 2.5


LEARNER = """
import functools, pathlib, time
import numpy as np

SETTING = float(pathlib.Path("setting.txt").read_text())

class Bets:
    def __init__(self, amount):
        self.amount = amount

    def predict(self, observations):
        return np.full(len(observations), self.amount)

def learn(task, seed, sign):
    import helper
    while seed and pathlib.Path("wait").exists():
        time.sleep(0.1)
    return Bets(sign * helper.SIGN * SETTING)

train = functools.partial(learn, sign=1)
"""
COMMAND = [sys.executable, "-B", "-m", "blackjack_train", "benchmark", "mine:train"]
COMMAND += ["--tasks", "bet-v1", "--steps", "100", "--rounds", "500", "--workers", "1", "--json"]


@pytest.fixture
def project(tmp_path):
    for name, text in {"mine.py": LEARNER, "helper.py": "SIGN = 1", "setting.txt": "1"}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def run_in(project, *flags, seeds="0"):
    done = subprocess.run(
        [*COMMAND, *flags, "--seeds", seeds], cwd=project, capture_output=True, check=True
    )
    return json.loads(done.stdout)


@pytest.mark.long
def test_a_user_s_job_is_reused_only_when_asked_and_while_its_source_is_the_same(project):
    def run(*flags):
        found = run_in(project, *flags)
        return found["reused"], found["results"][0]["runs"][0]["win"]

    _, high = run()
    (project / "setting.txt").write_text("-1")
    reused, low = run()
    assert (reused, low != high, run("--resume")) == (0, True, (1, low))
    for name, old, new, win in (("helper.py", "1", "-1", high), ("mine.py", "=1", "=-1", low)):
        (project / name).write_text((project / name).read_text().replace(old, new))
        assert run("--resume") == (0, win), name

    for result in project.glob("runs/benchmark/*/result.json"):
        result.write_text(re.sub('"numpy": "', '"numpy": "0.', result.read_text()))
    assert run("--resume") == (0, low)
    assert len(list(project.glob("runs/benchmark/*/result.json"))) == 5


@pytest.mark.long
def test_a_killed_benchmark_goes_on(project):
    (project / "wait").touch()
    with subprocess.Popen([*COMMAND, "--seeds", "0,1"], cwd=project) as running:
        while running.poll() is None and not list(project.glob("runs/benchmark/*/result.json")):
            time.sleep(0.1)
        running.kill()
    (project / "wait").unlink()
    found = run_in(project, "--resume", seeds="0,1")
    assert (found["reused"], len(found["results"][0]["scores"])) == (1, 2)


UNTIDY = """
import atexit, gzip, pathlib, sys
import numpy as np

OPEN = []

class Smallest:
    def predict(self, observations):
        return -np.ones(len(observations))

def train(task, seed):
    OPEN.extend([gzip.open("log.gz", "wb"), open("raw.bin", "w+b")])
    for file in OPEN:
        file.write(b"kept")
    atexit.register(pathlib.Path("ended").touch)
    atexit.register(lambda: print("torch" in sys.modules))
    print("chatter", "torch" in sys.modules)
    task.make_vec(1).reset()
    return Smallest()
"""


@pytest.mark.long
def test_a_job_ends_as_a_program_does_prints_into_its_folder_and_loads_no_torch(
    project, monkeypatch
):
    (project / "mine.py").write_text(UNTIDY)
    monkeypatch.setenv("TMPDIR", str(scratch := project / "scratch"))
    scratch.mkdir()
    assert run_in(project, "--alone")["results"][0]["runs"][0]["win"] is not None
    assert (
        gzip.decompress((project / "log.gz").read_bytes())
        == (project / "raw.bin").read_bytes()
        == b"kept"
    )
    assert (project / "ended").exists()
    assert not [*scratch.iterdir()]
    [output] = project.glob("runs/benchmark/*/output.txt")
    assert output.read_text().split()[-3:] == ["chatter", "False", "False"]


def test_a_full_disk_loses_no_score(tmp_path, monkeypatch):
    def write(path, content):
        if path.name.startswith("policy"):
            raise OSError(f"cannot write {path}: No space left on device")

    monkeypatch.setattr(jobs, "write_atomically", write)
    with pytest.warns(UserWarning, match="No space left on device"):
        found = benchmark([f"{__name__}:honest"], ["bet-v1"], [0], tmp_path, steps=200, rounds=5000)
    [run] = found.standings[0].runs
    assert (run.status, run.score > 0.5) == ("ranked", True)


def test_a_job_that_hangs_is_named(tmp_path, monkeypatch, capsys):
    def train(task, seed):
        while "still running" not in (said := said_so_far()):
            time.sleep(0.01)
        assert "learner-bet-v1-seed0" in said

    def said_so_far():
        return capsys.readouterr().err

    monkeypatch.setattr(jobs, "SLOW_SECONDS", 0.05)
    monkeypatch.setattr(sys.modules[__name__], "learner", train, raising=False)
    found = benchmark([f"{__name__}:learner"], ["bet-v1"], [0], tmp_path)
    assert found.standings[0].runs[0].status == "skipped"


def test_a_learner_that_fails_or_skips_stays_in_its_group(tmp_path, monkeypatch):
    monkeypatch.setattr(sys.modules[__name__], "learner", lambda task, seed: 1 / 0, raising=False)
    monkeypatch.setattr(sys.modules[__name__].learner, "general", True, raising=False)
    names = [f"{__name__}:learner", "dqn-cards", "least-squares"]
    found = benchmark(names, ["transfer-v1"], [0], tmp_path, steps=10).standings
    assert [(one.runs[0].status, one.group) for one in found] == [
        ("failed", "general"),
        ("skipped", "knows cards"),
        ("skipped", "general"),
    ]


def test_a_curve_of_noise_is_of_policies_that_were_measured_unseen(tmp_path, monkeypatch):
    class Improving:
        limit = 12

        def predict(self, observations, action_masks):
            hits = (Sight(observations).total < self.limit) & action_masks[:, 1]
            return np.where(action_masks[:, 6], 6, hits)

    def train(task, seed):
        envs, policy = task.make_vec(10), Improving()
        envs.reset(seed=0)
        for taken in range(0, task.steps, 10):
            policy.limit = 4 if taken < task.steps // 8 else 17
            envs.step(np.zeros(10, int))
            assert task.measure(policy) is None
        return policy

    monkeypatch.setattr(sys.modules[__name__], "learner", train, raising=False)
    found = benchmark(
        [f"{__name__}:learner"], ["noise-none-v1"], [0], tmp_path, steps=640, rounds=20_000
    )
    [run] = found.standings[0].runs
    steps, wins = np.transpose(run.curve)
    assert (run.status, steps.tolist()) == ("ranked", [10, 20, 40, 80, 160, 320, 640])
    assert wins == pytest.approx([-0.158] * 4 + [-0.056] * 3, abs=0.012)


def test_zeroing_a_family_lowers_the_summary_by_its_share():
    runs = [run for run in read_runs() if run.learner == "MaskablePPO"]
    [whole] = standings(runs, DEFAULT_TASKS)
    assert [*whole.families] == [*FAMILIES]
    for family in (*FAMILIES, CONTROL):
        zeroed = [
            run._replace(score=0.0) if TASKS[run.task].family == family else run for run in runs
        ]
        lost = whole.summary - standings(zeroed, DEFAULT_TASKS)[0].summary
        assert lost == pytest.approx(whole.families.get(family, 0) / len(FAMILIES))


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_no_constant_action_passes_a_floor(task):
    marks = references(task)
    assert task.score(marks["best constant"].win) == 0
    assert ("hilo" in marks) == task.trained_at[0].shows_count
    if not task.is_scored_by_regret:
        assert task.floor == max(task.basic.win, marks["best constant"].win)


@pytest.mark.long
@pytest.mark.filterwarnings("ignore:basic's printed chart")
def test_no_constant_bet_comes_within_five_points_of_the_best_at_survival():
    task = TASKS["survival-v2"]
    best = max(score_on_task(one, task, 100_000).win.value for one in constant_policies(task))
    assert best == pytest.approx(task.floor, abs=0.003)
    assert task.ceiling > best + 0.05


@pytest.mark.long
@pytest.mark.filterwarnings("ignore:basic's printed chart")
@pytest.mark.parametrize("task", DEFAULT_TASKS)
def test_an_untrained_network_closes_under_a_tenth_of_the_gap(task):
    wins = [untrained(TASKS[task], seed, 30_000).win.value for seed in range(20, 30)]
    runs = [
        TaskRun.of("untrained", TASKS[task], seed, {"win": win, "status": "ranked"})
        for seed, win in enumerate(wins)
    ]
    assert standings(runs, [task])[0].tasks[task].value < 0.1


def test_a_lucky_seed_and_an_unlucky_one_cancel():
    task = TASKS["bet-v1"]
    wins = [task.floor + share * (task.ceiling - task.floor) for share in (0.9, -0.6, 0)]
    runs = [
        TaskRun.of("mine", task, at, {"win": win, "status": "ranked"})
        for at, win in enumerate(wins)
    ]
    [found] = standings(runs, [task.name])
    assert (found.summary, found.tasks[task.name].value) == pytest.approx((0.1, 0.1))
    assert np.ravel(found.scores) == pytest.approx([0.9, 0, 0])


def test_less_noise_cuts_a_baseline_s_regret_threefold():
    def regret(name):
        runs = [run for run in read_runs() if (run.learner, run.task) == ("MaskablePPO", name)]
        return TASKS[name].ceiling - np.mean([run.win for run in runs])

    assert regret("noise-full-v1") > 3 * regret("noise-none-v1") > 0


@pytest.mark.long
def test_least_squares_solves_the_longest_memory():
    task = TASKS["memory-v1"]
    assert score_on_task(least_squares.train(task, 7), task, 500_000).score.value > 0.75


@pytest.mark.long
def test_every_baseline_and_the_example_run_every_task_that_suits_them(tmp_path):
    names = [*STOCK, "dqn-cards", "examples.recurrent_q:train"]
    found = benchmark(names, list(TASKS), [0], tmp_path, steps=256, rounds=16)
    published = {(run.learner, run.task): run.status for run in read_runs()}
    for run in (run for standing in found.standings for run in standing.runs):
        assert run.status == published[run.learner, run.task], run


@pytest.mark.long
def test_the_example_closes_half_of_the_gap_on_the_lowest_rung():
    train, task = (
        runpy.run_path(ROOT / "examples/recurrent_q.py")["train"],
        TASKS["memory-1deck-v1"],
    )
    with one_training_at_a_time():
        win = score_on_task(train(task, 7), task, 300_000).win
    assert win.interval[0] > (task.no_memory.win + task.ceiling) / 2


def test_the_leaderboard_is_the_read_runs_and_a_user_s_row_joins_it(tmp_path, capsys):
    found = standings(read_runs(), DEFAULT_TASKS)
    page = (ROOT / "docs" / "benchmark.md").read_text()
    assert leaderboard.markdown(found).replace("## ", "### ") in page
    assert {(len(one.scores), one.group) for one in found} == {(5, "general"), (5, "knows cards")}

    command = f"benchmark {__name__}:briefly --tasks bet-v1 --seeds 0 --out {tmp_path}"
    assert main([*command.split(), "--rounds", "500"]) == 0
    assert "Q-table" not in capsys.readouterr().out
    assert "This is a trial" in (tmp_path / "leaderboard.md").read_text()
    assert main(command.split()) == 0
    for text in (capsys.readouterr().out, (tmp_path / "leaderboard-2.md").read_text()):
        assert "briefly" in text
        assert "Q-table" in text


def briefly(task, seed):
    return step(task.make_vec(10), 100)


@pytest.mark.long
def test_a_recipe_runs_in_a_folder_that_has_its_job_s_output(project):
    command = "benchmark quick --tasks bet-v1 --seeds 0 --steps 2048 --rounds 2000 --out out"
    subprocess.run(
        [sys.executable, "-m", "blackjack_train", *command.split()], cwd=project, check=True
    )
    [job] = project.glob("out/quick-*")
    assert {"output.txt", "run.json"} < {path.name for path in job.iterdir()}
