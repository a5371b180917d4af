"""Running one of PETSc's programs, with or without hipmat."""

import argparse
import os
import re
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SKIPPED = 77
# In a PETSc with a GPU, the device vectors and dense matrices are its own.
PETSC_VECTORS = "HIPMAT_TEST_PETSC_VECTORS" in os.environ
TIME_LIMIT = 240
TYPES = ["sellhip", os.environ.get("HIPMAT_TEST_SECOND_TYPE", "aijhipsparse")]


def parser(description, parts):
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--programs", type=Path, required=True, help="the folder of compiled programs")
    result.add_argument("--library", type=Path, required=True)
    result.add_argument("--mpiexec", default="mpiexec")
    result.add_argument("--part", choices=parts, required=True)
    result.add_argument("--only", default=os.environ.get("HIPMAT_TEST_ONLY", ""), help="a regular expression for names")
    result.add_argument("--jobs", type=int, default=int(os.environ.get("HIPMAT_TEST_JOBS", "1")))
    return result


@dataclass
class Run:
    command: list
    status: int
    output: str
    errors: str
    report: dict

    def count(self, counter):
        return int(self.report.get(counter, 0))

    def iterations(self):
        """How each linear solve ended, and after how many."""
        return re.findall(r"solve (converged|did not converge) due to \w+ iterations (\d+)", self.output)

    def failure(self, problem):
        return "FAIL", f"{problem}\n  {shlex.join(self.command)}"

    def cause(self):
        """The telling lines of PETSc's error message."""
        lines = re.findall(r"PETSC ERROR: (?!-{5}|See |WARNING|Option left|  )(.+)", self.errors + self.output)
        return " ".join(lines[:2])[:200] or f"exit status {self.status} {self.errors[:200]}"


def type_options(mat, vec):
    return ["-mat_type", mat, "-dm_mat_type", mat, "-vec_type", vec, "-dm_vec_type", vec]


def program_path(settings, source):
    return settings.programs.resolve() / source.replace("/", "-")


def run(settings, source, ranks, arguments, with_hipmat):
    list_unread = "1" if "-hipmat_check" in arguments else "0"  # to show that the check was on
    command = [str(program_path(settings, source)), *arguments, "-options_left", list_unread]
    if not Path(command[0]).exists():
        return Run(command, 127, "", f"{source} is not built", {})
    if ranks > 1:
        command = [os.environ.get("HIPMAT_MPIEXEC", settings.mpiexec), "-n", str(ranks), *command]
    if with_hipmat:
        command += ["-dll_append", str(settings.library.resolve()), "-hipmat_view"]
    with tempfile.TemporaryDirectory() as folder:
        # Open MPI's launchers race for a shared session folder, so each gets its own.
        environment = {**os.environ, "OMPI_MCA_orte_tmpdir_base": folder}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=folder, env=environment, text=True, errors="replace", **pipes) as process:
            try:
                output, errors = process.communicate(timeout=TIME_LIMIT)
            except subprocess.TimeoutExpired:
                process.terminate()  # unlike a kill, this lets mpiexec end its ranks
                output, errors = process.communicate()[0], f"no end after {TIME_LIMIT} s"
    output, _, view = output.partition("backend: ")
    report = dict(re.findall(r"^([^:\n]+): (.*)$", view, re.MULTILINE))
    return Run(command, process.returncode, output, errors, report)


def judge_all(settings, cases, judge):
    """Prints and returns the verdict of each case whose name was asked for. `judge` gives a verdict and its reason."""
    cases = [case for case in cases if re.search(settings.only, case.name)]
    verdicts = []
    with ThreadPoolExecutor(settings.jobs) as pool:
        for case, (verdict, reason) in pool.map(lambda case: (case, judge(settings, case)), cases):
            print(f"{verdict:8}{case.name}: {reason}", flush=True)
            verdicts.append(verdict)
    print(f"{len(verdicts)} cases: " + ", ".join(f"{verdicts.count(v)} {v}" for v in sorted(set(verdicts))))
    return 0 if "pass" in verdicts and "FAIL" not in verdicts else 1
