"""Finding out where a policy was trained: from its live environment, its space, or its word."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from blackjack_agents.guests.layers import (
    UNSEEN_WRAPPERS,
    CopiedWrappers,
    FrameStack,
    Normalizer,
    Wrap,
    chain,
)
from blackjack_env.engine.marks import Mark, id_of
from blackjack_env.engine.policy import normalises, stated_keywords
from blackjack_env.game.settings import TABLE_KEYWORDS


@dataclass(frozen=True)
class Origin:
    """What is known of a policy's training. The rest is None or left out."""

    keywords: dict[str, Any]
    env_id: str | None = None
    player: Any = None
    """Who played the cards in the betting environment; True if someone did who is not at hand."""
    wrappers: Wrap | None = None
    """Those on each environment."""
    outer: tuple[Normalizer | FrameStack, ...] = ()
    """Those on the whole `VecEnv`, innermost first."""
    lost: str | None = None
    """A wrapper that was there, but cannot be copied."""
    lacks_normalizer: bool = False
    seeds: frozenset[int] = field(default_factory=frozenset)

    @classmethod
    def of(cls, policy: Any, copy_wrappers: bool = True) -> "Origin":
        seed, tables = getattr(policy, "seed", None), getattr(policy, "n_envs", None) or 1
        seeds = frozenset(range(seed, seed + tables) if isinstance(seed, int) else ())
        mark = Mark.on(getattr(policy, "observation_space", None))
        origin = cls(stated_keywords(policy), lacks_normalizer=normalises(policy), seeds=seeds)
        if mark:
            origin = replace(origin, env_id=mark.env_id, player=mark.has_player or None)
        live = policy.get_env() if hasattr(policy, "get_env") else None
        if live is None or not live.has_attr("settings"):
            return origin
        return _from_live(live, origin, copy_wrappers)

    @property
    def names_a_table(self) -> bool:
        return bool(self.keywords.keys() & TABLE_KEYWORDS)

    def normalized_by(self, vec_normalize: Any) -> "Origin":
        """With this `VecNormalize` in place of its own. False says that there was none."""
        outer = tuple(layer for layer in self.outer if not isinstance(layer, Normalizer))
        return replace(self, outer=_normalizers(vec_normalize) + outer, lacks_normalizer=False)


def _normalizers(vec_normalize: Any) -> tuple[Normalizer, ...]:
    return (Normalizer(vec_normalize),) if vec_normalize and vec_normalize.norm_obs else ()


def _from_live(venv: Any, origin: Origin, copy_wrappers: bool) -> Origin:
    outer: tuple[Normalizer | FrameStack, ...] = ()
    unknown, wrappers = [], None
    lacks_normalizer = origin.lacks_normalizer
    while "venv" in vars(venv):
        if "norm_obs" in vars(venv):
            outer, lacks_normalizer = _normalizers(venv) + outer, False
        elif "stacked_obs" in vars(venv) and len(venv.observation_space.shape or ()) == 1:
            outer = (FrameStack(venv.stacked_obs.n_stack), *outer)
        else:
            unknown.append(type(venv).__name__)
        venv = venv.venv

    if "envs" in vars(venv):
        env = venv.envs[0]
        if copy_wrappers and {type(one).__name__ for one in chain(env)} - UNSEEN_WRAPPERS:
            wrappers = CopiedWrappers(env)
    elif "remotes" in vars(venv):  # in other processes, only their names can be had
        unknown += re.findall(r"<(\w+)", venv.env_method("__str__", indices=[0])[0])[:-2]

    first, *others = venv.get_attr("settings")
    if any(other != first for other in others):
        raise ValueError("it trained at several tables; evaluate model.policy, and name one")
    job, version, player = (venv.get_attr(name, [0])[0] for name in ("job", "version", "player"))
    return Origin(
        first.keywords(),
        id_of(job, version),
        player,
        wrappers,
        outer,
        next((name for name in unknown if name not in UNSEEN_WRAPPERS), None),
        lacks_normalizer,
        origin.seeds | set(venv.get_attr("seeded_with")),
    )
