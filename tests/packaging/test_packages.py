"""The tarball and the .deb."""

import re
from pathlib import Path

from installed import InstallationTest, ScratchRoot


def contents(prefix: Path) -> set[Path]:
    return {file.relative_to(prefix) for file in prefix.rglob("*")}


class Packages(InstallationTest):
    def test_the_tarball_runs_wherever_it_is_unpacked(self) -> None:
        self.as_user("tar", "-xf", self.package("TGZ", "heddle-*.tar.gz"))
        (prefix,) = self.home.glob("heddle-*")
        self.assertEqual(contents(prefix), contents(self.install(self.folder / "installed")))
        self.assert_demo_runs(prefix / "bin/heddle", "run")

    def test_the_deb_from_installation_to_removal(self) -> None:
        package = self.debian_package()
        depends = self.execute("dpkg-deb", "--field", package, "Depends").stdout
        needed = set(re.findall(r"(?:^|, )([^ ,\n]+)", depends))
        self.assertLessEqual({"libc6", "libllvm22", "liblz4-1", "libxxhash0", "libzstd1"}, needed)
        self.assertNotRegex(depends, "cuda|nvidia|hip|rocm")
        for entry in self.execute("dpkg-deb", "--contents", package).stdout.splitlines():
            self.assertRegex(entry, r"^([-d]rw.r-.r-.|l\w+) root/root .* \./usr/")

        root = ScratchRoot(self.folder / "root")
        heddle = root.path / "usr/bin/heddle"
        self.execute(*root.dpkg("--install", package))
        root.ldconfig()
        self.assertEqual(root.libraries(), {})
        self.assert_demo_runs(heddle, "run")
        version = self.execute("dpkg-deb", "--field", package, "Version").stdout
        self.assertEqual(self.as_user(heddle, "--version").stdout, f"heddle {version}")

        self.execute(heddle, "system", "enable", "--root", root.path)
        self.execute(*root.dpkg("--install", package))  # as in an upgrade
        self.assertTrue(root.entry.exists())
        self.execute(*root.dpkg("--remove", "heddle"))
        self.assertFalse(root.entry.exists())
        self.assertEqual(root.libraries(), {})
        self.assertEqual(list(root.path.glob("usr/**/*heddle*")), [])

        root.entry.write_text("/opt/another/lib/heddle-driver\n")
        self.execute(*root.dpkg("--install", package))
        self.execute(*root.dpkg("--remove", "heddle"))
        self.assertTrue(root.entry.exists())
