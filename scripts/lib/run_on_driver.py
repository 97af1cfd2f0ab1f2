"""Runs the tests of CUDA's behaviour on another driver, each case in a process of its own."""

import argparse
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SUITES = r"^(conformance|runtime1[12]|kernels|random|linking|cusparse|program|example).*\.cpu$"
# It has machine code for one GPU, and PTX only in its debugging sections.
UNSUITABLE = "cubin_with_lineinfo"
# These measure or fill the device's free memory.
SOLITARY = re.compile("GivesUpUnusedMemory|AReleasedHandleLives")
LIMIT_SECONDS = 86400 if "HEDDLE_TEST_FULL" in os.environ else 120


@dataclass
class Case:
    suite: str
    name: str
    command: list[str]


class Comparison:
    def __init__(self, build: Path, libraries: list[Path], options: list[str]) -> None:
        self.build = build.resolve()
        self.options = options
        self.logs = self.build / "conformance"
        shutil.rmtree(self.logs, ignore_errors=True)
        # The programs find Heddle's libraries by their RUNPATH, which loses to this folder.
        folder = self.logs / "lib"
        folder.mkdir(parents=True)
        for name, library in zip(["libcuda.so.1", "libcusparse.so.12"], libraries, strict=True):
            (folder / name).symlink_to(library.resolve(strict=True))
        path = filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")])
        self.environment = os.environ | {
            "LD_LIBRARY_PATH": ":".join(path),
            "LD_PRELOAD": str(folder / "libcuda.so.1"),
        }

    def commands(self) -> dict[str, list[str]]:
        """CTest's commands for the CPU device, by program, without the words that put them on Heddle."""
        listing = subprocess.check_output(
            ["ctest", "--test-dir", self.build, "-R", SUITES, "-E", UNSUITABLE, "--show-only=json-v1"]
        )
        found = {}
        for test in json.loads(listing)["tests"]:
            words = test["command"]
            for index, word in enumerate(words):
                if Path(word).resolve().is_relative_to(self.build / "tests") and os.access(word, os.X_OK):
                    found[word] = words[index:]
                    break
        return found

    def cases(self) -> list[Case]:
        cases = []
        for program, command in self.commands().items():
            suite = Path(program).name
            if not suite.endswith("_test"):
                if not self.options:
                    cases.append(Case("programs", suite, command))
                continue
            listing = subprocess.check_output(
                [program, *self.options, "--gtest_list_tests"], env=self.environment, text=True
            )
            for group, names in re.findall(r"^(\S+\.).*\n((?:  .*\n)+)", listing, re.MULTILINE):
                for name in re.findall(r"^  (\S+)", names, re.MULTILINE):
                    only = f"--gtest_filter={group}{name}"
                    cases.append(Case(suite, group + name, [program, *self.options, only]))
        return cases

    def run(self, case: Case) -> str:
        log = self.logs / f"{case.suite}.{case.name.replace('/', '.')}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                case.command, env=self.environment, stdout=output, stderr=output, start_new_session=True
            )
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(LIMIT_SECONDS)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # with any process that it has left behind
        if process.wait() != 0:
            print(f"{case.name} differs: see {log}", flush=True)
            return "differ"
        return "left out" if b"[  SKIPPED ]" in log.read_bytes() else "passed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("libraries", type=Path, nargs=2, metavar="library", help="libcuda, then libcusparse")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="for GoogleTest; leaves out the programs")
    arguments = parser.parse_args()
    comparison = Comparison(arguments.build, arguments.libraries, arguments.options)

    cases = comparison.cases()
    solitary = [case for case in cases if SOLITARY.search(case.name)]
    others = [case for case in cases if case not in solitary]
    verdicts = [comparison.run(case) for case in solitary]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 16)) as pool:
        verdicts += pool.map(comparison.run, others)

    counts: dict[str, Counter[str]] = {case.suite: Counter() for case in cases}
    for case, verdict in zip(solitary + others, verdicts, strict=True):
        counts[case.suite][verdict] += 1
    for suite, count in (counts | {"all": Counter(verdicts)}).items():
        print(
            f"{suite:28}", ", ".join(f"{count[kind]:3} {kind}" for kind in ["passed", "left out", "differ"])
        )
    sys.exit("differ" in verdicts or not verdicts)


if __name__ == "__main__":
    main()
