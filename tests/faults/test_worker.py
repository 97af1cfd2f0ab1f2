"""The compile worker dies, hangs or talks nonsense."""

import signal
import subprocess
import time
from pathlib import Path

from harness import FIXTURES, VECTOR_ADD, CommandTest, ptx

ONLY_ONCE = "mkdir happened 2>/dev/null && "


def is_running(process: int) -> bool:
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Worker(CommandTest):
    def assert_fails_once(self, script: str, message: str, **settings: str) -> None:
        """The program gets an error, and nothing of the failure is kept for its next run."""
        command = self.with_worker_that_first(f"{ONLY_ONCE}{{ {script}; }}")
        errors = self.execute(command, "run", VECTOR_ADD, status=1, stdin="", **settings).stderr
        self.assertRegex(errors, rf"^heddle: cannot compile kernel add\(.*: {message}")
        self.assertIn("cudaErrorInvalidPtx", errors)
        self.assertEqual(list(self.cache.iterdir()), [])
        self.assertEqual(self.execute(command, "run", VECTOR_ADD).stderr, "")

    def worker(self) -> int:
        return int((self.folder / "pid").read_text())

    def test_is_killed(self) -> None:
        self.assert_fails_once("kill -KILL $$", "the compiler died of signal 9\n")

    def test_is_killed_in_the_middle_of_its_answer(self) -> None:
        self.assert_fails_once(
            '"$worker" "$@" >reply; head -c 200 reply; kill -KILL $$', "the compiler died of signal 9\n"
        )

    def test_aborts_with_a_reason(self) -> None:
        self.assert_fails_once(
            "ulimit -c 0; echo 'LLVM ERROR: out of memory' >&2; kill -ABRT $$",
            "the compiler died of signal 6: LLVM ERROR: out of memory\n",
        )

    def test_answers_nonsense(self) -> None:
        self.assert_fails_once("yes | head -c 1000; exit", "the compiler gave no answer\n")

    def test_hangs(self) -> None:
        self.assert_fails_once(
            "echo $$ >pid; kill -STOP $$",
            "the compiler was stopped after 1 s; HEDDLE_COMPILE_TIMEOUT",
            HEDDLE_COMPILE_TIMEOUT="1",
        )
        self.assertFalse(is_running(self.worker()))

    def test_the_time_limit_is_for_each_kernel(self) -> None:
        (self.folder / "k.ptx").write_text(ptx(""))
        whole = ("compile", "k.ptx", "--target", "cpu", "-o", "k.so")
        command = self.with_worker_that_first(
            '"$worker" "$@" <k.ptx & for kernel in $(seq 25); do printf . >&2; sleep 0.1; done\n'
            "while kill -0 $!; do printf . >&2; sleep 0.1; done; exit"
        )
        self.execute(command, *whole, HEDDLE_COMPILE_TIMEOUT="2")

    def test_a_death_costs_only_its_own_kernel(self) -> None:
        command = self.with_worker_that_first(f"{ONLY_ONCE}kill -KILL $$")
        result = self.execute(command, "run", FIXTURES / "two_kernels")
        self.assertEqual(result.stdout, "hopperOnly: cudaErrorInvalidPtx\nsquare: cudaSuccess, 144\n")

    def test_does_not_outlive_the_program(self) -> None:
        # The real worker waits for ever for the end of this input, once it has taken more than a pipe holds.
        command = self.with_worker_that_first(
            "mkfifo input; exec 0<>input\n{ head -c 200000 /dev/zero >input; echo $$ >id; mv id pid; } &"
        )
        with subprocess.Popen(
            [command, "run", VECTOR_ADD], cwd=self.folder, env=self.environment()
        ) as program:
            while not (self.folder / "pid").exists() and program.poll() is None:
                time.sleep(0.05)
            self.assertTrue(is_running(self.worker()))
            program.send_signal(signal.SIGKILL)
        for _ in range(20 * self.timeout):
            if not is_running(self.worker()):
                return
            time.sleep(0.05)
        self.fail("the worker is still there")
