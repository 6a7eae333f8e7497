"""Recipes for a network that plays and a network that bets."""

import dataclasses
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from blackjack_env.game.settings import CHOICES
from blackjack_env.support import checks
from blackjack_train.training.recipe import Recipe

ALGORITHMS = {"player": ("ppo", "dqn", "joint", "none"), "bettor": ("ppo", "recurrent", "none")}
REPLAY_BATCHES = 100
MOST_WEIGHTS = 12_000_000
"""The most weights in a recipe's networks, which keeps the agent's file within its size limit."""
MOST_LAYERS = 100
MOST_MEMORY = 8 * 10**9


@dataclass(frozen=True, kw_only=True)
class Stage:
    """One network's training. `docs/training.md` explains each field."""

    algorithm: str
    steps: int
    tables: int
    rollout: int
    batch: int
    layers: tuple[int, ...]
    learning_rate: float
    exploration: tuple[float, float]

    @classmethod
    def checked(cls, name: str, fields: Mapping[str, Any]) -> "Stage":
        checks.known_names(f"{name} setting", fields, [one.name for one in dataclasses.fields(cls)])

        def whole(key: str, low: int, high: float) -> int:
            return checks.whole_number(f"{name}.{key}", fields[key], low, high)

        layers = checks.listed(f"{name}.layers", fields["layers"], "[128, 128]")
        ends = checks.listed(f"{name}.exploration", fields["exploration"], "[0.06, 0.003]")
        if len(ends) != 2 or not layers:
            raise ValueError(f"{name} needs one or more layers, and exploration = [first, last]")
        first, last = (checks.number(f"{name}.exploration", end, 0, 1, "(]") for end in ends)
        return cls(
            algorithm=checks.one_of(f"{name}.algorithm", fields["algorithm"], ALGORITHMS[name]),
            steps=whole("steps", 1, 10**12),
            tables=whole("tables", 2, 16_384),
            rollout=whole("rollout", 1, 256),
            batch=whole("batch", 2, 10**6),
            layers=tuple(checks.whole_number(f"{name}.layers", size, 1, 1024) for size in layers),
            learning_rate=checks.number(
                f"{name}.learning_rate", fields["learning_rate"], 0, 1, "(]"
            ),
            exploration=(first, last),
        )

    def weights(self, width: int) -> int:
        """About how many weights the saved network has, for observations this wide."""
        sizes = (width, *self.layers)
        lstm = 4 * sizes[1] * (width + sizes[1]) * (self.algorithm == "recurrent")
        return lstm + sum(inputs * outputs for inputs, outputs in itertools.pairwise(sizes))

    def memory(self, width: int) -> int:
        """About how many bytes training needs: the buffer, and a batch's pass forward and back."""
        collected = self.tables * self.rollout
        if self.algorithm == "dqn":
            kept, batch = 2 * REPLAY_BATCHES * self.batch, self.batch
        else:
            kept, batch = 2 * collected, min(self.batch, collected)
        return 4 * (kept * (width + 10) + 4 * max(batch, self.tables) * sum(self.layers))


@dataclass(frozen=True, kw_only=True)
class NetworkRecipe(Recipe):
    """A network that plays the cards, and then one that bets."""

    caution: float
    """Multiplies the risk aversion that is derived from the table."""
    player: Stage
    bettor: Stage

    @classmethod
    def checked(cls, fields: Mapping[str, Any]) -> "Recipe":
        recipe = cls(
            observation=checks.one_of("observation", fields["observation"], CHOICES["observation"]),
            reward=checks.one_of("reward", fields["reward"], CHOICES["reward"]),
            caution=checks.number("caution", fields["caution"], 0),
            player=Stage.checked("player", fields["player"]),
            bettor=Stage.checked("bettor", fields["bettor"]),
        )
        if not recipe.stages:
            raise ValueError(
                "this recipe trains nothing: give the player or the bettor an algorithm"
            )
        if (recipe.bettor.algorithm == "recurrent") != (recipe.observation == "cards"):
            raise ValueError(
                "the recurrent bettor and observation 'cards' go together; see the recipe 'memory'"
            )
        return recipe

    def check_practical(self, width: int) -> None:
        """Refuse a recipe that is unfit for a new run. A stored run opens without this check."""
        if self.player.algorithm == "joint" and self.bettor.algorithm == "recurrent":
            raise ValueError(
                "a joint player bets by itself and has no memory; set player.algorithm to 'none'"
            )
        weights = sum(stage.weights(width) for stage in self.stages.values())
        if (
            weights > MOST_WEIGHTS
            or max(len(one.layers) for one in self.stages.values()) > MOST_LAYERS
        ):
            raise ValueError(
                f"these layers have {weights:,} weights; the limits are {MOST_WEIGHTS:,} weights "
                f"and {MOST_LAYERS} layers; use fewer or smaller ones"
            )
        for name, stage in self.stages.items():
            if (needed := stage.memory(width)) > MOST_MEMORY:
                raise ValueError(
                    f"the {name} would need about {needed / 1e9:.0f} GB, over the limit of "
                    f"{MOST_MEMORY / 1e9:.0f} GB; lower its batch, tables or rollout"
                )

    @property
    def stages(self) -> dict[str, Stage]:
        """The stages to train. There is no bettor if the shoe is hidden or the player bets."""
        idle = self.observation == "basic" or self.player.algorithm == "joint"
        stages = {"player": self.player} | ({} if idle else {"bettor": self.bettor})
        return {name: stage for name, stage in stages.items() if stage.algorithm != "none"}
