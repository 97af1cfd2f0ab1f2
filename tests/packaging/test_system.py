"""`heddle system`, always on a scratch root: the machine's own loader configuration is never touched."""

import shutil
from pathlib import Path

from harness import FIXTURES, HEDDLE, Result
from installed import InstallationTest, ScratchRoot

DECOY = FIXTURES / "decoy/libcuda.so.1"


class System(InstallationTest):
    def setUp(self) -> None:
        super().setUp()
        self.root = ScratchRoot(self.folder / "root")
        self.prefix = self.install(self.root.path / "opt/my heddle")
        self.libraries = self.root.path / "usr/lib/x86_64-linux-gnu"

    def system(self, verb: str, status: int = 0) -> Result:
        return self.execute(
            self.prefix / "bin/heddle", "system", verb, "--root", self.root.path, status=status
        )

    def configuration(self) -> dict[Path, bytes]:
        return {file: file.read_bytes() for file in self.root.path.glob("etc/**/*") if file.is_file()}

    def assert_refused(self, reason: str) -> None:
        before = self.configuration()
        self.assertIn(reason, self.system("enable", status=1).stderr)
        self.assertEqual(self.configuration(), before)

    def test_gives_only_the_driver_and_is_reversible(self) -> None:
        before = self.configuration()
        self.system("status", status=1)
        for _ in range(2):
            self.system("enable")
        names = ("libcuda.so", "libcuda.so.1", "libnvidia-ml.so", "libnvidia-ml.so.1")
        self.assertEqual(
            self.root.libraries(), {name: f"/opt/my heddle/lib/heddle-driver/{name}" for name in names}
        )
        self.assertIn("/opt/my heddle", self.system("status").stdout)
        for _ in range(2):
            self.system("disable")
        self.assertEqual(self.configuration(), before)
        self.system("status", status=1)

    def test_refuses_beside_a_driver_that_the_cache_has_not_seen(self) -> None:
        shutil.copy(DECOY, self.libraries)
        self.assert_refused("is installed (/usr/lib/x86_64-linux-gnu/libcuda.so.1)")

    def test_refuses_beside_a_link_to_a_driver(self) -> None:
        (self.libraries / "libcuda.so.1").symlink_to("/etc/alternatives/nvidia--libcuda.so.1")
        self.assert_refused("is installed")

    def test_refuses_beside_a_driver_in_a_folder_of_its_own(self) -> None:
        (self.root.path / "opt/nvidia").mkdir()
        (self.root.path / "opt/nvidia/libnvidia-ml.so.1").touch()
        (self.root.path / "etc/ld.so.conf.d/zzz-nvidia.conf").write_text("/opt/nvidia\n")
        self.assert_refused("is installed (/opt/nvidia/libnvidia-ml.so.1)")

    def test_refuses_beside_the_kernel_module(self) -> None:
        (self.root.path / "proc/driver/nvidia").mkdir(parents=True)
        (self.root.path / "proc/driver/nvidia/version").touch()
        self.assert_refused("is installed (/proc/driver/nvidia/version)")

    def test_a_driver_that_is_installed_later_wins(self) -> None:
        self.system("enable")
        shutil.copy(DECOY, self.libraries)
        self.root.ldconfig()
        self.assertEqual(self.root.libraries()["libcuda.so.1"], "/usr/lib/x86_64-linux-gnu/libcuda.so.1")
        self.assertIn("Another driver has been installed", self.system("status").stdout)
        self.system("disable")

    def test_one_installation_takes_over_from_another(self) -> None:
        self.system("enable")
        self.prefix = self.install(self.root.path / "opt/newer")
        self.assertIn("another Heddle", self.system("status", status=1).stdout)
        self.system("enable")
        self.assertEqual(self.root.libraries()["libcuda.so.1"], "/opt/newer/lib/heddle-driver/libcuda.so.1")

    def test_a_path_that_the_file_cannot_hold_is_refused(self) -> None:
        for name in ("a#b", "a=b", "a\nb"):
            self.prefix = self.prefix.rename(self.prefix.with_name(name))
            self.assert_refused("move Heddle")

    def test_an_entry_that_would_have_no_effect_is_taken_back(self) -> None:
        (self.root.path / "etc/ld.so.conf").write_text("/usr/lib/x86_64-linux-gnu\n")
        self.assert_refused("Does /etc/ld.so.conf include that file?")

    def test_an_installation_outside_the_root_is_refused(self) -> None:
        self.prefix = HEDDLE.parents[1]
        self.assert_refused("is not inside")

    def test_needs_the_right_to_write_and_no_more(self) -> None:
        enable = (self.prefix / "bin/heddle", "system", "enable", "--root", self.root.path)
        self.give_to_user(self.root.path)
        for folder in (self.root.entry.parent, self.root.path / "etc"):  # the entry's, and the cache's
            folder.chmod(0o555)
            self.assertIn("Permission denied", self.as_user(*enable, status=1).stderr)
            self.assertFalse(self.root.entry.exists())
            folder.chmod(0o755)
        self.as_user(*enable)
        self.assertIn("libcuda.so.1", self.root.libraries())
