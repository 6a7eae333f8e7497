"""Which side of a number a row is for, where a heading or a note says so and its cell does not."""

import re

from blackjack_agents.formats.strategy_files import vocabulary as words
from blackjack_agents.formats.strategy_files.sheets import Cell, Row, texts
from blackjack_env.support import parsing

COUNT_ROLES = ("index", "true count", "running count")

_DIRECTIONS = {
    "<=": r"<=|\b(lte|le|max|at most|(at|equal to) or (below|under|less than|lower than)"
    r"|or (less|lower|below|under)|(less|lower) than or equal to)\b",
    ">=": r">=|^\+$|\b(gte|ge|min|at least|(at|equal to) or (above|over|greater than|higher than)"
    r"|or (more|higher|above)|and up|(greater|higher) than or equal to)\b",
    "<": r"<|\b(lt|below|under|(less|lower) than)\b",
    ">": r">|\b(gt|above|over|(more|greater|higher) than)\b",
}
_INDEX = r"(?:the |its |this )?(?:listed |given )?(?:index|indices|threshold|number)\b"
_WITH_THE_INDEX = (
    *(rf"(?:{pattern}) ?{_INDEX}" for pattern in _DIRECTIONS.values()),
    rf"{_INDEX} (?:or|and) \w+",
    r"\b(?:tc|rc|count|index) ?[<>]=?(?! ?[-+]?\d)",
)
"""How a note compares with the index. Elsewhere, a word such as "below" or "max" means nothing."""
_OF_THE_OTHER_PLAY = r"\b(basic|otherwise|normal(ly)?|usual|unless|not)\b"


def direction_in(text: str) -> str | None:
    """The one comparison that the words name, such as "<=" for "at or below"."""
    named = []
    for sign, pattern in _DIRECTIONS.items():
        text, times = re.subn(pattern, "", text)
        named += [sign] if times else []
    return named[0] if len(named) == 1 else None


def add_signs(
    lines: dict[int, dict[str, Cell]], headings: dict[str, Cell], rows: list[Row]
) -> None:
    """Write each bare number with its sign, as ">=3". `lines` are by their rows' numbers."""
    for role in headings.keys() & {"hand", "upcard", "cards"}:
        sign = direction_in(headings[role].text)
        for cells in lines.values():
            cells[role] = _signed(cells[role], sign)
    if not (count := next((role for role in COUNT_ROLES if role in headings), None)):
        return
    in_headings, first_line = _in_headings(headings, count), min(lines)
    notes: list[Cell] = []
    for row in rows:
        if (line := lines.get(row[0].row)) is None:
            is_overruled = in_headings and row[0].row < first_line
            if not is_overruled and (new := [cell for cell in row if _comparison(cell.text)]):
                notes = new
            continue
        own = line.get("direction")
        if own and own.text and not direction_in(own.text):
            raise own.error("is no direction; use >= or <")
        in_notes = (_in_a_note(note, line["action"]) for note in notes if "action" in line)
        signs = own and direction_in(own.text), *in_notes, in_headings
        line[count] = _signed(line[count], next(filter(None, signs), None))


def _signed(cell: Cell, sign: str | None) -> Cell:
    is_bare = parsing.decimal(cell.text) is not None
    return cell._replace(text=sign + cell.text) if sign and is_bare else cell


def _in_headings(headings: dict[str, Cell], count: str) -> str | None:
    """As in "TC <=", "play if TC >= index", or "at or below" over the other play."""
    said = {role: direction_in(heading.text) for role, heading in headings.items()}
    return said[count] or said.get("action") or (">" if said.get("below") == "<=" else None)


def is_a_note(row: Row) -> bool:
    return len(texts(row)) == 1 and bool(_comparison(texts(row)[0]))


def _comparison(text: str) -> str | None:
    """How a note compares the count with the index, if it does so in just one way."""
    phrases = [found[0] for form in _WITH_THE_INDEX for found in re.finditer(form, text)]
    return direction_in(max(phrases, key=len)) if phrases and direction_in(text) else None


def _in_a_note(note: Cell, action: Cell) -> str | None:
    """None if the note is about other plays than this row's."""
    sign = _comparison(note.text)
    if re.search(_OF_THE_OTHER_PLAY, note.text):
        if sign in (">=", "<"):  # as is usual, whichever of the two plays it means
            return None
        raise note.error("could be about either play; write each index as in '>=3' or '<0'")
    named = {words.ACTION_NAMES.get(word) for word in re.findall(r"[a-z]{3,}", note.text)} - {None}
    return sign if not named or named & {*(words.plays_in(action.text) or ())} else None
