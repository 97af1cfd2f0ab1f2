"""The .deb on a system that has only the libraries that it declares: no toolkit, and no source tree.

The system is a scratch root in a private mount namespace, which needs unprivileged user namespaces.
"""

import re
import shutil
from pathlib import Path

from installed import DEMO_ARGUMENTS, InstallationTest, ScratchRoot


class BareSystem(InstallationTest):
    def copy_libraries(self, depends: str, root: Path, done: set[str]) -> None:
        """Those of this machine's packages that a Depends field names, and of the ones that they name."""
        for name in re.findall(r"(?:^|, )(lib[^ ,:\n]+|zlib1g)", depends):
            if name in done:
                continue
            done.add(name)
            for file in self.execute("dpkg-query", "--listfiles", f"{name}:amd64").stdout.splitlines():
                if re.fullmatch(r"/.*\.so\.[\d.]+", file):
                    (root / file[1:]).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(file, root / file[1:], follow_symlinks=False)
            further = self.execute("dpkg-query", "--show", "--showformat=${Depends}", f"{name}:amd64").stdout
            self.copy_libraries(further, root, done)

    def test_runs_the_demo_with_the_launcher_and_then_without(self) -> None:
        package = self.debian_package()
        root = ScratchRoot(self.folder / "root")
        self.copy_libraries(self.execute("dpkg-deb", "--field", package, "Depends").stdout, root.path, set())
        self.execute(*root.dpkg("--install", package))
        root.ldconfig()
        for folder in ("proc", "dev", self.home.relative_to("/")):
            (root.path / folder).mkdir(parents=True)
        inside: list[str | Path] = ["bwrap", "--ro-bind", root.path, "/", "--bind", self.home, self.home]
        inside += ["--bind", "/proc", "/proc", "--dev", "/dev"]

        self.assert_demo_runs(*inside, "/usr/bin/heddle", "run")
        self.as_user(*inside, self.demo, *DEMO_ARGUMENTS, status=1)
        self.execute(root.path / "usr/bin/heddle", "system", "enable", "--root", root.path)
        self.assert_demo_runs(*inside)
        self.execute(root.path / "usr/bin/heddle", "system", "disable", "--root", root.path)
        self.as_user(*inside, self.demo, *DEMO_ARGUMENTS, status=1)
