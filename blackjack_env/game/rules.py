"""The rules of a table, and presets for common casino games."""

import dataclasses
import functools
import inspect
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from blackjack_env.game.decks import DECKS, Deck
from blackjack_env.game.side_bets.side_bet import SideBet, checked_side_bet, side_bet_of, with_odds
from blackjack_env.kernel.codes import ACE, BLACK_JACKS, MAX_DECKS, MAX_HANDS, MAX_SEATS, TEN
from blackjack_env.support import checks, parsing
from blackjack_env.support.files import errors_prefixed, read_toml


def _rule(default: Any, meaning: str) -> Any:
    """A field of Rules. Its `meaning` is the help of its flag and its line in the API reference."""
    return field(default=default, metadata={"meaning": meaning})


@functools.cache
def choices_of(rule: dataclasses.Field[Any]) -> tuple[str, ...]:
    """The words that a rule can be set to, if it is one of a few."""
    return get_args(rule.type) if get_origin(rule.type) is Literal else ()


def _ratio(value: object) -> object:
    """Text such as "3:2" or "75%" as a number. Any other value is left for its check to judge."""
    number = parsing.ratio(value) if isinstance(value, str) else None
    return value if number is None else number


def _checked_penetration(given: object, decks: int) -> float:
    """Players give it in decks, as in 4.5/6 or 5/6. That must be for a shoe of this size."""
    share = _ratio(given)
    top, _, bottom = given.partition("/") if isinstance(given, str) else ("", "", "")
    dealt, of = parsing.decimal(top), parsing.decimal(bottom)
    if dealt and of and of != decks and (dealt % 1 or of in (6, 8)) and of in range(MAX_DECKS + 1):
        raise ValueError(
            f"a penetration of {given} is for {of:g} decks, but the shoe has {decks}; set decks "
            f"(--decks {of:g}), or give it as {100 * dealt / of:.4g}%"
        )
    if isinstance(share, int | float) and not isinstance(share, bool) and 1 <= share < decks:
        raise ValueError(
            f"penetration must be the share of the shoe that is dealt, below 1; got {share:g}. "
            f"With that many decks cut off, it is {decks - share:g}/{decks}"
        )
    return checks.number("penetration", share, 0, 1, "[)")


@functools.cache
def _full_shoe(deck: str, decks: int) -> tuple[int, ...]:
    return tuple(decks * int(cards) for cards in DECKS[deck].by_value)


def _names_no_bet(source: object) -> bool:
    return source is None or checks.normalized_name(source) == "none"


def _checked_side_bet(source: object, pays: object, stake: object) -> dict[str, Any]:
    """The three rules, in one spelling. Odds that are the bet's own become None."""
    stake = checks.number("side_stake", stake, 1e-9, 1e9)
    if _names_no_bet(source):
        if pays is not None or stake != 1:
            raise ValueError("side_pays and side_stake are for a side bet; name it with side_bet")
        return {"side_bet": None, "side_stake": 1}
    usual = side_bet_of(text := checked_side_bet(source))
    odds = usual.odds if pays is None else with_odds(usual, pays).odds
    return {
        "side_bet": text,
        "side_pays": None if odds == usual.odds else odds,
        "side_stake": int(stake) if stake.is_integer() else stake,
    }


def with_files_beside(path: Path, rules: Any) -> Any:
    """The rules that the file at `path` gives, with any side bet's file looked for beside it."""
    source = rules.get("side_bet") if isinstance(rules, dict) else None
    is_a_file = isinstance(source, str) and source.lower().endswith(".toml")
    return rules | {"side_bet": path.parent / str(source)} if is_a_file else rules


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The house rules. The defaults are a good six-deck game.

    Whatever the fields say: any two ten-value cards split, 21 stands by itself, 21 after a split is
    no blackjack, and only a rescue gives up a hand after a split.

    >>> Rules.of("european", decks=8)
    Rules(decks=8, surrender='none', hole_card='none')

    Each field is also a keyword of the environments, and a flag. A value that is out of range
    raises a `ValueError` that names it.
    """

    decks: int = _rule(6, "decks in the shoe, 1 to 8")
    penetration: float = _rule(
        0.75, "share dealt before a shuffle, such as 0.75 or 4.5/6; 0 shuffles every round"
    )
    burn_cards: int = _rule(0, "cards dealt unseen after a shuffle")
    hit_soft_17: bool = _rule(False, "the dealer draws to a soft 17")
    blackjack_pays: float = _rule(1.5, "as in 1.5, 3:2 or 6:5")
    natural: Literal["any", "black-jack"] = _rule(
        "any", "black-jack: only an ace with the jack of spades or clubs is a player's blackjack"
    )
    double_on: Literal["any", "9-11", "10-11", "none"] = _rule("any", "hard totals that may double")
    double_after_split: bool = _rule(True, "split hands may double")
    max_hands: int = _rule(4, "hands that a player may split to, 1 to 4")
    resplit_aces: bool = _rule(False, "split aces may split again")
    hit_split_aces: bool = _rule(False, "split aces may take more than one card")
    surrender: Literal["none", "late", "early", "early-ten"] = _rule(
        "late", "early is before the dealer checks for blackjack; early-ten only against a ten"
    )
    hole_card: Literal["peek", "none", "original-bets"] = _rule(
        "peek", "none: a blackjack takes doubles and splits too; original-bets: it takes one bet"
    )
    show_hole_card: bool = _rule(True, "the hole card is turned even if the dealer need not play")
    insurance: bool = _rule(True, "offered against an ace: half the bet, pays 2:1")
    other_players: int = _rule(0, "basic-strategy players who act before the agent, 0 to 6")
    charlie: int = _rule(
        0, "a hand of N cards that is not bust wins at once; 5 to 7, or 0 for none"
    )
    dealer_22_pushes: bool = _rule(False, "a dealer's 22 ties every hand that has stood")
    double_any_cards: bool = _rule(False, "double on two or more cards")
    double_split_aces: bool = _rule(False, "split aces that may hit may also double")
    free_doubles: bool = _rule(False, "a double on hard 9, 10 or 11 gets a free stake")
    free_splits: bool = _rule(False, "a split of any pair but tens gets a free stake")
    deck: Literal["standard", "spanish"] = _rule("standard", "a Spanish deck has no ten-spots")
    player_21_wins: bool = _rule(
        False,
        "a player's 21 beats all but a dealer's blackjack, and a player's blackjack always wins",
    )
    bonuses: Literal["none", "spanish"] = _rule(
        "none", "better odds for some 21s, such as 6-7-8 in Spanish 21"
    )
    rescue: bool = _rule(False, "a doubled hand may be given up for its first stake")
    side_bet: str | None = _rule(
        None, "one that is offered before the deal: a name, or a .toml file"
    )
    side_pays: str | None = _rule(None, "its odds, in the order of its patterns, as in 25/12/6")
    side_stake: float = _rule(1, "its size, in the same units as the bets")

    def __post_init__(self) -> None:
        decks = checks.whole_number("decks", self.decks, 1, MAX_DECKS)
        deck = DECKS[checks.one_of("deck", self.deck, DECKS)]
        checked: dict[str, Any] = {
            "decks": decks,
            "penetration": _checked_penetration(self.penetration, decks),
            "burn_cards": checks.whole_number(
                "burn_cards", self.burn_cards, 0, deck.size * decks - 1
            ),
            "blackjack_pays": checks.number("blackjack_pays", _ratio(self.blackjack_pays), 1, 10),
            "charlie": checks.one_of("charlie", self.charlie, (0, 5, 6, 7)),
            "max_hands": checks.whole_number("max_hands", self.max_hands, 1, MAX_HANDS),
            "other_players": checks.whole_number(
                "other_players", self.other_players, 0, MAX_SEATS - 1
            ),
            **_checked_side_bet(self.side_bet, self.side_pays, self.side_stake),
        }
        for rule in dataclasses.fields(self):
            value = getattr(self, rule.name)
            if rule.type is bool:
                value = checks.flag(rule.name, value)
            elif choices := choices_of(rule):
                value = checks.one_of(rule.name, value, choices)
            object.__setattr__(self, rule.name, checked.get(rule.name, value))
        if self.rescue and self.has_free_stakes:
            raise ValueError(
                "a rescue gives up half of what was paid for a hand, so no table has it with free "
                "stakes; leave one out"
            )

    @classmethod
    def of(cls, rules: "RulesLike" = None, /, **changes: Any) -> "Rules":
        """Rules from a preset's name, a TOML file, a dict or other Rules, with some changed."""
        checks.known_names("rule", changes, RULE_NAMES)
        if rules is None:
            return cls(**changes) if changes else PRESETS["default"]
        if "side_bet" in changes:  # the old bet's odds go with it, as does a stake with no bet
            stake = {"side_stake": 1} if _names_no_bet(changes["side_bet"]) else {}
            changes = {"side_pays": None} | stake | changes
        if isinstance(rules, Rules):
            return dataclasses.replace(rules, **changes) if changes else rules
        if isinstance(rules, Mapping):
            checks.known_names("rule", rules, RULE_NAMES)
            return cls(**{**rules, **changes})
        if isinstance(rules, str) and (preset := checks.normalized_name(rules)) in PRESETS:
            return cls.of(PRESETS[preset], **changes)
        if isinstance(rules, os.PathLike) or str(rules).lower().endswith(".toml"):
            fields = read_toml(Path(rules))
            with errors_prefixed(rules):
                from_file = cls.of(with_files_beside(Path(rules), fields))
            return cls.of(from_file, **changes)
        raise ValueError(
            f"rules must be Rules, a dict, a .toml file or a preset ({', '.join(PRESETS)}); "
            f"got {checks.shown(rules)}{checks.hint(rules, PRESETS)}"
        )

    @property
    def cut_card(self) -> int:
        """The shoe is shuffled after the round in which so many cards have been dealt."""
        return round(self.penetration * self.cards)

    @property
    def cards(self) -> int:
        """Cards in a full shoe."""
        return self.one_deck.size * self.decks

    @property
    def full_shoe(self) -> tuple[int, ...]:
        """Cards of each value in a full shoe, ace to ten."""
        return _full_shoe(self.deck, self.decks)

    @property
    def one_deck(self) -> Deck:
        """What each of the decks holds.

        :meta private:
        """
        return DECKS[self.deck]

    @property
    def natural_share(self) -> float:
        """Of the hands of an ace and a ten, the share that are blackjacks.

        :meta private:
        """
        return 1 if self.natural == "any" else BLACK_JACKS / float(self.one_deck.by_value[TEN - 1])

    @property
    def has_free_stakes(self) -> bool:
        """Whether any double or split is free."""
        return self.free_doubles or self.free_splits

    @property
    def is_spanish(self) -> bool:
        """Whether it has any of the rules that set Spanish 21 apart."""
        return (
            self.deck != "standard" or self.player_21_wins or self.bonuses != "none" or self.rescue
        )

    @property
    def is_a_variant(self) -> bool:
        """Whether it has rules of Free Bet or Spanish 21, at which the usual chart is wrong."""
        return self.has_free_stakes or self.is_spanish

    @property
    def offered(self) -> SideBet | None:
        """The side bet, at this table's odds.

        :meta private:
        """
        return side_bet_of(self.side_bet, self.side_pays) if self.side_bet else None

    @property
    def main_game(self) -> "Rules":
        """These rules with no side bet."""
        return Rules.of(self, side_bet=None) if self.side_bet else self

    def as_written(self) -> dict[str, Any]:
        """Every rule by name, for a file or a line of text, less those that say nothing.

        :meta private:
        """
        rules = dataclasses.asdict(self)
        return {
            name: one
            for name, one in rules.items()
            if one is not None and (self.side_bet or name != "side_stake")
        }

    def refuse_a_side_bet(self, name: str) -> None:
        """Raise if the table offers a side bet, which the feature `name` does not support.

        :meta private:
        """
        if bet := self.offered:
            raise ValueError(
                f"{name} is for the main game alone, and this table offers {bet.name}; leave out "
                "side_bet (--side-bet)"
            )

    def may_double(self, total: int, soft: bool) -> bool:
        """Whether `double_on` lets a two-card hand double."""
        if self.double_on in ("any", "none"):
            return self.double_on == "any"
        lowest_total = 9 if self.double_on == "9-11" else 10
        return not soft and lowest_total <= total <= 11

    def doubles_free(self, total: int, soft: bool) -> bool:
        """Whether the stake of a double on this total is free."""
        return self.free_doubles and not soft and 9 <= total <= 11

    def splits_free(self, value: int) -> bool:
        """Whether the stake of the new hand is free, when a pair of this value is split."""
        return self.free_splits and value != TEN

    def may_double_split(self, value: int) -> bool:
        """Whether a hand from a split pair of this value may double, where its total could."""
        aces_may = self.hit_split_aces and self.double_split_aces
        return self.double_on != "none" and self.double_after_split and (value != ACE or aces_may)

    def may_surrender_early(self, upcard: int) -> bool:
        """Whether a hand may be given up before the dealer checks this upcard (1 is an ace)."""
        if self.surrender == "early":
            return upcard in (ACE, TEN)
        return self.surrender == "early-ten" and bool(upcard == TEN)

    def __repr__(self) -> str:
        changed = [
            f"{rule.name}={getattr(self, rule.name)!r}"
            for rule in dataclasses.fields(self)
            if getattr(self, rule.name) != rule.default
        ]
        return f"Rules({', '.join(changed)})"


# Add each field's meaning to the docstring, from which the API reference is made.
Rules.__doc__ = f"{inspect.getdoc(Rules)}\n\nArgs:" + "".join(
    f"\n    {rule.name}: {rule.metadata['meaning']}." for rule in dataclasses.fields(Rules)
)

RulesLike = Rules | Mapping[str, Any] | str | os.PathLike[str] | None
RULE_NAMES = tuple(rule.name for rule in dataclasses.fields(Rules))

PRESETS: Mapping[str, Rules] = {
    "default": Rules(),
    "european": Rules(hole_card="none", surrender="none"),
    "hit-or-stand": Rules(
        decks=1,
        double_on="none",
        max_hands=1,
        surrender="none",
        insurance=False,
        natural="black-jack",
    ),
    "vegas-strip": Rules(resplit_aces=True),
    "downtown": Rules(decks=2, penetration=0.65, hit_soft_17=True, surrender="none"),
    "atlantic-city": Rules(decks=8),
    "single-deck-6-5": Rules(
        decks=1, penetration=0.6, hit_soft_17=True, blackjack_pays=1.2, surrender="none"
    ),
    "free-bet": Rules(
        hit_soft_17=True,
        resplit_aces=True,
        surrender="none",
        dealer_22_pushes=True,
        free_doubles=True,
        free_splits=True,
    ),
    "spanish-21": Rules(
        hit_soft_17=True,
        resplit_aces=True,
        hit_split_aces=True,
        double_any_cards=True,
        double_split_aces=True,
        deck="spanish",
        player_21_wins=True,
        bonuses="spanish",
        rescue=True,
    ),
}
"""Common casino games, by the names that `rules=` and `Rules.of` take."""
