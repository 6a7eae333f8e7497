"""An observation space is marked with the environment that it came from.

Models keep their space, in memory and in their files, and so they keep their table too.
"""

from typing import Any, NamedTuple

from gymnasium import spaces

from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import Job
from blackjack_env.support import checks

ENV_IDS = {
    f"CountingBlackjack{word}-v{version}": (job, version)
    for version in (1, 0)
    for word, job in zip(("", "Play", "Bet"), Job, strict=True)
}
_ATTRIBUTE = "blackjack_env"


def checked_id(env_id: object) -> str:
    return checks.one_of("env_id", str(env_id).removeprefix("blackjack_env:"), ENV_IDS)


def id_of(job: Job, version: int) -> str:
    return next(env_id for env_id, kind in ENV_IDS.items() if kind == (job, version))


class SpaceTag(NamedTuple):
    env_id: str
    keywords: dict[str, Any]
    """Its rules are None if its tables had several."""
    has_player: bool
    """The betting environment was given a `player`."""

    @property
    def settings(self) -> Settings:
        return Settings().changed(**self.keywords)

    def put_on(self, space: spaces.Space[Any]) -> None:
        setattr(space, _ATTRIBUTE, self._asdict())  # plain values, which load without this package

    @classmethod
    def on(cls, space: object) -> "SpaceTag | None":
        """That of a space, or of one of a Dict's parts."""
        if isinstance(space, spaces.Dict):
            return next(filter(None, map(cls.on, space.values())), None)
        fields = getattr(space, _ATTRIBUTE, None)
        return fields and cls(**fields)
