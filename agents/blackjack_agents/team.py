"""One agent's bets with another's play."""

import copy
from typing import Self

import numpy as np

from blackjack_agents.agent import Agent, OwnLoop
from blackjack_env.engine.observation import Sight
from blackjack_env.engine.policy import Prediction, State
from blackjack_env.game.settings import COUNTING, Settings
from blackjack_env.kernel.codes import Job
from blackjack_env.support.arrays import Flags, Integers, Observations


class Team(Agent):
    """Both see every step, so that both can remember. The evaluator gives each its own view."""

    def __init__(self, bettor: Agent, player: Agent) -> None:
        super().__init__(bettor.name, bettor.settings)
        self.bettor, self.player = bettor.members[0], player.members[-1]
        self.env_version = max(bettor.env_version, player.env_version)
        self.has_memory = bettor.has_memory or player.has_memory
        self.affordable_rounds = min(bettor.affordable_rounds, player.affordable_rounds)
        self.seeds_met = bettor.seeds_met | player.seeds_met
        self.job = bettor.job
        if bettor.job == Job.PLAY:
            raise ValueError(f"{bettor.name} was trained only to play the cards; leave player out")

    @property
    def members(self) -> tuple[Agent, ...]:
        return self.bettor, self.player

    @property
    def most_hands(self) -> int:
        return self.bettor.most_hands

    def hands_for(self, observations: Observations) -> Integers | None:
        return self.bettor.hands_for(observations)

    def own_loop(self, player: Agent | None = None) -> OwnLoop | None:
        loop = self.bettor.own_loop(self.player)
        if loop and (self.bettor.job != Job.BET or self.player.has_memory):
            raise ValueError(
                f"{self.name} sees through wrappers, so it can take a player only in the betting "
                "environment, and only one with no memory"
            )
        return loop

    def play(self, sight: Sight, legal: Flags) -> Integers:
        return self.player.play(sight, legal)

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        own, its = self.settings, self.player.settings
        if its.shows_count and any(getattr(own, name) != getattr(its, name) for name in COUNTING):
            raise ValueError(
                f"{self.name} and its player count differently; they can only be evaluated"
            )
        (bets, first), (plays, second) = (
            member.predict(sight.rows, before, starts, True, masks)
            for member, before in zip(self.members, state or (None, None), strict=True)
        )
        stateless = first is None and second is None
        return np.where(sight.betting, bets, plays), None if stateless else (first, second)

    def seated(self, settings: Settings) -> Self:
        team = super().seated(settings)
        team.bettor = self.bettor.seated(settings)
        team.player = self.player.seated(settings)
        return team

    def seeded(self, seed: int) -> Self:
        team = copy.copy(self)
        team.bettor, team.player = self.bettor.seeded(seed), self.player.seeded(seed + 1)
        return team
