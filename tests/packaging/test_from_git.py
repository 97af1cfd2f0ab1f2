"""The last commit, cloned and built as the README says."""

import os
import shutil
import subprocess

from installed import DEPS, SOURCE, InstallationTest


class FromGit(InstallationTest):
    def test_a_clone_builds_installs_and_is_then_not_needed(self) -> None:
        clone = self.folder / "clone"
        self.execute("git", "clone", "--depth=1", SOURCE.as_uri(), clone)
        (clone / ".deps").symlink_to(DEPS)  # saves the downloads
        subprocess.run([clone / "scripts/demo"], check=True, env=os.environ | {"HEDDLE_DEVICE": "cpu"})

        prefix = self.install(self.folder / "prefix", clone / "build")
        shutil.copy(clone / "build/demo/path_tracer", self.demo)
        shutil.rmtree(clone)
        self.assert_demo_runs(prefix / "bin/heddle", "run")
