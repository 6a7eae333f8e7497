"""Which seats are in a round, and which of them are the agent's.

The agent may play several seats at once. They are called its spots, and they share one bankroll.
"""

from blackjack_env.kernel.codes import Phase
from blackjack_env.kernel.compiler import inline, jit
from blackjack_env.kernel.state import Game, Table


@inline
def seats(table: Table, game: Game) -> int:
    """How many seats are dealt to. The agent's are those from `game.agent` up to this number."""
    return game.seats if game.seats == 1 else game.seats - table.spots_out


@inline
def spots(table: Table, game: Game) -> int:
    """How many spots the agent plays in this round: none, if it only watches the others."""
    return game.spots - table.spots_out


@inline
def place_in_view(table: Table, game: Game) -> int:
    """That of the agent's spot that must choose, or that chose last."""
    if game.spots == 1 or table.phase == Phase.BET:
        return int(game.agent)
    return min(max(int(table.turn), int(game.agent)), seats(table, game) - 1)


@inline
def result_of_all(table: Table, game: Game) -> float:
    """The sum of the results of the agent's spots, in units of the bet on one spot."""
    result = table.seats[game.agent].result
    for place in range(game.agent + 1, seats(table, game)):
        result += table.seats[place].result
    return result


@inline
def luck_of_all(table: Table, game: Game) -> float:
    """The sum of the luck of the agent's spots, in units of the bet on one spot."""
    luck = table.seats[game.agent].luck
    for place in range(game.agent + 1, seats(table, game)):
        luck += table.seats[place].luck
    return luck


@jit
def divide_money(table: Table, game: Game) -> None:
    """Before the deal, give each spot the first one's bet and an equal share of the bankroll."""
    first = table.seats[game.agent]
    money = first.money / spots(table, game)
    for place in range(game.agent, seats(table, game)):
        table.seats[place].bet, table.seats[place].money = first.bet, money


@jit
def pool_money(table: Table, game: Game) -> None:
    """After a round, add up the spots' money, so that each shows the whole bankroll again."""
    money = 0.0
    for place in range(game.agent, seats(table, game)):
        money += table.seats[place].money
    for place in range(game.agent, game.seats):
        table.seats[place].money = money
