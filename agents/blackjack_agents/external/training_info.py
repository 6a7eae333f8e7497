"""Finding out where a policy was trained: from its live environment, its space, or its word."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

from blackjack_agents.external.wrapper_stack import CopiedWrappers, FrameStack, Normalizer, Wrap
from blackjack_env.engine.policy import stated_keywords
from blackjack_env.engine.sb3_models import (
    UNSEEN_WRAPPERS,
    hides_its_observations,
    inner_wrappers,
    live_env,
    normalises,
)
from blackjack_env.engine.space_tags import SpaceTag, id_of
from blackjack_env.game.settings import TABLE_KEYWORDS


@dataclass(frozen=True)
class TrainingInfo:
    """What is known of a policy's training. The rest is None or left out."""

    keywords: dict[str, Any]
    env_id: str | None = None
    player: Any = None
    """Who played the cards in the betting environment; True if someone did who is not at hand."""
    env_wrappers: Wrap | None = None
    """Those on each environment."""
    outer: tuple[Normalizer | FrameStack, ...] = ()
    """Those on the whole `VecEnv`, innermost first."""
    lost: str | None = None
    """A wrapper that was there, but cannot be copied."""
    lacks_normalizer: bool = False
    may_lack_normalizer: bool = False
    seeds: frozenset[int] = field(default_factory=frozenset)

    @classmethod
    def of(cls, policy: Any, copy_wrappers: bool = True) -> "TrainingInfo":
        seed, tables = getattr(policy, "seed", None), getattr(policy, "n_envs", None) or 1
        seeds = frozenset(range(seed, seed + tables) if isinstance(seed, int) else ())
        tag = SpaceTag.on(getattr(policy, "observation_space", None))
        training = cls(
            stated_keywords(policy),
            lacks_normalizer=normalises(policy),
            may_lack_normalizer=hides_its_observations(policy),
            seeds=seeds,
        )
        if tag:
            training = replace(training, env_id=tag.env_id, player=tag.has_player or None)
        if (live := live_env(policy)) is None:
            return training
        return _from_live(live, training, copy_wrappers, bool(getattr(policy, "num_timesteps", 0)))

    @property
    def names_a_table(self) -> bool:
        return bool(self.keywords.keys() & TABLE_KEYWORDS)

    def normalized_by(self, vec_normalize: Any) -> "TrainingInfo":
        """With this `VecNormalize` in place of its own. False says that there was none."""
        if vec_normalize is not False and not hasattr(vec_normalize, "normalize_obs"):
            raise ValueError(
                f"normalizer must be a VecNormalize, its file or False; got {vec_normalize!r}"
            )
        others = tuple(layer for layer in self.outer if not isinstance(layer, Normalizer))
        outer = _normalizers(vec_normalize) + others
        return replace(self, outer=outer, lacks_normalizer=False, may_lack_normalizer=False)


def _normalizers(vec_normalize: Any) -> tuple[Normalizer, ...]:
    return (Normalizer(vec_normalize),) if vec_normalize and vec_normalize.norm_obs else ()


def _is_new(vec_normalize: Any) -> bool:
    statistics = vec_normalize.obs_rms if vec_normalize.norm_obs else {}
    parts = statistics.values() if isinstance(statistics, dict) else [statistics]
    return any(part.count < 1 for part in parts)


def _from_live(
    venv: Any, training: TrainingInfo, copy_wrappers: bool, trained: bool
) -> TrainingInfo:
    outer: tuple[Normalizer | FrameStack, ...] = ()
    unknown, env_wrappers = [], None
    while "venv" in vars(venv):
        if "norm_obs" in vars(venv):
            outer, lacks = _normalizers(venv) + outer, trained and _is_new(venv)
            training = replace(training, lacks_normalizer=lacks, may_lack_normalizer=False)
        elif "stacked_obs" in vars(venv) and len(venv.observation_space.shape or ()) == 1:
            outer = (FrameStack(venv.stacked_obs.n_stack), *outer)
        elif type(venv).__name__ not in UNSEEN_WRAPPERS:
            unknown.append(type(venv).__name__)
        venv = venv.venv

    if "remotes" in vars(venv):  # in other processes, only their names can be had
        unknown += inner_wrappers(venv)
    elif copy_wrappers and inner_wrappers(venv):
        env_wrappers = CopiedWrappers(venv.envs[0])

    first, *others = venv.get_attr("settings")
    several = {"rules": None} if any(other.rules != first.rules for other in set(others)) else {}
    if any(other.changed(rules=first.rules) != first for other in set(others)):
        warnings.warn("its tables differed; it is measured with the first's keywords", stacklevel=2)
    job, version, player = (venv.get_attr(name, [0])[0] for name in ("job", "version", "player"))
    return replace(
        training,
        keywords=first.keywords() | several,
        env_id=id_of(job, version),
        player=player,
        env_wrappers=env_wrappers,
        outer=outer,
        lost=next(iter(unknown), None),
        seeds=training.seeds | set(venv.get_attr("seeded_with")),
    )
