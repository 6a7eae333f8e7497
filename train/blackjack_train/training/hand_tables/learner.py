"""The `TableDQN` that a recipe for a table of hands trains."""

from typing import cast

from blackjack_agents.players.learned.trained import TrainedAgent
from blackjack_env.game.settings import Settings
from blackjack_train.table_dqn import TableDQN
from blackjack_train.training.hand_tables.recipe import TableStage
from blackjack_train.training.learner import Learner
from blackjack_train.vec_env import make_vec_env


class TableLearner(Learner):
    curve_rounds_per_step = 1 / 200

    def __init__(
        self, stage: TableStage, settings: Settings, seed: int, before: TrainedAgent
    ) -> None:
        endless = settings.changed(episode="trip", bankroll=1e15, max_rounds=10**12)  # so no resets
        self.name = before.name
        self.model = TableDQN(
            "TablePolicy",
            make_vec_env("CountingBlackjack-v1", stage.tables, infos=False, **endless.keywords()),
            stage.learning_rate,
            slope=stage.slope,
            curved=stage.curved,
            exploration=stage.exploration,
            average_from=stage.average_from,
            seed=seed,
        )

    def schedule(self) -> None:
        """The model keeps its own."""

    def agent(self) -> TrainedAgent:
        return cast(TrainedAgent, self.model.agent(self.name))
