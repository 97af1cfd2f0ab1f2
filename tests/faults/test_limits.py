"""Input past each of docs/compiler.md's limits, and small input that might cost much.

All of it must be dealt with in 4 GB of address space. The cap on CPU time only catches what would take
minutes.
"""

import struct

from harness import HEDDLE, CommandTest, Result, ptx

GIB = 1 << 30
HEADER = ".version 8.0\n.target sm_80\n.address_size 64\n"
CAPS = ("prlimit", "--as=4000000000", "--cpu=30")
PTX, CUBIN = 1, 2
PROGBITS, STRTAB, DYNSYM, VERNEED = 1, 3, 11, 0x6FFFFFFE
X86_64, CUDA = 62, 190

Section = tuple[bytes, int, int, int]  # its name and type, and its offset and size in the file's data


def zeros_in_zstd(size: int) -> bytes:
    """A frame of RFC 8878 whose blocks each repeat one byte 128 Ki times."""
    block = (128 << 10) << 3 | 1 << 1
    blocks = [block] * (size // (128 << 10) - 1) + [block | 1]
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(struct.pack("<I", each) for each in blocks)


def entry(kind: int, stored: bytes = b"", plain_size: int = 0) -> bytes:
    flags = 0x8000 if plain_size else 0
    return struct.pack("<H2xIQI8xI8xQ8xQ", kind, 64, len(stored), len(stored), 80, flags, plain_size) + stored


def fatbin(entries: bytes) -> bytes:
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def elf(machine: int, data: bytes, sections: list[Section]) -> bytes:
    """The sections come after a table of their names, and each is linked to the first of them."""
    names = b"\0" + b"".join(name + b"\0" for name in {section[0] for section in sections})
    rows = [(b"", STRTAB, len(data), len(names)), *sections]
    table = b"".join(
        struct.pack("<IIQ8xQQI20x", names.index(name + b"\0"), kind, 2, 64 + offset, size, 1)
        for name, kind, offset, size in rows
    )
    header = struct.pack("<HHI16xQ10xHHH", 3, machine, 1, 64 + len(data + names), 64, len(rows), 0)
    return b"\x7fELF\2\1\1".ljust(16, b"\0") + header + data + names + table


class Limits(CommandTest):
    def compile(self, contents: str | bytes, status: int) -> Result:
        (self.folder / "input").write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return self.execute(*CAPS, HEDDLE, "compile", "input", "--target", "cpu", "-o", "out", status=status)

    def assert_refused(self, contents: str | bytes, message: str) -> None:
        self.assertIn(message, self.compile(contents, status=1).stderr[:1000])

    def assert_check_refuses(self, binary: bytes, message: str) -> None:
        (self.folder / "input.so").write_bytes(binary)
        result = self.execute(*CAPS, HEDDLE, "check", "input.so", status=1)
        self.assertIn(message, result.stdout + result.stderr)


class Images(Limits):
    def test_size(self) -> None:
        with (self.folder / "sparse").open("wb") as file:
            file.truncate(8 * GIB)
        result = self.execute(*CAPS, HEDDLE, "compile", "sparse", "--target", "cpu", "-o", "out", status=1)
        self.assertEqual(result.stderr, f"sparse: the device code image is past the limit of {GIB} bytes\n")

    def test_decompressed_size(self) -> None:
        message = f"the decompressed device code is past the limit of {GIB} bytes"
        self.assert_refused(fatbin(entry(PTX, zeros_in_zstd(8 * GIB), 8 * GIB)), message)
        self.assert_refused(fatbin(1000 * entry(CUBIN, zeros_in_zstd(GIB // 2), GIB // 2)), message)

    def test_a_size_that_the_data_cannot_reach(self) -> None:
        self.assert_refused(fatbin(entry(PTX, b"tiny", GIB)), "does not decompress")

    def test_entries(self) -> None:
        self.assert_refused(fatbin(1025 * entry(CUBIN)), "limit of 1024 entries")

    def test_sections_that_share_their_bytes(self) -> None:
        size = 1 << 20
        self.assert_refused(
            elf(CUDA, bytes(size), 10_000 * [(b".nv_debug_ptx_txt", PROGBITS, 0, size)]), "sections overlap"
        )
        self.assert_check_refuses(
            elf(X86_64, bytes(size), 10_000 * [(b".rodata", PROGBITS, 0, size)]), "sections overlap"
        )

    def test_symbols_that_share_a_long_name(self) -> None:
        size = 24 * 200_000
        sections = [(b".dynstr", STRTAB, 0, size), (b".dynsym", DYNSYM, size, size)]
        self.assert_check_refuses(elf(X86_64, size * b"x" + bytes(size), sections), f"limit of {GIB} bytes")

    def test_versions_that_go_round_in_circles(self) -> None:
        needs = 100_000 * struct.pack("<HHIII16x", 1, 65535, 0, 16, 32)
        sections = [(b".dynstr", STRTAB, 16, 1), (b".gnu.version_r", VERNEED, 0, len(needs))]
        self.assert_check_refuses(elf(X86_64, needs, sections), "versions overlaps itself")


class Text(Limits):
    def test_nesting(self) -> None:
        deep = 1_000_000
        for body in (
            "{" * deep + "}" * deep,
            "mov.u32 %r, " + "[" * deep,
            "mov.u32 %r, " + "-" * deep,
            "mov.u32 %r, " + "1?" * deep,
            ".local .b8 a[1]; mov.u32 %r, " + "a[" * deep,
            ".local .b8 a" + "[1]" * deep,
        ):
            with self.subTest(body[:30]):
                self.assert_refused(ptx(body), "limit of 256")

    def test_registers(self) -> None:
        self.compile(ptx(".reg .b32 r<16777216>; mov.b32 r16777215, 1;"), status=0)
        self.assert_refused(ptx(".reg .b32 r<16777217>;"), "limit of 16777216 registers")

    def test_arrays(self) -> None:
        self.assert_refused(HEADER + ".global .b8 a[1048576][1048577];", f"limit of {1 << 40} bytes")
        self.assert_refused(
            HEADER + f".global .b8 a[][{1 << 40}] = {{{{}}, {{}}}};", f"limit of {1 << 40} bytes"
        )
        self.assert_refused(ptx(".local .b8 a[524289]; st.local.b8 [a], 1;"), "limited to 524288 bytes")
        self.assert_refused(ptx(".shared .b8 a[16777217]; st.shared.b8 [a], 1;"), "limit of 16777216 bytes")

    def test_initialisers_count_together(self) -> None:
        variables = [f".global .b8 a{n}[2][100000000] = {{{{}}, {{1}}}};" for n in range(1000)]
        in_functions = [f".func f{n}() {{ {variable} }}" for n, variable in enumerate(variables)]
        for statements in (variables, in_functions):
            self.assert_refused(HEADER + "".join(statements), f"limit of {1 << 28} bytes of initialisers")

    def test_names(self) -> None:
        names = ",".join(f"a{n}" for n in range(200_001))
        self.assert_refused(f"{HEADER}.global .b8 {names};", "limit of 200000 functions and variables")

    def test_linked_modules(self) -> None:
        self.assert_refused(65_537 * f"\x1c{HEADER}", "limit of 65536 linked modules")

    def test_the_size_of_a_function(self) -> None:
        self.assert_refused(ptx(8_000_000 * "a b;"), "limit of 1000000 statements")
        self.assert_refused(ptx("mov.b32 " + 16_000_000 * "1," + "1;"), "limit of 4000000 operands")

    def test_a_long_name_that_ends_in_digits(self) -> None:
        name = "r" + 4_000_000 * "1"
        self.compile(
            ptx("".join(f".reg .b32 a{n}_<2>;" for n in range(99)) + f"bra {name}; {name}:"), status=0
        )


class Expansion(Limits):
    MESSAGE = "past the limit of 2000000 instructions"

    def test_indirect_calls_times_their_targets(self) -> None:
        names = [f"f{n}" for n in range(20_000)]
        functions = "".join(f".func {name}() {{}}" for name in names)
        table = f".global .u64 table[] = {{{','.join(names)}}};"
        kernel = ".entry k() { .reg .u64 f;" + 20_000 * "call f, table;" + "}"
        self.assert_refused(HEADER + functions + table + kernel, self.MESSAGE)

    def test_calls_that_double_at_each_level(self) -> None:
        functions = "".join(f".func f{n + 1}() {{ {2000 * f'call f{n};'} }}" for n in range(9))
        leaf = ".func f0() { st.volatile.global.b8 [0], 1; }"
        self.assert_refused(HEADER + leaf + functions + ".entry k() { call f9; }", self.MESSAGE)
        self.assertIn(self.MESSAGE, self.heddle("check", "input", status=1).stdout)
