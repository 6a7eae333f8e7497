"""A table of named players who share one shoe."""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from blackjack_env import events
from blackjack_env._support import checks
from blackjack_env._support.files import blamed_on
from blackjack_env.engine.actions import checked_actions
from blackjack_env.engine.policy import Guest, Policy, as_seen_by, declared
from blackjack_env.engine.stacking import Stack
from blackjack_env.engine.tables import OneTable, fresh_seed, hashed
from blackjack_env.engine.views import SeatView, TableView
from blackjack_env.events import Event
from blackjack_env.game.cards import Cards
from blackjack_env.game.hand import Hand
from blackjack_env.game.rules import RulesLike
from blackjack_env.game.settings import Settings
from blackjack_env.game.wording import counts_in_words
from blackjack_env.kernel.codes import LOOSE_CHANGE, MAX_SEATS, Phase
from blackjack_env.render.scene import scene_of
from blackjack_env.render.text import RENDER_MODES, Frame, draw
from blackjack_env.table.narration import Narrator


@dataclass(eq=False)
class Player:
    """Someone at a Table. With no agent, they play basic strategy and bet the minimum."""

    name: str
    money: float = 1000
    agent: Policy | None = None
    hands: list[Hand] = field(default_factory=list, init=False)
    """In this round, or the last."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip() or not self.name.isprintable():
            raise ValueError(f"a player's name must be printable text; got {self.name!r}")
        if self.money != math.inf:
            self.money = checks.number("money", self.money, 0)
        if self.agent is not None:
            declared("agent", self.agent)


class _Eyes:
    """One agent's view of the table, with its own observation, count and memory."""

    def __init__(
        self, agent: Policy, table: OneTable, settings: Settings, viewer: int, seed: int
    ) -> None:
        self.agent = agent
        self._own = Guest(agent).seeded(hashed(seed, viewer)).seated(settings)
        view, version = as_seen_by(self._own, settings), self._own.env_version or 0
        self._table = OneTable(view, table, viewer=viewer, version=version)
        self.forget()

    def forget(self) -> None:
        self.state, self.new_shoe = None, True

    def choose(self, place: int) -> int:
        (seen, mask), starts = self._table.look(place), np.array([self.new_shoe])
        answer, self.state = self._own.predict(seen, self.state, starts, True, mask)
        self.new_shoe = False
        actions = checked_actions(np.ravel(answer), 1, self._table.choices)
        if self._table.settings.illegal == "raise":
            self._table.refuse_illegal(actions)
        return int(actions[0])


class Table:
    """Up to seven players, in the order in which they act. Keywords are the environment's.

    `cards` are stacked on top of the first shoe. The rules' `other_players` take the first seats.

    >>> table = Table([Player("North")], cards="Th 9s Qd 8c")
    >>> print(*table.narrate(rounds=1), sep="\\n")
    Round 1
    North bets 1
    North is dealt the 10 of Hearts and the Queen of Diamonds, for 20
    Dealer shows the 9 of Spades
    North stays with 20
    Dealer turns over the 8 of Clubs, for 17
    Dealer stays with 17
    North's 20 points beat the dealer's 17
    North wins 1 and has 1,001
    """

    def __init__(
        self,
        players: Sequence[Player],
        rules: RulesLike = None,
        *,
        seed: int | None = None,
        cards: Cards | None = None,
        **keywords: Any,
    ) -> None:
        self.settings = Settings().changed(rules=rules, **keywords)
        if self.settings.episode != "round":
            raise ValueError("a Table has no episodes; give each Player money instead")
        self.rules = self.settings.rules
        others = [Player(f"Seat {at + 1}", math.inf) for at in range(self.rules.other_players)]
        self.players = _checked_players(others, players)
        self.rounds = 0
        """Started so far."""
        self._table = OneTable(self.settings.changed(reward="payout"), 1)
        self._seed = fresh_seed() if seed is None else seed
        self._table.seed(self._seed)
        self._table.open_betting([player.money for player in self.players])
        self._eyes: dict[int, _Eyes] = {}
        self._seated, self._names = list(self.players), [player.name for player in self.players]
        self._round: Iterator[Event] | None = None
        if cards is not None and (stack := Stack.from_options({"cards": cards}, self.rules)):
            self._table.arrange(stack)

    def play(self, rounds: int | None = 1) -> Iterator[Event]:
        """The events of so many rounds, or with None, until nobody can bet.

        A round that an earlier call left part-way is finished first, and counts as one.
        """
        limit = None if rounds is None else checks.whole_number("rounds", rounds, 0)
        for _ in itertools.islice(itertools.count(), limit):
            if self._round is None and not self._seated:
                return
            self._round = self._round or self._play_round()
            while event := self._next_event(self._round):
                yield event

    def narrate(self, rounds: int | None = 1) -> Iterator[str]:
        return map(str, self.play(rounds))

    @property
    def running_count(self) -> float:
        return self._table.counts()[0]

    @property
    def true_count(self) -> float:
        return self._table.counts()[1]

    @property
    def unseen(self) -> tuple[int, ...]:
        """How many cards of each value, ace to ten, nobody has seen."""
        self._table.counts()  # which starts the first shoe
        return tuple(map(int, self._table.unseen[0]))

    def render(self, mode: str = "ansi", show_count: bool = True) -> Frame:
        """The table as text ("ansi") or as a picture ("rgb_array")."""
        balanced = self.settings.count_system.balanced
        count = counts_in_words(*self._table.counts(), balanced) if show_count else ""
        scene = scene_of(self._table.view(), self.rules, self._names, count)
        return draw(scene, checks.one_of("mode", mode, RENDER_MODES))

    def _next_event(self, round_: Iterator[Event]) -> Event | None:
        """The round is done with when it ends, and also if an agent raises an error in it."""
        self._round = None
        if event := next(round_, None):
            self._round = round_
        return event

    def _play_round(self) -> Iterator[Event]:
        self._table.abandon_round()  # if an agent raised an error in the last
        least = self.settings.smallest_bet - LOOSE_CHANGE
        for player in [one for one in self._seated if one.money < least]:
            self._seated.remove(player)
            yield events.Left(player.name)
        if not self._seated:
            return
        if self._table.needs_shuffle:
            self._table.shuffle()
            for eyes in self._eyes.values():
                eyes.forget()
            yield events.Shuffled()
        self.rounds += 1
        yield events.RoundStarted(self.rounds)
        yield from self._take_bets()

        self._table.deal()
        narrator = Narrator(self._show_hands(), self._names)
        yield from narrator.deal()
        while (now := narrator.table).phase != Phase.OVER:
            taken = self._table.play(self._ask(now.turn) if now.seats[now.turn].bet else None)
            yield from narrator.move(taken, self._show_hands())
        yield from narrator.showdown()
        for place, seat in enumerate(now.seats):
            yield from narrator.settlement(place)
            yield from _pay(self._seated[place], seat)

    def _take_bets(self) -> Iterator[Event]:
        self._table.open_betting([player.money for player in self._seated])
        self._names = [player.name for player in self._seated]
        for place, player in enumerate(self._seated):
            player.hands = []
            bet = self._table.bet(place, self._ask(place) or 0)
            self._names[place] += "'s stand-in" * (bet == 0)
            yield events.BetPlaced(player.name, bet)

    def _ask(self, place: int) -> int | None:
        player = self._seated[place]
        if player.agent is None:
            return None
        viewer = self.players.index(player)
        with blamed_on(player.name):
            if viewer not in self._eyes or self._eyes[viewer].agent is not player.agent:
                self._eyes[viewer] = _Eyes(
                    player.agent, self._table, self.settings, viewer, self._seed
                )
            return self._eyes[viewer].choose(place)

    def _show_hands(self) -> TableView:
        view = self._table.view()
        for player, seat in zip(self._seated, view.seats, strict=True):
            player.hands = [copy.copy(held.hand) for held in seat.hands if seat.bet]
        return view


def _pay(player: Player, seat: SeatView) -> Iterator[Event]:
    if seat.bet:
        player.money = seat.money
        if seat.insured:
            yield events.InsuranceSettled(player.name, seat.bet * seat.insurance)
        yield events.Paid(player.name, seat.bet * seat.result, player.money)


def _checked_players(others: list[Player], players: Sequence[Player]) -> tuple[Player, ...]:
    if not isinstance(players, Sequence) or not all(isinstance(one, Player) for one in players):
        raise ValueError(f"players must be a list such as [Player('North')]; got {players!r}")
    everyone = (*others, *players)
    if not players or len(everyone) > MAX_SEATS:
        raise ValueError(
            f"a table seats 1 to {MAX_SEATS}, other_players included; got {len(everyone)}"
        )
    names = [events.DEALER, *(player.name for player in everyone)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"the name {repeated[0]!r} is taken; give each player their own")
    return everyone
