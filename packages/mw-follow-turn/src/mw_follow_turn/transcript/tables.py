"""Lay a table out in the room that there is."""

import itertools

from .columns import columns, wrap
from .look import Look, paint

GAP = "  "
# Below this width a column is mostly broken words, and a list of records reads better.
NARROWEST_COLUMN = 10


def table_rows(cells: list[list[str]], alignments: list[str], room: int, look: Look) -> list[str]:
    """Draw `cells`, whose first row is the header. An alignment is `left`, `center`, `right` or empty."""
    wanted = [max(1, *map(columns, column)) for column in zip(*cells, strict=True)]
    widths = _shared_out(wanted, room - len(GAP) * (len(wanted) - 1))
    if any(width < min(want, NARROWEST_COLUMN) for width, want in zip(widths, wanted, strict=True)):
        return _as_records(cells, room, look)

    def rule(stroke: str) -> str:
        return paint(look.dim, GAP.join([stroke * width for width in widths]))

    header = [paint(look.bold, cell) for cell in cells[0]]
    top, *body = (_drawn(row, widths, alignments) for row in [header, *cells[1:]])
    # Rules between the rows help only where a row takes several lines.
    between = [rule("─")] if any(len(lines) > 1 for lines in body) else []
    rows = [*top, rule("━")]
    for index, lines in enumerate(body):
        rows += between + lines if index else lines
    return rows


def _shared_out(wanted: list[int], room: int) -> list[int]:
    """Narrow columns get all that they want, and the wide ones share the rest evenly."""
    widths = list(wanted)
    for served, index in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[index] = min(wanted[index], room // (len(wanted) - served))
        room -= widths[index]
    return widths


def _drawn(row: list[str], widths: list[int], alignments: list[str]) -> list[str]:
    wrapped = [wrap(cell, width) for cell, width in zip(row, widths, strict=True)]
    return [
        GAP.join(map(_padded, texts, widths, alignments)).rstrip()
        for texts in itertools.zip_longest(*wrapped, fillvalue="")
    ]


def _padded(text: str, width: int, alignment: str) -> str:
    spare = width - columns(text)
    before = {"right": spare, "center": spare // 2}.get(alignment, 0)
    return " " * before + text + " " * (spare - before)


def _as_records(cells: list[list[str]], room: int, look: Look) -> list[str]:
    header, *body = cells
    if not body:
        return [row for name in header for row in wrap(paint(look.bold, name), room)]
    rows = []
    for record in body:
        rows.append("")
        for name, cell in zip(header, record, strict=True):
            rows += wrap(f"{paint(look.bold, f'{name}:')} {cell}" if name else cell, room)
    return rows[1:]
