"""Practice: a person plays at the keyboard, and a coach hints, corrects and quizzes."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.evaluation.ceiling import exact_worth
from blackjack_agents.formats.strategy_files.vocabulary import ACTION_NAMES
from blackjack_agents.players.optimal import solve_each
from blackjack_env.game.descriptions import plural
from blackjack_env.internals.codes import FIRST_BET, Action
from blackjack_env.internals.policies import DeclaredPolicy, Prediction, State
from blackjack_env.observation.sight import Sight
from blackjack_env.render.text import encodable
from blackjack_env.support import parsing
from blackjack_env.support.array_types import Flags, Masks
from blackjack_env.table.table import Table
from blackjack_train.cli import terminal

_KEYS = {
    Action.HIT: ("h", "(h)it"),
    Action.STAND: ("s", "(s)tand"),
    Action.DOUBLE: ("d", "(d)ouble"),
    Action.SPLIT: ("p", "s(p)lit"),
    Action.SURRENDER: ("r", "su(r)render"),
    Action.INSURE: ("i", "(i)nsure"),
    Action.DECLINE: ("n", "decli(n)e"),
}


@dataclass
class Scorecard:
    """The person's record in one kind of choice, such as bets or plays."""

    asked: int = 0
    right: int = 0
    cost: float = 0.0

    def note(self, right: bool, cost: float = 0) -> None:
        self.asked += 1
        self.right += right
        self.cost += cost

    def out_of(self, noun: str) -> str:
        return f"{self.right} of {plural(self.asked, noun)}"


class Keyboard(DeclaredPolicy):
    """An agent that asks a person. Any adviser corrects them, and with `hints` speaks first."""

    table: Table

    def __init__(self, name: str, adviser: Agent | None, hints: bool, show_count: bool) -> None:
        self.name, self.adviser, self.hints, self.show_count = name, adviser, hints, show_count
        self.bets, self.plays, self.counts = Scorecard(), Scorecard(), Scorecard()
        self._teacher = adviser.name if adviser else ""
        self._bet = 0.0

    @property
    def env_keywords(self) -> dict[str, Any]:
        return self.adviser.env_keywords if self.adviser else {}

    def act(self, sight: Sight, masks: Masks | Flags, state: State, starts: Flags) -> Prediction:
        legal = np.flatnonzero(masks[0]).tolist()
        question, answers = (
            self._about_bets(legal) if legal[0] >= FIRST_BET else self._about_plays(legal)
        )
        hint = None
        if self.adviser:
            advice, state = self.adviser.act(sight, masks, state, starts)
            hint = int(advice[0]) if advice[0] in legal else None
            if self.hints:
                terminal.say(f"Hint from {self.adviser.name}: {self._name_of(hint)}", "italic")
        while (answer := self._ask(question)) not in answers:
            terminal.say(f"{answer!r} is not one of the choices.")
        action = answers[answer]
        if action >= FIRST_BET:
            self._bet = self.table.settings.bets[action - FIRST_BET]
        if hint is not None and len(legal) > 1:
            self._review(sight, action, hint)
        return np.array([action]), state

    def quiz(self) -> None:
        while (guess := parsing.decimal(answer := self._ask("what is the running count"))) is None:
            terminal.say(f"{answer!r} is not a number.")
        count = self.table.running_count
        self.counts.note(right := abs(guess - count) < 0.01)
        terminal.say("Right." if right else f"No, it is {count:+g}.", "italic")

    def summary(self) -> list[str]:
        lines = []
        for noun, scorecard in (("play", self.plays), ("bet", self.bets)):
            if scorecard.asked:
                line = f"matched {self._teacher} on {scorecard.out_of(noun)}"
                if scorecard.right < scorecard.asked:
                    line += f"; the rest {_cost_in_words(scorecard.cost)}"
                lines.append(line)
        if self.counts.asked:
            lines.append(f"had the count right {self.counts.out_of('time')}")
        return [f"{self.name} {line}" for line in lines]

    def _ask(self, question: str) -> str:
        answer = input(f"{self.name}: {question}, or (q)uit? ")
        if parsing.plain(answer) in ("q", "quit"):
            raise EOFError
        with contextlib.suppress(ValueError):
            if (amount := parsing.amount(answer)) is not None and abs(amount) < 1e15:
                return f"{amount:g}"
        return parsing.plain(answer)

    def _about_bets(self, legal: list[int]) -> tuple[str, dict[str, int]]:
        answers = {self._name_of(action): action for action in legal}
        usual = next(name for name in answers if name != "0")
        return f"bet {', '.join(answers)} (Enter is {usual})", answers | {"": answers[usual]}

    def _about_plays(self, legal: list[int]) -> tuple[str, dict[str, int]]:
        print(encodable(f"\n{self.table.render(show_count=self.show_count)}"))
        keys = {action: key for action, key in _KEYS.items() if action in legal}
        answers: dict[str, int] = {word: one for word, one in ACTION_NAMES.items() if one in legal}
        answers |= {letter: action for action, (letter, _) in keys.items()}
        if Action.DECLINE in legal:  # an offer can also be answered with yes or no
            answers |= dict.fromkeys(("y", "yes"), legal[0]) if len(legal) > 1 else {}
            answers["no"] = Action.DECLINE
        return ", ".join(word for _, word in keys.values()), answers

    def _name_of(self, action: int | None) -> str:
        if action is None:
            return "none"
        if action < FIRST_BET:
            return Action(action).name.lower()
        return f"{self.table.settings.bets[action - FIRST_BET]:g}"

    def _review(self, sight: Sight, action: int, hint: int) -> None:
        """Score the person's choice, and say what it cost if it was not the adviser's.

        The cost is exact for the unseen cards, so it is negative where the adviser was wrong.
        """
        scorecard = self.bets if action >= FIRST_BET else self.plays
        if action == hint:
            scorecard.note(True)
            return
        rules, unseen = self.table.rules, np.array(self.table.unseen, float)
        if action >= FIRST_BET:
            more = self._bet - self.table.settings.bets[hint - FIRST_BET]
            cost = -more * self.table.settings.hands * exact_worth(rules, unseen)
            would = f"bet {self._name_of(hint)}"
        else:
            [values] = solve_each(rules, sight, sight.legal, unseen[None])
            more, would = 0, self._name_of(hint)
            cost = self._bet * (values[Action(hint)] - values[Action(action)])
        scorecard.note(False, cost)
        riskier = ", at more risk" if more > 0 and cost < 0 else ""
        yours = f"With these cards left, yours {_cost_in_words(cost)}{riskier}."
        terminal.say(f"{self._teacher} would {would}. {yours}", "italic")


def _cost_in_words(cost: float) -> str:
    return f"{'cost' if cost >= 0 else 'gained'} {abs(cost):,.3f} on average"
