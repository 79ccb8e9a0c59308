# SPDX-License-Identifier: GPL-3.0-or-later
"""`sparseais reproduce`"""

import pkgutil
from importlib import import_module

import click

from ... import reproduce


@click.group("reproduce")
def command() -> None:
    """Redo a paper's figures and tables."""


for paper in pkgutil.iter_modules(reproduce.__path__):
    if paper.ispkg:
        command.add_command(import_module(f".{paper.name}", reproduce.__name__).command, paper.name)
