"""A table of named players who share one shoe."""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from blackjack_env import events
from blackjack_env._support import checks
from blackjack_env._support.files import blamed_on
from blackjack_env.engine.policy import Policy, declared
from blackjack_env.engine.stacking import Stack
from blackjack_env.engine.tables import OneTable, fresh_seed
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
from blackjack_env.table.eyes import Eyes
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


class Table:
    """Up to seven players, in the order in which they act. Keywords are the environment's.

    `cards` are stacked on top of the first shoe. The rules' `other_players` take the first seats.
    With `hands`, each of the rest plays so many spots, and divides their money evenly among them.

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
        self.players = _checked_players(others, players, self.settings.hands)
        self.rounds = 0
        """Started so far."""
        self._table = OneTable(self.settings.changed(reward="payout", hands=1), 1)
        self._seed = fresh_seed() if seed is None else seed
        self._table.seed(self._seed)
        self._table.open_betting([player.money for player in self.players])
        self._eyes: dict[int, Eyes] = {}
        self._seated, self._names = list(self.players), [player.name for player in self.players]
        self._spots = list(self.players)
        """Whose each seat is, in this round."""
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
        least = self.settings.smallest_bet
        for player in [
            one for one in self._seated if one.money + LOOSE_CHANGE < least * self._hands_of(one)
        ]:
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
            taken = self._table.play(
                self._ask(self._spots[now.turn], now.turn) if now.seats[now.turn].bet else None
            )
            yield from narrator.move(taken, self._show_hands())
        yield from narrator.showdown()
        for player in self._seated:
            places = [place for place, owner in enumerate(self._spots) if owner is player]
            for place in places:
                yield from narrator.settlement(place)
            yield from _pay(player, [now.seats[place] for place in places])

    def _hands_of(self, player: Player) -> int:
        return self.settings.hands if self.players.index(player) >= self.rules.other_players else 1

    def _take_bets(self) -> Iterator[Event]:
        """Everyone chooses first, since a ramp may say how many seats its player takes."""
        self._spots, self._names, actions = [], [], []
        self._table.open_betting([one.money / self._hands_of(one) for one in self._seated])
        for place, player in enumerate(self._seated):
            player.hands, action = [], self._ask(player, place) or 0
            bet, eyes = self._table.bet(place, action), self._eyes.get(self.players.index(player))
            hands = (player.agent and eyes and eyes.hands()) or self._hands_of(player)
            waiting = sum(map(self._hands_of, self._seated[place + 1 :]))
            affordable = player.money / bet + LOOSE_CHANGE if bet else hands
            hands = max(int(min(hands, affordable, MAX_SEATS - len(self._spots) - waiting)), 1)
            name = player.name + "'s stand-in" * (bet == 0)
            self._names += [f"{name} ({at + 1})" for at in range(hands)] if hands > 1 else [name]
            self._spots += [player] * hands
            actions += [action] * hands
            yield from [events.BetPlaced(player.name, bet)] * (hands if bet else 1)
        self._table.open_betting([one.money / self._spots.count(one) for one in self._spots])
        for place, action in enumerate(actions):
            self._table.bet(place, action)

    def _ask(self, player: Player, place: int) -> int | None:
        if player.agent is None:
            return None
        viewer = self.players.index(player)
        with blamed_on(player.name):
            if viewer not in self._eyes or self._eyes[viewer].agent is not player.agent:
                self._eyes[viewer] = Eyes(
                    player.agent, self._table, self.settings, viewer, self._seed
                )
            return self._eyes[viewer].choose(place)

    def _show_hands(self) -> TableView:
        view = self._table.view()
        for player in self._seated:
            own = (
                seat for owner, seat in zip(self._spots, view.seats, strict=True) if owner is player
            )
            player.hands = [copy.copy(held.hand) for seat in own for held in seat.hands if seat.bet]
        return view


def _pay(player: Player, seats: list[SeatView]) -> Iterator[Event]:
    if seats[0].bet:
        player.money = sum(seat.money for seat in seats)
        for seat in (seat for seat in seats if seat.insured):
            yield events.InsuranceSettled(player.name, seat.bet * seat.insurance)
        yield events.Paid(player.name, sum(seat.bet * seat.result for seat in seats), player.money)


def _checked_players(
    others: list[Player], players: Sequence[Player], hands: int
) -> tuple[Player, ...]:
    if not isinstance(players, Sequence) or not all(isinstance(one, Player) for one in players):
        raise ValueError(f"players must be a list such as [Player('North')]; got {players!r}")
    everyone = (*others, *players)
    if not players or (taken := len(others) + hands * len(players)) > MAX_SEATS:
        raise ValueError(
            f"a table seats 1 to {MAX_SEATS}, other_players included; got {taken if players else 0}"
        )
    names = [events.DEALER, *(player.name for player in everyone)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"the name {repeated[0]!r} is taken; give each player their own")
    return everyone
