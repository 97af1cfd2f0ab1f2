"""`heddle info`, `--help` and `--version`."""

import os
import re
import sys

from harness import FIXTURES, CommandTest


class Usage(CommandTest):
    def test_version(self) -> None:
        self.assertRegex(self.heddle("--version").stdout, r"^heddle \d+\.\d+\.\d+\n$")

    def test_help_describes_each_command(self) -> None:
        overview = self.heddle("--help").stdout
        for command, option in (
            ("run", "--keep"),
            ("info", "--self-test"),
            ("compile", "--target"),
            ("check", "--json"),
            ("precompile", "--jobs"),
            ("cache", "clear"),
        ):
            self.assertRegex(overview, f"\n  {command} ")
            self.assertIn(option, self.heddle(command, "--help").stdout)

    def test_a_missing_or_unknown_command_is_an_error(self) -> None:
        self.assertIn("Usage", self.heddle(status=2).stderr)
        self.assertIn("weave", self.heddle("weave", status=2).stderr)


class Info(CommandTest):
    def test_shows_versions_and_what_the_settings_select(self) -> None:
        report = self.heddle(
            "info",
            HEDDLE_CPU_DEVICES="2",
            HEDDLE_CPU_LEVEL="x86-64-v2",
            HEDDLE_COMPUTE_CAPABILITY="7.5",
            LD_LIBRARY_PATH=str(FIXTURES / "decoy"),
        ).stdout
        self.assertEqual(re.findall(r"^Device (\d)", report, re.MULTILINE), ["0", "1"])
        for line in (r"CUDA driver API +13\.0", r"capability +7\.5", "LLVM 22", "Target +x86-64-v2"):
            self.assertRegex(report, line)
        self.assertIn(str(self.cache), report)

    def test_self_test_covers_each_device(self) -> None:
        report = self.heddle("info", "--self-test", HEDDLE_CPU_DEVICES="2").stdout
        self.assertEqual(len(re.findall("contended lock +ok", report)), 2)
        self.assertIn(f"{report.count(' ok ')} passed, 0 failed", report)

    def test_self_test_reports_failures_and_goes_on(self) -> None:
        without_compiler = self.copy_installation("copy")
        report = self.execute(without_compiler, "info", "--self-test", status=1).stdout
        self.assertRegex(report, "copies and fills +ok")
        self.assertRegex(report, r"contended lock +FAILED: cu\w+ returned CUDA_ERROR_")
        self.assertIn(f"1 passed, {report.count('FAILED')} failed", report)


# Prints the device's memory, and the status of allocating more than that.
OVERREACH = """
from ctypes import CDLL, byref, c_size_t
cuda, context, total, address = CDLL("libcuda.so.1"), c_size_t(), c_size_t(), c_size_t()
cuda.cuInit(0), cuda.cuCtxCreate_v2(byref(context), 0, 0), cuda.cuDeviceTotalMem_v2(byref(total), 0)
print(total.value, cuda.cuMemAlloc_v2(byref(address), c_size_t(total.value + 1)))
"""


class CpuMemory(CommandTest):
    def test_leaves_half_to_the_host_unless_told_otherwise(self) -> None:
        totals = []
        for percent in ("", "100", "10"):
            result = self.heddle("run", sys.executable, "-c", OVERREACH, HEDDLE_CPU_MEMORY_PERCENT=percent)
            total, status = map(int, result.stdout.split())
            self.assertEqual(status, 2)  # CUDA_ERROR_OUT_OF_MEMORY
            totals.append(total)
        self.assertLessEqual(totals[1], os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        self.assertEqual([round(100 * total / totals[1]) for total in totals], [50, 100, 10])
