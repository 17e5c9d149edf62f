"""The manual's links lead somewhere, and its reference has every command and option."""

import re
from pathlib import Path

import pytest

from workbench.cli import arguments

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page: Path) -> list[tuple[Path, str]]:
    """Each link's file, and its anchor or an empty string."""
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / (path or page.name)).resolve(), anchor) for path, anchor in links]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_relative_link_and_anchor_resolves(page):
    for file, anchor in relative_links(page):
        assert file.exists()
        if anchor:
            assert anchor in anchors(file), file


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in relative_links(ROOT / "README.md")}
    assert {page.resolve() for page in ROOT.glob("docs/**/*.md")} <= linked


def help_text(capsys, *command: str) -> str:
    with pytest.raises(SystemExit):
        arguments.parse([*command, "--help"])
    return capsys.readouterr().out


def test_the_reference_has_every_command_with_its_options(capsys, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")  # From Python 3.14 on, argparse may colour its help.
    reference = (ROOT / "docs/reference/commands.md").read_text("utf-8")
    commands = set(re.findall(r"^    ([a-z][\w-]*)", help_text(capsys), flags=re.MULTILINE))
    assert commands == set(re.findall(r"^\| `orchard ([a-z][\w-]*)", reference, flags=re.MULTILINE))

    documented = set(re.findall(r"--[\w-]+", reference))
    for command in commands:
        options = re.findall(r"^  (--[\w-]+)", help_text(capsys, command), flags=re.MULTILINE)
        assert set(options) <= documented, command
