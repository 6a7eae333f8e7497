"""A table in players' words."""

from collections.abc import Callable

from blackjack_env.game.rules import Rules
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import ACE

Amount = Callable[[float], str]
_NUMBER = "{:,.10g}".format
_SURRENDERS = {
    "none": "no surrender",
    "late": "late surrender",
    "early": "early surrender",
    "early-ten": "early surrender against a ten",
}


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def other_player_names(rules: Rules) -> list[str]:
    return [f"Seat {at + 1}" for at in range(rules.other_players)]


def table_in_words(settings: Settings, amount: Amount = _NUMBER) -> str:
    """The rules that a player would ask about, any others that are unusual, and the bets.

    >>> table_in_words(Settings().changed(rules="downtown"))
    '2 decks, H17, DAS, no surrender, 65% dealt, bets 1 to 12'
    """
    low, high = amount(settings.smallest_bet), amount(settings.bets[-1])
    bets = f"bets {low}" if low == high else f"bets {low} to {high}"
    if settings.bets[0] == 0:
        bets += " or none"
    if settings.hands > 1:
        bets += f" on {settings.hands} hands"
    return f"{rules_in_words(settings.rules, amount)}, {bets}"


def unusual_rules(rules: Rules) -> list[str]:
    """Those that no printed chart covers."""
    phrases = {
        f"{rules.charlie}-card Charlie": rules.charlie,
        "dealer 22 pushes": rules.dealer_22_pushes,
        "double on any number of cards": rules.double_any_cards,
        "free doubles": rules.free_doubles,
        "free splits": rules.free_splits,
        "21 always wins": rules.player_21_wins,
        f"{rules.bonuses.title()} bonuses": rules.bonuses != "none",
        "rescue": rules.rescue,
    }
    return [phrase for phrase, applies in phrases.items() if applies]


def rules_in_words(rules: Rules, amount: Amount = _NUMBER) -> str:
    pays = {1.2: "6:5", 1.4: "7:5"}.get(rules.blackjack_pays, f"{rules.blackjack_pays:g}:1")
    doubles = {"any": "", "none": "no doubling"}.get(rules.double_on, f"double {rules.double_on}")
    splits = {1: "no splitting", 4: ""}.get(rules.max_hands, f"split to {rules.max_hands} hands")
    phrases = [
        plural(rules.decks, str(rules.one_deck).removeprefix("standard ")),
        "H17" if rules.hit_soft_17 else "S17",
        rules.blackjack_pays != 1.5 and f"blackjack pays {pays}",
        rules.natural != "any" and "blackjack needs a black jack",
        doubles,
        splits,
        rules.max_hands > 1 and ("DAS" if rules.double_after_split else "no DAS"),
        rules.resplit_aces and "resplit aces",
        rules.hit_split_aces
        and ("hit or double split aces" if rules.may_double_split(ACE) else "hit split aces"),
        _SURRENDERS[rules.surrender],
        rules.hole_card != "peek" and "no hole card",
        rules.hole_card == "original-bets" and "original bets only",
        *unusual_rules(rules),
        side_bet_in_words(rules, amount),
        not rules.show_hole_card and "hole card not always shown",
        not rules.insurance and "no insurance",
        rules.burn_cards and f"{plural(rules.burn_cards, 'card')} burnt",
        rules.other_players and plural(rules.other_players, "other player"),
        f"{100 * rules.penetration:.3g}% dealt" if rules.penetration else "shuffled every round",
    ]
    return ", ".join(str(phrase) for phrase in phrases if phrase)


def side_bet_in_words(rules: Rules, amount: Amount = _NUMBER) -> str:
    """
    >>> side_bet_in_words(Rules(side_bet="perfect-pairs", side_stake=2))
    'a side bet of 2 on Perfect Pairs (25/12/6 to 1)'
    """
    bet = rules.offered
    return (
        f"a side bet of {amount(rules.side_stake)} on {bet.name} ({bet.odds} to 1)" if bet else ""
    )


def counts_in_words(running: float, true: float, balanced: bool = True) -> str:
    """An unbalanced system is used without a true count."""
    words = f"running count {running:+g}"
    return f"{words}, true count {true:+.1f}" if balanced else words
