"""The table of hands as a Q-network, and the stable-baselines3 policy around it."""

from typing import Any, cast

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy

from blackjack_agents.agent import masks_of
from blackjack_agents.players.learned import hand_table
from blackjack_agents.players.learned.hand_table import Encoded, FeatureEncoder, Weights
from blackjack_agents.players.learned.table_agent import LEVELS, TableAgent
from blackjack_env.game.settings import Settings
from blackjack_env.internals.codes import FIRST_BET
from blackjack_env.internals.policies import layout_of_space
from blackjack_env.observation.layout import Layout
from blackjack_env.observation.sight import Sight

FORBIDDEN = -1e3


class _LookUp(torch.autograd.Function):
    """Both passes are compiled, and touch only the lines that a situation picks."""

    @staticmethod
    def forward(
        context: Any, encoded: Encoded, bets: bool, *parameters: torch.Tensor
    ) -> torch.Tensor:
        weights = Weights(*(one.detach().numpy() for one in parameters))
        values = np.full((len(encoded.keys), FIRST_BET + 1), FORBIDDEN, np.float32)
        hand_table.play_values(*encoded, weights.cells, values)
        hand_table.add_shared_values(*encoded, weights.extras, weights.constants, values)
        if bets:
            hand_table.round_values(*encoded, weights.round, values[:, FIRST_BET])
        context.encoded, context.weights = encoded, weights
        return torch.from_numpy(values)

    @staticmethod
    def backward(context: Any, of_values: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        of_weights = Weights(*map(np.zeros_like, context.weights))
        keys, terms = context.encoded
        hand_table.add_gradients(keys, terms, of_values.contiguous().numpy(), of_weights)
        return None, None, *map(torch.from_numpy, of_weights)


class TableNetwork(torch.nn.Module):
    """Q for the seven plays, and then for a bet of 1. Every weight starts at zero."""

    def __init__(self, encoder: FeatureEncoder, layout: Layout) -> None:
        super().__init__()
        self.encoder, self.layout = encoder, layout
        zeros = [torch.nn.Parameter(torch.zeros(shape)) for shape in encoder.shapes]
        self.cells, self.extras, self.constants, self.round = zeros

    def forward(self, observations: torch.Tensor | Encoded, bets: bool = True) -> torch.Tensor:
        """In bets. Without `bets`, the last column is not worked out."""
        if not isinstance(observations, Encoded):
            observations = self.encoder(Sight(observations.numpy(), self.layout))
        weights = self.cells, self.extras, self.constants, self.round
        return cast(torch.Tensor, _LookUp.apply(observations, bets, *weights))  # type: ignore[no-untyped-call]

    def set_training_mode(self, mode: bool) -> None:
        """It is the same in both."""


class TablePolicy(DQNPolicy):
    """The policy of a `TableDQN`, which makes one when it is given the name "TablePolicy".

    `q_net` learns. `average`, the mean of its weights over training, is what plays and bets.

    Args:
        table: the environment's keywords, as `Settings.keywords` gives them.
        slope: as in `TableDQN`.
        curved: as in `TableDQN`.
    """

    reads_plain_observations = True
    """This tells the evaluator that it has no normaliser."""
    levels: torch.Tensor
    averaged: torch.Tensor

    def __init__(
        self,
        observation_space: spaces.Box,
        action_space: spaces.Discrete,
        lr_schedule: Schedule,
        table: dict[str, Any],
        slope: float,
        curved: bool,
        **keywords: Any,
    ) -> None:
        self.encoder = FeatureEncoder(Settings().changed(**table), slope, curved)
        self.layout = cast(Layout, layout_of_space(observation_space))
        adam = {"betas": (0.5, 0.999), "eps": 1e-10, "fused": True}
        keywords.setdefault("optimizer_kwargs", adam)
        super().__init__(observation_space, action_space, lr_schedule, **keywords)
        self.average = self.make_q_net().requires_grad_(False)
        self.register_buffer("averaged", torch.tensor(0))  # steps in the average
        self.register_buffer("levels", torch.zeros(len(LEVELS)))  # how often each was met
        self._agent: TableAgent | None = None
        self.register_load_state_dict_post_hook(TablePolicy._forget_agent)  # type: ignore[no-untyped-call]

    def make_q_net(self) -> TableNetwork:  # type: ignore[override]
        """A table of hands with every weight at zero."""
        return TableNetwork(self.encoder, self.layout)

    @torch.no_grad()
    def update_average(self, afresh: bool) -> None:
        """Add `q_net`'s weights to the average, or with `afresh`, restart it from them."""
        self.averaged.fill_(1 if afresh else int(self.averaged) + 1)
        for mean, now in zip(self.average.parameters(), self.q_net.parameters(), strict=True):
            mean.lerp_(now, 1 / int(self.averaged))
        self._forget_agent()

    def note_levels(self, encoded: Encoded, weight: float) -> None:
        """Count the average's values of these shoes, by which bets are priced."""
        betting = encoded.keys[:, hand_table.LEGAL] == 0
        values = self.average(encoded).numpy()[betting, FIRST_BET]
        places = np.rint(np.interp(np.nan_to_num(values), LEVELS, range(len(LEVELS)))).astype(int)
        self.levels.lerp_(
            torch.bincount(torch.from_numpy(places), None, len(LEVELS)).float(), weight
        )

    def agent(self, name: str = "TableDQN") -> TableAgent:
        """A copy of the policy as it stands, which needs no torch."""
        parts = self.average.cells, self.average.round, self.levels
        cells, quadratic, levels = (part.numpy().copy() for part in parts)
        return TableAgent(name, self.encoder, cells, quadratic, levels)

    def _forget_agent(self, *_: object) -> None:
        self._agent = None

    def _predict(self, observation: Any, deterministic: bool = True) -> torch.Tensor:
        self._agent = self._agent or self.agent()
        sight = Sight(observation.numpy(), self.layout)
        starts = np.zeros(len(observation), bool)
        return torch.from_numpy(
            self._agent.act(sight, masks_of(sight, self.encoder.settings), None, starts)[0]
        )

    def _get_constructor_parameters(self) -> dict[str, Any]:
        encoder = self.encoder
        own = {
            "table": encoder.settings.keywords(),
            "slope": encoder.slope,
            "curved": encoder.curved,
        }
        return super()._get_constructor_parameters() | own
