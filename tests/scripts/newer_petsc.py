"""Configuring warns of a PETSc that is newer than any we tested. A changed pkg-config file poses as one."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
DESCRIPTION = Path(os.environ["PETSC_PREFIX"], "lib/pkgconfig/PETSc.pc").read_text()

with tempfile.TemporaryDirectory() as folder:
    pc_file = Path(folder, "lib/pkgconfig/PETSc.pc")
    pc_file.parent.mkdir(parents=True)
    options = [f"-DPETSC_DIR={folder}", "-DHIPMAT_BACKEND=emu", "-DHIPMAT_TESTS=OFF", "-DHIPMAT_BENCHMARKS=OFF"]

    for version, warns in {"3.26.7": False, "3.26.99": True, "3.27.0": True, "4.0.0": True}.items():
        pc_file.write_text(re.sub(r"(?m)^Version:.*", f"Version: {version}", DESCRIPTION))
        command = [os.environ["CMAKE"], "-S", SOURCE, "-B", f"{folder}/build", *options]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        assert run.returncode == 0, run.stderr
        assert (f"PETSc {version} is newer than" in run.stderr) == warns, f"{version}:\n{run.stderr}"
