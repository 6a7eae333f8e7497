"""One table, for front ends that ask every seat for its choices and show each move."""

from collections.abc import Sequence

from blackjack_env.batches.tables import Tables, locked
from blackjack_env.game.cards import Card
from blackjack_env.kernel import single_moves
from blackjack_env.kernel.codes import DEAL, Action, Phase
from blackjack_env.observation.sight import Sight
from blackjack_env.support.array_types import Bytes, Masks


class OneTable(Tables):
    """A table played one move at a time, where every seat's choices come from outside."""

    @locked
    def shuffle(self) -> None:
        single_moves.shuffle(self._records, self._games)

    @locked
    def counts(self) -> tuple[float, float]:
        """The running and true count."""
        if self._records["shoe"]["length"][0] == 0:
            self.shuffle()
        self.recount()
        return single_moves.counts(self._records, self._games)

    @locked
    def cards_to_come(self) -> Bytes:
        """The codes of the cards left in the shoe, from the top. It is a view of the shoe."""
        shoe = self._records[0].shoe
        while shoe.shuffled < shoe.length:
            single_moves.shuffle_ahead(self._records, self._games)
        return shoe.cards[shoe.dealt : shoe.length]

    @locked
    def deal_face_up(self) -> Card:
        if not len(self.cards_to_come()):
            raise IndexError("every card has been dealt; shuffle first")
        return Card.from_code(single_moves.deal_face_up(self._records, self._games))

    @locked
    def open_betting(self, money: Sequence[float]) -> None:
        """Seat a player with each of these amounts. If luck is measured, it is for every seat."""
        self._require(Phase.BET, Phase.OVER)
        self._games["seats"], self._games["agent"] = len(money), 0
        self._records["seats"]["money"][0, : len(money)] = money
        self._records["phase"] = Phase.BET.value

    @locked
    def bet(self, place: int, action: int) -> float:
        """Place a seat's bet, or the smallest if the action is illegal, and return the amount."""
        return float(single_moves.bet(self._records, self._games, place, action))

    @locked
    def deal(self) -> None:
        self._require(Phase.BET)
        single_moves.act(self._records, self._games, DEAL)

    @locked
    def play(self, action: int | None) -> Action:
        """Play for the seat whose turn it is, by basic strategy if None, and return the play."""
        self._require(Phase.SIDE_BET, Phase.EARLY_SURRENDER, Phase.INSURANCE, Phase.PLAY)
        basic = single_moves.basic_play(self._records, self._games)
        taken = self.play_taken(basic if action is None else action)
        single_moves.act(self._records, self._games, taken.value)
        return taken

    @locked
    def abandon_round(self) -> None:
        if self.phase not in (Phase.BET, Phase.OVER):
            single_moves.abandon_round(self._records, self._games)

    @locked
    def look(
        self, place: int, own_places: range | None = None, remember: bool = True
    ) -> tuple[Sight, Masks]:
        """What one seat sees, as a batch of one.

        Args:
            place: the seat.
            own_places: in a round, all the seats that its player has, if that is several.
            remember: whether the cards that are shown now are left out of the next look.
        """
        game, places = self._games[0], own_places or range(place, place + 1)
        game.agent, game.spots, game.seats = places.start, len(places), places.stop
        reported = [self._records[part]["reported"] for part in ("shoe", "side")]
        before = [one.copy() for one in reported]
        single_moves.look(self._records, self._games, place, self.observations[0], self.masks[0])
        if not remember:
            reported[0][:], reported[1][:] = before
        return Sight(self.observations.copy(), self.layout), self.masks.copy()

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

    def settled_on_the_side(self, place: int) -> tuple[float, float]:
        """The same for its side bet."""
        wager, side_bet = self._records[0].side.wagers[place], self._games[0].side_bet
        stake = side_bet.stake * wager.is_made
        return float(stake * side_bet.worths[wager.state]) + 0.0, float(stake * wager.luck)

    def _require(self, *phases: Phase) -> None:
        if self.phase not in phases:
            raise RuntimeError("this table is being played from two places at once; use one thread")
