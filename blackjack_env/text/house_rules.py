"""A table's rules in plain sentences, for a reader who knows no abbreviations."""

import math
from collections.abc import Iterator
from fractions import Fraction

from blackjack_env.game.descriptions import plural
from blackjack_env.game.paytable import BONUSES
from blackjack_env.game.rules import Rules
from blackjack_env.game.side_bets.hands import DEALER, PLAYER, WITH_UPCARD
from blackjack_env.kernel.codes import ACE

_HOLE_CARDS = {
    "peek": "The dealer checks for blackjack before you play.",
    "none": (
        "The dealer takes no second card until you have played, and a blackjack then wins all "
        "that you have staked."
    ),
    "original-bets": (
        "The dealer takes no second card until you have played, and a blackjack then wins only "
        "your first bet."
    ),
}

_SEEN_BY_A_SIDE_BET = {
    PLAYER: "your first two cards",
    WITH_UPCARD: "your first two cards and the dealer's upcard",
    DEALER: "the dealer's hand, which is always played out",
}

_SURRENDERS = {
    "none": "There is no surrender.",
    "late": (
        "You may surrender your first two cards for half the bet, unless the dealer has blackjack."
    ),
    "early": (
        "You may surrender your first two cards for half the bet, even before the dealer checks "
        "for blackjack."
    ),
    "early-ten": (
        "You may surrender your first two cards for half the bet: against a 10 even before the "
        "dealer checks for blackjack, and otherwise unless the dealer has one."
    ),
}


def rules_in_sentences(rules: Rules) -> str:
    """Every rule that bears on a choice, with the unusual ones last."""
    return " ".join(
        [*_shoe(rules), *_dealer(rules), *_plays(rules), *_house_rules(rules), *_side_bet(rules)]
    )


def _shoe(rules: Rules) -> Iterator[str]:
    when = "before every round"
    if rules.penetration:
        when = f"after the round in which card {rules.cut_card} is dealt"
    yield f"The shoe has {plural(rules.decks, 'deck')}, and is shuffled {when}."
    if rules.burn_cards:
        yield f"The dealer then discards {plural(rules.burn_cards, 'card')} unseen."
    if rules.deck == "spanish":
        yield "The decks have jacks, queens and kings, but no ten-spots, so each has 48 cards."
    in_hands = "In hands, jacks" if rules.offered and not rules.offered.goes_by_value else "Jacks"
    yield f"{in_hands}, queens and kings are written as 10."


def _dealer(rules: Rules) -> Iterator[str]:
    odds = Fraction(rules.blackjack_pays).limit_denominator(1000)
    yield f"Blackjack pays {odds.numerator} to {odds.denominator}."
    if rules.natural == "black-jack":
        yield "Your blackjack needs the jack of spades or clubs; with another 10 it is a plain 21."
    yield f"The dealer {'hits' if rules.hit_soft_17 else 'stands on'} soft 17."
    yield _HOLE_CARDS[rules.hole_card]
    if not rules.show_hole_card:
        yield "The dealer's second card stays unseen if no hand is left to play against."
    if rules.insurance:
        yield "Insurance costs half the bet, and pays 2 to 1."


def _plays(rules: Rules) -> Iterator[str]:
    if rules.double_on == "none":
        yield "There is no doubling."
    else:
        totals = "any total" if rules.double_on == "any" else f"hard {rules.double_on}"
        cards = "any number of cards" if rules.double_any_cards else "two cards"
        after_split = "even" if rules.double_after_split else "but not"
        yield f"You may double on {totals} with {cards}, {after_split} after a split."
    if rules.max_hands == 1:
        yield "There is no splitting."
    else:
        draw = "may hit but not double" if rules.hit_split_aces else "get one card each"
        draw = "may hit or double" if rules.may_double_split(ACE) else draw
        again = "may" if rules.resplit_aces else "may not"
        yield f"You may split to {rules.max_hands} hands."
        yield f"Split aces {draw}, and {again} be split again."
    yield _SURRENDERS[rules.surrender]


def _house_rules(rules: Rules) -> Iterator[str]:
    if rules.charlie:
        yield f"A hand of {rules.charlie} cards that is not bust beats all but a blackjack."
    if rules.dealer_22_pushes:
        yield "A dealer's 22 is no bust: it ties every hand that has stood."
    free = "it wins as usual, but costs you nothing if the hand loses"
    if rules.free_doubles:
        yield f"If you double on hard 9, 10 or 11, the second stake is free: {free}."
    if rules.free_splits:
        yield f"If you split any pair but 10s, the new hand's stake is free: {free}."
    if rules.player_21_wins:
        yield "Your 21 always wins, unless the dealer has blackjack; your blackjack wins even then."
    paid_as_a_charlie = rules.charlie or math.inf
    if bonuses := [bonus for bonus in BONUSES[rules.bonuses] if bonus.cards < paid_as_a_charlie]:
        listed = "; ".join(f"{bonus.name}, {bonus.pays:g} to 1" for bonus in bonuses)
        yield f"Unless you have doubled, these pay more when they win: {listed}."
    if rules.rescue:
        yield "After a double you may still surrender (a rescue), and lose only your first stake."


def _side_bet(rules: Rules) -> Iterator[str]:
    if bet := rules.offered:
        yield (
            f"Before the deal you may stake {rules.side_stake:.10g} on the side bet {bet.name}, "
            f"which is on {_SEEN_BY_A_SIDE_BET[bet.cards]}."
        )
        patterns = "; ".join(
            f"{one.name}, {one.pays:.10g} to 1" if one.pays else f"{one.name}, a push"
            for one in bet.patterns
        )
        yield f"It pays the first of these that fits, and otherwise loses: {patterns}."
