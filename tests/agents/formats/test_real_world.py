"""Files in the shapes that people keep. All of each is used, or named, or refused."""

import csv
import datetime
import io
import re
import shutil
import warnings

import numpy as np
import openpyxl
import pytest

from blackjack_agents import load
from blackjack_env import Action
from blackjack_env.game.chart import as_codes
from tests.helpers import ROOT, Dealt

FILES = ROOT / "tests" / "charts" / "real_world"
CONTROL = (FILES / "control.csv").read_text()
ROWS = list(csv.reader(io.StringIO(CONTROL)))
HEADER = "hand,2,3,4,5,6,7,8,9,10,A\n"
UNSURRENDERED = CONTROL.replace("Rh", "H")

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def plays(path, **table):
    return as_codes(load(path, **table).parts.player.chart)


def written(folder, text, name="chart.csv"):
    (folder / name).write_text(text)
    return folder / name


def saved(folder, *pages, merged=()):
    book = openpyxl.Workbook()
    for number, rows in enumerate(pages):
        page = book.create_sheet() if number else book.active
        for row in rows:
            page.append(row)
    for span in merged:
        book.active.merge_cells(span)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def indices(folder, text, more=""):
    written(folder, text, "indices.csv")
    agent = load(written(folder, f'indices = "indices.csv"\n{more}\n[ramp]\n2 = 4', "mine.toml"))
    return [
        (*one[:3], one.at_or_above.name.lower(), one.below.name.lower())
        for one in agent.parts.player.indices
    ]


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(FILES.iterdir()) if re.match("0[25-9]|1[01259]", path.name)],
    ids=lambda path: path.name,
)
def test_it_plays_as_the_control(path):
    assert plays(path) == plays(FILES / "control.csv")


def test_surrender_or_else_split():
    expected = plays(FILES / "control.csv")
    expected["pair 8"]["A"] = "Rp"
    assert plays(FILES / "13_usp_code_a.csv") == expected


def test_lists_of_indices():
    def of(name):
        return load(FILES / f"{name}.toml").parts.player.indices

    assert of("01_index_kind_column_a") == of("control_counter")
    assert [one.hand for one in of("03_index_second_sheet_a")] == [
        "hard 16",
        "hard 14",
        "insurance",
    ]
    assert of("16_index_usual_columns_a") == (
        ("hard 16", 10, 0, Action.STAND, Action.HIT),
        ("hard 12", 3, 2, Action.STAND, Action.HIT),
        ("hard 11", 1, 1, Action.DOUBLE, Action.HIT),
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("14_json_a.json", "is JSON.*CSV, TSV, Markdown or .xlsx"),
        ("17_wrong_cause_b.csv", "lacks only a header row"),
        ("18_other_sheets_b.xlsx", "'Without'.*clashes.*'With surrender'"),
    ],
)
def test_a_refusal_names_the_true_cause(name, message):
    with pytest.raises(ValueError, match=message):
        load(FILES / name)


def test_columns_under_unusual_headings():
    chart = plays(FILES / "17_wrong_cause_a.csv")
    with (FILES / "17_wrong_cause_a.csv").open() as file:
        for total, upcard, soft, decision, _ in list(csv.reader(file))[1:]:
            hand = f"{'soft' if soft == 'True' else 'hard'} {total}"
            code = chart[hand]["A" if upcard in ("1", "11") else upcard]
            assert code[0] == ("R" if decision == "surrender" else decision[0].upper())


def test_another_sheet_is_named():
    with pytest.warns(UserWarning, match="'Dealer odds' holds no chart"):
        found = plays(FILES / "18_other_sheets_a.xlsx")
    assert found == plays(FILES / "control.csv")


def side_by_side():
    parts = [[ROWS[0], *rows] for rows in (ROWS[1:19], ROWS[19:28], ROWS[28:])]
    lines = [
        [cell for part in parts for cell in [*(part[at] if at < len(part) else [""] * 11), ""]]
        for at in range(19)
    ]
    csv.writer(text := io.StringIO()).writerows(lines)
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        UNSURRENDERED + "\nSurrender\n" + HEADER + "16,,,,,,,,SUR,SUR,SUR\n15,,,,,,,,,SUR,\n14\n",
        UNSURRENDERED + "Late surrender\n16,N,N,N,N,N,N,N,Y,Y,Y\n15,N,N,N,N,N,N,N,N,Y,N\n",
        "Dealer hits or stands on soft 17; resplit aces\n" + CONTROL,
        "Pairs and all\n" + CONTROL,
        re.sub(r'"(\d+),\1"', r"\1's", CONTROL).replace('"A,A"', "Aces"),
        re.sub(r'"A,3".*\n', "", CONTROL).replace('"A,2"', "A2-A3"),
        re.sub(r'"3,3".*\n', "", CONTROL).replace('"2,2"', '"2,2-3,3"'),
        re.sub(r"\n14,.*", "", CONTROL).replace("\n13,", '\n"13, 14",'),
        re.sub(r"(?m)$(?=\n)", ",fine", CONTROL).replace("fine", "notes", 1),
        side_by_side(),
    ],
)
def test_others_of_their_kind(text, tmp_path):
    assert plays(written(tmp_path, text)) == plays(FILES / "control.csv")


@pytest.mark.parametrize(("das", "code"), [(True, "P"), (False, "H")])
def test_yes_or_no_follows_the_rules(das, code, tmp_path):
    path = written(tmp_path, CONTROL.replace('"2,2",P', '"2,2",Y/N'))
    assert plays(path, double_after_split=das)["pair 2"]["2"] == code


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CONTROL + "Always take even money\n", "row 39 is not used: 'always take"),
        (re.sub(r"(?m)$(?=\n)", ",0.5", CONTROL).replace("0.5", "EV", 1), "beside the chart"),
    ],
)
def test_what_is_passed_over_is_named(text, message, tmp_path):
    with pytest.warns(UserWarning, match=message):
        load(written(tmp_path, text))


@pytest.mark.parametrize(
    ("rows", "gap"), [('"A,[7-9]"|"A,10"', "soft 18"), ("[4-9]", "hard 9"), ("19", "hard 19")]
)
def test_only_rows_that_nobody_doubts_may_be_left_out(rows, gap, tmp_path):
    with pytest.raises(ValueError, match=f"gap.*{gap}"):
        load(written(tmp_path, re.sub(f"(?m)^({rows}),.*\n", "", CONTROL)))


def test_a_folder_s_litter_is_ignored_and_its_other_files_named(tmp_path):
    folder = shutil.copytree(FILES / "02_surrender_file_a", tmp_path / "chart")
    for name in ("~$hard.xlsx", "._hard.csv", ".DS_Store"):
        (folder / name).write_bytes(b"\0\5\x16\7")
    expected = plays(folder)
    for name in ("readme.txt", "scan.pdf"):
        written(folder, "My chart", name)
    with warnings.catch_warnings(record=True, action="always") as told:
        assert plays(folder) == expected == plays(FILES / "control.csv")
    assert ["scan.pdf" in str(told[0].message), "readme.txt" in str(told[1].message)] == [True] * 2


def test_merged_cells_hold_their_value(tmp_path):
    rows = [["soft", "total", "action"], ["no", "17+", "stand"], [None, "<17", "hit"]]
    path = saved(tmp_path, [*rows, ["yes", "any", "stand"]], merged=["A2:A3"])
    assert [Dealt(cards).choice_of(load(path)) for cards in ("5 9 3 8", "A 9 2 8")] == [
        "hit",
        "stand",
    ]
    path = saved(tmp_path, [["My chart"], *ROWS], merged=["A1:K1", "B3:K7"])
    assert plays(path) == plays(FILES / "control.csv")


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("=B9&C9", "formula with no result"),
        (datetime.datetime(2026, 10, 11), "date.*'10 to 11'"),
        ("11-Oct", "date.*'10 to 11'"),
    ],
)
def test_what_a_spreadsheet_did_to_a_cell_is_said(value, message, tmp_path):
    path = saved(tmp_path, [["total", "action"], [value, "stand"], ["any", "hit"]])
    with pytest.raises(ValueError, match=f"row 2, cell 1: .*{message}"):
        load(path)


def test_a_workbook_s_far_rows_are_read(tmp_path):
    path = saved(tmp_path, [*ROWS[:-1], *[[]] * 6000, ROWS[-1]])
    assert plays(path) == plays(FILES / "control.csv")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("16,10,0+,stand", ("hard 16", 10, 0, "stand", "hit")),
        ("13,2,-1,stand", ("hard 13", 2, -1, "stand", "hit")),
        ("13,2,<-1,hit", ("hard 13", 2, -1, "stand", "hit")),
        ("13,2,-1-,hit", ("hard 13", 2, 0, "stand", "hit")),
        ("12,4,0-,hit", ("hard 12", 4, 0, "stand", "hit")),
        ("TT,6,>3,split", ("pair 10", 6, 4, "split", "stand")),
        ("A8,6,1 or more,double", ("soft 19", 6, 1, "double", "stand")),
        ("9,3,<0,hit", ("hard 9", 3, 0, "double", "hit")),
        ("14,T,3,surrender", ("hard 14", 10, 3, "surrender", "hit")),
        ("Insurance,,3,take", ("insurance", 1, 3, "insure", "decline")),
    ],
)
def test_one_play_and_one_count(line, expected, tmp_path):
    assert indices(tmp_path, f"hand,dealer,tc,play\n{line}") == [expected]


def test_indices_that_need_a_word(tmp_path):
    assert indices(tmp_path, "hand,index,play\n16 vs. 9,5,stand")[0][:3] == ("hard 16", 9, 5)
    for rounding, index in (("exact", 2), ("floor", 3)):
        with pytest.warns(UserWarning, match=f"2.4 is taken as {index}"):
            [found] = indices(
                tmp_path, "hand,up,tc,play\n12,3,2.4,stand", f'true_count = "{rounding}"'
            )
        assert found[2] == index
    with pytest.raises(ValueError, match="high counts or low"):
        indices(tmp_path, "hand,dealer,tc,play\n13,2,-1,hit")


@pytest.mark.usefixtures("rough_counters")
def test_a_counter_without_indices_is_told_and_may_ask_for_them(tmp_path):
    with pytest.warns(UserWarning, match='no indices.*"generated"'):
        assert not load(written(tmp_path, 'count = "zen"', "zen.toml")).parts.player.indices
    assert not load(written(tmp_path, 'indices = "none"', "zen.toml")).parts.player.indices
    mine = load(written(tmp_path, 'count = "zen"\nindices = "generated"', "zen.toml"))
    assert np.array_equal(
        mine.parts.player.charts, load("counter", count="zen").parts.player.charts
    )


def test_a_ramp_in_money_asks_for_the_table_s_minimum(tmp_path):
    path = written(tmp_path, 'indices = "none"\n[ramp]\n1 = "$30"\n2 = 75\n"3+" = 125', "mine.toml")
    with pytest.raises(ValueError, match=r"table's minimum.*then 30,75,125$"):
        load(path)
    assert load(path, bets=(15, 30, 75, 125)).ramp == {1: 30, 2: 75, 3: 125}


HARD_16, SOFT_19 = ("hard 16", 10, 0, "stand", "hit"), ("soft 19", 6, 1, "double", "stand")


@pytest.mark.parametrize(
    "text",
    [
        "type,hand,up,tc,play\nH,16,10,0,stand\nS,19,6,1,double",
        "type,hand,up,tc,play\nhard,16,10,0,stand\nsoft,19,6,1,double\n,19,6,1,double",
        "hand,up,tc,play\n16,10,0,stand\nSoft totals,,,\n19,6,1,double",
        "Soft totals,,,\nhand,up,tc,play\nhard 16,10/J/Q/K,0,stand\n19,6,1 up,double",
    ],
)
def test_an_index_takes_its_kind_from_a_column_or_a_heading(text, tmp_path):
    assert indices(tmp_path, text) == [HARD_16, SOFT_19]


def test_a_word_in_an_index_file_s_name_changes_no_hand(tmp_path):
    written(tmp_path, "hand,up,tc,play\n10,10,4,double", "splits_and_doubles.csv")
    counter = written(tmp_path, 'indices = "splits_and_doubles.csv"\n[ramp]\n2 = 4', "mine.toml")
    with pytest.warns(UserWarning, match="bare totals are hard"):
        assert load(counter).parts.player.indices[0].hand == "hard 10"


@pytest.mark.parametrize(
    ("text", "count", "message"),
    [
        ("type,hand,up,tc,play\nsoft,19,6,1,double\n,16,10,0,stand", "zen", "hard or soft"),
        ("hand,up,running count,play\n16,10,0,stand", "hi-lo", "uses the true count"),
        ("hand,up,index,play\n16,10,RC>0,stand", "hi-lo", "uses the true count"),
        ("hand,up,true count,play\n16,10,0,stand", "ko", "uses the running count"),
    ],
)
def test_an_index_that_could_be_misread_is_refused(text, count, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        indices(tmp_path, text, f'count = "{count}"')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rank,hand,up,tc,play\n1,16,10,0,stand", "'rank' is not used"),
        ("By me,in May\nhand,up,tc,play\n16,10,0,stand", "row 1 is not used"),
    ],
)
def test_what_a_list_of_indices_passes_over_is_named(text, message, tmp_path):
    with pytest.warns(UserWarning, match=message):
        assert indices(tmp_path, text) == [HARD_16]


@pytest.mark.parametrize("footnote", ["Surrender hard 16 vs 9", "Always split 10s"])
def test_a_footnote_is_no_heading(footnote, tmp_path):
    with pytest.warns(UserWarning, match="row 39 is not used"):
        load(written(tmp_path, CONTROL + footnote))


def test_a_key_must_agree(tmp_path):
    key = "H = Hit; S = Stand; Ds = Double or else stand; Ph = hit unless DAS"
    assert plays(written(tmp_path, CONTROL + key)) == plays(FILES / "control.csv")
    for key in ("S = Split", "H = Hit; DS = split if DAS"):
        with pytest.raises(ValueError, match="not this program's key"):
            load(written(tmp_path, CONTROL + key))


def test_a_list_of_early_surrenders(tmp_path):
    path = written(tmp_path, CONTROL + "Early surrender\n14,N,N,N,N,N,N,N,N,Y,N\n")
    assert plays(path, surrender="early")["hard 14"]["10"] == "E/H"


def test_a_decision_table_s_ranges_and_idle_rows(tmp_path):
    def table(rows):
        return load(written(tmp_path, f"total,upcard,true count,action\n{rows}\nany,any,any,stand"))

    assert table("any,7 to A,0-,hit").parts.player.cases[0].conditions == {
        "true count": (-np.inf, -1),
        "upcard": (7, 11),
    }
    with pytest.raises(ValueError, match="does not fit upcard"):
        table("any,1 to 6,any,hit")
    for rows in ("88,any,any,split", "any,any,any,stand\n11,any,any,double"):
        with pytest.warns(UserWarning, match="can never apply"):
            table(rows)


@pytest.mark.parametrize("blank", ["____", "\N{ZERO WIDTH SPACE}", "'"])
def test_a_row_with_nothing_to_read_is_empty(blank, tmp_path):
    written(tmp_path, f"hand,upcard,index,play\n{blank},,,\nhard 16,10,0,stand\n", "indices.csv")
    counter = load(written(tmp_path, 'indices = "indices.csv"', "counter.toml"))
    assert [(one.hand, one.upcard, one.count) for one in counter.parts.player.indices] == [
        ("hard 16", 10, 0)
    ]


def test_long_headings_are_cut_short_in_a_refusal(tmp_path):
    with pytest.raises(ValueError, match="is an unknown condition") as refusal:
        load(written(tmp_path, f"total,{'x' * 500},{'y' * 500},action\nany,yes,no,stand\n"))
    assert "x" * 41 not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line", ["≥\N{MINUS SIGN}1,stand", "≤-2,hit", "\N{MINUS SIGN}1,stand"])
def test_signs_beyond_ascii(line, encoding, tmp_path):
    (tmp_path / "indices.csv").write_text(f"hand,up,tc,play\n13,2,{line}\n", encoding)
    [index] = load(
        written(tmp_path, 'indices = "indices.csv"', "counter.toml")
    ).parts.player.indices
    assert (index.hand, index.upcard, index.count) == ("hard 13", 2, -1)
