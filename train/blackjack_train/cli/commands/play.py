"""`blackjack-rl play`."""

import contextlib
from argparse import BooleanOptionalAction, Namespace
from dataclasses import replace

from blackjack_agents.agent import Agent, Assembled
from blackjack_agents.loading import seat_together
from blackjack_agents.stakes import IN_UNITS, Stakes
from blackjack_env import events
from blackjack_env.game.descriptions import counts_in_words
from blackjack_env.game.settings import COUNTING
from blackjack_env.support import checks
from blackjack_env.support.files import notice
from blackjack_env.table.table import Player, Table
from blackjack_train.cli import flags, terminal
from blackjack_train.cli.practice import Keyboard
from blackjack_train.cli.sections import Parser

HUMAN = ("human", "you", "me")
ROUNDS_TO_WATCH = 5
USUAL_MONEY = 1000


def add_flags(parser: Parser) -> None:
    add = parser.add_argument
    meaning = "a player; the agent 'human' is you (default: Player=human)"
    add("--seat", action="append", metavar="NAME=AGENT", help=meaning)
    add("--rounds", type=flags.whole, help="(default: 5 to watch, or until you leave)")
    add("--seed", type=flags.whole, help="(default: a new shoe each time)")
    meaning = (
        "each player's (default: that in the coach's file, or else 1,000 times --min-bet or --unit)"
    )
    add("--money", "--bankroll", type=flags.real, help=meaning)
    add("--hint", "--hints", metavar="AGENT", help="show what this agent would do in your place")
    add("--coach", metavar="AGENT", help="the same, but only after you have chosen otherwise")
    meaning = "ask you for your counts once in this many rounds (default: 1)"
    add("--quiz", type=flags.whole, nargs="?", const=1, metavar="ROUNDS", help=meaning)
    meaning = "show the count before each bet"
    add("--show-count", action=BooleanOptionalAction, default=False, help=meaning)
    add("--cards", help="stack these on top of the shoe, as in 'T 9 6 Js'")
    flags.add_trust(parser)
    flags.add_table(parser, ("bets", "hands", *COUNTING), keeps_units=True)


def run(options: Namespace) -> None:
    if options.hint and options.coach:
        raise ValueError("give one of --hint and --coach")
    if options.quiz is not None:
        checks.whole_number("--quiz", options.quiz, 1)
    teacher = options.hint or options.coach
    seats = [_seat(text) for text in options.seat or ["Player=human"]]
    sources = [source for _, source in seats if source not in HUMAN]
    (adviser, *agents), stakes = _in_money([teacher or "basic", *sources], options)
    money = options.money
    if money is None:
        money = stakes.bankroll or USUAL_MONEY * options.limits.get("min_bet", stakes.unit)
    keyboards = {
        name: Keyboard(name, adviser if teacher else None, bool(options.hint), options.show_count)
        for name, source in seats
        if source in HUMAN
    }
    players = [Player(name, money, keyboards.get(name) or agents.pop(0)) for name, _ in seats]
    # The table counts as the adviser does, since that is the count to practise.
    counting = {name: getattr(adviser.settings, name) for name in COUNTING}
    rules, bets = adviser.settings.rules, adviser.settings.bets
    table = Table(
        players,
        rules,
        bets=bets,
        hands=adviser.settings.hands,
        seed=options.seed,
        cards=options.cards,
        **counting,
    )
    for keyboard in keyboards.values():
        keyboard.table = table

    seated = dict(keyboards)
    rounds = ROUNDS_TO_WATCH if options.rounds is None and not keyboards else options.rounds
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        for event in table.play(rounds):
            if isinstance(event, events.RoundStarted):
                _open_round(event, table, [*seated.values()], options)
                continue
            terminal.say(str(event))
            if isinstance(event, events.Left):
                seated.pop(event.player, None)
                if keyboards and not seated:
                    break
    print()
    for player in players:
        terminal.say(f"{player.name} leaves with {events.money(player.money)}")
    for line in (line for keyboard in keyboards.values() for line in keyboard.summary()):
        terminal.say(line)


def _in_money(sources: list[str], options: Namespace) -> tuple[list[Agent], Stakes]:
    """The agents at bets that are money, as a machine plays them; and the stakes."""
    agents = seat_together(sources, options.trust, options.table | options.limits)
    own = next(filter(None, (agent.parts.stakes for agent in agents)), IN_UNITS)
    stakes = own.changed(unit=options.unit)
    for at, agent in enumerate(agents):
        if agent.parts.errors:
            notice(f"{agent.name}'s errors and cover are left out at this table")
        if agent.parts.errors or agent.parts.stakes:
            agents[at] = Assembled(agent.name, replace(agent.parts, errors=None, stakes=None))
    if stakes.unit != 1:
        bets = [round(bet * stakes.unit, 9) for bet in agents[0].settings.bets]
        rules = agents[0].settings.rules
        on_the_side = {"side_stake": rules.side_stake * stakes.unit} if rules.side_bet else {}
        agents = seat_together(agents, options.trust, {"bets": bets, **on_the_side})
    return agents, stakes


def _open_round(
    event: events.RoundStarted, table: Table, people: list[Keyboard], options: Namespace
) -> None:
    print()
    terminal.say(str(event), "bold")
    if options.quiz and event.number % options.quiz == 0 and table.unseen != table.rules.full_shoe:
        for person in people:
            person.quiz()
    if options.show_count:
        balanced = table.settings.count_system.balanced
        counts = counts_in_words(table.running_count, table.true_count, balanced)
        terminal.say(f"Before the bets: {counts}")


def _seat(text: str) -> tuple[str, str]:
    """Split NAME=AGENT into its two parts. With no NAME, the player is named after the agent."""
    name, _, source = text.rpartition("=")
    return name or source, source
