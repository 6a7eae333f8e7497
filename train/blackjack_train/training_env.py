"""An environment as `TableDQN` meets it: what it must be, and its actions and rewards in bets."""

from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecNormalize

from blackjack_agents.external.eval_env import job_of
from blackjack_env.engine.actions import bet_actions
from blackjack_env.game.settings import Settings, check_count_fits, check_sees_the_side_bet
from blackjack_env.kernel.codes import FIRST_BET, Job
from blackjack_env.observation.layout import Layout
from blackjack_env.observation.released import V1
from blackjack_env.policies.origin import layout_of_space
from blackjack_env.policies.sb3 import REWARD_WRAPPERS, UNSEEN_WRAPPERS, all_inner_wrappers
from blackjack_env.support.array_types import Flags, Integers, Observations, Singles
from blackjack_train.likelihood_ratio.loop import Stakes
from blackjack_train.likelihood_ratio.update import Transitions
from blackjack_train.vec_env import BlackjackVecEnv

ADVICE = "train it on make_vec_env('CountingBlackjack-v1', 2048, episode='shoe', infos=False)"


class TrainingEnv(NamedTuple):
    env: VecEnv
    settings: Settings
    layout: Layout
    job: Job

    @classmethod
    def checked(cls, env: VecEnv | None) -> "TrainingEnv":
        if env is None or not env.has_attr("settings"):
            raise ValueError(f"TableDQN learns blackjack-env's environments: {ADVICE}")
        table, *others = cast(list[Settings], env.get_attr("settings"))
        if any(other is not table and other != table for other in others):
            raise ValueError("TableDQN learns one game; give all its tables the same rules")
        changers, layout = _changing_wrappers(env), layout_of_space(env.observation_space)
        if changers or layout is None or layout.contents.kind != table.observation:
            raise ValueError(
                "TableDQN reads observations and rewards as the environment gives them, and "
                f"{changers[0] if changers else 'a wrapper'} may change them: {ADVICE}"
            )
        if table.risk_aversion:
            raise ValueError("TableDQN prices its own risk; leave risk_aversion out")
        if layout.version != V1:
            raise ValueError(f"{layout} hides part of the round, which misleads TableDQN: {ADVICE}")
        if table.reward != "payout":
            raise ValueError(
                f"TableDQN reads each card's effect from the payouts, and reward={table.reward!r} "
                "does not show those; leave reward out, or train a network"
            )
        if table.noise < 1 and not (
            job_of(env.action_space) == Job.PLAY and table.observation == "basic"
        ):
            raise ValueError(
                "TableDQN reads each card's effect and each play's risk from the luck that noise "
                "removes; leave noise out, or only play, with observation='basic'"
            )
        check_sees_the_side_bet(table)
        if table.observation == "count":
            check_count_fits(table)
        return cls(env, table, layout, job_of(env.action_space))

    @property
    def stakes(self) -> Stakes:
        bet = 1 if self.job == Job.PLAY else self.settings.smallest_bet
        hands, side_stake = float(self.settings.hands), self.settings.rules.side_stake
        return Stakes(FIRST_BET + int(self.settings.bets[0] == 0), bet * hands, side_stake * hands)

    @property
    def own_tables(self) -> BlackjackVecEnv | None:
        """The environment, if compiled code may step it."""
        is_bare = type(self.env) is BlackjackVecEnv
        tables = cast(BlackjackVecEnv, self.env)
        return tables if is_bare and tables.vector.is_only_the_kernel else None

    def actions(self, choices: Integers) -> NDArray[Any]:
        """From plays, and FIRST_BET for the smallest bet above zero."""
        codes = np.where(choices == FIRST_BET, self.stakes.smallest_bet, choices)
        return as_actions(codes, self.job, self.settings.bets)

    def transitions(
        self,
        observations: Observations,
        rewards: Singles,
        dones: Flags,
        infos: list[dict[str, Any]],
    ) -> Transitions:
        """From what `step` returned."""
        for wrapper in _vec_wrappers(self.env):
            if isinstance(wrapper, VecNormalize):
                rewards = wrapper.get_original_reward()

        ended, outcomes = np.flatnonzero(dones), observations
        if len(ended):
            outcomes = observations.copy()
            outcomes[ended] = [infos[at]["terminal_observation"] for at in ended.tolist()]
        if isinstance(tables := self.env.unwrapped, BlackjackVecEnv):
            round_over, side_payouts = tables.round_over, tables.side_payouts
        else:
            round_over = np.array([info["round_over"] for info in infos])
            side_payouts = np.array([info.get("side_payout", 0.0) for info in infos])
        in_bets = (rewards.astype(float) - side_payouts) / self.stakes.on_the_table
        in_stakes = side_payouts / self.stakes.on_the_side
        return Transitions(observations, outcomes, in_bets, in_stakes, round_over, ended)


def as_actions(choices: Integers, job: Job, bets: tuple[float, ...]) -> NDArray[Any]:
    """From the actions of the environment that bets and plays, to those of any."""
    if job != Job.BET:
        return choices
    return bet_actions(np.take(bets, choices - FIRST_BET), bets)


def _vec_wrappers(env: VecEnv) -> list[VecEnvWrapper]:
    return [env, *_vec_wrappers(env.venv)] if isinstance(env, VecEnvWrapper) else []


def _changing_wrappers(env: VecEnv) -> list[str]:
    """The names of those that may change an observation, an action or a reward for good."""
    names = [
        type(wrapper).__name__
        for wrapper in _vec_wrappers(env)
        if not isinstance(wrapper, VecNormalize) or wrapper.norm_obs
    ]
    harmless = UNSEEN_WRAPPERS - REWARD_WRAPPERS
    return [name for name in names + all_inner_wrappers(env.unwrapped) if name not in harmless]
