"""The environment in which a policy is measured: the one that it was trained in, or a refusal."""

from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from blackjack_agents.external.wrapper_stack import (
    CopiedWrappers,
    Env,
    Normalizer,
    Wrap,
    WrapperStack,
    outline,
)
from blackjack_env.discrete_bets import DiscreteBets
from blackjack_env.game.descriptions import table_in_words
from blackjack_env.game.rules import RULE_NAMES
from blackjack_env.game.settings import TABLE_KEYWORDS, Settings
from blackjack_env.kernel.codes import FIRST_BET, Job
from blackjack_env.observation.layout import Layout
from blackjack_env.observation.released import EVALUATION_FIRST_SHOE, V1
from blackjack_env.policies.contract import stated_version
from blackjack_env.policies.origin import ENV_IDS, Origin, has_discrete_bets, id_of, layout_of_space
from blackjack_env.policies.sb3 import saw_plain_observations, used_a_normalizer

_PASS_WRAP = "pass wrap=, a function that wraps one environment as in training (--wrap)"
_PASS_NORMALIZER = (
    "pass normalizer=, the object or its file (--normalizer), or False if it had none"
)
_PASS_ENVIRONMENT = "pass the env_id= and observation= of its training (--env-id, --observation)"
_PASS_KEYWORDS = (
    "pass the keywords that its environment was made with, such as decks=2; those left out are "
    "the defaults, so rules='default' (--rules default) says that it had none"
)


def completed(policy: Any, known: Origin, asked: Settings, given: dict[str, Any]) -> Origin:
    """The environment to measure a policy in, with every keyword, and a `WrapperStack`.

    Where what is `known` is silent, the user's keywords speak. They are `given`, and make `asked`.
    """
    wrap = None if isinstance(known.wrappers, CopiedWrappers) else known.wrappers  # the user's
    if known.lost and not wrap:
        raise ValueError(f"it was trained through {known.lost}; {_PASS_WRAP}")
    if known.keywords.get("rules", ()) is None and not given.keys() & {"rules", *RULE_NAMES}:
        raise ValueError("it was trained under several sets of rules; pass those to measure it at")

    # A `wrap`, or a copy of the wrappers, has any `DiscreteBets` in its own place among them.
    discrete_bets = has_discrete_bets(policy) and not known.wrappers
    if wrap is DiscreteBets:
        discrete_bets, wrap, known = True, None, replace(known, wrappers=None)
    if discrete_bets and not known.env_id:
        known = replace(known, env_id=id_of(Job.BET, stated_version(policy) or V1))

    is_told = known.keywords or given.keys() & TABLE_KEYWORDS
    told = known.keywords | given
    settings = asked.changed(**known.keywords)
    env_id, kind = _id_and_observation(policy, known, settings, "observation" in told, wrap)
    if "episode" in told:
        episode = given.get("episode", settings.episode)
    elif wrap or _has_spaces(policy):
        episode = ENV_IDS[env_id].version.default_episode(kind)
    else:  # a plain policy's memory lasts a shoe
        episode = "shoe"
    keywords = settings.changed(observation=kind, episode=episode).keywords()

    origin = Origin(env_id, keywords, is_on_record=known.is_on_record)
    wrappers = _wrappers(policy, known, bare_env(origin), discrete_bets, wrap)
    _refuse_missing_wrappers(policy, known, None if wrappers.wraps else origin.layout)
    if _has_spaces(policy) and not is_told:
        raise ValueError(f"it does not say where it was trained; {_PASS_KEYWORDS}")
    if _has_spaces(policy) and not wrap and "observation" not in told:
        _check_bounds(policy.observation_space, origin)
    met_the_evaluator_s_shoes = origin.version.first_shoe == EVALUATION_FIRST_SHOE
    seeds = known.seeds if met_the_evaluator_s_shoes else frozenset()
    return replace(origin, wrappers=wrappers, seeds=seeds)


def bare_env(origin: Origin, **changes: Any) -> Env:
    """The environment without its wrappers."""
    return gym.make(gym.spec(str(origin.env_id)), **origin.keywords | changes)


def _has_spaces(policy: object) -> bool:
    return getattr(policy, "observation_space", None) is not None


def _id_and_observation(
    policy: Any, known: Origin, settings: Settings, kind_is_told: bool, wrap: Wrap | None
) -> tuple[str, str]:
    """From what has been told. What has not must follow from spaces that no wrapper has changed."""
    if known.env_id and kind_is_told:
        return known.env_id, settings.observation
    job = job_of(getattr(policy, "action_space", None))
    if not _has_spaces(policy):
        return known.env_id or id_of(job, stated_version(policy) or V1), settings.observation
    layout = None if wrap else layout_of_space(policy.observation_space)
    if layout is None:
        fix = _PASS_ENVIRONMENT if wrap else f"{_PASS_WRAP}, and {_PASS_ENVIRONMENT}"
        raise ValueError(
            f"its observations do not say where it was trained; {fix}. If that was Gymnasium's "
            "game, pass only env_id='Blackjack-v1'"
        )
    kind = settings.observation if kind_is_told else layout.contents.kind
    return known.env_id or id_of(job, layout.version), kind


def job_of(action_space: object) -> Job:
    if isinstance(action_space, spaces.Box):
        return Job.BET
    return Job.PLAY if outline(action_space) == FIRST_BET else Job.BET_AND_PLAY


def _wrappers(
    policy: Any, known: Origin, bare: Env, discrete_bets: bool, wrap: Wrap | None
) -> WrapperStack:
    """One environment's wrappers, and then the `VecEnv`'s, unless `wrap` did their work."""
    wraps, all_outer = [known.wrappers] if known.wrappers else [], known.outer or ()
    if known.normalizer not in (None, True):  # it takes the place of any other
        others = (one for one in all_outer if not isinstance(one, Normalizer))
        all_outer = tuple(filter(None, (known.normalizer, *others)))
    wanted = outline(getattr(policy, "observation_space", None))

    for outer in all_outer:
        so_far = outline(WrapperStack(tuple(wraps), discrete_bets)(bare).observation_space)
        if not isinstance(outer, Normalizer):
            if not (wrap and so_far == wanted):
                wraps.append(outer)
        elif outer.outline == so_far:
            wraps.append(outer)
        elif outer.outline == outline(bare.observation_space):  # `wrap` stacks its output
            wraps.insert(0, outer)
        else:
            raise ValueError(f"its normaliser is for observations of {outer.outline}; {_PASS_WRAP}")

    wrappers = WrapperStack(tuple(wraps), discrete_bets)
    _check_spaces(policy, wrappers(bare), wrapped=bool(wrap))
    return wrappers


def _check_spaces(policy: Any, env: Env, wrapped: bool) -> None:
    wanted = outline(getattr(policy, "observation_space", None))
    if wanted is not None and outline(env.observation_space) != wanted:
        fix = "check wrap=, observation= and env_id=" if wrapped else _PASS_WRAP
        raise ValueError(f"it takes observations of {wanted}, which it would not get; {fix}")
    actions = outline(getattr(policy, "action_space", None) or env.action_space)
    if isinstance(actions, int) and isinstance(env.action_space, spaces.Box):
        raise ValueError(
            f"it has {actions} actions, but the betting environment takes a number; train it with "
            "blackjack_env.DiscreteBets(env), which gives an action for each bet and is known to "
            f"the evaluator; or {_PASS_WRAP}"
        )
    if actions != outline(env.action_space):
        raise ValueError(
            f"it has {actions} actions, but this table has {outline(env.action_space)}; set bets "
            f"to those it was trained with, or {_PASS_WRAP}"
        )
    if wrapped and isinstance(env.observation_space, spaces.Box):
        shape, promised = np.shape(env.reset(seed=0)[0]), env.observation_space.shape
        if shape != promised:
            raise ValueError(f"wrap gives observations of {shape}, not {promised}")


def _refuse_missing_wrappers(policy: Any, known: Origin, layout: Layout | None) -> None:
    """A normaliser, or a wrapper that rescales, changes no space, so the spaces cannot show one."""
    if known.normalizer is None:
        normalized = used_a_normalizer(policy, layout)
        if normalized is None:
            raise ValueError(f"it cannot show whether it had a VecNormalize; {_PASS_NORMALIZER}")
        if normalized:
            raise ValueError(
                "it was trained on observations that VecNormalize had changed, and a model does "
                f"not hold those statistics; {_PASS_NORMALIZER}"
            )
    if layout and saw_plain_observations(policy, layout) is False:
        raise ValueError(f"its observations were rescaled in training; {_PASS_WRAP}")


def _check_bounds(own: spaces.Box, origin: Origin) -> None:
    """-v0's bounds follow from its bets, decks and count, and a wrapper may have moved any."""
    if own != origin.layout.space():
        raise ValueError(
            f"its observations' bounds are not those of {table_in_words(origin.settings)} with "
            f"count={origin.settings.count!r}; {_PASS_KEYWORDS}. If it had wrappers, {_PASS_WRAP}"
        )
