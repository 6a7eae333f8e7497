"""A run's folder: its settings, its learning curve, its checkpoints and its agent."""

import contextlib
import csv
import dataclasses
import io
import json
import platform
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from blackjack_agents.agent import TrainedAgent
from blackjack_agents.evaluation.results import Result
from blackjack_env.game.settings import Settings
from blackjack_env.observation.released import V1, VERSIONS
from blackjack_env.support import checks
from blackjack_env.support.files import (
    check_writable,
    errors_prefixed,
    errors_replaced,
    notice,
    read_text,
    write_atomically,
)
from blackjack_train.gradient_settings import without_gradient_descent
from blackjack_train.safe_text import as_csv
from blackjack_train.training.recipe import STAGE_NAMES, WARM_UPS, Recipe, TableRecipe
from blackjack_train.training.recipe_files import load_recipe

FORMAT = "blackjack-env run"
VERSION = 5
LIBRARIES = ("gymnasium", "numba", "numpy", "sb3-contrib", "stable-baselines3", "torch")
_CHECKPOINTS = tuple(
    f"checkpoints/{stage}{age}.pt" for stage in STAGE_NAMES for age in ("", ".previous")
)
MODELS = ("player.zip", "bettor.zip")
_OUR_FILES = ("agent.npz", *MODELS, "curve.csv", *_CHECKPOINTS, "tensorboard/events.*", "run.json")
"""Patterns for the files that a run writes. Overwriting a run deletes only these."""
_LOCK = ".lock"

# Every rule and setting up to these, in the order of their fields, is in a run's identity.
_LAST_RULE_ALWAYS_IN_IDENTITY = "other_players"
_LAST_SETTING_ALWAYS_IN_IDENTITY = "illegal"


class CurvePoint(NamedTuple):
    """The agent as it stood, measured on shoes that it does not train on."""

    stage: str
    steps: int
    """The steps of training so far, over all stages."""
    seconds: float
    edge: float
    edge_se: float
    score: float
    score_se: float


Watcher = Callable[[int, TrainedAgent, Result], None]
"""Called at each point of the learning curve: with the steps so far, the agent and its result."""


@dataclass(frozen=True)
class Run:
    folder: Path
    recipe: Recipe
    settings: Settings
    seed: int
    env_version: int = dataclasses.field(default=V1.number, compare=False)
    """The version of the environments that its networks train on. It is no part of the plan: a
    run that was started on an earlier version goes on there."""

    def create(self, overwrite: bool, beside: str = "") -> None:
        """Make the folder ready for a new run, and write its run.json.

        `beside` names a file of the caller's own, which may be there already.
        """
        # Check before locking, which leaves a file there, and again once no other run can start.
        self._check_place(overwrite, beside)
        with self.locked():
            self._check_place(overwrite, beside)
            for pattern in _OUR_FILES:
                for path in self.folder.glob(pattern):
                    path.unlink()
            versions = {name: metadata.version(name) for name in ("blackjack-env", *LIBRARIES)}
            about = {"format": FORMAT, "version": VERSION, **self.describe()}
            about["env_version"] = self.env_version
            about["versions"] = versions | {"python": platform.python_version()}
            write_atomically(self.folder / "run.json", json.dumps(about, indent=2))

    def _check_place(self, overwrite: bool, beside: str) -> None:
        """Raise unless the folder is new or empty, or holds a run that may be overwritten."""
        if self.folder.is_file():
            raise ValueError(f"{self.folder} is a file; choose a folder for the run")
        check_writable(self.agent_path)
        taken = any(
            path.suffix != ".partial" and path.name not in (_LOCK, beside)
            for path in self.folder.glob("*")
        )
        if taken and not overwrite:
            raise ValueError(
                f"{self.folder} is not empty; choose another folder, go on with --resume, "
                "or replace the run with --overwrite"
            )
        try:
            if taken:
                _read_run_json(self.folder)
        except ValueError:
            raise ValueError(
                f"{self.folder} holds files but no run, so it is left alone; choose another"
            ) from None

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out of the folder. The system lifts the lock if this process dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.folder / _LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise ValueError(
                f"{self.folder} is in use by a run that is still training; wait for it, or stop it"
            ) from None
        except (OSError, NotImplementedError) as error:
            raise ValueError(
                f"{self.folder} cannot be locked against other runs ({error}), as on some network "
                "disks; train in a folder on a local disk, and copy it here afterwards"
            ) from None
        with held:
            yield

    def stored_plan(self) -> dict[str, Any]:
        """The fields of `describe` as run.json holds them, without any settings added since."""
        about = _read_run_json(self.folder)
        return {key: about.get(key) for key in self.describe()}

    @classmethod
    def open(cls, folder: Path) -> "Run":
        about = _read_run_json(folder)
        with errors_prefixed(folder / "run.json"):
            try:
                if about["version"] > VERSION:
                    raise ValueError(
                        f"format version {about['version']} is newer; upgrade blackjack-env"
                    )
                about = without_gradient_descent(about)
                recipe = load_recipe(dict(about["recipe"]))
                settings = Settings().changed(**about["settings"])
                seed = checks.whole_number("seed", about["seed"], 0)
                # Before format 4, every network trained on -v0.
                version = checks.one_of("env_version", about.get("env_version", 0), VERSIONS)
                return cls(folder, recipe, settings, seed, version)
            except (KeyError, TypeError) as error:
                raise ValueError(f"damaged ({error})") from None

    def describe(self) -> dict[str, Any]:
        """Everything that decides which agent comes out."""
        recipe = dataclasses.asdict(self.recipe)
        return {"seed": self.seed, "recipe": recipe, "settings": self.settings.keywords()}

    def identity(self) -> dict[str, Any]:
        """What `describe` gives, less the later rules and settings that are at their defaults.

        A sweep's folders are named by a digest of this, so adding a setting does not rename them.
        """
        settings, defaults = self.settings.keywords(), Settings().keywords()
        settings["rules"] = _without_later_defaults(
            settings["rules"], defaults["rules"], _LAST_RULE_ALWAYS_IN_IDENTITY
        )
        settings = _without_later_defaults(settings, defaults, _LAST_SETTING_ALWAYS_IN_IDENTITY)
        described = self.describe()
        for unused in WARM_UPS.keys() - self.recipe.stages.keys():
            described["recipe"].pop(unused, None)
        if isinstance(self.recipe, TableRecipe):
            described["recipe"]["player"] = self.recipe.player.identity()
        return described | {"settings": settings}

    @property
    def agent_path(self) -> Path:
        return self.folder / "agent.npz"

    def checkpoint_path(self, stage: str) -> Path:
        return self.folder / "checkpoints" / f"{stage}.pt"

    def remove_partial_files(self) -> None:
        """Delete the part-written files that a process leaves if it is killed while saving."""
        for pattern in (".*.partial", "checkpoints/.*.partial"):
            for path in self.folder.glob(pattern):
                path.unlink()

    def read_curve(self) -> list[CurvePoint]:
        path = self.folder / "curve.csv"
        with errors_replaced(f"{path} is damaged; delete it to go on without it"):
            rows = list(csv.reader(io.StringIO(read_text(path))))[1:] if path.exists() else []
            return [
                CurvePoint(stage, int(steps), *map(float, rest)) for stage, steps, *rest in rows
            ]

    def write_curve(self, points: list[CurvePoint]) -> None:
        try:
            write_atomically(self.folder / "curve.csv", as_csv([CurvePoint._fields, *points]))
        except PermissionError:  # as on Windows, while a spreadsheet has it open
            notice(f"{self.folder / 'curve.csv'} is in use; it is written at the next point")


def _without_later_defaults(
    values: dict[str, Any], defaults: dict[str, Any], last_kept: str
) -> dict[str, Any]:
    """`values`, less those that come after the key `last_kept` and are at their defaults."""
    keys = list(values)
    always_kept = keys[: keys.index(last_kept) + 1]
    return {
        key: value for key, value in values.items() if key in always_kept or value != defaults[key]
    }


def _read_run_json(folder: Path) -> dict[str, Any]:
    path = folder / "run.json"
    if not path.exists():
        raise ValueError(f"{folder} is not a run's folder: it has no run.json")
    text = read_text(path)
    foreign = f"{path} is damaged, or not written by blackjack-rl train"
    with errors_replaced(foreign):
        about = dict(json.loads(text))
    if about.get("format") != FORMAT:
        raise ValueError(foreign)
    return about


def new_folder() -> Path:
    """An empty folder, named for the time, that no other run has."""
    parent, stamp, attempt = Path("runs"), time.strftime("%Y-%m-%d_%H-%M-%S"), 1
    check_writable(parent / stamp / "run.json")
    parent.mkdir(parents=True, exist_ok=True)
    while True:
        folder = parent / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        try:
            folder.mkdir()
        except FileExistsError:
            attempt += 1
        else:
            return folder
