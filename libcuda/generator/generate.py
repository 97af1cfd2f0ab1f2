"""Writes libcuda's exports and tables from NVIDIA's headers and the list of implemented calls."""

from dataclasses import dataclass
from pathlib import Path

from c_header import Header
from command import list_lacking, run
from headers import Export, read_exports
from signatures import Signatures

BANNER = "// Written by libcuda/generator/generate.py from NVIDIA's headers. Do not edit.\n"


@dataclass(frozen=True)
class Body:
    """A hand-written function, and how the exports that it serves treat it."""

    name: str
    anytime: bool
    polls: bool


def read_bodies(listing: str, exports: list[Export]) -> dict[str, Body]:
    """Maps each symbol in implemented.txt to its body."""
    known = {export.symbol for export in exports if not export.stream_suffix}
    bodies: dict[str, Body] = {}
    for line in listing.splitlines():
        words = line.partition("#")[0].split()
        symbols = [word for word in words if word not in ("anytime", "polls")]
        for symbol in symbols:
            if symbol not in known or symbol in bodies:
                raise ValueError(f"{symbol} is listed twice, or is not a function of the driver API")
            bodies[symbol] = Body(symbols[0], anytime="anytime" in words, polls="polls" in words)
    return bodies


def declare_body(export: Export, body: Body) -> str:
    return f"{'bool' if body.polls else 'void'} {body.name}({export.function.types});\n"


def declare_bodies(exports: list[Export], bodies: dict[str, Body]) -> str:
    declarations = [
        declare_body(export, body)
        for export in exports
        if (body := bodies.get(export.symbol)) and body.name == export.symbol
    ]
    return f"""{BANNER}#pragma once

#include <cuda.h>

namespace heddle::cuda::api {{

{"".join(declarations)}
}} // namespace heddle::cuda::api
"""


def define_export(export: Export, body: Body | None, signatures: Signatures) -> str:
    start = f"{export.function.head} {{\n{signatures.watch(export.function)}"
    if body is None:
        return f'{start}    return watch.returns(notImplemented("{export.symbol}"));\n}}\n'

    call = f'.name = "{export.symbol}"'
    call += ", .anytime = true" if body.anytime else ""
    call += ", .perThreadStream = true" if export.stream_suffix else ""
    return f"""{start}    static_assert(takeTheSame({export.symbol}, api::{body.name}));
    return watch.returns(enter({{{call}}}, [&] {{ return api::{body.name}({export.function.arguments}); }}));
}}
"""


def describe_procedure(export: Export) -> str:
    per_thread = "true" if export.stream_suffix else "false"
    address = f"reinterpret_cast<void*>(static_cast<{export.pointer_type}>({export.symbol}))"
    return f'        {{"{export.name}", {export.since}, {per_thread}, {address}}},\n'


def define_exports(
    exports: list[Export], bodies: dict[str, Body], results: list[str], signatures: Signatures
) -> str:
    definitions = "\n".join(
        define_export(each, bodies.get(each.name + each.revision), signatures) for each in exports
    )
    procedures = "".join(describe_procedure(each) for each in exports if each.since is not None)
    names = "".join(f'        {{{name}, "{name}"}},\n' for name in results)
    return f"""{BANNER}
#pragma GCC visibility push(default)
#include "libcuda/generator/driver_api.h"
#pragma GCC visibility pop

#include "libcuda/api/catalogue.h"
#include "libcuda/api/entry.h"
#include "libcuda/bodies.h"
{signatures.definitions()}
using namespace heddle::cuda;

{definitions}
{list_lacking(each.symbol for each in exports if each.name + each.revision not in bodies)}
std::span<const Procedure> heddle::cuda::procedures() {{
    static const Procedure table[] = {{
{procedures}    }};
    return table;
}}

std::span<const ResultName> heddle::cuda::resultNames() {{
    static const ResultName table[] = {{
{names}    }};
    return table;
}}
"""


def generate(header: Header) -> dict[str, str]:
    here = Path(__file__).parent
    exports = read_exports(header)
    bodies = read_bodies((here.parent / "implemented.txt").read_text(), exports)
    signatures = Signatures(header, here / "printing.txt")
    results = header.enumerations()["CUresult"]
    return {
        "bodies.h": declare_bodies(exports, bodies),
        "exports.cpp": define_exports(exports, bodies, results, signatures),
    }


if __name__ == "__main__":
    run(generate)
