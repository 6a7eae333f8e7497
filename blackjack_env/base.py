"""What the single and the vector environments have in common."""

import functools
import warnings
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from blackjack_env.batches.card_order import Stack
from blackjack_env.batches.delegated import DelegatedTables
from blackjack_env.batches.mixed import MixedTables
from blackjack_env.batches.tables import Tables
from blackjack_env.batches.views import info_of, info_with_side_bet
from blackjack_env.engine.actions import bet_actions, checked_actions, checked_bets
from blackjack_env.game.descriptions import counts_in_words, other_player_names, plural
from blackjack_env.game.rules import RULE_NAMES, Rules
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import FIRST_BET, Job
from blackjack_env.observation.features import Contents
from blackjack_env.observation.layout import Layout, Version
from blackjack_env.observation.released import V1
from blackjack_env.observation.sight import decode
from blackjack_env.policies.origin import Origin, id_of
from blackjack_env.render.scene import scene_of
from blackjack_env.render.text import RENDER_MODES, Frame, draw
from blackjack_env.support import checks
from blackjack_env.support.array_types import Flags, Integers

RESEEDS_BEFORE_WARNING = 5


class BaseEnv:
    """The settings, spaces and pictures of an environment with `size` tables."""

    job: ClassVar[Job] = Job.BET_AND_PLAY
    version: ClassVar[Version] = V1
    render_mode: str | None

    step_info = staticmethod(info_of)
    """Makes one table's `info` after a step, from its mask and its outcome."""
    reset_info = staticmethod(info_of)
    """Makes one table's `info` after a reset."""

    def _open(self, size: int, render_mode: str | None, keywords: dict[str, Any]) -> None:
        if render_mode is not None:
            checks.one_of("render_mode", render_mode, RENDER_MODES)
        self.render_mode = render_mode
        self._player = keywords.pop("player", None) if self.job == Job.BET else None
        keywords.setdefault("episode", self.version.default_episode(keywords.get("observation")))
        sampled = checks.flag("sample_rules", keywords.pop("sample_rules", False))
        self.tables = self._new_tables(size, _listed_settings(keywords), sampled)
        if self.rules.side_bet:
            vars(self).update(step_info=info_with_side_bet, reset_info=info_with_side_bet)
        made_with = self.settings.keywords() | ({"rules": None} if self.is_mixed else {})
        self.tables.origin = self._origin = Origin(self._id(), made_with, self._player is not None)
        self._seeded = False
        self.seeded_with = -1
        """The last seed, or -1 if it was a list. The evaluator reads it to avoid those shoes."""
        self._short_lived_seeds = 0
        """How many seeds in a row were replaced after one round."""

    def _id(self) -> str:
        return id_of(self.job, self.version)

    def _new_tables(self, size: int, listed: list[Settings], sampled: bool) -> Tables:
        settings, *others = listed
        for one in listed if others or self.job != Job.BET_AND_PLAY else ():
            one.rules.refuse_a_side_bet("a list of rules" if others else self._id())
        if len({(Contents.of(one), one.rules.deck) for one in listed}) > 1:
            raise ValueError(
                "a list of rules must give one kind of observation, so all or none of them must "
                "have free stakes, rescue, bonuses or a Spanish deck"
            )
        if sampled and not others:
            raise ValueError("sample_rules draws from a list; give rules=[...], with two or more")
        if size % len(listed) and not sampled:
            raise ValueError(
                f"a list of rules must divide evenly among the {plural(size, 'table')}; "
                "or pass sample_rules=True"
            )
        if self.job == Job.PLAY and settings.bankroll:
            checks.number("a trip's bankroll", settings.bankroll, settings.hands)
        if others and self._player is not None:
            raise ValueError(
                "a player is made for one set of rules; leave it out, or give only those"
            )
        if others:
            return MixedTables(listed, size, self.job, self.version, sampled)
        if self._player is None:
            return Tables(settings, size, self.job, layout=self.version.layout(settings))
        return DelegatedTables(settings, size, self._player, self.version)

    @property
    def is_mixed(self) -> bool:
        """Whether its tables have different rules. `settings` and `rules` are then the first's."""
        return isinstance(self.tables, MixedTables)

    @property
    def settings(self) -> Settings:
        return self.tables.settings_at(0)

    @property
    def layout(self) -> Layout:
        """Where the features lie in its observations, for `Sight`."""
        return self.tables.layout

    @property
    def player(self) -> Any:
        """The agent that plays the cards, if the betting environment was given one."""
        return self._player

    @property
    def rules(self) -> Rules:
        return self.settings.rules

    @property
    def bets(self) -> tuple[float, ...]:
        return self.settings.bets

    def shuffle_unseen(self, seed: int | None = None) -> None:
        """Deal the hole card and the rest of this shoe afresh, true to all that has been seen.

        The observation stays as it is, and so do later shoes. For search, call it on a deep copy.
        """
        self._require_reset()
        seed = seed if seed is None else checks.whole_number("seed", seed, 0)
        self.tables.shuffle_unseen(np.random.default_rng(seed))

    def decode(self, observation: ArrayLike, /) -> dict[str, Any]:
        """An observation, or a batch of them, as a dict in natural units."""
        return decode(observation, self.layout, self.settings.bankroll)

    def _spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        """The observation space and the action space of one table."""
        self._origin.tag(observations := self.layout.space())
        if self.job == Job.BET:
            return observations, spaces.Box(-1, 1, (1,), np.float32)
        return observations, spaces.Discrete(self.tables.choices)

    def checked_actions(self, actions: ArrayLike) -> NDArray[np.int64]:
        if self.job == Job.BET:
            return checked_bets(actions, len(self.tables), self.bets)
        return checked_actions(actions, len(self.tables), self.tables.choices)

    def own_actions(self, codes: Integers) -> NDArray[Any]:
        """From the full game's actions, one for each table, to this environment's."""
        if self.job == Job.BET:
            return bet_actions(np.take(self.bets, codes - FIRST_BET), self.bets)
        return codes

    def stack_for(self, options: dict[str, Any] | None) -> Stack | None:
        """The cards that the options of a `reset` put on top of the shoe."""
        stack = Stack.from_options(options, self.rules)
        if stack and len({one.rules.decks for one in self.tables.all_settings}) > 1:
            raise ValueError("cards can be stacked only if every table has as many decks")
        return stack

    def _seed(
        self,
        seed: int | Sequence[int] | None,
        random: np.random.Generator,
        stacked: bool,
        which: Flags | None = None,
    ) -> None:
        """Start new shoes, from entropy if there is no seed."""
        was_short_lived = self.tables.has_played_one_round and not (
            self.tables.needs_shuffle or stacked
        )
        seed = int(random.integers(2**63)) if seed is None else seed
        self.tables.seed(seed, offset=self.version.first_shoe, which=which)
        self._seeded = True
        self.seeded_with = seed if isinstance(seed, int) else -1
        if self._short_lived_seeds < RESEEDS_BEFORE_WARNING:
            self._short_lived_seeds = self._short_lived_seeds + 1 if was_short_lived else 0
            if self._short_lived_seeds == RESEEDS_BEFORE_WARNING:
                warnings.warn(
                    "reset(seed=...) starts a new shoe, so the count never moves when it is "
                    "called round after round. Seed once, then call reset() with no seed; or "
                    "use episode='shoe'.",
                    stacklevel=3,
                )

    def _require_reset(self) -> None:
        if not self._seeded:
            raise ResetNeeded("call reset() first")

    def _render(self, index: int) -> Frame:
        if self.render_mode is None:
            return None
        self._require_reset()
        rules = self.tables.settings_at(index).rules
        names = other_player_names(rules) + ["You"] * self.settings.hands
        last = self.tables.outcome
        count = self._counts_in_words(last.running_count[index], last.true_count[index])
        scene = scene_of(self.tables.view(index), rules, names, count)
        return draw(scene, self.render_mode)

    def _counts_in_words(self, running: float, true: float) -> str:
        return counts_in_words(running, true, self.settings.count_system.balanced)


def _listed_settings(keywords: dict[str, Any]) -> list[Settings]:
    """One `Settings` for each item of `rules`, if that is a list."""
    rules = keywords.get("rules")
    listed = rules if isinstance(rules, list | tuple) else [rules]
    if not listed:
        raise ValueError("a list of rules must hold one or more")
    return [Settings().changed(**keywords | {"rules": one}) for one in listed]


def refuse_change(env: BaseEnv, value: object, name: str) -> None:
    keyword = "**keywords" if name == "settings" else f"{name}=..."
    raise AttributeError(f"{name} is fixed; make a new environment with gym.make(id, {keyword})")


# Assigning to a setting would change nothing at the tables, so it is refused.
for _name in ("settings", "rules", "bets", "player", *RULE_NAMES):
    _getter = getattr(BaseEnv, _name, property()).fget
    setattr(BaseEnv, _name, property(_getter, functools.partial(refuse_change, name=_name)))
