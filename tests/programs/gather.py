"""PETSc's tutorials must solve through hipgather as they do on the host, given nothing but options."""

import re
import sys
from collections import namedtuple

import launch
from tutorials import TUTORIALS

ELASTICITY = "ksp/ksp/tutorials/ex56"
CYCLIC = "-ksp_hipgather_solvers_per_node 2 -ksp_hipgather_grouping cyclic"

# Jacobi does not depend on how the rows are divided, so it must take the host's iterations. The others are given room.
Case = namedtuple("Case", "name source ranks method options placement")


def case(tutorial, ranks, method, options, placement=""):
    source, size = TUTORIALS.get(tutorial, (ELASTICITY, "-ne 4 -alpha 1e-3"))
    name = f"{tutorial} {ranks} {method} {options} {placement}"
    return Case(name, source, ranks, method, f"{size.format(side=9)} {options}", placement)


CASES = [
    case("ksp-ex45", 3, "cg", "-pc_type gamg -ksp_view"),
    case("ksp-ex45", 3, "gmres", "-pc_type jacobi -ksp_monitor_true_residual", CYCLIC + " -ksp_view"),
    case("ksp-ex45", 2, "gmres", ""),
    case("ksp-ex56", 1, "cg", "-pc_type gamg -use_mat_nearnullspace -two_solves"),
    case("snes-ex5", 3, "cg", "-pc_type gamg", CYCLIC),
    case("snes-ex5", 2, "cg", "-pc_type jacobi -snes_type newtontr -snes_ksp_ew"),
    case("snes-ex19", 2, "fgmres", "-pc_type fieldsplit -fieldsplit_temperature_pc_type jacobi"),
    case("ksp-ex45", 2, "gmres", "-pc_type gasm"),
    case("ts-ex13", 2, "gmres", "-pc_type jacobi"),
]


def judge(settings, case):
    arguments = [*case.options.split(), "-ksp_converged_reason", "-ksp_max_it", "200"]
    host = launch.run(settings, case.source, case.ranks, [*arguments, "-ksp_type", case.method], False)
    if host.status or not host.iterations():
        return "FAIL", f"on the host: {host.cause()}"
    choice = f"-ksp_type hipgather -ksp_hipgather_type {case.method} {case.placement} -info :sys".split()
    ours = launch.run(settings, case.source, case.ranks, arguments + choice, True)
    if ours.status:
        return "FAIL", ours.cause()

    expected, got = host.iterations(), ours.iterations()
    counts = [[int(count) for _, count in run] for run in (expected, got)]
    if "-pc_type jacobi" in case.options:
        alike = expected == got
    else:
        alike = {verdict for verdict, _ in got} == {"converged"} and max(counts[1]) <= max(counts[0]) + 3
    monitored = [len(re.findall("true resid norm", run.output)) for run in (host, ours)]
    if not alike or monitored[0] != monitored[1]:
        return "FAIL", f"{got} and {monitored[1]} lines of the monitor, but the host has {expected} and {monitored[0]}"
    if ours.count("device MatMult calls") < sum(counts[1]):
        return "FAIL", f"only {ours.count('device MatMult calls')} multiplies on the device"
    if set(re.findall(r"\[(\d+)\].* hipmat starts the GPU early", ours.output)) - {"0"}:
        return "FAIL", "a rank that need not solve starts the GPU"
    if ("shared GPU" in ours.report) != bool(case.placement):
        return "FAIL", "the report is wrong about ranks that share a GPU"
    if ("no setting that the program made" in ours.errors) != ("gasm" in case.options):
        return "FAIL", "the warning of lost settings is wrong"
    return "pass", f"iterations {counts[1]}, on the host {counts[0]}"


if __name__ == "__main__":
    sys.exit(launch.judge_all(launch.parser(__doc__, ["default"]).parse_args(), CASES, judge))
