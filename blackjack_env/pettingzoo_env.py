"""Several learners at one table, as a PettingZoo environment. `aec_env` makes it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import AECEnv

from blackjack_env.batches.card_order import Stack
from blackjack_env.batches.move_by_move import OneTable
from blackjack_env.batches.views import TableView
from blackjack_env.engine.actions import checked_actions
from blackjack_env.game.descriptions import counts_in_words
from blackjack_env.game.settings import Settings
from blackjack_env.kernel.codes import MAX_SEATS, MONEY_TOLERANCE, Phase
from blackjack_env.observation.released import V1
from blackjack_env.observation.sight import decode, write
from blackjack_env.policies.contract import Policy, declared
from blackjack_env.policies.origin import Origin
from blackjack_env.render.scene import scene_of
from blackjack_env.render.text import RENDER_MODES, Frame, draw
from blackjack_env.support import checks
from blackjack_env.support.array_types import Observations
from blackjack_env.support.seeds import fresh_seed
from blackjack_env.table.seated_agent import SeatedAgent

_NOTHING_YET = {"illegal_action": False, "payout": 0.0, "round_over": False}


class SeatsEnv(AECEnv):  # type: ignore[misc]
    """Seats bet in turn, and then play in turn. Each is paid when the round is over."""

    metadata = {  # noqa: RUF012
        "name": "counting_blackjack_v1",
        "render_modes": RENDER_MODES,
        "render_fps": 2,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        seats: int,
        players: Mapping[int, Policy],
        render_mode: str | None,
        keywords: dict[str, Any],
    ) -> None:
        super().__init__()
        keywords.setdefault("episode", V1.default_episode(keywords.get("observation")))
        self.settings = Settings().changed(**keywords)
        self.layout = V1.layout(self.settings)
        self.render_mode = render_mode and checks.one_of("render_mode", render_mode, RENDER_MODES)
        others = self.settings.rules.other_players
        checks.whole_number("seats", seats, 1, MAX_SEATS - others)
        if self.settings.hands > 1:
            raise ValueError("each seat plays one hand; add seats instead")
        for seat, player in players.items():
            checks.whole_number("a player's seat", seat, 0, seats - 1)
            declared("a player", player)
        self._names = [
            *(f"Seat {at + 1}" for at in range(others)),
            *(f"player_{at}" for at in range(seats)),
        ]
        self._players = {f"player_{seat}": player for seat, player in players.items()}
        self.possible_agents = [name for name in self._names[others:] if name not in self._players]
        if not self.possible_agents:
            raise ValueError("players take every seat; leave one to a learner, or use Table")

        self._nothing_yet = _NOTHING_YET | (
            {"side_payout": 0.0} if self.settings.rules.side_bet else {}
        )
        self._table = OneTable(self.settings, 1)
        self._views = {
            name: OneTable(self.settings, self._table, viewer=self._names.index(name))
            for name in self.possible_agents
        }
        self.action_spaces = {name: spaces.Discrete(self.settings.actions) for name in self._views}
        self.observation_spaces = {name: self._observation_space() for name in self._views}
        low, high = (np.tile(bound, len(self._views)) for bound in self.layout.bounds)
        self.state_space = spaces.Box(low, high)
        self._seated: list[str] = []
        self._last_round: tuple[TableView, list[str]] | None = None
        """The last round, with the names of its seats. It is kept only for `render`."""

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def decode(self, seen: Any) -> dict[str, Any]:
        """An observation as a dict in natural units."""
        rows = seen["observation"] if isinstance(seen, Mapping) else seen
        return decode(rows, self.layout, self.settings.bankroll)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Reset as -v1 does. Options that -v1 does not take are ignored, as PettingZoo asks."""
        own = {key: value for key, value in (options or {}).items() if key in ("cards", "shoe")}
        stack = Stack.from_options(own, self.settings.rules)
        if seed is not None or not self._seated:
            seed = fresh_seed() if seed is None else seed
            self._table.seed(seed, offset=V1.first_shoe)
            self._last_round = None
            self._seated_agents = {
                name: SeatedAgent(player, self._table, self.settings, self._names.index(name), seed)
                for name, player in self._players.items()
            }
        self._table.abandon_round()
        if stack:
            self._table.arrange(stack)
            self._forget_shoe()
        self.agents = list(self.possible_agents)
        self._rounds = 0
        self._money = dict.fromkeys(self._names, math.inf)
        self._money |= dict.fromkeys(self.agents, self.settings.bankroll or math.inf)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {
            name: dict(self._nothing_yet) for name in self.agents
        }
        self._payouts_untold: dict[str, dict[str, float]] = {}
        self._finished: dict[str, Any] = {}
        """The last observation of each seat whose episode has ended."""
        self._open_betting()
        self._run_on()

    def observe(self, agent: str) -> dict[str, Any]:
        """Only the seat whose turn it is has legal actions."""
        self._require_reset()
        if agent in self._finished:
            return {key: part.copy() for key, part in self._finished[agent].items()}
        sight, [mask] = self._views[agent].look(self._seated.index(agent), remember=False)
        if agent != self._next and self._table.phase != Phase.OVER:
            write(sight, "legal", 0)
            mask[:] = 0
        return {"observation": sight.rows[0], "action_mask": mask}

    def state(self) -> Observations:
        """The observations of all the learners' seats, end to end. No hidden card is in it."""
        return np.concatenate([self.observe(name)["observation"] for name in self.possible_agents])

    def step(self, action: Any) -> None:
        self._require_reset()
        name = self.agent_selection
        if self.terminations[name] or self.truncations[name]:
            self._was_dead_step(action)
            return
        place, view = self._seated.index(name), self._views[name]
        actions = checked_actions(np.ravel(action), 1, self.settings.actions)
        _, [mask] = view.look(place, remember=False)
        if self.settings.illegal == "raise":
            view.refuse_illegal(actions)
        view.look(place)  # marks these cards as seen, so that this seat is not shown them again
        self._clear_rewards()
        self._cumulative_rewards[name] = 0.0
        self.infos[name] = self._nothing_yet | {"illegal_action": not mask[actions[0]]}
        self._act(int(actions[0]))
        self._run_on()
        self._accumulate_rewards()

    def render(self) -> Frame:
        if self.render_mode is None:
            return None
        self._require_reset()
        count = counts_in_words(*self._table.counts(), self.settings.count_system.balanced)
        view, names = self._table.view(), self._seated
        if view.phase == Phase.BET and self._last_round:
            last_round, names = self._last_round
            view = view.as_shown(last_round)
        return draw(scene_of(view, self.settings.rules, names, count), self.render_mode)

    def close(self) -> None:
        """Does nothing, since the environment holds no window or file open."""

    def _observation_space(self) -> spaces.Dict:
        seen = self.layout.space()
        Origin("CountingBlackjack-v1", self.settings.keywords()).tag(seen)
        mask = spaces.Box(0, 1, (self.settings.actions,), np.int8)
        return spaces.Dict({"observation": seen, "action_mask": mask})

    def _require_reset(self) -> None:
        if not self._seated:
            raise ResetNeeded("call reset() first")

    @property
    def _next(self) -> str:
        """The name of the seat that must choose next."""
        betting = self._table.phase == Phase.BET
        place = len(self._bets) if betting else self._table.turn
        return self._seated[min(place, len(self._seated) - 1)]

    def _forget_shoe(self) -> None:
        for seated in self._seated_agents.values():
            seated.forget()

    def _open_betting(self) -> None:
        if self._table.needs_shuffle:
            self._table.shuffle()
            self._forget_shoe()
        self._seated = [name for name in self._names if name not in self._finished]
        self._bets: list[float] = []
        self._table.open_betting([self._money[name] for name in self._seated])

    def _act(self, action: int | None) -> None:
        """Act for the seat whose choice it is. None is the smallest bet, or basic strategy."""
        if self._table.phase != Phase.BET:
            self._table.play(action)
            return
        name = self._next
        self._bets.append(self._table.bet(len(self._bets), action or 0))
        if name in self.rewards:
            self.rewards[name] -= self.settings.risk_aversion * self._bets[-1] ** 2
        if len(self._bets) == len(self._seated):
            self._table.deal()

    def _run_on(self) -> None:
        """Play on to a learner's next choice, or to the end of the episode."""
        while self._table.phase != Phase.OVER or self._settle():
            name = self._next
            place = self._seated.index(name)
            sits_out = self._table.phase != Phase.BET and not self._bets[place]
            if sits_out:
                self._act(None)
            elif name in self._views:
                self.agent_selection = name
                break
            elif name in self._seated_agents:
                self._act(self._seated_agents[name].choose(place))
            else:
                self._act(None)
        running, true = self._table.counts()
        for name in self.agents:
            self.infos[name] = self.infos[name] | {"running_count": running, "true_count": true}
            # A payout is in a seat's info once: on its next turn, or when its episode ends.
            is_up = name == self.agent_selection or name in self._finished
            if is_up and name in self._payouts_untold:
                self.infos[name] |= self._payouts_untold.pop(name)
        if any(name in self._finished for name in self.agents):
            self._deads_step_first()
        if self.render_mode == "human":
            self.render()

    def _settle(self) -> bool:
        """Pay the learners, and return whether another round follows. A ruined one leaves."""
        self._rounds += 1
        if self.render_mode:
            self._last_round = self._table.view(), self._seated
        learners = [name for name in self._seated if name in self._views]
        for name in learners:
            self._pay(name)
        if all(name in self._finished for name in learners):
            return False
        self._open_betting()
        return True

    def _pay(self, name: str) -> None:
        payout, luck = self._table.settled(self._seated.index(name))
        self._payouts_untold[name] = told = {"payout": payout, "round_over": True}
        if self.settings.rules.side_bet:
            on_the_side, its_luck = self._table.settled_on_the_side(self._seated.index(name))
            payout, luck = payout + on_the_side, luck + its_luck
            told |= {"payout": payout, "side_payout": on_the_side}
        self._money[name] += payout

        settings, money = self.settings, self._money[name] + MONEY_TOLERANCE
        reached_goal = money >= (settings.goal or math.inf)
        earned = payout - settings.luck_removed * luck
        self.rewards[name] += reached_goal if settings.reward == "goal" else earned
        if settings.episode == "trip":
            terminated = reached_goal or money < settings.smallest_bet
        else:
            terminated = settings.episode == "round" or self._table.needs_shuffle
        truncated = not terminated and self._rounds == settings.max_rounds
        self.terminations[name], self.truncations[name] = terminated, truncated
        if terminated or truncated:
            self._finished[name] = self.observe(name)
