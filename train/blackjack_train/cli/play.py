"""`blackjack-rl play`."""

import contextlib
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.formats.strategy_files.vocabulary import ACTION_NAMES
from blackjack_agents.loading import seat_together
from blackjack_env import events
from blackjack_env._support import typed
from blackjack_env.engine.observation import Observations
from blackjack_env.engine.policy import Prediction, State
from blackjack_env.game.settings import COUNTING
from blackjack_env.game.wording import counts_in_words
from blackjack_env.kernel.codes import FIRST_BET, Action
from blackjack_env.kernel.observe import Masks
from blackjack_env.render.text import encodable
from blackjack_env.table.table import Player, Table
from blackjack_train.cli import flags, terminal

HUMAN = ("human", "you", "me")
ROUNDS_TO_WATCH = 5
_KEYS = {
    Action.HIT: ("h", "(h)it"),
    Action.STAND: ("s", "(s)tand"),
    Action.DOUBLE: ("d", "(d)ouble"),
    Action.SPLIT: ("p", "s(p)lit"),
    Action.SURRENDER: ("r", "su(r)render"),
    Action.INSURE: ("i", "(i)nsure"),
    Action.DECLINE: ("n", "decli(n)e"),
}


class Keyboard:
    """An agent that asks a person, and shows them what the adviser would do."""

    table: Table

    def __init__(self, name: str, adviser: Agent | None, show_count: bool) -> None:
        self.name, self.adviser, self.show_count = name, adviser, show_count
        self.env_keywords = adviser.env_keywords if adviser else {}

    def predict(
        self, observation: Observations, action_masks: Masks, state: State, **more: Any
    ) -> Prediction:
        legal, bets = np.flatnonzero(action_masks[0]).tolist(), self.table.settings.bets
        if legal[0] >= FIRST_BET:
            names = {action: f"{bets[action - FIRST_BET]:g}" for action in legal}
            answers = {name: action for action, name in names.items()}
            answers[""] = next(action for action in legal if bets[action - FIRST_BET])
            question = f"bet {', '.join(names.values())} (Enter is {names[answers['']]})"
        else:
            print(encodable(f"\n{self.table.render(show_count=self.show_count)}"))
            names = {action: action.name.lower() for action in _KEYS if action in legal}
            answers = {word: one for word, one in ACTION_NAMES.items() if one in legal}
            answers |= {_KEYS[Action(one)][0]: one for one in names}
            if Action.DECLINE in legal:  # an offer, which is a question
                answers |= dict.fromkeys(("y", "yes"), legal[0]) if len(legal) > 1 else {}
                answers["no"] = Action.DECLINE
            question = ", ".join(_KEYS[Action(action)][1] for action in names)
        if self.adviser:
            advice, state = self.adviser.predict(
                observation, state, action_masks=action_masks, **more
            )
            hint = names.get(int(advice[0]), "none")
            terminal.say(f"Hint from {self.adviser.name}: {hint}", "italic")
        prompt = f"{self.name}: {question}, or (q)uit? "
        while (answer := _tidied(input(prompt))) not in answers:
            if answer in ("q", "quit"):
                raise EOFError
            terminal.say(f"{answer!r} is not one of the choices.")
        return np.array([answers[answer]]), state


def _tidied(answer: str) -> str:
    with contextlib.suppress(ValueError):
        if (bet := typed.amount(answer)) is not None and bet < 1e15:
            return f"{bet:g}"
    return typed.plain(answer)


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    meaning = "a player; the agent 'human' is you (default: Player=human)"
    add("--seat", action="append", metavar="NAME=AGENT", help=meaning)
    add("--rounds", type=flags.whole, help="(default: 5 to watch, or until you leave)")
    add("--seed", type=flags.whole, help="(default: a new shoe each time)")
    add(
        "--money", "--bankroll", type=flags.real, default=1000, help="each player's (default: 1000)"
    )
    add("--hint", "--hints", metavar="AGENT", help="show what this agent would do in your place")
    meaning = "show the count before each bet"
    add("--show-count", action=BooleanOptionalAction, default=False, help=meaning)
    add("--cards", help="stack these on top of the shoe, as in 'T 9 6 Js'")
    flags.add_trust(parser)
    flags.add_table(parser, ("bets", *COUNTING))


def run(options: Namespace) -> None:
    seats = [_seat(text) for text in options.seat or ["Player=human"]]
    sources = [source for _, source in seats if source not in HUMAN]
    adviser, *agents = seat_together(
        [options.hint or "basic", *sources], options.trust, options.table
    )
    keyboards = {
        name: Keyboard(name, adviser if options.hint else None, options.show_count)
        for name, source in seats
        if source in HUMAN
    }
    players = [
        Player(name, options.money, keyboards.get(name) or agents.pop(0)) for name, _ in seats
    ]
    counting = {name: value for name, value in options.table.items() if name in COUNTING}
    rules, bets = adviser.settings.rules, adviser.settings.bets
    table = Table(players, rules, bets=bets, seed=options.seed, cards=options.cards, **counting)
    for keyboard in keyboards.values():
        keyboard.table = table

    rounds = ROUNDS_TO_WATCH if options.rounds is None and not keyboards else options.rounds
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        for event in table.play(rounds):
            _tell(event, table, options.show_count)
            if isinstance(event, events.Left) and event.player in keyboards:
                del keyboards[event.player]
                if not keyboards:
                    break
    print()
    for player in players:
        terminal.say(f"{player.name} leaves with {events.money(player.money)}")


def _tell(event: events.Event, table: Table, show_count: bool) -> None:
    starts = isinstance(event, events.RoundStarted)
    if starts:
        print()
    terminal.say(str(event), "bold" if starts else None)
    if starts and show_count:
        counts = counts_in_words(
            table.running_count, table.true_count, table.settings.count_system.balanced
        )
        terminal.say(f"Before the bets: {counts}")


def _seat(text: str) -> tuple[str, str]:
    """A lone agent's name names the player too."""
    name, _, source = text.rpartition("=")
    return name or source, source
