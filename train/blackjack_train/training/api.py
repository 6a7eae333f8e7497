"""Training an agent by a recipe."""

import os
from pathlib import Path
from typing import Any

from blackjack_agents.agent import TrainedAgent
from blackjack_agents.bettors.ramp_fitting import best_ramp
from blackjack_agents.counters import hilo
from blackjack_agents.formats.agent_file import packed, read_agent
from blackjack_agents.simulation.progress import Progress
from blackjack_env.game.settings import Settings, check_count_fits, check_sees_the_side_bet
from blackjack_env.observation.released import V1
from blackjack_env.support import checks
from blackjack_env.support.files import write_atomically
from blackjack_env.support.training_libraries import require_torch
from blackjack_train.training.networks.recipe import NetworkRecipe
from blackjack_train.training.recipe_files import RecipeLike, default_recipe, load_recipe
from blackjack_train.training.run import Run, Watcher, new_folder

LEAST_RISK_AVERSION = 0.003
"""The least risk aversion, times the largest bet. It keeps bets small where nothing wins."""


def train(
    recipe: RecipeLike | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    *,
    steps: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **environment_keywords: Any,
) -> TrainedAgent:
    """Train an agent, save it as `out/agent.npz`, and return it.

    Args:
        recipe: a shipped recipe's name, a TOML file, or a dict of changes to a `base` recipe.
            By default a table of hands, or networks if the reward is shaped.
        out: the run's folder; by default a new one under `runs/`.
        seed: the same one, with the same recipe and table, gives the same agent.
        steps: shorten or lengthen the recipe to this many steps in all.
        overwrite: replace a run that is already in `out`.
        progress: called with the steps taken, and the steps in all.
        environment_keywords: any rule or field of `Settings`, except those for episodes.
    """
    run = plan(recipe, out, seed, steps, environment_keywords)
    run.create(overwrite)
    return finish(run, progress)


def resume(folder: str | os.PathLike[str], *, progress: Progress | None = None) -> TrainedAgent:
    """Go on with the run in `folder` from its last checkpoint, and return its agent.

    A finished run just returns its agent. `progress` is as in `train`.
    """
    return finish(Run.open(Path(folder)), progress)


def plan(
    recipe: RecipeLike | None,
    out: str | os.PathLike[str] | None,
    seed: int,
    steps: int | None,
    keywords: dict[str, Any],
    changes: dict[str, Any] | None = None,
) -> Run:
    """Check the arguments, and give the run. Without `out`, it gets a new, empty folder."""
    require_torch("training")
    seed = checks.whole_number("seed", seed, 0)
    if recipe is None:
        recipe = default_recipe(keywords)
    shared = {name: keywords[name] for name in ("observation", "reward") if name in keywords}
    chosen = load_recipe(recipe).changed((changes or {}) | shared)
    if steps is not None:
        chosen = chosen.scaled_to(steps)
    settings = Settings(observation=chosen.observation, reward=chosen.reward).changed(**keywords)
    if settings.episode != "round":
        raise ValueError("a recipe chooses its own episodes; leave episode out")
    if settings.observation == "count":
        check_count_fits(settings)
    if isinstance(chosen, NetworkRecipe):
        settings.rules.refuse_a_side_bet("a recipe for networks")
        if settings.rules.is_a_variant:
            raise ValueError(
                "the recipes for networks read none of the columns that Free Bet and Spanish 21 "
                "add; leave the recipe out, or train a stock model on make_vec_env"
            )
        chosen.check_practical(V1.layout(settings).width)
        bets = "bettor" in chosen.stages or chosen.player.algorithm == "joint"
        if bets and "risk_aversion" not in keywords:
            settings = settings.changed(risk_aversion=chosen.caution * _risk_aversion(settings))
    elif settings.risk_aversion:
        raise ValueError(
            "a TableDQN prices its own risk; leave risk_aversion out, or name a recipe for "
            "networks, such as quick"
        )
    check_sees_the_side_bet(settings)
    return Run(new_folder() if out is None else Path(out), chosen, settings, seed)


def finish(run: Run, progress: Progress | None, watcher: Watcher | None = None) -> TrainedAgent:
    if not run.agent_path.exists():
        require_torch("training")
        with run.locked():
            from blackjack_train.training.stages import run_stages  # this imports torch

            if (stored := Run.open(run.folder)) != run:
                raise ValueError(f"{run.folder} now holds another run; choose another folder")
            run.remove_partial_files()
            agent = run_stages(stored, progress, watcher)
            agent.training = run.stored_plan()
            write_atomically(run.agent_path, packed(agent))
    agent = read_agent(run.agent_path, str(run.folder))
    if agent.training != run.stored_plan():
        raise ValueError(
            f"{run.folder / 'run.json'} has been edited since its agent was trained; undo the "
            "edit, or start a new run"
        )
    return agent


def _risk_aversion(settings: Settings) -> float:
    """The penalty on squared bets under which a network learns the bets with the best SCORE.

    With no penalty, the best bet is always the smallest or the largest, which scores less.
    The price that maximises SCORE depends on how beatable the table is. Hi-Lo gauges that.
    """
    gauge = hilo(Settings(rules=settings.rules, bets=settings.bets, hands=settings.hands))
    per_hand = max(best_ramp(gauge).risk_aversion, LEAST_RISK_AVERSION / settings.bets[-1])
    return float(f"{per_hand / settings.hands**2:.3g}")  # all the hands' bets are squared
