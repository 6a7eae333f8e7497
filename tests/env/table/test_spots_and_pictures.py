"""Several spots or seats, and what an onlooker sees of them between rounds."""

from blackjack_agents import load
from blackjack_env import Action, Player, Table, aec_env, events
from tests.env.table.test_table import Script
from tests.helpers import BET_ONE

BET_TWELVE = BET_ONE + 7


def test_a_table_can_be_drawn_after_every_event():
    table = Table([Player("Poor", 1), Player("North"), Player("South")], hands=2, seed=0)
    for _ in table.play(2):
        assert "South" in table.render()


def test_a_new_bet_is_not_shown_with_the_last_round_s_result():
    table = Table([Player("North", agent=Script(BET_ONE, 0, BET_TWELVE))], cards="T 9 T 8")
    next(event for event in table.play(2) if event == events.BetPlaced("North", 12))
    assert "bet 1  +1\n" in table.render()

    env = aec_env(2, render_mode="ansi", episode="shoe")
    env.reset(options={"cards": "T T 9 T T 8"})
    for action in (BET_ONE, BET_ONE, Action.STAND, Action.STAND, BET_TWELVE):
        env.step(action)
    assert env.render().count("bet 1  +1\n") == 2


def test_no_money_is_lost_in_sharing_it_among_spots():
    player = Player("North", 1000)
    told = list(Table([player], hands=7, seed=0).play(30))
    assert player.money == 1000 + sum(one.amount for one in told if isinstance(one, events.Paid))


def test_an_agent_of_v0_can_take_a_seat_on_a_trip():
    env = aec_env(2, players={0: load("ppo-count")}, episode="trip", bankroll=50, max_rounds=3)
    env.reset(seed=0)
    for _ in env.agent_iter():
        seen, _, terminated, truncated, _ = env.last()
        env.step(None if terminated or truncated else seen["action_mask"].argmax())
    assert truncated


def test_a_stacked_shoe_clears_a_seated_agent_s_memory():
    class Watcher:
        def predict(self, observation, episode_start, action_masks):
            self.fresh = episode_start[0]
            return action_masks.argmax(axis=1), None

    env = aec_env(2, players={0: (watcher := Watcher())})
    env.reset(seed=0)
    env.reset()
    assert not watcher.fresh
    env.reset(options={"cards": "T"})
    assert watcher.fresh
