"""Makes each fuzzer's seeds and dictionary from the other tests.

usage: seeds.py TESTS BUILT_TESTS OUTPUT
"""

import hashlib
import re
import struct
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

LARGEST = 32768
HEADER = b".version 9.0\n.target sm_80\n.address_size 64\n"
# The names of tests/kernels/spellings_in_use.txt and of mutator.cpp.
KERNEL = b""".global .u32 someGlobal[2] = {1, 2};
.global .texref someTexture;
.func nothing() {}
.func take32(.param .b32 value) {}
.func take64(.param .b64 value) {}
.entry run(.param .align 16 .b8 parameter[16]) {
.shared .b8 someShared[64]; .local .b8 someLocal[64];
.reg .pred p<3>; .reg .b16 h<4>; .reg .b32 r<8>; .reg .b64 x<4>, own; .reg .b128 q; .reg .v2 .b32 v;
start:
%b
}"""
ELF_WORDS = [
    *(b"\x7fELF", b"!<arch>\n", b".nv_fatbin", b"__nv_relfatbin", b"__nv_module_id", b"__NV_MODULE_ID"),
    *(b".nvFatBinSegment", b".nv_debug_ptx_txt", b".rela.dyn", b"def "),
]
FATBIN_WORDS = [struct.pack("<IHH", 0xBA55ED50, 1, 16), b"\x28\xb5\x2f\xfd", b"\x7fELF", b".nv_debug_ptx_txt"]


def statements(tests: Path) -> Iterator[bytes]:
    """One for each mnemonic with each shape of operands, since thousands differ only in a type."""
    shapes = {}
    for file in sorted((tests / "kernels").glob("spellings_*.txt")):
        for line in file.read_bytes().splitlines():
            if not line.startswith(b"//"):
                spelling, _, operands = line.partition(b" ")
                shapes[spelling.split(b".")[0], operands] = line
    yield from shapes.values()


def literals(tests: Path) -> Iterator[bytes]:
    """The PTX that tests hold in raw strings."""
    for file in sorted(tests.rglob("*_test.cpp")):
        for text in re.findall(rb'R"\((.*?)\)"', file.read_bytes(), re.DOTALL):
            if b".entry" in text or b".func" in text:
                yield text if b".version" in text else HEADER + text


def compiled(built: Path) -> Iterator[bytes]:
    """Each instruction of nvcc's and Clang's, alone with its registers, and their smaller modules whole."""
    seen = set()
    for text in contents(built, "programs/*.parts/*.ptx", "linking/*.ptx", largest=1 << 17):
        if len(text) < LARGEST // 4:
            yield text
        for statement in re.findall(rb"^\s*([a-z][\w.:]+\s[^;()]*;)", text, re.MULTILINE):
            mnemonic = statement.split()[0]
            if mnemonic not in seen and re.match(rb"tex|tld4|txq|su[lsrq]|wmma|mma|mbarrier|cp\.", mnemonic):
                seen.add(mnemonic)
                names = {
                    b"%p": b"p0",
                    b"%rs": b"h0",
                    b"%r": b"r0",
                    b"%f": b"r1",
                    b"%rd": b"x0",
                    b"%fd": b"x1",
                }
                for prefix, name in names.items():
                    statement = re.sub(prefix + rb"\d+", name, statement)
                yield HEADER + KERNEL % statement


def contents(folder: Path, *patterns: str, largest: int = LARGEST) -> list[bytes]:
    files = sorted(file for pattern in patterns for file in folder.glob(pattern))
    return [file.read_bytes() for file in files if file.stat().st_size <= largest]


def write(folder: Path, seeds: Iterable[bytes], words: Iterable[bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (folder / hashlib.sha256(seed).hexdigest()[:16]).write_bytes(seed)
    quoted = ('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in sorted(words))
    folder.with_suffix(".dict").write_text("".join(quoted))


def main() -> None:
    tests, built, output = map(Path, sys.argv[1:])
    texts = [*(HEADER + KERNEL % line for line in statements(tests)), *literals(tests), *compiled(built)]
    everything = b"\n".join([*texts, *contents(tests, "kernels/*.txt", "unit/ptx/*.cpp", largest=1 << 20)])
    words = set(re.findall(rb"\.[a-zA-Z][\w:]{1,30}|%[a-z_]{3,30}", everything))
    # Two modules that are linked; see ptx/syntax/units.h.
    linked = [b"\x1c" + text + b"\x1c" + text for text in texts if b".weak" in text or b".extern" in text]

    write(output / "fatbin", contents(built, "linking/*.fatbin", "*/*.parts/*.fatbin"), FATBIN_WORDS)
    write(output / "elf", contents(built, "linking/*.[oa]", "linking/*.cubin", "cli/*.so"), ELF_WORDS)
    write(output / "lower", texts, words)
    write(output / "ptx", texts + linked, words)


if __name__ == "__main__":
    main()
