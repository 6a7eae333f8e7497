"""The settings of gradient descent, by which a table of hands learned up to release 1.2."""

from collections.abc import Mapping
from typing import Any

GRADIENT_SETTINGS = ("learning_rate", "average_from")


def refuse_gradient_descent(given: Mapping[str, object]) -> None:
    for name in (name for name, value in given.items() if value not in (None, {})):
        raise ValueError(
            f"{name} is for gradient descent, which TableDQN no longer uses, as it "
            "was far weaker on payouts; each weight is now a running mean. Leave it out"
        )


def without_gradient_descent(plan: dict[str, Any]) -> dict[str, Any]:
    """A stored run's recipe and settings. If they are for gradient descent, as they go on today."""
    recipe, player = plan["recipe"], plan["recipe"]["player"]
    asks_for_it = recipe["reward"] != "payout" or any(map(player.get, GRADIENT_SETTINGS))
    if player["algorithm"] != "table" or not asks_for_it:
        return plan
    player = player | dict.fromkeys(GRADIENT_SETTINGS) | {"slope": 0.3, "exploration": 0.15}
    payouts = {"reward": "payout"}
    return plan | {
        "recipe": recipe | payouts | {"player": player},
        "settings": plan["settings"] | payouts,
    }
