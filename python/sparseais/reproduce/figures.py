# SPDX-License-Identifier: GPL-3.0-or-later
"""The plots and tables of both reproductions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure


@contextmanager
def panels(
    path: Path, title: str, rows: int = 1, columns: int = 1, size: tuple[float, float] = (5.2, 3.4)
) -> Iterator[list[Any]]:
    """Gives axes of `size` inches, row by row, and saves the figure when they are drawn."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows + 0.4), layout="constrained")
    figure.suptitle(title)
    all_axes = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in all_axes:
        axes.grid(alpha=0.3)
    yield all_axes
    figure.savefig(path, dpi=100)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Markdown, padded so that it reads as plain text too."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def document(sections: Mapping[str, str]) -> str:
    """Markdown, with each text under its title."""
    return "\n".join(f"## {title}\n\n{text}\n" for title, text in sections.items())
