"""Runs the commands of docs/ci.md as they are written, on an installed Heddle and its example."""

import os
import re
import shutil
from pathlib import Path

from installed import DEPS, SOURCE, InstallationTest


class Page(InstallationTest):
    def test_its_commands_pass(self) -> None:
        prefix = self.install(self.folder / "prefix")
        shutil.copytree(prefix / "share/doc/heddle/examples/testing", self.folder / "project")
        blocks = re.findall(r"```sh\n(.*?)```", (SOURCE / "docs/ci.md").read_text(), re.DOTALL)
        path = (
            prefix / "bin",
            Path(os.environ["HEDDLE_NVCC"]).parent,
            DEPS / "pytest/bin",
            os.environ["PATH"],
        )

        output = self.execute(
            "bash", "-ec", "cd project\n" + "".join(blocks), PATH=":".join(map(str, path))
        ).stdout
        self.assertIn("100% tests passed, 0 tests failed out of 1\n", output)
        self.assertIn("= 2 passed in ", output)
        self.assertRegex(output, r"\n[1-9]\d* passed, 0 skipped, 0 failed\n")
