"""From what a counter asks for to an agent who bets that way."""

from typing import Any

from blackjack_agents.agent import Agent
from blackjack_agents.betting.bankroll_ramps import BankrollPlan
from blackjack_agents.indices import ALL_COUNTS
from blackjack_agents.loading import load
from blackjack_agents.players.ramp_bettor import ALWAYS, Wonging, ramped
from blackjack_agents.players.ramp_fitting import as_ramp, by_count, ramp_for
from blackjack_agents.ramp import Ramp
from blackjack_env.internals.codes import LOWEST_COUNT
from blackjack_env.support import checks


def with_ramp(
    agent: Any,
    *,
    bankroll: float | None = None,
    max_risk: float | None = None,
    kelly: float | None = None,
    min_bet: float | None = None,
    max_bet: float | None = None,
    chip: float | None = None,
    enter: int | None = None,
    leave: int | None = None,
    unit: float = 1,
    **keywords: Any,
) -> Agent:
    """An agent's play, with a ramp in place of its bets: by default, the best for SCORE.

    Args:
        agent: as for `load`, which also takes any other keywords.
        bankroll: what the player has, for `max_risk` or `kelly`.
        max_risk: the ramp that wins most with no more than this chance of ever losing `bankroll`.
        kelly: or the one that bets this share of what Kelly's rule would.
        min_bet: the table's, for those two. By default its smallest bet.
        max_bet: by default, as many times `min_bet` as its bets spread.
        chip: bets are multiples of this; by default, of `min_bet`.
        enter: watch until the floored count reaches this.
        leave: go back to watching when it is under this; by default, under `enter`.
        unit: the money in a bet of 1. All amounts here are in money.

    Returns:
        An agent whose `ramp` is the bet on each hand, in units, from each count up.
    """
    player = agent if isinstance(agent, Agent) and not keywords else load(agent, **keywords)
    settings = player.settings
    wonging = _wonging(enter, leave)
    plan = None
    if max_risk is not None or kelly is not None:
        if bankroll is None:
            raise ValueError("max_risk and kelly need a bankroll (--bankroll)")
        least = settings.smallest_bet * unit if min_bet is None else min_bet
        most = least * settings.bets[-1] / settings.smallest_bet if max_bet is None else max_bet
        plan = BankrollPlan(bankroll, max_risk, kelly, least, most, least if chip is None else chip)
    elif (min_bet, max_bet, chip) != (None, None, None):
        raise ValueError("min_bet, max_bet and chip are for max_risk or kelly; otherwise set bets")

    stakes = tuple(bet for bet in settings.bets if bet)
    allowed = (0, *stakes) if wonging.comes_and_goes else settings.bets
    # First measure its play at a flat bet, count by count. Then choose the bets for those figures.
    found = by_count(ramped(player, {LOWEST_COUNT: stakes[0]}, allowed, wonging))
    found = found.from_count(wonging.leave)
    if plan:
        bets = plan.bets(found, settings.bets[0] == 0 and not wonging.comes_and_goes) / unit
        watching = [0] if wonging.comes_and_goes else []
        allowed = tuple(sorted({*bets.tolist(), *watching}))
        ramp = as_ramp(found.counts, bets, settings.changed(bets=allowed))
    else:
        playing = settings.changed(bets=stakes if wonging.comes_and_goes else allowed)
        ramp = ramp_for(found, playing).bets
        if wonging.comes_and_goes:  # while it is in, it never bets 0
            ramp = Ramp({LOWEST_COUNT: stakes[0], **ramp})
    return ramped(player, ramp, allowed, wonging)


def _wonging(enter: int | None, leave: int | None) -> Wonging:
    for name, count in (("enter", enter), ("leave", leave)):
        if count is not None:
            checks.whole_number(name, count, int(ALL_COUNTS[0]), int(ALL_COUNTS[-1]))
    if enter is not None and leave is not None and leave > enter:
        raise ValueError(f"leave must not be above enter; got {leave} and {enter}")
    leave = enter if leave is None else leave
    return ALWAYS if leave is None else Wonging(enter, leave)
