"""PETSc's tutorials must take aij's iteration counts with our types, and multiply on the device.

HIPMAT_TEST_RANKS lists the rank counts (default "1 3"), HIPMAT_TEST_JOBS says how many cases run at once.
"""

import os
import re
import shlex
import sys
from collections import namedtuple

import launch

TYPES = ["sellhip", "aijhipsparse"]
# Every rank gets an even number of rows, for fieldsplit, and every grid can be coarsened once.
TUTORIALS = {
    "ksp-ex2": ("ksp/ksp/tutorials/ex2", "-m 12 -n 14"),
    "ksp-ex45": ("ksp/ksp/tutorials/ex45", "-da_grid_x {side} -da_grid_y 7 -da_grid_z 9"),
    "snes-ex5": ("snes/tutorials/ex5", "-da_grid_x {side} -da_grid_y 13 -snes_max_it 4"),
    "snes-ex19": ("snes/tutorials/ex19", "-da_grid_x 7 -da_grid_y 9"),
    "ts-ex13": ("ts/tutorials/ex13", "-da_grid_x {side} -da_grid_y 13 -ts_max_steps 3"),
}
# On one rank, and on several where that differs: PETSc's own factors are sequential.
PRECONDITIONERS = {
    "jacobi": ["jacobi"],
    "sor": ["sor"],
    "ilu": ["ilu", "bjacobi -sub_pc_type ilu"],
    "icc": ["icc", "bjacobi -sub_pc_type icc"],
    "lu": ["lu", "redundant -redundant_pc_type lu"],
    "bjacobi": ["bjacobi -pc_bjacobi_local_blocks 2"],
    "asm": ["asm -pc_asm_local_blocks 2"],
    "gamg": ["gamg"],
    "mg": ["mg -pc_mg_levels 2 -pc_mg_galerkin"],
    "fieldsplit": ["fieldsplit -pc_fieldsplit_block_size 2 -pc_fieldsplit_0_fields 0 -pc_fieldsplit_1_fields 1"],
    "hypre": ["hypre"],
    "mumps": ["lu -pc_factor_mat_solver_type mumps"],
}
MISSING_PACKAGE = "Unable to find requested PC type hypre|Could not locate solver type mumps"
# Each is coprime to the numbers of tutorials, preconditioners and rank counts, so a part meets all three evenly.
STRIDES = {"quick": 43, "default": 7, "full": 1}

Case = namedtuple("Case", "name source ranks arguments types")


def options(tutorial, preconditioner, ranks):
    choice = PRECONDITIONERS[preconditioner][-1 if ranks > 1 else 0]
    if (tutorial, preconditioner) == ("snes-ex19", "fieldsplit"):
        choice = "fieldsplit"  # its DM has fields of its own
    size = TUTORIALS[tutorial][1].format(side=8 if preconditioner == "fieldsplit" else 9)
    return f"{size} -pc_type {choice} -ksp_converged_reason -ksp_max_it 200".split()


def list_cases(part):
    rank_counts = [int(word) for word in os.environ.get("HIPMAT_TEST_RANKS", "1 3").split()]
    cases = [
        Case(f"{tutorial} {pc} {ranks}", source, ranks, options(tutorial, pc, ranks), TYPES)
        for pc in PRECONDITIONERS
        for tutorial, (source, _) in TUTORIALS.items()
        for ranks in rank_counts
        if (tutorial, pc) != ("ksp-ex2", "mg")  # it has no grid to coarsen
    ]
    if part == "full":
        return cases
    return [case._replace(types=[TYPES[i // 2 % 2]]) for i, case in enumerate(cases[:: STRIDES[part]])]


def iterations(result):
    return re.findall(r"solve (converged|did not converge) due to \w+ iterations (\d+)", result.output)


def judge(settings, case):
    def run(mat, vec):
        types = ["-mat_type", mat, "-dm_mat_type", mat, "-vec_type", vec, "-dm_vec_type", vec]
        return launch.run(settings, case.source, case.ranks, case.arguments + types, mat != "aij")

    host = run("aij", "standard")
    if re.search(MISSING_PACKAGE, host.errors):
        return "absent", "this PETSc was built without the package"
    if host.status or not iterations(host):
        return "FAIL", f"with aij: {host.cause()}\n  {shlex.join(host.command)}"
    counts = [int(count) for _, count in iterations(host)]
    for mat in case.types:
        ours = run(mat, "hip")
        if ours.status:
            problem = ours.cause()
        elif iterations(ours) != iterations(host):
            problem = f"{iterations(ours)}, but aij takes {iterations(host)}"
        elif ours.count("device MatMult calls") < sum(counts):
            problem = f"only {ours.count('device MatMult calls')} multiplies on the device"
        else:
            continue
        return "FAIL", f"{mat}: {problem}\n  {shlex.join(ours.command)}"
    return "pass", f"{' and '.join(case.types)}, iterations {counts}"


if __name__ == "__main__":
    chosen = launch.parser(__doc__, STRIDES).parse_args()
    sys.exit(launch.judge_all(chosen, list_cases(chosen.part), judge))
