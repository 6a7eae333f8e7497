"""Pickled policies, as a benchmark keeps them, among them those that release 1.2 wrote.

A pickle names each object's class. Where one of ours has since gone, the object is read as a bag of
its attributes, which a function here turns into today's object.
"""

import io
import pickle
from abc import ABC
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from blackjack_agents.agent import Agent, Assembled, flat_bettor
from blackjack_agents.bettors.goal_seeker import best_for_goal
from blackjack_agents.bettors.max_bettor import bold_basic, without_a_price_of_risk
from blackjack_agents.bettors.ramp_bettor import ramped
from blackjack_agents.bettors.ramp_fitting import with_its_best_ramp
from blackjack_agents.external.agent import external_agent
from blackjack_agents.external.sb3_zip import require_trust
from blackjack_agents.external.toy_text import TuplePlayer
from blackjack_agents.formats.agent_file import SIZE_LIMIT
from blackjack_agents.players.baselines import at_random, optimal
from blackjack_agents.players.chart_agent import chart_agent
from blackjack_agents.players.learned.hand_table import new_squares
from blackjack_agents.players.learned.network_agent import network_agent
from blackjack_agents.players.learned.rows import rows_from_terms
from blackjack_agents.players.learned.table_agent import HandTable, hand_table_of, table_agent
from blackjack_env.kernel.codes import FIRST_BET, ROWS, Job
from blackjack_env.observation.released import V1, VERSIONS
from blackjack_env.policies.contract import PredictAdapter
from blackjack_env.policies.origin import Origin, discrete_bets_space, id_of
from blackjack_env.support.files import read_bytes

Old = SimpleNamespace

_MOVED = {
    "blackjack_env.engine.policy": "blackjack_env.policies.contract",
    "blackjack_agents.players.person": "blackjack_agents.person",
    "blackjack_agents.players.ramp_bettor": "blackjack_agents.ramp",
    "blackjack_agents.players.max_bettor": "blackjack_agents.bettors.max_bettor",
    "blackjack_agents.external.prompted": "blackjack_agents.external.wrapper_stack",
}


def read_pickle(path: Path, trust: bool) -> Any:
    require_trust(path, trust)
    pickled = read_bytes(path, SIZE_LIMIT)
    try:
        found = _Unpickler(io.BytesIO(pickled)).load()
    except (ImportError, AttributeError) as error:
        raise ValueError(f"{path} needs code that cannot be imported here: {error}") from None
    except Exception as error:
        raise ValueError(f"{path} is damaged, or is no pickled policy ({error!r})") from None
    if np.ndim(actions := getattr(found, "actions", ())) == 2 and hasattr(found, "state_of"):
        found.action_space = discrete_bets_space(len(actions))  # a Q-table that only bets
    return found


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("blackjack_"):
            if name in _GONE:
                return type(name, (_Gone,), {})
            module = _MOVED.get(module, module)
        return super().find_class(module, name)


class _Gone(ABC):  # noqa: B024 (an object can change only to a class that is laid out alike)
    def __new__(cls, *fields: Any) -> Any:
        """A named tuple's `fields` come here. Any other object's come to `__setstate__`."""
        return fields if fields else super().__new__(cls)

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        today = _GONE[type(self).__name__](Old(**attributes))
        self.__class__, self.__dict__ = type(today), vars(today)


class _Bag(ABC):  # noqa: B024
    def __init__(self, old: Old) -> None:
        vars(self).update(vars(old))


class _StockPolicy(_Bag):
    """A stock learner's network, with the task's action for each of that network's.

    A play in place of a bet is passed on as the smallest bet, as it was in training.
    """

    _network: PredictAdapter
    _actions: Any

    def predict(self, observations: Any, state: Any, episode_start: Any, action_masks: Any) -> Any:
        masks = action_masks[:, -len(self._actions) :]
        choices, state = self._network.ask(observations, state, episode_start, True, masks)
        if masks.shape[1] == action_masks.shape[1] > FIRST_BET:
            choices = np.where(masks[:, FIRST_BET], np.maximum(choices, FIRST_BET), choices)
        return self._actions[choices], state


def _table(old: Old) -> Agent:
    own, job = old.encoder.settings, getattr(old, "provenance", [Job.BET_AND_PLAY])[0]
    rows = rows_from_terms(own, old.encoder.slope, old.cells, old.quadratic)
    table = HandTable(own, rows, old.encoder.curved, old.levels, new_squares(own.rules))
    return table_agent(old.name, table, False, id_of(job, V1), old.training).seated(old.settings)


def _tally(old: Old) -> Agent:
    job = getattr(old, "provenance", [Job.BET_AND_PLAY])[0]
    if (table := hand_table_of(old.player)) and hasattr(old, "training"):
        return table_agent(old.name, table, True, id_of(job, V1), old.training).seated(old.settings)
    return Assembled(old.name, replace(old.player.parts, keeps_tally=True))


def _networks(old: Old) -> Agent:
    networks = old.player, old.bettor, old.memory
    return network_agent(old.name, old.trained_at, VERSIONS[0], *networks, old.training).seated(
        old.settings
    )


def _chart(old: Old) -> Agent:
    made_for = getattr(old, "made_for", None)
    chart = np.pad(old.chart, [(0, ROWS - len(old.chart)), (0, 0)])
    agent = chart_agent(old.name, old.settings, chart, old.indices, old.side_count, made_for)
    ramp = getattr(old, "ramp", None)
    return agent if ramp is None else ramped(agent, ramp, old.settings.bets)


def _bold(old: Old) -> Agent:
    if hand_table_of(old.player):
        return without_a_price_of_risk(old.player)
    return bold_basic(old.settings.observation, old.settings)


def _external(old: Old) -> Agent:
    origin = Origin(old.spec.env_id, old.spec.settings.keywords(), wrappers=old.spec.wrappers)
    policy = old._model.policy
    policy = policy.function if type(policy).__name__ == "_EachRow" else policy
    origin = replace(origin, seeds=old.provenance[1])
    return external_agent(old.name, policy, origin, old._deterministic).seated(old.settings)


_GONE: dict[str, Callable[[Old], Any]] = {
    **dict.fromkeys(("Provenance", "FeatureEncoder", "EvalEnvSpec"), _Bag),
    "StockPolicy": _StockPolicy,
    "TableAgent": _table,
    "TallyingAgent": _tally,
    "CountsFromCards": _tally,
    "NetworkAgent": _networks,
    "ChartAgent": _chart,
    "Counter": lambda old: _chart(old) if hasattr(old, "ramp") else with_its_best_ramp(_chart(old)),
    "MaxBettor": _bold,
    "ExternalAgent": _external,
    "Team": lambda old: Assembled(old.name, old.bettor.parts.with_player(old.player.parts)),
    "RampBettor": lambda old: ramped(old.player, old.ramp, old.settings.bets, old.wonging),
    "Person": lambda old: Assembled(old.name, old.at_its_own_bets.parts.with_errors(old.factors)),
    "RandomAgent": lambda old: at_random(old.settings),
    "OptimalAgent": lambda old: optimal(old.settings),
    "GoalSeeker": lambda old: best_for_goal(old.settings),
    "TupleAgent": lambda old: flat_bettor(TuplePlayer(old.name, old.settings, old._choose)),
}
