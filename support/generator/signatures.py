"""Writes the tables from which `support/calls` prints the arguments of a library's functions.

Most follows from the C types. A library's `printing.txt` adds what they do not say, in lines of the form
`OWNER NAME HOW`. OWNER is a pattern for functions and records, and NAME for their parameters and members.
The first line that matches counts. HOW is one of:

    flags PATTERN    a sum of the constants whose names match
    times PATTERN    points to as many elements as the neighbour that matches says
    value PATTERN    points to the value of the attribute that a neighbour names, an integer of 32 bits for
                     the attributes that match and of 64 for the others
    address          points to nothing that can be shown
    plain            as its type says
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from c_header import Function, Header, Record, Variable

NVIDIAS_TYPES = r"CU|cu|dim3|libraryPropertyType|nvml|textureReference"
UNUSED = re.compile(r"_*(reserved|pad)|internal$")


@dataclass(frozen=True)
class Rule:
    owner: str
    name: str
    how: str
    pattern: str = ""


def braced(items: Sequence[str]) -> str:
    return "{" + ", ".join(items) + "}"


class Signatures:
    def __init__(self, header: Header, printing: Path) -> None:
        lines = (line.partition("#")[0].split() for line in printing.read_text().splitlines())
        self._rules = [Rule(*words) for words in lines if words]
        self._tables: dict[tuple[str, str], str] = {}
        self._definitions: list[str] = []

        enumerations = header.enumerations()
        self._constants = header.macros + [value for values in enumerations.values() for value in values]
        for name, values in enumerations.items():
            if re.match(NVIDIAS_TYPES, name):
                self._specialise(name, f"Type::enumeration(sizeof({name}), {self._name_constants(values)})")
        for record in header.records(NVIDIAS_TYPES):
            self._specialise(record.name, self._describe(record, record.name, ""))

    def watch(self, function: Function) -> str:
        """The statements that begin the function's export, and declare `watch`."""
        parameters = function.parameters
        fields = [self._field(function.name, each, parameters, each.type, "0") for each in parameters]
        signature = f'{{"{function.name}", &typeOf<{function.result}>, {self._table("Field", fields)}}}'
        self._definitions.append(f"constexpr Signature of_{function.name}{signature};")
        addresses = braced([f"&{each.name}" for each in parameters] or ["nullptr"])
        return (
            f"    const void* const watched[] = {addresses};\n"
            f"    heddle::calls::Watch watch(heddle::calls::of_{function.name}, watched);\n"
        )

    def definitions(self) -> str:
        """What the statements refer to. It goes before them."""
        return "\n".join(
            [
                '#include "support/calls/watch.h"\n',
                '#pragma GCC diagnostic ignored "-Wdeprecated-declarations"\n',
                "namespace heddle::calls {\n",
                *self._definitions,
                "\n} // namespace heddle::calls\n",
            ]
        )

    def _specialise(self, name: str, description: str) -> None:
        self._definitions.append(f"template <> inline constexpr Type typeOf<{name}> = {description};")

    def _table(self, kind: str, items: Sequence[str]) -> str:
        """The name of an array. Equal ones are shared."""
        if not items:
            return "{}"
        key = kind, braced(items)
        if key not in self._tables:
            self._tables[key] = f"table{len(self._tables)}"
            self._definitions.append(f"constexpr {kind} {self._tables[key]}[] = {key[1]};")
        return self._tables[key]

    def _name_constants(self, names: Sequence[str]) -> str:
        return self._table("Constant", [f'{{"{name}", {name}}}' for name in names])

    def _describe(self, record: Record, outer: str, path: str) -> str:
        """The offsets in an inner record count from the start of the outermost."""
        members = [each for each in record.members if not UNUSED.match(each.name)]
        fields = []
        for member in members:
            place = path + member.name
            if isinstance(member, Record):
                inner = self._describe(member, outer, place + "." if member.name else path)
                fields.append(f'{{"{member.name}", {self._table("Type", [inner])}}}')
            else:
                kind = member.type if "CUdeviceptr" in member.type else f"decltype({outer}::{place})"
                fields.append(self._field(outer, member, members, kind, f"offsetof({outer}, {place})"))
        kind = "Union" if record.is_union else "Structure"
        return f"Type::record(Type::Kind::{kind}, sizeof({outer}), {self._table('Field', fields)})"

    def _field(
        self, owner: str, variable: Variable, neighbours: Sequence[Variable | Record], kind: str, offset: str
    ) -> str:
        description, length = "typeOf<" + re.sub(r"\bCUdeviceptr\b", "Address", kind) + ">", ""
        for rule in self._rules:
            if not (re.match(rule.owner, owner) and re.fullmatch(rule.name, variable.name)):
                continue
            if rule.how == "flags":
                if names := [name for name in self._constants if re.fullmatch(rule.pattern, name)]:
                    description = f"flagsOf<{kind}, {self._name_constants(names)}>"
            elif rule.how == "times":
                counts = [at for at, each in enumerate(neighbours) if re.fullmatch(rule.pattern, each.name)]
                length = f", {counts[0]}" if counts and "*" in variable.type else ""
            elif rule.how == "value":
                names = [name for name in self._constants if re.fullmatch(rule.pattern, name)]
                description = f"attributeValueOf<{self._name_constants(names)}>"
                length = f", {next(at for at, each in enumerate(neighbours) if each.name.startswith('attr'))}"
            elif rule.how == "address" and "*" in variable.type:
                description = "typeOf<Address>"
            break
        return f'{{"{variable.name}", &{description}, {offset}{length}}}'
