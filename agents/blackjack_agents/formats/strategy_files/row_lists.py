"""Reads sheets that hold one item to a row, under a header that names the columns."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from blackjack_agents.formats.strategy_files.sheets import (
    QUOTED_CELL_LENGTH,
    Cell,
    Row,
    Sheet,
    pass_over,
    texts,
)
from blackjack_agents.formats.strategy_files.vocabulary import number_range, section_of
from blackjack_env.support import checks
from blackjack_env.support.files import notice

NOTES = ("note", "notes", "comment", "comments", "remark", "remarks", "id", "#", "no.", "row")
"""The headings of columns that are for people to read."""
_LIKELY_NOTES = ("rank", "gain", "ev", "importance", "source", "description", "name", "rule")
"""The headings of columns that are probably notes. They get a notice, and are not refused."""
_MOST_NAMED = 8
"""The most unknown columns that one error lists."""
_KIND_HEADING = r"\W*(hard|soft|pair|split)s?( (totals?|hands?|indices|deviations|plays))*\W*"
_OTHER_KINDS = {"h": "hard", "s": "soft", "p": "pair", "surrender": "hard", "insurance": "hard"}
"""What else a column of kinds may hold, with the kind of hand that each stands for."""

Line = dict[str, Cell]
"""One row's cells, by the names of their columns."""


class Headed(NamedTuple):
    """A sheet whose header has been found, and whose columns have been identified."""

    sheet: Sheet
    header: Row
    columns: dict[str, int]
    """The position of each known column, by its name."""
    unknown: list[Cell]
    """The headings of columns that are neither known nor notes."""
    body: list[Row]

    def lines(self) -> Iterator[tuple[Line, str | None]]:
        """Each row of the body, with the kind of hand that a bare number means in it.

        The kind is "hard", "soft", "pair" or None. It comes from a column of kinds, or else from
        the nearest heading above, or else from the sheet's name.
        """
        titles = self.sheet.rows[: self.sheet.rows.index(self.header)]
        names = [*self.sheet.name.split("/"), *(" ".join(texts(row)) for row in titles)]
        kind = next(filter(None, map(_heading, reversed(names))), None)
        # A title that only mentions a kind does not set it, but earns a notice if it could mislead.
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
        """Raise for unknown columns, except for likely notes, which only get a notice."""
        if unknown := [cell for cell in self.unknown if cell.text not in _LIKELY_NOTES]:
            names = ", ".join(
                repr(cell.text[:QUOTED_CELL_LENGTH] or f"cell {cell.column}")
                for cell in unknown[:_MOST_NAMED]
            )
            are = "the columns {} are" if len(unknown) > 1 else "the column {} is"
            raise ValueError(
                f"{self.sheet.source}: {are.format(names)} unknown"
                f"{checks.hint(unknown[0].text, known)}; {what} has any of "
                f"{', '.join(known)}, and note"
            )
        self.name_unknown()

    def name_unknown(self) -> None:
        """Give notice that each unknown column is not used."""
        for cell in self.unknown:
            notice(
                f"{cell.source}: the column {cell.raw.strip()[:QUOTED_CELL_LENGTH]!r} is not used"
            )

    def _kind_in(self, line: Line, above: str | None) -> str | None:
        """The kind of hand in a row's own column of kinds. An empty cell repeats the one above.

        If the column never says "hard", an empty cell could also mean hard. A bare total there is
        refused, unless the kind above is unknown or hard.
        """
        if (cell := line["kind"]).text:
            if not (kind := _kind_of(cell.text)):
                raise cell.error("is no kind of hand; use hard, soft or pair")
            return kind
        named = {_heading(row[self.columns["kind"]].text) for row in self.body}
        if above not in (None, "hard") and "hard" not in named and _is_bare(line):
            raise line["hand"].error(f"could be hard or {above}; give every row its kind")
        return above


def headed(sheet: Sheet, names: Mapping[str, tuple[str, ...]], required: set[str]) -> Headed | None:
    """The sheet under the first row that has the `required` columns, or None if no row does.

    `names` lists each column's other spellings. A column that holds hard, soft and pair is named
    "kind", unless its heading is already known.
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
    """The kind of hand that a heading such as "soft totals" names, if it says nothing else."""
    return section_of(text) if re.fullmatch(_KIND_HEADING, text) else None


def _kind_of(text: str) -> str | None:
    return _heading(text) or _OTHER_KINDS.get(text)


def _is_bare(line: Line) -> bool:
    """Whether the row's hand is only a number or a range, with no word such as "soft"."""
    return "hand" in line and number_range(line["hand"].text) is not None
