"""Runs the `heddle` command as a user would, in a scratch folder with an empty kernel cache."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["HEDDLE_BUILD_DIR"])
HEDDLE = BUILD / "bin/heddle"
FIXTURES = BUILD / "tests/cli"
VECTOR_ADD = BUILD / "tests/programs/vector_add"

Word = str | bytes | Path
Result = subprocess.CompletedProcess[str]


def ptx(body: str) -> str:
    """A module with the kernel `probe`, whose body starts on line 7."""
    return (
        ".version 8.0\n.target sm_90a\n.address_size 64\n"
        f".visible .entry probe()\n{{\n.reg .u32 %r;\n{body}\nret;\n}}\n"
    )


class CommandTest(unittest.TestCase):
    timeout = 120

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.cache = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def environment(self) -> dict[str, str]:
        return os.environ | {"HEDDLE_DEVICE": "cpu", "HEDDLE_CACHE_DIR": str(self.cache), "TERM": "xterm"}

    def execute(self, *command: Word, status: int = 0, stdin: str = "", **settings: str) -> Result:
        """Runs a command on the CPU device, unless `settings` say otherwise, and checks its status."""
        result = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            cwd=self.folder,
            env=self.environment() | settings,
            errors="surrogateescape",
            timeout=self.timeout,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def heddle(self, *words: Word, status: int = 0, stdin: str = "", **settings: str) -> Result:
        return self.execute(HEDDLE, *words, status=status, stdin=stdin, **settings)

    def on_terminal(self, *command: Word, **settings: str) -> str:
        """What a command that succeeds writes to stderr, if that is a terminal."""
        screen, terminal = os.openpty()
        self.addCleanup(os.close, screen)
        environment = self.environment() | settings
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=terminal, cwd=self.folder, env=environment
        ) as process:
            os.close(terminal)
            shown = b""
            with contextlib.suppress(OSError):  # that is how a terminal ends
                while part := os.read(screen, 4096):
                    shown += part
        self.assertEqual(process.returncode, 0, shown)
        return shown.decode()

    def copy_installation(self, name: str) -> Path:
        """A copy of Heddle that lacks the compiler. Returns its command."""
        root = self.folder / name
        shutil.copytree(BUILD / "lib/heddle", root / "lib/heddle", symlinks=True)
        for part in ("bin/heddle", "libexec/heddle/libheddle-audit.so"):
            (root / part).parent.mkdir(parents=True)
            shutil.copy(BUILD / part, root / part)
        return root / "bin/heddle"

    def with_worker_that_first(self, script: str) -> Path:
        """The command of a copy of Heddle, whose compiler is a shell script that ends in `$worker`."""
        command = self.copy_installation("copy")
        worker = "libexec/heddle/heddle-compiler"
        stand_in = self.folder / "copy" / worker
        stand_in.write_text(f'#!/bin/sh\nworker="{BUILD / worker}"\n{script}\nexec "$worker" "$@"\n')
        stand_in.chmod(0o755)
        return command

    def entries(self) -> list[Path]:
        return list(self.cache.glob("[0-9a-f]*"))

    def with_workers_that_meet(self, count: int) -> Path:
        """Each fails unless that many have started, so the first cannot end before they have."""
        (self.folder / "started").mkdir()
        return self.with_worker_that_first(
            "touch started/$$\n"
            f"timeout 60 sh -c 'until [ $(ls started | wc -l) -ge {count} ]; do sleep 0.05; done' || exit"
        )
