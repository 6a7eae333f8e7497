"""Finding the agent that a name, a path or an object stands for, and seating it at a table."""

import os
import re
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from blackjack_agents.agent import Agent
from blackjack_agents.formats.agent_file import read_agent
from blackjack_agents.formats.sb3_zip import read_model
from blackjack_agents.players import adapters, baselines, counter
from blackjack_env._support import checks
from blackjack_env.game.settings import COUNTING, Settings

SHIPPED_FOLDER = Path(__file__).parent / "shipped"
SHIPPED = (
    *("dqn-count", "dqn-composition", "dqn-shaped"),
    *("ppo-basic", "ppo-count", "ppo-composition", "ppo-memory"),
)


def _optimal(settings: Settings) -> Agent:
    from blackjack_agents.players.optimal import OptimalAgent

    return OptimalAgent(settings)


BUILT_IN: dict[str, Callable[[Settings], Agent]] = {
    "random": baselines.RandomAgent,
    "dealer": baselines.dealer,
    "soft-hard": baselines.soft_hard,
    "basic": baselines.basic,
    "hilo": counter.hilo,
    "counter": counter.counter,
    "optimal": _optimal,
}
NAMES = (*BUILT_IN, *SHIPPED)


def load(name_or_path: Any, rules: Any = None, *, trust: bool = False, **keywords: Any) -> Agent:
    """An agent, for the table that the rules and any other environment keywords describe.

    It may be a name; a chart, decision table, counter, saved agent or run's folder;
    "module:attribute"; an object with `predict`; or a function of observation and mask.
    A stable-baselines3 `.zip` needs `trust=True`. A saved agent's table defaults to its own.

    >>> load("hilo", rules="european").env_keywords["observation"]
    'count'
    """
    return seat_together([name_or_path], trust, {"rules": rules, **keywords})[0]


def seat_together(sources: Sequence[Any], trust: bool, keywords: dict[str, Any]) -> list[Agent]:
    """Agents at one table: the keywords, over the table of the first agent that has its own."""
    if isinstance(sources, str) or not sources:
        raise ValueError(f"agents must be a list of one or more, such as ['hilo']; got {sources!r}")
    Settings().changed(**keywords)
    if keywords.get("episode") == "trip":
        raise ValueError("agents are measured over whole shoes, not trips; see risk_of_ruin")
    ready = [_ready_made(source) for source in sources]
    own = next((agent.settings for agent in ready if agent), Settings())
    table = Settings(rules=own.rules, bets=own.bets).changed(**keywords)
    agents = [
        agent or _make(source, table, trust) for agent, source in zip(ready, sources, strict=True)
    ]
    return [_seat(agent, table, keywords) for agent in agents]


def _ready_made(source: Any) -> Agent | None:
    """The agent, if it comes with a table of its own."""
    if isinstance(source, Agent):
        return source
    if not isinstance(source, str | os.PathLike) or source in BUILT_IN:
        return None
    if source in SHIPPED:
        return read_agent(SHIPPED_FOLDER / f"{source}.npz", str(source))
    path = Path(source)
    if (path / "run.json").exists() and not (path / "agent.npz").exists():
        raise ValueError(f"the run in {path} has not finished; go on with train --resume {path}")
    if (path / "agent.npz").exists():
        return read_agent(path / "agent.npz", str(source))
    return read_agent(path, str(source)) if path.suffix.lower() == ".npz" else None


def _make(source: Any, table: Settings, trust: bool) -> Agent:
    if not isinstance(source, str | os.PathLike):
        return _adapt(getattr(source, "__name__", type(source).__name__), source, table)
    name, path = str(source), Path(source)
    if source in BUILT_IN:
        return BUILT_IN[name](table)
    if path.suffix.lower() == ".zip":
        return _adapt(name, read_model(path, trust), table)
    if path.exists():
        from blackjack_agents.formats.strategy_files import read_strategy

        return read_strategy(path, name, table)
    if re.fullmatch(r"\w[\w.]*:[\w.]+", name):
        return _adapt(name, adapters.import_attribute(name), table)
    raise ValueError(
        f"{name!r} is neither a file nor an agent{checks.hint(name, NAMES)}; "
        f"the agents are {', '.join(NAMES)}"
    )


def _adapt(name: str, policy: Any, table: Settings) -> Agent:
    if isinstance(policy, Agent):
        return policy
    name = policy.name if isinstance(getattr(policy, "name", None), str) else name
    if hasattr(policy, "predict"):
        return adapters.ModelAgent(name, table, policy)
    if callable(policy):
        return adapters.FunctionAgent(name, table, policy)
    raise ValueError(
        f"{name} is no agent: it must have predict, or be a function(observation, mask)"
    )


def _seat(agent: Agent, table: Settings, keywords: dict[str, Any]) -> Agent:
    if "observation" in keywords and not agent.fits(table.observation):
        raise ValueError(
            f"{agent.name} needs observation={agent.settings.observation!r}, not "
            f"{table.observation!r}; leave it out, and each agent gets its own"
        )
    for name in (name for name in COUNTING if name in keywords):
        if (own := getattr(agent.settings, name)) != getattr(table, name):
            warnings.warn(f"{agent.name} keeps its own {name}, {own!r}", stacklevel=4)
    agent = agent.seated(table)
    agent.settings = agent.settings.changed(illegal=table.illegal)
    return agent
