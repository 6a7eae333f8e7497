"""A batch of tables that share one game, and are stepped in one call to the kernel."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blackjack_env.batches import card_order
from blackjack_env.batches.card_order import Stack
from blackjack_env.batches.views import FaceUp, Outcome, TableView, view_of
from blackjack_env.engine.kernel_settings import new_game
from blackjack_env.game.settings import Settings
from blackjack_env.kernel import bulk, single_moves, state, step
from blackjack_env.kernel.codes import DECK, FIRST_BET, OBSERVE, RESET, SKIP, Action, Job, Phase
from blackjack_env.kernel.compiler import bound
from blackjack_env.kernel.record_types import Records, allocate, as_records, dtype_of, offset_of
from blackjack_env.kernel.state import Game, RoundLog, StepResult, Strategy
from blackjack_env.observation.layout import Layout
from blackjack_env.observation.released import V1
from blackjack_env.observation.sight import Sight, read, write
from blackjack_env.policies.origin import Origin
from blackjack_env.support.array_types import (
    Bytes,
    Flags,
    Floats,
    Integers,
    Masks,
    Observations,
    Shorts,
)
from blackjack_env.support.seeds import Purpose, derive_seed
from blackjack_env.tasks.step_meter import meter_in_use, note_uncounted

Method = TypeVar("Method", bound=Callable[..., Any])


class Lock:
    """Threads take turns at a batch, since the kernel frees the GIL and checks nothing.

    The lock is reentrant, and compiled code can look at it. A copy of it is a new one.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self.depth = np.zeros(1, np.int64)
        """How many times it is held."""
        self._depth = self.depth.data  # which Python writes to much faster

    def __enter__(self) -> None:
        self._lock.acquire()
        self._depth[0] += 1

    def __exit__(self, *error: object) -> None:
        self._depth[0] -= 1
        self._lock.release()

    def __reduce__(self) -> tuple[Any, ...]:
        return Lock, ()


def locked(method: Method) -> Method:
    """Makes a method hold its object's `_lock`."""

    @functools.wraps(method)
    def in_turn(tables: Any, /, *arguments: Any, **keywords: Any) -> Any:
        with tables._lock:
            return method(tables, *arguments, **keywords)

    return cast(Method, in_turn)


STATE_VERSION = 2
"""The version of what `Tables.saved` gives. A record of version 1 is the start of today's."""

SHOES_APART = 2**32
"""A seed fixes an infinite sequence of shoes. Table `i` starts at shoe `i * SHOES_APART`."""


CompiledLoop = Callable[[bulk.Arrays, Records[RoundLog]], None]
"""Fills a log by acting on one table's observations, through the kernel's `step_and_log`."""
AccountedLoop = Callable[[bulk.Arrays, Records[bulk.Account]], None]
"""Acts at every table, resets each whose episode ends, and keeps an account for each."""
PlainOutcome = tuple[Any, ...]
"""One table's `Outcome`, as plain Python values."""


def _outcome_of(results: Records[StepResult]) -> Outcome:
    return Outcome(*(results[name] for name in Outcome._fields))


class Tables:
    """`reset` and `step` refill `observations`, `masks` and `outcome`, a row for each table.

    Args:
        settings: the game.
        tables: the number of tables, or another `Tables` whose records to share. A sharer can have
            its own observation, count and job.
        job: which of the agent's choices come from outside.
        strategy: makes the agent's other choices. By default it is basic.
        viewer: a number that no other viewer of the same tables has.
        layout: that of the observations. By default it is -v1's for these settings.
    """

    origin: Origin | None = None
    """The environment whose tables these are, if any."""
    has_a_plain_step = True
    """Whether the kernel's own step is all that `_bind_kernel` does."""

    def __init__(
        self,
        settings: Settings,
        tables: "int | Tables",
        job: Job = Job.BET_AND_PLAY,
        strategy: Records[Strategy] | None = None,
        viewer: int = 0,
        layout: Layout | None = None,
    ) -> None:
        self.settings = settings
        self.layout = layout or V1.layout(settings)
        self.choices = FIRST_BET if job == Job.PLAY else settings.actions
        self._records: Records[state.Table] = (
            tables._records if isinstance(tables, Tables) else allocate(state.Table, tables)
        )
        self._lock: Lock = tables._lock if isinstance(tables, Tables) else Lock()
        self._games = new_game(settings, job, self.layout, strategy)
        self._games[0].viewer = viewer
        self.game_of_table = np.zeros(len(self), np.int64)
        """The place of each table's game in `all_settings`."""
        self._actions = np.zeros(len(self), np.int64)
        self._results = allocate(StepResult, len(self))
        self.observations = np.zeros((len(self), self.layout.width), np.float32)
        self.masks = np.zeros((len(self), self.choices), np.int8)
        self.outcome = _outcome_of(self._results)

    def __len__(self) -> int:
        return len(self._records)

    def __getstate__(self) -> dict[str, Any]:
        # These hold views of the records, and are made again when they are next needed.
        unpicklable = "_run_kernel", "only_table", "face_up", "first_hands"
        return {name: value for name, value in vars(self).items() if name not in unpicklable}

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        vars(self).update(pickled)
        for name, record in (("_records", state.Table), ("_games", Game), ("_results", StepResult)):
            setattr(self, name, as_records(record, pickled[name]))
        self.outcome = _outcome_of(self._results)

    @property
    def sight(self) -> Sight:
        """The observations with their layout. The next step overwrites them."""
        return Sight(self.observations, self.layout)

    @property
    def all_settings(self) -> tuple[Settings, ...]:
        """One for each game that the tables may play."""
        return (self.settings,)

    def settings_at(self, index: int) -> Settings:
        return self.settings

    def _games_at(self, index: int) -> Records[Game]:
        return self._games

    def _seats_in_play(self, index: int) -> int:
        return int(self._games_at(index)[0].seats - self._records[index].spots_out)

    @property
    def _arrays(self) -> bulk.Arrays:
        seen = self.observations, self.masks
        return bulk.Arrays(self._records, self._games, self._actions, *seen, self._results)

    def _bind_kernel(self) -> Callable[[], None]:
        """A function that takes `_actions` at every table."""
        return bound(step.step, *self._arrays)

    @functools.cached_property
    def _run_kernel(self) -> Callable[[], None]:
        run = self._bind_kernel()
        if self.origin and (meter := meter_in_use()):
            meter.admit(self.origin, self.all_settings)
            return meter.counting(run, self._actions, self._results)
        return run

    @locked
    def seed(
        self,
        seed: int | Sequence[int],
        first_shoes: ArrayLike | None = None,
        offset: int = 0,
        which: Flags | None = None,
    ) -> None:
        """Clear the tables, or those flagged, and say which shoes they are to deal.

        Args:
            seed: one for all, which gives each table shoes of its own; or one for each table.
            first_shoes: where in its seed's sequence of shoes each table starts.
            offset: is added to each of those.
            which: the tables to clear. By default, all.
        """
        if self.origin is None:
            note_uncounted("it dealt cards outside an environment, as evaluate and Table do")
        if isinstance(seed, Sequence):
            keys = [derive_seed(one, Purpose.SHOES) for one in seed]
            numbers = np.zeros(len(self), np.int64)
        else:
            keys = [derive_seed(seed, Purpose.SHOES)]
            numbers = SHOES_APART * np.arange(len(self))
        cleared = slice(None) if which is None else which
        self._records.view(np.uint8).reshape(len(self), -1)[cleared] = 0
        shoes, seats = self._records["shoe"], self._records["seats"]
        for column, values in (
            (shoes["seed"], np.array(keys, np.uint64)),
            (shoes["number"], np.add(offset, numbers if first_shoes is None else first_shoes)),
        ):
            column[cleared] = np.broadcast_to(values, len(self))[cleared]
        shoes["finished"][cleared] = True
        seats["bet"][cleared], seats["money"][cleared] = 1, np.inf  # other players keep these

    @locked
    def skip_to(self, which: Flags, shoes: Integers) -> None:
        """Start episodes at the flagged tables, from these places in their sequence of shoes."""
        self._records["phase"][which] = Phase.OVER
        self._records["shoe"]["number"][which] = shoes
        self._records["shoe"]["finished"][which] = True
        self.reset(which)

    @locked
    def change_shoes(self, which: Integers) -> None:
        """Bring a new shoe to these tables, at which a bet is next. Their episodes go on."""
        self._actions.fill(SKIP)
        self._actions[which] = OBSERVE
        for index in which:
            single_moves.shuffle(self._records[index : index + 1], self._games_at(index))
        self._run_kernel()

    @locked
    def reset(self, which: Flags | None = None, stack: Stack | None = None) -> None:
        """Start an episode at every table, or at those flagged."""
        if stack:
            for index in range(len(self)) if which is None else np.flatnonzero(which):
                self.arrange(stack, int(index))
        self._actions.fill(RESET)
        if which is not None:
            self._actions[~which] = SKIP
        self._run_kernel()

    @locked
    def step(self, actions: Integers) -> None:
        """Take a checked action, or SKIP, at each table."""
        self._actions[:] = actions
        if self.settings.illegal == "raise":
            self.refuse_illegal(actions)
        self._run_kernel()

    @functools.cached_property
    def only_table(self) -> tuple[Callable[[int], PlainOutcome | None], Observations, Masks]:
        """The fastest way to step a batch of one, and the observation and mask that it refills.

        The function takes a checked action, or RESET. It returns None if the lock is held; then
        call `step_with_lock`.
        """
        observation, mask = self.observations[0], self.masks[0]
        is_watched = self.settings.illegal == "raise" or meter_in_use()
        if is_watched or not self.has_a_plain_step:
            return self.step_with_lock, observation, mask
        arrays = self._records, self._games, observation, mask, self._results, self._lock.depth
        return bound(step.step_only_table, *arrays, and_later=(RESET,)), observation, mask

    def step_with_lock(self, action: int) -> PlainOutcome:
        """`step` for a batch of one."""
        with self._lock:
            self.step(np.array([action], np.int64))
            return tuple(self._results.item(0))

    @locked
    def spread_bets(self, which: Integers, hands: Integers) -> None:
        """From now on, put the bets at these tables on so many of the agent's spots."""
        self._records["spots_out"][which] = self.settings.hands - hands

    def refuse_illegal(self, actions: Integers) -> None:
        def name(action: int) -> str:
            bets = self.settings.bets
            return Action(action).name if action < FIRST_BET else f"bet {bets[action - FIRST_BET]}"

        acting = np.flatnonzero((actions >= 0) & (self.phases != Phase.OVER))
        for index in acting[self.masks[acting, actions[acting]] == 0]:
            legal = ", ".join(map(name, self.masks[index].nonzero()[0]))
            raise ValueError(f"illegal action {name(actions[index])}; the mask allows {legal}")

    def hand_in_play(self, index: int) -> int | None:
        """Which hand of the agent's first spot the choice at a table is for, if any."""
        table = self._records[index]
        first_spot = self._games_at(index)[0].agent
        return int(table.seats[first_spot].current) if table.turn == first_spot else None

    def play_taken(self, action: int, index: int = 0) -> Action:
        """The play that a table would make of this action: its fallback, if it is illegal."""
        return Action(single_moves.or_fallback(int(action), int(self._records["legal"][index])))

    @locked
    def recount(self) -> None:
        """Switch the running counts to this viewer's system."""
        single_moves.recount(self._records, self._games)

    @locked
    def observe_for(self, owner: "Tables") -> None:
        """As one more viewer of `owner`'s tables, refill `observations` and `masks`."""
        recounts = self.settings.count != owner.settings.count
        if recounts:
            self.recount()
        self._actions.fill(OBSERVE)
        self._run_kernel()
        if recounts:
            owner.recount()

    @locked
    def copy_for(self, settings: Settings, layout: Layout) -> "Tables":
        """A copy of the tables as they stand, as an agent with these settings would see them."""
        copy = self._copy(settings, layout)
        copy.recount()
        copy._observe_as_after(self)
        return copy

    @locked
    def sight_with_shoes(self, unseen: Floats, running_counts: Floats) -> Sight:
        """The hands in play, as they would be seen if other cards were gone from each shoe."""
        copy = self._copy(self.settings, self.layout)
        shoes = copy._records["shoe"]
        shoes["pool"][:, 1:11], shoes["pool_size"] = unseen, unseen.sum(axis=1)
        shoes["buried"], shoes["buried_size"] = 0, 0
        shoes["running_count"] = running_counts
        copy._observe_as_after(self)
        return copy.sight

    def _copy(self, settings: Settings, layout: Layout) -> "Tables":
        copy = Tables(settings, len(self), layout=layout)
        copy._records.view(np.uint8)[:] = self._records.view(np.uint8)
        return copy

    def _observe_as_after(self, original: "Tables") -> None:
        """Observing again shows no new cards, so those are taken from the original's last step."""
        self.observe_for(self)
        for feature in self.layout.slots.keys() & {"shown", "cards_shown"}:
            write(self.sight, feature, read(original.sight, feature))

    @locked
    def shuffle_unseen(self, random: np.random.Generator) -> None:
        """Deal every card that nobody has seen afresh: the hole card, the shoe and the burnt."""
        for index, table in enumerate(self._records):
            card_order.shuffle_unseen(table, self._seats_in_play(index), random)

    @locked
    def arrange(self, stack: Stack, index: int = 0) -> None:
        """Start a new shoe at one table, in the stack's order."""
        note_uncounted("it stacked the shoe")
        card_order.arrange(self._records[index : index + 1], self._games_at(index), stack)

    def finished_rounds(self, which: Integers) -> Records[RoundLog]:
        """The rounds that the last step ended at these tables."""
        log = allocate(RoundLog, len(which))
        bulk.log_rounds(self._records, self._games, which, log)
        return log

    def simulate(self, rounds: int, unseen: Shorts | None = None) -> Records[RoundLog]:
        """Let the game's strategy play on at the first table. `unseen` gets each round's shoe."""
        log = as_records(RoundLog, np.empty(rounds, dtype_of(RoundLog)))
        no_rows = np.zeros((0, 10), np.int16)
        bulk.simulate(self._records, self._games, log, no_rows if unseen is None else unseen)
        return log

    def bind(self, loop: Callable[..., Any]) -> Callable[..., Any]:
        """A compiled loop whose first two arguments are the tables and their game, given those."""
        return functools.partial(loop, self._records, self._games)

    def played_by(self, loop: CompiledLoop, rounds: int) -> Records[RoundLog]:
        """The rounds that a compiled agent plays at the only table."""
        self.reset()
        loop(self._arrays, log := allocate(RoundLog, rounds))
        return log

    @locked
    def run_by(self, loop: AccountedLoop, accounts: Records[bulk.Account]) -> None:
        """Let compiled code step every table. It must need only the kernel's plain step."""
        loop(self._arrays, accounts)
        if self.origin and (meter := meter_in_use()):
            meter.add(accounts)

    def saved(self) -> list[Bytes]:
        """Views of all that changes in play."""
        return [one.view(np.uint8) for one in (self._records, self.observations, self.masks)]

    @locked
    def restore(self, saved: Sequence[Bytes], version: int = STATE_VERSION) -> None:
        """From what `saved` gave, in this version."""
        records, *seen = self.saved()
        width = offset_of(state.Table, "side") if version == 1 else len(records) // len(self)
        places = records.reshape(len(self), -1)[:, :width], *seen
        for place, stored in zip(places, saved, strict=True):
            place[:] = stored.reshape(place.shape)

    @property
    def phases(self) -> Integers:
        return self._records["phase"]

    @property
    def bets(self) -> NDArray[np.float64]:
        """The agent's bet at each table, in the round under way."""
        agent_seats = self._games["agent"][self.game_of_table]
        return np.asarray(self._records["seats"]["bet"][np.arange(len(self)), agent_seats])

    @functools.cached_property
    def first_hands(self) -> tuple[Integers, Integers, Integers]:
        """By table: the agent's first hand's total, its total with aces as one, and the upcard."""
        hands = self._records["seats"]["hands"][:, self._games[0].agent, 0]
        return hands["total"], hands["hard"], self._records["upcard"]

    @functools.cached_property
    def face_up(self) -> FaceUp:
        return FaceUp(self._records)

    @property
    def shoe_numbers(self) -> Integers:
        return self._records["shoe"]["number"]

    @property
    def unseen(self) -> NDArray[np.float64]:
        """By table, how many cards of each value are unseen, ace to ten."""
        shoes = self._records["shoe"]
        return np.asarray(shoes["pool"][:, 1:11] + shoes["buried"][:, 1:11])

    def unseen_by_card(self, index: int = 0) -> Integers:
        """At one table, how many of each of the 52 cards are unseen."""
        table = self._records[index]
        shoe = table.shoe
        unseen = np.bincount(shoe.cards[shoe.dealt : shoe.length], minlength=DECK)
        unseen[table.hole] += table.hole_down
        return np.asarray(unseen + shoe.face_down)

    @property
    def needs_shuffle(self) -> bool:
        """Whether the first table's shoe has reached its cut card."""
        return bool(self._records["shoe"]["finished"][0])

    @property
    def has_played_one_round(self) -> bool:
        """Whether the first table has finished the first round of a shoe, and no more."""
        table = self._records[0]
        return bool(table.rounds == 1 and table.shoe.round_start <= self._games_at(0)[0].burn_cards)

    @locked
    def view(self, index: int = 0) -> TableView:
        rules = self.settings_at(index).rules
        return view_of(self._records, index, self._seats_in_play(index), rules)
