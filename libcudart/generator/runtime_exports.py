"""Writes one version of libcudart's exports from NVIDIA's headers and calls.txt."""

import re
from dataclasses import dataclass
from pathlib import Path

from c_header import Function, Header
from command import list_lacking, run
from signatures import Signatures

BANNER = "// Written by libcudart/generator/runtime_exports.py from NVIDIA's headers. Do not edit.\n"
PER_THREAD = re.compile(r"_pt(ds|sz)$")


@dataclass(frozen=True)
class Line:
    """A line of calls.txt."""

    name: str
    raw: bool
    needs: str
    driver_call: str | None

    @property
    def body(self) -> str:
        return self.name.replace("__cuda", "nvcc")


def read_line(name: str, *words: str) -> Line:
    needs = "Nothing" if "anytime" in words else "Driver" if "driver" in words else "Context"
    driver_call = next((word for word in words if word.startswith("cu")), name.replace("cuda", "cu", 1))
    return Line(name, "raw" in words, needs, driver_call if "=" in words else None)


class Generator:
    def __init__(self, header: Header, listing: str) -> None:
        self.header = header
        self.functions = header.functions("(__)?cuda[A-Z]")
        rows = (line.partition("#")[0].split() for line in listing.splitlines())
        self.lines = {words[0]: read_line(*words) for words in rows if words}

    def line_of(self, function: Function) -> Line | None:
        name = PER_THREAD.sub("", function.name)
        return self.lines.get(name) or self.lines.get(re.sub(r"_v\d$", "", name))

    def served(self) -> list[tuple[Function, Line]]:
        return [(function, line) for function in self.functions if (line := self.line_of(function))]

    def bodies(self) -> str:
        declarations: dict[str, None] = {}
        for function, line in self.served():
            result = function.result if line.raw or line.driver_call else "void"
            declarations[f"{result} {line.body}({function.types}){' noexcept' * line.raw};\n"] = None
        return f"""{BANNER}#pragma once

#include "libcudart/generator/runtime_api.h"

namespace heddle::runtime::api {{

{"".join(declarations)}
}} // namespace heddle::runtime::api
"""

    def forwards(self) -> str:
        definitions = [
            f"cudaError_t api::{function.head.partition(' ')[2]} {{\n"
            f"    return forward({', '.join(filter(None, [line.driver_call, function.arguments]))});\n}}\n"
            for function, line in self.served()
            if line.driver_call and function.name == line.name
        ]
        return f"""{BANNER}
#include "libcudart/bodies.h"
#include "libcudart/core/driver.h"

extern "C" CUresult cuProfilerStart(), cuProfilerStop(); // their header is not in every package

using namespace heddle::runtime;

{"".join(definitions)}"""

    def export(self, function: Function, signatures: Signatures) -> str:
        if not (line := self.line_of(function)):
            work = f'notImplemented("{function.name}")'
        else:
            work = f"api::{line.body}({function.arguments})"
            if not line.raw:
                per_thread = ", true" * bool(PER_THREAD.search(function.name))
                work = (
                    f'enter({{"{function.name}", Needs::{line.needs}{per_thread}}}, [&] {{ return {work}; }})'
                )
        end = (
            f"{work};\n    watch.returns()" if function.result == "void" else f"return watch.returns({work})"
        )
        return f"{function.head} {{\n{signatures.watch(function)}    {end};\n}}\n"

    def exports(self, signatures: Signatures) -> str:
        definitions = "\n".join(self.export(function, signatures) for function in self.functions)
        names = "".join(
            f'        {{{name}, "{name}"}},\n' for name in self.header.enumerations()["cudaError"]
        )
        return f"""{BANNER}
#pragma GCC visibility push(default)
#include "libcudart/generator/runtime_api.h"
#pragma GCC visibility pop

#include "libcudart/bodies.h"
#include "libcudart/core/entry.h"
{signatures.definitions()}
using namespace heddle::runtime;

{definitions}
{list_lacking(function.name for function in self.functions if not self.line_of(function))}
const int heddle::runtime::version = CUDART_VERSION;

std::span<const ErrorName> heddle::runtime::errorNames() {{
    static const ErrorName table[] = {{
{names}    }};
    return table;
}}
"""


def generate(header: Header) -> dict[str, str]:
    here = Path(__file__).parent
    generator = Generator(header, (here.parent / "calls.txt").read_text())
    return {
        "bodies.h": generator.bodies(),
        "forwards.cpp": generator.forwards(),
        "exports.cpp": generator.exports(Signatures(header, here / "printing.txt")),
    }


if __name__ == "__main__":
    run(generate)
