"""The runs that PETSc uses for its own SELL and GPU AIJ types, with our type names, against the same run with aij.

They come from petsc-cases.tsv in HIPMAT_TEST_DATA. The full part needs the build target petsc-programs.
Verdicts: pass; idle, for a pass that launched no kernel; FAIL;
known, for a difference that known-differences.tsv explains;
skipped, where this PETSc lacks a program that 3.18 lacks too, or cannot run the case with aij either.
Every case of the quick part must pass.
"""

import csv
import itertools
import math
import os
import re
import sys
from collections import namedtuple
from pathlib import Path

import launch

QUICK = ["ex5_sell_5", "ex5_sell_10", "ex28_4_mat_factor_type-icc", "ex123_3_cuda", "ex132_2_cuda", "ex19_hip_1"]
DENSE_TYPE = os.environ.get("HIPMAT_TEST_DENSE_TYPE", "densehip")
# PETSc's name, ours, and the host's.
NAMES = [
    (r"^aij,aijcusparse$", "aij,aijhipsparse", "aij"),
    (r"^(seq|mpi|)aij(cu|hip)sparse$", r"\1aijhipsparse", r"\1aij"),
    (r"^(seq|mpi|)sell(cuda|hip|)$", r"\1sellhip", r"\1aij"),
    (r"^(seq|mpi|)dense(cuda|hip)$", rf"\1{DENSE_TYPE}", r"\1dense"),
    (r"^(seq|mpi)(cuda|hip)$", r"\1hip", r"\1"),
    (r"^(cuda|hip)$", "hip", "standard"),
    (r"^(cu|hip)sparse$", "hipsparse", "petsc"),
    (r"^-([xb])gpu$", r"-\1_stays_dense", r"-\1_stays_dense"),  # these ask for a dense GPU type
    (r"_spmv_cuda_", "_spmv_hip_", "_spmv_hip_"),
]
# These describe types and times, so they run but are not compared.
DESCRIPTIVE_OPTION = r"-(\w+_)?(ksp|snes|log)_view"
DESCRIPTIVE_LINE = r"^\s*(hipmat device:|layout:|(off-)?diagonal block on rank 0:|Benchmarking |using \w+ MatPtAP).*$"
NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"

Case = namedtuple("Case", "name source ranks words in_every_release")


def read_table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def translate(words, for_hipmat, data):
    if "-mat_is_localmat_type" in words:  # older releases spell it differently
        words = [*words, "-matis_localmat_type", words[words.index("-mat_is_localmat_type") + 1]]
    for word in words:
        result = word.replace("${wPETSC_DIR}/share/petsc", str(data))
        for theirs, ours, host in NAMES:
            result = re.sub(theirs, ours if for_hipmat else host, result)
        yield result
        if re.fullmatch(DESCRIPTIVE_OPTION, word):
            yield f"ascii:{word[1:]}"


def comparable_lines(output):
    output = re.sub(r"aij(sellhip|hipsparse)", "aij", output).replace("< 1.e-11", "0.").replace("HIPSPARSE", "PETSC")
    if launch.PETSC_VECTORS:
        output = re.sub(r"\b(seq|mpi)(dense|)(cuda|hip)\b", r"\1\2", output)
    output = re.sub(DESCRIPTIVE_LINE, "", output, flags=re.MULTILINE)
    return [" ".join(line.split()) for line in output.splitlines() if line.strip()]


def lines_agree(ours, host):
    """Text and integers must be equal. Other numbers may differ by what rounding does to a converging residual."""
    for i, (a, b) in enumerate(itertools.zip_longest(re.split(NUMBER, ours), re.split(NUMBER, host))):
        if a == b:
            continue
        if i % 2 == 0 or None in (a, b) or (a + b).isdigit():
            return False
        if not math.isclose(float(a), float(b), rel_tol=1e-4, abs_tol=1e-9):
            return False
    return True


def first_difference(ours, host):
    for a, b in itertools.zip_longest(comparable_lines(ours), comparable_lines(host), fillvalue=""):
        if not lines_agree(a, b):
            return f"prints '{a}' where aij prints '{b}'"
    return None


def slower_convergence(ours, host):
    """By the lines of the monitors, and of solves that failed."""
    steps = [output.count("KSP Residual norm") for output in (ours, host)]
    if ours.count("DIVERGED") > host.count("DIVERGED") or not 0 < steps[0] <= 1.2 * steps[1] + 2:
        return f"prints {steps[0]} residuals where aij prints {steps[1]}, or diverges"
    return None


def judge(settings, case):
    def run(for_hipmat, *more):
        words = [*translate(case.words, for_hipmat, settings.data), *more]
        return launch.run(settings, case.source, case.ranks, words, for_hipmat)

    host = run(False)
    is_built = launch.program_path(settings, case.source).exists()
    if host.status and settings.part == "full" and (is_built or not case.in_every_release):
        return "skipped", f"with aij: {host.cause()}"

    ours = run(True)
    problem = ours.cause() if ours.status else first_difference(ours.output, host.output)
    if problem and not ours.status and ours.count("device AMG levels"):  # its aggregates are not PETSc's
        alike = run(True, "-hipmat_gamg_setup", "host")
        problem = alike.cause() if alike.status else first_difference(alike.output, host.output)
        problem = problem or slower_convergence(ours.output, host.output)
    if host.status:
        problem = f"with aij: {host.cause()}"
    if not problem:
        moved = f"{ours.count('kernel launches')} launches, {ours.count('bytes to host')} bytes to host"
        if ours.count("kernel launches"):
            return "pass", moved
        return ("idle", moved) if settings.part == "full" else ours.failure("no kernel was launched")

    for known in read_table(Path(__file__).with_name("known-differences.tsv")):
        if re.fullmatch(known["cases"], case.name) and re.search(known["symptom"], problem):
            return "known", known["cause"]
    return ours.failure(problem)


def read_cases():
    for row in read_table(Path(os.environ["HIPMAT_TEST_DATA"], "petsc-cases.tsv")):
        source = row["source"].removeprefix("src/").removesuffix(".c")
        yield Case(row["test"], source, int(row["ranks"]), row["args"].split(), row["in_debian_3.18"] == "yes")


def main():
    parser = launch.parser(__doc__, ["quick", "full"])
    parser.add_argument("--data", type=Path, required=True, help="PETSc's folder share/petsc")
    settings = parser.parse_args()
    if "HIPMAT_TEST_DATA" not in os.environ:
        print("Skipped: HIPMAT_TEST_DATA is not set")
        return launch.SKIPPED
    if settings.part == "full" and not launch.program_path(settings, "mat/tests/ex2").exists():
        print("Skipped: build the target petsc-programs first")
        return launch.SKIPPED

    cases = [case for case in read_cases() if settings.part == "full" or case.name in QUICK]
    absent = set(QUICK) - {case.name for case in cases}
    if absent:
        sys.exit(f"petsc-cases.tsv lacks {sorted(absent)}")
    return launch.judge_all(settings, cases, judge)


if __name__ == "__main__":
    sys.exit(main())
