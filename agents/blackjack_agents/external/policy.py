"""Someone else's policy, from an object, a file or a module, on its way to becoming an agent."""

import filecmp
import importlib.util
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from blackjack_agents.agent import Agent
from blackjack_agents.external import sb3_zip, toy_text
from blackjack_agents.external.agent import external_agent
from blackjack_agents.external.eval_env import completed
from blackjack_agents.external.origins import origin_of
from blackjack_agents.external.q_tables import read_array
from blackjack_agents.external.wrapper_stack import InWords, Normalizer, with_a_mask
from blackjack_env.game.settings import TABLE_KEYWORDS, Settings
from blackjack_env.policies.contract import stated_version
from blackjack_env.policies.origin import ENV_IDS, Origin, id_of
from blackjack_env.support import checks
from blackjack_env.support.files import errors_prefixed
from blackjack_env.text.env import TEXT_ID

_IF_OF_TUPLES = "If it is for Gymnasium's game, pass env_id='Blackjack-v1' (--env-id)"


def told_by(keywords: dict[str, Any]) -> Origin:
    """What the user says of a policy that cannot say it itself. `load` explains each keyword.

    The `normalizer` is still as they gave it, perhaps as a file.
    """
    wrap, env_id = keywords.get("wrap"), keywords.get("env_id")
    wrap = import_attribute(wrap) if isinstance(wrap, str) else wrap
    if wrap and not callable(wrap):
        raise ValueError(f"wrap must be a function of one environment; got {wrap!r}")
    if env_id is not None:
        known = (*ENV_IDS, *toy_text.TUPLE_IDS, TEXT_ID)
        env_id = checks.one_of("env_id", str(env_id).removeprefix("blackjack_env:"), known)
    return Origin(env_id, wrappers=wrap or None, normalizer=keywords.get("normalizer"))


@dataclass(frozen=True)
class ExternalPolicy:
    """A policy, with all that is known or has been said of its training."""

    name: str
    policy: Any
    origin: Origin
    deterministic: bool

    @property
    def settings(self) -> Settings | None:
        """The settings of its training, if they name a table."""
        return self.origin.settings if self.origin.keywords.keys() & TABLE_KEYWORDS else None

    def assuming(self, assumed: Origin) -> "ExternalPolicy":
        """The same policy, taken to be from this environment wherever nothing else is known.

        Keywords with no `env_id` name no environment, so they are only for a policy that is silent.
        """
        has_spaces = getattr(self.policy, "observation_space", None) is not None
        if assumed.env_id is None and (self.origin.keywords or has_spaces):
            return self
        if assumed.env_id and (version := stated_version(self.policy)):
            assumed = replace(assumed, env_id=id_of(assumed.job, version))
        return replace(self, origin=self.origin.over(assumed))

    def agent(self, settings: Settings, keywords: dict[str, Any]) -> Agent:
        if table := table_policy_of(self.policy):
            return cast(Agent, table.agent(self.name))
        with errors_prefixed(self.name):
            origin = completed(self.policy, self.origin, settings, keywords)
            return external_agent(self.name, self.policy, origin, self.deterministic)


def table_policy_of(model: Any) -> Any:
    """The policy of a `TableDQN`, which gives its own agent; and None for any other model."""
    policy = getattr(model, "policy", model)
    return policy if hasattr(policy, "forget_agent") else None


def external(
    name: str, policy: Any, told: Origin, deterministic: bool, trust: bool, asked: Settings
) -> ExternalPolicy | Agent:
    """Someone's policy, or the path of its zip or `.npy`. One of tuples is an agent at once."""
    normalizer, stored = told.normalizer, None
    if isinstance(path := policy, Path) and path.suffix.lower() == ".npy":
        if told.env_id not in toy_text.TUPLE_IDS:
            raise ValueError(f"{path} is a NumPy array. {_IF_OF_TUPLES}")
        policy = read_array(path)
    elif isinstance(path, Path):
        policy = sb3_zip.read_model(path, trust)
        stored = policy.stored
        normalizer = sb3_zip.normalizer_of(path, policy) if normalizer is None else normalizer
    if isinstance(normalizer, str | os.PathLike):
        normalizer = sb3_zip.read_normalizer(Path(normalizer), trust)

    with errors_prefixed(name):
        if table := toy_text.live_table_of(policy) or toy_text.table_of(told.env_id, asked):
            how = told.wrappers, normalizer, deterministic
            return toy_text.tuple_agent(name, policy, table, *how)
        if told.env_id == TEXT_ID:
            if told.wrappers or normalizer:
                raise ValueError(f"{TEXT_ID} takes no wrap or normalizer; leave them out")
            policy, deterministic = with_a_mask(policy), False
            told = Origin("CountingBlackjack-v1", wrappers=InWords)

    name = policy.name if isinstance(getattr(policy, "name", None), str) else name
    if not (hasattr(policy, "predict") or callable(policy)):
        raise ValueError(
            f"{name} is no agent: it must have predict, or be a function(observation, mask), "
            "which may look a table up. "
            f"{_IF_OF_TUPLES}"
        )
    if table_policy_of(policy) and (told.env_id or told.wrappers or normalizer):
        raise ValueError(f"{name} knows its environment; leave out wrap, normalizer and env_id")
    if normalizer not in (None, False):
        if not hasattr(normalizer, "normalize_obs"):
            raise ValueError(
                f"normalizer must be a VecNormalize, its file or False; got {normalizer!r}"
            )
        normalizer = Normalizer(normalizer) if normalizer.norm_obs else False
    with errors_prefixed(name):
        origin = origin_of(policy, replace(told, normalizer=normalizer), stored)
    return ExternalPolicy(name, policy, origin, deterministic)


def import_attribute(spec: str) -> Any:
    """What `module:attribute` names. The module may be in the working directory."""
    module, _, attribute = spec.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found: Any = importlib.import_module(_unshadowed(module.removesuffix(".py")))
        for part in attribute.split("."):
            found = getattr(found, part)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"cannot load {spec}: {error}") from None
    return found


def _unshadowed(module: str) -> str:
    """The name, unless a file in the working directory would lose it to another module."""
    own = Path(*module.split(".")).with_suffix(".py")
    spec = importlib.util.find_spec(module) if own.is_file() else None
    if spec and not (spec.origin and spec.has_location and filecmp.cmp(spec.origin, own)):
        raise ValueError(f"Python finds another {module} before {own}; give your file a new name")
    return module


def instance_of(kind: type, settings: Settings) -> Any:
    """An instance of a user's class, made with no arguments, or with a name and settings."""
    ways = [(), (kind.__name__, settings)] if issubclass(kind, Agent) else [()]
    for arguments in ways:
        if checks.takes(kind, len(arguments)):
            return kind(*arguments)
    raise ValueError(f"the class {kind.__name__} needs arguments; make one, and name that instead")
