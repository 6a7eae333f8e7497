"""What the environment and the table ask of an agent."""

import inspect
from typing import Any, Protocol

from blackjack_env.settings import Settings

PERCEPTION = ("observation", "count", "true_count", "deck_resolution")
"""The settings that decide what an agent sees, and change nothing at the table."""


class Policy(Protocol):
    """Anything with stable-baselines3's `predict`.

    It may also have `env_keywords`, a dict of the settings that it needs, and `strategy`, a lookup
    table that the kernel can play by itself.
    """

    def predict(self, observation: Any, *arguments: Any, **keywords: Any) -> tuple[Any, Any]: ...


def checked_policy(name: str, policy: Any) -> Policy:
    if not callable(getattr(policy, "predict", None)):
        raise ValueError(
            f"{name} must have a predict method, as blackjack_agents.load('hilo') has; "
            f"got {policy!r}"
        )
    return policy  # type: ignore[no-any-return]


def as_seen_by(policy: Policy, settings: Settings) -> Settings:
    """The same table, with the observation and count that this policy needs."""
    needs = getattr(policy, "env_keywords", {})
    return settings.changed(**{name: needs[name] for name in PERCEPTION if name in needs})


def takes_masks(policy: Policy) -> bool:
    return "action_masks" in inspect.signature(policy.predict).parameters
