"""Playing a function from a prompt to an answer, as CountingBlackjackText-v1 would."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
from gymnasium import spaces

from blackjack_agents.external.wrapper_stack import Env
from blackjack_env.text.answers import move_in
from blackjack_env.text.env import LONGEST_PROMPT, action_for
from blackjack_env.text.prompts import Prompter


class InWords(gym.Wrapper[Any, Any, Any, Any]):
    """The full game with prompts and answers, for the evaluator, which deals beneath wrappers."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self._prompter = Prompter(env.get_wrapper_attr("tables"))
        self.observation_space = spaces.Text(LONGEST_PROMPT)

    def reset(self, **keywords: Any) -> tuple[str, dict[str, Any]]:
        _, info = self.env.reset(**keywords)
        return self._prompter.prompt(), info

    def step(self, answer: Any) -> Any:
        legal = self._prompter.legal_moves()
        _, *outcome = self.env.step(action_for(move_in(answer, legal), legal, self._prompter.moves))
        return self._prompter.prompt(), *outcome


def with_a_mask(model: Callable[[str], str]) -> Callable[[Any, Any], str]:
    """The evaluator passes a mask too, which the prompt has in words."""
    if not callable(model):
        raise ValueError("for the text environment, pass a function from a prompt to an answer")
    return lambda prompt, mask: model(str(prompt))
