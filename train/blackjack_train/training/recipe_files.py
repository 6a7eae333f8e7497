"""Finding a recipe: a shipped one by its name, a user's file, or a dict of changes."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from blackjack_env.support import checks
from blackjack_env.support.files import errors_prefixed, read_toml
from blackjack_train.training.hand_tables.recipe import TableRecipe
from blackjack_train.training.networks.recipe import NetworkRecipe
from blackjack_train.training.recipe import Recipe

_FILES = {path.stem: path for path in Path(__file__).parent.glob("*/recipes/*.toml")}
SHIPPED = tuple(sorted(_FILES))
DEFAULT_RECIPE = "dqn-cards"
_COMPLETE: dict[str, type[Recipe]] = {
    "quick": NetworkRecipe,
    "dqn-cards": TableRecipe,
    "dqn-shaped": TableRecipe,
}
"""The shipped recipes that give every value. All others list their changes to a `base`."""

RecipeLike = Recipe | Mapping[str, Any] | str | os.PathLike[str]


def load_recipe(recipe: RecipeLike) -> Recipe:
    """From a shipped recipe's name, a TOML file or a dict. The last two override a `base`."""
    if isinstance(recipe, Recipe):
        return recipe
    if isinstance(recipe, Mapping):
        return load_recipe(_base(recipe)).changed(recipe)
    if isinstance(recipe, str) and recipe in _COMPLETE:
        return _COMPLETE[recipe].checked(read_toml(_FILES[recipe]))
    if isinstance(recipe, os.PathLike) or str(recipe).lower().endswith(".toml"):
        path = Path(recipe)
    else:
        path = _FILES[checks.one_of("recipe (or a .toml file)", recipe, SHIPPED)]
    fields = read_toml(path)
    with errors_prefixed(path):
        return load_recipe(fields)


def _base(fields: Mapping[str, Any]) -> str:
    player = fields.get("player")
    table = isinstance(player, Mapping) and player.get("algorithm") == "table"
    return checks.one_of("base", fields.get("base", "dqn-shaped" if table else "quick"), SHIPPED)
