"""The table of hands as a stable-baselines3 policy."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy

from blackjack_agents.agent import Agent, TrainedAgent
from blackjack_agents.external.eval_env import job_of
from blackjack_agents.parts import masks_of
from blackjack_agents.players.learned.hand_table import ROUND_ROW, new_squares
from blackjack_agents.players.learned.measures import MEASURES, as_measured
from blackjack_agents.players.learned.rows import Row, new_rows, rows_from_terms
from blackjack_agents.players.learned.table_agent import (
    LEVELS,
    HandTable,
    hand_table_of,
    table_agent,
)
from blackjack_env.game.settings import Settings, with_episode
from blackjack_env.kernel.record_types import Records, as_records
from blackjack_env.observation.conversion import in_version
from blackjack_env.observation.layout import Layout
from blackjack_env.observation.released import V1
from blackjack_env.observation.side_bet_cards import CardReader
from blackjack_env.observation.sight import Sight
from blackjack_env.policies.contract import Prediction
from blackjack_env.policies.origin import id_of, layout_of_space
from blackjack_train.likelihood_ratio.side_bet import learned_worths, new_sums
from blackjack_train.likelihood_ratio.step import Learned
from blackjack_train.likelihood_ratio.update import (
    levels_met,
    like_plain_hands,
    relative_squares,
    shrunk,
)
from blackjack_train.training_env import as_actions

FORBIDDEN = -1e3
SHOES_KEPT = 16_384
"""How many of the shoes that were bet on are kept, to price the bets by."""
NEVER_SHRUNK = 1e15
"""The visits of a row that came from gradient descent."""


class _Rows(torch.nn.Module):
    """The table, where torch can save it."""

    def __init__(self, rows: Records[Row], values: Callable[[torch.Tensor], torch.Tensor]) -> None:
        super().__init__()
        self.values = values
        self.rows = torch.nn.Parameter(_as_tensor(rows), requires_grad=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.values(observations)

    def set_training_mode(self, mode: bool) -> None:
        """Nothing to do: it has no dropout or batch normalisation."""


def _as_tensor(rows: Records[Row]) -> torch.Tensor:
    return torch.from_numpy(rows.view(np.float64).reshape(len(rows), -1))


class TablePolicy(DQNPolicy):
    """The policy of a `TableDQN`: a table of hands, with no optimiser. `predict` is its agent's."""

    reads_plain_observations = True
    """This tells the evaluator that it has no normaliser."""
    squares: torch.Tensor
    shoes: torch.Tensor
    counts: torch.Tensor
    side_sums: torch.Tensor
    levels: torch.Tensor
    """How often gradient descent met each value of a round, which prices its weights' bets."""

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
        self.settings, self.slope, self.curved = Settings().changed(**table), slope, curved
        self.layout, self.job = (
            cast(Layout, layout_of_space(observation_space)),
            job_of(action_space),
        )
        super().__init__(observation_space, action_space, lr_schedule, **keywords)
        self._agent: Agent | None = None
        self.register_load_state_dict_pre_hook(TablePolicy._bring_up_to_date)  # type: ignore[no-untyped-call]

    def _build(self, lr_schedule: Schedule) -> None:
        self.q_net = self.q_net_target = cast(
            Any, _Rows(new_rows(self.settings.rules), self._values)
        )
        shape = *new_squares(self.settings.rules).shape, 2
        self.register_buffer("squares", torch.zeros(shape, dtype=torch.float64))
        self.register_buffer("shoes", torch.zeros(SHOES_KEPT, 1 + MEASURES, dtype=torch.float64))
        self.register_buffer("counts", torch.zeros(2, dtype=torch.int64))
        self.register_buffer("side_sums", torch.from_numpy(new_sums(self._side_cards.kinds)))
        self.register_buffer("levels", torch.zeros(len(LEVELS)))

    def _bring_up_to_date(self, stored: dict[str, Any], *_: object) -> None:
        """Change weights that an earlier release stored into today's, just before they load."""
        self.forget_agent()
        if "average.cells" in stored:  # they are gradient descent's
            if sum(name.startswith("average.") for name in stored) > 4:
                raise ValueError("it has a network of its own, which only release 1.2 can run")
            cells, quadratic = (stored[f"average.{name}"].numpy() for name in ("cells", "round"))
            rows = rows_from_terms(self.settings, self.slope, cells, quadratic)
            rows["visits"], levels = NEVER_SHRUNK, stored["levels"]
            stored.clear()
            stored |= {"levels": levels, "shoes": 0 * self.shoes, "counts": 0 * self.counts}
            stored |= dict.fromkeys(("q_net.rows", "q_net_target.rows"), _as_tensor(rows))
        stored.setdefault("levels", 0 * self.levels)
        stored.setdefault("squares", 0 * self.squares)
        stored.setdefault("side_sums", 0 * self.side_sums)

    @property
    def _side_cards(self) -> CardReader:
        return CardReader.of(self.layout, self.settings.rules.decks)

    @property
    def learned(self) -> Learned:
        """Its weights, as the arrays that training writes."""
        rows = as_records(Row, cast(_Rows, self.q_net).rows.numpy().ravel())
        others = self.squares, self.shoes, self.counts, self.side_sums
        return Learned(rows, *(one.numpy() for one in others))

    @property
    def is_from_gradients(self) -> bool:
        return bool(self.learned.rows["visits"][ROUND_ROW] == NEVER_SHRUNK)

    def agent(self, name: str = "TableDQN") -> TrainedAgent:
        """A copy of the policy as it stands, which needs no torch."""
        rows, squares, shoes, (_, sampled), side_sums = self.learned
        levels = levels_met(rows, shoes[:sampled]) if sampled else self.levels.numpy().copy()
        own = with_episode(as_measured(self.settings), "round").changed(reward="payout")
        side_worths = learned_worths(side_sums, self._side_cards.full_shoe)
        rows = like_plain_hands(shrunk(rows), own.rules)
        table = HandTable(own, rows, self.curved, levels, relative_squares(squares), side_worths)
        return table_agent(name, table, self.settings.observation == "cards", id_of(self.job, V1))

    def forget_agent(self) -> None:
        """Say that the weights have changed."""
        if self._agent is not None:  # a torch module is slow to set an attribute
            self._agent = None

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> Prediction:
        """The best actions, and with `cards` the tally to pass to the next call."""
        rows, is_batch = self.obs_to_tensor(observation)
        self._agent = self._agent or self.agent()
        sight = Sight(cast(torch.Tensor, rows).float().numpy(), self.layout)
        masks, starts = masks_of(sight, self.settings), np.zeros(len(sight.rows), bool)
        choices, state = self._agent.choose(sight, masks, state, starts)
        actions = as_actions(choices, self.job, self.settings.bets)
        return (actions if is_batch else actions.squeeze(axis=0)), state

    def _predict(self, observation: Any, deterministic: bool = True) -> torch.Tensor:
        return torch.from_numpy(self.predict(observation.numpy())[0])

    def _values(self, observations: torch.Tensor) -> torch.Tensor:
        """What `q_net` gives: each legal play's own row, and then the round's at a bet of 1."""
        if self.settings.observation == "cards":
            raise ValueError("with cards, a value depends on the tally; use predict")
        sight = in_version(Sight(observations.numpy(), self.layout), V1, self.settings)
        values = cast(HandTable, hand_table_of(self.agent())).situations(sight)["values"]
        is_legal = np.column_stack([sight.legal, sight.betting])
        return torch.from_numpy(np.where(is_legal, np.hstack([values, values[:, :1]]), FORBIDDEN))

    def _get_constructor_parameters(self) -> dict[str, Any]:
        own = {"table": self.settings.keywords(), "slope": self.slope, "curved": self.curved}
        return super()._get_constructor_parameters() | own
