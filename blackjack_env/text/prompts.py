"""A table as a prompt: the rules, what is known of the shoe, the hands, and the legal moves."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np

from blackjack_env.batches.tables import Tables
from blackjack_env.batches.views import FaceUpHand
from blackjack_env.game.cards import Card, Suit
from blackjack_env.game.chart import value_name
from blackjack_env.game.descriptions import plural
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import ACE, DECK, TEN, Action, Phase, Status
from blackjack_env.text.house_rules import rules_in_sentences

_NAMES = [value_name(value) for value in range(TEN + 1)]
_CARD_NAMES = [
    card.rank.symbol + card.suit.name[0].lower() for card in map(Card.from_code, range(DECK))
]

_ENDINGS: dict[int, str] = {
    Status.BLACKJACK: "blackjack",
    Status.SURRENDERED: "surrendered",
    Status.SURRENDERED_EARLY: "surrendered",
    Status.CHARLIE: "won by its number of cards",
}

_QUESTIONS: dict[int, str] = {
    Phase.BET: "Choose your bet for the next round.",
    Phase.SIDE_BET: "The side bet is offered. To make it, answer insure.",
    Phase.EARLY_SURRENDER: "Surrender now, or decline and play on.",
    Phase.INSURANCE: "Insurance is offered.",
    Phase.PLAY: "Choose your play.",
}


def amount_in_words(amount: float) -> str:
    """With no mark of thousands and no exponent, so that an answer can repeat it."""
    return np.format_float_positional(round(amount, 9), trim="-")


def move_names(bets: tuple[float, ...]) -> tuple[str, ...]:
    """The words for each of the full game's actions."""
    plays = (action.name.lower() for action in Action)
    return (*plays, *(f"bet {amount_in_words(bet)}" for bet in bets))


class Prompter:
    """Describes an environment's only table. It must be asked after every step and reset."""

    def __init__(self, tables: Tables) -> None:
        self._tables, settings = tables, tables.settings
        self.moves = move_names(settings.bets)
        self._openings = [_opening(one) for one in tables.all_settings]
        self._sees, self._balanced = settings.observation, settings.count_system.balanced
        self._seen = _SeenCards()

    def forget(self) -> None:
        """Call this when a shoe is seeded or stacked, which need not change its number."""
        self._seen = _SeenCards()

    def legal_moves(self) -> tuple[str, ...]:
        allowed = self._tables.masks[0].tolist()
        return tuple(itertools.compress(self.moves, allowed))

    def prompt(self) -> str:
        tables = self._tables
        settings, phase = tables.settings_at(0), tables.phases.item()
        lines = [self._openings[tables.game_of_table.item()], *self._shoe(settings)]
        if settings.bankroll:
            lines.append(self._money(settings, phase))
        if phase == Phase.SIDE_BET:
            lines.append(f"Your bet: {amount_in_words(tables.bets.item())}.")
        elif phase != Phase.BET:
            lines += self._hands(settings, phase)
        if phase == Phase.OVER:
            lines.append(f"The round is over, and you {_outcome(tables.outcome.payout.item())}.")
            if on_the_side := tables.outcome.side_payout.item():
                lines.append(f"That includes the side bet, which {_outcome(on_the_side)}.")
        else:
            lines.append(f"{_QUESTIONS[phase]} Legal moves: {', '.join(self.legal_moves())}.")
            lines.append("End your answer with one legal move.")
        return "\n".join(lines)

    def _shoe(self, settings: Settings) -> Iterator[str]:
        if self._sees == "basic":
            return
        names, unseen, full = (
            _NAMES[ACE:],
            self._tables.unseen[0].tolist(),
            settings.rules.full_shoe,
        )
        if self._tables.layout.contents.by_card:
            names, unseen = _CARD_NAMES, self._tables.unseen_by_card().astype(float).tolist()
            full = tuple(settings.rules.decks * settings.rules.one_deck.cards)
        if self._sees == "cards":
            seen = self._seen.after(self._tables.shoe_numbers.item(), names, unseen, full)
            yield f"Cards seen since the shuffle, any on the table included: {seen or 'none'}."
            return
        outcome = self._tables.outcome
        counts = f"Running count: {outcome.running_count.item():+g}."
        if self._balanced:
            counts += f" True count: {outcome.true_count.item():+.2f}."
        yield f"{counts} Decks unseen: {sum(unseen) / settings.rules.one_deck.size:.2f}."
        if self._sees == "composition":
            numbers = zip(names, unseen, strict=True)
            yield f"Cards unseen: {', '.join(f'{name} x {left:.0f}' for name, left in numbers)}."

    def _money(self, settings: Settings, phase: int) -> str:
        money = self._tables.face_up.money(settings.rules.other_players)
        if phase in (Phase.BET, Phase.OVER):
            return f"Your money: {amount_in_words(money)}."
        # During a round, the money is divided among the agent's spots.
        return f"Your money before this round: {amount_in_words(money * settings.hands)}."

    def _hands(self, settings: Settings, phase: int) -> Iterator[str]:
        table, first_spot = self._tables.face_up, settings.rules.other_players
        spots = range(first_spot, first_spot + settings.hands)
        if first_spot:
            others = [hand for place in range(first_spot) for hand in table.hands(place)]
            yield f"Other players: {_listed(others)}."
        own = {
            (place, index): hand for place in spots for index, hand in enumerate(table.hands(place))
        }
        if phase == Phase.OVER:
            yield f"Dealer: {_hand_in_words(table.dealer())}."
            yield f"You: {_listed(list(own.values()))}."
            return
        place, index = table.turn()
        in_play = own.pop((place, index))
        insured = ", insured" if table.is_insured(place) else ""
        on_the_side = ", and the side bet" if table.has_a_side_bet(place) else ""
        yield f"Your bet: {amount_in_words(table.bet(place))}{insured}{on_the_side}."
        yield f"Dealer shows: {_NAMES[table.dealer().values[0]]}."
        if own:
            yield f"Your other hands: {_listed(list(own.values()))}."
        from_split = ", from a split" if (place, 0) in own or (place, 1) in own else ""
        has_a_suit = self._tables.layout.contents.bonuses and self._tables.sight.suit.item()
        suit = f", both {Suit(has_a_suit - 1).name.lower()}" if has_a_suit else ""
        yield f"Your hand{from_split}: {_hand_in_words(in_play)}{suit}."


class _SeenCards:
    """The cards shown since the shuffle, step by step, and within a step by value.

    They are found from how the unseen cards change, so the list can hold no hidden card.
    """

    def __init__(self) -> None:
        self._shoe: int | None = None
        self._unseen: list[float] = []
        self._text = ""

    def after(self, shoe: int, names: list[str], unseen: list[float], full: tuple[int, ...]) -> str:
        cards_came_back = any(map(float.__gt__, unseen, self._unseen))  # as the shoe ran dry
        if shoe != self._shoe or cards_came_back:
            self._shoe, self._text = shoe, ""
            self._unseen = [float(cards) for cards in full]
        for name, before, now in zip(names, self._unseen, unseen, strict=True):
            if now < before:
                self._text += f" {name}" * int(before - now)
        self._unseen = unseen
        return self._text[1:]


def _opening(settings: Settings) -> str:
    """All that is the same in every prompt at this table."""
    aim = "Win as much as you can on average."
    if settings.reward == "goal" and settings.goal:
        aim = f"Bring your money to {amount_in_words(settings.goal)} before you lose it all."
    lines = [f"You are playing blackjack. {aim}", rules_in_sentences(settings.rules)]
    if settings.hands > 1:
        lines.append(f"You play {settings.hands} spots, with your bet on each.")
    if settings.bets[0] == 0:
        lines.append("A bet of 0 sits the round out.")
    if settings.shows_count:
        system = settings.count_system
        tags = zip(_NAMES[ACE:], system.tags, strict=True)
        listed = ", ".join(f"{name}: {tag:+g}" for name, tag in tags)
        start = system.initial_count(settings.rules.decks)
        lines.append(f"The running count starts at {start:g}, and each card seen adds ({listed}).")
    return "\n".join(lines)


def _outcome(payout: float) -> str:
    if payout == 0:
        return "broke even"
    return f"{'won' if payout > 0 else 'lost'} {amount_in_words(abs(payout))}"


def _listed(hands: list[FaceUpHand]) -> str:
    return "; ".join(map(_hand_in_words, hands))


@functools.lru_cache(maxsize=4096)
def _hand_in_words(hand: FaceUpHand) -> str:
    """An ace comes first, and then the highest cards, so that one hand is always written alike."""
    values = sorted(hand.values, key=lambda value: (value != ACE, -value))
    kind = "soft" if hand.is_soft else "hard"
    if hand.total > 21:
        kind = "bust"
    notes = [_ENDINGS.get(hand.status, f"{kind} {hand.total}")]
    if hand.is_doubled:
        notes.append("doubled")
    if hand.free:
        notes.append(plural(hand.free, "free stake"))
    return f"{' '.join(_NAMES[value] for value in values)} ({', '.join(notes)})"
