"""Finding the agent that a name, a path or an object stands for, and seating it at a table."""

import copy
import functools
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

from blackjack_agents.agent import Agent
from blackjack_agents.bettor_and_player import Team
from blackjack_agents.external.agent import ExternalAgent
from blackjack_agents.external.eval_env import EvalEnvSpec
from blackjack_agents.external.policy import (
    ExternalPolicy,
    LoadOptions,
    external,
    import_attribute,
    instance_of,
)
from blackjack_agents.external.sb3_zip import zoo_model
from blackjack_agents.external.training_info import TrainingInfo
from blackjack_agents.external.wrapper_stack import WrapperStack
from blackjack_agents.formats.agent_file import read_agent
from blackjack_agents.players import baselines, counter, max_bettor
from blackjack_agents.players.goal_seeker import GoalSeeker
from blackjack_agents.players.learned.table_agent import TableAgent
from blackjack_agents.players.learned.trained import TrainedAgent
from blackjack_agents.players.person import Person, at_its_own_bets
from blackjack_agents.players.ramp_bettor import as_counter, from_counter
from blackjack_env.game.counts import COUNT_SYSTEMS
from blackjack_env.game.descriptions import unusual_rules
from blackjack_env.game.settings import COUNTING, Settings, moved_to
from blackjack_env.support import checks
from blackjack_env.support.files import errors_prefixed, notice

SHIPPED_FOLDER = Path(__file__).parent / "shipped"
SHIPPED = (
    *("dqn-cards", "dqn-count", "dqn-composition", "dqn-shaped"),
    *("ppo-payouts", "ppo-basic", "ppo-count", "ppo-composition", "ppo-memory"),
)


def _optimal(settings: Settings) -> Agent:
    from blackjack_agents.players.optimal import OptimalAgent

    return OptimalAgent(settings)


def _without_memory(settings: Settings) -> Agent:
    """It must be shown a whole round's cards at once, as the betting environment shows them."""
    settings = settings.changed(observation="cards", episode="shoe")
    spec = EvalEnvSpec("CountingBlackjackBet-v1", settings, WrapperStack())
    return ExternalAgent("bold-basic-cards", max_bettor.LastRoundBettor(settings), spec, True)


BUILT_IN: dict[str, Callable[[Settings], Agent]] = {
    "random": baselines.RandomAgent,
    "dealer": baselines.dealer,
    "soft-hard": baselines.soft_hard,
    "basic": baselines.basic,
    "hilo": counter.hilo,
    "counter": counter.counter,
    **{f"counter-{count}": functools.partial(counter.counter_of, count) for count in COUNT_SYSTEMS},
    **{
        f"counter-{count}-aces": functools.partial(counter.counter_with_aces, count)
        for count in counter.LEAVE_ACES_OUT
    },
    "optimal": _optimal,
    "bold-basic-count": functools.partial(max_bettor.bold_basic, "count"),
    "bold-basic-composition": functools.partial(max_bettor.bold_basic, "composition"),
    "bold-basic-cards": _without_memory,
    "best-for-goal": GoalSeeker,
}
BOLD_LEARNERS = {"bold-count": "dqn-count", "bold-composition": "dqn-shaped"}
"""These play as a shipped agent does, and bet the most whenever it expects to win."""
NAMES = (*BUILT_IN, *SHIPPED, "invented", *BOLD_LEARNERS)


def load(name_or_path: Any, rules: Any = None, *, trust: bool = False, **keywords: Any) -> Agent:
    """An agent, for the table that the rules and any other environment keywords describe.

    It may be a name; a chart, decision table, counter, saved agent or run's folder;
    "module:attribute"; an object with `predict`; or a function of observation and mask.
    A stable-baselines3 `.zip` needs `trust=True`. A trained agent's table defaults to its own.

    Keyword Args:
        player: an agent to play the cards, in place of this one.
        wrap: for someone else's policy, a function that wraps one environment as in training.
        normalizer: its `VecNormalize`, or that one's file; False says that it had none.
        env_id: the environment that it trained in, where that cannot be told. With
            "Blackjack-v1", it may also be a dict, an array or an `.npy` of actions or values.
        deterministic: False draws its actions at random, as in training.

    >>> load("hilo", rules="european").env_keywords["observation"]
    'count'
    """
    return seat_together([name_or_path], trust, {"rules": rules, **keywords})[0]


def as_agent(source: Any, keywords: dict[str, Any]) -> Agent:
    """`load`, except that an agent with no keywords to apply is left just as it is."""
    return source if isinstance(source, Agent) and not keywords else load(source, **keywords)


def seat_together(
    sources: Sequence[Any],
    trust: bool,
    keywords: dict[str, Any],
    assumed: TrainingInfo | None = None,
    keeps_its_count: bool = False,
) -> list[Agent]:
    """Agents at one table: the keywords, over the table of the first agent that has its own.

    Someone else's policy is taken to be from the `assumed` environment, unless it says otherwise.
    With `keeps_its_count`, the keywords on counting are only for an agent with no way of its own.
    """
    if isinstance(sources, str) or not sources:
        raise ValueError(f"agents must be a list of one or more, such as ['hilo']; got {sources!r}")
    keywords = {name: value for name, value in keywords.items() if name != "rules" or value}
    load_options = LoadOptions.taken_from(keywords)
    player = keywords.pop("player", None)
    asked = Settings().changed(**keywords)
    if asked.episode == "trip":
        raise ValueError("an agent is not loaded for a trip; give the trip's keywords to evaluate")
    sources = [_spelt(source) for source in sources]
    found = [_find(source, asked, load_options, trust) for source in sources]
    has_external = any(isinstance(one, ExternalPolicy) for one in found)
    of_tuples = load_options.table_of_tuples(asked)
    is_a_model = any(hasattr(source, "get_vec_normalize_env") for source in sources)
    takes_options = has_external or of_tuples or is_a_model or player is not None
    if load_options.is_needed and not takes_options:
        raise ValueError(
            "wrap, normalizer and env_id are for a model or a function; leave them out"
        )
    tables = (
        _table_of(one) if one else _table_in(source)
        for source, one in zip(sources, found, strict=True)
    )
    own = next(filter(None, tables), of_tuples or Settings())
    settings = moved_to(own, Settings()).changed(**keywords)

    def seat(source: Any, one: Agent | ExternalPolicy | None) -> Agent:
        if isinstance(one, ExternalPolicy):
            one = one.assuming(assumed.env_id, assumed.keywords) if assumed else one
            agent = one.agent(settings, keywords)
            partner = one.training.player if player is None else player
        else:
            agent, partner = one or _make(source, settings), player
        if partner is True:
            raise ValueError(
                f"{agent.name} was trained with a player of its own; pass it as player="
            )
        if not keeps_its_count:
            agent = _counting_as_asked(agent, settings, keywords)
        agent = _seat(agent, settings, keywords)
        if partner is None:
            return agent
        its_own = {} if has_external else vars(load_options)
        with errors_prefixed("the player (load it first, to give it keywords of its own)"):
            partner = load(
                partner,
                settings.rules,
                bets=settings.bets,
                hands=settings.hands,
                trust=trust,
                **its_own,
            )
        return Team(agent, partner)

    seated = [seat(source, one) for source, one in zip(sources, found, strict=True)]
    lost_its_player = [
        isinstance(one, ExternalPolicy) and one.training.player is True for one in found
    ]
    if any(lost_its_player) and not all(lost_its_player):
        rival = seated[lost_its_player.index(False)].name
        notice(
            f"player= plays the cards for {rival} too, so only the bets are compared. For its own "
            "play, compare load(bettor, player=...) with it, or the run's folder"
        )
    return seated


def _spelt(source: Any) -> Any:
    """An agent's name as NAMES spells it: "hilo" for "Hi-Lo". A file's name is left as it is."""
    if not isinstance(source, str) or os.path.lexists(source):
        return source
    names = {name.replace("-", ""): name for name in NAMES}
    return names.get(checks.normalized_name(source).replace("-", ""), source)


def _find(
    source: Any, settings: Settings, load_options: LoadOptions, trust: bool
) -> Agent | ExternalPolicy | None:
    """The agent or policy that exists already, or None if `_make` must make one for the table."""
    if not isinstance(source, str | os.PathLike):
        name = getattr(source, "__name__", type(source).__name__)
    elif source in BUILT_IN or source == "invented":
        return None
    elif source in BOLD_LEARNERS:
        learner = cast(TableAgent, _shipped(BOLD_LEARNERS[str(source)]))
        return max_bettor.bold_learner(str(source), learner)
    elif source in SHIPPED:
        return _shipped(str(source))
    elif re.fullmatch(r"\w[\w.]*:[\w.]+", name := str(source)) and not Path(source).exists():
        source = import_attribute(name)
    else:
        return _find_file(Path(source), name, settings, load_options, trust)
    if isinstance(source, type):
        source = instance_of(source, settings)
    if isinstance(source, Agent):
        return source
    return external(name, source, load_options, trust, settings)


def _shipped(name: str) -> Agent:
    return read_agent(SHIPPED_FOLDER / f"{name}.npz", name)


def _find_file(
    path: Path, name: str, settings: Settings, load_options: LoadOptions, trust: bool
) -> Agent | ExternalPolicy | None:
    if (path / "agent.npz").exists():
        return read_agent(path / "agent.npz", name)
    if (path / "run.json").exists():
        raise ValueError(f"the run in {path} has not finished; go on with train --resume {path}")
    if path.suffix.lower() in (".pkl", ".pickle"):
        raise ValueError(f"{path} is a pickle; if you trust it, unpickle it and pass the policy")
    path = zoo_model(path) or path
    if path.suffix.lower() in (".zip", ".npy"):
        return external(name, path, load_options, trust, settings)
    return read_agent(path, name) if path.suffix.lower() == ".npz" else None


def _path_of(source: Any) -> Path:
    """A folder that a counter was written to stands for that counter."""
    path = SHIPPED_FOLDER / source if source == "invented" else Path(source)
    is_export = all((path / name).is_file() for name in ("counter.toml", "chart.csv"))
    return path / "counter.toml" if is_export else path


def _table_of(found: Agent | ExternalPolicy) -> Settings | None:
    return (at_its_own_bets(found) if isinstance(found, Agent) else found).settings


def _table_in(source: Any) -> Settings | None:
    """The table that a counter's file names, if the source is one and does."""
    if source in BUILT_IN or (path := _path_of(source)).suffix.lower() != ".toml":
        return None
    from blackjack_agents.formats.strategy_files.counters import table_of_counter

    return table_of_counter(path)


def _make(source: Any, settings: Settings) -> Agent:
    name, path = str(source), _path_of(source)
    if source in BUILT_IN:
        if source in ("basic", "hilo") and (unusual := unusual_rules(settings.rules)):
            notice(f"{name}'s printed chart does not cover {' or '.join(unusual)}; counter's does")
        return BUILT_IN[name](settings)
    if path.exists():
        from blackjack_agents.formats.strategy_files import read_strategy

        return read_strategy(path, name, settings)
    raise ValueError(
        f"{name!r} is neither a file nor an agent{checks.hint(name, NAMES)}; "
        f"the agents are {', '.join(NAMES)}"
    )


def _counting_as_asked(agent: Agent, settings: Settings, keywords: dict[str, Any]) -> Agent:
    """Any count can be rounded in another way, but indices and values are for one set of tags."""
    own = agent.without_tally().settings
    asked = {name: getattr(settings, name) for name in COUNTING if name in keywords}
    asked = {name: value for name, value in asked.items() if value != getattr(own, name)}
    if own.count_system == settings.count_system:
        asked.pop("count", None)
    if not asked:
        return agent
    if isinstance(agent, Person):
        return Person(_counting_as_asked(agent.at_its_own_bets, settings, keywords), agent.factors)

    chart, wonging = as_counter(agent)
    sees_only_its_hand = own.observation == "basic"
    can_be_rounded = chart or (isinstance(agent, TrainedAgent) and own.observation == "count")
    if not sees_only_its_hand and ("count" in asked or not can_be_rounded):
        name = "count" if "count" in asked else next(iter(asked))
        raise ValueError(
            f"{agent.name} counts in a way of its own, and cannot use {asked[name]!r} as {name}; "
            "leave that out. `counter` takes any count, and counter-zen and the like name theirs"
        )
    if chart:
        return from_counter(chart.changed(**asked), wonging)
    agent = copy.copy(agent)
    agent.settings = agent.settings.changed(**asked)
    return agent


def _seat(agent: Agent, settings: Settings, keywords: dict[str, Any]) -> Agent:
    if "observation" in keywords and not agent.fits(settings.observation):
        raise ValueError(
            f"{agent.name} needs observation={agent.settings.observation!r}, not "
            f"{settings.observation!r}; leave it out, and each agent gets its own"
        )
    agent = agent.seated(settings)
    agent.settings = agent.settings.changed(illegal=settings.illegal)
    return agent
