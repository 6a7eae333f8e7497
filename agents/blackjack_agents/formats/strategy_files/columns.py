"""Sheets that hold one item to a row, under a header that names the columns."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from blackjack_agents.formats.strategy_files.sheets import Cell, Row, Sheet, pass_over, texts
from blackjack_agents.formats.strategy_files.vocabulary import number_range, section_of
from blackjack_env.support import checks
from blackjack_env.support.files import notice

NOTES = ("note", "notes", "comment", "comments", "remark", "remarks", "id", "#", "no.", "row")
"""The headings of columns that are for people to read."""
_ASIDES = ("rank", "gain", "ev", "importance", "source", "description", "name", "rule")
"""And of those that most likely are."""
_KIND = r"\W*(hard|soft|pair|split)s?( (totals?|hands?|indices|deviations|plays))*\W*"
_OTHER_KINDS = {"h": "hard", "s": "soft", "p": "pair", "surrender": "hard", "insurance": "hard"}

Line = dict[str, Cell]


class Headed(NamedTuple):
    sheet: Sheet
    header: Row
    columns: dict[str, int]
    unknown: list[Cell]
    """The headings of columns that are neither known nor notes."""
    body: list[Row]

    def lines(self) -> Iterator[tuple[Line, str | None]]:
        """Each row by column, with the kind of hand that a bare number means there."""
        titles = self.sheet.rows[: self.sheet.rows.index(self.header)]
        names = [*self.sheet.name.split("/"), *(" ".join(texts(row)) for row in titles)]
        kind = next(filter(None, map(_heading, reversed(names))), None)
        doubt = None if kind or "kind" in self.columns else section_of(" ".join(names))
        for row in (row for row in titles if len(texts(row)) > 1):
            pass_over(row)
        for row in self.body:
            line = {name: row[at] for name, at in self.columns.items()}
            if len(texts(row)) > 1 or len(row) == 1 or line.get("action", row[-1]).text:
                kind = self._kind_in(line, kind) if "kind" in line else kind
                if doubt in ("soft", "pair") and not kind and _is_bare(line):
                    notice(f"{self.sheet.source}: in spite of its title, bare totals are hard")
                    doubt = None
                yield line, kind
            elif "hand" in line and (heading := _heading(texts(row)[0])):
                kind = heading
            else:  # a lone cell in a wide table
                pass_over(row)

    def refuse_unknown(self, what: str, known: Iterable[str]) -> None:
        if unknown := [cell for cell in self.unknown if cell.text not in _ASIDES]:
            names = ", ".join(repr(cell.text[:40] or f"cell {cell.column}") for cell in unknown[:8])
            are = "the columns {} are" if len(unknown) > 1 else "the column {} is"
            raise ValueError(
                f"{self.sheet.source}: {are.format(names)} unknown"
                f"{checks.hint(unknown[0].text, known)}; {what} has any of "
                f"{', '.join(known)}, and note"
            )
        self.name_unknown()

    def name_unknown(self) -> None:
        for cell in self.unknown:
            notice(f"{cell.source}: the column {cell.raw.strip()[:40]!r} is not used")

    def _kind_in(self, line: Line, above: str | None) -> str | None:
        """An empty cell repeats the one above, unless it may be the way that hard is written."""
        if (cell := line["kind"]).text:
            if not (kind := _kind_of(cell.text)):
                raise cell.error("is no kind of hand; use hard, soft or pair")
            return kind
        named = {_heading(row[self.columns["kind"]].text) for row in self.body}
        if above not in (None, "hard") and "hard" not in named and _is_bare(line):
            raise line["hand"].error(f"could be hard or {above}; give every row its kind")
        return above


def headed(sheet: Sheet, names: Mapping[str, tuple[str, ...]], required: set[str]) -> Headed | None:
    """None if no row has the required columns. `names` lists each column's spellings.

    A column of hard, soft and pair is "kind", whatever its heading.
    """
    meaning = {spelling: name for name in names for spelling in (name, *names[name])}
    for at, header in enumerate(sheet.rows):
        if not required <= {meaning.get(cell.text) for cell in header}:
            continue
        body = [row for row in sheet.rows[at + 1 :] if texts(row) != texts(header)]
        columns, unknown = dict[str, int](), []
        for place, cell in enumerate(header):
            held = texts(row[place] for row in body if len(texts(row)) > 1)
            kinds = any(map(_heading, held)) and all(map(_kind_of, held))
            name = meaning.get(cell.text, "kind" if kinds else "")
            if name in columns:
                raise cell.error("repeats another column")
            numbering = cell.text in ("", "rule") and place == 0 and all(map(str.isdecimal, held))
            if name:
                columns[name] = place
            elif held and cell.text not in NOTES and not numbering:
                unknown.append(cell)
        return Headed(sheet, header, columns, unknown, body)
    return None


def _heading(text: str) -> str | None:
    """The kind of hand, if the text says nothing else."""
    return section_of(text) if re.fullmatch(_KIND, text) else None


def _kind_of(text: str) -> str | None:
    return _heading(text) or _OTHER_KINDS.get(text)


def _is_bare(line: Line) -> bool:
    return "hand" in line and number_range(line["hand"].text) is not None
