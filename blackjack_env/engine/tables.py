"""Tables that share one game. Outside the kernel, only this module knows a table's record."""

import functools
import secrets
import struct
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blackjack_env._support import checks
from blackjack_env.engine.game_record import new_game
from blackjack_env.engine.layouts import Layout
from blackjack_env.engine.observation import Flags, Integers, Observations
from blackjack_env.engine.policy import CompiledLoop
from blackjack_env.engine.stacking import Stack
from blackjack_env.engine.views import HandView, Outcome, SeatView, TableView
from blackjack_env.game.cards import Card
from blackjack_env.game.hand import Hand
from blackjack_env.game.settings import Settings
from blackjack_env.kernel import bulk, single_moves, state, step
from blackjack_env.kernel.codes import (
    CARD_VALUES,
    DEAL,
    DECK,
    FIRST_BET,
    LOOK,
    MAX_BETS,
    RESET,
    SKIP,
    Action,
    Job,
    Phase,
    Status,
)
from blackjack_env.kernel.compiler import bound
from blackjack_env.kernel.observe import Masks
from blackjack_env.kernel.records import Records, allocate, as_records, dtype_of
from blackjack_env.kernel.state import VALUES, Bytes, Game, RoundLog, Shorts, StepResult, Strategy

Method = TypeVar("Method", bound=Callable[..., Any])

STATE_VERSION = 1
"""Of what `Tables.saved` gives. Raise it when the records' layout or meaning changes."""

SHOES_APART = 2**32
"""A seed names an endless row of shoes. Table `i` starts at shoe `i * SHOES_APART`."""
V1_SHOES = 2**61
"""Where -v1's start: beyond any that an evaluation reaches, and before those that fit ramps."""

_PLAIN_RESULT = struct.Struct("".join(dtype_of(StepResult)[name].char for name in Outcome._fields))
_Stepped = tuple[Observations, Masks, tuple[Any, ...]]
"""Copies of one table's observation and mask, and its `Outcome` as plain values."""


def derive_seed(seed: int, *purpose: int) -> int:
    """64 well-mixed bits from a seed. Different purposes give unrelated results."""
    sequence = np.random.SeedSequence(checks.whole_number("seed", seed, 0), spawn_key=purpose)
    return int(sequence.generate_state(1, np.uint64)[0])


def fresh_seed() -> int:
    return secrets.randbits(63)


def _outcome_of(results: Records[StepResult]) -> Outcome:
    return Outcome(*(results[name] for name in Outcome._fields))


def _locked(method: Method) -> Method:
    """The kernel frees the GIL and checks nothing, so threads must take turns."""

    @functools.wraps(method)
    def in_turn(tables: "Tables", /, *arguments: Any, **keywords: Any) -> Any:
        with tables._lock:
            return method(tables, *arguments, **keywords)

    return cast(Method, in_turn)


class Tables:
    """`reset` and `step` refill `observations`, `masks` and `outcome`, a row for each table.

    `tables` is how many, or other Tables. Then these are the same tables and shoes, as one more
    `viewer` meets them, who may have another observation, count, job or `version`.
    """

    def __init__(
        self,
        settings: Settings,
        tables: "int | Tables",
        job: Job = Job.BET_AND_PLAY,
        strategy: Records[Strategy] | None = None,
        viewer: int = 0,
        version: int = 0,
    ) -> None:
        self.settings = settings
        self.choices = FIRST_BET if job == Job.PLAY else settings.actions
        self._records: Records[state.Table] = (
            tables._records if isinstance(tables, Tables) else allocate(state.Table, tables)
        )
        self._lock: threading.RLock = (
            tables._lock if isinstance(tables, Tables) else threading.RLock()
        )
        self._games = new_game(settings, job, version, strategy)
        self._games[0].viewer = viewer
        self._actions = np.zeros(len(self), np.int64)
        self._results = allocate(StepResult, len(self))
        self.observations = np.zeros((len(self), Layout.of(settings, version).width), np.float32)
        self.masks = np.zeros((len(self), self.choices), np.int8)
        self.outcome = _outcome_of(self._results)

    def __len__(self) -> int:
        return len(self._records)

    def __getstate__(self) -> dict[str, Any]:
        unpicklable = "_lock", "_run_kernel", "step_only_table"
        return {name: value for name, value in vars(self).items() if name not in unpicklable}

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        vars(self).update(pickled, _lock=threading.RLock())
        for name, record in (("_records", state.Table), ("_games", Game), ("_results", StepResult)):
            setattr(self, name, as_records(record, pickled[name]))
        self.outcome = _outcome_of(self._results)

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
        return self._bind_kernel()

    @_locked
    def seed(
        self,
        seed: int | Sequence[int],
        first_shoes: ArrayLike | None = None,
        offset: int = 0,
        which: Flags | None = None,
    ) -> None:
        """Clear the tables, or those flagged.

        One seed for all gives each its own shoes; a list seeds each alone.
        """
        alone = isinstance(seed, Sequence)
        keys = (
            [derive_seed(one) for one in seed]
            if isinstance(seed, Sequence)
            else [derive_seed(seed)]
        )
        numbers = 0 if alone else SHOES_APART * np.arange(len(self))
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

    @_locked
    def reset(self, which: Flags | None = None, stack: Stack | None = None) -> None:
        """Start an episode at every table, or at those flagged."""
        if stack:
            for index in range(len(self)) if which is None else np.flatnonzero(which):
                self.arrange(stack, int(index))
        self._actions.fill(RESET)
        if which is not None:
            self._actions[~which] = SKIP
        self._run_kernel()

    @_locked
    def step(self, actions: Integers) -> None:
        """Take a checked action, or SKIP, at each table."""
        self._actions[:] = actions
        if self.settings.illegal == "raise":
            self.refuse_illegal(actions)
        self._run_kernel()

    @functools.cached_property
    def step_only_table(self) -> Callable[[int], _Stepped]:
        """Takes a checked action, or RESET.

        The kernel is a tenth of such a step and Python the rest, so nothing is looked up twice.
        """
        actions, run, result = self._actions, self._run_kernel, self._results.view(np.uint8).data
        acquire, release, unpack = self._lock.acquire, self._lock.release, _PLAIN_RESULT.unpack
        slot, observation, mask = actions.data, self.observations[0], self.masks[0]
        refuse = self.settings.illegal == "raise" and self.refuse_illegal

        def step_once(action: int) -> _Stepped:
            acquire()
            try:
                slot[0] = action
                if refuse:
                    refuse(actions)
                run()
                return observation.copy(), mask.copy(), unpack(result)
            finally:
                release()

        return step_once

    def refuse_illegal(self, actions: Integers) -> None:
        def name(action: int) -> str:
            bets = self.settings.bets
            return Action(action).name if action < FIRST_BET else f"bet {bets[action - FIRST_BET]}"

        acting = np.flatnonzero((actions >= 0) & (self.phases != Phase.OVER))
        actions = np.where(
            actions < FIRST_BET, actions, FIRST_BET + (actions - FIRST_BET) % MAX_BETS
        )
        for index in acting[self.masks[acting, actions[acting]] == 0]:
            legal = ", ".join(map(name, self.masks[index].nonzero()[0]))
            raise ValueError(f"illegal action {name(actions[index])}; the mask allows {legal}")

    def play_taken(self, action: int, index: int = 0) -> Action:
        """The play that a table would make of this action: its fallback, if it is illegal."""
        return Action(single_moves.or_fallback(int(action), int(self._records["legal"][index])))

    @_locked
    def recount(self) -> None:
        """Switch the running counts to this viewer's system."""
        single_moves.recount(self._records, self._games)

    @_locked
    def look_over(self, owner: "Tables") -> None:
        """As one more viewer of `owner`'s tables, refill `observations` and `masks`."""
        recounts = self.settings.count != owner.settings.count
        if recounts:
            self.recount()
        self._actions.fill(LOOK)
        self._run_kernel()
        if recounts:
            owner.recount()

    @_locked
    def copy_for(self, settings: Settings, version: int) -> "Tables":
        """A copy of the tables as they stand, seen by a newcomer who is told of every card gone."""
        copy = Tables(settings, len(self), Job(self._games[0].job), viewer=1, version=version)
        copy._records.view(np.uint8)[:] = self._records.view(np.uint8)
        copy._records["shoe"]["reported"] = 0
        copy.recount()
        copy.look_over(copy)
        return copy

    @_locked
    def shuffle_unseen(self, random: np.random.Generator) -> None:
        """Deal every card that nobody has seen afresh: the hole card, the shoe and the burnt."""
        for index, table in enumerate(self._records):
            shoe, cards = table.shoe, table.shoe.cards[: table.shoe.length]
            face_down = [
                place
                for card in np.flatnonzero(shoe.face_down)
                for place in np.flatnonzero(cards == card)[: shoe.face_down[card]]
            ]
            places = [*face_down, *range(shoe.dealt, shoe.length)]
            if table.hole_down:
                places.append(shoe.round_start + 2 * self._seats_in_play(index) + 1)
            unseen = random.permutation(cards[places])
            if table.hole_down:
                hole = random.choice(np.flatnonzero(CARD_VALUES[unseen] != table.ruled_out))
                table.hole = unseen[hole]
                unseen = np.append(random.permutation(np.delete(unseen, hole)), table.hole)
            cards[places] = unseen
            buried = np.bincount(CARD_VALUES[unseen[: int(shoe.buried_size)]], minlength=VALUES)
            shoe.pool[:], shoe.buried[:] = shoe.pool + shoe.buried - buried, buried
            shoe.face_down[:] = np.bincount(unseen[: len(face_down)], minlength=DECK)
            shoe.shuffled, shoe.random = shoe.length, random.integers(2**64, dtype=np.uint64)

    @_locked
    def arrange(self, stack: Stack, index: int = 0) -> None:
        """Start a new shoe at one table, in the stack's order."""
        records, games = self._records[index : index + 1], self._games_at(index)
        table, shoe, game = records[0], records[0].shoe, games[0]
        burn_cards, game.burn_cards = game.burn_cards, 0
        single_moves.shuffle(records, games)
        game.burn_cards = burn_cards
        table.phase, table.hole_down = Phase.BET, False

        gone, to_come = stack.order(shoe.random, burn_cards)
        shoe.cards[: shoe.length] = [*gone, *to_come]
        shoe.shuffled = len(gone) + len(stack.on_top)
        if stack.beneath is None:
            shoe.dealt, shoe.face_down[:] = len(gone), np.bincount(gone, minlength=DECK)
        else:
            for _ in gone:
                single_moves.deal_face_up(records, games)

    def finished_rounds(self, which: Integers) -> Records[RoundLog]:
        """The rounds that the last step ended at these tables."""
        log = allocate(RoundLog, len(which))
        bulk.log_rounds(self._records, self._games, which, log)
        return log

    def simulate(self, rounds: int, unseen: Shorts | None = None) -> Records[RoundLog]:
        """The game's strategy, playing on at the first table. `unseen` gets each round's shoe."""
        log = as_records(RoundLog, np.empty(rounds, dtype_of(RoundLog)))
        no_rows = np.zeros((0, 10), np.int16)
        bulk.simulate(self._records, self._games, log, no_rows if unseen is None else unseen)
        return log

    def played_by(self, loop: CompiledLoop, rounds: int) -> Records[RoundLog]:
        """The rounds that a compiled agent plays at the only table."""
        self.reset()
        loop(self._arrays, log := allocate(RoundLog, rounds))
        return log

    def saved(self) -> list[Bytes]:
        """Views of all that changes in play. Write into them to restore it."""
        return [one.view(np.uint8) for one in (self._records, self.observations, self.masks)]

    @property
    def phases(self) -> Integers:
        return self._records["phase"]

    @property
    def bets(self) -> NDArray[np.float64]:
        """The agent's, in the round under way."""
        return self._records["seats"]["bet"][:, self._games[0].agent]

    @property
    def shoe_numbers(self) -> Integers:
        return self._records["shoe"]["number"]

    @property
    def unseen(self) -> NDArray[np.float64]:
        """The cards of each value, ace to ten."""
        shoes = self._records["shoe"]
        return np.asarray(shoes["pool"][:, 1:11] + shoes["buried"][:, 1:11])

    @property
    def needs_shuffle(self) -> bool:
        """Of the first table, as is `rounds`."""
        return bool(self._records["shoe"]["finished"][0])

    @property
    def rounds(self) -> int:
        """Finished in this episode."""
        return int(self._records[0].rounds)

    @_locked
    def view(self, index: int = 0) -> TableView:
        table, natural = self._records[index], self.settings_at(index).rules.natural

        def hand(record: state.Hand, natural: str = "any", split: bool = False) -> HandView:
            cards = map(Card.from_code, record.cards[: record.length])
            held = Hand(cards, natural=natural, from_split=split)
            return HandView(
                held, Status(record.status), bool(record.stake == 2), float(record.result)
            )

        def seat(place: int) -> SeatView:
            own = table.seats[place]
            return SeatView(
                [hand(one, natural, own.hands_held > 1) for one in own.hands[: own.hands_held]],
                *(int(own.current), float(own.bet), float(own.money), bool(own.insured)),
                single_moves.insurance_result(self._records, index, place),
                float(own.result),
            )

        seats, shoe = [seat(place) for place in range(self._seats_in_play(index))], table.shoe
        dealer, dealt = hand(table.dealer).hand, float(shoe.dealt / max(shoe.length, 1))
        return TableView(
            Phase(table.phase), int(table.turn), dealer, seats, dealt, bool(shoe.ran_dry)
        )


class MixedTables(Tables):
    """Tables in equal runs, each run with its own rules. `settings` are the first run's."""

    def __init__(self, runs: Sequence[Settings], size: int, job: Job, version: int) -> None:
        super().__init__(runs[0], size, job, version=version)
        self._runs, self._run_length = runs, size // len(runs)
        games = {settings: new_game(settings, job, version) for settings in set(runs)}
        self._games_of_runs = [games[settings] for settings in runs]

    def settings_at(self, index: int) -> Settings:
        return self._runs[index // self._run_length]

    def _games_at(self, index: int) -> Records[Game]:
        return self._games_of_runs[index // self._run_length]

    def _bind_kernel(self) -> Callable[[], None]:
        records, _, *others = self._arrays
        steps = []
        for first in range(0, len(self), self._run_length):
            run = slice(first, first + self._run_length)
            own = (array[run] for array in cast(list[Any], others))
            steps.append(bound(step.step, records[run], self._games_at(first), *own))

        def step_each_run() -> None:
            for step_one_run in steps:
                step_one_run()

        return step_each_run


class OneTable(Tables):
    """A table played one move at a time, where every seat's choices come from outside."""

    @_locked
    def shuffle(self) -> None:
        single_moves.shuffle(self._records, self._games)

    @_locked
    def counts(self) -> tuple[float, float]:
        """The running and true count."""
        if self._records["shoe"]["length"][0] == 0:
            self.shuffle()
        self.recount()
        return single_moves.counts(self._records, self._games)

    @_locked
    def cards_to_come(self) -> Bytes:
        """A view of their codes, from the top."""
        shoe = self._records[0].shoe
        while shoe.shuffled < shoe.length:
            single_moves.shuffle_ahead(self._records, self._games)
        return shoe.cards[shoe.dealt : shoe.length]

    @_locked
    def deal_face_up(self) -> Card:
        if not len(self.cards_to_come()):
            raise IndexError("every card has been dealt; shuffle first")
        return Card.from_code(single_moves.deal_face_up(self._records, self._games))

    @_locked
    def open_betting(self, money: Sequence[float]) -> None:
        """Seat a player with each of these amounts. If luck is measured, it is for every seat."""
        self._require(Phase.BET, Phase.OVER)
        self._games["seats"], self._games["agent"] = len(money), 0
        self._records["seats"]["money"][0, : len(money)] = money
        self._records["phase"] = Phase.BET.value

    @_locked
    def bet(self, place: int, action: int) -> float:
        """Returns the amount, which is the smallest if the action is illegal."""
        return float(single_moves.bet(self._records, self._games, place, action))

    @_locked
    def deal(self) -> None:
        self._require(Phase.BET)
        single_moves.act(self._records, self._games, DEAL)

    @_locked
    def play(self, action: int | None) -> Action:
        """For the seat whose turn it is, by basic strategy if None. Returns the play taken."""
        self._require(Phase.EARLY_SURRENDER, Phase.INSURANCE, Phase.PLAY)
        basic = single_moves.basic_play(self._records, self._games)
        taken = self.play_taken(basic if action is None else action)
        single_moves.act(self._records, self._games, taken.value)
        return taken

    @_locked
    def abandon_round(self) -> None:
        if Phase.BET < self.phase < Phase.OVER:
            single_moves.abandon_round(self._records, self._games)

    @_locked
    def look(self, place: int, remember: bool = True) -> tuple[Observations, Masks]:
        """From one seat, as a batch of one. Cards that it does not `remember` are shown again."""
        reported = self._records["shoe"]["reported"]
        before = reported.copy()
        single_moves.look(self._records, self._games, place, self.observations[0], self.masks[0])
        if not remember:
            reported[:] = before
        return self.observations.copy(), self.masks.copy()

    @property
    def turn(self) -> int:
        return int(self._records["turn"][0])

    @property
    def phase(self) -> int:
        return int(self.phases[0])

    def settled(self, place: int) -> tuple[float, float]:
        """A seat's payout in the round that is over, and the luck in that."""
        seats = self._records["seats"]
        bet, result, luck = (seats[name].item(place) for name in ("bet", "result", "luck"))
        return bet * result + 0.0, bet * luck

    def _require(self, *phases: Phase) -> None:
        if self.phase not in phases:
            raise RuntimeError("this table is being played from two places at once; use one thread")
