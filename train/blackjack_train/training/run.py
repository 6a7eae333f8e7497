"""A run's folder: its settings, its learning curve, its checkpoints and its agent."""

import csv
import dataclasses
import io
import json
import platform
import time
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from blackjack_env._support import checks
from blackjack_env._support.files import blamed_on, read_text, write_atomically
from blackjack_env.game.settings import Settings
from blackjack_train.text import as_csv
from blackjack_train.training.recipe import ALGORITHMS, Recipe

FORMAT = "blackjack-env run"
VERSION = 2
LIBRARIES = ("gymnasium", "numba", "numpy", "sb3-contrib", "stable-baselines3", "torch")
_CHECKPOINTS = tuple(f"checkpoints/{stage}.pt" for stage in ALGORITHMS)
_OUR_FILES = ("agent.npz", "curve.csv", *_CHECKPOINTS, "tensorboard/events.*", "run.json")


class CurvePoint(NamedTuple):
    """The agent as it stood, measured on shoes that it does not train on."""

    stage: str
    steps: int
    """Over all stages."""
    seconds: float
    edge: float
    edge_se: float
    score: float
    score_se: float


@dataclass(frozen=True)
class Run:
    folder: Path
    recipe: Recipe
    settings: Settings
    seed: int

    def create(self, overwrite: bool) -> None:
        if self.folder.is_file():
            raise ValueError(f"{self.folder} is a file; choose a folder for the run")
        taken = any(path.suffix != ".partial" for path in self.folder.glob("*"))
        if taken and not overwrite:
            raise ValueError(
                f"{self.folder} is not empty; choose another folder, go on with --resume, "
                "or replace the run with --overwrite"
            )
        if taken and not (self.folder / "run.json").exists():
            raise ValueError(
                f"{self.folder} holds files but no run, so it is left alone; choose another"
            )
        for pattern in _OUR_FILES:
            for path in self.folder.glob(pattern):
                path.unlink()
        versions = {name: metadata.version(name) for name in ("blackjack-env", *LIBRARIES)}
        about = {"format": FORMAT, "version": VERSION, **self.describe()}
        about["versions"] = versions | {"python": platform.python_version()}
        write_atomically(self.folder / "run.json", json.dumps(about, indent=2))

    @classmethod
    def open(cls, folder: Path) -> "Run":
        path = folder / "run.json"
        if not path.exists():
            raise ValueError(f"{folder} is not a run's folder: it has no run.json")
        text = read_text(path)
        with blamed_on(path):
            try:
                about = json.loads(text)
                if about["version"] > VERSION:
                    raise ValueError(
                        f"format version {about['version']} is newer; upgrade blackjack-env"
                    )
                recipe = Recipe.of(about["recipe"])
                settings = Settings().changed(**about["settings"])
                return cls(folder, recipe, settings, checks.whole_number("seed", about["seed"], 0))
            except (KeyError, TypeError, json.JSONDecodeError) as error:
                raise ValueError(
                    f"damaged, or not written by blackjack-rl train ({error})"
                ) from None

    def describe(self) -> dict[str, Any]:
        """Everything that decides which agent comes out."""
        recipe = dataclasses.asdict(self.recipe)
        return {"seed": self.seed, "recipe": recipe, "settings": self.settings.keywords()}

    @property
    def agent_path(self) -> Path:
        return self.folder / "agent.npz"

    def checkpoint_path(self, stage: str) -> Path:
        return self.folder / "checkpoints" / f"{stage}.pt"

    def remove_partial_files(self) -> None:
        """Those left by a kill in the middle of a save."""
        for pattern in (".*.partial", "checkpoints/.*.partial"):
            for path in self.folder.glob(pattern):
                path.unlink()

    def read_curve(self) -> list[CurvePoint]:
        path = self.folder / "curve.csv"
        rows = list(csv.reader(io.StringIO(read_text(path))))[1:] if path.exists() else []
        try:
            return [
                CurvePoint(stage, int(steps), *map(float, rest)) for stage, steps, *rest in rows
            ]
        except (ValueError, TypeError):
            raise ValueError(f"{path} is damaged; delete it to go on without it") from None

    def write_curve(self, points: list[CurvePoint]) -> None:
        write_atomically(self.folder / "curve.csv", as_csv([CurvePoint._fields, *points]))


def new_folder(parent: Path = Path("runs")) -> Path:
    """An empty folder, named for the time, that no other run has."""
    stamp, attempt = time.strftime("%Y-%m-%d_%H-%M-%S"), 1
    while True:
        folder = parent / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            attempt += 1
        else:
            return folder
