"""hashcat compiles its kernels with NVRTC, and tests each against a known hash before it starts."""

import hashlib
import os
from base64 import b64encode
from pathlib import Path

from harness import CommandTest

NVRTC = Path(os.environ["HEDDLE_DEPS"]) / "cupy/lib/libnvrtc.so.13"
WORD = "heddle"


class Modes(CommandTest):
    timeout = 3600

    def recover(self, mode: int, digest: str) -> None:
        """Has it find WORD in a short list. A failed self-test would stop it."""
        (self.folder / "words").write_text("\n".join([*(f"warp{i}" for i in range(200)), WORD, "weft"]))
        (self.folder / "libnvrtc.so").symlink_to(NVRTC)
        options = ["--backend-ignore-opencl", "--hwmon-disable", "--potfile-disable", "-O", f"-m{mode}"]
        folders = [
            f"{name}={self.folder}" for name in ("LD_LIBRARY_PATH", "HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME")
        ]
        result = self.heddle("run", "env", *folders, "hashcat", *options, digest, "words")
        self.assertRegex(result.stdout, r"CUDA API.*\n=+\n.*Heddle CPU")
        self.assertNotIn("self-test failed", result.stdout + result.stderr)
        self.assertIn(f"{digest}:{WORD}\n", result.stdout)

    def test_md5(self) -> None:
        self.recover(0, hashlib.md5(WORD.encode()).hexdigest())

    def test_sha512(self) -> None:
        self.recover(1700, hashlib.sha512(WORD.encode()).hexdigest())

    def test_pbkdf2_with_sha256(self) -> None:
        key = hashlib.pbkdf2_hmac("sha256", WORD.encode(), b"loom", 1000)
        self.recover(10900, f"sha256:1000:{b64encode(b'loom').decode()}:{b64encode(key).decode()}")
