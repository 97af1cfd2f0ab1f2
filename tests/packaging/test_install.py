"""`cmake --install`, and the ways to give the result to a program."""

import re
import shutil
from pathlib import Path

from harness import BUILD
from installed import InstallationTest


def names(folder: Path) -> set[str]:
    return {file.name for file in folder.iterdir()}


class Install(InstallationTest):
    def setUp(self) -> None:
        super().setUp()
        self.prefix = self.install(self.folder / "any prefix")

    def test_has_every_library_and_none_where_the_loader_looks(self) -> None:
        for folder in ("bin", "lib/heddle", "libexec/heddle"):
            self.assertEqual(names(self.prefix / folder), names(BUILD / folder))
        self.assertEqual(names(self.prefix), {"bin", "lib", "libexec", "share"})
        self.assertEqual(names(self.prefix / "lib"), {"heddle", "heddle-driver"})

    def test_refers_to_nothing_outside_but_llvm(self) -> None:
        for file in self.prefix.rglob("*"):
            self.assertTrue(file.resolve(strict=True).is_relative_to(self.prefix), file)
            if file.is_file() and file.read_bytes().startswith(b"\x7fELF"):
                for path in re.findall(r"R(?:UN)?PATH +(.*)", self.execute("objdump", "-p", file).stdout):
                    for folder in path.split(":"):
                        self.assertRegex(folder, r"^\$ORIGIN|llvm", file)

    def test_works_when_moved_and_through_a_link(self) -> None:
        moved = self.prefix.rename(self.folder / "moved")
        link = self.folder / "heddle"
        link.symlink_to(moved / "bin/heddle")
        self.assert_demo_runs(link, "run")
        self.assertRegex(self.as_user(link, "info").stdout, rf"Installation +{re.escape(str(moved))}\n")

    def test_the_library_path_alone_is_enough(self) -> None:
        for folder in ("lib/heddle", "lib/heddle-driver"):
            with self.subTest(folder):
                self.assert_demo_runs(LD_LIBRARY_PATH=str(self.prefix / folder))

    def test_the_library_path_gives_our_runtime_too(self) -> None:
        program = shutil.copy(BUILD / "tests/programs/graph_solver_cudart13", self.home)
        calls = self.as_user(
            program, LD_LIBRARY_PATH=str(self.prefix / "lib/heddle"), HEDDLE_LOG="api"
        ).stderr
        self.assertIn("[api] cudaGraphLaunch(", calls)
