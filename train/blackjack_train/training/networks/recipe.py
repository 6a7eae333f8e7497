"""Recipes for a network that plays and a network that bets."""

import dataclasses
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from blackjack_env.game.settings import CHOICES, Settings
from blackjack_env.support import checks
from blackjack_train.training.recipe import WARM_UPS, Recipe

ALGORITHMS = {"player": ("ppo", "dqn", "joint", "none"), "bettor": ("ppo", "recurrent", "none")}
WARM_UP_PENETRATION = 0.75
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
        algorithm = checks.one_of(f"{name}.algorithm", fields["algorithm"], ALGORITHMS[name])
        if not layers and (name == "player" or algorithm == "recurrent"):
            raise ValueError(f"{name} needs one or more layers; only a ppo bettor may be linear")
        return cls(
            algorithm=algorithm,
            steps=whole("steps", 1, 10**12),
            tables=whole("tables", 2, 16_384),
            rollout=whole("rollout", 1, 256),
            batch=whole("batch", 2, 10**6),
            layers=tuple(checks.whole_number(f"{name}.layers", size, 1, 1024) for size in layers),
            **_checked_schedules(name, fields),
        )

    def weights(self, width: int) -> int:
        """About how many weights the saved network has, for observations this wide."""
        sizes = (width, *self.layers)
        lstm = 4 * sizes[1] * (width + sizes[1]) if self.algorithm == "recurrent" else 0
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
class WarmUp:
    """A network's first steps, at a single deck. Its other settings are those of its own stage."""

    steps: int
    learning_rate: float
    exploration: tuple[float, float]

    @classmethod
    def checked(cls, name: str, fields: Mapping[str, Any]) -> "WarmUp":
        checks.known_names(f"{name} setting", fields, [one.name for one in dataclasses.fields(cls)])
        steps = checks.whole_number(f"{name}.steps", fields["steps"], 0, 10**12)
        return cls(steps=steps, **_checked_schedules(name, fields))


def at_a_single_deck(settings: Settings) -> Settings:
    """The table of a warm-up: the same game, heads-up, from one deck.

    The variance of each rank's unseen share is in inverse proportion to the number of decks, so
    each card's effect stands out sooner from the noise of the payouts.
    """
    return settings.changed(decks=1, penetration=WARM_UP_PENETRATION, burn_cards=0, other_players=0)


def _checked_schedules(name: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    ends = checks.listed(f"{name}.exploration", fields["exploration"], "[0.06, 0.003]")
    if len(ends) != 2:
        raise ValueError(f"{name} needs exploration = [first, last]")
    return {
        "learning_rate": checks.number(
            f"{name}.learning_rate", fields["learning_rate"], 0, 1, "(]"
        ),
        "exploration": tuple(checks.number(f"{name}.exploration", end, 0, 1, "(]") for end in ends),
    }


@dataclass(frozen=True, kw_only=True)
class NetworkRecipe(Recipe):
    """A network that plays the cards, and then one that bets."""

    caution: float
    """Multiplies the risk aversion that is derived from the table."""
    player_warm_up: WarmUp
    player: Stage
    bettor_warm_up: WarmUp
    bettor: Stage

    @classmethod
    def checked(cls, fields: Mapping[str, Any]) -> "Recipe":
        recipe = cls(
            observation=checks.one_of("observation", fields["observation"], CHOICES["observation"]),
            reward=checks.one_of("reward", fields["reward"], CHOICES["reward"]),
            caution=checks.number("caution", fields["caution"], 0),
            player=Stage.checked("player", fields["player"]),
            bettor=Stage.checked("bettor", fields["bettor"]),
            **{name: WarmUp.checked(name, fields[name]) for name in WARM_UPS},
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
        weights = sum(
            one.weights(width) for name, one in self.stages.items() if name not in WARM_UPS
        )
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
        stages = {}
        for warm_up, name in WARM_UPS.items():
            if name == "player" or not idle:
                stage = getattr(self, name)
                stages[warm_up] = dataclasses.replace(stage, **vars(getattr(self, warm_up)))
                stages[name] = stage
        return {name: one for name, one in stages.items() if one.algorithm != "none" and one.steps}
