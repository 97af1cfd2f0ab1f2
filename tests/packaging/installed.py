"""Installs Heddle into a scratch folder, and uses it there as a user who is not root."""

import os
import shutil
import subprocess
from pathlib import Path

from harness import BUILD, CommandTest, Result, Word

SOURCE = Path(__file__).resolve().parents[2]
DEPS = Path(os.environ["HEDDLE_DEPS"])
DEMO = BUILD / "tests/programs/path_tracer"
DEMO_ARGUMENTS = ("picture.bmp", "64", "4")
DEMO_IS_RIGHT = r"pixels match the host's: right\n"

NOBODY = 65534
UNPRIVILEGED = (
    ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups") if os.geteuid() == 0 else ()
)


class InstallationTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.folder.chmod(0o755)
        self.home = self.folder / "home"
        self.home.mkdir()
        self.give_to_user(self.home)
        self.demo = Path(shutil.copy(DEMO, self.home))
        self.demo.chmod(0o755)

    def give_to_user(self, path: Path) -> None:
        if UNPRIVILEGED:
            self.execute("chown", "--recursive", "--no-dereference", f"{NOBODY}:{NOBODY}", path)

    def as_user(self, *command: Word, status: int = 0, **settings: str) -> Result:
        """Runs a command in the user's home, with next to nothing in its environment."""
        variables = {"HOME": str(self.home), "PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "HEDDLE_DEVICE": "cpu"}
        assignments = [f"{name}={value}" for name, value in (variables | settings).items()]
        return self.execute(
            *UNPRIVILEGED, "env", "-i", "-C", self.home, *assignments, *command, status=status
        )

    def install(self, prefix: Path, build: Path = BUILD) -> Path:
        self.execute("cmake", "--install", build, "--prefix", prefix)
        return prefix

    def package(self, generator: str, pattern: str) -> Path:
        folder = self.folder / "packages"
        self.execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", folder)
        (package,) = folder.glob(pattern)
        return package

    def debian_package(self) -> Path:
        """The .deb. dpkg runs its scripts outside the scratch root, so they are first shown to keep to it."""
        package = self.package("DEB", "heddle_*_amd64.deb")
        self.execute("dpkg-deb", "--control", package, "control")
        for file in (self.folder / "control").iterdir():
            self.assertNotRegex(file.read_text(), r"(?m)^[^#\n]*ldconfig", file.name)
        return package

    def assert_demo_runs(self, *launcher: Word, **settings: str) -> None:
        shutil.rmtree(self.home / ".cache", ignore_errors=True)  # so that the compiler must work too
        self.assertRegex(
            self.as_user(*launcher, self.demo, *DEMO_ARGUMENTS, status=0, **settings).stdout, DEMO_IS_RIGHT
        )


class ScratchRoot:
    """A folder that stands for `/`, with a loader configuration like Debian's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.entry = path / "etc/ld.so.conf.d/zz-heddle.conf"
        for folder in ("etc/ld.so.conf.d", "usr/lib/x86_64-linux-gnu", "var/lib/dpkg"):
            (path / folder).mkdir(parents=True)
        (path / "etc/ld.so.conf").write_text("include /etc/ld.so.conf.d/*.conf\n")
        (path / "etc/ld.so.conf.d/x86_64-linux-gnu.conf").write_text("/usr/lib/x86_64-linux-gnu\n")
        self.ldconfig()

    def ldconfig(self, *words: str) -> str:
        return subprocess.check_output(["/sbin/ldconfig", "-r", self.path, *words], text=True)

    def libraries(self) -> dict[str, str]:
        """The file that the loader's cache gives for each name."""
        rows = [row.strip() for row in self.ldconfig("--print-cache").splitlines() if " => " in row]
        return {row.split()[0]: row.partition(" => ")[2] for row in reversed(rows)}

    def dpkg(self, *words: Word) -> list[Word]:
        """The command that manages packages here. Its database knows of no others."""
        forces = "--force-not-root,script-chrootless,depends,bad-path"
        return ["dpkg", f"--root={self.path}", f"--log={self.path}/var/dpkg.log", forces, *words]
