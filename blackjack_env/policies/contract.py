"""The one contract for an agent, and the adapter for policies that know nothing of it."""

import inspect
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from blackjack_env.game.descriptions import rules_in_words
from blackjack_env.game.settings import PERCEPTION, Settings
from blackjack_env.kernel.codes import Job
from blackjack_env.kernel.record_types import Records
from blackjack_env.kernel.state import Strategy
from blackjack_env.observation.conversion import convert
from blackjack_env.observation.features import Contents
from blackjack_env.observation.layout import Layout, Version
from blackjack_env.observation.released import V1, VERSIONS
from blackjack_env.observation.sight import Sight
from blackjack_env.policies.origin import Origin, layout_of_space
from blackjack_env.policies.sb3 import used_a_normalizer, wrappers_of
from blackjack_env.policies.stock_network import best_actions, is_stock_network
from blackjack_env.support import checks
from blackjack_env.support.array_types import Flags, Integers, Masks

State = Any
"""What an agent remembers, in a form of its own. It is None at first, and if there is nothing."""
Prediction = tuple[NDArray[Any], State]
"""The actions, and the state to pass to the next call."""


class Policy(Protocol):
    """Anything with stable-baselines3's `predict`. It may state `env_keywords` and more."""

    def predict(self, *arguments: Any, **keywords: Any) -> Prediction: ...


class DeclaredPolicy(ABC):
    """All that a table or the evaluator asks of an agent. The defaults claim nothing."""

    env_version: int = V1.number
    """The version of the environments whose observations it reads."""
    has_memory = False
    """Whether it needs an episode to last a shoe."""

    @property
    @abstractmethod
    def env_keywords(self) -> dict[str, Any]:
        """For `gym.make`: the table that it was made for, and what it needs to see."""

    @property
    def strategy(self) -> Records[Strategy] | None:
        """A lookup table that chooses just as `act` does, if the kernel can play it by itself."""
        return None

    @abstractmethod
    def act(self, sight: Sight, masks: Masks | Flags, state: State, starts: Flags) -> Prediction:
        """The actions for a batch whose layout is known. `starts` flags each episode's first."""

    def hands_for(self, sight: Sight, state: State) -> Integers | None:
        """On how many spots each bet goes, or None for the table's `hands`.

        `sight` is the batch that it has just acted on, and `state` is what it then returned.
        """
        return None

    def seated(self, settings: Settings) -> Self:
        """This agent at a table with other rules or bets, which it may warn of or refuse."""
        return self

    def seeded(self, seed: int) -> Self:
        """This agent, making any random choices from `seed`."""
        return self

    def without_tally(self) -> "DeclaredPolicy":
        """An agent that chooses the same, but reads the count from its observation."""
        return self

    def as_a_partner(self) -> "DeclaredPolicy":
        """This agent, to play someone else's bets. It is shown too little to keep a tally from."""
        return self.without_tally()


class PredictAdapter(DeclaredPolicy):
    """Someone else's policy. It is given those of `predict`'s keywords that it takes.

    One that names no version of the environments is taken to read `usual_version`.
    """

    _KEYWORDS = ("state", "episode_start", "deterministic", "action_masks")
    _MISSPELT: ClassVar = {
        "states": "state",
        "episode_starts": "episode_start",
        **dict.fromkeys(("action_mask", "mask", "masks"), "action_masks"),
    }

    def __init__(self, policy: Any, usual_version: Version = V1) -> None:
        self.policy = policy
        self.env_version = (stated_version(policy) or usual_version).number
        tagged = Origin.on(getattr(policy, "observation_space", None))
        self._play_settings = tagged.settings if tagged.job == Job.PLAY else None
        parameters = inspect.signature(policy.predict).parameters
        takes_any = any(one.kind == one.VAR_KEYWORD for one in parameters.values())
        self._taken = [name for name in self._KEYWORDS if takes_any or name in parameters]
        self._for_a_state = self._check_the_others(list(parameters.values())[1:])

    def _check_the_others(self, parameters: list[inspect.Parameter]) -> list[str]:
        """Refuse a parameter of `predict` that is meant for us, but has another name.

        It returns the names of any that could be for a state, as their default is None.
        """
        named = (one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD))
        others = [one for one in named if one.name not in self._KEYWORDS]
        for other in others:
            meant = self._MISSPELT.get(other.name)
            is_misspelt = meant and meant not in {one.name for one in parameters}
            if is_misspelt or other.default is other.empty:
                guess = f" (did you mean {meant!r}?)" if meant else ""
                raise ValueError(
                    f"predict is never given {other.name!r}{guess}; after the observations it may "
                    f"take {', '.join(self._KEYWORDS)}"
                )
        return [other.name for other in others if other.default is None]

    @property
    def env_keywords(self) -> dict[str, Any]:
        return Origin.stated_by(self.policy).keywords

    def seated(self, settings: Settings) -> Self:
        if (tagged := Origin.on(getattr(self.policy, "observation_space", None))).env_id:
            check_the_columns("it", tagged.settings, settings)
        if not hasattr(self.policy, "seated"):
            return self
        return type(self)(self.policy.seated(settings), VERSIONS[self.env_version])

    def seeded(self, seed: int) -> Self:
        if not hasattr(self.policy, "seeded"):
            return self
        return type(self)(self.policy.seeded(seed), VERSIONS[self.env_version])

    def act(self, sight: Sight, masks: Masks | Flags, state: State, starts: Flags) -> Prediction:
        if self._play_settings:  # it was trained in the play environment, where every bet is 1
            own_layout = sight.layout.version.layout(self._play_settings, sight.layout.contents)
            sight = convert(sight, own_layout, bet=sight.cards > 0)
        return self.ask(sight.rows, state, starts, True, masks)

    def ask(
        self, observation: Any, state: State, starts: Flags, deterministic: bool, masks: Any
    ) -> Prediction:
        """Call the policy's `predict`, with the observation just as it is given."""
        if deterministic and is_stock_network(self.policy):
            return best_actions(self.policy, observation, masks), None
        given = dict(zip(self._KEYWORDS, (state, starts, deterministic, masks), strict=True))
        answer = self.policy.predict(observation, **{name: given[name] for name in self._taken})
        actions, state = answer if isinstance(answer, tuple) else (answer, None)
        if state is not None and "state" not in self._taken and self._for_a_state:
            raise ValueError(
                "predict returns a state, which is handed back only to a parameter named 'state'; "
                f"{self._for_a_state[0]!r} is never given"
            )
        return np.asarray(actions), state


def declared(
    name: str, policy: Policy | DeclaredPolicy, usual_version: Version = V1
) -> DeclaredPolicy:
    """Any policy, ready to take a seat. `name` is the argument that it was passed as."""
    if isinstance(policy, DeclaredPolicy):
        return policy
    if not callable(getattr(policy, "predict", None)):
        raise ValueError(
            f"{name} must have a predict method, as blackjack_agents.load('hilo') has; "
            f"got {policy!r}"
        )
    if used_a_normalizer(policy, layout_of_space(getattr(policy, "observation_space", None))):
        raise ValueError(
            f"{name} was trained on normalised observations; pass blackjack_agents.load(model), "
            "which applies its normaliser"
        )
    if wrappers := [one for one in wrappers_of(policy) if one != "VecNormalize"]:
        raise ValueError(
            f"{name} was trained through {wrappers[0]}, but would be shown plain observations "
            "here; pass an object whose predict does that wrapper's work"
        )
    return PredictAdapter(policy, usual_version)


def check_the_columns(name: str, own: Settings, table: Settings) -> None:
    """Some rules add columns, so a policy that was made at its `own` table needs the same ones."""
    needed, given = (Contents.of(own.changed(rules=one.rules)).features for one in (own, table))
    if needed != given:
        raise ValueError(
            f"{name} was made for {rules_in_words(own.rules)}, and cannot read the observations "
            f"of {rules_in_words(table.rules)}; a side bet, free stakes, rescue and bonuses each "
            "add columns, so train it at this table"
        )


def stated_version(policy: object) -> Version | None:
    """The version that a policy's `env_version` names, or else that of its observation space."""
    if (number := getattr(policy, "env_version", None)) is not None:
        return VERSIONS[checks.one_of("env_version", number, VERSIONS)]
    layout = layout_of_space(getattr(policy, "observation_space", None))
    return layout.version if layout else None


def as_seen_by(policy: DeclaredPolicy, settings: Settings) -> Settings:
    """The same table, with the observation and count that this policy needs."""
    needs = policy.env_keywords
    if "observation" in needs:  # then it sees the rules only if it asks to
        settings = settings.changed(observe_rules=False)
    return settings.changed(**{name: needs[name] for name in PERCEPTION if name in needs})


def layout_for(policy: DeclaredPolicy, settings: Settings) -> Layout:
    """The layout in which a table with these settings is shown to this policy."""
    return VERSIONS[policy.env_version].layout(settings)
