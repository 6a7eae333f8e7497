"""Practice: a person plays at the keyboard, and a coach hints, corrects and quizzes."""

import contextlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from blackjack_agents.agent import Agent
from blackjack_agents.formats.strategy_files.vocabulary import ACTION_NAMES
from blackjack_env.game.descriptions import plural
from blackjack_env.kernel.codes import FIRST_BET, Action
from blackjack_env.observation.sight import Sight
from blackjack_env.policies.contract import DeclaredPolicy, Prediction, State
from blackjack_env.render.text import encodable
from blackjack_env.solver.situations import exact_worth, solve_each
from blackjack_env.support import parsing
from blackjack_env.support.array_types import Flags, Integers, Masks
from blackjack_env.table.table import Table
from blackjack_train.cli import coach, terminal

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
        self.bets, self.plays, self.side_bets = Scorecard(), Scorecard(), Scorecard()
        self.counts: defaultdict[str, Scorecard] = defaultdict(Scorecard)
        self._teacher = adviser.name if adviser else ""
        self._bet, self._hands = 0.0, 1
        self._is_offered = False
        """Whether the question is of the side bet."""

    @property
    def most_hands(self) -> int:
        """A person may spread as far as their adviser does."""
        return self.adviser.parts.bettor.most_hands if self.adviser else self.table.settings.hands

    def hands_for(self, sight: Sight, state: State) -> Integers:
        return np.array([self._hands])

    @property
    def env_keywords(self) -> dict[str, Any]:
        return self.adviser.env_keywords if self.adviser else {}

    def act(self, sight: Sight, masks: Masks | Flags, state: State, starts: Flags) -> Prediction:
        legal = np.flatnonzero(masks[0]).tolist()
        self._is_offered = bool(sight.offers_side_bet[0])
        about = self._about_side_bet if self._is_offered else self._about_plays
        question, answers = self._about_bets(legal) if legal[0] >= FIRST_BET else about(legal)
        hint, advised_hands = None, self.table.settings.hands
        if self.adviser:
            advice, state = self.adviser.act(sight, masks, state, starts)
            hint = int(advice[0]) if advice[0] in legal else None
            if (chosen := self.adviser.hands_for(sight, state)) is not None:
                advised_hands = int(chosen[0])
            if self.hints:
                said = self._name_of(hint, advised_hands)
                terminal.say(f"Hint from {self.adviser.name}: {said}", "italic")
        action = self._choice(question, answers)
        if action >= FIRST_BET:
            self._bet, self._hands = (
                self.table.settings.bets[action - FIRST_BET],
                self.table.settings.hands,
            )
            if self._bet and self.most_hands > self._hands:
                spreads = {str(hands): hands for hands in range(1, self.most_hands + 1)}
                question = f"on how many hands, 1 to {self.most_hands} (Enter is 1)"
                self._hands = self._choice(question, spreads | {"": 1})
        if self.adviser and hint is not None and len(legal) > 1:
            if action >= FIRST_BET:
                self._review_bet(self.adviser, hint, advised_hands)
            elif self._is_offered:
                self._review_side_bet(self.adviser, action, hint)
            else:
                self._review_play(self.adviser, sight, action, hint)
        return np.array([action]), state

    def quiz(self) -> None:
        for question in coach.questions(
            self.table, self.adviser.side_count if self.adviser else None
        ):
            while (guess := parsing.decimal(answer := self._ask(question.wording))) is None:
                terminal.say(f"{answer!r} is not a number.")
            self.counts[question.subject].note(right := question.accepts(guess))
            terminal.say("Right." if right else f"No, it is {question.answer}.", "italic")

    def summary(self) -> list[str]:
        lines = []
        for noun, scorecard in {
            "play": self.plays,
            "bet": self.bets,
            "side bet": self.side_bets,
        }.items():
            if scorecard.asked:
                line = f"matched {self._teacher} on {scorecard.out_of(noun)}"
                if scorecard.right < scorecard.asked:
                    line += f"; the rest {_cost_in_words(scorecard.cost)} in all"
                lines.append(line)
        for subject, scorecard in self.counts.items():
            lines.append(f"had the {subject} right {scorecard.out_of('time')}")
        return [f"{self.name} {line}" for line in lines]

    def _choice(self, question: str, answers: dict[str, int]) -> int:
        while (answer := self._ask(question)) not in answers:
            terminal.say(f"{answer!r} is not one of the choices.")
        return answers[answer]

    def _ask(self, question: str) -> str:
        answer = input(f"{self.name}: {question}, or (q)uit? ")
        if parsing.plain(answer) in ("q", "quit"):
            raise EOFError
        with contextlib.suppress(ValueError):
            if (amount := parsing.amount(answer)) is not None and abs(amount) < 1e15:
                return f"{amount:.15g}"
        return parsing.plain(answer)

    def _about_bets(self, legal: list[int]) -> tuple[str, dict[str, int]]:
        answers = {self._name_of(action): action for action in legal}
        usual = next(name for name in answers if name != "0")
        return f"bet {', '.join(answers)} (Enter is {usual})", answers | {"": answers[usual]}

    def _about_plays(self, legal: list[int]) -> tuple[str, dict[str, int]]:
        print(encodable(f"\n{self.table.render(show_count=self.show_count)}"))
        keys = {action: key for action, key in _KEYS.items() if action in legal}
        if Action.SURRENDER in legal and not {Action.HIT, Action.DECLINE} & {*legal}:
            keys[Action.SURRENDER] = "r", "(r)escue"
        answers: dict[str, int] = {word: one for word, one in ACTION_NAMES.items() if one in legal}
        for action, (letter, word) in keys.items():
            answers |= dict.fromkeys((letter, word.replace(f"({letter})", letter)), action)
        if Action.DECLINE in legal:  # an offer can also be answered with yes or no
            answers |= dict.fromkeys(("y", "yes"), legal[0]) if len(legal) > 1 else {}
            answers["no"] = Action.DECLINE
        return ", ".join(word for _, word in keys.values()), answers

    def _about_side_bet(self, legal: list[int]) -> tuple[str, dict[str, int]]:
        rules, declining = self.table.rules, dict.fromkeys(("n", "no", "decline", ""), legal[-1])
        offer = f"bet {rules.side_stake:g} on {rules.offered and rules.offered.name}"
        if Action.INSURE not in legal:
            return f"you cannot cover a {offer}; (n)o", declining
        return f"{offer}: (y)es, (n)o (Enter is no)", declining | dict.fromkeys(
            ("y", "yes"), legal[0]
        )

    def _name_of(self, action: int | None, hands: int = 1) -> str:
        if action is None:
            return "none"
        if self._is_offered:
            return f"{'make' if action == Action.INSURE else 'decline'} the side bet"
        if action < FIRST_BET:
            return Action(action).name.lower()
        bet = self.table.settings.bets[action - FIRST_BET]
        is_spread = bet and hands > self.table.settings.hands
        return f"{bet:.15g} on each of {hands} hands" if is_spread else f"{bet:.15g}"

    def _review_bet(self, adviser: Agent, hint: int, hands: int) -> None:
        advised = self.table.settings.bets[hint - FIRST_BET]
        if self._bet == advised and (self._hands == hands or not advised):
            self.bets.note(True)
            return
        more = self._bet * self._hands - advised * hands
        cost = -more * exact_worth(self.table.rules, np.array(self.table.unseen, float)) + 0.0
        self.bets.note(False, cost)
        is_riskier = (more > 0 and cost < 0) or (more == 0 and self._hands < hands)
        reason = coach.reason_for_a_bet(adviser, self.table, advised)
        fewer = " on one hand" * (advised > 0 and hands == 1 < self._hands)
        self._correct(f"bet {self._name_of(hint, hands)}{fewer}", cost, reason, is_riskier)

    def _review_side_bet(self, adviser: Agent, action: int, hint: int) -> None:
        cost = ((hint == Action.INSURE) - (action == Action.INSURE)) * self.table.side_bet_worth
        self.side_bets.note(action == hint, cost)
        if action != hint:
            self._correct(
                self._name_of(hint), cost, coach.reason_for_a_side_bet(adviser, self.table)
            )

    def _review_play(self, adviser: Agent, sight: Sight, action: int, hint: int) -> None:
        if action == hint:
            self.plays.note(True)
            return
        unseen = np.array([self.table.unseen], float)
        [values] = solve_each(self.table.rules, sight, sight.legal, unseen)
        self.plays.note(False, cost := self._bet * (values[Action(hint)] - values[Action(action)]))
        reason = coach.reason_for_a_play(adviser, self.table, sight, {action, hint})
        self._correct(self._name_of(hint), cost, reason)

    def _correct(self, would: str, cost: float, reason: str, is_riskier: bool = False) -> None:
        """The cost is exact for the unseen cards, so it is negative where the adviser was wrong."""
        riskier = ", at more risk" if is_riskier else ""
        yours = f"With these cards left, yours {_cost_in_words(cost)} on average{riskier}."
        terminal.say(f"{self._teacher} would {would}. {yours} {reason}".strip(), "italic")


def _cost_in_words(cost: float) -> str:
    return f"{'cost' if cost >= 0 else 'gained'} {abs(cost):,.3f}"
