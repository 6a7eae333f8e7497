"""Agents as users meet them: their own subclasses, and those that are assembled from parts."""

import copy
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from blackjack_agents.parts import (
    Amounts,
    Bettor,
    FlatBettor,
    Parts,
    Player,
    View,
    bets_of,
    holds_all_of,
    masks_of,
    plays_of,
)
from blackjack_agents.ramp import Ramp
from blackjack_agents.side_count import SideCount
from blackjack_env.game.settings import COUNTING, Settings
from blackjack_env.kernel.codes import FIRST_BET
from blackjack_env.kernel.record_types import Records
from blackjack_env.kernel.state import Strategy
from blackjack_env.observation.conversion import in_version
from blackjack_env.observation.released import V1, VERSIONS
from blackjack_env.observation.sight import Sight, could_be_given, recognised_layout
from blackjack_env.policies.contract import (
    DeclaredPolicy,
    PredictAdapter,
    Prediction,
    State,
    layout_for,
)
from blackjack_env.support.array_types import Flags, Integers, Masks, Observations


class Agent(DeclaredPolicy):
    """A player with stable-baselines3's `predict`. It sees only the observation and the mask.

    A subclass says how to `play` the cards and, unless it bets the minimum, what to `bet`. Both
    get a `Sight`: a batch of observations, with each feature as an array under its own name.
    """

    name: str
    """What results call it."""
    settings: Settings
    """The table that it was made for, and the observation that it needs."""
    env_version: int = V1.number
    """The version of the environments whose observations it reads. Others are converted to it."""
    ramp: Mapping[int, float] | None = None
    """Its bet from each count up, if its bets go by the count alone."""
    side_count: SideCount | None = None
    """Its second count, if it keeps one."""
    affordable_rounds = 10**13
    """A slow agent lowers this, which caps the rounds played by default."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.settings = name, settings

    @property
    def env_keywords(self) -> dict[str, Any]:
        """For `gym.make`: the table that it was made for, and what it needs to see."""
        keywords = {
            name: getattr(self.settings, name)
            for name in ("rules", "bets", "observation", *COUNTING)
        }
        if self.settings.hands > 1:
            keywords["hands"] = self.settings.hands
        if self.settings.observe_rules:
            keywords["observe_rules"] = True
        if self.has_memory:
            keywords["episode"] = "shoe"
        return keywords

    def predict(
        self,
        observation: ArrayLike,
        state: State = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = True,
        action_masks: ArrayLike | None = None,
    ) -> Prediction:
        """The action for one observation or a batch, and the state to pass to the next call.

        Args:
            observation: as the environment gives it, with no scaling.
            state: what the last call returned, or None at first.
            episode_start: for each observation, whether it is the first of an episode.
            deterministic: taken as stable-baselines3 passes it, and ignored.
            action_masks: the legal actions. By default they are the plays that the observation
                shows, or every bet.
        """
        rows = np.asarray(observation, np.float32)
        if rows.ndim not in (1, 2) or not np.isfinite(rows).all():
            raise ValueError(
                "an observation must be a vector of finite numbers, or a batch of them"
            )
        sight = self._sight_of(np.atleast_2d(rows))
        starts = np.zeros(len(sight.rows), bool)
        starts[:] = False if episode_start is None else episode_start
        actions, state = self.choose(*self._checked(sight, action_masks), state, starts)
        return (actions if rows.ndim > 1 else actions[0]), state

    # This `predict` declares that it adds nothing to `choose`. A subclass's own declares nothing.
    predict.only_asks_choose = True  # type: ignore[attr-defined]

    def act(self, sight: Sight, masks: Masks | Flags, state: State, starts: Flags) -> Prediction:
        """`predict` for a batch whose layout is known, as tables and the evaluator call it."""
        if not hasattr(self.predict, "only_asks_choose"):
            rows = in_version(sight, VERSIONS[self.env_version], self.settings).rows
            return PredictAdapter(self).ask(rows, state, starts, True, masks)
        return self.choose(*self._checked(sight, masks), state, starts)

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        """`predict` for a checked batch. An agent with memory overrides this."""
        return plays_of(self, sight, masks, ~sight.betting) + bets_of(self, sight, masks), None

    @abstractmethod
    def play(self, sight: Sight, legal: Flags) -> Integers:
        """An `Action` for each hand. `legal` has a row for each, and a column for each action.

        It also answers offers: of insurance, of early surrender, and of any side bet.
        """

    def bet(self, sight: Sight) -> Amounts | None:
        """The units to bet on a hand in each situation, or None for the smallest above zero."""
        return None

    @property
    def parts(self) -> Parts:
        """What makes its choices. A subclass is both the player and the bettor.

        :meta private:
        """
        return Parts.alone(_Subclass(self))

    def fits(self, observation: str) -> bool:
        """Whether this kind of observation holds all that the agent reads."""
        return holds_all_of(observation, self.settings.observation)

    def without_tally(self) -> "Agent":
        """An agent that chooses the same, but reads the count from its observation."""
        return self

    def with_keywords(self, **keywords: Any) -> Self:
        """A copy with these environment keywords changed, whether or not they suit it."""
        agent = copy.copy(self)
        agent.settings = self.settings.changed(**keywords)
        return agent

    def seated(self, settings: Settings) -> Self:
        """A copy at the table's rules, bets and hands. It plays and counts as before."""
        return self.with_keywords(rules=settings.rules, bets=settings.bets, hands=settings.hands)

    def _sight_of(self, rows: Observations) -> Sight:
        """A user's bare rows are of the layout that the agent asked for, or of a released one."""
        own = layout_for(self, self.settings)
        fits_own = rows.shape[1] == own.width and could_be_given(rows, own)
        return Sight(rows, own if fits_own else recognised_layout(rows, self.settings))

    def _checked(self, sight: Sight, given: ArrayLike | None) -> tuple[Sight, Flags]:
        """The observations in its own version, and their masks."""
        if not self.fits(sight.kind):
            raise ValueError(
                f"{self.name} needs observation={self.settings.observation!r}, not {sight.kind!r}; "
                "make the environment with **agent.env_keywords"
            )
        sight = in_version(sight, VERSIONS[self.env_version], self.settings)
        if given is None:
            return sight, masks_of(sight, self.settings)
        masks = np.atleast_2d(np.asarray(given, bool))
        if len(masks) != len(sight.rows) or masks.shape[1] < FIRST_BET:
            raise ValueError(f"action_masks has shape {masks.shape}; give one mask per observation")
        return sight, masks

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"


class _Subclass(Player, Bettor):
    """A user's subclass of `Agent`, as a part."""

    reads_its_bet = True
    is_ours = is_ready_made = False

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent.name, agent.settings)
        self._agent, self.env_version, self.has_memory = agent, agent.env_version, agent.has_memory
        self.side_count, self.affordable_rounds = agent.side_count, agent.affordable_rounds
        self.ramp = None if agent.ramp is None else Ramp(agent.ramp)
        self.may_remember_by_row = not hasattr(agent.predict, "only_asks_choose")

    def play(self, sight: Sight, legal: Flags) -> Integers:
        return self._agent.play(sight, legal)

    def bet(self, sight: Sight) -> Amounts | None:
        return self._agent.bet(sight)

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        return self._agent.act(sight, masks, state, starts)

    def changed(self, **attributes: Any) -> Self:
        part = super().changed(**attributes)
        part._agent = copy.copy(part._agent)
        part._agent.settings = part.settings
        return part

    def seeded(self, seed: int) -> Self:
        return self.changed(_agent=self._agent.seeded(seed))


class Assembled(Agent):
    """The agent that these parts make. All of this package's own agents are such."""

    def __init__(self, name: str, parts: Parts) -> None:
        self.name, self._parts, self.settings = name, parts, parts.settings
        self.env_version = max(part.env_version for part in parts.both)
        self.has_memory, self.affordable_rounds = parts.has_memory, parts.affordable_rounds
        self.side_count = parts.bettor.side_count

    @property
    def parts(self) -> Parts:
        return self._parts

    def with_parts(self, parts: Parts) -> Self:
        agent = copy.copy(self)
        Assembled.__init__(agent, self.name, parts)
        return agent

    @property
    def ramp(self) -> Ramp | None:  # type: ignore[override]
        return self.parts.at_the_table.bettor.ramp

    @property
    def env_keywords(self) -> dict[str, Any]:
        keywords, parts = super().env_keywords, self.parts
        if self.fits(observation := parts.shown_to(parts.player).observation):
            keywords["observation"] = observation  # the player may need to see more
        return keywords

    @property
    def strategy(self) -> Records[Strategy] | None:
        return None if self.has_memory else self.parts.player.strategy(self.parts)

    def play(self, sight: Sight, legal: Flags) -> Integers:
        return self.parts.player.play(sight, legal)

    def bet(self, sight: Sight) -> Amounts | None:
        return self.parts.bettor.bet(sight)

    def act(self, sight: Sight, masks: Masks | Flags, state: State, starts: Flags) -> Prediction:
        if not self.parts.count_alike:
            raise ValueError(
                f"{self.name} and its player count differently; they can only be evaluated"
            )
        sight, masks = self._checked(sight, masks)
        return self.parts.choose([View(sight, starts)], masks, state)

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        """`act`, for a caller who may have skipped some observations."""
        actions, after = self.act(sight, masks, state, starts)
        if after and (tracker := after.tracker or (state and getattr(after.bettor, "tracker", 0))):
            tracker.refuse_missed_cards(sight)
        return actions, after

    def hands_for(self, sight: Sight, state: State) -> Integers | None:
        return self.parts.hands_for(sight, state)

    def fits(self, observation: str) -> bool:
        return all(self.parts.fits(part, observation) for part in self.parts.both)

    def without_tally(self) -> Self:
        return self.with_parts(replace(self.parts, keeps_tally=False))

    def as_a_partner(self) -> Self:
        player, agent = self.parts.player, self.without_tally()
        if player.partnered_with(flat := FlatBettor.beside(player)) is player:
            return agent
        return agent.with_parts(replace(agent.parts, bettor=flat))

    def with_keywords(self, **keywords: Any) -> Self:
        return self.with_parts(
            self.parts.each(lambda part: part.changed(settings=part.settings.changed(**keywords)))
        )

    def seated(self, settings: Settings) -> Self:
        return self.with_parts(self.parts.seated(settings))

    def seeded(self, seed: int) -> Self:
        return self.with_parts(self.parts.seeded(seed))


def flat_bettor(player: Player) -> Assembled:
    """The agent that plays as this player does, and bets the minimum."""
    return Assembled(player.name, Parts(player, FlatBettor.beside(player)))


class TrainedAgent(Assembled):
    """An agent that learned from reward, as `load` gives it from a run or a saved agent.

    It is a table of hands or a set of networks. Neither needs torch.
    """

    def __init__(self, name: str, parts: Parts, training: Mapping[str, Any] | None = None) -> None:
        super().__init__(name, parts.each(lambda part: part.changed(is_ready_made=bool(training))))
        self.training = dict(training or {})
        """How it was made: seed, recipe and settings."""
        self.trained_at = parts.settings
        """The table that it learned at, wherever it is seated now."""
