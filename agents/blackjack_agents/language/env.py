"""CountingBlackjackText-v1."""

from typing import Any, cast

from blackjack_agents.evaluation.oracles import Values, action_values
from blackjack_env.support import checks
from blackjack_env.text.env import TextEnv, move_taken


class BlackjackTextEnvV1(TextEnv):
    """`CountingBlackjack-v1` in words. It deals and pays exactly as that does.

    Observation
        A prompt with the rules, the hands and the legal moves. As `observation` says, it adds the
        count, the unseen cards, or every card since the shuffle.

    Action
        Any text. One that names no move, or two, is an illegal action.

    Arguments
        Those of `CountingBlackjack-v1`, and `regret`: True puts each move's exact regret in
        `info["regret"]`, and "plays" leaves out the bets, which are slow. See docs/language.md.

    >>> env = BlackjackTextEnvV1(regret="plays")
    >>> _ = env.reset(options={"cards": "T T 6 7"})
    >>> prompt, *_ = env.step("I bet 2")
    >>> print(*prompt.splitlines()[-3:-1], sep="\\n")
    Your hand: 10 6 (hard 16).
    Choose your play. Legal moves: stand, hit, double, surrender.
    >>> round(env.step("<answer>Hit</answer>")[-1]["regret"], 3)
    0.069
    """

    def __init__(self, *, regret: bool | str = False, **keywords: Any) -> None:
        super().__init__(**keywords)
        if isinstance(regret, str):
            checks.one_of("regret, if it is not true or false,", regret, ["plays"])
        self._judges_plays = isinstance(regret, str) or checks.flag("regret", regret)
        self._judges_bets = self._judges_plays and not isinstance(regret, str)

    def move_values(self, bets: bool = True) -> Values:
        """The exact value of each legal move, in the units of the rewards."""
        if self._legal[0].startswith("bet"):
            in_order = cast(Values, action_values(self, bets=bets)).values()
            return dict(zip(self._legal, in_order, strict=True)) if bets else {}
        stake = self.tables.bets.item()
        return {move: stake * value for move, value in cast(Values, action_values(self)).items()}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        prompt, info = super().reset(seed=seed, options=options)
        if self._judges_plays:
            info["regret"] = None
        return prompt, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not (self._judges_plays and self._playing):
            return super().step(action)
        legal, values = self._legal, self.move_values(self._judges_bets)
        stepped = super().step(action)
        info = stepped[-1]
        info["regret"] = regret_of(info["move"], legal, values) if values else None
        return stepped


def regret_of(move: str | None, legal: tuple[str, ...], values: Values) -> float:
    return max(values.values()) - values[move_taken(move, legal)]
