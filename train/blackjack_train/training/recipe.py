"""Recipes: how to train, as data. Each kind of learner has a subclass."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from blackjack_env.support import checks

STAGE_TITLES = {
    "player_warm_up": "warming the player up at one deck",
    "player": "training the player",
    "bettor_warm_up": "warming the bettor up at one deck",
    "bettor": "training the bettor",
}
STAGE_NAMES = tuple(STAGE_TITLES)
WARM_UPS = {"player_warm_up": "player", "bettor_warm_up": "bettor"}
"""The stage that goes on with each warm-up's model."""


class AnyStage(Protocol):
    """The training of one model."""

    @property
    def algorithm(self) -> str: ...

    @property
    def steps(self) -> int: ...


@dataclass(frozen=True, kw_only=True)
class Recipe(ABC):
    """Each kind of recipe has a shipped one that gives every value. Others list their changes."""

    observation: str
    reward: str

    def changed(self, changes: Mapping[str, Any]) -> "Recipe":
        fields = dataclasses.asdict(self)
        checks.known_names("recipe setting", changes, [*fields, "base"])
        for name in fields.keys() & changes.keys():
            if name in STAGE_NAMES and not isinstance(changes[name], Mapping):
                raise ValueError(
                    f"{name} must be a table of settings, such as [{name}] steps = 1000"
                )
            fields[name] = (
                {**fields[name], **changes[name]} if name in STAGE_NAMES else changes[name]
            )
        return self.checked(fields)

    @classmethod
    @abstractmethod
    def checked(cls, fields: Mapping[str, Any]) -> "Recipe": ...

    @property
    @abstractmethod
    def stages(self) -> Mapping[str, AnyStage]:
        """Those that run, in order."""

    @property
    def steps(self) -> int:
        return sum(stage.steps for stage in self.stages.values())

    def scaled_to(self, steps: int) -> "Recipe":
        """This recipe with its stages scaled to this many steps in all."""
        scale = checks.whole_number("steps", steps, 1, 10**12) / self.steps
        scaled = {name: max(1, round(stage.steps * scale)) for name, stage in self.stages.items()}
        return self.changed({name: {"steps": length} for name, length in scaled.items()})
