"""Recipes: how to train, as data. Networks have a kind of their own, in `networks/`."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from blackjack_env.game.settings import CHOICES
from blackjack_env.support import checks
from blackjack_train.gradient_settings import GRADIENT_SETTINGS, refuse_gradient_descent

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


@dataclass(frozen=True, kw_only=True)
class TableStage:
    """The training of one `TableDQN`, which takes the fields from `slope` on."""

    algorithm: str
    steps: int
    tables: int
    slope: float
    curved: bool
    exploration: float

    @classmethod
    def checked(cls, name: str, fields: Mapping[str, Any]) -> "TableStage":
        refuse_gradient_descent({f"{name}.{key}": fields.get(key) for key in GRADIENT_SETTINGS})
        known = [one.name for one in dataclasses.fields(cls)]
        checks.known_names(f"{name} setting", fields.keys() - set(GRADIENT_SETTINGS), known)

        def share(key: str) -> float:
            return checks.number(f"{name}.{key}", fields[key], 0, 1, "(]")

        return cls(
            algorithm=checks.one_of(f"{name}.algorithm", fields["algorithm"], ["table"]),
            steps=checks.whole_number(f"{name}.steps", fields["steps"], 1, 10**12),
            tables=checks.whole_number(f"{name}.tables", fields["tables"], 2, 16_384),
            curved=checks.flag(f"{name}.curved", fields["curved"]),
            slope=share("slope"),
            exploration=share("exploration"),
        )

    def identity(self) -> dict[str, Any]:
        """Its settings as release 1.2 listed them. A digest of these names a job's folder."""
        names = "algorithm steps tables learning_rate slope curved exploration average_from"
        return {name: getattr(self, name, None) for name in names.split()}


@dataclass(frozen=True, kw_only=True)
class TableRecipe(Recipe):
    """One table of hands, which bets and plays."""

    player: TableStage

    @classmethod
    def checked(cls, fields: Mapping[str, Any]) -> "Recipe":
        recipe = cls(
            observation=checks.one_of("observation", fields["observation"], CHOICES["observation"]),
            reward=checks.one_of("reward", fields["reward"], CHOICES["reward"]),
            player=TableStage.checked("player", fields["player"]),
        )
        if recipe.reward != "payout":
            raise ValueError(
                "a TableDQN learns each card's effect from the payouts; leave reward out, or "
                "name a recipe for networks, such as quick"
            )
        return recipe

    @property
    def stages(self) -> dict[str, TableStage]:
        return {"player": self.player}
