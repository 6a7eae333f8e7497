"""Files with more in them than plays. A row with a count or a play is used or refused."""

import csv
import itertools
import re
import warnings
import zipfile

import openpyxl
import pytest

from blackjack_agents import load
from tests.agents.formats.test_real_world import (
    CONTROL,
    FILES,
    ROWS,
    UNSURRENDERED,
    indices,
    plays,
    saved,
    written,
)
from tests.helpers import ROOT

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

BLOCKS = ROOT / "tests" / "charts" / "blocks"
LIST = "hand,upcard,index,play\n16,10,0,stand\n12,3,2,stand\n"
LISTED = [("hard 16", 10, 0, "stand", "hit"), ("hard 12", 3, 2, "stand", "hit")]


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("09_sheet_with_a_column_of_formulas.xlsx", "'Chances' holds no chart"),
        ("10_chart_then_figures.md", "the table at row 33 has no plays"),
        ("14_note_with_slashes.md", "row 29 is not used"),
        ("17_split_and_no_split", "the column '(No )?Split' is not used"),
    ],
)
def test_what_holds_no_plays_is_named_and_left_out(name, warning):
    with pytest.warns(UserWarning, match=warning) as told:
        assert plays(BLOCKS / name) == plays(BLOCKS / "control.csv")
    assert len(told) == 1 + name.startswith("17")


@pytest.mark.parametrize(
    ("name", "control"),
    [
        ("11_never_insure", 11),
        ("12_two_tables", 12),
        ("13_other_play_in_brackets", 13),
        ("19_tabs_taken_for_spaces", 13),
    ],
)
def test_a_list_has_its_control_s_indices(name, control):
    found, expected = (load(BLOCKS / f"{one}.toml") for one in (name, f"control_{control}"))
    assert set(found.parts.player.indices) == set(expected.parts.player.indices)


def test_a_header_is_never_guessed(tmp_path):
    bare = BLOCKS / "15_no_header_ace_first.csv"
    with pytest.raises(ValueError, match="ace may be first or last"):
        load(bare)
    headed = written(tmp_path, "hand,A,2,3,4,5,6,7,8,9,10\n" + bare.read_text())
    as_r_writes_it = BLOCKS / "16_header_as_r_writes_it.csv"
    assert plays(headed) == plays(as_r_writes_it) == plays(BLOCKS / "control.csv")
    with pytest.raises(ValueError, match="row 1, cell 3: 'c2' is not an upcard"):
        load(written(tmp_path, as_r_writes_it.read_text().replace("X", "c")))


def test_a_split_that_needs_a_double_is_not_made_where_no_hand_may_double():
    path = BLOCKS / "18_split_if_doubling.csv"
    found = plays(path, double_on="none")
    assert found == plays(path, double_after_split=False)
    assert (found["pair 4"]["5"], plays(path)["pair 4"]["5"]) == ("H", "P")


def test_a_list_of_surrenders_adds_to_a_folder_s_chart(tmp_path):
    written(tmp_path, UNSURRENDERED)
    cells = [
        f"{hand}\t{upcard}\tRh"
        for hand, *row in ROWS
        for upcard, play in zip(ROWS[0][1:], row, strict=True)
        if play == "Rh"
    ]
    written(tmp_path, "\n".join(["hand\tupcard\tplay", *cells]), "late_surrender.tsv")
    assert plays(tmp_path) == plays(FILES / "control.csv")


SURRENDERS = "Late surrender\n{}\n15,,R,\n16,R,R,R\n"


@pytest.mark.parametrize(
    "header", [",9,10,A", "hand,9,T,ace", "9,10,11", "Surrender,9,10,A", "dealer,vs 9,vs 10,vs A"]
)
def test_a_list_of_surrenders_may_have_only_its_own_upcards(header, tmp_path):
    block, control = SURRENDERS.format(header), plays(FILES / "control.csv")
    assert plays(written(tmp_path, f"{UNSURRENDERED}\n{block}")) == control
    assert plays(written(tmp_path, f"{block}\n{UNSURRENDERED}")) == control
    lines = itertools.zip_longest(UNSURRENDERED.splitlines(), block.splitlines()[1:], fillvalue="")
    if header != "9,10,11":  # beside a chart, nothing would show that it lacks a corner
        assert plays(written(tmp_path, "\n".join(map(",,".join, lines)))) == control
    written(tmp_path, UNSURRENDERED)
    written(tmp_path, block, "more.csv")
    assert plays(tmp_path) == control


def test_a_list_of_surrenders_may_repeat_the_chart_s_other_plays(tmp_path):
    text = UNSURRENDERED + "\nSurrender\n,9,10,A\n16,R,R,R\n15,H,R,{}"
    assert plays(written(tmp_path, text.format("H"))) == plays(FILES / "control.csv")
    with pytest.raises(ValueError, match="'S' clashes with 'H'"):
        load(written(tmp_path, text.format("S")))


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("Surrender\n,10\n15,R\n16,R", "could start a header"),
        ("Surrender\nhand,A,10,9\n16,R,R,R", "could start a header"),
        ("Surrender\n,15,16\n9,,R\n10,R,R", "could start a header"),
        ("16 vs 9,Surrender", "'16 vs 9' has a play outside the chart"),
    ],
)
def test_a_play_that_the_chart_would_lose_is_refused(block, message, tmp_path):
    with warnings.catch_warnings(action="ignore"), pytest.raises(ValueError, match=message):
        load(written(tmp_path, f"{UNSURRENDERED}\n{block}"))
    with pytest.raises(ValueError, match="has a play outside the chart"):
        load(written(tmp_path, f"{block}\n{UNSURRENDERED}"))


@pytest.mark.parametrize("last", ["Soft totals", "Pairs"])
@pytest.mark.parametrize("title", ["", "Surrender (if allowed)", "When to surrender"])
def test_a_list_of_surrenders_is_of_hard_hands_whatever_came_before(last, title, tmp_path):
    text = f"{UNSURRENDERED}\n{last}\n{title}\n,9,10,A\n15,,R,\n16,R,R,R"
    assert plays(written(tmp_path, text)) == plays(FILES / "control.csv")


def test_a_title_says_that_surrenders_are_early(tmp_path):
    text = f"{UNSURRENDERED}\nEarly surrender vs 10 and A\n,10,A\n16,Y,Y"
    assert plays(written(tmp_path, text), surrender="early")["hard 16"]["A"].startswith("E/")


@pytest.mark.parametrize("words", ["Surrender 16 v 9", "Insurance,3", "Take insurance at +3"])
def test_a_play_in_words_is_named_wherever_it_stands(words, tmp_path):
    on_its_side = "\n".join(
        ",".join(f'"{cell}"' for cell in one) for one in zip(*ROWS, strict=True)
    )
    for text in (f"{words}\n{CONTROL}", f"{CONTROL}\n{words}", f"{on_its_side}\n{words}"):
        with pytest.warns(UserWarning, match="is not used"):
            assert plays(written(tmp_path, text)) == plays(FILES / "control.csv")


def test_rules_keys_and_tags_do_not_stop_a_chart(tmp_path):
    key, tags = (
        ["H", "Hit", "S", "Stand", "D", "Double", "P", "Split"],
        [ROWS[0], ["tag", *"1111100000"]],
    )
    with pytest.warns(UserWarning, match="is not used"):
        found = plays(saved(tmp_path, [["S17", "Yes"], *ROWS, key], tags))
    assert found == plays(FILES / "control.csv")


def test_a_ramp_across_the_sheet_hides_no_list(tmp_path):
    with pytest.warns(UserWarning, match="is not used"):
        assert indices(tmp_path, "True count,2,3,4\nBet,4,8,12\n\n" + LIST) == LISTED


def test_a_chart_and_a_list_of_indices_together_are_one_counter(tmp_path):
    (folder := tmp_path / "both").mkdir()
    written(folder, UNSURRENDERED)
    written(folder, LIST, "deviations.csv")
    listed = [line.split(",") for line in LIST.splitlines()]
    workbook = saved(tmp_path, list(csv.reader(UNSURRENDERED.splitlines())), listed)
    for path in (folder, workbook):
        assert [tuple(one)[:3] for one in load(path).parts.player.indices] == [
            one[:3] for one in LISTED
        ]
        assert plays(path)["hard 16"]["9"] == "H"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LIST + "Take insurance at +3 or more\n", "row 4, cell 1: .* outside the columns"),
        (LIST + "Split tens against a 6 from 4\n", "outside the columns"),
        ("12,3,2,stand\nhand,up,tc,play\n16,10,0,stand", "row 1, cell 1: .* outside the columns"),
        ("hand,upcard,index,play,use\n16,10,0,stand,yes\n12,3,2,stand,no", "'use' could say which"),
        ("Zen count indices\n" + LIST, 'titled for zen.*count = "zen"'),
        ("Hi-Opt II\n" + LIST, "titled for hi-opt-ii"),
        ("hand,upcard,index,play\n13,2,-1,Hit (else stand)", "high counts or low"),
        ("hand,upcard,index\n16,10,0\n12,3,2", "lacks a column of plays"),
        ("hand,upcard,at_or_above,below\n16,10,stand,hit", "lacks a column of indices"),
        ("hand,upcard,play\nhard 16,10,stand\nhard 12,3,stand", "of indices"),
        ("upcard,index,play\n10,0,stand\n3,2,stand", "lacks a column of hands"),
        ("hand,index,play\n16,0,stand\n12,2,stand", "needs an upcard"),
    ],
)
def test_a_list_that_could_be_another_strategy_is_refused(text, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        indices(tmp_path, text)
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "indices.csv")


@pytest.mark.parametrize(
    "title", ["Illustrious 18 and Fab 4 surrenders", "Hi-Lo, 6 decks; dealer stands on soft 17"]
)
def test_a_title_with_a_number_and_a_play_is_no_index(title, tmp_path):
    assert indices(tmp_path, f'"{title}"\n{LIST}') == LISTED


def test_a_titled_list_is_read_with_its_own_count(tmp_path):
    assert indices(tmp_path, "Zen count indices\n" + LIST, 'count = "zen"') == LISTED


def test_a_table_of_bets_under_a_list_is_named(tmp_path):
    with pytest.warns(UserWarning, match="row [5-7] is not used"):
        assert indices(tmp_path, LIST + "\ntrue count,bet\n2,4\n3,8") == LISTED


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16-le", "utf-32-be"])
def test_text_with_a_byte_order_mark(encoding, tmp_path):
    (tmp_path / "chart.csv").write_bytes(f"\ufeff{CONTROL}".encode(encoding))
    assert plays(tmp_path / "chart.csv") == plays(FILES / "control.csv")


def with_a_hidden_row(folder, filtered=False):
    path = saved(folder, [*ROWS, ["16", *"S" * 10]])
    book = openpyxl.load_workbook(path)
    book.active.row_dimensions[len(ROWS) + 1].hidden = True
    book.active.auto_filter.ref = "A1:K99" if filtered else None
    book.save(path)
    return path


def rewritten(path, member, change):
    with zipfile.ZipFile(path) as book:
        members = {name: book.read(name).decode() for name in book.namelist()}
    with zipfile.ZipFile(path, "w") as book:
        for name, text in members.items():
            book.writestr(name, change(text) if member in name else text)
    return path


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: re.sub(r' r="\w+"', "", xml),
    ],
)
def test_a_hidden_row_is_known_however_the_workbook_is_written(change, tmp_path):
    path = rewritten(with_a_hidden_row(tmp_path), "sheet1", change)
    with pytest.warns(UserWarning, match="hidden rows"):
        assert plays(path) == plays(FILES / "control.csv")


def test_a_filter_that_hides_rows_is_refused(tmp_path):
    with pytest.raises(ValueError, match="has a filter on"):
        load(with_a_hidden_row(tmp_path, filtered=True))


def test_strict_open_xml_is_named(tmp_path):
    names = "schemas.openxmlformats.org/spreadsheetml/2006", "purl.oclc.org/ooxml/spreadsheetml"
    path = rewritten(saved(tmp_path, ROWS), "xl/", lambda xml: xml.replace(*names))
    with pytest.raises(ValueError, match="is Strict Open XML"):
        load(path)
