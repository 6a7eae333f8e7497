"""Playing through a policy's wrappers, in real Gymnasium environments, one for each table."""

from collections.abc import Iterator
from typing import Any, Protocol

import gymnasium as gym
import numpy as np

from blackjack_agents.external.eval_env import bare_env
from blackjack_agents.external.wrapper_stack import Env
from blackjack_agents.parts import CHOICE_COUNTS, ILLEGAL_BETS, ILLEGAL_PLAYS, PLAYS, Block
from blackjack_env.game.settings import TRIP_LIMITS, Settings
from blackjack_env.kernel.codes import Job
from blackjack_env.kernel.record_types import as_records, dtype_of
from blackjack_env.kernel.state import RoundLog
from blackjack_env.policies.contract import Prediction, State
from blackjack_env.policies.origin import Origin
from blackjack_env.support.array_types import Flags, Integers

ENVIRONMENTS = 64
"""The most tables that are played at once."""
_ONLY_TABLE = np.zeros(1, np.int64)


class Ask(Protocol):
    def __call__(self, seen: Any, state: State, starts: Flags, masks: Any) -> Prediction: ...


class _Recorder(gym.Wrapper[Any, Any, Any, Any]):
    """Sits beneath the policy's wrappers, deals the shoes asked for, and logs the rounds.

    The table may give luck-adjusted rewards for the evaluation's sake. Its `own` reward, that of
    training, is passed up instead, since a wrapper may show the reward to the policy.
    """

    def __init__(
        self, env: Env, seed: int, shoes: Iterator[tuple[int, int]], own: Settings, lines: list[Any]
    ) -> None:
        super().__init__(env)
        self._seed, self._shoes, self._own, self._lines = seed, shoes, own, lines
        self._base: Any = env.unwrapped
        self.place: int | None = None
        """Which of the shoes or trips is in play, or None when there are no more."""
        self._finished = True
        """Whether that shoe or trip is over."""
        self._under_way = False
        """Whether a round has begun and not ended."""
        self._earned, self._choices = 0.0, np.zeros(CHOICE_COUNTS, np.int64)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if self._under_way or options:
            raise ValueError(
                "its wrappers cut rounds short or stack the shoe, so it has no true score"
            )
        if self._finished:
            self.place, first = next(self._shoes, (None, 0))
            self._base.tables.seed(self._seed, first)
            self._finished = False
        return self.env.reset()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        tables, settings = self._base.tables, self._base.settings
        plays_only, opens = self._base.job == Job.PLAY, not self._under_way
        is_bet = opens and not plays_only
        if plays_only and opens:  # the step that ends this round may also deal the next
            self._line = tables.finished_rounds(_ONLY_TABLE).item(0)
        observation, reward, terminated, truncated, info = self.env.step(action)
        if is_bet:
            self._line = tables.finished_rounds(_ONLY_TABLE).item(0)

        # The rewards of a round sum to its payout, less its luck and the penalty for risk.
        _, count, hands, leaves, _, bet, *_ = self._line
        penalty = settings.risk_aversion * bet**2 if is_bet else 0.0
        self._earned += float(reward) + penalty
        self._choices[PLAYS] += not is_bet
        self._choices[ILLEGAL_BETS if is_bet else ILLEGAL_PLAYS] += info["illegal_action"]
        self._under_way = not tables.outcome.round_over[0]
        payout = info.get("payout", 0.0)
        if not self._under_way:
            if self.place is not None:
                *_, side_bets, _, _, _, side, side_luck = tables.finished_rounds(_ONLY_TABLE).item(
                    0
                )
                side_luck, stake = settings.luck_removed * side_luck, settings.rules.side_stake
                result = (payout - stake * side) / (bet or 1)
                luck = (payout - self._earned - stake * side_luck) / (bet or 1)
                line = self.place, count, hands, leaves, side_bets, bet, result, luck
                self._lines.append((*line, side, side_luck, self._choices))
            self._earned, self._choices = 0.0, np.zeros(CHOICE_COUNTS, np.int64)
            self._finished = (terminated or truncated) and (
                settings.episode == "trip" or tables.needs_shuffle
            )
        if self._own.reward == "goal":  # a trip is terminated by a win only at the goal
            reward = float(terminated and payout > 0) - penalty
        elif not self._own.luck_removed:
            reward = payout - penalty
        return observation, float(reward), terminated, truncated, info


def play_wrapped(
    origin: Origin,
    ask: Ask,
    fewest_rows: int,
    player: Any,
    settings: Settings,
    seed: int,
    first_shoes: Integers,
) -> Block:
    """Play a shoe or a trip from each of `first_shoes` at this table, and return the log."""
    own = origin.settings
    names = ["rules", "bets", "hands", "illegal"]
    if own.episode == "trip":
        names += TRIP_LIMITS
    changes = {name: getattr(settings, name) for name in names}
    measured_as = own if own.luck_removed else settings
    changes |= {"reward": measured_as.reward, "noise": measured_as.noise}
    if origin.job == Job.BET:
        changes["player"] = player
    shoes = enumerate(first_shoes.tolist())
    lines: list[Any] = []
    recorders = []
    for index in range(min(ENVIRONMENTS, len(first_shoes))):
        bare = bare_env(origin, **changes)
        bare.reset(seed=seed + int(first_shoes[index]))  # seeds any random wrapper or player
        recorders.append(_Recorder(bare, seed, shoes, own, lines))
    envs = [origin.wrappers(recorder) for recorder in recorders]
    maskers = [env.get_wrapper_attr("action_masks") for env in envs]

    seen = [env.reset()[0] for env in envs]
    starts, state = np.ones(len(envs), bool), None
    # With fewer tables than rows, the last table's row is repeated.
    rows = np.minimum(np.arange(max(fewest_rows, len(envs))), len(envs) - 1)
    while busy := [at for at, recorder in enumerate(recorders) if recorder.place is not None]:
        masks = np.array([masker() for masker in maskers])
        actions, state = ask(_batch([seen[at] for at in rows]), state, starts[rows], masks[rows])
        for at in busy:
            seen[at], _, terminated, truncated, _ = envs[at].step(actions[at])
            starts[at] = terminated or truncated
            if starts[at]:
                seen[at], _ = envs[at].reset()

    lines.sort(key=lambda line: line[0])
    log = as_records(RoundLog, np.array([line[:-1] for line in lines], dtype_of(RoundLog)))
    if origin.job == Job.PLAY:
        log["bet"] = settings.smallest_bet * settings.hands
    if settings.reward == "payout":
        log["luck"] = log["side_luck"] = 0
    return log, np.array([line[-1] for line in lines], np.int64)


def _batch(observations: list[Any]) -> Any:
    if isinstance(observations[0], dict):
        return {key: _batch([one[key] for one in observations]) for key in observations[0]}
    return np.array(observations)
