"""PETSc's tutorials must take aij's iteration counts with our types, and multiply on the device.

HIPMAT_TEST_RANKS lists the rank counts (default "1 3"), HIPMAT_TEST_JOBS says how many cases run at once.
"""

import os
import sys
from collections import namedtuple

import launch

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
# Each is coprime to the numbers of tutorials, preconditioners and rank counts, so a part meets all three evenly.
STRIDES = {"quick": 43, "default": 7, "check": 11, "full": 1}

Case = namedtuple("Case", "name preconditioner source ranks arguments types")


def options(tutorial, preconditioner, ranks):
    choice = PRECONDITIONERS[preconditioner][-1 if ranks > 1 else 0]
    if (tutorial, preconditioner) == ("snes-ex19", "fieldsplit"):
        choice = "fieldsplit"  # its DM has fields of its own
    size = TUTORIALS[tutorial][1].format(side=8 if preconditioner == "fieldsplit" else 9)
    return f"{size} -pc_type {choice} -ksp_converged_reason -ksp_max_it 200".split()


def list_cases(part):
    rank_counts = [int(word) for word in os.environ.get("HIPMAT_TEST_RANKS", "1 3").split()]
    cases = [
        Case(f"{tutorial} {pc} {ranks}", pc, source, ranks, options(tutorial, pc, ranks), launch.TYPES)
        for pc in PRECONDITIONERS
        for tutorial, (source, _) in TUTORIALS.items()
        for ranks in rank_counts
        if (tutorial, pc) != ("ksp-ex2", "mg")  # it has no grid to coarsen
    ]
    if part == "full":
        return cases
    return [case._replace(types=[launch.TYPES[i // 2 % 2]]) for i, case in enumerate(cases[:: STRIDES[part]])]


def judge(settings, case):
    def run(mat, vec):
        words = case.arguments + launch.type_options(mat, vec)
        if settings.check and mat != "aij":
            words.append("-hipmat_check")
        return launch.run(settings, case.source, case.ranks, words, mat != "aij")

    if case.preconditioner in settings.without:
        return "skipped", f"this PETSc was built without {case.preconditioner}"
    host = run("aij", "standard")
    if host.status or not host.iterations():
        return host.failure(f"with aij: {host.cause()}")

    counts = [int(count) for _, count in host.iterations()]
    for mat in case.types:
        ours = run(mat, "hip")
        if ours.status:
            return ours.failure(ours.cause())
        if "name:-hipmat_check" in ours.output + ours.errors:
            return ours.failure("nothing read -hipmat_check")
        if ours.iterations() != host.iterations():
            return ours.failure(f"{ours.iterations()}, but aij takes {host.iterations()}")
        if ours.count("device MatMult calls") < sum(counts):
            return ours.failure(f"only {ours.count('device MatMult calls')} multiplies on the device")
    return "pass", f"{' and '.join(case.types)}, iterations {counts}"


if __name__ == "__main__":
    parser = launch.parser(__doc__, STRIDES)
    parser.add_argument("--without", nargs="*", default=[], help="the packages that this PETSc lacks")
    parser.add_argument("--check", action="store_true", help="run hipmat under -hipmat_check")
    chosen = parser.parse_args()
    sys.exit(launch.judge_all(chosen, list_cases(chosen.part), judge))
