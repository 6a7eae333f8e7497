import csv
import io
import re
import zipfile

import numpy as np
import openpyxl
import pytest

from blackjack_agents import compare, load
from blackjack_agents.evaluation.charting import chart_at
from blackjack_agents.formats.counter_export import chart_csv
from blackjack_env.game.chart import as_codes
from tests.helpers import REFERENCE, ROOT, Dealt

CHARTS = ROOT / "tests" / "charts"
PLAIN = (REFERENCE / "basic_strategy" / "4to8d_s17_das_ls.csv").read_text()
ROWS = list(csv.reader(io.StringIO(PLAIN)))


def read(tmp_path, text, name="chart.csv", encoding="utf-8", **table):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return load(tmp_path / name, **table)


def plays_basic(agent):
    return np.array_equal(chart_at(agent, 0), chart_at(load("basic"), 0))


@pytest.mark.parametrize(
    "name",
    [
        "compact_labels.csv",
        "semicolon_thirteen_columns.csv",
        "spreadsheet_export.csv",
        "one_row_per_cell.tsv",
        "transposed.csv",
    ],
)
def test_layouts(name):
    ours, basic = compare([CHARTS / name, "basic"], 200_000)
    assert plays_basic(load(CHARTS / name))
    assert ours.win_rate == basic.win_rate


@pytest.mark.parametrize(
    "changes",
    [
        {r"hard (\d+)": r"H\1", r"soft (\d+)": r"S\1", r"pair (\w+)": r'"P\1,\1"'},
        {"pair A": "1111", r"pair (\d+)": r"\1\1", ",Dh": ",double down", ",Rh": ",Sr"},
        {",Rh": ",Uh", ",Ds": ",Double if allowed; otherwise stand".replace(";", "")},
        {
            r"hard [4-7],.*\n": "",
            "hard 8": "4-8",
            r"hard (18|19|2\d),.*\n": "",
            "hard 17": "17 or more",
        },
        {",": "|", "\n": "\r\n"},
        {",": "   ", "hard ": "H", "soft ": "S", "pair ": "P"},
        {r"\Z": "\nH = hit,S = stand,Dh = double\nSource: a book\n", r"\A": "My chart\n\n"},
    ],
)
def test_spellings(tmp_path, changes):
    text = PLAIN
    for pattern, replacement in changes.items():
        text = re.sub(pattern, replacement, text)
    assert plays_basic(read(tmp_path, text))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252", "utf-8-sig"])
def test_encodings(tmp_path, encoding):
    assert plays_basic(read(tmp_path, "Stratégie\n" + PLAIN, encoding=encoding))


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save(tmp_path / "chart.xlsx")
    assert plays_basic(load(tmp_path / "chart.xlsx"))


def test_hands_on_the_right(tmp_path):
    assert plays_basic(read(tmp_path, "\n".join(",".join(row[::-1]) for row in ROWS)))


def test_a_folder_of_three(tmp_path):
    for kind in ("hard", "soft", "pair"):
        lines = [
            line.removeprefix(f"{kind} ")
            for line in PLAIN.splitlines()
            if line.startswith(("hand", kind))
        ]
        (tmp_path / f"{kind}s.csv").write_text("\n".join(lines))
    assert plays_basic(load(tmp_path))


@pytest.mark.parametrize(("das", "code"), [(True, "P"), (False, "H")])
def test_split_only_with_double_after_split(tmp_path, das, code):
    agent = read(tmp_path, PLAIN.replace("pair 2,P", "pair 2,Ph"), double_after_split=das)
    assert as_codes(agent.parts.player.chart)["pair 2"]["2"] == code


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("hard 12,H,H", "hard 12,H,X", r"chart.csv, row 10, cell 3: 'X' is not a play"),
        ("hard 12,H,H", "hard 12,H,", r"chart.csv, row 10, cell 3: .*hard 12 against 3"),
        ("hard 13,", "hard 12,", r"row 11, cell 2: 'S' clashes with 'H' in row 10, cell 2"),
        ("hard 13,S,S,S,S,S,H,H,H,H,H\n", "", r"chart.csv has a gap.*hard 13 against 2"),
        ("hard 13,S", "hard 13,P", r"row 11, cell 2: 'P' splits hard 13"),
        ("hard 13,", "thirteen,", r"row 11, cell 1: 'thirteen' is not a hand"),
        ("hard 13,", '"9,4",', r"row 11, cell 1: .*rows are totals"),
        ("pair A,", "PAIRS\n11,", r"could be aces or hard 11"),
    ],
)
def test_faults_are_located(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, PLAIN.replace(old, new))


def test_a_chart_without_labels():
    with pytest.raises(ValueError, match=r"no labels.*upcards.*hand"):
        load(CHARTS / "refuse_no_labels.csv")


def test_size_limits(tmp_path):
    with pytest.raises(ValueError, match="limit of 1 MB"):
        read(tmp_path, PLAIN + " " * 1_000_000)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("sheet.xml", bytes(21_000_000))
    with pytest.raises(ValueError, match="unpacks to over the limit of 20 MB"):
        load(tmp_path / "bomb.xlsx")


@pytest.mark.parametrize(
    ("name", "count", "table"),
    [
        ("hilo", 4, {}),
        ("basic", 0, {"surrender": "early"}),
        ("ppo-composition", -3, {}),
        ("random", 0, {}),
    ],
)
def test_a_written_chart_reads_back_the_same(tmp_path, name, count, table):
    rules = load(name, **table).settings.rules
    text = chart_csv(chart_at(load(name, **table), count), rules)
    assert chart_csv(chart_at(read(tmp_path, text, **table), 0), rules) == text


def test_the_decision_table_is_soft_hard():
    table, agent = compare([CHARTS / "decision_table.csv", "soft-hard"], 50_000)
    assert table.win_rate == agent.win_rate


def test_a_decision_table_takes_the_first_row_that_matches_and_is_allowed(tmp_path):
    agent = read(
        tmp_path,
        "total,upcard,true_count,action\n10-11,2-9,any,double\n16,T-A,0+,stand\n<17,any,any,hit\nany,any,any,stand",
    )
    assert Dealt("6 9 5 T").choice_of(agent) == "double"
    assert Dealt("6 9 2 T 3").play("hit").choice_of(agent) == "hit"
    assert Dealt("T T 6 5").choice_of(agent) == "hit"
    assert Dealt("9 T 2 5 5").play("hit").choice_of(agent) == "stand"
    assert Dealt("T A 6 5").choice_of(agent) == "decline"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("total,action\n17+,stand\n12-16,hit", "gap.*hard 4 against 2"),
        ("total,action\nlots,stand", "row 2, cell 1: 'lots'"),
        ("total,sfot,action\nany,no,stand", "'sfot' is an unknown condition.*'soft'"),
        ("total,action\nany,fold", "row 2, cell 2: 'fold' is not an action"),
    ],
)
def test_faults_in_a_decision_table(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


def test_a_counter_file():
    counter = load(CHARTS / "counter.toml")
    assert (counter.env_keywords["true_count"], counter.env_keywords["deck_resolution"]) == (
        "floor",
        0.5,
    )
    assert [as_codes(chart_at(counter, count))["hard 12"]["3"] for count in (1, 2)] == ["H", "S"]
    bets = {row.count: row.average_bet for row in compare([counter], 200_000)[0].by_count}
    assert [bets[count] for count in range(-1, 6)] == [1, 1, 2, 4, 8, 12, 12]
    with pytest.raises(ValueError, match=r"table's minimum.* then 2,4,8,12"):
        load(CHARTS / "counter.toml", bets=[1, 2])


def test_a_bare_double_or_surrender_falls_back_as_usual(tmp_path):
    assert plays_basic(read(tmp_path, re.sub(",([DR])[hs]", r",\1", PLAIN)))


@pytest.mark.parametrize(("condition", "last_hit"), [("<17", 16), ("<=17", 17), ("16 or less", 16)])
def test_the_ends_of_a_range(tmp_path, condition, last_hit):
    agent = read(tmp_path, f"total,soft,action\n{condition},any,hit\nany,any,stand")
    plays = [Dealt(f"T 9 {total - 10} 5").choice_of(agent) for total in (last_hit, last_hit + 1)]
    assert plays == ["hit", "stand"]


def test_a_hidden_sheet_is_no_part_of_a_chart(tmp_path):
    book = openpyxl.Workbook()
    draft = book.create_sheet("draft")
    draft.sheet_state = "hidden"
    for row in ROWS:
        book.active.append(row)
        draft.append([cell.replace("Rh", "H") for cell in row])
    book.save(tmp_path / "chart.xlsx")
    assert plays_basic(load(tmp_path / "chart.xlsx"))
