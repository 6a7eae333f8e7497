"""The environment in which a policy is measured: the one that it knew, or else a refusal."""

import pickle
import warnings
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from blackjack_agents.external.training_info import TrainingInfo
from blackjack_agents.external.wrapper_stack import Env, Normalizer, Wrap, WrapperStack, outline
from blackjack_env.engine.layouts import Layout, observation_space
from blackjack_env.engine.policy import stated_version
from blackjack_env.engine.space_tags import ENV_IDS, id_of
from blackjack_env.game.rules import RULE_NAMES
from blackjack_env.game.settings import COUNTING, TABLE_KEYWORDS, Settings
from blackjack_env.game.wording import table_in_words
from blackjack_env.kernel.codes import FIRST_BET, Job
from blackjack_env.kernel.features import KINDS

_PASS_WRAP = "pass wrap=, a function that wraps one environment as in training (--wrap)"
_PASS_NORMALIZER = (
    "pass normalizer=, the object or its file (--normalizer), or False if it had none"
)
_BOUNDS_VARY = ("bet", "running_count", "true_count", "shown", "bankroll")


@dataclass(frozen=True)
class EvalEnvSpec:
    env_id: str
    settings: Settings
    wrappers: WrapperStack

    @property
    def job(self) -> Job:
        return ENV_IDS[self.env_id][0]

    @property
    def version(self) -> int:
        return ENV_IDS[self.env_id][1]

    def bare(self, **changes: Any) -> Env:
        return gym.make(gym.spec(self.env_id), **self.settings.keywords() | changes)


def eval_env_for(
    policy: Any, training: TrainingInfo, table: Settings, given: dict[str, Any], wrap: Wrap | None
) -> EvalEnvSpec:
    """The user's keywords, which are `given` and lead to `table`, fill the gaps in `origin`."""
    if training.lacks_normalizer:
        raise ValueError(
            "it seems to have been trained under VecNormalize, whose statistics a model does not "
            f"hold; {_PASS_NORMALIZER}"
        )
    if training.may_lack_normalizer and not wrap:
        warnings.warn(
            "a bare policy, or a model given a new environment, cannot show what wrapped it in "
            f"training, so it gets plain observations; {_PASS_NORMALIZER}",
            stacklevel=2,
        )
    if training.lost and not wrap:
        raise ValueError(f"it was trained through {training.lost}; {_PASS_WRAP}")
    if training.keywords.get("rules", ()) is None and not given.keys() & {"rules", *RULE_NAMES}:
        raise ValueError("it was trained under several sets of rules; pass those to measure it at")
    episode = {"episode": given["episode"]} if "episode" in given else {}
    settings = table.changed(**training.keywords | episode)
    told = training.keywords | given

    def at(env_id: str, kind: str) -> EvalEnvSpec:
        whole_shoes = not wrap or (kind == "cards" and ENV_IDS[env_id][1])
        lasting = settings.episode if "episode" in told else "shoe" if whole_shoes else "round"
        return EvalEnvSpec(
            env_id, settings.changed(observation=kind, episode=lasting), WrapperStack()
        )

    has_spaces = getattr(policy, "observation_space", None) is not None
    guessed = _job_of(getattr(policy, "action_space", None)), stated_version(policy) or 0
    env_ids = [training.env_id] if training.env_id else ENV_IDS if has_spaces else [id_of(*guessed)]
    kinds = KINDS if has_spaces and "observation" not in told else [settings.observation]
    candidates = [at(env_id, kind) for env_id in env_ids for kind in kinds]
    spec = _only_fit(policy, candidates, training, wrap)
    if not spec.wrappers.wraps and _was_rescaled(getattr(policy, "_last_obs", None), spec):
        raise ValueError(f"its observations were rescaled in training; {_PASS_WRAP}")
    if has_spaces and "observation" not in training.keywords:
        _check_unmarked(policy, spec, given, bool(wrap))
    return spec


def _was_rescaled(last: object, spec: EvalEnvSpec) -> bool:
    """In a plain observation some flag is 1, and none is beyond 0 to 1."""
    if not isinstance(last, np.ndarray):
        return False
    usual = observation_space(spec.settings, spec.version)
    flags = last[..., (usual.low == 0) & (usual.high == 1)]
    return not (flags == 1).any() or flags.min() < 0 or flags.max() > 1


def _job_of(actions: object) -> Job:
    if isinstance(actions, spaces.Box):
        return Job.BET
    return Job.PLAY if outline(actions) == FIRST_BET else Job.BET_AND_PLAY


def _only_fit(
    policy: Any, bare: list[EvalEnvSpec], training: TrainingInfo, wrap: Wrap | None
) -> EvalEnvSpec:
    """The one whose spaces are the policy's. Several will do if it could not tell them apart."""
    fits, errors = [], []
    for spec in bare:
        try:
            fits.append(_fitted(policy, spec, training, wrap))
        except Exception as error:  # a user's wrapper may fail anyhow where it does not belong
            errors.append(error)
    if not fits:
        raise min(errors, key=lambda error: getattr(error, "miss", _Miss.WRAPPER))
    if len(fits) > 1 and len({_trace(spec) for spec in fits}) > 1:
        listed = " and ".join(f"{one.env_id} with {one.settings.observation!r}" for one in fits[:2])
        raise ValueError(f"it fits both {listed}; pass the env_id= and observation= of training")
    return fits[0]


class _Miss(IntEnum):
    """What did not fit, nearest first. The nearest miss is the one to report."""

    BETS = 0
    WRAPPER = 1
    LAYER_OR_JOB = 2
    OBSERVATION = 3


class _MisfitError(ValueError):
    def __init__(self, message: str, miss: _Miss) -> None:
        super().__init__(message)
        self.miss = miss


def _fitted(
    policy: Any, spec: EvalEnvSpec, training: TrainingInfo, wrap: Wrap | None
) -> EvalEnvSpec:
    """With its layers. Those of the `VecEnv` go on where they fit, unless `wrap` did their work."""
    inner = wrap or training.env_wrappers
    wraps = [inner] if inner else []
    bare = spec.bare()
    wanted = outline(getattr(policy, "observation_space", None))

    def shown() -> object:
        return outline(WrapperStack(tuple(wraps))(bare).observation_space)

    for layer in training.outer:
        if not isinstance(layer, Normalizer):
            if not (wrap and shown() == wanted):
                wraps.append(layer)
        elif layer.outline in (shown(), outline(bare.observation_space)):
            wraps.insert(len(wraps) if layer.outline == shown() else 0, layer)
        else:
            raise _MisfitError(
                f"its normaliser is for observations of {layer.outline}; {_PASS_WRAP}",
                _Miss.LAYER_OR_JOB,
            )
    env = WrapperStack(tuple(wraps))(bare)
    if wanted is not None and outline(env.observation_space) != wanted:
        mend = "check wrap=, observation= and env_id=" if wrap else _PASS_WRAP
        raise _MisfitError(
            f"it takes observations of {wanted}, which it would not get; {mend}", _Miss.OBSERVATION
        )
    actions = outline(getattr(policy, "action_space", None) or env.action_space)
    if actions != outline(env.action_space):
        raise _MisfitError(
            f"it has {actions} actions, but this table has {outline(env.action_space)}; set bets "
            f"to those it was trained with, or {_PASS_WRAP}",
            _Miss.BETS if spec.job == Job.BET_AND_PLAY else _Miss.LAYER_OR_JOB,
        )
    spec = replace(spec, wrappers=WrapperStack(tuple(wraps)))
    if wrap:
        _trace(spec)  # a wrapper's space may promise what it cannot give
    return spec


def _trace(spec: EvalEnvSpec) -> bytes:
    """What it shows over the first few rounds of one shoe."""
    env: Any = spec.wrappers(spec.bare(illegal="fallback"))
    env.action_space.seed(0)
    env.reset(seed=0)
    env.unwrapped.tables.seed(0)
    seen = [env.reset()[0]]
    for _ in range(60):
        observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
        seen.append(env.reset()[0] if terminated or truncated else observation)
    space = env.observation_space
    if isinstance(space, spaces.Box) and np.shape(seen[0]) != space.shape:
        raise _MisfitError(
            f"wrap gives observations of {np.shape(seen[0])}, not {space.shape}", _Miss.LAYER_OR_JOB
        )
    return pickle.dumps(seen)


def _check_unmarked(policy: Any, spec: EvalEnvSpec, given: dict[str, Any], wrapped: bool) -> None:
    """A model that does not say where it was trained has only its space's bounds to go by."""
    settings, told = spec.settings, given.keys() & {*TABLE_KEYWORDS, *COUNTING}
    own, usual = policy.observation_space, observation_space(settings, spec.version)
    differ = np.zeros(1, bool)
    if not wrapped and "observation" not in given:
        differ = (own.low != usual.low) | (own.high != usual.high)
        features = Layout.of(settings, spec.version).features
        fixed = (one for name, one in features.items() if name not in _BOUNDS_VARY)
        if any(differ[one.slot.columns].any() for one in fixed):
            raise ValueError(f"its observations are not the environment's own; {_PASS_WRAP}")
    if differ.any() and not told:
        raise ValueError(
            "it was trained at another table, and does not say which; pass that table's rules, "
            "bets and count"
        )
    # Through a wrapper, the bounds say nothing of the count, and the episode may matter.
    if differ.any() or not told or (wrapped and not {"count", "episode"} <= given.keys()):
        warnings.warn(
            f"the model does not say where it was trained, so it is taken to be {spec.env_id} "
            f"({table_in_words(settings)}) with count={settings.count!r} and "
            f"episode={settings.episode!r}; if not, pass its keywords",
            stacklevel=2,
        )
