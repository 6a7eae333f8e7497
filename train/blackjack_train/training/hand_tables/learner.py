"""The `TableDQN` that a recipe for a table of hands trains."""

from collections.abc import Mapping
from typing import Any, cast

from blackjack_agents.players.learned.trained import TrainedAgent
from blackjack_env.game.settings import Settings, with_episode
from blackjack_train.table_dqn import TableDQN
from blackjack_train.training.hand_tables.recipe import TableStage
from blackjack_train.training.learner import CURVE_POINTS, Learner
from blackjack_train.vec_env import make_vec_env


def model_for(stage: TableStage, env_id: str, keywords: Mapping[str, Any], seed: int) -> TableDQN:
    return TableDQN(
        "TablePolicy",
        make_vec_env(env_id, stage.tables, infos=False, **keywords),
        stage.learning_rate,
        slope=stage.slope,
        curved=stage.curved,
        exploration=stage.exploration,
        average_from=stage.average_from,
        seed=seed,
    )


class TableLearner(Learner):
    curve_rounds_per_step = 1 / 200

    def __init__(
        self, stage: TableStage, settings: Settings, seed: int, before: TrainedAgent
    ) -> None:
        self.name = before.name
        self._by_gradients = stage.by_gradients(settings.reward)
        if self._by_gradients:  # a trip with no end needs no resets
            settings = settings.changed(episode="trip", bankroll=1e15, max_rounds=10**12)
        else:  # only an episode's last observation shows the cards that fell just before a shuffle
            settings = with_episode(settings, "shoe")
        self.model = model_for(stage, "CountingBlackjack-v1", settings.keywords(), seed)

    def curve_marks(self, steps: int) -> list[int]:
        """The count is learned early, so each mark is at twice the steps of the last."""
        if self._by_gradients:
            return super().curve_marks(steps)
        return [steps >> halvings for halvings in reversed(range(CURVE_POINTS))]

    def schedule(self) -> None:
        """Nothing to do: `TableDQN` follows its own schedules."""

    def agent(self) -> TrainedAgent:
        return cast(TrainedAgent, self.model.agent(self.name))
