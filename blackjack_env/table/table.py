"""A table of named players who share one shoe."""

import dataclasses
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
from blackjack_env.engine.policy import Asker, Policy, as_seen_by, checked_policy, seated
from blackjack_env.engine.stacking import Stack
from blackjack_env.engine.tables import Pit, fresh_seed, hashed
from blackjack_env.events import Event
from blackjack_env.game.cards import Cards
from blackjack_env.game.hand import Hand, hand_of
from blackjack_env.game.settings import Settings
from blackjack_env.kernel import single_moves, state
from blackjack_env.kernel.codes import DEAL, FIRST_BET, LOOSE_CHANGE, MAX_SEATS, Action, Job, Phase
from blackjack_env.render.scene import hands_at, scene_of
from blackjack_env.render.text import RENDER_MODES, draw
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
            checked_policy("agent", self.agent)


class _Eyes:
    """One agent's view of the table, with its own observation, count and memory."""

    def __init__(self, agent: Any, settings: Settings, viewer: int, seed: int) -> None:
        self.agent = agent
        own = seated(
            agent.seeded(hashed(seed, viewer)) if hasattr(agent, "seeded") else agent, settings
        )
        self.ask = Asker(own)
        self.pit = Pit(as_seen_by(own, settings), 1, Job.BET_AND_PLAY)
        self.pit.games["viewer"] = viewer
        self.forget()

    def forget(self) -> None:
        self.state, self.new_shoe = None, True

    def choose(self, tables: Any, place: int) -> int:
        pit = self.pit
        single_moves.look(tables, pit.games, place, pit.observations[0], pit.masks[0])
        starts = np.array([self.new_shoe])
        actions, self.state = self.ask(
            pit.observations.copy(), pit.masks.copy(), self.state, starts
        )
        self.new_shoe = False
        action = int(checked_actions(np.ravel(actions), 1, pit.choices)[0])
        if pit.settings.illegal == "raise" and not pit.masks[0, action]:
            raise ValueError(f"illegal action {pit.action_name(action)}")
        return action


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
        rules: Any = None,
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
        self._pit = Pit(dataclasses.replace(self.settings, reward="payout"), 1, Job.BET_AND_PLAY)
        self._seed = fresh_seed() if seed is None else seed
        self._pit.seed(self._seed)
        self._eyes: dict[int, _Eyes] = {}
        self._seated, self._names = list(self.players), [player.name for player in self.players]
        self._round: Iterator[Event] | None = None
        if cards is not None and (stack := Stack.from_options({"cards": cards}, self.rules)):
            stack.arrange(self._pit.tables, self._pit.games)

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
        return self._counts()[0]

    @property
    def true_count(self) -> float:
        return self._counts()[1]

    def render(self, mode: str = "ansi", show_count: bool = True) -> Any:
        """The table as text ("ansi") or as a picture ("rgb_array")."""
        counts = self._counts() if show_count else None
        scene = scene_of(self._table, self.rules, self._names, counts)
        return draw(scene, checks.one_of("mode", mode, RENDER_MODES))

    @property
    def _table(self) -> state.Table:
        return self._pit.tables[0]  # type: ignore[no-any-return]

    def _next_event(self, round_: Iterator[Event]) -> Event | None:
        """The round is done with when it ends, and also if an agent raises an error in it."""
        self._round = None
        if event := next(round_, None):
            self._round = round_
        return event

    def _counts(self) -> tuple[float, float]:
        if self._table.shoe.length == 0:
            single_moves.shuffle(self._pit.tables, self._pit.games)
        single_moves.recount(self._pit.tables, self._pit.games)
        return single_moves.counts(self._pit.tables, self._pit.games)

    def _play_round(self) -> Iterator[Event]:
        table, tables, games = self._table, self._pit.tables, self._pit.games
        if Phase.BET < table.phase < Phase.OVER:  # an agent raised an error in the last round
            single_moves.abandon_round(tables, games)
        for player in [
            one for one in self._seated if one.money + LOOSE_CHANGE < self.settings.smallest_bet
        ]:
            self._seated.remove(player)
            yield events.Left(player.name)
        if not self._seated:
            return
        if table.shoe.finished:
            single_moves.shuffle(tables, games)
            for eyes in self._eyes.values():
                eyes.forget()
            yield events.Shuffled()
        self.rounds += 1
        yield events.RoundStarted(self.rounds)
        yield from self._take_bets()

        single_moves.act(tables, games, DEAL)
        narrator = Narrator(table, self._names)
        self._show_hands()
        yield from narrator.deal()
        while table.phase != Phase.OVER:
            place, phase = int(table.turn), table.phase
            seat = table.seats[place]
            index = int(seat.current)
            before = hand_of(seat.hands[index])
            action = self._ask(place) if seat.bet else None
            action = single_moves.act(
                tables, games, single_moves.basic_play(tables, games) if action is None else action
            )
            self._show_hands()
            yield from narrator.move(place, index, before, Action(action), phase)
        yield from narrator.showdown()
        for place in range(len(self._seated)):
            yield from narrator.settlement(place)
            yield from self._pay(place)

    def _take_bets(self) -> Iterator[Event]:
        table, bets = self._table, self.settings.bets
        table.phase = Phase.BET
        self._pit.games["seats"] = len(self._seated)
        self._names = [player.name for player in self._seated]
        for place, player in enumerate(self._seated):
            seat = table.seats[place]
            seat.money, player.hands = player.money, []
            choice = (self._ask(place) or 0) - FIRST_BET
            legal = choice >= 0 and bets[choice] <= player.money + LOOSE_CHANGE
            seat.bet = bets[choice] if legal else self.settings.smallest_bet
            if seat.bet == 0:
                self._names[place] += "'s stand-in"
            yield events.BetPlaced(player.name, float(seat.bet))

    def _ask(self, place: int) -> int | None:
        player = self._seated[place]
        if player.agent is None:
            return None
        viewer = self.players.index(player)
        with blamed_on(player.name):
            if viewer not in self._eyes or self._eyes[viewer].agent is not player.agent:
                self._eyes[viewer] = _Eyes(player.agent, self.settings, viewer, self._seed)
            return self._eyes[viewer].choose(self._pit.tables, place)

    def _show_hands(self) -> None:
        for place, player in enumerate(self._seated):
            seat = self._table.seats[place]
            player.hands = hands_at(seat, self.rules) if seat.bet else []

    def _pay(self, place: int) -> Iterator[Event]:
        player, seat = self._seated[place], self._table.seats[place]
        if seat.bet:
            player.money = float(seat.money)
            if seat.insured:
                insurance = float(seat.bet * single_moves.insurance_result(self._pit.tables, place))
                yield events.InsuranceSettled(player.name, insurance)
            yield events.Paid(player.name, float(seat.bet * seat.result), player.money)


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
