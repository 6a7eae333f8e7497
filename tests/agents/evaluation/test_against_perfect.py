import pytest

from blackjack_agents import ceiling, regret
from blackjack_env import Action


def test_regret_finds_the_dealer_s_mistakes():
    lost = regret("dealer", 3000, penetration=0)
    assert lost.flat.value == pytest.approx(0.0567 - 0.0033, abs=4 * lost.flat.se)
    assert lost.mistakes[0].played == "hit"
    assert lost.mistakes[0].best in (Action.DOUBLE.name.lower(), "stand", "split")
    for parts in (lost.by_hand, lost.by_upcard, lost.by_count):
        assert sum(cost.value for cost in parts.values()) == pytest.approx(lost.total.value)


@pytest.mark.long
def test_the_ceiling():
    best = ceiling(states=270, rounds=5_000_000)
    assert best.flat_edge.value == pytest.approx(-0.0011, abs=3 * best.flat_edge.se + 0.0001)
    assert best.score.value == pytest.approx(52, abs=3 * best.score.se + 1)
    assert best.score.se < 2


def test_regret_is_in_units_at_the_agent_s_bets():
    lost = regret("dealer", 200, bets=[5])
    assert lost.total.value == pytest.approx(5 * lost.flat.value)
    assert lost.flat.value > 0
