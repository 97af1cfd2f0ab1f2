"""`heddle check`."""

import json
import os
import random
import shutil
from pathlib import Path
from typing import Any

from harness import BUILD, FIXTURES, HEDDLE, VECTOR_ADD, CommandTest, ptx

SEPARATE = BUILD / "tests/linking/separate"
CUBIN_ONLY = FIXTURES / "cubin_only"
ADD = "add(float const*, float const*, float*, unsigned int)"


class Check(CommandTest):
    def files(self, *paths: Path | str, status: int, **settings: str) -> list[Any]:
        report = json.loads(self.heddle("check", "--json", *paths, status=status, **settings).stdout)
        self.assertEqual(report["ok"], status == 0)
        return list(report["files"])

    def problems(self, *paths: Path | str, **settings: str) -> list[tuple[str, list[str]]]:
        return [
            (problem["kind"], [subject["name"] for subject in problem["subjects"]])
            for file in self.files(*paths, status=1, **settings)
            for problem in file["problems"]
        ]

    def test_an_ordinary_program_raises_no_alarm(self) -> None:
        result = self.heddle("check", VECTOR_ADD)
        self.assertRegex(
            result.stdout, r"(?s)\n  1 kernel in 1 module\n.*statically.*\nFound no problems.\n$"
        )
        self.assertEqual(result.stderr, "")
        self.assertEqual(list(self.cache.iterdir()), [])

    def test_nor_do_other_builds_that_run(self) -> None:
        self.execute("strip", VECTOR_ADD, "-o", "stripped")
        self.files(
            "stripped", SEPARATE.with_name("debug"), SEPARATE.with_name("cubin_with_lineinfo"), status=0
        )

    def test_a_program_without_cuda_says_what_was_not_seen(self) -> None:
        self.assertRegex(self.heddle("check", "/bin/sh").stdout, "not linked to CUDA.*while it runs")

    def test_names_kernels_without_ptx(self) -> None:
        self.assertEqual(self.problems(CUBIN_ONLY), [("no_ptx", [ADD])])
        self.assertRegex(
            self.heddle("check", CUBIN_ONLY, status=1).stdout, r"sm_80, sm_90.*-arch=.*\n +add\("
        )

    def test_names_refused_instructions_and_spares_their_neighbours(self) -> None:
        (file,) = self.files(FIXTURES / "two_kernels", status=1)
        (problem,) = file["problems"]
        self.assertEqual((file["kernels"], problem["kind"]), (2, "refused"))
        self.assertIn("wgmma.fence.sync.aligned", problem["message"])
        (kernel,) = problem["subjects"]
        self.assertEqual((kernel["name"], kernel["symbol"]), ("hopperOnly()", "_Z10hopperOnlyv"))

    def test_links_separately_compiled_code_first(self) -> None:
        self.assertEqual(self.problems(SEPARATE), [("refused", ["launchChild(int*)"])])

    def test_ptx_files_have_positions(self) -> None:
        (self.folder / "refused").write_text(ptx("  wgmma.fence.sync.aligned;"))
        (self.folder / "invalid.ptx").write_text(ptx("mov.u32 %r, %nothing;"))
        report = self.heddle("check", "refused", "invalid.ptx", status=1).stdout
        self.assertIn("probe, at PTX line 7, column 3\n", report)
        self.assertIn("PTX line 7, column 13: '%nothing' is not declared\n", report)
        self.assertTrue(report.endswith("Found 2 problems.\n"))

    def test_follows_libraries_and_runs_nothing(self) -> None:
        (self.folder / "link").symlink_to(FIXTURES / "uses_parts")
        program, library = self.files("link", status=0, PATH="")
        self.assertEqual((program["kernels"], library["kernels"], library["modules"]), (0, 2, 2))
        self.assertEqual(library["needed_by"], "link")
        self.assertEqual(
            [(each["name"], each["replaced"]) for each in library["libraries"]], [("libcudart.so.13", True)]
        )
        self.assertFalse((self.folder / "ran").exists())

    def test_looks_for_libraries_where_the_loader_would(self) -> None:
        shutil.copy(FIXTURES / "uses_parts", self.folder)
        self.assertEqual(self.problems("uses_parts"), [("missing_library", ["libparts.so"])])
        self.files("uses_parts", status=0, LD_LIBRARY_PATH=f"/absent:{FIXTURES}")
        (self.folder / "first").mkdir()
        shutil.copy(CUBIN_ONLY, self.folder / "first/libparts.so")
        found = self.problems(FIXTURES / "uses_parts", LD_LIBRARY_PATH="first")  # it beats a RUNPATH
        self.assertEqual(found, [("no_ptx", [ADD])])

    def test_a_librarys_needs_are_met_by_its_programs_path_or_are_missing(self) -> None:
        for folder in ("app/a", "app/z", "deep"):
            (self.folder / folder).mkdir(parents=True)
        shutil.copy(FIXTURES / "libparts.so", self.folder / "deep")
        link = ("cc", "-xc", "-", "-Wl,--no-as-needed,--disable-new-dtags,--allow-shlib-undefined")
        self.execute(*link, "-shared", "-Ldeep", "-lparts", "-o", "app/a/libmiddle.so", stdin="int x;")
        path = "-Wl,-rpath,$ORIGIN/../a:$ORIGIN/../../deep"
        self.execute(*link, path, "-Lapp/a", "-lmiddle", "-o", "app/z/main", stdin="int main() {}")
        self.assertEqual([file["kernels"] for file in self.files("app", status=0)], [2])
        (self.folder / "deep/libparts.so").unlink()
        self.assertEqual(self.problems("app/z/main"), [("missing_library", ["libparts.so"])])

    def test_output_that_is_lost_is_a_failure(self) -> None:
        result = self.execute("sh", "-c", '"$0" check --json "$1" >/dev/full', HEDDLE, VECTOR_ADD, status=1)
        self.assertIn("cannot write the output", result.stderr)

    def test_names_the_calls_that_heddle_lacks(self) -> None:
        self.assertEqual(
            self.problems(FIXTURES / "libimporter.so"),
            [
                ("missing_call", ["cuFromALaterRelease", "cuGreenCtxCreate"]),
                ("missing_call", ["cudaGraphicsMapResources"]),
                ("missing_call", ["cusparseSpMMOp"]),
            ],
        )

    def test_a_library_of_nvidias_that_stays_must_exist_and_have_ptx(self) -> None:
        program = FIXTURES / "uses_absent_library"
        self.assertEqual(self.problems(program), [("missing_library", ["libcublas.so.99"])])
        shutil.copy(CUBIN_ONLY, self.folder / "libcublas.so.99")
        self.assertEqual(self.problems(program, LD_LIBRARY_PATH="."), [("no_ptx", [ADD])])
        shutil.copy(FIXTURES / "two_kernels", self.folder / "libcublas.so.99")
        report = self.heddle("check", program, LD_LIBRARY_PATH=".").stdout
        self.assertRegex(report, "(?s)libcublas.so.99: not replaced.*only checked for having PTX")
        self.assertEqual(self.problems("libcublas.so.99"), [("refused", ["hopperOnly()"])])

    def test_finds_a_fatbin_that_is_an_array(self) -> None:
        fatbin = (FIXTURES / "cubin_only.parts/vector_add.fatbin").read_bytes()
        arrays = {"code": fatbin, "lookalike": fatbin[:8] + b"\xff" * 8}
        source = "".join(
            f"const char {name}[] = {{{str(list(data))[1:-1]}}};" for name, data in arrays.items()
        )
        self.execute("cc", "-w", "-shared", "-xc", "-", "-o", "array.so", stdin=source)
        self.assertEqual(self.problems("array.so"), [("no_ptx", [ADD])])

    def test_a_folder_stands_for_the_cuda_code_below_it(self) -> None:
        self.assertEqual(self.heddle("check", ".").stdout, "Found nothing that uses CUDA.\n")
        inner = self.folder / "a/b"
        inner.mkdir(parents=True)
        for file in (VECTOR_ADD, Path("/bin/sh"), Path(__file__)):
            shutil.copy(file, inner)
        (inner / "loop").symlink_to("..")
        (inner / "z_same").symlink_to("vector_add")
        (inner / "dangling").symlink_to("absent")
        os.mkfifo(inner / "pipe")
        (self.folder / "a/k.ptx").write_text(ptx(""))
        self.assertEqual([file["path"] for file in self.files("a", status=0)], ["a/b/vector_add", "a/k.ptx"])

    def test_what_cannot_be_read_is_a_problem_and_the_rest_goes_on(self) -> None:
        (self.folder / "empty").touch()
        (self.folder / "cut").write_bytes(VECTOR_ADD.read_bytes()[:50_000])
        os.mkfifo(self.folder / "pipe")
        reasons = {
            "absent": "No such file",
            "empty": "not a program",
            "cut": "damaged",
            "pipe": "not a regular file",
            __file__: "not a program",
            str(SEPARATE.with_name("library.o")): "not a linked program",
        }
        *bad, good = self.files(*reasons, VECTOR_ADD, status=1)
        self.assertEqual(good["problems"], [])
        for file, reason in zip(bad, reasons.values(), strict=True):
            self.assertEqual(file["problems"][0]["kind"], "unreadable")
            self.assertIn(reason, file["problems"][0]["message"])

    def test_damaged_libraries_do_not_crash_it(self) -> None:
        original = (FIXTURES / "libparts.so").read_bytes()
        for seed in range(60):
            chance, damaged = random.Random(seed), bytearray(original)
            for _ in range(1 << seed % 8):  # the tables are near both ends
                damaged[chance.randrange(-2500, 4000)] = chance.randrange(256)
            (self.folder / f"{seed}.so").write_bytes(damaged)
        names = sorted(file.name for file in self.folder.iterdir())
        self.assertEqual([file["path"] for file in self.files(*names, status=1)][: len(names)], names)

    def test_names_stay_text(self) -> None:
        name = os.fsdecode(b'a"\x1b[2J\n\xff')
        shutil.copy(VECTOR_ADD, self.folder / name)
        self.assertEqual(self.files(name, status=0)[0]["path"], 'a"\x1b[2J\n\ufffd')
        self.assertTrue(self.heddle("check", name).stdout.startswith('a"\\x1b[2J\\x0a'))

    def test_a_missing_compiler_gives_no_verdict(self) -> None:
        result = self.execute(self.copy_installation("copy"), "check", VECTOR_ADD, status=1)
        self.assertEqual(result.stdout, "")
        self.assertRegex(result.stderr, "cannot check .*libexec/heddle")
