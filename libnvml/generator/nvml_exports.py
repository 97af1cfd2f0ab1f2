"""Writes libnvidia-ml's exports from nvml.h and the list of implemented calls."""

from dataclasses import dataclass
from pathlib import Path

from c_header import Function, Header
from command import list_lacking, run
from signatures import Signatures

BANNER = "// Written by libnvml/generator/nvml_exports.py from nvml.h. Do not edit.\n"


@dataclass(frozen=True)
class Body:
    name: str
    anytime: bool


def read_bodies(listing: str) -> dict[str, Body]:
    """Maps each symbol in implemented.txt to its body."""
    bodies: dict[str, Body] = {}
    for line in listing.splitlines():
        words = line.partition("#")[0].split()
        symbols = [word for word in words if word != "anytime"]
        bodies |= {symbol: Body(symbols[0], "anytime" in words) for symbol in symbols}
    return bodies


def declare_body(function: Function) -> str:
    return f"{function.result.replace('nvmlReturn_t', 'void')} {function.name}({function.types});\n"


def define_export(function: Function, body: Body | None, signatures: Signatures) -> str:
    if body is None:
        result = "notImplemented(__func__)"
    else:
        result = f"api::{body.name}({function.arguments})"
        if function.result == "nvmlReturn_t":
            result = f"enter(__func__, {str(body.anytime).lower()}, [&] {{ {result}; }})"
    return f"{function.head} {{\n{signatures.watch(function)}    return watch.returns({result});\n}}\n"


def generate(header: Header) -> dict[str, str]:
    here = Path(__file__).parent
    functions = {function.name: function for function in header.functions("nvml")}
    bodies = read_bodies((here.parent / "implemented.txt").read_text())
    if unknown := bodies.keys() - functions.keys():
        raise ValueError(f"not functions of nvml.h: {unknown}")

    signatures = Signatures(header, here / "printing.txt")
    declarations = "".join(declare_body(functions[name]) for name in bodies if bodies[name].name == name)
    definitions = "\n".join(
        define_export(each, bodies.get(each.name), signatures) for each in functions.values()
    )
    return {
        "bodies.h": f"""{BANNER}#pragma once

#include <nvml.h>

namespace heddle::nvml::api {{

{declarations}
}} // namespace heddle::nvml::api
""",
        "exports.cpp": f"""{BANNER}
#pragma GCC visibility push(default)
#include <nvml.h>
#pragma GCC visibility pop

#include "libnvml/bodies.h"
#include "libnvml/entry.h"
{signatures.definitions()}
using namespace heddle::nvml;

{definitions}
{list_lacking(name for name in functions if name not in bodies)}""",
    }


if __name__ == "__main__":
    run(generate)
