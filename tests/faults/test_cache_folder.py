"""Whatever is wrong with the cache, a program still gets right results. vector_add checks its own."""

import os
import random
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, FIXTURES, HEDDLE, VECTOR_ADD, CommandTest, Word

# Root may write anywhere, unless it gives that up.
WITHOUT_PRIVILEGE = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()


class CacheFolder(CommandTest):
    def log(self, *prefix: Word, **settings: str) -> str:
        command = (*prefix, HEDDLE, "run", VECTOR_ADD)
        return self.execute(*command, status=0, stdin="", HEDDLE_LOG="compile", **settings).stderr

    def filled(self) -> Path:
        self.assertIn("compiled in", self.log())
        (entry,) = self.entries()
        return entry

    def assert_unusable(self, log: str, reason: str) -> None:
        self.assertIn("compiled in", log)
        self.assertEqual(log.count("will not be kept"), 1, log)
        self.assertRegex(log, f"heddle: compiled kernels will not be kept in .*: {reason}\n")


class Damage(CacheFolder):
    def test_a_damaged_entry_is_compiled_again(self) -> None:
        entry = self.filled()
        sound = entry.read_bytes()
        middle = len(sound) // 2
        for name, damaged in {
            "empty": b"",
            "truncated": sound[:-1],
            "a changed bit": sound[:middle] + bytes([sound[middle] ^ 1]) + sound[middle + 1 :],
            "zeros after a crash": bytes(len(sound)),
            "noise": random.Random(1).randbytes(len(sound)),
        }.items():
            with self.subTest(name):
                entry.write_bytes(damaged)
                self.assertRegex(self.log(), "is damaged\n.*compiled in")
                self.assertIn("came from the cache", self.log())

    def test_so_is_one_that_holds_another_kernel(self) -> None:
        entry = self.filled()
        self.heddle("run", FIXTURES / "two_kernels")
        next(other for other in self.entries() if other != entry).replace(entry)
        self.assertRegex(self.log(), "is damaged\n.*compiled in")

    def test_a_folder_stands_where_an_entry_belongs(self) -> None:
        entry = self.filled()
        entry.unlink()
        entry.mkdir()
        self.assert_unusable(self.log(), "Is a directory")


class NoRoom(CacheFolder):
    def test_a_full_disk_leaves_no_part_of_an_entry(self) -> None:
        full = {"LD_PRELOAD": str(BUILD / "tests/faults/libfull_disk.so")}
        self.assert_unusable(self.log(**full), "No space left on device")
        self.assertEqual(list(self.cache.iterdir()), [])
        refusal = self.heddle("precompile", VECTOR_ADD, status=1, stdin="", **full).stderr
        self.assertIn("No space left on device", refusal)

    def test_a_read_only_folder_serves_what_it_has(self) -> None:
        entry = self.filled()
        self.cache.chmod(0o500)
        self.assertRegex(self.log(*WITHOUT_PRIVILEGE), r"^.*came from the cache\n$")
        self.cache.chmod(0o700)
        entry.unlink()
        self.cache.chmod(0o500)
        self.assert_unusable(self.log(*WITHOUT_PRIVILEGE), "Permission denied")

    def test_a_folder_that_cannot_be_made(self) -> None:
        self.cache.chmod(0o500)
        inside = str(self.cache / "caches/heddle")
        self.assert_unusable(self.log(*WITHOUT_PRIVILEGE, HEDDLE_CACHE_DIR=inside), "Permission denied")
        (self.folder / "file").touch()
        self.assert_unusable(self.log(HEDDLE_CACHE_DIR="file"), "it is not a folder")


class Sharing(CacheFolder):
    def test_eight_processes_make_and_fill_one_cache(self) -> None:
        command = self.with_workers_that_meet(8)
        self.cache = self.cache / "new/cache"
        self.addCleanup(os.umask, os.umask(0))
        with ThreadPoolExecutor(8) as pool:
            runs = [pool.submit(self.execute, command, "run", VECTOR_ADD) for _ in range(8)]
        self.assertEqual([run.result().stderr for run in runs], 8 * [""])
        (entry,) = self.entries()
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (self.cache, *self.cache.iterdir())}
        self.assertEqual(modes, {"cache": 0o700, entry.name: 0o600, ".heddle-tally": 0o600})
        self.assertIn(
            "came from the cache", self.execute(command, "run", VECTOR_ADD, HEDDLE_LOG="compile").stderr
        )

    def test_a_folder_that_others_can_write_is_neither_read_nor_written(self) -> None:
        written = self.filled().stat().st_ino
        for mode in (0o770, 0o707, 0o1777):
            with self.subTest(mode=oct(mode)):
                self.cache.chmod(mode)
                self.assert_unusable(self.log(), "other users can write to it")
                self.assertEqual([entry.stat().st_ino for entry in self.entries()], [written])

    def test_nor_is_such_an_entry_read(self) -> None:
        self.filled().chmod(0o666)
        self.assertRegex(self.log(), "other users can write to .*\n.*compiled in")
        self.assertIn("came from the cache", self.log())

    def test_nor_a_folder_of_another_user(self) -> None:
        folder = Path("/")
        if os.geteuid() == 0:
            folder = self.cache
            os.chown(folder, 65534, 65534)
        self.assert_unusable(self.log(HEDDLE_CACHE_DIR=str(folder)), "other users can write to it")
