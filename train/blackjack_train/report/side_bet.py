"""A side bet's analysis as tables and a verdict, for the terminal and for its card."""

from blackjack_agents.side_bets.analysis import Analysis
from blackjack_agents.side_bets.counts import APART, CardCount, CountApart, LinearCount
from blackjack_env.game.cards import Rank, Suit
from blackjack_env.game.chart import value_name
from blackjack_env.game.descriptions import rules_in_words
from blackjack_train.report.result_tables import Rows

WORTH_COUNTING, WORTH_MUCH = 0.01, 0.1
"""Units in 100 rounds. Under the first is taken as nothing, and under the second as little."""
FINER_BY = 1.5
"""A finer count is shown if it wins so many times what the count by values does."""
FINER = {"cards": "a tag for each card", "suits": "each suit apart", "ranks": "each rank apart"}
VALUE_NAMES = [value_name(value) for value in range(1, 11)]


def heading(found: Analysis) -> str:
    hands = f", on {found.settings.hands} hands" * (found.settings.hands > 1)
    return f"{found.bet.name}: {rules_in_words(found.settings.rules.main_game)}{hands}"


def pay_table(found: Analysis) -> Rows:
    rows = [
        [
            one.name,
            f"{one.pays:,.10g} to 1",
            f"{100 * chance:.4f}",
            f"{100 * chance * one.pays:+.3f}",
        ]
        for one, chance in zip(found.bet.patterns, found.chances, strict=True)
    ]
    loses = 100 * max(1 - found.chances.sum(), 0)
    rows.append(["anything else", "loses", f"{loses:.4f}", f"{-loses:+.3f}"])
    return Rows(["from a full shoe", "pays", "chance, %", "win, %"], rows)


def edge_in_words(found: Analysis) -> str:
    whose = "house's" if found.house_edge >= 0 else "player's"
    return (
        f"The {whose} edge is {100 * abs(found.house_edge):.4f}%, and the standard deviation is "
        f"{found.sd:.2f} units."
    )


def _by_value(found: Analysis) -> Rows:
    tags = found.count.system.written_tags(lambda tag: f"{tag:+g}" if tag else "0")
    effects = [f"{100 * effect:+.3f}" for effect in found.effects]
    return Rows(["card", *VALUE_NAMES], [["effect, points", *effects], ["tag", *tags]])


def tag_tables(found: Analysis) -> list[Rows]:
    """With the tags of all 52 cards too, if the verdict rests on those."""
    count = found.finer.get(_finer(found))
    if not isinstance(count, CardCount):
        return [_by_value(found)]
    rows = [[str(suit), *(f"{tag:+.2f}" for tag in count.tags[suit::4])] for suit in reversed(Suit)]
    return [_by_value(found), Rows(["tags", *(rank.symbol for rank in Rank)], rows)]


def comparison(found: Analysis) -> Rows:
    ways = {"count": ("the tags by value", when(found.count))}
    if finer := _finer(found):
        ways[finer] = FINER[finer], when(found.finer[finer])
    start = found.hi_lo.system.initial_count(found.settings.rules.decks)
    ways |= {
        "hi-lo": (f"Hi-Lo, started at {start:g}" if start else "Hi-Lo", when(found.hi_lo)),
        "perfect": ("perfect", "whenever it wins"),
        "always": ("none", "in every round"),
    }
    rows = []
    for name, words in ways.items():
        share, edge, units = found.priced[name]
        rows.append([*words, f"{share * 100:.2f}", f"{edge * 100:+.2f}", f"{units:+.3f}"])
    return Rows(["count", "bets", "rounds bet, %", "edge then, %", "units in 100 rounds"], rows, 2)


def when(count: LinearCount | CardCount | CountApart) -> str:
    if isinstance(count, LinearCount):
        return count.when
    if count.trigger is None:
        return "never"
    if isinstance(count, CountApart):
        return f"at a match of {count.trigger:g}% or more"
    return f"at true count {count.trigger:+g} or more"


def instructions(found: Analysis) -> str:
    system = found.count.system
    start = system.initial_count(found.settings.rules.decks)
    words = f"Start each shoe at {start:g}, and add the tag of each card that you see."
    if system.balanced:
        words += " The true count is that sum over the decks unseen, with no rounding."
    if _finer(found) in APART:
        words += " A match is the chance that two unseen cards are of one suit, or of one rank."
    return f"{words} The figures are for one hand's side bet, and leave out the main bet."


def verdict(found: Analysis, is_given: bool) -> str:
    """`is_given` says that the count is the user's, and so may not be the best."""
    units = {name: one.units_per_100.value for name, one in found.priced.items()}
    perfect, own, name = units["perfect"], units["count"], found.bet.name
    rate = "units in 100 rounds" + " on each hand" * (found.settings.hands > 1)
    if not found.priced["always"].units_per_100.has_interval:
        return "These are too few shoes for a verdict; raise --rounds."
    if units["always"] > 0:
        return f"{name} wins with no counting: {units['always']:.2f} {rate}."
    if perfect < WORTH_COUNTING:
        return (
            f"{name} cannot be beaten at this table: even perfect counting wins under "
            f"{WORTH_COUNTING:g} {rate}."
        )

    def wins(amount: float) -> str:
        does = "wins" if amount >= 0 else "loses"
        return f"{does} {abs(amount):.2f} {rate}, where perfect counting wins {perfect:.2f}"

    def counted(amount: float) -> str:
        return f"{name} can be counted{', though for very little' * (amount < WORTH_MUCH)}"

    if is_given:
        return f"{counted(perfect)}: this count, bet {when(found.count)}, {wins(own)}."
    if finer := _finer(found):
        why = "no linear count works well, but " * (finer in APART)
        return f"{counted(units[finer])}: {why}keeping {FINER[finer]} {wins(units[finer])}."
    if own < WORTH_COUNTING / 2:
        return f"No count that was tried beats {name}. Perfect counting wins {perfect:.2f} {rate}."
    return f"{counted(own)}: betting {when(found.count)} {wins(own)}."


def _finer(found: Analysis) -> str:
    """The best of the finer counts, if it is far better than the count by values. Or else ""."""
    units = {name: one.units_per_100.value for name, one in found.priced.items()}
    best = max(found.finer, key=units.__getitem__)
    return best if units[best] > max(FINER_BY * units["count"], WORTH_COUNTING / 2) else ""
