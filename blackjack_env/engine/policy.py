"""The one contract for an agent, and the way in for policies that know nothing of it."""

import inspect
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blackjack_env.engine.layouts import BY_WIDTH, VERSIONS
from blackjack_env.engine.observation import Sight
from blackjack_env.engine.sb3_models import normalises, wrappers_of
from blackjack_env.engine.space_tags import ENV_IDS, SpaceTag
from blackjack_env.game.settings import PERCEPTION, Settings
from blackjack_env.kernel.bulk import Arrays
from blackjack_env.kernel.codes import Job
from blackjack_env.kernel.records import Records
from blackjack_env.kernel.state import RoundLog, Strategy
from blackjack_env.support import checks

State = Any
"""What an agent remembers, in a form of its own. It is None at first, and if there is nothing."""
Prediction = tuple[NDArray[Any], State]
"""The actions, and the state to pass to the next call."""
CompiledLoop = Callable[[Arrays, Records[RoundLog]], None]
"""Fills a log by acting on one table's observations, through the kernel's `step_and_log`."""
Ramp = Mapping[int, float]
"""The bet from each count up. Below the first, the smallest allowed bet."""


class Policy(Protocol):
    """Anything with stable-baselines3's `predict`. It may state `env_keywords` and more."""

    def predict(self, *arguments: Any, **keywords: Any) -> Prediction: ...


class DeclaredPolicy(ABC):
    """All that a table or the evaluator asks of an agent. The defaults claim nothing."""

    env_version: int | None = None
    """The version of the environments whose observations it needs, if it says."""
    has_memory = False
    """Whether it needs an episode to last a shoe."""
    ramp: Ramp | None = None
    """Its bets, if they go by the count alone."""

    @property
    @abstractmethod
    def env_keywords(self) -> dict[str, Any]:
        """For `gym.make`: the table that it was made for, and what it needs to see."""

    @property
    def strategy(self) -> Records[Strategy] | None:
        """A lookup table that acts just as `predict` does, if the kernel can play it by itself."""
        return None

    @property
    def compiled_loop(self) -> CompiledLoop | None:
        """The same for an agent that is no lookup by count, but is compiled."""
        return None

    @abstractmethod
    def predict(
        self,
        observation: ArrayLike,
        state: State = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = True,
        action_masks: ArrayLike | None = None,
    ) -> Prediction:
        """The action for one observation or a batch."""

    def hands_for(self, observations: NDArray[np.float32]) -> NDArray[np.int64] | None:
        """On how many spots it bets in each of these situations, if that is its own choice."""
        return None

    def seated(self, settings: Settings) -> Self:
        """This agent at a table with other rules or bets, which it may warn of or refuse."""
        return self

    def seeded(self, seed: int) -> Self:
        """This agent, making any random choices from `seed`."""
        return self


class PredictAdapter(DeclaredPolicy):
    """Someone else's policy. It is given those of `predict`'s keywords that it takes."""

    _KEYWORDS = ("state", "episode_start", "deterministic", "action_masks")

    def __init__(self, policy: Policy) -> None:
        self.policy, self.env_version = policy, stated_version(policy)
        parameters = inspect.signature(policy.predict).parameters
        open_ended = any(one.kind == one.VAR_KEYWORD for one in parameters.values())
        self._trained_in = SpaceTag.on(getattr(policy, "observation_space", None))
        self._taken = [name for name in self._KEYWORDS if open_ended or name in parameters]

    @property
    def env_keywords(self) -> dict[str, Any]:
        return stated_keywords(self.policy)

    def seated(self, settings: Settings) -> Self:
        return type(self)(self.policy.seated(settings)) if hasattr(self.policy, "seated") else self

    def hands_for(self, observations: NDArray[np.float32]) -> NDArray[np.int64] | None:
        if isinstance(self.policy, DeclaredPolicy):
            return self.policy.hands_for(observations)
        return None

    def seeded(self, seed: int) -> Self:
        return type(self)(self.policy.seeded(seed)) if hasattr(self.policy, "seeded") else self

    def predict(self, observation: ArrayLike, *arguments: Any, **keywords: Any) -> Prediction:
        if self._trained_in and ENV_IDS[self._trained_in.env_id][0] == Job.PLAY:
            sight = Sight(np.asarray(observation))
            observation = sight.with_bets(1, self._trained_in.settings).rows
        return self.ask(observation, *arguments, **keywords)

    def ask(self, observation: Any, *arguments: Any, **keywords: Any) -> Prediction:
        """`predict`, with the observation just as it is given."""
        given = dict(zip(self._KEYWORDS, arguments, strict=False), **keywords)
        taken = {name: given[name] for name in self._taken if name in given}
        answer = self.policy.predict(observation, **taken)
        actions, state = answer if isinstance(answer, tuple) else (answer, None)
        return np.asarray(actions), state


def declared(name: str, policy: Policy) -> DeclaredPolicy:
    if not callable(getattr(policy, "predict", None)):
        raise ValueError(
            f"{name} must have a predict method, as blackjack_agents.load('hilo') has; "
            f"got {policy!r}"
        )
    if isinstance(policy, DeclaredPolicy):
        return policy
    if normalises(policy):
        raise ValueError(
            f"{name} was trained on normalised observations; pass blackjack_agents.load(model), "
            "which applies its normaliser"
        )
    if env_wrappers := [one for one in wrappers_of(policy) if one != "VecNormalize"]:
        warnings.warn(
            f"{name} was trained through {env_wrappers[0]}, but is shown plain observations here",
            stacklevel=2,
        )
    return PredictAdapter(policy)


def stated_keywords(policy: object) -> dict[str, Any]:
    """Its `env_keywords`, or else those that its observation space is marked with."""
    tag = SpaceTag.on(getattr(policy, "observation_space", None))
    stated = getattr(policy, "env_keywords", tag.keywords if tag else {})
    return {name: value for name, value in stated.items() if name != "render_mode"}


def stated_version(policy: object) -> int | None:
    """Its `env_version`, or else that of its observation space."""
    shape = getattr(getattr(policy, "observation_space", None), "shape", None)
    layout = BY_WIDTH.get(shape[0]) if shape else None
    version = getattr(policy, "env_version", layout.version if layout else None)
    return None if version is None else checks.one_of("env_version", version, VERSIONS)


def as_seen_by(policy: object, settings: Settings) -> Settings:
    """The same table, with the observation and count that this policy needs."""
    needs = stated_keywords(policy)
    settings = settings.changed(observe_rules=False) if "observation" in needs else settings
    return settings.changed(**{name: needs[name] for name in PERCEPTION if name in needs})
