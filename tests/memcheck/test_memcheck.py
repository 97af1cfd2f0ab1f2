"""`heddle run --check-memory` on a program with one planted mistake at a time."""

import json
import re
from pathlib import Path

from harness import BUILD, VECTOR_ADD, CommandTest, Result, Word

BUGS = BUILD / "tests/memcheck/bugs"
LINES = Path(__file__).with_name("bugs.cu").read_text().splitlines()
AT = "at 0x[0-9a-f]+"
PAST = "0 bytes past the end of"


def line_of(mark: str) -> str:
    (number,) = [number for number, line in enumerate(LINES, 1) if line.endswith(f"; // {mark}")]
    return rf"bugs\.cu:{number}, PTX line \d+"


# The mistake, the report's first line, the kernel, the mark on the line, and where the address is.
OVERRUN = "out-of-bounds write of 1 byte in"
ONE_THREAD = [
    ("overrun", f"{OVERRUN} global", "writeByte", "write", f"{PAST} a device allocation of 1024 bytes"),
    (
        "underrun",
        f"{OVERRUN} global",
        "writeByte",
        "write",
        "1 byte before a device allocation of 1024 bytes",
    ),
    ("pool", f"{OVERRUN} global", "writeByte", "write", f"{PAST} a device allocation of 512 bytes"),
    ("variable", f"{OVERRUN} global", "useVariable", "variable", f"{PAST} the variable table of 256 bytes"),
    ("heap", f"{OVERRUN} global", "useHeap", "heap", f"{PAST} a block from malloc of 32 bytes"),
    ("shared", f"{OVERRUN} shared", "useShared", "shared", f"{PAST} the variable .*first of 64 bytes"),
    ("before-shared", f"{OVERRUN} shared", "useShared", "shared", "1 byte before the variable .*first of 64"),
    (
        "dynamic",
        f"{OVERRUN} shared",
        "useShared",
        "dynamic",
        f"{PAST} the dynamic shared memory of 100 bytes",
    ),
    ("local", f"{OVERRUN} local", "useLocal", "local", f"{PAST} a function's local memory of 40 bytes"),
    ("generic", f"{OVERRUN} local", "useLocal", "generic", f"{PAST} a function's local memory of 40 bytes"),
    (
        "straddle",
        "out-of-bounds read of 4 bytes in global",
        "readWord",
        "read",
        "1020 bytes into .* of 1023 bytes",
    ),
    ("copy", "out-of-bounds read of 4 bytes in global", "copyAhead", "copy", f"{PAST} .* of 1024 bytes"),
    (
        "atomic",
        "out-of-bounds atomic update of 4 bytes in global",
        "addTo",
        "update",
        f"{PAST} .* of 1024 bytes",
    ),
    (
        "misaligned",
        "misaligned read of 4 bytes in global",
        "readWord",
        "read",
        "10 bytes into .* of 1024 bytes",
    ),
    (
        "heap-freed",
        "use-after-free write of 1 byte in global",
        "useHeap",
        "heap",
        f"31 bytes into .* {AT}, which was",
    ),
]


class CheckMemory(CommandTest):
    def check(self, mistake: str, program: Word = BUGS) -> Result:
        return self.heddle("run", "--check-memory", program, mistake, status=1)

    def test_a_program_that_keeps_within_its_bounds_passes_in_silence(self) -> None:
        for program in (BUGS, f"{BUGS}_debug"):
            result = self.heddle("run", "--check-memory", program, "none", HEDDLE_DEVICE="")
            self.assertEqual((result.stdout, result.stderr), ("cudaSuccess\n", ""))

    def test_each_mistake_is_traced_to_its_thread_line_and_allocation(self) -> None:
        for mistake, heading, kernel, mark, whereabouts in ONE_THREAD:
            with self.subTest(mistake):
                self.assertRegex(
                    self.check(mistake).stderr,
                    rf"^heddle: {heading} memory\n"
                    rf"heddle:   in kernel {kernel}\(.*\), block \(2, 0, 0\), thread \(5, 0, 0\)\n"
                    rf"heddle:   at .*{line_of(mark)}\n"
                    rf"heddle:   address 0x[0-9a-f]+ is {whereabouts}",
                )

    def test_memory_that_was_freed_is_known_as_such(self) -> None:
        for mistake, into in (("freed", "7 bytes into .* 1024"), ("pool-freed", "3 bytes into .* 512")):
            report = self.check(mistake).stderr
            self.assertEqual(report.count("use-after-free write"), 1, report)
            self.assertRegex(report, f"{into} bytes {AT}, which was freed")

    def test_the_hosts_own_memory_is_out_of_bounds_as_on_a_gpu(self) -> None:
        self.assertIn("out-of-bounds write", self.check("host").stderr)

    def test_a_constant_cannot_be_written(self) -> None:
        self.assertRegex(self.check("constant").stderr, "(?s)forbidden write.*the variable fixed")

    def test_the_exit_waits_for_kernels(self) -> None:
        self.assertIn("out-of-bounds write", self.check("late").stderr)

    def test_a_deadlock_names_each_barrier(self) -> None:
        self.assertRegex(
            self.check("deadlock").stderr,
            r"deadlock at a barrier\n.* in kernel meet\(bool\), block \(2, 0, 0\)\n",
        )
        report = self.check("deadlock").stderr
        for first, mark in ((0, "barrier"), (32, "other barrier")):
            self.assertRegex(
                report, rf"32 threads from thread \({first}, 0, 0\) on wait at .*{line_of(mark)}"
            )

    def test_the_program_gets_cudas_error(self) -> None:
        self.assertEqual(self.check("shared").stdout, "cudaErrorIllegalAddress\n")
        self.assertEqual(self.check("misaligned").stdout, "cudaErrorMisalignedAddress\n")

    def test_a_debug_build_is_checked_too(self) -> None:
        for mistake, heading, _, mark, _ in ONE_THREAD[:1] + ONE_THREAD[5:6]:
            self.assertRegex(
                self.check(mistake, f"{BUGS}_debug").stderr, re.compile(f"{heading}.*{line_of(mark)}", re.S)
            )

    def test_a_fault_in_a_descendant_counts_and_a_failure_keeps_its_status(self) -> None:
        self.heddle("run", "--check-memory", "sh", "-c", f"'{BUGS}' overrun; true", status=1)
        self.heddle("run", "--check-memory", "sh", "-c", f"'{BUGS}' overrun; exit 7", status=7)

    def test_unchecked_code_in_the_cache_is_not_used(self) -> None:
        self.heddle("run", BUGS, "none")
        self.check("overrun")

    def test_it_goes_with_a_trace_but_not_with_a_gpu(self) -> None:
        self.heddle("run", "--check-memory", "--trace", "t.json", VECTOR_ADD)
        self.assertTrue(json.loads((self.folder / "t.json").read_text()))
        refusal = self.heddle("run", "--check-memory", VECTOR_ADD, status=1, HEDDLE_DEVICE="hip")
        self.assertIn("needs the CPU device", refusal.stderr)
