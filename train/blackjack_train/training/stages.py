"""Running a recipe's stages, with schedules, a learning curve and checkpoints."""

import bisect
import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from threadpoolctl import threadpool_limits

from blackjack_agents.agent import TrainedAgent
from blackjack_agents.evaluation.compare import evaluate
from blackjack_agents.external.origins import files_of_model
from blackjack_agents.players.learned.network_agent import network_agent
from blackjack_env.observation.released import VERSIONS
from blackjack_env.support.files import write_atomically
from blackjack_env.support.seeds import Purpose, derive_seed, isolated_generators
from blackjack_train.training import checkpoint
from blackjack_train.training.learner import Learner, TableLearner
from blackjack_train.training.networks.learners import (
    DQNPlayer,
    JointPlayer,
    PPOBettor,
    PPOPlayer,
    RecurrentBettor,
)
from blackjack_train.training.networks.recipe import at_a_single_deck
from blackjack_train.training.recipe import WARM_UPS
from blackjack_train.training.run import CurvePoint, Run, Watcher

CHECKPOINT_SECONDS = 10
FEWEST_CURVE_ROUNDS, MOST_CURVE_ROUNDS = 2_000, 1_000_000

# Seeds are derived with a purpose, so no evaluation can meet the shoes of training by accident.
_PURPOSES = {
    "player_warm_up": Purpose.PLAYER_WARM_UP,
    "player": Purpose.PLAYER_STAGE,
    "bettor_warm_up": Purpose.BETTOR_WARM_UP,
    "bettor": Purpose.BETTOR_STAGE,
}

LEARNERS: dict[tuple[str, str], Callable[..., Learner]] = {
    ("player", "table"): TableLearner,
    ("player", "ppo"): PPOPlayer,
    ("player", "dqn"): DQNPlayer,
    ("player", "joint"): JointPlayer,
    ("bettor", "ppo"): PPOBettor,
    ("bettor", "recurrent"): RecurrentBettor,
}
"""By the name of the stage, and its algorithm."""


def run_stages(
    run: Run, progress: Callable[[int, int], None] | None, watcher: Watcher | None
) -> TrainedAgent:
    version = VERSIONS[run.env_version]
    agent = network_agent(str(run.folder), run.settings, version)  # with no networks
    steps_before, plan, warmed_up = 0, run.stored_plan(), None
    with one_training_at_a_time():
        for name, stage in run.recipe.stages.items():
            seed = derive_seed(run.seed, _PURPOSES[name]) % 2**31
            table = at_a_single_deck(run.settings) if name in WARM_UPS else run.settings
            learner = LEARNERS[WARM_UPS.get(name, name), stage.algorithm](stage, table, seed, agent)
            model = learner.model
            if warmed_up:
                model.set_parameters(warmed_up)
            model.set_logger(Logger(None, []))
            checkpoint.restore(model, run.checkpoint_path(name), plan)
            callback = _StageCallback(run, plan, name, learner, steps_before, progress, watcher)
            if model.num_timesteps < stage.steps:
                left = stage.steps - model.num_timesteps
                try:
                    model.learn(left, callback, log_interval=None, reset_num_timesteps=False)
                except (ValueError, RuntimeError):
                    _check_weights(model, name)  # torch's own complaint names no cause
                    raise
            warmed_up = model.get_parameters() if name in WARM_UPS else None
            if not warmed_up:
                for file, content in files_of_model(learner.saved_model(), name).items():
                    write_atomically(run.folder / file, content)
            agent = learner.agent()
            steps_before += stage.steps
    return agent


def _check_weights(model: Any, name: str) -> None:
    if not all(weights.isfinite().all() for weights in model.policy.parameters()):
        raise ValueError(
            f"the {name}'s weights diverged by step {model.num_timesteps:,}; start again with a "
            f"lower {name}.learning_rate"
        ) from None


_ONE_AT_A_TIME = threading.RLock()


@contextlib.contextmanager
def one_training_at_a_time() -> Iterator[None]:
    """Train alone, and on one thread, which sums in one order. A seed then gives one agent."""
    with _ONE_AT_A_TIME, isolated_generators(None, exclusive=True), threadpool_limits(1):
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


class _StageCallback(BaseCallback):
    """Does its work between rollouts, when the model and its tables are at rest."""

    def __init__(
        self,
        run: Run,
        plan: dict[str, Any],
        name: str,
        learner: Learner,
        steps_before: int,
        progress: Callable[[int, int], None] | None,
        watcher: Watcher | None,
    ) -> None:
        super().__init__()
        self.run, self.name, self.learner, self.progress = run, name, learner, progress
        self.plan, self.watcher = plan, watcher
        self.steps_before, self.steps = steps_before, run.recipe.stages[name].steps
        self.marks = learner.curve_marks(self.steps)
        self.curve = [point for point in run.read_curve() if point.steps <= self._steps_in_all()]
        self.saved = time.monotonic()
        self.started = self.saved - (self.curve[-1].seconds if self.curve else 0)

    def _on_step(self) -> bool:
        return True

    def next_due(self) -> float:
        return next((mark for mark in self.marks if mark > self.model.num_timesteps), math.inf)

    def _on_rollout_start(self) -> None:
        self.learner.schedule()
        self._measure_and_save(time.monotonic() - self.saved > CHECKPOINT_SECONDS)

    def _on_training_end(self) -> None:
        self._measure_and_save(save=True)

    def _steps_in_all(self) -> int:
        return self.steps_before + min(int(self.learner.model.num_timesteps), self.steps)

    def _measure_and_save(self, save: bool) -> None:
        def points_by(steps: int) -> int:
            return bisect.bisect_right(self.marks, steps - self.steps_before)

        last_measured = self.curve[-1].steps if self.curve else 0
        measure = points_by(self._steps_in_all()) > points_by(last_measured)
        if measure or save:
            _check_weights(self.model, self.name)
        if measure:
            self._measure()
        if save:
            checkpoint.save(self.model, self.run.checkpoint_path(self.name), self.plan)
            self.saved = time.monotonic()
        if self.progress:
            self.progress(self._steps_in_all(), self.run.recipe.steps)

    def _measure(self) -> None:
        rounds = round(self.steps * self.learner.curve_rounds_per_step)
        rounds = min(max(rounds, FEWEST_CURVE_ROUNDS), MOST_CURVE_ROUNDS)
        agent, seed = self.learner.agent(), derive_seed(self.run.seed, Purpose.LEARNING_CURVE)
        result = evaluate(agent, rounds, seed)
        if self.watcher:
            self.watcher(self._steps_in_all(), agent, result)
        edge, score = result.edge, result.score
        seconds = round(time.monotonic() - self.started, 1)
        steps = self._steps_in_all()
        self.curve.append(
            CurvePoint(self.name, steps, seconds, edge.value, edge.se, score.value, score.se)
        )
        self.run.write_curve(self.curve)
        try:
            from torch.utils.tensorboard import SummaryWriter
        except ImportError:  # it is an extra
            return
        with SummaryWriter(self.run.folder / "tensorboard") as writer:
            writer.add_scalar("edge", edge.value, steps)
            writer.add_scalar("score", score.value, steps)
