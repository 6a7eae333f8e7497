"""Someone else's policy, from an object, a file or a module, on its way to becoming an agent."""

import importlib
import inspect
import os
import sys
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from blackjack_agents.agent import Agent
from blackjack_agents.formats import sb3_zip
from blackjack_agents.guests.habitat import habitat_of
from blackjack_agents.guests.layers import Wrap
from blackjack_agents.guests.model import ModelAgent
from blackjack_agents.guests.origin import Origin
from blackjack_env._support import checks
from blackjack_env._support.files import blamed_on
from blackjack_env.engine.marks import checked_id
from blackjack_env.game.settings import Settings


@dataclass(frozen=True)
class Handling:
    """What the user says of a policy that cannot say it itself. `load` explains each."""

    wrap: Wrap | None = None
    normalizer: Any = None
    env_id: str | None = None
    deterministic: bool = True

    @classmethod
    def taken_from(cls, keywords: dict[str, Any]) -> "Handling":
        given = {one.name: keywords.pop(one.name, None) for one in fields(cls)}
        handling = cls(**{name: value for name, value in given.items() if value is not None})
        checks.flag("deterministic", handling.deterministic)
        if isinstance(handling.wrap, str):
            handling = replace(handling, wrap=import_attribute(handling.wrap))
        if handling.wrap and not callable(handling.wrap):
            raise ValueError(f"wrap must be a function of one environment; got {handling.wrap!r}")
        return handling

    @property
    def is_needed(self) -> bool:
        return bool(self.wrap or self.normalizer or self.env_id)


@dataclass(frozen=True)
class Visitor:
    name: str
    policy: Any
    origin: Origin
    handling: Handling

    @classmethod
    def of(cls, name: str, policy: Any, handling: Handling, trust: bool) -> "Visitor":
        """`policy` may be the path of a stable-baselines3 zip."""
        path = policy if isinstance(policy, Path) else None
        normalizer = handling.normalizer
        if path:
            policy = sb3_zip.read_model(path, trust)
            normalizer = sb3_zip.zoo_normalizer(path) if normalizer is None else normalizer
        name = policy.name if isinstance(getattr(policy, "name", None), str) else name
        if not (hasattr(policy, "predict") or callable(policy)):
            raise ValueError(
                f"{name} is no agent: it must have predict, or be a function(observation, mask)"
            )
        with blamed_on(name):
            origin = Origin.of(policy, copy_wrappers=not handling.wrap)
        if isinstance(normalizer, str | os.PathLike):
            normalizer = sb3_zip.read_normalizer(Path(normalizer), trust)
        if normalizer is not None:
            origin = origin.normalized_by(normalizer)
        if path:
            origin = replace(origin, lost=sb3_zip.zoo_wrapper(path))
        if handling.env_id:
            origin = replace(origin, env_id=checked_id(handling.env_id))
        return cls(name, policy, origin, handling)

    @property
    def settings(self) -> Settings | None:
        """Its own table, if it has one."""
        return Settings().changed(**self.origin.keywords) if self.origin.names_a_table else None

    def agent(self, table: Settings, keywords: dict[str, Any]) -> Agent:
        with blamed_on(self.name):
            habitat = habitat_of(self.policy, self.origin, table, keywords, self.handling.wrap)
            agent = ModelAgent(self.name, self.policy, habitat, self.handling.deterministic)
        if not habitat.version:  # -v1 deals other shoes
            agent.seeds_met = self.origin.seeds
        return agent


def import_attribute(spec: str) -> Any:
    """What `module:attribute` names. The module may be in the working directory."""
    module, _, attribute = spec.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found: Any = importlib.import_module(module.removesuffix(".py"))
        for part in attribute.split("."):
            found = getattr(found, part)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"cannot load {spec}: {error}") from None
    return found


def instance_of(kind: type, table: Settings) -> Any:
    """Made with no arguments, or as an `Agent` is."""
    ways = [(), (kind.__name__, table)] if issubclass(kind, Agent) else [()]
    for arguments in ways:
        try:
            inspect.signature(kind).bind(*arguments)
        except TypeError:
            continue
        return kind(*arguments)
    raise ValueError(f"the class {kind.__name__} needs arguments; make one, and name that instead")
