"""A table of named players who share one shoe."""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from blackjack_env import events
from blackjack_env.batches.card_order import Stack
from blackjack_env.batches.move_by_move import OneTable
from blackjack_env.batches.views import SeatView, TableView
from blackjack_env.events import Event
from blackjack_env.game.cards import Cards
from blackjack_env.game.descriptions import counts_in_words, other_player_names
from blackjack_env.game.hand import Hand
from blackjack_env.game.rules import Rules, RulesLike
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import FIRST_BET, MAX_SEATS, MONEY_TOLERANCE, Action, Phase
from blackjack_env.policies.contract import DeclaredPolicy, Policy, declared
from blackjack_env.render.scene import scene_of
from blackjack_env.render.text import RENDER_MODES, Frame, draw
from blackjack_env.solver.situations import side_bet_worth
from blackjack_env.support import checks
from blackjack_env.support.files import errors_prefixed
from blackjack_env.support.seeds import fresh_seed
from blackjack_env.table.narration import Narrator
from blackjack_env.table.seated_agent import SeatedAgent


@dataclass(eq=False)
class Player:
    """Someone at a `Table`."""

    name: str
    """Printable text, which nobody else at the table has."""
    money: float = 1000
    """In the units of the table's `bets`, updated after each round. It may be `math.inf`."""
    agent: Policy | DeclaredPolicy | None = None
    """Anything with `predict`. With None, they play basic strategy and bet the minimum."""
    hands: list[Hand] = field(default_factory=list, init=False)
    """Their hands in this round, or the last, in the order of play."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip() or not self.name.isprintable():
            raise ValueError(f"a player's name must be printable text; got {self.name!r}")
        if self.money != math.inf:
            self.money = checks.number("money", self.money, 0)
        if self.agent is not None:
            declared("agent", self.agent)


class _Spot(NamedTuple):
    """One seat in one round."""

    owner: Player
    name: str
    bet: float


class Table:
    """Up to seven players, in the order in which they act. Keywords are the environment's.

    Args:
        players: they sit after the rules' `other_players`. One who cannot cover a bet leaves.
        rules: anything that `Rules.of` takes.
        seed: decides every shoe, and the agents' random choices. By default it is a fresh one.
        cards: stacked on top of the first shoe, as in "T 9 6 Js".
        keywords: any rule or field of `Settings`, except those for episodes. With `hands`, each
            of `players` plays so many spots, and divides their money evenly among them.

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
        others = [Player(name, math.inf) for name in other_player_names(self.rules)]
        self.players = _checked_players(others, players, self.settings.hands)
        self.rounds = 0
        """The number of rounds started so far."""
        self._table = OneTable(self.settings.changed(reward="payout", hands=1), 1)
        self._seed = fresh_seed() if seed is None else seed
        self._table.seed(self._seed)
        self._table.open_betting([player.money for player in self.players])
        self._seated_agents: dict[int, SeatedAgent] = {}
        self._seated = list(self.players)
        self._spots = [_Spot(player, player.name, 0) for player in self.players]
        self._round: Iterator[Event] | None = None
        if cards is not None and (stack := Stack.from_options({"cards": cards}, self.rules)):
            self._table.arrange(stack)
        self._last_round = self._table.view()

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
        """`play`, with each event as a sentence."""
        return map(str, self.play(rounds))

    @property
    def running_count(self) -> float:
        """The table's `count`, over the cards shown since the shuffle."""
        return self._table.counts()[0]

    @property
    def true_count(self) -> float:
        """The running count for each unseen deck, rounded as the settings say."""
        return self._table.counts()[1]

    @property
    def unseen(self) -> tuple[int, ...]:
        """How many cards of each value, ace to ten, nobody has seen."""
        self._table.counts()  # shuffles the first shoe, if there is none yet
        return tuple(map(int, self._table.unseen[0]))

    @property
    def side_bet_worth(self) -> float:
        """Before the deal, what one stake on the side bet wins on average. It is 0 with no bet."""
        self._table.counts()
        return side_bet_worth(self._table)

    def render(self, mode: str = "ansi", show_count: bool = True) -> Frame:
        """The table as text ("ansi") or as a picture ("rgb_array")."""
        balanced = self.settings.count_system.balanced
        count = counts_in_words(*self._table.counts(), balanced) if show_count else ""
        view = self._table.view().as_shown(self._last_round)
        scene = scene_of(view, self.rules, self._names, count)
        return draw(scene, checks.one_of("mode", mode, RENDER_MODES))

    @property
    def _names(self) -> list[str]:
        return [spot.name for spot in self._spots]

    def _next_event(self, round_: Iterator[Event]) -> Event | None:
        """The round's next event. The round is dropped when it ends, or if an agent raises."""
        self._round = None
        if event := next(round_, None):
            self._round = round_
        return event

    def _play_round(self) -> Iterator[Event]:
        self._table.abandon_round()  # an agent's error may have left the last round unfinished
        for player in list(self._seated):
            smallest_stake = self.settings.smallest_bet * self._usual_hands(player)
            if player.money + MONEY_TOLERANCE < smallest_stake:
                self._seated.remove(player)
                yield events.Left(player.name)
        if not self._seated:
            return
        if self._table.needs_shuffle:
            self._table.shuffle()
            for seated in self._seated_agents.values():
                seated.forget()
            yield events.Shuffled()
        self.rounds += 1
        yield events.RoundStarted(self.rounds)
        yield from self._take_bets()

        self._table.deal()
        yield from self._take_side_bets()
        narrator = Narrator(self._show_hands(), self._names)
        yield from narrator.deal()
        while (now := narrator.table).phase != Phase.OVER:
            spot = self._spots[now.turn]
            own_places = self._places_of(spot.owner)
            action = self._ask(spot.owner, now.turn, own_places) if spot.bet else None
            taken = self._table.play(action)
            yield from narrator.move(taken, self._show_hands())
        yield from narrator.showdown()
        for player in self._seated:
            places = self._places_of(player)
            for place in places:
                yield from narrator.settlement(place)
            yield from _pay(player, [now.seats[place] for place in places], self.rules)

    def _places_of(self, player: Player) -> range:
        """A player's seats in this round, which lie side by side."""
        places = [place for place, spot in enumerate(self._spots) if spot.owner is player]
        return range(places[0], places[-1] + 1)

    def _usual_hands(self, player: Player) -> int:
        return self.settings.hands if self.players.index(player) >= self.rules.other_players else 1

    def _take_bets(self) -> Iterator[Event]:
        """Ask each player for a bet, and then give them their spots.

        Each bets from a single seat, since a ramp may choose the number of spots with the bet.
        """
        self._table.open_betting([one.money / self._usual_hands(one) for one in self._seated])
        spots: list[_Spot] = []
        for place, player in enumerate(self._seated):
            player.hands = []
            bet = self._table.bet(place, self._ask(player, place) or 0)
            kept_for_others = sum(map(self._usual_hands, self._seated[place + 1 :]))
            hands = min(self._hands_wanted(player, bet), MAX_SEATS - len(spots) - kept_for_others)
            spots += _spots_for(player, bet, hands)
            for _ in range(hands if bet else 1):
                yield events.BetPlaced(player.name, bet)

        self._spots = spots
        owners = [spot.owner for spot in spots]
        self._table.open_betting([owner.money / owners.count(owner) for owner in owners])
        for place, spot in enumerate(spots):
            self._table.bet(place, FIRST_BET + self.settings.bets.index(spot.bet))

    def _take_side_bets(self) -> Iterator[Event]:
        while (bet := self.rules.offered) and self._table.phase == Phase.SIDE_BET:
            spot = self._spots[place := self._table.turn]
            action = self._ask(spot.owner, place, self._places_of(spot.owner))
            if self._table.play(action) == Action.INSURE:
                yield events.SideBetPlaced(spot.name, bet.name, self.rules.side_stake)

    def _hands_wanted(self, player: Player, bet: float) -> int:
        """How many spots a player takes: their agent's choice or the usual, if they can pay."""
        chosen = (
            None
            if player.agent is None
            else self._seated_agents[self.players.index(player)].hands()
        )
        hands = chosen or self._usual_hands(player)
        affordable = player.money / bet + MONEY_TOLERANCE if bet else hands
        return max(int(min(hands, affordable)), 1)

    def _ask(self, player: Player, place: int, own_places: range | None = None) -> int | None:
        if player.agent is None:
            return None
        viewer = self.players.index(player)
        with errors_prefixed(player.name):
            if (
                viewer not in self._seated_agents
                or self._seated_agents[viewer].agent is not player.agent
            ):
                self._seated_agents[viewer] = SeatedAgent(
                    player.agent, self._table, self.settings, viewer, self._seed
                )
            return self._seated_agents[viewer].choose(place, own_places)

    def _show_hands(self) -> TableView:
        view = self._last_round = self._table.view()
        for player in self._seated:
            own = (view.seats[place] for place in self._places_of(player))
            player.hands = [copy.copy(held.hand) for seat in own if seat.bet for held in seat.hands]
        return view


def _spots_for(player: Player, bet: float, hands: int) -> list[_Spot]:
    name = player.name if bet else f"{player.name}'s stand-in"
    if hands == 1:
        return [_Spot(player, name, bet)]
    return [_Spot(player, f"{name} ({number})", bet) for number in range(1, hands + 1)]


def _pay(player: Player, seats: list[SeatView], rules: Rules) -> Iterator[Event]:
    if not seats[0].bet:
        return
    side_bets = [seat.side_bet for seat in seats if seat.side_bet]
    won = sum(seat.bet * seat.result for seat in seats) + sum(one.won for one in side_bets)
    player.money += won
    for seat in seats:
        if seat.insured:
            yield events.InsuranceSettled(player.name, seat.bet * seat.insurance)
    if bet := rules.offered:
        for one in side_bets:
            yield events.SideBetSettled(player.name, bet.name, one.pattern, one.won)
    yield events.Paid(player.name, won, player.money)


def _checked_players(
    others: list[Player], players: Sequence[Player], hands: int
) -> tuple[Player, ...]:
    if not isinstance(players, Sequence) or not all(isinstance(one, Player) for one in players):
        raise ValueError(f"players must be a list such as [Player('North')]; got {players!r}")
    everyone = (*others, *players)
    taken = len(others) + hands * len(players) if players else 0
    if not 1 <= taken <= MAX_SEATS:
        raise ValueError(f"a table seats 1 to {MAX_SEATS}, other_players included; got {taken}")
    names = [events.DEALER, *(player.name for player in everyone)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"the name {repeated[0]!r} is taken; give each player their own")
    return everyone
