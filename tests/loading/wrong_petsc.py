"""The plugin refuses a program built with another PETSc, and names both.

Usage: wrong_petsc.py PLUGIN ITS_PETSC_PREFIX PROGRAM.c
The others are Debian's builds, and the prefixes in HIPMAT_OTHER_PETSC (separated by colons).
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def pkg_config(prefix, *questions):
    return subprocess.check_output(["pkg-config", *questions, prefix / "lib/pkgconfig/PETSc.pc"], text=True).split()


def description(prefix):
    """What the message should say of a PETSc, worked out from its installed files."""
    defined = re.findall(r"^#define PETSC_USE_(\w+)", (prefix / "include/petscconf.h").read_text(), re.MULTILINE)
    release = ".".join(pkg_config(prefix, "--modversion")[0].split(".")[:2])
    scalars = "complex" if "COMPLEX" in defined else "real"
    precision = "single" if "REAL_SINGLE" in defined else "double"
    bits = 64 if "64BIT_INDICES" in defined else 32
    debug = ", debugging" if "DEBUG" in defined else ""
    packages = re.search(r'PETSC_HAVE_PACKAGES "(.*)"', (prefix / "include/petscconf.h").read_text())[1].split(":")
    gpu = "".join(f", with {name}" for name in ("cuda", "hip", "sycl", "kokkos", "viennacl") if name in packages)
    return f"PETSc {release} ({scalars} scalars, {precision} precision, {bits}-bit indices{debug}{gpu})"


def load(program, plugin):
    """Debian's PETSc brings in libmpi_cxx, whose constructor hands an address to the program's MPI before any code of
    the plugin runs. MPICH takes that for a handle, and crashes on a few addresses in a hundred."""
    for _ in range(6):
        run = subprocess.run([program, "-dll_append", plugin], capture_output=True, text=True, check=False)
        if "hipmat" in run.stderr or "SEGV" not in run.stderr:
            break
    return run


def main():
    plugin, own, source = map(Path, sys.argv[1:])
    others = [*Path("/usr/lib/petscdir").glob("petsc*/*-linux-*")]
    others += [Path(prefix) for prefix in os.environ.get("HIPMAT_OTHER_PETSC", "").split(":") if prefix]
    others = [prefix for prefix in others if description(prefix) != description(own)]
    refusals = 0
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program"
        for prefix in others:
            compiler = shutil.which("mpicc", path=f"{prefix}/bin:/usr/bin")
            flags = [*pkg_config(prefix, "--cflags", "--libs"), f"-Wl,-rpath,{prefix}/lib", "-lm"]
            subprocess.run([compiler, source, "-o", program, *flags], check=True, env={**os.environ, "MPICH_CC": "cc"})
            run = load(program, plugin)
            assert run.returncode > 0 and "iterations" not in run.stdout, f"exit status {run.returncode}\n{run.stderr}"
            if re.search(r"dlopen\(\) .*: version `\S+' not found", run.stderr):
                print(f"The libraries of {prefix} clash with those of {own}, so no code of the plugin ran")
                continue
            expected = f"built for {description(own)}, but the program runs {description(prefix)}"
            assert expected in run.stderr, f"'{expected}' is not in:\n{run.stdout}{run.stderr}"
            print(expected)
            refusals += 1
    if not refusals:
        print("Skipped: there is no other PETSc on this machine that can load the plugin")
        sys.exit(77)


main()
