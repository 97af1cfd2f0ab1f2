"""Runs Numba's own CUDA tests, and compares the failures with those that numba_failures.txt expects.

Start it under `heddle run`, with the Python that has Numba.
"""

import argparse
import importlib
import multiprocessing
import re
import sys
import time
import unittest
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

PACKAGE = "numba.cuda.tests"
FAILURES = Path(__file__).with_name("numba_failures.txt")
PATIENCE_SECONDS = 900
# Numba skips whatever a device seems to lack, so a fault could hide among the skips.
MOST_SKIPPED = 0.1
MOST_FAILED = 0.05


class Outcome(NamedTuple):
    kind: str  # passed, skipped or failed
    detail: str = ""


def cases_of(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from cases_of(member)
        else:
            yield member


def select(patterns: list[str]) -> dict[str, unittest.TestCase]:
    """By name. A module's tests stay together, as Numba requires."""
    loader = unittest.TestLoader()
    loader.discover(PACKAGE, pattern="none")  # Numba's own discovery needs the loader to know the root
    cases = {
        case.id().removeprefix(f"{PACKAGE}."): case for case in cases_of(loader.loadTestsFromName(PACKAGE))
    }
    if loader.errors:
        sys.exit("\n".join(map(str, loader.errors)))
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in cases):
            sys.exit(f"Numba has no test like {pattern}")
    return {name: cases[name] for name in sorted(cases) if any(fnmatchcase(name, p) for p in patterns)}


def run_case(case: unittest.TestCase) -> Outcome:
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)  # a suite also sets up the class
    if not result.wasSuccessful():
        return Outcome("failed", "".join(trace for _, trace in result.errors + result.failures))
    return Outcome("skipped", result.skipped[0][1]) if result.skipped else Outcome("passed")


def work(patterns: list[str], first: int, parent: Connection) -> None:
    """Sends the tests' names, then their outcomes up to a failure, which may have broken the context."""
    if not importlib.import_module("numba.cuda").is_available():
        sys.exit("Numba finds no device")
    cases = select(patterns)
    parent.send(list(cases))
    for case in list(cases.values())[first:]:
        outcome = run_case(case)
        parent.send(outcome)
        if outcome.kind == "failed":
            return


def receive(worker: Connection) -> Outcome:
    try:
        return Outcome(*worker.recv()) if worker.poll(PATIENCE_SECONDS) else Outcome("failed", "it hung")
    except EOFError:
        return Outcome("failed", "its process died")


def run(patterns: list[str]) -> dict[str, Outcome]:
    context = multiprocessing.get_context("spawn")
    outcomes: dict[str, Outcome] = {}
    while True:
        ours, theirs = context.Pipe(duplex=False)
        worker = context.Process(target=work, args=(patterns, len(outcomes), theirs))
        worker.start()
        theirs.close()
        names = ours.recv()
        for name in names[len(outcomes) :]:
            start = time.monotonic()
            outcome = outcomes[name] = receive(ours)
            print(f"{outcome.kind:7} {time.monotonic() - start:6.1f} s  {name}", flush=True)
            if outcome.kind == "failed":
                print(outcome.detail, flush=True)
                worker.kill()
                break
        worker.join()
        if len(outcomes) == len(names):
            return outcomes


def expected_failures() -> dict[str, str]:
    """For each test, a regular expression that its failure must match."""
    lines = [line for line in FAILURES.read_text().splitlines() if line and not line.startswith("#")]
    return dict(line.split(maxsplit=1) for line in lines)


def surprises(outcomes: dict[str, Outcome], whole: bool) -> Iterator[str]:
    expected = expected_failures()
    for name, (kind, detail) in outcomes.items():
        if name not in expected:
            if kind == "failed":
                yield f"{name} failed"
        elif kind != "failed":
            yield f"{name} is in {FAILURES.name}, but it was {kind}"
        elif not re.search(expected[name], detail):
            yield f"{name} failed, but not as {FAILURES.name} says"

    counts = Counter(outcome.kind for outcome in outcomes.values())
    if counts["skipped"] > MOST_SKIPPED * len(outcomes):
        yield f"more than {MOST_SKIPPED:.0%} of the tests were skipped"
    if whole:
        yield from (
            f"{name} is in {FAILURES.name}, but is no test" for name in expected if name not in outcomes
        )
        if counts["failed"] > MOST_FAILED * (counts["passed"] + counts["failed"]):
            yield f"more than {MOST_FAILED:.0%} of the tests failed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, fromfile_prefix_chars="@")
    parser.add_argument(
        "patterns", nargs="*", metavar="pattern", help="such as cudapy.test_sync.*, or @FILE of them"
    )
    patterns = parser.parse_args().patterns
    outcomes = run(patterns or ["*"])

    for reason, count in Counter(detail for kind, detail in outcomes.values() if kind == "skipped").items():
        print(f"Numba skipped {count}: {reason}")
    print(
        ", ".join(f"{count} {kind}" for kind, count in Counter(kind for kind, _ in outcomes.values()).items())
    )
    if found := list(surprises(outcomes, whole=not patterns)):
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
