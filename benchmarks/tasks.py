"""Measures each task's floor, `basic` and ceiling, beside the figures that `TASKS` holds."""

import argparse

from blackjack_agents import Estimate, round_value, score_on_task
from blackjack_env import TASKS, Settings

SEED = 2028

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10_000_000)
    rounds = parser.parse_args().rounds
    for task in TASKS.values():
        for mark in dict.fromkeys((task.lowest, task.basic, task.highest)):
            if task.exact and mark == task.highest:
                rules = Settings().changed(**task.keywords).rules
                win = Estimate(round_value(rules=rules, insure=True), 0)
            else:
                win = score_on_task(mark.agent, task, rounds, SEED).win
            print(f"{task.name:15} {mark.agent:23} {win:+.6f}, held as {mark.win:+.6f}", flush=True)
