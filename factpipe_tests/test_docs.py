import re
import runpy
import shlex
import sys
from pathlib import Path

import click
import pytest

from factpipe.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_generated_pages_are_current():
    for page, render in runpy.run_path(str(ROOT / "docs" / "generate.py"))["PAGES"].items():
        assert (ROOT / "docs" / page).read_text("utf-8") == render(), "run: python docs/generate.py"


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / link for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def blocks(language):
    return [
        pytest.param(block, id=f"{page.name}-{number}")
        for page in PAGES
        for number, block in enumerate(re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    ]


@pytest.mark.parametrize("block", blocks("toml"))
def test_each_config_example_is_valid(cli, block, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    cli.configure(block)
    (cli.home.root / "mine.py").touch()
    assert "No snapshot yet" in cli("status").stdout


@pytest.mark.parametrize("block", blocks("sh"))
def test_each_command_parses_and_each_query_runs(cli, block):
    lines = [words for line in block.splitlines() if (words := shlex.split(line.split(" > ")[0], comments=True))]
    assert lines
    for program, *arguments in lines:
        if program == "make":
            assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()
        elif program.startswith("deploy/"):
            assert (ROOT / program).exists()
        elif program == "factpipe" and arguments[0] == "sql":
            cli(*arguments)
        elif program == "factpipe":
            command = main
            while isinstance(command, click.Group):
                command = command.commands[arguments.pop(0)]
            command.make_context("factpipe", arguments)
