import pytest

from blackjack_agents import compare, load
from blackjack_train.report.verdicts import verdict


@pytest.mark.long
def test_a_lead_is_called_only_when_its_interval_is_clear_of_zero():
    rivals = [load("hilo", deck_resolution=0.25), load("hilo")]
    assert "too close to hilo to call" in verdict(compare(rivals, 20_000, estimator="payout"))
    assert verdict(compare(["basic", "hilo"], 200_000)).endswith("ahead of basic, the next best.")
