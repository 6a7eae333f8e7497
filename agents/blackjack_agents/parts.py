"""An agent as its parts: a player, a bettor, a tally and errors. Every driver reads only these."""

import copy
import functools
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from blackjack_agents.person import HumanFactors, Slips
from blackjack_agents.ramp import ALWAYS, Ramp
from blackjack_agents.side_count import SideCount, count_indexes
from blackjack_agents.stakes import Stakes
from blackjack_env.batches.tables import CompiledLoop
from blackjack_env.engine.actions import affordable_bets, checked_plays
from blackjack_env.game.descriptions import table_in_words
from blackjack_env.game.settings import PERCEPTION, Settings, counts_alike, moved_to
from blackjack_env.kernel.codes import FIRST_BET, Action, Job
from blackjack_env.kernel.person import Presence
from blackjack_env.kernel.record_types import Records
from blackjack_env.kernel.state import RoundLog, Strategy
from blackjack_env.observation.conversion import convert, in_version
from blackjack_env.observation.features import FEATURES
from blackjack_env.observation.layout import Layout
from blackjack_env.observation.released import V1, VERSIONS
from blackjack_env.observation.sight import Sight
from blackjack_env.observation.tracker import Tracker
from blackjack_env.policies.contract import Prediction, State
from blackjack_env.policies.origin import Origin
from blackjack_env.support.array_types import Flags, Floats, Integers

Amounts = NDArray[np.floating[Any]]
Block = tuple[Records[RoundLog], Integers]
"""A log of rounds, and each round's row of the counts below. The kernel gives no such rows."""
STEPPED_PERSON_S_ROUNDS = 2_000_000
"""The default for a person who is more than a chart, and so is played step by step."""
CHOICE_COUNTS = 3
PLAYS, ILLEGAL_PLAYS, ILLEGAL_BETS = range(CHOICE_COUNTS)
EnvLoop = Callable[[Settings, int, Integers], Block]
"""Given a table, a seed and some numbers of its shoes, plays a shoe or a trip from each."""


class Part:
    """A player or a bettor. One object may be both, and is then asked once for each step."""

    origin = Origin()
    """Where it trained, if it is a model."""
    env_version = V1.number
    """The version of the environments whose observations it reads."""
    side_count: SideCount | None = None
    affordable_rounds = 10**13
    """A slow part lowers this, which caps the rounds played by default."""
    has_memory = False
    """Whether it needs an episode to last a shoe."""
    may_remember_by_row = False
    """Whether every call must have a row for every table, as for someone else's `predict`."""
    takes_turns = False
    """Whether it is best asked only when every table has a choice for it, as in its training."""
    stands_in = False
    """Whether it only fills a place that the other part leaves empty."""
    is_ours = True
    """Whether it is this package's, and so knows the game."""
    is_ready_made = True
    """Whether it is known to have been made by other means than training in this process."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.settings = name, settings
        """The table that it sits at, and what it needs to see."""

    @classmethod
    def beside(cls, other: "Part", **attributes: Any) -> Self:
        """A part that sees the table just as the other does."""
        shared = {name: getattr(other, name) for name in ("origin", "env_version", "side_count")}
        return cls(other.name, other.settings).changed(**shared | attributes)

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        """An action for every table, of which those on its own turns are used; and its memory."""
        raise NotImplementedError

    @property
    def needs_every_step(self) -> bool:
        return self.has_memory

    def fits(self, observation: str) -> bool:
        """Whether this kind of observation holds all that it reads."""
        return holds_all_of(observation, self.settings.observation)

    def changed(self, **attributes: Any) -> Self:
        """A copy. With other `settings`, it works each `cached_property` out again."""
        part = copy.copy(self)
        if attributes.get("settings", self.settings) != self.settings:
            for name in vars(self):
                if isinstance(getattr(type(self), name, None), functools.cached_property):
                    delattr(part, name)
        vars(part).update(attributes)
        return part

    def seated(self, settings: Settings) -> Self:
        """A copy at the table's rules, bets and hands. It plays and counts as before."""
        return self.changed(settings=moved_to(settings, self.settings))

    def refuse_the_deck(self, settings: Settings) -> NoReturn:
        raise ValueError(
            f"{self.name} was made for a {self.settings.rules.one_deck}, and would miscount a "
            f"{settings.rules.one_deck}; use counter, or train an agent at this table"
        )

    def misgiving(self, settings: Settings) -> str | None:
        """Why it may do badly at other rules or bets."""
        return None

    def seeded(self, seed: int) -> Self:
        """This part, making any random choices from `seed`."""
        return self

    def env_loop(self, parts: "Parts") -> EnvLoop | None:
        """How these parts play, if this one sees through wrappers and needs real environments."""
        return None

    def without_counts(self) -> Self:
        """This part, with no way to read the count from an environment's `info`."""
        return self


class Player(Part):
    """Plays the cards. A subclass has `play`, or `choose` if it has a memory."""

    reads_its_bet = False
    """Whether its plays may depend on the bet."""
    keeps_its_bets = False
    """Whether it stays at bets of its own, and is shown its smallest on every hand."""
    one_chart: Records[Strategy] | None = None
    """Its play for the kernel, if that is the same at every count."""

    def play(self, sight: Sight, legal: Flags) -> Integers:
        """An `Action` for each hand. `legal` has a row for each, and a column for each action."""
        raise NotImplementedError

    def makes_side_bet(self, sight: Sight) -> Flags:
        """For each of these offers of it."""
        return np.zeros(len(sight.rows), bool)

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        if not self.settings.rules.side_bet:
            return plays_of(self, sight, masks, ~sight.betting), None
        is_offered = sight.offers_side_bet
        actions = plays_of(self, sight, masks, ~(sight.betting | is_offered))
        if len(rows := np.flatnonzero(is_offered)):
            makes_it = self.makes_side_bet(sight.only(rows)) & masks[rows, Action.INSURE]
            actions[rows] = np.where(makes_it, Action.INSURE, Action.DECLINE)
        return actions, None

    def partnered_with(self, bettor: "Bettor") -> Self:
        """This player, as it plays on that bettor's bets."""
        return self

    def beside_a_ramp(self, settings: Settings) -> Self:
        """This player, for a ramp with these settings, which was fitted at its smallest bet."""
        if self.reads_its_bet:
            return self.changed(keeps_its_bets=True)
        return self.changed(settings=self.settings.changed(bets=settings.bets))

    def makes_a_counter(self, parts: "Parts") -> bool:
        """Whether it is a chart that, with its indices and any ramp, makes all their choices."""
        return False

    def strategy(self, parts: "Parts") -> Records[Strategy] | None:
        """A lookup table that chooses as these parts mean to, if the kernel can play them."""
        return None

    def compiled_loop(self, parts: "Parts") -> tuple[CompiledLoop, Layout] | None:
        """A loop that chooses just as these parts do, and the layout that it reads."""
        return None


class Bettor(Part):
    """Bets. A subclass has `bet`, or `choose` if it has a memory."""

    ramp: Ramp | None = None
    """Its bet from each count up, if its bets follow the count alone."""
    wonging = ALWAYS
    """When it was told to come and go."""
    is_a_lookup = False
    """Whether `ramp` and `wonging` say all that it does. With no ramp, it bets the minimum."""

    def bet(self, sight: Sight) -> Amounts | None:
        """The units to bet on a hand in each situation, or None for the smallest above zero."""
        return None

    def choose(self, sight: Sight, masks: Flags, state: State, starts: Flags) -> Prediction:
        return bets_of(self, sight, masks), None

    @property
    def given_ramp(self) -> Ramp:
        """The ramp that it was told to bet by. It is empty if it has none, or fits its own."""
        return self.ramp or Ramp({})

    @property
    def most_hands(self) -> int:
        """The most spots that it bets on in a round."""
        return int(self.given_ramp.hands_by_count(self.settings).max())

    def hands_for(self, sight: Sight) -> Integers | None:
        """On how many spots each bet goes, or None for the table's."""
        return None

    def at_bets(self, bets: tuple[float, ...]) -> Self:
        """This bettor, betting as before at a table that takes these amounts too."""
        return self.seated(self.settings.changed(bets=bets))

    def for_player(self, player: Any) -> Self:
        """This bettor, once the chart that it was made for has been changed to this."""
        return self


class FlatBettor(Bettor):
    """Bets the minimum."""

    stands_in = is_a_lookup = True


class Learned(Part):
    """A part that our own training made."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self.trained_at = settings

    def fits(self, observation: str) -> bool:
        """It can read only the kind of observation that it was trained on."""
        return observation == self.settings.observation

    def seated(self, settings: Settings) -> Self:
        if settings.rules.deck != self.trained_at.rules.deck:
            self.refuse_the_deck(settings)
        return super().seated(settings)

    def misgiving(self, settings: Settings) -> str | None:
        own = self.trained_at
        if settings.rules == own.rules and self.suits_the_bets(settings):
            return None
        return (
            f"{self.name} was trained at {table_in_words(own)}, and may do badly at "
            f"{table_in_words(settings)}; train one for this table"
        )

    def suits_the_bets(self, settings: Settings) -> bool:
        return True


class View(NamedTuple):
    """What a part is shown at each table."""

    sight: Sight
    starts: Flags
    """Whether an episode has begun since it was last asked."""


class Remembered(NamedTuple):
    """The state of some parts."""

    tracker: Tracker | None = None
    slips: Slips | None = None
    bettor: State = None
    player: State = None


@dataclass(frozen=True, eq=False)
class Parts:
    player: Player
    bettor: Bettor
    keeps_tally: bool = False
    """Whether it is shown only the cards, and works out any count that its parts need."""
    errors: HumanFactors | None = None
    random: np.random.Generator | None = None
    """For its errors."""
    stakes: Stakes | None = None
    """The money and the pace that its file gave, if any."""

    def __post_init__(self) -> None:
        if not self.is_one_part:
            object.__setattr__(self, "player", self.player.partnered_with(self.bettor))

    @classmethod
    def alone(cls, part: Any) -> "Parts":
        """One part that makes every choice that it is asked for."""
        return cls(part, part)

    @property
    def both(self) -> tuple[Part, ...]:
        """The bettor, and the player if that is another."""
        return (self.bettor,) if self.is_one_part else (self.bettor, self.player)

    @property
    def is_one_part(self) -> bool:
        return id(self.player) == id(self.bettor)

    def each(self, change: Callable[[Any], Any]) -> "Parts":
        changed = [change(part) for part in self.both]
        return replace(self, bettor=changed[0], player=changed[-1])

    def with_player(self, other: "Parts") -> "Parts":
        """Its bets, with the other's play. A tally is kept only if neither is given the count."""
        if self.bettor.origin.job == Job.PLAY:
            raise ValueError(
                f"{self.bettor.name} was trained only to play the cards; leave player out"
            )
        sources = (self, self.bettor), (other, other.player)
        tallies = [whole.keeps_tally for whole, part in sources if part.settings.shows_count]
        parts = replace(self, player=other.player, keeps_tally=any(tallies) and all(tallies))
        if other.errors:
            raise ValueError("errors belong to the whole agent; give as_person the player= too")
        return parts.with_errors(self.errors)

    def with_errors(self, errors: HumanFactors | None) -> "Parts":
        for part in self.both if errors else ():
            if part.env_loop(self) or (part.takes_turns and part.may_remember_by_row):
                raise ValueError(
                    f"{part.name} sees through wrappers, or only bets or only plays and may have a "
                    "memory, so errors and cover cannot be put into its choices; write its chart "
                    "as a counter's files"
                )
            sees_more = part.settings.observation in ("composition", "cards")
            if sees_more and not part.side_count and errors and errors.bear_on_the_count:
                raise ValueError(
                    f"{part.name} uses more than a count, so it has none to get wrong; leave "
                    "out miscount and misjudge"
                )
            if errors and errors.misjudge and self.never_divides:
                raise ValueError(
                    f"{part.name} uses its running count, and never judges the tray; leave out "
                    "misjudge"
                )
        return replace(self, errors=errors)

    def at_bets(self, bets: tuple[float, ...]) -> "Parts":
        """Any ramp, betting as before at a table that takes these amounts too."""
        if bets == self.bettor.settings.bets or self.bettor.ramp is None:
            return self
        bettor = self.bettor.at_bets(bets)
        if self.is_one_part:
            return self.each(lambda _: bettor)
        return replace(self, bettor=bettor, player=self.player.beside_a_ramp(bettor.settings))

    @functools.cached_property
    def at_the_table(self) -> "Parts":
        """These parts, with the bets that cover adds between a ramp's."""
        bets = self.bettor.settings.bets
        return self.at_bets(self.errors.with_steps_between(bets) if self.errors else bets)

    @functools.cached_property
    def settings(self) -> Settings:
        """The table, as the bettor is shown it."""
        return self.shown_to(self.at_the_table.bettor)

    def shown_to(self, part: Part) -> Settings:
        is_tallied = self.keeps_tally and part.settings.shows_count
        return part.settings.changed(observation="cards") if is_tallied else part.settings

    def fits(self, part: Part, observation: str) -> bool:
        is_tallied = self.keeps_tally and part.settings.shows_count
        return observation == "cards" if is_tallied else part.fits(observation)

    @functools.cached_property
    def share_a_view(self) -> bool:
        """Whether the player needs just what the bettor is shown."""

        def needs(part: Part) -> list[object]:
            perception = [getattr(part.settings, name) for name in PERCEPTION]
            return [*perception, part.env_version, part.origin.had_trips]

        return needs(self.bettor) == needs(self.player)

    @functools.cached_property
    def count_alike(self) -> bool:
        """Whether one count serves both parts."""
        own = self.player.settings
        return not own.shows_count or counts_alike(own, self.bettor.settings)

    @property
    def never_divides(self) -> bool:
        """Whether it is a counter who uses an unbalanced running count as it is."""
        return not self.bettor.settings.count_system.balanced and self.player.makes_a_counter(self)

    @property
    def bets_by_a_count_in_doubt(self) -> bool:
        slips_on_it = bool(self.errors and self.errors.bear_on_the_count)
        return slips_on_it and self.bettor.settings.shows_count

    @property
    def has_memory(self) -> bool:
        return bool(self.keeps_tally or self.errors or any(part.has_memory for part in self.both))

    @property
    def needs_whole_batches(self) -> bool:
        return any(part.may_remember_by_row for part in self.both)

    @property
    def affordable_rounds(self) -> int:
        most = min(part.affordable_rounds for part in self.both)
        is_stepped = (
            self.errors and self.errors.each_alone() and not self.player.makes_a_counter(self)
        )
        return min(most, STEPPED_PERSON_S_ROUNDS) if is_stepped else most

    @property
    def env_loop(self) -> EnvLoop | None:
        return self.bettor.env_loop(self) or self.player.env_loop(self)

    def seated(self, settings: Settings) -> "Parts":
        """At the table's rules, bets and hands, with a warning of any misgiving."""
        if settings.bets == self.settings.bets:  # any that cover adds are added again
            settings = settings.changed(bets=self.bettor.settings.bets)
        misgivings = {}

        def seat(part: Part) -> Part:
            own, table = part.settings, settings
            if part is self.player and self.player.keeps_its_bets:
                table = settings.changed(bets=own.bets)
            if (table.rules, table.bets) != (own.rules, own.bets):
                misgivings[part.misgiving(table)] = True
            return part.seated(table)

        seated = self.each(seat)
        for misgiving in filter(None, misgivings):
            warnings.warn(misgiving, stacklevel=3)
        return seated

    def seeded(self, seed: int) -> "Parts":
        parts = self.each(lambda part: part.seeded(seed if part is self.bettor else seed + 1))
        return replace(parts, random=np.random.default_rng(seed).spawn(1)[0])

    def choose(self, views: Sequence[View], masks: Flags, state: State) -> Prediction:
        """The actions, from the bettor's view and the player's, or from one that they share."""
        tracker, slips, of_bettor, of_player = state or Remembered()
        bettor, player = self.at_the_table.bettor, self.at_the_table.player
        sight, starts = views[0]
        seen = [(part, view.sight) for part, view in zip((bettor, player), views, strict=False)]
        if not (len(seen) > 1 or self.share_a_view):
            seen.append((player, sight))
        seen = [
            (part, in_version(one, VERSIONS[part.env_version], part.settings)) for part, one in seen
        ]

        if self.keeps_tally:
            cards = next(one for part, one in seen if part.settings.shows_count)
            tracker = Tracker.after(tracker, cards, bettor.settings.rules.decks)
            seen = _recounted(seen, tracker.counted)
        if self.errors:
            slips = slips or Slips(self.errors, self.settings, len(masks), self.random)
            slips.forget(starts)
            betting = sight.betting & (sight.cards == 0)  # and no episode's end
            counts = [one for part, one in seen if part.settings.shows_count]
            if counts and self.errors.bear_on_the_count:
                slips.take_in(counts[0], betting)
                seen = _recounted(seen, slips.as_believed)
            if self.bets_by_a_count_in_doubt:
                believed = count_indexes(seen[0][1], bettor.settings, bettor.side_count)
                slips.people["count"][betting] = believed[betting]

        actions, of_bettor = bettor.choose(seen[0][1], masks, of_bettor, starts)
        if not self.is_one_part:
            shown = _at_its_own_bets(player, seen[-1][1]) if player.keeps_its_bets else None
            plays, of_player = player.choose(
                *shown or (seen[-1][1], masks), of_player, views[-1].starts
            )
            actions = np.where(sight.betting, actions, plays)

        if slips:
            actions, hands = np.array(actions), bettor.hands_for(seen[0][1])
            slips.misplay(actions, sight, masks)
            hands = np.full(len(masks), self.settings.hands) if hands is None else hands
            slips.place_bets(actions, hands[betting], masks, np.flatnonzero(betting))
        remembered = Remembered(tracker, slips, of_bettor, of_player)
        return actions, remembered if any(one is not None for one in remembered) else None

    def hands_for(self, sight: Sight, state: State) -> Integers | None:
        """On how many spots the bets that it has just chosen go, or None for the table's."""
        if self.errors:
            return np.asarray(np.maximum(state.slips.people["hands"], 1), np.int64)
        return self.bettor.hands_for(sight)

    def has_left(self, state: State) -> Flags | bool:
        """At which tables it has just chosen to leave for a fresh shoe."""
        return self.bettor.wonging.leaves and np.asarray(state.bettor == Presence.GONE)

    def hear_payouts(self, state: State, round_over: Flags, payouts: Floats) -> None:
        """Cover follows the last payout, which no observation before a bet shows."""
        if self.errors:
            state.slips.people["payout"][round_over] = payouts[round_over]


def _recounted(
    seen: list[tuple[Any, Sight]], recount: Callable[[Sight, Settings], Sight]
) -> list[tuple[Any, Sight]]:
    return [
        (part, recount(sight, part.settings) if part.settings.shows_count else sight)
        for part, sight in seen
    ]


def _at_its_own_bets(player: Player, sight: Sight) -> tuple[Sight, Flags]:
    own = player.settings
    layout = sight.layout.version.layout(own, sight.layout.contents)
    seen = convert(sight, layout, bet=own.smallest_bet * ~sight.betting)
    return seen, masks_of(seen, own)


def holds_all_of(observation: str, other: str) -> bool:
    return all(observation in one.kinds for one in FEATURES.values() if other in one.kinds)


def masks_of(sight: Sight, settings: Settings) -> Flags:
    """The plays that each observation shows to be legal, or else every one of the table's bets."""
    bets = np.repeat(sight.betting[:, None], len(settings.bets), axis=1)
    return np.hstack([sight.legal, bets])


def plays_of(player: Any, sight: Sight, masks: Flags, asked: Flags) -> Integers:
    """The actions that its `play` gives where it is `asked`, and 0 elsewhere."""
    actions = np.zeros(len(masks), np.int64)
    if len(rows := np.flatnonzero(asked)):
        plays = player.play(sight.only(rows), masks.take(rows, 0)[:, :FIRST_BET])
        actions[rows] = checked_plays(
            plays, len(rows), max(masks.shape[1], player.settings.actions)
        )
    return actions


def bets_of(bettor: Any, sight: Sight, masks: Flags) -> Integers:
    """The actions that its `bet` gives, and 0 wherever a play is next."""
    actions = np.zeros(len(masks), np.int64)
    if len(rows := np.flatnonzero(sight.betting)):
        own = sight.only(rows)
        actions[rows] = as_bets(bettor, bettor.bet(own), own, masks.take(rows, 0))
    return actions


def as_bets(bettor: Any, amounts: Amounts | None, sight: Sight, masks: Flags) -> Integers:
    """The actions for the allowed bets nearest these amounts, or the most that it can pay."""
    if amounts is None:
        return np.asarray(FIRST_BET + sight.can_sit_out, np.int64)
    if masks.shape[1] != bettor.settings.actions:
        raise ValueError(
            f"{bettor.name} was made for bets={bettor.settings.bets}, but this table has "
            f"{masks.shape[1] - FIRST_BET} bets; load it with the table's bets"
        )
    return affordable_bets(amounts, bettor.settings.bets, masks)
