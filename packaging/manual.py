"""Writes heddle(1) from the pages on the command and on its settings, in the Markdown that they use."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

BLOCK = re.compile(r"^```(?s:.*?)^```$|(?:^.+\n?)+", re.MULTILINE)
SPAN = re.compile(r"`([^`]+)`|\*\*(.+?)\*\*|\[([^\]]+)\]\(([^)#]*)[^)]*\)")


def literal(text: str) -> str:
    """Text in which roff sees no escapes, and whose punctuation can be pasted into a shell."""
    names = {"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "~": r"\(ti", "^": r"\(ha"}
    return "".join(names.get(each, each if each.isascii() else rf"\[u{ord(each):04X}]") for each in text)


def spans(text: str) -> str:
    pieces, position = [], 0
    for match in SPAN.finditer(text):
        code, strong, label, page = match.groups()
        pieces.append(literal(text[position : match.start()]))
        if label:
            pieces.append(spans(label) + (rf" (\fI{literal(page)}\fR)" if page not in ("", label) else ""))
        else:
            pieces.append(rf"\fB{literal(code) if code else spans(strong)}\fR")
        position = match.end()
    return "".join(pieces) + literal(text[position:])


def line(text: str) -> str:
    """One line of output, which cannot be taken for a request."""
    return r"\&" + spans(" ".join(text.split()))


def table(block: str) -> Iterator[str]:
    """Each row becomes a paragraph under its first cell: the last cell, and then the others."""
    titles, _, *rows = (
        [cell.replace(r"\|", "|").strip() for cell in re.split(r"(?<!\\)\|", row)[1:-1]]
        for row in block.splitlines()
    )
    yield from (".PP", rf"\fI{line(titles[0])} / {line(titles[-1])}\fR")
    for first, *others, last in rows:
        yield from (".TP", line(first), line(last))
        for title, cell in zip(titles[1:-1], others, strict=True):
            yield from (".br", line(f"{title}: {cell}"))


def render(markdown: str) -> Iterator[str]:
    for block in BLOCK.findall(markdown):
        if block.startswith("```"):
            yield from (".IP", ".EX", *(r"\&" + literal(each) for each in block.splitlines()[1:-1]), ".EE")
        elif block.startswith("#"):
            yield f'.SS "{line(block.lstrip("#").replace("`", ""))}"'
        elif block.startswith("|"):
            yield from table(block)
        elif block.startswith("- "):
            for item in block[2:].split("\n- "):
                yield from (r".IP \(bu 2", line(item))
        else:
            yield from (".PP", line(block))


def manual(version: str, commands: str, settings: str) -> Iterator[str]:
    yield from (f'.TH HEDDLE 1 "" "Heddle {version}" "User Commands"', ".nr HY 0", ".nh", ".ad l")
    yield from (".SH NAME", r"heddle \- run unmodified CUDA programs on AMD GPUs, or on the CPU")
    yield ".SH SYNOPSIS"
    for usage in re.findall(r"^## (`.+`)$", commands, re.MULTILINE):
        yield from (line(usage), ".br")
    yield line("`heddle --help|--version`")
    yield ".SH DESCRIPTION"
    yield from render(commands.partition("\n")[2])
    yield ".SH ENVIRONMENT"
    yield from render(settings.split("\n## Environment variables\n")[1].partition("\n## ")[0])
    yield ".SH SEE ALSO"
    yield line("The pages named here are in `share/doc/heddle/docs`, below the installation's prefix.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version")
    for name in ("commands", "settings", "output"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    lines = manual(given.version, given.commands.read_text("utf-8"), given.settings.read_text("utf-8"))
    given.output.parent.mkdir(parents=True, exist_ok=True)
    given.output.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
