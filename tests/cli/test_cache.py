"""`heddle precompile`, `heddle cache`, and when and how kernels are compiled."""

import os
import re
from pathlib import Path

from harness import BUILD, FIXTURES, HEDDLE, VECTOR_ADD, CommandTest, ptx

PARTS = FIXTURES / "uses_parts"


class CacheTest(CommandTest):
    def kernels(self, count: int) -> str:
        """The name of a new PTX file."""
        more = "".join(f".visible .entry other{number}() {{ ret; }}\n" for number in range(1, count))
        (self.folder / "kernels.ptx").write_text(ptx("") + more)
        return "kernels.ptx"


class Precompile(CacheTest):
    def assert_runs_from_the_cache(self, program: Path) -> None:
        log = self.heddle("run", program, HEDDLE_LOG="compile").stderr
        self.assertIn("came from the cache", log)
        self.assertNotIn("compiled in", log)

    def test_a_later_run_compiles_nothing(self) -> None:
        first = self.heddle("precompile", VECTOR_ADD)
        self.assertRegex(first.stdout, r"^1 kernel for x86-64-v\d: 1 compiled, 0 already .*, 0 failed\n$")
        self.assertEqual(first.stderr, "")
        self.assert_runs_from_the_cache(VECTOR_ADD)
        self.assertIn("0 compiled, 1 already", self.heddle("precompile", VECTOR_ADD).stdout)

    def test_nor_does_one_of_a_separately_compiled_program(self) -> None:
        program = BUILD / "tests/linking/separate"
        result = self.heddle("precompile", program, status=1)
        self.assertRegex(
            result.stderr, r"^heddle: \S+separate:\d+:\d+: .*dynamic parallelism.*launchChild.*\n$"
        )
        self.assert_runs_from_the_cache(program)

    def test_nor_one_whose_library_has_two_device_links(self) -> None:
        self.assertIn("2 compiled", self.heddle("precompile", PARTS).stdout)
        self.assertFalse((self.folder / "ran").exists())
        self.assert_runs_from_the_cache(PARTS)
        self.assertEqual(self.heddle("run", PARTS).stdout, "45\n")

    def test_nor_one_on_an_amd_gpu(self) -> None:
        self.heddle("precompile", VECTOR_ADD, "--target", "gfx1100")
        simulate = (Path(__file__).parents[2] / "scripts/simulate", "gfx1100", HEDDLE)
        log = self.execute(*simulate, "run", VECTOR_ADD, HEDDLE_DEVICE="hip", HEDDLE_LOG="compile").stderr
        self.assertIn("came from the cache", log)
        self.assertNotIn("compiled in", log)

    def test_each_target_and_module_counts_once(self) -> None:
        fatbin = BUILD / "tests/programs/vector_add.parts/vector_add.fatbin"
        targets = [word for name in ("gfx942", "gfx1100", "gfx942") for word in ("--target", name)]
        report = self.heddle("precompile", *targets, VECTOR_ADD, fatbin).stdout
        self.assertEqual(re.findall(r"(\d+) kernels? for (\w+)", report), [("1", "gfx942"), ("1", "gfx1100")])

    def test_goes_on_after_what_fails(self) -> None:
        result = self.heddle(
            "precompile", "absent", FIXTURES / "cubin_only", FIXTURES / "two_kernels", status=1
        )
        self.assertRegex(
            result.stderr, r"absent.*No such file.*\n.*cubin_only.*no PTX.*\n.*wgmma.*hopperOnly"
        )
        self.assertIn("1 compiled, 0 already in the cache, 1 failed", result.stdout)

    def test_says_when_the_kernels_cannot_be_kept(self) -> None:
        small = self.heddle("precompile", self.kernels(6), status=1, HEDDLE_CACHE_SIZE="16K")
        self.assertRegex(small.stderr, r"did not stay.*HEDDLE_CACHE_SIZE \(16.0 KiB\)")
        self.assertLessEqual(sum(entry.stat().st_size for entry in self.entries()), 16 << 10)
        self.assertIn(
            "no cache", self.heddle("precompile", VECTOR_ADD, status=1, HEDDLE_CACHE_SIZE="0").stderr
        )
        self.cache.chmod(0o777)
        self.assertIn("other users can write", self.heddle("precompile", VECTOR_ADD, status=1).stderr)

    def test_bad_options_are_refused(self) -> None:
        self.heddle("precompile", status=2)
        self.heddle("precompile", VECTOR_ADD, "-j", "0", status=2)
        self.assertIn("gfx803", self.heddle("precompile", VECTOR_ADD, "--target", "gfx803", status=1).stderr)

    def test_kernels_compile_at_once(self) -> None:
        command = self.with_workers_that_meet(3)
        self.assertIn("3 compiled", self.execute(command, "precompile", "-j3", self.kernels(3)).stdout)

    def test_a_terminal_gets_a_bar_that_is_wiped_at_the_end(self) -> None:
        shown = self.on_terminal(HEDDLE, "precompile", "-j1", self.kernels(2))
        self.assertEqual(
            re.findall(r"\[(#*) *\] (\d)/2", shown), [("", "0"), ("#" * 12, "1"), ("#" * 24, "2")]
        )
        self.assertNotIn("heddle", shown.rpartition("\x1b[K")[2])
        self.assertEqual(self.on_terminal(HEDDLE, "precompile", "kernels.ptx", TERM="dumb"), "")


class Compiling(CacheTest):
    def test_a_long_compile_shows_itself_on_a_terminal_only(self) -> None:
        command = self.with_worker_that_first("sleep 2.5")
        seconds = re.findall(
            r"heddle: (\d+) s: compiling add\(", self.on_terminal(command, "run", VECTOR_ADD)
        )
        self.assertGreaterEqual(int(seconds[0]), 2)
        whole = ("compile", self.kernels(2), "--target", "cpu", "-o", "out.so")
        self.assertRegex(self.on_terminal(command, *whole), r"\] 0/2, \d+ s: compiling kernels")
        self.assertEqual(self.execute(command, *whole).stderr, "")

    def test_eager_loading_compiles_all_kernels_at_once(self) -> None:
        command = self.with_workers_that_meet(min(2, len(os.sched_getaffinity(0))))
        result = self.execute(command, "run", FIXTURES / "two_kernels", CUDA_MODULE_LOADING="EAGER")
        self.assertRegex(result.stdout, r"^hopperOnly: cudaErrorNotSupported\nsquare: cudaSuccess, 144\n$")

    def test_eager_loading_suits_both_runtimes(self) -> None:
        self.assertEqual(self.heddle("run", VECTOR_ADD, CUDA_MODULE_LOADING="EAGER").stderr, "")
        self.assertEqual(self.heddle("run", PARTS, CUDA_MODULE_LOADING="EAGER").stdout, "45\n")

    def test_a_whole_module_is_the_same_on_any_number_of_cores(self) -> None:
        whole = ("compile", self.kernels(9), "--target", "gfx1100", "-o", "/dev/stdout")
        one_core = ("taskset", "-c", str(min(os.sched_getaffinity(0))), HEDDLE)
        self.assertEqual(self.heddle(*whole).stdout, self.execute(*one_core, *whole).stdout)


class Cache(CacheTest):
    def test_shows_what_it_holds(self) -> None:
        self.heddle("precompile", self.kernels(3), "--target", "gfx942")
        kilobytes = sum(-(-entry.stat().st_size // 4096) * 4 for entry in self.entries())
        expected = f"Folder {self.cache} Entries 3 Size {kilobytes}.0 KiB Limit 1.5 GiB".split()
        for words in (("cache",), ("cache", "show")):
            self.assertEqual(self.heddle(*words, HEDDLE_CACHE_SIZE="1536M").stdout.split(), expected)

    def test_clearing_removes_entries_and_nothing_else(self) -> None:
        self.heddle("precompile", self.kernels(3), "--target", "gfx942")
        others = {self.cache / "notes.txt", self.cache / ("0" * 32)}
        for file in others:
            file.write_text("precious")
        self.assertIn("Removed 3 entries", self.heddle("cache", "clear").stdout)
        self.assertEqual(set(self.cache.iterdir()), others)

    def test_a_missing_folder_is_empty_and_stays_missing(self) -> None:
        self.assertRegex(self.heddle("cache", HEDDLE_CACHE_DIR="absent").stdout, "Entries +0\n")
        self.assertIn("Removed 0 entries", self.heddle("cache", "clear", HEDDLE_CACHE_DIR="absent").stdout)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_mistakes_are_named(self) -> None:
        self.assertIn("wipe", self.heddle("cache", "wipe", status=2).stderr)
        self.assertIn("HEDDLE_CACHE_SIZE=big", self.heddle("cache", status=1, HEDDLE_CACHE_SIZE="big").stderr)
        homeless = {"HEDDLE_CACHE_DIR": "", "XDG_CACHE_HOME": "", "HOME": ""}
        self.assertIn(
            "no cache", self.execute(HEDDLE, "cache", "clear", status=1, stdin="", **homeless).stderr
        )
