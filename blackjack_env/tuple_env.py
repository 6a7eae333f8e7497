"""CountingBlackjackTuple-v1: the interface of Gymnasium's `Blackjack-v1`, over a real shoe."""

import functools
import math
import operator
from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from blackjack_env.base import BaseEnv, refuse_change
from blackjack_env.engine.actions import checked_actions
from blackjack_env.env import BlackjackEnvV1
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import MAX_DECKS, Job
from blackjack_env.support import checks
from blackjack_env.support.array_types import Flags, Integers, Masks
from blackjack_env.support.files import notice
from blackjack_env.vector import BlackjackVectorEnvV1

TUPLE_ID = "CountingBlackjackTuple-v1"

MOVES = 2
"""Stand and hit, which are the first two of the full game's actions too."""

MOST_COUNT = 40
"""The count is clipped at this, either side of zero."""

_ONLY_HIT_OR_STAND: dict[str, Any] = {
    "double_on": "none",
    "max_hands": 1,
    "surrender": "none",
    "insurance": False,
}

Hand = tuple[int, ...]
"""An observation: the total, the upcard, 1 for a usable ace, and perhaps the count."""


def tuple_settings(natural: bool | str = False, sab: bool = True, **keywords: Any) -> Settings:
    """The settings that the environment's keywords stand for. `natural` may be the rule, too."""
    if isinstance(natural, str):
        natural, keywords = False, keywords | {"natural": natural}
    nearest = _nearest_rules(checks.flag("natural", natural), checks.flag("sab", sab))
    if (natural or not sab) and keywords.get("rules"):
        raise ValueError("natural and sab change the default rules; with rules=, leave them out")
    base = Rules.of(keywords.pop("rules", None) or nearest, **_ONLY_HIT_OR_STAND)
    settings = Settings(rules=base).changed(**keywords)
    if settings.rules != Rules.of(settings.rules, **_ONLY_HIT_OR_STAND):
        raise ValueError(
            "here a hand can only stand or hit; for other plays use CountingBlackjackPlay-v1"
        )
    if settings.hands > 1 or settings.observe_rules:
        raise ValueError("a tuple has no room for hands or observe_rules; use CountingBlackjack-v1")
    checks.one_of("observation", settings.observation, ("basic", "count"))
    return settings


def _nearest_rules(natural: bool, sab: bool) -> Rules:
    """Gymnasium's dealer never peeks, and draws from an infinite deck."""
    rules = Rules(decks=MAX_DECKS, hole_card="none", blackjack_pays=1)
    if sab:
        if natural:
            notice("as in Blackjack-v1, natural=True pays 1.5 only with sab=False")
        return rules
    if natural:
        return Rules.of(rules, blackjack_pays=1.5)
    # Gymnasium then takes a natural for a plain 21. This rule does so for seven naturals in eight.
    return Rules.of(rules, natural="black-jack")


def tuple_space(settings: Settings) -> Any:
    """`Blackjack-v1`'s total, upcard and usable ace, and then any count."""
    parts = [spaces.Discrete(32), spaces.Discrete(11), spaces.Discrete(2)]
    if settings.shows_count:
        parts.append(spaces.Discrete(2 * MOST_COUNT + 1, start=-MOST_COUNT))
    return spaces.Tuple(parts)


def whole_counts(counts: ArrayLike) -> Integers:
    return np.clip(np.floor(counts), -MOST_COUNT, MOST_COUNT).astype(np.int64)


def _refuse_hands(env: BaseEnv, *cards: object) -> NoReturn:
    raise AttributeError(
        "player and dealer are no lists here, since the cards come from a real shoe; to start from "
        "given cards, call reset(options={'cards': 'T 6 T'}): your first card, the upcard, your "
        "second, and then any hole card and draws"
    )


class _WithTuples(BaseEnv):
    """What the single and the vector form have in common."""

    job = Job.PLAY
    player = dealer = property(_refuse_hands, _refuse_hands)
    sab = property(operator.attrgetter("_sab"), functools.partial(refuse_change, name="sab"))

    def _open(self, size: int, render_mode: str | None, keywords: dict[str, Any]) -> None:
        settings = tuple_settings(**keywords)
        super()._open(size, render_mode, settings.keywords())
        self._sab, self._count_key = keywords.get("sab", True), None
        if settings.shows_count:
            balanced = settings.count_system.balanced
            self._count_key = "true_count" if balanced else "running_count"

    def _id(self) -> str:
        return TUPLE_ID

    def _spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        return tuple_space(self.settings), spaces.Discrete(MOVES)

    def checked_actions(self, actions: ArrayLike) -> NDArray[np.int64]:
        given = np.asarray(actions)
        as_numbers = given.astype(np.int64) if given.dtype == bool else given
        return checked_actions(as_numbers, len(self.tables), MOVES)


class BlackjackTupleEnvV1(_WithTuples, BlackjackEnvV1):
    """Blackjack for programs that were written for Gymnasium's `Blackjack-v1`.

    Actions
        0 stands and 1 hits.

    Observation
        (total, upcard, usable ace, floored true count). With `observation="basic"` it is the first
        three, in `Blackjack-v1`'s own space.

    Arguments
        Gymnasium's `natural` and `sab`, and those of `CountingBlackjackPlay-v1` that leave a hand
        only standing and hitting. See docs/guide-rl.md.

    >>> env = BlackjackTupleEnvV1(observation="basic")
    >>> env.reset(options={"cards": "A 9 6"})[0]
    (17, 9, 1)
    """

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        _, info = BlackjackEnvV1.reset(self, seed=seed, options=options)
        return self._hand(info), info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        _, reward, terminated, truncated, info = BlackjackEnvV1.step(self, action)
        return self._hand(info), reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        return super().action_masks()[:MOVES]

    def _hand(self, info: dict[str, Any]) -> Hand:
        """The observation that goes with this `info`, whose mask it cuts down to the two moves."""
        info["action_mask"] = info["action_mask"][:MOVES]
        totals, hard_totals, upcards = self.tables.first_hands
        total = totals.item()
        hand = total, upcards.item(), int(total != hard_totals.item())
        if self._count_key is None:
            return hand
        count = math.floor(info[self._count_key])
        if abs(count) > MOST_COUNT:
            count = int(whole_counts(count))
        return (*hand, count)


class BlackjackTupleVectorEnvV1(_WithTuples, BlackjackVectorEnvV1):
    """`BlackjackTupleEnvV1` at many tables. An observation is a tuple of arrays."""

    def _observations(self) -> tuple[Integers, ...]:
        totals, hard_totals, upcards = self.tables.first_hands
        columns = [totals, upcards, totals != hard_totals]
        if self._count_key:
            columns.append(whole_counts(getattr(self.tables.outcome, self._count_key)))
        return tuple(column.astype(np.int64) for column in columns)

    def _each_observation(self, which: Flags) -> Iterable[Hand]:
        return zip(*(column[which].tolist() for column in self._observations()), strict=True)

    def _masks(self) -> Masks:
        return self.tables.masks[:, :MOVES]
