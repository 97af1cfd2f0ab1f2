"""Writes libcusparse's exports and its coverage page from cusparse.h and functions.txt.

An export makes the checks that follow from a parameter's type, so that a body gets references that are not
null, sizes that are not negative, and enumerations with known values.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from c_header import Function, Header, Variable
from command import list_lacking, run
from signatures import Signatures

SOURCE = "libcusparse/generator/sparse_exports.py"
BANNER = f"// Written by {SOURCE} from cusparse.h. Do not edit.\n"

VALUE_TYPES = {"S": "CUDA_R_32F", "D": "CUDA_R_64F", "C": "CUDA_C_32F", "Z": "CUDA_C_64F", "H": "CUDA_R_16F"}

# What stands behind NVIDIA's opaque pointers.
OBJECTS = {
    r"cusparseHandle_t": "Handle",
    r"cusparseMatDescr_t": "Description",
    r"\w+Info_t": "Info",
    r"cusparse(Const)?SpVecDescr_t": "SparseVector",
    r"cusparse(Const)?Dn(Vec|Mat)Descr_t": "Dense",
    r"cusparse(Const)?SpMatDescr_t": "SparseMatrix",
    r"cusparseSpS[VM]Descr_t": "Solver",
    r"cusparseSpGEMMDescr_t": "ProductPlan",
}
RENAMED = {"cusparseOperation_t": "Op", "cusparseIndexBase_t": "int", "cudaDataType": "Type"}
NOT_SIZES = {"enable_boost", "mask"}


@dataclass(frozen=True)
class Line:
    """A line of functions.txt."""

    section: str
    names: list[str]
    marks: set[str]
    on_amd: str


def read_listing(listing: str) -> list[Line]:
    lines = []
    section = ""
    for text in listing.replace("\\\n", " ").splitlines():
        if text.startswith("["):
            section = text.strip("[]")
        elif text and not text.startswith("#"):
            words, _, on_amd = text.partition("|")
            marks = {word for word in words.split() if word[0].islower()}
            names = [word for word in words.split() if word not in marks]
            lines.append(Line(section, names, marks, " ".join(on_amd.split())))
    return lines


class Generator:
    def __init__(self, header: Header, lines: list[Line], signatures: Signatures) -> None:
        functions = (
            replace(each, name=each.name.removeprefix("cusparse")) for each in header.functions("cusparse")
        )
        self.functions = {function.name: function for function in functions}
        self.enumerations = {
            name: values
            for name, values in header.enumerations().items()
            if "sparse" in name or name == "libraryPropertyType"
        }
        self.signatures = signatures
        self.lines = lines
        listed = [function.name for line in lines for function in self.served_by(line)]
        if sorted(listed) != sorted(self.functions):
            raise ValueError(f"listed twice or not at all: {set(listed) ^ set(self.functions) or listed}")

    def variants(self, name: str) -> list[Function]:
        names = [letter + name[1:] for letter in VALUE_TYPES] if name[0] == "?" else [name]
        return [self.functions[each] for each in names if each in self.functions]

    def served_by(self, line: Line) -> list[Function]:
        return [function for name in line.names for function in self.variants(name)]

    def body_types(self, line: Line) -> list[str]:
        columns = zip(*(function.parameters for function in self.variants(line.names[0])), strict=True)
        return [self.body_type(column, line) for column in columns]

    @staticmethod
    def body_type(variants: tuple[Variable, ...], line: Line) -> str:
        """What a parameter becomes for the body. A reference has been checked not to be null."""
        kind, name = variants[0].type, variants[0].name
        if any(other.type != kind for other in variants):
            return "void*" if "*" in kind and "const" not in kind else "const void*"
        ending = "*" if f"optional:{name}" in line.marks else "&"
        for pattern, ours in OBJECTS.items():
            if re.fullmatch(pattern + r"\*", kind):
                return f"{ours}*&"
            if re.fullmatch(pattern, kind):
                return ("const " if "Const" in kind else "") + ours + ending
        if re.fullmatch(r"(\w+_t|cudaDataType|void\*)\*", kind):
            return kind[:-1] + ending
        return RENAMED.get(kind, kind)

    def check(self, function: Function, parameter: Variable, body_type: str) -> str | None:
        kind, name = parameter.type, parameter.name
        if body_type.endswith("&"):
            # The older calls take a null handle, or a null descriptor to set, as one that was never made.
            older = function.name[0] == "X" or len(self.variants("?" + function.name[1:])) > 1
            unmade = name == "handle" if older else function.name.startswith("SetMat")
            status = "NotInitialised" if unmade else "InvalidValue"
            return f'notNull({name}, "{name}", Status::{status})'
        if kind in ("int", "int64_t") and name not in NOT_SIZES:
            return f'notNegative({name}, "{name}")'
        if kind == "cudaDataType":
            return f'known(bytesOf({name}) != 0, {name}, "{name}")'
        if kind in self.enumerations:
            tests = " || ".join(f"{name} == {value}" for value in self.enumerations[kind])
            return f'known({tests}, {name}, "{name}")'
        return None

    @staticmethod
    def argument(parameter: Variable, body_type: str) -> str:
        if body_type.endswith("&"):
            return f"*({body_type[:-1]}*){parameter.name}"
        by_value = body_type == "const void*" and "*" not in parameter.type
        return f"&{parameter.name}" if by_value else f"({body_type}){parameter.name}"

    def statements(self, function: Function, line: Line) -> list[str]:
        if "missing" in line.marks:
            return ["notImplemented()"]
        if "size" in line.marks:
            types = [self.body_type((parameter,), line) for parameter in function.parameters[:-1]] + ["int&"]
            work = f"*{function.parameters[-1].name} = tokenWorkspaceBytes"
        else:
            types = self.body_types(line)
            arguments = [self.argument(*pair) for pair in zip(function.parameters, types, strict=True)]
            if line.names[0][0] == "?":
                arguments.insert(0, VALUE_TYPES[function.name[0]])
            work = f"api::{line.names[0].lstrip('?')}({', '.join(arguments)})"
        checks = [self.check(function, *pair) for pair in zip(function.parameters, types, strict=True)]
        return [*filter(None, checks), work]

    def export(self, function: Function, line: Line) -> str:
        export = replace(function, name="cusparse" + function.name)
        start = f"{export.head} {{\n{self.signatures.watch(export)}"
        statements = self.statements(function, line)
        if function.result != "cusparseStatus_t":
            return f"{start}    return watch.returns({statements[-1]});\n}}\n"
        body = "".join(f"        {each};\n" for each in ["enter(__func__)", *statements])
        return f"""{start}    try {{
{body}        return watch.returns(CUSPARSE_STATUS_SUCCESS);
    }} catch (...) {{
        return watch.returns(answerFailure());
    }}
}}
"""

    def exports(self) -> str:
        definitions = "\n".join(
            self.export(each, line) for line in self.lines for each in self.served_by(line)
        )
        missing = [each for line in self.lines if "missing" in line.marks for each in self.served_by(line)]
        return f"""{BANNER}
#pragma GCC visibility push(default)
#include <cusparse.h>
#pragma GCC visibility pop

#include "libcusparse/bodies.h"
#include "libcusparse/front/entry.h"
{self.signatures.definitions()}
using namespace heddle::sparse;

{definitions}
{list_lacking("cusparse" + each.name for each in missing)}"""

    def declaration(self, line: Line) -> str:
        result = self.served_by(line)[0].result.replace("cusparseStatus_t", "void")
        types = ["Type"] * (line.names[0][0] == "?") + self.body_types(line)
        return f"{result} {line.names[0].lstrip('?')}({', '.join(types)});\n"

    def bodies(self) -> str:
        declarations = "".join(
            self.declaration(line) for line in self.lines if not line.marks & {"size", "missing"}
        )
        return f"""{BANNER}#pragma once

#include "libcusparse/front/objects.h"

namespace heddle::sparse::api {{

{declarations}
}} // namespace heddle::sparse::api
"""

    def spell(self, name: str) -> str:
        letters = ",".join(function.name[0] for function in self.variants(name))
        return f"`{{{letters}}}{name[1:]}`" if name[0] == "?" else f"`{name}`"

    def coverage(self) -> str:
        missing = sum(len(self.served_by(line)) for line in self.lines if "missing" in line.marks)
        total = len(self.functions)
        page = f"""<!-- Written by {SOURCE} from libcusparse/functions.txt. Do not edit. -->
# cuSPARSE coverage

`libcusparse.so.12` exports all {total} functions of cuSPARSE 12.6's header, and implements
{total - missing} of them.
Names here leave out the prefix `cusparse`. See [cusparse.md](cusparse.md) for use and limits.

On the CPU device the host provider does all the work. The tables say who does it on an AMD GPU:
**hipSPARSE**, or the host provider on **staged** copies. These are staged whatever the call:

- value types other than S, D, C and Z, and any mixture of types;
- matrices and vectors without rows, columns or entries;
- everything, if hipSPARSE is not installed or does not start.

hipSPARSE's side has run only with ROCm 5.3's library, on the simulator. With ROCm 6 and 7 it has
**never run**.
"""
        for section in dict.fromkeys(line.section for line in self.lines):
            rows: dict[str, list[str]] = {}
            for line in self.lines:
                if line.section == section:
                    rows.setdefault(line.on_amd or "no device work", []).extend(map(self.spell, line.names))
            page += f"\n## {section}\n\n| Functions | On an AMD GPU |\n|---|---|\n"
            page += "".join(f"| {', '.join(names)} | {on_amd} |\n" for on_amd, names in rows.items())
        return page


def generate(header: Header) -> dict[str, str]:
    here = Path(__file__).parent
    lines = read_listing((here.parent / "functions.txt").read_text())
    generator = Generator(header, lines, Signatures(header, here / "printing.txt"))
    return {
        "bodies.h": generator.bodies(),
        "exports.cpp": generator.exports(),
        "coverage.md": generator.coverage(),
    }


if __name__ == "__main__":
    run(generate)
