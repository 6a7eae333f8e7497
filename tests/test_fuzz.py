"""Seeded fuzzing of every reader: a value or a clear refusal, and nothing else.

`python -m tests.test_fuzz SECONDS` goes on for longer, with other seeds.
"""

import argparse
import contextlib
import csv
import io
import itertools
import opcode
import random
import re
import resource
import sys
import tempfile
import time
import warnings
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from blackjack_agents import load
from blackjack_agents.language.kept_answers import KeptAnswers
from blackjack_env import Hand, Rules, Settings
from blackjack_env.text.answers import move_in
from blackjack_train.cli import flags
from blackjack_train.cli.commands.train import _changes
from blackjack_train.training.api import plan
from tests.helpers import ROOT

CHARTS = ROOT / "tests" / "charts"
ODD = [
    *" \n\0\"',|/-+=#[]{%$.:",
    *("0", "-1", "11", "22", "1e999", "nan", "inf", "1/0", "²", "٣", "½", "1_0", "2026-01-01"),
    *("soft", "pair", "insurance", "A,A", "Y/N", "Usp", "any", "<", ">=", "to", "true", "[]"),
    *("{}", "[[1]]", "\x1b[2J", "\ud7ff", "é", "**", "<think>", "bet", "not"),
    *("", "9" * 400, "9" * 5000, "a" * 3000, "[" * 2000, "1,2," * 300, "A-" * 200),
]


def mutated(text, dice):
    parts = re.split(r"([,;\t|\n=<>\" ])", text)
    for _ in range(dice.choice([1, 1, 2, 3, 8])):
        at, other = dice.randrange(len(parts)), dice.randrange(len(parts))
        span = slice(at, at + dice.choice([1, 1, 1, 1, 22, 200]))
        odd = [dice.choice(ODD)]
        parts[span] = dice.choice(
            [odd, odd, parts[span] + odd, [""], [parts[other]], parts[span] * 3]
        )
    return "".join(parts)


def texts(*patterns):
    return [
        path.read_text()
        for folder in (CHARTS, CHARTS / "real_world", CHARTS / "blocks")
        for one in patterns
        for path in sorted(folder.glob(one))
    ]


def as_workbook(text):
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(text)):
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.active.merge_cells("B2:C3")
    book.save(packed := io.BytesIO())
    with zipfile.ZipFile(packed) as archive:
        return {
            name: archive.read(name).decode()
            for name in archive.namelist()
            if "docProps" not in name
        }


def workbook(members, dice):
    broken = dice.choice(["xl/worksheets/sheet1.xml"] * 9 + [*members])
    with zipfile.ZipFile("book.xlsx", "w") as archive:
        for name, text in members.items():
            archive.writestr(name, mutated(text, dice) if name == broken else text)
    load("book.xlsx")


def in_a_file(name, read):
    def reader(text, dice):
        Path(name).write_text(mutated(text, dice))
        read(name)

    return reader


def with_indices(name):
    Path("mine.toml").write_text(f'indices = "{name}"\n[ramp]\n2 = 4')
    load("mine.toml")


def typed(text, dice):
    text = mutated(text, dice)
    for read in (flags.whole, flags.real, flags.share, flags.points, flags.bets, Hand):
        with contextlib.suppress(argparse.ArgumentTypeError, ValueError):
            read(text)
    with contextlib.suppress(ValueError):
        plan("quick", "run", 0, None, {"risk_aversion": 0}, _changes([f"player.steps={text}"]))
    name = dice.choice(["decks", "penetration", "blackjack_pays", "count", "bets", "true_count"])
    Settings().changed(**{name: flags.setting(text)})


def answer(text, dice):
    if move_in(mutated(text, dice)) is None:
        move_in(None)  # to count it among the refusals


def array(content, dice):
    Path("q.npy").write_bytes(mutated(content, dice).encode("latin-1", "replace"))
    load("q.npy", env_id="Blackjack-v1")


def as_npy(values):
    np.save(file := io.BytesIO(), values)
    return file.getvalue().decode("latin-1")


ANSWERS = """{"format": "blackjack-env answers", "version": 1, "model": "mine"}
{"prompt": "Your hand: 10 6", "answer": "Stand."}
"""
SIDE_COUNT = 'indices = "none"\n[side_count]\ncards = "A"\nbet = 2\n[ramp]\n1 = "2 x 4"'
SIDE_BET_COUNT = """indices = "none"
[side_bet_count]
tags = [1, 1, 1, 1, 1, 1, 1, 1, 1, -2]
trigger = 7
direction = 1
[ramp]
1 = 2
[rules]
side_bet = "lucky-ladies"
side_pays = [1000, 125, 19, 9, 4]
"""
COUNTER = 'count = [-1, 1, 1, 1, 1, 1, 0, 0, 0, -1]\nindices = "none"\n[ramp]\n1 = 2\n"3+" = "$8"'
RULES = (
    'decks = 8\nhit_soft_17 = true\npenetration = "6.5/8"\nblackjack_pays = 1.2\nsurrender = "none"'
)
READERS = {
    "charts": (in_a_file("chart.csv", load), texts("[cst0]*.?sv", "1[0-37]*.csv", "*.md")),
    "decision tables": (in_a_file("table.csv", load), texts("decision*.csv")),
    "indices": (in_a_file("list.csv", with_indices), texts("*ind*.csv")),
    "workbooks": (workbook, [as_workbook(text) for text in texts("control.csv", "decision*.csv")]),
    "counters": (in_a_file("counter.toml", load), [COUNTER, SIDE_COUNT, SIDE_BET_COUNT]),
    "arrays": (array, [as_npy(np.zeros((32, 11, 2), np.int8)), as_npy(np.ones((22, 11, 2, 2)))]),
    "answers": (
        answer,
        ["If I hit, no. So I will stand", "<answer> bet 12 </answer>", "No insurance"],
    ),
    "kept answers": (in_a_file("a.jsonl", lambda name: KeptAnswers(Path(name), "mine")), [ANSWERS]),
    "rules": (in_a_file("rules.toml", Rules.of), [RULES]),
    "side bets": (
        in_a_file("bet.toml", lambda name: Rules(side_bet=name)),
        [path.read_text() for path in sorted(ROOT.glob("blackjack_env/**/known/*.toml"))],
    ),
    "recipes": (
        in_a_file("recipe.toml", lambda name: plan(name, "run", 0, 5000, {"risk_aversion": 0})),
        [
            path.read_text()
            for path in sorted(ROOT.glob("train/**/recipes/*.toml"), key=lambda path: path.name)
        ],
    ),
    "typed values": (typed, ["6:5", "75 %", "$ 25", "20,000", "1 - 12", "1,2,4", "A7 Ts", "4.5/6"]),
}


def is_read(kind, seed):
    read, samples = READERS[kind]
    dice, started = random.Random(f"{kind} {seed}"), time.process_time()
    try:
        with warnings.catch_warnings(action="ignore"):
            read(dice.choice(samples), dice)
    except ValueError as error:
        ours = type(error) is ValueError and "blackjack_" in deepest(error.__traceback__)
        if not ours or len(str(error)) > 1000:
            raise
        return False
    finally:
        assert time.process_time() - started < 30, f"{kind} {seed} hangs"
    return True


def deepest(traceback):
    """The module that raised an error, if it did so by a `raise` of its own."""
    while traceback.tb_next:
        traceback = traceback.tb_next
    frame = traceback.tb_frame
    raised = opcode.opname[frame.f_code.co_code[traceback.tb_lasti]] in ("RAISE_VARARGS", "RERAISE")
    return frame.f_globals["__name__"] if raised else ""


@pytest.mark.parametrize("kind", READERS)
def test_only_clear_refusals(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcomes = {is_read(kind, seed) for seed in range(25 if kind == "workbooks" else 80)}
    assert outcomes == {True, False}


if __name__ == "__main__":
    end, faults = time.monotonic() + float(sys.argv[1]), 0
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for seed in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(1000)):
            for kind in READERS:
                try:
                    is_read(kind, seed)
                except Exception as fault:
                    faults += 1
                    print(kind, seed, repr(fault)[:200], flush=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
    print(f"{(seed - 999) * len(READERS):,} inputs, {faults} faults, {peak} MB at most")
    sys.exit(faults or peak > 1000)
