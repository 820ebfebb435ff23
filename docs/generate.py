"""Writes config.md, cli.md and views.md from the code: python docs/generate.py"""

import json
from pathlib import Path
from typing import get_args

import click
from pydantic import BaseModel

from factpipe.cli import main
from factpipe.config import Config
from factpipe.schema.tables import TABLES
from factpipe.util.shipped import SHIPPED
from factpipe.warehouse.views import connect

NOTICE = "<!-- Written by docs/generate.py. Edit the docstrings in the source. -->"


def _line(text: str | None) -> str:
    return " ".join((text or "").split())


def _section(annotation: object) -> type[BaseModel] | None:
    kinds = (annotation, *get_args(annotation))
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None)


def _keys(title: str, settings: type[BaseModel]) -> list[str]:
    lines = [f"## {title}", "", "| key | default | meaning |", "|---|---|---|"]
    sections = []
    for name, field in settings.model_fields.items():
        section = _section(field.annotation)
        if section and settings is Config:
            sections += _keys(f"`[{name}]`" if field.annotation is section else f"`[{name}.NAME]`", section)
            continue
        default = (
            "required" if field.is_required() else "" if field.default is None else f"`{json.dumps(field.default)}`"
        )
        lines.append(f"| `{name}` | {default} | {_line(field.description)} |")
    return [*lines, "", *sections]


def config_page() -> str:
    intro = "`factpipe.toml` lies in the home. Every key is optional, and an unknown one is an error."
    return "\n".join(["# Config", "", NOTICE, "", intro, "", *_keys("Top level", Config)])


def views_page() -> str:
    lines = ["# Views", "", NOTICE, ""]
    lines += ["Ids are strings, times are UTC, scores are fractions, and `all` names a total.", ""]
    with connect([]) as database:
        for (name,) in database.sql("SHOW TABLES").fetchall():
            definition, table = SHIPPED / "sql" / "views" / f"{name}.sql", TABLES.get(name)
            summary = definition.read_text("utf-8").split("\n")[0][3:] if definition.exists() else table.record.__doc__
            notes = {column.name: column.description for column in table.columns} if table else {}
            columns = database.sql(f"FROM {name}").columns
            lines += [f"## `{name}`", "", _line(summary), "", ", ".join(f"`{column}`" for column in columns), ""]
            explained = [f"- `{column}`: {_line(notes[column])}" for column in columns if notes.get(column)]
            lines += [*explained, ""] if explained else []
    return "\n".join(lines)


def _commands(group: click.Group, parent: click.Context) -> list[str]:
    lines = []
    for name, command in group.commands.items():
        context = click.Context(command, parent, name)
        if isinstance(command, click.Group):
            lines += _commands(command, context)
            continue
        arguments = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
        lines += [f"## `{' '.join([context.command_path, *arguments])}`", "", _line(command.help), ""]
        options = [record for own in command.params if own.name != "home" and (record := own.get_help_record(context))]
        lines += [*(f"- `{flag}` {_line(meaning)}".strip() for flag, meaning in options), ""] if options else []
    return lines


def cli_page() -> str:
    intro = "Every command takes `--home DIR`."
    return "\n".join(["# Commands", "", NOTICE, "", intro, "", *_commands(main, click.Context(main, None, "factpipe"))])


PAGES = {"config.md": config_page, "cli.md": cli_page, "views.md": views_page}

if __name__ == "__main__":
    for page, render in PAGES.items():
        Path(__file__).with_name(page).write_text(render(), "utf-8")
