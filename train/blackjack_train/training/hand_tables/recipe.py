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
    """The training of one `TableDQN`, which takes the fields from `learning_rate` on."""

    algorithm: str
    steps: int
    tables: int
    learning_rate: float | None
    slope: float
    curved: bool
    exploration: float
    average_from: float | None

    @classmethod
    def checked(cls, name: str, fields: Mapping[str, Any]) -> "TableStage":
        checks.known_names(f"{name} setting", fields, [one.name for one in dataclasses.fields(cls)])

        def share(key: str) -> float:
            return checks.number(f"{name}.{key}", fields[key], 0, 1, "(]")

        def share_if_given(key: str) -> float | None:
            return None if fields.get(key) is None else share(key)

        return cls(
            algorithm=checks.one_of(f"{name}.algorithm", fields["algorithm"], ["table"]),
            steps=checks.whole_number(f"{name}.steps", fields["steps"], 1, 10**12),
            tables=checks.whole_number(f"{name}.tables", fields["tables"], 2, 16_384),
            curved=checks.flag(f"{name}.curved", fields["curved"]),
            slope=share("slope"),
            exploration=share("exploration"),
            learning_rate=share_if_given("learning_rate"),
            average_from=share_if_given("average_from"),
        )

    def by_gradients(self, reward: str) -> bool:
        """Whether its `TableDQN` learns by gradient descent, on this reward."""
        return reward != "payout" or (self.learning_rate, self.average_from) != (None, None)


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
        if recipe.player.by_gradients(recipe.reward) and recipe.observation == "cards":
            raise ValueError(
                "a table of hands counts the cards only on payouts, with no learning_rate or "
                "average_from; see the recipes 'dqn-cards' and 'memory'"
            )
        return recipe

    @property
    def stages(self) -> dict[str, TableStage]:
        return {"player": self.player}
