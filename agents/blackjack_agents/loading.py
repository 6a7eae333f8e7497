"""Finding the agent that a name, a path or an object stands for, and seating it at a table."""

import functools
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from blackjack_agents import counters
from blackjack_agents.agent import Agent, Assembled, TrainedAgent
from blackjack_agents.bettors import max_bettor
from blackjack_agents.bettors.goal_seeker import best_for_goal
from blackjack_agents.bettors.ramp_bettor import always_betting
from blackjack_agents.bettors.ramp_fitting import with_its_best_ramp
from blackjack_agents.bettors.shared_bets import Seat, SharedBets, has_its_own_ramp, shared_bets
from blackjack_agents.external import toy_text
from blackjack_agents.external.agent import external_agent
from blackjack_agents.external.pickles import read_pickle
from blackjack_agents.external.policy import (
    ExternalPolicy,
    external,
    import_attribute,
    instance_of,
    told_by,
)
from blackjack_agents.external.sb3_zip import zoo_model
from blackjack_agents.external.wrapper_stack import WrapperStack
from blackjack_agents.formats.agent_file import read_agent
from blackjack_agents.players import baselines
from blackjack_agents.players.chart_agent import chart_of
from blackjack_agents.stakes import LIMITS
from blackjack_env.game.counts import COUNT_SYSTEMS
from blackjack_env.game.descriptions import unusual_rules
from blackjack_env.game.settings import COUNTING, Settings, moved_to, same_spread
from blackjack_env.policies.origin import Origin
from blackjack_env.support import checks, parsing
from blackjack_env.support.files import errors_prefixed, notice

SHIPPED_FOLDER = Path(__file__).parent / "shipped"
SHIPPED = (
    *("dqn-cards", "dqn-count", "dqn-composition", "dqn-shaped"),
    *("ppo-payouts", "ppo-basic", "ppo-count", "ppo-composition", "ppo-memory"),
)


def _without_memory(settings: Settings) -> Agent:
    """It must be shown a whole round's cards at once, as the betting environment shows them."""
    settings = settings.changed(observation="cards", episode="shoe")
    origin = Origin("CountingBlackjackBet-v1", settings.keywords(), wrappers=WrapperStack())
    return external_agent("bold-basic-cards", max_bettor.LastRoundBettor(settings), origin, True)


BUILT_IN: dict[str, Callable[[Settings], Agent]] = {
    "random": baselines.at_random,
    "dealer": baselines.dealer,
    "soft-hard": baselines.soft_hard,
    "basic": baselines.basic,
    "hilo": counters.hilo,
    "counter": counters.counter,
    **{
        f"counter-{count}": functools.partial(counters.counter_of, count) for count in COUNT_SYSTEMS
    },
    **{
        f"counter-{count}-aces": functools.partial(counters.counter_with_aces, count)
        for count in counters.LEAVE_ACES_OUT
    },
    "optimal": baselines.optimal,
    "perfect-side-bets": baselines.perfect_side_bettor,
    "bold-basic-count": functools.partial(max_bettor.bold_basic, "count"),
    "bold-basic-composition": functools.partial(max_bettor.bold_basic, "composition"),
    "bold-basic-cards": _without_memory,
    "best-for-goal": best_for_goal,
}
BOLD_LEARNERS = {"bold-count": "dqn-count", "bold-composition": "dqn-shaped"}
"""These play as a shipped agent does, and bet the most whenever it expects to win."""
_OPTIONS = ("wrap", "normalizer", "env_id", "deterministic")
"""The keywords that are about someone else's policy, and not about the table."""
_ROUNDING = "true_count", "deck_resolution"
NAMES = (*BUILT_IN, *SHIPPED, "invented", *BOLD_LEARNERS)


def load(name_or_path: Any, rules: Any = None, *, trust: bool = False, **keywords: Any) -> Agent:
    """An agent, for the table that the rules and any other environment keywords describe.

    It may be a name; a chart, decision table, counter, saved agent or run's folder;
    "module:attribute"; an object with `predict`; or a function of observation and mask.
    A stable-baselines3 `.zip` or a `.pkl` needs `trust=True`. A trained agent's table defaults to
    its own.

    Keyword Args:
        player: an agent to play the cards, in place of this one.
        wrap: for someone else's policy, a function that wraps one environment as in training.
        normalizer: its `VecNormalize`, or that one's file; False says that it had none.
        env_id: the environment that it trained in, where that cannot be told. With
            "Blackjack-v1", it may also be a dict, an array or an `.npy` of actions or values.
        deterministic: False draws its actions at random, as in training.
        min_bet: with `max_bet` and `chip`, the table's bets as limits, in money.
        unit: the money in a bet of 1, for those. By default 1, or that in the agent's file.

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
    assumed: Origin | None = None,
    keeps_its_count: bool = False,
    refits: bool = False,
    only_plays: bool = False,
) -> list[Agent]:
    """Agents at one table: the keywords, over the table of the first agent that has its own.

    Someone else's policy is taken to be from the `assumed` environment, unless it says otherwise.
    With `keeps_its_count`, the keywords on counting are only for an agent with no way of its own.
    `refits` says that their bets are about to be replaced, and so need not suit the table.
    Nor need the ramp of one that `only_plays`.
    """
    if isinstance(sources, str) or not sources:
        raise ValueError(f"agents must be a list of one or more, such as ['hilo']; got {sources!r}")
    keywords = {name: value for name, value in keywords.items() if name != "rules" or value}
    options = {name: keywords.pop(name, None) for name in _OPTIONS}
    told = told_by(options)
    deterministic = options["deterministic"] is None or checks.flag(
        "deterministic", options["deterministic"]
    )
    player = keywords.pop("player", None)
    money = {name: keywords.pop(name, None) for name in ("unit", *LIMITS)}
    asked = Settings().changed(**before_the_table_is_known(keywords))
    if asked.episode == "trip":
        raise ValueError("an agent is not loaded for a trip; give the trip's keywords to evaluate")
    sources = [_spelt(source) for source in sources]
    as_external = functools.partial(
        external, told=told, deterministic=deterministic, trust=trust, asked=asked
    )
    found = [_find(source, asked, as_external, trust) for source in sources]
    externals = [one for one in found if isinstance(one, ExternalPolicy)]
    of_tuples = toy_text.table_of(told.env_id, asked)
    is_a_model = any(hasattr(source, "get_vec_normalize_env") for source in sources)
    takes_options = externals or of_tuples or is_a_model or player is not None
    if (told.wrappers or told.normalizer or told.env_id) and not takes_options:
        raise ValueError(
            "wrap, normalizer and env_id are for a model or a function; leave them out"
        )
    seats = [*map(_seat_of, sources, found)]
    own = next(filter(None, (seat.table for seat in seats)), of_tuples or Settings())
    shared = shared_bets(own.bets, seats, keywords.get("bets"), **money)
    keywords |= {"bets": shared.bets} if shared.were_asked_for else {}

    def seat(source: Any, one: Agent | ExternalPolicy | None, table: SharedBets) -> Agent:
        settings = moved_to(own, Settings()).changed(**keywords | {"bets": table.bets})
        if isinstance(one, ExternalPolicy):
            one = one.assuming(assumed) if assumed else one
            agent = one.agent(settings, keywords)
            partner = one.origin.player if player is None else player
        else:
            agent, partner = one or _make(source, settings), player
        if partner is True:
            raise ValueError(
                f"{agent.name} was trained with a player of its own; pass it as player="
            )
        if not keeps_its_count:
            agent = _counting_as_asked(agent, settings, keywords)
        agent = _seat(
            table.seated(agent, refits or (only_plays and has_its_own_ramp(agent))),
            settings,
            keywords,
        )
        if partner is None or partner is False:
            return agent
        same = {"bets": agent.parts.bettor.settings.bets, "hands": settings.hands}
        with errors_prefixed("the player (load it first, to give it keywords of its own)"):
            same |= {"rules": settings.rules} | ({} if externals else options)
            [partner] = seat_together([partner], trust, same, only_plays=True)
        return Assembled(agent.name, agent.parts.with_player(partner.parts))

    seated = [*map(seat, sources, found, map(shared.at, seats))]
    rounds_it = [name for name in _ROUNDING if getattr(asked, name) != getattr(Settings(), name)]
    if rounds_it and not keeps_its_count and all(one.parts.never_divides for one in seated):
        raise ValueError(
            f"{seated[0].name} uses its running count undivided, so {rounds_it[0]} would do "
            "nothing; leave it out"
        )
    lost_its_player = [
        isinstance(one, ExternalPolicy) and one.origin.player is True for one in found
    ]
    if any(lost_its_player) and not all(lost_its_player):
        rival = seated[lost_its_player.index(False)].name
        notice(
            f"player= plays the cards for {rival} too, so only the bets are compared. For its own "
            "play, compare load(bettor, player=...) with it, or the run's folder"
        )
    return seated


def before_the_table_is_known(keywords: dict[str, Any]) -> dict[str, Any]:
    """Without what can be checked only at the agents' own table.

    That is the decks in a penetration such as "1.25/2", and the odds and stake of its side bet.
    """
    given = keywords.get("penetration")
    share = parsing.ratio(given) if isinstance(given, str) else None
    later = () if keywords.keys() & {"side_bet", "rules"} else ("side_pays", "side_stake")
    known = {name: value for name, value in keywords.items() if name not in later}
    return known | {"penetration": share} if share and share < 1 else known


def _spelt(source: Any) -> Any:
    """An agent's name as NAMES spells it: "hilo" for "Hi-Lo". A file's name is left as it is."""
    if not isinstance(source, str) or os.path.lexists(source):
        return source
    names = {name.replace("-", ""): name for name in NAMES}
    return names.get(checks.normalized_name(source).replace("-", ""), source)


def _find(
    source: Any, settings: Settings, as_external: Callable[..., Any], trust: bool
) -> Agent | ExternalPolicy | None:
    """The agent or policy that exists already, or None if `_make` must make one for the table."""
    if not isinstance(source, str | os.PathLike):
        name = getattr(source, "__name__", type(source).__name__)
    elif (name := str(source)) and (_maker_of(source) or source == "invented"):
        return None
    elif source in BOLD_LEARNERS or source in SHIPPED:
        agent = read_agent(SHIPPED_FOLDER / f"{BOLD_LEARNERS.get(name, name)}.npz", name)
        return agent if source in SHIPPED else max_bettor.without_a_price_of_risk(agent)
    elif re.fullmatch(r"\w[\w.]*:[\w.]+", name) and not Path(source).exists():
        source = import_attribute(name)
    elif (source := _find_file(Path(source), name, trust)) is None:
        return None
    if isinstance(source, type):
        source = instance_of(source, settings)
    found: Agent | ExternalPolicy = (
        source if isinstance(source, Agent) else as_external(name, source)
    )
    return found


def _find_file(path: Path, name: str, trust: bool) -> Any:
    """What a file holds, or its path if it is a model's. A chart's or a counter's gives None."""
    if (path / "agent.npz").exists():
        return read_agent(path / "agent.npz", name)
    if (path / "run.json").exists():
        raise ValueError(f"the run in {path} has not finished; go on with train --resume {path}")
    if path.suffix.lower() in (".pkl", ".pickle"):
        return read_pickle(path, trust)
    path = zoo_model(path) or path
    if path.suffix.lower() in (".zip", ".npy"):
        return path
    return read_agent(path, name) if path.suffix.lower() == ".npz" else None


def _maker_of(source: Any) -> Callable[[Settings], Agent] | None:
    """That of a built-in agent; or of one such as "flat-12", which always bets so much."""
    if isinstance(source, str) and (flat := re.fullmatch(r"flat-(\d{1,9})", source)):
        return lambda settings: always_betting(int(flat[1]), baselines.basic(settings))
    return BUILT_IN.get(source)


def _path_of(source: Any) -> Path:
    """A folder that a counter was written to stands for that counter."""
    path = SHIPPED_FOLDER / source if source == "invented" else Path(source)
    is_export = all((path / name).is_file() for name in ("counter.toml", "chart.csv"))
    return path / "counter.toml" if is_export else path


def is_a_counter_s_file(source: Any) -> bool:
    return not _maker_of(source) and _path_of(source).suffix.lower() == ".toml"


def _seat_of(source: Any, found: Agent | ExternalPolicy | None) -> Seat:
    """Its own table and stakes. The table leaves out any bets that cover adds."""
    if isinstance(found, Agent):
        return Seat(found.parts.bettor.settings, found.parts.stakes, has_its_own_ramp(found))
    if found:
        return Seat(found.settings)
    if not is_a_counter_s_file(source):
        return Seat()
    from blackjack_agents.formats.strategy_files.counters import seat_of_counter

    return seat_of_counter(_path_of(source))


def _make(source: Any, settings: Settings) -> Agent:
    name, path = str(source), _path_of(source)
    if make := _maker_of(source):
        agent, unusual = make(settings), " or ".join(unusual_rules(settings.rules))
        if settings.rules.is_a_variant and source == "hilo":
            notice(f"hilo's indices do not allow for {unusual}; counter's do")
        elif source in ("basic", "hilo") and unusual and not settings.rules.is_a_variant:
            notice(f"{name}'s printed chart does not cover {unusual}; counter's does")
        return agent
    if path.exists():
        from blackjack_agents.formats.strategy_files import read_strategy

        agent = read_strategy(path, name, settings)
        if source == "invented" and not same_spread(agent.settings, settings):  # no user's ramp
            fitted = with_its_best_ramp(agent).seated(settings).parts
            agent = Assembled(name, replace(fitted, keeps_tally=agent.parts.keeps_tally))
        return agent
    raise ValueError(
        f"{name!r} is neither a file nor an agent{checks.hint(name, NAMES)}; "
        f"the agents are {', '.join(NAMES)}"
    )


def _counting_as_asked(agent: Agent, settings: Settings, keywords: dict[str, Any]) -> Agent:
    """Any count can be rounded in another way, but indices and values are for one set of tags."""
    if agent.parts.never_divides:
        settings = settings.changed(true_count="exact", deck_resolution=0)
    own = agent.without_tally().settings
    asked = {name: getattr(settings, name) for name in COUNTING if name in keywords}
    asked = {name: value for name, value in asked.items() if value != getattr(own, name)}
    if own.count_system == settings.count_system:
        asked.pop("count", None)
    if not asked:
        return agent
    chart = chart_of(agent)
    sees_only_its_hand = own.observation == "basic"
    can_be_rounded = chart or (isinstance(agent, TrainedAgent) and own.observation == "count")
    if not sees_only_its_hand and ("count" in asked or not can_be_rounded):
        name = "count" if "count" in asked else next(iter(asked))
        raise ValueError(
            f"{agent.name} counts in a way of its own, and cannot use {asked[name]!r} as {name}; "
            "leave that out. `counter` takes any count, and counter-zen and the like name theirs"
        )
    return (agent.without_tally() if chart else agent).with_keywords(**asked)


def _seat(agent: Agent, settings: Settings, keywords: dict[str, Any]) -> Agent:
    if "observation" in keywords and not agent.fits(settings.observation):
        raise ValueError(
            f"{agent.name} needs observation={agent.settings.observation!r}, not "
            f"{settings.observation!r}; leave it out, and each agent gets its own"
        )
    return agent.seated(settings).with_keywords(illegal=settings.illegal)
