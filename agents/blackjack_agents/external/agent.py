"""Other people's policies as agents: functions, and models with stable-baselines3's `predict`."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from blackjack_agents.agent import Agent, Assembled, flat_bettor
from blackjack_agents.external.origins import without_training_state
from blackjack_agents.external.wrapped_play import ENVIRONMENTS, play_wrapped
from blackjack_agents.parts import Bettor, EnvLoop, Parts, Player, masks_of
from blackjack_agents.players.chart_agent import with_basic_strategy
from blackjack_env.engine.actions import checked_actions, checked_plays, nearest_bets, spread
from blackjack_env.game.descriptions import table_in_words
from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings, same_spread, with_episode
from blackjack_env.kernel.codes import FIRST_BET, Job
from blackjack_env.observation.conversion import convert
from blackjack_env.observation.layout import Layout, Version
from blackjack_env.observation.sight import Sight, write
from blackjack_env.observation.tracker import Tracker
from blackjack_env.policies.contract import PredictAdapter, Prediction, State, check_the_columns
from blackjack_env.policies.origin import Origin
from blackjack_env.policies.stock_network import is_stock_network
from blackjack_env.support import checks
from blackjack_env.support.array_types import Flags, Integers
from blackjack_env.support.seeds import isolated_generators

WRAPPED_ROUNDS = 500_000
"""The rounds played by default through wrappers, which is slow."""
CHOICES_ASKED_TWICE = 5_000


class _Remembered(NamedTuple):
    """The state of a model that only bets or only plays, and so sees only some of the steps."""

    model_state: State
    tracker: Tracker | None
    """For the cards that were shown between its turns."""
    episode_is_new: Flags
    """At each table, whether an episode has begun since its last turn."""


def external_agent(name: str, policy: Any, origin: Origin, deterministic: bool) -> Agent:
    """One that only plays bets the minimum, and one that only bets plays basic strategy."""
    part = ExternalPart(name, policy, origin, deterministic)
    if origin.job == Job.PLAY:
        return flat_bettor(part)
    return (
        with_basic_strategy(part) if origin.job == Job.BET else Assembled(name, Parts.alone(part))
    )


class ExternalPart(Player, Bettor):
    """A policy, given what it would be given in the environment of its complete `origin`."""

    is_ours = is_ready_made = False

    def __init__(self, name: str, policy: Any, origin: Origin, deterministic: bool) -> None:
        own, job = origin.settings, origin.job
        super().__init__(name, with_episode(own, "round"))
        self.origin, self.env_version = origin, origin.version.number
        self._deterministic, self.reads_its_bet = deterministic, job != Job.PLAY
        if hasattr(policy, "predict"):
            self._model = PredictAdapter(without_training_state(policy))
            self.may_remember_by_row = not (deterministic and is_stock_network(policy))
            self.takes_turns = job != Job.BET_AND_PLAY
        else:
            needs_memory = deterministic and own.observation == "cards"
            self._model = PredictAdapter(_EachRow(policy, needs_memory))
        recurrent = hasattr(getattr(policy, "policy", policy), "lstm_actor")
        self.has_memory = recurrent and own.episode == "shoe"
        self._needs_environment = origin.wrappers.need_an_environment or _misses_steps(
            origin, recurrent
        )
        if self._needs_environment:
            self.affordable_rounds = WRAPPED_ROUNDS

    def env_loop(self, parts: Parts) -> EnvLoop | None:
        player, job = parts.player, self.origin.job
        only_plays = job == Job.PLAY and parts.bettor.stands_in
        if not self._needs_environment or not (parts.bettor is self or only_plays):
            return None
        if player is not self and (job != Job.BET or player.has_memory):
            raise ValueError(
                f"{self.name} sees through wrappers, so it can take a player only in the betting "
                "environment, and only one with no memory"
            )
        has_a_partner = not (player is self or player.stands_in)
        return functools.partial(self._play_wrapped, flat_bettor(player) if has_a_partner else None)

    def without_counts(self) -> Self:
        wrappers = self.origin.wrappers.without_counts()
        return self.changed(origin=replace(self.origin, wrappers=wrappers))

    def play(self, sight: Sight, legal: Flags) -> Integers:
        starts = np.zeros(len(legal), bool)
        return self.choose(sight, masks_of(sight, self.settings), None, starts)[0]

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        seen = self._as_in_training(sight)
        if self.origin.settings.episode == "round":
            starts = starts | sight.betting
        if self.origin.job != Job.BET_AND_PLAY:
            return self._choose_its_own_turns(seen, masks, state, starts)
        rows = self.origin.wrappers.normalize(seen.rows)
        actions, state = self._ask(rows, state, starts.copy(), masks)
        return checked_actions(
            actions, len(masks), max(masks.shape[1], self.settings.actions)
        ), state

    def _choose_its_own_turns(
        self, sight: Sight, masks: Flags, state: State, starts: Flags
    ) -> Prediction:
        model_state, tracker, episode_is_new = state or (None, None, starts)
        actions, episode_is_new = np.zeros(len(masks), np.int64), episode_is_new | starts
        if sight.kind == "cards":
            tracker = Tracker.after(tracker, sight, self.settings.rules.decks)

        turns = np.flatnonzero(sight.betting == (self.origin.job == Job.BET))
        if len(turns):
            own = sight.only(turns)
            if tracker:
                write(own, "shown", tracker.take_shown(turns, own.layout))
            rows = self.origin.wrappers.normalize(own.rows)
            legal = self._own_masks(masks.take(turns, 0))
            self._check_memory(model_state, len(turns), len(masks))
            chosen, model_state = self._ask(rows, model_state, episode_is_new[turns], legal)
            self._check_memory(model_state, len(turns), len(masks))
            actions[turns] = self._in_the_full_game(chosen, len(turns))
            episode_is_new[turns] = False
        owes_a_start = self.may_remember_by_row and episode_is_new.any()
        if model_state is None and tracker is None and not owes_a_start:
            return actions, None
        return actions, _Remembered(model_state, tracker, episode_is_new)

    def _own_masks(self, masks: Flags) -> Flags:
        """From the full game's masks to those of the environment that only bets, or only plays."""
        if self.origin.job == Job.PLAY:
            return masks[:, :FIRST_BET]
        return masks[:, FIRST_BET:] if self.origin.wrappers.discrete_bets else masks

    def _check_memory(self, model_state: State, turns: int, tables: int) -> None:
        if model_state is not None and turns < tables:
            raise ValueError(
                "it has a memory and only bets or only plays, so it cannot be asked at some tables "
                "alone; ask about one table at a time, or give it a partner with no memory"
            )

    def _in_the_full_game(self, chosen: NDArray[Any], size: int) -> Integers:
        """From the actions of the environment that only bets, or only plays."""
        if self.origin.job == Job.PLAY:
            return checked_plays(chosen, size, FIRST_BET)
        if self.origin.wrappers.discrete_bets:
            return FIRST_BET + checked_actions(chosen, size, len(self.settings.bets))
        if chosen.size != size or (np.abs(chosen) > 1).any():
            wrong = chosen.ravel() if chosen.size != size else chosen[np.abs(chosen) > 1]
            raise ValueError(
                f"in {self.origin.env_id} an action is one number, from -1 for the smallest bet to "
                f"1 for the largest; got {wrong[:3].tolist()} for {size} tables. Scale or clip it; "
                "or, for an action for each bet, train with blackjack_env.DiscreteBets, and give "
                "the policy that wrapper's action_space"
            )
        return nearest_bets(spread(chosen.reshape(size), self.settings.bets), self.settings.bets)

    def seated(self, settings: Settings) -> Self:
        own = self.origin.settings
        check_the_columns(self.name, own, settings)
        lists_its_bets = self.origin.job == Job.BET_AND_PLAY or self.origin.wrappers.discrete_bets
        if lists_its_bets and len(settings.bets) != len(own.bets):
            raise ValueError(f"{self.name} has an action for each of bets={own.bets}; give as many")
        return super().seated(settings)

    def misgiving(self, settings: Settings) -> str | None:
        own = self.origin.settings
        knows_the_rules = settings.rules == own.rules or own.observe_rules
        if knows_the_rules and (self.origin.job == Job.PLAY or same_spread(own, settings)):
            return None
        return (
            f"{self.name} was made for {table_in_words(own)}, and may do badly at "
            f"{table_in_words(settings)}"
        )

    def _as_in_training(self, sight: Sight) -> Sight:
        """New rows with just the features of its training, and bets in the money of that."""
        own = self.origin.settings
        if self.origin.wrappers.need_an_environment:
            raise ValueError(
                "a policy that needs wrap=, or reads prompts, can be evaluated, but not charted, "
                "checked for mistakes, given a ramp or seated elsewhere. Pass a function that "
                "converts the plain observation itself; or for prompts, use grade"
            )
        self._check_trip(sight.on_a_trip)
        layout = _layout_under(self.settings.rules, self.origin.version, own)
        if self.origin.job == Job.PLAY:
            return convert(sight, layout, bet=sight.cards > 0)
        if self.origin.job == Job.BET or own.bets == self.settings.bets:
            return convert(sight, layout)
        # It has an action for each bet, so the table's third bet, say, stands for its own third.
        choices = nearest_bets(sight.bet, self.settings.bets) - FIRST_BET
        return convert(sight, layout, bet=np.take(own.bets, choices) * (sight.cards > 0))

    def _check_trip(self, on_a_trip: bool) -> None:
        if self.origin.had_trips and not on_a_trip:
            raise ValueError(
                f"{self.name} was trained on trips; evaluate it with episode='trip' and a bankroll="
            )

    def _ask(self, seen: Any, state: State, starts: Flags, masks: Any) -> Prediction:
        actions, state = self._model.ask(seen, state, starts, self._deterministic, masks)
        if actions.ndim == 0 and len(starts) > 1:
            raise ValueError(
                f"predict gave one action for {len(starts)} tables; it gets a batch of rows, and "
                "must give an action for each. For one row at a time, pass function(observation, "
                "mask)"
            )
        return actions, state

    def _play_wrapped(self, player: Agent | None, settings: Settings, *shoes: Any) -> Any:
        self._check_trip(settings.episode == "trip")
        if (settings.episode == "trip") != self.origin.had_trips:
            raise ValueError(f"{self.name} was not trained on trips, and sees through wrappers")
        fewest_rows = ENVIRONMENTS if self.may_remember_by_row else 1
        return play_wrapped(self.origin, self._ask, fewest_rows, player, settings, *shoes)


@functools.lru_cache(maxsize=16)
def _layout_under(rules: Rules, version: Version, own: Settings) -> Layout:
    """Changing settings checks them all again, which is too slow to do at every step."""
    return version.layout(own.changed(rules=rules))


def _misses_steps(origin: Origin, recurrent: bool) -> bool:
    """Whether `choose` would skip observations of its environment that matter to the policy."""
    sees_cards = origin.settings.observation == "cards"
    if origin.settings.episode == "round":  # an episode's last observation shows cards too
        return sees_cards
    # The play environment has a step for a round with nothing to decide, and the full game has not.
    return origin.job == Job.PLAY and (recurrent or sees_cards)


class _EachRow:
    """Calls `function(observation, mask)` for each choice, at one table after another.

    A memory in the function would mix the tables up. So where the observation calls for one, the
    first choices are asked for twice, and must be the same.
    """

    def __init__(self, function: Callable[..., Any], needs_memory: bool) -> None:
        if not checks.takes(getattr(function, "forward", function), 2):
            raise ValueError(
                "it must take two arguments, the observation and the mask, or have a predict "
                "method. If it was written for Gymnasium's tuple, pass env_id='Blackjack-v1' "
                "(--env-id)"
            )
        self.function, self._choices_to_check = function, CHOICES_ASKED_TWICE * needs_memory

    def predict(self, observations: Any, action_masks: Any) -> Any:
        if self._choices_to_check <= 0:
            return self._choose(observations, action_masks)
        self._choices_to_check -= len(action_masks)
        with isolated_generators():  # so that a random choice comes out the same again
            first = self._choose(observations, action_masks)
        if not np.array_equal(first, self._choose(observations, action_masks), equal_nan=True):
            raise ValueError(
                "it answered otherwise when asked again, but a function is asked about many tables "
                "in turn, so it can have no memory. Give an object a predict with state and "
                "episode_start; or, if it chooses at random, pass deterministic=False"
            )
        return first

    def _choose(self, observations: Any, action_masks: Any) -> Any:
        if isinstance(observations, dict):
            rows = zip(*observations.values(), strict=True)
            observations = [dict(zip(observations, row, strict=True)) for row in rows]
        situations = zip(observations, action_masks.astype(np.int8), strict=True)
        return np.array([self.function(observation, mask) for observation, mask in situations])
