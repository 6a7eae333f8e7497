"""What the environment and the table ask of an agent."""

import inspect
from typing import Any, Protocol

from blackjack_env.game.settings import PERCEPTION, Settings

_KEYWORDS = ("state", "episode_start", "deterministic", "action_masks")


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


def seated(policy: Any, settings: Settings) -> Policy:
    """One of our agents at this table, which it may warn of or refuse. Others are as they were."""
    return policy.seated(settings) if hasattr(policy, "seated") else policy  # type: ignore[no-any-return]


class Asker:
    """Calls `predict` with those of stable-baselines3's keywords that it takes."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        parameters = inspect.signature(policy.predict).parameters
        open_ended = any(one.kind == one.VAR_KEYWORD for one in parameters.values())
        self.taken = [name for name in _KEYWORDS if open_ended or name in parameters]

    def __call__(self, observations: Any, masks: Any, state: Any, starts: Any) -> tuple[Any, Any]:
        given = dict(zip(_KEYWORDS, (state, starts, True, masks), strict=True))
        answer = self.policy.predict(observations, **{name: given[name] for name in self.taken})
        return answer if isinstance(answer, tuple) else (answer, None)
