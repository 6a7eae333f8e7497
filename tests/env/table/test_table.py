"""Cards, hands, shoes and the narrated table."""

import copy
import pickle

import gymnasium as gym
import pytest

from blackjack_agents import Agent, load
from blackjack_env import Deck, Hand, Player, Settings, Shoe, Table
from tests.helpers import BET, FULL, PLAY


class Script:
    def __init__(self, *actions):
        self.actions = iter(actions)

    def predict(self, observation, **_):
        return next(self.actions), None


def test_a_deck_deals_each_card_once():
    deck = Deck()
    in_order = list(deck)
    deck.shuffle(seed=1)
    dealt = [deck.deal() for _ in range(52)]
    assert sorted(set(dealt)) == in_order != dealt
    with pytest.raises(IndexError, match="shuffle first"):
        deck.deal()


def test_a_shoe_deals_what_the_environment_does():
    first, upcard, second = list(Shoe(seed=4))[:3]
    env = gym.make(PLAY)
    seen = env.decode(env.reset(seed=4)[0])
    assert (seen["total"], seen["upcard"]) == (Hand([first, second]).total, upcard.value)


def test_narration():
    players = [Player("North", 10, load("dealer")), Player("South", 10, load("dealer"))]
    table = Table(players, cards="9c Tc 9s 4d 7d 8d 3h 4h")
    assert list(table.narrate()) == [
        "Round 1",
        "North bets 1",
        "South bets 1",
        "North is dealt the 9 of Clubs and the 4 of Diamonds, for 13",
        "South is dealt the 10 of Clubs and the 7 of Diamonds, for 17",
        "Dealer shows the 9 of Spades",
        "North hits with 13, dealt the 3 of Hearts",
        "North hits with 16, dealt the 4 of Hearts",
        "North stays with 20",
        "South stays with 17",
        "Dealer turns over the 8 of Diamonds, for 17",
        "Dealer stays with 17",
        "North's 20 points beat the dealer's 17",
        "North wins 1 and has 11",
        "South tied the dealer with 17 points",
        "South breaks even and has 10",
    ]
    assert [hand.total for hand in players[0].hands] == [20]


def test_narration_of_insurance_a_split_and_a_double():
    table = Table([Player("Ann", 20, Script(8, 5, 3, 2, 1))], cards="8c Ac 8d 5c 3c 9c 7c Kc Kd 6c")
    assert list(table.narrate())[4:] == [
        "Ann takes insurance",
        "Ann splits the 8 of Clubs and the 8 of Diamonds",
        "Ann is dealt the 3 of Clubs, for 11",
        "Ann doubles with 11, dealt the 9 of Clubs",
        "Ann stays with 20",
        "Ann is dealt the 7 of Clubs, for 15",
        "Ann hits with 15, dealt the King of Clubs",
        "Ann busts with 25",
        "Dealer turns over the 5 of Clubs, for 16",
        "Dealer hits with 16, dealt the King of Diamonds",
        "Dealer hits with 16, dealt the 6 of Clubs",
        "Dealer busts with 22",
        "Ann's 20 points beat the dealer's bust",
        "Ann's insurance loses 1",
        "Ann wins 1 and has 21",
    ]


def test_a_player_with_no_money_leaves():
    told = list(Table([Player("Bo", 1)], cards="T T 6 5").narrate(None))
    assert "Bo surrenders with 16" in told
    assert told[-1] == "Bo cannot cover the smallest bet and leaves"


def test_the_table_pays_what_the_environment_does():
    hilo, env = load("hilo", other_players=2), gym.make(FULL, other_players=2)
    player = Player("North", 10_000, hilo)
    list(Table([player], seed=9, other_players=2, count="zen").play(150))
    (observation, _), payouts = env.reset(seed=9), []
    while len(payouts) < 150:
        observation, reward, over, *_ = env.step(hilo.predict(observation)[0])
        if over:
            payouts.append(reward)
            observation, _ = env.reset()
    assert player.money == 10_000 + sum(payouts)


def test_a_seed_or_a_copy_gives_the_same_game():
    first, second = (Table([Player("Al", agent=load("random"))], seed=1) for _ in range(2))
    assert list(first.narrate(3)) == list(second.narrate(3))
    copies = copy.deepcopy(first), pickle.loads(pickle.dumps(first))
    assert list(first.narrate(30)) == list(copies[0].narrate(30)) == list(copies[1].narrate(30))


def test_the_game_goes_on_after_an_agent_fails():
    player = Player("Al", agent=Script(7, 99))
    table = Table([player], cards="T 9 6 5")
    with pytest.raises(ValueError, match=r"Al: action .* got 99"):
        list(table.play())
    player.agent = load("dealer")
    assert next(table.narrate()) == "Round 2"


def test_a_trained_agent_warns_wherever_it_is_seated():
    with pytest.warns(UserWarning, match="was trained at"):
        list(Table([Player("Al", agent=load("ppo-count"))], decks=1).play())
    with pytest.warns(UserWarning, match="was trained at"):
        gym.make(BET, player=load("ppo-count"), decks=1)


@pytest.mark.parametrize(
    ("names", "message"), [("ABCDEFGH", "1 to 7"), ("AA", "taken"), ("", "1 to 7")]
)
def test_bad_seating(names, message):
    with pytest.raises(ValueError, match=message):
        Table([Player(name) for name in names])


def test_a_policy_s_own_seeding_and_a_terse_predict_are_honoured():
    class Terse(Agent):
        def play(self, sight, legal):
            return legal.argmax(axis=1)

        def predict(self, observation, **keywords):
            return super().predict(observation, **keywords)

    class Proxy:
        def __init__(self, inner):
            self.predict, self.seeded = inner.predict, inner.seeded

    def game():
        players = [
            Player("A", agent=Proxy(load("random"))),
            Player("B", agent=Terse("b", Settings())),
        ]
        return list(Table(players, seed=1).narrate(10))

    assert game() == game()
