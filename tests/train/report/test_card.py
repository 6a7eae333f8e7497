"""A reader who has only a card's printed words plays as the agent whose figures are on it."""

import html
import io
import itertools
import math
import re

import numpy as np
import pytest
from PIL import Image

from blackjack_agents import as_person, evaluate, load, with_ramp
from blackjack_agents.players.chart_agent import counter_s_chart
from blackjack_agents.stakes import IN_UNITS, Stakes
from blackjack_env import Action
from blackjack_env.kernel.codes import LOWEST_COUNT, Kind
from blackjack_env.kernel.strategy import look_up
from blackjack_train.report import card
from blackjack_train.report.counter_folder import as_printed
from tests.helpers import ROOT

pytestmark = [
    pytest.mark.usefixtures("rough_counters"),
    pytest.mark.filterwarnings("ignore:the card has"),
]
LABEL = r"(hard|soft) \d+( to \d+)?|\w+,\w+( to \w+,\w+)?"
LINE = (
    r"(.+?)(?:, if not surrendered)?: (.+?) (?:only )?(at|under) (\S+?)(?: or more)?"
    r"(?: \[(.+)\])?(?:, else .+)?"
)


def texts_on(printed, stakes=IN_UNITS):
    svg = card.card(printed, "svg", stakes).decode()
    return [
        html.unescape(text).replace("\N{MINUS SIGN}", "-")
        for text in re.findall("<!-- (.*?) -->", svg)
    ]


def hands_in(label):
    if "," in label:
        values = [11 if one == "A" else int(one) for one in re.findall(r",(\w+)", label)]
        return [f"{one},{one}".replace("11", "A") for one in range(values[0], values[-1] + 1)]
    totals = [int(one) for one in re.findall(r"\d+", label)]
    return [f"{label.split()[0]} {one}" for one in range(totals[0], totals[-1] + 1)]


class Reader:
    """Does what the key says, and knows nothing else of the counter."""

    def __init__(self, texts):
        self.tables, self.words = {}, " ".join(texts)
        for at in (at for at, text in enumerate(texts) if text == "dealer"):
            rest = texts[at + 1 :]
            upcards = [*itertools.takewhile(lambda one: not re.fullmatch(LABEL, one), rest)]
            table, rest = (
                self.tables.setdefault(re.sub(r"^\d\. |: .*", "", texts[at - 1]), {}),
                rest[len(upcards) :],
            )
            while re.fullmatch(LABEL, rest[0]):
                table |= {
                    hand: dict(zip(upcards, rest[1:], strict=False)) for hand in hands_in(rest[0])
                }
                rest = rest[1 + len(upcards) :]
        found = (
            re.fullmatch(LINE, text)
            for text in texts
            if " v " in text or text.startswith("insurance")
        )
        self.lines = {(one[1], one[2]): (one[3], int(one[4]), int(one[5] or 0)) for one in found}

    def by_the_list(self, subject, verb, counts):
        """Yes or no; or None if no line names this play."""
        if (line := self.lines.get((subject, verb))) is None:
            return None
        side, index, weight = line
        return (math.floor(counts[0] + weight * counts[1]) >= index) == (side == "at")

    def says(self, hand, upcard, cell, verb, letters, counts):
        subject = f"{hand.removeprefix('hard ')} v {upcard}"
        listed = self.by_the_list(subject, verb, counts) if "•" in cell else None
        if listed is None and verb == "hit" and "•" in cell:
            stands = self.by_the_list(subject, "stand", counts)
            listed = None if stands is None else not stands
        return any(letter in cell for letter in letters) if listed is None else listed

    def gives_up(self, title, total, pair, upcard, counts):
        table = self.tables.get(title, {})
        hand = pair if pair in table else total
        cell = table.get(hand, {}).get(upcard, "")
        return self.says(hand, upcard, cell, title.lower(), "R", counts)

    def play(self, total, pair, upcard, legal, cards, counts):
        if Action.INSURE in legal:
            takes = (
                self.by_the_list("insurance", "take it", counts) or "Always insure" in self.words
            )
            return Action.INSURE if takes else Action.DECLINE
        if Action.DECLINE in legal:
            gives_up = self.gives_up("Surrender early", total, pair, upcard, counts)
            return Action.SURRENDER if gives_up else Action.DECLINE
        pair = pair if Action.SPLIT in legal else None
        if Action.SURRENDER in legal and self.gives_up("Surrender", total, pair, upcard, counts):
            return Action.SURRENDER
        hand, cell = total, self.tables[f"{total.split()[0].title()} totals"][total][upcard]
        if pair:
            own = self.tables["Pairs"][pair][upcard]
            if self.says(pair, upcard, own, "split", "P", counts):
                return Action.SPLIT
            if "/" in own:
                hand, cell = pair, own
        if Action.DOUBLE in legal and self.says(hand, upcard, cell, "double", "D", counts):
            return Action.DOUBLE
        near_a_charlie = (
            self.tables.get(f"With {cards} cards", {}).get(total, {}).get(upcard) == "H"
        )
        hits = near_a_charlie or self.says(hand, upcard, cell, "hit", "Hh", counts)
        return Action.HIT if hits else Action.STAND


def choices(rules):
    """Every total and pair against every upcard, with each set of legal plays and of cards held."""
    hands = [(total, False, None) for total in range(5, 21)] + [
        (total, True, None) for total in range(13, 21)
    ]
    hands += [(2 * value, False, f"{value},{value}") for value in range(2, 11)] + [
        (12, True, "A,A")
    ]
    for (total, soft, pair), upcard in itertools.product(hands, range(1, 11)):
        optional = [Action.DOUBLE] * rules.may_double(total, soft)
        optional += [Action.SPLIT] * bool(pair and rules.max_hands > 1)
        optional += [Action.SURRENDER] * (rules.surrender != "none")
        found = [
            ({Action.STAND, Action.HIT, *more}, 2)
            for size in range(len(optional) + 1)
            for more in itertools.combinations(optional, size)
        ]
        found += [
            ({Action.STAND, Action.HIT}, cards) for cards in range(3, rules.charlie) if not pair
        ]
        found += [({Action.DECLINE, Action.SURRENDER}, 2)] * rules.may_surrender_early(upcard)
        found += [({Action.DECLINE, Action.INSURE}, 2)] * (upcard == 1 and rules.insurance)
        yield from ((total, soft, pair, upcard, legal, cards) for legal, cards in found)


def misreadings(printed):
    """With one deck unseen, so that the true count is the running count."""
    reader, chart = Reader(texts_on(printed)), counter_s_chart(printed.counter)
    rules, side = chart.settings.rules, chart.side_count
    strategy, situations = chart.strategy(printed.counter.parts), list(choices(rules))
    indices = [play.count for play in chart.indices] or [0]
    surpluses = (-2, 0, 3) if side and side.plays else (0,)
    for count, surplus in itertools.product(range(min(indices) - 2, max(indices) + 2), surpluses):
        rows = [
            (
                count - LOWEST_COUNT,
                Kind.PLAIN,
                total,
                soft,
                bool(pair),
                upcard,
                sum(1 << one for one in legal),
                rules.charlie - cards,
            )
            for total, soft, pair, upcard, legal, cards in situations
        ]
        unseen = strategy[0].counting.side_per_deck + surplus
        counts = np.tile([count + 0.5, unseen, 52.0], (len(rows) * bool(side), 1))
        look_up(strategy, np.array(rows), counts, priced := np.zeros(len(rows), np.int64))
        for (total, soft, pair, upcard, legal, cards), action in zip(
            situations, priced, strict=True
        ):
            hand = (
                f"{'soft' if soft else 'hard'} {total}",
                pair,
                "A" if upcard == 1 else str(upcard),
            )
            if reader.play(*hand, legal, cards, (count + 0.5, surplus)) != action:
                yield hand, legal, cards, count, surplus


KINDS = {
    "hilo": {},
    "basic": {"insurance": False, "max_hands": 1, "surrender": "early", "double_on": "10-11"},
    "counter-ko": {"rules": "european"},
    "counter-zen": {"decks": 1, "surrender": "early", "hit_soft_17": True},
    "counter-hi-opt-ii-aces": {"charlie": 5, "double_after_split": False},
    "invented": {},
    str(ROOT / "tests/fixtures/v3/side_count"): {},
}


@pytest.mark.long
@pytest.mark.parametrize("keeps_all", [False, True])
@pytest.mark.parametrize("name", KINDS, ids=lambda name: name.rpartition("/")[2])
def test_each_kind_of_card_is_played_as_it_is_priced(name, keeps_all):
    assert not [*misreadings(as_printed(load(name, **KINDS[name]), keeps_all))][:5]


def test_sixteen_against_a_ten_is_surrendered_first_and_otherwise_goes_by_the_count():
    reader = Reader(texts_on(as_printed(load("hilo"), False)))
    plays = [
        reader.play("hard 16", None, "10", {Action.STAND, Action.HIT, *more}, 2, (count, 0))
        for more in ([Action.SURRENDER], [])
        for count in (-1, 3)
    ]
    assert plays == [Action.SURRENDER, Action.SURRENDER, Action.HIT, Action.STAND]
    assert next(iter(reader.lines)) == ("insurance", "take it")
    assert "hard 17 to 20" in reader.words


def test_a_card_has_twenty_indices_and_the_figures_of_those():
    zen = load("counter-zen", decks=2)
    with pytest.warns(UserWarning, match="20 best indices"):
        printed = as_printed(zen, False)
    assert (
        len(Reader(texts_on(printed)).lines) == len(counter_s_chart(printed.counter).indices) == 20
    )
    rounds = printed.result.rounds
    assert (
        printed.result.win_rate
        == evaluate(printed.counter, rounds).win_rate
        != evaluate(zen, rounds).win_rate
    )
    assert dict(printed.counter.ramp) == dict(zen.ramp.from_the_lowest(zen.settings))


def test_every_amount_has_its_unit_and_a_person_s_ways_are_printed():
    person = as_person("hilo", miscount=0.02, max_jump=2, deck_resolution=0.5, other_players=2)
    printed = as_printed(with_ramp(person, enter=2, leave=-1), False)
    words = " ".join(texts_on(printed, Stakes(25, "€", 20_000)))
    for part in (
        "bets €25 to €300",
        "It wins €",
        "losing €20,000",
        "watch",
        "miscounting 2% of cards",
    ):
        assert part in words
    for part in ("no jump past 2 times", "nearest half deck", "leaving for a fresh shoe once"):
        assert part in words
    assert re.search(
        r"It wins [\d.]+ ± [\d.]+ units an hour.* bet, units", " ".join(texts_on(printed))
    )


def test_the_colours_differ_in_grey():
    fills = ["#ffffff", *(fill for fill, _ in card.FILLS.values())]
    greys = sorted(Image.new("RGB", (1, 1), fill).convert("L").getpixel((0, 0)) for fill in fills)
    assert np.diff(greys).min() > 35
    drawn = card.card(as_printed(load("basic"), False), "png", IN_UNITS)
    assert Image.open(io.BytesIO(drawn)).size == (1230, 1635)
