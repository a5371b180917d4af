"""Runs a command on a copy of PETSc whose own calls cannot be redirected, as if it were linked with -Bsymbolic.

Usage: symbolic.py LIBPETSC LAUNCHER... -- PROGRAM...
"""

import os
import platform
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

# The two kinds of slot that hipmat rewrites, and a kind that the loader fills with the same address.
RELOCATIONS = {"x86_64": ((6, 7), 1), "aarch64": ((1025, 1026), 257)}
ENTRY_BYTES, TYPE_OFFSET = 24, 8

library, *command = sys.argv[1:]
slots, plain = RELOCATIONS[platform.machine()]
image = bytearray(Path(library).read_bytes())
sections = subprocess.check_output(["readelf", "--sections", "--wide", library], text=True)
changed = 0
for start, size in re.findall(r" RELA +\w+ (\w+) (\w+)", sections):
    for at in range(int(start, 16) + TYPE_OFFSET, int(start, 16) + int(size, 16), ENTRY_BYTES):
        if struct.unpack_from("<I", image, at)[0] in slots:
            struct.pack_into("<I", image, at, plain)
            changed += 1
assert changed, f"{library} has no slots"

with tempfile.TemporaryDirectory() as folder:
    copy = Path(folder) / "libpetsc.so"
    copy.write_bytes(image)
    path = f"{Path(library).resolve().parent}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    launcher, program = command[: command.index("--")], command[command.index("--") + 1 :]
    environment = ["env", f"LD_PRELOAD={copy}", "LD_BIND_NOW=1", f"LD_LIBRARY_PATH={path}"]
    sys.exit(subprocess.run([*launcher, *environment, *program], check=False).returncode)
