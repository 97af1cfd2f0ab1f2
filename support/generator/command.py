"""The command line that `heddle_generate` in cmake/Targets.cmake gives each library's generator."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

from c_header import Header


def list_lacking(symbols: Iterable[str]) -> str:
    """C++ that tells `heddle check` which of a library's exports only say that they are not supported."""
    names = "".join(f'\n    "{symbol}\\0"' for symbol in symbols)
    return f'[[gnu::used, gnu::section(".heddle.lacking")]] static const char lacking[] = ""{names};\n'


def run(generate: Callable[[Header], dict[str, str]]) -> None:
    """`generate` gives each file's text by name. An unchanged one is left alone, so nothing is rebuilt."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("header", type=Path, help="the API's header, preprocessed")
    parser.add_argument("output", type=Path, help="the folder for the generated files")
    arguments = parser.parse_args()

    for name, text in generate(Header(arguments.header)).items():
        path = arguments.output / name
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
