"""Recipes for a table of hands."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from blackjack_env.game.settings import CHOICES
from blackjack_env.support import checks
from blackjack_train.training.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class TableStage:
    """The training of one `TableDQN`, whose arguments the last five are."""

    algorithm: str
    steps: int
    tables: int
    learning_rate: float
    slope: float
    curved: bool
    exploration: float
    average_from: float

    @classmethod
    def checked(cls, name: str, fields: Mapping[str, Any]) -> "TableStage":
        checks.known_names(f"{name} setting", fields, [one.name for one in dataclasses.fields(cls)])
        shares = ("learning_rate", "slope", "exploration", "average_from")
        return cls(
            algorithm=checks.one_of(f"{name}.algorithm", fields["algorithm"], ["table"]),
            steps=checks.whole_number(f"{name}.steps", fields["steps"], 1, 10**12),
            tables=checks.whole_number(f"{name}.tables", fields["tables"], 2, 16_384),
            curved=checks.flag(f"{name}.curved", fields["curved"]),
            **{key: checks.number(f"{name}.{key}", fields[key], 0, 1, "(]") for key in shares},
        )


@dataclass(frozen=True, kw_only=True)
class TableRecipe(Recipe):
    """One table of hands, which bets and plays."""

    player: TableStage

    @classmethod
    def checked(cls, fields: Mapping[str, Any]) -> "Recipe":
        if fields["observation"] == "cards":
            raise ValueError("a table of hands keeps no count of its own; see the recipe 'memory'")
        return cls(
            observation=checks.one_of("observation", fields["observation"], CHOICES["observation"]),
            reward=checks.one_of("reward", fields["reward"], CHOICES["reward"]),
            player=TableStage.checked("player", fields["player"]),
        )

    @property
    def stages(self) -> dict[str, TableStage]:
        return {"player": self.player}
